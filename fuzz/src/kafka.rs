//! A Kafka response, or a record batch whose length and CRC are made to fit.

use std::hint::black_box;

use crate::publishers;

const HEADER_BYTES: usize = 61;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    // Its length, attributes, two deltas, no key, a value and no header.
    let record = b"\x10\0\0\0\x01\x04{}\0";
    let snappy = snap::raw::Encoder::new().compress_vec(record).unwrap();
    let xerial =
        [&b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01"[..], &(snappy.len() as u32).to_be_bytes(), &snappy]
            .concat();
    let batch = |(codec, body): (u8, &[u8])| {
        let mut header = [0; HEADER_BYTES];
        (header[16], header[22]) = (2, codec);
        header[27..35].copy_from_slice(&1_800_000_000_000_i64.to_be_bytes());
        [&header, body].concat()
    };
    [(0, &record[..]), (2, &snappy), (2, &xerial)].map(batch).into()
}

pub(crate) fn check(input: &[u8]) -> bool {
    black_box(publishers::is_response(input));
    let mut batch = input.to_vec();
    if batch.len() >= HEADER_BYTES {
        batch[8..12].copy_from_slice(&(input.len() as u32 - 12).to_be_bytes());
        batch[17..21].copy_from_slice(&crc32c::crc32c(&input[21..]).to_be_bytes());
    }
    publishers::records(batch.into()).is_some_and(|records| !records.is_empty())
}
