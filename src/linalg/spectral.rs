//! Factorizations of whole matrices, for ridge.

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt;
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::{ColMut, Par};
use ndarray::{Array2, ArrayView2, ArrayViewMut2};

use super::product::{to_faer, to_faer_mut};
use crate::error::{Error, Result};
use crate::memory::zero_matrix;

const FAILED: Error = Error::Invalid("the decomposition of X did not converge");

fn scratch(request: StackReq) -> Result<MemBuffer> {
    MemBuffer::try_new(request)
        .map_err(|_| Error::OutOfMemory { bytes: request.size_bytes() as u128 })
}

fn diagonal(values: &mut [f64]) -> DiagMut<'_, f64> {
    ColMut::from_slice_mut(values).as_diagonal_mut()
}

/// The eigenvalues of a symmetric matrix, and its eigenvectors as rows.
pub fn eigen(matrix: ArrayView2<f64>) -> Result<(Vec<f64>, Array2<f64>)> {
    let size = matrix.nrows();
    let (mut values, mut vectors) = (vec![0.0; size], zero_matrix(size, size)?);
    let mut memory = scratch(evd::self_adjoint_evd_scratch::<f64>(
        size,
        ComputeEigenvectors::Yes,
        Par::Seq,
        Default::default(),
    ))?;
    evd::self_adjoint_evd(
        to_faer(matrix),
        diagonal(&mut values),
        Some(to_faer_mut(vectors.view_mut().reversed_axes())),
        Par::Seq,
        MemStack::new(&mut memory),
        Default::default(),
    )
    .map_err(|_| FAILED)?;
    Ok((values, vectors))
}

/// The singular values of a matrix, and its left singular vectors as rows.
pub fn left_singular(matrix: ArrayView2<f64>) -> Result<(Vec<f64>, Array2<f64>)> {
    let (rows, columns) = matrix.dim();
    let rank = rows.min(columns);
    let (mut values, mut vectors) = (vec![0.0; rank], zero_matrix(rank, rows)?);
    let mut memory = scratch(svd::svd_scratch::<f64>(
        rows,
        columns,
        ComputeSvdVectors::Thin,
        ComputeSvdVectors::No,
        Par::Seq,
        Default::default(),
    ))?;
    svd::svd(
        to_faer(matrix),
        diagonal(&mut values),
        Some(to_faer_mut(vectors.view_mut().reversed_axes())),
        None,
        Par::Seq,
        MemStack::new(&mut memory),
        Default::default(),
    )
    .map_err(|_| FAILED)?;
    Ok((values, vectors))
}

/// Overwrites each row b of `vectors` with the x for which `matrix` x = b. The matrix must be
/// positive definite; only its upper triangle is read, and that is left as its Cholesky factor.
pub fn solve_definite(matrix: &mut Array2<f64>, vectors: ArrayViewMut2<f64>) -> Result<()> {
    let mut memory = scratch(llt::factor::cholesky_in_place_scratch::<f64>(
        matrix.nrows(),
        Par::Seq,
        Default::default(),
    ))?;
    let stack = MemStack::new(&mut memory);
    let columns = to_faer_mut(matrix.view_mut().reversed_axes());
    llt::factor::cholesky_in_place(
        columns,
        Default::default(),
        Par::Seq,
        stack,
        Default::default(),
    )
    .map_err(|_| FAILED)?;
    llt::solve::solve_in_place(
        to_faer(matrix.t()),
        to_faer_mut(vectors.reversed_axes()),
        Par::Seq,
        stack,
    );
    Ok(())
}
