//! Fuzzes the parsers of a ledger's filter and of its delta. The input's CRCs are corrected first.

use dpk::ledger::{Delta, Filter};

use crate::fixtures;

const FILTER_MAGIC: &[u8] = b"DLBF";
/// The header ends with the CRC of the body and then its own, which start at these offsets.
const FILTER_CRCS_OFFSET: usize = 28;
const DELTA_CRCS_OFFSET: usize = 24;

fn empty_filter() -> Filter {
    Filter::new(4, fixtures::now()).unwrap()
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let mut delta = Delta::new(&empty_filter());
    delta.insert(b"test.a");
    delta.insert(b"test.b");
    let mut seeds = fixtures::stored_files(b"DLB");
    seeds.push(delta.to_bytes().into());
    seeds
}

pub(crate) fn check(input: &[u8]) -> bool {
    let mut bytes = input.to_vec();
    correct_crcs(&mut bytes);

    if let Ok(mut filter) = Filter::parse(&bytes) {
        assert_eq!(filter.to_bytes(), bytes);
        filter.insert(input);
        assert!(filter.contains(input));
        let delta = Delta::new(&filter);
        assert_eq!(Delta::parse(&delta.to_bytes(), &filter).unwrap(), delta);
        return true;
    }

    let filter = empty_filter();
    let Ok(delta) = Delta::parse(&bytes, &filter) else { return false };
    assert_eq!(delta.to_bytes(), bytes);
    assert_eq!(delta.clone().rebased(&filter), delta, "an empty filter has none of its keys");
    true
}

fn correct_crcs(bytes: &mut [u8]) {
    let body_crc_at =
        if bytes.starts_with(FILTER_MAGIC) { FILTER_CRCS_OFFSET } else { DELTA_CRCS_OFFSET };
    let header_crc_at = body_crc_at + 4;
    let body_at = header_crc_at + 4;
    if bytes.len() < body_at {
        return;
    }
    let body_crc = crc32fast::hash(&bytes[body_at..]);
    bytes[body_crc_at..header_crc_at].copy_from_slice(&body_crc.to_le_bytes());
    let header_crc = crc32fast::hash(&bytes[..header_crc_at]);
    bytes[header_crc_at..body_at].copy_from_slice(&header_crc.to_le_bytes());
}
