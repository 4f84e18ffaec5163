//! The alternation of sweeps and Newton steps, for each form of the quadratic.

use crate::descent::{Iterate, Pace};
use crate::error::Result;
use crate::linalg::larger;
use crate::newton::iterative_step;
use crate::parallel::Workers;
use crate::quadratic::{Gram, Quadratic};

/// Overshooting each coordinate by this factor speeds up the slow directions.
const RELAXATION: f64 = 1.3;

/// Notices when violations have stopped falling.
pub struct Progress {
    best: f64,
    pub idle_rounds: usize,
}

impl Default for Progress {
    fn default() -> Self {
        Self { best: f64::INFINITY, idle_rounds: 0 }
    }
}

impl Progress {
    pub fn record(&mut self, violation: f64) {
        if violation < 0.7 * self.best {
            *self = Self { best: violation, idle_rounds: 0 };
        } else {
            self.idle_rounds += 1;
        }
    }
}

/// The steps that sweeps may take.
pub struct Budget {
    pub steps: usize,
    /// Whether another method takes over at the end. If so, hopeless sweeps cut `steps` short.
    pub has_successor: bool,
}

/// Sets the state to `linear - G b`, which carries no old rounding error.
pub fn restate(gram: &Gram, linear: &[f64], coef: &[f64], state: &mut [f64]) {
    let mut support = Vec::with_capacity(coef.len());
    support.extend(coef.iter().copied().enumerate().filter(|&(_, coef)| coef != 0.0));
    state.copy_from_slice(linear);
    gram.shift_all(state, &support);
}

/// Brings an extrapolated guess back to the signs of `anchor`, and within bounds.
pub fn restore_signs<const N: usize>(
    quadratic: &impl Quadratic<N>,
    at: &mut Iterate<N>,
    anchor: Option<&[f64]>,
) {
    for (j, (term, &from)) in at.terms.iter().zip(anchor.unwrap_or_default()).enumerate() {
        let (lower, upper) =
            if term.is_free(from) { term.smooth_range(from) } else { (from, from) };
        let allowed =
            at.coefs(j).map(|coef| coef.max(lower).min(upper).max(term.lower).min(term.upper));
        if allowed != at.coefs(j) {
            at.set(quadratic, j, allowed);
        }
    }
}

/// Lets violators in by a sweep and then takes an exact `newton` step, until violations are down to
/// `slack` or rounding error. Returns the steps taken, at most `budget`.
///
/// `newton` is told whether the support has settled.
pub fn with_exact_steps(
    quadratic: &impl Quadratic,
    at: &mut Iterate,
    slack: f64,
    budget: usize,
    workers: &Workers,
    mut newton: impl FnMut(&mut Iterate, bool) -> Result<()>,
) -> Result<usize> {
    let (mut steps, mut progress, mut violators) = (0, Progress::default(), Vec::new());
    while steps < budget {
        workers.check()?;
        let (mut worst, mut support) = (0.0, 0);
        violators.clear();
        for j in 0..at.terms.len() {
            let free = at.terms[j].is_free(at.coef[j]);
            // The first round takes its Newton step whatever the support's violations are.
            let violation = if free && steps == 0 { 0.0 } else { at.excess(quadratic, j).abs() };
            worst = larger(worst, violation);
            support += usize::from(free);
            if !free && violation > at.noise {
                violators.push((j, violation));
            }
        }
        if steps > 0 {
            progress.record(worst);
        }
        let patience = if worst < 1e3 * at.noise { 2 } else { 50 + at.terms.len() };
        if steps > 0 && (worst <= slack.max(at.noise) || progress.idle_rounds >= patience) {
            break;
        }
        // Taking the worst first lets it satisfy its correlated neighbours.
        violators.sort_by(|a, b| b.1.total_cmp(&a.1));
        at.sweep(quadratic, violators.iter().map(|&(j, _)| j), Pace::EXACT, |_, _| ());
        steps += 1;
        if violators.len() > 16 + support / 2 {
            // In a crowd of newcomers many signs are wrong, and sweeps mend those more cheaply.
            for _ in 0..4.min(budget - steps) {
                workers.check()?;
                at.sweep(quadratic, 0..at.terms.len(), Pace::EXACT, |_, _| ());
                steps += 1;
            }
        }
        if steps < budget {
            newton(at, violators.is_empty())?;
            steps += 1;
        }
    }
    Ok(steps)
}

/// Sweeps in the given order until violations are down to about `slack`, and returns the steps
/// taken. A step is as much work as one sweep of all columns.
///
/// Slow convergence often comes from a few nearly equal columns, so after a full sweep the worst
/// coordinates get sweeps of their own. Where that is not enough, a Newton step follows.
pub fn with_sweeps<const N: usize>(
    quadratic: &impl Quadratic<N>,
    at: &mut Iterate<N>,
    order: &[usize],
    slack: f64,
    allowed: &mut Budget,
    workers: &Workers,
) -> Result<usize> {
    let (budget, mut milestone) = (allowed.steps, None);
    // A sweep sees violations before it mends them, so those that it leaves are smaller.
    let enough = slack * 1.5;
    let pace = Pace { relaxation: RELAXATION, ignored: 0.4 * slack };
    let (mut steps, mut progress, mut recent) = (0, Progress::default(), [f64::INFINITY; 3]);
    let (mut hot, mut hotter) = (Vec::new(), Vec::new());
    while steps < budget {
        workers.check()?;
        hot.clear();
        let full = if steps == 0 { Pace { relaxation: 1.0, ..pace } } else { pace };
        let worst = at
            .sweep(quadratic, order.iter().copied(), full, |j, violation| hot.push((j, violation)));
        steps += 1;
        progress.record(worst);
        if worst <= enough || worst < 1e3 * at.noise && progress.idle_rounds > 8 {
            break;
        }
        if allowed.has_successor && steps >= 3 {
            let (then, before) = *milestone.get_or_insert((steps, worst));
            let foreseen =
                || worst * (worst / before).powf((budget - steps) as f64 / (steps - then) as f64);
            // A trend counts once it has cost a share of the budget.
            if steps >= then + 5.max(budget / 8) && foreseen() > enough.max(at.noise) {
                allowed.steps = steps;
                break;
            }
        }
        if worst > 0.7 * recent[0] && steps + 5 < budget {
            let passes = (budget - steps - 4).min(10 + steps);
            steps +=
                iterative_step(quadratic, at, order, slack.max(at.noise) / 2.0, passes, workers)?;
            recent = [f64::INFINITY; 3];
            continue;
        }
        recent = [recent[1], recent[2], worst];
        let threshold = (0.1 * worst).max(pace.ignored);
        let mut visits = 0;
        while steps < budget && visits < 2 * order.len() {
            hot.retain(|&(_, violation)| violation > threshold);
            if hot.is_empty() || 3 * hot.len() > order.len() {
                break;
            }
            visits += hot.len();
            hotter.clear();
            at.sweep(quadratic, hot.iter().map(|&(j, _)| j), pace, |j, violation| {
                hotter.push((j, violation))
            });
            std::mem::swap(&mut hot, &mut hotter);
        }
        steps = budget.min(steps + visits / order.len());
    }
    Ok(steps)
}
