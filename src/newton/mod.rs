//! Newton steps on the support. Once descent has found the signs, the problem is a linear system.

mod conjugate;
mod dual;
mod factored;
mod iterative;
mod line;
mod semismooth;

pub use dual::{Dual, Rows};
pub use factored::Factored;
pub use iterative::iterative_step;
