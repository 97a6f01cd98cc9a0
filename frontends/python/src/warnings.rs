//! Telling the caller that an answer may lack rows.

use dpk::{Day, Timestamp};
use dpk_reader::answer::{Answer, Caveat, Meta};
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
    for failed in &meta.sources_failed {
        let source = &failed.source;
        warnings.push(format!("{source} is {}: its data ends at {}", failed.status, failed.since));
    }
    for caveat in caveats(meta) {
        if matches!(caveat, Caveat::AfterCorpus(_) | Caveat::EndsEarly(_) | Caveat::BeforeCorpus(_))
        {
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

/// The caveats of a feed. Every corpus ends before a window without an end does, which is no news.
pub(crate) fn caveats(meta: &Meta) -> Vec<Caveat> {
    let is_open = meta.window.as_ref().is_some_and(|window| window.span.end() == Timestamp::MAX);
    let mut caveats = meta.caveats();
    caveats.retain(|caveat| !(is_open && matches!(caveat, Caveat::EndsEarly(_))));
    caveats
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
