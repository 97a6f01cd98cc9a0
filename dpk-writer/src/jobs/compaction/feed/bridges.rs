//! The empty packs that fill the holes of a feed. No two packs of a feed may overlap, so its bridges
//! cannot border a hole as those of a ledger do.

use alloc::vec::Vec;

use dpk::manifest::{Kind, Manifest};
use dpk::root::{Entry, holes};
use dpk::source::SourceId;
use dpk::store::{Package, Store};
use dpk::{Dataset, Result, Span, Tag, Tier};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;

use crate::machinery::live_root::was_begun_by_dpk;
use crate::machinery::publish::{Upload, manifest_of_build};
use crate::machinery::segment::Stager;
use crate::machinery::transaction::Attempt;
use crate::{PackOptions, PackWriter};

/// Returns the bridges for the holes between the `packs` of `feed`. A live one is used again where it fits.
///
/// One segment fills a hole of any length. But the TypeScript writer allows no segment in a feed, and no
/// pack across midnight, so a corpus that it may go on with gets empty days and hours instead.
pub(crate) fn across_holes<S: Store>(
    attempt: &Attempt<'_, S>,
    feed: Dataset,
    packs: &[Entry],
    stager: &mut Stager<'_, S>,
    uploads: &mut Vec<Upload>,
) -> Result<Vec<Entry>> {
    let holes: Vec<Span> = holes(packs).iter().map(|hole| hole.span()).collect();
    let Some(live) = attempt.live.filter(|_| !holes.is_empty()) else { return Ok(Vec::new()) };
    let units: Vec<(Tier, Span)> = if was_begun_by_dpk(attempt.store, live)? {
        holes.into_iter().map(|hole| (Tier::Segment, hole)).collect()
    } else {
        let ledger = attempt.live_packs(feed.ledger().unwrap_or(feed));
        holes.into_iter().flat_map(|hole| days_and_hours(hole, ledger)).collect()
    };

    let mut bridges = Vec::new();
    for (tier, span) in units {
        let fits = |pack: &&Entry| {
            pack.tier() == tier && pack.span() == span && pack.sources() == [SourceId::bridge()]
        };
        bridges.push(match attempt.live_packs(feed).iter().find(fits) {
            Some(bridge) => bridge.clone(),
            None if tier == Tier::Segment => stager.bridge(feed, span, uploads)?,
            None => empty_unit(feed, tier, span, stager, uploads)?,
        });
    }
    Ok(bridges)
}

/// Cuts `hole` into days and hours. A day that the `ledger` has yet to merge is cut into hours, because a
/// pack for the whole of it would say that it has been joined.
fn days_and_hours(hole: Span, ledger: &[Entry]) -> Vec<(Tier, Span)> {
    let is_unmerged = |day: Span| {
        let has_data = |pack: &&Entry| pack.sources() != [SourceId::bridge()];
        ledger
            .iter()
            .filter(has_data)
            .any(|pack| pack.tier() < Tier::Day && day.overlaps(pack.span()))
    };
    let mut units = Vec::new();
    let mut start = hole.start();
    while start < hole.end() {
        let day = start.day().span();
        let tier = if hole.covers(day) && !is_unmerged(day) { Tier::Day } else { Tier::Hour };
        let Some(span) = tier.unit(start) else { break };
        units.push((tier, span));
        start = span.end();
    }
    units
}

/// Stages an empty tier pack, under the first tag of its unit that is free or has that very pack.
fn empty_unit(
    feed: Dataset,
    tier: Tier,
    span: Span,
    stager: &mut Stager<'_, impl Store>,
    uploads: &mut Vec<Upload>,
) -> Result<Entry> {
    let source = stager.registry.register(&SourceId::bridge())?;
    let pack = PackWriter::new(PackOptions::new(feed), Vec::new()).finish()?;
    let draft = pack
        .describe(Manifest::builder(Kind::Pack, span.end()))
        .annotation("tier", tier)
        .annotation("span.start", span.start())
        .annotation("span.end", span.end())
        .annotation("psl", stager.suffix_list.sha256())
        .annotation("source", source.id())
        .annotation("precision", source.precision());

    let mut number = 1;
    loop {
        let tag = Tag::tier(feed, tier, span.start())?.rebuild(number)?;
        let manifest = manifest_of_build(&draft, number)?;
        let stored = wait(fetch::manifest(stager.store, Package::Feed, tag.clone().into()))?;
        let is_withdrawn = stager.live.is_some_and(|root| root.is_withdrawn(manifest.digest()));
        if !is_withdrawn && stored.is_none_or(|stored| stored == manifest) {
            let (_, entry) =
                Entry::from_manifest(tag.clone(), manifest.as_ref(), pack.head(), None)?;
            uploads.push(Upload::new(Package::Feed, tag, manifest, pack.blobs().collect()));
            return Ok(entry);
        }
        number += 1;
    }
}
