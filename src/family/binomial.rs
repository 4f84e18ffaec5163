//! Logistic regression: the loss is ln(1 + e^eta) - y eta, for y of 0 or 1.

use super::{Family, Row};
use crate::linalg::{exp, ln_1p_unit};

pub struct Binomial;

impl Family for Binomial {
    #[inline(always)]
    fn row(y: f64, eta: f64) -> Row {
        // Working from the less likely class keeps the digits of probabilities near 0 and 1.
        let odds = exp(-eta.abs());
        let likely = 1.0 / (1.0 + odds);
        let unlikely = odds * likely;
        let miss = y - if eta > 0.0 { 1.0 } else { 0.0 };
        Row {
            loss: ln_1p_unit(odds) - miss * eta,
            residual: miss + if eta > 0.0 { unlikely } else { -unlikely },
            variance: likely * unlikely,
        }
    }

    fn saturated(_: f64) -> f64 {
        0.0
    }
}
