//! From the options of `Corpus.open` to a corpus.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::time::Duration;

use dpk::{Error, ErrorKind, Result, RootFault, Sha256, Timestamp};
use dpk_bindings::{Arguments, Case};
use dpk_js_host::{AnyStore, Host};
use dpk_reader::{Cache, Corpus, Options, WhichRoot};
use futures_util::future::try_join_all;
use ghcr_client::{Address, Credentials};
use lru::LruCache;
use serde_json::{Value, json};

/// A Worker has 128 MiB in all, and may have six connections open.
const WORKER_MEMORY: usize = 24 << 20;
const WORKER_READ_AHEAD: u64 = 4 << 20;
const WORKER_REQUESTS: usize = 6;
/// JavaScript's timers overflow beyond this, and then fire at once.
const MAX_MILLISECONDS: u64 = i32::MAX as u64;
const MAX_RECENT: NonZeroUsize = NonZeroUsize::new(8).unwrap();

thread_local! {
    /// The stores that were opened last, with all that has been read of them. A service that opens a
    /// corpus for each request then has one cache for them all, and finds it warm.
    static RECENT: RefCell<LruCache<RecentKey, Corpus<()>>> = RefCell::new(LruCache::new(MAX_RECENT));
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct RecentKey {
    store: String,
    /// What one login was given is not for another.
    login: Sha256,
    now: Option<Timestamp>,
    memory: Option<usize>,
}

pub(crate) struct Settings {
    root: WhichRoot,
    /// The time at which the clock stands still, if it does.
    pub(crate) now: Option<Timestamp>,
    memory: Option<usize>,
    concurrency: Option<usize>,
    timeout: Option<Duration>,
    retry_for: Option<Duration>,
    allow_missing_packs: bool,
}

impl Settings {
    pub(crate) fn parse(options: Value) -> Result<Self> {
        let mut given = Arguments::new(options, Case::Camel, dpk_js_host::now())?;
        let now = given.time("now")?;
        let parse_root =
            |text: &str| WhichRoot::parse_typed(text, now.unwrap_or_else(dpk_js_host::now));
        let settings = Self {
            root: given.one("root", parse_root)?.unwrap_or_default(),
            now,
            memory: given.number("memory", 0..=1 << 30)?,
            concurrency: given.number("concurrency", 1..=1024)?,
            timeout: given.number("timeout", 1..=MAX_MILLISECONDS)?.map(Duration::from_millis),
            retry_for: given.number("retry_for", 0..=MAX_MILLISECONDS)?.map(Duration::from_millis),
            allow_missing_packs: given.flag("allow_missing_packs")?,
        };
        given.finish()?;
        Ok(settings)
    }

    /// Opens `stores` as one corpus. Each is an object with a `url`, or without one for the public corpus.
    pub(crate) async fn open(
        &self,
        stores: Vec<Value>,
        roots: &[String],
        host: &Host,
    ) -> Result<Corpus<AnyStore>> {
        if stores.len() > 1 && !matches!(self.root, WhichRoot::Latest | WhichRoot::Time(_)) {
            return Err(invalid("with several stores, root takes only a time"));
        }
        let mut openings = Vec::new();
        for (number, store) in stores.into_iter().enumerate() {
            let root = match roots.get(number) {
                Some(digest) => WhichRoot::Digest(digest.parse()?),
                None => self.root.clone(),
            };
            let login =
                Sha256::of(json!([store["username"], store["password"]]).to_string().as_bytes());
            let store = self.store(store, host)?;
            let key =
                RecentKey { store: store.to_string(), login, now: self.now, memory: self.memory };
            openings.push(async move {
                self.open_one(&store, root, key, host).await.map_err(|error| error.context(&store))
            });
        }
        let corpus = Corpus::union(try_join_all(openings).await?)?;
        Ok(if self.allow_missing_packs { corpus.allow_missing_packs() } else { corpus })
    }

    fn store(&self, store: Value, host: &Host) -> Result<AnyStore> {
        let mut given = Arguments::new(store, Case::Camel, dpk_js_host::now())?;
        let owned = |text: &str| Ok(text.to_owned());
        let location = given.one("url", owned)?.unwrap_or_else(|| Address::public().to_string());
        let username = given.one("username", owned)?;
        let password = given.one("password", owned)?;
        given.finish()?;

        let credentials = match (username, password) {
            (Some(username), Some(password)) => Some(Credentials::password(username, password)),
            (None, None) => None,
            _ => return Err(invalid("give both a username and a password, or neither")),
        };
        AnyStore::open(host, &location, |mut registry| {
            if let Some(credentials) = credentials {
                registry = registry.credentials(credentials);
            }
            if let Some(requests) = self.requests_to_a_host(host) {
                registry = registry.max_requests(requests);
            }
            if let Some(timeout) = self.timeout {
                registry = registry.timeout(timeout);
            }
            if let Some(retry_for) = self.retry_for {
                registry = registry.retry_for(retry_for);
            }
            registry
        })
    }

    async fn open_one(
        &self,
        store: &AnyStore,
        root: WhichRoot,
        key: RecentKey,
        host: &Host,
    ) -> Result<Corpus<AnyStore>> {
        let afresh = || Corpus::open_at(store.clone(), root.clone(), self.options(host));
        let corpus = match RECENT.with_borrow_mut(|recent| recent.get(&key).cloned()) {
            Some(known) => match known.map_stores(|()| store.clone()).at(root.clone()).await {
                // The store may have been made anew, which is no concern of a caller who only now opens it.
                Err(error) if error.kind() == RootFault::Stale.into() => afresh().await?,
                found => found?,
            },
            None => afresh().await?,
        };
        RECENT.with_borrow_mut(|recent| recent.put(key, corpus.map_stores(|_| ())));
        Ok(corpus)
    }

    fn requests_to_a_host(&self, host: &Host) -> Option<usize> {
        self.concurrency.or((!host.shares_io()).then_some(WORKER_REQUESTS))
    }

    fn options(&self, host: &Host) -> Options {
        let fixed = self.now;
        let mut options = Options::new()
            .clock(move || fixed.unwrap_or_else(dpk_js_host::now))
            .yield_between_blocks(true);
        if !host.shares_io() {
            options = options.cache(Cache::new(WORKER_MEMORY)).read_ahead_bytes(WORKER_READ_AHEAD);
        }
        match self.memory {
            Some(bytes) => options.cache(Cache::new(bytes)),
            None => options,
        }
    }
}

fn invalid(cause: &str) -> Error {
    Error::new(ErrorKind::InvalidArgument, cause)
}
