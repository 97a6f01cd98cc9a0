//! From stored segments to the next root, a source at a time.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use dpk::root::{Entry, Gaps, Snapshot, holes};
use dpk::source::{Source, SourceId};
use dpk::store::WritableStore;
use dpk::{Dataset, Digest, ErrorKind, KeyRange, Precision, Result, Span, SuffixList, Timestamp};
use dpk_reader::Options;
use dpk_reader::blocking::wait;
use dpk_reader::pack::{Pack, StoredPack};

use super::{Fetch, Report};
use crate::NextRoot;
use crate::jobs::ingest::Segment;
use crate::machinery::publish::{self, Upload};
use crate::machinery::segment::Placer;
use crate::portable::plan::make_room;

/// Those of `names` and of `domains`.
type Packs = BTreeMap<Dataset, Vec<Entry>>;

pub(super) struct Promotion<'a, S> {
    fetch: &'a Fetch,
    placer: Placer<'a, S>,
    next: NextRoot<'a>,
    /// The live ones, unfolded where they are in the way.
    packs: Packs,
    gaps: Gaps,
    uploads: Vec<Upload>,
}

/// Segments of one source that overlap, which no root may hold side by side.
struct Cluster {
    span: Span,
    live: Vec<Segment>,
    new: Vec<Segment>,
}

impl<'a, S: WritableStore> Promotion<'a, S> {
    /// A root that pins `suffix_list`.
    pub(super) fn new(
        fetch: &'a Fetch,
        store: &'a S,
        live: Option<&'a (Digest, Snapshot)>,
        suffix_list: &'a SuffixList,
        now: Timestamp,
    ) -> Self {
        let psl = suffix_list.sha256();
        let next = live
            .map_or(NextRoot::first(psl), |(digest, live)| NextRoot::after(live, *digest).psl(psl));
        let registry = live.map(|(_, live)| live.registry().clone()).unwrap_or_default();
        let live = live.map(|(_, live)| live.root());
        let threads = fetch.workspace.thread_count();
        let packs_of =
            |dataset| (dataset, live.map_or(&[][..], |root| root.entries(dataset)).into());
        Self {
            fetch,
            placer: Placer { store, suffix_list, threads, registry, live, now, progress: &drop },
            next,
            packs: [Dataset::Names, Dataset::Domains].map(packs_of).into(),
            gaps: live.map(|root| root.gaps().clone()).unwrap_or_default(),
            uploads: Vec::new(),
        }
    }

    /// Adds what the corpus lacks of `arrivals`, and gives the segments that are new to the root. After an
    /// error, nothing has changed.
    pub(super) fn take(
        &mut self,
        id: &SourceId,
        arrivals: Vec<Segment>,
        report: &mut Report,
    ) -> Result<Vec<Segment>> {
        let clusters = self.clusters(id, arrivals, report)?;
        if clusters.is_empty() {
            return Ok(Vec::new());
        }
        let mut placer = Placer { registry: self.placer.registry.clone(), ..self.placer };
        let source = placer.registry.register(id)?.clone();
        let mut next = self.next.clone();
        let mut uploads = Vec::new();
        let mut new = Vec::new();
        for cluster in &clusters {
            for segment in self.settle(&placer, &source, cluster, &mut uploads)? {
                let old = cluster.live.iter().filter(|it| it.dataset == segment.dataset);
                next = match &Vec::from_iter(old.map(|it| it.entry.manifest()))[..] {
                    [old] if *old == segment.entry.manifest() => continue,
                    [] => next.add(segment.dataset, segment.entry.clone()),
                    old => next.replace(segment.dataset, old, segment.entry.clone()),
                };
                new.push(segment);
            }
        }
        if new.is_empty() {
            return Ok(new);
        }

        let (packs, gaps) = self.room_for(&source, &new)?;
        for (&dataset, packs) in packs.iter().filter(|(of, packs)| **packs != self.packs[of]) {
            next = next.rearrange(dataset, packs.clone());
        }
        let now = placer.now;
        let next = next.gaps(gaps.clone()).fetched(id.clone(), now);
        let registry = placer.registry.clone();
        let trial = wait(placer.bridge_holes(next.clone(), &mut Vec::new()))?;
        trial.build(trial.earliest_created(now))?;

        (self.placer.registry, self.next, self.packs, self.gaps) = (registry, next, packs, gaps);
        self.uploads.extend(uploads);
        new.iter().for_each(|segment| report.count(segment));
        Ok(new)
    }

    /// The next root, unless nothing has changed, and what the store lacks of it.
    pub(super) fn finish(
        mut self,
        coverage: Option<String>,
    ) -> Result<(Option<Snapshot>, Vec<Upload>)> {
        let next = coverage.into_iter().fold(self.next, |next, table| next.coverage(table.into()));
        let next = wait(self.placer.bridge_holes(next, &mut self.uploads))?;
        let created = wait(publish::free_root_time(
            self.placer.store,
            next.earliest_created(self.placer.now),
        ))?;
        Ok((next.build(created)?, self.uploads))
    }

    fn unfolded(&self, id: &SourceId, spans: &[Span]) -> Result<Packs> {
        let unfold = |(&dataset, packs): (_, &Vec<_>)| {
            Ok((dataset, wait(make_room(self.placer.store, dataset, packs, id, spans))?))
        };
        self.packs.iter().map(unfold).collect()
    }

    /// Those of `arrivals` that no live pack was built from, with the live segments that they overlap.
    fn clusters(
        &self,
        id: &SourceId,
        mut arrivals: Vec<Segment>,
        report: &mut Report,
    ) -> Result<Vec<Cluster>> {
        let unfold = |arrivals: &[Segment]| {
            self.unfolded(id, &Vec::from_iter(arrivals.iter().map(|it| it.entry.span())))
        };
        let packs = match unfold(&arrivals) {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                let is_sealed_off = |it: &mut Segment| {
                    unfold(core::slice::from_ref(it))
                        .is_err_and(|it| it.kind() == ErrorKind::Unsupported)
                };
                let count = arrivals.extract_if(.., is_sealed_off).count();
                report
                    .warnings
                    .push(format!("{count} of its segments are taken to be live already: {error}"));
                unfold(&arrivals)?
            }
            packs => packs?,
        };
        arrivals.retain(|it| !packs[&it.dataset].contains(&it.entry));

        let own = packs.into_iter().flat_map(|(dataset, packs)| {
            packs.into_iter().map(move |entry| Segment { dataset, entry })
        });
        let is_met = |it: &Segment| {
            it.entry.sources().contains(id)
                && arrivals.iter().any(|new| new.entry.span().overlaps(it.entry.span()))
        };
        let mut all = Vec::from_iter(own.filter(is_met).map(|it| (it, true)));
        all.extend(arrivals.into_iter().map(|it| (it, false)));
        all.sort_by_key(|(it, _)| (it.entry.span().start(), it.entry.manifest()));
        all.dedup();

        let mut clusters = Vec::<Cluster>::new();
        for (segment, is_live) in all {
            let span = segment.entry.span();
            let fresh = || Cluster { span, live: Vec::new(), new: Vec::new() };
            let mut cluster =
                clusters.pop_if(|last| last.span.overlaps(span)).unwrap_or_else(fresh);
            cluster.span =
                Span::new(cluster.span.start(), cluster.span.end().max(span.end())).unwrap_or(span);
            if is_live { &mut cluster.live } else { &mut cluster.new }.push(segment);
            clusters.push(cluster);
        }
        Ok(clusters)
    }

    /// The segments that are to be live in the span of `cluster`.
    fn settle(
        &self,
        placer: &Placer<'_, S>,
        source: &Source,
        Cluster { span, live, new }: &Cluster,
        uploads: &mut Vec<Upload>,
    ) -> Result<Vec<Segment>> {
        let is_alone =
            |it: &Segment| new.iter().filter(|other| other.dataset == it.dataset).count() == 1;
        if live.is_empty() && new.iter().all(is_alone) && self.has_bit_of(source, &new[0].entry)? {
            return Ok(new.clone());
        }
        let ingest =
            self.fetch.ingest(source.id(), placer.now).suffix_list(placer.suffix_list.clone());
        let mut ingest = ingest.start_in(placer.store, &mut placer.registry.clone(), None)?;
        // A sound file takes the place of quarantined ones, whose rows may be junk.
        let (quarantined, sound): (Vec<_>, Vec<_>) =
            live.iter().chain(new).partition(|it| it.entry.is_quarantined());
        let members = if sound.is_empty() { &quarantined } else { &sound };
        let mut sorted = ingest.unite(placer.store, *span, members)?;
        sorted.quarantined = sound.is_empty();
        sorted.place(placer, uploads)
    }

    /// Two lanes that each bring a new source of the user's own will have taken the same bit.
    fn has_bit_of(&self, source: &Source, entry: &Entry) -> Result<bool> {
        if source.is_publisher() {
            return Ok(true);
        }
        let pack =
            wait(Pack::open(StoredPack::of_entry(self.placer.store, entry), Options::new()))?;
        let mut rows = pack.scan(KeyRange::all());
        Ok(wait(rows.next())?.is_none_or(|row| row.sources().iter().eq(source.bit())))
    }

    /// The packs among which `new` can go, and the gaps that are then left.
    fn room_for(&self, source: &Source, new: &[Segment]) -> Result<(Packs, Gaps)> {
        let id = source.id();
        let mut gaps = self.gaps.clone();
        let mut spans = Vec::from_iter(new.iter().map(|it| it.entry.span()));
        if source.precision() == Precision::Day || source.is_sample() {
            return Ok((self.unfolded(id, &spans)?, gaps));
        }
        // Only a day's own windows can tell whether its holes have been filled.
        let days = gaps.entry(id.clone()).or_default();
        let through = self.placer.live.and_then(|root| root.through().get(id));
        let late = Vec::from_iter(spans.iter().filter(|span| Some(&span.start()) < through));
        let is_refilled = |day: &dpk::Day| late.iter().any(|span| span.overlaps(day.span()));
        let refilled = Vec::from_iter(days.iter().copied().filter(is_refilled));
        days.retain(|day| !refilled.contains(day));
        spans.extend(refilled.iter().map(|day| day.span()));

        let packs = self.unfolded(id, &spans)?;
        let dataset = new[0].dataset;
        let own = packs[&dataset].iter().filter(|entry| entry.sources().contains(id));
        let new = new.iter().filter(|it| it.dataset == dataset).map(|it| &it.entry);
        days.extend(holes(own.chain(new)).iter().flat_map(|hole| hole.span().days()));
        Ok((packs, gaps))
    }
}
