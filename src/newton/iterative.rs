//! An approximate Newton step that needs no matrix, for supports too large to factor.

use super::conjugate::conjugate_gradients;
use super::line::take_step;
use crate::descent::Iterate;
use crate::error::Result;
use crate::linalg::max_abs;
use crate::parallel::Workers;
use crate::quadratic::Quadratic;

/// Moves the support toward violations of `goal`, and returns the passes over it that this took.
pub fn iterative_step(
    quadratic: &impl Quadratic,
    at: &mut Iterate,
    candidates: &[usize],
    goal: f64,
    most_passes: usize,
    workers: &Workers,
) -> Result<usize> {
    let terms = at.terms;
    let support: Vec<usize> =
        candidates.iter().copied().filter(|&j| terms[j].is_free(at.coef[j])).collect();
    let rhs: Vec<f64> = support.iter().map(|&j| at.descent(quadratic, j)).collect();
    let inverse_diagonal: Vec<f64> =
        support.iter().map(|&j| (quadratic.curvature(j) + terms[j].l2).recip()).collect();
    let mut scratch = vec![0.0; at.state.len()];
    // Signs may still be wrong, so a step asks for a few digits only.
    let (direction, passes) = conjugate_gradients(
        &rhs,
        goal.max(1e-3 * max_abs(&rhs)),
        most_passes,
        |vector| {
            vector.iter_mut().zip(&inverse_diagonal).for_each(|(value, scale)| *value *= scale)
        },
        |vector, _, product| {
            scratch.fill(0.0);
            support
                .iter()
                .zip(vector)
                .for_each(|(&j, &value)| quadratic.shift(&mut scratch, j, -value));
            for ((&j, value), out) in support.iter().zip(vector).zip(product) {
                *out = quadratic.correlation(&scratch, j) + terms[j].l2 * value;
            }
            workers.check()
        },
    )?;

    Ok(passes + take_step(quadratic, at, &support, &rhs, &direction))
}
