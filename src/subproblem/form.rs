//! Choosing the form of the quadratic, and keeping it in step with the columns and weights.

use ndarray::s;

use super::cost::{Costs, sweeps_to_rounding};
use super::{Form, Point, Subproblem};
use crate::design::SparseGram;
use crate::error::Result;
use crate::linalg::{axpy, sum};
use crate::newton::{Dual, Factored, Rows};
use crate::parallel::Workers;
use crate::quadratic::{Gram, ResidualColumns};

/// The least curvature of a column, relative to the total weight.
const FLATTEST: f64 = 1e-14;
/// Rough sweeps that leave violations under this share of alpha may be worth continuing.
const QUICK: f64 = 0.1;

impl Subproblem<'_> {
    /// Takes all of the sparse columns at once, as a `SparseGram`.
    pub fn multiply_all(&mut self, workers: &Workers) -> Result<()> {
        let working = self.working.as_mut().expect("only problems with rows have columns");
        working.change(&[], &(0..working.all().count()).collect::<Vec<_>>(), workers)?;
        let gram = SparseGram::new(working.columns(), &self.weights, workers)?;
        self.costs = Costs::new(working, false).with_sparse_gram(gram.stored());
        (self.form, self.is_whole) = (Form::SparseGram(ResidualColumns::default(), gram), true);
        self.extend(workers)
    }

    pub fn reweight(&mut self, weights: Vec<f64>, workers: &Workers) -> Result<()> {
        self.store_weights(weights);
        let Form::Residual(columns, _) = &mut self.form else { return self.rebuild(true, workers) };
        (*columns, self.means) = Default::default();
        self.extend(workers)
    }

    /// Keeps the columns at the increasing positions `kept`, then appends the columns `added`.
    /// A few rough sweeps do not repay a Gram matrix.
    pub fn focus(
        &mut self,
        kept: &[usize],
        added: &[usize],
        is_rough: bool,
        points: &[Point],
        workers: &Workers,
    ) -> Result<()> {
        let Some(working) = self.working.as_mut().filter(|_| !self.is_whole) else { return Ok(()) };
        if let Form::Residual(_, dual) = &mut self.form {
            let rows = Rows { working, weights: &self.weights, is_centered: self.fit_intercept };
            dual.renumber(kept, rows, workers)?;
        }
        working.change(kept, added, workers)?;
        let was_rough = std::mem::replace(&mut self.is_rough, is_rough);
        self.costs = Costs::new(working, is_rough);
        let select = |values: &[f64]| kept.iter().map(|&position| values[position]).collect();
        self.means = select(&self.means);
        let Costs { sweep, gram_setup, gram_solve, .. } = self.costs;
        // After rough rounds there is no Gram matrix yet, and a few alphas may not repay one.
        let sweeps = sweeps_to_rounding(working).unwrap_or(self.expected_sweeps);
        let were_quick =
            points.last().is_some_and(|point| point.certificate.relative_violation < QUICK);
        let is_dear = was_rough && were_quick && gram_setup > self.alphas * sweeps * sweep;
        let with_gram = match self.form {
            Form::Residual(..) if !was_rough => sweep == f64::INFINITY,
            _ => {
                gram_solve <= 2.0 * self.expected_sweeps * sweep
                    && gram_solve <= self.dual_cost()
                    && gram_solve.is_finite()
                    && !is_dear
            }
        };
        if let Some(working) = self.working.as_mut().filter(|_| !with_gram) {
            working.prepare_sweeps()?;
        }
        match &mut self.form {
            Form::Gram(gram, newton) if with_gram && !self.has_learned => {
                gram.retain(kept);
                newton.renumber(kept);
            }
            Form::Residual(columns, _) if !with_gram => {
                *columns = ResidualColumns {
                    means: select(&columns.means),
                    curvatures: select(&columns.curvatures),
                };
            }
            _ => return self.rebuild(with_gram, workers),
        }
        self.extend(workers)
    }

    pub(super) fn rebuild(&mut self, with_gram: bool, workers: &Workers) -> Result<()> {
        self.means.clear();
        (self.total_weight, self.has_learned) = (sum(&self.weights), false);
        self.form = match with_gram {
            true => Form::Gram(Gram::default(), Factored::default()),
            false => Form::Residual(ResidualColumns::default(), Dual::default()),
        };
        self.extend(workers)
    }

    /// Brings the quadratic up to date with the working set's new columns.
    fn extend(&mut self, workers: &Workers) -> Result<()> {
        let working = self.working.as_ref().expect("only problems with rows change");
        let (columns, total) = (working.columns(), self.total_weight);
        let (old, size) = (self.means.len(), columns.count());
        let mean_of = |sum: f64| if self.fit_intercept { sum / total } else { 0.0 };
        match &mut self.form {
            Form::Gram(..) if old == size => {}
            Form::Gram(gram, _) => {
                let mut rows = columns.gram(
                    old,
                    None,
                    (0..columns.n_rows()).into(),
                    &self.weights,
                    workers,
                )?;
                self.means.extend(rows.slice(s![-1, old..size]).iter().copied().map(mean_of));
                for (j, row) in (old..size).zip(rows.rows_mut()) {
                    let row = &mut row.into_slice().expect("made contiguous")[..size];
                    axpy(row, -total * self.means[j], &self.means);
                    row[j] = row[j].max(FLATTEST * total);
                }
                match old {
                    0 => *gram = Gram::owned(rows, size),
                    _ => gram.extend(rows.slice(s![..-1, ..-1]))?,
                }
            }
            Form::Residual(columns, _) | Form::SparseGram(columns, _) => {
                for j in old..size {
                    let (first, second) = working.sums(j, &self.weights);
                    columns.means.push(mean_of(first));
                    columns
                        .curvatures
                        .push((second - first * mean_of(first)).max(FLATTEST * total));
                    self.means.push(mean_of(first) - working.center_owed(j));
                }
            }
        }
        Ok(())
    }
}
