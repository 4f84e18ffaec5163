//! Minimizing the subproblem in its current form, and changing form when that proves slow.

use std::mem::take;

use ndarray::{Axis, aview1};

use super::cost::Costs;
use super::minimize::{restate, restore_signs, with_exact_steps, with_sweeps};
use super::{Form, Point, Subproblem};
use crate::descent::Iterate;
use crate::design::{Layout, Sweepable};
use crate::error::Result;
use crate::linalg::{axpy, dot, sum};
use crate::newton::Dual;
use crate::parallel::Workers;
use crate::penalty::Term;
use crate::quadratic::{Quadratic, Residual};

/// What one call of `Subproblem::minimize` is asked.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    /// At the point's alpha.
    pub terms: &'a [Term],
    /// The point was extrapolated from these coefficients, whose signs it must not reverse.
    pub anchor: Option<&'a [f64]>,
    /// The correlations at zero, where the quadratic is the loss itself.
    pub linear: Option<&'a [f64]>,
    /// Violations that may be left.
    pub slack: f64,
    /// Solve to rounding error regardless, if exact steps make that cheap.
    pub finish: bool,
    pub max_iter: usize,
}

impl Task<'_> {
    fn exact_slack(&self) -> f64 {
        if self.finish { 0.0 } else { self.slack }
    }
}

impl Subproblem<'_> {
    /// Brings a point's correlations up to date from its residuals, or else from those at zero.
    pub fn restate(&self, linear: &[f64], point: &mut Point, workers: &Workers) -> Result<()> {
        if let Form::Gram(gram, _) = &self.form {
            point.correlations.resize(linear.len(), 0.0);
            restate(gram, linear, &point.coef, &mut point.correlations);
        } else {
            let residuals = aview1(&point.residuals).insert_axis(Axis(0));
            point.correlations =
                self.working().columns().correlate(residuals, workers)?.into_raw_vec_and_offset().0;
        }
        Ok(())
    }

    /// Moves the point to the minimum of the penalized quadratic that has its gradient.
    /// Afterwards the quadratic's own correlations or residuals, whichever it uses, are current.
    pub fn minimize(&mut self, point: &mut Point, mut task: Task, workers: &Workers) -> Result<()> {
        self.has_ridge = self.has_ridge.map(|_| task.terms.iter().any(|term| term.l2 > 0.0));
        point.intercept +=
            dot(&self.means, &point.coef) + point.intercept_correlation / self.total_weight;
        axpy(&mut point.correlations, -take(&mut point.intercept_correlation), &self.means);
        if self.needs_residuals() && !self.minimize_by_residuals(point, task, workers)? {
            self.restate(&[], point, workers)?;
            self.rebuild(true, workers)?;
            task.anchor = None;
        }
        let (noise, alpha) = (self.noise(point), point.alpha);
        if let Form::Gram(gram, newton) = &mut self.form {
            let mut at = Iterate {
                terms: task.terms,
                coef: &mut point.coef,
                state: &mut point.correlations,
                noise,
            };
            restore_signs(gram, &mut at, task.anchor);
            let budget = task.max_iter.saturating_sub(point.steps);
            point.steps += with_exact_steps(
                gram,
                &mut at,
                task.exact_slack(),
                budget,
                workers,
                |at, settled| {
                    let changes = newton.step(gram, at, alpha, settled, workers)?;
                    match task.linear {
                        Some(linear) => restate(gram, linear, at.coef, at.state),
                        None => gram.shift_all(at.state, &changes),
                    }
                    Ok(())
                },
            )?;
            point.residuals = Vec::new();
        }
        point.intercept -= dot(&self.means, &point.coef);
        Ok(())
    }

    /// Returns false on giving up, once residual updates have wasted the price of a Gram matrix.
    fn minimize_by_residuals(
        &mut self,
        point: &mut Point,
        task: Task,
        workers: &Workers,
    ) -> Result<bool> {
        let Costs { sweep, gram_setup, gram_solve, dual_solve, .. } = self.costs;
        let is_dual = self.takes_dual_steps();
        let step_cost = if is_dual { dual_solve / 5.0 } else { sweep };
        let affordable = ((gram_setup.max(gram_solve) - self.regret) / step_cost).max(1.0) as usize;
        let budget = task.max_iter.saturating_sub(point.steps);

        let mut dual = take(self.dual());
        let (newton, allowed) = (is_dual.then_some(&mut dual), budget.min(affordable));
        point.residuals.push(if self.fit_intercept { sum(&point.residuals) } else { 0.0 });
        let steps = match self.working().layout() {
            Layout::Dense(stored) => {
                self.update_residuals(&stored, newton, point, task, allowed, workers)?
            }
            Layout::Sparse(stored) => {
                self.update_residuals(stored, newton, point, task, allowed, workers)?
            }
        };
        let implicit = point.residuals.pop().expect("pushed above");
        axpy(&mut point.residuals, -implicit / self.total_weight, &self.weights);
        *self.dual() = dual;

        point.steps += steps;
        self.regret = (self.regret + steps as f64 * step_cost - gram_solve).max(0.0);
        if steps < allowed || steps >= budget {
            return Ok(true);
        }
        self.expected_sweeps = self.expected_sweeps.max(2.0 * steps as f64).max(gram_solve / sweep);
        self.has_ridge = self.has_ridge.filter(|_| !is_dual);
        self.regret = 0.0;
        Ok(false)
    }

    fn dual(&mut self) -> &mut Dual {
        let Form::Residual(_, dual) = &mut self.form else { unreachable!("checked by the caller") };
        dual
    }

    fn update_residuals(
        &self,
        stored: &impl Sweepable,
        dual: Option<&mut Dual>,
        point: &mut Point,
        task: Task,
        budget: usize,
        workers: &Workers,
    ) -> Result<usize> {
        let Form::Residual(columns, _) = &self.form else { unreachable!("checked by the caller") };
        let (weights, common_weight) = if self.equal_weights {
            (None, self.weights[0])
        } else {
            (Some(&self.weights[..]), 1.0)
        };
        let quadratic =
            Residual { stored, columns, weights, common_weight, total_weight: self.total_weight };
        let (noise, alpha) = (self.noise(point), point.alpha);
        let mut at = Iterate {
            terms: task.terms,
            coef: &mut point.coef,
            state: &mut point.residuals,
            noise,
        };
        restore_signs(&quadratic, &mut at, task.anchor);
        let Some(dual) = dual else {
            return with_sweeps(&quadratic, &mut at, &stored.order(), task.slack, budget, workers);
        };
        with_exact_steps(&quadratic, &mut at, task.exact_slack(), budget, workers, |at, _| {
            dual.step(&quadratic, at, alpha, &self.weights, self.total_weight, workers)
        })
    }
}
