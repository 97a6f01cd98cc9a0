//! `dpk verify`.

use dpk::Result;
use dpk_reader::client::Credentials;

use crate::args::{DatasetArgs, ThreadArgs};
use crate::output::{FormatArgs, Stdout, Table};
use crate::stderr::{self, count};
use crate::store::ReadArgs;
use crate::{Exit, views};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    store: ReadArgs,
    #[command(flatten)]
    datasets: DatasetArgs,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    output: FormatArgs,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let corpus = args.store.corpus(Credentials::from_environment)?;
    let mut audit = corpus.audit().threads(args.threads.count());
    if let Some(datasets) = args.datasets.chosen() {
        audit = audit.datasets(datasets)?;
    }
    let bar = stderr::progress_bar();
    let progress = stderr::shown_on(&bar);

    let mut table = Table::new(views::PackReports, args.output.format, Stdout::for_report());
    let mut packs = 0;
    let mut unsound = 0;
    for pack in audit.on_progress(&progress) {
        let pack = pack?;
        packs += 1;
        unsound += u64::from(pack.report.ensure_sound().is_err());
        bar.suspend(|| table.push(&pack).and_then(|()| table.flush()))?;
    }
    bar.finish_and_clear();
    table.finish(
        &serde_json::json!({ "root": corpus.digest(), "packs": packs, "unsound": unsound }),
    )?;

    if unsound > 0 {
        stderr::error(format_args!("{unsound} of {} failed", count(packs, "pack")));
        return Ok(Exit::Failure);
    }
    stderr::note(format_args!("Checked {}: all sound.", count(packs, "pack")));
    Ok(Exit::Success)
}
