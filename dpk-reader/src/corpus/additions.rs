//! The names that a corpus has gained since an earlier root.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use dpk::root::Entry;
use dpk::store::Store;
use dpk::{Dataset, Digest, Result, Sha256};

use super::{Corpus, Query, Rows};
use crate::answer::{Host, Meta};

/// The rows of [`Query::added_since`].
#[derive(Debug)]
#[must_use = "nothing is read until a row is asked for"]
pub struct AddedRows<S> {
    /// From the packs that the earlier root lacks.
    candidates: Rows<S>,
    /// From all of the earlier root, unless it has no more.
    known: Option<Rows<S>>,
    last_known: Vec<u8>,
}

impl<S: Store> Query<S> {
    /// Those of its rows whose names the corpus did not have at the root `earlier`. To follow a domain,
    /// keep the [root](Meta::root) of each answer for the next call.
    ///
    /// It needs no compaction: a name is in it as soon as it is ingested, whatever its day.
    ///
    /// # Errors
    ///
    /// As [`rows`](Self::rows) and [`Corpus::at`]. A pack that cannot be read is always an error.
    pub async fn added_since(&self, earlier: Digest) -> Result<AddedRows<S>> {
        let now = self.corpus.strict();
        let before = now.at(earlier).await.map_err(|error| error.context("the earlier root"))?;
        let old = identities(&before, Dataset::Names);
        let everything = super::filter::Filter::new(self.filter.ranges(&[]));
        let known = (!old.is_empty()).then(|| Rows::new(before, everything, &[]));
        let candidates = Rows::new(now, self.filter.clone(), &[])?.skipping(old);
        Ok(AddedRows { candidates, known: known.transpose()?, last_known: Vec::new() })
    }
}

impl<S: Store> AddedRows<S> {
    /// The next row, or `None` after the last.
    ///
    /// # Errors
    ///
    /// As [`Pack::get`](crate::pack::Pack::get) if a pack cannot be read. Start again after one.
    pub async fn next(&mut self) -> Result<Option<&Host>> {
        while let Some(key) = self.candidates.next().await?.map(|host| host.name.key()) {
            while let Some(known) = self.known.as_mut().filter(|_| self.last_known < key) {
                match known.next().await? {
                    Some(host) => self.last_known = host.name.key(),
                    None => self.known = None,
                }
            }
            if self.last_known != key {
                return Ok(self.candidates.host());
            }
        }
        Ok(None)
    }

    /// What the rows so far rest on.
    pub fn meta(&self) -> Meta {
        Meta { next_cursor: None, ..self.candidates.meta() }
    }
}

/// A pack that was built again with the same rows keeps its identity.
pub(super) fn identities<S>(corpus: &Corpus<S>, dataset: Dataset) -> BTreeSet<Sha256> {
    let entries = corpus.snapshot().root().entries(dataset).iter();
    entries.filter(|entry| entry.count() > 0).map(Entry::identity).collect()
}
