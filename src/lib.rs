//! Elastic-net paths by screened coordinate descent with an exact finish.
//!
//! The solver works in internal units: every column is centred and has unit norm under the row
//! weights. Modules are listed lowest first, and each imports only from those before it.

pub mod error;
pub mod memory;
pub mod parallel;

pub mod linalg;

pub mod design;

pub mod family;
pub mod moments;
pub mod penalty;

pub mod certificate;
pub mod quadratic;

pub mod descent;
pub mod newton;

pub mod subproblem;

pub mod problem;

pub mod path;

#[cfg(feature = "python")]
mod bindings;
