//! The source registry. Every row written here is synthetic.

use dpk::record::SourceBit;
use dpk::source::{Freshness, Kind, Registry, Source, SourceId, Volume};
use dpk::{Dataset, ErrorKind, Precision, RootFault, Timestamp};
use serde_json::{Value, json};

use crate::real_data;

const PUBLISHERS: &str = "thc-ct oi-nrd oi-nrd-fqdn oi-nrd-confirmed oi-cs ct-le ct-geomys ct-ipng \
    isc-new whoisds cenk-nrd hagezi-nrd oi-zone sk-nic oi-zonediff dotgov rdap ct-godaddy vps-ct \
    oi-measure crtsh zone-walks";

fn id(text: &str) -> SourceId {
    text.parse().unwrap()
}

fn registry_of<'a>(ids: impl IntoIterator<Item = &'a str>) -> Registry {
    let mut registry = Registry::default();
    for each in ids {
        registry.register(&id(each)).unwrap();
    }
    registry
}

fn layer(rows: &str) -> String {
    format!("{{\"format\":\"domains.root-sources.v1\",\"sources\":[{rows}]}}\n")
}

fn read(rows: &str) -> Registry {
    Registry::parse_layer(layer(rows).as_bytes()).unwrap()
}

fn rows(registry: &Registry) -> Value {
    serde_json::from_slice::<Value>(&registry.to_layer()).unwrap()["sources"].take()
}

fn as_file(rows: &Value) -> dpk::Result<Registry> {
    let file = json!({"format": "domains.sources.v1", "comment": "synthetic", "sources": rows});
    Registry::parse_file(format!("{file:#}").as_bytes())
}

fn bit(source: &Source) -> u8 {
    source.bit().unwrap().get()
}

#[test]
fn a_bad_id_is_told_why() {
    for (text, advice) in [
        ("", "single hyphens"),
        ("a--b", "single hyphens"),
        ("My_List", "a-z and 0-9"),
        ("raw-list", "prefix raw-"),
        (&"a".repeat(64), "63 characters"),
    ] {
        let error = text.parse::<SourceId>().unwrap_err();
        assert!(error.to_string().contains(advice), "{error}");
    }
}

#[test]
fn every_built_in_row_keeps_the_rules_and_its_bit() {
    let ids = ["local", "dpk-bridge"].into_iter().chain(PUBLISHERS.split(' ').rev());
    let registry = as_file(&rows(&registry_of(ids))).unwrap();
    let expected = PUBLISHERS.split(' ').chain(["local"]).zip(0..).chain([("dpk-bridge", 63)]);
    assert!(registry.iter().map(|source| (source.id().as_str(), bit(source))).eq(expected));
    for source in registry.iter() {
        assert_eq!(registry.by_bit(source.bit().unwrap()).unwrap().id(), source.id());
        assert_eq!(source.is_publisher(), bit(source) < 22);
        assert_eq!(source.is_hidden(), *source.id() == SourceId::bridge());
    }
}

#[test]
fn a_users_source_is_a_day_list_on_the_lowest_free_bit() {
    let mut registry = read(r#"{"id":"odd","bit":22},{"id":"other","bit":24,"precision":"day"}"#);
    let bits = ["a", "b", "a"].map(|each| bit(registry.register(&id(each)).unwrap()));
    assert_eq!(bits, [23, 25, 23]);
    let own = registry.get("a").unwrap();
    assert_eq!(own.precision(), Precision::Day);
    assert_eq!(own.kind(), Some(Kind::List));
    assert_eq!(own.datasets(), &[Dataset::Names, Dataset::Domains][..]);
    assert_eq!(own.bases(), &[][..]);
    assert_eq!(own.band().unwrap().judge(0, &[]), Some(Volume::Within));
}

#[test]
fn bits_run_out_after_41_users_sources() {
    let ids: Vec<_> = (22..=62).map(|number| format!("list-{number}")).collect();
    let mut registry = registry_of(ids.iter().map(String::as_str));
    assert_eq!(registry.register(&id("one-more")).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(bit(registry.register(&SourceId::bridge()).unwrap()), 63);
}

#[test]
fn a_taken_or_shared_bit_is_refused() {
    let mut registry =
        read(r#"{"id":"a","bit":0,"precision":"day"},{"id":"b","bit":0,"precision":"day"}"#);
    assert_eq!(
        registry.register(&id("thc-ct")).unwrap_err().to_string(),
        r#"cannot add the source thc-ct: its bit, 0, belongs to "a" in this corpus"#,
    );
    assert_eq!(registry.register(&id("b")).unwrap_err().kind(), RootFault::Sources.into());
    assert!(registry.by_bit(SourceBit::new(0).unwrap()).is_none());
}

#[test]
fn odd_rows_are_read_as_far_as_they_go_and_written_back_whole() {
    let rows = [
        r#"{"z":[1.50,1e400],"id":"later","bit":30,"precision":"day","kind":"new","band":7,"#,
        r#""datasets":["names","feed-time","more",3],"note":"a \"b\" \\ \ud800 é","#,
        r#""through":null,"fetched":"2026-05-01T00:00:00Z"},"#,
        r#"{"id":"hourly","bit":31,"precision":"hour","through":null,"fetched":null}"#,
    ];
    let spaced = rows.join("\n ").replace("[1.50,", "[ 1.50 ,\t");
    let mut registry = read(&spaced);
    assert_eq!(registry.to_layer(), layer(&rows.concat()));

    let later = registry.get("later").unwrap();
    assert_eq!(later.kind(), None);
    assert_eq!(later.band(), None);
    assert_eq!(later.datasets(), &[Dataset::Names][..]);
    assert_eq!(registry.iter().count(), 1);
    assert!(registry.register(&id("hourly")).is_err());
}

#[test]
fn whole_bounds_are_written_without_a_point() {
    let layer = registry_of(["thc-ct"]).to_layer();
    let band = r#""band":{"metric":"bytes","min":0.4,"max":4,"relative":true}"#;
    assert!(str::from_utf8(&layer).unwrap().contains(band));
}

#[test]
fn the_registry_file_is_held_to_every_rule() {
    let valid = rows(&registry_of(["a", "b"]));
    let band = |min, max| json!({"metric": "count", "min": min, "max": max, "relative": true});
    for (field, value) in [
        ("id", json!("A")),
        ("bit", json!(64)),
        ("bit", json!(null)),
        ("bit", json!(23)),
        ("bit", json!(24)),
        ("family", json!("own")),
        ("datasets", json!([])),
        ("datasets", json!(["feed-time"])),
        ("precision", json!("hour")),
        ("kind", json!("guess")),
        ("basis", json!(["guess"])),
        ("cadence", json!("P1M")),
        ("cadence", json!("PT0S")),
        ("band", band(1, 2)),
        ("band", band(-1, 2)),
        ("urls", json!(["ftp://a.example/"])),
        ("urls", json!(["https://a.example/#top"])),
        ("urls", json!(["https://hush@a.example/"])),
        ("urls", json!(["https://a.example/?Token=hush"])),
        ("retention", json!("long")),
        ("parser", json!("a")),
        ("failure_modes", json!([])),
        ("adapter", json!("")),
    ] {
        let mut rows = valid.clone();
        rows[0][field] = value;
        let error = as_file(&rows).unwrap_err();
        assert_eq!(error.kind(), RootFault::Sources.into());
        assert!(error.to_string().contains(field), "{error}");
        assert!(!error.to_string().contains("hush"), "{error}");
    }
}

#[test]
fn a_publisher_is_late_past_its_own_delay_and_down_30_hours_later() {
    let status = |id: &str, through: &str, lag: i64| {
        let registry = read(&format!(r#"{{"id":"{id}","precision":"day","through":{through}}}"#));
        registry.get(id).unwrap().status(Timestamp::EPOCH.saturating_add(lag))
    };
    let epoch = r#""2026-01-01T00:00:00Z""#;
    for (id, hours) in [("thc-ct", 30), ("whoisds", 40), ("isc-new", 150), ("oi-nrd", 2)] {
        let late = hours * 3600 + 1;
        let down = (hours + 30) * 3600 + 1;
        let found = [-1, late - 1, late, down - 1, down].map(|lag| status(id, epoch, lag));
        assert_eq!(
            found,
            [Freshness::Ok, Freshness::Ok, Freshness::Late, Freshness::Late, Freshness::Down]
        );
    }
    for (id, through) in [("local", epoch), ("dpk-bridge", epoch), ("thc-ct", "null")] {
        assert_eq!(status(id, through, i64::MAX), Freshness::Ok);
    }
}

#[test]
fn a_relative_band_follows_the_median_of_the_last_seven() {
    let band = registry_of(["oi-nrd"]).get("oi-nrd").unwrap().band().unwrap();
    assert_eq!(band.bounds(&[10, 30]), Some(10.0..=40.0));
    let accepted = [900, 900, 900, 900, 900, 900, 10, 10, 10, 10];
    let judged = [4, 5, 20, 21].map(|volume| band.judge(volume, &accepted).unwrap());
    assert_eq!(judged, [Volume::Below, Volume::Within, Volume::Within, Volume::Above]);
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn built_in_bits_are_the_published_ones() {
    let published: Value =
        serde_json::from_slice(&real_data::bytes("interop/source-bits.json")).unwrap();
    let registry = registry_of(PUBLISHERS.split(' '));
    let ours = registry.iter().map(|source| (source.id().as_str(), bit(source)));
    assert_eq!(Value::from_iter(ours), published["bits"]);
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn built_in_rows_state_the_published_facts() {
    let file = real_data::bytes("interop/sources.json");
    let published = Registry::parse_file(&file).unwrap();
    let mut ours = rows(&registry_of(published.iter().map(|source| source.id().as_str())));
    let mut stated = serde_json::from_slice::<Value>(&file).unwrap()["sources"].take();
    for (ours, stated) in
        ours.as_array_mut().unwrap().iter_mut().zip(stated.as_array_mut().unwrap())
    {
        stated["through"] = Value::Null;
        stated["fetched"] = Value::Null;
        ours["failure_modes"] = stated["failure_modes"].clone();
    }
    assert_eq!(rows(&published), stated);
    assert_eq!(ours, stated);
}
