//! Preconditioned conjugate gradients.

use crate::error::Result;
use crate::linalg::{axpy, dot, max_abs};

/// Solves H x = `rhs` until no residual exceeds `goal`, and returns x and the iterations spent.
///
/// `precondition` applies M^-1 in place. `multiply` gets a vector p and M p, and writes H p.
pub fn conjugate_gradients(
    rhs: &[f64],
    goal: f64,
    most_iterations: usize,
    precondition: impl Fn(&mut [f64]),
    mut multiply: impl FnMut(&[f64], &[f64], &mut [f64]) -> Result<()>,
) -> Result<(Vec<f64>, usize)> {
    let blank = vec![0.0; rhs.len()];
    let [mut solution, mut direction, mut image, mut product, mut smoothed] =
        [(); 5].map(|()| blank.clone());
    let (mut residual, mut energy, mut iterations) = (rhs.to_vec(), f64::INFINITY, 0);
    while iterations < most_iterations && (iterations == 0 || max_abs(&residual) > goal) {
        smoothed.copy_from_slice(&residual);
        precondition(&mut smoothed);
        let previous = std::mem::replace(&mut energy, dot(&residual, &smoothed));
        let carry = energy / previous;
        direction.iter_mut().zip(&smoothed).for_each(|(p, z)| *p = z + carry * *p);
        image.iter_mut().zip(&residual).for_each(|(m, r)| *m = r + carry * *m);
        multiply(&direction, &image, &mut product)?;
        iterations += 1;
        let length = energy / dot(&direction, &product);
        if !(length > 0.0 && length.is_finite()) {
            break;
        }
        axpy(&mut solution, length, &direction);
        axpy(&mut residual, -length, &product);
    }
    Ok((solution, iterations))
}
