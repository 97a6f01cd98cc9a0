use alloc::vec::Vec;

use dpk::KeyRange;

/// All keys, in at most `count` ranges of about equal size by these
/// [landmarks](dpk_reader::pack::Pack::landmarks).
pub(super) fn cuts(mut landmarks: Vec<(Vec<u8>, u64)>, count: usize) -> Vec<KeyRange> {
    landmarks.sort_unstable();
    let total: u128 = landmarks.iter().map(|&(_, bytes)| u128::from(bytes)).sum();
    let (mut ranges, mut start, mut before) = (Vec::new(), Vec::new(), 0);
    for together in landmarks.chunk_by(|a, b| a.0 == b.0) {
        let (key, number) = (&together[0].0, ranges.len() + 1);
        if number < count && before > 0 && before * count as u128 >= total * number as u128 {
            ranges.push(KeyRange::new(core::mem::replace(&mut start, key.clone())..key.clone()));
        }
        before += together.iter().map(|&(_, bytes)| u128::from(bytes)).sum::<u128>();
    }
    ranges.push(KeyRange::new(start..));
    ranges
}
