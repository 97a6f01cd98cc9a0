//! `dpk ingest` of pairs, `dpk ip` and `dpk cnames`.

use serde_json::json;

use crate::fixture::{Sandbox, THC, gzip, with_two_months};

#[test]
fn addresses_and_blocks_are_answered_from_the_newest_month() {
    let sandbox = with_two_months();
    for (flags, expected) in [
        ("192.0.2.9", &["a.example.com", "b.example.co.uk"][..]),
        ("192.0.2.9 --month 2026-07", &["old.example.com"]),
        ("192.0.2.9 --tld co.uk", &["b.example.co.uk"]),
        ("0.0.0.0/0 --apex-domain example.org", &["c.example.org"]),
        ("0.0.0.0/0 --tld com --apex-domain example.org,a.example.com", &["a.example.com"]),
        ("[2001:DB8::1]", &["six.example.com"]),
        ("192.0.2.10", &[]),
    ] {
        assert_eq!(sandbox.query(&format!("ip {flags}")).ok().lines(), expected, "{flags}");
    }
    sandbox.query("-q ip 192.0.2.10").ok().says("Not searched");
    sandbox.query("-q ip 192.0.2.9").ok().never_says("Not searched");
    let answer = sandbox.query("ip 192.0.2.9 --format json");
    answer.says("This is 2026-09, from thc-rdns. Not searched, but there for --month: 2026-07.");
    assert_eq!(
        answer.json()["data"][1],
        json!({"domain": "b.example.co.uk", "apex_domain": "example.co.uk", "tld": "co.uk"})
    );
    assert_eq!(answer.json()["meta"]["month"], "2026-09");
    assert_eq!(sandbox.query("ip 2001:db8::/32 --format ndjson").ndjson()[0]["ip"], "2001:db8::1");
    sandbox.query("verify").ok();

    sandbox.query("dump rdns 2026-09 -o raw.gz").ok();
    assert_eq!(std::fs::read(sandbox.path("raw.gz")).unwrap(), gzip(THC));
}

#[test]
fn a_corpus_without_the_data_says_so() {
    let sandbox = with_two_months();
    sandbox.query("ip 192.0.2.9 --month 2026-08").fails(1, "it has 2026-07, 2026-09");
    sandbox.query("cnames example.com").fails(1, "no cname-pairs dataset");
    sandbox.query("subdomains example.com").fails(1, "no names dataset");
    sandbox.query("ip 192.0.2.9/33").fails(2, "not an IP address");
    Sandbox::with_corpus().query("ip 192.0.2.9").fails(1, "no rev-pairs dataset");

    sandbox.ingest("--source thc-rdns july.csv").fails(2, "needs --month");
    sandbox.ingest("--source whoisds --month 2026-07 july.csv").fails(2, "gives no DNS records");
    sandbox.ingest("--month 2026-12 july.csv").fails(2, "to 2026-11");
}

#[test]
fn records_give_both_datasets_and_leave_the_names_alone() {
    let sandbox = Sandbox::with_corpus();
    sandbox.write(
        "db",
        "$ORIGIN example.com.\nwww A 192.0.2.1\nshop CNAME www\n*.img CNAME a.cdn.example.net.\n",
    );
    sandbox
        .ingest("--source crawl --input dns db")
        .ok()
        .says("crawl 2026-11 cname-pairs: 2 records");
    assert_eq!(sandbox.query("cnames www.example.com").ok().lines(), ["shop.example.com"]);
    assert_eq!(sandbox.query("cnames cdn.example.net").ok().stdout, "");
    assert_eq!(
        sandbox.query("cnames --below example.net --format ndjson").ndjson(),
        [json!({"domain": "img.example.com", "target": "a.cdn.example.net", "wild": true})]
    );
    sandbox.query("compact").ok();
    assert_eq!(
        sandbox.query("status --format json").json()["meta"]["as_of"],
        "2026-10-28T00:00:00Z"
    );
    sandbox.dpk("mirror --store corpus copy").ok();
    assert_eq!(sandbox.dpk("ip 192.0.2.1 --store copy").ok().lines(), ["www.example.com"]);
}
