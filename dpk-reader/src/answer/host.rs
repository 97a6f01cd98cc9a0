use alloc::vec::Vec;

use dpk::record::{KeyFlags, Row};
use dpk::source::{Registry, SourceId};
use dpk::{Day, Name, Result, SuffixList};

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
        let (suffix, domain, site) =
            (list.suffix(&self.name), list.domain(&self.name), list.site(&self.name));
        HostDetails { host: self, suffix, domain, site }
    }

    /// The shorter row of a list of subdomains: dates, source ids, and flags only where they are set.
    pub fn as_subdomain(&self) -> impl serde::Serialize + '_ {
        #[derive(serde::Serialize)]
        struct Subdomain<'a> {
            subdomain: &'a Name,
            last_seen_on: Day,
            first_seen_on: Day,
            sources: Vec<&'a SourceId>,
            #[serde(skip_serializing_if = "core::ops::Not::not")]
            wild: bool,
            #[serde(skip_serializing_if = "core::ops::Not::not")]
            censored: bool,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            matched: &'a [Hit],
        }
        Subdomain {
            subdomain: &self.name,
            last_seen_on: self.seen.last.day(),
            first_seen_on: self.seen.first.day(),
            sources: self.seen.sources.iter().map(|seen| &seen.source).collect(),
            wild: self.wild,
            censored: self.censored,
            matched: &self.matched,
        }
    }
}
