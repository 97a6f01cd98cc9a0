//! `dpk fetch`, and the workflows that call it.

mod actions;
mod days;
mod killer;
mod workflows;

use dpk_testkit::{Response, Site};

use crate::fixture::{Sandbox, gzip, run};

/// Returns a corpus, a stand-in for two publishers, and the flags that lead `dpk fetch` to it.
fn publishers() -> (Sandbox, Site, String) {
    let sandbox = Sandbox::with_corpus();
    let site = Site::start();
    site.put("2026-10-31.txt.gz", gzip("www.example.net\n"));
    site.put_isc("2026-10-31", &["example.org"], 0);
    let urls = format!("--url thc-ct={0} --url ISC-new={0}", site.url(""));
    (sandbox, site, urls)
}

#[test]
fn a_failing_source_fails_alone() {
    let (sandbox, site, urls) = publishers();
    site.script(
        |request, usual| {
            if request.path.contains("domaindata") { Response::new(403) } else { usual }
        },
    );
    let outcome = sandbox.query(&format!("fetch {urls}"));
    outcome
        .fails(1, "1 source failed: isc-new")
        .says("403 Forbidden")
        .says("thc-ct: 2 segments live, with 2 records");
    sandbox.query("name www.example.net").ok();

    site.behave();
    sandbox
        .query(&format!("fetch {urls}"))
        .ok()
        .says("isc-new: 1 segment live")
        .says("thc-ct: nothing new");
    sandbox.query(&format!("fetch {urls}")).ok().says("Root 4 stays live");
    sandbox.query("verify").ok();
}

#[test]
fn a_first_fetch_starts_a_corpus() {
    let (sandbox, site, _) = publishers();
    sandbox
        .dpk(&format!(
            "fetch --store fresh --source thc-ct --url {} --from 2026/10/31",
            site.url("")
        ))
        .ok();
    assert_eq!(sandbox.dpk("subdomains --store fresh example.net").lines(), ["www.example.net"]);
    sandbox
        .dpk("release --store fresh --source thc-ct --date yesterday")
        .fails(1, "nothing from thc-ct is quarantined");
}

#[test]
fn lanes_propose_and_one_writer_advances() {
    let (sandbox, _site, urls) = publishers();
    for source in ["thc-ct", "isc-new"] {
        sandbox.write(&format!("lanes/{source}.json"), "");
        sandbox
            .query(&format!("fetch {urls} --source {source} --propose lanes/{source}.json"))
            .ok()
            .says("stored");
    }
    sandbox.query("name www.example.net").exits(3);
    sandbox.query("fetch --advance short.dat").fails(1, "no file from `dpk fetch --propose`");
    sandbox.query("fetch --advance lanes").ok().says("Root 3 is live");
    sandbox.query("domain example.net example.org").ok();
}

#[test]
fn bad_usage_asks_no_publisher() {
    let (sandbox, site, urls) = publishers();
    let url = site.url("");
    for (rest, cause) in [
        (format!("--url {url}"), "--url needs --source"),
        (format!("--source sk-nic --url {url}"), "possible values"),
        (format!("--source isc-new --url {url} --url {url}"), "one too many"),
        (format!("{urls} --skip thc"), "not a source"),
        (format!("{urls} --source thc-ct --from 2025-12-31"), "from 2026-01-01 on"),
        (format!("{urls} --source thc-ct --from 2026-10-02 --to 2026-10-01"), "no range"),
        (format!("{urls} --source thc-ct --from 2026-11-02"), "in the future"),
        (format!("{urls} --ranges 2 --assemble"), "thc-rdns alone"),
        (format!("--url thc-rdns={url} --propose file"), "moves the root itself"),
    ] {
        sandbox.query(&format!("fetch {rest}")).fails(2, cause);
    }
    assert_eq!(site.take_log().len(), 0);
}

#[test]
fn a_check_fails_on_a_late_source_or_a_stale_root() {
    let (sandbox, _site, urls) = publishers();
    sandbox.query(&format!("fetch {urls}")).ok();
    let check = |now: &str, rest: &str| {
        run(sandbox.command(&format!("status --store corpus --check {rest}")).env("DPK_NOW", now))
    };
    check("2026-11-01T18:00:00Z", "").ok();
    check("2026-11-01T19:00:00Z", "").exits(1).says("the root is stale").never_says("thc-ct is");
    check("2026-11-02T06:00:00Z", "--max-age 2d").ok();
    check("2026-11-02T06:00:01Z", "--max-age 48h")
        .exits(1)
        .says("thc-ct is late")
        .never_says("isc-new is");
}

#[test]
fn quiet_hides_a_delay_but_not_a_loss() {
    let (sandbox, site, _) = publishers();
    let line = format!("-q fetch --store corpus --source thc-ct --url {}", site.url(""));
    let fetch = |now: &str| run(sandbox.command(&line).env("DPK_NOW", now));
    assert_eq!(fetch("2026-11-01T12:00:00Z").ok().stderr, "");
    assert_eq!(fetch("2026-11-02T12:00:00Z").ok().stderr, "");
    fetch("2026-11-03T13:00:00Z").ok().says("2026-11-01 was never published").never_says("overdue");
}
