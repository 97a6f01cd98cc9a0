//! The lists that are compared with their last version.

use dpk_sources::publishers::Publisher;

use crate::fixture::World;

#[test]
fn cenk_gains_on_the_day_of_the_read() {
    let world = World::new(Publisher::CenkNrd);
    let path = "nrd-last-10-days.txt";
    let list = |date: &str, names: &str| {
        format!("# Last update: {date} Oct 2026 07:30:43 UTC\n# Domains: 1,000\n{names}")
    };
    world.site.put(path, list("25", "a.com\nb.com\nc.com\nd.com\n"));
    assert_eq!(world.fetch("10-26T01:00").passes(), 0);
    assert_eq!(world.fetch("10-26T02:00").passes(), 0);
    assert_eq!(world.asked(), ["/nrd-last-10-days.txt 200", "/nrd-last-10-days.txt 304"]);

    world.site.put(path, list("20", "old.com\na.com\nb.com\n"));
    world.fetch("10-26T03:00").fails("it is of 2026-10-20, and one of 2026-10-25");
    world.site.put(path, list("26", "a.com\n"));
    world.fetch("10-26T04:00").fails("shrunk from 4 names to 1");
    world.site.put(path, list("26", "B.com\nc.com\nd.com\ne.com\n한국ai.com\n"));
    assert_eq!(world.fetch("10-27T01:00").passes(), 1);
    assert_eq!(world.feed("10-28T00:00"), ["e.com 10-27", "xn--ai-ro2i723k.com 10-27"]);
    world.backfill("10-28T00:00", "10-20", "10-21").fails("no history");
}

#[test]
fn hagezi_gains_on_the_day_of_its_header_and_by_domain() {
    let world = World::new(Publisher::HageziNrd);
    world.site.put("nrd7.txt", "# Last modified: 24 Oct 2026 07:02 UTC\n#\nwww.a.com\n");
    world.fetch("10-26T01:00").passes();
    world.site.put("nrd7.txt", "# Changed: today\nb.com\n");
    world.fetch("10-26T02:00").fails("no date");
    world.site.put("nrd7.txt", "# Last modified: 25 Oct 2026 07:02 UTC\n#\nmail.a.com\nx.b.com\n");
    world.fetch("10-26T03:00").passes();
    assert_eq!(world.feed("10-27T00:00"), ["b.com 10-25"]);
}

#[test]
fn dotgov_finds_its_column_by_name_and_is_never_late_for_gaining_nothing() {
    let world = World::new(Publisher::Dotgov);
    world.site.put("current-full.csv", "Domain name,City\r\na.gov,\"x, y\"\r\n");
    assert_eq!(
        [
            world.fetch("10-25T01:00").passes(),
            world.fetch("10-25T02:00").passes(),
            world.fetch("10-26T01:00").passes()
        ],
        [1, 0, 1]
    );
    world.site.put("current-full.csv", "Site,City\r\nb.gov,x\r\n");
    world.fetch("10-26T02:00").fails("Domain name");
    world.site.put("current-full.csv", "Contact,Domain name\r\nc.gov,a.gov\r\nd.gov,B.GOV\r\n");
    world.fetch("10-26T03:00").passes();
    assert_eq!(world.feed("10-27T00:00"), ["b.gov 10-26"]);
    assert_eq!(world.domain("b.gov")["evidence"][0]["basis"], "zone");
}

#[test]
fn each_walked_zone_has_its_own_baseline_and_its_own_faults() {
    let world = World::new(Publisher::ZoneWalks);
    world.site.put("", r#"[{"name": "cars.txt", "path": "lists/cars.txt"}, {"name": "lol.txt"}]"#);
    world.site.put("cars.txt", "a.cars\n");
    world.fetch("09-01T01:00").fails("lol.txt: it answered 404");
    world.site.put("cars.txt", "a.cars\nns1.a.cars\nb.cars\nns.other.com\n");
    world.site.put("lol.txt", "a.lol\n");
    world.fetch("10-02T01:00").passes();
    world.site.take_log();
    world.fetch("10-02T02:00").passes();
    assert_eq!(world.asked(), [""; 0]);

    world.site.put("lol.txt", "a.lol\nb.lol\n");
    world.fetch("11-02T01:00").warns("1 of 2 files have not changed in 30 days");
    assert_eq!(world.feed("11-03T00:00"), ["b.cars 10-02", "b.lol 11-02"]);
}

#[test]
fn a_list_that_shrinks_after_a_quiet_month_is_refused_for_a_week() {
    let world = World::new(Publisher::CenkNrd);
    let path = "nrd-last-10-days.txt";
    let whole = "a.com\nb.com\nc.com\nd.com\n";
    let shrunk = "a.com\n";
    world.site.put(path, whole);
    world.fetch("09-01T01:00").passes();
    world.site.put(path, shrunk);
    world.fetch("10-01T01:00").fails("shrunk");
    world.site.put(path, whole);
    assert_eq!(world.fetch("10-02T01:00").passes(), 0);
    world.site.put(path, shrunk);
    world.fetch("10-10T01:00").fails("shrunk");
    world.fetch("10-17T01:00").fails("shrunk");
    world.fetch("10-18T01:00").passes();
}
