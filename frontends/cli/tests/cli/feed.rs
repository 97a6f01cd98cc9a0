//! `dpk new`. It is noon on 1 November 2026.

use serde_json::json;

use crate::fixture::Sandbox;

/// Returns a compacted corpus with four new domains on 26 October, none on the 27th, and two on the
/// 31st.
fn compacted() -> Sandbox {
    let sandbox = Sandbox::with_corpus();
    sandbox.write("list.txt", "example.com\nfresh.xyz\n-a.example.org\n");
    sandbox.ingest("--source scan --date 2026-10-31 list.txt").ok();
    sandbox.query("new").fails(1, "`dpk compact`");
    sandbox.query("compact").ok();
    sandbox
}

#[test]
fn windows_are_typed_in_any_way() {
    let sandbox = compacted();
    for (window, rows) in [
        ("", 2),
        ("--since 6h", 0),
        ("--since 7d", 6),
        ("--since 400d", 6),
        ("--since 2026-10-27", 2),
        ("--until 2026-10-27", 4),
        ("--since 2026-10-27T05:00:00+05:45", 6),
        ("--since 2026/10/26 --until 2026-10-27", 4),
    ] {
        assert_eq!(sandbox.query(&format!("new {window}")).ok().lines().len(), rows, "{window}");
    }
    sandbox.query("new --since 1d --until 2d").fails(2, "the window is empty");
}

#[test]
fn each_filter_and_format_reaches_the_rows() {
    let sandbox = compacted();
    let new = |flags: &str| sandbox.query(&format!("new --since 30d {flags}"));
    for (flags, expected) in [
        ("--suffix .XYZ", &["fresh.xyz"][..]),
        ("--suffix uk", &[]),
        ("--suffix xyz --suffix co.uk", &["fresh.xyz", "example.co.uk"]),
        ("--under uk,xyz", &["fresh.xyz", "example.co.uk"]),
        ("--under uk", &["example.co.uk"]),
        ("--source scan --order ASC", &["example.org", "fresh.xyz"]),
        ("--source scan,crawl --limit 1", &["fresh.xyz"]),
        (
            "--kind fqdn --under example.com --until 2026-10-28 --limit 2",
            &["mail.example.com", "www.example.com"],
        ),
        ("--basis claimed", &[]),
        ("--min-confidence 10", &[]),
        ("--suspect only", &[]),
        ("--provisional only", &[]),
        ("--count --limit 2", &["2\tcom", "2\torg"]),
    ] {
        assert_eq!(new(flags).ok().lines(), expected, "{flags}");
    }
    assert_eq!(
        new("--kind names --under example.org --format csv").lines()[1],
        "'-a.example.org,2026-10-31,day,,scan,censored,single,false,"
    );
    let counts = new("--count --suffix xyz --format ndjson").ndjson();
    assert_eq!(
        counts,
        [json!({"suffix": "xyz", "new_registrable": 1, "suspect": 0, "by_source": {"scan": 1}})]
    );
    for flags in ["--suffix cmo", "--suffix xyz,cmo --count", "--suffix cmo --format csv"] {
        new(flags).fails(2, "cmo is no suffix");
    }
    sandbox.query("watch --once --state watch.json --suffix cmo").fails(2, "(see --under)");
    new("--source nobody").fails(2, "it has crawl, scan");
    new("--min-confidence 0").fails(2, "1..=10");
}

#[test]
fn a_cursor_goes_on_although_the_window_is_an_age() {
    let sandbox = compacted();
    let first = sandbox.query("new --since 7d --limit 4");
    let cursor = first.ok().stderr.split("--cursor ").nth(1).unwrap().lines().next().unwrap();
    let mut later = sandbox.command(&format!("new --store corpus --since 7d --cursor {cursor}"));
    let rest = crate::fixture::run(later.env("DPK_NOW", "2026-12-24"));
    assert_eq!(
        [first.lines(), rest.ok().lines()].concat(),
        sandbox.query("new --since 7d").lines()
    );
}

#[test]
fn the_window_ends_now_and_later_pages_keep_its_warnings() {
    let sandbox = compacted();
    let at = |now: &str, flags: &str| {
        crate::fixture::run(
            sandbox.command(&format!("new --store corpus {flags}")).env("DPK_NOW", now),
        )
    };
    assert_eq!(at("2026-10-26T12:00:00Z", "").ok().lines().len(), 4);
    let first = at("2026-11-01", "--kind fqdn --since 7d --limit 1");
    let cursor = first.ok().stderr.split("--cursor ").nth(1).unwrap().lines().next().unwrap();
    at("2028-01-01", &format!("--kind fqdn --cursor {cursor}")).ok().says("counts as new");

    at("2026-12-01", "--since 2026-10-31")
        .ok()
        .says("the corpus ends at 2026-11-01T00:00:00Z, before");
    at("2026-12-01", "--until 2026-10-01")
        .ok()
        .says("begins 2026-10-26, after the window ends")
        .never_says("counts as new");
    at("2026-11-01", "--since 3d --source crawl").ok().says("crawl has no data from 2026-10-27");
    at("2026-11-01", "--since 3d").ok().never_says("crawl");
    at("2026-11-01", "--since 7d --count --limit 1").ok().says("--limit left out 3 of 4 suffixes");
}

#[test]
fn what_could_mislead_is_said_on_stderr_and_in_the_meta() {
    let sandbox = compacted();
    sandbox.query("new --since 1h").ok().says("the corpus ends at 2026-11-01T00:00:00Z");
    sandbox
        .query("new")
        .ok()
        .says("warming")
        .never_says("censored")
        .never_says("lacks")
        .never_says("compact");

    sandbox.ingest("--source crawl --date 2026-10-29 list.txt").ok();
    let new = sandbox.query("new --since 7d --kind fqdn --format json");
    new.ok().says("has built 1 day: 2026-10-29").says("scan lacks 3 days: 2026-10-28..2026-10-30");
    new.never_says("certificates").says("all that was seen on that day counts as new");
    let meta = &new.json()["meta"];
    assert_eq!(meta["unbuilt_days"], json!(["2026-10-29"]));
    assert_eq!(meta["gaps"]["crawl"], json!(["2026-10-27", "2026-10-28"]));
    assert_eq!(meta["confidence"], json!("warming"));
    assert_eq!(meta["suspect_hidden"], json!(0));
}

#[test]
fn quiet_hides_only_the_warnings_of_a_whole_answer() {
    let sandbox = compacted();
    assert_eq!(sandbox.query("-q new").ok().stderr, "");
    sandbox.query("-q new --since 1h").ok().says("the corpus ends at");
    sandbox.query("-q new --until 2026-10-01").ok().says("after the window ends");
    sandbox.query("-q new --since 3d --source crawl").ok().says("crawl has no data");

    sandbox.ingest("--source crawl --date 2026-10-29 list.txt").ok();
    let new = sandbox.query("-q new --since 7d");
    new.ok().says("has built 1 day").says("scan lacks 3 days");
    new.never_says("warming").never_says("counts as new");
    let watch = sandbox.query("-q watch --once --state state.json --since 7d");
    watch.ok().says("has built 1 day").says("scan lacks 3 days");
}

#[test]
fn a_watch_warns_of_each_gap_once() {
    let sandbox = compacted();
    sandbox.query("-q watch --once --state state.json").ok().never_says("lacks");
    sandbox.ingest("--source crawl --date 2026-10-29 list.txt").ok();
    let watch = sandbox.query("-q watch --once --state state.json");
    watch.ok().says("crawl lacks").never_says("scan lacks");
}

#[test]
fn a_window_of_names_is_warned_of_as_a_feed_s_is() {
    let sandbox = compacted();
    sandbox.query("-q names --since 1h").ok().says("the corpus ends at");
    sandbox.query("-q domains --since 1h --basis last").ok().says("the corpus ends at");
    sandbox.query("-q subdomains example.com --since 7d").ok().says("scan lacks 3 days");
    sandbox.query("names").ok().never_says("lacks");
}

#[test]
fn a_publisher_is_warned_of_only_where_it_bears_on_the_answer() {
    let sandbox = compacted();
    sandbox.write("certificates.txt", "renewed.example.com\n");
    sandbox.ingest("--source thc-ct --date 2026-10-26 certificates.txt").ok();
    sandbox.query("compact").ok();

    let covered = sandbox.query("new --kind fqdn --since 2026-10-26 --until 2026-10-27");
    covered.ok().says("before 2027-05-14 are censored").never_says("thc-ct is");
    let later = sandbox.query("new --kind fqdn");
    later.ok().says("thc-ct is down").never_says("certificates");

    sandbox.query("names --until 2026-10-27").ok().never_says("thc-ct is");
    sandbox.query("names --until 2026-10-27 --basis last").ok().says("thc-ct is down");
}
