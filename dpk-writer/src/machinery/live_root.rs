//! Reading the root that a writer builds on.

use dpk::root::{Mode, Root, Snapshot};
use dpk::source::Registry;
use dpk::store::{Package, Store};
use dpk::{Digest, Error, ErrorKind, Result, Tag};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;

/// A root that was read from a store as strictly as a writer must, with the digest of its manifest.
#[derive(Clone, Debug)]
pub(crate) struct StoredRoot {
    pub(crate) digest: Digest,
    pub(crate) snapshot: Snapshot,
}

impl StoredRoot {
    /// Reads the live root, or returns `None` for a store in which no corpus has begun.
    pub(crate) fn live(store: &impl Store) -> Result<Option<Self>> {
        if let Some(live) = Self::read(store, Tag::latest())? {
            return Ok(Some(live));
        }
        // An interrupted first run leaves a root too, but only a root that was live gets a successor.
        let newest = Self::newest(store)?;
        let Some(newest) = newest.filter(|newest| newest.root().seq() > 1) else {
            return Ok(None);
        };
        // Another writer may have begun the corpus since `latest` was read.
        if let Some(live) = Self::read(store, Tag::latest())? {
            return Ok(Some(live));
        }
        let cause = format_args!(
            "the store has lost root:latest, and a new corpus would hide the old; to restore it, \
             roll back to the newest root, {}",
            Tag::root(newest.root().created())
        );
        Err(Error::new(ErrorKind::Corrupt, cause))
    }

    /// Reads the root under the last dated tag, which may never have been live.
    pub(crate) fn newest(store: &impl Store) -> Result<Option<Self>> {
        match wait(fetch::root_tags(store))?.pop() {
            Some(tag) => Self::read(store, tag),
            None => Ok(None),
        }
    }

    /// Reads the root with this tag or digest, if the store has it.
    pub(crate) fn read(
        store: &impl Store,
        reference: impl Into<dpk::store::Reference>,
    ) -> Result<Option<Self>> {
        let found = wait(fetch::root(store, reference.into(), Mode::Writer))?;
        Ok(found.map(|(digest, snapshot)| Self { digest, snapshot }))
    }

    pub(crate) fn root(&self) -> &Root {
        self.snapshot.root()
    }
}

/// The sources that `live` knows, or those that a new corpus begins with.
pub(crate) fn registry_of(live: Option<&StoredRoot>) -> Registry {
    live.map(|live| live.snapshot.registry().clone()).unwrap_or_default()
}

/// The digest that `package`'s tag `latest` holds. This takes one request.
pub(crate) fn latest_digest(store: &impl Store, package: Package) -> Result<Option<Digest>> {
    let manifest = wait(store.manifest(package, &Tag::latest().into()))?;
    Ok(manifest.map(|bytes| Digest::of(&bytes)))
}
