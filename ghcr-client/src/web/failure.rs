//! Errors, sorted by whether another attempt may help.

use std::time::Duration;

use dpk::{Error, ErrorKind};

/// The error of one attempt, together with whether another attempt may succeed.
///
/// An [`Error`] converts to a failure that is permanent.
#[derive(Clone, Debug)]
pub struct Failure {
    pub(super) error: Error,
    pub(super) class: Class,
    pub(super) retry_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Permanent,
    Temporary,
    RateLimited,
}

impl Failure {
    /// Makes a failure that may pass, such as a timeout or a 503.
    pub fn temporary(error: Error) -> Self {
        Self { error, class: Class::Temporary, retry_after: None }
    }

    /// Makes the failure of a request that was told to slow down. It uses up time, but does not
    /// count towards a policy's number of failures.
    pub fn rate_limited(error: Error) -> Self {
        Self { error, class: Class::RateLimited, retry_after: None }
    }

    /// Makes a failure that is temporary if `error` is of kind [`Io`](ErrorKind::Io), and permanent
    /// otherwise.
    pub fn by_kind(error: Error) -> Self {
        if error.kind() == ErrorKind::Io { Self::temporary(error) } else { error.into() }
    }

    /// Sets how long the server has asked to be left alone, as it does with `Retry-After`.
    #[must_use]
    pub fn retry_after(self, retry_after: Option<Duration>) -> Self {
        Self { retry_after, ..self }
    }

    /// Returns the error.
    pub fn error(&self) -> &Error {
        &self.error
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, class: Class::Permanent, retry_after: None }
    }
}

/// Returns the innermost cause of `error`, such as "Connection refused", as an
/// [`Io`](ErrorKind::Io) error.
///
/// That cause is the one that helps a user. The outer ones may also show a signed URL.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> Error {
    let mut cause = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    Error::new(ErrorKind::Io, cause)
}
