//! Bytes that the publishers really sent.

use std::path::PathBuf;

use dpk_sources::publishers::Publisher;
use dpk_testkit::gzip;
use dpk_testkit::kafka::{self, Codec};

use crate::fixture::{World, time};
use crate::kafka::with_broker;

fn sample(path: &str) -> Vec<u8> {
    let data = PathBuf::from(std::env::var_os("DPK_TEST_DATA").expect("DPK_TEST_DATA must be set"));
    std::fs::read(data.join("samples").join(path)).expect(path)
}

fn text(path: &str) -> String {
    String::from_utf8(sample(path)).unwrap()
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn real_daily_and_monthly_files() {
    let mut world = World::new(Publisher::ThcCt);
    world.urls.push(world.site.url(""));
    world.site.put(
        "api/buckets/IP-THC-ORG/Daily-Cerstream-Dumps/tree",
        sample("thc-ct/bucket-listing.json"),
    );
    let path = "buckets/IP-THC-ORG/Daily-Cerstream-Dumps/resolve/2026/11/2026-10-31.txt.gz";
    world.site.put(path, gzip(sample("thc-ct/2026-10-31.lines.txt")));
    assert_eq!(world.fetch("11-01T01:00").passes(), 2);

    let world = World::new(Publisher::IscNew);
    for name in ["domaindata.2026-11-26.json.gz", "domaindata.2026-11-27.json.gz"] {
        world.site.put(name, sample(&format!("isc-new/{name}")));
    }
    let outcome = world.backfill("11-27T12:00", "11-26", "11-27");
    assert_eq!(outcome.warns("nothing for 2026-11-27"), 1);
    assert_eq!(outcome.report.records, 200);

    let world = World::new(Publisher::Whoisds);
    world.site.put_whoisds("2026-10-27", &sample("whoisds/domain-names.2020.txt"));
    assert_eq!(world.backfill("10-27T15:00", "10-26", "10-26").report.records, 20);

    let world = World::new(Publisher::ThcRdns);
    crate::monthly::publish(
        &world,
        &[("2026/10/rdns-sept.csv.gz", &text("thc-rdns/rdns-sept.lines.csv"))],
    );
    assert_eq!(world.fetch("10-05T00:00").report.notes, ["2026-09 is live, with 29 pairs"]);
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn real_snapshots() {
    for (publisher, name, header, names) in [
        (Publisher::CenkNrd, "nrd-last-10-days.txt", 5, 28),
        (Publisher::HageziNrd, "nrd7.txt", 10, 24),
        (Publisher::Dotgov, "current-full.csv", 1, 14),
        (Publisher::ZoneWalks, "cars.txt", 0, 20),
    ] {
        let world = World::new(publisher);
        let file = text(&format!("{publisher}/{name}"));
        world.site.put("", r#"<a href="cars.txt">"#);
        world.site.put(name, String::from_iter(file.split_inclusive('\n').take(header + 1)));
        world.fetch("11-21T08:00").passes();
        world.site.put(name, file);
        let report = world.fetch("11-22T08:00").report;
        // One of cenk's names is a hieroglyph, which IDNA may refuse.
        let refused = report.notes.iter().filter(|note| note.contains(": 1 of")).count() as u64;
        assert_eq!(report.records + refused, names - 1, "{report:?}");
    }
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn real_tile_and_checkpoint() {
    let world = World::new(Publisher::CtLe);
    world.site.put_log_list(&[("a", "usable")]);
    world.site.put("a/checkpoint", sample("ct-tiles/checkpoint-sycamore2026h2.txt"));
    world.fetch("10-26T00:00").fails("no log serves names");
    assert!(world.asked().contains(&"/a/tile/names/x004/x088/741.p/144 404".into()));

    // The sample's times are from before 2026, so they are moved.
    let tile =
        text("ct-tiles/names-003.p-10.jsonl").replace("\"Timestamp\":1746", "\"Timestamp\":1786");
    world.site.put("a/checkpoint", "log.example\n778\n");
    world.site.put("a/tile/names/003.p/10", tile);
    world.backfill("10-26T00:00", "08-09", "08-09").warns("no names before entry 768");
    assert!(
        world.corpus().name(&"streetclub.freeddns.org".parse().unwrap()).unwrap().data.is_some()
    );
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn real_batches_and_messages() {
    for (publisher, topic, batches) in [
        (Publisher::OiNrd, "newly_registered_domain", 5),
        (Publisher::OiNrdFqdn, "newly_registered_fqdn", 2),
        (Publisher::OiNrdConfirmed, "confirmed_newly_registered_domain", 4),
    ] {
        let (world, broker) = with_broker(publisher);
        let at = |now| time(now).unix();
        broker.produce(topic, sample(&format!("zonestream/{topic}.batches.bin")).into());
        broker.produce(
            topic,
            kafka::batch(
                &Vec::from_iter(
                    text(&format!("zonestream/{topic}.jsonl"))
                        .lines()
                        .map(|line| (at("10-31T10:30"), line)),
                ),
                Codec::None,
            ),
        );
        let first = world.fetch("10-31T10:31");
        assert!(first.passes() > 0, "{first:?}");
        assert!(first.report.records == batches, "{first:?}");
        broker.produce(topic, kafka::batch(&[(at("10-31T10:40"), "{}")], Codec::None));
        assert_eq!(world.fetch("10-31T10:41").passes(), 1);
        if publisher == Publisher::OiNrd {
            let feed = world.feed("11-02T00:00");
            assert_eq!(feed.len(), 13);
            assert_eq!(feed.iter().filter(|row| row.contains("suspect")).count(), 6);
        }
    }
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn real_answers_of_three_topics_are_well_formed() {
    for (key, name) in
        [(kafka::METADATA, "metadata-v0"), (kafka::LIST_OFFSETS, "list-offsets-v1-latest")]
    {
        let (world, broker) = with_broker(Publisher::OiNrd);
        let frame = sample(&format!("zonestream/{name}.response.bin"));
        broker.script(move |asked, usual| if asked == key { frame[8..].into() } else { usual });
        // This message is given only for an answer that has been decoded.
        world.fetch("10-31T10:31").fails("not of one topic");
    }
}
