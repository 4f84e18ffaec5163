//! Poisson regression: the loss is e^eta - y eta, for y >= 0.

use super::{Family, Row};

pub struct Poisson;

impl Family for Poisson {
    #[inline(always)]
    fn exponent(eta: f64) -> f64 {
        eta
    }

    #[inline(always)]
    fn row(y: f64, eta: f64, mean: f64) -> Row {
        Row { loss: mean - y * eta, residual: y - mean, variance: mean }
    }

    fn saturated(y: f64) -> f64 {
        if y > 0.0 { y - y * y.ln() } else { 0.0 }
    }
}
