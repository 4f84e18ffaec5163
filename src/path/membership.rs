//! Which columns are in the working set.

use super::screening::Forecast;
use super::{Checker, Walk};
use crate::error::Result;
use crate::penalty::Term;
use crate::problem::Stage;

impl Walk<'_, '_> {
    pub(super) fn is_complete(&self) -> bool {
        self.members.len() >= self.movable
    }

    pub(super) fn columns_where(&self, wanted: impl Fn(&Term) -> bool) -> Vec<usize> {
        (0..self.penalty.count()).filter(|&column| wanted(&self.penalty.term(column))).collect()
    }

    /// Adds those of these columns that are not yet members.
    pub(super) fn widen(&mut self, columns: &[usize]) -> Result<()> {
        let is_new = |column: &usize| {
            self.by_column.binary_search_by_key(column, |&position| self.members[position]).is_err()
        };
        let added: Vec<usize> = columns.iter().copied().filter(is_new).collect();
        self.refocus(&(0..self.members.len()).collect::<Vec<_>>(), &added, false)
    }

    fn refocus(&mut self, kept: &[usize], added: &[usize], is_rough: bool) -> Result<()> {
        let stage = match is_rough {
            _ if kept.len() + added.len() >= self.movable => Stage::Complete,
            true => Stage::Rough,
            false => Stage::Screened,
        };
        let is_same_stage = std::mem::replace(&mut self.stage, stage) == stage;
        if kept.len() == self.members.len() && added.is_empty() && is_same_stage {
            return Ok(());
        }
        self.members
            .iter()
            .zip(&self.terms)
            .for_each(|(&column, term)| self.gates.set(column, Some(term)));
        self.members = kept
            .iter()
            .map(|&position| self.members[position])
            .chain(added.iter().copied())
            .collect();
        self.members.iter().for_each(|&column| self.gates.set(column, None));
        self.terms = self.members.iter().map(|&column| self.penalty.term(column)).collect();
        self.by_column = (0..self.members.len()).collect();
        self.by_column.sort_by_key(|&position| self.members[position]);
        for point in &mut self.history {
            point.coef = kept
                .iter()
                .map(|&position| point.coef[position])
                .chain(added.iter().map(|_| 0.0))
                .collect();
        }
        self.problem.focus(kept, added, stage, &mut self.history)
    }

    /// Chooses the working set for the alphas down to `target`. After a near miss it only grows.
    pub(super) fn screen(
        &mut self,
        forecast: &Forecast,
        target: f64,
        failed: bool,
        may_be_rough: bool,
        checker: &Checker,
    ) -> Result<()> {
        let n_rows = checker.columns.n_rows();
        let (size, movable) = (self.members.len(), self.movable);
        // Limited growth bounds the work wasted on a bad guess. With no steps left, a point
        // only needs its gap, and so all of its violators.
        let exhausted = failed && self.latest().steps >= self.request.limits.max_iter;
        let usual = (self.latest().nonzero() * 3 / 4).max((n_rows / 8).clamp(32, 512));
        let most = if exhausted { usize::MAX } else { usual.max(self.leap(n_rows)) };
        let added = forecast.newcomers(&self.gates, target, most);
        if movable <= 32 || 10 * (size + added.len()) >= 7 * movable && checker.is_tall() {
            return self.widen(&self.columns_where(|term| !term.is_pinned()));
        }
        let needed = |&position: &usize| {
            self.history.iter().any(|point| point.coef[position] != 0.0)
                || forecast.is_promising(self.members[position], &self.terms[position], target)
        };
        let mut kept: Vec<usize> = (0..size).filter(needed).collect();
        let is_rough = may_be_rough && self.wants_rough(added.len(), most, checker);
        let is_near_miss = failed && added.len() < most && self.stage != Stage::Rough;
        // Dropping a few columns is not worth moving the rest, unless the long solve is next.
        let is_final = self.stage == Stage::Rough && !is_rough && !checker.is_sparse();
        if is_near_miss || !is_final && 100 * (size - kept.len()) < 15 * size {
            kept = (0..size).collect();
        }
        self.refocus(&kept, &added, is_rough)
    }
}
