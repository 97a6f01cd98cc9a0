//! Dividing the keys of some packs into ranges with about equal numbers of records.

use alloc::vec::Vec;

use dpk::{KeyRange, Result};
use dpk_reader::blocking::wait;
use dpk_reader::join::{READS_AT_ONCE, in_order};
use dpk_reader::pack::{Pack, PackSource};

/// Divides `range` into consecutive parts, at keys that it takes from the indexes of `packs`.
///
/// `part_count` is told about how many records the packs have in `range`, and returns how many parts
/// there should be. There may be fewer, but there is always at least one.
pub(super) fn divide(
    packs: &[Pack<impl PackSource>],
    range: &KeyRange,
    part_count: impl FnOnce(u64) -> u64,
) -> Result<Vec<KeyRange>> {
    // A landmark is a key, with about how many records its pack has from there to its next landmark.
    let reads = packs.iter().map(|pack| pack.landmarks(range)).collect();
    let mut landmarks = wait(in_order(reads, READS_AT_ONCE))?.concat();
    landmarks.sort_unstable();

    let total_records = records_in(&landmarks);
    let part_count = u128::from(part_count(total_records));
    let total_records = u128::from(total_records);

    let mut parts = Vec::new();
    let mut rest = range.clone();
    let mut records_before = 0;
    for landmarks_of_key in landmarks.chunk_by(|(a, _), (b, _)| a == b) {
        let (key, _) = &landmarks_of_key[0];
        // Part number N ends at the first key that has N shares of the records before it.
        let number = parts.len() as u128 + 1;
        let has_its_share =
            records_before > 0 && records_before * part_count >= total_records * number;
        if number < part_count && has_its_share {
            parts.push(KeyRange::new(..key.clone()).within(&rest));
            rest = rest.starting_at(key);
        }
        records_before += u128::from(records_in(landmarks_of_key));
    }
    parts.push(rest);
    Ok(parts)
}

fn records_in(landmarks: &[(Vec<u8>, u64)]) -> u64 {
    landmarks.iter().map(|(_, records)| *records).fold(0, u64::saturating_add)
}
