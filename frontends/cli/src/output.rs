//! Rows and reports on stdout, in each format.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use dpk::{Error, Result};
use dpk_reader::answer::{Answer, Meta};
use dpk_reader::blocking::Rows;
use dpk_reader::encode::{self, Encoder, View};
use serde::Serialize;

use crate::args::usage;
use crate::stderr::{self, count};
use crate::store::Cached;

/// How many of the names that a blocklist leaves out are shown.
const LEFT_OUT_SHOWN: u64 = 5;
const BUFFER_BYTES: usize = 64 << 10;

/// The formats that suit any answer, and not only a list of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Plain text; for a list, one name a line
    Txt,
    /// One document: the answer under "data", and what it rests on under "meta"
    Json,
    /// One JSON row a line
    Ndjson,
    /// A table with a header line
    Csv,
}

#[derive(Debug, clap::Args)]
pub(crate) struct FormatArgs {
    /// How to print the answer
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Txt)]
    pub(crate) format: Format,
}

impl From<Format> for encode::Format {
    fn from(format: Format) -> Self {
        match format {
            Format::Txt => Self::Txt,
            Format::Json => Self::Json,
            Format::Ndjson => Self::Ndjson,
            Format::Csv => Self::Csv,
        }
    }
}

type BufferedEncoder<V, W> = Encoder<V, BufWriter<W>>;

/// Somewhere that a [`Table`] is written to.
pub(crate) trait Destination: Write {
    /// What errors call it.
    const NAME: &str;
}

impl Destination for Stdout {
    const NAME: &str = "stdout";
}

/// The library's encoder, mostly on stdout. It warns of the names that a blocklist leaves out.
pub(crate) struct Table<V, W: Write = Stdout> {
    encoder: BufferedEncoder<V, W>,
    left_out: u64,
}

impl<V: View, W: Destination> Table<V, W> {
    pub(crate) fn new(view: V, format: impl Into<encode::Format>, out: W) -> Self {
        let out = BufWriter::with_capacity(BUFFER_BYTES, out);
        let encoder = Encoder::with_view(view, format.into(), out).json_row_a_line();
        Self { encoder, left_out: 0 }
    }

    /// Sets an option of the encoder.
    pub(crate) fn with(
        self,
        set: impl FnOnce(BufferedEncoder<V, W>) -> BufferedEncoder<V, W>,
    ) -> Self {
        Self { encoder: set(self.encoder), ..self }
    }

    fn failed(error: io::Error) -> Error {
        Error::from(error).context(W::NAME)
    }

    #[inline]
    pub(crate) fn push(&mut self, row: &V::Row) -> Result<()> {
        if let Some(reason) = self.encoder.write(row).map_err(Self::failed)?.left_out() {
            self.left_out += 1;
            if self.left_out <= LEFT_OUT_SHOWN {
                stderr::warn(format_args!("left out: {reason}"));
            }
        }
        Ok(())
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        self.encoder.flush().map_err(Self::failed)?;
        self.warn_of_still_blocked();
        Ok(())
    }

    /// Ends the table. JSON shows `meta` as what the rows rest on.
    pub(crate) fn finish(mut self, meta: &impl Serialize) -> Result<()> {
        if self.left_out > LEFT_OUT_SHOWN {
            stderr::warn(format_args!("left out {} in all", count(self.left_out, "name")));
        }
        self.encoder.finish(meta).map_err(Self::failed)?;
        self.warn_of_still_blocked();
        Ok(())
    }

    fn warn_of_still_blocked(&mut self) {
        let names = self.encoder.take_still_blocked();
        for name in names.iter().take(LEFT_OUT_SHOWN as usize) {
            stderr::warn(format_args!(
                "{name} is excluded, but this format has no exception for it, so a listed parent \
                 still blocks it"
            ));
        }
        if names.len() as u64 > LEFT_OUT_SHOWN {
            let exclusions = count(names.len() as u64, "exclusion");
            stderr::warn(format_args!("{exclusions} are still blocked in all"));
        }
    }
}

/// Prints the names of all `rows`, and returns what they rest on.
pub(crate) fn print_names(rows: Rows<Cached>) -> Result<Meta> {
    let mut out = Stdout::for_rows().buffered();
    let meta = rows.write_names(|text| out.write_all(text).map_err(failed))?;
    out.flush().map_err(failed)?;
    Ok(meta)
}

/// Prints up to `limit` of the rows that `count` gives, and returns what they rest on. `rows_are` says
/// what they are, in the plural.
pub(crate) fn print_counts<V: View>(
    view: V,
    format: encode::Format,
    limit: Option<usize>,
    rows_are: &str,
    count: impl FnOnce() -> Result<Answer<Vec<V::Row>>>,
) -> Result<Meta> {
    if format.is_blocklist() {
        return Err(usage("counts are no blocklist"));
    }
    let Answer { data: rows, meta, .. } = count()?;
    let limit = limit.unwrap_or(usize::MAX);
    let mut table = Table::new(view, format, Stdout::for_rows());
    for row in rows.iter().take(limit) {
        table.push(row)?;
    }
    table.finish(&meta)?;
    if rows.len() > limit {
        let left_out = rows.len() - limit;
        stderr::note(format_args!("--limit left out {left_out} of {} {rows_are}.", rows.len()));
    }
    Ok(meta)
}

/// The JSON of an answer that is one thing, not rows.
#[derive(Serialize)]
pub(crate) struct Envelope<D, M> {
    pub(crate) data: D,
    pub(crate) meta: M,
}

pub(crate) fn json_line(out: &mut impl Write, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *out, value).map_err(failed)?;
    out.write_all(b"\n").map_err(failed)
}

/// Stdout, with no complaint when its reader goes away.
pub(crate) struct Stdout {
    out: io::Stdout,
    exits_when_closed: bool,
}

impl Stdout {
    /// Stdout for rows. Once nobody reads them the work is done, so the process exits with success.
    pub(crate) fn for_rows() -> Self {
        Self { out: io::stdout(), exits_when_closed: true }
    }

    /// Stdout for a report. The checks go on unread, since the exit status is their verdict.
    pub(crate) fn for_report() -> Self {
        Self { exits_when_closed: false, ..Self::for_rows() }
    }

    pub(crate) fn buffered(self) -> BufWriter<Self> {
        BufWriter::with_capacity(BUFFER_BYTES, self)
    }

    pub(crate) fn line(mut self, text: impl Display) -> Result<()> {
        self.write_all(format!("{text}\n").as_bytes()).map_err(failed)
    }

    fn unless_closed<T>(&self, result: io::Result<T>, if_closed: T) -> io::Result<T> {
        match result {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                if self.exits_when_closed {
                    std::process::exit(0);
                }
                Ok(if_closed)
            }
            result => result,
        }
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes);
        self.unless_closed(written, bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.out.flush();
        self.unless_closed(flushed, ())
    }
}

/// The error of a failed write to stdout.
pub(crate) fn failed(error: impl Into<io::Error>) -> Error {
    Error::from(error.into()).context("stdout")
}
