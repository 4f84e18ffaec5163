//! Penalized weighted least squares on the working set. Every family reduces to this.

mod cost;
mod minimize;
mod point;
mod secant;

pub use minimize::Progress;
pub use point::{Point, last_two};

use ndarray::s;

use crate::descent::Iterate;
use crate::design::{Layout, Sweepable, WorkingSet};
use crate::error::Result;
use crate::linalg::{axpy, dot, sum};
use crate::newton::Factored;
use crate::parallel::Workers;
use crate::penalty::Term;
use crate::quadratic::{Gram, Residual, ResidualColumns};
use cost::Costs;
use minimize::{CovarianceUpdates, residual_updates, restate, restore_signs};

/// Rounding error of a correlation, relative to the sizes of the numbers that make it.
const NOISE: f64 = 64.0 * f64::EPSILON;
/// The least curvature of a column, relative to the total weight.
const FLATTEST: f64 = 1e-14;

enum Form<'a> {
    Gram(Gram<'a>, Factored),
    Residual(ResidualColumns),
}

/// What one call of `Subproblem::minimize` is asked.
pub struct Task<'a> {
    /// At the point's alpha.
    pub terms: &'a [Term],
    /// The point was extrapolated from these coefficients, whose signs it must not reverse.
    pub anchor: Option<&'a [f64]>,
    /// The correlations at zero, where the quadratic is the loss itself.
    pub linear: Option<&'a [f64]>,
    /// Violations that may be left.
    pub slack: f64,
    /// Solve to rounding error regardless, if covariance updates make that cheap.
    pub finish: bool,
    pub max_iter: usize,
}

/// The intercept is profiled out: columns are taken about their means under `weights`.
pub struct Subproblem<'a> {
    /// Absent when the Gram matrix was given.
    working: Option<WorkingSet<'a>>,
    form: Form<'a>,
    weights: Vec<f64>,
    equal_weights: bool,
    total_weight: f64,
    fit_intercept: bool,
    means: Vec<f64>,
    /// Whether `learn` has moved the quadratic away from its weights.
    has_learned: bool,
    /// The size of a residual at the null model.
    response_size: f64,
    costs: Costs,
    /// The sweeps that one alpha is expected to need with residual updates.
    expected_sweeps: f64,
    /// What residual updates have lately cost beyond the price of covariance updates.
    regret: f64,
}

impl<'a> Subproblem<'a> {
    pub fn from_gram(gram: Gram<'a>, size: usize) -> Self {
        Self {
            working: None,
            form: Form::Gram(gram, Factored::default()),
            weights: Vec::new(),
            equal_weights: true,
            total_weight: 1.0,
            fit_intercept: false,
            means: vec![0.0; size],
            has_learned: false,
            response_size: 1.0,
            costs: Costs::default(),
            expected_sweeps: 0.0,
            regret: 0.0,
        }
    }

    /// `to_rounding` says that solutions will be wanted exactly, which takes more sweeps.
    pub fn from_columns(
        working: WorkingSet<'a>,
        weights: Vec<f64>,
        fit_intercept: bool,
        response_size: f64,
        to_rounding: bool,
    ) -> Self {
        let expected_sweeps = if to_rounding { 60.0 } else { 10.0 };
        let mut this = Self {
            working: Some(working),
            fit_intercept,
            response_size,
            expected_sweeps,
            ..Self::from_gram(Gram::default(), 0)
        };
        this.store_weights(weights);
        this
    }

    pub fn working(&self) -> &WorkingSet<'a> {
        self.working.as_ref().expect("only problems with rows ask for columns")
    }

    pub fn needs_residuals(&self) -> bool {
        matches!(self.form, Form::Residual(_))
    }

    pub fn total_weight(&self) -> f64 {
        self.total_weight
    }

    /// The cost of `reweight`, in nanoseconds.
    pub fn reweighting_cost(&self) -> f64 {
        if self.needs_residuals() { 0.0 } else { self.costs.gram_setup }
    }

    pub fn noise(&self, point: &Point) -> f64 {
        let size: f64 = point.coef.iter().map(|coef| coef.abs()).sum();
        NOISE * (self.response_size + self.total_weight * (size + point.intercept.abs()))
    }

    fn store_weights(&mut self, weights: Vec<f64>) {
        self.equal_weights = weights.iter().all(|&weight| weight == weights[0]);
        (self.total_weight, self.weights) = (sum(&weights), weights);
    }

    pub fn reweight(&mut self, weights: Vec<f64>, workers: &Workers) -> Result<()> {
        self.store_weights(weights);
        self.rebuild(!self.needs_residuals(), workers)
    }

    /// Keeps the columns at the increasing positions `kept`, then appends the columns `added`.
    pub fn focus(&mut self, kept: &[usize], added: &[usize], workers: &Workers) -> Result<()> {
        let Some(working) = &mut self.working else { return Ok(()) };
        working.change(kept, added, workers)?;
        self.costs = Costs::new(working);
        let select = |values: &[f64]| kept.iter().map(|&position| values[position]).collect();
        self.means = select(&self.means);
        let Costs { sweep, gram_solve, .. } = self.costs;
        let with_gram = match self.form {
            Form::Gram(..) => gram_solve <= 2.0 * self.expected_sweeps * sweep,
            Form::Residual(_) => sweep == f64::INFINITY,
        };
        if !with_gram {
            working.prepare_sweeps()?;
        }
        match &mut self.form {
            Form::Gram(gram, newton) if with_gram && !self.has_learned => {
                gram.retain(kept);
                newton.renumber(kept);
            }
            Form::Residual(columns) if !with_gram => {
                *columns = ResidualColumns {
                    means: select(&columns.means),
                    curvatures: select(&columns.curvatures),
                };
            }
            _ => return self.rebuild(with_gram, workers),
        }
        self.extend(workers)
    }

    fn rebuild(&mut self, with_gram: bool, workers: &Workers) -> Result<()> {
        self.means.clear();
        (self.total_weight, self.has_learned) = (sum(&self.weights), false);
        self.form = match with_gram {
            true => Form::Gram(Gram::default(), Factored::default()),
            false => Form::Residual(ResidualColumns::default()),
        };
        self.extend(workers)
    }

    /// Brings the quadratic up to date with the working set's new columns.
    fn extend(&mut self, workers: &Workers) -> Result<()> {
        let working = self.working.as_ref().expect("only problems with rows change");
        let (columns, total) = (working.columns(), self.total_weight);
        let (old, size) = (self.means.len(), columns.count());
        let mean_of = |sum: f64| if self.fit_intercept { sum / total } else { 0.0 };
        match &mut self.form {
            Form::Gram(..) if old == size => {}
            Form::Gram(gram, _) => {
                let mut rows = columns.gram(
                    old,
                    None,
                    (0..columns.n_rows()).into(),
                    &self.weights,
                    workers,
                )?;
                self.means.extend(rows.slice(s![-1, old..size]).iter().copied().map(mean_of));
                for (j, row) in (old..size).zip(rows.rows_mut()) {
                    let row = &mut row.into_slice().expect("made contiguous")[..size];
                    axpy(row, -total * self.means[j], &self.means);
                    row[j] = row[j].max(FLATTEST * total);
                }
                match old {
                    0 => *gram = Gram::owned(rows, size),
                    _ => gram.extend(rows.slice(s![..-1, ..-1]))?,
                }
            }
            Form::Residual(columns) => {
                for j in old..size {
                    let (first, second) = match working.layout() {
                        Layout::Dense(stored) => stored.sums(j, &self.weights),
                        Layout::Sparse(stored) => stored.sums(j, &self.weights),
                    };
                    columns.means.push(mean_of(first));
                    columns
                        .curvatures
                        .push((second - first * mean_of(first)).max(FLATTEST * total));
                    self.means.push(mean_of(first) - working.center_owed(j));
                }
            }
        }
        Ok(())
    }

    /// With covariance updates, sets the point's correlations from those at zero.
    pub fn restate(&self, linear: &[f64], point: &mut Point) {
        if let Form::Gram(gram, _) = &self.form {
            point.correlations.resize(linear.len(), 0.0);
            restate(gram, linear, &point.coef, &mut point.correlations);
        }
    }

    /// Moves the point to the minimum of the penalized quadratic that has its gradient.
    /// Afterwards the quadratic's own correlations or residuals, whichever it uses, are current.
    pub fn minimize(&mut self, point: &mut Point, task: &Task, workers: &Workers) -> Result<()> {
        point.intercept +=
            dot(&self.means, &point.coef) + point.intercept_correlation / self.total_weight;
        axpy(&mut point.correlations, -point.intercept_correlation, &self.means);
        point.intercept_correlation = 0.0;
        let mut anchor = task.anchor;
        if self.needs_residuals()
            && !self.minimize_by_residuals(point, task, anchor.take(), workers)?
        {
            let residuals = ndarray::aview1(&point.residuals).insert_axis(ndarray::Axis(0));
            point.correlations =
                self.working().columns().correlate(residuals, workers)?.into_raw_vec_and_offset().0;
            self.rebuild(true, workers)?;
        }
        let noise = self.noise(point);
        if let Form::Gram(gram, newton) = &mut self.form {
            let mut at = Iterate {
                terms: task.terms,
                coef: &mut point.coef,
                state: &mut point.correlations,
                noise,
            };
            restore_signs(gram, &mut at, anchor);
            let (slack, budget) = (
                if task.finish { 0.0 } else { task.slack },
                task.max_iter.saturating_sub(point.steps),
            );
            point.steps += CovarianceUpdates { gram, newton, linear: task.linear }.minimize(
                &mut at,
                point.alpha,
                slack,
                budget,
                workers,
            )?;
            point.residuals = Vec::new();
        }
        point.intercept -= dot(&self.means, &point.coef);
        Ok(())
    }

    fn residual<'b, S>(&'b self, stored: &'b S) -> Residual<'b, S> {
        let Form::Residual(columns) = &self.form else { unreachable!("checked by the caller") };
        let (weights, common_weight) = if self.equal_weights {
            (None, self.weights[0])
        } else {
            (Some(&self.weights[..]), 1.0)
        };
        Residual { stored, columns, weights, common_weight, total_weight: self.total_weight }
    }

    /// Returns false on giving up, once sweeps have wasted the price of a Gram matrix.
    fn minimize_by_residuals(
        &mut self,
        point: &mut Point,
        task: &Task,
        anchor: Option<&[f64]>,
        workers: &Workers,
    ) -> Result<bool> {
        let Costs { sweep, gram_setup, gram_solve } = self.costs;
        let affordable = ((gram_setup + gram_solve - self.regret) / sweep).max(1.0) as usize;
        let (budget, noise) = (task.max_iter.saturating_sub(point.steps), self.noise(point));

        point.residuals.push(if self.fit_intercept { sum(&point.residuals) } else { 0.0 });
        let mut at = Iterate {
            terms: task.terms,
            coef: &mut point.coef,
            state: &mut point.residuals,
            noise,
        };
        let allowed = budget.min(affordable);
        let (steps, solved) = match self.working().layout() {
            Layout::Dense(stored) => residual_updates(
                &self.residual(&stored),
                &mut at,
                anchor,
                task.slack,
                allowed,
                workers,
            )?,
            Layout::Sparse(stored) => residual_updates(
                &self.residual(stored),
                &mut at,
                anchor,
                task.slack,
                allowed,
                workers,
            )?,
        };
        let implicit = point.residuals.pop().expect("pushed above");
        axpy(&mut point.residuals, -implicit / self.total_weight, &self.weights);

        point.steps += steps;
        self.regret = (self.regret + steps as f64 * sweep - gram_solve).max(0.0);
        if solved || steps >= budget {
            return Ok(true);
        }
        (self.expected_sweeps, self.regret) =
            (self.expected_sweeps.max(2.0 * steps as f64).max(gram_solve / sweep), 0.0);
        Ok(false)
    }
}
