//! Fuzzes the registry client. The input is a series of responses with a zero byte between them, which are
//! given in turn to whatever the client asks.

use std::sync::Mutex;
use std::time::{Duration, SystemTime};
use std::{array, vec};

use dpk::store::{Package, Store};
use dpk::{Blob, Bytes, Digest, Error, ErrorKind, Result};
use dpk_reader::blocking::wait;
use futures_util::stream;
use ghcr_client::RegistryStore;
use ghcr_client::transport::{RequestBody, Transport};
use http::{Request, Response};

/// The bytes that the client asks for, as a blob and as a manifest.
const BLOB: &[u8] = b"0123456789";
/// The client's clock starts at 2026-11-01T00:00:00Z, which the dates in the seeds are relative to.
const START_TIME: Duration = Duration::from_secs(1_793_491_200);

/// A body that comes in one piece.
type Body = stream::Iter<array::IntoIter<Result<Bytes>, 1>>;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let range = "206\ncontent-range:bytes 2-5/10\ncontent-length:4\n\n2345";
    let detours = [
        "401\nwww-authenticate:Bearer realm=\"https://registry.example/token\",service=\"a\"\n\n\0\
         200\n\n{\"token\":\"abc\",\"expires_in\":300}",
        "307\nlocation:https://blobs.example/a?se=2026-11-01T00%3A00%3A00Z&X-Amz-Expires=60\n\n",
        "429\nretry-after:2\n\n{\"errors\":[{\"code\":\"TOOMANYREQUESTS\",\"message\":\"slow\"}]}",
        "503\nretry-after:Sun, 01 Nov 2026 00:00:05 GMT\n\n",
    ];
    let two_pages_of_tags =
        "200\nlink:</v2/a/obs/tags/list?last=a>; rel=\"next\"\n\n{\"tags\":[\"a\"]}\x00200\n\n{}";

    let mut seeds = Vec::new();
    for detour in detours {
        seeds.push(format!("{detour}\0{range}").into());
    }
    seeds.push(range.into());
    seeds.push(two_pages_of_tags.into());
    seeds
}

pub(crate) fn check(input: &[u8]) -> bool {
    // Each call gets a new store, and so all the responses from the start.
    let store = || {
        let address = "oci://registry.example/a".parse().unwrap();
        RegistryStore::builder(address).build_with(ScriptedTransport::new(input))
    };

    let range = wait(store().read(Package::Obs, Blob::of(BLOB), 2..6));
    if let Ok(bytes) = &range {
        assert_eq!(bytes.len(), 4);
    }
    if let Ok(bytes) = wait(store().read(Package::Obs, Blob::of(BLOB), 0..10)) {
        assert_eq!(bytes, BLOB);
    }
    if let Ok(Some(bytes)) = wait(store().manifest(Package::Obs, &Digest::of(BLOB).into())) {
        assert_eq!(bytes, BLOB);
    }
    let tags = wait(store().tags(Package::Obs));
    tags.is_ok() || range.is_ok()
}

/// Parses a status, a header on each further line, an empty line and the body.
fn parse_response(bytes: &[u8]) -> Option<Response<Body>> {
    let (head, body) = str::from_utf8(bytes).ok()?.split_once("\n\n")?;
    let mut lines = head.lines();
    let mut response = Response::builder().status(lines.next()?);
    for (name, value) in lines.filter_map(|line| line.split_once(':')) {
        response = response.header(name, value);
    }
    let body = Bytes::copy_from_slice(body.as_bytes());
    response.body(stream::iter([Ok(body)])).ok()
}

/// A transport that sends nothing and answers from a script. Its sleeps only move its clock.
struct ScriptedTransport {
    responses: Mutex<vec::IntoIter<Response<Body>>>,
    now: Mutex<SystemTime>,
}

impl ScriptedTransport {
    fn new(script: &[u8]) -> Self {
        let responses: Vec<_> =
            script.split(|&byte| byte == 0).filter_map(parse_response).collect();
        Self {
            responses: Mutex::new(responses.into_iter()),
            now: Mutex::new(SystemTime::UNIX_EPOCH + START_TIME),
        }
    }
}

impl Transport for ScriptedTransport {
    type Body = Body;

    async fn send(&self, _: Request<RequestBody>) -> Result<Response<Body>> {
        let next = self.responses.lock().unwrap().next();
        next.ok_or_else(|| Error::new(ErrorKind::InvalidInput, "the script is over"))
    }

    async fn sleep(&self, duration: Duration) {
        *self.now.lock().unwrap() += duration;
    }

    fn now(&self) -> SystemTime {
        *self.now.lock().unwrap()
    }
}
