//! `dpk dump`.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use dpk::dump::{Dump, DumpKind};
use dpk::source::SourceId;
use dpk::{Day, Error, ErrorKind, Month, Result};
use dpk_reader::DumpFilter;
use dpk_reader::answer::Tabular;
use dpk_reader::blocking::Corpus;
use dpk_reader::client::Credentials;
use dpk_reader::encode::View;
use serde::Serialize;

use crate::args::{day, one_of, usage};
use crate::output::{FormatArgs, Stdout, Table};
use crate::store::{Direct, ReadArgs};
use crate::text::spaced;
use crate::{Exit, files, input, stderr};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The kind of file [default: all]
    #[arg(ignore_case = true, value_parser = one_of(DumpKind::ALL, DumpKind::as_str))]
    kind: Option<DumpKind>,
    /// The one to download: its day, its month for rdns, its tag, or latest [default: list them]
    #[arg(value_name = "WHICH")]
    which: Option<String>,
    /// Only what is of this source alone
    #[arg(long, value_name = "ID")]
    source: Option<SourceId>,
    /// Only what is from before this day
    #[arg(long, value_name = "DAY", value_parser = day)]
    before: Option<Day>,
    /// Where the download goes, once it is whole and checked [default: stdout]
    #[arg(short, long, value_name = "FILE", requires = "which")]
    output: Option<PathBuf>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    store: ReadArgs,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let corpus = args.store.corpus(Credentials::from_environment)?;
    let dumps = corpus.dumps(&args.filter())?;
    if dumps.is_empty() {
        stderr::note("The corpus has no such dumps. `dpk compact` writes them.");
    }
    match &args.which {
        Some(which) => download(&corpus, choose(&dumps, which)?, args.output.as_deref())?,
        None => {
            let mut table = Table::new(Dumps, args.format.format, Stdout::for_rows());
            dumps.iter().try_for_each(|dump| table.push(dump))?;
            table.finish(&serde_json::json!({ "root": corpus.digest() }))?;
        }
    }
    Ok(Exit::Success)
}

impl Args {
    fn filter(&self) -> DumpFilter {
        let mut filter = DumpFilter::all();
        if let Some(kind) = self.kind {
            filter = filter.kind(kind);
        }
        if let Some(source) = &self.source {
            filter = filter.source(source.clone());
        }
        if let Some(day) = self.before {
            filter = filter.before(day);
        }
        filter
    }
}

/// The one of `dumps` that `which` names by its tag or its date.
fn choose<'a>(dumps: &'a [Dump], which: &str) -> Result<&'a Dump> {
    if let Some(dump) = dumps.iter().find(|dump| dump.tag.as_str() == which) {
        return Ok(dump);
    }
    let date = date_meant(which, dumps.first())?;
    let of_that_date = Vec::from_iter(dumps.iter().filter(|dump| Some(dump.date) == date));
    match of_that_date[..] {
        [only] => Ok(only),
        [] => {
            let which = dpk::Quoted(which);
            let cause = format_args!("there is no such dump of {which}; `dpk dump` lists them");
            Err(Error::new(ErrorKind::NotFound, cause))
        }
        _ => {
            let tags = spaced(of_that_date.iter().map(|dump| &dump.tag));
            Err(usage(format_args!("there are several: give one of the tags {tags}")))
        }
    }
}

/// Reads `latest` or a day. Files of reverse DNS are monthly, so among those it reads a month too.
fn date_meant(which: &str, newest: Option<&Dump>) -> Result<Option<Day>> {
    if which.eq_ignore_ascii_case("latest") {
        return Ok(newest.map(|dump| dump.date));
    }
    if newest.is_none_or(|dump| dump.kind != DumpKind::Rdns) {
        return day(which).map(Some);
    }
    match Month::parse_typed(which) {
        Ok(month) => Ok(Some(month.first_day())),
        Err(not_a_month) => day(which).map(Some).map_err(|_| not_a_month),
    }
}

fn download(corpus: &Corpus<Direct>, dump: &Dump, output: Option<&Path>) -> Result<()> {
    let bar = stderr::progress_bar();
    stderr::start_stage(&bar, format!("Fetching {}", dump.tag), Some(dump.bytes));
    match output.filter(|path| !input::is_stdin(path)) {
        Some(path) => files::replace(path, |file| corpus.download(dump, bar.wrap_write(file))),
        None if io::stdout().is_terminal() => {
            Err(usage("a dump is no text: give --output, or a pipe"))
        }
        None => corpus.download(dump, bar.wrap_write(Stdout::for_rows())),
    }
}

/// Shows a row of `dpk dump`.
struct Dumps;

impl View for Dumps {
    type Row = Dump;

    fn columns(&self) -> &[&str] {
        Dump::COLUMNS
    }

    fn write_text(&self, dump: &Dump, out: &mut impl Write) -> io::Result<()> {
        let Dump { kind, date, bytes, tag, .. } = dump;
        writeln!(out, "{date}  {kind:<15}  {:>10}  {tag}", ByteSize(*bytes).to_string())
    }

    fn json(&self, dump: &Dump) -> impl Serialize {
        dump
    }

    fn with_cells<T>(&self, row: &Dump, take: impl FnOnce(&[&dyn Display]) -> T) -> T {
        row.with_cells(take)
    }
}
