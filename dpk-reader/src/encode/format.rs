//! The formats, and what there is to know of each.

use dpk::{Name, Timestamp};

use crate::blocklist::Blocklist;

dpk::spelled_enum! {
    /// A way to write a list of rows.
    #[non_exhaustive]
    pub enum Format: "a format" {
        /// One JSON document, with the rows under `data` and what they rest on under `meta`.
        Json = "json",
        /// One row of JSON a line.
        Ndjson = "ndjson",
        /// A table with a header line. A cell that a spreadsheet would run starts with `'`.
        Csv = "csv",
        /// Plain text, which for the rows of a query is one name a line.
        Txt = "txt",
        /// A hosts file, which blocks each name alone.
        Hosts = "hosts",
        /// An adblock list, which blocks each name and all below it.
        Adblock = "adblock",
        /// A response policy zone, which blocks each name and all below it.
        Rpz = "rpz",
    }
}

impl Format {
    /// Whether it is a file for a blocker, which holds names and nothing else of a row.
    pub fn is_blocklist(self) -> bool {
        self.blocklist(None, || Timestamp::MIN).is_some()
    }

    /// Whether a reader can use the output while more rows may still follow.
    pub fn is_open_ended(self) -> bool {
        !matches!(self, Self::Json | Self::Rpz)
    }

    /// The value of an HTTP `Content-Type` header for it.
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json; charset=utf-8",
            Self::Ndjson => "application/x-ndjson",
            Self::Csv => "text/csv; charset=utf-8",
            _ => "text/plain; charset=utf-8",
        }
    }

    /// The syntax of its rules, if it is a blocklist. Only a format that shows the time asks for it.
    pub(super) fn blocklist(
        self,
        zone: Option<&Name>,
        now: impl FnOnce() -> Timestamp,
    ) -> Option<Blocklist> {
        match self {
            Self::Json | Self::Ndjson | Self::Csv | Self::Txt => None,
            Self::Hosts => Some(Blocklist::hosts()),
            Self::Adblock => Some(Blocklist::adblock()),
            Self::Rpz => Some(Blocklist::rpz(zone, now())),
        }
    }

    /// The character that starts a comment line.
    pub(super) fn comment_mark(self) -> char {
        match self {
            Self::Adblock => '!',
            Self::Rpz => ';',
            _ => '#',
        }
    }
}
