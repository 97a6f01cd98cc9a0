//! The blocks of docs/recipes.md, run by a shell.

use std::path::Path;
use std::{env, fs};

use serde_json::Value;

use crate::fixture::{DPK, Sandbox, run};

fn cook(sandbox: &Sandbox, heading: &str) {
    let page =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/recipes.md")).unwrap();
    assert_eq!(page.matches("```sh").count(), 4, "each block needs a test");
    let section = page.split_once(&format!("## {heading}\n")).unwrap().1;
    let script = section.split("```").nth(1).unwrap().strip_prefix("sh").unwrap();
    let path =
        format!("{}:{}", Path::new(DPK).parent().unwrap().display(), env::var("PATH").unwrap());
    run(sandbox.program("sh").args(["-ec", script]).env("PATH", path).env("DPK_STORE", "corpus"))
        .ok();
}

fn add(sandbox: &Sandbox, day: &str, names: &str) {
    sandbox
        .with_stdin(&format!("ingest --store corpus --date {day} -"), names.replace(' ', "\n"))
        .ok();
    sandbox.query("compact").ok();
}

#[test]
fn monitor_a_brand() {
    let sandbox = Sandbox::new();
    add(&sandbox, "2026-10-01", "paypal-old.com");
    add(&sandbox, "2026-10-30", "paypal.com paypal.me paypa1.com groups.com");
    cook(&sandbox, "Monitor a brand");
    add(&sandbox, "2026-10-31", "ups-parcel.top paypa1.com");
    cook(&sandbox, "Monitor a brand");
    let alerts = sandbox.read("alerts.ndjson");
    let alerts = alerts.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let alerts =
        Vec::from_iter(alerts.map(|it| format!("{} {}", it["domain"], it["matched"][0]["rule"])));
    assert_eq!(alerts, [r#""paypa1.com" "paypal.com""#, r#""ups-parcel.top" "ups.com""#]);
}

#[test]
#[ignore = "needs named-checkzone"]
fn a_blocklist_passes_named_checkzone() {
    let sandbox = Sandbox::new();
    add(&sandbox, "2026-10-01", "old.com");
    add(&sandbox, "2026-10-30", "new.com -odd_.com city.gov example.org");
    cook(&sandbox, "Keep a 30-day blocklist");
    let zone = sandbox.read("nrd.zone");
    let owners = Vec::from_iter(zone.lines().filter_map(|line| line.strip_suffix(" CNAME .")));
    assert_eq!(owners, ["new.com", "*.new.com", "-odd_.com", "*.-odd_.com"]);
}

#[test]
#[ignore = "needs named-checkzone"]
fn names_of_every_length_pass_named_checkzone() {
    let sandbox = Sandbox::new();
    let name = |len: usize| format!("{}.{0}.{0}.{}.com", "a".repeat(62), "b".repeat(len - 193));
    add(&sandbox, "2026-10-30", &Vec::from_iter((210..=253).map(name)).join(" "));
    for (zone, flag, kept) in [("z".repeat(32), "", 11), ("rpz".into(), "--rpz-zone rpz", 40)] {
        let list = sandbox.query(&format!("names --under com --format rpz {flag}"));
        assert_eq!(list.ok().lines().iter().filter(|it| it.starts_with('a')).count(), kept);
        sandbox.write("db.rpz", &list.says("too long for the zone").stdout);
        run(sandbox.program("named-checkzone").args([&zone, "db.rpz"])).ok();
    }
}

#[test]
fn feed_a_recon_pipeline() {
    let sandbox = Sandbox::new();
    sandbox.write("scope.txt", "*.example.com\n");
    sandbox.write(
        "dnsx.txt",
        "a.example.com [A] [192.0.2.7]\nb.example.com [CNAME] [x.cloudapp.example.net]\n",
    );
    add(&sandbox, "2026-10-30", "a.example.com vpn.corp.example.com");
    cook(&sandbox, "Feed a recon pipeline");
    add(&sandbox, "2026-10-31", "a.example.com b.example.com c.corp.example.com");
    cook(&sandbox, "Feed a recon pipeline");
    assert_eq!(
        ["known.txt", "added.txt", "neighbours.txt", "takeover-candidates.txt"]
            .map(|it| sandbox.read(it)),
        ["a.example.com\nb.example.com\n", "b.example.com\n", "a.example.com\n", "b.example.com\n"]
    );
}

#[test]
#[ignore = "needs duckdb"]
fn load_into_duckdb() {
    let sandbox = Sandbox::new();
    add(&sandbox, "2026-10-30", "a.example.com");
    add(&sandbox, "2026-10-31", "b.example.com fresh.xyz");
    cook(&sandbox, "Load into DuckDB");
    let query = "SELECT domain, first_seen::DATE, (SELECT count(*) FROM names) FROM new_domains";
    let answer = run(sandbox.program("duckdb").args(["-csv", "-noheader", "corpus.duckdb", query]));
    assert_eq!(answer.ok().lines(), ["fresh.xyz,2026-10-31,2"]);
}
