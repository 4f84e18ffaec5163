//! Minimizing the subproblem in its current form.

use std::mem::take;
use std::slice::from_mut;

use super::minimize::{restate, restore_signs, with_exact_steps};
use super::point::stack;
use super::{Form, Point, Subproblem, Task};
use crate::descent::Iterate;
use crate::error::Result;
use crate::linalg::{axpy, dot};
use crate::parallel::Workers;

impl Subproblem<'_> {
    /// Brings points' correlations up to date from their residuals, or else from those at zero.
    pub fn restate(&self, linear: &[f64], points: &mut [Point], workers: &Workers) -> Result<()> {
        match &self.form {
            Form::Gram(gram, _) => {
                for point in points {
                    point.correlations.resize(linear.len(), 0.0);
                    restate(gram, linear, &point.coef, &mut point.correlations);
                }
            }
            Form::SparseGram(columns, gram) => {
                let coefs = stack(points.iter().map(|point| &point.coef[..]), linear.len())?;
                for (point, line) in
                    points.iter_mut().zip(gram.times(coefs.view(), workers)?.rows())
                {
                    point.correlations =
                        linear.iter().zip(line).map(|(at_zero, fall)| at_zero - fall).collect();
                    let level = self.total_weight * dot(&columns.means, &point.coef);
                    axpy(&mut point.correlations, level, &columns.means);
                }
            }
            Form::Residual(..) => self.carry_over(&[], points, workers)?,
        }
        Ok(())
    }

    /// Follows `focus` with the correlations of points that have residuals: only the new are made.
    pub fn carry_over(
        &self,
        kept: &[usize],
        points: &mut [Point],
        workers: &Workers,
    ) -> Result<()> {
        let columns = self.working().columns();
        let residuals = stack(points.iter().map(|point| &point.residuals[..]), columns.n_rows())?;
        let new = columns.part(kept.len()..columns.count()).correlate(residuals.view(), workers)?;
        for (point, new) in points.iter_mut().zip(new.rows()) {
            point.correlations =
                kept.iter().map(|&j| point.correlations[j]).chain(new.iter().copied()).collect();
        }
        Ok(())
    }

    /// Moves the point to the minimum of the penalized quadratic that has its gradient.
    /// Afterwards its residuals, if the form has any, are current.
    pub fn minimize(&mut self, point: &mut Point, mut task: Task, workers: &Workers) -> Result<()> {
        self.has_ridge = task.terms.iter().any(|term| term.l2 > 0.0);
        point.intercept +=
            dot(&self.means, &point.coef) + point.intercept_correlation / self.total_weight;
        axpy(&mut point.correlations, -take(&mut point.intercept_correlation), &self.means);
        if !self.is_factored() {
            self.minimize_by_sweeps(from_mut(point), task, workers)?;
            task.anchor = None;
        }
        let (noise, alpha) = (self.noise(point), point.alpha);
        if let Form::Gram(gram, newton) = &mut self.form {
            let mut at = Iterate {
                terms: task.terms,
                ratios: [1.0],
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
}
