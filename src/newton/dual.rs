//! The exact Newton step for an elastic net with more terms than rows.
//!
//! With U the centred support times the root weights and D the L2 weights, the Woodbury identity
//! turns the support's system into one with a row for each row of X:
//!
//! ```text
//! (D + U'U)^-1 = D^-1 - D^-1 U' (I + U D^-1 U')^-1 U D^-1
//! ```
//!
//! D is proportional to alpha, so U D^-1 U' changes only in scale and as terms enter and leave.

use ndarray::Array2;

use super::line::take_step;
use crate::descent::Iterate;
use crate::error::Result;
use crate::linalg::{add_lower_gram, solve_definite};
use crate::memory::zero_matrix;
use crate::parallel::Workers;
use crate::quadratic::Quadratic;

/// Columns added to the kernel in one product.
const GROUP: usize = 128;
/// A term with no L2 part is given this share of the largest. The next step mends the difference.
const LEAST_RIDGE: f64 = 1e-6;

#[derive(Default)]
pub struct Dual {
    /// alpha U D^-1 U', in its upper triangle.
    kernel: Array2<f64>,
    /// alpha / D for the working columns that are in the kernel, and else zero.
    shares: Vec<f64>,
}

/// Turns the state of residual updates into residuals over root weights.
fn unweight(state: &[f64], roots: &[f64], total_weight: f64, factor: f64, out: &mut [f64]) {
    let implicit = state[roots.len()] / total_weight;
    for ((out, value), &root) in out.iter_mut().zip(state).zip(roots) {
        *out = if root > 0.0 { factor * (value / root - root * implicit) } else { 0.0 };
    }
}

impl Dual {
    /// Follows a working set that kept only these increasing positions.
    pub fn renumber(&mut self, kept: &[usize]) {
        let count = |shares: &[f64]| shares.iter().filter(|&&share| share > 0.0).count();
        let shares: Vec<f64> = kept.iter().map_while(|&j| self.shares.get(j).copied()).collect();
        // A column that is gone cannot be subtracted.
        if count(&shares) == count(&self.shares) {
            self.shares = shares;
        } else {
            *self = Self::default();
        }
    }

    fn follow(
        &mut self,
        quadratic: &impl Quadratic,
        at: &Iterate,
        alpha: f64,
        roots: &[f64],
        total_weight: f64,
        workers: &Workers,
    ) -> Result<()> {
        if self.kernel.is_empty() {
            self.kernel = zero_matrix(roots.len(), roots.len())?;
        }
        self.shares.resize(at.terms.len(), 0.0);
        let least = LEAST_RIDGE * at.terms.iter().map(|term| term.l2).fold(0.0, f64::max);
        let mut state = vec![0.0; at.state.len()];
        for entering in [true, false] {
            let changes = |&j: &usize| {
                at.terms[j].is_free(at.coef[j]) == entering && (self.shares[j] == 0.0) == entering
            };
            for group in (0..at.terms.len()).filter(changes).collect::<Vec<_>>().chunks(GROUP) {
                workers.check()?;
                let mut block = zero_matrix(group.len(), roots.len())?;
                for (&j, row) in group.iter().zip(block.rows_mut()) {
                    let ridge = if at.terms[j].l2 > 0.0 { at.terms[j].l2 } else { least };
                    let share = if entering { alpha / ridge } else { self.shares[j] };
                    self.shares[j] = if entering { share } else { 0.0 };
                    state.fill(0.0);
                    quadratic.shift(&mut state, j, [-1.0]);
                    unweight(
                        &state,
                        roots,
                        total_weight,
                        share.sqrt(),
                        row.into_slice().expect("made contiguous"),
                    );
                }
                add_lower_gram(
                    self.kernel.view_mut().reversed_axes(),
                    block.view(),
                    if entering { 1.0 } else { -1.0 },
                );
            }
        }
        Ok(())
    }

    /// Does nothing if the L2 part is too weak for the system to be solved.
    pub fn step(
        &mut self,
        quadratic: &impl Quadratic,
        at: &mut Iterate,
        alpha: f64,
        weights: &[f64],
        total_weight: f64,
        workers: &Workers,
    ) -> Result<()> {
        let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        self.follow(quadratic, at, alpha, &roots, total_weight, workers)?;
        let support: Vec<usize> = (0..at.terms.len()).filter(|&j| self.shares[j] > 0.0).collect();
        let rhs: Vec<f64> = support.iter().map(|&j| at.descents(quadratic, j)[0]).collect();

        let mut state = vec![0.0; at.state.len()];
        support
            .iter()
            .zip(&rhs)
            .for_each(|(&j, rhs)| quadratic.shift(&mut state, j, [-rhs * self.shares[j]]));
        let mut solution = zero_matrix(1, roots.len())?;
        unweight(
            &state,
            &roots,
            total_weight,
            1.0,
            solution.as_slice_mut().expect("made contiguous"),
        );
        let mut system = zero_matrix(roots.len(), roots.len())?;
        system.assign(&self.kernel);
        system.diag_mut().iter_mut().for_each(|entry| *entry += alpha);
        if solve_definite(&mut system, &mut solution).is_err() {
            return Ok(());
        }
        state
            .iter_mut()
            .zip(solution.iter().zip(&roots))
            .for_each(|(out, (value, root))| *out = value * root);
        state[roots.len()] = state[..roots.len()].iter().sum();
        let change = |(&j, rhs): (&usize, &f64)| {
            (rhs - quadratic.correlations(&state, j)[0]) * self.shares[j] / alpha
        };
        let direction: Vec<f64> = support.iter().zip(&rhs).map(change).collect();
        if direction.iter().all(|step| step.is_finite()) {
            take_step(quadratic, at, &support, &rhs, &direction)?;
        }
        Ok(())
    }
}
