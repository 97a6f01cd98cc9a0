//! Fuzzes paging. The input is a byte that chooses a query, and then a cursor without its version and its
//! root. Under the fuzzer, the reader lets any checksum of a cursor pass.

use std::hint::black_box;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use dpk::{ErrorKind, Name, Network, Result, Timestamp};
use dpk_reader::{Cursor, Order, Paging};

use crate::fixtures::CORPUS;

const CURSOR_VERSION: u8 = 1;
/// A cursor starts with its version and the hash of its root.
const CURSOR_PREFIX_BYTES: usize = 1 + 32;

#[derive(Clone, Copy)]
enum Query {
    Names,
    Addresses,
    Cnames,
    NewDomains,
    NewDomainsOldestFirst,
    NewDomainsOfSuffix,
    NewNamesUnderDomain,
}

/// The first byte of an input is an index into this.
const QUERIES: [Query; 7] = [
    Query::Names,
    Query::Addresses,
    Query::Cnames,
    Query::NewDomains,
    Query::NewDomainsOldestFirst,
    Query::NewDomainsOfSuffix,
    Query::NewNamesUnderDomain,
];

/// Fetches the page of one row at `cursor`, and returns the cursor after it.
fn next_cursor(query: Query, cursor: Option<Cursor>) -> Result<Option<Cursor>> {
    let paging = Paging::limit(1).cursor(cursor);
    let test = Name::parse("test").unwrap();
    let new_domains = || CORPUS.new_domains().since(Timestamp::EPOCH);
    let meta = match query {
        Query::Names => CORPUS.names_under(&test).page(paging)?.meta,
        Query::Addresses => CORPUS.ip("192.0.2.0/24".parse::<Network>()?).page(paging)?.meta,
        Query::Cnames => CORPUS.cnames_below(&test).page(paging)?.meta,
        Query::NewDomains => new_domains().page(paging)?.meta,
        Query::NewDomainsOldestFirst => new_domains().order(Order::OldestFirst).page(paging)?.meta,
        Query::NewDomainsOfSuffix => new_domains().suffix(&test).page(paging)?.meta,
        Query::NewNamesUnderDomain => {
            let domain = "shop.test".parse()?;
            CORPUS.new_names().since(Timestamp::EPOCH).under(&domain).page(paging)?.meta
        }
    };
    Ok(meta.next_cursor)
}

/// The cursor after the first row of each query.
pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (choice, query) in (0_u8..).zip(QUERIES) {
        let cursor = next_cursor(query, None).unwrap().unwrap();
        let bytes = URL_SAFE_NO_PAD.decode(cursor.to_string()).unwrap();
        seeds.push([&[choice], &bytes[CURSOR_PREFIX_BYTES..]].concat());
    }
    seeds
}

pub(crate) fn check(input: &[u8]) -> bool {
    black_box(String::from_utf8_lossy(input).parse::<Cursor>().ok());

    let Some((&choice, rest)) = input.split_first() else { return false };
    let query = QUERIES[usize::from(choice) % QUERIES.len()];
    let root = CORPUS.digest().sha256();
    let text = URL_SAFE_NO_PAD.encode([&[CURSOR_VERSION], &root.as_bytes()[..], rest].concat());
    let Ok(cursor) = text.parse::<Cursor>() else { return false };
    assert_eq!(cursor.to_string(), text);

    match next_cursor(query, Some(cursor.clone())) {
        Ok(next) => {
            assert_ne!(next, Some(cursor), "a cursor advances");
            true
        }
        Err(error) => {
            // A cursor of pairs carries its month. If the corpus lacks that month, the error is the same
            // as if the query had asked for it.
            let is_of_pairs = matches!(query, Query::Addresses | Query::Cnames);
            let lacks_month = is_of_pairs && error.kind() == ErrorKind::NotFound;
            assert!(lacks_month || error.kind() == ErrorKind::InvalidArgument, "{error}");
            false
        }
    }
}

#[test]
fn a_cursor_of_a_month_that_the_corpus_lacks_is_refused() {
    let mut input = seeds().swap_remove(Query::Addresses as usize);
    assert!(check(&input));
    // The window now starts in the first month of all.
    input[1..9].fill(0);
    assert!(!check(&input));
}
