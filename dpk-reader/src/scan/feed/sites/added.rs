//! The hosted sites that a query gives at one root, and did not give at an earlier one.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::ControlFlow;

use dpk::record::{Record, Row};
use dpk::root::Entry;
use dpk::store::Store;
use dpk::{Dataset, Day, DomainFinder, Result};

use super::hosted::{FirstNames, day_of, to_site_row};
use super::ledger;
use crate::Corpus;
use crate::answer::Meta;
use crate::scan::added::{Wanted, visit_differences};
use crate::scan::feed::ArrivalDecoder;

/// Returns the rows of those hosted sites that may be added since `before`, in key order. These are
/// the ones that `decoder` did not accept then, or if changes are `wanted`, all that may have changed.
pub(crate) async fn added_hosted_sites<S: Store>(
    now: &Corpus<S>,
    before: &Corpus<S>,
    mut decoder: ArrivalDecoder,
    wanted: Wanted,
    meta: &mut Meta,
) -> Result<Vec<Record>> {
    let changed = changed_sites(now, before, &decoder, meta).await?;

    // A site that is older than all its changed names has the row that it had.
    let changed = Vec::from_iter(changed.iter().map(|(key, &day)| (&key[..], day)));
    let mut is_old = ledger::seen_before(now, &changed, meta).await?.into_iter();
    let mut keys = Vec::from_iter(changed.iter().map(|&(key, _)| key));
    keys.retain(|_| is_old.next() == Some(false));
    if wanted == Wanted::Changed {
        return rows_of(now, &keys, meta).await;
    }

    let mut given_before = Vec::new();
    for site in rows_of(before, &keys, &mut meta.clone()).await? {
        if decoder.accept_of_any_time(site.row(), before.snapshot().registry())? {
            given_before.push(site.row().key().to_vec());
        }
    }
    keys.retain(|key| given_before.binary_search_by(|given| given[..].cmp(key)).is_err());
    rows_of(now, &keys, meta).await
}

/// The hosted sites below which the two roots' feeds of names differ, each with the earliest day of
/// such a difference.
async fn changed_sites<S: Store>(
    now: &Corpus<S>,
    before: &Corpus<S>,
    decoder: &ArrivalDecoder,
    meta: &mut Meta,
) -> Result<BTreeMap<Vec<u8>, Day>> {
    let range = decoder.filter().key_range();
    let mut finder = DomainFinder::new(now.suffix_list().await?);
    let mut changed = BTreeMap::new();
    let mut note = |row: Row<'_>| {
        if let Some(site) = finder.hosted_site_of(row.key()) {
            let day = changed.entry(site.to_vec()).or_insert(day_of(row));
            *day = day_of(row).min(*day);
        }
    };
    let note_both = |gained: Option<Row<'_>>, lost: Option<Row<'_>>| {
        if let Some(row) = gained {
            note(row);
        }
        if let Some(row) = lost {
            note(row);
        }
    };
    visit_differences(Dataset::NewName, now, before, &range, meta, note_both).await?;
    Ok(changed)
}

/// The rows that `corpus` has for the sites with these sorted `keys`, of whatever day.
pub(in crate::scan::feed) async fn rows_of<S: Store>(
    corpus: &Corpus<S>,
    keys: &[&[u8]],
    meta: &mut Meta,
) -> Result<Vec<Record>> {
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let mut finder = DomainFinder::new(corpus.suffix_list().await?);
    let mut first_names = FirstNames::default();
    let has_rows = |entry: &Entry| entry.count() > 0;
    for pack in corpus.open_packs(Dataset::NewName, has_rows, meta).await? {
        ledger::visit_names_of(&pack, keys, |site, row| {
            // A name may lie below one site and belong to another, further down.
            if finder.hosted_site_of(row.key()) == Some(keys[site]) {
                first_names.add(keys[site], row)?;
            }
            Ok(ControlFlow::Continue(()))
        })
        .await?;
    }
    let registry = corpus.snapshot().registry();
    let sites = first_names.into_new(corpus, meta).await?;
    sites.iter().map(|site| to_site_row(site.row(), Dataset::NewName, registry)).collect()
}
