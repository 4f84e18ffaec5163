//! Weighted means, deviations and correlations: all that a Gaussian fit needs of its rows.

use ndarray::{Array2, ArrayView2, Axis, s};

use crate::design::{Columns, Design, Pick, Summary};
use crate::error::Result;
use crate::linalg::{dot, vectorized};
use crate::memory::{zero_matrix, zeros};
use crate::parallel::Workers;

/// Of the columns of X followed by those of y.
pub struct Moments {
    /// The mean is `origin + shift`, which keeps its digits far from zero.
    pub origin: Vec<f64>,
    pub shift: Vec<f64>,
    pub deviation: Vec<f64>,
    /// Zero in the row and column of a constant.
    pub correlation: Array2<f64>,
}

pub struct MomentsView<'a> {
    pub weight: f64,
    pub origin: &'a [f64],
    pub shift: &'a [f64],
    pub deviation: &'a [f64],
    pub correlation: ArrayView2<'a, f64>,
}

fn inverse(deviation: &f64) -> f64 {
    if *deviation > f64::MIN_POSITIVE { deviation.recip() } else { 0.0 }
}

impl Moments {
    /// One pass over the increasing `rows`, whose `weights` sum to 1.
    pub fn new(
        design: Design,
        targets: Design,
        rows: Pick,
        weights: &[f64],
        workers: &Workers,
    ) -> Result<Self> {
        let (columns, targets) = (Columns::raw(design), Columns::raw(targets));
        // Sparse columns are measured first, so that those far from zero can be told apart.
        let (mut origin, mut unit) = match design {
            Design::Dense(_) => (columns.origins(rows, weights)?, vec![1.0; columns.count()]),
            Design::Sparse(_) => {
                let mut picked = zeros(columns.n_rows())?;
                (0..rows.count())
                    .for_each(|position| picked[rows.get(position)] = weights[rows.get(position)]);
                let summary = Summary::new(design, &picked, &picked, workers)?;
                (
                    summary
                        .origin
                        .iter()
                        .zip(summary.shift)
                        .map(|(origin, shift)| origin + shift)
                        .collect(),
                    summary.deviation,
                )
            }
        };
        let factor: Vec<f64> = unit.iter().map(inverse).collect();
        let target_origin = targets.origins(rows, weights)?;
        let sums = Columns { center: Some(&origin), factor: Some(&factor), ..columns }.gram(
            0,
            Some(Columns { center: Some(&target_origin), ..targets }),
            rows,
            weights,
            workers,
        )?;
        origin.extend(target_origin);
        let count = origin.len();
        unit.resize(count, 1.0);

        let first = sums.slice(s![count, ..count]).to_vec();
        let varies = |j: usize| sums.row(j).iter().any(|&product| product != 0.0);
        let spread: Vec<f64> =
            (0..count).map(|j| Summary::deviation(first[j], sums[[j, j]], varies(j))).collect();
        let per_spread: Vec<f64> = spread.iter().map(inverse).collect();
        // Closing up the rows drops the column of ones without a second matrix.
        let mut values = sums.into_raw_vec_and_offset().0;
        for j in 0..count {
            values.copy_within(j * (count + 1)..j * (count + 1) + count, j * count);
            let (own_mean, own_scale) = (first[j], per_spread[j]);
            for ((entry, mean), scale) in
                values[j * count..].iter_mut().zip(&first).zip(&per_spread)
            {
                *entry = (*entry - own_mean * mean) * (own_scale * scale);
            }
        }
        values.truncate(count * count);
        let deviation = |(&spread, &unit): (&f64, &f64)| {
            if unit == f64::MIN_POSITIVE { unit } else { spread * unit }
        };
        Ok(Self {
            origin,
            shift: first.iter().zip(&unit).map(|(first, unit)| first * unit).collect(),
            deviation: spread.iter().zip(&unit).map(deviation).collect(),
            correlation: Array2::from_shape_vec((count, count), values).expect("truncated above"),
        })
    }

    /// The moments of all the parts' rows together. Only differences of means are multiplied.
    pub fn merge(parts: &[MomentsView], workers: &Workers) -> Result<Self> {
        let heaviest =
            parts.iter().reduce(|best, part| if part.weight > best.weight { part } else { best });
        let base = heaviest.expect("there is a part");
        let (count, total) = (base.origin.len(), parts.iter().map(|part| part.weight).sum::<f64>());
        let shares: Vec<f64> = parts.iter().map(|part| part.weight / total).collect();
        let (mut shift, mut deviation) = (vec![0.0; count], vec![0.0; count]);
        // For each part and column: its deviation and its mean's distance, over the new deviation.
        let (mut within, mut between) =
            (zero_matrix(parts.len(), count)?, zero_matrix(parts.len(), count)?);
        let mut offsets = vec![0.0; parts.len()];
        for j in 0..count {
            for (offset, part) in offsets.iter_mut().zip(parts) {
                *offset = (part.origin[j] - base.origin[j]) + (part.shift[j] - base.shift[j]);
            }
            let mean = dot(&shares, &offsets);
            let distances = (0..parts.len())
                .map(|k| (shares[k].sqrt(), parts[k].deviation[j], offsets[k] - mean));
            shift[j] = base.shift[j] + mean;
            deviation[j] = distances
                .clone()
                .fold(0.0, |norm, (root, own, apart)| (root * own).hypot(root * apart).hypot(norm));
            for (k, (root, own, apart)) in distances.enumerate() {
                within[[k, j]] = root * own * inverse(&deviation[j]);
                between[[k, j]] = root * apart * inverse(&deviation[j]);
            }
        }
        let mut correlation = zero_matrix(count, count)?;
        let run = |(first, mut block): (usize, ndarray::ArrayViewMut2<f64>)| {
            for (j, out) in (first..).zip(block.rows_mut()) {
                let out = out.into_slice().expect("made contiguous");
                for (k, part) in parts.iter().enumerate() {
                    let [own, within, between] =
                        [part.correlation.row(j), within.row(k), between.row(k)]
                            .map(|line| line.to_slice().expect("rows are contiguous"));
                    let (scale, apart) = (within[j], between[j]);
                    vectorized(
                        #[inline(always)]
                        || {
                            for (((out, own), within), between) in
                                out.iter_mut().zip(own).zip(within).zip(between)
                            {
                                *out += own * (scale * within) + apart * between;
                            }
                        },
                    );
                }
            }
            Ok(())
        };
        let tasks = (0..).step_by(64).zip(correlation.axis_chunks_iter_mut(Axis(0), 64)).collect();
        workers.fold(tasks, parts.len() * count * count, run, |()| ())?;
        Ok(Self { origin: base.origin.to_vec(), shift, deviation, correlation })
    }
}
