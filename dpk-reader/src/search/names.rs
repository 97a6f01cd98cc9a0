//! "What is under this domain?"

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::borrow::Borrow;
use core::mem;
use core::ops::Range;

use dpk::record::{KeyFlags, SourceSet};
use dpk::source::{Registry, SourceId};
use dpk::{Dataset, Error, ErrorKind, Moment, Name, Result, Span, SuffixList, Timestamp};
use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::common::{sorted_keys, source_set, wanted_sources, window};
use super::{Inclusion, NameScope, Predicate, QueryBuilder, Resumable, Search};
use crate::answer::{Host, Seen, SourceSeen};
#[cfg(feature = "hunt")]
use crate::hunt::Hunt;
use crate::pack::Sieve;

/// A search for host names or registrable domains. The default finds every name of the corpus.
///
/// Names come in key order: by their labels from the right, so that each is followed closely by those
/// below it. All live packs are merged before any filter is applied.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct NameSearch {
    /// Whether the rows are host names or registrable domains.
    pub kind: NameKind,
    /// The part of the name tree that is searched.
    pub scope: NameScope,
    /// Keeps names that have at most this many labels more than a parent of the scope, which must have
    /// parents.
    pub max_depth: Option<u8>,
    /// Keeps names whose sighting is at or after this time. A sighting that is known only to the day
    /// is in the window if any second of that day is.
    pub since: Option<Timestamp>,
    /// Keeps names whose sighting is before this time.
    pub until: Option<Timestamp>,
    /// The sighting that must lie between `since` and `until`.
    pub basis: TimeBasis,
    /// Keeps names whose last sighting surely lies before this time. A sighting that is known only to the
    /// day does so only if all of that day does.
    pub gone_since: Option<Timestamp>,
    /// Chooses names by whether they were seen as `*.name`. To exclude those still keeps any that was
    /// also seen as itself.
    pub wildcards: Inclusion,
    /// Keeps names that one of these sources saw, or any name if it is empty. The window and `gone_since`
    /// then go by the sightings of these sources alone. A row still shows all its sources.
    pub sources: BTreeSet<SourceId>,
    /// Leaves out names that one of these sources ever saw.
    pub not_sources: BTreeSet<SourceId>,
    /// Keeps the names that this hunt keeps. Each row then says which rules it `matched`.
    #[cfg(feature = "hunt")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hunt: Option<Hunt>,
}

dpk::spelled_enum! {
    /// What the rows of a [`NameSearch`] are.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum NameKind: "a kind of name" {
        /// Host names.
        #[default]
        Hosts = "fqdn",
        /// Registrable domains, each with the sightings of all the names at and below it.
        Domains = "registrable",
    }
}

impl NameKind {
    /// What to call a list of such rows.
    pub fn title(self) -> &'static str {
        match self {
            Self::Hosts => "Host names",
            Self::Domains => "Domains",
        }
    }

    pub(crate) fn dataset(self) -> Dataset {
        match self {
            Self::Hosts => Dataset::Names,
            Self::Domains => Dataset::Domains,
        }
    }
}

dpk::spelled_enum! {
    /// Which sighting of a name must lie in a query's window.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum TimeBasis: "a sighting" {
        /// The first: "what is new?"
        #[default]
        First = "first",
        /// The last.
        Last = "last",
    }
}

impl NameSearch {
    /// The search for all rows of this kind.
    pub fn of(kind: NameKind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// A search for the names below any of `domains`, which are themselves left out.
    pub fn subdomains_of(domains: impl IntoIterator<Item: Borrow<Name>>) -> Self {
        let domains = domains.into_iter().map(|domain| domain.borrow().clone()).collect();
        Self { scope: NameScope::Below(domains), ..Self::default() }
    }

    /// A search for `parent` and the names below it.
    pub fn names_under(parent: &Name) -> Self {
        Self { scope: NameScope::Under([parent.clone()].into()), ..Self::default() }
    }

    /// How many labels more than a parent a name may have.
    pub(crate) fn depths(&self) -> Range<usize> {
        let least = matches!(self.scope, NameScope::Below(_)).into();
        least..self.max_depth.map_or(usize::MAX, |most| usize::from(most) + 1)
    }
}

impl<C> QueryBuilder<C, NameSearch> {
    /// Narrows a query of the whole corpus to `parent` and all that is below it. Any other query gets one
    /// more parent.
    pub fn under(mut self, parent: &Name) -> Self {
        let earlier = self.search.scope.parents().unwrap_or_default();
        let parents = earlier.iter().chain([parent]).cloned().collect();
        self.search.scope = match self.search.scope {
            NameScope::Below(_) => NameScope::Below(parents),
            _ => NameScope::Under(parents),
        };
        self
    }

    /// Keeps names that have at most so many `labels` more than a parent.
    pub fn max_depth(mut self, labels: u8) -> Self {
        self.search.max_depth = Some(labels);
        self
    }

    /// Keeps names whose last sighting [surely](NameSearch::gone_since) lies before `time`.
    pub fn gone_since(mut self, time: Timestamp) -> Self {
        self.search.gone_since = Some(time);
        self
    }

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

    /// Leaves out names that one of `sources` ever saw.
    pub fn not_sources(mut self, sources: impl IntoIterator<Item = SourceId>) -> Self {
        self.search.not_sources = sources.into_iter().collect();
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
    unwanted_sources: SourceSet,
    /// The keys of the parents, if the depth below them is limited.
    parent_keys: Option<HashSet<Vec<u8>>>,
}

impl NameFilter {
    pub(crate) fn new(
        search: &NameSearch,
        predicate: &Predicate<Host>,
        registry: &Registry,
    ) -> Result<Self> {
        let refuse = |cause| Err(Error::new(ErrorKind::InvalidArgument, cause));
        if search.kind == NameKind::Domains && search.wildcards != Inclusion::Include {
            return refuse("only host names are seen as wildcards, and domains are not");
        }
        let parent_keys = match (search.max_depth, search.scope.parents()) {
            (None, _) => None,
            (Some(_), Some(parents)) => Some(parents.iter().map(Name::key).collect()),
            (Some(_), None) => return refuse("a depth needs a parent to count from"),
        };
        Ok(Self {
            search: search.clone(),
            predicate: predicate.clone(),
            window: window(search.since, search.until)?,
            wanted_sources: wanted_sources(&search.sources, registry)?,
            unwanted_sources: source_set(&search.not_sources, registry)?,
            parent_keys,
        })
    }

    pub(crate) fn window(&self) -> Span {
        self.window
    }

    /// Whether the search has a window, and no sighting after that could change which rows it keeps.
    pub(crate) fn rests_on_its_window(&self) -> bool {
        let NameSearch { since, until, basis, gone_since, not_sources, .. } = &self.search;
        match until {
            None => since.is_some(),
            Some(_) => *basis == TimeBasis::First && gone_since.is_none() && not_sources.is_empty(),
        }
    }

    /// The test that rules most keys out while their blocks are decoded, if the search has one.
    pub(crate) fn sieve(&self) -> Option<Arc<dyn Sieve>> {
        #[cfg(feature = "hunt")]
        if let Some(hunt) = self.search.hunt.as_ref().filter(|hunt| hunt.is_selective()) {
            return Some(Arc::new(hunt.clone()));
        }
        None
    }

    /// Whether a row's key and flags tell all that the search asks.
    #[cfg(feature = "std")]
    pub(crate) fn judges_keys_only(&self) -> bool {
        #[cfg(feature = "hunt")]
        if self.search.hunt.is_some() {
            return false;
        }
        let NameSearch { since, until, gone_since, sources, not_sources, .. } = &self.search;
        let asks_for_times = since.is_some() || until.is_some() || gone_since.is_some();
        !asks_for_times && sources.is_empty() && not_sources.is_empty() && self.predicate.is_empty()
    }

    /// Whether [`keeps_host`](Self::keeps_host) has a use for the suffix list.
    pub(crate) fn needs_suffix_list(&self) -> bool {
        #[cfg(feature = "hunt")]
        if let Some(hunt) = &self.search.hunt {
            return hunt.has_brands();
        }
        false
    }

    #[inline]
    pub(crate) fn keeps_flags(&self, flags: KeyFlags) -> bool {
        match self.search.wildcards {
            Inclusion::Include => true,
            Inclusion::Only => flags.contains(KeyFlags::WILDCARD),
            Inclusion::Exclude => flags.contains(KeyFlags::EXACT),
        }
    }

    /// Tests the depth of a key that is in the scope.
    #[inline]
    pub(crate) fn keeps_key(&self, key: &[u8]) -> bool {
        let Some(parent_keys) = &self.parent_keys else { return true };
        let depths = self.search.depths();
        let label_ends =
            (0..=key.len()).rev().filter(|&at| matches!(key.get(at), None | Some(b'.')));
        label_ends.take(depths.end).skip(depths.start).any(|end| parent_keys.contains(&key[..end]))
    }

    pub(crate) fn keeps_sightings(&self, seen: &Seen, sources: SourceSet) -> bool {
        if !sources.intersects(self.wanted_sources) || sources.intersects(self.unwanted_sources) {
            return false;
        }
        let wanted = &self.search.sources;
        let counts = |by: &&SourceSeen| wanted.is_empty() || wanted.contains(&by.source);
        let counted = seen.sources.iter().filter(counts);
        let last = || counted.clone().map(|by| by.last).reduce(Moment::later);
        let sighting = match self.search.basis {
            TimeBasis::First => counted.clone().map(|by| by.first).reduce(Moment::earlier),
            TimeBasis::Last => last(),
        };
        let is_gone = |cutoff| last().is_some_and(|last| last.span().end() <= cutoff);
        sighting.is_some_and(|sighting| sighting.span().overlaps(self.window))
            && self.search.gone_since.is_none_or(is_gone)
    }

    /// Tests the finished row, and notes in it the rules of the hunt that it met.
    #[inline]
    #[cfg_attr(not(feature = "hunt"), expect(unused_variables, reason = "only a hunt needs it"))]
    pub(crate) fn keeps_host(&self, host: &mut Host, list: Option<&SuffixList>) -> bool {
        #[cfg(feature = "hunt")]
        if let Some(hunt) = &self.search.hunt
            && !hunt.keeps(&host.name, list, &mut host.matched)
        {
            return false;
        }
        self.predicate.keeps(host)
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

    fn cutoff(&self) -> Option<Timestamp> {
        self.gone_since
    }

    fn set_cutoff(&mut self, cutoff: Option<Timestamp>) {
        self.gone_since = cutoff;
    }

    fn take_spelled_fields(&mut self) -> Vec<u8> {
        self.since = None;
        self.until = None;
        // A cursor carries the time, so the fingerprint covers only whether there is one.
        self.gone_since = self.gone_since.and(Some(Timestamp::EPOCH));

        let basis = mem::take(&mut self.basis);
        let wildcards = mem::take(&mut self.wildcards);
        let sources = mem::take(&mut self.sources);
        let sources = Vec::from_iter(sources.iter().map(SourceId::as_str)).join(",");
        let mut spelling = format!("names {basis} {wildcards} {sources}").into_bytes();
        #[cfg(feature = "hunt")]
        if let Some(hunt) = self.hunt.take() {
            spelling.extend(hunt.fingerprint().as_bytes());
        }
        let scope = mem::take(&mut self.scope);
        for range in scope.key_ranges() {
            spelling.push(b' ');
            spelling.extend(range.start());
        }
        // A parent inside another adds no range, but it does add to how deep a name may be.
        if let (Some(_), Some(parents)) = (self.max_depth, scope.parents()) {
            spelling.extend(sorted_keys(parents).join(&b','));
        }
        spelling
    }
}
