//! Logistic regression: the loss is ln(1 + e^eta) - y eta, for y of 0 or 1.

use super::{Family, Row};
use crate::linalg::ln_1p_unit;

pub struct Binomial;

impl Family for Binomial {
    /// Working from the less likely class keeps the digits of probabilities near 0 and 1.
    #[inline(always)]
    fn exponent(eta: f64) -> f64 {
        -eta.abs()
    }

    #[inline(always)]
    fn row(y: f64, eta: f64, odds: f64) -> Row {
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
