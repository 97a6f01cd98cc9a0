//! `dpk fetch` and `dpk release`.

mod choice;
mod proposals;

use std::path::PathBuf;

use dpk::source::SourceId;
use dpk::{Day, Result};
use dpk_sources::publishers::{Publisher, Stage};
use dpk_writer::live::{Fetch, Proposal};

use self::choice::{Choice, ChoiceArgs};
use crate::args::{self, WorkArgs, usage};
use crate::live::{fetch_with, report_advance, report_sources};
use crate::store::{Direct, WriteArgs};
use crate::{Exit, stderr};

const MANY_MACHINES: &str = "On many machines";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    store: WriteArgs,
    #[command(flatten)]
    choice: ChoiceArgs,
    /// Fetch the days from this one on instead, and move no cursor
    #[arg(long, value_name = "DAY", value_parser = args::day, requires = "sources")]
    from: Option<Day>,
    /// The last of those days [default: the first]
    #[arg(long, value_name = "DAY", value_parser = args::day, requires = "from")]
    to: Option<Day>,
    /// Read them from the raw bytes that the store kept of a stream
    #[arg(long, requires = "from")]
    from_raw: bool,
    #[command(flatten)]
    work: WorkArgs,
    /// Store the segments, make nothing live, and write what --advance needs to this file
    #[arg(long, value_name = "FILE", help_heading = MANY_MACHINES)]
    propose: Option<PathBuf>,
    /// Fetch nothing, and make live what these files, or the files in these folders, propose
    #[arg(long, value_name = "PATH", num_args = 0.., help_heading = MANY_MACHINES)]
    #[arg(conflicts_with_all = ["propose", "sources", "from", "ranges"])]
    advance: Option<Vec<PathBuf>>,
    /// Cut a month of thc-rdns into this many ranges of addresses
    #[arg(long, value_name = "COUNT", requires = "stage", help_heading = MANY_MACHINES)]
    ranges: Option<u16>,
    /// Sort this range of them, from 0
    #[arg(long, value_name = "N", group = "stage", requires = "ranges", help_heading = MANY_MACHINES)]
    range: Option<u16>,
    /// Join the ranges up, and make the month live
    #[arg(long, group = "stage", requires = "ranges", help_heading = MANY_MACHINES)]
    assemble: bool,
    /// The store in which ranges wait for that [default: the corpus's]
    #[arg(long, value_name = "STORE", requires = "ranges", help_heading = MANY_MACHINES)]
    scratch: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct ReleaseArgs {
    #[command(flatten)]
    store: WriteArgs,
    /// The source
    #[arg(long, value_name = "ID")]
    source: SourceId,
    /// The UTC day
    #[arg(long, value_name = "DAY", value_parser = args::day)]
    date: Day,
    #[command(flatten)]
    work: WorkArgs,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let store = args.store.open()?;
    let fetch = args.fetch()?;
    let proposals = match &args.advance {
        Some(paths) => proposals::read(paths)?,
        None => args.propose(&fetch, &store)?,
    };
    if let Some(path) = &args.propose {
        proposals::write(path, &proposals)?;
    }
    // A range runs beside others, and has nothing to make live.
    if args.propose.is_some() || args.range.is_some() {
        return Ok(report_sources(proposals.iter().map(Proposal::report), "stored"));
    }
    let advanced = fetch.advance(&store, &proposals).map_err(|error| error.context(&store))?;
    Ok(report_advance(&advanced))
}

pub(super) fn release(args: &ReleaseArgs) -> Result<Exit> {
    let ReleaseArgs { store, source, date, work } = args;
    let advanced = fetch_with(work)?.release(&store.open()?, source.clone(), *date)?;
    let exit = report_advance(&advanced);
    if exit == Exit::Success {
        stderr::note(format_args!("The next compaction lets {date} of {source} into the feeds."));
    }
    Ok(exit)
}

impl Args {
    fn fetch(&self) -> Result<Fetch> {
        let fetch = fetch_with(&self.work)?;
        let Some(first) = self.from else { return Ok(fetch) };
        let last = self.to.unwrap_or(first);
        if self.from_raw { fetch.reread(first, last) } else { fetch.backfill(first, last) }
    }

    /// Runs the adapter of each chosen publisher.
    fn propose(&self, fetch: &Fetch, store: &Direct) -> Result<Vec<Proposal>> {
        let Choice { chosen, publishers } = self.choice.resolve()?;
        let publishers = publishers.timeout(self.store.timeout());
        if self.propose.is_some() && chosen.contains(&Publisher::ThcRdns) {
            return Err(usage("thc-rdns moves the root itself, and cannot be proposed"));
        }
        if self.ranges.is_some() && chosen.iter().any(|&publisher| publisher != Publisher::ThcRdns)
        {
            return Err(usage("--ranges is for --source thc-rdns alone"));
        }
        let scratch = match &self.scratch {
            Some(scratch) => self.store.open_beside(scratch)?,
            None => store.clone(),
        };

        let bar = stderr::progress_bar();
        let mut proposals = Vec::new();
        for publisher in chosen {
            stderr::start_stage(&bar, format!("Fetching {publisher}"), None);
            let proposal = match self.stage(&scratch) {
                Some(stage) => publishers.propose_rdns(stage, fetch, store),
                None => publishers.propose(publisher, fetch, store),
            };
            proposals.push(proposal.map_err(|error| error.context(store))?);
        }
        Ok(proposals)
    }

    /// This machine's part in a month that is cut into ranges, if it is.
    fn stage(&self, scratch: &Direct) -> Option<Stage<Direct>> {
        let count = self.ranges?;
        let scratch = scratch.clone();
        Some(match self.range {
            Some(number) => Stage::Range { number, count, scratch },
            None => Stage::Assemble { count, scratch },
        })
    }
}
