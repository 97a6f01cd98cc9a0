use alloc::collections::BTreeMap;

use dpk::root::Snapshot;
use dpk::{Digest, Error, Result, RootFault, Timestamp};

use super::{NextRoot, entries, guards, is_remembered};

impl NextRoot<'_> {
    /// The root after `live` that has the packs and gaps of an earlier one, or `None` if `live` has
    /// them already.
    ///
    /// `history` is the roots before `live`, newest first, down to the target; each comes with the
    /// digest of its manifest, as `live` does. Packs that have been live since the target are
    /// withdrawn for 31 days, so that a job that runs again cannot put them back.
    ///
    /// # Errors
    ///
    /// [`Stale`](RootFault::Stale) unless `history` leads back from `live` along `previous`, which
    /// shows that the target was once live. Otherwise as for [`build`](Self::build).
    pub fn rollback(
        live: &Snapshot,
        manifest: Digest,
        history: &[(Snapshot, Digest)],
        created: Timestamp,
    ) -> Result<Option<Snapshot>> {
        let next = NextRoot::after(live, manifest);
        let root = next.start_root(created)?;
        let target = walk_back(live, history)?.root();

        let recent = history.iter().map(|(earlier, _)| earlier.root());
        let recent = recent.filter(|earlier| is_remembered(earlier.created(), created));
        let undone = recent.chain([live.root()]).flat_map(entries);
        let mut withdrawn =
            BTreeMap::from_iter(undone.map(|(_, entry)| (entry.manifest(), created)));
        withdrawn.extend(next.still_withdrawn(created));
        for (_, entry) in entries(target) {
            withdrawn.remove(&entry.manifest());
        }

        let packs = entries(target).map(|(dataset, entry)| (dataset, entry.clone()));
        next.finish(root.entries(packs).gaps(target.gaps().clone()).withdrawn(withdrawn).build()?)
    }
}

/// The last of `history`, once each root in it has proved to come before the one ahead of it.
fn walk_back<'a>(live: &'a Snapshot, history: &'a [(Snapshot, Digest)]) -> Result<&'a Snapshot> {
    if history.is_empty() {
        return Err(Error::new(
            RootFault::Stale,
            "a rollback needs a root older than the live one",
        ));
    }
    history.iter().try_fold(live, |later, (earlier, manifest)| {
        guards::check_mode(earlier)?;
        let seq = later.root().seq();
        if later.root().previous() == Some(*manifest) && earlier.root().seq() < seq {
            return Ok(earlier);
        }
        Err(Error::new(
            RootFault::Stale,
            format_args!("{manifest} is not the root before root {seq}"),
        ))
    })
}
