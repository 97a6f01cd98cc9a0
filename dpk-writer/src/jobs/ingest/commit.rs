//! An ingest as a change to the root.

use alloc::vec::Vec;

use dpk::root::{Entry, Root};
use dpk::store::{Store, WritableStore};
use dpk::{Error, ErrorKind, Result, Sha256, Span};
use dpk_reader::blocking::wait;
use dpk_reader::{Progress, Stage, fetch};

use super::Ingest;
use super::span::{Context, SpanRows, StagedSegment};
use crate::WriteOptions;
use crate::jobs::compaction;
use crate::machinery::ingested::{Change, Ingested, IngestedPack};
use crate::machinery::intake::Settings;
use crate::machinery::live_root::StoredRoot;
use crate::machinery::segment::Stager;
use crate::machinery::transaction::{self, Attempt, Committed, RootChange, Update};
use crate::machinery::{ledger_packs, suffix_list};
use crate::portable::plan::{Incoming, Slot};

/// A repaired blob is read back in pieces of this size.
const CHECK_PIECE_BYTES: u64 = 4 << 20;

/// Adds the segments of some days or windows, merged with any that the source has for them.
struct AddSegments<'a> {
    settings: &'a Settings,
    pins_suffix_list: bool,
    quarantine: bool,
    progress: &'a (dyn Fn(Progress) + Sync),
    spans: Vec<SpanRows>,
    /// What the last attempt found.
    findings: Findings,
}

#[derive(Default)]
struct Findings {
    is_new_source: bool,
    unpinned: Option<Sha256>,
    segments: Vec<StagedSegment>,
    /// Whether the segments are only stored, since the root has no room for them.
    must_be_merged: bool,
}

pub(super) fn run<S: WritableStore>(
    mut ingest: Ingest<S>,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Ingested> {
    let spans: Vec<_> = ingest.intake.take_spans().into_iter().map(SpanRows::new).collect();
    if spans.is_empty() {
        let cause = "the ingest was given no day and no window";
        return Err(Error::new(ErrorKind::InvalidArgument, cause));
    }
    let settings = &ingest.intake.settings;
    let mut change = AddSegments {
        settings,
        pins_suffix_list: ingest.pins_suffix_list,
        quarantine: ingest.quarantine,
        progress,
        spans,
        findings: Findings::default(),
    };
    let mut committed = transaction::commit(&ingest.store, &settings.options, &mut change)?;

    let Findings { is_new_source, unpinned, mut segments, must_be_merged } = change.findings;
    if must_be_merged {
        let merged = merge_at_once(&ingest.store, &settings.options, &segments, progress)?;
        if !merged.is_new {
            segments.iter_mut().for_each(|segment| segment.change = Change::Unchanged);
        }
        committed = Committed { is_new: committed.is_new || merged.is_new, ..merged };
    }
    let packs = segments
        .iter()
        .map(|segment| IngestedPack::new(segment.dataset, &segment.entry, segment.change))
        .collect();
    Ok(Ingested {
        root: committed.digest,
        root_seq: committed.seq,
        changed: committed.is_new,
        registered: is_new_source,
        unpinned,
        packs,
    })
}

/// Merges the stored `segments` with the tier packs that are in their way, and corrects the feeds.
fn merge_at_once(
    store: &impl WritableStore,
    options: &WriteOptions,
    segments: &[StagedSegment],
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Committed> {
    let incoming = segments.iter().map(|segment| Incoming {
        dataset: segment.dataset,
        entry: segment.entry.clone(),
        replaces: segment.replaces.clone(),
    });
    compaction::take_in(store, options, incoming.collect(), progress)
}

impl<S: WritableStore> RootChange<S> for AddSegments<'_> {
    fn prepare(&mut self, _store: &S) -> Result<Option<StoredRoot>> {
        (self.progress)(Stage::Waiting.into());
        Ok(None)
    }

    fn apply(&mut self, attempt: &Attempt<'_, S>) -> Result<Option<Update>> {
        let Attempt { store, now, .. } = *attempt;
        let settings = self.settings;
        let id = settings.source.id();
        let list = &settings.suffix_list;
        let unpinned = self.list_to_unpin(attempt.live_root())?;

        let mut stager = Stager::for_attempt(attempt, list, &settings.options);
        stager.progress = self.progress;
        let is_new_source = stager.registry.get(id.as_str()).is_none();
        let source = stager.registry.register(id)?.clone();

        let times: Vec<Span> = self.spans.iter().map(SpanRows::span).collect();
        let slot = Slot { source: id, times: &times };
        let live = ledger_packs::live(attempt);
        let room = ledger_packs::make_room(store, &live, slot)?;
        let must_be_merged = room.is_none();
        let neighbours = match room {
            Some(packs) => packs,
            None => ledger_packs::segments_in(store, &live, slot)?,
        };
        let context = Context {
            settings,
            stager: &stager,
            source: &source,
            neighbours: &neighbours,
            quarantine: self.quarantine,
        };
        let mut uploads = Vec::new();
        let mut segments = Vec::new();
        for span in &mut self.spans {
            segments.extend(span.stage(&context, &mut uploads)?);
        }

        let mut next = attempt.next_root(list.sha256()).psl(list.sha256());
        let to_list = if must_be_merged { &[][..] } else { &segments };
        for StagedSegment { dataset, entry, replaces, .. } in to_list {
            next = match replaces.first() {
                Some(old) if old == entry => continue,
                Some(old) => next.replace(*dataset, &[old.manifest()], entry.clone()),
                None => next.add(*dataset, entry.clone()),
            };
            next = next.given(id, entry, now);
            if attempt.live_packs(*dataset) != neighbours[dataset] {
                next = next.rearrange(*dataset, neighbours[dataset].clone());
            }
        }
        let next = stager.bridge_holes(next, &mut uploads)?;

        let root = attempt.build(&next)?;
        if root.is_some() {
            (self.progress)(Stage::Storing.into());
            uploads.extend(suffix_list::upload_if_missing(store, list, now)?);
        }
        self.findings = Findings { is_new_source, unpinned, segments, must_be_merged };
        Ok(Some(Update { root, uploads }))
    }

    fn before_root(&mut self, attempt: &Attempt<'_, S>, _writer: &S::Writer) -> Result<()> {
        for segment in &self.findings.segments {
            if segment.change == Change::Repaired {
                check_repaired(attempt.store, &segment.entry)?;
            }
        }
        Ok(())
    }
}

impl AddSegments<'_> {
    /// The suffix list that `live` pins, if this ingest is to pin another in its place.
    fn list_to_unpin(&self, live: Option<&Root>) -> Result<Option<Sha256>> {
        let other = live.map(Root::psl).filter(|&psl| psl != self.settings.suffix_list.sha256());
        if other.is_some() && !self.pins_suffix_list {
            // Names have been refused and cut to their domains by the old list, which cannot be undone.
            let cause = "another writer pinned a different suffix list meanwhile; run this again";
            return Err(Error::new(ErrorKind::Conflict, cause));
        }
        Ok(other)
    }
}

/// Checks that the store now gives the sound copy of a segment that was damaged.
fn check_repaired(store: &impl Store, entry: &Entry) -> Result<()> {
    for (layer, blob) in entry.layers().iter() {
        if let Err(error) = wait(fetch::check_blob(store, entry.package(), blob, CHECK_PIECE_BYTES))
        {
            let cause = format_args!(
                "{}: {layer}: {error}; the store keeps its damaged copy, as a registry does. \
                 Another level of compression gives the pack other blobs",
                entry.tag()
            );
            return Err(Error::new(error.kind(), cause));
        }
    }
    Ok(())
}
