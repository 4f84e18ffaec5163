//! Kernels on slices.

use pulp::Simd;

use super::dispatch::{arch, vectorized};
use crate::memory::prefetch;

/// `a.max(b)` as one instruction. A NaN in `b` is ignored.
#[inline(always)]
pub fn larger(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}

/// `array::from_fn`, but always inlined, so that it takes the vector instructions of its caller.
#[inline(always)]
pub fn each<const N: usize>(value: impl Fn(usize) -> f64) -> [f64; N] {
    let mut values = [0.0; N];
    for (lane, out) in values.iter_mut().enumerate() {
        *out = value(lane);
    }
    values
}

/// The `N` values from `first` on.
#[inline(always)]
pub fn run_at<const N: usize>(values: &[f64], first: usize) -> [f64; N] {
    *values[first..].first_chunk().expect("within the slice")
}

/// Fills `out` with an element of each vector in turn.
pub fn interleave<const N: usize>(vectors: [&[f64]; N], out: &mut [[f64; N]]) {
    let vectors = vectors.map(|vector| &vector[..out.len()]);
    out.iter_mut().enumerate().for_each(|(i, lanes)| *lanes = each(|lane| vectors[lane][i]));
}

#[pulp::with_simd(dot = arch())]
#[inline(always)]
pub fn dot_with<'a, S: Simd>(simd: S, a: &'a [f64], b: &'a [f64]) -> f64 {
    let (a, a_tail) = S::as_simd_f64s(a);
    let (b, b_tail) = S::as_simd_f64s(b);
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [simd.splat_f64s(0.0); 4];
    for (x, y) in a_blocks.iter().zip(b_blocks) {
        for i in 0..4 {
            sums[i] = simd.mul_add_e_f64s(x[i], y[i], sums[i]);
        }
    }
    for (&x, &y) in a_rest.iter().zip(b_rest) {
        sums[0] = simd.mul_add_e_f64s(x, y, sums[0]);
    }
    let pairs = (simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3]));
    let mut total = simd.reduce_sum_f64s(simd.add_f64s(pairs.0, pairs.1));
    for (x, y) in a_tail.iter().zip(b_tail) {
        total += x * y;
    }
    total
}

/// The dot products of `x` with the first `x.len()` elements of four rows.
#[inline(always)]
pub(super) fn dot_four<S: Simd>(simd: S, rows: [&[f64]; 4], x: &[f64]) -> [f64; 4] {
    let (head, tail) = S::as_simd_f64s(x);
    let [a, b, c, d] = [0, 1, 2, 3];
    let vectors = [
        &S::as_simd_f64s(rows[a]).0[..head.len()],
        &S::as_simd_f64s(rows[b]).0[..head.len()],
        &S::as_simd_f64s(rows[c]).0[..head.len()],
        &S::as_simd_f64s(rows[d]).0[..head.len()],
    ];
    let mut sums = [simd.splat_f64s(0.0); 4];
    for i in 0..head.len() {
        for r in 0..4 {
            sums[r] = simd.mul_add_e_f64s(vectors[r][i], head[i], sums[r]);
        }
    }
    let mut totals = [0.0; 4];
    for r in 0..4 {
        totals[r] = simd.reduce_sum_f64s(sums[r]);
        for (value, entry) in tail.iter().zip(&rows[r][x.len() - tail.len()..]) {
            totals[r] += value * entry;
        }
    }
    totals
}

/// The dot product of each of four vectors with each of three.
#[pulp::with_simd(dot_block = arch())]
#[inline(always)]
pub(super) fn dot_block_with<'a, S: Simd>(
    simd: S,
    left: [&'a [f64]; 4],
    right: [&'a [f64]; 3],
) -> [[f64; 3]; 4] {
    let (len, count) = (left[0].len(), left[0].len() / S::F64_LANES);
    let whole = |values: &'a [f64]| &S::as_simd_f64s(values).0[..count];
    let (a, b) = (
        [whole(left[0]), whole(left[1]), whole(left[2]), whole(left[3])],
        [whole(right[0]), whole(right[1]), whole(right[2])],
    );
    let mut sums = [[simd.splat_f64s(0.0); 3]; 4];
    for k in 0..count {
        for i in 0..4 {
            for j in 0..3 {
                sums[i][j] = simd.mul_add_e_f64s(a[i][k], b[j][k], sums[i][j]);
            }
        }
    }
    let mut totals = [[0.0; 3]; 4];
    for i in 0..4 {
        for j in 0..3 {
            totals[i][j] = simd.reduce_sum_f64s(sums[i][j]);
        }
    }
    for k in count * S::F64_LANES..len {
        (0..4).for_each(|i| (0..3).for_each(|j| totals[i][j] += left[i][k] * right[j][k]));
    }
    totals
}

/// `out += sum of weight * row`, over the first `out.len()` elements of each row.
#[inline(always)]
pub(super) fn add_several<S: Simd, const N: usize>(
    simd: S,
    out: &mut [f64],
    rows: [&[f64]; N],
    weights: [f64; N],
) {
    let len = out.len();
    let (head, tail) = S::as_mut_simd_f64s(out);
    let mut vectors: [&[S::f64s]; N] = [&[]; N];
    let mut splats = [simd.splat_f64s(0.0); N];
    for r in 0..N {
        vectors[r] = &S::as_simd_f64s(rows[r]).0[..head.len()];
        splats[r] = simd.splat_f64s(weights[r]);
    }
    for i in 0..head.len() {
        let mut total = head[i];
        for r in 0..N {
            total = simd.mul_add_e_f64s(vectors[r][i], splats[r], total);
        }
        head[i] = total;
    }
    for (i, total) in (len - tail.len()..).zip(tail) {
        for r in 0..N {
            *total += rows[r][i] * weights[r];
        }
    }
}

/// `out += weight * x`.
#[pulp::with_simd(axpy = arch())]
#[inline(always)]
pub fn axpy_with<'a, S: Simd>(simd: S, out: &'a mut [f64], weight: f64, x: &'a [f64]) {
    add_several(simd, out, [x], [weight]);
}

/// `axpy`, while asking for as many values from beyond the end of `x`.
#[pulp::with_simd(axpy_ahead = arch())]
#[inline(always)]
pub fn axpy_ahead_with<'a, S: Simd>(simd: S, out: &'a mut [f64], weight: f64, x: &'a [f64]) {
    const RUN: usize = 32;
    let ((runs, rest), (x_runs, x_rest)) = (out.as_chunks_mut::<RUN>(), x.as_chunks::<RUN>());
    for (out, run) in runs.iter_mut().zip(x_runs) {
        (0..RUN).step_by(8).for_each(|k| prefetch(run.as_ptr().wrapping_add(x.len() + k)));
        add_several(simd, out, [run], [weight]);
    }
    add_several(simd, rest, [x_rest], [weight]);
}

/// `out += sum of weight * matrix[row]` over `picks`, for a row-major matrix.
#[pulp::with_simd(add_rows = arch())]
#[inline(always)]
pub fn add_rows_with<'a, S: Simd>(
    simd: S,
    out: &'a mut [f64],
    matrix: &'a [f64],
    stride: usize,
    picks: &'a [(usize, f64)],
) {
    let row = |index: usize| &matrix[index * stride..];
    let (groups, rest) = picks.as_chunks::<4>();
    for &[a, b, c, d] in groups {
        add_several(simd, out, [row(a.0), row(b.0), row(c.0), row(d.0)], [a.1, b.1, c.1, d.1]);
    }
    for &(index, weight) in rest {
        add_several(simd, out, [row(index)], [weight]);
    }
}

/// With d = x - origin: the sums of w d, w d^2 and w d t, and the largest |d| where w > 0.
/// Plain loops for this compile to scalar code.
#[pulp::with_simd(sums_about = arch())]
#[inline(always)]
pub fn sums_about_with<'a, S: Simd>(
    simd: S,
    x: &'a [f64],
    origin: f64,
    w: &'a [f64],
    t: &'a [f64],
) -> [f64; 4] {
    const AHEAD: usize = 8192;
    let (zero, origin) = (simd.splat_f64s(0.0), simd.splat_f64s(origin));
    let [mut first, mut second, mut cross, mut reach] = [zero; 4];
    let ((x, x_tail), (w, w_tail), (t, t_tail)) =
        (S::as_simd_f64s(x), S::as_simd_f64s(w), S::as_simd_f64s(t));
    let last = [
        simd.partial_load_f64s(x_tail),
        simd.partial_load_f64s(w_tail),
        simd.partial_load_f64s(t_tail),
    ];
    for i in 0..x.len() + 1 {
        prefetch(x.as_ptr().wrapping_add(i).wrapping_byte_add(AHEAD));
        let [x, w, t] = if i < x.len() { [x[i], w[i], t[i]] } else { last };
        let d = simd.sub_f64s(x, origin);
        let weighted = simd.mul_f64s(w, d);
        first = simd.add_f64s(first, weighted);
        second = simd.mul_add_e_f64s(weighted, d, second);
        cross = simd.mul_add_e_f64s(weighted, t, cross);
        let distance = simd.select_f64s(simd.greater_than_f64s(w, zero), simd.abs_f64s(d), zero);
        reach = simd.max_f64s(distance, reach);
    }
    [
        simd.reduce_sum_f64s(first),
        simd.reduce_sum_f64s(second),
        simd.reduce_sum_f64s(cross),
        simd.reduce_max_f64s(reach),
    ]
}

/// Reduces in sixteen independent lanes, so that the compiler may use vectors.
#[inline(always)]
fn reduce(values: &[f64], combine: impl Fn(f64, f64) -> f64) -> f64 {
    let (blocks, rest) = values.as_chunks::<16>();
    let mut lanes = [0.0; 16];
    for block in blocks {
        for i in 0..16 {
            lanes[i] = combine(lanes[i], block[i]);
        }
    }
    lanes.iter().chain(rest).fold(0.0, |total, &value| combine(total, value))
}

pub fn sum(values: &[f64]) -> f64 {
    vectorized(
        #[inline(always)]
        || reduce(values, |total, value| total + value),
    )
}

pub fn max_abs(values: &[f64]) -> f64 {
    vectorized(
        #[inline(always)]
        || reduce(values, |most, value| larger(most, value.abs())),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_are_exact_on_integers_at_every_length() {
        for len in 0..70 {
            let x: Vec<f64> = (0..len).map(|i| f64::from(i) - 9.0).collect();
            assert_eq!(dot(&x, &x), x.iter().map(|v| v * v).sum::<f64>());
            assert_eq!(sum(&x), x.iter().sum::<f64>());
            assert_eq!(max_abs(&x), x.iter().fold(0.0, |most, v| v.abs().max(most)));
            let power = |k| x.iter().map(|v| 2.0 * (v - 1.0).powi(k)).sum::<f64>();
            let reach = x.iter().fold(0.0, |most, v| (v - 1.0).abs().max(most));
            assert_eq!(
                sums_about(&x, 1.0, &vec![2.0; x.len()], &x),
                [power(1), power(2), power(2) + power(1), reach]
            );
            let mut out = x.clone();
            add_rows(&mut out, &x, 0, &[(0, 1.0), (0, 2.0), (0, 3.0), (0, 4.0), (0, 5.0)]);
            assert_eq!(out, x.iter().map(|v| 16.0 * v).collect::<Vec<_>>());
        }
    }
}
