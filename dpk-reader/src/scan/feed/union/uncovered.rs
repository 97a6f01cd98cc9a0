//! The names whose first sighting one corpus of a union has taken back.
//!
//! Another corpus's row for such a name may be the union's now. That row has not changed, so no scan of
//! changes to the feeds finds it.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use dpk::record::Row;
use dpk::root::{Root, WITHDRAWN_FOR};
use dpk::store::Store;
use dpk::{Dataset, DomainFinder, KeyRange, Result};

use crate::answer::Meta;
use crate::scan::added::visit_differences;
use crate::scan::feed::sites::ledger::first_day_of;
use crate::search::FeedKind;
use crate::{Corpus, FeedQuery};

/// The keys in `range` that some corpus of the query first saw earlier at its root in `before` than it
/// does now.
pub(super) async fn uncovered_keys<S: Store>(
    query: &FeedQuery<S>,
    before: &Corpus<S>,
    range: &KeyRange,
    meta: &mut Meta,
) -> Result<BTreeSet<Vec<u8>>> {
    let kind = query.search.kind;
    let feed = kind.dataset();
    let mut keys = BTreeSet::new();
    for (now, before) in query.corpus.members().into_iter().zip(before.members()) {
        let change = Change { now: &now.corpus, before: &before.corpus, range };
        if !may_have_lost_data(change.now.snapshot().root(), change.before.snapshot().root()) {
            continue;
        }
        let mut found = change.keys_taken_back(feed.ledger().unwrap_or(feed), meta).await?;
        if kind == FeedKind::Sites {
            let list = change.now.suffix_list().await?;
            // The sites at and below a shared domain are known only by their host names.
            found.retain(|domain| !list.is_shared_key(domain));
            let hosts = change.keys_taken_back(Dataset::Names, meta).await?;
            let mut finder = DomainFinder::new(list);
            for host in &hosts {
                found.extend(finder.hosted_site_of(host).map(Vec::from));
            }
        }
        keys.extend(found);
    }
    Ok(keys)
}

/// Only a retraction or a rollback takes data out, and both withdraw packs. A root forgets those in time.
fn may_have_lost_data(now: &Root, before: &Root) -> bool {
    before.created().saturating_add(WITHDRAWN_FOR) < now.created()
        || now.withdrawn().keys().any(|&manifest| !before.is_withdrawn(manifest))
}

/// One corpus at two of its roots.
struct Change<'a, S> {
    now: &'a Corpus<S>,
    before: &'a Corpus<S>,
    range: &'a KeyRange,
}

impl<S: Store> Change<'_, S> {
    async fn keys_taken_back(&self, ledger: Dataset, meta: &mut Meta) -> Result<Vec<Vec<u8>>> {
        let registry_now = self.now.snapshot().registry();
        let registry_before = self.before.snapshot().registry();
        let mut keys = Vec::new();
        let compare = |gained: Option<Row<'_>>, lost: Option<Row<'_>>| {
            let Some(lost) = lost else { return };
            let first_now = gained.and_then(|row| first_day_of(row, registry_now));
            if first_now.is_none() || first_now > first_day_of(lost, registry_before) {
                keys.push(lost.key().to_vec());
            }
        };
        visit_differences(ledger, self.now, self.before, self.range, meta, compare).await?;
        Ok(keys)
    }
}
