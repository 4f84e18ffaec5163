//! How far from optimal a point can be.
//!
//! For any s, s times the residuals is a dual point. With g the correlations, h the penalties and
//! h* their conjugates, the duality gap is
//!
//! ```text
//! divergence(s) + sum_j [ h_j(b_j) + h_j*(s g_j) - s g_j b_j ]
//! ```
//!
//! where divergence(s) is at most (1 - s)^2 times Pearson's statistic (half of that, exactly, for
//! squared error), and at most (1 - s) times the loss. We try s = 1, and the largest s at which no
//! correlation overshoots its penalty. A term with no penalty gives no dual bound, so the cosine of
//! its column with the residuals stands in. Correlations are forgiven their rounding error.

use crate::penalty::Term;

/// An objective below this share of the null loss is rounding error.
const OBJECTIVE_FLOOR: f64 = 1e-14;

pub struct Evidence<'a> {
    /// At the alpha in question.
    pub terms: &'a [Term],
    pub coef: &'a [f64],
    pub correlations: &'a [f64],
    pub intercept_correlation: f64,
    pub loss: f64,
    /// divergence(s) <= (1 - s)^2 * this.
    pub divergence: f64,
    pub null_loss: f64,
    /// The second derivative along a typical column.
    pub curvature: f64,
    /// The rounding error of a correlation.
    pub noise: f64,
}

/// All zero at an optimum.
#[derive(Clone, Copy, Default)]
pub struct Certificate {
    /// The duality gap over the objective, or `cosine` if that is larger.
    pub gap: f64,
    /// The largest violation of the optimality conditions.
    pub violation: f64,
    /// The same over alpha, in standardized units.
    pub relative_violation: f64,
    /// What one coordinate step each would gain, over the objective.
    pub gain: f64,
    /// The largest cosine of an unpenalized column with the residuals.
    pub cosine: f64,
}

pub fn objective(terms: &[Term], coef: &[f64], loss: f64) -> f64 {
    loss + terms.iter().zip(coef).map(|(term, &coef)| term.value(coef)).sum::<f64>()
}

impl Evidence<'_> {
    fn entries(&self) -> impl Iterator<Item = (&Term, f64, f64)> {
        self.terms.iter().zip(self.coef).zip(self.correlations).map(|((term, &b), &g)| (term, b, g))
    }

    fn gap_at(&self, scale: f64) -> f64 {
        let of_term = |(term, coef, correlation): (&Term, f64, f64)| {
            let excess = term.excess(coef, scale * correlation);
            if excess.abs() <= self.noise || term.is_unpenalized() {
                return 0.0;
            }
            let pull = scale * correlation - self.noise.copysign(excess);
            let best = term.minimizer(pull, 0.0);
            let gap = pull * (best - coef) - term.value(best) + term.value(coef);
            if gap.is_nan() { f64::INFINITY } else { gap.max(0.0) }
        };
        let shrink = 1.0 - scale;
        (shrink * shrink * self.divergence).min(shrink * self.loss.max(0.0))
            + self.entries().map(of_term).sum::<f64>()
    }

    pub fn certify(&self) -> Certificate {
        let beyond_noise = |value: f64| (value.abs() - self.noise).max(0.0);
        let mut unpenalized = beyond_noise(self.intercept_correlation);
        let mut found = Certificate { violation: unpenalized, ..Certificate::default() };
        let mut scale: f64 = 1.0;
        for (term, coef, correlation) in self.entries() {
            let excess = term.excess(coef, correlation);
            let violation = beyond_noise(excess);
            if violation == 0.0 {
                continue;
            }
            found.violation = found.violation.max(violation);
            found.gain += violation * (violation / (2.0 * (self.curvature + term.l2)));
            if term.unit > 0.0 {
                found.relative_violation = found.relative_violation.max(violation / term.unit);
            }
            if term.is_unpenalized() {
                unpenalized = unpenalized.max(violation);
            } else if (excess > 0.0) == (correlation > 0.0) {
                scale = scale.min(
                    (term.l1 + term.l2 * coef.abs())
                        / (correlation.abs() - self.noise / 2.0).max(0.0),
                );
            }
        }
        if found.violation > 0.0 {
            let objective = objective(self.terms, self.coef, self.loss)
                .max(OBJECTIVE_FLOOR * self.null_loss)
                .max(f64::MIN_POSITIVE);
            let has_ridge = self.terms.iter().any(|term| term.l2 > 0.0);
            let gap = self.gap_at(scale).min(if has_ridge && scale < 1.0 {
                self.gap_at(1.0)
            } else {
                f64::INFINITY
            });
            found.gain /= objective;
            found.cosine = unpenalized / (2.0 * objective).sqrt() / self.curvature.sqrt();
            found.gap = (gap / objective).max(found.cosine);
        }
        found
    }
}

impl Certificate {
    /// The factor by which violations must still fall; at most 1 when the point is good enough.
    ///
    /// With an L2 part the gap is second order in the violations, and alone would stop too early
    /// for accurate coefficients. So the gain of a further sweep must be negligible too.
    pub fn shortfall(&self, tol: f64) -> f64 {
        (self.gap / tol).max((self.gain / (1e-5 * tol)).sqrt())
    }
}
