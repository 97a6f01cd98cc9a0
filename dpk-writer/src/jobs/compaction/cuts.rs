//! Cutting the keys of some packs into ranges of about equal size.

use alloc::vec::Vec;

use dpk::{KeyRange, Result};
use dpk_reader::blocking::wait;
use dpk_reader::pack::{Pack, PackSource};

use crate::portable::plan::in_order;

/// `range` in at most as many parts as `count` says, given about how many records `packs` have in it.
pub(super) fn cut(
    packs: &[Pack<impl PackSource>],
    range: &KeyRange,
    count: impl FnOnce(u64) -> u64,
) -> Result<Vec<KeyRange>> {
    let mut landmarks =
        wait(in_order(packs.iter().map(|it| it.landmarks(range)).collect()))?.concat();
    landmarks.sort_unstable();
    let records =
        |marks: &[(Vec<u8>, u64)]| marks.iter().map(|it| it.1).fold(0, u64::saturating_add);
    let total = u128::from(records(&landmarks));
    let count = u128::from(count(records(&landmarks)));

    let mut ranges = Vec::new();
    let mut rest = range.clone();
    let mut before = 0;
    for together in landmarks.chunk_by(|a, b| a.0 == b.0) {
        let key = &together[0].0;
        let number = ranges.len() as u128 + 1;
        if number < count && before > 0 && before * count >= total * number {
            ranges.push(KeyRange::new(..key.clone()).within(&rest));
            rest = rest.starting_at(key);
        }
        before += u128::from(records(together));
    }
    ranges.push(rest);
    Ok(ranges)
}
