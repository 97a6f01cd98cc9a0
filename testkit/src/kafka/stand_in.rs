use std::collections::BTreeMap;
use std::fmt;
use std::io;
use std::net::TcpStream;
use std::sync::{Arc, Mutex};

use bytes::{Buf, BufMut, Bytes};

use super::{
    LIST_OFFSETS, METADATA, Request, one_partition, put_blob, put_partition, receive, send,
};
use crate::server::Server;

type Script = dyn Fn(i16, Vec<u8>) -> Vec<u8> + Send;

/// A broker that answers Metadata 0, ListOffsets 1 and Fetch 4. Unlike the mock cluster, it sends many
/// batches in an answer, and cuts the last.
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
    /// By the offset after each.
    batches: BTreeMap<i64, Vec<u8>>,
    earliest: i64,
    latest: i64,
}

impl StandInBroker {
    /// One on which every topic is there, and empty.
    pub fn start() -> Self {
        let shared = Arc::<Mutex<Shared>>::default();
        let own = shared.clone();
        Self { server: Server::of_any_protocol(move |socket| converse(socket, &own)), shared }
    }

    /// As `HOST:PORT`.
    pub fn address(&self) -> String {
        self.server.address().to_string()
    }

    /// Gives each of `batches` the next offsets.
    pub fn produce(&self, topic: &str, mut batches: Bytes) {
        let topics = &mut self.shared.lock().unwrap().topics;
        let topic = topics.entry(topic.into()).or_default();
        while !batches.is_empty() {
            let mut batch = batches.split_to(12 + (&batches[8..]).get_i32() as usize).to_vec();
            batch[..8].copy_from_slice(&topic.latest.to_be_bytes());
            topic.latest += i64::from((&batch[23..]).get_i32()) + 1;
            topic.batches.insert(topic.latest, batch);
        }
    }

    /// Drops all that `topic` has. Its next record gets the offset `next`.
    pub fn clear(&self, topic: &str, next: i64) {
        let empty = Topic { earliest: next, latest: next, ..Topic::default() };
        self.shared.lock().unwrap().topics.insert(topic.into(), empty);
    }

    /// Has `script` change the body of each response, given its request's key.
    pub fn script(&self, script: impl Fn(i16, Vec<u8>) -> Vec<u8> + Send + 'static) {
        self.shared.lock().unwrap().script = Some(Box::new(script));
    }
}

fn converse(socket: &TcpStream, shared: &Mutex<Shared>) -> io::Result<()> {
    loop {
        let mut request = Request::read(receive(socket)?);
        let name = request.topic();
        let Shared { topics, script } = &mut *shared.lock().unwrap();
        let body =
            answer(request.key, &name, topics.entry(name.clone()).or_default(), request.body);
        let body = script.iter().fold(body, |body, script| script(request.key, body));
        send(socket, &[&request.correlation[..], &body].concat())?;
    }
}

fn answer(key: i16, name: &str, topic: &Topic, mut request: Bytes) -> Vec<u8> {
    let mut out = Vec::new();
    if key == METADATA {
        return one_partition(name);
    }
    request.advance(8);
    let asked = request.get_i64();
    if key == LIST_OFFSETS {
        put_partition(&mut out, name);
        out.put_bytes(0, 10);
        out.put_i64(if asked == -2 { topic.earliest } else { topic.latest });
        return out;
    }
    let mut records = Vec::new();
    let max_bytes = request.get_i32() as usize;
    for (_, batch) in topic.batches.range(asked + 1..) {
        let room =
            if records.is_empty() { batch.len() } else { max_bytes.saturating_sub(records.len()) };
        records.extend_from_slice(&batch[..room.min(batch.len())]);
        if room < batch.len() {
            break;
        }
    }
    out.put_i32(0);
    put_partition(&mut out, name);
    out.put_i16((!(topic.earliest..=topic.latest).contains(&asked)).into());
    [topic.latest; 2].into_iter().for_each(|offset| out.put_i64(offset));
    out.put_i32(-1);
    put_blob(&mut out, &records);
    out
}

impl fmt::Debug for StandInBroker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StandInBroker").field(&self.address()).finish()
    }
}
