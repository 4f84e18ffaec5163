//! Dense storage of any element type and strides, read through float64 tiles that fit in cache.

use std::ops::Range;

use ndarray::{Array2, ArrayBase, ArrayView2, ArrayViewMut2, Ix2, ShapeBuilder, ViewRepr, s};

use super::{Columns, Design, Pick};
use crate::error::Result;
use crate::linalg::{WIDEST, each, vectorized};
use crate::memory::{Aligned, prefetch, zero_matrix};
use crate::parallel::{Workers, split};

/// Elements in a tile: a quarter of a typical second-level cache.
pub(super) const TILE: usize = 16_384;
/// Elements that one task reads.
pub(super) const TASK: usize = 500_000;
/// The longest run of a tile along the direction that is contiguous in memory.
const RUN: usize = 1024;
/// How many values ahead a tile asks for its source, which hides the latency of memory.
const PREFETCHED: usize = 512;

/// `ArrayView2` with its element type spelled out, which keeps it covariant in its lifetime.
type View<'a, T> = ArrayBase<ViewRepr<&'a T>, Ix2, T>;

#[derive(Clone, Copy)]
pub enum Dense<'a> {
    F64(View<'a, f64>),
    F32(View<'a, f32>),
    I8(View<'a, i8>),
    U8(View<'a, u8>),
}

macro_rules! with_view {
    ($dense:expr, $view:ident => $body:expr) => {
        match $dense {
            Dense::F64($view) => $body,
            Dense::F32($view) => $body,
            Dense::I8($view) => $body,
            Dense::U8($view) => $body,
        }
    };
}

impl Dense<'_> {
    pub(super) fn shape(&self) -> (usize, usize) {
        with_view!(self, view => view.dim())
    }
}

/// What is subtracted from, and then multiplied into, each position along one axis of a tile.
struct AxisMap<'a> {
    pick: Pick<'a>,
    center: Vec<f64>,
    factor: Vec<f64>,
}

impl AxisMap<'_> {
    fn at(&self, position: usize) -> (f64, f64) {
        (self.center[position], self.factor[position])
    }
}

#[inline(always)]
fn write_lines<T: Copy + Into<f64>>(
    source: ArrayView2<T>,
    lines: &AxisMap,
    along: &AxisMap,
    mut out: ArrayViewMut2<f64>,
) {
    let len = along.pick.count();
    let (centers, factors) = (&along.center[..len], &along.factor[..len]);
    let lead = PREFETCHED.div_ceil(len.max(1));
    for (position, mut target) in out.rows_mut().into_iter().enumerate() {
        let line = source.row(lines.pick.get(position));
        let later = match lines.pick {
            Pick::Span { start, .. } => start + position + lead,
            Pick::List(list) => list[(position + lead).min(list.len() - 1)],
        };
        let later = source.as_ptr().wrapping_offset(later as isize * source.strides()[0]);
        let (center, factor) = lines.at(position);
        let standardize = |value: T, own_center: f64, own_factor: f64| {
            (value.into() - own_center - center) * own_factor * factor
        };
        let convert = |k: usize, value: T| standardize(value, centers[k], factors[k]);
        match (line.as_slice(), target.as_slice_mut(), along.pick) {
            (Some(line), Some(target), Pick::Span { start, .. }) => {
                let (line, target) = (&line[start..][..len], &mut target[..len]);
                if len < WIDEST {
                    (0..len).for_each(|k| target[k] = convert(k, line[k]));
                    continue;
                }
                // Whole vectors only, of which the last overlaps the one before.
                for first in (0..len).step_by(WIDEST).map(|first| first.min(len - WIDEST)) {
                    prefetch(later.wrapping_add(start + first));
                    let part = first..first + WIDEST;
                    let (values, centers, factors) =
                        (&line[part.clone()], &centers[part.clone()], &factors[part.clone()]);
                    let vector = each::<WIDEST>(|k| standardize(values[k], centers[k], factors[k]));
                    target[part].copy_from_slice(&vector);
                }
            }
            (Some(line), Some(target), Pick::List(list)) => {
                let (list, target) = (&list[..len], &mut target[..len]);
                for k in 0..len {
                    prefetch(later.wrapping_add(list[k]));
                    target[k] = convert(k, line[list[k]]);
                }
            }
            (_, _, Pick::Span { start, .. }) => {
                for k in 0..len {
                    prefetch(later.wrapping_offset((start + k) as isize * source.strides()[1]));
                    target[k] = convert(k, line[start + k]);
                }
            }
            (_, _, Pick::List(list)) => {
                for (k, &index) in list[..len].iter().enumerate() {
                    target[k] = convert(k, line[index]);
                }
            }
        }
    }
}

/// Lets `fill` write a matrix of the given shape and order into `buffer`.
pub(super) fn filled(
    buffer: &mut Aligned,
    (height, width): (usize, usize),
    row_major: bool,
    fill: impl FnOnce(ArrayViewMut2<f64>),
) -> Result<ArrayView2<'_, f64>> {
    let (lines, run) = if row_major { (height, width) } else { (width, height) };
    // Long runs start on cache lines, an odd number apart so as to spread over the cache's sets.
    let stride = if run < 4 * WIDEST { run } else { (run.div_ceil(WIDEST) | 1) * WIDEST };
    let strides = if row_major { (stride, 1) } else { (1, stride) };
    let (len, shape) = (lines.max(1) * stride, (height, width).strides(strides));
    if buffer.len() < len {
        *buffer = Aligned::zeros(len)?;
    }
    fill(ArrayViewMut2::from_shape(shape, buffer).expect("sized above"));
    Ok(ArrayView2::from_shape(shape, buffer).expect("sized above"))
}

impl<'a> Columns<'a> {
    pub(super) fn is_row_major(&self) -> bool {
        let Design::Dense(dense) = self.design else { return false };
        with_view!(dense, x => x.nrows() == 1 || x.ncols() > 1 && x.strides()[1].abs() <= x.strides()[0].abs())
    }

    /// Writes the given rows into `out`, each multiplied by its `row_factor`.
    pub(super) fn write(&self, rows: Pick, row_factor: Option<&[f64]>, out: ArrayViewMut2<f64>) {
        let dense = match self.design {
            Design::Dense(dense) => dense,
            Design::Sparse(sparse) => return self.write_sparse(sparse, rows, row_factor, out),
        };
        let gather = |values: Option<&[f64]>, default| {
            values.map_or_else(|| vec![default; self.count()], |values| self.pick.gather(values))
        };
        let across = AxisMap {
            pick: self.pick,
            center: gather(self.center, 0.0),
            factor: gather(self.factor, 1.0),
        };
        let down = AxisMap {
            pick: rows,
            center: vec![0.0; rows.count()],
            factor: row_factor.map_or_else(|| vec![1.0; rows.count()], <[f64]>::to_vec),
        };
        let by_row = out.ncols() >= 4 && out.strides()[1] == 1;
        with_view!(dense, x => {
            let (x, lines, along, out) = match by_row {
                true => (x, &down, &across, out),
                false => (x.reversed_axes(), &across, &down, out.reversed_axes()),
            };
            vectorized(#[inline(always)] || write_lines(x, lines, along, out));
        });
    }

    /// The given rows as float64: borrowed where they need no work, and else written to `buffer`.
    pub(super) fn tile<'b>(
        &self,
        rows: Pick,
        buffer: &'b mut Aligned,
    ) -> Result<ArrayView2<'b, f64>>
    where
        'a: 'b,
    {
        if let (Design::Dense(Dense::F64(x)), None, None) = (self.design, self.center, self.factor)
            && let (Pick::Span { start: top, len: height }, Pick::Span { start, len }) =
                (rows, self.pick)
            && let view = x.slice_move(s![top..top + height, start..start + len])
            && !view.is_empty()
            && view.strides()[usize::from(self.is_row_major())] == 1
            && height > 1
        {
            return Ok(view);
        }
        filled(buffer, (rows.count(), self.count()), self.is_row_major(), |out| {
            self.write(rows, None, out)
        })
    }

    /// The height and width of tiles for a product with this many vectors. Few vectors want long
    /// runs through memory; many want squarer tiles, to reuse what they load.
    pub(super) fn tile_shape(&self, vectors: usize) -> (usize, usize) {
        let longest = if vectors > 16 { RUN / 4 } else { RUN };
        let run = if self.is_row_major() { self.count() } else { self.n_rows() }.clamp(1, longest);
        let lines = (TILE / run).max(if vectors > 16 { 128 } else { 1 });
        if self.is_row_major() { (lines, run) } else { (run, lines) }
    }

    /// A pass that leaves `outputs` numbers for each column. `visit` folds a tile, given its rows
    /// and first column, into those numbers, and `merge` joins the numbers of two sets of rows.
    pub(super) fn reduce_tiles(
        &self,
        outputs: usize,
        workers: &Workers,
        visit: impl Fn(ArrayView2<f64>, Range<usize>, usize, ArrayViewMut2<f64>) + Sync,
        merge: impl Fn(ArrayViewMut2<f64>, ArrayView2<f64>),
    ) -> Result<Array2<f64>> {
        let (height, width) = self.tile_shape(outputs);
        let strip = if self.is_row_major() { width } else { width.max(TASK / self.n_rows()) };
        let tasks = split(0..self.count(), strip).flat_map(|columns| {
            split(0..self.n_rows(), TASK / columns.len()).map(move |rows| (rows, columns.clone()))
        });
        let run = |(rows, strip): (Range<usize>, Range<usize>)| {
            let (mut partial, mut buffer) =
                (zero_matrix(outputs, strip.len())?, Aligned::default());
            for columns in split(0..strip.len(), width) {
                let part = self.part(strip.clone()).part(columns.clone());
                for rows in split(rows.clone(), height) {
                    let tile = part.tile(rows.clone().into(), &mut buffer)?;
                    visit(
                        tile,
                        rows,
                        strip.start + columns.start,
                        partial.slice_mut(s![.., columns.clone()]),
                    );
                }
            }
            Ok((strip, partial))
        };
        let mut total = zero_matrix(outputs, self.count())?;
        workers.fold(
            tasks.collect(),
            self.stored() * outputs.div_ceil(4),
            run,
            |(strip, partial)| {
                merge(total.slice_mut(s![.., strip]), partial.view());
            },
        )?;
        Ok(total)
    }
}
