//! The guess at which columns will matter. Guesses cost time when wrong, and never an answer.

use crate::linalg::{larger, vectorized};
use crate::penalty::{Penalty, Term};

/// A second attempt at an alpha also takes the columns that would enter by this share of it.
const NEAR_MISS: f64 = 0.96;

/// For each column outside the working set, 1 / l1 in each direction that its bounds allow.
pub struct Gates {
    pub up: Vec<f64>,
    pub down: Vec<f64>,
}

fn gates_of(term: &Term) -> (f64, f64) {
    let gate = |open: bool| if open && term.l1 > 0.0 { term.l1.recip().min(f64::MAX) } else { 0.0 };
    (gate(term.upper > 0.0), gate(term.lower < 0.0))
}

/// The alpha below which a zero coefficient with this correlation, give or take `doubt`, moves.
#[inline(always)]
pub fn entry_alpha(correlation: f64, doubt: f64, (up, down): (f64, f64)) -> f64 {
    larger((correlation + doubt) * up, (doubt - correlation) * down)
}

impl Gates {
    pub fn new(penalty: &Penalty) -> Self {
        let (up, down) = (0..penalty.count()).map(|column| gates_of(&penalty.term(column))).unzip();
        Self { up, down }
    }

    pub fn set(&mut self, column: usize, outside: Option<&Term>) {
        (self.up[column], self.down[column]) = outside.map_or((0.0, 0.0), gates_of);
    }

    #[inline(always)]
    pub fn of(&self, column: usize) -> (f64, f64) {
        (self.up[column], self.down[column])
    }

    /// The columns whose `score` exceeds `threshold`. The score gets two numbers of each column.
    #[inline(always)]
    pub fn exceeding(
        &self,
        a: &[f64],
        b: &[f64],
        threshold: f64,
        score: impl Fn(f64, f64, (f64, f64)) -> f64,
    ) -> Vec<usize> {
        const BLOCK: usize = 32;
        let mut found = Vec::new();
        vectorized(
            #[inline(always)]
            || {
                let blocks = a
                    .chunks(BLOCK)
                    .zip(b.chunks(BLOCK))
                    .zip(self.up.chunks(BLOCK).zip(self.down.chunks(BLOCK)));
                for (index, ((a, b), (up, down))) in blocks.enumerate() {
                    let over = a
                        .iter()
                        .zip(b)
                        .zip(up.iter().zip(down))
                        .map(|((&a, &b), (&up, &down))| score(a, b, (up, down)) > threshold);
                    if over.clone().map(u64::from).sum::<u64>() > 0 {
                        found.extend(
                            (index * BLOCK..)
                                .zip(over)
                                .filter(|&(_, over)| over)
                                .map(|(column, _)| column),
                        );
                    }
                }
            },
        );
        found
    }
}

/// The correlations of all columns at the last two alphas checked.
pub struct Forecast {
    alpha: f64,
    correlations: Vec<f64>,
    earlier: Option<(f64, Vec<f64>)>,
    /// The share of the strong rule's margin in use. It grows after a miss, and else shrinks.
    caution: f64,
}

impl Forecast {
    pub fn new(alpha: f64, correlations: Vec<f64>) -> Self {
        Self { alpha, correlations, earlier: None, caution: 0.3 }
    }

    pub fn record(&mut self, alpha: f64, correlations: Vec<f64>, all_passed: bool) {
        self.caution = (self.caution * if all_passed { 0.7 } else { 2.0 }).clamp(0.15, 0.8);
        let previous = (self.alpha, std::mem::replace(&mut self.correlations, correlations));
        if alpha < previous.0 {
            self.earlier = Some(previous);
        }
        self.alpha = alpha;
    }

    /// The earlier correlations, how far to extrapolate from them, and the entry alpha to exceed.
    ///
    /// The sequential strong rule assumes that no correlation moves faster than alpha. Given a
    /// trend for each column, a fraction of that margin is enough.
    fn rule(&self, target: f64) -> (&[f64], f64, f64) {
        let fall = self.alpha - target;
        match &self.earlier {
            Some((alpha, earlier)) if fall < 3.0 * (alpha - self.alpha) => {
                let threshold = (target - self.caution * fall).max(0.0);
                (
                    earlier,
                    fall / (alpha - self.alpha),
                    if fall > 0.0 { threshold } else { NEAR_MISS * target },
                )
            }
            _ => (&self.correlations, 0.0, (target - fall).clamp(0.5 * target, NEAR_MISS * target)),
        }
    }

    /// The `most` likeliest outsiders to be nonzero by `target`, in column order.
    pub fn newcomers(&self, gates: &Gates, target: f64, most: usize) -> Vec<usize> {
        let ((earlier, ahead, threshold), alpha) = (self.rule(target), self.alpha);
        let score = |now: f64, before: f64, gates: (f64, f64)| {
            let current = entry_alpha(now, 0.0, gates);
            // A column that already violates goes before any forecast.
            if current > alpha {
                current * 1e6
            } else {
                entry_alpha(now + ahead * (now - before), 0.0, gates)
            }
        };
        let mut found = gates.exceeding(&self.correlations, earlier, threshold, score);
        if found.len() > most {
            let score =
                |column: usize| score(self.correlations[column], earlier[column], gates.of(column));
            found.select_nth_unstable_by(most, |&a, &b| {
                score(b).total_cmp(&score(a)).then(a.cmp(&b))
            });
            found.truncate(most);
            found.sort_unstable();
        }
        found
    }

    /// Whether a working column with a zero coefficient is still worth its place.
    pub fn is_promising(&self, column: usize, term: &Term, target: f64) -> bool {
        let (earlier, ahead, threshold) = self.rule(target);
        let now = self.correlations[column];
        term.l1 == 0.0
            || entry_alpha(now + ahead * (now - earlier[column]), 0.0, gates_of(term)) > threshold
    }
}
