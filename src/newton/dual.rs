//! The exact Newton step for an elastic net with more terms than rows.
//!
//! With U the centred support times the root weights and D the L2 weights, the Woodbury identity
//! turns the support's system into one with a row for each row of X:
//!
//! ```text
//! (D + U'U)^-1 = D^-1 - D^-1 U' (I + U D^-1 U')^-1 U D^-1
//! ```
//!
//! D is proportional to alpha, and weights and centring can be applied last. So the costly part,
//! X D^-1 X', changes only as terms enter and leave.

use ndarray::{Array2, Axis, aview_mut1};

use super::line::take_step;
use crate::descent::Iterate;
use crate::design::WorkingSet;
use crate::error::Result;
use crate::linalg::{add_lower_gram, axpy, dot, solve_definite, sum, vectorized};
use crate::memory::zero_matrix;
use crate::parallel::Workers;
use crate::penalty::Term;
use crate::quadratic::Quadratic;

/// Columns added to the kernel in one product.
const GROUP: usize = 128;
/// A term with no L2 part is given this share of the largest. The next step mends the difference.
const LEAST_RIDGE: f64 = 1e-6;

/// The rows of the quadratic. A weight of zero stays zero.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub working: &'a WorkingSet<'a>,
    pub weights: &'a [f64],
    pub is_centered: bool,
}

impl Rows<'_> {
    /// What gives a vector's mean, as a factor of its weighted sum.
    fn averager(&self) -> f64 {
        if self.is_centered { sum(self.weights).recip() } else { 0.0 }
    }
}

/// The diagonal of D.
pub(super) fn ridges(terms: &[Term]) -> impl Iterator<Item = f64> {
    let least = LEAST_RIDGE * terms.iter().map(|term| term.l2).fold(0.0, f64::max);
    terms.iter().map(move |term| if term.l2 > 0.0 { term.l2 } else { least })
}

#[derive(Default)]
pub struct Dual {
    /// alpha X D^-1 X', in its upper triangle.
    kernel: Array2<f64>,
    /// alpha (I + U D^-1 U') likewise, and then its factor.
    system: Array2<f64>,
    /// alpha / D for the working columns that are in the kernel, and else zero.
    shares: Vec<f64>,
}

impl Dual {
    /// Follows a working set that is about to keep only these increasing positions.
    pub fn renumber(&mut self, kept: &[usize], rows: Rows, workers: &Workers) -> Result<()> {
        let is_gone = |&j: &usize| self.shares[j] > 0.0 && kept.binary_search(&j).is_err();
        let gone: Vec<usize> = (0..self.shares.len()).filter(is_gone).collect();
        self.add_columns(&gone, -1.0, rows, workers)?;
        self.shares = kept.iter().map_while(|&j| self.shares.get(j).copied()).collect();
        Ok(())
    }

    fn add_columns(
        &mut self,
        columns: &[usize],
        sign: f64,
        rows: Rows,
        workers: &Workers,
    ) -> Result<()> {
        for group in columns.chunks(GROUP) {
            workers.check()?;
            let mut block = zero_matrix(group.len(), rows.weights.len())?;
            for (&j, line) in group.iter().zip(block.rows_mut()) {
                let line = line.into_slice().expect("made contiguous");
                rows.working.add_column(j, self.shares[j].sqrt(), line);
                // A row with no weight may hold anything.
                for (value, &weight) in line.iter_mut().zip(rows.weights) {
                    *value = if weight > 0.0 { *value } else { 0.0 };
                }
            }
            add_lower_gram(self.kernel.view_mut().reversed_axes(), block.view(), sign);
        }
        Ok(())
    }

    /// Makes the kernel that of the free coefficients.
    pub(super) fn follow(
        &mut self,
        terms: &[Term],
        coef: &[f64],
        alpha: f64,
        rows: Rows,
        workers: &Workers,
    ) -> Result<()> {
        if self.kernel.is_empty() {
            let size = rows.weights.len();
            (self.kernel, self.system) = (zero_matrix(size, size)?, zero_matrix(size, size)?);
        }
        self.shares.resize(terms.len(), 0.0);
        let (mut entering, mut leaving) = (Vec::new(), Vec::new());
        for (j, ridge) in ridges(terms).enumerate() {
            match (terms[j].is_free(coef[j]), self.shares[j] > 0.0) {
                (true, false) => {
                    self.shares[j] = alpha / ridge;
                    entering.push(j);
                }
                (false, true) => leaving.push(j),
                _ => {}
            }
        }
        self.add_columns(&entering, 1.0, rows, workers)?;
        self.add_columns(&leaving, -1.0, rows, workers)?;
        leaving.iter().for_each(|&j| self.shares[j] = 0.0);
        Ok(())
    }

    /// With q the kernel's row means and c theirs, centring subtracts q_i + q_k - c.
    fn write_system(&mut self, alpha: f64, roots: &[f64], rows: Rows) {
        let (size, weights, averager) = (roots.len(), rows.weights, rows.averager());
        let kernel = self.kernel.as_slice().expect("made contiguous").chunks(size);
        let mut means = vec![0.0; size];
        for (i, line) in kernel.clone().enumerate() {
            means[i] += averager * dot(&line[i..], &weights[i..]);
            axpy(&mut means[i + 1..], averager * weights[i], &line[i + 1..]);
        }
        let overall = averager * dot(&means, weights);
        let system = self.system.as_slice_mut().expect("made contiguous").chunks_mut(size);
        vectorized(
            #[inline(always)]
            || {
                for (i, (out, line)) in system.zip(kernel).enumerate() {
                    let (level, root) = (means[i] - overall, roots[i]);
                    let entries = line[i..].iter().zip(&means[i..]).zip(&roots[i..]);
                    for (out, ((entry, mean), other)) in out[i..].iter_mut().zip(entries) {
                        *out = (entry - level - mean) * root * other;
                    }
                    out[i] += alpha;
                }
            },
        );
    }

    /// Centres a vector, and applies R system^-1 R for the root weights R. The result is a state
    /// of residual updates, which ends with its sum.
    pub(super) fn solve(&mut self, vector: &[f64], alpha: f64, rows: Rows) -> Option<Vec<f64>> {
        let roots: Vec<f64> = rows.weights.iter().map(|weight| weight.sqrt()).collect();
        let mean = rows.averager() * dot(vector, rows.weights);
        let mut state: Vec<f64> =
            vector.iter().zip(&roots).map(|(value, root)| (value - mean) * root).collect();
        self.write_system(alpha, &roots, rows);
        solve_definite(&mut self.system, aview_mut1(&mut state).insert_axis(Axis(0))).ok()?;
        state.iter_mut().zip(&roots).for_each(|(value, root)| *value *= root);
        state.push(sum(&state));
        Some(state)
    }

    /// Does nothing if the L2 part is too weak for the system to be solved.
    pub fn step(
        &mut self,
        quadratic: &impl Quadratic,
        at: &mut Iterate,
        alpha: f64,
        rows: Rows,
        workers: &Workers,
    ) -> Result<()> {
        self.follow(at.terms, at.coef, alpha, rows, workers)?;
        let support: Vec<usize> = (0..at.terms.len()).filter(|&j| self.shares[j] > 0.0).collect();
        let mut vector = vec![0.0; rows.weights.len()];
        let descent = |&j: &usize| {
            let [descent] = at.descents(quadratic, j);
            rows.working.add_column(j, descent * self.shares[j], &mut vector);
            descent
        };
        let rhs: Vec<f64> = support.iter().map(descent).collect();
        let Some(state) = self.solve(&vector, alpha, rows) else { return Ok(()) };
        // Going backwards starts with the columns that are still in cache.
        let mut direction = vec![0.0; support.len()];
        for ((out, &j), rhs) in direction.iter_mut().zip(&support).zip(&rhs).rev() {
            *out = (rhs - quadratic.correlations(&state, j)[0]) * self.shares[j] / alpha;
        }
        if direction.iter().all(|step| step.is_finite()) {
            take_step(quadratic, at, &support, &rhs, &direction)?;
        }
        Ok(())
    }
}
