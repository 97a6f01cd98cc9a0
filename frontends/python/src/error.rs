//! From the library's errors to Python's exceptions.

use std::fmt::Display;

use dpk::{Error, ErrorKind};
use pyo3::prelude::*;

/// What a call from Python gives.
pub(crate) type Outcome<T> = Result<T, Failure>;

/// Why a call from Python failed.
#[derive(Debug)]
pub(crate) enum Failure {
    Library(Error),
    /// Python code raised this, as the handler of Ctrl-C does.
    Python(PyErr),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Library(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Python(error) => error,
            Failure::Library(error) => {
                Python::attach(|py| exception(py, &error).map_or_else(|it| it, PyErr::from_value))
            }
        }
    }
}

fn exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
    py.import("dpk._errors")?.call_method1("error_of", (error.kind().as_str(), error.to_string()))
}

pub(crate) fn invalid(cause: impl Display) -> Error {
    Error::new(ErrorKind::InvalidArgument, cause)
}
