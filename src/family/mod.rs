//! Losses other than squared error. A family sees one row at a time, and never X.

mod binomial;
mod poisson;

pub use binomial::Binomial;
pub use poisson::Poisson;

use crate::linalg::{dot, exp, sum, vectorized};

/// One row's loss and its derivatives in the linear predictor.
pub struct Row {
    /// Half the unit deviance, up to `Family::saturated`.
    pub loss: f64,
    /// y minus its mean: the negative first derivative.
    pub residual: f64,
    /// The second derivative.
    pub variance: f64,
}

/// An exponential family with its canonical link.
pub trait Family: Sync {
    /// The number whose exponential `row` needs. A loop of its own takes those much faster.
    fn exponent(eta: f64) -> f64;

    /// Must be `#[inline(always)]` and free of calls, so that loops over it are vectorized.
    fn row(y: f64, eta: f64, exponential: f64) -> Row;

    /// The least value of `Row::loss` over all eta.
    fn saturated(y: f64) -> f64;
}

/// The response, with weights that sum to 1.
#[derive(Clone, Copy)]
pub struct Response<'a> {
    pub y: &'a [f64],
    pub weights: &'a [f64],
    pub offset: &'a [f64],
}

impl Response<'_> {
    pub fn part(&self, rows: std::ops::Range<usize>) -> Self {
        Self {
            y: &self.y[rows.clone()],
            weights: &self.weights[rows.clone()],
            offset: &self.offset[rows],
        }
    }

    /// Turns X b into weighted residuals, and returns their sum, the loss and Pearson's statistic.
    pub fn assess<F: Family>(&self, intercept: f64, values: &mut [f64]) -> [f64; 3] {
        const BLOCK: usize = 512;
        let (mut losses, mut ratios) = ([0.0; BLOCK], [0.0; BLOCK]);
        let mut totals = [0.0; 3];
        for (first, values) in (0..).step_by(BLOCK).zip(values.chunks_mut(BLOCK)) {
            let len = values.len();
            let Self { y, weights, offset } = self.part(first..first + len);
            let (losses, ratios) = (&mut losses[..len], &mut ratios[..len]);
            vectorized(
                #[inline(always)]
                || {
                    let (y, weights, offset) = (&y[..len], &weights[..len], &offset[..len]);
                    let (values, losses, ratios) =
                        (&mut values[..len], &mut losses[..len], &mut ratios[..len]);
                    for i in 0..len {
                        values[i] += intercept + offset[i];
                        ratios[i] = exp(F::exponent(values[i]));
                    }
                    for i in 0..len {
                        let row = F::row(y[i], values[i], ratios[i]);
                        values[i] = weights[i] * row.residual;
                        losses[i] = weights[i] * row.loss;
                        ratios[i] = row.residual / row.variance;
                    }
                },
            );
            totals =
                [totals[0] + sum(values), totals[1] + sum(losses), totals[2] + dot(values, ratios)];
        }
        totals
    }

    /// Turns X b into weighted second derivatives of at least `floor`.
    pub fn curvatures<F: Family>(&self, intercept: f64, floor: f64, values: &mut [f64]) {
        vectorized(
            #[inline(always)]
            || {
                for (((value, &y), weight), offset) in
                    values.iter_mut().zip(self.y).zip(self.weights).zip(self.offset)
                {
                    let eta = *value + intercept + offset;
                    *value = weight * (F::row(y, eta, exp(F::exponent(eta))).variance + floor);
                }
            },
        );
    }
}
