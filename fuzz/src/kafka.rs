//! Fuzzes the Kafka parsers. The input is tried as a response, and as a record batch whose length and CRC
//! are corrected first.

use std::hint::black_box;
use std::ops::Range;

use crate::publishers;

// These say where the header of a record batch has its fields.
const LENGTH: Range<usize> = 8..12;
const MAGIC: usize = 16;
const CRC: Range<usize> = 17..21;
/// The codec is in the low byte of the attributes.
const CODEC: usize = 22;
const BASE_TIMESTAMP: Range<usize> = 27..35;
const HEADER_BYTES: usize = 61;

const NO_COMPRESSION: u8 = 0;
const SNAPPY: u8 = 2;

/// A batch of one synthetic record: plain, in raw Snappy, and in Snappy with the framing of Java clients.
pub(crate) fn seeds() -> Vec<Vec<u8>> {
    // The record has its length, its attributes, two deltas, no key, the value `{}` and no header.
    let record = b"\x10\0\0\0\x01\x04{}\0";
    let snappy = snap::raw::Encoder::new().compress_vec(record).unwrap();

    let mut framed = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01".to_vec();
    framed.extend((snappy.len() as u32).to_be_bytes());
    framed.extend(&snappy);

    vec![batch(NO_COMPRESSION, record), batch(SNAPPY, &snappy), batch(SNAPPY, &framed)]
}

fn batch(codec: u8, records: &[u8]) -> Vec<u8> {
    let mut batch = vec![0; HEADER_BYTES];
    batch[MAGIC] = 2;
    batch[CODEC] = codec;
    batch[BASE_TIMESTAMP].copy_from_slice(&1_800_000_000_000_i64.to_be_bytes());
    batch.extend(records);
    batch
}

pub(crate) fn check(input: &[u8]) -> bool {
    black_box(publishers::is_response(input));

    let mut batch = input.to_vec();
    if batch.len() >= HEADER_BYTES {
        // The length and the CRC each cover everything that follows them.
        let length = (input.len() - LENGTH.end) as u32;
        batch[LENGTH].copy_from_slice(&length.to_be_bytes());
        let crc = crc32c::crc32c(&input[CRC.end..]);
        batch[CRC].copy_from_slice(&crc.to_be_bytes());
    }
    publishers::records(batch.into()).is_some_and(|records| !records.is_empty())
}
