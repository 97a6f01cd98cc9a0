//! The step from one root to the next.

mod gaps;
mod guards;
mod live_set;
mod rollback;

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use dpk::root::{Entry, Gaps, Root, Snapshot, WITHDRAWN_FOR};
use dpk::source::{Registry, SourceId};
use dpk::{Bytes, Dataset, Day, Digest, Result, Sha256, Timestamp};

use self::live_set::{Change, LiveSet};
pub use self::rollback::Rollback;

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
    live: Option<(&'a Snapshot, Digest)>,
    psl: Sha256,
    registry: Registry,
    gaps: Gaps,
    coverage: Option<Bytes>,
    fetched: Vec<(SourceId, Timestamp)>,
    changes: Vec<Change>,
    rearranged: BTreeMap<Dataset, Vec<Entry>>,
    withdrawn: Vec<Digest>,
    is_rerun: bool,
}

impl<'a> NextRoot<'a> {
    /// The first root of a corpus, which pins the Public Suffix List with the hash `psl`.
    pub fn first(psl: Sha256) -> Self {
        Self {
            live: None,
            psl,
            registry: Registry::default(),
            gaps: Gaps::new(),
            coverage: None,
            fetched: Vec::new(),
            changes: Vec::new(),
            rearranged: BTreeMap::new(),
            withdrawn: Vec::new(),
            is_rerun: false,
        }
    }

    /// The root after `live`, which was read in [`Mode::Writer`](dpk::root::Mode::Writer) from the
    /// manifest with the digest `manifest`.
    pub fn after(live: &'a Snapshot, manifest: Digest) -> Self {
        Self {
            live: Some((live, manifest)),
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

    /// Starts from these gaps instead of the live root's. This is how a stream's lost days get in.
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

    /// Adds a pack to the live set.
    pub fn add(mut self, dataset: Dataset, entry: Entry) -> Self {
        self.changes.push(Change { dataset, entry, replaces: None });
        self
    }

    /// Puts a pack in the place of the live ones with these `manifests`. It must cover their spans
    /// and name all their sources.
    pub fn replace(mut self, dataset: Dataset, manifests: &[Digest], entry: Entry) -> Self {
        self.changes.push(Change { dataset, entry, replaces: Some(manifests.into()) });
        self
    }

    /// Starts from `packs` instead of the live ones of `dataset`, as when a tier pack gives way to
    /// those that it was built from.
    ///
    /// Nothing then checks that no data is lost, and one of them that was withdrawn no longer is.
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

    /// The days on which the changes so far need an empty day segment of
    /// [the bridge](SourceId::bridge), in order. Register that source, and [`add`](Self::add) them.
    ///
    /// They are days on which other packs have data. Only holes in `names` and `domains` are bridged,
    /// and not one between a new window and the rest of its stream: that means that a window is
    /// missing, and remains an error unless the stream's [gaps](Self::gaps) list its days.
    ///
    /// # Errors
    ///
    /// [`Replace`](dpk::RootFault::Replace), as [`build`](Self::build) would give.
    pub fn missing_bridges(&self) -> Result<Vec<(Dataset, Day)>> {
        let live_set = self.live_set()?;
        Ok(gaps::missing_bridges(&live_set, &gaps::updated(&self.gaps, &live_set, &self.registry)))
    }

    /// `now`, or the first second after the live root was created if that is later. A caller that
    /// finds the [tag](dpk::Tag::root) of this time taken goes on to the next second.
    pub fn earliest_created(&self, now: Timestamp) -> Timestamp {
        self.live_root().map_or(now, |live| now.max(live.created().saturating_add(1)))
    }

    /// The next root and its layers, or `None` if they would say the same as the live ones.
    ///
    /// # Errors
    ///
    /// The [`RootFault`](dpk::RootFault) of the guard that refuses the step or of the rule that the
    /// root would break. [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) if the live root was
    /// not read as a writer must.
    pub fn build(&self, created: Timestamp) -> Result<Option<Snapshot>> {
        let live_set = self.live_set()?;
        let mut withdrawn = BTreeMap::from_iter(self.still_withdrawn(created));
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
        if let Some(live) = self.live_root().filter(|_| self.rearranged.is_empty()) {
            guards::check_forward(live, &root)?;
        }
        self.finish(root)
    }

    fn live_root(&self) -> Option<&'a Root> {
        self.live.map(|(live, _)| live.root())
    }

    fn live_set(&self) -> Result<LiveSet<'_>> {
        LiveSet::after(self.live_root(), &self.rearranged, &self.changes, self.is_rerun)
    }

    fn start_root(&self, created: Timestamp) -> Result<dpk::root::Builder> {
        let root = Root::builder(created, self.psl);
        let Some((live, manifest)) = self.live else { return Ok(root) };
        guards::check_mode(live)?;
        guards::check_created(live.root(), created)?;
        Ok(root.after(live.root().seq(), manifest))
    }

    /// What the live root has withdrawn, less what is forgotten by `created`.
    fn still_withdrawn(&self, created: Timestamp) -> impl Iterator<Item = (Digest, Timestamp)> {
        (self.live_root().into_iter().flat_map(Root::withdrawn))
            .map(|(&manifest, &at)| (manifest, at))
            .filter(move |&(_, at)| is_remembered(at, created))
    }

    fn finish(&self, root: Root) -> Result<Option<Snapshot>> {
        let mut registry = self.registry.clone();
        if let Some((live, _)) = self.live {
            guards::check_registry(live.registry(), &registry)?;
            carry_fetched(live.registry(), &mut registry)?;
        }
        for (source, time) in &self.fetched {
            registry.set_fetched(source, *time)?;
        }
        let next = Snapshot::new(root, registry, self.coverage.clone())?;
        Ok(Some(next).filter(|next| !self.live.is_some_and(|(live, _)| says_the_same(live, next))))
    }
}

fn is_remembered(time: Timestamp, now: Timestamp) -> bool {
    now.seconds() - time.seconds() <= WITHDRAWN_FOR
}

fn carry_fetched(live: &Registry, next: &mut Registry) -> Result<()> {
    for source in live.iter() {
        let lacks_it = next.get(source.id().as_str()).is_some_and(|next| next.fetched().is_none());
        if let Some(time) = source.fetched().filter(|_| lacks_it) {
            next.set_fetched(source.id(), time)?;
        }
    }
    Ok(())
}

fn says_the_same(live: &Snapshot, next: &Snapshot) -> bool {
    live.root().all_entries().eq(next.root().all_entries())
        && live.root().psl() == next.root().psl()
        && live.root().gaps() == next.root().gaps()
        && live.coverage() == next.coverage()
        && live.registry().to_layer() == next.registry().to_layer()
}
