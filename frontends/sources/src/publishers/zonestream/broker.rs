//! The three requests that it takes to read a topic of one partition from one broker.
//!
//! The broker is only ever asked at the address that was configured, never at one that it
//! advertises.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::ops::Range;
use std::time::Duration;

use dpk::{Bytes, Error, ErrorKind, Result};
use kafka_protocol::ResponseError;
use kafka_protocol::messages::fetch_request::{FetchPartition, FetchTopic};
use kafka_protocol::messages::list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic};
use kafka_protocol::messages::metadata_request::MetadataRequestTopic;
use kafka_protocol::messages::{
    ApiKey, FetchRequest, FetchResponse, ListOffsetsRequest, ListOffsetsResponse, MetadataRequest,
    MetadataResponse, RequestHeader, TopicName,
};
use kafka_protocol::protocol::{Decodable, Encodable, StrBytes};
use reqwest::Url;

use super::shape::{self, Field};
use crate::publishers::unusable;

const DEFAULT_PORT: u16 = 9092;
/// This is well above what a fetch asks for, since the first batch is sent whole however large it
/// is.
const MAX_RESPONSE_BYTES: u64 = 32 << 20;
/// How long one fetch waits for a broker that throttles. The next run goes on from there.
const MAX_THROTTLING: Duration = Duration::from_secs(120);
/// The time with which a ListOffsets request asks for the earliest offset.
const EARLIEST: i64 = -2;
/// The time with which it asks for the offset that the next record will get.
const LATEST: i64 = -1;

/// A kind of request, in the oldest version that brokers still take.
struct Api {
    key: ApiKey,
    version: i16,
    response_shape: &'static [Field],
}

const METADATA: Api = Api { key: ApiKey::Metadata, version: 0, response_shape: shape::METADATA_V0 };
const LIST_OFFSETS: Api =
    Api { key: ApiKey::ListOffsets, version: 1, response_shape: shape::LIST_OFFSETS_V1 };
const FETCH: Api = Api { key: ApiKey::Fetch, version: 4, response_shape: shape::FETCH_V4 };

pub(super) struct Broker {
    pub(super) url: Url,
    pub(super) topic: &'static str,
    socket: TcpStream,
    client_id: StrBytes,
    correlation_id: i32,
}

impl Broker {
    pub(super) fn connect(
        url: Url,
        topic: &'static str,
        client_id: &str,
        timeout: Duration,
    ) -> Result<Self> {
        let socket =
            open_socket(&url, timeout).map_err(|error| connection_error(error).context(&url))?;
        Ok(Self { url, topic, socket, client_id: client_id.to_owned().into(), correlation_id: 0 })
    }

    /// Returns the topic's offsets, from the earliest to the one that the next record will get.
    pub(super) fn offsets(&mut self) -> Result<Range<i64>> {
        self.request_offsets().map_err(|error| error.context(&self.url))
    }

    fn request_offsets(&mut self) -> Result<Range<i64>> {
        self.check_partitions()?;
        let earliest = self.offset_at(EARLIEST)?;
        let latest = self.offset_at(LATEST)?;
        Ok(earliest..latest)
    }

    /// Fetches batches, starting with the one that holds `offset`. The last of them may be cut
    /// short.
    pub(super) fn fetch(&mut self, offset: i64, max_bytes: i32) -> Result<Bytes> {
        let partition =
            FetchPartition::default().with_fetch_offset(offset).with_partition_max_bytes(max_bytes);
        let topic =
            FetchTopic::default().with_topic(self.topic_name()).with_partitions(vec![partition]);
        let request = FetchRequest::default()
            .with_max_wait_ms(500)
            .with_min_bytes(1)
            .with_max_bytes(max_bytes)
            .with_topics(vec![topic]);
        let response = self.fetch_within_quota(&request)?;
        let topic = only_item(response.responses)?;
        let partition = only_item(topic.partitions)?;
        check_error_code(partition.error_code)?;
        Ok(partition.records.unwrap_or_default())
    }

    /// Sends `request` until it is answered. Over its quota, a broker sends no topic, and a time to wait.
    fn fetch_within_quota(&mut self, request: &FetchRequest) -> Result<FetchResponse> {
        let mut waited = Duration::ZERO;
        loop {
            let response: FetchResponse = self.request(&FETCH, request)?;
            if !response.responses.is_empty() || response.throttle_time_ms <= 0 {
                return Ok(response);
            }
            let wait = Duration::from_millis(response.throttle_time_ms.unsigned_abs().into());
            waited += wait;
            if waited > MAX_THROTTLING {
                let cause =
                    format_args!("the broker throttles this client for {} s", waited.as_secs());
                return Err(Error::new(ErrorKind::Budget, cause));
            }
            std::thread::sleep(wait);
        }
    }

    fn check_partitions(&mut self) -> Result<()> {
        let topic = MetadataRequestTopic::default().with_name(Some(self.topic_name()));
        let request = MetadataRequest::default().with_topics(Some(vec![topic]));
        let response: MetadataResponse = self.request(&METADATA, &request)?;
        let topic = only_item(response.topics)?;
        check_error_code(topic.error_code)?;
        match topic.partitions.len() {
            1 => Ok(()),
            count => Err(unusable(format_args!(
                "the topic has {count} partitions, and only one can be read in order"
            ))),
        }
    }

    fn offset_at(&mut self, time: i64) -> Result<i64> {
        let partition = ListOffsetsPartition::default().with_timestamp(time);
        let topic = ListOffsetsTopic::default()
            .with_name(self.topic_name())
            .with_partitions(vec![partition]);
        let request =
            ListOffsetsRequest::default().with_replica_id((-1).into()).with_topics(vec![topic]);
        let response: ListOffsetsResponse = self.request(&LIST_OFFSETS, &request)?;
        let topic = only_item(response.topics)?;
        let partition = only_item(topic.partitions)?;
        check_error_code(partition.error_code)?;
        Ok(partition.offset.max(0))
    }

    fn topic_name(&self) -> TopicName {
        StrBytes::from_static_str(self.topic).into()
    }

    fn request<R: Decodable>(&mut self, api: &Api, request: &impl Encodable) -> Result<R> {
        self.send(api, request)?;
        let body = self.receive()?;
        if shape::skip(api.response_shape, &mut body.as_slice()).is_none() {
            return Err(unusable("the broker's answer is malformed"));
        }
        R::decode(&mut Bytes::from(body), api.version).map_err(unusable)
    }

    fn send(&mut self, api: &Api, request: &impl Encodable) -> Result<()> {
        self.correlation_id = self.correlation_id.wrapping_add(1);
        let header = RequestHeader::default()
            .with_request_api_key(api.key as i16)
            .with_request_api_version(api.version)
            .with_correlation_id(self.correlation_id)
            .with_client_id(Some(self.client_id.clone()));
        let unencodable = |error| Error::new(ErrorKind::InvalidArgument, error);
        let mut frame = Vec::new();
        header
            .encode(&mut frame, api.key.request_header_version(api.version))
            .map_err(unencodable)?;
        request.encode(&mut frame, api.version).map_err(unencodable)?;

        let len = (frame.len() as u32).to_be_bytes();
        self.socket.write_all(&[&len[..], &frame].concat()).map_err(connection_error)
    }

    /// Reads the response to the last request, and returns its body.
    fn receive(&mut self) -> Result<Vec<u8>> {
        let frame_len = u32::from_be_bytes(self.read_four_bytes()?);
        let correlation_id = i32::from_be_bytes(self.read_four_bytes()?);
        // The frame's length includes the correlation id.
        if frame_len < 4 || correlation_id != self.correlation_id {
            return Err(unusable("it does not answer as a Kafka broker does"));
        }
        let len = u64::from(frame_len - 4);
        if len > MAX_RESPONSE_BYTES {
            return Err(unusable(format_args!("the broker's answer has {len} bytes, over 32 MiB")));
        }
        let mut body = vec![0; len as usize];
        self.socket.read_exact(&mut body).map_err(connection_error)?;
        Ok(body)
    }

    fn read_four_bytes(&mut self) -> Result<[u8; 4]> {
        let mut bytes = [0; 4];
        self.socket.read_exact(&mut bytes).map_err(connection_error)?;
        Ok(bytes)
    }
}

/// Connects to the first of the broker's addresses that answers.
fn open_socket(url: &Url, timeout: Duration) -> io::Result<TcpStream> {
    let mut last_error = io::Error::from(io::ErrorKind::AddrNotAvailable);
    for address in url.socket_addrs(|| Some(DEFAULT_PORT))? {
        match TcpStream::connect_timeout(&address, timeout) {
            Ok(socket) => {
                socket.set_read_timeout(Some(timeout))?;
                socket.set_write_timeout(Some(timeout))?;
                return Ok(socket);
            }
            Err(error) => last_error = error,
        }
    }
    Err(last_error)
}

fn only_item<T>(items: Vec<T>) -> Result<T> {
    match <[T; 1]>::try_from(items) {
        Ok([item]) => Ok(item),
        Err(_) => Err(unusable("the broker's answer is not of one topic and partition")),
    }
}

fn check_error_code(code: i16) -> Result<()> {
    match ResponseError::try_from_code(code) {
        Some(error) => Err(Error::new(ErrorKind::Io, format_args!("the broker answered {error}"))),
        None => Ok(()),
    }
}

fn connection_error(error: io::Error) -> Error {
    match error.kind() {
        // A socket's timeout is the first of these on Unix, and the second on Windows.
        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => {
            Error::new(ErrorKind::Io, "the broker fell silent")
        }
        io::ErrorKind::UnexpectedEof => {
            Error::new(ErrorKind::Io, "the broker closed the connection")
        }
        _ => error.into(),
    }
}
