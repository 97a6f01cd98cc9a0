//! A ledger's filter or delta, whose CRCs are made to fit.

use dpk::ledger::{Delta, Filter};

use crate::fixtures;

fn filter() -> Filter {
    Filter::new(4, fixtures::now()).unwrap()
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let mut delta = Delta::new(&filter());
    delta.insert(b"test.a");
    delta.insert(b"test.b");
    [fixtures::stored(b"DLB"), vec![delta.to_bytes().into()]].concat()
}

pub(crate) fn check(input: &[u8]) -> bool {
    let mut bytes = input.to_vec();
    let crcs = if input.starts_with(b"DLBF") { 28 } else { 24 };
    if bytes.len() >= crcs + 8 {
        let body = crc32fast::hash(&bytes[crcs + 8..]);
        bytes[crcs..][..4].copy_from_slice(&body.to_le_bytes());
        let head = crc32fast::hash(&bytes[..crcs + 4]);
        bytes[crcs + 4..][..4].copy_from_slice(&head.to_le_bytes());
    }
    if let Ok(mut filter) = Filter::parse(&bytes) {
        assert_eq!(filter.to_bytes(), bytes);
        filter.insert(input);
        assert!(filter.contains(input));
        let delta = Delta::new(&filter);
        assert_eq!(Delta::parse(&delta.to_bytes(), &filter).unwrap(), delta);
        return true;
    }
    let Ok(delta) = Delta::parse(&bytes, &filter()) else { return false };
    assert_eq!(delta.to_bytes(), bytes);
    assert_eq!(delta.clone().rebased(&filter()), delta, "an empty filter has none of its keys");
    true
}
