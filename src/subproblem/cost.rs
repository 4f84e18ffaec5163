//! The choice between covariance and residual updates, in nanoseconds of a typical core.
//!
//! These are counts of work and never timings, so the choice is reproducible.

use crate::design::WorkingSet;

/// Multiply-adds of a matrix product in a nanosecond.
const PRODUCTS: f64 = 18.0;
/// Beyond this many columns, a Gram matrix takes more than a gigabyte.
const LARGEST_GRAM: usize = 10_000;

#[derive(Clone, Copy, Default)]
pub struct Costs {
    /// One sweep of residual updates; infinite where they are not possible.
    pub sweep: f64,
    /// Making the Gram matrix and its factor from nothing.
    pub gram_setup: f64,
    /// One alpha of a path with covariance updates, as a twentieth of the columns change.
    pub gram_solve: f64,
}

impl Costs {
    pub fn new(working: &WorkingSet) -> Self {
        let columns = working.columns();
        let (count, stored) = (columns.count() as f64, columns.stored() as f64);
        let (products, factoring) =
            (columns.gram_cost(0) / PRODUCTS, count.powi(3) / 6.0 / PRODUCTS);
        let too_large =
            if columns.count() > LARGEST_GRAM && working.is_packed() { f64::INFINITY } else { 0.0 };
        Self {
            sweep: match (working.is_packed(), working.is_sparse()) {
                (false, _) => f64::INFINITY,
                (true, false) => 0.25 * stored + 20.0 * count,
                (true, true) => crate::tune("SWEEP", 1.0) * stored + 20.0 * count,
            },
            gram_setup: products + factoring + count * count + too_large,
            gram_solve: 0.6 * count * count + 0.1 * products + 0.15 * factoring + too_large,
        }
    }
}
