//! Covariance updates: the state is the correlations themselves.

use std::borrow::Cow;

use ndarray::{Array2, ArrayView2};

use super::Quadratic;
use crate::error::Result;
use crate::linalg::{add_rows, axpy};
use crate::memory::zeros;

/// A symmetric matrix, row by row, with room to grow.
#[derive(Default)]
pub struct Gram<'a> {
    values: Cow<'a, [f64]>,
    stride: usize,
    size: usize,
}

impl<'a> Gram<'a> {
    /// The leading `size` rows and columns of a row-major matrix.
    pub fn borrowed(values: &'a [f64], stride: usize, size: usize) -> Self {
        Self { values: Cow::Borrowed(values), stride, size }
    }

    /// The same, of an owned matrix.
    pub fn owned(matrix: Array2<f64>, size: usize) -> Self {
        Self {
            stride: matrix.ncols(),
            values: Cow::Owned(matrix.into_raw_vec_and_offset().0),
            size,
        }
    }

    #[inline]
    pub fn row(&self, j: usize) -> &[f64] {
        &self.values[j * self.stride..][..self.size]
    }

    /// Updates the correlations in `state` for changes in several coefficients.
    pub fn shift_all(&self, state: &mut [f64], changes: &[(usize, f64)]) {
        let negated: Vec<_> = changes.iter().map(|&(j, delta)| (j, -delta)).collect();
        add_rows(state, &self.values, self.stride, &negated);
    }

    /// Adds `weight * vector * vector'` for each pair.
    pub fn add_outer(&mut self, terms: &[(f64, &[f64])]) {
        for (j, row) in self.values.to_mut().chunks_mut(self.stride).take(self.size).enumerate() {
            terms.iter().for_each(|&(weight, vector)| {
                axpy(&mut row[..self.size], weight * vector[j], vector)
            });
        }
    }

    /// Keeps the rows and columns at these increasing positions.
    pub fn retain(&mut self, kept: &[usize]) {
        if kept.len() < self.size {
            let (values, stride) = (self.values.to_mut(), self.stride);
            let runs: Vec<&[usize]> = kept.chunk_by(|a, b| a + 1 == *b).collect();
            for (to, &from) in kept.iter().enumerate() {
                let mut end = to * stride;
                for run in &runs {
                    values.copy_within(
                        from * stride + run[0]..from * stride + run[0] + run.len(),
                        end,
                    );
                    end += run.len();
                }
            }
            self.size = kept.len();
        }
    }

    /// Appends rows, each as long as the matrix will be.
    pub fn extend(&mut self, rows: ArrayView2<f64>) -> Result<()> {
        let (old, size) = (self.size, rows.ncols());
        if size > self.stride {
            // An odd number of cache lines keeps a column from falling into one cache set.
            let stride = (size + size / 2).next_multiple_of(16) + 8;
            let mut values = zeros(stride * stride)?;
            (0..old).for_each(|j| values[j * stride..][..old].copy_from_slice(self.row(j)));
            (self.values, self.stride) = (Cow::Owned(values), stride);
        }
        let (values, stride) = (self.values.to_mut(), self.stride);
        for j in 0..old {
            ndarray::aview_mut1(&mut values[j * stride..][old..size]).assign(&rows.column(j));
        }
        for (j, row) in (old..).zip(rows.rows()) {
            ndarray::aview_mut1(&mut values[j * stride..][..size]).assign(&row);
        }
        self.size = size;
        Ok(())
    }
}

impl Quadratic for Gram<'_> {
    #[inline]
    fn curvature(&self, j: usize) -> f64 {
        self.values[j * self.stride + j]
    }

    #[inline]
    fn correlations(&self, state: &[f64], j: usize) -> [f64; 1] {
        [state[j]]
    }

    #[inline]
    fn shift(&self, state: &mut [f64], j: usize, [delta]: [f64; 1]) {
        axpy(state, -delta, self.row(j));
    }
}
