//! Chooses the CSV column or JSON field that holds the names, when the caller does not say.

use dpk::Quoted;

use super::fault::Fault;
use super::{Column, clean, heading};

/// How many columns an error message lists.
const MAX_LISTED: usize = 12;

/// A column or field, with counts of what the first lines of the file hold in it.
pub(super) struct Candidate {
    /// The heading or path, or the column's number if it has neither.
    pub(super) label: String,
    /// The number of values that start with a name.
    names: usize,
    /// The number of values that are not blank.
    filled: usize,
}

impl Candidate {
    pub(super) fn new(label: String) -> Self {
        Self { label, names: 0, filled: 0 }
    }

    pub(super) fn observe(&mut self, value: &[u8]) {
        if !clean::trim(value).is_empty() {
            self.filled += 1;
        }
        if holds_name(value) {
            self.names += 1;
        }
    }

    fn has_any_name(&self) -> bool {
        self.names > 0
    }

    fn is_likely(&self) -> bool {
        let is_mostly_names = self.has_any_name() && self.names * 2 >= self.filled;
        // The first lines of a sorted file may be all addresses, so a heading counts even with no
        // name below it.
        is_mostly_names || (self.filled > 0 && heading::promises_hosts(&self.label))
    }

    /// Returns whether the heading marks this as the column that the file is about.
    fn is_preferred(&self) -> bool {
        self.has_any_name() && heading::is_known(&self.label)
    }

    /// Returns whether choosing any other column over this one would be a guess.
    fn is_rival(&self) -> bool {
        self.is_preferred() || heading::suggests_full_names(&self.label)
    }
}

/// The outcome of [`choose`].
pub(super) struct Choice {
    pub(super) index: usize,
    /// The chosen column, if others held names too.
    pub(super) contested: Option<Column>,
}

/// Chooses the only candidate that holds names, or else the only one whose heading says that it is
/// the right one. The order of the candidates never matters.
///
/// `noun` is what the format calls a candidate, for error messages.
pub(super) fn choose(candidates: &[Candidate], noun: &str) -> Result<Choice, Fault> {
    let mut holders = indexes_where(candidates, Candidate::is_likely);
    if holders.is_empty() {
        holders = indexes_where(candidates, Candidate::has_any_name);
    }
    match holders[..] {
        [] => choose_without_names(candidates, noun),
        [index] => Ok(Choice { index, contested: None }),
        _ => choose_by_heading(candidates, &holders, noun),
    }
}

fn indexes_where(candidates: &[Candidate], test: fn(&Candidate) -> bool) -> Vec<usize> {
    (0..candidates.len()).filter(|&index| test(&candidates[index])).collect()
}

fn choose_without_names(candidates: &[Candidate], noun: &str) -> Result<Choice, Fault> {
    // If there is nothing to choose between, the tally will show what is wrong with the file.
    if candidates.len() <= 1 || candidates.iter().all(|candidate| candidate.filled == 0) {
        return Ok(Choice { index: 0, contested: None });
    }
    Err(Fault::Unusable(format!("no {noun} holds names in the first lines; choose the column")))
}

/// Chooses among `holders`, the indexes of several candidates that hold names.
fn choose_by_heading(
    candidates: &[Candidate],
    holders: &[usize],
    noun: &str,
) -> Result<Choice, Fault> {
    let rivals: Vec<usize> =
        holders.iter().copied().filter(|&index| candidates[index].is_rival()).collect();
    if let [index] = rivals[..]
        && candidates[index].is_preferred()
    {
        let column = Column::from_label(&candidates[index].label);
        return Ok(Choice { index, contested: Some(column) });
    }
    let labels = list_labels(holders.iter().map(|&index| &candidates[index]));
    Err(Fault::Unusable(format!(
        "more than one {noun} may hold the names ({labels}); choose the column"
    )))
}

/// Returns the fault for asking for a column that is not among `candidates`.
pub(super) fn no_such_column(column: &Column, candidates: &[Candidate], noun: &str) -> Fault {
    let column = Quoted(column.as_str());
    let labels = list_labels(candidates.iter());
    Fault::Unusable(format!("it has no {noun} {column}; choose the column from {labels}"))
}

fn list_labels<'a>(candidates: impl ExactSizeIterator<Item = &'a Candidate>) -> String {
    let more = if candidates.len() > MAX_LISTED { ", ..." } else { "" };
    let labels: Vec<String> =
        candidates.take(MAX_LISTED).map(|candidate| Quoted(&candidate.label).to_string()).collect();
    labels.join(", ") + more
}

/// Returns whether the first line of a cell or a JSON string is a name.
pub(super) fn holds_name(value: &[u8]) -> bool {
    let first_line = clean::trim(value).split(|&byte| byte == b'\n').next();
    first_line.is_some_and(clean::looks_like_name)
}
