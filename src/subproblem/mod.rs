//! Penalized weighted least squares on the working set. Every family reduces to this.

mod cost;
mod form;
mod minimize;
mod point;
mod secant;
mod solve;
mod sweeps;

pub use minimize::Progress;
pub use point::{Point, last_two, stack};
pub use sweeps::LANES;

use crate::design::{SparseGram, WorkingSet};
use crate::linalg::sum;
use crate::newton::{Dual, Factored};
use crate::penalty::Term;
use crate::quadratic::{Gram, ResidualColumns};
use cost::Costs;

/// Rounding error of a correlation, relative to the sizes of the numbers that make it.
const NOISE: f64 = 64.0 * f64::EPSILON;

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
}
