//! Telling the caller that an answer may lack rows.

use dpk_reader::answer::{Answer, Meta};
use pyo3::prelude::*;

use crate::objects::{Object, ToPython};

/// The reasons why the answer that `meta` is of may lack rows.
pub(crate) fn of(meta: &Meta) -> Vec<String> {
    meta.shortfalls().iter().map(ToString::to_string).collect()
}

/// Issues each of `warnings`. That fails if the program has turned warnings into errors.
pub(crate) fn issue(py: Python<'_>, warnings: Vec<String>) -> PyResult<()> {
    for warning in warnings {
        py.import("dpk._errors")?.call_method1("warn_incomplete", (warning,))?;
    }
    Ok(())
}

/// Issues the warnings of `answer`, and makes the object that Python gets.
pub(crate) fn deliver<'py, T: ToPython>(
    py: Python<'py>,
    answer: &Answer<T>,
) -> PyResult<Object<'py>> {
    issue(py, of(&answer.meta))?;
    answer.to_python(py)
}
