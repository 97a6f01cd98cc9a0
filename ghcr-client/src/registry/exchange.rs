//! One request and its response, within the limits of time and size.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use dpk::store::Content;
use dpk::{Bytes, Error, ErrorKind};
use futures_util::StreamExt;
use futures_util::future::{Either, select};
use http::header::{self, HeaderName};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use url::Url;

use super::Client;
use super::retry::Attempt;
use crate::transport::{RequestBody, Transport};
use crate::web::Failure;

/// What a body must bring within each timeout, so that a trickle cannot go on for ever.
const PROGRESS: usize = 16 << 10;
const MAX_ERROR_BODY: usize = 64 << 10;
/// A registry hashes and moves an upload before it answers: one more timeout for each of these.
const UPLOAD_STEP: u64 = 256 << 20;
const USER_AGENT: &str = concat!("dpk/", env!("CARGO_PKG_VERSION"));

/// A request that can be sent again.
#[derive(Clone)]
pub(super) struct Call {
    method: Method,
    pub(super) url: Url,
    headers: HeaderMap,
    body: (Arc<dyn Content>, u64),
}

impl Call {
    pub(super) fn new(method: Method, url: Url) -> Self {
        let call =
            Self { method, url, headers: HeaderMap::new(), body: (Arc::new(Bytes::new()), 0) };
        call.fixed(header::USER_AGENT, USER_AGENT).fixed(header::ACCEPT_ENCODING, "identity")
    }

    pub(super) fn header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.headers.insert(name, value);
        self
    }

    pub(super) fn fixed(self, name: HeaderName, value: &'static str) -> Self {
        self.header(name, HeaderValue::from_static(value))
    }

    pub(super) fn content(self, kind: &'static str, content: Arc<dyn Content>, size: u64) -> Self {
        let call = Self { body: (content, size), ..self };
        call.fixed(header::CONTENT_TYPE, kind).header(header::CONTENT_LENGTH, size.into())
    }

    pub(super) fn bytes(self, kind: &'static str, bytes: Bytes) -> Self {
        let size = bytes.len() as u64;
        self.content(kind, Arc::new(bytes), size)
    }
}

/// A response. Only a success still has its body to be read.
pub(super) struct Reply<B> {
    pub(super) url: Url,
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    /// The first code in an error's body, such as `DENIED`. Its free text might repeat a secret.
    pub(super) code: Option<String>,
    body: B,
}

impl<B> Reply<B> {
    pub(super) fn header(&self, name: impl header::AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Describes the reply for an error, as in `ghcr.io answered 403 Forbidden (DENIED)`.
    pub(super) fn describe(&self) -> String {
        let host = self.url.authority();
        match &self.code {
            Some(code) => format!("{host} answered {} ({code})", self.status),
            None => format!("{host} answered {}", self.status),
        }
    }
}

impl<T: Transport> Client<T> {
    /// Sends `call` once, with `authorization` and no other credential.
    pub(super) async fn exchange(
        &self,
        call: &Call,
        authorization: Option<&HeaderValue>,
    ) -> Attempt<Reply<T::Body>> {
        let url = &call.url;
        let (content, size) = call.body.clone();
        let (body, taken) = RequestBody::new(content, size);
        let mut request = http::Request::new(body);
        *request.method_mut() = call.method.clone();
        *request.uri_mut() = url.as_str().parse().map_err(|error| host_error(url, error))?;
        *request.headers_mut() = call.headers.clone();
        request.headers_mut().extend(authorization.map(|it| (header::AUTHORIZATION, it.clone())));

        let mut sending = pin!(self.transport.send(request));
        let mut progress = 0;
        let mut idle = 0;
        let response = loop {
            match self.with_timeout(url, &mut sending).await {
                Ok(response) => break response.map_err(|error| from_transport(url, &error))?,
                Err(timeout) => {
                    let before = std::mem::replace(&mut progress, taken.load(Ordering::Relaxed));
                    idle = if before == progress { idle + 1 } else { 0 };
                    if idle > size / UPLOAD_STEP {
                        return Err(timeout);
                    }
                }
            }
        };

        let (http::response::Parts { status, headers, .. }, body) = response.into_parts();
        let mut reply = Reply { url: url.clone(), status, headers, code: None, body };
        if !status.is_success() {
            // Reading it to its end also frees the connection for the next request.
            let body = self.body(&mut reply, MAX_ERROR_BODY).await;
            reply.code = body.ok().and_then(|body| error_code(&body));
        }
        Ok(reply)
    }

    /// All of a body that may have `limit` bytes.
    pub(super) async fn body(&self, reply: &mut Reply<T::Body>, limit: usize) -> Attempt<Bytes> {
        let mut bytes = Vec::new();
        self.append_body(reply, &mut bytes, limit).await.map(|()| bytes.into())
    }

    /// Adds a body to `bytes`, which may grow to `limit`. What came before a failure stays there.
    pub(super) async fn append_body(
        &self,
        Reply { url, body, .. }: &mut Reply<T::Body>,
        bytes: &mut Vec<u8>,
        limit: usize,
    ) -> Attempt<()> {
        loop {
            let goal = bytes.len() + PROGRESS;
            let has_more = async {
                while bytes.len() < goal {
                    let Some(piece) = body.next().await else { return Ok(false) };
                    let piece = piece.map_err(|error| from_transport(url, &error))?;
                    if piece.len() > limit - bytes.len() {
                        let message = format_args!("{} sent over {limit} bytes", url.authority());
                        return Err(Failure::from(Error::new(ErrorKind::Limit, message)));
                    }
                    bytes.extend_from_slice(&piece);
                }
                Ok(true)
            };
            if !self.with_timeout(url, has_more).await?? {
                return Ok(());
            }
        }
    }

    /// Gives `work`, which waits for the host of `url`, one timeout to finish in.
    pub(super) async fn with_timeout<R>(
        &self,
        url: &Url,
        work: impl Future<Output = R>,
    ) -> Attempt<R> {
        let timeout = self.settings.timeout;
        match select(pin!(work), pin!(self.transport.sleep(timeout))).await {
            Either::Left((result, _)) => Ok(result),
            Either::Right(_) => Err(Failure::temporary(host_error(
                url,
                format_args!("timed out after {timeout:?}"),
            ))),
        }
    }
}

/// What the host of `url` did wrong. The rest of the URL may be a signature.
pub(super) fn host_error(url: &Url, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, cause).context(url.authority())
}

fn from_transport(url: &Url, error: &Error) -> Failure {
    // A transport of the caller's may not have left the URL out.
    let message = match url.query().filter(|query| !query.is_empty()) {
        Some(query) => error.to_string().replace(query, "..."),
        None => error.to_string(),
    };
    Failure::by_kind(Error::new(error.kind(), message).context(url.authority()))
}

fn error_code(body: &[u8]) -> Option<String> {
    let body: serde_json::Value = serde_json::from_slice(body).ok()?;
    let code = body["errors"][0]["code"].as_str()?;
    let is_plain = code.len() <= 32 && code.bytes().all(|it| it.is_ascii_uppercase() || it == b'_');
    is_plain.then(|| code.into())
}
