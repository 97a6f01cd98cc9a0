//! Errors, as `application/problem+json`.

use std::fmt::Display;

use dpk::{Dataset, Error, ErrorKind};
use http::header::{CACHE_CONTROL, RETRY_AFTER};
use http::{HeaderValue, Response, StatusCode};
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

impl Reason {
    /// In the order of the enum, with its spelling, status and meaning.
    #[rustfmt::skip]
    pub(crate) const ALL: [(Self, &str, u16, &str); 13] = [
        (Self::BadCursor, "bad-cursor", 400, "The cursor is damaged, or of another query or corpus."),
        (Self::BadParameter, "bad-parameter", 400, "A parameter is unknown, repeated, missing or has a bad value."),
        (Self::BadWindow, "bad-window", 400, "A time is unreadable, or since is not before until."),
        (Self::InternalError, "internal-error", 500, "The server's own fault."),
        (Self::MethodNotAllowed, "method-not-allowed", 405, "See the allow header."),
        (Self::NoRoot, "no-root", 503, "The corpus has not begun."),
        (Self::NotFound, "not-found", 404, "No such path, name, domain, month or file."),
        (Self::NotImplemented, "not-implemented", 501, "The corpus has not built this feed."),
        (Self::SourceUnavailable, "source-unavailable", 502, "The store failed, or sent something invalid. Try again."),
        (Self::UnknownSuffix, "unknown-suffix", 400, "The suffix is not in the ICANN section of the Public Suffix List."),
        (Self::UnsupportedBySource, "unsupported-by-source", 501, "No source of the corpus gives such data."),
        (Self::WindowTooLarge, "window-too-large", 400, "The window is over 31 days. Use dumps."),
        (Self::WorkBudget, "work-budget", 422, "The answer takes more reads than one request may make. Ask for less."),
    ];

    pub(crate) fn as_str(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub(crate) fn status(self) -> StatusCode {
        StatusCode::from_u16(Self::ALL[self as usize].2)
            .unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

#[derive(Debug)]
pub(crate) struct Problem {
    pub(crate) reason: Reason,
    detail: String,
    extras: Map<String, Value>,
    /// It may name the store's host or folder, so it is for the log alone.
    cause: Option<Error>,
}

impl Problem {
    pub(crate) fn new(reason: Reason, detail: impl Display) -> Self {
        Self { reason, detail: detail.to_string(), extras: Map::new(), cause: None }
    }

    pub(crate) fn with(mut self, key: &str, value: impl serde::Serialize) -> Self {
        self.extras.insert(key.into(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    pub(crate) fn is_of_damage(&self) -> bool {
        self.cause
            .as_ref()
            .is_some_and(|cause| matches!(cause.kind(), ErrorKind::Corrupt | ErrorKind::Pack(_)))
    }

    pub(crate) fn to_json(&self) -> Vec<u8> {
        #[derive(serde::Serialize)]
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
        // `http` has the phrase from before RFC 9110.
        let title = if self.reason == Reason::WorkBudget {
            "Unprocessable Content"
        } else {
            status.canonical_reason().unwrap_or_default()
        };
        let see = format!("/llms-full.txt#reason-{reason}");
        reply::to_json(&Document {
            status: status.as_u16(),
            title,
            detail: &self.detail,
            reason,
            see,
            extras: &self.extras,
        })
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::InvalidArgument => Self::new(Reason::BadParameter, error),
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
        let mut response = reply::new(problem.to_json().into(), "application/problem+json");
        *response.status_mut() = problem.reason.status();
        response.headers_mut().insert(CACHE_CONTROL, NO_STORE);
        if matches!(problem.reason, Reason::NoRoot | Reason::SourceUnavailable) {
            response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("30"));
        }
        problem.cause.map(|cause| response.extensions_mut().insert(cause));
        response
    }
}
