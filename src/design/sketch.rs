//! Dense columns rounded to 8 bits, with a bound on the rounding.
//!
//! Checking optimality on wide data is a pass over all of X for every few alphas. The sketch is an
//! eighth of the traffic and a quarter of the arithmetic. With x = origin + step * code + e,
//! |x'r - estimate| <= |e| |r|, so only columns near their threshold need a second look.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

use super::dense::TASK;
use super::{Columns, Design};
use crate::error::Result;
use crate::linalg::integer::{CodePairs, LANES, ValuePairs, WIDTH, panel_products, round};
use crate::linalg::{WIDEST, dot, larger, max_abs, sum, vectorized};
use crate::memory::{Aligned, prefetch, zero_matrix, zeros};
use crate::parallel::{Workers, split};

const LARGEST_CODE: f64 = 127.0;
/// Rows encoded at a time from column-major data.
const COLUMN_RUN: usize = 512;

/// What a `Sketch` borrows.
pub struct SketchParts {
    /// Panels of `WIDTH` columns, each a run of `CodePairs`.
    pub codes: Vec<u16>,
    pub step: Vec<f64>,
    /// |e| for each column, in steps.
    pub error: Vec<f64>,
}

#[derive(Clone, Copy)]
pub struct Sketch<'a> {
    pub codes: &'a [u16],
    pub origin: &'a [f64],
    pub step: &'a [f64],
    pub error: &'a [f64],
}

/// A value in steps as a code, and the square of what that loses.
#[inline(always)]
fn encode(value: f64) -> (u32, f64) {
    let (rounded, code) = round(-larger(-LARGEST_CODE, -larger(-LARGEST_CODE, value)));
    (code as u32 & 0xff, (value - rounded) * (value - rounded))
}

#[inline(always)]
fn encode_pairs(
    [upper, lower]: [&[f64]; 2],
    origin: &[f64],
    per_step: &[f64],
    squared_errors: &mut [f64],
    codes: &mut [u16],
) {
    for j in 0..codes.len() {
        let (upper, lower) = (
            encode((upper[j] - origin[j]) * per_step[j]),
            encode((lower[j] - origin[j]) * per_step[j]),
        );
        squared_errors[j] += upper.1 + lower.1;
        codes[j] = u16::from_le((upper.0 | lower.0 << 8) as u16);
    }
}

/// Some columns of the sketch, as they are being made.
struct Strip<'a> {
    origin: &'a [f64],
    per_step: &'a [f64],
    squared_errors: &'a mut [f64],
    /// Each panel is `depth` pairs of rows.
    panels: &'a mut [[u16; WIDTH]],
    depth: usize,
}

impl Strip<'_> {
    /// Encodes a tile that starts at an even row.
    #[inline(always)]
    fn add(&mut self, tile: ArrayView2<f64>, first_row: usize) {
        let (height, width) = tile.dim();
        let (origin, per_step, errors) =
            (&self.origin[..width], &self.per_step[..width], &mut self.squared_errors[..width]);
        if tile.row(0).as_slice().is_none() {
            let (mut losses, mut codes) = ([0.0; COLUMN_RUN], [0; COLUMN_RUN]);
            for (j, column) in tile.columns().into_iter().enumerate() {
                let column = column.as_slice().expect("tiles are contiguous one way");
                let ahead = column.as_ptr().wrapping_offset(2 * tile.strides()[1]);
                let runs = codes.chunks_mut(64).zip(losses.chunks_mut(64));
                for (first, (values, (codes, losses))) in
                    (0..).step_by(64).zip(column.chunks(64).zip(runs))
                {
                    (first..first + values.len())
                        .step_by(WIDEST)
                        .for_each(|k| prefetch(ahead.wrapping_add(k)));
                    for ((value, code), loss) in values.iter().zip(codes).zip(losses) {
                        let encoded = encode((value - origin[j]) * per_step[j]);
                        (*code, *loss) = (encoded.0 as u8, encoded.1);
                    }
                }
                errors[j] += sum(&losses[..height]);
                let lines = &mut self.panels[j / WIDTH * self.depth + first_row / 2..]
                    [..height.div_ceil(2)];
                lines
                    .iter_mut()
                    .zip(codes.as_chunks().0)
                    .for_each(|(line, &pair)| line[j % WIDTH] = u16::from_ne_bytes(pair));
            }
            return;
        }
        let row = |i: usize| {
            if i < height {
                &tile.row(i).to_slice().expect("checked above")[..width]
            } else {
                origin
            }
        };
        for i in (0..height).step_by(2) {
            let (upper, lower) = (row(i), row(i + 1));
            for (panel, first) in (0..width).step_by(WIDTH).enumerate() {
                for values in [upper, lower] {
                    let ahead = values[first..].as_ptr().wrapping_offset(4 * tile.strides()[0]);
                    (0..WIDTH).step_by(WIDEST).for_each(|k| prefetch(ahead.wrapping_add(k)));
                }
                let (mut codes, len) = ([0; WIDTH], WIDTH.min(width - first));
                let mut encode_run = |len: usize| {
                    let run = first..first + len;
                    encode_pairs(
                        [&upper[run.clone()], &lower[run.clone()]],
                        &origin[run.clone()],
                        &per_step[run.clone()],
                        &mut errors[run],
                        &mut codes[..len],
                    );
                };
                // A constant length makes straight vector code.
                if len == WIDTH {
                    encode_run(WIDTH)
                } else {
                    encode_run(len)
                }
                self.panels[panel * self.depth + (first_row + i) / 2] = codes;
            }
        }
    }
}

impl SketchParts {
    /// `reach` is each column's largest distance from `origin` that is worth representing.
    pub fn new(design: Design, origin: &[f64], reach: &[f64], workers: &Workers) -> Result<Self> {
        let (n_rows, count) = design.shape();
        let step: Vec<f64> = reach
            .iter()
            .map(|&reach| if reach > 1e-300 { reach / LARGEST_CODE } else { 1.0 })
            .collect();
        let per_step: Vec<f64> = step.iter().map(|step| step.recip()).collect();
        let columns = Columns::raw(design);
        let depth = n_rows.div_ceil(2);
        let mut codes = zeros::<u16>(count.next_multiple_of(WIDTH) * depth)?;
        let mut error = vec![0.0; count];

        let (height, strip) = if columns.is_row_major() { (16, 1024) } else { (COLUMN_RUN, 64) };
        let panels = codes.as_chunks_mut::<WIDTH>().0.chunks_mut(strip / WIDTH * depth);
        let tasks: Vec<_> = (0..).step_by(strip).zip(panels.zip(error.chunks_mut(strip))).collect();
        let run =
            |(first, (panels, squared_errors)): (usize, (&mut [[u16; WIDTH]], &mut [f64]))| {
                let (range, mut buffer) = (first..first + squared_errors.len(), Aligned::default());
                let mut strip = Strip {
                    origin: &origin[range.clone()],
                    per_step: &per_step[range.clone()],
                    squared_errors,
                    panels,
                    depth,
                };
                for rows in split(0..n_rows, height) {
                    let tile =
                        columns.part(range.clone()).tile(rows.clone().into(), &mut buffer)?;
                    vectorized(
                        #[inline(always)]
                        || strip.add(tile, rows.start),
                    );
                }
                strip.squared_errors.iter_mut().for_each(|error| *error = error.sqrt());
                Ok(())
            };
        workers.fold(tasks, 2 * n_rows * count, run, |()| ())?;
        Ok(Self { codes, step, error })
    }
}

/// A vector as `step * whole numbers`, small enough that no sum of products overflows.
struct Rounded {
    step: f64,
    total: f64,
    /// Times a column's `Sketch::doubt`, this bounds the error of its estimate.
    margin: f64,
}

impl Rounded {
    fn new(vector: &[f64], lane: usize, out: &mut [ValuePairs]) -> Self {
        let absolute_sum: f64 = vector.iter().map(|value| value.abs()).sum();
        // Rounding at most doubles a magnitude, and 2 * 127 * 8e6 < 2^31.
        let step = (max_abs(vector) / 32_767.0).max(absolute_sum / 8e6).max(1e-300);
        let mut squared_error = 0.0;
        for (row, value) in vector.iter().enumerate() {
            let (rounded, whole) = round(value / step);
            out[row / 2][lane][row % 2] = whole as i16;
            squared_error += (value / step - rounded).powi(2);
        }
        // Error = e'r + code'(r - rounded r) <= doubt * (|r| + |code| / floor * |r - rounded r|).
        let from_rounding = LARGEST_CODE / Sketch::ERROR_FLOOR * step * squared_error.sqrt();
        Self { step, total: sum(vector), margin: dot(vector, vector).sqrt() + from_rounding }
    }
}

impl Sketch<'_> {
    /// The least error counted for each row, in steps. Uniform rounding errors average 0.29.
    const ERROR_FLOOR: f64 = 0.25;

    /// For each column, the size of its rounding errors in the units of `columns`.
    pub fn doubt(&self, columns: &Columns) -> Vec<f64> {
        let floor = Self::ERROR_FLOOR * (columns.n_rows() as f64).sqrt();
        let factor = |j: usize| columns.factor.map_or(1.0, |factor| factor[j]);
        (0..self.step.len()).map(|j| self.error[j].max(floor) * self.step[j] * factor(j)).collect()
    }

    /// Estimates `columns.correlate(vectors)` for all columns, with a margin for each vector.
    pub fn correlate(
        &self,
        columns: &Columns,
        vectors: ArrayView2<f64>,
        workers: &Workers,
    ) -> Result<(Array2<f64>, Vec<f64>)> {
        let (Some(center), Some(factor)) = (columns.center, columns.factor) else {
            unreachable!("the solver's columns are standardized")
        };
        let (depth, count) = (vectors.ncols().div_ceil(2), self.step.len());
        let mut groups = vec![vec![ValuePairs::default(); depth]; vectors.nrows().div_ceil(LANES)];
        let rounded: Vec<Rounded> = (vectors.rows().into_iter().enumerate())
            .map(|(k, vector)| {
                Rounded::new(
                    vector.as_slice().expect("rows are contiguous"),
                    k % LANES,
                    &mut groups[k / LANES],
                )
            })
            .collect();
        let panels = bytemuck::cast_slice::<u16, CodePairs>(self.codes);
        let run = |(first, mut out): (usize, ArrayViewMut2<f64>)| {
            let mut lines: Vec<&mut [f64]> = out
                .rows_mut()
                .into_iter()
                .map(|line| line.into_slice().expect("made contiguous"))
                .collect();
            let width = lines[0].len();
            for start in (0..width).step_by(WIDTH) {
                let panel = &panels[(first + start) / WIDTH * depth..][..depth];
                for (group, lines) in groups.iter().zip(lines.chunks_mut(LANES)) {
                    for (line, products) in lines.iter_mut().zip(panel_products(panel, group)) {
                        line[start..]
                            .iter_mut()
                            .zip(products)
                            .for_each(|(out, product)| *out = f64::from(product));
                    }
                }
            }
            let range: Range<usize> = first..first + width;
            let (origin, step) = (&self.origin[range.clone()], &self.step[range.clone()]);
            let (center, factor) = (&center[range.clone()], &factor[range]);
            for (line, vector) in lines.iter_mut().zip(&rounded) {
                let line = &mut line[..width];
                vectorized(
                    #[inline(always)]
                    || {
                        for j in 0..width {
                            line[j] = (line[j] * vector.step * step[j]
                                + (origin[j] - center[j]) * vector.total)
                                * factor[j];
                        }
                    },
                );
            }
            Ok(())
        };
        let mut out = zero_matrix(vectors.nrows(), count)?;
        let strip = (TASK / depth).clamp(WIDTH, 1024).next_multiple_of(WIDTH);
        let tasks = (0..).step_by(strip).zip(out.axis_chunks_iter_mut(Axis(1), strip)).collect();
        workers.fold(tasks, self.codes.len() * groups.len() / 3, run, |()| ())?;
        Ok((out, rounded.iter().map(|vector| vector.margin).collect()))
    }
}
