//! Pages, cursors and block budgets.

use std::collections::HashSet;

use dpk::{Dataset, ErrorKind, Result};
use dpk_fixtures::Random;
use dpk_fixtures::corpus::{assert_fails, at, hosts, ingest, name, open};
use dpk_reader::blocking::{Corpus, Query};
use dpk_reader::{Cursor, Inclusion, Paging, Store, TimeBasis};
use dpk_writer::MemoryStore;

use crate::model::{Model, Question, Row, deliveries, row_of, store_of};

/// Returns the rows of all pages, and the number of pages that ran out of budget.
fn all_pages(query: &Query<impl Store>, limit: usize, blocks: usize) -> Result<(Vec<Row>, usize)> {
    let mut rows = Vec::new();
    let mut partial = 0;
    let mut cursor = None;
    let mut visited = HashSet::new();
    loop {
        let page = query.page(Paging::limit(limit).block_budget(blocks).cursor(cursor))?;
        rows.extend(page.data.iter().map(row_of));
        partial += usize::from(page.meta.partial);
        assert!(page.data.len() <= limit);
        let Some(next) = page.meta.next_cursor else {
            assert!(!page.meta.partial);
            return Ok((rows, partial));
        };
        assert_eq!(page.meta.partial, page.data.len() < limit);
        assert!(visited.insert(next.clone()), "the cursor stands still");
        cursor = Some(next.to_string().parse()?);
    }
}

fn live_packs(corpus: &Corpus<impl Store>) -> usize {
    let entries = corpus.snapshot().root().entries(Dataset::Names);
    entries.iter().filter(|entry| entry.count() > 0).count()
}

#[test]
fn pages_of_any_limit_and_budget_add_up_to_the_model() -> Result<()> {
    for seed in 0..8 {
        let random = &mut Random(seed);
        let deliveries = deliveries(random, 1 + seed as usize % 5, 0);
        let corpus = open(store_of(random, &deliveries)?)?;
        let model = Model::of(&deliveries);
        for _ in 0..20 {
            let question = model.question(random);
            let limit = random.pick(&[1, 2, 3, 7, usize::MAX]);
            let blocks = live_packs(&corpus).saturating_add(random.pick(&[0, 1, usize::MAX]));
            let (rows, _) = all_pages(&question.blocking(&corpus), limit, blocks)?;
            assert_eq!(rows, model.answer(&question), "seed {seed}, {question:?}");
        }
    }
    Ok(())
}

#[test]
fn a_budget_splits_packs_of_several_blocks_without_losing_a_row() -> Result<()> {
    let random = &mut Random(2);
    let deliveries = deliveries(random, 1, 10_000);
    let corpus = open(store_of(random, &deliveries)?)?;
    let model = Model::of(&deliveries);
    let packs = live_packs(&corpus);
    let all = Question::all_under("a.com");
    assert!(packs > 1);
    let few = Question {
        wildcards: Inclusion::Only,
        basis: TimeBasis::Last,
        since: Some(at(6, 0)),
        ..all.clone()
    };
    for (question, limit, blocks) in [(&all, usize::MAX, packs), (&few, 5000, packs + 1)] {
        let (rows, partial) = all_pages(&question.blocking(&corpus), limit, blocks)?;
        assert!(partial > 0, "{partial} partial pages");
        assert!(rows == model.answer(question), "{question:?}");
    }
    Ok(())
}

#[test]
fn a_page_may_end_on_either_side_of_a_key_that_starts_one_packs_block() -> Result<()> {
    let store = MemoryStore::default();
    let hosts = hosts(4100);
    ingest(&store, "local", 1, &hosts)?;
    ingest(&store, "local", 2, &hosts[4090..])?;
    let query = open(&store)?.subdomains(&name("example.com"));
    let whole = Vec::from_iter(query.rows()?.map(|host| row_of(&host.unwrap())));
    assert_eq!(whole.len(), 4100);
    for (limit, blocks) in [(4095, 9), (4096, 9), (4097, 9), (5000, 2)] {
        assert!(all_pages(&query, limit, blocks)?.0 == whole, "{limit} rows, {blocks} blocks");
    }
    Ok(())
}

fn first_cursor(store: &MemoryStore) -> Result<Cursor> {
    ingest(store, "local", 1, &["a.example.com", "c.example.com", "e.example.com"])?;
    let page = open(store)?.subdomains(&name("example.com")).page(Paging::limit(1))?;
    Ok(page.meta.next_cursor.unwrap())
}

#[test]
fn a_cursor_goes_on_in_its_own_root() -> Result<()> {
    let store = MemoryStore::default();
    let cursor = first_cursor(&store)?;
    let old = open(&store)?;
    ingest(&store, "local", 1, &["d.example.com"])?;

    let query = open(&store)?.subdomains(&name("example.com"));
    let page = query.page(Paging::limit(9).cursor(cursor.clone()))?;
    assert_eq!(
        Vec::from_iter(page.data.iter().map(|host| host.name.as_str())),
        ["c.example.com", "e.example.com"]
    );
    assert_eq!(page.meta.root, old.digest());
    assert_eq!(cursor.root(), old.digest());
    assert_eq!(query.rows_from(&cursor)?.collect::<Result<Vec<_>>>()?, page.data);

    assert_eq!(old.name(&name("d.example.com"))?.data, None);
    assert!(old.at(dpk::Tag::latest())?.name(&name("d.example.com"))?.data.is_some());
    Ok(())
}

#[test]
fn a_cursor_is_refused_for_another_query_or_store() -> Result<()> {
    let store = MemoryStore::default();
    let cursor = first_cursor(&store)?;
    let corpus = open(store.clone())?;
    let domain = name("example.com");
    let query = corpus.subdomains(&domain);
    for other in [
        corpus.subdomains(&name("com")),
        corpus.names_under(&domain),
        query.clone().basis(TimeBasis::Last),
        query.clone().wildcards(Inclusion::Exclude),
        query.sources(["local".parse()?]),
    ] {
        assert_fails(other.rows_from(&cursor), ErrorKind::InvalidArgument, "another query");
    }

    let elsewhere = MemoryStore::default();
    ingest(&elsewhere, "local", 2, &["b.example.com"])?;
    let resumed = open(elsewhere)?.subdomains(&domain).rows_from(&cursor);
    assert_fails(resumed, ErrorKind::NotFound, "the cursor");
    Ok(())
}

#[test]
fn a_cursor_keeps_its_window_while_the_clock_moves() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 1, &["b.example.com"])?;
    ingest(&store, "local", 2, &["a.example.com", "c.example.com"])?;
    let query = open(&store)?.subdomains(&name("example.com"));
    let cursor = query.clone().since(at(2, 0)).page(Paging::limit(1))?.meta.next_cursor;
    let rest = query.since(at(3, 0)).page(Paging::limit(9).cursor(cursor))?.data;
    assert!(rest.len() == 1);
    assert!(rest[0].name == "c.example.com");
    Ok(())
}

#[test]
fn a_cut_or_altered_cursor_is_refused() -> Result<()> {
    let store = MemoryStore::default();
    let text = first_cursor(&store)?.to_string();
    let query = open(&store)?.subdomains(&name("example.com"));
    for at in 0..text.len() {
        let other = if text[at..].starts_with('A') { 'Q' } else { 'A' };
        for text in [text[..at].to_owned(), format!("{}{other}{}", &text[..at], &text[at + 1..])] {
            let rows = text.parse().and_then(|cursor| query.rows_from(&cursor));
            assert_fails(rows, ErrorKind::InvalidArgument, "cursor");
        }
    }
    Ok(())
}

#[test]
fn a_page_that_cannot_advance_is_an_error() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 1, &["a.example.com"])?;
    ingest(&store, "local", 2, &["b.example.com"])?;
    let query = open(&store)?.subdomains(&name("example.com"));
    assert_fails(query.page(Paging::limit(0)), ErrorKind::InvalidArgument, "one row");
    assert_fails(query.page(Paging::limit(1).block_budget(1)), ErrorKind::Budget, "2 packs");
    Ok(())
}

#[test]
fn a_name_and_those_below_it_share_one_budget() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 1, &["example.com", "www.example.com"])?;
    let query = open(&store)?.names_under(&name("example.com"));
    for (blocks, partial) in [(1, 1), (2, 0)] {
        let (rows, partial_pages) = all_pages(&query, 9, blocks)?;
        assert_eq!(rows.len(), 2);
        assert_eq!(partial_pages, partial);
    }
    Ok(())
}
