//! A sparse matrix turned on its side, from which the products of its columns are made.

use super::Sparse;
use crate::error::Result;
use crate::memory::{prefetch, zeros};

/// The weighted entries of a sparse matrix, row by row, without the rows of zero weight.
pub(super) struct ByRow {
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl ByRow {
    pub fn new(sparse: Sparse, weights: &[f64]) -> Result<Self> {
        let mut starts = zeros::<usize>(sparse.n_rows + 1)?;
        sparse
            .rows
            .iter()
            .for_each(|&row| starts[row as usize] += usize::from(weights[row as usize] > 0.0));
        (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        let (mut columns, mut values) =
            (zeros(starts[sparse.n_rows])?, zeros(starts[sparse.n_rows])?);
        // Filling backwards turns each row's end into its start.
        for column in (0..sparse.starts.len() - 1).rev() {
            let (rows, stored) = sparse.column(column);
            for (row, value) in rows
                .iter()
                .map(|&row| row as usize)
                .zip(stored)
                .filter(|(row, _)| weights[*row] > 0.0)
            {
                starts[row] -= 1;
                (columns[starts[row]], values[starts[row]]) = (column as u32, value * weights[row]);
            }
        }
        Ok(Self { starts, columns, values })
    }

    /// Hands `add` each term of the products of one column with the columns up to `last`.
    #[inline(always)]
    pub fn multiply(
        &self,
        (rows, values): (&[u32], &[f64]),
        last: u32,
        mut add: impl FnMut(usize, f64),
    ) {
        const AHEAD: usize = 6;
        let row_at = |k: usize| rows[k.min(rows.len() - 1)] as usize;
        for (k, value) in values.iter().enumerate() {
            prefetch(&self.starts[row_at(k + 2 * AHEAD)]);
            let later = self.starts[row_at(k + AHEAD)];
            prefetch(self.columns.as_ptr().wrapping_add(later));
            prefetch(self.values.as_ptr().wrapping_add(later));
            let range = self.starts[row_at(k)]..self.starts[row_at(k) + 1];
            let entries = self.columns[range.clone()].iter().zip(&self.values[range]);
            for (&other, weighted) in entries.take_while(|&(&other, _)| other <= last) {
                add(other as usize, value * weighted);
            }
        }
    }
}
