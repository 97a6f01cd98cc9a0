use alloc::collections::BTreeMap;

use dpk::root::Snapshot;
use dpk::{Digest, Error, Result, RootFault, Timestamp};

use super::{NextRoot, guards, is_remembered};

/// A way back from the live root, from [`NextRoot::rollback`]. It does no I/O.
///
/// It is handed each earlier root in turn, which shows that the last, the target, was once live. It
/// keeps that one alone, however many there are.
///
/// ```
/// use dpk::Sha256;
/// use dpk_writer::NextRoot;
///
/// let [then, now] = ["2026-10-26T05:13:00Z".parse()?, "2026-10-27T08:00:00Z".parse()?];
/// let first = NextRoot::first(Sha256::of(b"a list")).build(then)?.unwrap();
/// let digest = first.manifest().digest();
/// let gaps = [("my-scanner".parse()?, ["2026-10-25".parse()?].into())];
/// let live = NextRoot::after(&first, digest).gaps(gaps.into()).build(now)?.unwrap();
///
/// let rollback = NextRoot::rollback(&live, live.manifest().digest()).step_back(first, digest)?;
/// let third = rollback.build(now.saturating_add(1))?.unwrap();
/// assert_eq!((third.root().seq(), third.root().gaps().len()), (3, 0));
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Rollback<'a> {
    live: &'a Snapshot,
    manifest: Digest,
    target: Option<Snapshot>,
    /// For each pack of the earlier roots, when the newest root that has it was made.
    last_live: BTreeMap<Digest, Timestamp>,
}

impl<'a> NextRoot<'a> {
    /// Starts the root after `live` that has the packs and gaps of an earlier one. The arguments are
    /// those of [`after`](Self::after).
    pub fn rollback(live: &'a Snapshot, manifest: Digest) -> Rollback<'a> {
        Rollback { live, manifest, target: None, last_live: BTreeMap::new() }
    }
}

impl Rollback<'_> {
    /// The root that has been reached: at first, the live one.
    pub fn target(&self) -> &Snapshot {
        self.target.as_ref().unwrap_or(self.live)
    }

    /// Makes the target the root before it, which was read from the manifest `manifest`.
    ///
    /// # Errors
    ///
    /// [`Stale`](RootFault::Stale) if it is not that root, and
    /// [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) if it was not read as a writer must.
    pub fn step_back(mut self, earlier: Snapshot, manifest: Digest) -> Result<Self> {
        guards::check_mode(&earlier)?;
        let root = earlier.root();
        let later = self.target().root();
        if later.previous() != Some(manifest) || root.seq() >= later.seq() {
            let cause = format_args!("{manifest} is not the root before root {}", later.seq());
            return Err(Error::new(RootFault::Stale, cause));
        }
        for (_, entry) in root.all_entries() {
            self.last_live.entry(entry.manifest()).or_insert(root.created());
        }
        Ok(Self { target: Some(earlier), ..self })
    }

    /// The next root, or `None` if the live one has the target's packs and gaps already.
    ///
    /// Packs that have been live since the target are withdrawn for 31 days, so that a job that runs
    /// again cannot put them back.
    ///
    /// # Errors
    ///
    /// [`Stale`](RootFault::Stale) before the first step, and as [`NextRoot::build`].
    pub fn build(&self, created: Timestamp) -> Result<Option<Snapshot>> {
        let next = NextRoot::after(self.live, self.manifest);
        let root = next.start_root(created)?;
        let target = self.target.as_ref().map(Snapshot::root).ok_or_else(|| {
            Error::new(RootFault::Stale, "a rollback needs a root older than the live one")
        })?;

        let recent = self.last_live.iter().filter(|&(_, &time)| is_remembered(time, created));
        let live = self.live.root().all_entries().map(|(_, entry)| entry.manifest());
        let undone = recent.map(|(&manifest, _)| manifest).chain(live);
        let mut withdrawn = BTreeMap::from_iter(undone.map(|manifest| (manifest, created)));
        withdrawn.extend(next.still_withdrawn(created));
        for (_, entry) in target.all_entries() {
            withdrawn.remove(&entry.manifest());
        }

        let packs = target.all_entries().map(|(dataset, entry)| (dataset, entry.clone()));
        next.finish(root.entries(packs).gaps(target.gaps().clone()).withdrawn(withdrawn).build()?)
    }
}
