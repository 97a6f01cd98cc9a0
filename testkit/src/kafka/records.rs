//! Encodes record batches, in version 2 of Kafka's message format.

use bytes::{BufMut, Bytes};

use super::wire::put_sized;

/// The magic bytes and the two version numbers that Java's snappy stream starts with.
const SNAPPY_HEADER: &[u8] = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01";
const SNAPPY_BLOCK_BYTES: usize = 32 << 10;

/// How the records of a batch are compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    /// The records are not compressed.
    None,
    /// The records are in snappy blocks of 32 KiB, framed as Java's client frames them.
    Snappy,
}

/// Encodes a batch of messages, each with its Unix time in seconds. The base offset is left for the
/// broker to fill in.
pub fn batch(messages: &[(i64, impl AsRef<[u8]>)], codec: Codec) -> Bytes {
    let times_millis: Vec<i64> = messages.iter().map(|(seconds, _)| seconds * 1000).collect();
    let first_time = times_millis[0];
    let mut records = Vec::new();
    for (index, (_, value)) in messages.iter().enumerate() {
        put_record(&mut records, times_millis[index] - first_time, index as i64, value.as_ref());
    }
    let mut attributes = 0;
    if codec == Codec::Snappy {
        attributes = 2;
        records = snappy_stream(&records);
    }

    let count = messages.len() as i32;
    let mut checksummed = Vec::new();
    checksummed.put_i16(attributes);
    checksummed.put_i32(count - 1); // last offset delta
    checksummed.put_i64(first_time);
    checksummed.put_i64(times_millis.into_iter().max().unwrap());
    checksummed.put_i64(-1); // producer id
    checksummed.put_i16(-1); // producer epoch
    checksummed.put_i32(-1); // base sequence
    checksummed.put_i32(count);
    checksummed.extend(records);

    let mut content = Vec::new();
    content.put_i32(0); // partition leader epoch
    content.put_u8(2); // format version
    content.put_u32(crc32c::crc32c(&checksummed));
    content.extend(checksummed);

    let mut batch = Vec::new();
    batch.put_i64(0); // base offset
    put_sized(&mut batch, &content);
    batch.into()
}

fn put_record(out: &mut Vec<u8>, time_delta: i64, offset_delta: i64, value: &[u8]) {
    let mut record = Vec::new();
    record.put_u8(0); // attributes
    put_varint(&mut record, time_delta);
    put_varint(&mut record, offset_delta);
    put_varint(&mut record, 0); // key length
    put_varint(&mut record, value.len() as i64);
    record.extend_from_slice(value);
    put_varint(&mut record, 0); // header count

    put_varint(out, record.len() as i64);
    out.extend(record);
}

fn snappy_stream(bytes: &[u8]) -> Vec<u8> {
    let mut stream = SNAPPY_HEADER.to_vec();
    for block in bytes.chunks(SNAPPY_BLOCK_BYTES) {
        let compressed = snap::raw::Encoder::new().compress_vec(block).unwrap();
        put_sized(&mut stream, &compressed);
    }
    stream
}

fn put_varint(out: &mut Vec<u8>, number: i64) {
    let mut zigzag = ((number << 1) ^ (number >> 63)) as u64;
    while zigzag >= 0x80 {
        out.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    out.push(zigzag as u8);
}
