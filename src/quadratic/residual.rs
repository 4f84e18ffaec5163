//! Residual updates: the state is the weighted residuals, followed by their sum.
//!
//! The intercept stays implicit. The true residuals are the state's less `weights * sum / total`,
//! so an update touches only the rows that a sparse column stores.

use super::Quadratic;
use crate::design::Sweepable;

/// What residual updates need to know of each working column.
#[derive(Default)]
pub struct ResidualColumns {
    /// The weighted mean of the stored values, or zero without an intercept.
    pub means: Vec<f64>,
    pub curvatures: Vec<f64>,
}

pub struct Residual<'a, S> {
    pub stored: &'a S,
    pub columns: &'a ResidualColumns,
    /// `None` when they are all equal.
    pub weights: Option<&'a [f64]>,
    /// The one weight if they are all equal, and else 1.
    pub common_weight: f64,
    pub total_weight: f64,
}

impl<S: Sweepable> Quadratic for Residual<'_, S> {
    #[inline(always)]
    fn curvature(&self, j: usize) -> f64 {
        self.columns.curvatures[j]
    }

    #[inline(always)]
    fn correlation(&self, state: &[f64], j: usize) -> f64 {
        let (sum, residuals) = state.split_last().expect("the state ends with a sum");
        self.stored.dot(j, residuals) - self.columns.means[j] * sum
    }

    #[inline(always)]
    fn shift(&self, state: &mut [f64], j: usize, delta: f64) {
        let (sum, residuals) = state.split_last_mut().expect("the state ends with a sum");
        self.stored.add_to(j, residuals, -delta * self.common_weight, self.weights);
        *sum -= delta * self.columns.means[j] * self.total_weight;
    }
}
