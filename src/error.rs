//! What can go wrong, and allocation that reports failure instead of aborting.

use bytemuck::Zeroable;
use ndarray::Array2;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    Interrupted,
    OutOfMemory { bytes: u128 },
    Invalid(&'static str),
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn require(condition: bool, problem: &'static str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Invalid(problem)) }
}

fn out_of_memory<T>(len: u128) -> Error {
    Error::OutOfMemory { bytes: len * size_of::<T>() as u128 }
}

pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| out_of_memory::<T>(len as u128))
}

pub fn zero_matrix(rows: usize, columns: usize) -> Result<Array2<f64>> {
    let too_large = || out_of_memory::<f64>(rows as u128 * columns as u128);
    let values = zeros(rows.checked_mul(columns).ok_or_else(too_large)?)?;
    Array2::from_shape_vec((rows, columns), values).map_err(|_| too_large())
}

pub fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    let total = values.len() as u128 + more as u128;
    values.try_reserve(more).map_err(|_| out_of_memory::<T>(total))
}
