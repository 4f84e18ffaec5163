//! Minimizing without a dense Gram matrix, until that proves slower than making one.

use std::mem::take;

use super::cost::Costs;
use super::minimize::{Budget, restore_signs, with_exact_steps, with_sweeps};
use super::{Form, Point, Subproblem, Task};
use crate::descent::Iterate;
use crate::design::{Layout, Sweepable};
use crate::error::Result;
use crate::linalg::{each, interleave, sum};
use crate::memory::Aligned;
use crate::newton::{Dual, Rows};
use crate::parallel::Workers;
use crate::quadratic::Residual;

/// Alphas that can share a sweep of sparse columns. Their residuals for a row fill one cache line.
pub const LANES: usize = 8;
/// The cost of such a sweep, in sweeps for one alpha.
const SHARED_SWEEP: f64 = 2.0;
/// On a path, this many dual steps usually settle the signs. More mean that many are changing.
const PLAIN_ROUNDS: usize = 2;

impl Subproblem<'_> {
    /// Whether `minimize_by_sweeps` takes several points.
    pub fn shares_sweeps(&self) -> bool {
        !self.is_factored() && self.working().is_sparse() && !self.takes_dual_steps()
    }

    /// `minimize` without the intercept, for up to `LANES` points. The task is that of the first.
    /// Once updates have wasted the price of a Gram matrix, it changes to that form and stops short.
    pub fn minimize_by_sweeps(
        &mut self,
        points: &mut [Point],
        task: Task,
        workers: &Workers,
    ) -> Result<()> {
        let Costs { sweep, gram_setup, gram_solve, dual_solve, .. } = self.costs;
        let (is_dual, count) = (self.takes_dual_steps(), points.len() as f64);
        let step_cost = match points.len() {
            1 if is_dual => dual_solve / 5.0,
            1 => sweep,
            _ => SHARED_SWEEP * sweep,
        };
        let price = gram_setup.max(count * gram_solve);
        let affordable = ((price - self.regret) / step_cost).max(1.0) as usize;
        let budget = task.max_iter.saturating_sub(points[0].steps);

        let allowed =
            &mut Budget { steps: budget.min(affordable), has_successor: affordable < budget };
        let mut dual = is_dual.then(|| take(self.dual()));
        let newton = dual.as_mut();
        let steps = match (&self.form, self.working().layout()) {
            (Form::SparseGram(_, gram), _) => {
                self.update_all(gram, newton, points, task, allowed, workers)
            }
            (_, Layout::Sparse(stored)) => {
                self.update_all(stored, newton, points, task, allowed, workers)
            }
            (_, Layout::Dense(stored)) => {
                self.update_one(&stored, newton, &mut points[0], task, allowed, workers)
            }
        }?;
        if let Some(dual) = dual {
            *self.dual() = dual;
        }

        self.regret = (self.regret + steps as f64 * step_cost - count * gram_solve).max(0.0);
        if steps < allowed.steps || steps >= budget {
            return Ok(());
        }
        self.expected_sweeps =
            self.expected_sweeps.max(2.0 * steps as f64 / count).max(gram_solve / sweep);
        if is_dual {
            self.fewest_for_dual = 2 * self.costs.columns;
        }
        self.regret = 0.0;
        self.restate(task.linear.unwrap_or_default(), points, workers)?;
        self.rebuild(true, workers)
    }

    fn dual(&mut self) -> &mut Dual {
        let Form::Residual(_, dual) = &mut self.form else { unreachable!("checked by the caller") };
        dual
    }

    fn update_all<S: Sweepable + Sweepable<LANES>>(
        &self,
        stored: &S,
        dual: Option<&mut Dual>,
        points: &mut [Point],
        task: Task,
        budget: &mut Budget,
        workers: &Workers,
    ) -> Result<usize> {
        if let [point] = points {
            return self.update_one(stored, dual, point, task, budget, workers);
        }
        let order = Sweepable::<LANES>::order(stored);
        self.update::<_, LANES>(stored, points, task, |quadratic, at| {
            with_sweeps(quadratic, at, &order, task.slack, budget, workers)
        })
    }

    fn update_one(
        &self,
        stored: &impl Sweepable,
        dual: Option<&mut Dual>,
        point: &mut Point,
        task: Task,
        budget: &mut Budget,
        workers: &Workers,
    ) -> Result<usize> {
        let (alpha, mut unsettled_rounds) = (point.alpha, 0);
        let rows = Rows {
            working: self.working(),
            weights: &self.weights,
            is_centered: self.fit_intercept,
        };
        self.update(stored, std::slice::from_mut(point), task, |quadratic, at| match dual {
            None => with_sweeps(quadratic, at, &stored.order(), task.slack, budget, workers),
            Some(dual) => with_exact_steps(
                quadratic,
                at,
                task.exact_slack(),
                budget.steps,
                workers,
                |at, settled| {
                    unsettled_rounds += usize::from(!settled);
                    if !settled && unsettled_rounds > PLAIN_ROUNDS {
                        dual.find_signs(quadratic, at, alpha, rows, workers)?;
                    }
                    dual.step(quadratic, at, alpha, rows, workers)
                },
            ),
        })
    }

    /// Interleaves the points for `descend`, which returns its steps. Spare lanes repeat the last.
    fn update<S: Sweepable<N>, const N: usize>(
        &self,
        stored: &S,
        points: &mut [Point],
        task: Task,
        descend: impl FnOnce(&Residual<S>, &mut Iterate<N>) -> Result<usize>,
    ) -> Result<usize> {
        let (Form::Residual(columns, _) | Form::SparseGram(columns, _)) = &self.form else {
            unreachable!("checked by the caller")
        };
        let has_rows = self.needs_residuals();
        let (weights, common_weight) = match self.equal_weights {
            _ if !has_rows => (None, 1.0),
            true => (None, self.weights[0]),
            false => (Some(&self.weights[..]), 1.0),
        };
        let quadratic =
            Residual { stored, columns, weights, common_weight, total_weight: self.total_weight };

        let lanes: [&Point; N] = std::array::from_fn(|lane| &points[lane.min(points.len() - 1)]);
        let vectors =
            lanes.map(|point| &(if has_rows { &point.residuals } else { &point.correlations })[..]);
        let (n_rows, count) = (vectors[0].len(), task.terms.len());
        let (mut coef, mut state) = (Aligned::zeros(count * N)?, Aligned::zeros((n_rows + 1) * N)?);
        interleave(lanes.map(|point| &point.coef[..]), coef.as_chunks_mut().0);
        interleave(vectors, &mut state.as_chunks_mut().0[..n_rows]);
        if self.fit_intercept && has_rows {
            state[n_rows * N..].copy_from_slice(&lanes.map(|point| sum(&point.residuals)));
        }
        let mut at = Iterate {
            terms: task.terms,
            ratios: each(|lane| if lane == 0 { 1.0 } else { lanes[lane].alpha / lanes[0].alpha }),
            coef: &mut coef,
            state: &mut state,
            noise: self.noise(lanes[N - 1]),
        };
        restore_signs(&quadratic, &mut at, task.anchor);
        let steps = descend(&quadratic, &mut at)?;

        let (coef, state) = (coef.as_chunks::<N>().0, state.as_chunks::<N>().0);
        for (lane, point) in points.iter_mut().enumerate() {
            let implicit = state[n_rows][lane] / self.total_weight;
            point.coef.iter_mut().zip(coef).for_each(|(out, lanes)| *out = lanes[lane]);
            for ((out, lanes), weight) in point.residuals.iter_mut().zip(state).zip(&self.weights) {
                *out = lanes[lane] - implicit * weight;
            }
            point.steps += steps;
        }
        Ok(steps)
    }
}
