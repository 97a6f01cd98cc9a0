//! LEB128 in its shortest form, the only one that DPK1 allows.

use alloc::vec::Vec;

/// The largest number that DPK1 stores, apart from masks of sources. It is JavaScript's largest
/// exact integer.
pub(crate) const MAX: u64 = (1 << 53) - 1;

#[inline]
pub(crate) fn put(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Takes a number of at most [`MAX`] off the front of `input`.
#[inline]
pub(crate) fn take(input: &mut &[u8]) -> Option<u64> {
    take_u64(input).filter(|&value| value <= MAX)
}

/// Takes a number of up to 64 bits off the front of `input`.
#[inline]
pub(crate) fn take_u64(input: &mut &[u8]) -> Option<u64> {
    let first = *input.split_off_first()?;
    if first < 0x80 {
        return Some(first.into());
    }
    let mut value = u64::from(first & 0x7f);
    for shift in (7..64).step_by(7) {
        let byte = *input.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            let padded = byte == 0;
            let overflows = shift == 63 && byte > 1;
            return (!padded && !overflows).then_some(value);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_round_trips() {
        for value in (0..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit]).chain([u64::MAX]) {
            let mut bytes = Vec::new();
            put(&mut bytes, value);
            let mut input = &bytes[..];
            assert_eq!(take_u64(&mut input), Some(value));
            assert!(input.is_empty());
            assert_eq!(take(&mut &bytes[..]), (value <= MAX).then_some(value));
        }
    }

    #[test]
    fn padded_cut_and_oversized_forms_are_refused() {
        let bit_64 = [0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x02];
        for mut bytes in [&[][..], &[0x80], &[0x81, 0x00], &bit_64, &[0xff; 11]] {
            assert_eq!(take_u64(&mut bytes), None);
        }
    }
}
