//! Penalized weighted least squares on the working set. Every family reduces to this.

mod cost;
mod minimize;
mod point;
mod secant;
mod solve;
mod sweeps;

pub use minimize::Progress;
pub use point::{Point, last_two, stack};
pub use sweeps::LANES;

use ndarray::s;

use crate::design::{SparseGram, WorkingSet};
use crate::error::Result;
use crate::linalg::{axpy, sum};
use crate::newton::{Dual, Factored, Rows};
use crate::parallel::Workers;
use crate::penalty::Term;
use crate::quadratic::{Gram, ResidualColumns};
use cost::{Costs, sweeps_to_rounding};

/// Rounding error of a correlation, relative to the sizes of the numbers that make it.
const NOISE: f64 = 64.0 * f64::EPSILON;
/// The least curvature of a column, relative to the total weight.
const FLATTEST: f64 = 1e-14;
/// Rough sweeps that leave violations under this share of alpha may be worth continuing.
const QUICK: f64 = 0.1;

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

enum Form<'a> {
    Gram(Gram<'a>, Factored),
    Residual(ResidualColumns, Dual),
    /// Swept like residuals, with the correlations in their place.
    SparseGram(ResidualColumns, SparseGram),
}

/// The intercept is profiled out: columns are taken about their means under `weights`.
pub struct Subproblem<'a> {
    /// Absent when the Gram matrix was given.
    working: Option<WorkingSet<'a>>,
    form: Form<'a>,
    /// Whether the quadratic has had every column from the start.
    is_whole: bool,
    weights: Vec<f64>,
    equal_weights: bool,
    total_weight: f64,
    fit_intercept: bool,
    means: Vec<f64>,
    /// Whether `learn` has moved the quadratic away from its weights.
    has_learned: bool,
    /// The size of a residual at the null model.
    response_size: f64,
    is_rough: bool,
    costs: Costs,
    /// How many alphas would share the price of a Gram matrix.
    alphas: f64,
    /// The sweeps that one alpha is expected to need with residual updates.
    expected_sweeps: f64,
    /// What residual updates have lately cost beyond the price of covariance updates.
    regret: f64,
    /// Whether the last task had an L2 part.
    has_ridge: bool,
    /// Dual steps that proved too slow get another chance once there are this many columns.
    fewest_for_dual: usize,
}

impl<'a> Subproblem<'a> {
    pub fn from_gram(gram: Gram<'a>, size: usize) -> Self {
        Self {
            working: None,
            form: Form::Gram(gram, Factored::default()),
            is_whole: true,
            weights: Vec::new(),
            equal_weights: true,
            total_weight: 1.0,
            fit_intercept: false,
            means: vec![0.0; size],
            has_learned: false,
            response_size: 1.0,
            is_rough: false,
            costs: Costs::default(),
            alphas: 1.0,
            expected_sweeps: 0.0,
            regret: 0.0,
            has_ridge: false,
            fewest_for_dual: 0,
        }
    }

    /// `to_rounding` says that solutions will be wanted exactly, which takes more sweeps.
    pub fn from_columns(
        working: WorkingSet<'a>,
        weights: Vec<f64>,
        fit_intercept: bool,
        response_size: f64,
        to_rounding: bool,
        alphas: usize,
    ) -> Self {
        let expected_sweeps = if to_rounding { 60.0 } else { 10.0 };
        let mut this = Self {
            working: Some(working),
            is_whole: false,
            fit_intercept,
            response_size,
            expected_sweeps,
            alphas: alphas as f64,
            ..Self::from_gram(Gram::default(), 0)
        };
        this.store_weights(weights);
        this
    }

    /// Takes all of the sparse columns at once, as a `SparseGram`.
    pub fn multiply_all(&mut self, workers: &Workers) -> Result<()> {
        let working = self.working.as_mut().expect("only problems with rows have columns");
        working.change(&[], &(0..working.all().count()).collect::<Vec<_>>(), workers)?;
        let gram = SparseGram::new(working.columns(), &self.weights, workers)?;
        self.costs = Costs::new(working, false).with_sparse_gram(gram.stored());
        (self.form, self.is_whole) = (Form::SparseGram(ResidualColumns::default(), gram), true);
        self.extend(workers)
    }

    pub fn working(&self) -> &WorkingSet<'a> {
        self.working.as_ref().expect("only problems with rows ask for columns")
    }

    pub fn needs_residuals(&self) -> bool {
        matches!(self.form, Form::Residual(..))
    }

    /// Whether minimizing ends with an exact step, and leaves the correlations current.
    pub fn is_factored(&self) -> bool {
        matches!(self.form, Form::Gram(..))
    }

    pub fn total_weight(&self) -> f64 {
        self.total_weight
    }

    /// The cost of `reweight`, in nanoseconds.
    pub fn reweighting_cost(&self) -> f64 {
        match self.form {
            Form::Gram(..) => self.costs.gram_setup,
            _ => 0.0,
        }
    }

    pub fn takes_dual_steps(&self) -> bool {
        self.needs_residuals()
            && !self.is_rough
            && self.dual_cost() <= 2.0 * self.expected_sweeps * self.costs.sweep
    }

    fn dual_cost(&self) -> f64 {
        let is_open = self.has_ridge && self.costs.columns >= self.fewest_for_dual;
        if is_open { self.costs.dual_solve } else { f64::INFINITY }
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
        let Form::Residual(columns, _) = &mut self.form else { return self.rebuild(true, workers) };
        (*columns, self.means) = Default::default();
        self.extend(workers)
    }

    /// Keeps the columns at the increasing positions `kept`, then appends the columns `added`.
    /// A few rough sweeps do not repay a Gram matrix.
    pub fn focus(
        &mut self,
        kept: &[usize],
        added: &[usize],
        is_rough: bool,
        points: &[Point],
        workers: &Workers,
    ) -> Result<()> {
        let Some(working) = self.working.as_mut().filter(|_| !self.is_whole) else { return Ok(()) };
        if let Form::Residual(_, dual) = &mut self.form {
            let rows = Rows { working, weights: &self.weights, is_centered: self.fit_intercept };
            dual.renumber(kept, rows, workers)?;
        }
        working.change(kept, added, workers)?;
        let was_rough = std::mem::replace(&mut self.is_rough, is_rough);
        self.costs = Costs::new(working, is_rough);
        let select = |values: &[f64]| kept.iter().map(|&position| values[position]).collect();
        self.means = select(&self.means);
        let Costs { sweep, gram_setup, gram_solve, .. } = self.costs;
        // After rough rounds there is no Gram matrix yet, and a few alphas may not repay one.
        let sweeps = sweeps_to_rounding(working).unwrap_or(self.expected_sweeps);
        let were_quick =
            points.last().is_some_and(|point| point.certificate.relative_violation < QUICK);
        let is_dear = was_rough && were_quick && gram_setup > self.alphas * sweeps * sweep;
        let with_gram = match self.form {
            Form::Residual(..) if !was_rough => sweep == f64::INFINITY,
            _ => {
                gram_solve <= 2.0 * self.expected_sweeps * sweep
                    && gram_solve <= self.dual_cost()
                    && gram_solve.is_finite()
                    && !is_dear
            }
        };
        if let Some(working) = self.working.as_mut().filter(|_| !with_gram) {
            working.prepare_sweeps()?;
        }
        match &mut self.form {
            Form::Gram(gram, newton) if with_gram && !self.has_learned => {
                gram.retain(kept);
                newton.renumber(kept);
            }
            Form::Residual(columns, _) if !with_gram => {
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
            false => Form::Residual(ResidualColumns::default(), Dual::default()),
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
            Form::Residual(columns, _) | Form::SparseGram(columns, _) => {
                for j in old..size {
                    let (first, second) = working.sums(j, &self.weights);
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
}
