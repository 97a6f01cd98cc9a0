use alloc::borrow::ToOwned;
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::ops::Bound;

use dpk::feed::{self, time_key};
use dpk::record::{FeedFlags, Row, SourceSet, Verdict};
use dpk::root::Entry;
use dpk::source::Registry;
use dpk::{KeyRange, Precision, Result, Span, Timestamp};

use super::filter::FeedFilter;
use super::{Inclusion, Order};
use crate::answer::Arrival;
use crate::corpus::filter::wanted_sources;

/// Turns the rows that pass a filter into arrivals.
#[derive(Debug)]
pub(super) struct Sieve {
    pub(super) filter: FeedFilter,
    pub(super) window: Span,
    wanted: SourceSet,
    pub(super) used: SourceSet,
    pub(super) suspect_hidden: u64,
    /// The time key after which the rest comes: a row's, or just the time at a pack's edge. Empty at
    /// the start.
    pub(super) last: Vec<u8>,
    pub(super) arrival: Option<Arrival>,
    /// The time, flags and body behind that arrival. Neighbours mostly have the same.
    fields: (u64, u8, Vec<u8>),
}

impl Sieve {
    pub(super) fn new(
        filter: FeedFilter,
        window: Span,
        last: &[u8],
        registry: &Registry,
    ) -> Result<Self> {
        let (used, suspect_hidden, arrival, fields) = Default::default();
        let wanted = wanted_sources(&filter.sources, registry)?;
        let last = last.into();
        Ok(Self { filter, window, wanted, used, suspect_hidden, last, arrival, fields })
    }

    /// The ranges of time keys that are left to read in `entry`, in the order of reading.
    pub(super) fn times_in(&self, entry: &Entry, registry: &Registry) -> VecDeque<KeyRange> {
        let between =
            |start: Timestamp, end: Timestamp| KeyRange::new(time_key(start)..time_key(end));
        let start = self.window.start();
        let midnight = self.window.start().day().start();
        let mut sources = entry.sources().iter().filter_map(|id| registry.get(id.as_str()));
        // A row that is dated by the day lies at its midnight, and stands for all of it.
        let whole_day = (midnight < start && sources.any(|it| it.precision() == Precision::Day))
            .then(|| between(midnight, midnight.saturating_add(1)));

        let rest = match (&self.last[..], self.filter.order) {
            ([], _) => KeyRange::all(),
            (last, Order::NewestFirst) => KeyRange::new(..last),
            (last, Order::OldestFirst) => {
                KeyRange::new::<&[u8]>((Bound::Excluded(last), Bound::Unbounded))
            }
        };
        let rest = rest.within(&between(entry.span().start(), entry.span().end()));
        let ranges = whole_day.into_iter().chain([between(start, self.window.end())]);
        let ranges = ranges.map(|range| range.within(&rest)).filter(|it| it.contains(it.start()));
        if self.filter.order == Order::NewestFirst {
            ranges.rev().collect()
        } else {
            ranges.collect()
        }
    }

    /// Moves past a pack of `span`.
    pub(super) fn pass(&mut self, span: Span) {
        let edge = if self.filter.order == Order::NewestFirst { span.start() } else { span.end() };
        self.last = time_key(edge).into();
    }

    /// Moves past `row`, and says whether it passes. If so, it is now the arrival.
    #[inline]
    pub(super) fn take(&mut self, row: Row<'_>, registry: &Registry) -> Result<bool> {
        let passes = self.admit(row, registry)?;
        row.key().clone_into(&mut self.last);
        Ok(passes)
    }

    /// The same for a row of the key copy, which may lie after the window.
    pub(super) fn take_by_key(&mut self, row: Row<'_>, registry: &Registry) -> Result<bool> {
        let is_in_time = |it: Verdict| (it.first_seen().get() as i64) < self.window.end().seconds();
        Ok(row.verdict().is_some_and(is_in_time) && self.admit(row, registry)?)
    }

    #[inline]
    fn admit(&mut self, row: Row<'_>, registry: &Registry) -> Result<bool> {
        let Some(verdict) = row.verdict().filter(|&verdict| {
            self.filter.keeps_key(row.name_key())
                && verdict.sources().intersects(self.wanted)
                && self.filter.keeps_verdict(verdict)
        }) else {
            return Ok(false);
        };
        let time = verdict.first_seen().get();
        let is_early = (time as i64) < self.window.start().seconds();
        if is_early && !feed::first_seen(row, registry)?.span().overlaps(self.window) {
            return Ok(false);
        }
        let fields = &mut self.fields;
        let flags = row.flags().bits();
        let arrival = match &mut self.arrival {
            Some(arrival) if (fields.0, fields.1, &*fields.2) == (time, flags, row.body()) => {
                row.name_into(&mut arrival.name)?;
                arrival
            }
            arrival => {
                let read = Arrival::read(row, verdict, registry)?;
                *fields = (time, flags, row.body().into());
                arrival.insert(read)
            }
        };
        if !self.filter.screen.keeps(&arrival.name, &mut arrival.matched) {
            return Ok(false);
        } else if !self.filter.suspect.keeps(verdict, FeedFlags::SUSPECT) {
            self.suspect_hidden += u64::from(self.filter.suspect == Inclusion::Exclude);
            return Ok(false);
        }
        self.used = self.used.union(verdict.sources());
        Ok(true)
    }
}
