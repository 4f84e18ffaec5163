//! The private module `shrinkpath._native`: numpy in, numpy out. `_native.pyi` documents it.

mod arrays;
mod factorizations;
mod passes;
mod runner;
mod solver;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::factorizations::{decompose, solve_shifted};
    #[pymodule_export]
    use super::passes::{
        correlate, kernel, kernel_set, merge_moments, moments, predict, sketch, summarize,
    };
    #[pymodule_export]
    use super::solver::solve_path;

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
