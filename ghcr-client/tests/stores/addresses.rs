//! Addresses as people type them, and where a registry may send a client.

use std::fmt::Debug;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use dpk::store::Package;
use dpk::{Bytes, ErrorKind, Result};
use futures_util::stream::{self, Empty};
use ghcr_client::transport::http::{Request, Response};
use ghcr_client::transport::{RequestBody, Transport};
use ghcr_client::{Address, AnyStore, Credentials, RegistryStore};
use pollster::block_on;

use crate::fixture::tagged;

/// Asserts an error of this kind and text, which shows no credential. Every credential here
/// contains the word "secret".
#[track_caller]
fn assert_fails(result: Result<impl Debug>, kind: ErrorKind, says: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(says), "{error}");
    assert!(!format!("{error} {error:?}").contains("secret"), "{error:?}");
}

#[test]
fn one_place_has_one_spelling() -> Result<()> {
    for text in ["oci://r.example/a/b", " HTTPS://R.example:443/A/b/ ", "oci://r.example//a/b"] {
        assert_eq!(text.parse::<Address>()?.to_string(), "oci://r.example/a/b");
    }
    assert_eq!("http://[::1]:5000/a".parse::<Address>()?.host(), "[::1]:5000");
    Ok(())
}

#[test]
fn a_bad_address_is_refused_and_not_repeated() {
    for (text, says) in [
        ("oci://me:secret@r.example/a", "must not hold credentials"),
        ("ftp://secret.example/a", "unknown scheme"),
        ("oci://r.example", "no namespace"),
        ("oci://r.example:secret/a", "malformed"),
        ("oci://r.example/a:latest", "has a tag"),
        ("oci://r.example/a?sig=secret", "a query"),
        ("ghcr.io/example/a", "write oci://"),
        ("me:secret@127.0.0.1:5000/a", "without its scheme"),
        ("localhost/a", "without its scheme"),
        ("http:/r.example/a", "without its scheme"),
    ] {
        assert_fails(AnyStore::open(text, |builder| builder), ErrorKind::InvalidArgument, says);
    }
}

/// A response with one header and no body.
#[derive(Clone, Copy)]
struct Answer {
    status: u16,
    header: &'static str,
    value: &'static str,
}

/// A transport with no network. It gives one answer to everything, and records the origins that
/// were asked.
struct FixedAnswer {
    answer: Answer,
    asked: Mutex<Vec<String>>,
}

impl Transport for &FixedAnswer {
    type Body = Empty<Result<Bytes>>;

    async fn send(&self, request: Request<RequestBody>) -> Result<Response<Self::Body>> {
        let uri = request.uri();
        let Answer { status, header, value } = self.answer;
        let origin = format!("{}://{}", uri.scheme().unwrap(), uri.authority().unwrap());
        self.asked.lock().unwrap().push(origin);
        Ok(Response::builder().status(status).header(header, value).body(stream::empty()).unwrap())
    }

    async fn sleep(&self, _: Duration) {}

    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH
    }
}

#[test]
fn a_client_is_never_led_off_tls_nor_to_a_strangers_login() -> Result<()> {
    let redirect = |value| Answer { status: 307, header: "location", value };
    let login = |value| Answer { status: 401, header: "www-authenticate", value };
    for (origin, answer, kind) in [
        ("https://r.example", redirect("http://r.example/secret"), ErrorKind::Io),
        ("https://r.example", redirect("https://me:secret@s.example/"), ErrorKind::Io),
        ("https://r.example", redirect("file:///secret"), ErrorKind::Io),
        ("https://r.example", login(r#"Bearer realm="http://r.example/t""#), ErrorKind::Denied),
        ("http://r.example", login(r#"Bearer realm="http://s.example/t""#), ErrorKind::Denied),
        ("https://ghcr.io", login(r#"Bearer realm="https://s.example/t""#), ErrorKind::Denied),
    ] {
        let transport = FixedAnswer { answer, asked: Mutex::default() };
        let store = RegistryStore::builder(format!("{origin}/a").parse()?)
            .credentials(Credentials::password("me", "secret"))
            .build_with(&transport);
        assert_fails(block_on(tagged(&store, Package::Obs, "a")), kind, "obs:a");
        assert_eq!(*transport.asked.lock().unwrap(), [origin]);
    }
    Ok(())
}
