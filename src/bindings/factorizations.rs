//! Factorizations of whole matrices.

use ndarray::{Array2, ArrayView2};
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;

use super::arrays::{Table, Vector};
use super::runner::Runner;
use crate::error::{Result, require};
use crate::linalg;
use crate::memory::zero_matrix;

/// Factorizations of up to this many entries end too soon to need interrupting.
const QUICK: usize = 500 * 500;

fn copy_of(view: ArrayView2<f64>) -> Result<Array2<f64>> {
    let mut owned = zero_matrix(view.nrows(), view.ncols())?;
    owned.assign(&view);
    Ok(owned)
}

/// The job gets a copy of the matrix, so that Ctrl-C can abandon it.
fn factorize<T: Send + 'static>(
    py: Python,
    matrix: ArrayView2<f64>,
    runner: Runner,
    job: impl FnOnce(Array2<f64>) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    runner.run(py, |workers| {
        let owned = copy_of(matrix)?;
        if owned.len() <= QUICK { job(owned) } else { workers.uninterruptible(move || job(owned)) }
    })
}

#[pyfunction]
pub fn decompose<'py>(
    py: Python<'py>,
    matrix: PyReadonlyArray2<f64>,
    symmetric: bool,
    runner: Runner,
) -> PyResult<(Vector<'py>, Table<'py>)> {
    let matrix = matrix.as_array();
    require(
        !matrix.is_empty() && (!symmetric || matrix.is_square()),
        "the matrix has the wrong shape",
    )?;
    let method = if symmetric { linalg::eigen } else { linalg::left_singular };
    let (values, vectors) = factorize(py, matrix, runner, move |matrix| method(matrix.view()))?;
    Ok((values.into_pyarray(py), vectors.into_pyarray(py)))
}

#[pyfunction]
pub fn solve_shifted<'py>(
    py: Python<'py>,
    matrix: PyReadonlyArray2<f64>,
    shift: f64,
    vectors: PyReadonlyArray2<f64>,
    runner: Runner,
) -> PyResult<Table<'py>> {
    let (matrix, mut vectors) = (matrix.as_array(), copy_of(vectors.as_array())?);
    require(
        matrix.is_square() && matrix.nrows() == vectors.ncols(),
        "the matrix has the wrong shape",
    )?;
    let solutions = factorize(py, matrix, runner, move |mut matrix| {
        matrix.diag_mut().iter_mut().for_each(|entry| *entry += shift);
        linalg::solve_definite(&mut matrix, vectors.view_mut()).map(|()| vectors)
    })?;
    Ok(solutions.into_pyarray(py))
}
