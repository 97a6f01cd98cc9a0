use dpk::store::Store;
use dpk::{Digest, Result};

use super::{FeedQuery, Query, wait};
use crate::answer::{Arrival, Host, Meta};

/// Blocking [`AddedFeedRows`](crate::AddedFeedRows).
#[derive(Debug)]
#[must_use = "nothing is read until a row is asked for"]
pub struct AddedFeedRows<S>(crate::AddedFeedRows<S>);

/// Blocking [`AddedRows`](crate::AddedRows).
#[derive(Debug)]
#[must_use = "nothing is read until a row is asked for"]
pub struct AddedRows<S>(crate::AddedRows<S>);

impl<S: Store> FeedQuery<S> {
    /// The rows that this query gives now, and did not give at the root `earlier`.
    pub fn added_since(&self, earlier: Digest) -> Result<AddedFeedRows<S>> {
        wait(self.0.added_since(earlier)).map(AddedFeedRows)
    }
}

impl<S: Store> Query<S> {
    /// Those of its rows whose names the corpus did not have at the root `earlier`.
    pub fn added_since(&self, earlier: Digest) -> Result<AddedRows<S>> {
        wait(self.0.added_since(earlier)).map(AddedRows)
    }
}

impl<S: Store> AddedFeedRows<S> {
    /// What the rows so far rest on.
    pub fn meta(&self) -> Meta {
        self.0.meta()
    }
}

impl<S: Store> AddedRows<S> {
    /// What the rows so far rest on.
    pub fn meta(&self) -> Meta {
        self.0.meta()
    }
}

impl<S: Store> Iterator for AddedFeedRows<S> {
    type Item = Result<Arrival>;

    fn next(&mut self) -> Option<Self::Item> {
        wait(self.0.next()).map(Option::<&Arrival>::cloned).transpose()
    }
}

impl<S: Store> Iterator for AddedRows<S> {
    type Item = Result<Host>;

    fn next(&mut self) -> Option<Self::Item> {
        wait(self.0.next()).map(Option::<&Host>::cloned).transpose()
    }
}
