use alloc::vec::Vec;

use dpk::record::{Row, SourceBit};
use dpk::source::{Registry, Source, SourceId};
use dpk::{Error, ErrorKind, Moment, Quoted, Result, Tick};
use serde::ser::{SerializeMap, Serializer};

/// When a name or domain was seen, by any source and by each.
///
/// The last sighting is no claim that the name still resolves.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Seen {
    /// The first sighting by any source.
    #[serde(rename = "first_seen")]
    pub first: Moment,
    /// The last sighting by any source.
    #[serde(rename = "last_seen")]
    pub last: Moment,
    /// Each source that saw it, in order of id.
    #[serde(serialize_with = "by_id")]
    pub sources: Vec<SourceSeen>,
}

/// When one source saw a name or domain, at that source's precision.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct SourceSeen {
    /// The source.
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
        let first = sources.iter().map(|seen| seen.first).reduce(Moment::earlier);
        let last = sources.iter().map(|seen| seen.last).reduce(Moment::later);
        let (first, last) = first.zip(last).ok_or_else(|| corrupt(row, "has no sighting"))?;
        Ok(Self { first, last, sources })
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
    (registry.by_bit(bit))
        .ok_or_else(|| corrupt(row, format_args!("has the unregistered source bit {bit}")))
}

pub(super) fn moment_of(tick: Tick, source: &Source, row: Row<'_>) -> Result<Moment> {
    (tick.resolve(source.precision())).ok_or_else(|| {
        corrupt(row, format_args!("has a time of {} after the year 9999", source.id()))
    })
}

#[cold]
fn corrupt(row: Row<'_>, cause: impl core::fmt::Display) -> Error {
    Error::new(ErrorKind::Corrupt, format_args!("the record {} {cause}", Quoted(row.key())))
}

fn by_id<S: Serializer>(sources: &[SourceSeen], serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(Some(sources.len()))?;
    sources.iter().try_for_each(|seen| map.serialize_entry(&seen.source, seen))?;
    map.end()
}
