//! A ledger as its feed sees it, and the stamps that tell whether a pack of the feed is up to date.
//!
//! Whether a key is new on a day depends on that day and on every day before it. The stamp of a feed's
//! day is therefore a hash chain over the ledger's days, which changes when any of them does.

use alloc::collections::BTreeMap;

use dpk::{Day, Sha256, Span, Tier};

use super::inputs::{DayContents, combine_days};
use super::node::Node;

/// The packs of `names` or `domains` as they will be after their merges.
pub(super) struct Ledger<'a> {
    pub(super) packs: &'a [Node],
    /// For each day with data, the stamp that the feed's rows for that day should have.
    pub(super) feed_stamps: BTreeMap<Day, Sha256>,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(packs: &'a [Node]) -> Self {
        let mut feed_stamps = BTreeMap::new();
        let mut stamp = first_stamp();
        for (day, contents) in combine_days(packs.iter().map(|pack| &pack.days)) {
            stamp = next_stamp(stamp, &contents);
            feed_stamps.insert(day, stamp);
        }
        Self { packs, feed_stamps }
    }

    /// The stamp of everything that was seen before `day`.
    pub(super) fn stamp_before(&self, day: Day) -> Sha256 {
        match self.feed_stamps.range(..day).next_back() {
            Some((_, &stamp)) => stamp,
            None => first_stamp(),
        }
    }

    /// The pack of `tier` or above that covers `span`, if there is one.
    pub(super) fn pack_covering(&self, span: Span, tier: Tier) -> Option<&'a Node> {
        self.packs.iter().find(|pack| pack.tier >= tier && pack.span.covers(span))
    }

    pub(super) fn has_segment_on(&self, day: Day) -> bool {
        self.packs.iter().any(|pack| pack.tier == Tier::Segment && pack.days.contains_key(&day))
    }

    /// Whether `feed_packs`, in order, have exactly the days and stamps that the feed should have
    /// in `span`.
    pub(super) fn stamps_match(&self, span: Span, feed_packs: &[Node]) -> bool {
        let expected = self.feed_stamps.range(span.start().day()..span.end().day());
        let days = feed_packs.iter().flat_map(|pack| &pack.days);
        let actual = days.map(|(day, contents)| (day, &contents.stamp));
        actual.eq(expected)
    }

    /// Whether `feed_pack` has the right rows, and is merged no further than the ledger is.
    pub(super) fn is_up_to_date(&self, feed_pack: &Node) -> bool {
        feed_pack.tier >= Tier::Day
            && self.pack_covering(feed_pack.span, feed_pack.tier).is_some()
            && self.stamps_match(feed_pack.span, core::slice::from_ref(feed_pack))
    }
}

/// The stamp of a ledger with no data, at which the chain starts.
fn first_stamp() -> Sha256 {
    Sha256::of(b"")
}

/// Extends the chain of stamps by one day or hour of the ledger.
pub(super) fn next_stamp(previous: Sha256, added: &DayContents) -> Sha256 {
    Sha256::of(&[*previous.as_bytes(), *added.stamp.as_bytes()].concat())
}
