//! The crate's error, and the HTTP status of each kind.

use std::fmt::{self, Display};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error, with a [kind](ErrorKind) to act on and a message that says where it arose and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value or a message breaks a rule.
    Malformed,
    /// A signature is invalid, or was made by another key.
    Forged,
    /// The directory does not allow this key.
    NotEnrolled,
    /// The key has no record, or has deleted it.
    NotFound,
    /// The directory has a later revision, or a different mutation with the same revision.
    Stale,
    /// The time is outside the message's life, or its lease is over.
    Expired,
    /// A body is over its limit.
    TooLarge,
    /// A budget, the workers or the room for identities is used up.
    Busy,
    /// The wall clock is behind a time that it has shown before. This ends when it catches up.
    ClockBehind,
    /// Stored state cannot be read, written or trusted.
    Storage,
    /// The other side could not be reached, or failed.
    Network,
}

const STATUSES: [(ErrorKind, u16); 8] = [
    (ErrorKind::Malformed, 400),
    (ErrorKind::Forged, 401),
    (ErrorKind::NotEnrolled, 403),
    (ErrorKind::NotFound, 404),
    (ErrorKind::Stale, 409),
    (ErrorKind::Expired, 410),
    (ErrorKind::TooLarge, 413),
    (ErrorKind::Busy, 429),
];

impl ErrorKind {
    #[cfg(feature = "service")]
    pub(crate) fn status(self) -> u16 {
        for (kind, status) in STATUSES {
            if kind == self {
                return status;
            }
        }
        500
    }

    pub(crate) fn of_status(status: u16) -> Self {
        for (kind, listed_status) in STATUSES {
            if listed_status == status {
                return kind;
            }
        }
        // A client error would only come again, unless it is a timeout.
        let is_final = (400..500).contains(&status) && status != 408;
        if is_final { Self::Malformed } else { Self::Network }
    }

    /// Creates an error of this kind.
    pub fn because(self, message: impl Display) -> Error {
        Error { kind: self, message: message.to_string() }
    }
}

impl Error {
    /// Returns what went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Puts `place`, such as a path or a host, before the message.
    #[must_use]
    pub fn context(self, place: impl Display) -> Self {
        self.kind.because(format_args!("{place}: {}", self.message))
    }
}

pub(crate) fn malformed(cause: impl Display) -> Error {
    ErrorKind::Malformed.because(cause)
}

pub(crate) fn storage(cause: impl Display) -> Error {
    ErrorKind::Storage.because(cause)
}

pub(crate) fn network(cause: impl Display) -> Error {
    ErrorKind::Network.because(cause)
}

/// Fails with a `Malformed` error that says `otherwise`, unless the rule holds.
pub(crate) fn ensure(holds: bool, otherwise: impl Display) -> Result<()> {
    if holds { Ok(()) } else { Err(malformed(otherwise)) }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
