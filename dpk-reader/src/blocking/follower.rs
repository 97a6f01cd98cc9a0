//! Following the latest root from threads.

use core::time::Duration;

use dpk::store::Store;
use dpk::{Error, Result};

use super::{Corpus, wait};
use crate::Options;

/// A blocking [`Follower`](crate::Follower), which keeps a program on the latest root. Clones are cheap
/// and share everything, so each thread can have one.
///
/// ```
/// # use ghcr_client::FolderStore;
/// use dpk_reader::Options;
/// use dpk_reader::blocking::Follower;
///
/// # let store = FolderStore::new("tests/fixtures/corpus");
/// let follower = Follower::new(store, Options::new());
///
/// // For each request:
/// let answer = follower.corpus()?.name(&"www.example.com".parse()?)?;
/// assert!(answer.data.is_some() && !answer.meta.stale);
/// # Ok::<(), dpk_reader::Error>(())
/// ```
#[derive(Debug)]
pub struct Follower<S>(crate::Follower<S>);

impl<S: Store> Follower<S> {
    /// Follows `store`, looking for a new root once a minute. Nothing is read yet.
    pub fn new(store: S, options: Options) -> Self {
        Self(crate::Follower::new(store, options))
    }

    /// Looks for a new root this often, in whole seconds.
    #[must_use]
    pub fn interval(self, interval: Duration) -> Self {
        Self(self.0.interval(interval))
    }

    /// The newest root that is known. The first call after each interval looks for a newer one.
    pub fn corpus(&self) -> Result<Corpus<S>> {
        wait(self.0.corpus()).map(Corpus::from)
    }

    /// Looks for a new root now.
    pub fn refresh(&self) -> Result<Corpus<S>> {
        wait(self.0.refresh()).map(Corpus::from)
    }

    /// Why the last look at the store failed, if it did.
    pub fn failure(&self) -> Option<Error> {
        self.0.failure()
    }
}

impl<S> Clone for Follower<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<S> From<crate::Follower<S>> for Follower<S> {
    fn from(follower: crate::Follower<S>) -> Self {
        Self(follower)
    }
}
