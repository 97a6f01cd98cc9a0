//! How a release is frozen. Those that were frozen before keep their own steps.

pub(super) const FILES: [(&str, &str); 9] = [
    ("lists/watched.txt", "shop-help.test\nwatched.shop.test\n"),
    (
        "list.dat",
        "// ===BEGIN ICANN DOMAINS===\ngov\ntest\nco.test\n// ===END ICANN DOMAINS===\n\
         // ===BEGIN PRIVATE DOMAINS===\npages.test\n// ===END PRIVATE DOMAINS===\n",
    ),
    ("lists/2026-01-01.txt", "shop.test\nwww.shop.test\n*.api.shop.test\nme.pages.test\n"),
    ("lists/2027-01-15.txt", "www.shop.test\nmail.shop.test\nbank.co.test\n"),
    ("lists/2027-02-02.txt", "vpn.shop.test\nsh0p-login.test\nweekly.test\n"),
    ("lists/2027-02-09.txt", "www.shop.test\n_dmarc.shop.test\nfresh.test\n"),
    ("lists/late.txt", "weekly.test\nold.shop.test\n"),
    (
        "lists/rdns.csv",
        "192.0.2.1,www.shop.test\n192.0.2.9,bank.co.test\n2001:db8::1,six.shop.test\n",
    ),
    (
        "lists/cnames.zone",
        "www.shop.test. CNAME shop.cdn.test.\nbank.co.test. CNAME edge.cdn.test.\n",
    ),
];

/// These commands leave every tier, dataset and package, three kinds of cursor, three kinds of watch
/// and an export. The store `trimmed` has a late list, a retraction, and has had its garbage collected.
/// The store `held` has a quarantined day.
pub(super) const STORE: &str = "
    2027-02-09T12:00:00Z
    ingest --psl list.dat --source scan --keep-raw --date from-name lists/2026-01-01.txt lists/2027-01-15.txt
    ingest --source scan --date from-name lists/2027-02-02.txt lists/2027-02-09.txt
    ingest --source thc-rdns --month 2027-01 lists/rdns.csv
    ingest --source resolver --month 2027-01 --input dns lists/cnames.zone
    fetch --source dotgov --url $SITE/zone-1.csv
    ingest --store outside --psl list.dat --source outsider --date 2027-02-09 lists/late.txt
    export --store outside --key synthetic.key export

    2027-02-10T12:00:00Z
    fetch --source dotgov --url $SITE/zone-2.csv
    fetch --source thc-ct --url $SITE/
    fetch --source whoisds --url $SITE/ --from 2027-02-09
    fetch --source oi-nrd --url $BROKER
    compact
    fetch --source coverage
    watch --once --state watch.state
    watch --once --state rules.state --like shop --suffix test

    2027-02-10T12:10:00Z
    ingest --store trimmed --psl list.dat --source own --date from-name lists/2027-01-15.txt lists/2027-02-02.txt lists/2027-02-09.txt
    compact --store trimmed
    ingest --store trimmed --source late --date 2027-02-01 lists/late.txt
    compact --store trimmed
    retract --store trimmed --source own --date 2027-02-09
    compact --store trimmed
    ingest --store held --psl list.dat --source own --date from-name lists/2027-02-02.txt
    fetch --store held --source whoisds --url $SITE/ --from 2027-02-08 --to 2027-02-09
    compact --store held

    2027-02-10T12:20:00Z
    gc --store trimmed --keep 0
    watch --once --state union.state --store corpus --store trimmed shop.test
";

/// The output of a step with `--format` is kept. `$CURSOR` is that of the step before.
pub(super) const ASK: &str = "
    2027-02-10T12:30:00Z
    verify
    status --format json
    log --format ndjson
    subdomains shop.test --format json
    subdomains shop.test --root 1 --format txt
    subdomains shop.test --limit 2 --format json
    subdomains shop.test --cursor $CURSOR --format txt
    names --under test --since 2027-01-01 --format ndjson
    name www.shop.test me.pages.test absent.test --format ndjson
    domain www.fresh.test town.gov bank.co.test --format ndjson
    new --since 2026-01-01 --suspect include --format json
    new --since 2026-01-01 --limit 3 --format json
    new --since 2026-01-01 --cursor $CURSOR --format txt
    new --since 2026-01-01 --kind fqdn --order asc --format ndjson
    new --since 2026-01-01 --count --format ndjson
    new --since 2026-01-01 --like shop --format ndjson
    ip 192.0.2.0/24 --format ndjson
    ip 2001:db8::1 --format ndjson
    cnames --below cdn.test --format ndjson
    dump --format ndjson
    new --since 2026-01-01 --kind site --limit 2 --format json
    new --since 2026-01-01 --kind site --cursor $CURSOR --format txt
    names --store corpus --store trimmed --gone-since 2027-02-05 --limit 2 --format json
    names --store corpus --store trimmed --gone-since 2027-02-05 --cursor $CURSOR --format txt
    verify --store trimmed
    log --store trimmed --format ndjson
    new --store trimmed --since 2026-01-01 --suspect include --format ndjson
    status --store held --format json
    new --store held --since 2027-02-08 --format json
    mirror copy
    verify --store copy

    2027-02-10T14:00:00Z
    fetch --source dotgov --url $SITE/zone-3.csv
    fetch --source thc-ct --url $SITE/
    fetch --source oi-nrd --url $BROKER
    pull --publisher $KEY --source outsider --url $SITE/export/
    ingest --source scan --date 2026-12-31 lists/late.txt
    compact
    watch --once --state watch.state --format txt
    ingest --source scan --date 2027-02-09 lists/watched.txt
    compact
    watch --once --state rules.state --like shop --suffix test --format txt
    ingest --store trimmed --source late --date 2027-01-20 lists/2026-01-01.txt
    compact --store trimmed
    watch --once --state union.state --store corpus --store trimmed shop.test --format txt
    retract --store trimmed --source own --date 2027-01-15
    compact --store trimmed
    gc --store trimmed --keep 0
    verify --store trimmed
    new --store trimmed --since 2026-01-01 --suspect include --format ndjson
    new --since 2026-01-01 --suspect include --format ndjson
    release --store held --source whoisds --date 2027-02-09
    compact --store held
    new --store held --since 2027-02-08 --format ndjson
    retract --source scan --date 2027-01-15
    names --under test --format ndjson
    verify
    rollback 1
    subdomains shop.test --format txt
";

/// Returns each command of `script`, with the last time above it.
pub(super) fn steps(script: &str) -> impl Iterator<Item = (&str, &str)> {
    script.split("\n\n").flat_map(|group| {
        let mut lines = group.trim().lines().map(str::trim);
        let now = lines.next().unwrap();
        lines.map(move |line| (now, line))
    })
}
