//! HTTP as the publishers speak it.

use std::io::{self, Read};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use dpk::{Bytes, Error, ErrorKind, Result};
use reqwest::blocking::{Client, Response};
use reqwest::header::{self, HeaderName};
use reqwest::redirect::Policy;
use reqwest::{StatusCode, Url};
use serde::{Deserialize, Serialize};

use crate::publishers::unusable;

const ATTEMPTS: u32 = 3;
const PAUSE: Duration = Duration::from_millis(100);
const MAX_RESUMES: u32 = 100;
/// In bytes a second. A host that is never silent could otherwise hold a run for ever.
const MIN_RATE: f64 = 10_000.0;

pub(crate) struct Web {
    agent: String,
    timeout: Duration,
    follows_redirects: bool,
    /// It starts a thread and reads the system's certificates, and most runs ask nothing.
    client: OnceLock<Result<Client>>,
}

/// What makes a request conditional. They hold for one URL.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Validators {
    #[serde(skip_serializing_if = "Option::is_none")]
    etag: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    modified: Option<String>,
}

pub(crate) struct Page {
    pub(crate) body: Bytes,
    pub(crate) validators: Validators,
    pub(crate) link: Option<String>,
    is_unchanged: bool,
}

/// Each call fails with [`NotFound`](ErrorKind::NotFound) for 404, and [`Budget`](ErrorKind::Budget) for 429.
impl Web {
    pub(crate) fn new(agent: String, timeout: Duration) -> Self {
        Self { agent, timeout, follows_redirects: true, client: OnceLock::new() }
    }

    /// For a host that is not trusted to say where else to ask.
    pub(crate) fn without_redirects(self) -> Self {
        Self { follows_redirects: false, ..self }
    }

    pub(crate) fn get(&self, url: &Url, max_bytes: u64) -> Result<Page> {
        self.page(url, &[], max_bytes)
    }

    /// The body as it is sent, which may be gzipped.
    pub(crate) fn get_encoded(&self, url: &Url, max_bytes: u64) -> Result<Bytes> {
        Ok(self.page(url, &[(header::ACCEPT_ENCODING, "gzip")], max_bytes)?.body)
    }

    pub(crate) fn get_changed(
        &self,
        url: &Url,
        known: &Validators,
        max_bytes: u64,
    ) -> Result<Option<Page>> {
        let etag = known.etag.as_deref().map(|it| (header::IF_NONE_MATCH, it));
        let condition =
            etag.or(known.modified.as_deref().map(|it| (header::IF_MODIFIED_SINCE, it)));
        Ok(Some(self.page(url, condition.as_slice(), max_bytes)?).filter(|page| !page.is_unchanged))
    }

    /// A file of any size, which goes on from where it is cut.
    pub(crate) fn download(&self, url: &Url) -> Result<Download<'_>> {
        let response = patiently(|| self.send(url, &[])).map_err(|error| error.context(url))?;
        let identity = text_of(&response, header::ETAG).zip(response.content_length());
        let response = Paced::new(response, self.timeout);
        Ok(Download { web: self, url: url.clone(), response, identity, at: 0, resumes: 0 })
    }

    fn page(&self, url: &Url, headers: &[(HeaderName, &str)], max_bytes: u64) -> Result<Page> {
        let get = || {
            let response = self.send(url, headers)?;
            let short = |name| text_of(&response, name).filter(|text| text.len() <= 100);
            let validators =
                Validators { etag: short(header::ETAG), modified: short(header::LAST_MODIFIED) };
            let link = text_of(&response, header::LINK);
            let is_unchanged = response.status() == StatusCode::NOT_MODIFIED;
            let mut body = Vec::new();
            let response = Paced::new(response, self.timeout);
            response.take(max_bytes + 1).read_to_end(&mut body).map_err(|error| cut(&error))?;
            if body.len() as u64 > max_bytes {
                return Err(unusable(format_args!("it has over {max_bytes} bytes")));
            }
            Ok(Page { body: body.into(), validators, link, is_unchanged })
        };
        patiently(get).map_err(|error| error.context(url))
    }

    fn send(&self, url: &Url, headers: &[(HeaderName, &str)]) -> Result<Response> {
        let build = || {
            let redirects = if self.follows_redirects { Policy::default() } else { Policy::none() };
            Client::builder()
                .user_agent(&self.agent)
                .timeout(self.timeout)
                .redirect(redirects)
                .build()
                .map_err(failure)
        };
        let request =
            self.client.get_or_init(build).as_ref().map_err(Error::clone)?.get(url.clone());
        let request = headers.iter().fold(request, |it, (name, value)| it.header(name, *value));
        let asks = |wanted: HeaderName| headers.iter().any(|(name, _)| *name == wanted);
        let takes_gzip = asks(header::ACCEPT_ENCODING);
        let request =
            if takes_gzip { request } else { request.header(header::ACCEPT_ENCODING, "identity") };
        let response = request.send().map_err(failure)?;

        let is_encoded =
            text_of(&response, header::CONTENT_ENCODING).is_some_and(|it| it != "identity");
        let kind = match response.status().as_u16() {
            200 if is_encoded && !takes_gzip => {
                return Err(unusable("it has a Content-Encoding that was not asked for"));
            }
            200 => return Ok(response),
            206 if asks(header::RANGE) => return Ok(response),
            304 if asks(header::IF_NONE_MATCH) || asks(header::IF_MODIFIED_SINCE) => {
                return Ok(response);
            }
            404 => ErrorKind::NotFound,
            429 => ErrorKind::Budget,
            500.. => ErrorKind::Io,
            _ => ErrorKind::Denied,
        };
        Err(Error::new(kind, format_args!("it answered {}", response.status())))
    }
}

/// Gets past a dropped connection. Anything longer is for the next run.
fn patiently<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    for tried in 1..ATTEMPTS {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::Io => std::thread::sleep(PAUSE * tried),
            outcome => return outcome,
        }
    }
    attempt()
}

/// `None` for a 404.
pub(crate) fn if_there<T>(outcome: Result<T>) -> Result<Option<T>> {
    outcome
        .map(Some)
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(None) } else { Err(error) })
}

/// `path` below `base`, with whatever is special to a URL escaped.
pub(crate) fn below(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(path.split('/'));
    }
    url
}

/// `url`, or if that is a folder's, the file `name` in it.
pub(crate) fn file_at(url: &Url, name: &str) -> Url {
    if url.path().ends_with('/') { below(url, name) } else { url.clone() }
}

pub(crate) struct Download<'a> {
    web: &'a Web,
    url: Url,
    response: Paced,
    /// Its ETag and length. Without them, there is no telling that the rest is of the same file.
    identity: Option<(String, u64)>,
    at: u64,
    resumes: u32,
}

impl Download<'_> {
    /// Asks the first URL again, since the signed one that it led to may have lapsed.
    fn resume(&mut self, cause: Error) -> Result<()> {
        self.resumes += 1;
        let Some((etag, length)) = self.identity.as_ref().filter(|it| {
            self.resumes <= MAX_RESUMES && self.at < it.1 && self.response.credit >= 0.0
        }) else {
            return Err(cause);
        };
        let range = format!("bytes={}-{}", self.at, length - 1);
        let response = patiently(|| self.web.send(&self.url, &[(header::RANGE, &range)]))?;
        if text_of(&response, header::ETAG).as_ref() != Some(etag) {
            return Err(Error::new(ErrorKind::Io, "it changed while it was being fetched"));
        } else if text_of(&response, header::CONTENT_RANGE)
            != Some(format!("{}/{length}", range.replace('=', " ")))
        {
            return Err(cause);
        }
        self.response.inner = response;
        Ok(())
    }
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.response.read(buffer) {
                Ok(len) => {
                    self.at += len as u64;
                    return Ok(len);
                }
                Err(error) => self.resume(cut(&error)).map_err(io::Error::other)?,
            }
        }
    }
}

/// A body that fails once it is further behind [`MIN_RATE`] than twice the timeout.
struct Paced {
    inner: Response,
    /// How much longer it may be waited for, in seconds.
    credit: f64,
}

impl Paced {
    fn new(inner: Response, timeout: Duration) -> Self {
        Self { inner, credit: 2.0 * timeout.as_secs_f64() }
    }
}

impl Read for Paced {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.credit < 0.0 {
            return Err(io::Error::other("it comes at under 10 kB a second"));
        }
        let start = Instant::now();
        let len = self.inner.read(buffer)?;
        self.credit += len as f64 / MIN_RATE - start.elapsed().as_secs_f64();
        Ok(len)
    }
}

fn text_of(response: &Response, name: HeaderName) -> Option<String> {
    Some(response.headers().get(name)?.to_str().ok()?.into())
}

fn cut(error: &io::Error) -> Error {
    deepest(error).context("it was cut short")
}

fn failure(error: reqwest::Error) -> Error {
    deepest(&error.without_url())
}

/// That is the one that helps, and it never shows a signed URL.
fn deepest(error: &(dyn std::error::Error + 'static)) -> Error {
    Error::new(
        ErrorKind::Io,
        std::iter::successors(Some(error), |it| it.source()).last().unwrap_or(error),
    )
}
