//! Running without the GIL, while Python can still interrupt.

use std::sync::OnceLock;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::parallel::Workers;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            Error::OutOfMemory { bytes } => PyMemoryError::new_err(format!(
                "this problem needs a block of {:.1} GB, which is not available",
                bytes as f64 / 1e9
            )),
            Error::Invalid(problem) => PyValueError::new_err(problem),
        }
    }
}

/// A thread count, and a function to call now and then with the number of alphas solved.
#[derive(FromPyObject)]
pub struct Runner(usize, Option<Py<PyAny>>);

impl Runner {
    /// An exception from a signal handler or from the function cancels the job, and is raised.
    pub fn run<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&Workers) -> Result<T> + Send,
    ) -> PyResult<T> {
        let raised = OnceLock::new();
        let poll = |py: Python, solved: usize| {
            py.check_signals()?;
            self.1.as_ref().map(|report| report.call1(py, (solved,))).transpose().map(drop)
        };
        let watcher = |solved| {
            Python::attach(|py| poll(py, solved)).map_err(|error| raised.set(error)).is_ok()
        };
        let outcome = py.detach(|| job(&Workers::new(self.0, &watcher)));
        raised.into_inner().map_or(outcome.map_err(PyErr::from), Err)
    }
}
