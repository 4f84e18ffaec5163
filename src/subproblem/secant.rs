//! Keeping a Gram matrix close to a changing Hessian, without reading X.

use super::{Form, Point, Subproblem};
use crate::linalg::{axpy, dot};

impl Subproblem<'_> {
    /// A BFGS update from two evaluated points, on the Hessian with the intercept put back:
    /// `[[G + t m m', t m], [t m', t]]` for the means m and total weight t.
    pub fn learn(&mut self, from: &Point, to: &Point) {
        let noise = self.noise(to);
        let Form::Gram(gram, newton) = &mut self.form else { return };
        let difference =
            |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<f64>>();
        let (step, intercept_step) =
            (difference(&to.coef, &from.coef), to.intercept - from.intercept);
        let seen = difference(&from.correlations, &to.correlations);
        let seen_intercept = from.intercept_correlation - to.intercept_correlation;

        let total = self.total_weight;
        let expected_intercept = total * (intercept_step + dot(&self.means, &step));
        let mut expected: Vec<f64> =
            self.means.iter().map(|mean| mean * expected_intercept).collect();
        gram.shift_all(
            &mut expected,
            &step.iter().map(|step| -step).enumerate().collect::<Vec<_>>(),
        );

        let seen_energy = dot(&seen, &step) + seen_intercept * intercept_step;
        let expected_energy = dot(&expected, &step) + expected_intercept * intercept_step;
        // Rounding error and long jumps say little about the curvature here.
        let is_informative = expected_energy * total > (1e4 * noise).powi(2)
            && (0.25..4.0).contains(&(seen_energy / expected_energy));
        if !is_informative {
            return;
        }
        let (gain, loss) = (seen_energy.recip(), -expected_energy.recip());
        let new_total = total + gain * seen_intercept.powi(2) + loss * expected_intercept.powi(2);
        let mut new_means: Vec<f64> =
            self.means.iter().map(|mean| mean * total / new_total).collect();
        axpy(&mut new_means, gain * seen_intercept / new_total, &seen);
        axpy(&mut new_means, loss * expected_intercept / new_total, &expected);
        gram.add_outer(&[
            (total, &self.means),
            (gain, &seen),
            (loss, &expected),
            (-new_total, &new_means),
        ]);
        newton.clear();
        (self.total_weight, self.means, self.has_learned) = (new_total, new_means, true);
    }
}
