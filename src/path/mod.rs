//! The loop over alphas: screen, solve a batch on the working set, check, and redo what failed.

mod check;
mod membership;
mod rough;
mod route;
mod screening;

pub use check::Checker;

use crate::certificate::objective;
use crate::error::Result;
use crate::memory::reserve;
use crate::parallel::Workers;
use crate::penalty::{Penalty, Term};
use crate::problem::{Limits, Problem, Stage, terms_at};
use crate::subproblem::Point;
use route::with_stepping_stones;
use screening::{Forecast, Gates, entry_alpha};

/// A batch ends before alpha has fallen to this share of its first.
const BATCH_SPAN: f64 = 0.4;
/// With no check to share, batches only pace the reports of progress.
const UNCHECKED_BATCH: usize = 32;

pub struct Request<'a> {
    /// Decreasing.
    pub alphas: &'a [f64],
    pub limits: Limits,
    /// The path ends after the first point that explains this share of the null deviance.
    pub max_explained: f64,
    /// Coefficients to start from, in the units of X.
    pub start: Option<&'a [f64]>,
}

/// One row of a compressed sparse matrix for each alpha reached, in the units of X and y.
#[derive(Default)]
pub struct Path {
    /// The largest alpha at which a term with an L1 part is about to enter.
    pub first_alpha: f64,
    pub starts: Vec<i64>,
    pub columns: Vec<i64>,
    pub values: Vec<f64>,
    /// The linear predictor at the centre of the columns.
    pub levels: Vec<f64>,
    pub gaps: Vec<f64>,
    pub steps: Vec<i64>,
    pub explained: Vec<f64>,
}

/// How the latest point came about.
#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    Passed,
    Failed,
    WarmStart,
}

struct Walk<'a, 'b> {
    problem: &'b mut dyn Problem,
    penalty: Penalty<'a>,
    request: Request<'a>,
    /// The alphas still to solve, stepping stones among them.
    route: &'a [f64],
    workers: &'b Workers<'b>,
    gates: Gates,
    /// How many coefficients can be nonzero.
    movable: usize,
    /// The working set: each member's column and term, and the members in column order.
    members: Vec<usize>,
    terms: Vec<Term>,
    by_column: Vec<usize>,
    stage: Stage,
    /// The last two points, from which the next are extrapolated.
    history: Vec<Point>,
    null_loss: f64,
    path: Path,
}

/// Without a checker the problem holds all columns, and nothing is screened.
pub fn fit_path<'a>(
    problem: &mut dyn Problem,
    checker: Option<Checker>,
    penalty: Penalty<'a>,
    request: Request<'a>,
    workers: &Workers,
) -> Result<Path> {
    let null = problem.null_point()?;
    let may_outgrow_rows = (f64::MIN_POSITIVE..1.0).contains(&penalty.l1_ratio)
        && checker.as_ref().is_some_and(Checker::is_dense_and_wide);
    let route = if may_outgrow_rows {
        with_stepping_stones(request.alphas)
    } else {
        request.alphas.to_vec()
    };
    let mut walk = Walk {
        route: &route,
        problem,
        penalty,
        request,
        workers,
        gates: Gates::new(&penalty),
        movable: (0..penalty.count()).filter(|&column| !penalty.term(column).is_pinned()).count(),
        members: Vec::new(),
        terms: Vec::new(),
        by_column: Vec::new(),
        stage: Stage::Screened,
        null_loss: null.loss,
        history: vec![null],
        path: Path { starts: vec![0], ..Path::default() },
    };
    let mut forecast = walk.begin(checker.as_ref())?;
    if walk.route.is_empty() {
        return Ok(walk.path);
    }
    let mut last = if walk.warm_start()? { Attempt::WarmStart } else { Attempt::Passed };
    while !walk.route.is_empty() {
        last = match checker.as_ref().filter(|_| !walk.is_complete()) {
            Some(checker) => walk.attempt_batch(checker, &mut forecast, last)?,
            None => {
                let points = walk
                    .solve(walk.next_batch(UNCHECKED_BATCH, 0.0), walk.request.limits.max_iter)?;
                walk.conclude(points, usize::MAX)?
            }
        };
    }
    Ok(walk.path)
}

impl<'a> Walk<'a, '_> {
    fn next_batch(&self, most: usize, span: f64) -> &'a [f64] {
        let alphas = self.route;
        &alphas[..alphas.iter().take(most).take_while(|&&alpha| alpha >= span * alphas[0]).count()]
    }

    fn latest(&self) -> &Point {
        self.history.last().expect("a path starts from a point")
    }

    fn remember(&mut self, point: Point) {
        if self.latest().alpha == point.alpha {
            self.history.pop();
        } else if self.history.len() == 2 {
            self.history.remove(0);
        }
        self.history.push(point);
    }

    fn solve(&mut self, alphas: &[f64], max_iter: usize) -> Result<Vec<Point>> {
        self.problem.solve(&self.terms, alphas, &self.history, max_iter)
    }

    fn attempt_batch(
        &mut self,
        checker: &Checker,
        forecast: &mut Forecast,
        last: Attempt,
    ) -> Result<Attempt> {
        let alphas = self.next_batch(checker.batch_size(self.members.len()), BATCH_SPAN);
        let (target, failed) = (alphas[alphas.len() - 1], last == Attempt::Failed);
        let rough_limit = self.rough_limit(alphas, failed, checker);
        if last != Attempt::WarmStart {
            self.screen(forecast, target, failed, rough_limit.is_some(), checker)?;
        }
        let is_rough = self.stage == Stage::Rough;
        let limit = rough_limit.filter(|_| is_rough).unwrap_or(self.request.limits.max_iter);
        let points = self.solve(alphas, limit)?;
        if self.is_complete() {
            return self.conclude(points, usize::MAX);
        }
        let verdict = checker.check(
            &self.gates,
            &points,
            self.problem.residuals(&points)?.view(),
            self.workers,
        )?;
        let passed = if is_rough { 0 } else { verdict.passed };
        forecast.record(
            points[passed.min(points.len() - 1)].alpha,
            verdict.correlations,
            passed == points.len(),
        );
        self.conclude(points, passed)
    }

    /// Accepts the points that `passed`. The first that did not is where the next attempt starts.
    fn conclude(&mut self, points: Vec<Point>, passed: usize) -> Result<Attempt> {
        for (k, point) in points.into_iter().enumerate() {
            if k == passed {
                self.remember(point);
                return Ok(Attempt::Failed);
            }
            self.accept(&point)?;
            self.remember(point);
        }
        Ok(Attempt::Passed)
    }

    /// Fits the unpenalized terms, finds the first alpha, and accepts the alphas above it.
    fn begin(&mut self, checker: Option<&Checker>) -> Result<Forecast> {
        let free = self.columns_where(|term| term.is_unpenalized() && !term.is_pinned());
        match checker {
            Some(_) => self.widen(&free)?,
            None => self.widen(&(0..self.penalty.count()).collect::<Vec<_>>())?,
        }
        if !free.is_empty() {
            self.history = self.solve(&[f64::INFINITY], self.request.limits.max_iter)?;
        }
        let correlations = match (checker, self.problem.null_correlations()) {
            (None, _) => self.latest().correlations.clone(),
            // Every term that could enter is already in.
            _ if self.is_complete() => vec![0.0; self.penalty.count()],
            (_, Some(known)) if free.is_empty() => known.to_vec(),
            (Some(checker), _) => {
                let residuals = self.problem.residuals(&self.history)?;
                checker
                    .columns
                    .correlate(residuals.view(), self.workers)?
                    .into_raw_vec_and_offset()
                    .0
            }
        };
        let gates = Gates::new(&self.penalty);
        let noise = self.latest().noise;
        let entry = |(column, &correlation): (usize, &f64)| {
            if correlation.abs() > noise {
                entry_alpha(correlation, 0.0, gates.of(column))
            } else {
                0.0
            }
        };
        let first_alpha = correlations.iter().enumerate().map(entry).fold(0.0, f64::max);
        self.path.first_alpha = first_alpha;

        // A term with only an L2 part is in the model at every alpha.
        let ridged =
            self.columns_where(|term| term.l1 == 0.0 && term.l2 > 0.0 && !term.is_pinned());
        let null = Point { steps: self.latest().steps.max(1), ..self.latest().clone() };
        if ridged.is_empty() {
            while self.route.first().is_some_and(|&alpha| alpha >= first_alpha) {
                self.accept(&null)?;
            }
            self.history[0].alpha = first_alpha;
        } else if !self.route.is_empty() {
            self.widen(&ridged)?;
        }
        Ok(Forecast::new(first_alpha, correlations))
    }

    /// Moves to the caller's coefficients if they beat the null model. Returns whether there were any.
    fn warm_start(&mut self) -> Result<bool> {
        let Some(start) = self.request.start else { return Ok(false) };
        let support: Vec<usize> = (0..start.len())
            .filter(|&column| start[column] != 0.0 && !self.penalty.term(column).is_pinned())
            .collect();
        self.widen(&support)?;
        let terms = terms_at(&self.terms, self.route[0]);
        let inside = |(&column, term): (&usize, &Term)| {
            self.penalty.internal(column, start[column]).max(term.lower).min(term.upper)
        };
        let coef = self.members.iter().zip(&terms).map(inside).collect();
        let mut warm = [Point {
            coef,
            residuals: Vec::new(),
            steps: 0,
            alpha: self.route[0],
            ..self.latest().clone()
        }];
        self.problem.focus(&(0..terms.len()).collect::<Vec<_>>(), &[], self.stage, &mut warm)?;
        let value = |point: &Point| objective(&terms, &point.coef, point.loss);
        if value(&warm[0]) < value(self.latest()) {
            self.history = warm.into();
        }
        Ok(!support.is_empty())
    }

    fn accept(&mut self, point: &Point) -> Result<()> {
        let Some(&alpha) = self.route.split_off_first() else { return Ok(()) };
        if alpha != self.request.alphas[self.path.levels.len()] {
            return Ok(());
        }
        let nonzero = point.nonzero();
        if nonzero > self.request.limits.max_nonzero {
            self.route = &[];
            return Ok(());
        }
        let path = &mut self.path;
        reserve(&mut path.columns, nonzero)?;
        reserve(&mut path.values, nonzero)?;
        for &position in self.by_column.iter().filter(|&&position| point.coef[position] != 0.0) {
            let column = self.members[position];
            path.columns.push(column as i64);
            path.values.push(self.penalty.original(
                column,
                &self.terms[position],
                point.coef[position],
            ));
        }
        let explained =
            if self.null_loss > 0.0 { (1.0 - point.loss / self.null_loss).min(1.0) } else { 0.0 };
        path.starts.push(path.values.len() as i64);
        path.levels.push(point.intercept * self.penalty.response_scale);
        path.gaps.push(point.certificate.gap);
        path.steps.push(point.steps as i64);
        path.explained.push(explained);
        if explained >= self.request.max_explained {
            self.route = &[];
        }
        self.workers.report(path.levels.len());
        Ok(())
    }
}
