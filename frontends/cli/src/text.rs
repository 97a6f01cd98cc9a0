//! Lists of values as text.

use std::fmt::Display;

use dpk::Day;

use crate::stderr::count;

/// The items with spaces between them.
pub(crate) fn spaced(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

/// Days with their number and in runs, such as `3 days: 2026-01-02 2026-01-05..2026-01-06`.
pub(crate) fn runs(days: &[Day]) -> String {
    if days.is_empty() {
        return "none".into();
    }
    let runs = days.chunk_by(|day, next| day.saturating_add(1) == *next).map(|run| match run {
        [first, .., last] => format!("{first}..{last}"),
        one => spaced(one),
    });
    format!("{}: {}", count(days.len() as u64, "day"), spaced(runs))
}
