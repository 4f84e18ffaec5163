//! Working columns laid out for reading one at a time.

use std::cmp::Reverse;
use std::ops::Range;

use super::Sparse;
use crate::error::Result;
use crate::linalg::{axpy_ahead, dot, each, vectorized};
use crate::memory::reserve;

/// The values of one column as stored: a sparse column still owes its centre.
pub trait Sweepable<const N: usize = 1> {
    /// The column's products with `N` interleaved vectors.
    fn dots(&self, column: usize, vectors: &[[f64; N]]) -> [f64; N];

    /// `out += amount * column`, with each row also times its weight if there are any.
    fn add_to(
        &self,
        column: usize,
        out: &mut [[f64; N]],
        amounts: [f64; N],
        weights: Option<&[f64]>,
    );

    /// The order in which columns are best read.
    fn order(&self) -> Vec<usize>;
}

/// Columns one after another.
#[derive(Clone, Copy)]
pub struct DenseColumns<'a> {
    pub values: &'a [f64],
    pub n_rows: usize,
}

impl DenseColumns<'_> {
    #[inline(always)]
    fn column(&self, column: usize) -> &[f64] {
        &self.values[column * self.n_rows..][..self.n_rows]
    }
}

impl Sweepable for DenseColumns<'_> {
    #[inline(always)]
    fn dots(&self, column: usize, vectors: &[[f64; 1]]) -> [f64; 1] {
        [dot(self.column(column), vectors.as_flattened())]
    }

    #[inline(always)]
    fn add_to(
        &self,
        column: usize,
        out: &mut [[f64; 1]],
        [amount]: [f64; 1],
        weights: Option<&[f64]>,
    ) {
        let out = out.as_flattened_mut();
        let Some(weights) = weights else { return axpy_ahead(out, amount, self.column(column)) };
        vectorized(
            #[inline(always)]
            || {
                out.iter_mut()
                    .zip(self.column(column))
                    .zip(weights)
                    .for_each(|((out, x), w)| *out += amount * x * w)
            },
        );
    }

    fn order(&self) -> Vec<usize> {
        (0..self.values.len() / self.n_rows).collect()
    }
}

/// Four entries. A short last block repeats its final row, with values of zero.
#[derive(Clone, Copy)]
struct Block {
    rows: [u32; 4],
    values: [f64; 4],
}

/// Sparse columns from longest to shortest. A sweep in that order reads memory in sequence, and
/// its loops have the same length many times in a row, so they are well predicted.
#[derive(Default)]
pub struct SparseBlocks {
    blocks: Vec<Block>,
    spans: Vec<Range<usize>>,
    order: Vec<usize>,
}

impl SparseBlocks {
    pub(super) fn load(&mut self, sparse: Sparse) -> Result<()> {
        let count = sparse.starts.len() - 1;
        self.order = (0..count).collect();
        self.order.sort_by_cached_key(|&column| Reverse(sparse.column(column).0.len().div_ceil(4)));
        self.spans = vec![0..0; count];
        self.blocks.clear();
        reserve(&mut self.blocks, sparse.rows.len() / 4 + count)?;
        for &column in &self.order {
            let (start, (rows, values)) = (self.blocks.len(), sparse.column(column));
            let ((rows, last_rows), (values, last_values)) = (rows.as_chunks(), values.as_chunks());
            self.blocks
                .extend(rows.iter().zip(values).map(|(&rows, &values)| Block { rows, values }));
            if let Some(&row) = last_rows.last() {
                let mut block = Block { rows: [row; 4], values: [0.0; 4] };
                for (k, (&row, &value)) in last_rows.iter().zip(last_values).enumerate() {
                    (block.rows[k], block.values[k]) = (row, value);
                }
                self.blocks.push(block);
            }
            self.spans[column] = start..self.blocks.len();
        }
        Ok(())
    }

    #[inline(always)]
    fn column(&self, column: usize) -> &[Block] {
        &self.blocks[self.spans[column].clone()]
    }

    #[inline(always)]
    fn scatter<const N: usize>(
        &self,
        column: usize,
        out: &mut [[f64; N]],
        amounts: [f64; N],
        weighted: impl Fn(usize, f64) -> f64,
    ) {
        for Block { rows, values } in self.column(column) {
            let mut sums = [[0.0; N]; 4];
            for k in 0..4 {
                let (old, value) = (out[rows[k] as usize], weighted(rows[k] as usize, values[k]));
                sums[k] = each(|lane| old[lane] + amounts[lane] * value);
            }
            // Backwards, so that a row's own entry overwrites the padding that repeats it.
            for k in (0..4).rev() {
                out[rows[k] as usize] = sums[k];
            }
        }
    }
}

impl<const N: usize> Sweepable<N> for SparseBlocks {
    #[inline(always)]
    fn dots(&self, column: usize, vectors: &[[f64; N]]) -> [f64; N] {
        let mut sums = [[0.0; N]; 4];
        for Block { rows, values } in self.column(column) {
            for k in 0..4 {
                let lanes = vectors[rows[k] as usize];
                sums[k] = each(|lane| sums[k][lane] + values[k] * lanes[lane]);
            }
        }
        each(|lane| (sums[0][lane] + sums[2][lane]) + (sums[1][lane] + sums[3][lane]))
    }

    #[inline(always)]
    fn add_to(
        &self,
        column: usize,
        out: &mut [[f64; N]],
        amounts: [f64; N],
        weights: Option<&[f64]>,
    ) {
        match weights.map(|weights| &weights[..out.len()]) {
            Some(weights) => self.scatter(column, out, amounts, |row, value| value * weights[row]),
            None => self.scatter(column, out, amounts, |_, value| value),
        }
    }

    fn order(&self) -> Vec<usize> {
        self.order.clone()
    }
}
