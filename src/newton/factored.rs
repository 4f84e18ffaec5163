//! The exact Newton step, with a Cholesky factor that follows the support.

use super::conjugate::conjugate_gradients;
use super::line::{Obstacle, clipped, first_obstacle};
use crate::descent::Iterate;
use crate::error::Result;
use crate::linalg::{Cholesky, NARROW_PANEL, WIDE_PANEL, dot, max_abs};
use crate::memory::Aligned;
use crate::parallel::Workers;
use crate::penalty::Term;
use crate::quadratic::{Gram, Quadratic};

/// A column with less than this share of its square outside the support's span depends on it.
const DEPENDENT: f64 = 1e-13;
/// A column is a plain combination of others if their squares add up to less than this many of its.
const PLAIN: f64 = 1e4;

/// Factors the support's block of the Gram matrix, plus `ridges` on its diagonal.
///
/// The L2 part changes with alpha. Rather than refactor each time, the factor keeps the ridges of
/// its own `alpha` and preconditions conjugate gradients.
#[derive(Default)]
pub struct Factored {
    factor: Cholesky,
    members: Vec<usize>,
    ridges: Vec<f64>,
    alpha: f64,
    /// The most iterations of one solve since the last new alpha.
    iterations: usize,
    latest_alpha: f64,
    /// The share of each diagonal entry that is added to it, once the matrix has shown itself
    /// singular to rounding. Steps then fall short in the directions that rounding hides.
    damping: f64,
}

impl Factored {
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    fn damp(&mut self, size: usize) {
        let least = 4.0 * DEPENDENT + 16.0 * f64::EPSILON * size as f64;
        self.damping = least.max(8.0 * self.damping);
        self.clear();
    }

    fn truncate(&mut self, size: usize) {
        self.factor.truncate(size);
        self.members.truncate(size);
        self.ridges.truncate(size);
    }

    fn remove(&mut self, position: usize) {
        self.factor.remove(position);
        self.members.remove(position);
        self.ridges.remove(position);
    }

    /// Removes the members that fail `keep`, or all from the first of those if adding the rest
    /// again is cheaper.
    fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let gone: Vec<usize> =
            (0..self.members.len()).filter(|&position| !keep(self.members[position])).collect();
        let Some(&first) = gone.first() else { return };
        let (size, left) = (self.members.len() as f64, (self.members.len() - gone.len()) as f64);
        let rotations: f64 = gone.iter().map(|&position| (size - position as f64) * size).sum();
        if 40.0 * rotations
            > left.powi(3) - (first as f64).powi(3) + 200.0 * (left - first as f64) * left
        {
            return self.truncate(first);
        }
        gone.iter().rev().for_each(|&position| self.remove(position));
    }

    /// Follows a working set that kept only these increasing positions.
    pub fn renumber(&mut self, kept: &[usize]) {
        self.retain(|j| kept.binary_search(&j).is_ok());
        self.members.iter_mut().for_each(|j| *j = kept.partition_point(|other| other < j));
    }

    /// Starts afresh if the ridges have drifted too far for iteration to be the cheaper way.
    fn follow(&mut self, alpha: f64) {
        if self.ridges.iter().all(|&ridge| ridge == 0.0) {
            self.alpha = alpha;
        } else if alpha != self.latest_alpha {
            let size = self.members.len() as f64;
            let (drift, window) = (
                (alpha / self.alpha).ln(),
                if size < 40.0 { 0.0 } else { (size / 600.0).min(0.5) },
            );
            if drift.abs() > window && (self.iterations > 3 || window == 0.0 || drift.abs() > 2.0) {
                self.clear();
                // On a path, aim for the middle of the alphas to come.
                let on_path = (alpha / self.latest_alpha).ln().abs() < window;
                self.alpha = if on_path { alpha * (-window).exp() } else { alpha };
            }
            self.iterations = 0;
        }
        self.latest_alpha = alpha;
    }

    fn ridge(&self, term: &Term) -> f64 {
        if self.alpha == self.latest_alpha || term.l2 == 0.0 {
            term.l2
        } else {
            term.l2 * (self.alpha / self.latest_alpha)
        }
    }

    /// Completes `row` to L^-1 times column `j`, and returns the squared pivot and its floor.
    fn eliminate(&self, gram: &Gram, term: &Term, j: usize, row: &mut Vec<f64>) -> (f64, f64) {
        let (solved, products) = (row.len(), gram.row(j));
        row.extend(self.members[solved..].iter().map(|&member| products[member]));
        self.factor.forward(row, solved);
        let diagonal = products[j] * (1.0 + self.damping) + self.ridge(term);
        (diagonal - dot(row, row), DEPENDENT * diagonal)
    }

    fn push(&mut self, term: &Term, j: usize, row: &[f64], squared_pivot: f64) -> Result<()> {
        self.factor.push(row, squared_pivot)?;
        self.members.push(j);
        self.ridges.push(self.ridge(term));
        Ok(())
    }

    /// Adds the independent newcomers and returns the others.
    fn admit(
        &mut self,
        gram: &Gram,
        terms: &[Term],
        newcomers: &[usize],
        workers: &Workers,
    ) -> Result<Vec<usize>> {
        let (mut dependent, mut row) = (Vec::new(), Vec::new());
        let is_many =
            newcomers.len() > 2 * NARROW_PANEL && self.members.len() + newcomers.len() > 200;
        let widest = if is_many { WIDE_PANEL } else { NARROW_PANEL };
        let largest = if newcomers.len() > 1 { self.members.len() + newcomers.len() } else { 0 };
        let mut storage = Aligned::zeros(largest * widest)?;
        for group in newcomers.chunks(widest) {
            workers.check()?;
            let width = if group.len() > NARROW_PANEL { WIDE_PANEL } else { NARROW_PANEL };
            let panel =
                &mut storage[..if group.len() > 1 { self.members.len() * width } else { 0 }];
            let lines: Vec<&[f64]> = group.iter().map(|&j| gram.row(j)).collect();
            for (lanes, &member) in panel.chunks_exact_mut(width).zip(&self.members) {
                lanes.fill(0.0);
                lanes.iter_mut().zip(&lines).for_each(|(lane, products)| *lane = products[member]);
            }
            self.factor.forward_panel(panel, width);
            for (lane, &j) in group.iter().enumerate() {
                row.clear();
                row.extend(panel.chunks_exact(width).map(|lanes| lanes[lane]));
                match self.eliminate(gram, &terms[j], j, &mut row) {
                    (pivot, floor) if pivot > floor => self.push(&terms[j], j, &row, pivot)?,
                    _ => dependent.push(j),
                }
            }
        }
        Ok(dependent)
    }

    /// Trades weight between column `j` and the members that it depends on, which leaves the fit
    /// unchanged, until one of them drops out. Downhill if there is a slope, and else against `j`.
    /// Returns false if rounding leaves no such trade.
    fn resolve_dependence(&mut self, gram: &Gram, at: &mut Iterate, j: usize) -> Result<bool> {
        let terms = at.terms;
        while terms[j].is_free(at.coef[j]) {
            let mut row = Vec::new();
            let (pivot, floor) = self.eliminate(gram, &terms[j], j, &mut row);
            if pivot > floor {
                return self.push(&terms[j], j, &row, pivot).map(|()| true);
            }
            let mut direction = row;
            self.factor.backward(&mut direction);
            direction.push(-1.0);
            let moving = [&self.members[..], &[j]].concat();
            if terms[j].l1 == 0.0
                && squared_length(gram, &moving, &direction) > PLAIN * gram.curvature(j)
            {
                return Ok(false);
            }
            let slope: f64 = moving
                .iter()
                .zip(&direction)
                .map(|(&i, step)| at.descents(gram, i)[0] * step)
                .sum();
            let flat =
                slope.abs() <= at.noise * direction.iter().map(|step| step.abs()).sum::<f64>();
            let reach = if flat { at.coef[j] } else { slope / floor };
            direction.iter_mut().for_each(|step| *step *= reach);
            let obstacle = first_obstacle(at, &moving, &direction);
            if obstacle.is_none() && !flat {
                return Ok(false);
            }
            let before: Vec<f64> = moving.iter().map(|&i| at.coef[i]).collect();
            advance(at, &moving, &direction, obstacle);
            let changes: Vec<_> =
                moving.iter().zip(before).map(|(&i, before)| (i, at.coef[i] - before)).collect();
            gram.shift_all(at.state, &changes);
            for position in (0..self.members.len()).rev() {
                if !terms[self.members[position]].is_free(at.coef[self.members[position]]) {
                    self.remove(position);
                }
            }
        }
        Ok(true)
    }

    /// Makes the free coefficients the members, or returns false if that needs more damping.
    fn cover_support(&mut self, gram: &Gram, at: &mut Iterate, workers: &Workers) -> Result<bool> {
        let terms = at.terms;
        self.retain(|j| terms[j].is_free(at.coef[j]));
        let mut inside = vec![false; terms.len()];
        self.members.iter().for_each(|&j| inside[j] = true);
        let mut newcomers: Vec<usize> =
            (0..terms.len()).filter(|&j| !inside[j] && terms[j].is_free(at.coef[j])).collect();
        // Small coefficients are the likeliest to leave, and leaving is cheapest from the end.
        newcomers.sort_by(|&a, &b| at.coef[b].abs().total_cmp(&at.coef[a].abs()));
        for j in self.admit(gram, terms, &newcomers, workers)? {
            workers.check()?;
            if !self.resolve_dependence(gram, at, j)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Solves the support's system at the current alpha, to a residual of `goal`.
    fn solve(&mut self, terms: &[Term], rhs: &[f64], goal: f64) -> Result<Vec<f64>> {
        if self.alpha == self.latest_alpha {
            let mut solution = rhs.to_vec();
            self.factor.solve(&mut solution);
            return Ok(solution);
        }
        let drift: Vec<f64> =
            self.members.iter().zip(&self.ridges).map(|(&j, ridge)| terms[j].l2 - ridge).collect();
        let (solution, iterations) = conjugate_gradients(
            rhs,
            goal,
            50,
            |vector| self.factor.solve(vector),
            |vector, image, product| {
                (0..product.len()).for_each(|k| product[k] = image[k] + drift[k] * vector[k]);
                Ok(())
            },
        )?;
        self.iterations = self.iterations.max(iterations);
        Ok(solution)
    }

    /// Minimizes over the nonzero coefficients, dropping those that reach zero or a bound.
    /// Unless the support is `settled`, an iterative solve stops after a digit or two.
    /// The state is left behind: the changes that it still needs are returned.
    pub fn step(
        &mut self,
        gram: &Gram,
        at: &mut Iterate,
        alpha: f64,
        settled: bool,
        workers: &Workers,
    ) -> Result<Vec<(usize, f64)>> {
        let terms = at.terms;
        self.follow(alpha);
        while !self.cover_support(gram, at, workers)? {
            if self.damping > 1.0 {
                return Ok(Vec::new());
            }
            self.damp(terms.len());
        }

        let mut changes: Vec<(usize, f64)> =
            self.members.iter().map(|&j| (j, at.coef[j])).collect();
        let mut rhs: Vec<f64> = self.members.iter().map(|&j| at.descents(gram, j)[0]).collect();
        loop {
            let goal = if settled { at.noise / 4.0 } else { 0.03 * max_abs(&rhs) };
            let direction = self.solve(terms, &rhs, goal)?;
            // A step whose curvature is lost in rounding may go anywhere. The next one is damped.
            if dot(&direction, &rhs) < DEPENDENT * squared_length(gram, &self.members, &direction) {
                self.damp(terms.len());
                break;
            }
            let Some(obstacle) = first_obstacle(at, &self.members, &direction) else {
                advance(at, &self.members, &direction, None);
                break;
            };
            workers.check()?;
            self.cut_short(gram, at, &direction, obstacle, &mut rhs);
            for position in (0..self.members.len()).rev() {
                if !terms[self.members[position]].is_free(at.coef[self.members[position]]) {
                    self.remove(position);
                    rhs.remove(position);
                }
            }
        }
        for (j, before) in &mut changes {
            if terms[*j].l1 > 0.0
                && at.coef[*j].abs() * (gram.curvature(*j) + terms[*j].l2) < at.noise / 2.0
            {
                at.coef[*j] = 0.0;
            }
            *before = at.coef[*j] - *before;
        }
        Ok(changes)
    }

    /// Takes the better of two ends to a blocked step, and updates `rhs`: stopping at the obstacle,
    /// or going all the way with every coefficient clipped, which can drop many at once.
    fn cut_short(
        &self,
        gram: &Gram,
        at: &mut Iterate,
        direction: &[f64],
        obstacle: Obstacle,
        rhs: &mut [f64],
    ) {
        let terms = at.terms;
        let overshoot = |(&j, &step): (&usize, &f64)| {
            (j, at.coef[j] + step - clipped(&terms[j], at.coef[j], step))
        };
        let overshoots: Vec<_> = self
            .members
            .iter()
            .zip(direction)
            .map(overshoot)
            .filter(|&(_, over)| over != 0.0)
            .collect();
        let pull_on = |i: usize| {
            overshoots
                .iter()
                .map(|&(j, over)| over * (gram.row(j)[i] + if i == j { terms[j].l2 } else { 0.0 }))
                .sum::<f64>()
        };
        // Both are twice the objective's excess over its value at the full step.
        let clipping: f64 = overshoots.iter().map(|&(j, over)| over * pull_on(j)).sum();
        let remaining = 1.0 - obstacle.length;
        if overshoots.len() > 1 && clipping < remaining * remaining * dot(direction, rhs) {
            self.members.iter().zip(rhs).for_each(|(&i, rhs)| *rhs = pull_on(i));
            advance(at, &self.members, direction, None);
        } else {
            rhs.iter_mut().for_each(|rhs| *rhs *= remaining);
            advance(at, &self.members, direction, Some(obstacle));
        }
    }
}

/// The curvature that `direction` would have if the columns were orthogonal.
fn squared_length(gram: &Gram, moving: &[usize], direction: &[f64]) -> f64 {
    moving.iter().zip(direction).map(|(&j, step)| gram.curvature(j) * step * step).sum()
}

/// Moves along `direction` as far as the obstacle, or else by a whole step, clipped.
fn advance(at: &mut Iterate, moving: &[usize], direction: &[f64], obstacle: Option<Obstacle>) {
    let length = obstacle.as_ref().map_or(1.0, |obstacle| obstacle.length);
    for (&j, step) in moving.iter().zip(direction) {
        at.coef[j] = clipped(&at.terms[j], at.coef[j], length * step);
    }
    if let Some(obstacle) = obstacle {
        at.coef[moving[obstacle.position]] = obstacle.value;
    }
}
