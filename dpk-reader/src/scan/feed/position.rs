//! How far the reading of a feed has come, and which times are left.

use alloc::borrow::ToOwned;
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::ops::Bound;

use dpk::feed::time_key;
use dpk::record::Row;
use dpk::root::Entry;
use dpk::source::Registry;
use dpk::{KeyRange, Precision, Span, Timestamp};

use crate::search::Order;

#[derive(Debug)]
pub(super) struct Position {
    window: Span,
    order: Order,
    /// The time key after which the rest comes. It is a row's key, or only the time at the edge of a
    /// pack, and it is empty at the start.
    last_key: Vec<u8>,
}

impl Position {
    pub(super) fn new(window: Span, order: Order, last_key: &[u8]) -> Self {
        Self { window, order, last_key: last_key.into() }
    }

    pub(super) fn last_key(&self) -> &[u8] {
        &self.last_key
    }

    #[inline]
    pub(super) fn pass_row(&mut self, row: Row<'_>) {
        row.key().clone_into(&mut self.last_key);
    }

    pub(super) fn pass_pack(&mut self, entry: &Entry) {
        let far_edge = match self.order {
            Order::NewestFirst => entry.span().start(),
            Order::OldestFirst => entry.span().end(),
        };
        self.last_key = time_key(far_edge).into();
    }

    /// The ranges of time keys that are left to read in `entry`, in the order of reading.
    pub(super) fn times_left_in(&self, entry: &Entry, registry: &Registry) -> VecDeque<KeyRange> {
        let mut ranges = Vec::new();
        // A row that is dated by the day lies at that day's midnight, and stands for the whole day.
        let midnight = self.window.start().day().start();
        if midnight < self.window.start() && has_rows_dated_by_day(entry, registry) {
            ranges.push(keys_between(midnight, midnight.saturating_add(1)));
        }
        ranges.push(keys_between(self.window.start(), self.window.end()));
        if self.order == Order::NewestFirst {
            ranges.reverse();
        }

        let in_pack = keys_between(entry.span().start(), entry.span().end());
        let unread = self.unread_keys().within(&in_pack);
        let is_not_empty = |range: &KeyRange| range.contains(range.start());
        ranges.into_iter().map(|range| range.within(&unread)).filter(is_not_empty).collect()
    }

    fn unread_keys(&self) -> KeyRange {
        match (self.last_key(), self.order) {
            ([], _) => KeyRange::all(),
            (last, Order::NewestFirst) => KeyRange::new(..last),
            (last, Order::OldestFirst) => {
                KeyRange::new::<&[u8]>((Bound::Excluded(last), Bound::Unbounded))
            }
        }
    }
}

fn keys_between(start: Timestamp, end: Timestamp) -> KeyRange {
    KeyRange::new(time_key(start)..time_key(end))
}

fn has_rows_dated_by_day(entry: &Entry, registry: &Registry) -> bool {
    let mut sources = entry.sources().iter().filter_map(|id| registry.get(id.as_str()));
    sources.any(|source| source.precision() == Precision::Day)
}
