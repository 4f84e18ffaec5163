//! The optimality check on all columns outside the working set. No alpha is accepted without it.

use ndarray::{ArrayView2, s};

use super::screening::{Gates, entry_alpha};
use crate::design::{Columns, Design, Sketch};
use crate::error::Result;
use crate::parallel::Workers;
use crate::subproblem::Point;

/// A correlation made from residuals has more rounding error than one within the working set.
const NOISE_MARGIN: f64 = 16.0;

pub struct Checker<'a> {
    pub columns: Columns<'a>,
    sketch: Option<Sketch<'a>>,
    /// Times a point's margin, this bounds the error of each column's estimated correlation.
    doubt: Vec<f64>,
}

pub struct Verdict {
    /// How many of the points, from the first, are optimal on all columns.
    pub passed: usize,
    /// Roughly, for all columns, at the first point that failed or else the last.
    pub correlations: Vec<f64>,
}

impl<'a> Checker<'a> {
    pub fn new(columns: Columns<'a>, sketch: Option<Sketch<'a>>) -> Self {
        let doubt =
            sketch.map_or_else(|| vec![0.0; columns.count()], |sketch| sketch.doubt(&columns));
        Self { columns, sketch, doubt }
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self.columns.design, Design::Sparse(_))
    }

    pub fn is_dense_and_wide(&self) -> bool {
        !self.is_sparse() && self.columns.count() > self.columns.n_rows()
    }

    /// Whether, once most columns are in, carrying the rest costs less than checking them.
    pub fn is_tall(&self) -> bool {
        let rows_per_column = if self.is_sparse() { 1 } else { 3 };
        self.columns.n_rows() >= rows_per_column * self.columns.count()
    }

    /// How many alphas should share one check. More need a larger working set.
    pub fn batch_size(&self, working: usize) -> usize {
        let is_cheap = self.sketch.is_some() && self.columns.count() < 60 * working;
        if is_cheap { 4 } else { 8 }
    }

    pub fn check(
        &self,
        gates: &Gates,
        points: &[Point],
        residuals: ArrayView2<f64>,
        workers: &Workers,
    ) -> Result<Verdict> {
        let (mut correlations, margins) = match self.sketch {
            Some(sketch) => sketch.correlate(&self.columns, residuals, workers)?,
            None => (self.columns.correlate(residuals, workers)?, vec![0.0; points.len()]),
        };
        let violates = |k: usize, column: usize, correlation: f64, doubt: f64| {
            entry_alpha(correlation, doubt - NOISE_MARGIN * points[k].noise, gates.of(column))
                > points[k].alpha
        };
        let (mut passed, mut unsure) = (0, Vec::new());
        for (k, (point, &margin)) in points.iter().zip(&margins).enumerate() {
            let line = correlations.row(k).to_slice().expect("made contiguous");
            let forgiven = NOISE_MARGIN * point.noise;
            let suspects =
                gates.exceeding(line, &self.doubt, point.alpha, |correlation, doubt, gates| {
                    entry_alpha(correlation, doubt * margin - forgiven, gates)
                });
            // Errors seldom come near their bound, and a false alarm only adds a column.
            let likely = margin * (3.0 / (residuals.ncols() as f64).sqrt()).min(1.0);
            if suspects
                .iter()
                .any(|&column| violates(k, column, line[column], -self.doubt[column] * likely))
            {
                break;
            }
            unsure.extend(suspects);
            passed += 1;
        }
        if !unsure.is_empty() {
            unsure.sort_unstable();
            unsure.dedup();
            let exact =
                self.columns.only(&unsure).correlate(residuals.slice(s![..passed, ..]), workers)?;
            for (k, line) in exact.rows().into_iter().enumerate() {
                unsure
                    .iter()
                    .zip(line)
                    .for_each(|(&column, &value)| correlations[[k, column]] = value);
                if unsure.iter().zip(line).any(|(&column, &value)| violates(k, column, value, 0.0))
                {
                    passed = k;
                    break;
                }
            }
        }
        Ok(Verdict {
            passed,
            correlations: correlations.row(passed.min(points.len() - 1)).to_vec(),
        })
    }
}
