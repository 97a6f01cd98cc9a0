//! Kafka: record batches, a [`StandInBroker`], and librdkafka's [`MockCluster`].

mod mock;
mod stand_in;

use std::io::{self, Read, Write};
use std::net::TcpStream;

use bytes::{Buf, BufMut, Bytes};
pub use mock::MockCluster;
pub use stand_in::StandInBroker;

/// The key of a Fetch request.
pub const FETCH: i16 = 1;
/// That of a ListOffsets request.
pub const LIST_OFFSETS: i16 = 2;
/// That of a Metadata request.
pub const METADATA: i16 = 3;

/// How the records of a batch are compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    /// Not at all.
    None,
    /// In snappy blocks of 32 KiB, framed as by Java's client.
    Snappy,
}

/// A batch of messages, each with its Unix time in seconds. Its base offset is left to the broker.
pub fn batch(messages: &[(i64, impl AsRef<[u8]>)], codec: Codec) -> Bytes {
    let first = messages[0].0 * 1000;
    let mut records = Vec::new();
    for (number, (time, value)) in (0..).zip(messages) {
        let mut record = vec![0];
        [time * 1000 - first, number, 0, value.as_ref().len() as i64]
            .into_iter()
            .for_each(|it| put_varint(&mut record, it));
        record.extend_from_slice(value.as_ref());
        record.push(0);
        put_varint(&mut records, record.len() as i64);
        records.extend(record);
    }
    if codec == Codec::Snappy {
        let mut framed = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01".to_vec();
        records.chunks(32 << 10).for_each(|it| {
            put_blob(&mut framed, &snap::raw::Encoder::new().compress_vec(it).unwrap());
        });
        records = framed;
    }

    let mut checked = Vec::new();
    checked.put_i16(if codec == Codec::Snappy { 2 } else { 0 });
    checked.put_i32(messages.len() as i32 - 1);
    checked.put_i64(first);
    checked.put_i64(messages.iter().map(|it| it.0 * 1000).max().unwrap());
    // No producer id, epoch or sequence.
    checked.put_bytes(0xff, 14);
    checked.put_i32(messages.len() as i32);
    checked.extend(records);

    let mut batch = vec![0; 8];
    put_blob(
        &mut batch,
        &[&[0, 0, 0, 0, 2][..], &crc32c::crc32c(&checked).to_be_bytes(), &checked].concat(),
    );
    batch.into()
}

fn put_varint(out: &mut Vec<u8>, number: i64) {
    let mut zigzag = (number << 1 ^ number >> 63) as u64;
    while zigzag >= 0x80 {
        out.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    out.push(zigzag as u8);
}

fn put_blob(out: &mut Vec<u8>, bytes: &[u8]) {
    out.put_i32(bytes.len() as i32);
    out.extend_from_slice(bytes);
}

/// The start of a list of one topic with one partition, up to that partition's number.
fn put_partition(out: &mut Vec<u8>, topic: &str) {
    out.put_i32(1);
    out.put_i16(topic.len() as i16);
    out.extend_from_slice(topic.as_bytes());
    out.put_i32(1);
    out.put_i32(0);
}

/// The answer to Metadata 0.
fn one_partition(topic: &str) -> Vec<u8> {
    // No broker, one topic, no error.
    let mut out = vec![0, 0, 0, 0, 0, 0, 0, 1, 0, 0];
    out.put_i16(topic.len() as i16);
    out.extend_from_slice(topic.as_bytes());
    out.put_i32(1);
    out.put_bytes(0, 18);
    out
}

struct Request {
    key: i16,
    correlation: Bytes,
    body: Bytes,
}

impl Request {
    fn read(mut frame: Bytes) -> Self {
        let key = frame.get_i16();
        let _version = frame.get_i16();
        let correlation = frame.split_to(4);
        let mut request = Self { key, correlation, body: frame };
        let _client = request.text();
        request
    }

    /// Reads up to the end of its first topic's name.
    fn topic(&mut self) -> String {
        self.body.advance(match self.key {
            FETCH => 21,
            LIST_OFFSETS => 8,
            _ => 4,
        });
        self.text()
    }

    fn text(&mut self) -> String {
        let len = self.body.get_i16() as usize;
        String::from_utf8(self.body.split_to(len).into()).unwrap()
    }
}

fn send(mut socket: &TcpStream, frame: &[u8]) -> io::Result<()> {
    socket.write_all(&[&(frame.len() as i32).to_be_bytes(), frame].concat())
}

fn receive(mut socket: &TcpStream) -> io::Result<Bytes> {
    let mut len = [0; 4];
    socket.read_exact(&mut len)?;
    let mut frame = vec![0; u32::from_be_bytes(len) as usize];
    socket.read_exact(&mut frame)?;
    Ok(frame.into())
}
