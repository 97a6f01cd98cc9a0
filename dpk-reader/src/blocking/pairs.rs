use alloc::vec::Vec;

use dpk::store::Store;
use dpk::{Month, Name, Network, Result};

use super::{Corpus, wait};
use crate::answer::{Alias, Answer, Meta, PairRow, Resolution};
use crate::{Cursor, Paging};

/// A blocking [`PairQuery`](crate::PairQuery).
#[derive(Debug)]
#[must_use = "a query reads nothing until it is asked for rows or a page"]
pub struct PairQuery<S, R>(crate::PairQuery<S, R>);

/// Blocking [`PairRows`](crate::PairRows): an iterator, which can also [lend](Self::next_ref) its rows.
#[derive(Debug)]
#[must_use = "nothing is read until a row is asked for"]
pub struct PairRows<S, R>(crate::PairRows<S, R>);

impl<S: Store> Corpus<S> {
    /// The names that resolved to an address of `network`.
    pub fn ip(&self, network: Network) -> PairQuery<S, Resolution> {
        PairQuery(self.0.ip(network))
    }

    /// The names whose CNAME record pointed at `target`.
    pub fn cnames(&self, target: &Name) -> PairQuery<S, Alias> {
        PairQuery(self.0.cnames(target))
    }

    /// The names whose CNAME record pointed at `parent`, or at any name below it.
    pub fn cnames_below(&self, parent: &Name) -> PairQuery<S, Alias> {
        PairQuery(self.0.cnames_below(parent))
    }
}

impl<S: Store, R: PairRow> PairQuery<S, R> {
    /// Chooses the month.
    pub fn month(self, month: Month) -> Self {
        Self(self.0.month(month))
    }

    /// Keeps the names at or below `parent`.
    pub fn under(self, parent: &Name) -> Self {
        Self(self.0.under(parent))
    }

    /// Of what [`under`](Self::under) keeps, keeps the names below `suffix`. A second call keeps more.
    pub fn suffix(self, suffix: &Name) -> Self {
        Self(self.0.suffix(suffix))
    }

    /// The months that the corpus has for such a query.
    pub fn months(&self) -> impl Iterator<Item = Month> {
        self.0.months()
    }

    /// All the rows.
    pub fn rows(&self) -> Result<PairRows<S, R>> {
        self.0.rows().map(PairRows)
    }

    /// The rows from `cursor` on.
    pub fn rows_from(&self, cursor: &Cursor) -> Result<PairRows<S, R>> {
        wait(self.0.rows_from(cursor)).map(PairRows)
    }

    /// One page of rows.
    pub fn page(&self, paging: Paging) -> Result<Answer<Vec<R>>> {
        wait(self.0.page(paging))
    }
}

impl<S: Store, R: PairRow> PairRows<S, R> {
    /// The next row, lent.
    pub fn next_ref(&mut self) -> Result<Option<&R>> {
        wait(self.0.next())
    }

    /// What the rows rest on, with a cursor for the rest.
    pub fn meta(&self) -> Meta {
        self.0.meta()
    }
}

impl<S: Store, R: PairRow> Iterator for PairRows<S, R> {
    type Item = Result<R>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_ref().map(Option::<&R>::cloned).transpose()
    }
}

impl<S, R> Clone for PairQuery<S, R> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
