//! Compressed sparse columns, centred implicitly.

use std::ops::Range;

use ndarray::ArrayViewMut2;

use super::dense::TASK;
use super::{Columns, Design, Pick};
use crate::error::Result;
use crate::memory::reserve;
use crate::parallel::split;

/// A column whose centre is further than this many deviations from zero is centred explicitly,
/// since correcting afterwards would cancel. At least 80% of its weight is on stored rows.
const FAR_CENTER: f64 = 2.0;

/// Each column's rows are in range, and increasing except within a `SparseGram`.
#[derive(Clone, Copy)]
pub struct Sparse<'a> {
    pub n_rows: usize,
    pub starts: &'a [usize],
    pub rows: &'a [u32],
    pub values: &'a [f64],
}

impl<'a> Sparse<'a> {
    #[inline(always)]
    pub(super) fn column(&self, column: usize) -> (&'a [u32], &'a [f64]) {
        let range = self.starts[column]..self.starts[column + 1];
        (&self.rows[range.clone()], &self.values[range])
    }

    /// The weighted sums of a column's values and of their squares.
    pub(super) fn sums(&self, column: usize, weights: &[f64]) -> (f64, f64) {
        let (rows, values) = self.column(column);
        rows.iter().zip(values).fold((0.0, 0.0), |(first, second), (&row, value)| {
            let weighted = value * weights[row as usize];
            (first + weighted, second + weighted * value)
        })
    }
}

/// One column as `(stored values - center) * factor`, with a centre that is safe to apply last.
pub(super) struct Entries<'a> {
    pub rows: &'a [u32],
    pub values: &'a [f64],
    pub center: f64,
    pub factor: f64,
}

/// Room for one column with its zeros filled in.
#[derive(Default)]
pub(super) struct Filled {
    rows: Vec<u32>,
    values: Vec<f64>,
}

impl Filled {
    pub fn fill(&mut self, sparse: Sparse, column: usize, center: f64) -> (&[u32], &[f64]) {
        self.rows.extend(self.rows.len() as u32..sparse.n_rows as u32);
        self.values.clear();
        self.values.resize(sparse.n_rows, -center);
        let (rows, values) = sparse.column(column);
        for (&row, value) in rows.iter().zip(values) {
            self.values[row as usize] = value - center;
        }
        (&self.rows, &self.values)
    }
}

impl Columns<'_> {
    #[inline(always)]
    fn transform(&self, column: usize) -> (f64, f64) {
        (
            self.center.map_or(0.0, |center| center[column]),
            self.factor.map_or(1.0, |factor| factor[column]),
        )
    }

    #[inline(always)]
    pub(super) fn entries<'b>(
        &self,
        sparse: Sparse<'b>,
        position: usize,
        filled: &'b mut Filled,
    ) -> Entries<'b> {
        let column = self.pick.get(position);
        let (center, factor) = self.transform(column);
        if self.factor.is_some() && (center * factor).abs() > FAR_CENTER {
            let (rows, values) = filled.fill(sparse, column, center);
            return Entries { rows, values, center: 0.0, factor };
        }
        let (rows, values) = sparse.column(column);
        Entries { rows, values, center, factor }
    }

    /// Runs of columns for tasks.
    pub(super) fn sparse_strips(&self) -> Vec<Range<usize>> {
        let tasks = (self.stored() + 8 * self.count()).div_ceil(TASK / 8).max(1);
        split(0..self.count(), self.count().div_ceil(tasks)).collect()
    }

    /// `write` for sparse storage, where `rows` must be increasing.
    pub(super) fn write_sparse(
        &self,
        sparse: Sparse,
        rows: Pick,
        row_factor: Option<&[f64]>,
        mut out: ArrayViewMut2<f64>,
    ) {
        let scale = |position: usize| row_factor.map_or(1.0, |factors| factors[position]);
        for (position, mut target) in out.columns_mut().into_iter().enumerate() {
            let column = self.pick.get(position);
            let (center, factor) = self.transform(column);
            target.indexed_iter_mut().for_each(|(k, value)| *value = -center * factor * scale(k));
            let (stored, values) = sparse.column(column);
            let first = stored.partition_point(|&row| (row as usize) < rows.get(0));
            let inside = stored[first..]
                .iter()
                .take_while(|&&row| row as usize <= rows.get(rows.count() - 1));
            for (&row, value) in inside.zip(&values[first..]) {
                let found = match rows {
                    Pick::Span { start, .. } => Ok(row as usize - start),
                    Pick::List(list) => list.binary_search(&(row as usize)),
                };
                if let Ok(k) = found {
                    target[k] = (value - center) * factor * scale(k);
                }
            }
        }
    }
}

/// Scaled copies of sparse columns, each with the centre that it still owes.
pub(super) struct SparseCopy {
    pub n_rows: usize,
    pub starts: Vec<usize>,
    pub rows: Vec<u32>,
    pub values: Vec<f64>,
    pub center: Vec<f64>,
}

impl SparseCopy {
    pub fn new(n_rows: usize) -> Self {
        Self { n_rows, starts: vec![0], rows: Vec::new(), values: Vec::new(), center: Vec::new() }
    }

    pub fn view(&self) -> Sparse<'_> {
        Sparse { n_rows: self.n_rows, starts: &self.starts, rows: &self.rows, values: &self.values }
    }

    pub fn columns(&self) -> Columns<'_> {
        Columns { center: Some(&self.center), ..Columns::raw(Design::Sparse(self.view())) }
    }

    pub fn push(&mut self, rows: &[u32], values: &[f64], center: f64, factor: f64) -> Result<()> {
        reserve(&mut self.rows, rows.len())?;
        reserve(&mut self.values, rows.len())?;
        self.rows.extend_from_slice(rows);
        self.values.extend(values.iter().map(|value| value * factor));
        self.center.push(center * factor);
        self.starts.push(self.rows.len());
        Ok(())
    }

    pub fn append(&mut self, columns: &Columns, sparse: Sparse) -> Result<()> {
        let mut filled = Filled::default();
        reserve(&mut self.rows, columns.stored())?;
        reserve(&mut self.values, columns.stored())?;
        for position in 0..columns.count() {
            let Entries { rows, values, center, factor } =
                columns.entries(sparse, position, &mut filled);
            self.push(rows, values, center, factor)?;
        }
        Ok(())
    }

    /// Keeps the columns at these increasing positions.
    pub fn retain(&mut self, kept: &[usize]) {
        let mut end = 0;
        for (to, &from) in kept.iter().enumerate() {
            let range = self.starts[from]..self.starts[from + 1];
            self.rows.copy_within(range.clone(), end);
            self.values.copy_within(range.clone(), end);
            (self.starts[to], self.center[to]) = (end, self.center[from]);
            end += range.len();
        }
        self.starts.truncate(kept.len());
        self.starts.push(end);
        self.center.truncate(kept.len());
        self.rows.truncate(end);
        self.values.truncate(end);
    }
}

#[inline(always)]
pub(super) fn sparse_dot(rows: &[u32], values: &[f64], vector: &[f64]) -> f64 {
    let ((row_pairs, last_row), (value_pairs, last_value)) =
        (rows.as_chunks::<2>(), values.as_chunks::<2>());
    let mut sums = [0.0; 2];
    for (rows, values) in row_pairs.iter().zip(value_pairs) {
        sums[0] += values[0] * vector[rows[0] as usize];
        sums[1] += values[1] * vector[rows[1] as usize];
    }
    if let (&[row], &[value]) = (last_row, last_value) {
        sums[0] += value * vector[row as usize];
    }
    sums[0] + sums[1]
}
