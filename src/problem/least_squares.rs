//! Squared error, from moments or from rows. The response is centred and has unit norm.

use std::slice::{from_mut, from_ref};

use ndarray::Array2;

use super::{Limits, Problem, Stage, calibrate, certify, slack, terms_at};
use crate::design::{Columns, WorkingSet};
use crate::error::Result;
use crate::linalg::dot;
use crate::memory::zero_matrix;
use crate::parallel::Workers;
use crate::penalty::Term;
use crate::quadratic::Gram;
use crate::subproblem::{LANES, Point, Progress, Subproblem, Task, last_two, stack};

const NULL_LOSS: f64 = 0.5;
/// Alphas that share their sweeps are over this share of the first, and get this many rounds.
const GROUP_SPAN: f64 = 0.45;
const GROUP_ROUNDS: usize = 3;

pub struct LeastSquares<'a> {
    subproblem: Subproblem<'a>,
    /// The correlation with the response of every column, and of the working ones.
    all_linear: &'a [f64],
    linear: Vec<f64>,
    is_complete: bool,
    response: &'a [f64],
    weights: &'a [f64],
    limits: Limits,
    workers: &'a Workers<'a>,
}

impl<'a> LeastSquares<'a> {
    /// The working set must then be all columns, in order.
    pub fn from_moments(
        gram: Gram<'a>,
        linear: &'a [f64],
        limits: Limits,
        workers: &'a Workers<'a>,
    ) -> Self {
        let subproblem = Subproblem::from_gram(gram, linear.len());
        Self {
            subproblem,
            all_linear: linear,
            linear: Vec::new(),
            is_complete: false,
            response: &[],
            weights: &[],
            limits,
            workers,
        }
    }

    pub fn from_rows(
        columns: Columns<'a>,
        response: &'a [f64],
        weights: &'a [f64],
        linear: &'a [f64],
        fit_intercept: bool,
        limits: Limits,
        workers: &'a Workers<'a>,
    ) -> Self {
        let subproblem = Subproblem::from_columns(
            WorkingSet::new(columns),
            weights.to_vec(),
            fit_intercept,
            1.0,
            limits.exact_terms > 0,
            limits.alphas,
        );
        Self {
            subproblem,
            all_linear: linear,
            linear: Vec::new(),
            is_complete: false,
            response,
            weights,
            limits,
            workers,
        }
    }

    /// Multiplies all of the sparse columns now. The working set must then be those, in order.
    pub fn multiply_all(mut self) -> Result<Self> {
        self.subproblem.multiply_all(self.workers)?;
        Ok(self)
    }

    /// Sets the loss of a point whose correlations are current.
    fn evaluate(&self, point: &mut Point) {
        point.loss = (NULL_LOSS
            - 0.5 * (dot(&point.coef, &self.linear) + dot(&point.coef, &point.correlations)))
        .max(0.0);
        point.divergence = point.loss;
    }

    /// Certifies a point whose correlations are current. Returns whether it is good enough.
    fn judge(&self, point: &mut Point, terms: &[Term]) -> bool {
        self.evaluate(point);
        certify(point, terms, &self.subproblem, NULL_LOSS, 1.0);
        let shortfall = point.certificate.shortfall(self.limits.tol);
        calibrate(point, shortfall);
        shortfall <= 1.0
    }

    /// How many of the next alphas should share their sweeps.
    fn group_size(&self, alphas: &[f64]) -> usize {
        let is_near = |alpha: &&f64| **alpha > GROUP_SPAN * alphas[0];
        let count = alphas.iter().take(LANES).take_while(is_near).count();
        let shares = self.limits.exact_terms == 0 && self.subproblem.shares_sweeps();
        if shares && count > 2 { count } else { 1 }
    }

    /// Solves guesses at several alphas in shared sweeps, and any that still fall short alone.
    fn solve_group(&mut self, terms: &[Term], points: &mut [Point], anchor: &[f64]) -> Result<()> {
        let Limits { tol, max_iter, .. } = self.limits;
        let terms: Vec<_> = points.iter().map(|point| terms_at(terms, point.alpha)).collect();
        let (mut anchor, mut ceiling) = (Some(anchor), f64::INFINITY);
        let mut short: Vec<usize> = (0..points.len()).collect();
        for _ in 0..GROUP_ROUNDS {
            if short.len() < 2 || !self.subproblem.shares_sweeps() {
                break;
            }
            let scaled = |&k: &usize| {
                slack(&points[k], &terms[k], tol) * (points[0].alpha / points[k].alpha)
            };
            ceiling = short.iter().map(scaled).fold(0.7 * ceiling, f64::min);
            let task = Task {
                terms: &terms[0],
                anchor: anchor.take(),
                linear: Some(&self.linear),
                slack: ceiling,
                finish: true,
                max_iter,
            };
            self.subproblem.minimize_by_sweeps(points, task, self.workers)?;
            self.subproblem.restate(&self.linear, points, self.workers)?;
            short = (0..points.len()).filter(|&k| !self.judge(&mut points[k], &terms[k])).collect();
        }
        short.into_iter().try_for_each(|k| self.solve_one(&terms[k], &mut points[k], None))
    }

    fn solve_one(
        &mut self,
        terms: &[Term],
        point: &mut Point,
        mut anchor: Option<&[f64]>,
    ) -> Result<()> {
        let Limits { tol, max_iter, exact_terms, .. } = self.limits;
        let (mut progress, mut ceiling) = (Progress::default(), f64::INFINITY);
        loop {
            let exact =
                point.alpha == f64::INFINITY || exact_terms > 0 && point.nonzero() <= exact_terms;
            let slack = if exact { 0.0 } else { slack(point, terms, tol).min(ceiling) };
            let task = Task {
                terms,
                anchor: anchor.take(),
                linear: Some(&self.linear),
                slack,
                finish: true,
                max_iter,
            };
            self.subproblem.minimize(point, task, self.workers)?;
            if !self.subproblem.is_factored() {
                self.subproblem.restate(&self.linear, from_mut(point), self.workers)?;
            }
            let is_within_tol = self.judge(point, terms);
            progress.record(point.certificate.violation);
            let finished = slack == 0.0 || self.subproblem.is_factored();
            let good =
                is_within_tol && (finished || point.nonzero() > exact_terms || exact_terms == 0);
            if good
                || point.steps >= max_iter
                || progress.idle_rounds > if finished { 0 } else { 20 }
            {
                return Ok(());
            }
            ceiling = 0.7 * slack;
        }
    }
}

impl Problem for LeastSquares<'_> {
    fn null_point(&mut self) -> Result<Point> {
        Ok(Point { alpha: f64::INFINITY, loss: NULL_LOSS, ..Point::default() })
    }

    fn null_correlations(&self) -> Option<&[f64]> {
        Some(self.all_linear)
    }

    fn focus(
        &mut self,
        kept: &[usize],
        added: &[usize],
        stage: Stage,
        points: &mut [Point],
    ) -> Result<()> {
        self.subproblem.focus(kept, added, stage == Stage::Rough, points, self.workers)?;
        self.is_complete = stage == Stage::Complete;
        self.linear = kept
            .iter()
            .map(|&j| self.linear[j])
            .chain(added.iter().map(|&j| self.all_linear[j]))
            .collect();
        if self.subproblem.needs_residuals()
            && points.iter().all(|point| !point.residuals.is_empty())
        {
            return self.subproblem.carry_over(kept, points, self.workers);
        }
        for point in points.iter_mut() {
            if self.subproblem.needs_residuals() && point.residuals.is_empty() {
                point.residuals = self.residuals(from_ref(point))?.into_raw_vec_and_offset().0;
            }
        }
        self.subproblem.restate(&self.linear, points, self.workers)?;
        points.iter_mut().for_each(|point| self.evaluate(point));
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
        let mut points: Vec<Point> = Vec::with_capacity(alphas.len());
        while points.len() < alphas.len()
            && points.last().is_none_or(|point| point.nonzero() <= self.limits.max_nonzero)
        {
            let (next, (latest, earlier)) = (&alphas[points.len()..], last_two(history, &points));
            let next = &next[..self.group_size(next)];
            let guess =
                |&alpha: &f64| latest.extrapolate_within(1.0 + next.len() as f64, earlier, alpha);
            let mut group: Vec<Point> = next.iter().map(guess).collect();
            match &mut group[..] {
                [point] => {
                    self.solve_one(&terms_at(terms, point.alpha), point, Some(&latest.coef))?
                }
                group => self.solve_group(terms, group, &latest.coef)?,
            }
            points.extend(group);
            if self.is_complete {
                let outdated = points.iter_mut().rev().skip(2).take(next.len());
                outdated.for_each(|old| old.residuals = Vec::new());
            }
        }
        Ok(points)
    }

    fn residuals(&self, points: &[Point]) -> Result<Array2<f64>> {
        let n_rows = self.response.len();
        if points.iter().all(|point| !point.residuals.is_empty()) {
            return stack(points.iter().map(|point| &point.residuals[..]), n_rows);
        }
        let coefs = stack(points.iter().map(|point| &point.coef[..]), self.linear.len())?;
        let mut out = zero_matrix(points.len(), n_rows)?;
        self.subproblem.working().columns().add_predictions(
            coefs.view(),
            (0..n_rows).into(),
            out.view_mut(),
            self.workers,
        )?;
        for line in out.rows_mut() {
            let line = line.into_slice().expect("made contiguous");
            line.iter_mut()
                .zip(self.response)
                .zip(self.weights)
                .for_each(|((fit, y), weight)| *fit = weight * (y - *fit));
        }
        Ok(out)
    }
}
