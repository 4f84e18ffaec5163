//! Passes over X.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::arrays::{Floats, Indices, Matrix, Table, Vector, pick, sized};
use super::runner::Runner;
use crate::design::{Columns, SketchParts, Summary};
use crate::error::require;
use crate::linalg;
use crate::memory::zero_matrix;
use crate::moments::{Moments, MomentsView};

type MomentArrays<'py> = (Vector<'py>, Vector<'py>, Vector<'py>, Table<'py>);

#[pyfunction]
pub fn kernel_set() -> &'static str {
    linalg::kernel_set()
}

#[pyfunction]
pub fn summarize<'py>(
    py: Python<'py>,
    matrix: Matrix,
    weights: Floats,
    target: Floats,
    runner: Runner,
) -> PyResult<[Vector<'py>; 5]> {
    let design = matrix.design()?;
    let (weights, target) = (sized(&weights, design.shape().0)?, sized(&target, design.shape().0)?);
    let Summary { origin, shift, deviation, covariance, reach } =
        runner.run(py, |workers| Summary::new(design, weights, target, workers))?;
    Ok([origin, shift, deviation, covariance, reach].map(|values| values.into_pyarray(py)))
}

fn moment_arrays(py: Python, moments: Moments) -> MomentArrays {
    let Moments { origin, shift, deviation, correlation } = moments;
    (
        origin.into_pyarray(py),
        shift.into_pyarray(py),
        deviation.into_pyarray(py),
        correlation.into_pyarray(py),
    )
}

#[pyfunction]
pub fn moments<'py>(
    py: Python<'py>,
    matrix: Matrix,
    targets: Matrix,
    rows: Option<Indices>,
    weights: Floats,
    runner: Runner,
) -> PyResult<MomentArrays<'py>> {
    let (design, targets) = (matrix.design()?, targets.design()?);
    let n_rows = design.shape().0;
    let (rows, weights) = (pick(&rows, n_rows)?, sized(&weights, n_rows)?);
    require(
        targets.shape().0 == n_rows && rows.count() > 0,
        "moments need rows, and a target for each",
    )?;
    Ok(moment_arrays(
        py,
        runner.run(py, |workers| Moments::new(design, targets, rows, weights, workers))?,
    ))
}

#[pyfunction]
pub fn merge_moments<'py>(
    py: Python<'py>,
    parts: Vec<(f64, Floats, Floats, Floats, PyReadonlyArray2<f64>)>,
    runner: Runner,
) -> PyResult<MomentArrays<'py>> {
    require(!parts.is_empty(), "there are no moments to merge")?;
    let count = parts[0].1.as_slice()?.len();
    let mut views = Vec::new();
    for (weight, origin, shift, deviation, correlation) in &parts {
        let correlation = correlation.as_array();
        require(
            correlation.dim() == (count, count) && correlation.strides()[1] == 1,
            "moments have the wrong shape",
        )?;
        let (origin, shift, deviation) =
            (sized(origin, count)?, sized(shift, count)?, sized(deviation, count)?);
        views.push(MomentsView { weight: *weight, origin, shift, deviation, correlation });
    }
    Ok(moment_arrays(py, runner.run(py, |workers| Moments::merge(&views, workers))?))
}

#[pyfunction]
pub fn sketch<'py>(
    py: Python<'py>,
    matrix: Matrix,
    origin: Floats,
    reach: Floats,
    runner: Runner,
) -> PyResult<(Bound<'py, PyArray1<u16>>, Vector<'py>, Vector<'py>)> {
    let design = matrix.design()?;
    let (origin, reach) = (sized(&origin, design.shape().1)?, sized(&reach, design.shape().1)?);
    let SketchParts { codes, step, error } =
        runner.run(py, |workers| SketchParts::new(design, origin, reach, workers))?;
    Ok((codes.into_pyarray(py), step.into_pyarray(py), error.into_pyarray(py)))
}

#[pyfunction]
#[pyo3(signature = (matrix, coefs, runner, *, rows=None, columns=None, center=None, factor=None))]
#[allow(clippy::too_many_arguments)]
pub fn predict<'py>(
    py: Python<'py>,
    matrix: Matrix,
    coefs: PyReadonlyArray2<f64>,
    runner: Runner,
    rows: Option<Indices>,
    columns: Option<Indices>,
    center: Option<Floats>,
    factor: Option<Floats>,
) -> PyResult<Table<'py>> {
    let all = matrix.columns(&center, &factor)?;
    let (rows, columns) =
        (pick(&rows, all.n_rows())?, Columns { pick: pick(&columns, all.count())?, ..all });
    let coefs = coefs.as_array();
    require(coefs.ncols() == columns.count(), "each column needs a coefficient")?;
    let mut out = zero_matrix(coefs.nrows(), rows.count())?;
    runner.run(py, |workers| columns.add_predictions(coefs, rows, out.view_mut(), workers))?;
    Ok(out.into_pyarray(py))
}

#[pyfunction]
#[pyo3(signature = (matrix, vectors, runner, *, center=None, factor=None))]
pub fn correlate<'py>(
    py: Python<'py>,
    matrix: Matrix,
    vectors: PyReadonlyArray2<f64>,
    runner: Runner,
    center: Option<Floats>,
    factor: Option<Floats>,
) -> PyResult<Table<'py>> {
    let (columns, vectors) = (matrix.columns(&center, &factor)?, vectors.as_array());
    require(vectors.ncols() == columns.n_rows(), "each row needs a value")?;
    Ok(runner.run(py, |workers| columns.correlate(vectors, workers))?.into_pyarray(py))
}

#[pyfunction]
pub fn kernel<'py>(
    py: Python<'py>,
    matrix: Matrix,
    center: Option<Floats>,
    factor: Option<Floats>,
    runner: Runner,
) -> PyResult<Table<'py>> {
    let columns = matrix.columns(&center, &factor)?;
    Ok(runner.run(py, |workers| columns.kernel(workers))?.into_pyarray(py))
}
