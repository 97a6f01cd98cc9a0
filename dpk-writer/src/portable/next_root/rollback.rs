//! Deriving a root that returns to the packs of an earlier one.

use alloc::collections::BTreeMap;

use dpk::root::Snapshot;
use dpk::source::Source;
use dpk::{Digest, Error, Result, RootFault, Timestamp};

use super::{NextRoot, guards, is_within_withdrawal_period};

/// Builds a root that has the packs of an earlier one, the target. It does no I/O.
///
/// Start one with [`NextRoot::rollback`], and hand it each earlier root in turn, back to the target.
/// That chain proves that the target was once live. Only the last root handed over is kept in memory.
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
    /// The digest of the live root's manifest.
    manifest: Digest,
    /// The earliest root so far, or `None` before the first step back.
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
    /// Returns the root that has been reached. Before the first step, that is the live one.
    pub fn target(&self) -> &Snapshot {
        self.target.as_ref().unwrap_or(self.live)
    }

    /// Moves the target one root back, to `earlier`, which was read from the manifest with the digest
    /// `manifest`.
    ///
    /// # Errors
    ///
    /// Fails with [`Stale`](RootFault::Stale) if `earlier` is not the root before the target, and with
    /// [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) if it was not read in writer mode.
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

    /// Builds the next root. Returns `None` if the live one has the target's packs, gaps and
    /// retractions already.
    ///
    /// Packs that have been live since the target are withdrawn for 31 days, so that a job that runs
    /// again cannot put them back.
    ///
    /// # Errors
    ///
    /// Fails with [`Stale`](RootFault::Stale) before the first step back, and otherwise as
    /// [`NextRoot::build`] does.
    pub fn build(&self, created: Timestamp) -> Result<Option<Snapshot>> {
        let mut next = NextRoot::after(self.live, self.manifest);
        let root = next.start_root(created)?;
        let Some(target) = self.target.as_ref().map(Snapshot::root) else {
            let cause = "a rollback needs a root older than the live one";
            return Err(Error::new(RootFault::Stale, cause));
        };

        let mut withdrawn = next.still_withdrawn(created);
        for (_, entry) in self.live.root().all_entries() {
            withdrawn.entry(entry.manifest()).or_insert(created);
        }
        for (&manifest, &last_live) in &self.last_live {
            if is_within_withdrawal_period(last_live, created) {
                withdrawn.entry(manifest).or_insert(created);
            }
        }
        for (_, entry) in target.all_entries() {
            withdrawn.remove(&entry.manifest());
        }

        let in_target = self.target().registry();
        for source in self.live.registry().iter() {
            let id = source.id();
            let earlier_days = in_target.get(id.as_str()).into_iter().flat_map(Source::retracted);
            for &day in source.retracted().iter().chain(earlier_days) {
                // A retraction ends only with a rollback that brings its data back.
                let comes_back = target.all_entries().any(|(_, entry)| {
                    entry.sources().contains(id) && entry.span().overlaps(day.span())
                });
                let is_retracted = in_target.is_retracted(id, day) || !comes_back;
                next = next.retracted(id.clone(), day, is_retracted);
            }

            let quarantined = in_target.get(id.as_str()).into_iter().flat_map(Source::quarantined);
            next.quarantines
                .extend(source.quarantined().iter().map(|&day| (id.clone(), day, false)));
            next.quarantines.extend(quarantined.map(|&day| (id.clone(), day, true)));
        }

        let packs = target.all_entries().map(|(dataset, entry)| (dataset, entry.clone()));
        let root = root.entries(packs).gaps(target.gaps().clone()).withdrawn(withdrawn).build()?;
        next.finish(root)
    }
}
