//! Moving along a direction without crossing zero or a bound.

use crate::descent::Iterate;
use crate::error::Result;
use crate::linalg::{each, vectorized};
use crate::memory::Aligned;
use crate::penalty::Term;
use crate::quadratic::Quadratic;

/// Where a move along a direction first leaves the region in which the penalty is smooth.
pub struct Obstacle {
    pub length: f64,
    /// The position in the direction, and the value at which it stops.
    pub position: usize,
    pub value: f64,
}

/// The first obstacle within a whole step.
pub fn first_obstacle<const N: usize>(
    at: &Iterate<N>,
    moving: &[usize],
    direction: &[f64],
) -> Option<Obstacle> {
    let mut first: Option<Obstacle> = None;
    for (position, &step) in direction.iter().enumerate() {
        let j = moving[position / N];
        let coef = at.coefs(j)[position % N];
        let (lower, upper) = at.terms[j].smooth_range(coef);
        let end = coef + step;
        if step != 0.0 && (end <= lower || end >= upper) {
            let value = if step < 0.0 { lower } else { upper };
            let length = ((value - coef) / step).max(0.0);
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
pub fn take_step<const N: usize>(
    quadratic: &impl Quadratic<N>,
    at: &mut Iterate<N>,
    support: &[usize],
    rhs: &[f64],
    direction: &[f64],
) -> Result<usize> {
    let (mut scratch, mut passes) = (Aligned::zeros(at.state.len())?, 0);
    // Up to the first obstacle the objective surely falls. Beyond, clipped steps are tested.
    let safe = first_obstacle(at, support, direction).map_or(1.0, |obstacle| obstacle.length);
    let (rhs, direction) = (rhs.as_chunks::<N>().0, direction.as_chunks::<N>().0);
    for length in [1.0, 0.3, 0.1, 0.0].map(|length: f64| length.max(safe)) {
        let mut coef = at.coef.to_vec();
        scratch.copy_from_slice(at.state);
        let mut trial = Iterate { coef: &mut coef, state: &mut scratch, ..*at };
        passes += 1;
        let is_better = vectorized(
            #[inline(always)]
            || {
                for (&j, steps) in support.iter().zip(direction) {
                    let old = at.coefs(j);
                    trial.set(
                        quadratic,
                        j,
                        each(|lane| clipped(&at.terms[j], old[lane], length * steps[lane])),
                    );
                }
                if length == safe {
                    return true;
                }
                // The trapezoid rule is exact for a quadratic.
                let mut gains = [0.0; N];
                for (&j, before) in support.iter().zip(rhs) {
                    let (old, new, after) =
                        (at.coefs(j), trial.coefs(j), quadratic.correlations(trial.state, j));
                    for lane in 0..N {
                        let (term, change) = (at.term(j, lane), new[lane] - old[lane]);
                        gains[lane] += change
                            * (before[lane] + after[lane]
                                - term.slope(old[lane])
                                - term.l2 * change);
                    }
                }
                gains.iter().sum::<f64>() > 0.0
            },
        );
        if is_better {
            at.state.copy_from_slice(&scratch);
            at.coef.copy_from_slice(&coef);
            break;
        }
    }
    Ok(passes)
}
