//! `dpk ingest` of addresses and CNAME records.

use std::path::PathBuf;

use dpk::{Month, Result};
use dpk_sources::list::Format;
use dpk_writer::{PairIngest, PairIngestBuilder};

use super::refused::RefusedFile;
use super::{Args, Date, check_exists, summary};
use crate::args::{fixed_now, now, usage};
use crate::stderr::{self, count};
use crate::store::Direct;
use crate::{Exit, input};

/// The one publisher of pairs.
const THC: &str = "thc-rdns";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Addresses and CNAME records")]
pub(super) struct PairArgs {
    /// Read lines of address,name, or with --input dns records, as of this month (YYYY-MM)
    #[arg(long, value_parser = Month::parse_typed, conflicts_with = "date")]
    month: Option<Month>,
    /// Drop what the month has, instead of adding to it
    #[arg(long)]
    replace: bool,
    /// Add them even to a corpus of the TypeScript writer, which can then no longer write it
    #[arg(long)]
    allow_extension: bool,
    /// Cut the addresses into this many ranges, for as many machines
    #[arg(long, value_name = "COUNT", requires_all = ["stage", "month"])]
    ranges: Option<u16>,
    /// Sort this range of them, from 0
    #[arg(
        long,
        value_name = "N",
        group = "stage",
        requires = "ranges",
        conflicts_with = "replace"
    )]
    range: Option<u16>,
    /// Join the ranges up, and finish the ingest
    #[arg(long, group = "stage", requires = "ranges", conflicts_with = "files")]
    assemble: bool,
    /// The store in which ranges wait for that [default: the corpus's]
    #[arg(long, value_name = "STORE", requires = "ranges")]
    scratch: Option<PathBuf>,
}

pub(super) fn is_asked(Args { pairs, input, source, .. }: &Args) -> bool {
    pairs.month.is_some()
        || pairs.replace
        || pairs.allow_extension
        || *input == Some(Format::Dns)
        || source.as_str() == THC
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let store = args.store.open()?;
    let builder = builder(args)?;
    let month = month_of(args)?;
    let scratch = args.pairs.scratch.as_ref().map(|place| args.store.open_beside(place));
    let scratch = scratch.transpose()?.unwrap_or(store.clone());
    let bar = stderr::progress_bar();
    let outcome = match (args.pairs.ranges, args.pairs.range) {
        (Some(ranges), Some(range)) => {
            let pairs =
                read(args, builder.range(range, ranges).start(&store)?)?.store_range(&scratch)?;
            stderr::note(format_args!("Range {range} is in {scratch}: {}.", count(pairs, "pair")));
            return Ok(Exit::Success);
        }
        (Some(ranges), None) => {
            stderr::start_stage(&bar, "Assembling", None);
            let outcome = builder.assemble(&store, ranges, &scratch);
            outcome.map_err(|error| error.context(format_args!("assembling from {scratch}")))?
        }
        (None, _) => {
            let ingest = read(args, builder.start(&store)?)?;
            stderr::start_stage(&bar, "Writing", None);
            ingest.commit()?
        }
    };
    bar.finish_and_clear();
    summary::of_month(&args.source, month, &outcome);
    Ok(Exit::Success)
}

fn month_of(args: &Args) -> Result<Month> {
    match (args.pairs.month, args.date) {
        (Some(month), _) => Ok(month),
        // A file comes out in the month after its own.
        (None, _) if args.source.as_str() == THC => {
            Err(usage(format_args!("{THC} needs --month YYYY-MM, the month of its data")))
        }
        _ if args.input != Some(Format::Dns) => {
            Err(usage("--replace and --allow-extension are for pairs: give --month or --input dns"))
        }
        (None, Some(Date::FromName)) => Err(usage("records go by the month: give --month YYYY-MM")),
        (None, Some(Date::Day(day))) => Ok(day.month()),
        (None, None) => Ok(now()?.day().month()),
    }
}

fn builder(args: &Args) -> Result<PairIngestBuilder> {
    let builder = PairIngest::builder(args.source.clone(), month_of(args)?);
    let list = args.psl.as_deref().map(input::read_suffix_list).transpose()?;
    let builder = list.into_iter().fold(builder, PairIngestBuilder::suffix_list);
    Ok((fixed_now()?.into_iter().fold(builder, PairIngestBuilder::now))
        .keep_raw(args.keep_raw)
        .replace(args.pairs.replace)
        .allow_extension(args.pairs.allow_extension)
        .compression(args.work.compression)
        .workspace(args.work.workspace(1 << 30)?))
}

fn read<'a>(args: &Args, mut ingest: PairIngest<'a, Direct>) -> Result<PairIngest<'a, Direct>> {
    args.files.iter().try_for_each(|path| check_exists(path))?;
    let mut refused = args.refused_file()?;
    for path in &args.files {
        let name = input::name_of(path);
        let (list, bar) = args.list(path);
        let tally = ingest.add_file(bar.wrap_read(input::open(path)?), |file, ingest| {
            list.read_pairs(
                file,
                |name, value| value.add_to(ingest, name),
                |line| refused.as_mut().map_or(Ok(()), |file| file.push(&name, line)),
            )
        })?;
        summary::of_list(&name, &tally, "pair");
    }
    refused.map_or(Ok(()), RefusedFile::finish).map(|()| ingest)
}
