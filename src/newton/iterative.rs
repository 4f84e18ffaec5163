//! An approximate Newton step that needs no matrix, for supports too large to factor.

use super::conjugate::conjugate_gradients;
use super::{clipped, first_obstacle};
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
    let (direction, mut passes) = conjugate_gradients(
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

    // Up to the first obstacle the objective surely falls. Beyond, clipped steps are tested.
    let safe = first_obstacle(terms, at.coef, &support, &direction, 1.0)
        .map_or(1.0, |obstacle| obstacle.length);
    for length in [1.0, 0.3, 0.1, 0.0].map(|length: f64| length.max(safe)) {
        let ends: Vec<f64> = support
            .iter()
            .zip(&direction)
            .map(|(&j, step)| clipped(&terms[j], at.coef[j], length * step))
            .collect();
        let changes: Vec<(usize, f64)> =
            support.iter().zip(&ends).map(|(&j, end)| (j, end - at.coef[j])).collect();
        scratch.copy_from_slice(at.state);
        quadratic.shift_all(&mut scratch, &changes);
        passes += 1;
        // The trapezoid rule is exact for a quadratic.
        let gain = |(&(j, change), before): (&(usize, f64), &f64)| {
            change
                * (before + quadratic.correlation(&scratch, j)
                    - terms[j].slope(at.coef[j])
                    - terms[j].l2 * change)
        };
        if length == safe || changes.iter().zip(&rhs).map(gain).sum::<f64>() > 0.0 {
            at.state.copy_from_slice(&scratch);
            support.iter().zip(ends).for_each(|(&j, end)| at.coef[j] = end);
            break;
        }
    }
    Ok(passes)
}
