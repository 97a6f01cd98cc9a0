//! A Kafka broker in memory, whose responses a test can script.

use std::collections::BTreeMap;
use std::fmt;
use std::io;
use std::net::TcpStream;
use std::sync::{Arc, Mutex};

use bytes::{Buf, BufMut, Bytes};

use super::wire::{Request, metadata_response, put_partition, put_sized, receive, send};
use super::{LIST_OFFSETS, METADATA};
use crate::server::Server;

type Script = dyn Fn(i16, Vec<u8>) -> Vec<u8> + Send;

/// The time with which a ListOffsets request asks for the earliest offset.
const EARLIEST_TIME: i64 = -2;
const OFFSET_OUT_OF_RANGE: i16 = 1;
/// Where a batch states the length of all that follows that field.
const BATCH_LENGTH_AT: usize = 8;
/// Where a batch states how far its last offset is from its first.
const LAST_OFFSET_DELTA_AT: usize = 23;

/// A broker that answers Metadata version 0, ListOffsets version 1 and Fetch version 4.
///
/// Unlike the mock cluster, it sends many batches in one response and cuts the last one short, as a
/// real broker does.
pub struct StandInBroker {
    server: Server,
    shared: Arc<Mutex<Shared>>,
}

#[derive(Default)]
struct Shared {
    topics: BTreeMap<String, Topic>,
    script: Option<Box<Script>>,
}

#[derive(Default)]
struct Topic {
    /// Each batch is keyed by the offset that follows its last record.
    batches: BTreeMap<i64, Vec<u8>>,
    earliest: i64,
    latest: i64,
}

impl StandInBroker {
    /// Starts a broker on which every topic exists and is empty.
    pub fn start() -> Self {
        let shared = Arc::<Mutex<Shared>>::default();
        let server_shared = shared.clone();
        let server = Server::start_tcp(move |socket| serve_connection(socket, &server_shared));
        Self { server, shared }
    }

    /// Returns the broker's `HOST:PORT`.
    pub fn address(&self) -> String {
        self.server.address().to_string()
    }

    /// Appends `batches` to `topic`, and gives their records the next offsets.
    pub fn produce(&self, topic: &str, mut batches: Bytes) {
        let topics = &mut self.shared.lock().unwrap().topics;
        let topic = topics.entry(topic.into()).or_default();
        while !batches.is_empty() {
            let len = (&batches[BATCH_LENGTH_AT..]).get_i32() as usize;
            let mut batch = batches.split_to(BATCH_LENGTH_AT + 4 + len).to_vec();
            let base_offset = topic.latest;
            batch[..8].copy_from_slice(&base_offset.to_be_bytes());
            let last_offset_delta = (&batch[LAST_OFFSET_DELTA_AT..]).get_i32();
            topic.latest = base_offset + i64::from(last_offset_delta) + 1;
            topic.batches.insert(topic.latest, batch);
        }
    }

    /// Drops all the records of `topic`. Its next record gets the offset `next`.
    pub fn clear(&self, topic: &str, next: i64) {
        let empty = Topic { earliest: next, latest: next, ..Topic::default() };
        self.shared.lock().unwrap().topics.insert(topic.into(), empty);
    }

    /// Lets `script` change the body of each response. It is also given the API key of the request.
    pub fn script(&self, script: impl Fn(i16, Vec<u8>) -> Vec<u8> + Send + 'static) {
        self.shared.lock().unwrap().script = Some(Box::new(script));
    }
}

fn serve_connection(socket: &TcpStream, shared: &Mutex<Shared>) -> io::Result<()> {
    loop {
        let mut request = Request::parse(receive(socket)?);
        let name = request.read_topic();
        let mut shared = shared.lock().unwrap();
        let topic = shared.topics.entry(name.clone()).or_default();
        let mut body = match request.api_key {
            METADATA => metadata_response(&name),
            LIST_OFFSETS => topic.list_offsets_response(&name, &mut request.body),
            _ => topic.fetch_response(&name, &mut request.body),
        };
        if let Some(script) = &shared.script {
            body = script(request.api_key, body);
        }
        send(socket, &request.response(&body))?;
    }
}

impl Topic {
    fn list_offsets_response(&self, name: &str, request: &mut Bytes) -> Vec<u8> {
        let _partition_count = request.get_i32();
        let _partition = request.get_i32();
        let time = request.get_i64();

        let mut out = Vec::new();
        put_partition(&mut out, name);
        out.put_i16(0); // error code
        out.put_i64(0); // timestamp
        out.put_i64(if time == EARLIEST_TIME { self.earliest } else { self.latest });
        out
    }

    fn fetch_response(&self, name: &str, request: &mut Bytes) -> Vec<u8> {
        let _partition_count = request.get_i32();
        let _partition = request.get_i32();
        let offset = request.get_i64();
        let max_bytes = request.get_i32() as usize;
        let is_in_range = (self.earliest..=self.latest).contains(&offset);

        let mut out = Vec::new();
        out.put_i32(0); // throttle time
        put_partition(&mut out, name);
        out.put_i16(if is_in_range { 0 } else { OFFSET_OUT_OF_RANGE });
        out.put_i64(self.latest); // high watermark
        out.put_i64(self.latest); // last stable offset
        out.put_i32(-1); // no aborted transactions
        put_sized(&mut out, &self.batches_from(offset, max_bytes));
        out
    }

    /// Returns the batches from the one that holds `offset`, cut off at `max_bytes`. The first
    /// batch is always whole.
    fn batches_from(&self, offset: i64, max_bytes: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (_, batch) in self.batches.range(offset + 1..) {
            let room = max_bytes.saturating_sub(bytes.len());
            if !bytes.is_empty() && room < batch.len() {
                bytes.extend_from_slice(&batch[..room]);
                break;
            }
            bytes.extend_from_slice(batch);
        }
        bytes
    }
}

impl fmt::Debug for StandInBroker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StandInBroker").field(&self.address()).finish()
    }
}
