use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use dpk::feed::SuffixCount;
use dpk::record::Confidence;
use dpk::source::SourceId;
use dpk::store::Store;
use dpk::{Name, Result, Timestamp};

use super::{Corpus, wait};
use crate::answer::{Answer, Arrival, DayCount, Meta};
use crate::{BasisFilter, Cursor, Inclusion, Order, Paging};

/// A blocking [`FeedQuery`](crate::FeedQuery).
#[derive(Debug)]
#[must_use = "a query reads nothing until it is asked for rows, a page or counts"]
pub struct FeedQuery<S>(pub(super) crate::FeedQuery<S>);

/// Blocking [`FeedRows`](crate::FeedRows): an iterator of owned arrivals, which can also
/// [lend](Self::next_ref) them.
#[derive(Debug)]
#[must_use = "nothing is read until a row is asked for"]
pub struct FeedRows<S>(crate::FeedRows<S>);

impl<S: Store> Corpus<S> {
    /// The registrable domains that were new, newest first, without those that are suspect.
    pub fn new_domains(&self) -> FeedQuery<S> {
        FeedQuery(self.0.new_domains())
    }

    /// The same for host names.
    pub fn new_names(&self) -> FeedQuery<S> {
        FeedQuery(self.0.new_names())
    }
}

impl<S: Store> FeedQuery<S> {
    /// Keeps what was first seen at or after `time`.
    pub fn since(self, time: Timestamp) -> Self {
        Self(self.0.since(time))
    }

    /// Keeps what was first seen before `time`.
    pub fn until(self, time: Timestamp) -> Self {
        Self(self.0.until(time))
    }

    /// Keeps the domains of exactly this suffix, or the names below it.
    pub fn suffix(self, suffix: &Name) -> Self {
        Self(self.0.suffix(suffix))
    }

    /// Keeps `parent` and all that is below it.
    pub fn under(self, parent: &Name) -> Self {
        Self(self.0.under(parent))
    }

    /// Keeps rows that are backed in this way.
    pub fn basis(self, basis: BasisFilter) -> Self {
        Self(self.0.basis(basis))
    }

    /// Keeps rows that one of `sources` saw on their first day.
    pub fn sources(self, sources: impl IntoIterator<Item = SourceId>) -> Self {
        Self(self.0.sources(sources))
    }

    /// Keeps rows that a registry backs, or a third party does at `level` or better.
    pub fn min_confidence(self, level: Confidence) -> Self {
        Self(self.0.min_confidence(level))
    }

    /// Chooses rows by whether they are probably not new.
    pub fn suspect(self, suspect: Inclusion) -> Self {
        Self(self.0.suspect(suspect))
    }

    /// Chooses rows by whether their day has yet to be joined exactly.
    pub fn provisional(self, provisional: Inclusion) -> Self {
        Self(self.0.provisional(provisional))
    }

    /// Chooses which end of the window comes first.
    pub fn order(self, order: Order) -> Self {
        Self(self.0.order(order))
    }

    /// Keeps the names that `hunt` does.
    #[cfg(feature = "hunt")]
    pub fn hunt(self, hunt: &crate::hunt::Hunt) -> Self {
        Self(self.0.hunt(hunt))
    }

    /// All the rows.
    pub fn rows(&self) -> Result<FeedRows<S>> {
        self.0.rows().map(FeedRows)
    }

    /// The rows from `cursor` on.
    pub fn rows_from(&self, cursor: &Cursor) -> Result<FeedRows<S>> {
        wait(self.0.rows_from(cursor)).map(FeedRows)
    }

    /// One page of rows.
    pub fn page(&self, paging: Paging) -> Result<Answer<Vec<Arrival>>> {
        wait(self.0.page(paging))
    }

    /// A page whose rows also say when each source has seen them.
    pub fn page_in_full(&self, paging: Paging) -> Result<Answer<Vec<Arrival>>> {
        wait(self.0.page_in_full(paging))
    }

    /// How many rows each suffix has.
    pub fn count_by_suffix(&self) -> Result<Answer<BTreeMap<String, SuffixCount>>> {
        wait(self.0.count_by_suffix())
    }

    /// How many rows each day has.
    pub fn count_by_day(&self) -> Result<Answer<Vec<DayCount>>> {
        wait(self.0.count_by_day())
    }
}

impl<S: Store> FeedRows<S> {
    /// Says that only about `rows` rows will be asked for.
    pub fn expecting(self, rows: usize) -> Self {
        Self(self.0.expecting(rows))
    }

    /// The next row, lent from a buffer that the one after reuses.
    pub fn next_ref(&mut self) -> Result<Option<&Arrival>> {
        wait(self.0.next())
    }

    /// What the rows so far rest on, with a cursor for the rest.
    pub fn meta(&self) -> Meta {
        self.0.meta()
    }
}

impl<S: Store> Iterator for FeedRows<S> {
    type Item = Result<Arrival>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_ref().map(Option::<&Arrival>::cloned).transpose()
    }
}

impl<S> Clone for FeedQuery<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
