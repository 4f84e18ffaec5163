//! A quadratic in the working set's coefficients, in two forms behind one interface.
//!
//! Each form tracks the gradient in a state vector that is affine in the coefficients.

mod gram;
mod residual;

pub use gram::Gram;
pub use residual::{Residual, ResidualColumns};

pub trait Quadratic {
    /// The second derivative in coordinate `j`.
    fn curvature(&self, j: usize) -> f64;

    /// The negative first derivative in coordinate `j`.
    fn correlation(&self, state: &[f64], j: usize) -> f64;

    /// Updates `state` for a change of `delta` in coefficient `j`.
    fn shift(&self, state: &mut [f64], j: usize, delta: f64);

    fn shift_all(&self, state: &mut [f64], changes: &[(usize, f64)]) {
        changes.iter().for_each(|&(j, delta)| self.shift(state, j, delta));
    }
}
