//! Queries of several stores at once.

use crate::fixture::Sandbox;

fn add(sandbox: &Sandbox, store: &str, day: &str, names: &str) {
    let line =
        format!("ingest --store {store} --psl short.dat --source {store} --date 2026-10-{day} -");
    sandbox.with_stdin(&line, names.replace(' ', "\n")).ok();
    sandbox.dpk(&format!("compact --store {store}")).ok();
}

fn two_stores() -> Sandbox {
    let sandbox = Sandbox::new();
    add(&sandbox, "ours", "20", "www.a.com vpn.a.com");
    add(&sandbox, "theirs", "30", "www.a.com mail.a.com b.com");
    sandbox
}

#[test]
fn rows_are_merged_before_any_filter() {
    let sandbox = two_stores();
    let ask = |line: &str| sandbox.dpk(&format!("{line} --store ours --store theirs"));
    assert_eq!(ask("subdomains a.com --since 7d").ok().lines(), ["mail.a.com"]);
    assert_eq!(ask("domains --source theirs --not-source ours").ok().lines(), ["b.com"]);
    assert_eq!(ask("new --since 7d").ok().lines(), ["b.com"]);
    assert!(
        ask("name www.a.com --format csv")
            .ok()
            .stdout
            .contains("2026-10-20,2026-10-30,ours theirs")
    );
    assert_eq!(ask("domain a.com --format json").ok().json()["data"][0]["names"]["count"], 3);

    let first = ask("names --limit 2 --format json").ok().json();
    assert_eq!(first["meta"]["roots"].as_array().unwrap().len(), 2);
    let rest = format!("names --cursor {}", first["meta"]["next_cursor"].as_str().unwrap());
    add(&sandbox, "theirs", "31", "zz.a.com");
    assert_eq!(ask(&rest).ok().lines(), ["www.a.com", "b.com"]);
    sandbox.dpk(&format!("{rest} --store ours")).fails(2, "the same stores");

    ask("names --root 1").fails(2, "only a time");
    ask("ip 192.0.2.1").fails(2, "one corpus at a time");
    ask("status").fails(2, "takes one --store");
}

#[test]
fn a_watch_prints_what_no_store_had() {
    let sandbox = two_stores();
    let watch = || sandbox.dpk("watch --once --state place --store ours --store theirs");
    assert_eq!(watch().ok().stdout, "");
    add(&sandbox, "ours", "31", "b.com c.com");
    add(&sandbox, "theirs", "31", "c.com d.com");
    assert_eq!(watch().ok().lines(), ["c.com", "d.com"]);
    add(&sandbox, "ours", "25", "d.com");
    assert_eq!(watch().ok().stdout, "");
    sandbox.dpk("watch --once --state place --store ours").fails(2, "a new --state");
}

#[test]
fn a_watch_prints_what_another_store_no_longer_hides() {
    let kinds = [
        ("registrable", ["b.com", "pages.org"]),
        ("site", ["b.com", "me.pages.org"]),
        ("fqdn", ["www.b.com", "www.me.pages.org"]),
    ];
    let removals = ["retract --source ours --date 2026-10-25", "rollback 2"];
    for (removal, is_compacted) in [(removals[0], true), (removals[0], false), (removals[1], true)]
    {
        let sandbox = Sandbox::new();
        add(&sandbox, "ours", "20", "old.com");
        add(&sandbox, "theirs", "21", "given.com");
        sandbox.write("wrong.txt", "www.b.com\nwww.me.pages.org\nold.com\ngiven.com\ngone.com\n");
        sandbox.dpk("ingest --store ours --source ours --date 2026-10-25 wrong.txt").ok();
        if is_compacted {
            sandbox.dpk("compact --store ours").ok();
        }
        add(&sandbox, "theirs", "30", "www.b.com www.me.pages.org old.com");
        let watch_all = "watch --once --store ours --store theirs";
        let watch = |kind: &str| {
            sandbox.dpk(&format!("{watch_all} --source theirs --kind {kind} --state {kind}"))
        };
        let watch_any_source = || sandbox.dpk(&format!("{watch_all} --state any"));
        watch_any_source().ok();
        for (kind, _) in kinds {
            watch(kind).ok();
        }

        sandbox.dpk(&format!("{removal} --store ours")).ok();
        for (kind, uncovered) in kinds {
            assert_eq!(watch(kind).ok().lines(), uncovered, "{kind}, {removal}");
            assert_eq!(watch(kind).ok().stdout, "");
        }
        // A name that the first store's feed has given already is not repeated.
        let expected: &[&str] = if is_compacted { &[] } else { &["b.com", "pages.org"] };
        assert_eq!(watch_any_source().ok().lines(), expected, "{removal}");
    }
}
