//! From the packs that were built to the next root.

use alloc::vec::Vec;

use dpk::root::holes;
use dpk::store::{Package, WritableStore};
use dpk::{Digest, ErrorKind, Result, Tag};
use dpk_reader::fetch;

use super::Compacted;
use super::hours::NewDelta;
use super::work::Work;
use crate::NextRoot;
use crate::machinery::publish;
use crate::machinery::segment::Placer;
use crate::portable::plan::Plan;

/// Makes the packs of `plan` live, unless the root is no longer `planned_on`.
pub(super) async fn run<S: WritableStore + Sync>(
    work: &Work<'_, S>,
    plan: &Plan,
    planned_on: Digest,
    delta: Option<NewDelta>,
) -> Result<Option<Compacted>> {
    let store = work.store;
    let live = work.snapshot;
    let now = work.settings.time()?;
    let suffix_list = &fetch::suffix_list(store, live.root().psl()).await?;
    let writer = store.writer().await?;
    let latest = store.manifest(Package::Root, &Tag::latest().into()).await?;
    if latest.is_none_or(|latest| Digest::of(&latest) != planned_on) {
        return Ok(None);
    }

    let threads = work.workspace.thread_count();
    let registry = live.registry().clone();
    let mut placer = Placer {
        store,
        suffix_list,
        threads,
        registry,
        live: Some(live.root()),
        now,
        progress: &drop,
    };
    let mut next = NextRoot::after(live, planned_on).gaps(plan.gaps.clone());
    let mut uploads = Vec::new();
    for (&dataset, nodes) in &plan.packs {
        let mut packs = work.entries_of(nodes);
        // No two packs of a feed may overlap, so its bridges fill the holes instead of bordering them.
        let holes = holes(&packs).into_iter().filter(|_| dataset.ledger().is_some());
        for span in Vec::from_iter(holes.map(|hole| hole.span())) {
            let mut bridges = live.root().entries(dataset).iter();
            packs.push(match bridges.find(|it| it.span() == span && it.sources()[0].is_bridge()) {
                Some(bridge) => bridge.clone(),
                None => placer.bridge(dataset, span, &mut uploads).await?,
            });
        }
        next = next.rearrange(dataset, packs);
    }
    next = plan.withdrawn.iter().copied().fold(next, NextRoot::withdraw);
    next = placer.bridge_holes(next, &mut uploads).await?;

    let created = publish::free_root_time(store, next.earliest_created(now)).await?;
    let mut root = planned_on;
    let mut root_seq = live.root().seq();
    if let Some(next) = next.build(created)? {
        (root, root_seq) =
            match publish::root(store, &writer, uploads, &next, Some(planned_on)).await {
                Err(error) if error.kind() == ErrorKind::Conflict => return Ok(None),
                published => (published?, next.root().seq()),
            };
        if let Some(delta) = delta {
            delta.publish(store, &writer, created).await?;
        }
    }
    let built = work.built.values().map(|(_, built)| built.clone()).collect();
    Ok(Some(Compacted {
        root,
        root_seq,
        changed: root != planned_on,
        built,
        waiting: plan.waiting().into(),
        dumps: Vec::new(),
    }))
}
