//! librdkafka's mock cluster, as `kcat` runs it.

use std::io::{self, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use bytes::{Buf, BufMut, Bytes};

use super::wire::{
    Request, metadata_response, put_partition, put_sized, put_string, receive, send,
};
use super::{METADATA, PRODUCE};
use crate::process;
use crate::server::Server;

/// librdkafka's mock cluster of one broker. It runs in the `kcat` on `PATH` until this is dropped.
#[derive(Debug)]
pub struct MockCluster {
    kcat: Child,
    address: String,
    proxy: Server,
}

impl MockCluster {
    /// Starts a cluster with no topic.
    pub fn start() -> Self {
        // kcat ignores the broker that is named here, and runs for as long as its stdin is open.
        let args = ["-P", "-t", "idle", "-b", "127.0.0.1:1", "-X", "test.mock.num.brokers=1"];
        let mut command = Command::new("kcat");
        command.args(args).stdin(Stdio::piped()).stderr(Stdio::piped());
        let mut kcat = command.spawn().expect("kcat must be on PATH");
        let logged = process::wait_for_log(&mut kcat, "replaced with ");
        let address = logged.expect("the mock cluster did not start").trim().to_owned();

        let cluster = address.clone();
        let proxy = Server::start_tcp(move |client| proxy_to_first_partitions(client, &cluster));
        Self { kcat, address, proxy }
    }

    /// Returns the broker's `HOST:PORT`. Every topic there has four partitions, which `kcat` cannot
    /// change.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Returns the address of a proxy for the broker, which claims that each topic has only its
    /// first partition.
    pub fn first_partitions(&self) -> String {
        self.proxy.address().to_string()
    }

    /// Creates `topic`, which the cluster does when it is asked for a topic's metadata.
    pub fn create(&self, topic: &str) {
        let mut request = Vec::new();
        request.put_i32(1); // topic count
        put_string(&mut request, topic);
        self.request(METADATA, 0, &request);
    }

    /// Sends a [`batch`](super::batch). Unlike `kcat`, this can set the times of the messages.
    pub fn produce(&self, topic: &str, batch: &[u8]) {
        let mut request = Vec::new();
        request.put_i16(-1); // no transaction id
        request.put_i16(1); // acknowledgements
        request.put_i32(4096); // timeout in milliseconds
        put_partition(&mut request, topic);
        put_sized(&mut request, batch);

        let mut response = self.request(PRODUCE, 3, &request);
        // This skips the correlation id, and the topic and partition as the request had them.
        response.advance(18 + topic.len());
        let error_code = response.get_i16();
        assert_eq!(error_code, 0, "the mock cluster refused a batch");
    }

    /// Has librdkafka itself send `lines` with the current time, as one batch compressed with
    /// `codec`.
    pub fn produce_now(&self, topic: &str, lines: &str, codec: &str) {
        let args = ["-P", "-p", "0", "-b", &self.address, "-t", topic, "-z", codec];
        let mut kcat = Command::new("kcat").args(args).stdin(Stdio::piped()).spawn().unwrap();
        kcat.stdin.take().unwrap().write_all(lines.as_bytes()).unwrap();
        assert!(kcat.wait().unwrap().success());
    }

    fn request(&self, api_key: i16, version: i16, body: &[u8]) -> Bytes {
        let mut frame = Vec::new();
        frame.put_i16(api_key);
        frame.put_i16(version);
        frame.put_i32(0); // correlation id
        put_string(&mut frame, ""); // client id
        frame.extend_from_slice(body);

        let socket = TcpStream::connect(&self.address).unwrap();
        send(&socket, &frame).unwrap();
        receive(&socket).unwrap()
    }
}

/// Answers Metadata requests itself, and passes all others on to `cluster`.
fn proxy_to_first_partitions(client: &TcpStream, cluster: &str) -> io::Result<()> {
    let cluster = TcpStream::connect(cluster)?;
    loop {
        let frame = receive(client)?;
        let mut request = Request::parse(frame.clone());
        if request.api_key == METADATA {
            let body = metadata_response(&request.read_topic());
            send(client, &request.response(&body))?;
        } else {
            send(&cluster, &frame)?;
            send(client, &receive(&cluster)?)?;
        }
    }
}

impl Drop for MockCluster {
    fn drop(&mut self) {
        process::stop(&mut self.kcat);
    }
}
