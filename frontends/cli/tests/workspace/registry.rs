//! Commands on a stand-in for GHCR: credentials, the disk cache, and a registry that fails.

use std::fs;
use std::process::Child;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use dpk_testkit::{Delivery, PASSWORD, Response, Route, StandIn, USER};
use serde_json::json;

use crate::fixture::{Run, SUBDOMAINS, Sandbox, paths_below, run};

/// Returns a corpus in a registry, and the command line that asks it for [`SUBDOMAINS`].
fn published() -> (Sandbox, StandIn, String) {
    let sandbox = Sandbox::with_corpus();
    let registry = StandIn::start();
    sandbox.logged_in(&format!("mirror --store corpus {}", registry.address())).ok();
    registry.take_log();
    let line = format!("subdomains example.com --store {}", registry.address());
    (sandbox, registry, line)
}

#[test]
fn every_command_answers_from_a_registry_as_from_a_folder() {
    let sandbox = Sandbox::with_corpus();
    let registry = StandIn::start();
    let store = format!("--store {}", registry.address());
    for day in ["crawl --date 2026-10-26 crawl.txt", "scan --date 2026-10-27 scan.txt"] {
        let ingest = sandbox.logged_in(&format!("ingest {store} --psl short.dat --source {day}"));
        ingest.ok().never_says("private");
    }
    for line in [
        "subdomains example.com --format json",
        "names --under uk --root 1",
        "name www.example.com",
        "domain example.com",
        "status",
        "verify",
        "log",
    ] {
        let there = sandbox.dpk(&format!("{line} {store}"));
        let here = sandbox.query(line);
        assert_eq!(there.ok().stdout, here.stdout, "{line}");
    }
    sandbox.logged_in(&format!("rollback 1 {store}")).ok().says("Root 3 is live");
}

#[test]
fn a_repeated_query_asks_for_the_latest_root_alone() {
    let (sandbox, registry, subdomains) = published();
    let requests = |line: &str| {
        assert!(!sandbox.dpk(line).ok().stdout.is_empty());
        registry.take_log().len()
    };
    let cold = requests(&format!("{subdomains} --no-cache"));
    requests(&format!("{subdomains} --cache-size 0"));
    requests("subdomains example.com --store corpus");
    assert!(!sandbox.path("cache").exists());

    assert_eq!([requests(&subdomains), requests(&subdomains)], [cold, 1]);
    assert_eq!(requests(&format!("{subdomains} --no-cache")), cold);
    let domain = subdomains.replace("subdomains", "domain");
    assert!(requests(&domain) > 1);
    assert!(requests(&domain) == 1);

    for path in paths_below(&sandbox.path("cache/dpk")) {
        fs::write(path, "junk!").unwrap();
    }
    assert_eq!([requests(&subdomains), requests(&subdomains)], [cold, 1]);
}

#[test]
fn processes_share_one_cache() {
    let (sandbox, _registry, subdomains) = published();
    let start = |_| sandbox.command(&format!("{subdomains} --cache-size 100KiB")).spawn().unwrap();
    for output in [(); 8].map(start).map(Child::wait_with_output) {
        assert_eq!(Run::from(output.unwrap()).ok().lines(), SUBDOMAINS);
    }
}

#[test]
fn credentials_come_from_the_environment_or_dockers_config_and_are_never_shown() {
    let (sandbox, registry, subdomains) = published();
    let host = subdomains.split('/').nth(2).unwrap();
    registry.make_private();
    let with = |variables: &[(&str, &str)]| {
        let login = [("DPK_REGISTRY_USERNAME", USER), ("GITHUB_ACTOR", USER)];
        let ran = run(sandbox.command(&subdomains).envs(login).envs(variables.iter().copied()));
        ran.never_says(PASSWORD).never_says("secret");
        ran
    };
    let password = ("DPK_REGISTRY_PASSWORD", PASSWORD);
    with(&[password]).ok();
    with(&[password, ("DPK_REGISTRY_HOST", host)]).ok();
    with(&[("DPK_REGISTRY_PASSWORD", "secret")]).fails(1, "the credentials are wrong");
    with(&[password, ("DPK_REGISTRY_HOST", "other.example")]).fails(1, "none were found");
    with(&[("GITHUB_TOKEN", PASSWORD)]).fails(1, "none were found");

    let auth = STANDARD.encode(format!("{USER}:{PASSWORD}"));
    sandbox.write("docker/config.json", json!({"auths": {host: {"auth": auth}}}).to_string());
    assert_eq!(with(&[]).ok().lines(), SUBDOMAINS);

    let in_address = subdomains.replace("://", "://me:secret@");
    sandbox.dpk(&in_address).fails(2, "must not hold credentials").never_says("secret");
}

#[test]
fn an_ingest_warns_of_each_private_package() {
    let sandbox = Sandbox::with_corpus();
    let registry = StandIn::start();
    registry.make_private();
    let line = format!("ingest --store {} --psl short.dat scan.txt", registry.address());
    let ingest = sandbox.logged_in(&line);
    for package in ["obs", "ref", "root"] {
        ingest.ok().says(&format!("warning: the package {package} is private"));
    }
}

#[test]
fn a_registry_that_fails_is_waited_for_or_named() {
    let (sandbox, registry, subdomains) = published();
    let subdomains = format!("{subdomains} --no-cache");
    registry.fail(Route::Blob, 1, |_| Response::new(429).header("retry-after", 1));
    assert_eq!(sandbox.dpk(&subdomains).ok().says("waiting 1.0 s").lines(), SUBDOMAINS);

    registry
        .fail(Route::SignedUrl, usize::MAX, |exchange| exchange.usual().delivery(Delivery::Silent));
    let hasty = sandbox.dpk(&format!("{subdomains} --timeout 0.3 --retry-for 0"));
    hasty.fails(1, "timed out after 300ms").says(&registry.address()).never_says("secret");
}
