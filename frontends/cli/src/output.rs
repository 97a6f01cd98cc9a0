//! Rows and reports on stdout, in each format.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};
use std::marker::PhantomData;

use dpk::{Error, Result};
use serde::Serialize;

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

/// How one kind of row is shown in each format.
pub(crate) trait View {
    type Row;
    const COLUMNS: &[&str];

    fn text(row: &Self::Row, out: &mut impl Write) -> io::Result<()>;
    fn json(row: &Self::Row) -> impl Serialize;
    fn cells(row: &Self::Row) -> Vec<String>;
}

/// Prints rows as they come. JSON that was never [finished](Self::finish) stays unclosed, so a
/// failure cannot pass for a short answer.
pub(crate) struct Table<V> {
    sink: Sink,
    view: PhantomData<V>,
}

enum Sink {
    Txt(BufWriter<Stdout>),
    Json { out: BufWriter<Stdout>, has_rows: bool },
    Ndjson(BufWriter<Stdout>),
    Csv(Box<csv::Writer<Stdout>>),
}

impl<V: View> Table<V> {
    pub(crate) fn new(format: Format, out: Stdout) -> Result<Self> {
        let sink = match format {
            Format::Txt => Sink::Txt(out.buffered()),
            Format::Json => Sink::Json { out: out.buffered(), has_rows: false },
            Format::Ndjson => Sink::Ndjson(out.buffered()),
            Format::Csv => {
                let mut out = csv::Writer::from_writer(out);
                out.write_record(V::COLUMNS).map_err(failed)?;
                Sink::Csv(out.into())
            }
        };
        Ok(Self { sink, view: PhantomData })
    }

    #[inline]
    pub(crate) fn push(&mut self, row: &V::Row) -> Result<()> {
        match &mut self.sink {
            Sink::Txt(out) => V::text(row, out).map_err(failed),
            Sink::Json { out, has_rows } => {
                let before =
                    if std::mem::replace(has_rows, true) { ",\n" } else { "{\"data\":[\n" };
                out.write_all(before.as_bytes()).map_err(failed)?;
                serde_json::to_writer(out, &V::json(row)).map_err(failed)
            }
            Sink::Ndjson(out) => json_line(out, &V::json(row)),
            Sink::Csv(out) => csv_line(out, &V::cells(row)),
        }
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        match &mut self.sink {
            Sink::Txt(out) | Sink::Json { out, .. } | Sink::Ndjson(out) => out.flush(),
            Sink::Csv(out) => out.flush(),
        }
        .map_err(failed)
    }

    /// Ends the table. `meta` is, in JSON, what the rows rest on.
    pub(crate) fn finish(mut self, meta: &impl Serialize) -> Result<()> {
        if let Sink::Json { out, has_rows } = &mut self.sink {
            let before = if *has_rows { "\n" } else { "{\"data\":[" };
            let meta = serde_json::to_string(meta).map_err(failed)?;
            writeln!(out, "{before}],\"meta\":{meta}}}").map_err(failed)?;
        }
        self.flush()
    }
}

/// The table within an answer that is one thing.
pub(crate) fn csv(
    out: Stdout,
    columns: &[&str],
    mut rows: impl Iterator<Item = Vec<String>>,
) -> Result<()> {
    let mut out = csv::Writer::from_writer(out);
    out.write_record(columns).map_err(failed)?;
    rows.try_for_each(|cells| csv_line(&mut out, &cells))?;
    out.flush().map_err(failed)
}

fn csv_line(out: &mut csv::Writer<Stdout>, cells: &[String]) -> Result<()> {
    out.write_record(cells.iter().map(|cell| never_a_formula(cell).into_owned())).map_err(failed)
}

/// A spreadsheet would run a name such as `-a.example.com`.
fn never_a_formula(cell: &str) -> Cow<'_, str> {
    if cell.starts_with(['=', '+', '-', '@']) { format!("'{cell}").into() } else { cell.into() }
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
    out: StdoutLock<'static>,
    exits_when_closed: bool,
}

impl Stdout {
    /// For rows. Once nobody reads them, the work is done: the process exits with success.
    pub(crate) fn for_rows() -> Self {
        Self { out: io::stdout().lock(), exits_when_closed: true }
    }

    /// For a report. The checks go on unread, since the exit status is their verdict.
    pub(crate) fn for_report() -> Self {
        Self { exits_when_closed: false, ..Self::for_rows() }
    }

    pub(crate) fn buffered(self) -> BufWriter<Self> {
        BufWriter::with_capacity(64 << 10, self)
    }

    pub(crate) fn line(mut self, text: impl Display) -> Result<()> {
        self.write_all(format!("{text}\n").as_bytes()).map_err(failed)
    }

    fn unless_closed<T>(&self, result: io::Result<T>, unread: T) -> io::Result<T> {
        match result {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
            Err(_) if self.exits_when_closed => std::process::exit(0),
            result => Ok(result.unwrap_or(unread)),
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

pub(crate) fn failed(error: impl Into<io::Error>) -> Error {
    Error::from(error.into()).context("stdout")
}
