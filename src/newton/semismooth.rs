//! Finding many signs at once, where Newton steps on the coefficients keep running into zero.
//!
//! With an L2 part, correlations c determine the coefficients b(c) by soft thresholding. So the
//! unknown can be the change u in the fit, which must solve u = X (b(c - X'W u) - b). That is the
//! gradient of a smooth convex function, and its Newton steps pass through changes of sign.

use super::dual::{Dual, Rows, ridges};
use crate::descent::Iterate;
use crate::error::Result;
use crate::linalg::{axpy, dot};
use crate::parallel::Workers;
use crate::quadratic::Quadratic;

const MOST_STEPS: usize = 30;
const BISECTIONS: usize = 12;
/// An exact step ends at a slope of zero, which rounding must not turn into an overshoot.
const LEEWAY: f64 = 1.001;

impl Dual {
    /// Moves close to the minimum, or stays put if what it finds is no better.
    pub fn find_signs(
        &mut self,
        quadratic: &impl Quadratic,
        at: &mut Iterate,
        alpha: f64,
        rows: Rows,
        workers: &Workers,
    ) -> Result<()> {
        let (terms, count) = (at.terms, at.terms.len());
        let correlate = |state: &[f64]| -> Vec<f64> {
            (0..count).map(|j| quadratic.correlations(state, j)[0]).collect()
        };
        // A term with no L2 part is tied to its present value instead.
        let ties: Vec<f64> =
            ridges(terms).zip(terms).map(|(ridge, term)| ridge - term.l2).collect();
        let implied =
            |j: usize, pull: f64| terms[j].minimizer(pull + ties[j] * at.coef[j], ties[j]);
        let before = correlate(at.state);
        let (mut pulls, mut coef) = (before.clone(), at.coef.to_vec());
        let (mut mismatch, mut is_whole_step) = (vec![0.0; rows.weights.len()], false);
        for _ in 0..MOST_STEPS {
            workers.check()?;
            let mut is_settled = is_whole_step;
            for j in 0..count {
                let new = implied(j, pulls[j]);
                if new != coef[j] {
                    is_settled &=
                        terms[j].is_free(new) && terms[j].is_free(coef[j]) && new * coef[j] > 0.0;
                    rows.working.add_column(j, new - coef[j], &mut mismatch);
                    coef[j] = new;
                }
            }
            if is_settled {
                break;
            }
            self.follow(terms, &coef, alpha, rows, workers)?;
            let Some(mut state) = self.solve(&mismatch, alpha, rows) else { return Ok(()) };
            state.iter_mut().for_each(|value| *value *= alpha);
            let (falls, weighted) = (correlate(&state), &state[..mismatch.len()]);
            let unweight =
                |(value, &weight): (&f64, &f64)| if weight > 0.0 { value / weight } else { 0.0 };
            let step: Vec<f64> = weighted.iter().zip(rows.weights).map(unweight).collect();
            let (descent, curvature) = (dot(weighted, &mismatch), dot(weighted, &step));
            let length = longest_descent(|length| {
                let response =
                    |j: usize| falls[j] * (coef[j] - implied(j, pulls[j] - length * falls[j]));
                length * curvature + (0..count).map(response).sum::<f64>() - LEEWAY * descent
            });
            axpy(&mut pulls, -length, &falls);
            axpy(&mut mismatch, -length, &step);
            is_whole_step = length == 1.0;
        }

        let mut state = at.state.to_vec();
        let moved = || (0..count).filter(|&j| coef[j] != at.coef[j]);
        moved().for_each(|j| quadratic.shift(&mut state, j, [coef[j] - at.coef[j]]));
        // The trapezoid rule is exact for a quadratic.
        let gain = |j: usize| {
            (coef[j] - at.coef[j]) * (before[j] + quadratic.correlations(&state, j)[0]) / 2.0
                - (terms[j].value(coef[j]) - terms[j].value(at.coef[j]))
        };
        if moved().map(gain).sum::<f64>() > 0.0 {
            at.state.copy_from_slice(&state);
            at.coef.copy_from_slice(&coef);
        }
        Ok(())
    }
}

/// About where an increasing `slope` turns positive, up to a length of 1.
fn longest_descent(slope: impl Fn(f64) -> f64) -> f64 {
    if slope(1.0) <= 0.0 {
        return 1.0;
    }
    let (mut short, mut long) = (0.0, 1.0);
    for _ in 0..BISECTIONS {
        let middle = (short + long) / 2.0;
        *(if slope(middle) <= 0.0 { &mut short } else { &mut long }) = middle;
    }
    long
}
