//! The sweep of coordinate descent.

use crate::linalg::larger;
use crate::penalty::Term;
use crate::quadratic::Quadratic;

#[derive(Clone, Copy)]
pub struct Pace {
    /// Steps that keep their sign are stretched by this factor, which must be under 2.
    pub relaxation: f64,
    /// Violations too small to repay an update.
    pub ignored: f64,
}

impl Pace {
    pub const EXACT: Self = Self { relaxation: 1.0, ignored: 0.0 };
}

/// Coefficients, and a quadratic's state at them.
pub struct Iterate<'a> {
    /// At the current alpha.
    pub terms: &'a [Term],
    pub coef: &'a mut [f64],
    pub state: &'a mut [f64],
    /// Violations below this are rounding error.
    pub noise: f64,
}

impl Iterate<'_> {
    #[inline(always)]
    pub fn excess(&self, quadratic: &impl Quadratic, j: usize) -> f64 {
        self.terms[j].excess(self.coef[j], quadratic.correlation(self.state, j))
    }

    /// The negative derivative of the whole objective in a nonzero coefficient.
    #[inline(always)]
    pub fn descent(&self, quadratic: &impl Quadratic, j: usize) -> f64 {
        quadratic.correlation(self.state, j) - self.terms[j].slope(self.coef[j])
    }

    /// Minimizes over each coordinate of `order` in turn, and returns the largest violation met.
    /// `seen` is told the violation of each coordinate that moves.
    pub fn sweep(
        &mut self,
        quadratic: &impl Quadratic,
        order: impl Iterator<Item = usize>,
        pace: Pace,
        mut seen: impl FnMut(usize, f64),
    ) -> f64 {
        let (mut worst, ignored) = (0.0, pace.ignored.max(self.noise));
        for j in order {
            let (term, old) = (&self.terms[j], self.coef[j]);
            let correlation = quadratic.correlation(self.state, j);
            if old == 0.0 && correlation.abs() <= term.l1 {
                continue;
            }
            // The size of the step, in units of correlation, measures the violation.
            let curvature = quadratic.curvature(j);
            let new = term.minimizer(correlation + curvature * old, curvature);
            let violation = (new - old).abs() * (curvature + term.l2);
            if violation > ignored || new != old && !term.is_free(new) {
                worst = larger(worst, violation);
                seen(j, violation);
                let stretched = old + pace.relaxation * (new - old);
                let smooth = (old * new > 0.0)
                    & (stretched * new > 0.0)
                    & (term.lower < stretched)
                    & (stretched < term.upper);
                self.coef[j] = if smooth { stretched } else { new };
                quadratic.shift(self.state, j, self.coef[j] - old);
            }
        }
        worst
    }
}
