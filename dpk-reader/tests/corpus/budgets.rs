//! A budget of requests ends a page early, or is an error, and never costs a row.

use dpk::{ErrorKind, Result};
use dpk_fixtures::corpus::remote::{Fault, Remote};
use dpk_fixtures::corpus::{assert_fails, name, open, overlapping_days, union};
use dpk_reader::blocking::Corpus;
use dpk_reader::{Cache, Options, Paging};
use dpk_writer::MemoryStore;

#[test]
fn pages_within_any_budget_give_every_row_once_or_say_that_it_is_too_small() -> Result<()> {
    let store = MemoryStore::default();
    let all = union(&overlapping_days(&store, 3, 30_000)?);
    let store = Remote::new(&store, Fault::None);
    for budget in [0, 5, 6, 7, 10] {
        let mut found = Vec::new();
        let mut cursor = None;
        let mut partial_pages = 0;
        loop {
            // Each page starts cold, as in a Worker.
            let options = Options::new().cache(Cache::new(0)).read_ahead_bytes(64 << 10);
            let corpus = Corpus::open_with(&store, options)?.with_request_budget(budget);
            let query = corpus.subdomains(&name("example.com"));
            let before = store.reads();
            let page = query.page(Paging::limit(usize::MAX).cursor(cursor));
            assert!(store.reads() - before <= budget);
            if budget < 2 * 3 {
                assert_fails(page, ErrorKind::Budget, &format!("budget of {budget} requests"));
                break;
            }
            let page = page?;
            found.extend(page.data.into_iter().map(|host| String::from(host.name)));
            partial_pages += usize::from(page.meta.partial);
            cursor = page.meta.next_cursor;
            if cursor.is_none() {
                assert!(found == all, "{budget}");
                assert!(partial_pages > 0, "{budget}");
                break;
            }
        }
    }
    Ok(())
}

#[test]
fn a_lookup_over_its_budget_fails_even_where_packs_may_be_missing() -> Result<()> {
    let store = MemoryStore::default();
    let host = name(&overlapping_days(&store, 2, 100)?[1][0]);
    let corpus = open(&store)?.allow_missing_packs();
    assert_fails(corpus.with_request_budget(3).name(&host), ErrorKind::Budget, "3 requests");
    assert!(corpus.with_request_budget(6).name(&host)?.data.is_some());
    assert!(corpus.with_request_budget(0).name(&host)?.data.is_some(), "it is in memory now");
    Ok(())
}
