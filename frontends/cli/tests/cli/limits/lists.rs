//! The limits on names, lines and records.

use super::caps::{MIB, assert_ends};
use super::{INGEST, run_capped};
use crate::fixture::{Sandbox, gzip};

/// Each trial is a file's name, its content, the exit status and a part of the message.
fn ingest_each(flags: &str, trials: &[(&str, Vec<u8>, i32, &str)]) {
    for (name, content, code, text) in trials {
        let sandbox = Sandbox::new();
        sandbox.write(name, content);
        assert_ends(&run_capped(&sandbox, &format!("{INGEST} {flags} {name}")), *code, text);
    }
}

/// Returns `start`, then `unit` until the line is just short of too long, and then `end`.
fn full_line(start: &str, unit: &str, end: &str) -> Vec<u8> {
    [start, &unit.repeat((MIB - 100) / unit.len()), end].concat().into()
}

#[test]
fn what_is_past_a_limit_is_refused_with_its_line() {
    let line_of_512_mib = [gzip("a".repeat(MIB)).repeat(512), gzip("\na.com\n")].concat();
    let nested = ["{\"a\":\"a.com\"}\n{\"a\":", &"[".repeat(MIB / 4), &"]".repeat(MIB / 4), "}"];
    let growing_origin = "$ORIGIN a\n".repeat(100_000);
    ingest_each(
        "",
        &[
            ("bomb.gz", line_of_512_mib, 0, "line-long 1"),
            ("label", full_line("", "a", ".com"), 1, "a label of more than 63 bytes"),
            ("name", full_line("", "a.", "com"), 1, "longer than 253 bytes"),
            ("quote.csv", full_line("a.com\n\"", "bb\n", "").repeat(2), 1, "line 2: a quote is"),
            ("nested.jsonl", nested.concat().into(), 0, "line 2: it is not in the list's format"),
            ("origin.zone", growing_origin.into(), 1, "line 513: the origin is too long"),
        ],
    );
}

#[test]
fn the_longest_lines_take_linear_time() {
    let ideographs = String::from_iter(('\u{4e00}'..='\u{9fff}').cycle().take(MIB / 4)) + ".com";
    let fields = String::from_iter((0..50_000).map(|n| format!("\"k{n}\":\"a.co\",")));
    let ragged = ["a,".repeat(MIB / 4), "\na.com".repeat(999)].concat();
    ingest_each(
        "",
        &[
            ("punycode", ideographs.into(), 1, "not a valid international name"),
            ("accents", full_line("a", "\u{301}\u{316}", ".com"), 1, "not a valid international"),
            ("ragged.csv", ragged.into(), 0, "999 names kept"),
            ("wide.jsonl", format!("{{{fields}\"z\":0}}").into(), 1, "more than one field"),
        ],
    );
}

#[test]
fn a_long_owner_is_not_normalised_again_for_each_record() {
    let owner = "é".repeat(MIB / 8);
    let records = 20_000;
    let zone = format!("{owner}.com.{}", " A 192.0.2.1\n".repeat(records));
    let dnsx = format!("{owner}.com [A] [{}192.0.2.1]", "192.0.2.1,".repeat(records));
    let too_long = "longer than 253 bytes";
    ingest_each(
        "--input dns",
        &[("zone", zone.into(), 1, too_long), ("dnsx", dnsx.into(), 1, too_long)],
    );
}
