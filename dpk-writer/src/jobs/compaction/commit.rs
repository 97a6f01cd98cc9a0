//! A compaction as a change to the root.

use alloc::vec::Vec;

use dpk::store::{Package, WritableStore};
use dpk::{Result, SuffixList};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;

use super::built::BuiltPacks;
use super::feed::bridges;
use super::feed::ledger_filter::{NewDelta, make_delta_current};
use super::outcome::Compacted;
use crate::machinery::collections::LastCollection;
use crate::machinery::live_root::{StoredRoot, latest_digest};
use crate::machinery::options::WriteOptions;
use crate::machinery::segment::Stager;
use crate::machinery::transaction::{self, Attempt, RootChange, Update};
use crate::portable::plan::Plan;

/// A plan whose packs have all been built and stored.
pub(super) struct FinishedPlan {
    /// The root that the plan was made for. It fits no other.
    pub(super) planned_on: StoredRoot,
    /// The last collection before that. A later one may have deleted some of the packs.
    pub(super) collection: LastCollection,
    pub(super) plan: Plan,
    pub(super) built: BuiltPacks,
    /// The ledger delta after the last provisional hour, if the plan had any.
    pub(super) delta: Option<NewDelta>,
}

/// Makes the packs of a plan live. `build` plans for the live root and builds what is due. It is called again
/// whenever the root has moved in the meantime.
pub(super) fn run<S: WritableStore>(
    store: &S,
    options: &WriteOptions,
    build: impl FnMut() -> Result<FinishedPlan>,
) -> Result<Compacted> {
    let mut change = ReplacePacks { options, build, prepared: None };
    let committed = transaction::commit(store, options, &mut change)?;
    let mut outcome = Compacted {
        root: committed.digest,
        root_seq: committed.seq,
        changed: committed.is_new,
        built: Vec::new(),
        waiting: Vec::new(),
        dumps: Vec::new(),
    };
    if let Some(Prepared { finished, .. }) = change.prepared {
        outcome.waiting = finished.plan.waiting().into();
        outcome.built = finished.built.report();
    }
    Ok(outcome)
}

/// Puts the packs that were built in the place of those that they were built from.
struct ReplacePacks<'a, B> {
    options: &'a WriteOptions,
    build: B,
    prepared: Option<Prepared>,
}

struct Prepared {
    finished: FinishedPlan,
    /// The list that the root pins, which any new bridge is verified with.
    suffix_list: SuffixList,
}

impl<S: WritableStore, B: FnMut() -> Result<FinishedPlan>> RootChange<S> for ReplacePacks<'_, B> {
    fn prepare(&mut self, store: &S) -> Result<Option<StoredRoot>> {
        let finished = (self.build)()?;
        let planned_on = finished.planned_on.clone();
        let suffix_list = wait(fetch::suffix_list(store, planned_on.root().psl()))?;
        self.prepared = Some(Prepared { finished, suffix_list });
        Ok(Some(planned_on))
    }

    fn apply(&mut self, attempt: &Attempt<'_, S>) -> Result<Option<Update>> {
        let Some(Prepared { finished, suffix_list }) = &self.prepared else { return Ok(None) };
        if attempt.live.is_none_or(|live| live.digest != finished.planned_on.digest)
            || finished.collection.is_superseded(attempt.store)?
        {
            return Ok(None);
        }

        let mut stager = Stager::for_attempt(attempt, suffix_list, self.options);
        let mut uploads = Vec::new();
        let mut next = attempt.next_root(suffix_list.sha256()).gaps(finished.plan.gaps.clone());
        for (&dataset, nodes) in &finished.plan.packs {
            let mut packs = finished.built.entries_of(nodes);
            let is_feed = dataset.ledger().is_some();
            if is_feed {
                packs.extend(bridges::across_holes(
                    attempt,
                    dataset,
                    &packs,
                    &mut stager,
                    &mut uploads,
                )?);
            }
            next = next.rearrange(dataset, packs);
        }
        for segment in &finished.plan.taken_in {
            for source in segment.sources() {
                next = next.given(source, segment, attempt.now);
            }
        }
        for &manifest in &finished.plan.withdrawn {
            next = next.withdraw(manifest);
        }
        for (source, day) in &finished.plan.retracted {
            next = next.retracted(source.clone(), *day, true);
        }
        let next = stager.bridge_holes(next, &mut uploads)?;
        Ok(Some(Update { root: attempt.build(&next)?, uploads }))
    }

    /// Other writers go on from the delta, so it may be stored only once its hours are live.
    fn after_root(&mut self, store: &S, writer: &S::Writer, root: &StoredRoot) -> Result<()> {
        let delta = self.prepared.as_mut().and_then(|prepared| prepared.finished.delta.take());
        let Some(delta) = delta else { return Ok(()) };
        let digest = delta.put(writer, root.root().created())?;
        // The writer of a later root may have stored a newer delta, which must remain the current one.
        if latest_digest(store, Package::Root)? != Some(root.digest) {
            return Ok(());
        }
        make_delta_current(store, writer, digest)
    }
}
