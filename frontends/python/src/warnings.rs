//! Telling the caller that an answer may lack rows.

use dpk::Day;
use dpk_reader::answer::{Answer, Meta};
use pyo3::prelude::*;

use crate::objects::{Object, ToPython};

/// The reasons why the answer that `meta` is of may lack rows.
///
/// Caveats such as "the corpus is warming" are not among them. They tell of rows too many, and hold for
/// months on end.
pub(crate) fn of(meta: &Meta) -> Vec<String> {
    let mut warnings = Vec::new();
    for missing in &meta.packs_missing {
        warnings.push(format!("the answer may lack rows: {}", missing.error));
    }
    for failed in meta.failures_that_matter() {
        let source = &failed.source;
        warnings.push(format!("{source} is {}: its data ends at {}", failed.status, failed.since));
    }
    for caveat in meta.caveats() {
        if caveat.leaves_rows_out() {
            warnings.push(caveat.to_string());
        }
    }

    let Some(window) = &meta.window else { return warnings };
    if let Some(days) = describe(&window.unbuilt_days) {
        warnings.push(format!(
            "no compaction has built the feed for {days}, so rows may be missing, provisional or not new"
        ));
    }
    if let Some(days) = describe(&window.days_without_sites) {
        warnings.push(format!(
            "the corpus has no feed of host names for {days}, so sites below shared suffixes are missing"
        ));
    }
    for (source, days) in &window.gaps {
        warnings.extend(describe(days).map(|days| format!("{source} lacks {days}")));
    }
    for (source, end) in &window.sources_ended {
        warnings.push(format!("{source} has no data from {end} on"));
    }
    warnings
}

fn describe(days: &[Day]) -> Option<String> {
    match days {
        [] => None,
        [day] => Some(day.to_string()),
        [first, .., last] => Some(format!("{} days from {first} to {last}", days.len())),
    }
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
