//! `dpk dump`.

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
use serde::Serialize;

use crate::args::{day, one_of, usage};
use crate::output::{FormatArgs, Stdout, Table, View};
use crate::store::{Direct, ReadArgs};
use crate::text::{cells_of, spaced};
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
    let filter = args.kind.into_iter().fold(DumpFilter::all(), DumpFilter::kind);
    let filter = args.source.clone().into_iter().fold(filter, DumpFilter::source);
    let dumps = corpus.dumps(&args.before.into_iter().fold(filter, DumpFilter::before))?;
    if dumps.is_empty() {
        stderr::note("The corpus has no such dumps. `dpk compact` writes them.");
    }
    match &args.which {
        Some(which) => download(&corpus, choose(&dumps, which)?, args.output.as_deref())?,
        None => {
            let mut table = Table::<Dumps>::new(args.format.format, Stdout::for_rows())?;
            dumps.iter().try_for_each(|dump| table.push(dump))?;
            table.finish(&serde_json::json!({ "root": corpus.digest() }))?;
        }
    }
    Ok(Exit::Success)
}

fn choose<'a>(dumps: &'a [Dump], which: &str) -> Result<&'a Dump> {
    if let Some(dump) = dumps.iter().find(|dump| dump.tag.as_str() == which) {
        return Ok(dump);
    }
    let date = match dumps.first() {
        newest if which.eq_ignore_ascii_case("latest") => newest.map(|dump| dump.date),
        Some(dump) if dump.kind == DumpKind::Rdns => Some(
            Month::parse_typed(which)
                .map(|it| it.first_day())
                .or_else(|error| day(which).map_err(|_| error))?,
        ),
        _ => Some(day(which)?),
    };
    match Vec::from_iter(dumps.iter().filter(|dump| Some(dump.date) == date))[..] {
        [only] => Ok(only),
        [] => Err(Error::new(
            ErrorKind::NotFound,
            format_args!("there is no such dump of {}; `dpk dump` lists them", dpk::Quoted(which)),
        )),
        ref several => Err(usage(format_args!(
            "there are several: give one of the tags {}",
            spaced(several.iter().map(|it| &it.tag))
        ))),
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

struct Dumps;

impl View for Dumps {
    type Row = Dump;
    const COLUMNS: &[&str] = Dump::COLUMNS;

    fn text(Dump { kind, date, bytes, tag, .. }: &Dump, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{date}  {kind:<15}  {:>10}  {tag}", ByteSize(*bytes).to_string())
    }

    fn json(dump: &Dump) -> impl Serialize {
        dump
    }

    fn cells(row: &Self::Row) -> Vec<String> {
        cells_of(row)
    }
}
