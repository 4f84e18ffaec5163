//! The columns that the solver is working on, packed where that pays.

use std::cmp::Reverse;

use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder, s};

use super::sparse::{SparseCopy, sparse_dot};
use super::{Columns, Dense, Design};
use crate::error::{Result, reserve};
use crate::linalg::{axpy, dot, vectorized};
use crate::parallel::{Workers, split};

/// Tall columns are read in place once a copy would hold more elements than this.
const LARGEST_TALL_COPY: usize = 2_000_000;

enum Store {
    InPlace,
    /// Standardized columns, one after another.
    Dense(Vec<f64>),
    Sparse(SparseCopy),
}

pub struct WorkingSet<'a> {
    all: Columns<'a>,
    members: Vec<usize>,
    store: Store,
    n_rows: usize,
    by_length: Vec<usize>,
}

/// The stored values of one packed column. A sparse column still owes its centre.
#[derive(Clone, Copy)]
pub enum Column<'a> {
    Dense(&'a [f64]),
    Sparse(&'a [u32], &'a [f64]),
}

impl Column<'_> {
    #[inline(always)]
    pub fn dot(&self, vector: &[f64]) -> f64 {
        match *self {
            Self::Dense(values) => dot(values, vector),
            Self::Sparse(rows, values) => sparse_dot(rows, values, vector),
        }
    }

    /// `out += amount * column`, with each row also times its weight if there are any.
    #[inline(always)]
    pub fn add_to(&self, out: &mut [f64], amount: f64, weights: Option<&[f64]>) {
        match (*self, weights) {
            (Self::Dense(values), None) => axpy(out, amount, values),
            (Self::Dense(values), Some(weights)) => vectorized(
                #[inline(always)]
                || {
                    out.iter_mut()
                        .zip(values)
                        .zip(weights)
                        .for_each(|((out, x), w)| *out += amount * x * w)
                },
            ),
            (Self::Sparse(rows, values), None) => {
                rows.iter().zip(values).for_each(|(&row, x)| out[row as usize] += amount * x);
            }
            (Self::Sparse(rows, values), Some(weights)) => {
                let weights = &weights[..out.len()];
                rows.iter()
                    .zip(values)
                    .for_each(|(&row, x)| out[row as usize] += amount * x * weights[row as usize]);
            }
        }
    }

    /// The weighted sums of the values and of their squares.
    pub fn sums(&self, weights: &[f64]) -> (f64, f64) {
        let add =
            |(first, second): (f64, f64), (w, x): (f64, &f64)| (first + w * x, second + w * x * x);
        match *self {
            Self::Dense(values) => weights.iter().copied().zip(values).fold((0.0, 0.0), add),
            Self::Sparse(rows, values) => {
                rows.iter().map(|&row| weights[row as usize]).zip(values).fold((0.0, 0.0), add)
            }
        }
    }
}

impl<'a> WorkingSet<'a> {
    pub fn new(all: Columns<'a>) -> Self {
        let store = match all.design {
            Design::Dense(_) => Store::Dense(Vec::new()),
            Design::Sparse(sparse) => Store::Sparse(SparseCopy::new(sparse.n_rows)),
        };
        Self { all, members: Vec::new(), store, n_rows: all.n_rows(), by_length: Vec::new() }
    }

    pub fn all(&self) -> Columns<'a> {
        self.all
    }

    pub fn is_packed(&self) -> bool {
        !matches!(self.store, Store::InPlace)
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self.store, Store::Sparse(_))
    }

    pub fn columns(&self) -> Columns<'_> {
        match &self.store {
            Store::InPlace if self.members.iter().copied().eq(0..self.all.count()) => self.all,
            Store::InPlace => self.all.only(&self.members),
            Store::Dense(values) => {
                let view =
                    ArrayView2::from_shape((self.all.n_rows(), self.members.len()).f(), values);
                Columns::raw(Design::Dense(Dense::F64(view.expect("a column for each member"))))
            }
            Store::Sparse(copy) => {
                Columns { center: Some(&copy.center), ..Columns::raw(Design::Sparse(copy.view())) }
            }
        }
    }

    #[inline(always)]
    pub fn column(&self, position: usize) -> Column<'_> {
        match &self.store {
            Store::InPlace => unreachable!("only packed columns are read one by one"),
            Store::Dense(values) => Column::Dense(&values[position * self.n_rows..][..self.n_rows]),
            Store::Sparse(copy) => {
                let (rows, values) = copy.view().column(position);
                Column::Sparse(rows, values)
            }
        }
    }

    /// The members, longest first. Loops of equal length in a row are predicted far better.
    pub fn by_length(&self) -> Vec<usize> {
        self.by_length.clone()
    }

    /// What is still to be subtracted from `column(position)`.
    pub fn center_owed(&self, position: usize) -> f64 {
        if let Store::Sparse(copy) = &self.store { copy.center[position] } else { 0.0 }
    }

    /// Keeps the members at the increasing positions `kept`, then appends the columns `added`.
    pub fn change(&mut self, kept: &[usize], added: &[usize], workers: &Workers) -> Result<()> {
        self.members = kept
            .iter()
            .map(|&position| self.members[position])
            .chain(added.iter().copied())
            .collect();
        let (n_rows, count) = (self.all.n_rows(), self.members.len());
        self.by_length = (0..count).collect();
        let mut new = self.all.only(added);
        if let (Store::Sparse(copy), Design::Sparse(sparse)) = (&mut self.store, self.all.design) {
            copy.retain(kept);
            copy.append(&new, sparse)?;
            self.by_length.sort_by_key(|&position| Reverse(copy.view().column(position).0.len()));
            return Ok(());
        }
        if n_rows >= 4 * count && n_rows * count > LARGEST_TALL_COPY {
            self.store = Store::InPlace;
            return Ok(());
        }
        let mut values = match std::mem::replace(&mut self.store, Store::InPlace) {
            Store::Dense(mut values) => {
                for (to, &from) in kept.iter().enumerate().filter(|&(to, &from)| to != from) {
                    values.copy_within(from * n_rows..(from + 1) * n_rows, to * n_rows);
                }
                values.truncate(kept.len() * n_rows);
                values
            }
            _ => {
                new = self.all.only(&self.members);
                Vec::new()
            }
        };
        let old_len = values.len();
        reserve(&mut values, count * n_rows - old_len)?;
        values.resize(count * n_rows, 0.0);
        let tasks = (0..).step_by(64).zip(values[old_len..].chunks_mut(64 * n_rows)).collect();
        let run = |(first, block): (usize, &mut [f64])| {
            let width = block.len() / n_rows;
            let mut block =
                ArrayViewMut2::from_shape((n_rows, width).f(), block).expect("whole columns");
            // Few rows at a time keep the pages of a row-major X within the address cache.
            for rows in split(0..n_rows, 128) {
                new.part(first..first + width).write(
                    rows.clone().into(),
                    None,
                    block.slice_mut(s![rows, ..]),
                );
            }
            Ok(())
        };
        workers.fold(tasks, 8 * new.stored(), run, |()| ())?;
        self.store = Store::Dense(values);
        Ok(())
    }
}
