//! Rough rounds. After a long jump in alpha the working set changes fast, so until it settles each
//! round gets only a few sweeps.

use super::{Checker, Walk};
use crate::problem::Stage;

const LEAST_SWEEPS: usize = 5;
const MOST_SWEEPS: usize = 12;
/// The sweeps of all rounds together.
const MOST_STEPS: usize = 150;
/// Dense columns are solved roughly from when they outgrow this number until they first settle.
/// Before, exact steps cost no more; afterwards, there is a Gram matrix to keep.
const FEW_COLUMNS: usize = 100;
/// Violations over this share of alpha can hide a column that belongs in the model.
const HIDING: f64 = 0.02;

impl Walk<'_, '_> {
    /// The steps that a point may have after a rough round, if these alphas can take one.
    pub(super) fn rough_limit(
        &self,
        alphas: &[f64],
        failed: bool,
        checker: &Checker,
    ) -> Option<usize> {
        let &[alpha] = alphas else { return None };
        // Dense sweeps may cost as much as the check that follows them.
        let size = self.members.len() + checker.columns.n_rows() / 8 + 1;
        let affordable = if checker.is_sparse() { 0 } else { checker.columns.count() / size };
        let spent = if failed { self.latest().steps } else { 0 };
        let limit = spent + affordable.clamp(LEAST_SWEEPS, MOST_SWEEPS);
        let is_jump = self.history.len() < 2 || self.history[0].alpha > 2.0 * alpha;
        (is_jump && limit < self.request.limits.max_iter.min(MOST_STEPS)).then_some(limit)
    }

    /// Whether the last round was rough, and came near enough to tell right terms from wrong.
    fn keeps_up(&self) -> bool {
        self.stage == Stage::Rough && self.latest().certificate.relative_violation < 1.0
    }

    /// How many columns to take at once after a round in which nearly every guess was right.
    pub(super) fn leap(&self, n_rows: usize) -> usize {
        let (size, nonzero) = (self.members.len(), self.latest().nonzero());
        if self.keeps_up() && 10 * nonzero > 9 * size {
            (3 * nonzero).min((3 * n_rows / 4).saturating_sub(size))
        } else {
            0
        }
    }

    /// Whether a round with `added` new columns, of the `most` allowed, should be rough.
    pub(super) fn wants_rough(&self, added: usize, most: usize, checker: &Checker) -> bool {
        let (size, latest) = (self.members.len(), self.latest());
        let may_hide = self.stage == Stage::Rough && latest.certificate.relative_violation > HIDING;
        let is_unsettled = added == most || added > 16 + size / 10 || added > 0 && may_hide;
        // Dense columns also need sweeps that keep up, or wrong terms crowd into the model.
        let suits_sweeps = checker.is_sparse()
            || 4 * latest.nonzero() < 3 * checker.columns.n_rows()
                && (self.keeps_up() || (size..size + added).contains(&FEW_COLUMNS));
        is_unsettled && suits_sweeps
    }
}
