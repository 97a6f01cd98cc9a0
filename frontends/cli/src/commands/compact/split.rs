//! `dpk compact` on many machines: `--split`, `--range` and `--assemble`.

use std::fs;
use std::path::Path;

use dpk::{Error, ErrorKind, Result};
use dpk_writer::{Compaction, Split};
use serde_json::{Value, json};

use crate::input;
use crate::output::Stdout;
use crate::stderr::{count, note};
use crate::store::Direct;

const MAX_PLAN_BYTES: usize = 1 << 20;

/// Cuts the compaction into ranges, writes their plan to `path`, and prints a matrix of jobs for them.
pub(super) fn write_plan(
    compaction: &Compaction<'_>,
    store: &Direct,
    range_bytes: u64,
    path: &Path,
) -> Result<()> {
    if path.as_os_str() == "-" {
        let cause = "--split needs a file, since stdout takes the matrix";
        return Err(Error::new(ErrorKind::InvalidArgument, cause));
    }
    let split = compaction.split(store, range_bytes).map_err(|error| error.context(store))?;
    let json = serde_json::to_vec_pretty(&split).map_err(std::io::Error::from)?;
    fs::write(path, json).map_err(input::at(path))?;
    note(format_args!("The plan has {}.", count(split.ranges() as u64, "range")));
    Stdout::for_report().line(actions_matrix(&split))?;
    Ok(())
}

/// A matrix for GitHub Actions with one job for each range, which is told its number and its pack.
fn actions_matrix(split: &Split) -> Value {
    let jobs: Vec<Value> = split
        .range_packs()
        .enumerate()
        .map(|(range, pack)| json!({ "range": range, "pack": pack }))
        .collect();
    json!({ "include": jobs })
}

/// Reads a plan that [`write_plan`] wrote.
pub(super) fn read_plan(path: &Path) -> Result<Split> {
    let json = input::read_file(path, MAX_PLAN_BYTES)?;
    serde_json::from_slice(&json).map_err(|error| {
        let cause = format_args!("it is no plan from `dpk compact --split`: {error}");
        Error::new(ErrorKind::InvalidInput, cause).context(input::name_of(path))
    })
}

/// Builds one range of `split` into `scratch`.
pub(super) fn run_range(
    compaction: &Compaction<'_>,
    store: &Direct,
    split: &Split,
    range: usize,
    scratch: &Direct,
) -> Result<()> {
    let records = compaction.run_range(store, split, range, scratch)?;
    note(format_args!("Range {range} is in {scratch}: {}.", count(records, "record")));
    Ok(())
}
