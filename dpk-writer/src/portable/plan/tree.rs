//! From tier packs back to the packs that they were built from.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use dpk::root::Entry;
use dpk::source::SourceId;
use dpk::store::Store;
use dpk::{Dataset, Digest, Error, ErrorKind, Result, Span, Tier};
use dpk_reader::fetch;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::node::{Node, Origin};

const READS_AT_ONCE: usize = 64;

pub(crate) struct Tree<'a, S> {
    store: &'a S,
    /// The parts of stored packs, or none if they cannot be had.
    parts: BTreeMap<Digest, Vec<Node>>,
}

impl<'a, S: Store> Tree<'a, S> {
    pub(crate) fn new(store: &'a S) -> Self {
        Self { store, parts: BTreeMap::new() }
    }

    pub(crate) async fn load(&self, dataset: Dataset, entries: &[Entry]) -> Result<Vec<Node>> {
        in_order(entries.iter().map(|entry| Node::load(self.store, dataset, entry)).collect()).await
    }

    /// Puts its parts in the place of each pack that is `in_the_way`, and so on down. One that has no
    /// parts, or whose parts the store lacks, stays.
    pub(crate) async fn unfold(
        &mut self,
        packs: &mut Vec<Node>,
        in_the_way: impl Fn(&Node) -> bool,
    ) -> Result<()> {
        let mut unseen = core::mem::take(packs);
        while let Some(node) = unseen.pop() {
            let parts = if in_the_way(&node) { self.parts_of(&node).await? } else { Vec::new() };
            if parts.is_empty() {
                packs.push(node);
            }
            unseen.extend(parts);
        }
        // An order that depends on nothing else lets a later run know the same work again.
        packs.sort_by(|a, b| {
            (a.span.start(), a.tier, &a.sources).cmp(&(b.span.start(), b.tier, &b.sources))
        });
        Ok(())
    }

    async fn parts_of(&mut self, node: &Node) -> Result<Vec<Node>> {
        let (manifest, entries) = match &node.origin {
            Origin::Planned { inputs, .. } => {
                return Ok(inputs
                    .iter()
                    .filter(|it| it.dataset == node.dataset)
                    .cloned()
                    .collect());
            }
            Origin::Stored { entry, parts } => (entry.manifest(), parts),
        };
        if !self.parts.contains_key(&manifest) {
            let segments = entries.iter().filter(|entry| entry.tier() == Tier::Segment);
            let are_there =
                in_order(segments.map(|entry| fetch::manifest_of(self.store, entry)).collect());
            let parts = match are_there.await {
                Ok(_) => self.load(node.dataset, entries).await,
                Err(error) => Err(error),
            };
            let or_none = |error: Error| {
                if error.kind() == ErrorKind::NotFound { Ok(Vec::new()) } else { Err(error) }
            };
            self.parts.insert(manifest, parts.or_else(or_none)?);
        }
        Ok(self.parts[&manifest].clone())
    }
}

/// Runs `reads` side by side, and gives their results in order.
pub(crate) async fn in_order<T>(reads: Vec<impl Future<Output = Result<T>>>) -> Result<Vec<T>> {
    stream::iter(reads).buffered(READS_AT_ONCE).try_collect().await
}

/// `packs`, unfolded until no tier pack holds `source` at one of these times. A root could not have a
/// new segment of the source beside one.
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
            && times.iter().any(|&span| span.overlaps(entry.span()))
    };
    let (in_the_way, mut packs): (Vec<_>, _) = packs.iter().cloned().partition(is_in_the_way);
    let mut tree = Tree::new(store);
    let mut nodes = tree.load(dataset, &in_the_way).await?;
    tree.unfold(&mut nodes, |node| node.entry().is_some_and(is_in_the_way)).await?;
    for node in nodes {
        packs.push(
            node.entry()
                .filter(|entry| !is_in_the_way(entry))
                .ok_or_else(|| sealed(&node))?
                .clone(),
        );
    }
    Ok(packs)
}

pub(super) fn sealed(node: &Node) -> Error {
    let cause = format_args!(
        "{} cannot be taken apart: another writer built it, or this store is a mirror, which lacks \
         the packs that it was built from. New names for those days can go in under another source id",
        node.unit()
    );
    Error::new(ErrorKind::Unsupported, cause)
}
