//! How a release is frozen. Those that were frozen before keep their own steps.

pub(super) const FILES: [(&str, &str); 8] = [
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

/// These commands leave every tier, dataset and package, three kinds of cursor, a watch and an
/// export.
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
";

/// The output of a step with `--format` is kept. `$CURSOR` is that of the step before.
pub(super) const ASK: &str = "
    2027-02-10T12:00:00Z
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
    new --since 2026-01-01 --suspect include --format ndjson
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
