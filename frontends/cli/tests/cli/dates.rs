//! The `--date` of an ingest.

use crate::fixture::{INGEST, Sandbox};

fn with_list() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "a.example.com\n");
    sandbox
}

#[test]
fn a_day_has_many_spellings() {
    for (option, day) in [
        ("", "2026-11-01"),
        ("--date Today", "2026-11-01"),
        ("--date yesterday", "2026-10-31"),
        ("--date 2026-01-01", "2026-01-01"),
        ("--date 2026/10/26", "2026-10-26"),
        ("--date 20261026", "2026-10-26"),
        ("--date 2026.1.5", "2026-01-05"),
        ("--date 2026-10-26T23:00:00-05:00", "2026-10-27"),
    ] {
        with_list().ingest(&format!("{option} a.txt")).ok().says(&format!("local {day} names"));
    }
}

#[test]
fn a_doubtful_or_impossible_day_is_refused_with_advice() {
    let sandbox = with_list();
    for (day, advice) in [
        ("01/02/2026", "YYYY-MM-DD"),
        ("2026-02-30", "YYYY-MM-DD"),
        ("2026/10/26x", "YYYY-MM-DD"),
        ("2025-12-31", "date an older list 2026-01-01"),
        ("2026-11-02", "in the future; days are in UTC, where today is 2026-11-01"),
    ] {
        sandbox.ingest(&format!("--date {day} a.txt")).fails(2, advice);
    }
    assert!(!sandbox.path("corpus").exists());
}

#[test]
fn from_name_dates_each_file_and_makes_one_root() {
    let sandbox = Sandbox::new();
    sandbox.write("2026-01-01/new-20261020.txt", "a.example.com\n");
    sandbox.write("2026_10_23.txt", "a.example.com\nb.example.com\n");
    sandbox
        .ingest("--date from-name 2026_10_23.txt 2026-01-01/new-20261020.txt")
        .ok()
        .says("Root 1 is live");

    assert_eq!(
        sandbox.query("subdomains example.com --format csv").ok().lines()[1..],
        [
            "a.example.com,2026-10-20,2026-10-23,local,false,true,",
            "b.example.com,2026-10-23,2026-10-23,local,false,true,",
        ],
    );
}

#[test]
fn from_name_checks_every_name_before_it_reads_a_file() {
    let sandbox = with_list();
    sandbox.write("2026-10-20.txt", "a.example.com\n");
    sandbox.write("2026-12-01.txt", "a.example.com\n");
    for (file, code, cause) in [
        ("a.txt", 1, "a.txt: its name holds no date"),
        ("2026-12-01.txt", 2, "2026-12-01.txt: 2026-12-01 is in the future"),
        ("-", 2, "stdin has no name"),
    ] {
        let line = format!("{INGEST} --date from-name 2026-10-20.txt {file}");
        sandbox.with_stdin(&line, "b.example.com\n").fails(code, cause).never_says("kept");
    }
    assert!(!sandbox.path("corpus").exists());
}
