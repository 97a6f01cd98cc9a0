//! Rows as text, JSON, NDJSON, CSV or a blocklist. The `dpk` command and the HTTP API print with this.
//!
//! ```
//! # use ghcr_client::FolderStore;
//! use dpk_reader::blocking::Corpus;
//! use dpk_reader::encode::{Encoder, Format};
//!
//! # let corpus = Corpus::open(FolderStore::new("tests/fixtures/compacted"))?;
//! let mut rows = corpus.new_domains().suffix(&"org".parse()?).rows()?;
//! let mut encoder = Encoder::new(Format::Adblock, Vec::new());
//! while let Some(row) = rows.next_ref()? {
//!     if let Some(reason) = encoder.write(row)?.left_out() {
//!         eprintln!("left out: {reason}");
//!     }
//! }
//! encoder.finish(&rows.meta())?;
//! assert_eq!(encoder.into_inner(), b"||example.org^\n");
//! # Ok::<(), dpk_reader::Error>(())
//! ```

mod csv;
mod format;
mod view;

use std::io::{self, Write};

use dpk::{Error, Name, Timestamp};
use serde::Serialize;

use self::csv::CsvWriter;
pub use self::format::Format;
pub use self::view::{Addresses, Subdomains, View, Whole};
use crate::QueryRow;
use crate::blocklist::Blocklist;

/// Writes rows to `W` as they come, in one [`Format`]. It makes many small writes, so give it a buffer.
///
/// A header is written with the first row, or by [`flush`](Self::flush) or [`finish`](Self::finish).
/// JSON that was never finished stays unclosed, so that a failure cannot pass for a short answer.
#[derive(Debug)]
#[must_use]
pub struct Encoder<V, W> {
    view: V,
    format: Format,
    out: W,
    has_header: bool,
    has_rows: bool,
    json_row_a_line: bool,
    csv: CsvWriter,
    /// The syntax of the rules, if the format is a blocklist.
    blocklist: Option<Blocklist>,
}

/// What became of a row that was given to [`Encoder::write`].
#[derive(Debug)]
#[must_use = "a blocklist may have left the row out"]
pub struct Written(Option<Error>);

impl Written {
    /// Why the row was left out, if it was. That happens only to a name that a blocklist
    /// [cannot hold](Blocklist::rule), and the output is sound without it.
    pub fn left_out(self) -> Option<Error> {
        self.0
    }
}

impl<R: QueryRow, W: Write> Encoder<Whole<R>, W> {
    /// An encoder of a query's rows, with all their fields.
    pub fn new(format: Format, out: W) -> Self {
        Self::with_view(Whole::default(), format, out)
    }
}

impl<V: View, W: Write> Encoder<V, W> {
    /// An encoder that shows rows as `view` does.
    pub fn with_view(view: V, format: Format, out: W) -> Self {
        Self {
            view,
            format,
            out,
            has_header: false,
            has_rows: false,
            json_row_a_line: false,
            csv: CsvWriter::default(),
            blocklist: format.blocklist(None, || Timestamp::now().unwrap_or(Timestamp::MIN)),
        }
    }

    /// Gives each row of a JSON document a line of its own, for people to read.
    pub fn json_row_a_line(self) -> Self {
        Self { json_row_a_line: true, ..self }
    }

    /// Sets the name under which an [RPZ](Blocklist::rpz) will be loaded, and the time that is its
    /// serial. The defaults are any short name, and the system's clock.
    pub fn rpz(self, zone: Option<&Name>, now: Timestamp) -> Self {
        Self { blocklist: self.format.blocklist(zone, || now), ..self }
    }

    /// Writes one row.
    ///
    /// # Errors
    ///
    /// Whatever the writer fails with, and [`InvalidInput`](io::ErrorKind::InvalidInput) for a blocklist
    /// of rows that have no [name](View::name).
    #[inline]
    pub fn write(&mut self, row: &V::Row) -> io::Result<Written> {
        self.write_header_once()?;
        match self.format {
            Format::Txt => self.view.write_text(row, &mut self.out)?,
            Format::Json => self.write_array_item(row)?,
            Format::Ndjson => write_json_line(&mut self.out, &self.view.json(row))?,
            Format::Csv => {
                self.view.with_cells(row, |cells| self.csv.write_record(&mut self.out, cells))?;
            }
            _ => return self.write_rule(row),
        }
        Ok(Written(None))
    }

    /// Writes the header if no row has yet, and flushes the writer.
    ///
    /// # Errors
    ///
    /// Whatever the writer fails with.
    pub fn flush(&mut self) -> io::Result<()> {
        self.write_header_once()?;
        self.out.flush()
    }

    /// Ends a list that is whole, and flushes the writer. Only JSON shows `meta`, which says what the
    /// rows rest on.
    ///
    /// # Errors
    ///
    /// Whatever the writer fails with.
    pub fn finish(&mut self, meta: &impl Serialize) -> io::Result<()> {
        self.write_header_once()?;
        if self.format == Format::Json {
            if self.json_row_a_line && self.has_rows {
                self.out.write_all(b"\n")?;
            }
            self.out.write_all(b"],\"meta\":")?;
            serde_json::to_writer(&mut self.out, meta)?;
            self.out.write_all(b"}\n")?;
        }
        self.out.flush()
    }

    /// Ends a list that is cut short, with a last line that gives `problem` as JSON. In NDJSON the line
    /// is `{"error":...}`, and in the other formats it is a comment.
    ///
    /// # Errors
    ///
    /// Whatever the writer fails with.
    pub fn break_off(&mut self, problem: &impl Serialize) -> io::Result<()> {
        #[derive(Serialize)]
        struct ErrorLine<P> {
            error: P,
        }

        self.write_header_once()?;
        if self.format == Format::Ndjson {
            write_json_line(&mut self.out, &ErrorLine { error: problem })?;
        } else {
            write!(self.out, "{} ", self.format.comment_mark())?;
            write_json_line(&mut self.out, problem)?;
        }
        self.out.flush()
    }

    /// The writer, for instance to take what has been written so far out of a buffer.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.out
    }

    /// Gives the writer back.
    pub fn into_inner(self) -> W {
        self.out
    }

    #[inline]
    fn write_header_once(&mut self) -> io::Result<()> {
        if self.has_header { Ok(()) } else { self.write_header() }
    }

    #[cold]
    fn write_header(&mut self) -> io::Result<()> {
        self.has_header = true;
        match (self.format, &self.blocklist) {
            (_, Some(blocklist)) => write!(self.out, "{}", blocklist.header()),
            (Format::Json, _) => self.out.write_all(b"{\"data\":["),
            (Format::Csv, _) => self.csv.write_record(&mut self.out, self.view.columns()),
            _ => Ok(()),
        }
    }

    fn write_array_item(&mut self, row: &V::Row) -> io::Result<()> {
        if self.has_rows {
            self.out.write_all(b",")?;
        }
        if self.json_row_a_line {
            self.out.write_all(b"\n")?;
        }
        self.has_rows = true;
        Ok(serde_json::to_writer(&mut self.out, &self.view.json(row))?)
    }

    fn write_rule(&mut self, row: &V::Row) -> io::Result<Written> {
        let (Some(blocklist), Some(name)) = (&self.blocklist, self.view.name(row)) else {
            let cause = "these rows are not names, so they make no blocklist";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        };
        match blocklist.rule(name) {
            Ok(rule) => write!(self.out, "{rule}")?,
            Err(reason) => return Ok(Written(Some(reason))),
        }
        Ok(Written(None))
    }
}

fn write_json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}
