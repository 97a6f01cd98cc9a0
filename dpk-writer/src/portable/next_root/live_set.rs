//! Applies additions and replacements to the packs of the live root.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::fmt::Display;

use dpk::root::{Entry, Root};
use dpk::{Dataset, Digest, Error, Result, RootFault};

/// A pack that is to become live.
#[derive(Clone, Debug)]
pub(super) struct Change {
    pub(super) dataset: Dataset,
    pub(super) entry: Entry,
    /// `None` for an addition.
    pub(super) replaces: Option<Vec<Digest>>,
}

impl Change {
    fn has_landed(&self, live: &Root, packs: &[Entry], is_rerun: bool) -> bool {
        let entry = &self.entry;
        let supersedes = |other: &Entry| {
            other.tier() > entry.tier()
                && other.span().covers(entry.span())
                && entry.sources().iter().all(|source| other.sources().contains(source))
        };
        // A withdrawn pack goes on, to be refused.
        let may_be_superseded = is_rerun && !live.is_withdrawn(entry.manifest());
        packs.iter().any(|other| {
            other.manifest() == entry.manifest() || may_be_superseded && supersedes(other)
        })
    }
}

/// The packs of the next root, not yet held to its rules.
pub(super) struct LiveSet<'a> {
    kept: BTreeMap<Digest, (Dataset, &'a Entry)>,
    new: Vec<(Dataset, &'a Entry)>,
    /// If so, holes that a tier pack had closed may be open again.
    pub(super) is_rearranged: bool,
}

impl<'a> LiveSet<'a> {
    pub(super) fn after(
        live: Option<&'a Root>,
        rearranged: &'a BTreeMap<Dataset, Vec<Entry>>,
        changes: &'a [Change],
        is_rerun: bool,
    ) -> Result<Self> {
        let unmoved = live.into_iter().flat_map(Root::all_entries);
        let unmoved = unmoved.filter(|(dataset, _)| !rearranged.contains_key(dataset));
        let moved = rearranged.iter().flat_map(|(&of, packs)| packs.iter().map(move |it| (of, it)));
        let kept = unmoved.chain(moved).map(|pack| (pack.1.manifest(), pack)).collect();
        let mut set = Self { kept, new: Vec::new(), is_rearranged: !rearranged.is_empty() };
        for change in changes {
            let packs = |live: &'a Root| {
                rearranged.get(&change.dataset).map_or(live.entries(change.dataset), |it| it)
            };
            if live.is_some_and(|live| change.has_landed(live, packs(live), is_rerun)) {
                continue;
            }
            if let Some(manifests) = &change.replaces {
                set.take_out(manifests, change)
                    .map_err(|error| error.context(change.entry.tag()))?;
            }
            set.new.push((change.dataset, &change.entry));
        }
        Ok(set)
    }

    fn take_out(&mut self, manifests: &[Digest], change: &Change) -> Result<()> {
        let refuse = |reason: &dyn Display| Err(Error::new(RootFault::Replace, reason));
        let Change { dataset, entry, .. } = change;
        if manifests.is_empty() {
            return refuse(&"it is a replacement that names no pack");
        }
        for manifest in manifests {
            let Some((_, old)) = self.kept.remove(manifest).filter(|(of, _)| of == dataset) else {
                return refuse(&format_args!(
                    "{manifest} is not live in {dataset}, or is replaced twice"
                ));
            };
            let tag = old.tag();
            let span = old.span();
            if !entry.span().covers(span) {
                return refuse(&format_args!("it replaces {tag}, but does not cover {span}"));
            }
            if let Some(lost) = old.sources().iter().find(|id| !entry.sources().contains(id)) {
                return refuse(&format_args!("it replaces {tag}, but lacks its source {lost}"));
            }
        }
        Ok(())
    }

    /// Every pack, in no order.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Dataset, &'a Entry)> {
        self.kept.values().chain(&self.new).copied()
    }

    /// The packs of `dataset`, in no order.
    pub(super) fn of(&self, dataset: Dataset) -> impl Iterator<Item = &'a Entry> {
        self.iter().filter(move |(of, _)| *of == dataset).map(|(_, entry)| entry)
    }

    /// The packs that the live root does not have.
    pub(super) fn arrivals(&self) -> impl Iterator<Item = &'a Entry> {
        self.new.iter().map(|(_, entry)| *entry)
    }
}
