//! Dense columns rounded to 8 bits, with a bound on the rounding.
//!
//! Checking optimality on wide data is a pass over all of X for every few alphas. The sketch is an
//! eighth of the traffic and a quarter of the arithmetic. With x = origin + step * code + e,
//! |x'r - estimate| <= |e| |r|, so only columns near their threshold need a second look.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

use super::dense::{TASK, filled};
use super::{Columns, Design};
use crate::error::{Result, zero_matrix, zeros};
use crate::linalg::integer::{CodePairs, LANES, ValuePairs, WIDTH, panel_products, round};
use crate::linalg::{dot, max_abs, sum, vectorized};
use crate::parallel::{Workers, split};

const LARGEST_CODE: f64 = 127.0;

/// What a `Sketch` borrows.
pub struct SketchParts {
    /// Panels of `WIDTH` columns, each a run of `CodePairs`.
    pub codes: Vec<i8>,
    pub step: Vec<f64>,
    /// |e| for each column, in steps.
    pub error: Vec<f64>,
}

#[derive(Clone, Copy)]
pub struct Sketch<'a> {
    pub codes: &'a [i8],
    pub origin: &'a [f64],
    pub step: &'a [f64],
    pub error: &'a [f64],
}

#[inline(always)]
fn encode_pairs(upper: &[f64], lower: &[f64], errors: &mut [f64], pairs: &mut [u16]) {
    let encode = |value: f64| {
        let (rounded, code) = round(value.clamp(-LARGEST_CODE, LARGEST_CODE));
        (code as u8, (value - rounded) * (value - rounded))
    };
    for (((&upper, &lower), error), pair) in upper.iter().zip(lower).zip(errors).zip(pairs) {
        let (upper, lower) = (encode(upper), encode(lower));
        *error += upper.1 + lower.1;
        *pair = u16::from_ne_bytes([upper.0, lower.0]);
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
        let columns =
            Columns { center: Some(origin), factor: Some(&per_step), ..Columns::raw(design) };
        let depth = n_rows.div_ceil(2);
        let mut codes = zeros::<i8>(count.div_ceil(WIDTH) * depth * size_of::<CodePairs>())?;
        let mut error = vec![0.0; count];

        let (height, strip) = if columns.is_row_major() { (16, 1024) } else { (256, 64) };
        let panels =
            bytemuck::cast_slice_mut::<i8, CodePairs>(&mut codes).chunks_mut(strip / WIDTH * depth);
        let tasks: Vec<_> = (0..).step_by(strip).zip(panels.zip(error.chunks_mut(strip))).collect();
        let run = |(first, (panels, errors)): (usize, (&mut [CodePairs], &mut [f64]))| {
            let (width, mut buffer) = (errors.len(), Vec::new());
            let (blank, mut pairs) = (vec![0.0; width], vec![0; width.next_multiple_of(WIDTH)]);
            for rows in split(0..n_rows, height) {
                filled(&mut buffer, (rows.len(), width), true, |tile| {
                    columns.part(first..first + width).write(rows.clone().into(), None, tile)
                })?;
                for (pair, lines) in
                    (rows.start / 2..).zip(buffer[..rows.len() * width].chunks(2 * width))
                {
                    let (upper, lower) = lines.split_at(width);
                    vectorized(
                        #[inline(always)]
                        || {
                            encode_pairs(
                                upper,
                                if lower.is_empty() { &blank } else { lower },
                                errors,
                                &mut pairs,
                            )
                        },
                    );
                    for (panel, &line) in
                        bytemuck::cast_slice::<u16, CodePairs>(&pairs).iter().enumerate()
                    {
                        panels[panel * depth + pair] = line;
                    }
                }
            }
            errors.iter_mut().for_each(|error| *error = error.sqrt());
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
        let panels = bytemuck::cast_slice::<i8, CodePairs>(self.codes);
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
        workers.fold(tasks, self.codes.len() * groups.len() / 6, run, |()| ())?;
        Ok((out, rounded.iter().map(|vector| vector.margin).collect()))
    }
}
