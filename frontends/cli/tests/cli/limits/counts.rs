//! The limits on how many days, ranges, raw files and sources a corpus may have, and on a union.

use super::caps::assert_ends;
use super::{INGEST, run_capped};
use crate::fixture::Sandbox;

#[test]
fn a_day_a_range_or_a_raw_file_past_the_last_is_refused() {
    let sandbox = Sandbox::with_corpus();
    let files = Vec::from_iter((0..1000).map(|n| format!("f{n}")));
    for file in &files {
        sandbox.write(file, format!("{file}.com\n"));
    }
    for (rest, code, text) in [
        ("--date 2025-12-31 f0", 2, "2026-01-01"),
        ("--date 10000-01-01 f0", 2, "10000-01-01"),
        ("--source thc-rdns --month 2026-09 --ranges 60000 --range 0 f0", 2, "256"),
        (&format!("--quiet --keep-raw {}", files.join(" ")), 1, "would keep over 240 raw files"),
    ] {
        assert_ends(&run_capped(&sandbox, &format!("{INGEST} {rest}")), code, text);
    }
}

#[test]
fn a_source_past_the_last_bit_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("names", "example.com\n");
    let ingest = |n| run_capped(&sandbox, &format!("{INGEST} --source own-{n} names"));
    for n in 0..41 {
        assert_ends(&ingest(n), 0, "1 name");
    }
    assert_ends(&ingest(41), 1, "bits 22 to 62 are all taken");
}

#[test]
fn a_union_of_too_many_corpora_is_refused() {
    let sandbox = Sandbox::with_corpus();
    let line = format!("subdomains example.com{}", " --store corpus".repeat(300));
    assert_ends(&run_capped(&sandbox, &line), 1, "a union may have 255 corpora");
}
