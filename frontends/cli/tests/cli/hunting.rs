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
        assert_eq!(sandbox.query(line).ok().rules(), expected, "{line}");
    }
    sandbox.query("new --match a|b").fails(2, "no name has '|'");
    sandbox.query("new --count --format rpz").fails(2, "no blocklist");
}

#[test]
fn json_rows_say_which_rules_matched() {
    let sandbox = corpus();
    let both = json!([
        {"rule": "PayPal", "kind": "look-alike", "score": 95, "in": "domain"},
        {"rule": "login", "kind": "substring", "score": 100},
    ]);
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
    sandbox.write(
        "rules.csv",
        "\u{feff}# ours\r\nKeyword\r\n\r\n  Bank ,,\r\n\"paypal\" # and theirs\r\n,,\r\n",
    );
    sandbox.write("allowed.hosts", "0.0.0.0 BANK.com\n");
    let found = sandbox.query("new --match-file rules.csv --exclude-file allowed.hosts");
    assert_eq!(found.ok().lines(), ["paypal-login.com", "mybank.com"]);

    sandbox.write("bad.txt", "bank\n^paypal$\n");
    sandbox.query("new --like-file bad.txt").fails(1, "bad.txt: line 2");
    sandbox.write("empty.txt", "# none yet\n");
    sandbox.query("new --match-file empty.txt").fails(1, "holds no rule");
    assert_eq!(sandbox.query("new --exclude-file empty.txt").ok().lines().len(), 4);
    sandbox.write("allowed.txt", "0.0.0.0 bank.com\n");
    assert_eq!(
        sandbox.query("new --match bank --exclude-file allowed.txt").lines(),
        ["mybank.com"]
    );
}

#[test]
fn exclusions_may_be_exceptions_or_globs() {
    let sandbox = corpus();
    for (file, left) in [
        ("! ours\n@@||bank.com^\n@@||mybank.com^$important\n", "paypal-login.com"),
        ("server=/bank.com/#\nlocal-zone: \"mybank.com.\" transparent\n", "paypal-login.com"),
        ("bank.com CNAME rpz-passthru.\nmybank.com CNAME rpz-passthru.\n", "paypal-login.com"),
        ("@@||bank.com^\n@@||mybank.com^$image\n*-login.com.\n", "mybank.com"),
        ("*bank.com\n", "paypal-login.com"),
        ("b?nk.com\n.paypal-login.com\n", "mybank.com"),
    ] {
        sandbox.write("allowed.txt", file);
        let names = sandbox.query("names --under com --exclude-file allowed.txt");
        assert_eq!(names.ok().never_says("warning").lines(), [left], "{file}");
    }
    let names = sandbox.query("names --under com --exclude w*.bank.com,*-*");
    assert_eq!(names.ok().lines(), ["login.bank.com", "mybank.com"]);
}

#[test]
fn a_heading_is_no_brand() {
    let sandbox = Sandbox::new();
    sandbox.write("list.txt", "acmebank-x.com\nbrand-new.com\nowner-x.com\nname-x.com\n");
    sandbox.ingest("list.txt").ok();
    for (name, file) in [
        ("brands.csv", "brand\nacmebank\n"),
        ("brands.txt", "Brands\r\nacmebank\r\n"),
        ("brands.csv", "Name\nacmebank\n"),
        ("brands.csv", "Our brand list;\n;\nOwner;Brand name\nowner;acmebank\n"),
    ] {
        sandbox.write(name, file);
        let found = sandbox.query(&format!("names --under com --like-file {name}"));
        assert_eq!(found.ok().says("read the column").lines(), ["acmebank-x.com"], "{file}");
    }
    sandbox.write("words.txt", "name\nbrand\n");
    let found = sandbox.query("names --under com --match-file words.txt");
    assert_eq!(found.ok().lines(), ["brand-new.com", "name-x.com"]);
}

#[test]
fn a_table_with_an_unknown_heading_is_refused() {
    let sandbox = corpus();
    for table in ["Bank\npaypal\n", "# ours\nBank;Owner\npaypal;me\n", "Marke (DE)\npaypal\n"] {
        sandbox.write("rules.csv", table);
        for flag in ["--like-file", "--match-file"] {
            let names = sandbox.query(&format!("names {flag} rules.csv"));
            names.fails(1, "may be a heading or a term");
        }
    }
    sandbox.write("rules.csv", "paypal.com,\n");
    let found = sandbox.query("names --under com --like-file rules.csv");
    assert_eq!(found.ok().lines(), ["paypal-login.com"]);
}

#[test]
fn a_final_dot_matches_the_end_of_a_name_or_a_label() {
    let sandbox = corpus();
    for (pattern, expected) in [
        ("*.bank.com.", &["login.bank.com", "www.bank.com"][..]),
        ("mybank.com.", &["mybank.com"]),
        ("login.", &["login.bank.com", "paypal-login.com"]),
        ("logi.", &[]),
    ] {
        assert_eq!(
            sandbox.query(&format!("names --under com --match {pattern}")).lines(),
            expected
        );
    }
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
    assert_eq!(zone.rules()[3..], ["b.com CNAME .", "*.b.com CNAME ."]);
}
