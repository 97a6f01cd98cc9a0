//! `dpk fetch` and `dpk release`.

mod choice;
mod proposals;

use std::path::PathBuf;

use dpk::source::SourceId;
use dpk::{Day, Result};
use dpk_sources::publishers::{Publisher, Stage};
use dpk_writer::live::{Advanced, Fetch, Proposal, Report};

use self::choice::ChoiceArgs;
use crate::Exit;
use crate::args::{self, WorkArgs, fixed_now, usage};
use crate::stderr::{self, count};
use crate::store::{Direct, WriteArgs};

const LANES: &str = "On many machines";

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
    #[arg(long, value_name = "FILE", help_heading = LANES)]
    propose: Option<PathBuf>,
    /// Fetch nothing, and make live what these files, or the files in these folders, propose
    #[arg(long, value_name = "PATH", num_args = 0.., help_heading = LANES)]
    #[arg(conflicts_with_all = ["propose", "sources", "from", "ranges"])]
    advance: Option<Vec<PathBuf>>,
    /// Cut a month of thc-rdns into this many ranges of addresses
    #[arg(long, value_name = "COUNT", requires = "stage", help_heading = LANES)]
    ranges: Option<u16>,
    /// Sort this range of them, from 0
    #[arg(long, value_name = "N", group = "stage", requires = "ranges", help_heading = LANES)]
    range: Option<u16>,
    /// Join the ranges up, and make the month live
    #[arg(long, group = "stage", requires = "ranges", help_heading = LANES)]
    assemble: bool,
    /// The store in which ranges wait for that [default: the corpus's]
    #[arg(long, value_name = "STORE", requires = "ranges", help_heading = LANES)]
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
    let (store, fetch) = (args.store.open()?, args.fetch()?);
    let proposals = match &args.advance {
        Some(paths) => proposals::read(paths)?,
        None => args.propose(&fetch, &store)?,
    };
    if let Some(path) = &args.propose {
        proposals::write(path, &proposals)?;
    }
    // A range runs beside others, and has nothing to make live.
    if args.propose.is_some() || args.range.is_some() {
        return Ok(tell(proposals.iter().map(Proposal::report), "stored"));
    }
    Ok(tell_all(&fetch.advance(&store, &proposals).map_err(|error| error.context(&store))?))
}

pub(super) fn release(ReleaseArgs { store, source, date, work }: &ReleaseArgs) -> Result<Exit> {
    let exit = tell_all(&fetch_with(work)?.release(&store.open()?, source.clone(), *date)?);
    if exit == Exit::Success {
        stderr::note(format_args!("The next compaction lets {date} of {source} into the feeds."));
    }
    Ok(exit)
}

pub(super) fn fetch_with(work: &WorkArgs) -> Result<Fetch> {
    let run_id = std::env::var("GITHUB_RUN_ID").ok().and_then(|id| id.parse().ok());
    Ok(Fetch::new()
        .now(fixed_now()?)
        .run_id(run_id)
        .compression(work.compression)
        .workspace(work.workspace(1 << 30)?))
}

impl Args {
    fn fetch(&self) -> Result<Fetch> {
        let (fetch, today) = (fetch_with(&self.work)?, args::now()?.day());
        match self.from.map(|from| (from, self.to.unwrap_or(from))) {
            None => Ok(fetch),
            Some((_, to)) if to > today => Err(usage(format_args!(
                "{to} is in the future; days are in UTC, where today is {today}"
            ))),
            Some((from, to)) if self.from_raw => fetch.reread(from, to),
            Some((from, to)) => fetch.backfill(from, to),
        }
    }

    fn propose(&self, fetch: &Fetch, store: &Direct) -> Result<Vec<Proposal>> {
        let (chosen, publishers) = self.choice.resolve()?;
        let (publishers, bar) = (publishers.timeout(self.store.timeout()), stderr::progress_bar());
        if self.propose.is_some() && chosen.contains(&Publisher::ThcRdns) {
            return Err(usage("thc-rdns moves the root itself, and cannot be proposed"));
        } else if self.ranges.is_some() && chosen.iter().any(|&it| it != Publisher::ThcRdns) {
            return Err(usage("--ranges is for --source thc-rdns alone"));
        }
        let scratch =
            self.scratch.as_ref().map_or(Ok(store.clone()), |it| self.store.open_beside(it))?;
        let propose = |publisher| {
            stderr::start_stage(&bar, format!("Fetching {publisher}"), None);
            let scratch = scratch.clone();
            match (self.ranges, self.range) {
                (Some(count), Some(number)) => {
                    publishers.propose_rdns(Stage::Range { number, count, scratch }, fetch, store)
                }
                (Some(count), None) => {
                    publishers.propose_rdns(Stage::Assemble { count, scratch }, fetch, store)
                }
                (None, _) => publishers.propose(publisher, fetch, store),
            }
        };
        chosen.into_iter().map(propose).collect::<Result<_>>().map_err(|error| error.context(store))
    }
}

pub(super) fn tell_all(Advanced { root, changed, reports, .. }: &Advanced) -> Exit {
    let exit = tell(reports, "live");
    if let Some((root, seq)) = root {
        stderr::note(format_args!(
            "Root {seq} {} live: {root}",
            if *changed { "is" } else { "stays" }
        ));
    }
    exit
}

fn tell<'a>(reports: impl IntoIterator<Item = &'a Report>, fate: &str) -> Exit {
    let mut failed = Vec::new();
    for Report { source, segments, records, notes, warnings, failures, .. } in reports {
        notes.iter().for_each(|note| stderr::note(format_args!("{source}: {note}")));
        warnings.iter().for_each(|warning| stderr::warn(format_args!("{source}: {warning}")));
        failures.iter().for_each(|failure| stderr::error(format_args!("{source}: {failure}")));
        if *segments > 0 {
            stderr::note(format_args!(
                "{source}: {} {fate}, with {}",
                count(*segments, "segment"),
                count(*records, "record")
            ));
        } else if notes.is_empty() && failures.is_empty() {
            stderr::note(format_args!("{source}: nothing new"));
        }
        failed.extend(failures.first().map(|_| source.as_str()));
    }
    if failed.is_empty() {
        return Exit::Success;
    }
    stderr::error(format_args!(
        "{} failed: {}",
        count(failed.len() as u64, "source"),
        failed.join(", ")
    ));
    Exit::Failure
}
