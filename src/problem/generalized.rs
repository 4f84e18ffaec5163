//! Proximal Newton for any `Family`.
//!
//! Gradients are always exact. The quadratic keeps its weights for as long as they give progress,
//! and where X does not fit in cache, several alphas share each pass over it.

use std::marker::PhantomData;
use std::mem::take;

use ndarray::{Array2, Axis, aview1};

use super::{Limits, Problem, Stage, calibrate, certify, slack, terms_at};
use crate::certificate::objective;
use crate::design::{Columns, WorkingSet};
use crate::error::Result;
use crate::family::{Family, Response};
use crate::linalg::dot;
use crate::memory::zero_matrix;
use crate::parallel::Workers;
use crate::penalty::Term;
use crate::subproblem::{Point, Progress, Subproblem, Task, last_two, stack};

/// Small supports are solved until violations are under this share of alpha.
const RELATIVE_VIOLATION: f64 = 0.9e-4;
/// The intercept alone is always fitted in full, since the null deviance comes from it.
const NULL_STEPS: usize = 1000;
/// With at most this many values in X a Newton step is almost free, so a few more are taken.
const TINY: usize = 2500;

pub struct Generalized<'a, F> {
    subproblem: Subproblem<'a>,
    response: Response<'a>,
    fit_intercept: bool,
    first_intercept: f64,
    saturated_loss: f64,
    null_loss: f64,
    /// The mean variance at the null model.
    null_curvature: f64,
    /// Whether some columns are outside the working set, so that checking needs residuals.
    screened: bool,
    /// The cost of the corrections made since the weights were set, in nanoseconds.
    spent: f64,
    limits: Limits,
    workers: &'a Workers<'a>,
    family: PhantomData<F>,
}

/// The search for one alpha's solution.
struct Search {
    index: usize,
    terms: Vec<Term>,
    /// The evaluated point of least objective.
    best: Point,
    progress: Progress,
    halvings: usize,
    /// Whether the trial is the first guess, and not a step from `best`.
    is_new: bool,
}

impl<'a, F: Family> Generalized<'a, F> {
    /// `first_intercept` is a guess at the null model's.
    pub fn new(
        columns: Columns<'a>,
        response: Response<'a>,
        fit_intercept: bool,
        first_intercept: f64,
        limits: Limits,
        workers: &'a Workers<'a>,
    ) -> Self {
        let mut weights = vec![0.0; response.y.len()];
        response.curvatures::<F>(first_intercept, 1e-300, &mut weights);
        let null_curvature = crate::linalg::sum(&weights);
        let size = dot(response.weights, response.y) + null_curvature;
        Self {
            subproblem: Subproblem::from_columns(
                WorkingSet::new(columns),
                weights,
                fit_intercept,
                size,
                limits.exact_terms > 0,
                limits.alphas,
            ),
            response,
            fit_intercept,
            first_intercept,
            saturated_loss: response
                .y
                .iter()
                .zip(response.weights)
                .map(|(&y, weight)| weight * F::saturated(y))
                .sum(),
            null_loss: 0.0,
            null_curvature,
            screened: true,
            spent: 0.0,
            limits,
            workers,
            family: PhantomData,
        }
    }

    /// Sets the true loss and gradient of each point.
    fn evaluate(&self, points: &mut [Point]) -> Result<()> {
        let columns = self.subproblem.working().columns();
        let coefs = stack(points.iter().map(|point| &point.coef[..]), columns.count())?;
        let kept =
            if self.screened || self.subproblem.needs_residuals() { points.len() } else { 0 };
        let mut residuals = zero_matrix(kept, columns.n_rows())?;
        let (correlations, totals) = columns.correlate_responses(
            coefs.view(),
            residuals.view_mut(),
            self.workers,
            |k, rows, values| self.response.part(rows).assess::<F>(points[k].intercept, values),
        )?;
        for (k, (point, [sum, loss, pearson])) in points.iter_mut().zip(totals).enumerate() {
            point.correlations = correlations.row(k).to_vec();
            point.intercept_correlation = if self.fit_intercept { sum } else { 0.0 };
            point.residuals = if kept > 0 { residuals.row(k).to_vec() } else { Vec::new() };
            (point.loss, point.divergence) = (loss - self.saturated_loss, pearson);
        }
        Ok(())
    }

    /// One evaluation's cost in nanoseconds, where `lanes` share the pass.
    fn evaluation_cost(&self, lanes: usize) -> f64 {
        let working = self.subproblem.working();
        let (columns, per_value) =
            (working.columns(), if working.is_sparse() { 1.5 } else { 0.11 + 0.15 / lanes as f64 });
        per_value * columns.stored() as f64
            + 4.0 * columns.n_rows() as f64
            + 0.4 * (columns.count() as f64).powi(2)
    }

    fn reweight(&mut self, at: &Point) -> Result<()> {
        let columns = self.subproblem.working().columns();
        let mut values = zero_matrix(1, columns.n_rows())?;
        columns.add_predictions(
            aview1(&at.coef).insert_axis(Axis(0)),
            (0..columns.n_rows()).into(),
            values.view_mut(),
            self.workers,
        )?;
        let mut weights = values.into_raw_vec_and_offset().0;
        self.response.curvatures::<F>(at.intercept, 1e-12 * self.null_curvature, &mut weights);
        self.spent = 0.0;
        self.subproblem.reweight(weights, self.workers)
    }

    /// Certifies an evaluated point, and returns the factor by which its violations must fall.
    fn shortfall(&self, point: &mut Point, terms: &[Term]) -> f64 {
        certify(point, terms, &self.subproblem, self.null_loss, self.null_curvature);
        let mut shortfall = point.certificate.shortfall(self.limits.tol);
        if point.alpha == f64::INFINITY {
            // The first alpha is read off this point.
            shortfall = shortfall.max(point.certificate.cosine / 1e-13);
        } else if self.limits.exact_terms > 0 && point.nonzero() <= self.limits.exact_terms {
            let all = self.subproblem.working().all();
            let allowed =
                if all.n_rows() * all.count() <= TINY { 1e-10 } else { RELATIVE_VIOLATION };
            let intercept = (point.intercept_correlation.abs() - point.noise) / point.alpha;
            shortfall = match point.alpha > 0.0 {
                true => {
                    shortfall.max(point.certificate.relative_violation.max(intercept) / allowed)
                }
                false => shortfall.max(point.certificate.cosine / 1e-9),
            };
        }
        calibrate(point, shortfall);
        shortfall
    }

    /// The minimum of the quadratic model around `point`.
    fn step(
        &mut self,
        mut point: Point,
        terms: &[Term],
        anchor: Option<&[f64]>,
        idle_rounds: usize,
    ) -> Result<Point> {
        // The quadratic is only a guide: a first guess is rough, and a correction gains one digit.
        let (goal, violation) =
            (0.8 * slack(&point, terms, self.limits.tol), point.certificate.violation);
        let slack = if anchor.is_some() {
            20.0 * goal
        } else {
            // Many small violations can add up in one column, so a stalled search asks for more.
            goal.clamp(violation / 10.0, violation / 2.0)
                / (1 + idle_rounds * idle_rounds / 4) as f64
        };
        let task = Task {
            terms,
            anchor,
            linear: None,
            slack,
            finish: false,
            max_iter: self.limits.max_iter,
        };
        self.subproblem.minimize(&mut point, task, self.workers)?;
        Ok(point)
    }

    /// Judges an evaluated trial, and returns the next one unless the search is over.
    fn advance(
        &mut self,
        search: &mut Search,
        mut trial: Point,
        lanes: usize,
    ) -> Result<Option<Point>> {
        let first = take(&mut search.is_new);
        let value = |point: &Point| objective(&search.terms, &point.coef, point.loss);
        let rounding = self.subproblem.noise(&search.best) * (1.0 + search.best.intercept.abs())
            + 1e-14 * search.best.loss.abs();
        let improved = value(&trial) <= value(&search.best) + rounding;
        let previous = search.best.certificate.violation;
        if improved {
            // Each update costs a new factorization, which must be small beside a pass.
            let factoring =
                (trial.nonzero() as f64).powi(3) / 50.0 + (trial.coef.len() as f64).powi(2);
            if !self.screened && factoring < 0.3 * self.evaluation_cost(lanes) {
                self.subproblem.learn(&search.best, &trial);
            }
            search.best = trial;
        } else if first || self.spent > 0.0 {
            // The guess or the old weights misled: start again from the best point.
            search.best.steps = trial.steps;
        } else if search.halvings < 60 {
            search.halvings += 1;
            trial = trial.toward(
                &search.best,
                if value(&trial) < 1e3 * value(&search.best) { 0.5 } else { 0.9 },
            );
            return Ok(Some(trial));
        } else {
            return Ok(None);
        }
        search.halvings = 0;
        let shortfall = self.shortfall(&mut search.best, &search.terms);
        let violation = search.best.certificate.violation;
        search.progress.record(violation);
        if shortfall <= 1.0
            || search.best.steps >= self.limits.max_iter
            || search.progress.idle_rounds > 30
        {
            return Ok(None);
        }
        // New weights are due once corrections, past and foreseen, cost as much. The products of
        // few columns run well below the usual speed.
        let price =
            self.subproblem.reweighting_cost() * if search.terms.len() < 200 { 3.0 } else { 1.0 };
        let cost = self.evaluation_cost(lanes);
        let rate = if first { 0.0 } else { (violation / previous).min(0.99) };
        let to_come = (shortfall.ln() / -rate.ln() - 2.0).max(0.0) * cost * lanes as f64;
        if !improved || self.spent + to_come >= price {
            self.reweight(&search.best)?;
        } else {
            self.spent += cost;
        }
        self.step(search.best.clone(), &search.terms, None, search.progress.idle_rounds).map(Some)
    }

    /// Extrapolates the path: by a parabola where points are exact enough, and else by a line.
    fn guess(&self, history: &[Point], points: &[Point], alpha: f64) -> Point {
        let (latest, earlier) = last_two(history, points);
        let line = latest.extrapolate(earlier, alpha);
        if let [.., a, b, c] = points
            && (self.subproblem.is_factored() || self.subproblem.takes_dual_steps())
            && let fraction = (c.alpha - alpha) / (c.alpha - a.alpha)
            && (-0.51..0.0).contains(&fraction)
            && b.alpha - alpha <= 2.0 * (a.alpha - b.alpha)
        {
            // Neville's rule.
            return line.toward(&b.extrapolate(Some(a), alpha), fraction);
        }
        line
    }

    /// How many alphas should share each pass. Alone, each starts from a better guess.
    fn lanes(&self) -> usize {
        let working = self.subproblem.working();
        let columns = working.columns();
        let is_tall = columns.n_rows() >= 2 * columns.count() && columns.stored() > 50_000;
        match working.is_packed() {
            false => 8,
            true if is_tall && !working.is_sparse() => 4,
            true => 1,
        }
    }
}

impl<F: Family> Problem for Generalized<'_, F> {
    fn null_point(&mut self) -> Result<Point> {
        let mut guess =
            [Point { alpha: f64::INFINITY, intercept: self.first_intercept, ..Point::default() }];
        self.evaluate(&mut guess)?;
        let point =
            Point { steps: 0, ..self.solve(&[], &[f64::INFINITY], &guess, NULL_STEPS)?.remove(0) };
        (self.null_loss, self.null_curvature) = (point.loss, self.subproblem.total_weight());
        Ok(point)
    }

    fn null_correlations(&self) -> Option<&[f64]> {
        None
    }

    fn focus(
        &mut self,
        kept: &[usize],
        added: &[usize],
        stage: Stage,
        points: &mut [Point],
    ) -> Result<()> {
        self.subproblem.focus(kept, added, stage == Stage::Rough, points, self.workers)?;
        self.screened = stage != Stage::Complete;
        if points.iter().any(|point| point.residuals.is_empty()) {
            return self.evaluate(points);
        }
        self.subproblem.carry_over(kept, points, self.workers)?;
        if !self.screened && !self.subproblem.needs_residuals() {
            points.iter_mut().for_each(|point| point.residuals = Vec::new());
        }
        Ok(())
    }

    fn solve(
        &mut self,
        terms: &[Term],
        alphas: &[f64],
        history: &[Point],
        max_iter: usize,
    ) -> Result<Vec<Point>> {
        self.limits.max_iter = max_iter;
        let lanes = self.lanes();
        // Each alpha begun has a point: its solution, or else the trial that is next to evaluate.
        let mut points: Vec<Point> = Vec::with_capacity(alphas.len());
        let mut searches: Vec<Search> = Vec::new();
        let mut fallback = last_two(history, &[]).0.clone();
        let mut end = alphas.len();
        while points.len() < end || !searches.is_empty() {
            while searches.len() < lanes && points.len() < end {
                let (index, alpha) = (points.len(), alphas[points.len()]);
                let terms = terms_at(terms, alpha);
                let latest = last_two(history, &points).0;
                let guess = self.guess(history, &points, alpha);
                let trial = self.step(guess, &terms, Some(&latest.coef), 0)?;
                let best = fallback.extrapolate(None, alpha);
                searches.push(Search {
                    index,
                    terms,
                    best,
                    progress: Progress::default(),
                    halvings: 0,
                    is_new: true,
                });
                points.push(trial);
            }
            let mut trials: Vec<Point> =
                searches.iter().map(|search| take(&mut points[search.index])).collect();
            self.evaluate(&mut trials)?;
            // The last alpha goes first, since new weights there also serve the alphas to come.
            for (position, trial) in trials.into_iter().enumerate().rev() {
                let index = searches[position].index;
                let next = self.advance(&mut searches[position], trial, lanes)?;
                if index + 1 == points.len() {
                    fallback.clone_from(&searches[position].best);
                }
                points[index] = next.unwrap_or_else(|| searches.remove(position).best);
                if points[index].nonzero() > self.limits.max_nonzero {
                    end = points.len();
                }
            }
        }
        Ok(points)
    }

    fn residuals(&self, points: &[Point]) -> Result<Array2<f64>> {
        stack(points.iter().map(|point| &point.residuals[..]), self.response.y.len())
    }
}
