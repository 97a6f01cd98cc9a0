//! Scans that are long enough to be decoded ahead and sifted, against judging each name by itself.

use std::collections::BTreeSet;
use std::io::Write;
use std::num::NonZeroUsize;

use dpk::{Dataset, ErrorKind, Name, Result};
use dpk_fixtures::Random;
use dpk_fixtures::corpus::remote::{Fault, Remote};
use dpk_fixtures::corpus::{assert_fails, hosts, ingest, name, open, suffix_list};
use dpk_reader::blocking::Corpus;
use dpk_reader::hunt::Hunt;
use dpk_reader::{MemoryStore, Options, Paging};
use futures_util::FutureExt;

const WORDS: [&str; 9] = ["paypal", "uncle", "ebay", "dhl", "wyrm", "barnes", "login", "x", "2024"];
const EDITS: [&str; 16] =
    ["", "", "", "-", ".", "1", "l", "d", "cl", "n", "nn", "r", "v", "c", "q", "b"];

/// A name of words with up to two edits, so that many lie right at the edge of a likeness.
fn near_miss(random: &mut Random) -> Option<Name> {
    let mut text = String::from(random.pick(&WORDS));
    for _ in 0..random.below(3) {
        let at = random.below(text.len() - 1 + usize::from(text.len() == 1));
        if random.one_in(6) && text.len() > 1 {
            let letter = text.remove(at);
            text.insert(at + 1, letter);
        } else {
            text.replace_range(at..at + random.below(2), random.pick(&EDITS));
            text.push_str(if text.is_empty() { "x" } else { "" });
        }
    }
    let before = random.pick(&["", "", "a.", "my", "login-", "ü"]);
    format!("{before}{text}{}.s{}.com", random.pick(&["", "", "-9", "s"]), random.below(400))
        .parse()
        .ok()
}

fn hunts() -> Result<Vec<Hunt>> {
    let mut hunts = Vec::new();
    for brand in &WORDS[..6] {
        hunts.push(Hunt::builder().like(brand)?.min_score(0)?.build()?);
    }
    for pattern in ["ebay.s1", "l-", "*dhl*.s2?.com", "üeb"] {
        hunts.push(Hunt::builder().matching(pattern)?.excluding("s10.com")?.build()?);
    }
    #[cfg(feature = "regex")]
    hunts.push(Hunt::builder().regex(r"^a\.w.*\d\d\d\.")?.like("ebay")?.build()?);
    Ok(hunts)
}

#[test]
fn a_sifted_scan_keeps_what_the_hunt_keeps() -> Result<()> {
    let random = &mut Random(1);
    let store = MemoryStore::default();
    let mut all = BTreeSet::new();
    for (day, source) in [(1, "scan"), (2, "crawl")] {
        let list = Vec::from_iter((0..48_000).filter_map(|_| near_miss(random)));
        ingest(&store, source, day, &list)?;
        all.extend(list.into_iter().map(|name| (name.key(), name)));
    }
    let root = open(&store)?.snapshot().root().clone();
    assert!(root.entries(Dataset::Names).iter().all(|pack| pack.count() > 8 * 4096));
    let unsifted = open(&store)?.all_names().rows()?.collect::<Result<Vec<_>>>()?;
    assert!(unsifted.iter().map(|host| &host.name).eq(all.iter().map(|(_, name)| name)));

    let list = suffix_list("");
    for (number, hunt) in hunts()?.iter().enumerate() {
        let mut expected = unsifted.clone();
        expected.retain_mut(|host| {
            hunt.judge_by(&host.name, &list).map(|hits| host.matched = hits).is_some()
        });
        assert!(!expected.is_empty() && expected.len() < all.len() / 2, "{number}");

        let threads = NonZeroUsize::MIN.saturating_add(number % 3);
        let query =
            Corpus::open_with(&store, Options::new().threads(threads))?.all_names().hunt(hunt);
        let mut found = Vec::new();
        let mut cursor = None;
        while found.is_empty() || cursor.is_some() {
            let page = query.page(Paging::limit(9000).block_budget(15).cursor(cursor))?;
            found.extend(page.data);
            cursor = page.meta.next_cursor;
        }
        assert_eq!(found.iter().zip(&expected).find(|(a, b)| a != b), None, "{number}");
        assert_eq!(found.len(), expected.len(), "{number}");
    }
    Ok(())
}

#[test]
fn a_scan_that_finds_nothing_still_fails_where_a_pack_does() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 1, &hosts(60_000))?;
    let part = open(&store)?.snapshot().root().entries(Dataset::Names)[0].layers().parts()[0];
    let remote = Remote::new(&store, Fault::None);
    remote.break_blob(part, part.size() * 9 / 10);
    let query = open(remote)?.all_names().hunt(&Hunt::builder().matching("absent")?.build()?);
    assert_fails(query.page(Paging::limit(1)), ErrorKind::Io, "a synthetic failure");
    Ok(())
}

#[test]
fn names_as_text_are_those_of_the_rows() -> Result<()> {
    let random = &mut Random(2);
    let store = MemoryStore::default();
    ingest(&store, "local", 1, &hosts(30_000))?;
    for (day, source) in [(2, "scan"), (3, "crawl")] {
        ingest(&store, source, day, &Vec::from_iter((0..9000).filter_map(|_| near_miss(random))))?;
    }
    let corpus = open(&store)?;
    let queries = [
        corpus.all_names(),
        corpus.names_under(&name("com")).max_depth(2),
        corpus.all_names().filter(|host| host.name.as_str().len() % 2 == 0),
        corpus.all_names().sources(["scan".parse()?]),
    ];
    for query in queries {
        let mut rows = query.rows()?;
        let lines = rows.by_ref().map(|host| Ok(format!("{}\n", host?.name)));
        let expected = lines.collect::<Result<String>>()?;
        assert!(expected.lines().count() > 4096);

        let mut text = Vec::new();
        let meta = query.rows()?.write_names(|piece| Ok(text.write_all(piece)?))?;
        assert!(text == expected.as_bytes());
        assert_eq!(meta, rows.meta());
    }
    Ok(())
}

#[test]
fn names_as_text_end_with_the_failure_of_a_pack_or_of_their_writer() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 1, &hosts(60_000))?;
    let mut room = &mut [0; 500_000][..];
    let written = open(&store)?.all_names().rows()?.write_names(|piece| Ok(room.write_all(piece)?));
    assert_fails(written, ErrorKind::Io, "whole buffer");

    let part = open(&store)?.snapshot().root().entries(Dataset::Names)[0].layers().parts()[0];
    let remote = Remote::new(&store, Fault::None);
    remote.break_blob(part, part.size() * 9 / 10);
    let written = open(remote)?.all_names().rows()?.write_names(|_| Ok(()));
    assert_fails(written, ErrorKind::Io, "a synthetic failure");
    Ok(())
}

#[test]
fn a_scan_yields_between_blocks_only_if_it_is_told_to() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 1, &hosts(60_000))?;
    let hunt = Hunt::builder().matching("h59999")?.build()?;
    for yields in [false, true] {
        let corpus = Corpus::open_with(&store, Options::new().yield_between_blocks(yields))?;
        let mut rows = corpus.as_async().names_under(&name("com")).hunt(&hunt).rows()?;
        assert_eq!(rows.next().now_or_never().is_none(), yields);
        if yields {
            assert_eq!(pollster::block_on(rows.next())?.unwrap().name, "h59999.example.com");
        }
    }
    Ok(())
}

#[test]
fn hosts_in_batches_are_those_of_the_rows() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 1, &hosts(9000))?;
    ingest(&store, "scan", 2, &hosts(5000))?;
    let corpus = open(&store)?;
    let query = corpus.as_async().all_names();

    let mut rows = query.rows()?;
    let mut batch = rows.empty_batch().unwrap();
    let mut found = Vec::new();
    let mut has_more = true;
    while has_more {
        has_more = pollster::block_on(rows.fill_batch(&mut batch, 1000))?;
        batch.for_each(|host| found.push(host.clone()))?;
    }
    assert!(found == corpus.all_names().rows()?.collect::<Result<Vec<_>>>()?);
    assert_eq!(rows.meta().sources_used.len(), 2);

    let mut filtered = query.sources(["scan".parse()?]).rows()?;
    assert!(filtered.empty_batch().is_none());
    let refused = pollster::block_on(filtered.fill_batch(&mut batch, 1));
    assert_fails(refused, ErrorKind::InvalidArgument, "no batches");
    Ok(())
}
