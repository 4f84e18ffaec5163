//! Residual updates: the state is the weighted residuals, followed by their sum.
//!
//! The intercept stays implicit. The true residuals are the state's less `weights * sum / total`,
//! so an update touches only the rows that a sparse column stores. Over a `SparseGram` the same
//! updates keep the correlations in place of the residuals.

use super::Quadratic;
use crate::design::Sweepable;
use crate::linalg::each;

const HAS_SUMS: &str = "the state ends with its sums";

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

impl<const N: usize, S: Sweepable<N>> Quadratic<N> for Residual<'_, S> {
    #[inline(always)]
    fn curvature(&self, j: usize) -> f64 {
        self.columns.curvatures[j]
    }

    #[inline(always)]
    fn correlations(&self, state: &[f64], j: usize) -> [f64; N] {
        let (sums, residuals) = state.as_chunks::<N>().0.split_last().expect(HAS_SUMS);
        let dots = self.stored.dots(j, residuals);
        each(|lane| dots[lane] - self.columns.means[j] * sums[lane])
    }

    #[inline(always)]
    fn shift(&self, state: &mut [f64], j: usize, deltas: [f64; N]) {
        let (sums, residuals) = state.as_chunks_mut::<N>().0.split_last_mut().expect(HAS_SUMS);
        let amounts = each(|lane| -deltas[lane] * self.common_weight);
        self.stored.add_to(j, residuals, amounts, self.weights);
        *sums = each(|lane| sums[lane] - deltas[lane] * self.columns.means[j] * self.total_weight);
    }
}
