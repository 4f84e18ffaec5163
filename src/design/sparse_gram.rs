//! The products of sparse columns, kept sparse. Where rows are many and short, they take the place
//! of residuals that would not fit in the cache.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};

use super::by_row::ByRow;
use super::sparse::SparseCopy;
use super::{Columns, Design, Sweepable};
use crate::error::Result;
use crate::linalg::each;
use crate::memory::{zero_matrix, zeros};
use crate::parallel::Workers;

/// X' W X for the values as stored, with no centring. A column's rows are in no order.
pub struct SparseGram(SparseCopy);

impl Columns<'_> {
    /// Whether a path of this many alphas costs less on a `SparseGram` than on residuals.
    pub fn suits_sparse_gram(&self, alphas: usize) -> Result<bool> {
        let (n_rows, count) = self.design.shape();
        let Design::Sparse(sparse) = self.design else { return Ok(false) };
        if n_rows < 4 * count || alphas < 8 {
            return Ok(false);
        }
        let mut lengths = zeros::<u32>(n_rows)?;
        sparse.rows.iter().for_each(|&row| lengths[row as usize] += 1);
        // Each alpha reads every entry, and pays its share of the updates that make them.
        let cost = |column: usize| {
            let rows = sparse.column(column).0;
            let updates: usize = rows.iter().map(|&row| lengths[row as usize] as usize).sum();
            updates.min(count) + 10 * updates / alphas
        };
        Ok((0..count).map(cost).sum::<usize>() <= 6 * self.stored() + 10 * n_rows)
    }
}

impl SparseGram {
    pub fn new(columns: Columns, weights: &[f64], workers: &Workers) -> Result<Self> {
        let Design::Sparse(sparse) = columns.design else { unreachable!("checked by the caller") };
        let (count, by_row) = (columns.count(), ByRow::new(sparse, weights)?);
        let run = |strip: Range<usize>| {
            let mut part = SparseCopy::new(count);
            let (mut line, mut met) = (zeros::<f64>(count)?, zeros::<bool>(count)?);
            let (mut others, mut products) = (zeros::<u32>(count + 1)?, Vec::new());
            for column in strip {
                let mut len = 0;
                by_row.multiply(sparse.column(column), u32::MAX, |other, product| {
                    others[len] = other as u32;
                    len += usize::from(!std::mem::replace(&mut met[other], true));
                    line[other] += product;
                });
                products.clear();
                products.extend(others[..len].iter().map(|&other| {
                    met[other as usize] = false;
                    std::mem::take(&mut line[other as usize])
                }));
                part.push(&others[..len], &products, 0.0, 1.0)?;
            }
            Ok(part)
        };
        let (mut whole, mut outcome) = (SparseCopy::new(count), Ok(()));
        workers.fold(columns.sparse_strips(), 16 * columns.stored(), run, |part| {
            if outcome.is_ok() {
                outcome = whole.append(&part.columns(), part.view());
            }
        })?;
        outcome.map(|()| Self(whole))
    }

    pub fn stored(&self) -> usize {
        self.0.rows.len()
    }

    /// The matrix times each row of `coefs`.
    pub fn times(&self, coefs: ArrayView2<f64>, workers: &Workers) -> Result<Array2<f64>> {
        let (mut out, rows) = (zero_matrix(coefs.nrows(), coefs.ncols())?, 0..coefs.ncols());
        self.0.columns().add_predictions(coefs, rows.into(), out.view_mut(), workers)?;
        Ok(out)
    }
}

/// Here the vectors are X' r instead of r, so a column's product with r is already at hand.
impl<const N: usize> Sweepable<N> for SparseGram {
    #[inline(always)]
    fn dots(&self, column: usize, vectors: &[[f64; N]]) -> [f64; N] {
        vectors[column]
    }

    #[inline(always)]
    fn add_to(&self, column: usize, out: &mut [[f64; N]], amounts: [f64; N], _: Option<&[f64]>) {
        let (rows, values) = self.0.view().column(column);
        for (&row, value) in rows.iter().zip(values) {
            let lanes = &mut out[row as usize];
            *lanes = each(|lane| lanes[lane] + amounts[lane] * value);
        }
    }

    fn order(&self) -> Vec<usize> {
        (0..self.0.n_rows).collect()
    }
}
