//! Times the way of every name into polars: through the Python package, and from a finished CSV file.

use std::env;
use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use dpk::Day;
use dpk_writer::{Compaction, FolderStore};

use crate::args::Args;
use crate::measure::{Cost, MILLISECONDS, race};
use crate::process::dpk_command;
use crate::subjects;
use crate::table::print_table;

const SCRIPT: &str = include_str!("../table.py");

pub fn run(args: &Args) -> Result<()> {
    let names = subjects::names(&args.list)?;
    // Names that have the same sightings are cheaper to read. Dealt out over a week, no two neighbours do.
    for (days, title) in
        [(1, "Every name, of one day"), (7, "Every name, each of another day than the last")]
    {
        let folder = tempfile::tempdir()?;
        let store = FolderStore::new(folder.path().join("corpus"));
        for number in 0..days {
            let day = Day::from_number(number as i64).context("no such day")?;
            let share = names.iter().skip(number).step_by(days).map(ToString::to_string);
            subjects::ingest(&store, day, share)?;
        }
        Compaction::new().new_names(false).dumps(false).run(&store)?;
        write_csv(args, folder.path())?;
        race_readers(args, folder.path(), names.len(), title)?;
    }
    Ok(())
}

fn write_csv(args: &Args, folder: &Path) -> Result<()> {
    let mut command = dpk_command(args, folder);
    command.args(["names", "--format", "csv", "--store"]).arg(folder.join("corpus"));
    let status = command.stdout(File::create(folder.join("names.csv"))?).status()?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

fn race_readers(args: &Args, folder: &Path, count: usize, title: &str) -> Result<()> {
    let python = env::var_os("DPK_PYTHON").context("scripts/bench sets DPK_PYTHON")?;
    let read = |way: &str| {
        let output = Command::new(&python).args(["-c", SCRIPT, way]).arg(folder).output()?;
        ensure!(output.status.success(), "{way}: {}", String::from_utf8_lossy(&output.stderr));
        let (rows, seconds, cpu_seconds, peak_mib): (usize, _, _, _) =
            serde_json::from_slice(&output.stdout)?;
        ensure!(rows == count, "{way} read {rows} names, not {count}");
        Ok(Cost { seconds, cpu_seconds, peak_mib })
    };
    let [arrow, csv, csv_with_dates, rows] = race(
        args.rounds,
        [&mut || read("arrow"), &mut || read("csv"), &mut || read("csv-with-dates"), &mut || {
            read("rows")
        }],
    )?;

    let contenders = [
        ("`polars.DataFrame(corpus.all_names())`", &arrow),
        ("`polars.read_csv`, with the days as text", &csv),
        ("`polars.read_csv`, with the days parsed", &csv_with_dates),
        ("`for host in corpus.all_names()`", &rows),
    ];
    let lines = contenders.map(|(name, runs)| {
        let time = runs.spread(MILLISECONDS);
        [name.into(), time, runs.ratio_to(&csv), runs.cpu_time(), runs.peak_memory()]
    });
    print_table([title, "Time", "To the CSV", "CPU time", "Peak memory"], lines);
    Ok(())
}
