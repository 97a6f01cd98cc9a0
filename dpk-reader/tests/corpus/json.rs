//! Answers come back from their JSON as they were.

use std::fmt::Debug;

use dpk::Result;
use dpk::record::{Basis, Confidence};
use dpk_fixtures::corpus::compaction::{Sighting, compact, stream};
use dpk_fixtures::corpus::pairs::{fill, september};
use dpk_fixtures::corpus::{at, ingest, name, open};
use dpk_reader::answer::{Host, Meta, MissingPack, SubdomainRow};
use dpk_reader::{MemoryStore, Paging};
use dpk_writer::Observation;
use serde::Serialize;
use serde::de::DeserializeOwned;

#[track_caller]
fn assert_round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    let json = serde_json::to_string(value).unwrap();
    assert_eq!(serde_json::from_str::<T>(&json).unwrap(), *value, "{json}");
}

fn varied_store() -> Result<MemoryStore> {
    let store = MemoryStore::default();
    let hosts =
        ["plain.one.com", "*.wild.one.com", "both.one.com", "*.both.one.com", "a.pages.org"];
    ingest(&store, "local", 1, &hosts)?;
    ingest(&store, "whoisds", 1, &["one.com"])?;
    ingest(&store, "whoisds", 4, &["late.com"])?;
    ingest(&store, "other", 2, &["plain.one.com", "registered.com"])?;

    let time = at(1, 5);
    let claim = Observation::at(time).claiming(Basis::NrdCtRdap, Confidence::new(3).unwrap());
    let sighting = Sighting { name: "registered.com", time, observation: claim };
    stream(&store, "oi-nrd-confirmed", at(1, 0)..at(1, 600), &[sighting])?;
    let records = ["*.wild.one.com 192.0.2.1", "plain.one.com 192.0.2.2", "both.one.com one.com"];
    fill(september("local"), &store, &records)?.commit()?;
    compact(&store)?;
    Ok(store)
}

#[test]
fn every_answer_survives_a_round_trip() -> Result<()> {
    let corpus = open(varied_store()?)?;
    let one = name("one.com");
    for limit in [1, 100] {
        let paging = || Paging::limit(limit);
        assert_round_trip(&corpus.subdomains(&one).page(paging())?);
        assert_round_trip(&corpus.ip("192.0.2.0/24".parse()?).page(paging())?);
        assert_round_trip(&corpus.cnames(&one).page(paging())?);
        for feed in [corpus.new_domains(), corpus.new_names()] {
            assert_round_trip(&feed.page(paging())?);
            assert_round_trip(&feed.page_in_full(paging())?);
            assert_round_trip(&feed.count_by_suffix()?);
            assert_round_trip(&feed.count_by_day()?);
        }
    }
    assert_round_trip(&corpus.names(&[
        name("both.one.com"),
        name("a.pages.org"),
        name("no.com"),
    ])?);
    assert_round_trip(&corpus.dossier(&name("www.one.com"))?);

    let registered = corpus.dossier(&name("registered.com"))?;
    assert!(registered.data.as_ref().is_some_and(|domain| domain.registered.is_some()));
    assert_round_trip(&registered);

    assert_round_trip(&corpus.status());
    assert_round_trip(&corpus.revision(corpus.previous()?.as_ref()));
    Ok(())
}

#[cfg(feature = "hunt")]
#[test]
fn the_rules_that_a_row_met_survive_too() -> Result<()> {
    let hunt = dpk_reader::hunt::Hunt::builder().matching("plain")?.build()?;
    let corpus = open(varied_store()?)?;
    let hosts = corpus.names_under(&name("com")).hunt(&hunt).page(Paging::limit(10))?;
    assert_eq!(hosts.data[0].matched.len(), 1);
    assert_round_trip(&hosts);
    assert_round_trip(&corpus.new_names().hunt(&hunt).page(Paging::limit(10))?);
    Ok(())
}

#[test]
fn json_says_exact_only_of_a_name_that_was_seen_in_both_ways() -> Result<()> {
    let hosts = open(varied_store()?)?.subdomains(&name("one.com")).page(Paging::limit(10))?.data;
    let exact_in_json = |host: &Host| serde_json::to_value(host).unwrap()["exact"].as_bool();
    let found = Vec::from_iter(hosts.iter().map(|host| (host.name.as_str(), exact_in_json(host))));
    assert_eq!(
        found,
        [("both.one.com", Some(true)), ("plain.one.com", None), ("wild.one.com", None)]
    );
    Ok(())
}

#[test]
fn a_missing_pack_keeps_its_message() {
    let json = r#"{"pack":"names:names-d-20260102","error":"the disk is gone"}"#;
    let missing: MissingPack = serde_json::from_str(json).unwrap();
    assert_eq!(serde_json::to_string(&missing).unwrap(), json);
}

#[test]
fn the_rows_of_a_list_of_subdomains_are_read_back_whole() -> Result<()> {
    let hosts = open(varied_store()?)?.subdomains(&name("one.com")).page(Paging::limit(10))?.data;
    assert_eq!(hosts.len(), 3);
    for host in hosts {
        let json = serde_json::to_string(&host.as_subdomain()).unwrap();
        let row: SubdomainRow = serde_json::from_str(&json).unwrap();
        assert_eq!(serde_json::to_string(&row).unwrap(), json);
    }
    Ok(())
}

#[test]
fn a_damaged_window_is_an_error_and_does_not_vanish() -> Result<()> {
    let meta = open(varied_store()?)?.new_domains().rows()?.meta();
    let mut json = serde_json::to_value(meta).unwrap();
    json["unbuilt_days"] = "soon".into();
    assert!(serde_json::from_value::<Meta>(json).is_err());
    Ok(())
}
