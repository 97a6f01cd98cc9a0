//! The metadata of an answer, and the errors for questions that cannot be answered.

use dpk::record::{Basis, Confidence as Level};
use dpk::source::Freshness;
use dpk::{Dataset, ErrorKind, Result};
use dpk_fixtures::corpus::{
    assert_fails, at, audit, builder, day, ingest, ingest_window, name, names_under, open,
    ten_minutes,
};
use dpk_reader::Options;
use dpk_reader::answer::Maturity;
use dpk_reader::blocking::Corpus;
use dpk_writer::{MemoryStore, Observation};

#[test]
fn a_store_without_a_root_is_not_an_empty_corpus() {
    assert_fails(open(MemoryStore::default()), ErrorKind::NoCorpus, "no corpus");
}

#[test]
fn a_query_on_a_dataset_that_no_source_fed_is_an_error() -> Result<()> {
    let store = MemoryStore::default();
    let domain = name("example.com");
    ingest(&store, "whoisds", 1, &["www.example.com"])?;
    let corpus = open(&store)?;
    assert_fails(corpus.name(&domain), ErrorKind::MissingDataset(dpk::Dataset::Names), "no names");
    assert_fails(
        corpus.subdomains(&domain).rows(),
        ErrorKind::MissingDataset(dpk::Dataset::Names),
        "no names",
    );
    assert_eq!(corpus.dossier(&domain)?.data.unwrap().names, None);

    let store = MemoryStore::default();
    ingest_window(&store, "oi-nrd-fqdn", at(1, 0), "www.example.com")?;
    assert_fails(
        open(&store)?.domain(&domain),
        ErrorKind::MissingDataset(dpk::Dataset::Domains),
        "no domains",
    );
    Ok(())
}

#[test]
fn a_question_that_can_have_no_answer_is_refused() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "local", 1, &["www.example.com"])?;
    let corpus = open(&store)?;
    let invalid = ErrorKind::InvalidArgument;
    let query = || corpus.subdomains(&name("example.com"));
    assert_fails(query().since(at(1, 0)).until(at(1, 0)).rows(), invalid, "window is empty");
    assert_fails(query().sources(["other".parse()?]).rows(), invalid, "it has local");
    assert_fails(corpus.domain(&name("co.uk")), invalid, "public suffix");
    Ok(())
}

#[test]
fn confidence_is_full_from_ninety_days_of_the_dataset() -> Result<()> {
    let store = MemoryStore::default();
    let any = name("example.com");
    let confidence = || -> Result<_> {
        let corpus = open(&store)?;
        Ok((corpus.domain(&any)?.meta.confidence, corpus.name(&any)?.meta.confidence))
    };
    ingest(&store, "whoisds", 10, &["example.com"])?;
    ingest(&store, "local", 98, &["example.com"])?;
    assert_eq!(confidence()?, (Maturity::Warming, Maturity::Warming));
    ingest(&store, "local", 99, &["example.com"])?;
    assert_eq!(confidence()?, (Maturity::Full, Maturity::Warming));
    Ok(())
}

#[test]
fn names_first_seen_in_the_first_two_hundred_days_are_censored() -> Result<()> {
    let store = MemoryStore::default();
    for (number, host) in [(10, "a.com"), (209, "b.com"), (210, "c.com"), (211, "a.com")] {
        ingest(&store, "local", number, &[host])?;
    }
    let mut rows = open(&store)?.names_under(&name("com")).rows()?;
    assert_eq!(
        Vec::from_iter(rows.by_ref().map(|host| host.unwrap().censored)),
        [true, true, false]
    );
    assert_eq!(rows.meta().censored_until, Some(day(210)));
    Ok(())
}

#[test]
fn a_publisher_is_late_and_then_down_but_an_own_source_never() -> Result<()> {
    let store = MemoryStore::default();
    let any = name("example.com");
    for source in ["thc-ct", "whoisds", "local"] {
        ingest(&store, source, 1, &["example.com"])?;
    }
    let hour = 3600;
    for (lag, expected) in [
        (30 * hour, None),
        (30 * hour + 1, Some(Freshness::Late)),
        (60 * hour, Some(Freshness::Late)),
        (60 * hour + 1, Some(Freshness::Down)),
    ] {
        let corpus = Corpus::open_with(&store, Options::new().now(at(2, lag)))?;
        let meta = corpus.name(&any)?.meta;
        let failed = meta
            .sources_failed
            .iter()
            .map(|failure| (failure.source.as_str(), failure.since, failure.status));
        let expected_failed = expected.map(|status| ("thc-ct", at(2, 0), status));
        assert_eq!(Vec::from_iter(failed), Vec::from_iter(expected_failed));
        assert_eq!(meta.sources_used, ["local".parse()?, "thc-ct".parse()?]);

        let status = &corpus.status().sources[0];
        assert_eq!(status.status, expected.unwrap_or(Freshness::Ok));
        assert_eq!(status.lag_s, Some(lag as u64));
    }
    assert_eq!(open(&store)?.domain(&any)?.meta.sources_failed.len(), 2);
    Ok(())
}

#[test]
fn skipped_days_are_gaps_until_they_are_filled() -> Result<()> {
    let store = MemoryStore::default();
    for (number, gaps) in
        [(5, &[][..]), (8, &[6, 7]), (3, &[4, 6, 7]), (7, &[4, 6]), (4, &[6]), (6, &[])]
    {
        ingest(&store, "local", number, &["example.com"])?;
        let listed = open(&store)?.status().sources.remove(0).gaps;
        assert_eq!(Vec::from_iter(listed.iter().map(|day| day.number())), gaps);
    }
    Ok(())
}

#[test]
fn bridges_are_in_the_root_and_in_no_answer() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "one", 1, &["a.com"])?;
    assert_eq!(ingest(&store, "two", 5, &["b.com"])?.packs.len(), 2);
    let corpus = open(&store)?;
    assert_eq!(corpus.snapshot().root().counts(Dataset::Names).packs(), 4);

    let query = corpus.names_under(&name("com"));
    let page = query.page(dpk_reader::Paging::limit(9))?;
    assert_eq!(page.data.len(), 2);
    assert_eq!(page.meta.tiers_read.len(), 2);
    assert!(!format!("{page:?}{:?}", corpus.status()).contains("bridge"));
    assert_fails(
        query.sources(["dpk-bridge".parse()?]).rows(),
        ErrorKind::InvalidArgument,
        "it has one, two",
    );
    audit(&store)
}

#[test]
fn a_list_lands_on_any_day_around_a_stream() -> Result<()> {
    for number in [1, 4, 5, 6, 9] {
        let store = MemoryStore::default();
        ingest_window(&store, "oi-cs", at(5, 7200), "a.com")?;
        ingest(&store, "local", number, &["b.com"])?;
        ingest_window(&store, "oi-cs", at(5, 7800), "c.com")?;

        let corpus = open(&store)?;
        assert_eq!(names_under(&corpus, "com")?, ["a.com", "b.com", "c.com"]);
        assert_eq!(corpus.name(&name("a.com"))?.meta.as_of, at(5, 8400).max(at(number + 1, 0)));
    }
    Ok(())
}

#[test]
fn only_a_registrys_evidence_makes_a_domain_registered() -> Result<()> {
    let store = MemoryStore::default();
    ingest(&store, "thc-ct", 1, &["www.a.com", "b.com", "c.com"])?;
    ingest(&store, "dotgov", 2, &["b.com"])?;
    let mut ingest = builder("rdap").start(&store)?;
    let mut window = ingest.window(ten_minutes(at(3, 0)))?;
    for (second, level) in [(9, 3), (5, 0), (7, 2)] {
        let claim =
            Observation::at(at(3, second)).claiming(Basis::Rdap, Level::new(level).unwrap());
        assert_eq!(window.add("www.c.com", claim)?, Ok(()));
    }
    ingest.commit()?;

    let domains = open(&store)?.domains(&["a.com", "b.com", "c.com"].map(name))?.data;
    let [a, b, c] = [0, 1, 2].map(|at| domains[at].clone().unwrap());
    assert_eq!(a.registered, None);
    assert_eq!(b.registered.unwrap().basis, Basis::Zone);
    let registered = c.registered.unwrap();
    assert_eq!(registered.basis, Basis::Rdap);
    assert_eq!(registered.confidence.get(), 2);
    assert_eq!(c.evidence[0].at, at(3, 5).into());
    // Days 1 and 2 lie within 48 hours, but day 1 and the sixth second of day 3 do not.
    assert_eq!([a.corroborated, b.corroborated, c.corroborated], [false, true, false]);
    Ok(())
}
