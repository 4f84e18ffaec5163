//! The design matrix in any storage, behind a few bulk products. X is never rewritten: columns
//! are centred and scaled as they are read.

mod by_row;
mod dense;
mod gram;
mod products;
mod sketch;
mod sparse;
mod sparse_gram;
mod summary;
mod sweepable;
mod working;

use std::ops::Range;

pub use dense::Dense;
pub use sketch::{Sketch, SketchParts};
pub use sparse::Sparse;
pub use sparse_gram::SparseGram;
pub use summary::Summary;
pub use sweepable::Sweepable;
pub use working::{Layout, WorkingSet};

#[derive(Clone, Copy)]
pub enum Design<'a> {
    Dense(Dense<'a>),
    Sparse(Sparse<'a>),
}

impl Design<'_> {
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::Dense(dense) => dense.shape(),
            Self::Sparse(sparse) => (sparse.n_rows, sparse.starts.len() - 1),
        }
    }
}

/// Some rows or columns.
#[derive(Clone, Copy)]
pub enum Pick<'a> {
    Span { start: usize, len: usize },
    List(&'a [usize]),
}

impl From<Range<usize>> for Pick<'_> {
    fn from(range: Range<usize>) -> Self {
        Self::Span { start: range.start, len: range.len() }
    }
}

impl Pick<'_> {
    #[inline(always)]
    pub fn count(&self) -> usize {
        match *self {
            Self::Span { len, .. } => len,
            Self::List(list) => list.len(),
        }
    }

    #[inline(always)]
    pub fn get(&self, position: usize) -> usize {
        match *self {
            Self::Span { start, .. } => start + position,
            Self::List(list) => list[position],
        }
    }

    pub fn part(&self, range: Range<usize>) -> Self {
        match *self {
            Self::Span { start, .. } => (start + range.start..start + range.end).into(),
            Self::List(list) => Self::List(&list[range]),
        }
    }

    pub fn gather(&self, values: &[f64]) -> Vec<f64> {
        match *self {
            Self::Span { start, len } => values[start..start + len].to_vec(),
            Self::List(list) => list.iter().map(|&index| values[index]).collect(),
        }
    }
}

/// Picked columns of a design, each read as `(x - center) * factor`.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub design: Design<'a>,
    pub pick: Pick<'a>,
    /// One value for every column of the design, picked or not; likewise `factor`.
    pub center: Option<&'a [f64]>,
    pub factor: Option<&'a [f64]>,
}

impl<'a> Columns<'a> {
    pub fn raw(design: Design<'a>) -> Self {
        Self { design, pick: (0..design.shape().1).into(), center: None, factor: None }
    }

    pub fn n_rows(&self) -> usize {
        self.design.shape().0
    }

    pub fn count(&self) -> usize {
        self.pick.count()
    }

    pub fn part(&self, range: Range<usize>) -> Self {
        Self { pick: self.pick.part(range), ..*self }
    }

    /// The same design, restricted to these of its columns.
    pub fn only(&self, list: &'a [usize]) -> Self {
        Self { pick: Pick::List(list), ..*self }
    }

    /// The number of values that one pass reads.
    pub fn stored(&self) -> usize {
        match (self.design, self.pick) {
            (Design::Dense(_), _) => self.n_rows() * self.count(),
            (Design::Sparse(sparse), Pick::Span { start, len }) => {
                sparse.starts[start + len] - sparse.starts[start]
            }
            (Design::Sparse(sparse), Pick::List(list)) => {
                list.iter().map(|&column| sparse.column(column).0.len()).sum()
            }
        }
    }
}
