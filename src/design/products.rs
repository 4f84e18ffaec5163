//! Products of columns Z with a few vectors at once. Vectors are always the rows of a matrix.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, aview1, s};

use super::dense::{TASK, TILE};
use super::sparse::{Entries, Filled, sparse_dot};
use super::summary::dense_sums;
use super::{Columns, Dense, Design, Pick, Sparse};
use crate::error::Result;
use crate::linalg::{add_product, each, interleave, sum, vectorized};
use crate::memory::{Aligned, zero_matrix};
use crate::parallel::{Workers, split};

/// Vectors that share one reading of a sparse column.
const LANES: usize = 8;

/// Cuts a matrix into blocks of columns, one for each range.
fn blocks(
    mut matrix: ArrayViewMut2<f64>,
    ranges: impl IntoIterator<Item = Range<usize>>,
) -> Vec<(Range<usize>, ArrayViewMut2<f64>)> {
    let mut blocks = Vec::new();
    for range in ranges {
        let block;
        (block, matrix) = matrix.split_at(Axis(1), range.len());
        blocks.push((range, block));
    }
    blocks
}

impl Columns<'_> {
    /// Passes cost memory traffic up to about four vectors, and arithmetic beyond.
    fn work(&self, vectors: usize) -> usize {
        self.stored() * vectors.div_ceil(4)
    }

    /// Adds Z b to `out` (vectors x rows) for each b in `coefs`.
    pub fn add_predictions(
        &self,
        coefs: ArrayView2<f64>,
        rows: Pick,
        out: ArrayViewMut2<f64>,
        workers: &Workers,
    ) -> Result<()> {
        if let Design::Sparse(sparse) = self.design {
            return self.add_sparse_predictions(sparse, coefs, rows, out, workers);
        }
        let (height, width) = self.tile_shape(coefs.nrows());
        let tasks = blocks(out, split(0..rows.count(), height.max(TASK / self.count().max(1))));
        let run = |(chunk, mut out): (Range<usize>, ArrayViewMut2<f64>)| {
            let mut buffer = Aligned::default();
            for block in split(0..chunk.len(), height) {
                workers.check()?;
                for columns in split(0..self.count(), width) {
                    let tile = self
                        .part(columns.clone())
                        .tile(rows.part(chunk.clone()).part(block.clone()), &mut buffer)?;
                    add_product(
                        out.slice_mut(s![.., block.clone()]),
                        coefs.slice(s![.., columns]),
                        tile.t(),
                    );
                }
            }
            Ok(())
        };
        workers.fold(tasks, rows.count() * self.count() * coefs.nrows().div_ceil(4), run, |()| ())
    }

    fn add_sparse_predictions(
        &self,
        sparse: Sparse,
        coefs: ArrayView2<f64>,
        rows: Pick,
        mut out: ArrayViewMut2<f64>,
        workers: &Workers,
    ) -> Result<()> {
        for (coefs, out) in
            coefs.axis_chunks_iter(Axis(0), LANES).zip(out.axis_chunks_iter_mut(Axis(0), LANES))
        {
            workers.check()?;
            match coefs.nrows() {
                1 => self.add_prediction_lanes::<1>(sparse, coefs, rows, out)?,
                _ => self.add_prediction_lanes::<LANES>(sparse, coefs, rows, out)?,
            }
        }
        Ok(())
    }

    fn add_prediction_lanes<const N: usize>(
        &self,
        sparse: Sparse,
        coefs: ArrayView2<f64>,
        picked: Pick,
        mut out: ArrayViewMut2<f64>,
    ) -> Result<()> {
        let mut storage = Aligned::zeros(sparse.n_rows * N)?;
        let totals = storage.as_chunks_mut::<N>().0;
        let (mut owed, mut filled) = ([0.0; N], Filled::default());
        vectorized(
            #[inline(always)]
            || {
                for position in 0..self.count() {
                    let Entries { rows, values, center, factor } =
                        self.entries(sparse, position, &mut filled);
                    let mut coef = [0.0; N];
                    for lane in 0..coefs.nrows().min(N) {
                        coef[lane] = coefs[[lane, position]] * factor;
                        owed[lane] += coef[lane] * center;
                    }
                    // Raw columns may hold a NaN, which must show even at a coefficient of zero.
                    if coef != [0.0; N] || self.center.is_none() {
                        for (&row, value) in rows.iter().zip(values) {
                            let total = &mut totals[row as usize];
                            *total = each(|lane| total[lane] + coef[lane] * value);
                        }
                    }
                }
            },
        );
        // A block of rows stays in cache while each lane is drawn from it.
        for block in split(0..picked.count(), TILE / 32) {
            for (lane, mut line) in out.rows_mut().into_iter().enumerate() {
                for position in block.clone() {
                    line[position] += totals[picked.get(position)][lane] - owed[lane];
                }
            }
        }
        Ok(())
    }

    /// Z' r for each r in `vectors`, as vectors x columns.
    pub fn correlate(&self, vectors: ArrayView2<f64>, workers: &Workers) -> Result<Array2<f64>> {
        if let (Design::Dense(Dense::F64(_)), Pick::Span { .. }) = (self.design, self.pick)
            && let (1, Some(vector)) = (vectors.nrows(), vectors.as_slice())
            && let (Some(center), Some(factor)) = (self.center, self.factor)
        {
            // One vector does not repay a centred copy of each tile.
            let raw = Self { center: None, factor: None, ..*self };
            let sums = dense_sums(raw, &self.pick.gather(center), vector, vector, workers)?;
            return Ok(&sums.slice(s![..1, ..]) * &aview1(&self.pick.gather(factor)));
        }
        let Design::Sparse(sparse) = self.design else {
            return self.reduce_tiles(
                vectors.nrows(),
                workers,
                |tile, rows, _, out| add_product(out, vectors.slice(s![.., rows]), tile),
                |mut total, part| total += &part,
            );
        };
        let (vectors, mut out) =
            (vectors.as_standard_layout(), zero_matrix(vectors.nrows(), self.count())?);
        for (vectors, out) in
            vectors.axis_chunks_iter(Axis(0), LANES).zip(out.axis_chunks_iter_mut(Axis(0), LANES))
        {
            match vectors.nrows() {
                1 => self.correlate_lanes::<1>(sparse, vectors, out, workers)?,
                2..=4 => self.correlate_lanes::<4>(sparse, vectors, out, workers)?,
                _ => self.correlate_lanes::<LANES>(sparse, vectors, out, workers)?,
            }
        }
        Ok(out)
    }

    fn correlate_lanes<const N: usize>(
        &self,
        sparse: Sparse,
        vectors: ArrayView2<f64>,
        out: ArrayViewMut2<f64>,
        workers: &Workers,
    ) -> Result<()> {
        let line = |lane: usize| {
            vectors
                .index_axis_move(Axis(0), lane.min(vectors.nrows() - 1))
                .to_slice()
                .expect("made contiguous")
        };
        let mut interleaved;
        let flat = if N == 1 {
            line(0)
        } else {
            interleaved = Aligned::zeros(sparse.n_rows * N)?;
            interleave::<N>(std::array::from_fn(line), interleaved.as_chunks_mut().0);
            &interleaved
        };
        let by_row = flat.as_chunks::<N>().0;
        let totals: Vec<f64> = (0..vectors.nrows()).map(line).map(sum).collect();
        let run = |(strip, mut out): (Range<usize>, ArrayViewMut2<f64>)| {
            let mut filled = Filled::default();
            vectorized(
                #[inline(always)]
                || {
                    for (k, position) in strip.enumerate() {
                        let Entries { rows, values, center, factor } =
                            self.entries(sparse, position, &mut filled);
                        let mut sums = [0.0; N];
                        if N == 1 {
                            sums[0] = sparse_dot(rows, values, flat);
                        } else {
                            for (&row, value) in rows.iter().zip(values) {
                                let lanes = &by_row[row as usize];
                                sums = each(|lane| sums[lane] + value * lanes[lane]);
                            }
                        }
                        for (lane, total) in totals.iter().enumerate() {
                            out[[lane, k]] = (sums[lane] - center * total) * factor;
                        }
                    }
                },
            );
            Ok(())
        };
        workers.fold(blocks(out, self.sparse_strips()), 3 * self.work(N), run, |()| ())
    }

    /// Z' r for each b in `coefs`, in one reading of Z. `respond` turns Z b on some rows into r in
    /// place, and adds to N totals for each b. Every r is kept in `residuals`, if that has rows.
    pub fn correlate_responses<const N: usize>(
        &self,
        coefs: ArrayView2<f64>,
        mut residuals: ArrayViewMut2<f64>,
        workers: &Workers,
        respond: impl Fn(usize, Range<usize>, &mut [f64]) -> [f64; N] + Sync,
    ) -> Result<(Array2<f64>, Vec<[f64; N]>)> {
        let (vectors, n_rows) = (coefs.nrows(), self.n_rows());
        let add = |totals: &mut [f64; N], more: [f64; N]| (0..N).for_each(|i| totals[i] += more[i]);
        let respond_all = |block: &mut Array2<f64>, rows: Range<usize>, totals: &mut [[f64; N]]| {
            for (vector, line) in block.rows_mut().into_iter().enumerate() {
                let line = &mut line.into_slice().expect("made contiguous")[..rows.len()];
                add(&mut totals[vector], respond(vector, rows.clone(), line));
            }
        };
        let mut totals = vec![[0.0; N]; vectors];
        if let Design::Sparse(_) = self.design {
            let mut block = zero_matrix(vectors, n_rows)?;
            self.add_predictions(coefs, (0..n_rows).into(), block.view_mut(), workers)?;
            respond_all(&mut block, 0..n_rows, &mut totals);
            let kept = block.slice(s![..residuals.nrows(), ..]);
            residuals.assign(&kept);
            return Ok((self.correlate(block.view(), workers)?, totals));
        }
        let all = Self { pick: (0..self.design.shape().1).into(), ..*self };
        if let Pick::List(list) = self.pick
            && self.is_row_major()
            && 2 * list.len() >= all.count()
        {
            // Whole rows cost less than picking half of each.
            let mut spread = zero_matrix(vectors, all.count())?;
            list.iter()
                .zip(coefs.columns())
                .for_each(|(&j, coef)| spread.column_mut(j).assign(&coef));
            let (gradient, totals) =
                all.correlate_responses(spread.view(), residuals, workers, respond)?;
            return Ok((gradient.select(Axis(1), list), totals));
        }
        // Hundreds of packed columns outgrow the cache in any case, and long runs stream best.
        let streams = !self.is_row_major() && self.center.is_none() && self.count() > 400;
        let height = if streams { 2048 } else { (2 * TILE / self.count().max(1)).clamp(256, 2048) };
        let run = |(chunk, mut kept): (Range<usize>, ArrayViewMut2<f64>)| {
            let (mut gradient, mut totals) =
                (zero_matrix(vectors, self.count())?, vec![[0.0; N]; vectors]);
            let (mut block, mut buffer) =
                (zero_matrix(vectors, chunk.len().min(height + 16))?, Aligned::default());
            for within in split(0..chunk.len(), height) {
                let rows = chunk.start + within.start..chunk.start + within.end;
                let tile = self.tile(rows.clone().into(), &mut buffer)?;
                block.fill(0.0);
                add_product(block.slice_mut(s![.., ..rows.len()]), coefs, tile.t());
                respond_all(&mut block, rows.clone(), &mut totals);
                add_product(gradient.view_mut(), block.slice(s![.., ..rows.len()]), tile);
                let count = kept.nrows();
                kept.slice_mut(s![.., within]).assign(&block.slice(s![..count, ..rows.len()]));
            }
            Ok((gradient, totals))
        };
        let tasks = blocks(residuals, split(0..n_rows, height.max(TASK / (self.count() + 16))));
        let mut gradient = zero_matrix(vectors, self.count())?;
        workers.fold(tasks, self.work(vectors), run, |(part, part_totals)| {
            gradient += &part;
            totals.iter_mut().zip(part_totals).for_each(|(totals, more)| add(totals, more));
        })?;
        Ok((gradient, totals))
    }
}
