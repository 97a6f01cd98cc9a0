//! "What is under this domain?"

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::borrow::Borrow;
use core::mem;

use dpk::record::{KeyFlags, SourceSet};
use dpk::source::{Registry, SourceId};
use dpk::{KeyRange, Name, Result, Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::common::{wanted_sources, window};
use super::{Inclusion, Predicate, QueryBuilder, Resumable, Search};
use crate::answer::{Host, Seen};
#[cfg(feature = "hunt")]
use crate::hunt::Hunt;

/// A search for host names. The default finds every name of the corpus.
///
/// Names come in key order: by their labels from the right, so that each is followed closely by those
/// below it. All live packs are merged before any filter is applied.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct NameSearch {
    /// The part of the name tree that is searched.
    pub scope: NameScope,
    /// Keeps names whose sighting is at or after this time. A sighting that is known only to the day
    /// is in the window if any second of that day is.
    pub since: Option<Timestamp>,
    /// Keeps names whose sighting is before this time.
    pub until: Option<Timestamp>,
    /// The sighting that must lie between `since` and `until`.
    pub basis: TimeBasis,
    /// Chooses names by whether they were seen as `*.name`. To exclude those still keeps any that was
    /// also seen as itself.
    pub wildcards: Inclusion,
    /// Keeps names that one of these sources saw, or any name if it is empty. A name's times are
    /// still those of all its sources.
    pub sources: BTreeSet<SourceId>,
    /// Keeps the names that this hunt keeps. Each row then says which rules it `matched`.
    #[cfg(feature = "hunt")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hunt: Option<Hunt>,
}

/// The part of the name tree that a [`NameSearch`] covers. Each name is found once, however the
/// parents overlap, and an empty list of parents finds nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NameScope {
    /// Every name.
    #[default]
    All,
    /// The names below these parents, without the parents themselves.
    Below(Arc<[Name]>),
    /// These parents, and the names below them.
    Under(Arc<[Name]>),
}

dpk::spelled_enum! {
    /// Which sighting of a name must lie in a query's window.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum TimeBasis: "a sighting" {
        /// The first by any source: "what is new?"
        #[default]
        First = "first",
        /// The last by any source.
        Last = "last",
    }
}

impl NameSearch {
    /// A search for the names below any of `domains`, which are themselves left out.
    pub fn subdomains_of(domains: impl IntoIterator<Item: Borrow<Name>>) -> Self {
        let domains = domains.into_iter().map(|domain| domain.borrow().clone()).collect();
        Self { scope: NameScope::Below(domains), ..Self::default() }
    }

    /// A search for `parent` and the names below it.
    pub fn names_under(parent: &Name) -> Self {
        Self { scope: NameScope::Under([parent.clone()].into()), ..Self::default() }
    }
}

impl<C> QueryBuilder<C, NameSearch> {
    /// Keeps names whose [sighting](Self::basis) is at or after `time`. A sighting that is known only
    /// to the day is in the window if any second of that day is.
    pub fn since(mut self, time: Timestamp) -> Self {
        self.search.since = Some(time);
        self
    }

    /// Keeps names whose [sighting](Self::basis) is before `time`.
    pub fn until(mut self, time: Timestamp) -> Self {
        self.search.until = Some(time);
        self
    }

    /// Chooses the sighting that must lie in the window. The default is the first.
    pub fn basis(mut self, basis: TimeBasis) -> Self {
        self.search.basis = basis;
        self
    }

    /// Chooses names by whether they were seen as [wildcards](NameSearch::wildcards).
    pub fn wildcards(mut self, wildcards: Inclusion) -> Self {
        self.search.wildcards = wildcards;
        self
    }

    /// Keeps names that one of these [sources](NameSearch::sources) saw.
    pub fn sources(mut self, sources: impl IntoIterator<Item = SourceId>) -> Self {
        self.search.sources = sources.into_iter().collect();
        self
    }

    /// Keeps the names that `hunt` keeps. Each row then says which rules it `matched`.
    #[cfg(feature = "hunt")]
    pub fn hunt(mut self, hunt: &Hunt) -> Self {
        self.search.hunt = Some(hunt.clone());
        self
    }
}

/// A search made ready to test rows. A scan makes the tests in the order in which they stand here,
/// and decodes a row only as far as the next test needs.
#[derive(Debug)]
pub(crate) struct NameFilter {
    search: NameSearch,
    predicate: Predicate<Host>,
    window: Span,
    wanted_sources: SourceSet,
}

impl NameFilter {
    pub(crate) fn new(
        search: &NameSearch,
        predicate: &Predicate<Host>,
        registry: &Registry,
    ) -> Result<Self> {
        Ok(Self {
            search: search.clone(),
            predicate: predicate.clone(),
            window: window(search.since, search.until)?,
            wanted_sources: wanted_sources(&search.sources, registry)?,
        })
    }

    pub(crate) fn window(&self) -> Span {
        self.window
    }

    /// The ranges that hold every key that is kept. They ascend, and no two overlap.
    pub(crate) fn key_ranges(&self) -> Vec<KeyRange> {
        self.search.scope.key_ranges()
    }

    #[inline]
    pub(crate) fn keeps_flags(&self, flags: KeyFlags) -> bool {
        match self.search.wildcards {
            Inclusion::Include => true,
            Inclusion::Only => flags.contains(KeyFlags::WILDCARD),
            Inclusion::Exclude => flags.contains(KeyFlags::EXACT),
        }
    }

    pub(crate) fn keeps_sightings(&self, seen: &Seen, sources: SourceSet) -> bool {
        let sighting = match self.search.basis {
            TimeBasis::First => seen.first,
            TimeBasis::Last => seen.last,
        };
        sources.intersects(self.wanted_sources) && sighting.span().overlaps(self.window)
    }

    /// Tests the finished row, and notes in it the rules of the hunt that it met.
    #[inline]
    pub(crate) fn keeps_host(&self, host: &mut Host) -> bool {
        #[cfg(feature = "hunt")]
        if let Some(hunt) = &self.search.hunt
            && !hunt.keeps(&host.name, &mut host.matched)
        {
            return false;
        }
        self.predicate.keeps(host)
    }
}

impl NameScope {
    fn key_ranges(&self) -> Vec<KeyRange> {
        let mut ranges = Vec::new();
        match self {
            Self::All => ranges.push(KeyRange::all()),
            Self::Below(parents) => ranges.extend(parents.iter().map(KeyRange::below)),
            Self::Under(parents) => {
                // Names such as `example-shop` lie between `example` and the names below it.
                ranges.extend(parents.iter().map(|parent| KeyRange::only(parent.key())));
                ranges.extend(parents.iter().map(KeyRange::below));
            }
        }
        // Two of these ranges are either apart or nested, so dropping the inner ones is enough.
        ranges.sort_unstable_by(|a, b| a.start().cmp(b.start()));
        ranges.dedup_by(|inner, outer| outer.contains(inner.start()));
        ranges
    }
}

impl Search for NameSearch {
    type Row = Host;
}

impl Resumable for NameSearch {
    fn set_window(&mut self, window: Span) {
        self.since = Some(window.start());
        self.until = Some(window.end());
    }

    fn take_spelled_fields(&mut self) -> Vec<u8> {
        self.since = None;
        self.until = None;

        let basis = mem::take(&mut self.basis);
        let wildcards = mem::take(&mut self.wildcards);
        let sources = mem::take(&mut self.sources);
        let sources = Vec::from_iter(sources.iter().map(SourceId::as_str)).join(",");
        let mut spelling = format!("names {basis} {wildcards} {sources}").into_bytes();
        #[cfg(feature = "hunt")]
        if let Some(hunt) = self.hunt.take() {
            spelling.extend(hunt.fingerprint().as_bytes());
        }
        for range in mem::take(&mut self.scope).key_ranges() {
            spelling.push(b' ');
            spelling.extend(range.start());
        }
        spelling
    }
}
