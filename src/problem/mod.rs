//! A loss, minimized on a working set for a batch of alphas.

mod generalized;
mod least_squares;

pub use generalized::Generalized;
pub use least_squares::LeastSquares;

use ndarray::Array2;

use crate::certificate::Evidence;
use crate::error::Result;
use crate::penalty::Term;
use crate::subproblem::{Point, Subproblem};

#[derive(Clone, Copy)]
pub struct Limits {
    /// The largest duality gap, over the objective.
    pub tol: f64,
    pub max_iter: usize,
    /// Supports up to this size are solved beyond `tol`.
    pub exact_terms: usize,
    pub max_nonzero: usize,
    /// How many were asked for.
    pub alphas: usize,
}

/// What will become of the solutions on a working set.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// They only guide the choice of the next working set.
    Rough,
    /// They will be checked on the other columns.
    Screened,
    /// There are no other columns.
    Complete,
}

pub trait Problem {
    /// The best model with no terms.
    fn null_point(&mut self) -> Result<Point>;

    /// The correlation of every column at the null point, if it is already known.
    fn null_correlations(&self) -> Option<&[f64]>;

    /// Keeps the working columns at the increasing positions `kept`, and appends the columns
    /// `added`. `points` have their coefficients in the new order, and are brought up to date;
    /// one without residuals may be new.
    fn focus(
        &mut self,
        kept: &[usize],
        added: &[usize],
        stage: Stage,
        points: &mut [Point],
    ) -> Result<()>;

    /// Continues from `history` through the decreasing `alphas`, with `terms` given at alpha 1.
    /// May stop early after a point with too many terms.
    fn solve(
        &mut self,
        terms: &[Term],
        alphas: &[f64],
        history: &[Point],
        max_iter: usize,
    ) -> Result<Vec<Point>>;

    /// Weighted residuals, as points x rows.
    fn residuals(&self, points: &[Point]) -> Result<Array2<f64>>;
}

pub fn terms_at(terms: &[Term], alpha: f64) -> Vec<Term> {
    terms.iter().map(|term| term.at(alpha)).collect()
}

fn certify(
    point: &mut Point,
    terms: &[Term],
    subproblem: &Subproblem,
    null_loss: f64,
    curvature: f64,
) {
    point.noise = subproblem.noise(point);
    point.certificate = Evidence {
        terms,
        coef: &point.coef,
        correlations: &point.correlations,
        intercept_correlation: point.intercept_correlation,
        loss: point.loss,
        divergence: point.divergence,
        null_loss,
        curvature,
        noise: point.noise,
    }
    .certify();
}

/// Learns from a certified point how small violations must be. `shortfall` is proportional to them.
fn calibrate(point: &mut Point, shortfall: f64) {
    let allowance = point.certificate.violation / shortfall / point.alpha;
    if allowance > 0.0 && allowance.is_finite() {
        point.allowance = allowance;
    }
}

/// The violation to aim for, a little under what should be enough.
fn slack(point: &Point, terms: &[Term], tol: f64) -> f64 {
    if point.allowance > 0.0 && point.alpha.is_finite() {
        return 0.8 * point.allowance * point.alpha;
    }
    match terms.iter().map(|term| term.l1).fold(0.0, f64::max) {
        0.0 if point.alpha > 0.0 && point.alpha.is_finite() => {
            0.1 * tol * (point.loss / terms.len().max(1) as f64).sqrt()
        }
        l1 => tol * l1,
    }
}
