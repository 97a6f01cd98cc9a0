//! The error type of all dpk crates.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use core::fmt::{self, Display};

use crate::Dataset;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// The one error of the dpk crates. It has a [kind](ErrorKind) to act on, and a message that says
/// where it happened and why.
///
/// ```
/// use dpk::{Day, ErrorKind};
///
/// let error = "2026-02-30".parse::<Day>().unwrap_err().context("--date");
/// assert_eq!(error.kind(), ErrorKind::InvalidArgument);
/// assert_eq!(error.to_string(), r#"--date: "2026-02-30" is not a day (YYYY-MM-DD)"#);
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Inner>);

#[derive(Clone, PartialEq, Eq)]
struct Inner {
    kind: ErrorKind,
    message: String,
}

/// What went wrong, coarse enough to choose a retry, an exit status or an HTTP status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The caller passed a value that is malformed or out of range.
    InvalidArgument,
    /// An input file, such as a list of names or of public suffixes, cannot be used.
    InvalidInput,
    /// The store has no latest root: no corpus has begun there, or it is the wrong place.
    NoCorpus,
    /// The store lacks a root, manifest or blob that was asked for.
    NotFound,
    /// The store once had the root that was asked for, and garbage collection has deleted it.
    Collected,
    /// The corpus has no pack of this dataset, which a query needs.
    MissingDataset(Dataset),
    /// A query names a suffix that neither the Public Suffix List nor the corpus has.
    UnknownSuffix,
    /// A pack breaks a rule of DPK1.
    Pack(PackFault),
    /// A root, or a change to one, breaks a rule.
    Root(RootFault),
    /// Stored bytes do not match their digest or fail verification.
    Corrupt,
    /// The data is sound, but this version cannot use it.
    Unsupported,
    /// The data is larger than a limit allows.
    Limit,
    /// The work budget ran out before the query could advance.
    Budget,
    /// A tag holds something else, or another writer got there first.
    Conflict,
    /// The store wants credentials, or does not accept those given.
    Denied,
    /// The disk or the network failed. Trying again may help.
    Io,
}

impl ErrorKind {
    /// Returns a name that programs in other languages can act on, such as `no-corpus`. It leaves out
    /// which dataset or which fault.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::InvalidArgument => "invalid-argument",
            Self::InvalidInput => "invalid-input",
            Self::NoCorpus => "no-corpus",
            Self::NotFound => "not-found",
            Self::Collected => "collected",
            Self::MissingDataset(_) => "missing-dataset",
            Self::UnknownSuffix => "unknown-suffix",
            Self::Pack(_) => "pack",
            Self::Root(_) => "root",
            Self::Corrupt => "corrupt",
            Self::Unsupported => "unsupported",
            Self::Limit => "limit",
            Self::Budget => "budget",
            Self::Conflict => "conflict",
            Self::Denied => "denied",
            Self::Io => "io",
        }
    }
}

spelled_enum! {
    /// The rule of DPK1 that a pack breaks. The spellings are those of the test vectors.
    #[non_exhaustive]
    pub enum PackFault: "a pack fault" {
        /// A part or index does not start with its four magic bytes.
        Magic = "magic",
        /// The format version is not 1.
        Version = "version",
        /// The dataset is unknown, or not the one expected.
        Dataset = "dataset",
        /// The codec is unknown, or not the one expected.
        Codec = "codec",
        /// A header field is out of range, or a reserved byte is not zero.
        Header = "header",
        /// The index head fails its CRC or contradicts itself.
        Head = "head",
        /// An index page fails its CRC or holds an impossible entry.
        Page = "page",
        /// Blocks or pages leave gaps or overlap, or a layer is not the size that the index says.
        Tiling = "tiling",
        /// Fewer bytes arrived than were asked for.
        ShortRead = "short-read",
        /// A block does not inflate to its stated length.
        Inflate = "inflate",
        /// A block fails its CRC.
        Crc = "crc",
        /// A record is malformed.
        Record = "record",
        /// A block holds more or fewer records than its index entry says.
        Count = "count",
        /// Keys do not ascend, or are not where the index says.
        Order = "order",
    }
}

spelled_enum! {
    /// The rule that a root, or a change to one, breaks.
    #[non_exhaustive]
    pub enum RootFault: "a root fault" {
        /// `format` is missing or unknown.
        Format = "format",
        /// A field is missing or malformed.
        Schema = "schema",
        /// `psl` or `psl_live` is malformed.
        Psl = "psl",
        /// A pack entry is malformed, or a manifest disagrees with its index.
        Pack = "pack",
        /// Live packs are out of order, overlap, leave a hole or repeat.
        LiveSet = "live-set",
        /// A derived field differs from what the entries give.
        Derived = "derived",
        /// A withdrawn manifest is used.
        Withdrawn = "withdrawn",
        /// A replacement does not cover what it replaces.
        Replace = "replace",
        /// The next root would go backwards.
        Stale = "stale",
        /// The next root is not created later than the live one.
        Time = "time",
        /// The source registry is malformed or disagrees with the root.
        Sources = "sources",
    }
}

impl Error {
    /// Makes an error of `kind`. The message is shown to users, so it must hold no credential.
    #[cold]
    pub fn new(kind: impl Into<ErrorKind>, message: impl Display) -> Self {
        Self(Box::new(Inner { kind: kind.into(), message: message.to_string() }))
    }

    /// Returns what went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Puts `place`, such as a file or a flag, and a colon before the message.
    #[cold]
    #[must_use]
    pub fn context(mut self, place: impl Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    /// Makes the error for `text` that does not parse as `expected`. The text is quoted and cut, so
    /// that it is safe to print.
    #[cold]
    pub(crate) fn unreadable(text: &str, expected: impl Display) -> Self {
        Self::new(ErrorKind::InvalidArgument, format_args!("{} is not {expected}", Quoted(text)))
    }
}

/// Displays text or bytes that came from outside: quoted, escaped, and cut after 100 characters.
///
/// Use it wherever such input goes into an [`Error`], so that it can neither flood a log nor send
/// control codes to a terminal.
///
/// ```
/// assert_eq!(dpk::Quoted(b"a\x1b[2J").to_string(), r#""a\u{1b}[2J""#);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Quoted<T>(pub T);

impl<T: AsRef<[u8]>> Display for Quoted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = String::from_utf8_lossy(self.0.as_ref());
        match text.char_indices().nth(100) {
            Some((cut, _)) => write!(f, "{:?}...", &text[..cut]),
            None => write!(f, "{text:?}"),
        }
    }
}

impl From<PackFault> for ErrorKind {
    fn from(fault: PackFault) -> Self {
        Self::Pack(fault)
    }
}

impl From<RootFault> for ErrorKind {
    fn from(fault: RootFault) -> Self {
        Self::Root(fault)
    }
}

#[cfg(feature = "std")]
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        // A `Read` or `Write` of ours may have wrapped one of these errors, which then keeps its
        // kind.
        error.downcast().unwrap_or_else(|error| Self::new(ErrorKind::Io, error))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.0.kind, self.0.message)
    }
}

impl core::error::Error for Error {}
