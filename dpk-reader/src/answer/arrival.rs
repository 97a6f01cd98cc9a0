use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use dpk::feed::{self, Class};
use dpk::record::{Basis, Confidence, FeedFlags, KeyFlags, Row, Verdict};
use dpk::source::{Registry, SourceId};
use dpk::{Moment, Name, Result};
use serde::ser::{SerializeMap, Serializer};

use super::{Hit, REGISTRY_BASES, Registration, Seen};

const FLAG_NAMES: [(FeedFlags, &str); 6] = [
    (FeedFlags::PROVISIONAL, "provisional"),
    (FeedFlags::SUSPECT, "suspect"),
    (FeedFlags::CORROBORATED, "corroborated"),
    (FeedFlags::CENSORED, "censored"),
    (FeedFlags::OLD_CERTIFICATE, "cert-age"),
    (FeedFlags::OLD_REGISTRATION, "rdap-before-2026"),
];

/// A domain or a name that was new to the corpus. It tells what was known on that first day.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Arrival {
    /// The domain or name.
    pub name: Name,
    /// When it was first seen.
    pub first_seen: Moment,
    /// The sources that saw it on that day, in order of id.
    pub sources: Vec<SourceId>,
    /// Why they hold it to be new, strongest first.
    pub bases: Vec<Basis>,
    /// How well it is backed.
    pub class: Class,
    /// The strongest evidence that a registry took it.
    pub registered: Option<Registration>,
    /// Whether it is provisional, suspect, corroborated or censored.
    pub flags: FeedFlags,
    /// Whether it was seen as `*.name`.
    pub wild: bool,
    /// The rules of the query's hunt that it met.
    pub matched: Vec<Hit>,
    /// All its sightings since, from [`page_in_full`](crate::FeedQuery::page_in_full) alone.
    pub seen: Option<Seen>,
}

impl Arrival {
    pub(crate) fn read(row: Row<'_>, verdict: Verdict, registry: &Registry) -> Result<Self> {
        let first_seen = feed::first_seen(row, registry)?;
        let mut sources = Vec::from_iter(row.sources().iter().flat_map(|bit| registry.by_bit(bit)));
        sources.sort_unstable_by_key(|source| source.id());
        let registered = REGISTRY_BASES.into_iter().find(|&basis| verdict.has_basis(basis));
        let registered = registered.map(|basis| Registration {
            basis,
            confidence: match basis {
                Basis::NrdCtRdap => verdict.confidence(),
                _ => Confidence::UNSTATED,
            },
            sources: (sources.iter().filter(|source| source.bases().contains(&basis)))
                .map(|source| source.id().clone())
                .collect(),
        });
        Ok(Self {
            name: row.name()?,
            first_seen,
            sources: sources.iter().map(|source| source.id().clone()).collect(),
            bases: Basis::ALL.iter().copied().filter(|&basis| verdict.has_basis(basis)).collect(),
            class: verdict.class(),
            registered,
            flags: verdict.flags(),
            wild: row.flags().contains(KeyFlags::WILDCARD),
            matched: Vec::new(),
            seen: None,
        })
    }

    /// The [`flags`](Self::flags), as JSON spells them.
    pub fn flag_names(&self) -> impl Iterator<Item = &'static str> {
        FLAG_NAMES.into_iter().filter(|&(flag, _)| self.flags.contains(flag)).map(|(_, name)| name)
    }
}

impl serde::Serialize for Arrival {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("domain", &self.name)?;
        map.serialize_entry("first_seen", &self.first_seen)?;
        map.serialize_entry("first_seen_precision", &self.first_seen.precision())?;
        if let Some(seen) = &self.seen {
            map.serialize_entry("last_seen", &seen.last)?;
            map.serialize_entry(
                "sources",
                &BTreeMap::from_iter(seen.sources.iter().map(|it| (&it.source, it))),
            )?;
        } else {
            map.serialize_entry("sources", &Untimed(&self.sources))?;
        }
        map.serialize_entry("basis", &self.bases)?;
        map.serialize_entry("class", &self.class)?;
        if let Some(registered) = &self.registered {
            map.serialize_entry("registered", registered)?;
        }
        if self.wild {
            map.serialize_entry("wild", &true)?;
        }
        map.serialize_entry("flags", &Vec::from_iter(self.flag_names()))?;
        if !self.matched.is_empty() {
            map.serialize_entry("matched", &self.matched)?;
        }
        map.end()
    }
}

/// A row has no times for each source. An object leaves room for them.
struct Untimed<'a>(&'a [SourceId]);

impl serde::Serialize for Untimed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct NoTimes {}

        serializer.collect_map(self.0.iter().map(|id| (id, NoTimes {})))
    }
}
