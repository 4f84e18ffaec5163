//! Newton steps on the support. Once descent has found the signs, the problem is a linear system.

mod conjugate;
mod factored;
mod iterative;

pub use factored::Factored;
pub use iterative::iterative_step;

use crate::penalty::Term;

/// Where a move along a direction first leaves the region in which the penalty is smooth.
struct Obstacle {
    length: f64,
    /// The position in the list of moving coefficients, and the value at which it stops.
    position: usize,
    value: f64,
}

/// The first obstacle strictly before `length`.
fn first_obstacle(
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
fn clipped(term: &Term, coef: f64, change: f64) -> f64 {
    let (lower, upper) = term.smooth_range(coef);
    (coef + change).max(lower).min(upper)
}
