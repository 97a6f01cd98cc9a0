//! MurmurHash3 x86_128 with seed 0. It is written out here because the crates that have this
//! variant need `std`.

const MULTIPLIERS: [u32; 4] = [0x239b_961b, 0xab0e_9789, 0x38b3_4ae5, 0xa1e3_8b93];
const ADDENDS: [u32; 4] = [0x561c_cd1b, 0x0bca_a747, 0x96cd_1c35, 0x32ac_3b17];

/// Returns the first two of the hash's four words, with the first in the low half.
pub(super) fn hash(key: &[u8]) -> u64 {
    let (blocks, rest) = key.as_chunks::<16>();
    let mut state = [0u32; 4];
    for block in blocks {
        for lane in 0..4 {
            let mixed = (state[lane] ^ scrambled(block, lane)).rotate_left(19 - 2 * lane as u32);
            let mixed = mixed.wrapping_add(state[(lane + 1) % 4]);
            state[lane] = mixed.wrapping_mul(5).wrapping_add(ADDENDS[lane]);
        }
    }
    let mut tail = [0; 16];
    tail[..rest.len()].copy_from_slice(rest);
    let state =
        core::array::from_fn(|lane| state[lane] ^ scrambled(&tail, lane) ^ key.len() as u32);
    let [low, high, ..] = spread(spread(state).map(avalanche));
    u64::from(high) << 32 | u64::from(low)
}

fn scrambled(block: &[u8; 16], lane: usize) -> u32 {
    let word = u32::from_le_bytes(block.as_chunks().0[lane]).wrapping_mul(MULTIPLIERS[lane]);
    word.rotate_left(15 + lane as u32).wrapping_mul(MULTIPLIERS[(lane + 1) % 4])
}

fn spread(state: [u32; 4]) -> [u32; 4] {
    let sum = state.into_iter().fold(0, u32::wrapping_add);
    core::array::from_fn(|lane| if lane == 0 { sum } else { state[lane].wrapping_add(sum) })
}

fn avalanche(word: u32) -> u32 {
    let word = (word ^ word >> 16).wrapping_mul(0x85eb_ca6b);
    let word = (word ^ word >> 13).wrapping_mul(0xc2b2_ae35);
    word ^ word >> 16
}
