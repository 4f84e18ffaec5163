//! Vector kernels, products and factorizations: the only user of pulp and faer.

mod cholesky;
mod dispatch;
mod exponential;
pub mod integer;
mod product;
mod spectral;
mod unpacked;
mod vector;

pub use cholesky::{Cholesky, NARROW_PANEL, WIDE_PANEL};
pub use dispatch::{kernel_set, vectorized};
pub use exponential::{exp, ln_1p_unit};
pub use product::{add_lower_gram, add_product, mirror_lower};
pub use spectral::{eigen, left_singular, solve_definite};
pub use unpacked::WIDEST;
pub use vector::{
    add_rows, axpy, axpy_ahead, dot, each, interleave, larger, max_abs, run_at, sum, sums_about,
};
