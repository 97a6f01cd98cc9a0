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
}

impl List {
    /// Creates a reader for the file called `name`.
    ///
    /// Error messages start with the name, and its [extension](Format::from_path) gives the format.
    /// With no known extension, the format is [`Format::Lines`].
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), format: None, column: None, lenient: false }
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

    /// Offers each name in `input` to `keep`, and passes each line that fails to `refused`.
    ///
    /// `input` is text or gzipped text, in UTF-8 or, after a byte order mark, UTF-16. A second
    /// thread reads and inflates it, at most 4 MiB ahead; both functions run on the caller's.
    /// A line of 1 MiB or more is refused.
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
    /// - [`InvalidInput`](ErrorKind::InvalidInput): the gzip is cut or damaged, the column is in
    ///   doubt, a quote or parenthesis is never closed, no name was kept, or more was refused than
    ///   kept. The message names the file, the cause and any flag of `dpk ingest` that would help.
    /// - [`InvalidArgument`](ErrorKind::InvalidArgument): a column was set for a format with none,
    ///   or the format is [`Dns`](Format::Dns).
    /// - [`Io`](ErrorKind::Io): `input` failed.
    /// - The outer error of `keep` or the error of `refused`, unchanged.
    pub fn read(
        &self,
        input: impl Read + Send,
        mut keep: impl FnMut(&[u8]) -> Result<Result<(), Refusal>>,
        mut refused: impl FnMut(&RefusedLine<'_>) -> Result<()>,
    ) -> Result<Tally> {
        let sink: Sink<'_> = Sink::new(&mut keep, &mut refused);
        thread::scope(|scope| self.read_chunks(Chunks::spawn(scope, input)?, sink))
            .map_err(|fault| fault.into_error(&self.name))
    }

    fn read_chunks(&self, chunks: Chunks, mut sink: Sink<'_>) -> Result<Tally, Fault> {
        let format = self.effective_format()?;
        let mut rest = Splitter::new(chunks);
        let head = Head::take(&mut rest)?;

        // Some filter rules pass for URLs, so a filter list read as lines might not be refused
        // often enough to fail.
        if self.format.is_none() && format == Format::Lines && syntax::declares_adblock(&head) {
            return Err(Fault::unusable("it is an adblock filter list; set the format to adblock"));
        }
        syntax::read(format, self.column.as_ref(), &head, rest, &mut sink)
            .map_err(|fault| add_advice(fault, format, &head, ""))?;
        if self.lenient {
            return Ok(sink.into_tally());
        }
        let column_advice = if format.has_columns() {
            "; if the names are elsewhere, choose the column"
        } else {
            ""
        };
        sink.finish().map_err(|fault| add_advice(fault, format, &head, column_advice))
    }

    fn effective_format(&self) -> Result<Format> {
        let by_name = || Format::from_path(Path::new(&self.name));
        let format = self.format.or_else(by_name).unwrap_or(Format::Lines);
        if self.column.is_some() && !format.has_columns() {
            let message =
                format!("to choose the column, set the format to csv or jsonl, not {format}");
            return Err(Error::new(ErrorKind::InvalidArgument, message).context(&self.name));
        }
        Ok(format)
    }
}

/// Suggests another format if the file looks like one, or adds `same_format_advice` if it looks
/// like `format`, in which it was read.
fn add_advice(fault: Fault, format: Format, head: &Head, same_format_advice: &str) -> Fault {
    match syntax::guess(head) {
        None => fault,
        Some(likely) if likely == format => fault.with_advice(same_format_advice),
        Some(likely) => {
            let noun = likely.noun();
            fault.with_advice(&format!("; it looks like {noun}, so set the format to {likely}"))
        }
    }
}
