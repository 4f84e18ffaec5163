//! Borrowing numpy arrays. The Python layer has checked their alignment and sparse structure.

use numpy::{Element, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::design::{Columns, Dense, Design, Pick, Sparse};
use crate::error::require;

pub type Vector<'py> = Bound<'py, PyArray1<f64>>;
pub type Table<'py> = Bound<'py, PyArray2<f64>>;
pub type Floats<'py> = PyReadonlyArray1<'py, f64>;
pub type Indices<'py> = PyReadonlyArray1<'py, usize>;

pub enum Matrix<'py> {
    F64(PyReadonlyArray2<'py, f64>),
    F32(PyReadonlyArray2<'py, f32>),
    I8(PyReadonlyArray2<'py, i8>),
    U8(PyReadonlyArray2<'py, u8>),
    Sparse(Floats<'py>, PyReadonlyArray1<'py, u32>, Indices<'py>, (usize, usize)),
}

impl<'py> FromPyObject<'_, 'py> for Matrix<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let sparse = || {
            object
                .extract()
                .map(|(values, rows, starts, shape)| Self::Sparse(values, rows, starts, shape))
        };
        (object.extract().map(Self::F64))
            .or_else(|_| object.extract().map(Self::F32))
            .or_else(|_| object.extract().map(Self::I8))
            .or_else(|_| object.extract().map(Self::U8))
            .or_else(|_| sparse())
    }
}

impl Matrix<'_> {
    pub fn design(&self) -> PyResult<Design<'_>> {
        Ok(match self {
            Self::F64(array) => Design::Dense(Dense::F64(array.as_array())),
            Self::F32(array) => Design::Dense(Dense::F32(array.as_array())),
            Self::I8(array) => Design::Dense(Dense::I8(array.as_array())),
            Self::U8(array) => Design::Dense(Dense::U8(array.as_array())),
            Self::Sparse(values, rows, starts, (n_rows, count)) => Design::Sparse(Sparse {
                n_rows: *n_rows,
                starts: sized(starts, count + 1)?,
                rows: rows.as_slice()?,
                values: values.as_slice()?,
            }),
        })
    }

    pub fn columns<'a>(
        &'a self,
        center: &'a Option<Floats>,
        factor: &'a Option<Floats>,
    ) -> PyResult<Columns<'a>> {
        let raw = Columns::raw(self.design()?);
        let per_column = |values: &'a Option<Floats>| {
            values.as_ref().map(|values| sized(values, raw.count())).transpose()
        };
        Ok(Columns { center: per_column(center)?, factor: per_column(factor)?, ..raw })
    }
}

pub fn sized<'a, T: Element>(array: &'a PyReadonlyArray1<T>, len: usize) -> PyResult<&'a [T]> {
    let values = array.as_slice()?;
    require(values.len() == len, "an array has the wrong length")?;
    Ok(values)
}

/// The listed indices, or all below `len`.
pub fn pick<'a>(list: &'a Option<Indices>, len: usize) -> PyResult<Pick<'a>> {
    let Some(list) = list else { return Ok((0..len).into()) };
    let list = list.as_slice()?;
    require(list.iter().all(|&index| index < len), "an index is out of range")?;
    Ok(Pick::List(list))
}
