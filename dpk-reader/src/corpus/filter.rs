use alloc::collections::BTreeSet;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use dpk::record::{KeyFlags, SourceSet};
use dpk::source::{Registry, SourceId};
use dpk::{Error, ErrorKind, KeyRange, Result, Span, Timestamp};

use super::screen::Screen;
use crate::answer::Seen;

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

dpk::spelled_enum! {
    /// What a query does with the rows that have some flag.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Inclusion: "a choice" {
        /// Gives them with the others.
        #[default]
        Include = "include",
        /// Leaves them out.
        Exclude = "exclude",
        /// Gives no others.
        Only = "only",
    }
}

/// Everything that decides which rows a query gives.
#[derive(Clone, Debug)]
pub(super) struct Filter {
    /// Ascending, and no two overlap.
    ranges: Arc<[KeyRange]>,
    pub(super) since: Option<Timestamp>,
    pub(super) until: Option<Timestamp>,
    pub(super) basis: TimeBasis,
    pub(super) wildcards: Inclusion,
    pub(super) sources: Vec<SourceId>,
    pub(super) screen: Screen,
}

impl Filter {
    /// Keeps every name in `ranges`, any two of which are apart or nested.
    pub(super) fn new(mut ranges: Vec<KeyRange>) -> Self {
        ranges.sort_unstable_by(|a, b| a.start().cmp(b.start()));
        ranges.dedup_by(|inner, outer| outer.contains(inner.start()));
        let (since, until, basis, wildcards, sources, screen) = Default::default();
        Self { ranges: ranges.into(), since, until, basis, wildcards, sources, screen }
    }

    /// The key ranges that are left from `start` on, in order.
    pub(super) fn ranges(&self, start: &[u8]) -> Vec<KeyRange> {
        let left = self.ranges.iter().filter(|range| !range.ends_before(start));
        left.map(|range| range.clone().starting_at(start)).collect()
    }

    #[inline]
    pub(super) fn keeps_flags(&self, flags: KeyFlags) -> bool {
        match self.wildcards {
            Inclusion::Include => true,
            Inclusion::Only => flags.contains(KeyFlags::WILDCARD),
            Inclusion::Exclude => flags.contains(KeyFlags::EXACT),
        }
    }

    /// A day is in the window if any of its seconds is.
    pub(super) fn keeps_times(&self, seen: &Seen) -> bool {
        let span = if self.basis == TimeBasis::First { seen.first } else { seen.last }.span();
        self.since.is_none_or(|since| since < span.end())
            && self.until.is_none_or(|until| span.start() < until)
    }

    /// What a cursor is bound to. Cursors are kept by users, so this spelling must never change.
    pub(super) fn fingerprint(&self) -> Vec<u8> {
        let Self { ranges, basis, wildcards, sources, .. } = self;
        let sources = Vec::from_iter(sources.iter().map(SourceId::as_str)).join(",");
        let settings = format!("names {basis} {wildcards} {sources}");
        let starts = ranges.iter().map(KeyRange::start);
        let settings = [settings.into_bytes(), self.screen.fingerprint()].concat();
        Vec::from_iter([&settings[..]].into_iter().chain(starts)).join(&b' ')
    }
}

/// The time from `since` to `until`, either of which may be open.
pub(super) fn window(since: Option<Timestamp>, until: Option<Timestamp>) -> Result<Span> {
    let since = since.unwrap_or(Timestamp::MIN);
    let until = until.unwrap_or(Timestamp::MAX);
    Span::new(since, until).ok_or_else(|| {
        let cause = format_args!("the window is empty: {since} is not before {until}, its end");
        Error::new(ErrorKind::InvalidArgument, cause)
    })
}

/// In order, so that a cursor fits however they were given.
pub(super) fn distinct(sources: impl IntoIterator<Item = SourceId>) -> Vec<SourceId> {
    BTreeSet::from_iter(sources).into_iter().collect()
}

/// The sources of which a row must have one: `ids`, or without any, all.
pub(super) fn wanted_sources(ids: &[SourceId], registry: &Registry) -> Result<SourceSet> {
    let sources = || registry.iter().filter(|source| !source.is_hidden() && source.bit().is_some());
    let bit = |id: &SourceId| {
        sources().find(|source| source.id() == id).and_then(|source| source.bit()).ok_or_else(
            || {
                let known = Vec::from_iter(sources().map(|source| source.id().as_str())).join(", ");
                let cause = format_args!("the corpus has no source {id}; it has {known}");
                Error::new(ErrorKind::InvalidArgument, cause)
            },
        )
    };
    if ids.is_empty() { Ok(SourceSet::from_mask(u64::MAX)) } else { ids.iter().map(bit).collect() }
}
