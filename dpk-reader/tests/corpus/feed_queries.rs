//! Queries on the feeds: filters, windows, pages and their cost. Day 299 is 27 October 2026.

use dpk::record::{Basis, Confidence, FeedFlags};
use dpk::{Dataset, ErrorKind, Result};
use dpk_fixtures::corpus::compaction::{Sighting, compact, names, seen, stream};
use dpk_fixtures::corpus::remote::{Fault, Remote};
use dpk_fixtures::corpus::{
    assert_fails, at, builder, day, ingest, name, open, prepare, suffix_list,
};
use dpk_reader::answer::Caveat;
use dpk_reader::answer::Maturity::{Full, Warming};
use dpk_reader::blocking::FeedQuery;
use dpk_reader::{BasisFilter, Order, Paging};
use dpk_writer::{MemoryStore, Observation};

#[test]
fn a_row_of_a_day_is_in_any_window_that_meets_the_day() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "thc-ct", 299, &["day.com"])?;
    stream(
        &store,
        "oi-nrd",
        at(299, 0)..at(299, 15_600),
        &[seen("zero.com", at(299, 0)), seen("second.com", at(299, 15_129))],
    )?;
    compact(&store)?;
    let within =
        |from, to| names(&open(&store)?.new_domains().since(at(299, from)).until(at(299, to)));
    assert_eq!(within(43_200, 46_800)?, ["day.com"]);
    assert!(within(86_400, 90_000)?.is_empty());
    assert_eq!(within(0, 15_129)?, ["zero.com", "day.com"]);
    assert_eq!(within(15_129, 15_130)?, ["second.com", "day.com"]);
    assert_fails(within(5, 5), ErrorKind::InvalidArgument, "the window is empty");
    Ok(())
}

#[test]
fn bases_levels_and_sources_each_filter() -> Result<()> {
    let store = MemoryStore::default();
    let time = at(299, 60);
    let claim = |name, basis, level| {
        let confidence = Confidence::new(level).unwrap();
        Sighting { name, time, observation: Observation::at(time).claiming(basis, confidence) }
    };
    let claims = [
        claim("five.com", Basis::NrdCtRdap, 5),
        claim("six.com", Basis::NrdCtRdap, 6),
        claim("listed.com", Basis::NrdList, 9),
    ];
    stream(&store, "oi-nrd-confirmed", at(299, 0)..at(299, 600), &claims)?;
    for (source, name) in [("thc-ct", "ct.com"), ("dotgov", "zone.gov"), ("local", "own.com")] {
        ingest(&store, source, 299, &[name])?;
    }
    compact(&store)?;

    let query = open(&store)?.new_domains();
    let labels = |query| {
        Ok::<_, dpk::Error>(names(&query)?.join(" ").replace(".com", "").replace(".gov", ""))
    };
    for (basis, expected) in [
        (BasisFilter::Seen, "six listed five zone own ct"),
        (BasisFilter::Claimed, "six listed five zone"),
        (BasisFilter::Registered, "six five zone"),
        (BasisFilter::Zone, "zone"),
        (BasisFilter::Rdap, ""),
        (BasisFilter::NrdList, "listed"),
        (BasisFilter::Ct, "ct"),
    ] {
        assert_eq!(labels(query.clone().basis(basis))?, expected);
    }
    for (level, expected) in
        [(4, "zone"), (5, "five zone"), (6, "six five zone"), (10, "six five zone")]
    {
        assert_eq!(
            labels(query.clone().min_confidence(Confidence::new(level).unwrap()))?,
            expected
        );
    }
    assert_eq!(labels(query.clone().sources(["local".parse()?, "thc-ct".parse()?]))?, "own ct");
    assert_fails(
        query.clone().sources(["nobody".parse()?]).rows(),
        ErrorKind::InvalidArgument,
        "no source",
    );

    let five = query.under(&name("five.com")).page(Paging::limit(9))?.data;
    let expected = serde_json::json!([{
        "domain": "five.com", "first_seen": "2026-10-27T00:01:00Z", "first_seen_precision": "second",
        "sources": {"oi-nrd-confirmed": {}}, "basis": ["nrd-ct+rdap"], "class": "registered-confirmed",
        "registered": {"basis": "nrd-ct+rdap", "confidence": 5, "sources": ["oi-nrd-confirmed"]},
        "flags": [],
    }]);
    assert_eq!(serde_json::to_value(five).unwrap(), expected);
    Ok(())
}

#[test]
fn a_suffix_is_exact_and_a_parent_ends_at_a_label() -> Result<()> {
    let store = MemoryStore::default();
    let hosts =
        ["example.np", "www.example.com.np", "example.com", "example-x.com", "example2.com"];
    prepare(builder("local").suffix_list(suffix_list("com.np")), &store, 299, &hosts)?.commit()?;
    compact(&store)?;
    let corpus = open(&store)?;
    let np = name("np");
    assert_eq!(names(&corpus.new_domains().suffix(&np))?, ["example.np"]);
    assert_eq!(names(&corpus.new_domains().under(&np))?, ["example.np", "example.com.np"]);
    assert_eq!(names(&corpus.new_names().suffix(&np))?, ["example.np", "www.example.com.np"]);
    assert_eq!(names(&corpus.new_domains().under(&name("example.com")))?, ["example.com"]);
    assert!(names(&corpus.new_domains().suffix(&np).under(&name("com")))?.is_empty());

    let two = corpus.new_domains().suffix(&np).suffix(&name("com.np"));
    assert_eq!(names(&two)?, ["example.np", "example.com.np"]);
    assert_eq!(Vec::from_iter(two.count_by_suffix()?.data.into_keys()), ["com.np", "np"]);
    let two = corpus.new_domains().under(&name("example-x.com")).under(&name("example.com"));
    assert_eq!(names(&two)?, ["example-x.com", "example.com"]);

    for query in [corpus.new_domains(), corpus.new_names(), corpus.new_domains().since(at(299, 1))]
    {
        let counts = query
            .count_by_suffix()?
            .data
            .into_iter()
            .map(|(suffix, count)| format!("{suffix} {}", count.new));
        assert_eq!(Vec::from_iter(counts), ["com 3", "com.np 1", "np 1"]);
    }
    Ok(())
}

#[test]
fn a_full_page_has_a_cursor_even_if_nothing_follows() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 299, &["a.com", "a-b.com", "b.com", "c.com"])?;
    compact(&store)?;
    let query = open(&store)?.new_domains();
    let mut cursor = None;
    for expected in [&["c.com", "b.com"][..], &["a-b.com", "a.com"], &[]] {
        let page = query.page(Paging::limit(2).cursor(cursor))?;
        cursor = page.meta.next_cursor;
        assert!(page.data.iter().map(|row| row.name.as_str()).eq(expected.iter().copied()));
        assert_eq!(cursor.is_some(), !expected.is_empty());
        if let Some(cursor) = &cursor {
            let other = query.clone().order(Order::OldestFirst).rows_from(cursor);
            assert_fails(other, ErrorKind::InvalidArgument, "another query");
        }
    }
    Ok(())
}

#[test]
fn a_young_corpus_is_warming_and_its_new_names_are_censored() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 0, &["a.com"])?;
    assert_fails(
        open(&store)?.new_domains().rows(),
        ErrorKind::MissingDataset(dpk::Dataset::Feed),
        "until a compaction builds it",
    );
    for (number, confidence) in [(88, Warming), (89, Full), (199, Full), (200, Full)] {
        ingest(&store, "local", number, &[format!("www.d{number}.com")])?;
        compact(&store)?;
        let page = open(&store)?.new_names().page(Paging::limit(1))?;
        assert_eq!(page.meta.confidence, confidence);
        assert_eq!(page.meta.censored_until, Some(day(200)));
        assert_eq!(page.data[0].flags.contains(FeedFlags::CENSORED), number < 200);
    }
    assert!(open(&store)?.new_domains().rows()?.all(|row| row.unwrap().flags.is_empty()));
    Ok(())
}

#[test]
fn only_rows_from_certificates_may_be_renewals() -> Result<()> {
    for (source, has_caveat) in [("thc-ct", true), ("amass", false)] {
        let store = MemoryStore::default();
        ingest(&store, source, 10, &["www.a.com"])?;
        compact(&store)?;
        let caveats = open(&store)?.new_names().page(Paging::limit(1))?.meta.caveats();
        assert_eq!(caveats.contains(&Caveat::Censored(day(210))), has_caveat, "{source}");
    }
    Ok(())
}

#[test]
fn a_window_that_reaches_past_the_corpus_has_caveats() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 10, &["a.com"])?;
    ingest(&store, "local", 12, &["b.com"])?;
    compact(&store)?;
    let corpus = open(&store)?;
    let first = day(10);
    let end = at(13, 0);
    let cases: [(_, &[_]); 5] = [
        ((11, 13), &[]),
        ((10, 11), &[Caveat::FirstDay(first)]),
        ((5, 10), &[Caveat::BeforeCorpus(first)]),
        ((12, 14), &[Caveat::EndsEarly(end)]),
        ((13, 14), &[Caveat::AfterCorpus(end)]),
    ];
    for ((since, until), caveats) in cases {
        let query = corpus.new_domains().since(at(since, 0)).until(at(until, 0));
        assert_eq!(query.rows()?.meta().caveats(), [caveats, &[Caveat::Warming(first)]].concat());
    }
    let endless = corpus.new_domains().since(at(11, 0));
    assert_eq!(endless.rows()?.meta().caveats(), [Caveat::Warming(first)]);
    assert_eq!(corpus.name(&name("a.com"))?.meta.caveats(), []);
    Ok(())
}

#[test]
fn each_day_of_a_window_is_counted_even_if_it_has_nothing() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 10, &["a.com", "a.org"])?;
    ingest(&store, "local", 12, &["a.com", "b.com"])?;
    compact(&store)?;
    let all = open(&store)?.new_domains();
    let counts = |query: FeedQuery<_>| {
        let days = query.count_by_day()?.data;
        Ok::<_, dpk::Error>(Vec::from_iter(days.iter().map(|count| (count.date, count.new))))
    };
    assert_eq!(counts(all.clone())?, [(day(10), 2), (day(11), 0), (day(12), 1)]);
    assert_eq!(
        counts(all.clone().since(at(12, 60)).until(at(13, 1)))?,
        [(day(12), 1), (day(13), 0)]
    );
    assert_eq!(counts(all.suffix(&name("org")).until(at(11, 0)))?, [(day(10), 1)]);
    Ok(())
}

#[test]
fn a_page_reads_few_blocks_of_the_cheaper_copy_and_a_budget_never_stalls() -> Result<()> {
    let store = MemoryStore::default();
    let suffix = |number| if number % 500 == 0 { "org" } else { "com" };
    let domains = Vec::from_iter((0..40_000).map(|number| format!("d{number}.{}", suffix(number))));
    // The list has both suffixes, or a query would look in the key copy to see that they exist.
    let with_list = |source| builder(source).suffix_list(suffix_list("com\norg"));
    prepare(with_list("whoisds"), &store, 299, &domains)?.commit()?;
    prepare(with_list("isc-new"), &store, 299, &["d7.com"])?.commit()?;
    compact(&store)?;
    let entry = open(&store)?.snapshot().root().entries(Dataset::Feed)[0].clone();
    let by_key = entry.layers().parts()[0];
    let by_time = entry.time_copy().unwrap().parts()[0];
    // Opens the feed with only the first `good` bytes of `blob` readable.
    let without = |blob, good| {
        let remote = Remote::new(&store, Fault::None);
        remote.break_blob(blob, good);
        open(remote).unwrap().new_domains()
    };

    let first_two_blocks = without(by_time, by_time.size() * 22 / 100).order(Order::OldestFirst);
    assert_eq!(first_two_blocks.page(Paging::limit(1000).block_budget(2))?.data.len(), 1000);
    assert_eq!(names(&without(by_time, 0).suffix(&name("org")))?.len(), 80);
    assert_eq!(without(by_key, 0).suffix(&name("com")).page(Paging::limit(10))?.data.len(), 10);
    assert_eq!(without(by_time, 0).count_by_suffix()?.data["org"].new, 80);

    let rare = open(&store)?.new_domains().sources(["isc-new".parse()?]);
    let mut found = Vec::new();
    let mut pages = 0;
    let mut cursor = None;
    while pages == 0 || cursor.is_some() {
        let page = rare.page(Paging::limit(9).block_budget(2).cursor(cursor))?;
        assert_eq!(page.meta.partial, page.meta.next_cursor.is_some());
        cursor = page.meta.next_cursor;
        pages += 1;
        found.extend(page.data);
    }
    assert!(found.len() == 1, "{pages}");
    assert!((5..=10).contains(&pages), "{pages}");
    assert_fails(rare.page(Paging::limit(9).block_budget(0)), ErrorKind::Budget, "0 blocks");

    assert_fails(names(&without(by_time, 0)), ErrorKind::Io, "feed-d-20261027 (time copy)");
    let remote = Remote::new(&store, Fault::None);
    remote.break_blob(by_time, 0);
    let degraded = open(remote)?.allow_missing_packs().new_domains().page(Paging::limit(9))?;
    assert_eq!(degraded.meta.packs_missing[0].pack, "feed:feed-d-20261027");
    Ok(())
}
