//! A quadratic in the working set's coefficients, in several forms behind one interface.
//!
//! Each form tracks the gradient in a state vector that is affine in the coefficients.

mod gram;
mod residual;

pub use gram::Gram;
pub use residual::{Residual, ResidualColumns};

/// `N` lanes hold points at different alphas, interleaved, which share each reading of a column.
pub trait Quadratic<const N: usize = 1> {
    /// The second derivative in coordinate `j`.
    fn curvature(&self, j: usize) -> f64;

    /// The negative first derivatives in coordinate `j`.
    fn correlations(&self, state: &[f64], j: usize) -> [f64; N];

    /// Updates `state` for these changes in coefficient `j`.
    fn shift(&self, state: &mut [f64], j: usize, deltas: [f64; N]);
}
