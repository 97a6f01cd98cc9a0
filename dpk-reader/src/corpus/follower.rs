use alloc::sync::Arc;
use core::fmt;
use core::time::Duration;

use dpk::store::Store;
use dpk::{Error, Result, Timestamp};

use super::{Corpus, Handle, Metered, State, WhichRoot};
use crate::Options;
use crate::lock::Lock;

/// Keeps a service on the latest root. Clones are cheap, and share everything.
///
/// From one root to the next it keeps the cache, the open packs and the suffix list. While the store
/// fails, or shows an older root than it has, the last good one answers and is marked
/// [`stale`](crate::answer::Meta::stale).
///
/// It starts no task, and no caller ever waits for another's request, so it also suits a Worker. The
/// [clock](Options::clock) and the [cache](Options::cache) are those of its options.
///
/// ```
/// # use ghcr_client::FolderStore;
/// use dpk_reader::{Follower, Options};
///
/// # pollster::block_on(async {
/// # let store = FolderStore::new("tests/fixtures/corpus");
/// let follower = Follower::new(store, Options::new());
///
/// // For each request:
/// let corpus = follower.corpus().await?.with_request_budget(200);
/// let answer = corpus.name(&"www.example.com".parse()?).await?;
/// assert!(answer.data.is_some() && !answer.meta.stale);
/// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
/// ```
pub struct Follower<S> {
    handle: Handle<S>,
    interval: Duration,
    latest: Arc<Lock<Latest>>,
}

struct Latest {
    state: Option<Arc<State>>,
    /// When the last look at the store began.
    checked: Option<Timestamp>,
    failure: Option<Error>,
}

impl<S> Follower<S> {
    /// Follows `store`, looking for a new root once a minute. Nothing is read yet.
    pub fn new(store: S, options: Options) -> Self {
        let latest = Lock::new(Latest { state: None, checked: None, failure: None }).into();
        Self { handle: Handle::new(store, options), interval: Duration::from_secs(60), latest }
    }

    /// Looks for a new root this often, in whole seconds. Without a clock, every call looks.
    #[must_use]
    pub fn interval(self, interval: Duration) -> Self {
        Self { interval, ..self }
    }

    /// The same follower, reading the same corpus through `store`. A Worker keeps one without a store,
    /// and gives it each request's own.
    pub fn with_store<T>(&self, store: T) -> Follower<T> {
        let Handle { options, tolerance, .. } = &self.handle;
        let handle = Handle {
            store: Metered::new(Arc::new(store)),
            options: options.clone(),
            tolerance: *tolerance,
        };
        Follower { handle, interval: self.interval, latest: self.latest.clone() }
    }

    fn current(&self, latest: &Latest) -> Option<Corpus<S>> {
        Some(Corpus { is_stale: latest.failure.is_some(), ..self.handle.on(latest.state.clone()?) })
    }
}

impl<S: Store> Follower<S> {
    /// The newest root that is known. The first call after each interval looks for a newer one, and
    /// the others meanwhile get the one in hand.
    ///
    /// # Errors
    ///
    /// As [`Corpus::open`], for as long as no root has been read.
    pub async fn corpus(&self) -> Result<Corpus<S>> {
        let now = self.handle.options.time();
        let fresh = self.latest.with(|latest| {
            let age = now.zip(latest.checked).map(|(now, then)| now.seconds() - then.seconds());
            let age = age.and_then(|age| age.try_into().ok()).map(Duration::from_secs);
            if age.is_some_and(|age| age < self.interval) {
                return self.current(latest);
            }
            latest.checked = now;
            None
        });
        match fresh {
            Some(corpus) => Ok(corpus),
            None => self
                .refresh()
                .await
                .or_else(|error| self.latest.with(|it| self.current(it)).ok_or(error)),
        }
    }

    /// Looks for a new root now. A task that does so more often than the interval spares all callers
    /// of [`corpus`](Self::corpus) the wait.
    ///
    /// # Errors
    ///
    /// As [`Corpus::at`]. The last good root stays in use.
    pub async fn refresh(&self) -> Result<Corpus<S>> {
        let now = self.handle.options.time();
        let held = self.latest.with(|latest| {
            latest.checked = now;
            latest.state.clone().map(|state| self.handle.on(state))
        });
        let found = match held {
            Some(held) => held.at(WhichRoot::Latest).await,
            None => self.handle.find(&WhichRoot::Latest, None).await,
        };
        self.latest.with(|latest| {
            latest.failure = found.as_ref().err().cloned();
            let found = found?;
            // A look that began later may have ended sooner, and its packs be open by now.
            let newer = latest.state.take().filter(|held| {
                held.snapshot.root().seq() > found.seq() || held.digest == found.digest()
            });
            Ok(self.handle.on(latest.state.insert(newer.unwrap_or(found.state)).clone()))
        })
    }

    /// Why the last look at the store failed, if it did.
    pub fn failure(&self) -> Option<Error> {
        self.latest.with(|latest| latest.failure.clone())
    }
}

impl<S> Clone for Follower<S> {
    fn clone(&self) -> Self {
        Self { handle: self.handle.clone(), interval: self.interval, latest: self.latest.clone() }
    }
}

impl<S> fmt::Debug for Follower<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let corpus = self.latest.with(|latest| self.current(latest));
        f.debug_struct("Follower").field("corpus", &corpus).finish_non_exhaustive()
    }
}
