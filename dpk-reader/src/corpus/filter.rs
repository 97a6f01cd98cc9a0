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
    pub enum Sighting: "a sighting" {
        /// The first by any source: "what is new?"
        #[default]
        First = "first",
        /// The last by any source.
        Last = "last",
    }
}

dpk::spelled_enum! {
    /// What a query does with names that were seen as `*.name`.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Wildcards: "a wildcard filter" {
        /// Gives names however they were seen.
        #[default]
        Include = "include",
        /// Gives only names that were seen as a wildcard.
        Only = "only",
        /// Leaves out names that were seen as nothing but a wildcard.
        Exclude = "exclude",
    }
}

/// Everything that decides which rows a query gives.
#[derive(Clone, Debug)]
pub(super) struct Filter {
    /// Ascending, and no two overlap.
    ranges: Arc<[KeyRange]>,
    pub(super) since: Option<Timestamp>,
    pub(super) until: Option<Timestamp>,
    pub(super) basis: Sighting,
    pub(super) wildcards: Wildcards,
    pub(super) source: Option<SourceId>,
    pub(super) screen: Screen,
}

impl Filter {
    /// Keeps every name in `ranges`, any two of which are apart or nested.
    pub(super) fn new(mut ranges: Vec<KeyRange>) -> Self {
        ranges.sort_unstable_by(|a, b| a.start().cmp(b.start()));
        ranges.dedup_by(|inner, outer| outer.contains(inner.start()));
        let (since, until, basis, wildcards, source, screen) = Default::default();
        Self { ranges: ranges.into(), since, until, basis, wildcards, source, screen }
    }

    /// The key ranges that are left from `start` on, in order.
    pub(super) fn ranges(&self, start: &[u8]) -> Vec<KeyRange> {
        let left = self.ranges.iter().filter(|range| !range.ends_before(start));
        left.map(|range| range.clone().starting_at(start)).collect()
    }

    #[inline]
    pub(super) fn keeps_flags(&self, flags: KeyFlags) -> bool {
        match self.wildcards {
            Wildcards::Include => true,
            Wildcards::Only => flags.contains(KeyFlags::WILDCARD),
            Wildcards::Exclude => flags.contains(KeyFlags::EXACT),
        }
    }

    /// A day is in the window if any of its seconds is.
    pub(super) fn keeps_times(&self, seen: &Seen) -> bool {
        let span = if self.basis == Sighting::First { seen.first } else { seen.last }.span();
        self.since.is_none_or(|since| since < span.end())
            && self.until.is_none_or(|until| span.start() < until)
    }

    /// What a cursor is bound to. Cursors are kept by users, so this spelling must never change.
    pub(super) fn fingerprint(&self) -> Vec<u8> {
        let Self { ranges, basis, wildcards, source, .. } = self;
        let source = source.as_ref().map_or("", SourceId::as_str);
        let settings = format!("names {basis} {wildcards} {source}");
        let starts = ranges.iter().map(KeyRange::start);
        let settings = [settings.into_bytes(), self.screen.fingerprint()].concat();
        Vec::from_iter([&settings[..]].into_iter().chain(starts)).join(&b' ')
    }
}

/// The time from `since` to `until`, either of which may be open.
pub(super) fn window(since: Option<Timestamp>, until: Option<Timestamp>) -> Result<Span> {
    let (since, until) = (since.unwrap_or(Timestamp::MIN), until.unwrap_or(Timestamp::MAX));
    Span::new(since, until).ok_or_else(|| {
        let cause = format_args!("the window is empty: {since} is not before {until}, its end");
        Error::new(ErrorKind::InvalidArgument, cause)
    })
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
