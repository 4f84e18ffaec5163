//! A candidate solution on the working set, and what is known of the loss there.

use ndarray::Array2;

use crate::certificate::Certificate;
use crate::error::Result;
use crate::memory::zero_matrix;

#[derive(Clone, Default)]
pub struct Point {
    pub alpha: f64,
    pub coef: Vec<f64>,
    /// The linear predictor at the centre of the columns.
    pub intercept: f64,
    /// The negative gradient of the loss.
    pub correlations: Vec<f64>,
    pub intercept_correlation: f64,
    /// Weighted residuals; empty where nothing needs them.
    pub residuals: Vec<f64>,
    pub loss: f64,
    /// As in `Evidence`.
    pub divergence: f64,
    pub certificate: Certificate,
    /// The violation, over alpha, at which this point would have been just good enough.
    pub allowance: f64,
    /// The rounding error of a correlation.
    pub noise: f64,
    /// Sweeps and Newton steps spent on this alpha.
    pub steps: usize,
}

impl Point {
    pub fn nonzero(&self) -> usize {
        self.coef.iter().filter(|&&coef| coef != 0.0).count()
    }

    /// The point `fraction` of the way to `other`, with correlations and residuals interpolated.
    pub fn toward(&self, other: &Self, fraction: f64) -> Self {
        let mix = |a: f64, b: f64| a + fraction * (b - a);
        let mix_all = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(&a, &b)| mix(a, b)).collect();
        Self {
            coef: mix_all(&self.coef, &other.coef),
            intercept: mix(self.intercept, other.intercept),
            correlations: mix_all(&self.correlations, &other.correlations),
            intercept_correlation: mix(self.intercept_correlation, other.intercept_correlation),
            residuals: mix_all(&self.residuals, &other.residuals),
            ..*self
        }
    }

    /// A guess at `alpha` on the line through `earlier` and this point. It may break bounds.
    pub fn extrapolate(&self, earlier: Option<&Self>, alpha: f64) -> Self {
        self.extrapolate_within(2.0, earlier, alpha)
    }

    /// The same, if that goes on for at most `reach` times the last step, and else this point.
    pub fn extrapolate_within(&self, reach: f64, earlier: Option<&Self>, alpha: f64) -> Self {
        let line =
            earlier.map(|earlier| (earlier, (self.alpha - alpha) / (earlier.alpha - self.alpha)));
        let guess = match line {
            Some((earlier, ahead)) if ahead > 0.0 && ahead <= reach => self.toward(earlier, -ahead),
            _ => self.clone(),
        };
        Self { alpha, steps: if alpha == self.alpha { self.steps } else { 0 }, ..guess }
    }
}

/// The last two of `history` followed by `fresh`: the latest, and the one before if there is one.
pub fn last_two<'a>(history: &'a [Point], fresh: &'a [Point]) -> (&'a Point, Option<&'a Point>) {
    let mut points = history.iter().chain(fresh).rev();
    (points.next().expect("a path starts from a point"), points.next())
}

/// One vector of each point, as the rows of a matrix.
pub fn stack<'a>(
    rows: impl ExactSizeIterator<Item = &'a [f64]>,
    len: usize,
) -> Result<Array2<f64>> {
    let mut matrix = zero_matrix(rows.len(), len)?;
    matrix
        .rows_mut()
        .into_iter()
        .zip(rows)
        .for_each(|(mut line, row)| line.assign(&ndarray::aview1(row)));
    Ok(matrix)
}
