//! What a registry answers: responses with a zero byte between them, given in turn to whatever is asked.

use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use dpk::store::{Package, Store};
use dpk::{Blob, Bytes, Error, ErrorKind, Result};
use dpk_reader::blocking::wait;
use futures_util::stream::{self, Iter};
use ghcr_client::RegistryStore;
use ghcr_client::transport::{RequestBody, Transport};
use http::{Request, Response};

const BLOB: &[u8] = b"0123456789";

type Body = Iter<std::array::IntoIter<Result<Bytes>, 1>>;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let range = "206\ncontent-range:bytes 2-5/10\ncontent-length:4\n\n2345";
    let before = [
        "401\nwww-authenticate:Bearer realm=\"https://registry.example/token\",service=\"a\"\n\n\0\
         200\n\n{\"token\":\"abc\",\"expires_in\":300}",
        "307\nlocation:https://blobs.example/a?se=2026-11-01T00%3A00%3A00Z&X-Amz-Expires=60\n\n",
        "429\nretry-after:2\n\n{\"errors\":[{\"code\":\"TOOMANYREQUESTS\",\"message\":\"slow\"}]}",
        "503\nretry-after:Sun, 01 Nov 2026 00:00:05 GMT\n\n",
    ];
    let tags =
        "200\nlink:</v2/a/obs/tags/list?last=a>; rel=\"next\"\n\n{\"tags\":[\"a\"]}\x00200\n\n{}";
    let reads = before.map(|before| format!("{before}\0{range}").into());
    reads.into_iter().chain([range.into(), tags.into()]).collect()
}

pub(crate) fn check(input: &[u8]) -> bool {
    let store = || {
        let responses = Vec::from_iter(input.split(|&byte| byte == 0).filter_map(response));
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(1_793_491_200);
        let script = Script { responses: Mutex::new(responses.into_iter()), now: Mutex::new(now) };
        RegistryStore::builder("oci://registry.example/a".parse().unwrap()).build_with(script)
    };
    let range = wait(store().read(Package::Obs, Blob::of(BLOB), 2..6));
    assert!(range.iter().all(|bytes| bytes.len() == 4));
    let whole = wait(store().read(Package::Obs, Blob::of(BLOB), 0..10));
    assert!(whole.iter().all(|bytes| bytes == BLOB));
    let manifest = wait(store().manifest(Package::Obs, &dpk::Digest::of(BLOB).into()));
    assert!(manifest.iter().flatten().all(|bytes| bytes == BLOB));
    wait(store().tags(Package::Obs)).is_ok() || range.is_ok()
}

/// A status, a header on each line, an empty line and the body.
fn response(bytes: &[u8]) -> Option<Response<Body>> {
    let (head, body) = str::from_utf8(bytes).ok()?.split_once("\n\n")?;
    let mut lines = head.lines();
    let response = Response::builder().status(lines.next()?);
    let headers = lines.filter_map(|line| line.split_once(':'));
    let response = headers.fold(response, |response, (name, value)| response.header(name, value));
    response.body(stream::iter([Ok(Bytes::copy_from_slice(body.as_bytes()))])).ok()
}

/// It sends nothing, and its sleeps only move its clock.
struct Script {
    responses: Mutex<std::vec::IntoIter<Response<Body>>>,
    now: Mutex<SystemTime>,
}

impl Transport for Script {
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
