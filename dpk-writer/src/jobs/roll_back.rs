//! Taking a stored corpus back to an earlier root.

use dpk::root::{Mode, Snapshot};
use dpk::store::{Package, Store, StoreWriter, WritableStore};
use dpk::{Digest, Error, ErrorKind, Result, RootFault, Tag, Timestamp};
use dpk_reader::blocking::wait;
use dpk_reader::{Corpus, Options, WhichRoot, fetch};

use crate::machinery::publish::{self, side_by_side};
use crate::{NextRoot, Rollback};

const CHECKS_AT_ONCE: usize = 64;

/// What [`roll_back`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RolledBack {
    /// The root that is live now.
    pub root: Digest,
    /// Its number.
    pub root_seq: u64,
    /// Whether it was not live before. If it was, it had the target's packs already.
    pub changed: bool,
    /// The number of the root whose packs it has.
    pub target_seq: u64,
    /// How many packs this rollback withdrew.
    pub withdrawn: usize,
}

/// Makes the packs of an earlier root live again, in a new root dated `now`. Nothing is deleted, so a
/// rollback can itself be rolled back.
///
/// The packs that came since are withdrawn: for 31 days no writer may add those very manifests. An
/// ingest of the same files makes new ones. A store that has lost its `latest` gets it back by a
/// rollback to its newest root.
///
/// ```
/// use dpk_writer::{Ingest, MemoryStore, roll_back};
///
/// let (store, now) = (MemoryStore::default(), "2026-10-27T12:00:00Z".parse::<dpk::Timestamp>()?);
/// let ingest = |name: &str| {
///     let mut ingest = Ingest::builder("my-scanner".parse()?).now(now).start(&store)?;
///     ingest.day(now.day())?.add(name)?.expect("it is a name");
///     ingest.commit()
/// };
/// let good = ingest("www.example.com")?.root;
/// ingest("mistake.example.com")?;
///
/// let outcome = roll_back(&store, good, now)?;
/// assert_eq!((outcome.root_seq, outcome.target_seq, outcome.withdrawn), (3, 1, 1));
/// # Ok::<(), dpk_writer::Error>(())
/// ```
///
/// # Errors
///
/// [`NotFound`](ErrorKind::NotFound) if the store lacks the target, one of its packs or a root made
/// since; [`Stale`](RootFault::Stale) if the target was never live;
/// [`Conflict`](ErrorKind::Conflict) if another writer moves the root meanwhile; and the store's.
pub fn roll_back(
    store: &impl WritableStore,
    target: impl Into<WhichRoot>,
    now: Timestamp,
) -> Result<RolledBack> {
    wait(run(store, target.into(), now))
}

async fn run(store: &impl WritableStore, target: WhichRoot, now: Timestamp) -> Result<RolledBack> {
    // Before the right to write, which would create a store at a mistyped path.
    let target = Corpus::open_at(store, target, Options::new()).await?;
    let (target, target_seq) = (target.digest(), target.snapshot().root().seq());
    let outcome = |root, root_seq, changed, withdrawn| {
        Ok(RolledBack { root, root_seq, changed, target_seq, withdrawn })
    };
    let writer = store.writer().await?;
    if restore_latest(store, &writer, target).await? {
        return outcome(target, target_seq, true, 0);
    }
    let (digest, live) = publish::live_root(store).await?.ok_or_else(|| never_live(target))?;
    if digest == target {
        return outcome(digest, target_seq, false, 0);
    }

    let rollback = walk_back(store, NextRoot::rollback(&live, digest), target, target_seq).await?;
    let earliest = NextRoot::after(&live, digest).earliest_created(now);
    let created = publish::free_root_time(store, earliest).await?;
    let Some(next) = rollback.build(created)? else {
        return outcome(digest, live.root().seq(), false, 0);
    };
    check_packs(store, &next).await?;
    let root = publish::root(store, &writer, [].into(), &next, Some(digest)).await?;
    let withdrawn = next.root().withdrawn().values().filter(|&&at| at == created).count();
    outcome(root, next.root().seq(), true, withdrawn)
}

/// Points a lost `latest` at `target`, if that is the newest root.
async fn restore_latest(
    store: &impl Store,
    writer: &impl StoreWriter,
    target: Digest,
) -> Result<bool> {
    let is_lost = store.manifest(Package::Root, &Tag::latest().into()).await?.is_none();
    if !is_lost || publish::newest_root(store).await?.is_none_or(|(newest, _)| newest != target) {
        return Ok(false);
    }
    publish::move_latest(store, writer, None, target).await.map(|()| true)
}

async fn walk_back<'a>(
    store: &impl Store,
    mut rollback: Rollback<'a>,
    target: Digest,
    target_seq: u64,
) -> Result<Rollback<'a>> {
    loop {
        let later = rollback.target().root();
        let previous = later.previous().filter(|_| later.seq() > target_seq);
        let previous = previous.ok_or_else(|| never_live(target))?;
        let lacking = || {
            let cause = format_args!(
                "the store lacks the root before number {}, as a mirror may; roll its source back",
                later.seq()
            );
            Error::new(ErrorKind::NotFound, cause)
        };
        let earlier = fetch::root(store, previous.into(), Mode::Writer).await?;
        let (_, earlier) = earlier.ok_or_else(lacking)?;
        rollback = rollback.step_back(earlier, previous)?;
        if previous == target {
            return Ok(rollback);
        }
    }
}

async fn check_packs(store: &impl Store, next: &Snapshot) -> Result<()> {
    let checks = next.root().all_entries().map(|(_, entry)| fetch::manifest_of(store, entry));
    side_by_side(checks, CHECKS_AT_ONCE).await.map(drop)
}

fn never_live(target: Digest) -> Error {
    Error::new(RootFault::Stale, format_args!("the root {target} was never live in this store"))
}
