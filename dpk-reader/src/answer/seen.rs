use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use dpk::record::{Row, SourceBit};
use dpk::source::{Registry, Source, SourceId};
use dpk::{Error, ErrorKind, Moment, Quoted, Result, Tick};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// When a name or domain was seen, by any source and by each.
///
/// The last sighting is no claim that the name still resolves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Seen {
    /// The first sighting by any source.
    #[serde(rename = "first_seen")]
    pub first: Moment,
    /// The last sighting by any source.
    #[serde(rename = "last_seen")]
    pub last: Moment,
    /// Each source that saw it, in order of id.
    #[serde(serialize_with = "to_map", deserialize_with = "from_map")]
    pub sources: Vec<SourceSeen>,
}

/// When one source saw a name or domain, at that source's precision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SourceSeen {
    /// The source. In JSON it is the key under which the times stand in a [`Seen`].
    #[serde(skip)]
    pub source: SourceId,
    /// Its first sighting.
    pub first: Moment,
    /// Its last sighting.
    pub last: Moment,
}

impl Seen {
    /// Reads the sightings of `row` into the buffer `sources`.
    pub(crate) fn read(
        row: Row<'_>,
        registry: &Registry,
        mut sources: Vec<SourceSeen>,
    ) -> Result<Self> {
        sources.clear();
        for sighting in row.sightings() {
            let source = source_of(sighting.source(), row, registry)?;
            let first = moment_of(sighting.first(), source, row)?;
            let last = moment_of(sighting.last(), source, row)?;
            sources.push(SourceSeen { source: source.id().clone(), first, last });
        }
        sources.sort_unstable_by(|a, b| a.source.cmp(&b.source));
        Self::from_sources(sources).ok_or_else(|| corrupt(row, "has no sighting"))
    }

    /// The sightings of `sources` together, unless there are none. They must be in order of id.
    pub(super) fn from_sources(sources: Vec<SourceSeen>) -> Option<Self> {
        let first = sources.iter().map(|seen| seen.first).reduce(Moment::earlier)?;
        let last = sources.iter().map(|seen| seen.last).reduce(Moment::later)?;
        Some(Self { first, last, sources })
    }

    pub(super) fn source_ids(&self) -> impl Iterator<Item = &SourceId> {
        self.sources.iter().map(|seen| &seen.source)
    }

    /// What `source` saw, if it saw anything.
    pub fn by(&self, source: &str) -> Option<&SourceSeen> {
        self.sources.iter().find(|seen| seen.source.as_str() == source)
    }
}

pub(super) fn source_of<'a>(
    bit: SourceBit,
    row: Row<'_>,
    registry: &'a Registry,
) -> Result<&'a Source> {
    let source = registry.by_bit(bit);
    source.ok_or_else(|| corrupt(row, format_args!("has the unregistered source bit {bit}")))
}

pub(super) fn moment_of(tick: Tick, source: &Source, row: Row<'_>) -> Result<Moment> {
    tick.resolve(source.precision()).ok_or_else(|| {
        corrupt(row, format_args!("has a time of {} after the year 9999", source.id()))
    })
}

#[cold]
fn corrupt(row: Row<'_>, cause: impl core::fmt::Display) -> Error {
    Error::new(ErrorKind::Corrupt, format_args!("the record {} {cause}", Quoted(row.key())))
}

fn to_map<S: Serializer>(sources: &[SourceSeen], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(sources.iter().map(|seen| (&seen.source, seen)))
}

fn from_map<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<SourceSeen>, D::Error> {
    #[derive(Deserialize)]
    struct Times {
        first: Moment,
        last: Moment,
    }

    let mut sources = Vec::new();
    for (source, Times { first, last }) in BTreeMap::deserialize(deserializer)? {
        sources.push(SourceSeen { source, first, last });
    }
    Ok(sources)
}
