//! Squared error, from moments or from rows. The response is centred and has unit norm.

use ndarray::Array2;

use super::{Limits, Problem, calibrate, certify, slack, stack, terms_at};
use crate::design::{Columns, WorkingSet};
use crate::error::Result;
use crate::linalg::dot;
use crate::memory::zero_matrix;
use crate::parallel::Workers;
use crate::penalty::Term;
use crate::quadratic::Gram;
use crate::subproblem::{Point, Progress, Subproblem, Task, last_two};

const NULL_LOSS: f64 = 0.5;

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

    /// Sets the loss of a point whose correlations are current.
    fn evaluate(&self, point: &mut Point) {
        point.loss = (NULL_LOSS
            - 0.5 * (dot(&point.coef, &self.linear) + dot(&point.coef, &point.correlations)))
        .max(0.0);
        point.divergence = point.loss;
    }

    fn solve_one(&mut self, terms: &[Term], mut point: Point, anchor: &[f64]) -> Result<Point> {
        let Limits { tol, max_iter, exact_terms, .. } = self.limits;
        let (mut anchor, mut progress, mut ceiling) =
            (Some(anchor), Progress::default(), f64::INFINITY);
        loop {
            let exact =
                point.alpha == f64::INFINITY || exact_terms > 0 && point.nonzero() <= exact_terms;
            let slack = if exact { 0.0 } else { slack(&point, terms, tol).min(ceiling) };
            let task = Task {
                terms,
                anchor: anchor.take(),
                linear: Some(&self.linear),
                slack,
                finish: true,
                max_iter,
            };
            self.subproblem.minimize(&mut point, task, self.workers)?;
            if self.subproblem.needs_residuals() {
                self.subproblem.restate(&self.linear, &mut point, self.workers)?;
            }
            self.evaluate(&mut point);
            certify(&mut point, terms, &self.subproblem, NULL_LOSS, 1.0);
            let shortfall = point.certificate.shortfall(tol);
            calibrate(&mut point, shortfall);
            progress.record(point.certificate.violation);
            let finished = slack == 0.0 || !self.subproblem.needs_residuals();
            let good =
                shortfall <= 1.0 && (finished || point.nonzero() > exact_terms || exact_terms == 0);
            if good
                || point.steps >= max_iter
                || progress.idle_rounds > if finished { 0 } else { 20 }
            {
                return Ok(point);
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
        is_complete: bool,
        points: &mut [Point],
    ) -> Result<()> {
        self.subproblem.focus(kept, added, self.workers)?;
        self.is_complete = is_complete;
        self.linear = kept
            .iter()
            .map(|&j| self.linear[j])
            .chain(added.iter().map(|&j| self.all_linear[j]))
            .collect();
        for point in points {
            if self.subproblem.needs_residuals() && point.residuals.is_empty() {
                point.residuals =
                    self.residuals(std::slice::from_ref(point))?.into_raw_vec_and_offset().0;
            }
            self.subproblem.restate(&self.linear, point, self.workers)?;
            self.evaluate(point);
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
        let mut points = Vec::with_capacity(alphas.len());
        for &alpha in alphas {
            let (latest, earlier) = last_two(history, &points);
            let point = self.solve_one(
                &terms_at(terms, alpha),
                latest.extrapolate(earlier, alpha),
                &latest.coef,
            )?;
            let too_large = point.nonzero() > self.limits.max_nonzero;
            points.push(point);
            if let [.., old, _, _] = &mut points[..]
                && self.is_complete
            {
                old.residuals = Vec::new();
            }
            if too_large {
                break;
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
