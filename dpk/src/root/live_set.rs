//! The rules that hold between entries. Each is one sweep in order of start.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::fmt::Display;

use super::entry::{Entry, Place};
use super::{Gaps, Root};
use crate::source::SourceId;
use crate::{Dataset, Error, Result, RootFault, Span, Tier};

/// A stretch between the packs of a dataset that none of them covers.
#[derive(Clone, Debug)]
pub struct Hole<'a> {
    span: Span,
    before: Vec<&'a Entry>,
    after: Vec<&'a Entry>,
}

impl<'a> Hole<'a> {
    /// The time that is not covered.
    pub fn span(&self) -> Span {
        self.span
    }

    /// The packs that end where the hole starts.
    pub fn before(&self) -> &[&'a Entry] {
        &self.before
    }

    /// The packs that start where the hole ends.
    pub fn after(&self) -> &[&'a Entry] {
        &self.after
    }

    /// The sources that have a pack on both sides.
    pub fn bordered_by(&self) -> impl Iterator<Item = &'a SourceId> {
        let before: BTreeSet<_> = self.before.iter().flat_map(|entry| entry.sources()).collect();
        self.after.iter().flat_map(|entry| entry.sources()).filter(move |id| before.contains(id))
    }

    /// Whether a root may have the hole: one source borders both sides, and `gaps` lists for it
    /// every day that the hole touches.
    pub fn is_excused(&self, gaps: &Gaps) -> bool {
        // `all` stops at the first day missing, so a vast hole costs no more than the list.
        (self.bordered_by().filter_map(|source| gaps.get(source)))
            .any(|listed| self.span.days().all(|day| listed.contains(&day)))
    }
}

/// The holes between the `entries` of one dataset, which may come in any order, earliest first.
pub fn holes<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<Hole<'a>> {
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_key(|entry| entry.span.start());
    let mut holes = Vec::new();
    // The entries so far that end last.
    let mut furthest: Vec<&Entry> = Vec::new();
    for together in entries.chunk_by(|a, b| a.span.start() == b.span.start()) {
        let reach = furthest.first().map(|entry| entry.span.end());
        if let Some(span) = reach.and_then(|reach| Span::new(reach, together[0].span.start())) {
            holes.push(Hole {
                span,
                before: core::mem::take(&mut furthest),
                after: together.into(),
            });
        }
        for &entry in together {
            match furthest.first().map(|other| entry.span.end().cmp(&other.span.end())) {
                Some(core::cmp::Ordering::Less) => {}
                Some(core::cmp::Ordering::Equal) => furthest.push(entry),
                _ => furthest = alloc::vec![entry],
            }
        }
    }
    holes
}

pub(super) fn check(root: &Root) -> Result<()> {
    let mut manifests = BTreeMap::new();
    for (&dataset, entries) in &root.datasets {
        let mut sweep = Sweep::default();
        for (at, entry) in entries.iter().enumerate() {
            let place = Place(dataset, at, Some(&entry.tag));
            if root.is_withdrawn(entry.manifest) {
                let message = format_args!("{place}: its manifest {} is withdrawn", entry.manifest);
                return Err(Error::new(RootFault::Withdrawn, message));
            }
            if let Some(other) = manifests.insert(entry.manifest, &entry.tag) {
                return Err(fault(format_args!("{place}: it has the same manifest as {other}")));
            }
            sweep.admit(entry, dataset).map_err(|error| error.context(place))?;
        }
        if !dataset.is_pairs()
            && let Some(hole) = holes(entries).iter().find(|hole| !hole.is_excused(&root.gaps))
        {
            return Err(unexcused(hole).context(dataset));
        }
    }
    Ok(())
}

/// The last entry of each group whose members may not overlap. As they do not, and come in order of
/// start, the last is also the one that ends last.
#[derive(Default)]
struct Sweep<'a> {
    last: Option<&'a Entry>,
    last_tier_pack: Option<&'a Entry>,
    last_of_source: BTreeMap<&'a SourceId, &'a Entry>,
}

impl<'a> Sweep<'a> {
    fn admit(&mut self, entry: &'a Entry, dataset: Dataset) -> Result<()> {
        let apart_from = |other: Option<&Entry>, reason: &dyn Display| match other {
            Some(other) if other.span.overlaps(entry.span) => {
                Err(fault(format_args!("it overlaps {}, and {reason}", other.tag)))
            }
            _ => Ok(()),
        };
        let last = self.last.replace(entry);
        if let Some(last) = last.filter(|last| last.order() >= entry.order()) {
            return Err(fault(format_args!("it does not sort after {}", last.tag)));
        }
        if dataset.time_copy().is_some() {
            return apart_from(last, &"no two packs of a feed may");
        }
        if entry.tier != Tier::Segment {
            apart_from(self.last_tier_pack.replace(entry), &"neither is a segment")?;
        }
        entry.sources.iter().try_for_each(|id| {
            apart_from(self.last_of_source.insert(id, entry), &format_args!("both hold {id}"))
        })
    }
}

fn unexcused(hole: &Hole<'_>) -> Error {
    let span = hole.span;
    let before = &hole.before[0].tag;
    let after = &hole.after[0].tag;
    let place = format_args!("no pack covers {span}, between {before} and {after}");
    match hole.bordered_by().next() {
        Some(id) => fault(format_args!("{place}, and gaps does not list all its days for {id}")),
        None => fault(format_args!("{place}, and no source has a pack on both sides")),
    }
}

fn fault(message: impl Display) -> Error {
    Error::new(RootFault::LiveSet, message)
}
