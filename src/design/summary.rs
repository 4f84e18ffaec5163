//! Each column's mean, deviation and covariance with a target, in one pass.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, Zip, s};

use super::sparse::Filled;
use super::{Columns, Design, Pick, Sparse};
use crate::error::Result;
use crate::linalg::{WIDEST, each, larger, run_at, sums_about, vectorized};
use crate::memory::{prefetch, zero_matrix};
use crate::parallel::Workers;

/// Rows averaged for an origin.
const SAMPLE: usize = 8;

/// With d = x - origin: the sums of w d, w d^2 and w d t, and the largest |d| where w > 0.
type Sums = [f64; 4];

pub struct Summary {
    /// The mean is `origin + shift`, which keeps its digits far from zero.
    pub origin: Vec<f64>,
    pub shift: Vec<f64>,
    /// Zero exactly when the column is constant on the rows of positive weight.
    pub deviation: Vec<f64>,
    /// The weighted sum of `(x - mean) * target`.
    pub covariance: Vec<f64>,
    /// The largest distance from the origin.
    pub reach: Vec<f64>,
}

#[inline(always)]
fn accumulate(sums: Sums, d: f64, weight: f64, target: f64) -> Sums {
    let weighted = weight * d;
    let distance = d.abs() * f64::from(weight > 0.0);
    [
        sums[0] + weighted,
        sums[1] + weighted * d,
        sums[2] + weighted * target,
        larger(sums[3], distance),
    ]
}

#[inline(always)]
fn join(a: Sums, b: Sums) -> Sums {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2], larger(a[3], b[3])]
}

/// Adds `N` rows, each `stride` after the last, while asking for the next `N`.
#[inline(always)]
fn add_rows<const N: usize>(
    sums: &mut [&mut [f64]; 4],
    rows: [&[f64]; N],
    stride: isize,
    origin: &[f64],
    weights: &[f64],
    target: &[f64],
) {
    let (weights, target) = (each::<N>(|i| weights[i]), each::<N>(|i| target[i]));
    let whole = origin.len() / WIDEST * WIDEST;
    for first in (0..whole).step_by(WIDEST) {
        for row in rows {
            prefetch(row[first..].as_ptr().wrapping_offset(N as isize * stride));
        }
        add_block::<N, WIDEST>(sums, rows, first, origin, weights, target);
    }
    for first in whole..origin.len() {
        add_block::<N, 1>(sums, rows, first, origin, weights, target);
    }
}

#[inline(always)]
fn add_block<const N: usize, const WIDTH: usize>(
    sums: &mut [&mut [f64]; 4],
    rows: [&[f64]; N],
    first: usize,
    origin: &[f64],
    weights: [f64; N],
    target: [f64; N],
) {
    let origin = run_at::<WIDTH>(origin, first);
    let [mut a, mut b, mut c, mut d]: [[f64; WIDTH]; 4] = [
        run_at(sums[0], first),
        run_at(sums[1], first),
        run_at(sums[2], first),
        run_at(sums[3], first),
    ];
    for i in 0..N {
        let values = run_at::<WIDTH>(rows[i], first);
        for j in 0..WIDTH {
            [a[j], b[j], c[j], d[j]] =
                accumulate([a[j], b[j], c[j], d[j]], values[j] - origin[j], weights[i], target[i]);
        }
    }
    for (out, run) in sums.iter_mut().zip([a, b, c, d]) {
        out[first..first + WIDTH].copy_from_slice(&run);
    }
}

#[inline(always)]
fn add_tile(
    tile: ArrayView2<f64>,
    origin: &[f64],
    weights: &[f64],
    target: &[f64],
    mut out: ArrayViewMut2<f64>,
) {
    const CONTIGUOUS: &str = "tiles and their sums are contiguous along one axis";
    let mut lines = out.rows_mut().into_iter().map(|line| line.into_slice().expect(CONTIGUOUS));
    let [a, b, c, d] = [(); 4].map(|()| lines.next().expect("there are four sums"));
    if tile.column(0).as_slice().is_some() && tile.nrows() > 1 {
        for (j, column) in tile.columns().into_iter().enumerate() {
            let sums = sums_about(column.as_slice().expect(CONTIGUOUS), origin[j], weights, target);
            [a[j], b[j], c[j], d[j]] = join([a[j], b[j], c[j], d[j]], sums);
        }
        return;
    }
    let row = |i: usize| tile.row(i).to_slice().expect(CONTIGUOUS);
    let (whole, stride, mut sums) = (tile.nrows() / 4 * 4, tile.strides()[0], [a, b, c, d]);
    for i in (0..whole).step_by(4) {
        let rows = [row(i), row(i + 1), row(i + 2), row(i + 3)];
        add_rows(&mut sums, rows, stride, origin, &weights[i..], &target[i..]);
    }
    for i in whole..tile.nrows() {
        add_rows(&mut sums, [row(i)], stride, origin, &weights[i..], &target[i..]);
    }
}

/// The heaviest of `rows`, and a few more spread evenly.
fn sample_rows(rows: Pick, weights: &[f64]) -> Vec<usize> {
    let all = (0..rows.count()).map(|position| rows.get(position));
    let heaviest =
        all.clone().reduce(|best, row| if weights[row] > weights[best] { row } else { best });
    let step = rows.count().div_ceil(SAMPLE).max(1);
    heaviest
        .into_iter()
        .chain((1..rows.count()).step_by(step).map(|position| rows.get(position)))
        .collect()
}

/// The weighted mean of a sample, exactly its first value where all are equal.
fn sample_mean(sample: &[usize], weights: &[f64], value: impl Fn(usize) -> f64) -> f64 {
    let total: f64 = sample.iter().map(|&row| weights[row]).sum();
    let offsets = sample.iter().enumerate().map(|(k, &row)| weights[row] * (value(k) - value(0)));
    value(0) + offsets.sum::<f64>() / total
}

impl Columns<'_> {
    /// For dense columns, values near their means from which to measure.
    pub fn origins(&self, rows: Pick, weights: &[f64]) -> Result<Vec<f64>> {
        let sample = sample_rows(rows, weights);
        let mut values = zero_matrix(sample.len(), self.count())?;
        self.write(Pick::List(&sample), None, values.view_mut());
        Ok((0..self.count()).map(|j| sample_mean(&sample, weights, |k| values[[k, j]])).collect())
    }
}

impl Summary {
    /// `weights` sum to 1.
    pub fn new(design: Design, weights: &[f64], target: &[f64], workers: &Workers) -> Result<Self> {
        let (origin, sums) = match design {
            Design::Dense(_) => {
                let columns = Columns::raw(design);
                let origin = columns.origins((0..columns.n_rows()).into(), weights)?;
                let sums = dense_sums(columns, &origin, weights, target, workers)?;
                (origin, sums)
            }
            Design::Sparse(sparse) => sparse_sums(sparse, weights, target, workers)?,
        };
        let target_mean = crate::linalg::dot(weights, target);
        let [first, second, cross, reach] = [0, 1, 2, 3].map(|line| sums.row(line));
        let deviation = Zip::from(first).and(second).and(reach);
        Ok(Self {
            origin,
            shift: first.to_vec(),
            deviation: deviation
                .map_collect(|&first, &second, &reach| Self::deviation(first, second, reach > 0.0))
                .to_vec(),
            covariance: (&cross - &(&first * target_mean)).to_vec(),
            reach: reach.to_vec(),
        })
    }

    /// From the weighted sums of d and d^2. Underflow never makes a column look constant.
    pub fn deviation(first: f64, second: f64, varies: bool) -> f64 {
        let variance = second - first * first;
        if variance <= 0.0 { if varies { f64::MIN_POSITIVE } else { 0.0 } } else { variance.sqrt() }
    }
}

/// The `Sums` of each column, as four rows.
pub(super) fn dense_sums(
    columns: Columns,
    origin: &[f64],
    weights: &[f64],
    target: &[f64],
    workers: &Workers,
) -> Result<Array2<f64>> {
    columns.reduce_tiles(
        4,
        workers,
        |tile, rows, first, out| {
            let origin = &origin[first..first + tile.ncols()];
            vectorized(
                #[inline(always)]
                || add_tile(tile, origin, &weights[rows.clone()], &target[rows], out),
            );
        },
        |total, part| {
            let (mut sums, mut reach) = total.split_at(Axis(0), 3);
            sums += &part.slice(s![..3, ..]);
            reach.zip_mut_with(&part.slice(s![3.., ..]), |most, &other| *most = most.max(other));
        },
    )
}

fn sparse_sums(
    sparse: Sparse,
    weights: &[f64],
    target: &[f64],
    workers: &Workers,
) -> Result<(Vec<f64>, Array2<f64>)> {
    let columns = Columns::raw(Design::Sparse(sparse));
    let sample = sample_rows((0..sparse.n_rows).into(), weights);
    let summarize = |column: usize, filled: &mut Filled| {
        let (rows, values) = sparse.column(column);
        let (mut sums, mut stored_weight) = ([0.0; 4], 0.0);
        for (&row, &value) in rows.iter().zip(values) {
            sums = accumulate(sums, value, weights[row as usize], target[row as usize]);
            stored_weight += weights[row as usize];
        }
        // With half of the weight on zeros, zero is a safe origin.
        if stored_weight <= 0.5 {
            return (0.0, sums);
        }
        let stored_at =
            |k: usize| rows.binary_search(&(sample[k] as u32)).map_or(0.0, |at| values[at]);
        let origin = sample_mean(&sample, weights, stored_at);
        (origin, sums_about(filled.fill(sparse, column, origin).1, 0.0, weights, target))
    };
    let run = |strip: std::ops::Range<usize>| {
        let mut filled = Filled::default();
        Ok(strip.map(|column| summarize(column, &mut filled)).collect::<Vec<_>>())
    };
    let (mut origin, mut sums) =
        (Vec::with_capacity(columns.count()), zero_matrix(4, columns.count())?);
    workers.fold(columns.sparse_strips(), 4 * columns.stored(), run, |strip| {
        for (column_origin, column_sums) in strip {
            (0..4).for_each(|line| sums[[line, origin.len()]] = column_sums[line]);
            origin.push(column_origin);
        }
    })?;
    Ok((origin, sums))
}
