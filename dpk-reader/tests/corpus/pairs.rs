//! Queries on random address and CNAME records give what a set of those records does.

use std::collections::BTreeSet;
use std::net::IpAddr;

use dpk::store::Store;
use dpk::{Name, Network, Result};
use dpk_fixtures::Random;
use dpk_fixtures::corpus::pairs::{fill, september};
use dpk_fixtures::corpus::{audit, name, open};
use dpk_reader::Paging;
use dpk_reader::answer::PairRow;
use dpk_reader::blocking::PairQuery;
use dpk_writer::MemoryStore;

/// These addresses lie at the edges of networks, and their bytes include those of `.`, `/` and
/// zero.
const ADDRESSES: [&str; 10] = [
    "0.0.0.0",
    "1.0.0.255",
    "1.0.1.0",
    "46.47.0.46",
    "255.255.255.255",
    "::",
    "::ffff:1.0.1.0",
    "100:100::",
    "2001:db8::ffff",
    "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff",
];
const NAMES: [&str; 6] = ["a.com", "a-b.com", "ab.com", "x.a.com", "y.x.a.com", "a.org"];

fn is_under(name: &Name, parent: &Name) -> bool {
    format!(".{name}").ends_with(&format!(".{parent}"))
}

/// Returns the rows of `query`, and asserts that its pages give the same.
fn rows<R: PairRow + PartialEq>(query: &PairQuery<impl Store, R>, limit: usize) -> Result<Vec<R>> {
    let all = query.rows()?.collect::<Result<Vec<_>>>()?;
    let mut paged = Vec::new();
    let mut cursor = None;
    loop {
        let page = query.page(Paging::limit(limit).block_budget(1).cursor(cursor))?;
        paged.extend(page.data);
        cursor = page.meta.next_cursor;
        if cursor.is_none() {
            assert_eq!(paged, all);
            return Ok(all);
        }
    }
}

#[test]
fn queries_give_what_a_set_does() -> Result<()> {
    for seed in 0..20 {
        let store = MemoryStore::default();
        let mut random = Random(seed);
        let mut addresses = BTreeSet::new();
        let mut aliases = BTreeSet::new();
        for _ in 0..3 {
            let mut records = Vec::new();
            for _ in 0..12 {
                let owner = name(random.pick(&NAMES));
                let target = name(random.pick(&NAMES));
                let address: IpAddr = random.pick(&ADDRESSES).parse().unwrap();
                records.extend([format!("{owner} {address}"), format!("{owner} {target}")]);
                addresses.insert((address, owner.key(), owner.clone()));
                aliases.insert((target.key(), owner.key(), target, owner));
            }
            fill(september(random.pick(&["mine", "thc-rdns"])), &store, &records)?.commit()?;
        }
        audit(&store)?;

        let corpus = open(&store)?;
        for _ in 0..10 {
            let address = random.pick(&ADDRESSES).parse::<IpAddr>().unwrap();
            let limit = 1 + random.below(4);
            let network = Network::new(address, random.pick(&[0, 7, 23, 24, 32, 112]))
                .unwrap_or(address.into());
            let parents = Vec::from_iter((0..random.below(3)).map(|_| name(random.pick(&NAMES))));
            let is_wanted = |owner: &Name| {
                parents.is_empty() || parents.iter().any(|parent| is_under(owner, parent))
            };
            let bits = |address: IpAddr| match address {
                IpAddr::V4(address) => format!("4{:032b}", address.to_bits()),
                IpAddr::V6(address) => format!("6{:0128b}", address.to_bits()),
            };
            let is_inside =
                |other: IpAddr| bits(other).starts_with(&bits(address)[..=network.prefix().into()]);
            let found = rows(&parents.iter().fold(corpus.ip(network), PairQuery::under), limit)?;
            let expected = addresses.iter().map(|(address, _, owner)| (*address, owner));
            let expected =
                expected.filter(|(address, owner)| is_inside(*address) && is_wanted(owner));
            let found = found.iter().map(|row| (row.address, &row.name));
            assert!(found.eq(expected), "seed {seed}: {network}");

            let target = name(random.pick(&NAMES));
            for (query, below) in
                [(corpus.cnames(&target), false), (corpus.cnames_below(&target), true)]
            {
                let found = rows(&parents.iter().fold(query, PairQuery::under), limit)?;
                let is_target =
                    |other: &Name| *other == target || below && is_under(other, &target);
                let expected = aliases.iter().map(|(_, _, target, owner)| (target, owner));
                let expected =
                    expected.filter(|(target, owner)| is_target(target) && is_wanted(owner));
                let found = found.iter().map(|row| (&row.target, &row.name));
                assert!(found.eq(expected), "seed {seed}: {target}");
            }
        }
    }
    Ok(())
}
