//! `dpk status` and `dpk verify`.

use std::path::Path;

use serde_json::json;

use crate::fixture::{Sandbox, closed_pipe, hosts, run};

/// Returns a corpus whose publisher skipped three days and then fell behind.
fn with_gaps() -> Sandbox {
    let sandbox = Sandbox::new();
    let files = ["2026-10-20", "2026-10-22", "2026-10-25"];
    for file in files {
        sandbox.write(file, hosts(2));
    }
    sandbox.ingest(&format!("--source thc-ct --date from-name {}", files.join(" "))).ok();
    sandbox
}

#[test]
fn status_shows_sizes_freshness_and_gaps_in_every_format() {
    let sandbox = with_gaps();
    let status = |format| sandbox.query(&format!("status --format {format}"));

    let text = Vec::from_iter(status("txt").ok().stdout.split_whitespace()).join(" ");
    for part in [
        "number 1, made 2026-11-01T12:00:00Z",
        "names 2026-10-20 warming 3 6",
        "thc-ct down 2026-10-26T00:00:00Z names domains 3 days: 2026-10-21 2026-10-23..2026-10-24",
    ] {
        assert!(text.contains(part), "{text}");
    }

    let json = status("json").ok().json();
    assert_eq!(json["meta"]["root"].as_str().unwrap(), json["data"]["root"]);
    let json = json["data"].clone();
    assert_eq!(json["sources"][0]["gaps"], json!(["2026-10-21", "2026-10-23", "2026-10-24"]));
    assert_eq!(status("ndjson").ok().ndjson(), [json]);
    assert_eq!(
        status("csv").ok().lines(),
        [
            "id,status,through,lag_s,datasets,gaps",
            "thc-ct,down,2026-10-26T00:00:00Z,561600,names domains,2026-10-21 2026-10-23 2026-10-24",
        ],
    );
}

#[test]
fn answers_warn_of_a_source_that_is_down() {
    let sandbox = with_gaps();
    for line in ["subdomains example.com", "domain example.com"] {
        sandbox.query(line).ok().says("warning: thc-ct is down: its data ends at 2026-10-26");
    }
}

#[test]
fn verify_reports_each_pack_in_every_format() {
    let sandbox = with_gaps();
    let verify = |format| sandbox.query(&format!("verify --threads 2 --format {format}"));

    let text = verify("txt");
    assert_eq!(text.ok().says("Checked 6 packs: all sound.").lines().len(), 6);
    assert!(text.lines().iter().all(|line| line.starts_with("ok    thc-ct.202610")), "{text:?}");

    let json = verify("json").ok().json();
    assert_eq!(json["meta"]["packs"], json!(6));
    assert_eq!(json["meta"]["unsound"], json!(0));
    assert_eq!(json["data"], json!(verify("ndjson").ok().ndjson()));

    let tag = json["data"][0]["tag"].as_str().unwrap();
    assert_eq!(
        verify("csv").ok().lines()[..2],
        ["verdict,dataset,tag,records,failures", &format!("ok,names,{tag},2,")],
    );
}

/// Returns a corpus with a flipped byte in the last block of the names.
fn with_damage() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", hosts(10_000));
    sandbox.ingest("a.txt").ok();
    let files = sandbox.files("corpus").into_iter();
    let (path, mut part) = files.max_by_key(|(_, bytes)| bytes.len()).unwrap();
    assert!(part.starts_with(b"DPK1"));
    *part.iter_mut().nth_back(20).unwrap() ^= 0x10;
    sandbox.write(Path::new("corpus").join(path).to_str().unwrap(), part);
    sandbox
}

#[test]
fn verify_finds_damage_even_if_nobody_reads_its_report() {
    let sandbox = with_damage();
    let report = sandbox.query("verify --format ndjson");
    let packs = report.exits(1).says("1 of 2 packs failed").ndjson();
    assert_eq!(Vec::from_iter(packs.iter().map(|pack| pack["verdict"] == "ok")), [false, true]);
    run(sandbox.command("verify --store corpus").stdout(closed_pipe())).fails(1, "1 of 2 packs");
}

#[test]
fn damage_never_passes_for_a_short_answer() {
    let sandbox = with_damage();
    sandbox.query("subdomains example.com").exits(1).says("error: ");
    let json = sandbox.query("subdomains example.com --format json");
    assert!(serde_json::from_str::<serde_json::Value>(&json.exits(1).stdout).is_err());
}
