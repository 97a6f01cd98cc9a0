//! The flags that choose a store and say how it is read.

use std::path::{Path, PathBuf};
use std::time::Duration;

use dpk::store::{BoxedStore, Store};
use dpk::{Error, ErrorKind, Result};
use dpk_reader::blocking::Corpus;
use dpk_reader::client::{Address, AnyStore, CachedStore, Credentials, DiskCache, ForwardOnly};
use dpk_reader::{Cursor, Options, WhichRoot};

use crate::args::{self, now, usage};
use crate::stderr;
use crate::waiting::Watched;

/// A store that is read without the disk cache.
pub(crate) type Direct = ForwardOnly<AnyStore>;
/// A store that is read through the disk cache. It is boxed so that the commands and the server read
/// one type of store, and the queries are compiled only once for them all.
pub(crate) type Cached = BoxedStore;

/// How the credentials for a registry are found.
pub(crate) type Login = fn(&Address) -> Result<Credentials>;

#[derive(Debug, clap::Args)]
pub(crate) struct AccessArgs {
    /// How many requests may be under way at once to each host
    #[arg(long, value_name = "N", default_value_t = 128, help_heading = "Store")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    concurrency: u16,
    /// How long a server may stay silent
    #[arg(long, value_name = "DURATION", default_value = "30s", help_heading = "Store")]
    #[arg(value_parser = args::duration)]
    timeout: Duration,
    /// How long a failing read is tried again; a write gets ten times as long
    #[arg(long, value_name = "DURATION", default_value = "1m", help_heading = "Store")]
    #[arg(value_parser = args::duration)]
    retry_for: Duration,
    /// Accept a latest root that is older than one seen in this store before
    #[arg(long, help_heading = "Store")]
    reset_trust: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct WriteArgs {
    /// The corpus: a folder, or a registry as oci://HOST/NAMESPACE
    #[arg(long, env = "DPK_STORE", hide_env_values = true, help_heading = "Store")]
    store: PathBuf,
    #[command(flatten)]
    access: AccessArgs,
}

#[derive(Debug, clap::Args)]
pub(crate) struct ReadArgs {
    /// The corpus: a folder, or a registry as oci://HOST/NAMESPACE [default: the public corpus]
    #[arg(long = "store", value_name = "STORE", env = "DPK_STORE", hide_env_values = true)]
    #[arg(help_heading = "Store")]
    stores: Vec<PathBuf>,
    /// Use a past root: its digest, number or tag, or a time at which it was live
    #[arg(long, value_parser = args::root, help_heading = "Store")]
    root: Option<WhichRoot>,
    #[command(flatten)]
    pub(crate) access: AccessArgs,
}

#[derive(Debug, clap::Args)]
pub(crate) struct CachedArgs {
    #[command(flatten)]
    read: ReadArgs,
    /// Neither read nor fill the disk cache of what a registry sends
    #[arg(long, help_heading = "Store")]
    no_cache: bool,
    /// The most disk that the cache may take
    #[arg(long, value_name = "SIZE", default_value = "1GiB", help_heading = "Store")]
    #[arg(env = "DPK_CACHE_SIZE", value_parser = args::size)]
    cache_size: u64,
}

/// The flags of a command that can ask several corpora as one.
#[derive(Debug, clap::Args)]
#[command(mut_arg("stores", |arg| arg.help(STORES_HELP)))]
pub(crate) struct UnionArgs {
    #[command(flatten)]
    cached: CachedArgs,
    /// Ask the public corpus too, beside those of --store
    #[arg(long, help_heading = "Store")]
    with_public: bool,
}

const STORES_HELP: &str = "The corpus: a folder, or a registry as oci://HOST/NAMESPACE; repeat it to \
    ask several as one [default: the public corpus]";

/// Where one corpus is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Location<'a> {
    Named(&'a Path),
    Public,
}

#[derive(Debug, clap::Args)]
pub(crate) struct QueryArgs {
    #[command(flatten)]
    union: UnionArgs,
    /// Answer without a pack that cannot be read, and warn of it, instead of failing
    #[arg(long, help_heading = "Store")]
    allow_missing_packs: bool,
}

impl AccessArgs {
    pub(crate) fn open(&self, location: &Path, login: Login) -> Result<Direct> {
        if self.timeout.is_zero() {
            return Err(usage("--timeout must be more than 0"));
        }
        let store = AnyStore::open(location, |registry| {
            registry
                .credentials_from(login)
                .max_requests(self.concurrency.into())
                .timeout(self.timeout)
                .retry_for(self.retry_for)
                .on_notice(|notice| stderr::caution(notice))
        })?;
        let store = match user_folder("XDG_STATE_HOME", ".local/state") {
            Some(folder) => ForwardOnly::new(store.clone(), folder, store.full_name()),
            None => ForwardOnly::disabled(store),
        };
        if self.reset_trust {
            store.reset()?;
        }
        Ok(store)
    }
}

impl WriteArgs {
    pub(crate) fn open(&self) -> Result<Direct> {
        self.access.open(&self.store, Credentials::from_environment)
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.access.timeout
    }

    /// A second store, which is not shown a password that is meant for this one.
    pub(crate) fn open_beside(&self, location: &Path) -> Result<Direct> {
        self.access.open(location, login_beside(&self.open()?))
    }
}

impl Location<'_> {
    fn is_registry(self) -> bool {
        match self {
            Self::Named(location) => location.to_string_lossy().contains("://"),
            Self::Public => true,
        }
    }
}

impl ReadArgs {
    /// The corpus as the store has it now, past any cache.
    pub(crate) fn corpus(&self, login: Login) -> Result<Corpus<Direct>> {
        let store = self.open(self.location()?, login)?;
        self.pin(&store.to_string(), store)
    }

    fn location(&self) -> Result<Location<'_>> {
        match &self.stores[..] {
            [] => Ok(Location::Public),
            [location] => Ok(Location::Named(location)),
            _ => Err(usage("this command takes one --store")),
        }
    }

    fn open(&self, location: Location<'_>, login: Login) -> Result<Direct> {
        match location {
            Location::Named(location) => self.access.open(location, login),
            // The public corpus needs no key, so none is offered to it.
            Location::Public => self.access.open(Address::public().to_string().as_ref(), |_| {
                Err(Error::new(ErrorKind::Denied, "the default store is given none"))
            }),
        }
    }

    /// Opens the corpus at the root of `--root`. Errors call the store `name`.
    fn pin<S: Store>(&self, name: &str, store: S) -> Result<Corpus<S>> {
        let root = self.root.clone().unwrap_or_default();
        // While some packs wait for the registry, as many wait for the host of its blobs.
        let packs_at_once = 2 * usize::from(self.access.concurrency);
        let options = Options::new().now(now()?).concurrency(packs_at_once);
        Corpus::open_at(store, root, options).map_err(|error| error.context(name))
    }
}

impl CachedArgs {
    pub(crate) fn corpus(&self) -> Result<Corpus<Cached>> {
        self.corpus_in(self.read.location()?, Credentials::from_environment)
    }

    fn corpus_in(&self, location: Location<'_>, login: Login) -> Result<Corpus<Cached>> {
        let shows_progress = location.is_registry() && stderr::shows_progress();
        let store = self.open(location, login, shows_progress)?;
        self.read.pin(&store.to_string(), BoxedStore::new(store))
    }

    /// The corpus at the latest root, for a command that follows it.
    pub(crate) fn latest(&self) -> Result<Corpus<Cached>> {
        self.refuse_root()?;
        self.corpus()
    }

    /// The store, for a server that follows its latest root.
    pub(crate) fn open_latest(&self) -> Result<Cached> {
        self.refuse_root()?;
        let location = self.read.location()?;
        if location.is_registry() {
            return self.open(location, Credentials::from_environment, false).map(BoxedStore::new);
        }
        // No proxy stands before a folder, so a root that is lower than the last is of a new corpus.
        let folder = self.read.open(location, Credentials::from_environment)?.inner().clone();
        Ok(BoxedStore::new(folder))
    }

    fn refuse_root(&self) -> Result<()> {
        match self.read.root {
            Some(_) => Err(usage("this follows the latest root, and takes no --root")),
            None => Ok(()),
        }
    }

    pub(crate) fn is_registry(&self) -> bool {
        self.read.location().is_ok_and(Location::is_registry)
    }

    fn open(
        &self,
        location: Location<'_>,
        login: Login,
        shows_progress: bool,
    ) -> Result<CachedStore<Watched, Option<DiskCache>>> {
        let is_wanted = !self.no_cache && location.is_registry();
        let folder = user_folder("XDG_CACHE_HOME", ".cache").filter(|_| is_wanted);
        let cache = folder.map(|folder| DiskCache::new(folder).capacity(self.cache_size));
        let store = self.read.open(location, login)?;
        Ok(CachedStore::new(Watched::new(store, shows_progress), cache))
    }
}

impl UnionArgs {
    fn locations(&self) -> Vec<Location<'_>> {
        let mut locations =
            Vec::from_iter(self.cached.read.stores.iter().map(|it| Location::Named(it)));
        if self.with_public || locations.is_empty() {
            locations.push(Location::Public);
        }
        locations
    }

    /// Whether any of the stores is a registry.
    pub(crate) fn is_registry(&self) -> bool {
        self.locations().into_iter().any(Location::is_registry)
    }

    pub(crate) fn retry_for(&self) -> Duration {
        self.cached.read.access.retry_for
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.cached.read.access.timeout
    }

    /// The corpora at their latest roots, for a command that follows them.
    pub(crate) fn latest(&self) -> Result<Corpus<Cached>> {
        self.cached.refuse_root()?;
        self.corpus()
    }

    fn corpus(&self) -> Result<Corpus<Cached>> {
        let locations = self.locations();
        let is_of_one_store =
            |root: &WhichRoot| !matches!(root, WhichRoot::Latest | WhichRoot::Time(_));
        if locations.len() > 1 && self.cached.read.root.as_ref().is_some_and(is_of_one_store) {
            return Err(usage("with several stores, --root takes only a time"));
        }
        let mut corpora = Vec::new();
        let mut login: Login = Credentials::from_environment;
        for location in locations {
            corpora.push(self.cached.corpus_in(location, login)?);
            // A password that names no host is meant for one registry, and must not be shown to another.
            if location.is_registry() {
                login = Credentials::stored_for;
            }
        }
        Corpus::union(corpora)
    }
}

impl QueryArgs {
    pub(crate) fn is_registry(&self) -> bool {
        self.union.is_registry()
    }

    /// The corpus for a list that may go on from `cursor`, which names its roots too.
    pub(crate) fn corpus_for(&self, cursor: Option<&Cursor>) -> Result<Corpus<Cached>> {
        let corpus = self.corpus()?;
        let is_pinned = self.union.cached.read.root.is_some();
        if let Some(cursor) = cursor
            && is_pinned
            && cursor.roots() != corpus.roots()
        {
            let cause =
                format_args!("--cursor is from the root {}, and --root is another", cursor.root());
            return Err(usage(cause));
        }
        Ok(corpus)
    }

    pub(crate) fn corpus(&self) -> Result<Corpus<Cached>> {
        let corpus = self.union.corpus()?;
        Ok(if self.allow_missing_packs { corpus.allow_missing_packs() } else { corpus })
    }
}

/// How to log in to a second store beside `first`. A password that names no host is meant for one
/// registry, and must not be shown to another.
pub(crate) fn login_beside(first: &Direct) -> Login {
    match first.inner() {
        AnyStore::Folder(_) => Credentials::from_environment,
        _ => Credentials::stored_for,
    }
}

/// This program's folder within the one that `variable` names, or else within `below_home`. A user in a
/// container may have neither, and then nothing is kept from one run to the next.
fn user_folder(variable: &str, below_home: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = named.or_else(|| Some(std::env::home_dir()?.join(below_home)))?;
    Some(folder.join("dpk"))
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Line {
        #[command(flatten)]
        union: UnionArgs,
    }

    #[test]
    fn the_public_corpus_comes_after_those_that_are_named() {
        let line = Line::parse_from(["dpk", "--with-public", "--store", "a", "--store", "b"]);
        let named = |path| Location::Named(Path::new(path));
        assert_eq!(line.union.locations(), [named("a"), named("b"), Location::Public]);
    }
}
