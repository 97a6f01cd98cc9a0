//! The publisher of a file a month, `thc-rdns`.

use dpk_sources::publishers::{Publisher, Publishers, Stage};
use dpk_testkit::gzip;
use dpk_writer::MemoryStore;
use dpk_writer::live::Fetch;
use serde_json::{Value, json};

use crate::fixture::{World, time};

pub(crate) fn publish(world: &World, files: &[(&str, &str)]) {
    let listed = files.iter().map(|&(path, text)| {
        world.site.put(&format!("buckets/IP-THC-ORG/Datasets/resolve/{path}"), gzip(text));
        json!({"type": "file", "path": path, "size": text.len(), "mtime": "2026-10-03T00:00:00.000Z"})
    });
    world.site.put("api/buckets/IP-THC-ORG/Datasets/tree", Value::from_iter(listed).to_string());
}

fn names(world: &World, month: &str) -> Option<Vec<String>> {
    let query = world
        .corpus()
        .ip("192.0.2.0/24".parse().unwrap())
        .month(month.parse::<dpk::Month>().unwrap());
    Some(query.rows().ok()?.map(|row| row.unwrap().name.into()).collect())
}

#[test]
fn months_are_built_when_they_come_and_again_when_they_change() {
    let world = World::new(Publisher::ThcRdns);
    let mut files = vec![
        ("2026/9/rdns-aug.csv.gz", "192.0.2.8,aug.com\n"),
        ("2026/10/rdns-sept.csv.gz", "192.0.2.9,sept.com\n"),
        ("README.md", ""),
    ];
    publish(&world, &files);
    world.fetch("10-05T06:30").passes();
    assert_eq!(
        [names(&world, "2026-08"), names(&world, "2026-09")],
        [None, Some(vec!["sept.com".into()])]
    );
    world.site.take_log();
    world.fetch("10-06T06:30").passes();
    assert_eq!(world.asked().len(), 1);

    files[1].1 = "192.0.2.9,sept.com\n192.0.2.10,more.com\n";
    files.push(("2027/1/rdns-dec.csv.gz", "192.0.2.12,dec.com\n"));
    publish(&world, &files);
    world.fetch("12-31T06:30").passes();
    world.backfill("12-31T07:00", "08-31", "08-31").passes();
    assert_eq!(
        ["2026-08", "2026-09", "2026-12"].map(|month| names(&world, month).unwrap().len()),
        [1, 2, 1]
    );
}

#[test]
fn ranges_and_their_assembly_take_the_same_month() {
    let world = World::new(Publisher::ThcRdns);
    let scratch = &MemoryStore::default();
    publish(&world, &[("2026/10/rdns-sep.csv.gz", "1.0.0.1,low.com\n192.0.2.9,high.com\n")]);
    let publishers =
        Publishers::new().allow_extension(true).url(Publisher::ThcRdns, &world.urls[0]).unwrap();
    let run = |stage| {
        publishers
            .propose_rdns(stage, &Fetch::new().now(time("10-05T06:30")), &world.store)
            .unwrap()
            .report()
            .failures
            .len()
    };
    assert_eq!(run(Stage::Range { number: 0, count: 2, scratch }), 0);
    assert_eq!(run(Stage::Assemble { count: 2, scratch }), 1);
    assert_eq!(
        run(Stage::Range { number: 1, count: 2, scratch })
            + run(Stage::Assemble { count: 2, scratch }),
        0
    );
    assert_eq!(names(&world, "2026-09").unwrap(), ["high.com"]);
}
