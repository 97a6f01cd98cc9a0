//! The outline of each response. `kafka-protocol` allocates for a list whatever its count claims, so a
//! response must first be seen to hold its lists.

use Field::{Blob, Fixed, List, Text};

const MAX_ITEMS: i32 = 1 << 16;

pub(super) enum Field {
    Fixed(usize),
    Text,
    Blob,
    List(&'static [Field]),
}

pub(super) const METADATA_V0: &[Field] = &[
    List(&[Fixed(4), Text, Fixed(4)]),
    List(&[Fixed(2), Text, List(&[Fixed(10), List(&[Fixed(4)]), List(&[Fixed(4)])])]),
];
pub(super) const LIST_OFFSETS_V1: &[Field] = &[List(&[Text, List(&[Fixed(22)])])];
pub(super) const FETCH_V4: &[Field] =
    &[Fixed(4), List(&[Text, List(&[Fixed(22), List(&[Fixed(16)]), Blob])])];

/// Takes `fields` off `bytes`, if they are all there.
pub(super) fn skip(fields: &[Field], bytes: &mut &[u8]) -> Option<()> {
    fields.iter().try_for_each(|field| {
        // A null has the length -1.
        let len = match field {
            Fixed(len) => *len,
            Text => i16::from_be_bytes(take(bytes)?).max(0) as usize,
            Blob => i32::from_be_bytes(take(bytes)?).max(0) as usize,
            List(item) => {
                let count =
                    Some(i32::from_be_bytes(take(bytes)?)).filter(|&count| count <= MAX_ITEMS)?;
                return (0..count).try_for_each(|_| skip(item, bytes));
            }
        };
        bytes.split_off(..len).map(drop)
    })
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}
