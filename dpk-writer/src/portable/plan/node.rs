use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Deref;

use dpk::root::Entry;
use dpk::source::SourceId;
use dpk::store::Store;
use dpk::{Dataset, Error, ErrorKind, Result, Sha256, Span, Tier};
use dpk_reader::fetch;

use super::Unit;
use super::inputs::{DayNote, Days, Inputs, merged};

/// A pack that is stored, or that a plan will build. Clones are cheap.
#[derive(Clone, Debug)]
pub(crate) struct Node(Arc<Fields>);

#[derive(Debug)]
pub(crate) struct Fields {
    pub(crate) dataset: Dataset,
    pub(crate) tier: Tier,
    pub(crate) span: Span,
    pub(crate) sources: BTreeSet<SourceId>,
    /// Those of them that gave a quarantined segment.
    pub(crate) quarantined: BTreeSet<SourceId>,
    pub(crate) psl: Sha256,
    /// For a planned pack, those of its inputs.
    pub(crate) bytes: u64,
    /// The days with data. A bridge has none.
    pub(crate) days: Days,
    /// Whether another writer built some of it. All its sources are then assumed on all those days.
    pub(crate) is_foreign: bool,
    pub(crate) origin: Origin,
}

#[derive(Debug)]
pub(crate) enum Origin {
    /// With the packs that it is a merge of, if it is known to be one.
    Stored {
        entry: alloc::boxed::Box<Entry>,
        parts: Vec<Entry>,
    },
    Planned {
        step: usize,
        inputs: Vec<Node>,
    },
}

impl Node {
    pub(super) async fn load(store: &impl Store, dataset: Dataset, entry: &Entry) -> Result<Self> {
        let sources = BTreeSet::from_iter(entry.sources().iter().cloned());
        let mut quarantined =
            if entry.is_quarantined() { sources.clone() } else { BTreeSet::new() };
        let mut inputs = None;
        if entry.tier() != Tier::Segment {
            let manifest = fetch::manifest_of(store, entry).await?;
            let listed = manifest.annotation("quarantined-inputs").unwrap_or_default();
            quarantined.extend(listed.split(' ').flat_map(str::parse));
            let layer =
                fetch::layer(store, entry.package(), &manifest, Inputs::TITLE, Inputs::MAX_BYTES);
            let read = layer.await.and_then(|it| it.map(|bytes| parse(&bytes, entry)).transpose());
            inputs = read.map_err(|error| error.context(entry.tag()))?;
        }
        let (days, is_foreign, parts) = match inputs {
            Some(Inputs { dataset: of, days, foreign, packs, .. }) => {
                (days, foreign, if of == dataset { packs } else { Vec::new() })
            }
            None => (own_days(entry), entry.tier() != Tier::Segment, Vec::new()),
        };
        let tier = entry.tier();
        let span = entry.span();
        let psl = entry.psl();
        let bytes = entry.bytes();
        let origin = Origin::Stored { entry: entry.clone().into(), parts };
        let fields = Fields {
            dataset,
            tier,
            span,
            sources,
            quarantined,
            psl,
            bytes,
            days,
            is_foreign,
            origin,
        };
        Ok(Self(fields.into()))
    }

    /// What `step` will build: a merge of `inputs`, or with a `stamp`, what is new in them. If they were
    /// built under different suffix lists, it takes the `pinned` one. So does a join, whose ledger may have
    /// dropped the names that this list makes suffixes.
    pub(super) fn planned(
        Unit { dataset, tier, span }: Unit,
        step: usize,
        inputs: Vec<Self>,
        stamp: Option<Sha256>,
        pinned: Sha256,
    ) -> Self {
        let lists =
            BTreeSet::from_iter(inputs.iter().filter(|it| !it.is_bridge()).map(|it| it.psl));
        let is_join = stamp.is_some() && tier == Tier::Day;
        let mut fields = Fields {
            dataset,
            tier,
            span,
            sources: inputs.iter().flat_map(|it| &it.sources).cloned().collect(),
            quarantined: inputs.iter().flat_map(|it| &it.quarantined).cloned().collect(),
            psl: lists.first().copied().filter(|_| lists.len() == 1 && !is_join).unwrap_or(pinned),
            bytes: inputs.iter().map(|it| it.bytes).fold(0, u64::saturating_add),
            days: merged(inputs.iter().map(|it| &it.days)),
            is_foreign: stamp.is_none() && inputs.iter().any(|it| it.is_foreign),
            origin: Origin::Planned { step, inputs },
        };
        if let Some(stamp) = stamp {
            fields.sources.retain(|id| !id.is_bridge());
            fields.quarantined.clear();
            fields.days.values_mut().for_each(|note| note.stamp = stamp);
        }
        Self(fields.into())
    }

    pub(crate) fn unit(&self) -> Unit {
        Unit { dataset: self.dataset, tier: self.tier, span: self.span }
    }

    pub(crate) fn is_bridge(&self) -> bool {
        self.days.is_empty()
    }

    pub(crate) fn entry(&self) -> Option<&Entry> {
        if let Origin::Stored { entry, .. } = &self.origin { Some(entry) } else { None }
    }

    /// The step that builds a planned pack.
    pub(crate) fn step(&self) -> usize {
        if let Origin::Planned { step, .. } = self.origin { step } else { usize::MAX }
    }

    /// What a planned pack is to be built from.
    pub(crate) fn inputs(&self) -> &[Self] {
        if let Origin::Planned { inputs, .. } = &self.origin { inputs } else { &[] }
    }
}

impl Deref for Node {
    type Target = Fields;

    fn deref(&self) -> &Fields {
        &self.0
    }
}

/// The inputs of `entry`, which must lie within it.
fn parse(bytes: &[u8], entry: &Entry) -> Result<Inputs> {
    let inputs = Inputs::parse(bytes)?;
    let spans =
        inputs.packs.iter().map(Entry::span).chain(inputs.days.keys().map(|day| day.span()));
    if inputs.days.is_empty() || spans.into_iter().any(|span| !entry.span().overlaps(span)) {
        return Err(Error::new(ErrorKind::Corrupt, "its inputs are not of its span"));
    }
    Ok(inputs)
}

/// The days of a pack that lists no inputs.
fn own_days(entry: &Entry) -> Days {
    let sources = BTreeSet::from_iter(entry.sources().iter().filter(|id| !id.is_bridge()).cloned());
    let note = DayNote { sources, stamp: entry.manifest().sha256() };
    // No unit is longer than a year, but a segment may claim any span.
    let days = entry.span().days().take(366).take_while(|_| !note.sources.is_empty());
    days.map(|day| (day, note.clone())).collect()
}
