//! Reads lists of names, in the formats that people keep them in.
//!
//! A [`List`] finds the text of each name in a file and offers it to a function of yours, which
//! normalises and keeps it, or says why not. The result is a [`Tally`].
//!
//! ```
//! use dpk::Name;
//! use dpk_sources::list::List;
//!
//! let file = "Rank;Site\r\n1;Example.COM\r\n2;https://www.example.org/about\r\n3;192.0.2.1\r\n";
//!
//! let mut names = Vec::new();
//! let tally = List::new("top.csv").read(
//!     file.as_bytes(),
//!     |text| Ok(Name::parse(&String::from_utf8_lossy(text)).map(|name| names.push(name))),
//!     |_refused| Ok(()),
//! )?;
//!
//! assert_eq!(names, ["example.com", "www.example.org"]);
//! assert_eq!(
//!     tally.samples()[0].to_string(),
//!     r#"line 4: "192.0.2.1": it ends in a number, like an IP address"#,
//! );
//! # Ok::<(), dpk::Error>(())
//! ```

mod address;
mod archive;
mod asset_type;
mod choice;
mod chunks;
mod clean;
mod column;
mod date;
mod decode;
mod fault;
mod format;
mod heading;
mod lines;
mod mask;
mod pairs;
mod refused;
mod sink;
mod syntax;
mod tally;
mod url;

use std::io::Read;
use std::path::Path;
use std::thread;

use dpk::{Error, ErrorKind, Refusal, Result};

use self::chunks::Chunks;
pub use self::clean::parse_name;
pub use self::column::Column;
pub use self::date::day_in_name;
use self::fault::Fault;
pub use self::format::Format;
use self::lines::{Head, Splitter};
pub use self::pairs::Value;
pub use self::refused::{Reason, RefusedLine};
use self::sink::Sink;
use self::syntax::csv::terms::{self, Header};
pub use self::tally::Tally;

/// A reader of one list of names, with its options.
///
/// ```
/// use dpk_sources::list::{Format, List};
///
/// let list = List::new("stdin").format(Format::Jsonl).column("cert.names".parse()?);
/// let file = br#"{"log": "ct.example.net", "cert": {"names": ["a.example", "b.example"]}}"#;
///
/// let tally = list.read(&file[..], |_name| Ok(Ok(())), |_refused| Ok(()))?;
/// assert_eq!(tally.kept(), 2);
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct List {
    name: String,
    format: Option<Format>,
    column: Option<Column>,
    lenient: bool,
    takes_exceptions: bool,
    holds_terms: bool,
}

impl List {
    /// Creates a reader for the file called `name`.
    ///
    /// Error messages start with the name, and its [extension](Format::from_path) gives the format.
    /// With `.txt` or no known extension, the content shows the format, and lines of several blocklist
    /// formats may be mixed.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            format: None,
            column: None,
            lenient: false,
            takes_exceptions: false,
            holds_terms: false,
        }
    }

    /// Reads the list as `format`, whatever its name.
    pub fn format(mut self, format: Format) -> Self {
        self.format = Some(format);
        self
    }

    /// Takes the names from this CSV column or JSON field. By default the first thousand lines
    /// decide, and the read fails if they leave a doubt.
    pub fn column(mut self, column: Column) -> Self {
        self.column = Some(column);
        self
    }

    /// Accepts the list however few of its names are kept, even none. This suits a list of names to
    /// look up, where a wrong format does no lasting harm.
    pub fn lenient(mut self) -> Self {
        self.lenient = true;
        self
    }

    /// Also takes the names that the list allows, such as that of `@@||example.com^`. By default they
    /// are skipped. This suits a list of names to leave out.
    pub fn with_exceptions(mut self) -> Self {
        self.takes_exceptions = true;
        self
    }

    /// Reads search terms such as brands, which need not be names. A table's column is then found by a
    /// heading such as `brand` or `keyword`, and without one each line is a term. A CSV file fails if its
    /// first line could be either an unknown heading or a term.
    pub fn of_terms(mut self) -> Self {
        self.holds_terms = true;
        self
    }

    /// Offers each name in `input` to `keep`, and passes each line that fails to `refused`.
    ///
    /// `input` is text in UTF-8 or, after a byte order mark, UTF-16. It may be compressed with gzip,
    /// zstd, xz or bzip2, or be the one file of a zip archive. A second thread reads and decompresses it,
    /// at most 4 MiB ahead; both functions run on the caller's. Except in a JSON document, a line of
    /// 1 MiB or more is refused. Adblock rules are offered last, since a later rule may undo one.
    ///
    /// `keep` normalises the text it gets, as [`dpk::Normalizer`] does. It must refuse what is not
    /// a name, and a refusal must have no side effects. That is because a line is first offered as
    /// it stands, and only if that fails is it cleaned of spaces, comments and URL parts and
    /// offered again.
    ///
    /// # Errors
    ///
    /// Whatever `keep` has been given must be discarded after an error.
    ///
    /// - [`InvalidInput`](ErrorKind::InvalidInput): the data is cut or damaged, the format or column is in
    ///   doubt, a quote or parenthesis is never closed, no name was kept, or more was refused than
    ///   kept. The message names the file, the cause and any flag of `dpk ingest` that would help.
    /// - [`InvalidArgument`](ErrorKind::InvalidArgument): a column was set for a format with none,
    ///   or the format is [`Dns`](Format::Dns).
    /// - [`Limit`](ErrorKind::Limit): its adblock rules take over 1 GiB.
    /// - [`Io`](ErrorKind::Io): `input` failed.
    /// - The outer error of `keep` or the error of `refused`, unchanged.
    pub fn read(
        &self,
        input: impl Read + Send,
        mut keep: impl FnMut(&[u8]) -> Result<Result<(), Refusal>>,
        mut refused: impl FnMut(&RefusedLine<'_>) -> Result<()>,
    ) -> Result<Tally> {
        let mut keep_term;
        let mut sink: Sink<'_> = if self.holds_terms {
            keep_term = |text: &[u8]| offer_term(text, &mut keep);
            Sink::new(&mut keep_term, &mut refused)
        } else {
            Sink::new(&mut keep, &mut refused)
        };
        sink.takes_exceptions = self.takes_exceptions;
        thread::scope(|scope| self.read_chunks(Chunks::spawn(scope, input)?, sink))
            .map_err(|fault| fault.into_error(&self.name))
    }

    fn read_chunks(&self, chunks: Chunks, mut sink: Sink<'_>) -> Result<Tally, Fault> {
        let mut rest = Splitter::new(chunks);
        let head = Head::take(&mut rest)?;
        let stated = self.stated_format(&rest);
        let lines = head.followed_by(rest);

        let header = self.header_of_terms(&head, stated == Some(Format::Csv))?;
        let format = stated.or_else(|| format_of_whole_file(&head));
        // Terms are not told from other cells by their looks, so a table without a header is lines.
        let format = format.filter(|&format| !(self.holds_terms && format == Format::Csv));
        self.check_column(format)?;
        sink.skips_addresses = !format.is_some_and(Format::has_columns) && has_urls(&head);

        let read = match (header, format) {
            (Some(header), None) => header.read(lines, &mut sink),
            (_, None) => syntax::read_mixed(&head, lines, &mut sink),
            (_, Some(format)) => {
                syntax::read(format, self.column.as_ref(), &head, lines, &mut sink)
            }
        };
        read.map_err(|fault| add_advice(fault, stated, &head, ""))?;
        if self.lenient {
            return Ok(sink.into_tally());
        }
        let column_advice = match format.is_some_and(Format::has_columns) {
            true => "; if the names are elsewhere, choose the column",
            false => "",
        };
        sink.finish().map_err(|fault| add_advice(fault, stated, &head, column_advice))
    }

    fn header_of_terms(&self, head: &Head, is_table: bool) -> Result<Option<Header>, Fault> {
        if !self.holds_terms {
            return Ok(None);
        }
        let header = Header::find(head, is_table);
        if is_table && header.is_none() {
            terms::check_has_no_header(head)?;
        }
        Ok(header)
    }

    /// Returns the format that the caller or the file's name states. `.txt` states none, since lists of
    /// every format are published under it.
    fn stated_format(&self, text: &Splitter) -> Option<Format> {
        let names = text.inner_name().into_iter().chain([self.name.as_str()]);
        let mut by_name = names.filter_map(|name| Format::from_path(Path::new(name)));
        self.format.or_else(|| by_name.next().filter(|&format| format != Format::Lines))
    }

    fn check_column(&self, format: Option<Format>) -> Result<()> {
        if self.column.is_some() && !format.is_some_and(Format::has_columns) {
            let format = format.unwrap_or(Format::Lines);
            let message =
                format!("to choose the column, set the format to csv or jsonl, not {format}");
            return Err(Error::new(ErrorKind::InvalidArgument, message).context(&self.name));
        }
        Ok(())
    }
}

/// Returns the format that `head` shows, if it is one whose lines depend on each other.
fn format_of_whole_file(head: &Head) -> Option<Format> {
    match syntax::guess(head)? {
        format @ (Format::Jsonl | Format::Zone | Format::Rpz) => Some(format),
        Format::Csv => syntax::Votes::of(head).has_majority(Format::Csv).then_some(Format::Csv),
        _ => None,
    }
}

fn has_urls(head: &Head) -> bool {
    head.texts().any(|line| url::after_scheme(clean::trim(line)).is_some())
}

fn offer_term(
    text: &[u8],
    keep: &mut impl FnMut(&[u8]) -> Result<Result<(), Refusal>>,
) -> Result<Result<(), Refusal>> {
    // A brand may have spaces, but a line of a hosts file is not one.
    if syntax::hosts::is_entry(text) {
        return Ok(Err(Refusal::Charset));
    }
    // A spreadsheet leaves separators after a single column.
    let len = text.iter().rposition(|byte| !b",;\t ".contains(byte)).map_or(0, |last| last + 1);
    if len == 0 { Ok(Ok(())) } else { keep(&text[..len]) }
}

/// Suggests another format if the file looks like one, or adds `same_format_advice` if it looks
/// like the format in which it was read.
fn add_advice(
    fault: Fault,
    stated: Option<Format>,
    head: &Head,
    same_format_advice: &str,
) -> Fault {
    match syntax::guess(head) {
        None => fault,
        Some(likely) if stated.is_none_or(|stated| stated == likely) => {
            fault.with_advice(same_format_advice)
        }
        Some(likely) => {
            let noun = likely.noun();
            fault.with_advice(&format!("; it looks like {noun}, so set the format to {likely}"))
        }
    }
}
