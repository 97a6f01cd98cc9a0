//! Every parameter.

use dpk::dump::DumpKind;
use dpk_reader::{BasisFilter, Inclusion, Order, TimeBasis};

use crate::list::{Format, MAX_STREAM_ROWS};

#[derive(Debug)]
pub(crate) struct Param {
    pub(crate) name: &'static str,
    pub(crate) shape: Shape,
    /// Whether it may be repeated, or be a list with commas.
    pub(crate) is_list: bool,
    pub(crate) about: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    /// With an example.
    Text(&'static str),
    Number {
        min: usize,
        max: usize,
    },
    Choice(fn() -> Vec<&'static str>),
}

/// The most values of one parameter.
pub(crate) const MAX_ITEMS: usize = 100;

const fn one(name: &'static str, shape: Shape, about: &'static str) -> Param {
    Param { name, shape, is_list: false, about }
}

const fn list(name: &'static str, example: &'static str, about: &'static str) -> Param {
    Param { name, shape: Text(example), is_list: true, about }
}

macro_rules! any {
    ($choice:ty) => {
        Choice(|| <$choice>::ALL.iter().map(|it| it.as_str()).collect())
    };
}

use Shape::{Choice, Number, Text};

// In a path.
pub(crate) static ADDRESS: Param = one(
    "address",
    Text("192.0.2.0/24"),
    "An IPv4 or IPv6 address, or a CIDR block no wider than /8 or /32.",
);
pub(crate) static CHUNK: Param = one("n", Number { min: 0, max: 255 }, "The chunk's number.");
pub(crate) static DOMAIN: Param =
    one("domain", Text("example.com"), "A domain, in any letter case or in Unicode.");
pub(crate) static FILE_DATE: Param = one("date", Text("2026-10-27"), "A day, as YYYY-MM-DD.");
pub(crate) static FILE_MONTH: Param = one("month", Text("2026-10"), "A month, as YYYY-MM.");
pub(crate) static FILE_SOURCE: Param = one("source", Text("thc-ct"), "A source's id.");
pub(crate) static NAME: Param = one("name", Text("www.example.com"), "A host name.");
pub(crate) static TARGET: Param =
    one("target", Text("www.example.com"), "The name that is pointed at.");

// Of lists.
pub(crate) static CURSOR: Param = one(
    "cursor",
    Text(""),
    "Goes on from a next_cursor, with the same other parameters. It never expires.",
);
pub(crate) static FORMAT: Param =
    one("format", any!(Format), "json by default. The others have no meta, and stream.");
pub(crate) static LIMIT: Param = one(
    "limit",
    Number { min: 1, max: MAX_STREAM_ROWS },
    "The most rows. In JSON 1000 by default and 10000 at most; otherwise all.",
);
pub(crate) static EXCLUDE: Param =
    list("exclude", "example.org", "Leaves out this name and all below it.");
pub(crate) static LIKE: Param =
    list("like", "example", "Keeps names with this brand, a look-alike of it or a typo.");
pub(crate) static MATCH: Param =
    list("match", "ample", "Keeps names that hold this text, or with * or ?, that fit it whole.");
pub(crate) static HUNTING: [&Param; 3] = [&MATCH, &LIKE, &EXCLUDE];

// Of time.
pub(crate) static SINCE: Param = one(
    "since",
    Text("7d"),
    "The window's start: a day, an RFC 3339 time, or an age such as 6h. For a feed, a day before until by default, and 31 at most.",
);
pub(crate) static UNTIL: Param = one(
    "until",
    Text("2026-11-01"),
    "The window's end, which is left out. For a feed, now by default.",
);

// Of the feed.
pub(crate) static BASIS: Param =
    one("basis", any!(BasisFilter), "What must back a row. any by default.");
pub(crate) static DETAIL: Param = one(
    "detail",
    Choice(|| vec!["short", "full"]),
    "full adds last_seen and each source's times, for 100 rows of JSON at most.",
);
pub(crate) static KIND: Param =
    one("kind", Choice(|| vec!["registrable", "fqdn"]), "Domains, by default, or host names.");
pub(crate) static MIN_CONFIDENCE: Param = one(
    "min_confidence",
    Number { min: 1, max: 10 },
    "Keeps rows that a registry backs at this level or better. 1 is the strictest.",
);
pub(crate) static ORDER: Param = one("order", any!(Order), "Newest first by default.");
pub(crate) static PROVISIONAL: Param = one(
    "provisional",
    any!(Inclusion),
    "Rows of a day that is not joined exactly yet. include by default.",
);
pub(crate) static SOURCES: Param =
    list("source", "thc-ct", "Keeps rows that one of these sources saw on their first day.");
pub(crate) static SUFFIX: Param = one(
    "suffix",
    Text("com"),
    "Keeps the domains of exactly this public suffix, or the names below it.",
);
pub(crate) static SUSPECT: Param =
    one("suspect", any!(Inclusion), "Rows that are probably not new. exclude by default.");
pub(crate) static UNDER: Param =
    one("under", Text("example.com"), "Keeps this name and all below it.");

// Of names.
pub(crate) static SIGHTING: Param =
    one("basis", any!(TimeBasis), "The sighting that must lie in the window. first by default.");
pub(crate) static SEEN_BY: Param = list("source", "thc-ct", "Keeps what one of these sources saw.");
pub(crate) static WILDCARDS: Param =
    one("wildcards", any!(Inclusion), "Names seen as *.name. include by default.");

// Of pairs.
pub(crate) static APEX_DOMAIN: Param =
    list("apex_domain", "example.com", "Keeps the names at or below this domain.");
pub(crate) static BELOW: Param = one(
    "below",
    Choice(|| vec!["false", "true"]),
    "true adds what points at any name below the target.",
);
pub(crate) static MONTH: Param = one("month", Text("2026-10"), "YYYY-MM. The newest by default.");
pub(crate) static TLD: Param = list("tld", "com", "Keeps the names below this suffix.");

// Of files.
pub(crate) static BEFORE: Param =
    one("before", Text("2026-11-01"), "Keeps the files of earlier days.");
pub(crate) static DATASET: Param = one("dataset", any!(DumpKind), "Keeps one kind of file.");
pub(crate) static DATE: Param = one("date", Text("2026-10-27"), "An earlier day's table.");
pub(crate) static SOURCE: Param =
    one("source", Text("thc-ct"), "Keeps the files of this source alone.");
pub(crate) static TAG: Param =
    one("tag", Text("thc-rdns.202610"), "Chooses among several files of the month.");
