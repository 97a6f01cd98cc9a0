//! A byte that chooses a query, and a cursor from its window on. Under the fuzzer, any check passes.

use std::hint::black_box;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use dpk::{ErrorKind, Name, Result, Timestamp};
use dpk_reader::{Cursor, Order, Paging};

use crate::fixtures::CORPUS;

const QUERIES: u8 = 7;
/// Their cursors carry a month, and one that the corpus lacks is answered as if it had been asked for.
const PAIRS: [u8; 2] = [1, 2];
/// Its version and its root.
const START_LEN: usize = 33;

fn next_cursor(query: u8, cursor: Option<Cursor>) -> Result<Option<Cursor>> {
    let paging = Paging::limit(1).cursor(cursor);
    let test = Name::parse("test").unwrap();
    let meta = match query % QUERIES {
        0 => CORPUS.names_under(&test).page(paging)?.meta,
        1 => CORPUS.ip("192.0.2.0/24".parse::<dpk::Network>()?).page(paging)?.meta,
        2 => CORPUS.cnames_below(&test).page(paging)?.meta,
        3 => CORPUS.new_domains().since(Timestamp::EPOCH).page(paging)?.meta,
        4 => {
            CORPUS
                .new_domains()
                .since(Timestamp::EPOCH)
                .order(Order::OldestFirst)
                .page(paging)?
                .meta
        }
        5 => CORPUS.new_domains().since(Timestamp::EPOCH).suffix(&test).page(paging)?.meta,
        _ => {
            CORPUS
                .new_names()
                .since(Timestamp::EPOCH)
                .under(&"shop.test".parse()?)
                .page(paging)?
                .meta
        }
    };
    Ok(meta.next_cursor)
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let seed = |query| {
        let cursor = next_cursor(query, None).unwrap().unwrap().to_string();
        [&[query], &URL_SAFE_NO_PAD.decode(cursor).unwrap()[START_LEN..]].concat()
    };
    (0..QUERIES).map(seed).collect()
}

pub(crate) fn check(input: &[u8]) -> bool {
    black_box(String::from_utf8_lossy(input).parse::<Cursor>().ok());
    let Some((&query, rest)) = input.split_first() else { return false };
    let text =
        URL_SAFE_NO_PAD.encode([&[1], &CORPUS.digest().sha256().as_bytes()[..], rest].concat());
    let Ok(cursor) = text.parse::<Cursor>() else { return false };
    assert_eq!(cursor.to_string(), text);
    match next_cursor(query, Some(cursor.clone())) {
        Ok(next) => assert_ne!(next, Some(cursor), "a cursor advances"),
        Err(error) => {
            let lacks_month =
                error.kind() == ErrorKind::NotFound && PAIRS.contains(&(query % QUERIES));
            assert!(lacks_month || error.kind() == ErrorKind::InvalidArgument, "{error}");
            return false;
        }
    }
    true
}

#[test]
fn a_cursor_of_a_month_that_the_corpus_lacks_is_refused() {
    let mut input = seeds().swap_remove(PAIRS[0].into());
    assert!(check(&input));
    // The window now starts in the first month of all.
    input[1..9].fill(0);
    assert!(!check(&input));
}
