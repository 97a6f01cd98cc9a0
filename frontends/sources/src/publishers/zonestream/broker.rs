//! The three requests that it takes to read a topic of one partition from one broker. It is never asked at
//! an address that it advertises.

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

/// An answer may pass what was asked for by its first batch.
const MAX_RESPONSE_BYTES: u64 = 32 << 20;
const EARLIEST: i64 = -2;
const LATEST: i64 = -1;

/// A request, in the oldest version that brokers still take, and the outline of its response.
type Api = (ApiKey, i16, &'static [Field]);
const METADATA: Api = (ApiKey::Metadata, 0, shape::METADATA_V0);
const LIST_OFFSETS: Api = (ApiKey::ListOffsets, 1, shape::LIST_OFFSETS_V1);
const FETCH: Api = (ApiKey::Fetch, 4, shape::FETCH_V4);

pub(super) struct Broker {
    pub(super) url: Url,
    pub(super) topic: &'static str,
    socket: TcpStream,
    client_id: StrBytes,
    correlation: i32,
}

impl Broker {
    pub(super) fn connect(
        url: Url,
        topic: &'static str,
        client_id: &str,
        timeout: Duration,
    ) -> Result<Self> {
        let connect = || {
            let mut socket = Err(io::ErrorKind::AddrNotAvailable.into());
            for address in url.socket_addrs(|| Some(9092))? {
                socket =
                    socket.or_else(|_: io::Error| TcpStream::connect_timeout(&address, timeout));
            }
            let socket = socket?;
            socket
                .set_read_timeout(Some(timeout))
                .and(socket.set_write_timeout(Some(timeout)))
                .map(|()| socket)
        };
        let socket = connect().map_err(|error| lost(error).context(&url))?;
        Ok(Self { url, topic, socket, client_id: client_id.to_owned().into(), correlation: 0 })
    }

    /// From the earliest to the one that the next record will get.
    pub(super) fn offsets(&mut self) -> Result<Range<i64>> {
        let offsets =
            self.check_partitions().and_then(|()| Ok(self.offset(EARLIEST)?..self.offset(LATEST)?));
        offsets.map_err(|error| error.context(&self.url))
    }

    /// Batches from the one that holds `offset` on. The last may be cut.
    pub(super) fn fetch(&mut self, offset: i64, max_bytes: i32) -> Result<Bytes> {
        let partition =
            FetchPartition::default().with_fetch_offset(offset).with_partition_max_bytes(max_bytes);
        let topic = FetchTopic::default().with_topic(self.name()).with_partitions(vec![partition]);
        let request = FetchRequest::default()
            .with_max_wait_ms(500)
            .with_min_bytes(1)
            .with_max_bytes(max_bytes);
        let response: FetchResponse = self.ask(&request.with_topics(vec![topic]), FETCH)?;
        let partition = only(only(response.responses)?.partitions)?;
        check(partition.error_code).map(|()| partition.records.unwrap_or_default())
    }

    fn check_partitions(&mut self) -> Result<()> {
        let topic = MetadataRequestTopic::default().with_name(Some(self.name()));
        let request = MetadataRequest::default().with_topics(Some(vec![topic]));
        let topic = only(self.ask::<MetadataResponse>(&request, METADATA)?.topics)?;
        check(topic.error_code)?;
        match topic.partitions.len() {
            1 => Ok(()),
            count => Err(unusable(format_args!(
                "the topic has {count} partitions, and only one can be read in order"
            ))),
        }
    }

    fn offset(&mut self, which: i64) -> Result<i64> {
        let partition = ListOffsetsPartition::default().with_timestamp(which);
        let topic =
            ListOffsetsTopic::default().with_name(self.name()).with_partitions(vec![partition]);
        let request =
            ListOffsetsRequest::default().with_replica_id((-1).into()).with_topics(vec![topic]);
        let partition = only(
            only(self.ask::<ListOffsetsResponse>(&request, LIST_OFFSETS)?.topics)?.partitions,
        )?;
        check(partition.error_code).map(|()| partition.offset.max(0))
    }

    fn name(&self) -> TopicName {
        StrBytes::from_static_str(self.topic).into()
    }

    fn ask<R: Decodable>(
        &mut self,
        request: &impl Encodable,
        (key, version, shape): Api,
    ) -> Result<R> {
        self.correlation = self.correlation.wrapping_add(1);
        let header = (RequestHeader::default()
            .with_request_api_key(key as i16)
            .with_request_api_version(version))
        .with_correlation_id(self.correlation)
        .with_client_id(Some(self.client_id.clone()));
        let mut frame = Vec::new();
        let encoded = header
            .encode(&mut frame, key.request_header_version(version))
            .and_then(|()| request.encode(&mut frame, version));
        encoded.map_err(|error| Error::new(ErrorKind::InvalidArgument, error))?;
        self.socket
            .write_all(&[&(frame.len() as u32).to_be_bytes()[..], &frame].concat())
            .map_err(lost)?;

        let mut head = [[0; 4]; 2];
        self.socket.read_exact(head.as_flattened_mut()).map_err(lost)?;
        let len = u64::from(u32::from_be_bytes(head[0])).wrapping_sub(4);
        if len > u64::from(u32::MAX) || i32::from_be_bytes(head[1]) != self.correlation {
            return Err(unusable("it does not answer as a Kafka broker does"));
        } else if len > MAX_RESPONSE_BYTES {
            return Err(unusable(format_args!("the broker's answer has {len} bytes, over 32 MiB")));
        }
        let mut body = vec![0; len as usize];
        self.socket.read_exact(&mut body).map_err(lost)?;
        shape::skip(shape, &mut &body[..])
            .ok_or_else(|| unusable("the broker's answer is malformed"))?;
        R::decode(&mut Bytes::from(body), version).map_err(unusable)
    }
}

fn only<T>(items: Vec<T>) -> Result<T> {
    let [item] = items
        .try_into()
        .map_err(|_| unusable("the broker's answer is not of one topic and partition"))?;
    Ok(item)
}

fn check(code: i16) -> Result<()> {
    let refusal =
        |error| Err(Error::new(ErrorKind::Io, format_args!("the broker answered {error}")));
    ResponseError::try_from_code(code).map_or(Ok(()), refusal)
}

fn lost(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::WouldBlock => Error::new(ErrorKind::Io, "the broker fell silent"),
        io::ErrorKind::UnexpectedEof => {
            Error::new(ErrorKind::Io, "the broker closed the connection")
        }
        _ => error.into(),
    }
}
