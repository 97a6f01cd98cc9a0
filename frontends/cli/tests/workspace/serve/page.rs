//! The search page in Chromium, from `dpk serve` and from the Worker. The tests are in `e2e/page`.

use std::process::Command;

use dpk_testkit::{E2E, StandIn, Workerd};

use super::{big_list, serve_folder, worker};
use crate::fixture::{Sandbox, run};

/// Builds a compacted corpus in `store` with look-alikes, a source that is down, and reverse DNS.
fn fill(store: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("short.dat", sandbox.read("short.dat").replace("co.uk", "com\nnet\norg\nco.uk"));
    let filler = String::from_iter((0..40).map(|n| format!("new{n}.org\n")));
    let look_alikes = "parce1co.org\nparcelco-login.net\nmünchen-shop.net\nmail-163.net\n";
    let many = String::from_iter((0..60).map(|n| format!("shipfast-{n}.net\n")));
    let lists = [
        (
            "--source crawl --date 2026-10-26",
            "www.example.com\nexample.com\n*.cdn.example.com\nshop.example.co.uk\n".into(),
        ),
        ("--source whoisds --date 2026-10-26", "parcelco.com\nparcleco.net\n".into()),
        ("--source scan --date 2026-10-27", "www.example.com\nmail.example.com\nexample.org\n".into()),
        ("--source scan --date 2026-10-31", big_list(3000) + &filler + look_alikes + &many),
        (
            "--source thc-rdns --month 2026-10",
            "192.0.2.1,www.example.com\n192.0.2.9,shop.example.co.uk\n2001:db8::1,six.example.com\n"
                .into(),
        ),
        (
            "--source scan --month 2026-10 --input dns",
            "shop.example.com. CNAME edge.cdn.invalid.\n".into(),
        ),
    ];
    for (flags, list) in lists {
        sandbox.write("input", list);
        sandbox.logged_in(&format!("ingest --store {store} --psl short.dat {flags} input")).ok();
    }
    sandbox.logged_in(&format!("compact --store {store}")).ok();
    sandbox
}

fn use_the_page(origin: &str, server: &str) {
    let run = run(Command::new("node")
        .current_dir(E2E)
        .args(["--test-reporter=spec", "page/all.js"])
        .env("DPK_ORIGIN", origin)
        .env("DPK_SCREENSHOTS", format!("{}/screenshots/{server}", env!("CARGO_TARGET_TMPDIR"))));
    let has_passed = run.code == Some(0) && !run.stdout.contains("pass 0");
    assert!(has_passed, "{}{}", run.stdout, run.stderr);
}

#[test]
#[ignore = "needs node and chromium"]
fn chromium_uses_the_page_of_dpk_serve() {
    let sandbox = fill("corpus");
    use_the_page(serve_folder(&sandbox).origin(), "serve");
}

#[test]
#[ignore = "needs workerd and chromium"]
fn chromium_uses_the_page_of_the_worker() {
    let registry = StandIn::start();
    let _sandbox = fill(&registry.address());
    use_the_page(Workerd::start(&registry.address(), &[worker::NOW]).origin(), "worker");
}
