//! `dpk compact` and `dpk retract`.

mod report;

use std::path::{Path, PathBuf};

use dpk::source::SourceId;
use dpk::{Day, Error, ErrorKind, Result};
use dpk_writer::{Compacted, Compaction, Split};

use crate::args::{self, WorkArgs};
use crate::output::{FormatArgs, Stdout};
use crate::stderr::{self, count};
use crate::store::{Direct, WriteArgs};
use crate::{Exit, input};

const MAX_PLAN_BYTES: usize = 1 << 20;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    common: CommonArgs,
    /// Cut the large packs into ranges: write their plan here, and print a GitHub Actions matrix
    #[arg(long, value_name = "FILE", help_heading = "On many machines")]
    #[arg(conflicts_with_all = ["dry_run", "plan"])]
    split: Option<PathBuf>,
    /// How much input one range may have
    #[arg(long, value_name = "SIZE", default_value = "512MiB", value_parser = args::size)]
    #[arg(requires = "split", help_heading = "On many machines")]
    range_size: u64,
    /// The plan that --split wrote
    #[arg(long, value_name = "FILE", requires = "stage", help_heading = "On many machines")]
    #[arg(conflicts_with_all = ["dry_run", "no_new_names"])]
    plan: Option<PathBuf>,
    /// Build this range of the plan
    #[arg(
        long,
        value_name = "N",
        group = "stage",
        requires = "plan",
        help_heading = "On many machines"
    )]
    range: Option<usize>,
    /// Join the plan's ranges up, and finish the compaction
    #[arg(long, group = "stage", requires = "plan", help_heading = "On many machines")]
    assemble: bool,
    /// The store in which ranges wait for that [default: the corpus's]
    #[arg(long, value_name = "STORE", requires = "plan", help_heading = "On many machines")]
    scratch: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct RetractArgs {
    /// The source
    #[arg(long, value_name = "ID")]
    source: SourceId,
    /// The UTC day
    #[arg(long, value_name = "DAY", value_parser = args::day)]
    date: Day,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Debug, clap::Args)]
struct CommonArgs {
    #[command(flatten)]
    store: WriteArgs,
    /// Print what would be built and what waits, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Leave out the feed of new host names, which reads all names ever seen
    #[arg(long)]
    no_new_names: bool,
    /// Leave the dumps of each day as they are
    #[arg(long)]
    no_dumps: bool,
    #[command(flatten)]
    work: WorkArgs,
    #[command(flatten)]
    output: FormatArgs,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let store = args.common.store.open()?;
    let compaction = args.common.compaction()?;
    if let Some(path) = &args.split {
        if path.as_os_str() == "-" {
            let cause = "--split needs a file, since stdout takes the matrix";
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        let split = compaction.split(&store, args.range_size).map_err(in_store(&store))?;
        let json = serde_json::to_vec_pretty(&split).map_err(std::io::Error::from)?;
        std::fs::write(path, json).map_err(input::at(path))?;
        stderr::note(format_args!("The plan has {}.", count(split.ranges() as u64, "range")));
        Stdout::for_report().line(split.matrix())?;
    } else if let Some(path) = &args.plan {
        let scratch = args.scratch.as_ref().map(|place| args.common.store.open_beside(place));
        let split = read_split(path)?;
        let scratch = scratch.transpose()?.unwrap_or(store.clone());
        match args.range {
            Some(range) => {
                let records = compaction.run_range(&store, &split, range, &scratch)?;
                stderr::note(format_args!(
                    "Range {range} is in {scratch}: {}.",
                    count(records, "record")
                ));
            }
            None => args.common.finish(compaction, |it| {
                let place = format_args!("assembling from {scratch}");
                it.assemble(&store, &split, &scratch).map_err(|error| error.context(place))
            })?,
        }
    } else {
        args.common.plan_or_run(compaction, &store)?;
    }
    Ok(Exit::Success)
}

pub(super) fn retract(RetractArgs { source, date, common }: &RetractArgs) -> Result<Exit> {
    let compaction = common.compaction()?.retract(source.clone(), *date);
    common.plan_or_run(compaction, &common.store.open()?)?;
    if !common.dry_run {
        stderr::note(format_args!(
            "Took out what {source} gave for {date}. A rollback brings it back."
        ));
    }
    Ok(Exit::Success)
}

impl CommonArgs {
    fn compaction(&self) -> Result<Compaction<'static>> {
        let options = self.work.write_options(256 << 20)?;
        Ok(Compaction::new().options(options).new_names(!self.no_new_names).dumps(!self.no_dumps))
    }

    fn plan_or_run(&self, compaction: Compaction<'_>, store: &Direct) -> Result<()> {
        if self.dry_run {
            return report::of_plan(
                &compaction.plan(store).map_err(in_store(store))?,
                self.output.format,
            );
        }
        self.finish(compaction, |it| it.run(store).map_err(in_store(store)))
    }

    fn finish(
        &self,
        compaction: Compaction<'_>,
        run: impl FnOnce(Compaction<'_>) -> Result<Compacted>,
    ) -> Result<()> {
        let bar = stderr::progress_bar();
        stderr::start_stage(&bar, "Planning", None);
        let outcome = run(compaction.on_progress(&stderr::shown_on(&bar)))?;
        bar.finish_and_clear();
        report::of_outcome(&outcome, self.output.format)
    }
}

fn in_store(store: &Direct) -> impl Fn(Error) -> Error {
    move |error| error.context(store)
}

fn read_split(path: &Path) -> Result<Split> {
    serde_json::from_slice(&input::read_file(path, MAX_PLAN_BYTES)?).map_err(|error| {
        let cause = format_args!("it is no plan from `dpk compact --split`: {error}");
        Error::new(ErrorKind::InvalidInput, cause).context(input::name_of(path))
    })
}
