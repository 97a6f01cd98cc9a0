use alloc::vec::Vec;

use dpk::record::{KeyFlags, Row};
use dpk::source::Registry;
use dpk::{Day, Name, Result, SuffixList};
use serde::ser::SerializeMap;

use super::{Hit, Seen};

/// A host name in the corpus.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Host {
    /// The name, without any `*.`.
    pub name: Name,
    /// When it was seen, and by whom.
    #[serde(flatten)]
    pub seen: Seen,
    /// Whether it was seen as itself.
    #[serde(skip)]
    pub exact: bool,
    /// Whether it was seen as `*.name`.
    pub wild: bool,
    /// Whether it was first seen so early in the corpus that it may well be older.
    pub censored: bool,
    /// The rules of the query's hunt that it met.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub matched: Vec<Hit>,
}

/// A [`Host`] with its place in the Public Suffix List.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct HostDetails {
    /// The host.
    #[serde(flatten)]
    pub host: Host,
    /// Its public suffix.
    pub suffix: Name,
    /// Its registrable domain, unless a newer list has made the name a suffix.
    #[serde(rename = "reg")]
    pub domain: Option<Name>,
    /// Its registrable domain when private suffixes count, unless it is one.
    pub site: Option<Name>,
}

impl Host {
    pub(crate) fn read(
        row: Row<'_>,
        registry: &Registry,
        censored_until: Option<Day>,
    ) -> Result<Self> {
        let seen = Seen::read(row, registry, Vec::new())?;
        let mut host = Self {
            name: row.name()?,
            seen,
            exact: false,
            wild: false,
            censored: false,
            matched: Vec::new(),
        };
        host.set_flags(row, censored_until);
        Ok(host)
    }

    pub(crate) fn set_flags(&mut self, row: Row<'_>, censored_until: Option<Day>) {
        self.exact = row.flags().contains(KeyFlags::EXACT);
        self.wild = row.flags().contains(KeyFlags::WILDCARD);
        self.censored = Some(self.seen.first.day()) < censored_until;
    }

    pub(crate) fn with_details(self, list: &SuffixList) -> HostDetails {
        let suffix = list.suffix(&self.name);
        let domain = list.domain(&self.name);
        let site = list.site(&self.name);
        HostDetails { host: self, suffix, domain, site }
    }

    /// The shorter row of a list of subdomains: dates, source ids, and flags only where they are set.
    pub fn as_subdomain(&self) -> Subdomain<'_> {
        Subdomain(self)
    }
}

/// A [`Host`] as a row of a list of subdomains.
#[derive(Clone, Copy, Debug)]
pub struct Subdomain<'a>(pub(super) &'a Host);

impl serde::Serialize for Subdomain<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Host { name, seen, wild, censored, matched, .. } = self.0;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("subdomain", name)?;
        map.serialize_entry("last_seen_on", &seen.last.day())?;
        map.serialize_entry("first_seen_on", &seen.first.day())?;
        map.serialize_entry("sources", &Vec::from_iter(seen.sources.iter().map(|it| &it.source)))?;
        for (flag, _) in [("wild", wild), ("censored", censored)].into_iter().filter(|it| *it.1) {
            map.serialize_entry(flag, &true)?;
        }
        if !matched.is_empty() {
            map.serialize_entry("matched", matched)?;
        }
        map.end()
    }
}
