//! Moving along a direction without crossing zero or a bound.

use crate::descent::Iterate;
use crate::penalty::Term;
use crate::quadratic::Quadratic;

/// Where a move along a direction first leaves the region in which the penalty is smooth.
pub struct Obstacle {
    pub length: f64,
    /// The position in the list of moving coefficients, and the value at which it stops.
    pub position: usize,
    pub value: f64,
}

/// The first obstacle strictly before `length`.
pub fn first_obstacle(
    terms: &[Term],
    coef: &[f64],
    moving: &[usize],
    direction: &[f64],
    length: f64,
) -> Option<Obstacle> {
    let mut first: Option<Obstacle> = None;
    for (position, (&j, &step)) in moving.iter().zip(direction).enumerate() {
        let (lower, upper) = terms[j].smooth_range(coef[j]);
        let end = coef[j] + length * step;
        if end <= lower || end >= upper {
            let value = if step < 0.0 { lower } else { upper };
            let length = ((value - coef[j]) / step).max(0.0);
            if first.as_ref().is_none_or(|first| length < first.length) {
                first = Some(Obstacle { length, position, value });
            }
        }
    }
    first
}

/// `coef + change`, held within the region in which the penalty is smooth.
#[inline]
pub fn clipped(term: &Term, coef: f64, change: f64) -> f64 {
    let (lower, upper) = term.smooth_range(coef);
    (coef + change).max(lower).min(upper)
}

/// Moves the support along a Newton `direction` for the right-hand side `rhs`, as far as lowers the
/// objective. Returns the passes over the support that this took.
pub fn take_step(
    quadratic: &impl Quadratic,
    at: &mut Iterate,
    support: &[usize],
    rhs: &[f64],
    direction: &[f64],
) -> usize {
    let (terms, mut scratch, mut passes) = (at.terms, vec![0.0; at.state.len()], 0);
    // Up to the first obstacle the objective surely falls. Beyond, clipped steps are tested.
    let safe = first_obstacle(terms, at.coef, support, direction, 1.0)
        .map_or(1.0, |obstacle| obstacle.length);
    for length in [1.0, 0.3, 0.1, 0.0].map(|length: f64| length.max(safe)) {
        let ends: Vec<f64> = support
            .iter()
            .zip(direction)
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
        if length == safe || changes.iter().zip(rhs).map(gain).sum::<f64>() > 0.0 {
            at.state.copy_from_slice(&scratch);
            support.iter().zip(ends).for_each(|(&j, end)| at.coef[j] = end);
            break;
        }
    }
    passes
}
