//! The sweep of coordinate descent.

use crate::linalg::{each, larger, vectorized};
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

/// Coefficients, and a quadratic's state at them, for `N` alphas side by side.
pub struct Iterate<'a, const N: usize = 1> {
    /// At the first alpha.
    pub terms: &'a [Term],
    /// Each alpha over the first.
    pub ratios: [f64; N],
    pub coef: &'a mut [f64],
    pub state: &'a mut [f64],
    /// Violations below this are rounding error.
    pub noise: f64,
}

impl Iterate<'_> {
    #[inline(always)]
    pub fn excess(&self, quadratic: &impl Quadratic, j: usize) -> f64 {
        self.terms[j].excess(self.coef[j], quadratic.correlations(self.state, j)[0])
    }
}

impl<const N: usize> Iterate<'_, N> {
    #[inline(always)]
    pub fn term(&self, j: usize, lane: usize) -> Term {
        if N == 1 { self.terms[j] } else { self.terms[j].times(self.ratios[lane]) }
    }

    #[inline(always)]
    pub fn coefs(&self, j: usize) -> [f64; N] {
        self.coef.as_chunks().0[j]
    }

    /// Sets coefficient `j`, and updates the state.
    #[inline(always)]
    pub fn set(&mut self, quadratic: &impl Quadratic<N>, j: usize, new: [f64; N]) {
        let old = std::mem::replace(&mut self.coef.as_chunks_mut::<N>().0[j], new);
        quadratic.shift(self.state, j, each(|lane| new[lane] - old[lane]));
    }

    /// The negative derivatives of the whole objective in a coefficient, where that is nonzero.
    #[inline(always)]
    pub fn descents(&self, quadratic: &impl Quadratic<N>, j: usize) -> [f64; N] {
        let (correlations, coefs) = (quadratic.correlations(self.state, j), self.coefs(j));
        each(|lane| correlations[lane] - self.term(j, lane).slope(coefs[lane]))
    }

    /// Minimizes over each coordinate of `order` in turn, and returns the largest violation met.
    /// `seen` is told the violation of each coordinate that moves. Violations are scaled to the
    /// first alpha.
    pub fn sweep(
        &mut self,
        quadratic: &impl Quadratic<N>,
        order: impl Iterator<Item = usize>,
        pace: Pace,
        mut seen: impl FnMut(usize, f64),
    ) -> f64 {
        let pace = Pace { ignored: pace.ignored.max(self.noise), ..pace };
        let scales = self.ratios.map(f64::recip);
        vectorized(
            #[inline(always)]
            || {
                let mut worst = 0.0;
                for j in order {
                    let (old, correlations) =
                        (self.coefs(j), quadratic.correlations(self.state, j));
                    if N == 1 && old[0] == 0.0 && correlations[0].abs() <= self.terms[j].l1 {
                        continue;
                    }
                    let (mut new, mut violations, curvature) =
                        ([0.0; N], [0.0; N], quadratic.curvature(j));
                    for lane in 0..N {
                        (new[lane], violations[lane]) = update(
                            &self.term(j, lane),
                            old[lane],
                            correlations[lane],
                            curvature,
                            scales[lane],
                            pace,
                        );
                    }
                    let violation = violations.into_iter().fold(0.0, larger);
                    if violation > 0.0 {
                        worst = larger(worst, violation);
                        seen(j, violation);
                        self.set(quadratic, j, new);
                    }
                }
                worst
            },
        )
    }
}

/// A coordinate's new value, and its violation times `scale` if that calls for a move, else zero.
/// It has no branches, so that lanes become vectors.
#[inline(always)]
fn update(
    term: &Term,
    old: f64,
    correlation: f64,
    curvature: f64,
    scale: f64,
    pace: Pace,
) -> (f64, f64) {
    let new = term.minimizer(correlation + curvature * old, curvature);
    // The size of the step, in units of correlation, measures the violation.
    let violation = (new - old).abs() * (curvature + term.l2) * scale;
    let stretched = old + pace.relaxation * (new - old);
    let is_smooth = (old * new > 0.0)
        & (stretched * new > 0.0)
        & (term.lower < stretched)
        & (stretched < term.upper);
    let must_move = (violation > pace.ignored) | !term.is_free(new);
    (if is_smooth { stretched } else { new }, if must_move { violation } else { 0.0 })
}
