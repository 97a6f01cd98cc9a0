//! Deriving the next root from the live one and some changes.

mod bridges;
mod gaps;
mod guards;
mod live_set;
mod rollback;

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use dpk::root::{Entry, Gaps, Root, Snapshot, WITHDRAWN_FOR};
use dpk::source::{Registry, SourceId};
use dpk::{Bytes, Dataset, Day, Digest, Result, Sha256, Timestamp};

use self::live_set::{LiveSet, NewPack};
pub use self::rollback::Rollback;

/// Roots that come faster than one a second, or from clocks that differ a little, run less far ahead.
const MAX_CLOCK_LEAD_SECONDS: i64 = 86_400;

/// Gathers changes to a corpus, and builds the root that has them. It does no I/O.
///
/// Whatever is not changed carries over from the live root. Replacements apply before additions,
/// and a pack that is live already is passed over, so making a change twice changes nothing.
///
/// ```
/// use dpk::source::Registry;
/// use dpk_writer::NextRoot;
///
/// let now = "2026-10-26T05:13:00Z".parse()?;
/// let live = NextRoot::first(dpk::Sha256::of(b"a list")).build(now)?.unwrap();
///
/// let next = NextRoot::after(&live, live.manifest().digest());
/// let created = next.earliest_created(now);
/// assert!(next.build(created)?.is_none());
///
/// let mut registry = Registry::default();
/// registry.register(&"thc-ct".parse()?)?;
/// let second = next.registry(registry).build(created)?.unwrap();
/// assert_eq!(second.root().seq(), 2);
/// assert_eq!(second.root().created().to_string(), "2026-10-26T05:13:01Z");
/// # Ok::<(), dpk::Error>(())
/// ```
///
/// # Skipped days
///
/// Days may arrive in any order. When a source that is dated by the day gains a pack, the days that
/// it skips between its first and its last go into the root's `gaps`; a segment takes its day out.
///
/// A root may leave days uncovered only where one source borders both sides. Where none does,
/// [`missing_bridges`](Self::missing_bridges) says which empty segments to add as well.
#[derive(Clone, Debug)]
#[must_use]
pub struct NextRoot<'a> {
    /// The root to build on, or `None` for the first root of a corpus.
    live: Option<LiveRoot<'a>>,
    psl: Sha256,
    registry: Registry,
    gaps: Gaps,
    coverage: Option<Bytes>,
    fetched: Vec<(SourceId, Timestamp)>,
    /// Whether each of these days of a source becomes retracted, or ceases to be.
    retractions: Vec<(SourceId, Day, bool)>,
    /// Whether each of these days of a source becomes quarantined, or ceases to be.
    quarantines: Vec<(SourceId, Day, bool)>,
    new_packs: Vec<NewPack>,
    /// For some datasets, the packs to start from instead of the live ones.
    rearranged: BTreeMap<Dataset, Vec<Entry>>,
    /// The manifests of the packs that this root withdraws.
    withdrawn: Vec<Digest>,
    is_rerun: bool,
}

#[derive(Clone, Copy, Debug)]
struct LiveRoot<'a> {
    snapshot: &'a Snapshot,
    /// The digest of the manifest that it was read from.
    manifest: Digest,
}

impl<'a> NextRoot<'a> {
    /// Starts the first root of a corpus, which pins the Public Suffix List with the hash `psl`.
    pub fn first(psl: Sha256) -> Self {
        Self {
            live: None,
            psl,
            registry: Registry::default(),
            gaps: Gaps::new(),
            coverage: None,
            fetched: Vec::new(),
            retractions: Vec::new(),
            quarantines: Vec::new(),
            new_packs: Vec::new(),
            rearranged: BTreeMap::new(),
            withdrawn: Vec::new(),
            is_rerun: false,
        }
    }

    /// Starts the root after `live`, which was read in [`Mode::Writer`](dpk::root::Mode::Writer) from
    /// the manifest with the digest `manifest`.
    pub fn after(live: &'a Snapshot, manifest: Digest) -> Self {
        Self {
            live: Some(LiveRoot { snapshot: live, manifest }),
            registry: live.registry().clone(),
            gaps: live.root().gaps().clone(),
            coverage: Some(live.coverage().clone()),
            ..Self::first(live.root().psl())
        }
    }

    /// Sets the sources. Those that the live root has must keep their bits and precisions.
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry, ..self }
    }

    /// Pins another Public Suffix List.
    pub fn psl(self, psl: Sha256) -> Self {
        Self { psl, ..self }
    }

    /// Starts from these gaps instead of the live root's. This is how the days that a stream has
    /// lost are recorded.
    pub fn gaps(self, gaps: Gaps) -> Self {
        Self { gaps, ..self }
    }

    /// Sets `coverage.json`, which must be a JSON object.
    pub fn coverage(self, coverage: Bytes) -> Self {
        Self { coverage: Some(coverage), ..self }
    }

    /// Records when a source was last fetched. A new time is a change by itself.
    pub fn fetched(mut self, source: SourceId, time: Timestamp) -> Self {
        self.fetched.push((source, time));
        self
    }

    /// Records whether what `source` gives for `day` is [retracted](dpk::source::Source::retracted). This
    /// takes no pack out.
    pub fn retracted(mut self, source: SourceId, day: Day, is_retracted: bool) -> Self {
        if is_retracted {
            self.quarantines.push((source.clone(), day, false));
        }
        self.retractions.push((source, day, is_retracted));
        self
    }

    /// Records that `source` has given `segment` at the time `now`. A segment of a retracted day gets this
    /// far only if the operator has asked for it, so that ends the retraction.
    #[cfg(feature = "std")]
    pub(crate) fn given(mut self, source: &SourceId, segment: &Entry, now: Timestamp) -> Self {
        let day = segment.span().start().day();
        // A merged pack's entry does not show a quarantine, so readers learn of it from the source.
        if segment.span() == day.span() {
            self.quarantines.push((source.clone(), day, segment.is_quarantined()));
        }
        self.fetched(source.clone(), now).retracted(source.clone(), day, false)
    }

    /// Adds a pack to the live set.
    pub fn add(mut self, dataset: Dataset, entry: Entry) -> Self {
        self.new_packs.push(NewPack { dataset, entry, replaces: None });
        self
    }

    /// Puts a pack in the place of the live ones with these `manifests`. It must cover their spans
    /// and name all their sources.
    pub fn replace(mut self, dataset: Dataset, manifests: &[Digest], entry: Entry) -> Self {
        self.new_packs.push(NewPack { dataset, entry, replaces: Some(manifests.into()) });
        self
    }

    /// Starts from `packs` instead of the live ones of `dataset`, as when a tier pack gives way to
    /// those that it was built from.
    ///
    /// Nothing then checks that no data is lost. Any of `packs` that was withdrawn is no longer withdrawn.
    #[cfg(feature = "std")]
    pub(crate) fn rearrange(mut self, dataset: Dataset, packs: Vec<Entry>) -> Self {
        self.rearranged.insert(dataset, packs);
        self
    }

    /// Keeps a pack that has been [taken out](Self::rearrange) from being added again for 31 days.
    #[cfg(feature = "std")]
    pub(crate) fn withdraw(mut self, manifest: Digest) -> Self {
        self.withdrawn.push(manifest);
        self
    }

    /// Says that these changes may have landed before, and have been compacted since. A pack is
    /// then passed over if a live one of a higher tier covers its span and sources.
    ///
    /// Otherwise such a pack is refused, because it may hold late data that would be lost.
    pub fn rerun(self) -> Self {
        Self { is_rerun: true, ..self }
    }

    /// Returns, in order, the days on which the changes so far need an empty day segment of
    /// [the bridge](SourceId::bridge). Register that source, and [`add`](Self::add) those segments.
    ///
    /// These are days on which other packs have data. Only holes in `names` and `domains` are bridged.
    /// A hole between a new window and the rest of its stream is not: it means that a window is
    /// missing, and remains an error unless the stream's [gaps](Self::gaps) list its days.
    ///
    /// # Errors
    ///
    /// Fails with [`Replace`](dpk::RootFault::Replace) where [`build`](Self::build) would.
    pub fn missing_bridges(&self) -> Result<Vec<(Dataset, Day)>> {
        let live_set = self.live_set()?;
        let gaps = gaps::updated(&self.gaps, &live_set, &self.registry);
        Ok(bridges::missing(&live_set, &gaps))
    }

    /// Returns the earliest time of creation that the next root can have. That is `now`, or the first
    /// second after the live root was created if that is later. But a live root that is dated over a day
    /// ahead was made under a wrong clock, and is not waited for.
    ///
    /// If the [tag](dpk::Tag::root) of this time is taken, go on to the next second.
    pub fn earliest_created(&self, now: Timestamp) -> Timestamp {
        self.live_root().map_or(now, |live| time_after(live.created(), now))
    }

    /// Builds the next root and its layers. Returns `None` if they would say the same as the live ones.
    ///
    /// # Errors
    ///
    /// Fails with a [`RootFault`](dpk::RootFault) if the root would break a rule, either by itself or as
    /// the successor of the live one. Fails with [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) if
    /// the live root was not read in writer mode.
    pub fn build(&self, created: Timestamp) -> Result<Option<Snapshot>> {
        let live_set = self.live_set()?;
        let mut withdrawn = self.still_withdrawn(created);
        withdrawn.extend(self.withdrawn.iter().map(|&manifest| (manifest, created)));
        for entry in self.rearranged.values().flatten() {
            withdrawn.remove(&entry.manifest());
        }
        let root = self
            .start_root(created)?
            .withdrawn(withdrawn)
            .gaps(gaps::updated(&self.gaps, &live_set, &self.registry))
            .entries(live_set.iter().map(|(dataset, entry)| (dataset, entry.clone())))
            .build()?;
        // Unfolding and retracting may shrink the corpus, so a rearranged root is not held to this.
        if let Some(live) = self.live_root()
            && self.rearranged.is_empty()
        {
            guards::check_forward(live, &root)?;
        }
        self.finish(root)
    }

    fn live_root(&self) -> Option<&'a Root> {
        self.live.map(|live| live.snapshot.root())
    }

    fn live_set(&self) -> Result<LiveSet<'_>> {
        LiveSet::after(self.live_root(), &self.rearranged, &self.new_packs, self.is_rerun)
    }

    /// Starts a root that follows the live one, and has no packs yet.
    fn start_root(&self, created: Timestamp) -> Result<dpk::root::Builder> {
        let root = Root::builder(created, self.psl);
        let Some(LiveRoot { snapshot, manifest }) = self.live else { return Ok(root) };
        guards::check_mode(snapshot)?;
        guards::check_created(snapshot.root(), created)?;
        Ok(root.after(snapshot.root().seq(), manifest))
    }

    /// The withdrawals of the live root that have not expired by the time `now`.
    fn still_withdrawn(&self, now: Timestamp) -> BTreeMap<Digest, Timestamp> {
        let mut withdrawn = BTreeMap::new();
        for (&manifest, &time) in self.live_root().into_iter().flat_map(Root::withdrawn) {
            if is_within_withdrawal_period(time, now) {
                withdrawn.insert(manifest, time.min(now));
            }
        }
        withdrawn
    }

    /// Adds the sources and the coverage to `root`. Returns `None` if nothing differs from the live root.
    fn finish(&self, root: Root) -> Result<Option<Snapshot>> {
        let live = self.live.map(|live| live.snapshot);
        let mut registry = self.registry.clone();
        if let Some(live) = live {
            guards::check_registry(live.registry(), &registry)?;
            carry_over_fetch_times(live.registry(), &mut registry)?;
        }
        for (source, time) in &self.fetched {
            registry.set_fetched(source, *time)?;
        }
        for (source, day, is_retracted) in &self.retractions {
            registry.set_retracted(source, *day, *is_retracted)?;
        }
        for (source, day, is_quarantined) in &self.quarantines {
            registry.set_quarantined(source, *day, *is_quarantined)?;
        }
        let next = Snapshot::new(root, registry, self.coverage.clone())?;
        if live.is_some_and(|live| has_same_contents(live, &next)) {
            return Ok(None);
        }
        Ok(Some(next))
    }
}

/// The time of something that is made `now`, and that follows something dated `previous`.
pub(crate) fn time_after(previous: Timestamp, now: Timestamp) -> Timestamp {
    if is_misdated(previous, now) { now } else { now.max(previous.saturating_add(1)) }
}

/// Whether `time` is so far ahead of `now` that one of the two clocks must be wrong.
pub(crate) fn is_misdated(time: Timestamp, now: Timestamp) -> bool {
    time > now.saturating_add(MAX_CLOCK_LEAD_SECONDS)
}

/// Whether a pack that was withdrawn at `time` is still withdrawn at `now`.
fn is_within_withdrawal_period(time: Timestamp, now: Timestamp) -> bool {
    now.seconds() - time.seconds() <= WITHDRAWN_FOR
}

/// Gives each source of `next` that has no time of its last fetch the one that it has in `live`.
fn carry_over_fetch_times(live: &Registry, next: &mut Registry) -> Result<()> {
    for source in live.iter() {
        if let Some(time) = source.fetched()
            && let Some(next_source) = next.get(source.id().as_str())
            && next_source.fetched().is_none()
        {
            next.set_fetched(source.id(), time)?;
        }
    }
    Ok(())
}

fn has_same_contents(live: &Snapshot, next: &Snapshot) -> bool {
    live.root().all_entries().eq(next.root().all_entries())
        && live.root().psl() == next.root().psl()
        && live.root().gaps() == next.root().gaps()
        && live.coverage() == next.coverage()
        && live.registry().to_layer() == next.registry().to_layer()
}
