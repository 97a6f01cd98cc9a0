//! The few pieces of Kafka's protocol that both brokers need.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use bytes::{Buf, BufMut, Bytes};

use super::{FETCH, LIST_OFFSETS};

/// Writes `bytes` after their length.
pub(super) fn put_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    out.put_i32(bytes.len() as i32);
    out.extend_from_slice(bytes);
}

pub(super) fn put_string(out: &mut Vec<u8>, text: &str) {
    out.put_i16(text.len() as i16);
    out.extend_from_slice(text.as_bytes());
}

/// Starts a list of one topic with one partition. The fields of that partition come next.
pub(super) fn put_partition(out: &mut Vec<u8>, topic: &str) {
    out.put_i32(1); // topic count
    put_string(out, topic);
    out.put_i32(1); // partition count
    out.put_i32(0); // partition number
}

/// Returns the body of a Metadata response, version 0, in which `topic` has one partition.
pub(super) fn metadata_response(topic: &str) -> Vec<u8> {
    let mut out = Vec::new();
    out.put_i32(0); // broker count
    out.put_i32(1); // topic count
    out.put_i16(0); // error code
    put_string(&mut out, topic);
    out.put_i32(1); // partition count
    out.put_i16(0); // error code
    out.put_i32(0); // partition number
    out.put_i32(0); // leader
    out.put_i32(0); // replica count
    out.put_i32(0); // count of replicas in sync
    out
}

/// A request whose header has been read.
pub(super) struct Request {
    pub(super) api_key: i16,
    correlation_id: i32,
    /// The part that has not been read yet.
    pub(super) body: Bytes,
}

impl Request {
    pub(super) fn parse(mut frame: Bytes) -> Self {
        let api_key = frame.get_i16();
        let _version = frame.get_i16();
        let correlation_id = frame.get_i32();
        let _client_id = read_string(&mut frame);
        Self { api_key, correlation_id, body: frame }
    }

    /// Reads the body up to the end of the first topic's name, and returns that name.
    pub(super) fn read_topic(&mut self) -> String {
        match self.api_key {
            // These are the replica id, the wait, the least and most bytes, and the isolation
            // level.
            FETCH => self.body.advance(4 + 4 + 4 + 4 + 1),
            // This is the replica id.
            LIST_OFFSETS => self.body.advance(4),
            _ => {}
        }
        let _topic_count = self.body.get_i32();
        read_string(&mut self.body)
    }

    /// Returns the frame that answers this request with `body`.
    pub(super) fn response(&self, body: &[u8]) -> Vec<u8> {
        [&self.correlation_id.to_be_bytes(), body].concat()
    }
}

fn read_string(bytes: &mut Bytes) -> String {
    let len = bytes.get_i16() as usize;
    String::from_utf8(bytes.split_to(len).into()).unwrap()
}

pub(super) fn send(mut socket: &TcpStream, frame: &[u8]) -> io::Result<()> {
    let mut message = Vec::new();
    put_sized(&mut message, frame);
    socket.write_all(&message)
}

pub(super) fn receive(mut socket: &TcpStream) -> io::Result<Bytes> {
    let mut len = [0; 4];
    socket.read_exact(&mut len)?;
    let mut frame = vec![0; u32::from_be_bytes(len) as usize];
    socket.read_exact(&mut frame)?;
    Ok(frame.into())
}
