//! The columns that the solver is working on, packed where that pays.

use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder, s};

use super::sparse::SparseCopy;
use super::sweepable::{DenseColumns, SparseBlocks};
use super::{Columns, Dense, Design, Sweepable};
use crate::error::Result;
use crate::linalg::sums_about;
use crate::memory::reserve;
use crate::parallel::{Workers, split};

/// Tall columns are read in place once a copy would hold more elements than this.
const LARGEST_TALL_COPY: usize = 2_000_000;

/// Columns that one task copies.
const GATHERED: usize = 64;

enum Store {
    InPlace,
    /// Standardized columns, one after another.
    Dense(Vec<f64>),
    Sparse(SparseCopy, SparseBlocks),
}

pub struct WorkingSet<'a> {
    all: Columns<'a>,
    members: Vec<usize>,
    store: Store,
}

/// The working set, ready for residual updates.
pub enum Layout<'a> {
    Dense(DenseColumns<'a>),
    Sparse(&'a SparseBlocks),
}

impl<'a> WorkingSet<'a> {
    pub fn new(all: Columns<'a>) -> Self {
        let store = match all.design {
            Design::Dense(_) => Store::Dense(Vec::new()),
            Design::Sparse(sparse) => {
                Store::Sparse(SparseCopy::new(sparse.n_rows), SparseBlocks::default())
            }
        };
        Self { all, members: Vec::new(), store }
    }

    pub fn all(&self) -> Columns<'a> {
        self.all
    }

    pub fn is_packed(&self) -> bool {
        !matches!(self.store, Store::InPlace)
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self.store, Store::Sparse(..))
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
            Store::Sparse(copy, _) => copy.columns(),
        }
    }

    /// Must follow `change` before `layout` is used.
    pub fn prepare_sweeps(&mut self) -> Result<()> {
        match &mut self.store {
            Store::Sparse(copy, blocks) => blocks.load(copy.view()),
            _ => Ok(()),
        }
    }

    pub fn layout(&self) -> Layout<'_> {
        match &self.store {
            Store::InPlace => unreachable!("only packed columns are read one by one"),
            Store::Dense(values) => {
                Layout::Dense(DenseColumns { values, n_rows: self.all.n_rows() })
            }
            Store::Sparse(_, blocks) => Layout::Sparse(blocks),
        }
    }

    /// Adds `amount` times a member's stored values to `out`.
    pub fn add_column(&self, position: usize, amount: f64, out: &mut [f64]) {
        let out = out.as_chunks_mut().0;
        match self.layout() {
            Layout::Dense(stored) => stored.add_to(position, out, [amount], None),
            Layout::Sparse(stored) => stored.add_to(position, out, [amount], None),
        }
    }

    /// The weighted sums of a member's stored values and of their squares.
    pub fn sums(&self, position: usize, weights: &[f64]) -> (f64, f64) {
        match &self.store {
            Store::InPlace => unreachable!("only packed columns are read one by one"),
            Store::Dense(values) => {
                let column = &values[position * weights.len()..][..weights.len()];
                let [first, second, ..] = sums_about(column, 0.0, weights, weights);
                (first, second)
            }
            Store::Sparse(copy, _) => copy.view().sums(position, weights),
        }
    }

    /// What is still to be subtracted from the stored values of a member.
    pub fn center_owed(&self, position: usize) -> f64 {
        if let Store::Sparse(copy, _) = &self.store { copy.center[position] } else { 0.0 }
    }

    /// Keeps the members at the increasing positions `kept`, then appends the columns `added`.
    pub fn change(&mut self, kept: &[usize], added: &[usize], workers: &Workers) -> Result<()> {
        self.members = kept
            .iter()
            .map(|&position| self.members[position])
            .chain(added.iter().copied())
            .collect();
        let (n_rows, count) = (self.all.n_rows(), self.members.len());
        let mut new = self.all.only(added);
        if let (Store::Sparse(copy, _), Design::Sparse(sparse)) = (&mut self.store, self.all.design)
        {
            copy.retain(kept);
            return copy.append(&new, sparse);
        }
        if n_rows >= 4 * self.all.count() && n_rows * count > LARGEST_TALL_COPY {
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
        let tasks =
            (0..).step_by(GATHERED).zip(values[old_len..].chunks_mut(GATHERED * n_rows)).collect();
        let run = |(first, block): (usize, &mut [f64])| {
            let part = new.part(first..first + block.len() / n_rows);
            let mut block = ArrayViewMut2::from_shape((n_rows, part.count()).f(), block)
                .expect("whole columns");
            // Few rows at a time keep the pages of a row-major X within the address cache.
            for rows in split(0..n_rows, 128) {
                part.write(rows.clone().into(), None, block.slice_mut(s![rows, ..]));
            }
            Ok(())
        };
        workers.fold(tasks, 8 * new.stored(), run, |()| ())?;
        self.store = Store::Dense(values);
        Ok(())
    }
}
