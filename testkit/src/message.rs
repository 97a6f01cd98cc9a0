//! Requests and responses, as far as a registry needs them.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;

use bytes::Bytes;

/// A request that has been read whole.
#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `GET`.
    pub method: String,
    /// Without the query.
    pub path: String,
    /// Decoded.
    pub query: BTreeMap<String, String>,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    /// Empty if there is none.
    pub body: Bytes,
}

/// What a request is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// A token.
    Token,
    /// A manifest, to read or to write.
    Manifest,
    /// A page of tags.
    Tags,
    /// A blob, from the registry.
    Blob,
    /// A blob, from the other origin that the registry redirects to.
    SignedUrl,
    /// The start or the end of an upload.
    Upload,
}

impl Request {
    /// What it is for.
    pub fn route(&self) -> Route {
        match self.path.rsplit('/').nth(1) {
            _ if self.path.starts_with("/signed/") => Route::SignedUrl,
            Some("manifests") => Route::Manifest,
            Some("tags") => Route::Tags,
            Some("blobs") => Route::Blob,
            Some("uploads") => Route::Upload,
            _ => Route::Token,
        }
    }

    /// The tag or digest at the end of the path.
    pub fn reference(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// The header with this name in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(AsRef::as_ref)
    }

    /// The bytes that its `Range` asks for.
    pub fn range(&self) -> Option<Range<usize>> {
        let (first, last) = self.header("range")?.strip_prefix("bytes=")?.split_once('-')?;
        Some(first.parse().ok()?..last.parse::<usize>().ok()? + 1)
    }

    /// The same request, with a header set or removed.
    #[must_use]
    pub fn with(&self, name: &str, value: Option<&str>) -> Self {
        let mut request = self.clone();
        request.headers.remove(name);
        request.headers.extend(value.map(|value| (name.into(), value.into())));
        request
    }
}

/// A response, and how it is to reach the client.
#[derive(Clone, Debug)]
pub struct Response {
    /// Such as 200.
    pub status: u16,
    /// By their names in lower case. `content-length` is added.
    pub headers: BTreeMap<&'static str, String>,
    /// Left out for `HEAD`.
    pub body: Bytes,
    /// Whole, unless a script says otherwise.
    pub delivery: Delivery,
}

/// What the network does to a response.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// Nothing.
    Whole,
    /// The connection closes after this many bytes of the body.
    CutAfter(usize),
    /// The connection falls silent after this many bytes of the body.
    StalledAfter(usize),
    /// The body comes a byte at a time, with pauses.
    Trickled,
    /// The body has no stated length, and repeats for ever.
    Endless,
    /// The connection closes before any of it.
    Lost,
    /// The connection stays open, and none of it comes.
    Silent,
}

impl Response {
    /// One with no header and no body.
    pub fn new(status: u16) -> Self {
        Self { status, headers: BTreeMap::new(), body: Bytes::new(), delivery: Delivery::Whole }
    }

    /// An error as a registry gives it.
    pub fn error(status: u16, code: &str) -> Self {
        let errors = serde_json::json!({"errors": [{"code": code, "message": "synthetic"}]});
        Self::new(status).body(errors.to_string())
    }

    /// Sets a header.
    #[must_use]
    pub fn header(mut self, name: &'static str, value: impl Display) -> Self {
        self.headers.insert(name, value.to_string());
        self
    }

    /// Sets the body.
    #[must_use]
    pub fn body(self, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// Changes one bit in the middle of the body.
    #[must_use]
    pub fn garbled(self) -> Self {
        let mut body = self.body.to_vec();
        body[self.body.len() / 2] ^= 1;
        self.body(body)
    }

    /// Sets the delivery.
    #[must_use]
    pub fn delivery(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }
}
