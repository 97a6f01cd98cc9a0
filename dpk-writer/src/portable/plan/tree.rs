//! Unfolding: going from tier packs back to the packs that they were merged from.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::mem;

use dpk::root::Entry;
use dpk::source::SourceId;
use dpk::store::Store;
use dpk::{Dataset, Digest, Error, ErrorKind, Result, Span, Tier};
use dpk_reader::fetch;
use dpk_reader::join::{READS_AT_ONCE, in_order};

use super::node::{Node, Origin};

/// The packs of a store, as a tree in which each merge has its inputs as children. It is read as it
/// is needed.
pub(crate) struct Tree<'a, S> {
    store: &'a S,
    /// The children of the stored packs that have been asked for, by manifest. A pack that cannot be
    /// unfolded has an empty list.
    children: BTreeMap<Digest, Vec<Node>>,
}

impl<'a, S: Store> Tree<'a, S> {
    pub(crate) fn new(store: &'a S) -> Self {
        Self { store, children: BTreeMap::new() }
    }

    /// Describes the stored packs `entries` of `dataset`, in the same order.
    pub(crate) async fn load(&self, dataset: Dataset, entries: &[Entry]) -> Result<Vec<Node>> {
        let loads = entries.iter().map(|entry| Node::load(self.store, dataset, entry)).collect();
        in_order(loads, READS_AT_ONCE).await
    }

    /// Replaces each of `packs` that `should_unfold` selects by its children, and those by theirs if
    /// it selects them too. A pack stays if it is no merge, or if the store lacks its children.
    pub(crate) async fn unfold(
        &mut self,
        packs: &mut Vec<Node>,
        should_unfold: impl Fn(&Node) -> bool,
    ) -> Result<()> {
        let mut to_visit = mem::take(packs);
        while let Some(pack) = to_visit.pop() {
            let children =
                if should_unfold(&pack) { self.children_of(&pack).await? } else { Vec::new() };
            if children.is_empty() {
                packs.push(pack);
            } else {
                to_visit.extend(children);
            }
        }
        // The order must not depend on how the packs were grouped before. A later run then lists the
        // same inputs, and so recognises a pack that an interrupted run has stored.
        packs.sort_by(|a, b| {
            (a.span.start(), a.tier, &a.sources).cmp(&(b.span.start(), b.tier, &b.sources))
        });
        Ok(())
    }

    async fn children_of(&mut self, pack: &Node) -> Result<Vec<Node>> {
        match &pack.origin {
            Origin::Planned { inputs, .. } => {
                // The inputs of a join are packs of its ledger, which cannot take its place.
                Ok(inputs.iter().filter(|input| input.dataset == pack.dataset).cloned().collect())
            }
            Origin::Stored { entry, merged_from } => {
                if let Some(children) = self.children.get(&entry.manifest()) {
                    return Ok(children.clone());
                }
                let children = match self.load_if_stored(pack.dataset, merged_from).await {
                    Ok(children) => children,
                    Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
                    Err(error) => return Err(error),
                };
                self.children.insert(entry.manifest(), children.clone());
                Ok(children)
            }
        }
    }

    /// Like [`load`](Self::load), but fails with `NotFound` if the store lacks any of the packs.
    async fn load_if_stored(&self, dataset: Dataset, entries: &[Entry]) -> Result<Vec<Node>> {
        // Loading a segment reads nothing, so the manifests of segments are asked for here.
        let manifest_reads = entries
            .iter()
            .filter(|entry| entry.tier() == Tier::Segment)
            .map(|entry| fetch::manifest_of(self.store, entry))
            .collect();
        in_order(manifest_reads, READS_AT_ONCE).await?;
        self.load(dataset, entries).await
    }
}

/// Makes room among `packs` for new segments of `source` at the `times` given.
///
/// A root cannot have such a segment beside a tier pack that holds the same source at the same time. So
/// this returns `packs` with each of those tier packs unfolded, and fails if one cannot be.
pub(crate) async fn make_room(
    store: &impl Store,
    dataset: Dataset,
    packs: &[Entry],
    source: &SourceId,
    times: &[Span],
) -> Result<Vec<Entry>> {
    let is_in_the_way = |entry: &Entry| {
        entry.tier() != Tier::Segment
            && entry.sources().contains(source)
            && times.iter().any(|span| span.overlaps(entry.span()))
    };
    let (in_the_way, mut remaining): (Vec<Entry>, Vec<Entry>) =
        packs.iter().cloned().partition(is_in_the_way);

    let mut tree = Tree::new(store);
    let mut unfolded = tree.load(dataset, &in_the_way).await?;
    tree.unfold(&mut unfolded, |pack| pack.entry().is_some_and(is_in_the_way)).await?;
    for pack in unfolded {
        match pack.entry() {
            Some(entry) if !is_in_the_way(entry) => remaining.push(entry.clone()),
            _ => return Err(cannot_unfold(&pack)),
        }
    }
    Ok(remaining)
}

/// The error for a pack that has to be unfolded and cannot be.
pub(super) fn cannot_unfold(pack: &Node) -> Error {
    let cause = format_args!(
        "{} cannot be taken apart: another writer built it, or this store is a mirror, which lacks \
         the packs that it was built from. New names for those days can go in under another source id",
        pack.unit()
    );
    Error::new(ErrorKind::Unsupported, cause)
}
