//! Values as text: lists, cells and runs of days.

use std::fmt::Display;

use dpk::Day;
use dpk_reader::answer::Tabular;

use crate::stderr::count;

pub(crate) fn spaced(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

pub(crate) fn cells<const N: usize>(values: [&dyn Display; N]) -> Vec<String> {
    values.map(ToString::to_string).into()
}

pub(crate) fn cells_of(row: &impl Tabular) -> Vec<String> {
    row.with_cells(|cells| cells.iter().map(ToString::to_string).collect())
}

/// `3 days: 2026-01-02 2026-01-05..2026-01-06`.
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
