//! The outline of each response.
//!
//! `kafka-protocol` allocates for a list whatever its count claims, so a response is first checked
//! to hold all the items that it announces.

use Field::{Blob, Fixed, List, Text};

const MAX_ITEMS: i32 = 1 << 16;

pub(super) enum Field {
    /// This many bytes, of one or more fields of fixed size.
    Fixed(usize),
    /// A string after its 16-bit length.
    Text,
    /// Bytes after their 32-bit length.
    Blob,
    /// A 32-bit count, and then that many items with these fields.
    List(&'static [Field]),
}

/// A broker has an id, a host and a port.
const BROKER: &[Field] = &[Fixed(4), Text, Fixed(4)];
const BROKER_IDS: Field = List(&[Fixed(4)]);
/// A partition has an error code, a number and a leader, then its replicas and those in sync.
const METADATA_PARTITION: &[Field] = &[Fixed(2 + 4 + 4), BROKER_IDS, BROKER_IDS];
/// The response lists the brokers, and then the topics, each with an error code and a name.
pub(super) const METADATA_V0: &[Field] =
    &[List(BROKER), List(&[Fixed(2), Text, List(METADATA_PARTITION)])];

/// A partition has a number, an error code, a time and an offset.
const OFFSETS_PARTITION: &[Field] = &[Fixed(4 + 2 + 8 + 8)];
/// The response lists the topics, each with a name.
pub(super) const LIST_OFFSETS_V1: &[Field] = &[List(&[Text, List(OFFSETS_PARTITION)])];

/// A partition has a number, an error code and two offsets, then its aborted transactions and its
/// batches.
const FETCH_PARTITION: &[Field] = &[Fixed(4 + 2 + 8 + 8), List(&[Fixed(8 + 8)]), Blob];
/// The response has a throttle time, and then lists the topics, each with a name.
pub(super) const FETCH_V4: &[Field] = &[Fixed(4), List(&[Text, List(FETCH_PARTITION)])];

/// Takes `fields` off `bytes`. Returns `None` if they are not all there.
pub(super) fn skip(fields: &[Field], bytes: &mut &[u8]) -> Option<()> {
    for field in fields {
        // A null string, blob or list has the length -1, and is skipped as an empty one.
        let len = match field {
            Fixed(len) => *len,
            Text => i16::from_be_bytes(take(bytes)?).max(0) as usize,
            Blob => i32::from_be_bytes(take(bytes)?).max(0) as usize,
            List(item) => {
                skip_list(item, bytes)?;
                continue;
            }
        };
        bytes.split_off(..len)?;
    }
    Some(())
}

fn skip_list(item: &[Field], bytes: &mut &[u8]) -> Option<()> {
    let count = i32::from_be_bytes(take(bytes)?);
    if count > MAX_ITEMS {
        return None;
    }
    for _ in 0..count {
        skip(item, bytes)?;
    }
    Some(())
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}
