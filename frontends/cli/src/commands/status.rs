//! `dpk status`.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use bytesize::ByteSize;
use dpk::Result;
use dpk_reader::answer::{DatasetStatus, SourceStatus, Status};
use dpk_reader::encode::View;
use indicatif::HumanCount;
use tabwriter::TabWriter;

use crate::output::{self, Envelope, Format, FormatArgs, Stdout, Table};
use crate::store::CachedArgs;
use crate::text::{runs, spaced};
use crate::{Exit, alarms, args, stderr};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    store: CachedArgs,
    #[command(flatten)]
    output: FormatArgs,
    /// Exit with 1 if a source that has data is late, or the root is stale
    #[arg(long)]
    check: bool,
    /// The age from which the root is stale
    #[arg(long, value_name = "DURATION", default_value = "6h", value_parser = args::duration, requires = "check")]
    max_age: Duration,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let status = args.store.corpus()?.status();
    let mut out = Stdout::for_rows();
    match args.output.format {
        Format::Txt => text(&status, TabWriter::new(out)).map_err(output::failed)?,
        Format::Json => {
            let meta = serde_json::json!({ "root": status.root, "as_of": status.as_of });
            output::json_line(&mut out, &Envelope { data: &status, meta })?;
        }
        Format::Ndjson => output::json_line(&mut out, &status)?,
        Format::Csv => {
            let mut table = Table::new(Sources, Format::Csv, out);
            status.sources.iter().try_for_each(|source| table.push(source))?;
            table.flush()?;
        }
    }
    let alarms = if args.check { alarms::staleness(&status, args.max_age) } else { Vec::new() };
    alarms.iter().for_each(stderr::error);
    Ok(if alarms.is_empty() { Exit::Success } else { Exit::Failure })
}

fn text(status: &Status, mut out: impl Write) -> io::Result<()> {
    writeln!(out, "root\t{}", status.root)?;
    writeln!(out, "number\t{}, made {}", status.root_seq, status.created)?;
    writeln!(out, "as of\t{}", spaced(status.as_of))?;
    writeln!(out, "suffix list\t{}", status.psl)?;

    writeln!(out, "\nDATASET\tSINCE\tCONFIDENCE\tPACKS\tRECORDS\tSIZE")?;
    for DatasetStatus { dataset, corpus_since, confidence, packs, records, bytes, .. } in
        &status.datasets
    {
        let records = HumanCount(*records);
        let size = ByteSize(*bytes);
        writeln!(out, "{dataset}\t{corpus_since}\t{confidence}\t{packs}\t{records}\t{size}")?;
    }

    writeln!(out, "\nSOURCE\tSTATUS\tTHROUGH\tDATASETS\tGAPS")?;
    let mut in_use = status.sources.iter().filter(|source| source.through.is_some());
    in_use.try_for_each(|source| Sources.write_text(source, &mut out))?;
    out.flush()
}

struct Sources;

impl View for Sources {
    type Row = SourceStatus;

    fn columns(&self) -> &[&str] {
        &["id", "status", "through", "lag_s", "datasets", "gaps"]
    }

    fn write_text(&self, source: &SourceStatus, out: &mut impl Write) -> io::Result<()> {
        let SourceStatus { id, status, through, datasets, gaps, .. } = source;
        writeln!(out, "{id}\t{status}\t{}\t{}\t{}", spaced(through), spaced(datasets), runs(gaps))
    }

    fn json(&self, source: &SourceStatus) -> impl serde::Serialize {
        source
    }

    fn with_cells<T>(
        &self,
        SourceStatus { id, status, through, lag_s, datasets, gaps, .. }: &SourceStatus,
        take: impl FnOnce(&[&dyn Display]) -> T,
    ) -> T {
        take(&[id, status, &spaced(through), &spaced(lag_s), &spaced(datasets), &spaced(gaps)])
    }
}
