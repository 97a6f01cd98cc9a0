use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use bytes::{Buf, BufMut};

use super::{METADATA, Request, one_partition, put_blob, put_partition, receive, send};
use crate::server::Server;

/// librdkafka's mock cluster of one broker, in the `kcat` on `PATH`, until this is dropped.
#[derive(Debug)]
pub struct MockCluster {
    kcat: Child,
    address: String,
    proxy: Server,
}

impl MockCluster {
    /// One with no topic.
    pub fn start() -> Self {
        // It ignores that broker, and lasts for as long as its stdin is open.
        let args = ["-P", "-t", "idle", "-b", "127.0.0.1:1", "-X", "test.mock.num.brokers=1"];
        let kcat =
            Command::new("kcat").args(args).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut kcat = kcat.expect("kcat must be on PATH");
        let mut log = BufReader::new(kcat.stderr.take().unwrap());
        let address = (&mut log)
            .lines()
            .map_while(Result::ok)
            .find_map(|line| Some(line.split_once("replaced with ")?.1.trim().into()));
        std::thread::spawn(move || io::copy(&mut log, &mut io::sink()));
        let address: String = address.expect("the mock cluster did not start");
        let cluster = address.clone();
        Self {
            kcat,
            address,
            proxy: Server::of_any_protocol(move |client| pass_on(client, &cluster)),
        }
    }

    /// As `HOST:PORT`. Every topic there has four partitions, which `kcat` cannot change.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// An address that passes all on to that one, but says that each topic has only its first partition.
    pub fn first_partitions(&self) -> String {
        self.proxy.address().to_string()
    }

    /// Makes `topic`, by asking for it.
    pub fn create(&self, topic: &str) {
        let mut request = Vec::new();
        put_partition(&mut request, topic);
        self.ask(METADATA, 0, &request[..request.len() - 8]);
    }

    /// Sends a [`batch`](super::batch), whose times `kcat` could not set.
    pub fn produce(&self, topic: &str, batch: &[u8]) {
        // No transaction, one acknowledgement, and a timeout.
        let mut request = vec![0xff, 0xff, 0, 1, 0, 0, 0x10, 0];
        put_partition(&mut request, topic);
        put_blob(&mut request, batch);
        let response = self.ask(0, 3, &request);
        assert_eq!(
            (&response[18 + topic.len()..]).get_i16(),
            0,
            "the mock cluster refused a batch"
        );
    }

    /// Has librdkafka itself send `lines` now, as one batch in this `codec`.
    pub fn produce_now(&self, topic: &str, lines: &str, codec: &str) {
        let args = ["-P", "-p", "0", "-b", &self.address, "-t", topic, "-z", codec];
        let mut kcat = Command::new("kcat").args(args).stdin(Stdio::piped()).spawn().unwrap();
        kcat.stdin.take().unwrap().write_all(lines.as_bytes()).unwrap();
        assert!(kcat.wait().unwrap().success());
    }

    fn ask(&self, key: i16, version: i16, body: &[u8]) -> bytes::Bytes {
        let socket = TcpStream::connect(&self.address).unwrap();
        let mut request = Vec::new();
        request.put_i16(key);
        request.put_i16(version);
        // The correlation, and an empty client id.
        request.put_bytes(0, 6);
        request.extend_from_slice(body);
        send(&socket, &request).and_then(|()| receive(&socket)).unwrap()
    }
}

fn pass_on(client: &TcpStream, cluster: &str) -> io::Result<()> {
    let cluster = TcpStream::connect(cluster)?;
    loop {
        let frame = receive(client)?;
        let mut request = Request::read(frame.clone());
        let response = match request.key {
            METADATA => [request.correlation.to_vec(), one_partition(&request.topic())].concat(),
            _ => send(&cluster, &frame).and_then(|()| receive(&cluster))?.into(),
        };
        send(client, &response)?;
    }
}

impl Drop for MockCluster {
    fn drop(&mut self) {
        self.kcat.kill().and_then(|()| self.kcat.wait()).ok();
    }
}
