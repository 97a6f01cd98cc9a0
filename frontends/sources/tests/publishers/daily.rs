//! The publishers of a file a day: `thc-ct`, `whoisds` and `isc-new`.

use std::sync::atomic::{AtomicBool, Ordering};

use dpk::source::Freshness;
use dpk_sources::publishers::Publisher;
use dpk_testkit::{Delivery, Response, gzip};
use dpk_writer::Ingest;
use dpk_writer::reader::Options;
use dpk_writer::reader::blocking::Corpus;
use serde_json::json;

use crate::fixture::{World, day, time};

const LISTING: &str = "mirror/api/buckets/IP-THC-ORG/Daily-Cerstream-Dumps/tree";
const RESOLVE: &str = "mirror/buckets/IP-THC-ORG/Daily-Cerstream-Dumps/resolve";

fn thc_with_mirror() -> World {
    let mut world = World::new(Publisher::ThcCt);
    world.urls.push(world.site.url("mirror"));
    world.site.put(LISTING, "[]");
    world
}

#[test]
fn thc_goes_on_past_a_late_day_and_gives_up_on_a_missing_one() {
    let world = World::new(Publisher::ThcCt);
    world.site.put("2026-10-26.txt.gz", gzip("\u{feff}*.A.com\r\n\n192.0.2.1\na.com\n"));
    assert_eq!(world.fetch("10-27T00:20").passes(), 2);
    assert_eq!(
        world.site.take_log()[0].0.header("user-agent"),
        Some("dpk/0.1.0 (+ops@example.org)")
    );
    assert_eq!(world.fetch("10-28T05:59").passes(), 0);
    assert_eq!(world.cursor("thc-ct"), json!({"next": "2026-10-27", "open": []}));
    world.fetch("10-28T06:00").warns("2026-10-27 is overdue");
    assert_eq!(world.cursor("thc-ct"), json!({"next": "2026-10-28", "open": ["2026-10-27"]}));

    world.site.put("2026-10-27.txt.gz", gzip("b.com\nbb.com\n"));
    world.site.put("2026-10-29.txt.gz", gzip("d.com\ndd.com\n"));
    assert_eq!(world.fetch("10-30T12:00").warns("2026-10-28 was never published"), 4);
    assert_eq!(world.cursor("thc-ct"), json!({"next": "2026-10-30", "open": []}));
    assert_eq!(
        world.names(),
        ["a.com 10-26", "b.com 10-27", "bb.com 10-27", "d.com 10-29", "dd.com 10-29"]
    );
    assert_eq!(world.gaps(), [day("10-28")]);

    world.site.put("2026-10-28.txt.gz", gzip("c.com\ncc.com\n"));
    assert_eq!(world.backfill("10-30T13:00", "10-26", "10-29").passes(), 2);
    assert_eq!(world.gaps(), vec![]);
    assert_eq!(world.cursor("thc-ct")["next"], json!("2026-10-30"));
}

#[test]
fn a_source_that_stops_inside_a_merged_month_lacks_the_rest_and_is_fetched_from_there() {
    let world = World::new(Publisher::ThcCt);
    for date in ["09-01", "09-27"] {
        world.site.put(&format!("2026-{date}.txt.gz"), gzip("a.com\n"));
        assert_eq!(world.backfill("10-02T08:00", date, date).passes(), 2);
    }
    let ingest = Ingest::builder("own".parse().unwrap()).now(time("10-02T08:00"));
    let mut ingest = ingest.start(&world.store).unwrap();
    ingest.day(day("10-01")).unwrap().add("b.com").unwrap().unwrap();
    ingest.commit().unwrap();

    world.compact("10-02T09:00");
    assert_eq!(world.corpus().snapshot().root().through()[&world.id()], day("10-01").start());
    assert!(world.gaps().ends_with(&["09-26", "09-28", "09-29", "09-30"].map(day)));

    // The pack's end is within the publisher's normal delay, but the end of its data is not.
    let corpus = Corpus::open_with(&world.store, Options::new().now(time("10-01T01:00"))).unwrap();
    let end = day("09-28").start();
    let status = corpus.status().sources.into_iter().find(|it| it.id == world.id()).unwrap();
    assert_eq!((status.status, status.through), (Freshness::Down, Some(end)));
    let meta = corpus.subdomains(&"a.com".parse().unwrap()).rows().unwrap().meta();
    assert_eq!(meta.shortfalls()[0].to_string(), format!("thc-ct is down: its data ends at {end}"));
    let window = corpus.new_domains().rows().unwrap().meta().window.unwrap();
    assert_eq!(window.sources_ended[&world.id()], end);

    for date in ["09-28", "09-29", "09-30", "10-01"] {
        world.site.put(&format!("2026-{date}.txt.gz"), gzip(format!("d{date}.com\n")));
    }
    world.fetch("10-02T10:00").passes();
    assert!(world.names().contains(&"d09-28.com 09-28".into()));
}

#[test]
fn a_bad_file_stores_nothing_and_moves_no_cursor() {
    let whole = gzip("a.com\nb.com\n");
    let faults: [(Response, &str); 8] = [
        (Response::new(200).body(whole[..whole.len() - 5].to_vec()), "no whole gzip"),
        (Response::new(200).body([&whole[..], &whole].concat()), "first gzip member"),
        (Response::new(200).body("<html>"), "no whole gzip"),
        (Response::new(200).body(gzip("")), "no names"),
        (Response::new(200).body(gzip("a.com\na..com\nb..com\n")), "more than half"),
        (
            Response::new(200).body(whole.clone()).header("content-encoding", "gzip"),
            "Content-Encoding",
        ),
        (Response::new(200).body(whole.clone()).delivery(Delivery::CutAfter(20)), "cut short"),
        (Response::new(503), "503"),
    ];
    let world = World::new(Publisher::ThcCt);
    for (response, cause) in faults {
        world.site.script(move |_, _| response.clone());
        assert_eq!(world.fetch("10-27T08:00").fails(cause), 0);
        assert_eq!(world.cursor("thc-ct"), json!({"next": "2026-10-26", "open": []}));
    }
    // However long the host was down, the day is still wanted.
    world.site.behave();
    world.site.put("2026-10-26.txt.gz", whole);
    assert_eq!(world.fetch("11-20T08:00").warns("is a gap"), 2);
}

#[test]
fn a_cut_download_goes_on_unless_the_file_has_changed() {
    let world = World::new(Publisher::ThcCt);
    world.site.put("2026-10-26.txt.gz", gzip("a.com\nb.com\n"));
    world.site.script(|request, usual| match request.range() {
        Some(_) => usual.header("etag", "\"other\""),
        None => usual.delivery(Delivery::CutAfter(15)),
    });
    world.fetch("10-27T01:00").fails("changed while");
    world.site.script(|_, usual| usual.delivery(Delivery::CutAfter(15)));
    assert_eq!(world.fetch("10-27T01:00").passes(), 2);
}

#[test]
fn either_host_of_thc_stands_in_for_the_other() {
    let world = thc_with_mirror();
    let signed = world.site.url("signed?key=secret");
    let is_first = AtomicBool::new(true);
    world
        .site
        .put("page2", json!([{"type": "file", "path": "2026/11/2026-10-31.txt.gz"}]).to_string());
    world.site.put("signed", gzip("a.com\n"));
    world.site.script(move |request, usual| match &request.path[1..] {
        LISTING => usual.header("link", r#"</page2>; rel="next""#),
        path if path == format!("{RESOLVE}/2026/11/2026-10-31.txt.gz") => {
            Response::new(302).header("location", &signed)
        }
        "signed" if is_first.swap(false, Ordering::SeqCst) => Response::new(403),
        "2026-10-31.txt.gz" => Response::new(500),
        _ => usual,
    });
    let both = world.fetch("11-01T01:00");
    both.fails("500 Internal Server Error (tried 6 times); ");
    assert!(!format!("{both:?}").contains("secret"));
    assert_eq!(world.fetch("11-01T02:00").warns("the other host served"), 2);

    // A listing that fails is no proof that a day is missing.
    world.site.behave();
    world.site.remove(LISTING);
    world.fetch("11-05T00:00").fails("tree?recursive=true: it answered 404");
    assert_eq!(world.cursor("thc-ct")["next"], "2026-11-01");
    world.site.put("2026-10-20.txt.gz", gzip("b.com\n"));
    assert_eq!(world.backfill("11-05T00:00", "10-20", "10-20").warns("the other host served"), 2);
}

#[test]
fn whoisds_dates_a_list_the_day_before_its_path_and_records_it_once() {
    let world = World::new(Publisher::Whoisds);
    world.site.put_whoisds("2026-10-26", b"a.com\r\nb.com");
    world.site.put_whoisds("2026-10-27", b"");
    assert_eq!(world.fetch("10-27T08:00").passes(), 1);
    assert_eq!(world.asked(), ["/MjAyNi0xMC0yNi56aXA=/nrd 200", "/MjAyNi0xMC0yNy56aXA=/nrd 200"]);
    world.site.put_whoisds("2026-10-27", b"a.com\r\nb.com");
    assert_eq!(world.fetch("10-27T12:00").passes(), 0);
    assert_eq!(world.backfill("10-27T12:00", "10-26", "10-26").warns("nothing for 2026-10-26"), 0);
    world.site.put("MjAyNi0xMC0yNy56aXA=/nrd", "<html>");
    world.fetch("10-27T13:00").fails("Zip");
    world.site.put_whoisds("2026-10-27", b"c.com\r\nd.com");
    assert_eq!(world.fetch("10-27T15:00").passes(), 1);
    assert_eq!(
        world.feed("10-28T00:00"),
        ["a.com 10-25", "b.com 10-25", "c.com 10-26", "d.com 10-26"]
    );
}

#[test]
fn isc_is_indexed_as_soon_as_it_fills_and_an_empty_day_blocks_nothing() {
    let world = World::new(Publisher::IscNew);
    let none: [&str; 0] = [];
    world.site.put_isc("2026-10-26", &none, 0);
    assert_eq!(world.fetch("10-27T00:10").passes(), 0);
    world.site.put_isc("2026-10-26", &["a.com", "www.b.co.uk"], 0);
    assert_eq!(world.fetch("10-27T02:00").passes(), 1);
    world.site.take_log();
    assert_eq!(world.fetch("10-27T03:00").passes(), 0);
    assert_eq!(world.asked(), ["/domaindata.2026-10-26.json.gz 304"]);
    world.site.put_isc("2026-10-26", &["www.b.co.uk", "a.com"], 1);
    assert_eq!(world.fetch("10-27T04:00").passes(), 0);

    world.site.put_isc("2026-10-26", &["a.com", "c.com"], 2);
    world.site.put_isc("2026-10-27", &none, 0);
    world.site.put_isc("2026-10-28", &["d.com"], 0);
    assert_eq!(world.fetch("10-29T03:00").passes(), 2);
    assert_eq!(
        world.feed("10-29T04:00"),
        ["a.com 10-26", "b.co.uk 10-26", "c.com 10-26", "d.com 10-28"]
    );
    world.fetch("11-02T00:00").warns("2026-10-27 stayed empty");
    assert_eq!(world.cursor("isc-new")["next"], json!("2026-10-29"));
    assert_eq!(world.gaps(), vec![day("10-27")]);

    let rows = json!([{"domainname": "e.com", "firstseen": "2026-10-28"}]);
    world.site.put("domaindata.2026-10-29.json.gz", gzip(rows.to_string()));
    world.site.put_isc("2026-10-30", &["f.com"], 0);
    assert_eq!(world.fetch("11-04T00:00").fails("row 1 is of 2026-10-28, not 2026-10-29"), 1);
    assert_eq!(world.cursor("isc-new-memo")["next"], "2026-10-29");

    // The TypeScript writer takes no other fields, and would index again any day from `next` on.
    let cursor = json!({"alias": null, "blockedHour": null, "next": "2026-10-31", "review": null, "watch": []});
    assert_eq!(world.cursor("isc-new"), cursor);
}

#[test]
fn an_isc_day_that_is_always_refused_holds_later_ones_up_for_a_week_at_most() {
    let world = World::new(Publisher::IscNew);
    for n in 1..=9 {
        world.site.put_isc(&format!("2026-10-0{n}"), &[format!("d{n}.com")], 0);
    }
    world.site.script(
        |request, usual| if request.path.contains("10-02") { Response::new(403) } else { usual },
    );
    world.fetch("10-02T12:00").passes();
    world.fetch("10-09T12:00").fails("403");
    assert_eq!(world.cursor("isc-new-memo")["next"], "2026-10-02");
    world.fetch("10-10T12:00").fails("403");
    assert_eq!(world.cursor("isc-new-memo")["next"], "2026-10-06");
}

#[test]
fn thc_gets_past_many_days_that_its_mirror_refuses() {
    let world = thc_with_mirror();
    world.site.put("2026-10-01.txt.gz", gzip("a.com\n"));
    world.fetch("10-02T00:20").passes();
    world.site.script(
        |request, usual| if request.path.contains("mirror") { Response::new(401) } else { usual },
    );
    world.site.put("2026-10-14.txt.gz", gzip("b.com\n"));
    world.fetch("10-15T00:20").fails("2026-10-13: ");
    assert_eq!(world.names(), ["a.com 10-01", "b.com 10-14"]);
}

#[test]
fn an_isc_day_that_was_retracted_stays_out_when_it_is_rewritten() {
    let world = World::new(Publisher::IscNew);
    world.site.put_isc("2026-10-26", &["a.com"], 0);
    world.fetch("10-27T02:00").passes();
    let compaction = dpk_writer::Compaction::new().now(crate::fixture::time("10-27T03:00"));
    compaction.retract(world.id(), day("10-26")).run(&world.store).unwrap();
    world.site.put_isc("2026-10-26", &["a.com", "b.com"], 1);
    assert_eq!(world.fetch("10-27T04:00").passes(), 0);
    assert_eq!(world.corpus().snapshot().root().all_entries().count(), 0);
}

#[test]
fn a_download_outlasts_throttling_and_an_outage() {
    let world = World::new(Publisher::ThcCt);
    world.site.put("2026-10-26.txt.gz", gzip("a.com\nb.com\n"));
    let statuses = std::sync::Mutex::new([429, 408, 200, 503, 429, 408, 503].into_iter());
    world.site.script(move |_, usual| match statuses.lock().unwrap().next() {
        Some(200) => usual.delivery(Delivery::CutAfter(15)),
        Some(status) => Response::new(status),
        None => usual,
    });
    assert_eq!(world.fetch("10-27T01:00").passes(), 2);
}

#[test]
fn a_cursor_that_a_wrong_clock_has_put_in_the_future_comes_back() {
    let world = World::new(Publisher::ThcCt);
    world.site.put("2026-10-26.txt.gz", gzip("a.com\n"));
    world.fetch("10-27T01:00").passes();
    world.fetch("12-30T12:00").warns("2026-10-27 was never published");

    world.site.put("2026-10-27.txt.gz", gzip("b.com\n"));
    world.fetch("10-28T01:00").warns("in the future");
    assert_eq!(world.names(), ["a.com 10-26", "b.com 10-27"]);
}
