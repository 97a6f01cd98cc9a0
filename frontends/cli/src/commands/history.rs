//! `dpk log` and `dpk rollback`.

use std::fmt::Display;
use std::io::{self, Write};

use dpk::Day;
use dpk::Result;
use dpk_reader::WhichRoot;
use dpk_reader::answer::Revision;
use dpk_reader::encode::View;
use dpk_sources::publishers::Publisher;
use dpk_writer::{Recovery, RolledBack, TakenOut, roll_back};

use crate::Exit;
use crate::args::{self, now};
use crate::output::{FormatArgs, Stdout, Table};
use crate::stderr::{self, count};
use crate::store::{CachedArgs, WriteArgs};
use crate::text::spaced;

#[derive(Debug, clap::Args)]
pub(crate) struct LogArgs {
    #[command(flatten)]
    store: CachedArgs,
    /// Stop after this many roots
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    #[command(flatten)]
    output: FormatArgs,
}

#[derive(Debug, clap::Args)]
pub(crate) struct RollbackArgs {
    /// The root to go back to: its digest, number or tag, or a time at which it was live
    #[arg(value_parser = args::root)]
    root: WhichRoot,
    #[command(flatten)]
    store: WriteArgs,
}

pub(super) fn log(args: &LogArgs) -> Result<Exit> {
    let newest = args.store.corpus()?;
    let root = newest.digest();
    let mut next = Some(newest);
    let mut table = Table::new(Revisions, args.output.format, Stdout::for_rows());
    for _ in 0..args.limit.unwrap_or(u64::MAX) {
        let Some(corpus) = next.take() else { break };
        next = corpus.previous()?;
        table.push(&corpus.revision(next.as_ref()))?;
        table.flush()?;
    }
    let next = next.map(|corpus| corpus.digest());
    table.finish(&serde_json::json!({ "root": root, "next_root": next }))?;
    if let Some(next) = next {
        stderr::note(format_args!("Stopped at the limit. To go on: --root {next}"));
    }
    Ok(Exit::Success)
}

pub(super) fn rollback(args: &RollbackArgs) -> Result<Exit> {
    let store = args.store.open()?;
    let outcome = roll_back(&store, args.root.clone(), now()?);
    let outcome = outcome.map_err(|error| error.context(&store))?;
    let RolledBack { root, root_seq, changed, target_seq, withdrawn, taken_out, .. } = outcome;
    if changed {
        let withdrawn = count(withdrawn as u64, "pack");
        stderr::note(format_args!(
            "Restored the packs of root {target_seq}; {withdrawn} withdrawn."
        ));
        stderr::note(format_args!("Root {root_seq} is live: {root}"));
    } else {
        stderr::note(format_args!(
            "Root {root_seq} has the packs of root {target_seq} already, and stays live: {root}"
        ));
    }
    taken_out.iter().for_each(explain_recovery);
    Ok(Exit::Success)
}

/// Says how what a rollback has taken out can be had again.
fn explain_recovery(taken_out: &TakenOut) {
    let TakenOut { source, days, recovery, .. } = taken_out;
    let lost = format!("{source} lost data of {}", Day::display_runs(days));
    let publisher = source.as_str().parse::<Publisher>().ok();
    let undo = "only another rollback brings it back";
    match (recovery, publisher) {
        (_, Some(publisher)) if publisher.is_snapshot() => stderr::warn(format_args!(
            "{lost}, which cannot be fetched again as it was: it publishes no past versions, so {undo}"
        )),
        (Recovery::Gone, _) => stderr::warn(format_args!(
            "{lost}, which cannot be fetched again: its publisher has dropped it, so {undo}"
        )),
        (Recovery::NextFetch, _) => stderr::note(format_args!(
            "{lost}. The next fetch reads it again, except for days that were fetched with --from."
        )),
        (_, Some(_)) => stderr::warn(format_args!(
            "{lost}. To have it again, run `dpk fetch --source {source} --from DAY --to DAY`."
        )),
        (_, None) => stderr::warn(format_args!(
            "{lost}, which no fetch brings back. To have it again, ingest or pull it."
        )),
    }
}

/// How a root is printed in the log.
struct Revisions;

impl View for Revisions {
    type Row = Revision;

    fn columns(&self) -> &[&str] {
        &["root_seq", "created", "root", "as_of", "packs", "added", "removed", "withdrawn"]
    }

    fn write_text(&self, revision: &Revision, out: &mut impl Write) -> io::Result<()> {
        let Revision { root_seq, created, root, added, removed, withdrawn, .. } = revision;
        let packs = count(revision.packs as u64, "pack");
        let added = added.len();
        let removed = removed.len();
        write!(out, "{root_seq}  {created}  {root}  {packs} (+{added} -{removed})")?;
        if !withdrawn.is_empty() {
            write!(out, ", {} withdrawn", withdrawn.len())?;
        }
        writeln!(out)
    }

    fn json(&self, revision: &Revision) -> impl serde::Serialize {
        revision
    }

    fn with_cells<T>(&self, revision: &Revision, take: impl FnOnce(&[&dyn Display]) -> T) -> T {
        let Revision { root_seq, created, root, packs, .. } = revision;
        let as_of = spaced(revision.as_of);
        let added = spaced(&revision.added);
        let removed = spaced(&revision.removed);
        let withdrawn = spaced(&revision.withdrawn);
        take(&[root_seq, created, root, &as_of, packs, &added, &removed, &withdrawn])
    }
}
