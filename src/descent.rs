//! The sweep of coordinate descent.

use crate::penalty::Term;
use crate::quadratic::Quadratic;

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
    /// Steps that keep their sign are stretched by `relaxation`, which must be under 2.
    pub fn sweep(
        &mut self,
        quadratic: &impl Quadratic,
        order: impl Iterator<Item = usize>,
        relaxation: f64,
    ) -> f64 {
        let mut worst = 0.0;
        for j in order {
            let (term, old) = (&self.terms[j], self.coef[j]);
            let correlation = quadratic.correlation(self.state, j);
            if old == 0.0 && correlation.abs() <= term.l1 {
                continue;
            }
            let violation = term.excess(old, correlation).abs();
            if violation > self.noise {
                worst = crate::linalg::larger(worst, violation);
                let curvature = quadratic.curvature(j);
                let mut new = term.minimizer(correlation + curvature * old, curvature);
                let stretched = old + relaxation * (new - old);
                if old * new > 0.0 && stretched * new > 0.0 && term.is_free(stretched) {
                    new = stretched;
                }
                self.coef[j] = new;
                quadratic.shift(self.state, j, new - old);
            }
        }
        worst
    }
}
