//! A Cholesky factor L that gains and loses rows.

use pulp::Simd;

use super::dispatch::arch;
use super::vector::{add_several, dot_four, dot_with, each};
use crate::error::Result;
use crate::memory::reserve;

/// Right-hand sides that share one reading of the factor: a few, or enough to hide that reading.
pub const NARROW_PANEL: usize = 8;
pub const WIDE_PANEL: usize = 24;

#[derive(Default)]
pub struct Cholesky {
    /// The rows of L below the diagonal, one after another.
    packed: Vec<f64>,
    inverse_diagonal: Vec<f64>,
}

#[inline(always)]
fn start_of(row: usize) -> usize {
    row * row.saturating_sub(1) / 2
}

impl Cholesky {
    #[inline(always)]
    fn size(&self) -> usize {
        self.inverse_diagonal.len()
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &[f64] {
        &self.packed[start_of(row)..][..row]
    }

    #[inline(always)]
    fn four_rows(&self, first: usize) -> [&[f64]; 4] {
        [self.row(first), self.row(first + 1), self.row(first + 2), self.row(first + 3)]
    }

    pub fn push(&mut self, row: &[f64], squared_pivot: f64) -> Result<()> {
        reserve(&mut self.packed, row.len())?;
        self.packed.extend_from_slice(row);
        self.inverse_diagonal.push(squared_pivot.sqrt().recip());
        Ok(())
    }

    pub fn truncate(&mut self, size: usize) {
        self.packed.truncate(start_of(size));
        self.inverse_diagonal.truncate(size);
    }

    /// Removes a row and column of L L', by rotating that column into the later ones.
    pub fn remove(&mut self, gone: usize) {
        let size = self.size();
        let mut rotations: Vec<(f64, f64)> = Vec::with_capacity(size - gone);
        let mut first = gone + 1;
        while first < size {
            // Each row is a serial chain, so four advance together.
            let count = if first + 4 <= size { 4 } else { 1 };
            let shared = rotations.len();
            let mut carries = [0.0; 4];
            let mut rest = &mut self.packed[start_of(first)..];
            let mut rows: [&mut [f64]; 4] = Default::default();
            for r in 0..count {
                let (row, later) = rest.split_at_mut(first + r);
                (carries[r], rest) = (row[gone], later);
                rows[r] = &mut row[gone + 1..];
            }
            let mut done = 0;
            if count == 4 {
                for (column, &rotation) in rotations.iter().enumerate() {
                    for r in 0..4 {
                        rotate(&mut rows[r][column], &mut carries[r], rotation);
                    }
                }
                done = shared;
            }
            for r in 0..count {
                for (entry, &rotation) in rows[r][done..].iter_mut().zip(&rotations[done..]) {
                    rotate(entry, &mut carries[r], rotation);
                }
                let inverse = &mut self.inverse_diagonal[first + r];
                let tangent = carries[r] * *inverse;
                let cosine = (1.0 + tangent * tangent).sqrt().recip();
                *inverse *= cosine;
                rotations.push((cosine, tangent * cosine));
            }
            first += count;
        }
        for row in gone + 1..size {
            let (from, to) = (start_of(row), start_of(row - 1));
            self.packed.copy_within(from..from + gone, to);
            self.packed.copy_within(from + gone + 1..from + row, to + gone);
        }
        self.inverse_diagonal.remove(gone);
        self.truncate(size - 1);
    }

    /// Solves L x = b in place, given that the first `solved` elements are done.
    pub fn forward(&self, x: &mut [f64], solved: usize) {
        forward(self, x, solved);
    }

    /// Solves L X = B in place, for a row-major panel of either width.
    pub fn forward_panel(&self, panel: &mut [f64], width: usize) {
        forward_panel(self, panel, width);
    }

    /// Solves L' x = b in place.
    pub fn backward(&self, x: &mut [f64]) {
        backward(self, x);
    }

    /// Solves L L' x = b in place.
    pub fn solve(&self, x: &mut [f64]) {
        self.forward(x, 0);
        self.backward(x);
    }
}

#[inline(always)]
fn rotate(entry: &mut f64, carry: &mut f64, (cosine, sine): (f64, f64)) {
    (*entry, *carry) = (cosine * *entry + sine * *carry, cosine * *carry - sine * *entry);
}

#[pulp::with_simd(forward = arch())]
#[inline(always)]
fn forward_with<'a, S: Simd>(simd: S, factor: &'a Cholesky, x: &'a mut [f64], solved: usize) {
    let mut first = solved;
    while first + 4 <= x.len() {
        let rows = factor.four_rows(first);
        let known = dot_four(simd, rows, &x[..first]);
        for r in 0..4 {
            let mut value = x[first + r] - known[r];
            for c in 0..r {
                value -= rows[r][first + c] * x[first + c];
            }
            x[first + r] = value * factor.inverse_diagonal[first + r];
        }
        first += 4;
    }
    for row in first..x.len() {
        x[row] =
            (x[row] - dot_with(simd, factor.row(row), &x[..row])) * factor.inverse_diagonal[row];
    }
}

#[pulp::with_simd(backward = arch())]
#[inline(always)]
fn backward_with<'a, S: Simd>(simd: S, factor: &'a Cholesky, x: &'a mut [f64]) {
    let whole = x.len() / 4 * 4;
    for row in (whole..x.len()).rev() {
        x[row] *= factor.inverse_diagonal[row];
        let weight = -x[row];
        add_several(simd, &mut x[..row], [factor.row(row)], [weight]);
    }
    for group in (0..whole / 4).rev() {
        let first = 4 * group;
        let rows = factor.four_rows(first);
        let mut weights = [0.0; 4];
        for r in (0..4).rev() {
            let mut value = x[first + r];
            for later in r + 1..4 {
                value += rows[later][first + r] * weights[later];
            }
            x[first + r] = value * factor.inverse_diagonal[first + r];
            weights[r] = -x[first + r];
        }
        add_several(simd, &mut x[..first], rows, weights);
    }
}

#[pulp::with_simd(forward_panel = arch())]
#[inline(always)]
fn forward_panel_with<'a, S: Simd>(
    simd: S,
    factor: &'a Cholesky,
    panel: &'a mut [f64],
    width: usize,
) {
    // As many sums as the registers hold.
    match (width == WIDE_PANEL, S::F64_LANES) {
        (true, 8) => forward_blocks::<S, WIDE_PANEL, 8, 3>(simd, factor, panel),
        (true, _) => forward_blocks::<S, WIDE_PANEL, 4, 3>(simd, factor, panel),
        (false, 8) => forward_blocks::<S, NARROW_PANEL, 8, 1>(simd, factor, panel),
        (false, _) => forward_blocks::<S, NARROW_PANEL, 4, 2>(simd, factor, panel),
    }
}

#[inline(always)]
fn forward_blocks<S: Simd, const WIDTH: usize, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    factor: &Cholesky,
    panel: &mut [f64],
) {
    let panel = panel.as_chunks_mut::<WIDTH>().0;
    for first in (0..panel.len()).step_by(ROWS) {
        let (known, rest) = panel.split_at_mut(first);
        let count = rest.len().min(ROWS);
        // A short last group repeats its final row.
        let mut rows: [&[f64]; ROWS] = [&[]; ROWS];
        for (r, row) in rows.iter_mut().enumerate() {
            *row = &factor.row(first + r.min(count - 1))[..first];
        }
        let mut totals = [[0.0; WIDTH]; ROWS];
        for part in (0..WIDTH / S::F64_LANES).step_by(VECTORS) {
            let mut sums = [[simd.splat_f64s(0.0); VECTORS]; ROWS];
            for column in 0..first {
                let solved = &S::as_simd_f64s(&known[column]).0[part..part + VECTORS];
                for r in 0..ROWS {
                    let entry = simd.splat_f64s(rows[r][column]);
                    for v in 0..VECTORS {
                        sums[r][v] = simd.mul_add_e_f64s(entry, solved[v], sums[r][v]);
                    }
                }
            }
            for (total, sums) in totals.iter_mut().zip(sums) {
                S::as_mut_simd_f64s(total).0[part..part + VECTORS].copy_from_slice(&sums);
            }
        }
        for r in 0..count {
            for (c, entry) in factor.row(first + r)[first..].iter().enumerate() {
                totals[r] = each(|lane| totals[r][lane] + entry * rest[c][lane]);
            }
            rest[r] =
                each(|lane| (rest[r][lane] - totals[r][lane]) * factor.inverse_diagonal[first + r]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dot;

    fn entry(i: usize, j: usize) -> f64 {
        0.8_f64.powi(i.abs_diff(j) as i32)
    }

    fn factor_of(members: &[usize]) -> Cholesky {
        let mut factor = Cholesky::default();
        for (count, &j) in members.iter().enumerate() {
            let mut row: Vec<f64> = members[..count].iter().map(|&i| entry(i, j)).collect();
            factor.forward(&mut row, 0);
            factor.push(&row, 1.0 - dot(&row, &row)).unwrap();
        }
        factor
    }

    #[test]
    fn solves_stay_right_as_rows_leave() {
        let mut members: Vec<usize> = (0..23).map(|i| i * 7 % 23).collect();
        let mut factor = factor_of(&members);
        for gone in [0, 21, 9, 3, 17, 1] {
            factor.remove(gone);
            members.remove(gone);
            let truth: Vec<f64> = members.iter().map(|&j| j as f64 - 5.0).collect();
            let product =
                |&i: &usize| members.iter().zip(&truth).map(|(&j, x)| entry(i, j) * x).sum();
            let mut x: Vec<f64> = members.iter().map(product).collect();
            factor.solve(&mut x);
            assert!(x.iter().zip(&truth).all(|(a, b)| (a - b).abs() < 1e-11));
        }
    }

    #[test]
    fn a_panel_equals_single_solves() {
        let factor = factor_of(&(0..14).collect::<Vec<_>>());
        for width in [NARROW_PANEL, WIDE_PANEL] {
            let given: Vec<f64> = (0..14 * width).map(|k| (k * k % 11) as f64).collect();
            let mut panel = given.clone();
            factor.forward_panel(&mut panel, width);
            for lane in 0..width {
                let mut single: Vec<f64> = given.chunks(width).map(|row| row[lane]).collect();
                factor.forward(&mut single, 0);
                assert!(
                    panel.chunks(width).zip(&single).all(|(row, x)| (row[lane] - x).abs() < 1e-12)
                );
            }
        }
    }
}
