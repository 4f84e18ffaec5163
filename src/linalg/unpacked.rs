//! Products that read their operands where they lie. A general product first repacks them, which
//! does not pay for a tile that is already in cache, or for a few vectors.

use ndarray::{ArrayView2, ArrayViewMut2};
use pulp::Simd;

use super::dispatch::arch;

/// The numbers in the widest vector of any instruction set.
pub const WIDEST: usize = 8;

/// Whether `add_unpacked` takes this right-hand side.
pub(super) fn has_vector_rows(right: &ArrayView2<f64>) -> bool {
    right.ncols() >= WIDEST && right.strides()[1] == 1
}

/// `out += left * right`. With `lower`, entries above the diagonal may or may not be done.
#[pulp::with_simd(add_unpacked = arch())]
#[inline(always)]
pub(super) fn add_unpacked_with<'a, S: Simd>(
    simd: S,
    out: ArrayViewMut2<'a, f64>,
    left: ArrayView2<'a, f64>,
    right: ArrayView2<'a, f64>,
    lower: bool,
) {
    assert!(has_vector_rows(&right) && S::F64_LANES <= WIDEST && left.ncols() == right.nrows());
    let product = Product { simd, out, left, right };
    if S::REGISTER_COUNT >= 32 && left.nrows() > 4 {
        product.add_blocks::<8>(lower);
    } else {
        product.add_blocks::<4>(lower);
    }
}

struct Product<'a, S> {
    simd: S,
    out: ArrayViewMut2<'a, f64>,
    left: ArrayView2<'a, f64>,
    right: ArrayView2<'a, f64>,
}

impl<S: Simd> Product<'_, S> {
    /// Blocks of `ROWS` by up to three vectors, whose sums stay in registers.
    #[inline(always)]
    fn add_blocks<const ROWS: usize>(mut self, lower: bool) {
        let (height, width) = (self.left.nrows(), self.right.ncols());
        for first in (0..width).step_by(3 * S::F64_LANES) {
            for top in (if lower { first / ROWS * ROWS } else { 0 }..height).step_by(ROWS) {
                let end = if lower { width.min(top + ROWS) } else { width };
                match (end - first).div_ceil(S::F64_LANES) {
                    1 => self.add_block::<ROWS, 1>(top, first),
                    2 => self.add_block::<ROWS, 2>(top, first),
                    _ => self.add_block::<ROWS, 3>(top, first),
                }
            }
        }
    }

    #[inline(always)]
    fn add_block<const ROWS: usize, const VECTORS: usize>(&mut self, top: usize, first: usize) {
        let (simd, lanes) = (self.simd, S::F64_LANES);
        // At the edges, a block repeats the last row and draws its last vector back.
        let (mut rows, mut starts) = ([0; ROWS], [0; VECTORS]);
        (0..ROWS).for_each(|i| rows[i] = (top + i).min(self.left.nrows() - 1));
        (0..VECTORS).for_each(|v| starts[v] = (first + v * lanes).min(self.right.ncols() - lanes));
        let mut sums = [[simd.splat_f64s(0.0); VECTORS]; ROWS];
        for k in 0..self.left.ncols() {
            for i in 0..ROWS {
                for v in 0..VECTORS {
                    // SAFETY: `k` is within both operands, the row and a whole vector from the
                    // start were clamped to them above, and the rows of `right` are contiguous.
                    #[allow(unsafe_code)]
                    let (value, vector) = unsafe {
                        let at = k as isize * self.right.strides()[0] + starts[v] as isize;
                        let vector = self.right.as_ptr().offset(at).cast::<S::f64s>();
                        (*self.left.uget((rows[i], k)), vector.read_unaligned())
                    };
                    sums[i][v] = simd.mul_add_e_f64s(simd.splat_f64s(value), vector, sums[i][v]);
                }
            }
        }
        let totals = sums;
        for (row, totals) in (top..self.left.nrows()).zip(&totals) {
            let mut line = self.out.row_mut(row);
            for (v, (&total, &start)) in totals.iter().zip(&starts).enumerate() {
                let repeated = first + v * lanes - start;
                if let (Some(line), 0) = (line.as_slice_mut(), repeated) {
                    let target = &mut S::as_mut_simd_f64s(&mut line[start..start + lanes]).0[0];
                    *target = simd.add_f64s(*target, total);
                } else {
                    let values: &[f64] = bytemuck::cast_slice(std::slice::from_ref(&total));
                    (repeated..lanes).for_each(|lane| line[start + lane] += values[lane]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, ShapeBuilder};

    use super::*;

    #[test]
    fn every_edge_is_exact_on_integers() {
        let entry = |(i, j): (usize, usize)| ((7 * i + 3 * j * j) % 11) as f64 - 5.0;
        for (height, width) in (1..20).flat_map(|height| (8..42).map(move |width| (height, width)))
        {
            let (left, right) = (
                Array2::from_shape_fn((height, 5), entry),
                Array2::from_shape_fn((5, width), entry),
            );
            let mut out = Array2::ones((height, width).set_f(width % 3 == 0));
            add_unpacked(out.view_mut(), left.view(), right.view(), false);
            assert_eq!(out, left.dot(&right) + 1.0);

            let (mut square, whole) = (Array2::zeros((width, width)), right.t().dot(&right));
            add_unpacked(square.view_mut(), right.t(), right.view(), true);
            assert!(square.indexed_iter().all(|((i, j), &sum)| j > i || sum == whole[[i, j]]));
        }
    }
}
