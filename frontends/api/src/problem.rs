//! Errors, as `application/problem+json`.

use std::fmt::Display;

use dpk::{Dataset, Error, ErrorKind};
use http::header::{CACHE_CONTROL, RETRY_AFTER};
use http::{HeaderValue, Response, StatusCode};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use crate::Body;
use crate::reply::{self, NO_STORE};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reason {
    BadCursor,
    BadParameter,
    BadWindow,
    InternalError,
    MethodNotAllowed,
    NoRoot,
    NotFound,
    NotImplemented,
    SourceUnavailable,
    UnknownSuffix,
    UnsupportedBySource,
    WindowTooLarge,
    WorkBudget,
}

/// What clients are told of a reason.
pub(crate) struct ReasonInfo {
    pub(crate) spelling: &'static str,
    pub(crate) status: StatusCode,
    pub(crate) meaning: &'static str,
}

impl Reason {
    /// Every reason, in the order of the enum.
    #[rustfmt::skip]
    pub(crate) const ALL: [ReasonInfo; 13] = [
        info("bad-cursor", StatusCode::BAD_REQUEST, "The cursor is damaged, or of another query or corpus."),
        info("bad-parameter", StatusCode::BAD_REQUEST, "A parameter is unknown, repeated, missing or has a bad value."),
        info("bad-window", StatusCode::BAD_REQUEST, "A time is unreadable, or since is not before until."),
        info("internal-error", StatusCode::INTERNAL_SERVER_ERROR, "The server's own fault."),
        info("method-not-allowed", StatusCode::METHOD_NOT_ALLOWED, "See the allow header."),
        info("no-root", StatusCode::SERVICE_UNAVAILABLE, "The corpus has not begun."),
        info("not-found", StatusCode::NOT_FOUND, "No such path, name, domain, month or file."),
        info("not-implemented", StatusCode::NOT_IMPLEMENTED, "The corpus has not built this feed."),
        info("source-unavailable", StatusCode::BAD_GATEWAY, "The store failed, or sent something invalid. Try again."),
        info("unknown-suffix", StatusCode::BAD_REQUEST, "The suffix is neither in the ICANN section of the Public Suffix List nor in the feed."),
        info("unsupported-by-source", StatusCode::NOT_IMPLEMENTED, "No source of the corpus gives such data."),
        info("window-too-large", StatusCode::BAD_REQUEST, "The window is over 31 days. Use dumps."),
        info("work-budget", StatusCode::UNPROCESSABLE_ENTITY, "The answer takes more reads than one request may make. Ask for less."),
    ];

    pub(crate) fn as_str(self) -> &'static str {
        Self::ALL[self as usize].spelling
    }

    pub(crate) fn status(self) -> StatusCode {
        Self::ALL[self as usize].status
    }
}

const fn info(spelling: &'static str, status: StatusCode, meaning: &'static str) -> ReasonInfo {
    ReasonInfo { spelling, status, meaning }
}

#[derive(Debug)]
pub(crate) struct Problem {
    pub(crate) reason: Reason,
    detail: String,
    extras: Map<String, Value>,
    /// The store's own error. It may name a host or a folder, so it is for the log alone.
    cause: Option<Error>,
}

impl Problem {
    pub(crate) fn new(reason: Reason, detail: impl Display) -> Self {
        Self { reason, detail: detail.to_string(), extras: Map::new(), cause: None }
    }

    pub(crate) fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.extras.insert(key.into(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// Whether the store sent bytes that failed their checks.
    pub(crate) fn is_caused_by_damage(&self) -> bool {
        self.cause
            .as_ref()
            .is_some_and(|cause| matches!(cause.kind(), ErrorKind::Corrupt | ErrorKind::Pack(_)))
    }
}

impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Document<'a> {
            status: u16,
            title: &'a str,
            detail: &'a str,
            reason: &'a str,
            see: String,
            #[serde(flatten)]
            extras: &'a Map<String, Value>,
        }

        let status = self.reason.status();
        let reason = self.reason.as_str();
        // For 422, the `http` crate has the phrase from before RFC 9110.
        let title = if self.reason == Reason::WorkBudget {
            "Unprocessable Content"
        } else {
            status.canonical_reason().unwrap_or_default()
        };
        let document = Document {
            status: status.as_u16(),
            title,
            detail: &self.detail,
            reason,
            see: format!("/llms-full.txt#reason-{reason}"),
            extras: &self.extras,
        };
        document.serialize(serializer)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::InvalidArgument => Self::new(Reason::BadParameter, error),
            ErrorKind::UnknownSuffix => Self::new(Reason::UnknownSuffix, error),
            ErrorKind::Budget => Self::new(Reason::WorkBudget, error),
            ErrorKind::NoCorpus => Self::new(Reason::NoRoot, "the corpus has no root yet"),
            ErrorKind::MissingDataset(Dataset::Feed | Dataset::NewName) => {
                Self::new(Reason::NotImplemented, error)
            }
            ErrorKind::MissingDataset(_) => Self::new(Reason::UnsupportedBySource, error),
            _ => Self {
                cause: Some(error),
                ..Self::new(Reason::SourceUnavailable, "the corpus's store could not be read")
            },
        }
    }
}

impl<S> From<Problem> for Response<Body<S>> {
    fn from(problem: Problem) -> Self {
        let mut response = reply::new(reply::to_json(&problem).into(), "application/problem+json");
        *response.status_mut() = problem.reason.status();
        response.headers_mut().insert(CACHE_CONTROL, NO_STORE);
        if matches!(problem.reason, Reason::NoRoot | Reason::SourceUnavailable) {
            response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("30"));
        }
        if let Some(cause) = problem.cause {
            response.extensions_mut().insert(cause);
        }
        response
    }
}
