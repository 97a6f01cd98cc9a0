//! The hunting flags and the blocklist formats, on each list.

use serde_json::json;

use crate::fixture::Sandbox;

fn corpus() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "list.txt",
        "paypal-login.com\nlogin.paypa1.org\nwww.bank.com\nlogin.bank.com\nmybank.com\n",
    );
    sandbox.ingest("--date 2026-11-01 list.txt").ok();
    sandbox.query("compact").ok();
    sandbox
}

#[test]
fn each_list_takes_each_flag() {
    let sandbox = corpus();
    for (line, expected) in [
        ("new --match BANK", &["mybank.com", "bank.com"][..]),
        ("new --match bank --exclude bank.com", &["mybank.com"]),
        ("new --match -login --match my*", &["paypal-login.com", "mybank.com"]),
        ("new --like paypal --exclude .com", &["paypa1.org"]),
        ("new --like paypal --count", &["1\tcom", "1\torg"]),
        (
            "new --kind fqdn --match login.* --like paypal --order asc",
            &["login.bank.com", "paypal-login.com", "login.paypa1.org"],
        ),
        ("names --under com --exclude bank.com,mybank.com", &["paypal-login.com"]),
        ("subdomains bank.com --match ???.bank.com", &["www.bank.com"]),
        ("subdomains bank.com --match www --format hosts", &["0.0.0.0 www.bank.com"]),
        ("new --suffix org --format adblock", &["||paypa1.org^"]),
    ] {
        assert_eq!(sandbox.query(line).ok().lines(), expected, "{line}");
    }
    sandbox.query("new --match a|b").fails(2, "no name has '|'");
    sandbox.query("new --count --format rpz").fails(2, "no blocklist");
}

#[test]
fn json_rows_say_which_rules_matched() {
    let sandbox = corpus();
    let both =
        json!([{"rule": "PayPal", "kind": "look-alike"}, {"rule": "login", "kind": "substring"}]);
    for list in ["new --kind fqdn --under org", "names --under org", "subdomains paypa1.org"] {
        let rows =
            sandbox.query(&format!("{list} --like PayPal --match login --format ndjson")).ndjson();
        assert_eq!(rows[0]["matched"], both, "{list}");
    }
    assert!(
        sandbox.query("new --exclude org --format ndjson").ndjson()[0].get("matched").is_none()
    );
}

#[test]
fn files_are_read_as_people_save_them() {
    let sandbox = corpus();
    sandbox
        .write("rules.csv", "\u{feff}# ours\r\n\r\n  Bank ,,\r\n\"paypal\" # and theirs\r\n,,\r\n");
    sandbox.write("allowed.hosts", "0.0.0.0 BANK.com\n");
    let found = sandbox.query("new --match-file rules.csv --exclude-file allowed.hosts");
    assert_eq!(found.ok().lines(), ["paypal-login.com", "mybank.com"]);

    sandbox.write("bad.txt", "bank\n^paypal$\n");
    sandbox.query("new --like-file bad.txt").fails(1, "bad.txt: line 2");
    sandbox.write("empty.txt", "# none yet\n");
    sandbox.query("new --match-file empty.txt").fails(1, "holds no rule");
    assert_eq!(sandbox.query("new --exclude-file empty.txt").ok().lines().len(), 4);
    sandbox.write("allowed.txt", "0.0.0.0 bank.com\n");
    sandbox.query("new --exclude-file allowed.txt").fails(1, "its extension must give its format");
}

#[test]
fn a_cursor_is_bound_to_its_rules_in_any_order() {
    let sandbox = corpus();
    for list in ["new", "names --under com"] {
        let first = sandbox.query(&format!("{list} --match bank,login --limit 1"));
        let cursor = first.ok().stderr.split("--cursor ").nth(1).unwrap().lines().next().unwrap();
        let rest = sandbox.query(&format!("{list} --match login,bank --cursor {cursor}"));
        assert_eq!(
            [first.lines(), rest.ok().lines()].concat(),
            sandbox.query(&format!("{list} --match bank,login")).lines()
        );
        sandbox.query(&format!("{list} --match bank --cursor {cursor}")).fails(2, "another query");
    }
}

#[test]
fn an_rpz_leaves_out_what_it_cannot_hold_and_says_so() {
    let sandbox = Sandbox::new();
    let long = format!("{0}.{0}.{0}.{0}.com", "a".repeat(60));
    sandbox.write("list.txt", format!("{long}\nb.com\n32.1.2.0.192.rpz-ip\n"));
    sandbox.ingest("list.txt").ok();
    sandbox.query("compact").ok();
    let zone = sandbox.query("new --kind fqdn --format rpz --quiet");
    zone.ok().says(&format!("{long} is too long")).says("rpz-ip would be read as a trigger");
    assert_eq!(zone.lines()[3..], ["b.com CNAME .", "*.b.com CNAME ."]);
}
