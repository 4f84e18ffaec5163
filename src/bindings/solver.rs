//! The path solver.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::arrays::{Floats, Matrix, sized};
use super::runner::Runner;
use crate::design::{Columns, Sketch};
use crate::error::{Error, Result, require};
use crate::family::{Binomial, Poisson, Response};
use crate::parallel::Workers;
use crate::path::{Checker, Path, Request, fit_path};
use crate::penalty::Penalty;
use crate::problem::{Generalized, LeastSquares, Limits, Problem};
use crate::quadratic::Gram;

type SketchArrays<'py> = (PyReadonlyArray1<'py, u16>, Floats<'py>, Floats<'py>, Floats<'py>);

/// The fields of the Python class of the same name.
#[derive(FromPyObject)]
pub struct SolverRows<'py> {
    matrix: Matrix<'py>,
    center: Floats<'py>,
    sketch: Option<SketchArrays<'py>>,
    family: String,
    y: Floats<'py>,
    weights: Floats<'py>,
    offset: Floats<'py>,
    fit_intercept: bool,
    first_intercept: f64,
}

/// The fields of the Python class of the same name.
#[derive(FromPyObject)]
pub struct SolverInput<'py> {
    gram: Option<PyReadonlyArray2<'py, f64>>,
    rows: Option<SolverRows<'py>>,
    linear: Floats<'py>,
    factor: Floats<'py>,
    response_scale: f64,
    scale: Floats<'py>,
    strength: Floats<'py>,
    lower: Floats<'py>,
    upper: Floats<'py>,
    exact_terms: usize,
}

#[allow(clippy::large_enum_variant, reason = "there is one for a call")]
enum Source<'a> {
    Gram(Gram<'a>),
    Rows {
        columns: Columns<'a>,
        sketch: Option<Sketch<'a>>,
        family: &'a str,
        response: Response<'a>,
        fit_intercept: bool,
        first_intercept: f64,
    },
}

impl SolverInput<'_> {
    fn source(&self) -> PyResult<Source<'_>> {
        let factor = self.factor.as_slice()?;
        let count = factor.len();
        if let Some(gram) = &self.gram {
            let view = gram.as_array();
            require(
                view.is_standard_layout() && view.nrows().min(view.ncols()) >= count,
                "the Gram matrix has the wrong shape",
            )?;
            return Ok(Source::Gram(Gram::borrowed(gram.as_slice()?, view.ncols(), count)));
        }
        let rows =
            self.rows.as_ref().ok_or(Error::Invalid("there are neither moments nor rows"))?;
        let columns = Columns {
            center: Some(sized(&rows.center, count)?),
            factor: Some(factor),
            ..Columns::raw(rows.matrix.design()?)
        };
        require(columns.count() == count, "each column needs a factor")?;
        let sketch = match &rows.sketch {
            Some((codes, origin, step, error)) => Some(Sketch {
                codes: codes.as_slice()?,
                origin: sized(origin, count)?,
                step: sized(step, count)?,
                error: sized(error, count)?,
            }),
            None => None,
        };
        let n_rows = columns.n_rows();
        let response = Response {
            y: sized(&rows.y, n_rows)?,
            weights: sized(&rows.weights, n_rows)?,
            offset: sized(&rows.offset, n_rows)?,
        };
        Ok(Source::Rows {
            columns,
            sketch,
            family: &rows.family,
            response,
            fit_intercept: rows.fit_intercept,
            first_intercept: rows.first_intercept,
        })
    }
}

fn solve<'a>(
    source: Source<'a>,
    linear: &'a [f64],
    penalty: Penalty<'a>,
    request: Request<'a>,
    workers: &'a Workers<'a>,
) -> Result<Path> {
    let limits = request.limits;
    let (mut problem, checker): (Box<dyn Problem>, _) = match source {
        Source::Gram(gram) => {
            (Box::new(LeastSquares::from_moments(gram, linear, limits, workers)), None)
        }
        Source::Rows { columns, sketch, family, response, fit_intercept, first_intercept } => {
            let problem: Box<dyn Problem> = match family {
                "gaussian" => {
                    let problem = LeastSquares::from_rows(
                        columns,
                        response.y,
                        response.weights,
                        linear,
                        fit_intercept,
                        limits,
                        workers,
                    );
                    if limits.exact_terms == 0 && columns.suits_sparse_gram(request.alphas.len())? {
                        return fit_path(
                            &mut problem.multiply_all()?,
                            None,
                            penalty,
                            request,
                            workers,
                        );
                    }
                    Box::new(problem)
                }
                "binomial" => Box::new(Generalized::<Binomial>::new(
                    columns,
                    response,
                    fit_intercept,
                    first_intercept,
                    limits,
                    workers,
                )),
                "poisson" => Box::new(Generalized::<Poisson>::new(
                    columns,
                    response,
                    fit_intercept,
                    first_intercept,
                    limits,
                    workers,
                )),
                _ => return Err(Error::Invalid("the family is unknown")),
            };
            (problem, Some(Checker::new(columns, sketch)))
        }
    };
    fit_path(&mut *problem, checker, penalty, request, workers)
}

#[pyfunction]
#[pyo3(signature = (data, alphas, runner, *, l1_ratio, tol, max_iter, max_nonzero, max_explained, start))]
#[allow(clippy::too_many_arguments)]
pub fn solve_path<'py>(
    py: Python<'py>,
    data: SolverInput,
    alphas: Floats,
    runner: Runner,
    l1_ratio: f64,
    tol: f64,
    max_iter: usize,
    max_nonzero: usize,
    max_explained: f64,
    start: Option<Floats>,
) -> PyResult<Bound<'py, PyTuple>> {
    let factor = data.factor.as_slice()?;
    let count = factor.len();
    let penalty = Penalty {
        l1_ratio,
        scale: sized(&data.scale, count)?,
        strength: sized(&data.strength, count)?,
        lower: sized(&data.lower, count)?,
        upper: sized(&data.upper, count)?,
        factor,
        response_scale: data.response_scale,
    };
    let alphas = alphas.as_slice()?;
    let request = Request {
        alphas,
        limits: Limits {
            tol,
            max_iter,
            exact_terms: data.exact_terms,
            max_nonzero,
            alphas: alphas.len(),
        },
        max_explained,
        start: start.as_ref().map(|start| sized(start, count)).transpose()?,
    };
    require(request.alphas.iter().all(|&alpha| alpha >= 0.0), "alphas must not be negative")?;
    let (source, linear) = (data.source()?, sized(&data.linear, count)?);
    let path = runner.run(py, |workers| solve(source, linear, penalty, request, workers))?;
    let floats = |values: Vec<f64>| values.into_pyarray(py);
    let integers = |values: Vec<i64>| -> Bound<PyArray1<i64>> { values.into_pyarray(py) };
    let rows = (integers(path.starts), integers(path.columns), floats(path.values));
    (
        path.first_alpha,
        rows,
        floats(path.levels),
        floats(path.gaps),
        integers(path.steps),
        floats(path.explained),
    )
        .into_pyobject(py)
}
