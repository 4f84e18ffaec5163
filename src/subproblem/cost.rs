//! The choice between covariance and residual updates, in nanoseconds of a typical core.
//!
//! These are counts of work and never timings, so the choice is reproducible.

use crate::design::WorkingSet;

/// Multiply-adds of a matrix product in a nanosecond.
const PRODUCTS: f64 = 18.0;
/// The share of the products that each alpha pays for, as columns come and go.
const RENEWED: f64 = 0.1;
/// Values that stay in the last cache from one sweep to the next.
const CACHED: f64 = 3e6;
/// Beyond this many columns, a Gram matrix takes more than a gigabyte.
const LARGEST_GRAM: usize = 10_000;
/// Beyond this many rows, one factorization of a dual step would keep Ctrl-C waiting.
const LARGEST_DUAL: usize = 3000;

/// The sweeps that solve independent dense columns to rounding error, where there are fewer than
/// rows. Each sweep multiplies the error by about (columns / rows)^0.6.
pub fn sweeps_to_rounding(working: &WorkingSet) -> Option<f64> {
    let share = working.columns().count() as f64 / working.all().n_rows() as f64;
    (!working.is_sparse() && share < 1.0).then(|| -37.0 / share.ln())
}

#[derive(Clone, Copy, Default)]
pub struct Costs {
    pub columns: usize,
    /// One sweep of residual updates; infinite where they are not possible.
    pub sweep: f64,
    /// Making the Gram matrix and its factor from nothing.
    pub gram_setup: f64,
    /// One alpha of a path with covariance updates.
    pub gram_solve: f64,
    /// The same with dual Newton steps, which need an L2 part.
    pub dual_solve: f64,
}

impl Costs {
    pub fn new(working: &WorkingSet, is_rough: bool) -> Self {
        let columns = working.columns();
        let (count, stored) = (columns.count() as f64, columns.stored() as f64);
        let (products, factoring) =
            (columns.gram_cost(0) / PRODUCTS, count.powi(3) / 6.0 / PRODUCTS);
        let ruled_out = if (is_rough || columns.count() > LARGEST_GRAM) && working.is_packed() {
            f64::INFINITY
        } else {
            0.0
        };
        let sweep = match (working.is_packed(), working.is_sparse()) {
            (false, _) => f64::INFINITY,
            (true, false) if stored > CACHED => 0.6 * stored,
            (true, false) => 0.3 * stored + 20.0 * count,
            (true, true) => 1.5 * stored + 20.0 * count,
        };
        let rows = columns.n_rows() as f64;
        let dual_setup = rows * rows * count / 2.0 / PRODUCTS;
        let dual_round = rows.powi(3) / 6.0 / PRODUCTS + 2.0 * rows * rows + 3.0 * sweep;
        Self {
            columns: columns.count(),
            sweep,
            dual_solve: if count > 1.5 * rows && columns.n_rows() <= LARGEST_DUAL {
                2.0 * dual_round + RENEWED / 2.0 * dual_setup
            } else {
                f64::INFINITY
            },
            gram_setup: products + factoring + count * count + ruled_out,
            gram_solve: 0.6 * count * count + RENEWED * (products + 1.5 * factoring) + ruled_out,
        }
    }

    /// With sweeps over this many sparse products, in place of the columns.
    pub fn with_sparse_gram(self, stored: usize) -> Self {
        Self { sweep: 0.5 * stored as f64, ..self }
    }
}
