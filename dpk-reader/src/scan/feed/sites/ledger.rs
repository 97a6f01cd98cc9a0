//! What the packs of `names` know of whole sites.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::ControlFlow;

use dpk::record::{KeyFlags, Record, Row};
use dpk::root::Entry;
use dpk::source::Registry;
use dpk::store::Store;
use dpk::{Dataset, Day, DomainFinder, KeyRange, Result};

use crate::answer::{Answer, Arrival, Meta, Seen};
use crate::pack::{Pack, PackSource};
use crate::{Corpus, join};

/// The first blocks of this many sites are fetched at once, and must fit in the cache together.
const SITES_AT_ONCE: usize = 64;

/// Whether a name at or below each of `sites` was seen before the day that goes with it. The keys
/// must be in order.
pub(in crate::scan::feed) async fn seen_before<S: Store>(
    corpus: &Corpus<S>,
    sites: &[(&[u8], Day)],
    meta: &mut Meta,
) -> Result<Vec<bool>> {
    let Some(last_day) = sites.iter().map(|&(_, day)| day).max() else { return Ok(Vec::new()) };
    let keys = Vec::from_iter(sites.iter().map(|&(key, _)| key));
    let is_needed = |entry: &Entry| entry.span().start() < last_day.start() && entry.count() > 0;
    let packs = corpus.open_packs(Dataset::Names, is_needed, meta).await?;
    let registry = corpus.snapshot().registry();

    let mut searches = Vec::new();
    for pack in &packs {
        let keys = &keys;
        searches.push(async move {
            let mut old_sites = Vec::new();
            visit_names_of(pack, keys, |site, row| {
                if !has_sighting_before(row, sites[site].1, registry) {
                    return Ok(ControlFlow::Continue(()));
                }
                old_sites.push(site);
                Ok(ControlFlow::Break(()))
            })
            .await?;
            Ok(old_sites)
        });
    }
    let mut is_old = vec![false; sites.len()];
    for site in join::in_order(searches, corpus.options().concurrency).await?.concat() {
        is_old[site] = true;
    }
    Ok(is_old)
}

pub(in crate::scan::feed) fn has_sighting_before(
    row: Row<'_>,
    day: Day,
    registry: &Registry,
) -> bool {
    first_day_of(row, registry).is_some_and(|first| first < day)
}

/// The day of the earliest sighting in a row of a ledger.
pub(in crate::scan::feed) fn first_day_of(row: Row<'_>, registry: &Registry) -> Option<Day> {
    let days = row.sightings().filter_map(|seen| {
        let source = registry.by_bit(seen.source())?;
        Some(seen.first().resolve(source.precision())?.day())
    });
    days.min()
}

/// Gives each hosted site of `page` the sightings of all the names at and below it.
pub(crate) async fn add_sightings_of_hosted_sites<S: Store>(
    corpus: &Corpus<S>,
    page: &mut Answer<Vec<Arrival>>,
) -> Result<()> {
    let mut finder = DomainFinder::new(corpus.suffix_list().await?);
    let mut hosted = Vec::from_iter(page.data.iter_mut());
    hosted.retain(|arrival| finder.hosted_site_of(&arrival.name.key()).is_some());
    if hosted.is_empty() {
        return Ok(());
    }
    let keys = Vec::from_iter(hosted.iter().map(|arrival| arrival.name.key()));
    let keys = Vec::from_iter(keys.iter().map(Vec::as_slice));

    let mut merged: Vec<Option<Record>> = vec![None; keys.len()];
    for pack in corpus.open_packs(Dataset::Names, |_| true, &mut page.meta).await? {
        visit_names_of(&pack, &keys, |site, row| {
            let record = pack.renumbered(row.with_key(keys[site], KeyFlags::EXACT)?.to_record())?;
            merged[site].get_or_insert_with(|| record.clone()).merge(record.row())?;
            Ok(ControlFlow::Continue(()))
        })
        .await?;
    }
    let registry = corpus.registry();
    for (arrival, record) in hosted.into_iter().zip(merged) {
        arrival.seen = record.map(|all| Seen::read(all.row(), registry, Vec::new())).transpose()?;
    }
    Ok(())
}

/// Shows `visit` the rows of `pack` at and below each of `sites`, with the site's index. When it
/// breaks, the rest of that site is skipped.
pub(super) async fn visit_names_of(
    pack: &Pack<impl PackSource>,
    sites: &[&[u8]],
    mut visit: impl FnMut(usize, Row<'_>) -> Result<ControlFlow<()>>,
) -> Result<()> {
    for first in (0..sites.len()).step_by(SITES_AT_ONCE) {
        let batch = &sites[first..sites.len().min(first + SITES_AT_ONCE)];
        // This also brings into the cache the blocks in which the names below the sites start.
        let own_records = pack.get_many(batch).await?;
        for (site, own_record) in (first..).zip(own_records) {
            if let Some(record) = own_record
                && visit(site, record.row())?.is_break()
            {
                continue;
            }
            let mut below = pack.scan(KeyRange::below_key(sites[site]));
            while let Some(row) = below.next().await?
                && visit(site, row)?.is_continue()
            {}
        }
    }
    Ok(())
}
