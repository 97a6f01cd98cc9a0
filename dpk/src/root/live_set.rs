//! The rules that hold between the entries of a root. Each is checked in one pass, in order of
//! start.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::fmt::Display;

use super::entry::{Entry, EntryLabel};
use super::{Gaps, Root};
use crate::source::SourceId;
use crate::{Dataset, Error, Result, RootFault, Span, Tier};

/// A stretch of time between the packs of a dataset that none of them covers. [`holes`] finds them.
///
/// A root may have a hole only if it is [excused](Self::is_excused), so a writer looks for them
/// before it builds one.
#[derive(Clone, Debug)]
pub struct Hole<'a> {
    span: Span,
    before: Vec<&'a Entry>,
    after: Vec<&'a Entry>,
}

impl<'a> Hole<'a> {
    /// Returns the time that is not covered.
    pub fn span(&self) -> Span {
        self.span
    }

    /// Returns the packs that end where the hole starts.
    pub fn before(&self) -> &[&'a Entry] {
        &self.before
    }

    /// Returns the packs that start where the hole ends.
    pub fn after(&self) -> &[&'a Entry] {
        &self.after
    }

    /// Returns the sources that have a pack on both sides.
    pub fn bordered_by(&self) -> impl Iterator<Item = &'a SourceId> {
        let before: BTreeSet<_> = self.before.iter().flat_map(|entry| entry.sources()).collect();
        self.after.iter().flat_map(|entry| entry.sources()).filter(move |id| before.contains(id))
    }

    /// Returns whether a root may have the hole: one source borders both sides, and `gaps` lists
    /// for it every day that the hole touches.
    pub fn is_excused(&self, gaps: &Gaps) -> bool {
        // `all` stops at the first day missing, so a vast hole costs no more than the list.
        (self.bordered_by().filter_map(|source| gaps.get(source)))
            .any(|listed| self.span.days().all(|day| listed.contains(&day)))
    }
}

/// Finds the holes between the `entries` of one dataset, earliest first. The entries may come in
/// any order.
pub fn holes<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<Hole<'a>> {
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_key(|entry| entry.span.start());
    let mut holes = Vec::new();
    // The entries so far that end last.
    let mut ending_last: Vec<&Entry> = Vec::new();
    for starting_together in entries.chunk_by(|a, b| a.span.start() == b.span.start()) {
        if let Some(latest) = ending_last.first()
            && let Some(span) = Span::new(latest.span.end(), starting_together[0].span.start())
        {
            holes.push(Hole {
                span,
                before: core::mem::take(&mut ending_last),
                after: starting_together.into(),
            });
        }
        for &entry in starting_together {
            match ending_last.first().map(|other| entry.span.end().cmp(&other.span.end())) {
                Some(core::cmp::Ordering::Less) => {}
                Some(core::cmp::Ordering::Equal) => ending_last.push(entry),
                _ => ending_last = alloc::vec![entry],
            }
        }
    }
    holes
}

pub(super) fn check(root: &Root) -> Result<()> {
    let mut manifests = BTreeMap::new();
    for (&dataset, entries) in &root.datasets {
        let mut overlaps = OverlapCheck::default();
        for (index, entry) in entries.iter().enumerate() {
            let label = EntryLabel { dataset, index, tag: Some(&entry.tag) };
            if root.is_withdrawn(entry.manifest) {
                let message = format_args!("{label}: its manifest {} is withdrawn", entry.manifest);
                return Err(Error::new(RootFault::Withdrawn, message));
            }
            if let Some(other) = manifests.insert(entry.manifest, &entry.tag) {
                return Err(fault(format_args!("{label}: it has the same manifest as {other}")));
            }
            overlaps.add(entry, dataset).map_err(|error| error.context(label))?;
        }
        if !dataset.is_pairs()
            && let Some(hole) = holes(entries).iter().find(|hole| !hole.is_excused(&root.gaps))
        {
            return Err(unexcused(hole).context(dataset));
        }
    }
    Ok(())
}

/// Checks that entries which may not overlap do not.
///
/// It keeps only the last entry of each such group. The entries come in order of start and have not
/// overlapped so far, so the last is also the one that ends last.
#[derive(Default)]
struct OverlapCheck<'a> {
    last: Option<&'a Entry>,
    last_tier_pack: Option<&'a Entry>,
    last_of_source: BTreeMap<&'a SourceId, &'a Entry>,
}

impl<'a> OverlapCheck<'a> {
    fn add(&mut self, entry: &'a Entry, dataset: Dataset) -> Result<()> {
        let check_apart_from = |other: Option<&Entry>, reason: &dyn Display| match other {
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
            return check_apart_from(last, &"no two packs of a feed may");
        }
        if entry.tier != Tier::Segment {
            check_apart_from(self.last_tier_pack.replace(entry), &"neither is a segment")?;
        }
        entry.sources.iter().try_for_each(|id| {
            check_apart_from(self.last_of_source.insert(id, entry), &format_args!("both hold {id}"))
        })
    }
}

fn unexcused(hole: &Hole<'_>) -> Error {
    let span = hole.span;
    let before = &hole.before[0].tag;
    let after = &hole.after[0].tag;
    let uncovered = format_args!("no pack covers {span}, between {before} and {after}");
    match hole.bordered_by().next() {
        Some(id) => {
            fault(format_args!("{uncovered}, and gaps does not list all its days for {id}"))
        }
        None => fault(format_args!("{uncovered}, and no source has a pack on both sides")),
    }
}

fn fault(message: impl Display) -> Error {
    Error::new(RootFault::LiveSet, message)
}
