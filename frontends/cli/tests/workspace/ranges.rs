//! Compactions and ingests of pairs, in ranges that meet in a registry.

use dpk_testkit::StandIn;

use crate::fixture::{Sandbox, hosts, with_two_months};

#[test]
fn ranges_run_as_separate_processes_on_a_registry() {
    let sandbox = Sandbox::new();
    let registry = StandIn::start();
    sandbox.write("a.txt", hosts(20_000));
    sandbox.ingest("--date 2026-10-26 a.txt").ok();
    let there = |line: &str| sandbox.logged_in(&format!("{line} --store {}", registry.address()));
    sandbox.logged_in(&format!("mirror --store corpus {}", registry.address())).ok();

    let matrix = there("compact --split plan.json --range-size 40KB").ok().json();
    let jobs = matrix["include"].as_array().unwrap();
    assert!(jobs.len() >= 4, "{matrix}");
    for job in jobs {
        there("compact --plan plan.json --assemble")
            .fails(1, &format!("range {}: it has not been run", job["range"]));
        there(&format!("compact --plan plan.json --range {}", job["range"])).ok();
    }
    assert_eq!(
        there("compact --plan plan.json --assemble").ok().stdout,
        sandbox.query("compact").stdout
    );
    assert_eq!(there("status").stdout, sandbox.query("status").stdout);

    there("compact --plan plan.json --range 0 --scratch elsewhere").ok().says("is in elsewhere");
    there("compact --plan a.txt --assemble").fails(1, "a.txt: it is no plan");
    for line in ["compact --plan plan.json", "compact --range 0", "compact --range-size 1GB"] {
        there(line).fails(2, "required");
    }
}

#[test]
fn ranges_are_run_apart_and_assembled_in_a_registry() {
    let sandbox = with_two_months();
    let registry = StandIn::start();
    let store = format!("--store {}", registry.address());
    let ingest = |rest: &str| {
        sandbox.logged_in(&format!(
            "ingest {store} --psl short.dat --source thc-rdns --month 2026-09 --ranges 2 {rest}"
        ))
    };
    ingest("--range 1 sept.csv.gz").ok().says("3 pairs");
    ingest("--assemble").fails(1, "range 0 of 2: it has not been run");
    ingest("--range 0 sept.csv.gz").ok().says("1 pair");
    ingest("--assemble").ok();
    for query in ["ip 0.0.0.0/0", "ip ::/0", "dump rdns --before 2026-10-01 --source thc-rdns"] {
        assert_eq!(
            sandbox.dpk(&format!("{query} {store}")).ok().lines()[0],
            sandbox.query(query).lines()[0]
        );
    }
}
