//! `--format`, for the commands that give rows of names.

use serde_json::json;

use crate::fixture::Sandbox;

#[test]
fn csv_has_a_header_and_a_line_a_row() {
    let sandbox = Sandbox::with_corpus();
    for (query, header, row) in [
        (
            "subdomains example.com --source scan --until 2026-10-27",
            "subdomain,first_seen_on,last_seen_on,sources,wild,censored,matched",
            "www.example.com,2026-10-26,2026-10-27,crawl scan,false,true,",
        ),
        (
            "names --under cdn.example.com",
            "name,first_seen,last_seen,sources,wild,censored,matched",
            "cdn.example.com,2026-10-26,2026-10-26,crawl,true,true,",
        ),
        (
            "name me.pages.org",
            "name,first_seen,last_seen,sources,wild,censored,suffix,reg,site",
            "me.pages.org,2026-10-26,2026-10-26,crawl,false,true,org,pages.org,me.pages.org",
        ),
        (
            "domain example.com",
            "domain,first_seen,last_seen,sources,suffix,evidence,names",
            "example.com,2026-10-26,2026-10-27,crawl scan,com,,4",
        ),
    ] {
        assert_eq!(sandbox.query(&format!("{query} --format CSV")).ok().lines(), [header, row]);
    }
}

#[test]
fn json_and_ndjson_hold_the_same_rows() {
    let sandbox = Sandbox::with_corpus();
    let root = &sandbox.query("status --format json").ok().json()["meta"]["root"];
    for (query, field, expected) in [
        ("subdomains example.com", "subdomain", "cdn.example.com mail.example.com www.example.com"),
        ("names --under www.example.com", "name", "www.example.com"),
        ("name www.example.com example.com", "name", "www.example.com example.com"),
        ("domain pages.org example.com", "domain", "pages.org example.com"),
    ] {
        let document = sandbox.query(&format!("{query} --format json")).ok().json();
        let rows = sandbox.query(&format!("{query} --format ndjson")).ok().ndjson();
        assert_eq!(document["data"], json!(rows));
        let names = Vec::from_iter(rows.iter().map(|row| row[field].as_str().unwrap()));
        assert_eq!(names.join(" "), expected);

        let meta = &document["meta"];
        assert_eq!(&meta["root"], root, "{query}");
        assert_eq!(meta["as_of"], "2026-10-28T00:00:00Z", "{query}");
        assert_eq!(meta["corpus_since"], "2026-10-26", "{query}");
        assert_eq!(meta["confidence"], "warming", "{query}");
        assert_eq!(meta["sources_used"], json!(["crawl", "scan"]), "{query}");
    }
}

#[test]
fn an_empty_list_is_a_success_in_every_format() {
    let sandbox = Sandbox::with_corpus();
    let empty = |format| sandbox.query(&format!("subdomains example.net --format {format}"));
    assert_eq!(empty("txt").ok().stdout, "");
    assert_eq!(empty("ndjson").ok().stdout, "");
    assert_eq!(empty("json").ok().json()["data"], json!([]));
    assert_eq!(empty("csv").ok().lines().len(), 1);
}

#[test]
fn only_csv_guards_a_name_that_a_spreadsheet_would_run() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "-a.example.com\n");
    sandbox.ingest("a.txt").ok();
    let list = |format| sandbox.query(&format!("subdomains example.com --format {format}"));
    assert!(list("csv").ok().lines()[1].starts_with("'-a.example.com,"));
    assert_eq!(list("txt").ok().lines(), ["-a.example.com"]);
    assert_eq!(list("ndjson").ok().json()["subdomain"], "-a.example.com");
}
