//! The limits on the rules of a hunt.

use std::io::{self, Write};
use std::thread;

use super::caps::{USUAL, assert_ends, capped};
use super::run_capped;
use crate::fixture::{Sandbox, run};

const QUERY: &str = "subdomains --store corpus example.com";

#[test]
fn endless_rules_are_refused() {
    let sandbox = Sandbox::with_corpus();
    let (stdin, pipe) = io::pipe().unwrap();
    let mut pipe = io::BufWriter::new(pipe);
    thread::spawn(move || (0_u64..).try_for_each(|n| writeln!(pipe, "r{n}")));
    let outcome = run(capped(&sandbox, USUAL, &format!("{QUERY} --match-file -")).stdin(stdin));
    assert_ends(&outcome, 1, "stdin: it has over 100,000 rules");
}

#[test]
fn a_rule_that_is_too_long_is_refused() {
    let sandbox = Sandbox::with_corpus();
    for (flag, len, text) in [
        ("--match-file", 1_000_000, "a rule has 1 to 253 characters"),
        ("--like-file", 64, "a brand has 2 to 63 letters and digits"),
    ] {
        sandbox.write("rules", "a".repeat(len));
        assert_ends(&run_capped(&sandbox, &format!("{QUERY} {flag} rules")), 1, text);
    }
}

#[test]
fn the_most_rules_take_linear_time_though_they_share_their_text() {
    let sandbox = Sandbox::with_corpus();
    let globs = String::from_iter((1..100_000).map(|n| format!("{}?{}*.com\n", n / 316, n % 316)));
    sandbox.write("globs", globs + "w?w*.com\n");
    let outcome = run_capped(&sandbox, &format!("{QUERY} --match-file globs"));
    assert_eq!(outcome.ok().lines(), ["www.example.com"]);
}

#[test]
fn too_many_regular_expressions_or_too_large_a_one_are_refused() {
    let sandbox = Sandbox::with_corpus();
    let many = String::from_iter((0..20_000).map(|n| format!(" --regex=r{n}")));
    for (flags, text) in [
        (many.as_str(), "a hunt may have 1,000 regular expressions"),
        (" --regex=((a{1000}){1000}){1000}", "size limit"),
    ] {
        assert_ends(&run_capped(&sandbox, &format!("{QUERY}{flags}")), 1, text);
    }
}
