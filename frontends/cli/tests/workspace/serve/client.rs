//! An HTTP client that shows all that came.

use std::io::Read;

use serde_json::Value;
use ureq::http::{HeaderMap, Request};

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Vec<u8>,
    /// Whether the body ended as HTTP says that a whole one does.
    pub(crate) is_whole: bool,
}

pub(crate) fn get(origin: &str, path: &str) -> Reply {
    send(origin, "GET", path, &[], "")
}

pub(crate) fn start(
    origin: &str,
    method: &str,
    path: &str,
    headers: &[(&str, &str)],
    body: &str,
) -> ureq::http::Response<ureq::Body> {
    let agent = ureq::Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(None)
        .build()
        .new_agent();
    let request = Request::builder().method(method).uri(format!("{origin}{path}"));
    let request =
        headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
    let sent = if body.is_empty() {
        agent.run(request.body(()).unwrap())
    } else {
        agent.run(request.body(body).unwrap())
    };
    sent.expect(path)
}

pub(crate) fn send(
    origin: &str,
    method: &str,
    path: &str,
    headers: &[(&str, &str)],
    body: &str,
) -> Reply {
    start(origin, method, path, headers, body).into()
}

impl From<ureq::http::Response<ureq::Body>> for Reply {
    fn from(response: ureq::http::Response<ureq::Body>) -> Self {
        let (head, stream) = response.into_parts();
        let mut body = Vec::new();
        let is_whole = stream.into_reader().read_to_end(&mut body).is_ok();
        Self { status: head.status.as_u16(), headers: head.headers, body, is_whole }
    }
}

impl Reply {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("{}", self.text()))
    }

    /// Returns the status and the reason of a problem.
    pub(crate) fn problem(&self) -> String {
        format!("{} {}", self.status, self.json()["reason"].as_str().unwrap_or_default())
    }
}
