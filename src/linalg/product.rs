//! Matrix products on ndarray views, by faer on one thread.

use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::{Array2, ArrayView2, ArrayViewMut2};

use super::unpacked::{WIDEST, add_unpacked, has_vector_rows};
use super::vector::dot_block;

/// Up to this length, adding up the lanes of a dot product costs a large share of it.
const SHORT_DOT: usize = 400;

#[allow(unsafe_code)]
pub(super) fn to_faer<'a>(view: ArrayView2<'a, f64>) -> MatRef<'a, f64> {
    let ((rows, columns), strides) = (view.dim(), view.strides());
    // SAFETY: the view vouches for this pointer, shape and strides, for its whole lifetime.
    unsafe { MatRef::from_raw_parts(view.as_ptr(), rows, columns, strides[0], strides[1]) }
}

#[allow(unsafe_code)]
pub(super) fn to_faer_mut<'a>(mut view: ArrayViewMut2<'a, f64>) -> MatMut<'a, f64> {
    let ((rows, columns), down, across) = (view.dim(), view.strides()[0], view.strides()[1]);
    // SAFETY: as in `to_faer`; the view is consumed, so the access stays exclusive.
    unsafe { MatMut::from_raw_parts_mut(view.as_mut_ptr(), rows, columns, down, across) }
}

/// `out += left * right`.
pub fn add_product(mut out: ArrayViewMut2<f64>, left: ArrayView2<f64>, right: ArrayView2<f64>) {
    let (count, depth) = left.dim();
    if (2..=WIDEST).contains(&count) {
        if has_vector_rows(&right) {
            return add_unpacked(out.view_mut(), left.view(), right.view(), false);
        }
        if count == WIDEST && depth <= SHORT_DOT {
            let across: Array2<f64> = left.t().as_standard_layout().into_owned();
            return add_unpacked(out.view_mut().reversed_axes(), right.t(), across.view(), false);
        }
        if left.strides()[1] == 1 && right.strides()[0] == 1 {
            return add_dots(out, left, right.t());
        }
    }
    matmul(to_faer_mut(out), Accum::Add, to_faer(left), to_faer(right), 1.0, Par::Seq);
}

/// `out += vectors * columns'`, where both have contiguous rows. With so few vectors a general
/// product would spend half of its time repacking the columns.
fn add_dots(mut out: ArrayViewMut2<f64>, vectors: ArrayView2<f64>, columns: ArrayView2<f64>) {
    /// A short last group repeats its final row.
    fn group<'a, const N: usize>(matrix: &'a ArrayView2<f64>, first: usize) -> [&'a [f64]; N] {
        std::array::from_fn(|k| {
            matrix.row((first + k).min(matrix.nrows() - 1)).to_slice().expect("contiguous")
        })
    }
    for column in (0..columns.nrows()).step_by(3) {
        for vector in (0..vectors.nrows()).step_by(4) {
            let dots = dot_block(group(&vectors, vector), group(&columns, column));
            for (i, line) in (vector..vectors.nrows()).zip(dots) {
                (column..columns.nrows()).zip(line).for_each(|(j, dot)| out[[i, j]] += dot);
            }
        }
    }
}

/// Adds `weight * block' * block` to the lower triangle of `out`.
pub fn add_lower_gram(mut out: ArrayViewMut2<f64>, block: ArrayView2<f64>, weight: f64) {
    if weight == 1.0 && has_vector_rows(&block) {
        return add_unpacked(out.view_mut(), block.t(), block.view(), true);
    }
    let block = to_faer(block);
    triangular::matmul(
        to_faer_mut(out),
        TriangularLower,
        Accum::Add,
        block.transpose(),
        Rectangular,
        block,
        Rectangular,
        weight,
        Par::Seq,
    );
}

/// Copies the lower triangle to the upper, in blocks that stay in cache.
pub fn mirror_lower(mut square: ArrayViewMut2<f64>) {
    const BLOCK: usize = 32;
    let size = square.nrows();
    for start in (0..size).step_by(BLOCK) {
        for column in 0..size.min(start + BLOCK) {
            for row in start.max(column + 1)..size.min(start + BLOCK) {
                square[[column, row]] = square[[row, column]];
            }
        }
    }
}
