//! Weighted products of columns with columns, and of rows with rows.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};

use super::by_row::ByRow;
use super::dense::{TILE, filled};
use super::sparse::{SparseCopy, sparse_dot};
use super::{Columns, Design, Pick, Sparse};
use crate::error::Result;
use crate::linalg::{add_lower_gram, add_product, mirror_lower, sum};
use crate::memory::{Aligned, zero_matrix, zeros};
use crate::parallel::{Workers, split};

/// The side of the block of results that one task makes.
const BLOCK: usize = 528;
/// Multiply-adds of a matrix product in the time of one element read from memory.
const PRODUCTS_PER_READ: usize = 8;
/// Multiply-adds of a matrix product in the time of one scattered update.
const PRODUCTS_PER_SCATTER: f64 = 25.0;

/// Columns side by side: a design's, then any targets, then a column of ones.
#[derive(Clone, Copy)]
struct Stack<'a> {
    columns: Columns<'a>,
    targets: Option<Columns<'a>>,
}

impl Stack<'_> {
    fn count(&self) -> usize {
        self.columns.count() + self.targets.map_or(0, |targets| targets.count()) + 1
    }

    /// Some of the columns on `rows`, each row times its factor.
    fn tile<'b>(
        &self,
        range: Range<usize>,
        rows: Pick,
        factors: &[f64],
        buffer: &'b mut Aligned,
    ) -> Result<ArrayView2<'b, f64>> {
        filled(buffer, (rows.count(), range.len()), self.columns.is_row_major(), |mut out| {
            let mut offset = 0;
            for part in [Some(self.columns), self.targets].into_iter().flatten() {
                let (start, end) = (range.start.max(offset), range.end.min(offset + part.count()));
                if start < end {
                    let target = out.slice_mut(s![.., start - range.start..end - range.start]);
                    part.part(start - offset..end - offset).write(rows, Some(factors), target);
                }
                offset += part.count();
            }
            if range.end > offset {
                out.column_mut(range.len() - 1).assign(&ndarray::aview1(factors));
            }
        })
    }

    /// The weighted products of the columns from `first` on with all of them; lower triangle only.
    fn tiled_products(
        &self,
        first: usize,
        rows: Pick,
        weights: &[f64],
        workers: &Workers,
    ) -> Result<Array2<f64>> {
        let count = self.count();
        let mut pairs = Vec::new();
        for left in split(first..count, BLOCK) {
            let earlier = split(0..first, BLOCK).chain(split(first..count, BLOCK));
            pairs.extend(
                earlier
                    .filter(|right| right.start <= left.start)
                    .map(|right| (left.clone(), right)),
            );
        }
        // A chunk of rows must repay the block of partial sums that it needs.
        let chunk =
            (16 * count.min(BLOCK)).max(8 * TILE / count).max(rows.count() * pairs.len() / 64);
        let tasks: Vec<_> = split(0..rows.count(), chunk)
            .flat_map(|chunk| pairs.iter().map(move |pair| (chunk.clone(), pair)))
            .collect();
        let run = |(chunk, (left, right)): (Range<usize>, &(Range<usize>, Range<usize>))| {
            let mut partial = zero_matrix(left.len(), right.len())?;
            let (mut left_buffer, mut right_buffer) = (Aligned::default(), Aligned::default());
            for block in split(chunk, (TILE / left.len().max(right.len())).clamp(128, 512)) {
                workers.check()?;
                let rows = rows.part(block);
                let mut factors = rows.gather(weights);
                if left != right && right.end <= self.columns.count() {
                    // With the whole weight on the left, packed columns are read in place.
                    let weighted = self.tile(left.clone(), rows, &factors, &mut left_buffer)?;
                    add_product(
                        partial.view_mut(),
                        weighted.t(),
                        self.columns.part(right.clone()).tile(rows, &mut right_buffer)?,
                    );
                    continue;
                }
                factors.iter_mut().for_each(|weight| *weight = weight.sqrt());
                let tile = self.tile(left.clone(), rows, &factors, &mut left_buffer)?;
                if left == right {
                    add_lower_gram(partial.view_mut(), tile, 1.0);
                } else {
                    add_product(
                        partial.view_mut(),
                        tile.t(),
                        self.tile(right.clone(), rows, &factors, &mut right_buffer)?,
                    );
                }
            }
            Ok((left.start - first..left.end - first, right.clone(), partial))
        };
        let mut out = zero_matrix(count - first, count)?;
        let work = rows.count() * count * (1 + (count - first) / (2 * PRODUCTS_PER_READ));
        workers.fold(tasks, work, run, |(left, right, partial)| {
            let mut block = out.slice_mut(s![left, right]);
            block += &partial;
        })?;
        Ok(out)
    }

    /// The same for sparse columns, by scattering each row's entries.
    fn scattered_products(
        &self,
        sparse: Sparse,
        first: usize,
        rows: Pick,
        weights: &[f64],
        workers: &Workers,
    ) -> Result<Array2<f64>> {
        let (count, width) = (self.count(), self.columns.count());
        let mut picked_weights = zeros(sparse.n_rows)?;
        (0..rows.count())
            .for_each(|position| picked_weights[rows.get(position)] = weights[rows.get(position)]);
        let (weights, total) = (&picked_weights[..], sum(&picked_weights));
        let mut copy = SparseCopy::new(sparse.n_rows);
        copy.append(&self.columns, sparse)?;
        let (view, by_row) = (copy.view(), ByRow::new(copy.view(), weights)?);
        let sums: Vec<f64> =
            (0..width).map(|j| sparse_dot(view.column(j).0, view.column(j).1, weights)).collect();

        let mut out = zero_matrix(count - first, count)?;
        let (mut upper, mut lower) = out.view_mut().split_at(Axis(0), width - first);
        let tasks: Vec<_> = (first..).zip(upper.rows_mut()).collect();
        let run = |(j, line): (usize, ndarray::ArrayViewMut1<f64>)| {
            let line = &mut line.into_slice().expect("made contiguous")[..=j];
            by_row.multiply(view.column(j), j as u32, |k, product| line[k] += product);
            for (k, entry) in line.iter_mut().enumerate() {
                *entry -=
                    copy.center[j] * (sums[k] - copy.center[k] * total) + copy.center[k] * sums[j];
            }
            Ok(())
        };
        workers.fold(tasks, self.columns.scatters(first) as usize, run, |()| ())?;

        // The targets and the ones are dense, so they meet the sparse columns as vectors.
        let mut dense = zero_matrix(count - width, sparse.n_rows)?;
        dense.row_mut(count - width - 1).fill(1.0);
        if let Some(targets) = self.targets {
            targets.write(
                (0..sparse.n_rows).into(),
                None,
                dense.slice_mut(s![..-1, ..]).reversed_axes(),
            );
        }
        let weighted = &dense * &ndarray::aview1(weights);
        lower.slice_mut(s![.., ..width]).assign(&self.columns.correlate(weighted.view(), workers)?);
        add_product(lower.slice_mut(s![.., width..]), weighted.view(), dense.t());
        Ok(out)
    }
}

impl Columns<'_> {
    /// Roughly the scattered updates that multiply the columns from `first` on with all columns.
    fn scatters(&self, first: usize) -> f64 {
        let (old, new) =
            (self.part(0..first).stored() as f64, self.part(first..self.count()).stored() as f64);
        new * ((old + new / 2.0) / self.n_rows() as f64 + 4.0) + 4.0 * old
    }

    fn dense_products(&self, first: usize) -> f64 {
        (self.n_rows() * (self.count() - first)) as f64 * (self.count() + first) as f64 / 2.0
            + (PRODUCTS_PER_READ * self.n_rows() * self.count()) as f64
    }

    /// The cost of `gram(first, ..)`, in multiply-adds of a matrix product.
    pub fn gram_cost(&self, first: usize) -> f64 {
        match self.design {
            Design::Dense(_) => self.dense_products(first),
            Design::Sparse(_) => {
                self.dense_products(first).min(PRODUCTS_PER_SCATTER * self.scatters(first))
            }
        }
    }

    /// With A = [these columns, `targets`, ones] on increasing `rows`: A' W A from row `first` on.
    pub fn gram(
        &self,
        first: usize,
        targets: Option<Columns>,
        rows: Pick,
        weights: &[f64],
        workers: &Workers,
    ) -> Result<Array2<f64>> {
        let stack = Stack { columns: *self, targets };
        let mut out = match self.design {
            Design::Sparse(sparse) if self.gram_cost(first) < self.dense_products(first) => {
                stack.scattered_products(sparse, first, rows, weights, workers)?
            }
            _ => stack.tiled_products(first, rows, weights, workers)?,
        };
        mirror_lower(out.slice_mut(s![.., first..]));
        Ok(out)
    }

    /// Z Z', the products of rows with rows.
    pub fn kernel(&self, workers: &Workers) -> Result<Array2<f64>> {
        let n_rows = self.n_rows();
        let mut out = zero_matrix(n_rows, n_rows)?;
        if let Design::Sparse(sparse) = self.design {
            self.add_sparse_kernel(sparse, out.view_mut(), workers)?;
        } else {
            let run = |strip: Range<usize>| {
                let (mut partial, mut buffer) = (zero_matrix(n_rows, n_rows)?, Aligned::default());
                for columns in split(strip, (2 * TILE / n_rows).max(256)) {
                    workers.check()?;
                    add_lower_gram(
                        partial.view_mut(),
                        self.part(columns).tile((0..n_rows).into(), &mut buffer)?.t(),
                        1.0,
                    );
                }
                Ok(partial)
            };
            let strips =
                split(0..self.count(), (4 * n_rows).max(self.count() / 16).max(4096)).collect();
            workers.fold(
                strips,
                self.stored() * (1 + n_rows / (2 * PRODUCTS_PER_READ)),
                run,
                |partial| out += &partial,
            )?;
        }
        mirror_lower(out.view_mut());
        Ok(out)
    }

    fn add_sparse_kernel(
        &self,
        sparse: Sparse,
        mut out: ArrayViewMut2<f64>,
        workers: &Workers,
    ) -> Result<()> {
        let mut copy = SparseCopy::new(sparse.n_rows);
        copy.append(self, sparse)?;
        // (S - 1 c') (S - 1 c')' = S S' - u 1' - 1 u', with u = S c - c'c / 2.
        let mut owed = vec![-crate::linalg::dot(&copy.center, &copy.center) / 2.0; sparse.n_rows];
        for (column, center) in copy.center.iter().enumerate() {
            if column % 64 == 0 {
                workers.check()?;
            }
            let (rows, values) = copy.view().column(column);
            for (k, (&row, value)) in rows.iter().zip(values).enumerate() {
                owed[row as usize] += value * center;
                let line = out.row_mut(row as usize).into_slice().expect("made contiguous");
                rows[..=k]
                    .iter()
                    .zip(values)
                    .for_each(|(&other, product)| line[other as usize] += value * product);
            }
        }
        out.indexed_iter_mut().for_each(|((i, k), entry)| *entry -= owed[i] + owed[k]);
        Ok(())
    }
}
