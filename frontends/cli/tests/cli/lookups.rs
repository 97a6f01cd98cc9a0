//! `dpk name` and `dpk domain`.

use crate::fixture::{Sandbox, hosts};

#[test]
fn a_name_says_when_each_source_saw_it() {
    assert_eq!(
        Sandbox::with_corpus().query("name www.example.com cdn.example.com").ok().lines(),
        [
            "www.example.com",
            "  domain      example.com",
            "  first seen  2026-10-26",
            "  last seen   2026-10-27",
            "  source      crawl, 2026-10-26 to 2026-10-26",
            "  source      scan, 2026-10-27 to 2026-10-27",
            "cdn.example.com",
            "  domain      example.com",
            "  seen as     *.cdn.example.com only",
            "  first seen  2026-10-26",
            "  last seen   2026-10-26",
            "  source      crawl, 2026-10-26 to 2026-10-26",
        ],
    );
}

#[test]
fn a_domain_is_found_by_any_name_below_it_and_shows_its_evidence() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "a.example.co.uk\nb.example.co.uk\n");
    sandbox.ingest("--source thc-ct a.txt").ok();
    assert_eq!(
        sandbox.query("domain unseen.example.co.uk").ok().lines(),
        [
            "example.co.uk",
            "  suffix      co.uk",
            "  first seen  2026-11-01",
            "  last seen   2026-11-01",
            "  source      thc-ct, 2026-11-01 to 2026-11-01",
            "  evidence    ct-first (tier 3) from thc-ct, 2026-11-01",
            "  holds       2 names",
        ],
    );
}

#[test]
fn an_absent_name_exits_3_and_the_others_are_answered() {
    let sandbox = Sandbox::with_corpus();
    for command in ["name", "domain"] {
        let lookup = sandbox.query(&format!("{command} example.net example.com --format json"));
        lookup.exits(3).says("example.net is not in the corpus, which begins 2026-10-26");
        assert_eq!(lookup.json()["data"].as_array().unwrap().len(), 1);
        assert_eq!(lookup.json()["data"][0][command], "example.com");
    }
}

#[test]
fn a_bad_argument_stops_all_lookups() {
    let sandbox = Sandbox::with_corpus();
    for command in ["name", "domain", "subdomains"] {
        for format in ["txt", "csv", "json"] {
            let lookup = sandbox.query(&format!("{command} example.com a..com --format {format}"));
            lookup.fails(2, "\"a..com\" is not a name");
        }
    }
}

#[test]
fn a_public_suffix_is_no_domain() {
    let lookup = Sandbox::with_corpus().query("domain co.uk example.net example.com");
    assert_eq!(lookup.exits(2).says("co.uk is a public suffix").lines()[0], "example.com");
}

#[test]
fn a_bad_line_of_stdin_exits_2_and_the_others_are_answered() {
    let lookup = Sandbox::with_corpus().with_stdin(
        "name --store corpus --format ndjson -",
        "\u{feff}# names\r\na..com\r\n\r\nhttps://WWW.example.com/\r\nb..com\r\n",
    );
    lookup.exits(2).says("stdin: line 2: \"a..com\"").says("stdin: line 5");
    assert_eq!(lookup.json()["name"], "www.example.com");
}

#[test]
fn an_empty_stdin_is_an_empty_answer() {
    let sandbox = Sandbox::with_corpus();
    for command in ["name", "domain", "subdomains"] {
        assert_eq!(sandbox.query(&format!("{command} -")).ok().stdout, "");
    }
}

#[test]
fn more_names_than_one_batch_are_answered_in_order() {
    let sandbox = Sandbox::with_corpus();
    let names = format!("mail.example.com\n{}example.com\n", hosts(1 << 16));
    let lookup = sandbox.with_stdin("name --store corpus --quiet --format json -", names);
    let json = lookup.exits(3).json();
    let found = Vec::from_iter(json["data"].as_array().unwrap().iter().map(|row| &row["name"]));
    assert_eq!(found, ["mail.example.com", "example.com"]);
    assert_eq!(json["meta"]["sources_used"], serde_json::json!(["crawl", "scan"]));
}
