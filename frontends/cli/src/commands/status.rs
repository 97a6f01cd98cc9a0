//! `dpk status`.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use bytesize::ByteSize;
use dpk::Day;
use dpk::Result;
use dpk_reader::answer::{DatasetStatus, SourceStatus, Status};
use dpk_reader::encode::View;
use dpk_writer::live::State;
use indicatif::HumanCount;
use tabwriter::TabWriter;

use crate::output::{self, Envelope, Format, FormatArgs, Stdout, Table};
use crate::store::CachedArgs;
use crate::text::spaced;
use crate::{Exit, alarms, args, stderr};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    store: CachedArgs,
    #[command(flatten)]
    output: FormatArgs,
    /// Exit with 1 if the root is stale or misdated, a source is late or failing, or days stay uncompacted
    #[arg(long)]
    check: bool,
    /// The age from which the root is stale
    #[arg(long, value_name = "DURATION", default_value = "6h", value_parser = args::duration, requires = "check")]
    max_age: Duration,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let corpus = args.store.corpus()?;
    print(&corpus.status(), args.output.format)?;
    if !args.check {
        return Ok(Exit::Success);
    }
    let state = State::read(corpus.as_async().store())?;
    let alarms = alarms::of_corpus(&corpus, &state, args.max_age)?;
    for alarm in &alarms {
        stderr::error(alarm);
    }
    Ok(if alarms.is_empty() { Exit::Success } else { Exit::Failure })
}

fn print(status: &Status, format: Format) -> Result<()> {
    let mut out = Stdout::for_rows();
    match format {
        Format::Txt => write_text(status, TabWriter::new(out)).map_err(output::failed)?,
        Format::Json => {
            let meta = serde_json::json!({ "root": status.root, "as_of": status.as_of });
            output::json_line(&mut out, &Envelope { data: status, meta })?;
        }
        Format::Ndjson => output::json_line(&mut out, status)?,
        Format::Csv => {
            let mut table = Table::new(Sources, Format::Csv, out);
            for source in &status.sources {
                table.push(source)?;
            }
            table.flush()?;
        }
    }
    Ok(())
}

fn write_text(status: &Status, mut out: impl Write) -> io::Result<()> {
    writeln!(out, "root\t{}", status.root)?;
    writeln!(out, "number\t{}, made {}", status.root_seq, status.created)?;
    writeln!(out, "as of\t{}", spaced(status.as_of))?;
    writeln!(out, "suffix list\t{}", status.psl)?;

    writeln!(out, "\nDATASET\tSINCE\tCONFIDENCE\tPACKS\tRECORDS\tSIZE")?;
    for row in &status.datasets {
        let DatasetStatus { dataset, corpus_since, confidence, packs, records, bytes, .. } = row;
        let records = HumanCount(*records);
        let size = ByteSize(*bytes);
        writeln!(out, "{dataset}\t{corpus_since}\t{confidence}\t{packs}\t{records}\t{size}")?;
    }

    writeln!(out, "\nSOURCE\tSTATUS\tTHROUGH\tDATASETS\tGAPS")?;
    for source in status.sources.iter().filter(|source| source.through.is_some()) {
        Sources.write_text(source, &mut out)?;
    }
    out.flush()?;
    for SourceStatus { id, retracted, quarantined, .. } in &status.sources {
        for (state, days) in [("retracted", retracted), ("quarantined", quarantined)] {
            if !days.is_empty() {
                writeln!(out, "\n{id} is {state} for {}", Day::display_runs(days))?;
            }
        }
    }
    out.flush()
}

/// How the status of a source is printed.
struct Sources;

impl View for Sources {
    type Row = SourceStatus;

    fn columns(&self) -> &[&str] {
        &["id", "status", "through", "lag_s", "datasets", "gaps"]
    }

    fn write_text(&self, source: &SourceStatus, out: &mut impl Write) -> io::Result<()> {
        let SourceStatus { id, status, through, datasets, gaps, .. } = source;
        writeln!(
            out,
            "{id}\t{status}\t{}\t{}\t{}",
            spaced(through),
            spaced(datasets),
            Day::display_runs(gaps)
        )
    }

    fn json(&self, source: &SourceStatus) -> impl serde::Serialize {
        source
    }

    fn with_cells<T>(&self, source: &SourceStatus, take: impl FnOnce(&[&dyn Display]) -> T) -> T {
        let SourceStatus { id, status, through, lag_s, datasets, gaps, .. } = source;
        take(&[id, status, &spaced(through), &spaced(lag_s), &spaced(datasets), &spaced(gaps)])
    }
}
