//! From stored segments to the next root, a source at a time.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use dpk::root::{Entry, Gaps, holes};
use dpk::source::{Source, SourceId};
use dpk::store::Store;
use dpk::{Day, Digest, Error, ErrorKind, KeyRange, Precision, Result, Span, SuffixList};
use dpk_reader::Options;
use dpk_reader::blocking::wait;
use dpk_reader::pack::{Pack, StoredPack};

use super::Report;
use super::overlaps::Overlap;
use crate::machinery::intake::{self, Intake, Settings};
use crate::machinery::ledger_packs::{self, Packs};
use crate::machinery::options::WriteOptions;
use crate::machinery::publish::Upload;
use crate::machinery::segment::{Segment, Stager};
use crate::machinery::transaction::{Attempt, Update};
use crate::portable::next_root::NextRoot;
use crate::portable::plan::{Incoming, Slot};

/// The next root, while the segments of one source after another are added to it.
pub(super) struct Promotion<'a, S> {
    attempt: &'a Attempt<'a, S>,
    options: &'a WriteOptions,
    stager: Stager<'a, S>,
    next: NextRoot<'a>,
    /// The live packs, with any tier pack that was in the way replaced by those that it was built from.
    packs: Packs,
    gaps: Gaps,
    uploads: Vec<Upload>,
    to_merge: ToMerge,
}

/// The segments of each source for which the root has no room.
pub(super) type ToMerge = BTreeMap<SourceId, Vec<Incoming>>;

impl<'a, S: Store> Promotion<'a, S> {
    /// Starts a root that pins `suffix_list`.
    pub(super) fn new(
        attempt: &'a Attempt<'a, S>,
        options: &'a WriteOptions,
        suffix_list: &'a SuffixList,
    ) -> Self {
        let psl = suffix_list.sha256();
        Self {
            attempt,
            options,
            stager: Stager::for_attempt(attempt, suffix_list, options),
            next: attempt.next_root(psl).psl(psl),
            packs: ledger_packs::live(attempt),
            gaps: attempt.live_root().map(|root| root.gaps().clone()).unwrap_or_default(),
            uploads: Vec::new(),
            to_merge: ToMerge::new(),
        }
    }

    /// Adds what the corpus lacks of `arrivals`, and returns the segments that are new to it. After an
    /// error nothing has changed, so one source's failure does not affect the others.
    pub(super) fn add(
        &mut self,
        id: &SourceId,
        arrivals: Vec<Segment>,
        report: &mut Report,
    ) -> Result<Vec<Segment>> {
        let (with_room, without_room) = self.sort_by_room(id, arrivals)?;
        let mut uploads = Vec::new();
        let to_merge = self.prepare_merge(id, without_room, &mut uploads)?;
        let mut added = self.add_to_root(id, with_room)?;

        self.uploads.extend(uploads);
        for Incoming { dataset, entry, .. } in &to_merge {
            added.push(Segment { dataset: *dataset, entry: entry.clone() });
        }
        if !to_merge.is_empty() {
            self.to_merge.insert(id.clone(), to_merge);
        }
        for segment in &added {
            report.count(segment);
        }
        Ok(added)
    }

    /// Divides `arrivals` into those of the days on which the root has room for them, and the others.
    fn sort_by_room(
        &self,
        id: &SourceId,
        arrivals: Vec<Segment>,
    ) -> Result<(Vec<Segment>, Vec<Segment>)> {
        if self.room(id, &arrivals)?.is_some() {
            return Ok((arrivals, Vec::new()));
        }
        let mut by_day = BTreeMap::<Day, Vec<Segment>>::new();
        for segment in arrivals {
            by_day.entry(segment.entry.span().start().day()).or_default().push(segment);
        }

        let mut with_room = Vec::new();
        let mut without_room = Vec::new();
        for mut of_day in by_day.into_values() {
            // The days are tried together, since two of them may unfold packs that cannot lie side by side.
            let count_before = with_room.len();
            with_room.append(&mut of_day);
            if self.room(id, &with_room)?.is_none() {
                without_room.extend(with_room.drain(count_before..));
            }
        }
        Ok((with_room, without_room))
    }

    /// Returns the segments that have to be merged with the live tier packs, for those to hold `arrivals`.
    fn prepare_merge(
        &self,
        id: &SourceId,
        arrivals: Vec<Segment>,
        uploads: &mut Vec<Upload>,
    ) -> Result<Vec<Incoming>> {
        let Some(source) = self.stager.registry.get(id.as_str()) else { return Ok(Vec::new()) };
        let mut to_merge = Vec::new();
        for overlap in self.overlaps(id, arrivals)? {
            for segment in self.resolve(&self.stager, source, &overlap, uploads)? {
                if !overlap.live.contains(&segment) {
                    let replaces = overlap.replaced_by(&segment).cloned().collect();
                    let Segment { dataset, entry } = segment;
                    to_merge.push(Incoming { dataset, entry, replaces });
                }
            }
        }
        Ok(to_merge)
    }

    /// Lists in the root what it lacks of `arrivals`, and returns that. After an error nothing has changed.
    fn add_to_root(&mut self, id: &SourceId, arrivals: Vec<Segment>) -> Result<Vec<Segment>> {
        let overlaps = self.overlaps(id, arrivals)?;
        if overlaps.is_empty() {
            return Ok(Vec::new());
        }
        let mut stager = Stager { registry: self.stager.registry.clone(), ..self.stager };
        let source = stager.registry.register(id)?.clone();
        let mut next = self.next.clone();
        let mut uploads = Vec::new();
        let mut added = Vec::new();
        for overlap in &overlaps {
            for segment in self.resolve(&stager, &source, overlap, &mut uploads)? {
                let replaced: Vec<Digest> =
                    overlap.replaced_by(&segment).map(Entry::manifest).collect();
                next = match replaced.as_slice() {
                    [same] if *same == segment.entry.manifest() => continue,
                    [] => next.add(segment.dataset, segment.entry.clone()),
                    _ => next.replace(segment.dataset, &replaced, segment.entry.clone()),
                };
                added.push(segment);
            }
        }
        if added.is_empty() {
            return Ok(added);
        }

        let mut gaps = self.gaps.clone();
        let packs = self.room_for(&source, &added, &mut gaps)?;
        for (dataset, entries) in &packs {
            if *entries != self.packs[dataset] {
                next = next.rearrange(*dataset, entries.clone());
            }
        }
        let now = self.attempt.now;
        let mut next = next.gaps(gaps.clone());
        for segment in &added {
            next = next.given(id, &segment.entry, now);
        }

        // Building a root on trial shows whether this source breaks a rule. Its bridges are not kept.
        let registry = stager.registry.clone();
        let trial = stager.bridge_holes(next.clone(), &mut Vec::new())?;
        trial.build(trial.earliest_created(now))?;

        self.stager.registry = registry;
        self.next = next;
        self.packs = packs;
        self.gaps = gaps;
        self.uploads.extend(uploads);
        Ok(added)
    }

    /// Builds the root, with `coverage` as its table of coverage if there is a new one.
    pub(super) fn finish(mut self, coverage: Option<String>) -> Result<(Update, ToMerge)> {
        let mut next = self.next;
        if let Some(table) = coverage {
            next = next.coverage(table.into());
        }
        let next = self.stager.bridge_holes(next, &mut self.uploads)?;
        Ok((Update { root: self.attempt.build(&next)?, uploads: self.uploads }, self.to_merge))
    }

    /// The packs among which `segments` of the source `id` can go, unless the root has no room for them.
    fn room(&self, id: &SourceId, segments: &[Segment]) -> Result<Option<Packs>> {
        let mut times = spans_of(segments);
        times.extend(self.days_to_judge(id, segments).map(Day::span));
        ledger_packs::make_room(self.attempt.store, &self.packs, Slot { source: id, times: &times })
    }

    /// The gaps of a stream in which one of `segments` may have filled a hole. Only all the windows of such a
    /// day can tell, so it is unfolded and judged afresh.
    fn days_to_judge(&self, id: &SourceId, segments: &[Segment]) -> impl Iterator<Item = Day> {
        let through = self.attempt.live_root().and_then(|root| root.through().get(id));
        let mut late = spans_of(segments);
        late.retain(|span| through.is_some_and(|&through| span.start() < through));
        let gap_days = self.gaps.get(id).into_iter().flatten().copied();
        gap_days.filter(move |day| late.iter().any(|span| span.overlaps(day.span())))
    }

    /// Groups those of `arrivals` that the corpus lacks with the segments of the corpus that they overlap.
    fn overlaps(&self, id: &SourceId, mut arrivals: Vec<Segment>) -> Result<Vec<Overlap>> {
        let slot = Slot { source: id, times: &spans_of(&arrivals) };
        let held = ledger_packs::segments_in(self.attempt.store, &self.packs, slot)?;
        arrivals.retain(|segment| !held[&segment.dataset].contains(&segment.entry));

        let spans = spans_of(&arrivals);
        let mut live = Vec::new();
        for (dataset, mut entries) in held {
            entries.retain(|entry| spans.iter().any(|span| span.overlaps(entry.span())));
            live.extend(entries.into_iter().map(|entry| Segment { dataset, entry }));
        }
        Ok(Overlap::group(live, arrivals))
    }

    /// The segments that are to be live in the span of `overlap`: the new ones as they are, if that can be,
    /// and otherwise a merge of them all.
    fn resolve(
        &self,
        stager: &Stager<'_, S>,
        source: &Source,
        overlap: &Overlap,
        uploads: &mut Vec<Upload>,
    ) -> Result<Vec<Segment>> {
        if !overlap.needs_merging() && self.has_bit_of(source, &overlap.new[0].entry)? {
            return Ok(overlap.new.clone());
        }
        let mut intake = Intake::new(Settings {
            source: intake::register_source(&mut stager.registry.clone(), source.id())?,
            suffix_list: stager.suffix_list.clone(),
            keep_raw: true,
            options: self.options.clone(),
        });
        // A sound file takes the place of quarantined ones, whose rows may be junk.
        let all = overlap.live.iter().chain(&overlap.new).cloned();
        let (quarantined, sound): (Vec<_>, Vec<_>) =
            all.partition(|segment| segment.entry.is_quarantined());
        let to_merge = if sound.is_empty() { &quarantined } else { &sound };
        let mut merged = intake.merge_segments(stager.store, overlap.span, to_merge)?;
        merged.quarantined = sound.is_empty();
        if !sound.is_empty() {
            merged.origin.displaces_quarantined |=
                overlap.live.iter().any(|live| is_lost(live, &sound));
        }
        merged.stage(stager, uploads)
    }

    /// Whether the rows of `entry` use the bit that `source` has now. Two runs that each bring a new source
    /// of the user's own will have taken the same bit.
    fn has_bit_of(&self, source: &Source, entry: &Entry) -> Result<bool> {
        if source.is_publisher() {
            return Ok(true);
        }
        let pack = StoredPack::of_entry(self.attempt.store, entry);
        let pack = wait(Pack::open(pack, Options::new()))?;
        let mut rows = pack.scan(KeyRange::all());
        let first_row = wait(rows.next())?;
        Ok(first_row.is_none_or(|row| row.sources().iter().eq(source.bit())))
    }

    /// Returns the packs among which the segments `added` can go. For a stream, it also brings `gaps` up to
    /// date with the holes between its windows.
    fn room_for(&self, source: &Source, added: &[Segment], gaps: &mut Gaps) -> Result<Packs> {
        let id = source.id();
        // A merge with the live segments may span more time than the arrivals that were found to have room.
        let no_room = || Error::new(ErrorKind::Unsupported, "the root has no room for it");
        let packs = self.room(id, added)?.ok_or_else(no_room)?;
        if source.precision() == Precision::Day || source.is_sample() {
            return Ok(packs);
        }
        let days_to_judge: Vec<Day> = self.days_to_judge(id, added).collect();
        let gap_days = gaps.entry(id.clone()).or_default();
        gap_days.retain(|day| !days_to_judge.contains(day));

        // A stream has the same windows in both datasets, so either will do.
        let dataset = added[0].dataset;
        let live_windows = packs[&dataset].iter().filter(|entry| entry.sources().contains(id));
        let new_windows =
            added.iter().filter(|segment| segment.dataset == dataset).map(|segment| &segment.entry);
        let windows = live_windows.chain(new_windows);
        // A stream that stops within a merged pack lacks the rest of it, but not once that is unfolded.
        let end = windows.clone().map(|window| window.span().end()).max();
        gap_days.retain(|day| Some(day.start()) < end);
        for hole in holes(windows) {
            gap_days.extend(hole.span().days());
        }
        Ok(packs)
    }
}

fn spans_of(segments: &[Segment]) -> Vec<Span> {
    segments.iter().map(|segment| segment.entry.span()).collect()
}

/// Whether `live` is a quarantined segment whose rows none of the `sound` ones has as they are.
fn is_lost(live: &Segment, sound: &[Segment]) -> bool {
    let has_same_rows = |other: &Segment| other.entry.identity() == live.entry.identity();
    live.entry.is_quarantined() && !sound.iter().any(has_same_rows)
}
