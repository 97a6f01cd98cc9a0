//! A week of seven days, as whole processes.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use dpk::{Dataset, Day, Name};
use dpk_reader::FolderStore;
use dpk_reader::blocking::Corpus;
use dpk_writer::{Compaction, Mirror};

use crate::chart::Race;
use crate::measure::{self, Cost, Runs, process, race, table};
use crate::{Args, subjects};

const MONDAY: i64 = 291;

const TO_PARQUET: &str = "COPY (
    SELECT key, 1::UTINYINT AS flags, 1::UBIGINT AS sources, day AS first, day AS last
    FROM read_csv('day.csv', columns = {'key': 'VARCHAR', 'day': 'UINTEGER'}, header = false)
) TO 'day.parquet' (FORMAT parquet, COMPRESSION zstd)";

/// It checks nothing.
const DUCKDB_MERGE: &str = "COPY (
    SELECT key, bit_or(flags) AS flags, bit_or(sources) AS sources, min(first) AS first, max(last) AS last
    FROM 'day-*.parquet' GROUP BY key ORDER BY key
) TO 'week.parquet' (FORMAT parquet, COMPRESSION zstd)";

pub fn run(args: &Args) -> Result<Race> {
    let folder = tempfile::tempdir()?;
    let names = subjects::names(&args.list)?;
    let folder = folder.path();
    let duckdb =
        |script: &str| process(Command::new("duckdb").args(["-c", script]).current_dir(folder));
    for day in days() {
        let mut csv = BufWriter::new(File::create(folder.join("day.csv"))?);
        for name in share(day, names.iter()) {
            csv.write_all(&name.key())?;
            writeln!(csv, ",{}", day.number())?;
        }
        csv.flush()?;
        duckdb(TO_PARQUET)?;
        fs::rename(folder.join("day.parquet"), folder.join(format!("day-{day}.parquet")))?;
    }

    let once = seven_days(&folder.join("once"), &names, 1)?;
    let [dpk, duckdb] =
        race(args.rounds, [&mut || week(args, &once, folder), &mut || duckdb(DUCKDB_MERGE)])?;
    let tenfold = seven_days(&folder.join("tenfold"), &names, 10)?;
    let [large] = race(args.rounds.min(3), [&mut || week(args, &tenfold, folder)])?;

    let row = |name: &str, runs: &Runs, days: &Corpus<FolderStore>| {
        let records = days.snapshot().root().counts(Dataset::Names).records();
        let Cost { seconds, cpu_seconds, .. } = runs.median();
        [
            format!("{name}, {:.1} million records", records as f64 / 1e6),
            runs.spread(1.0, "s"),
            runs.times(&dpk),
            format!("{:.1} million", records as f64 / 1e6 / seconds),
            format!("{cpu_seconds:.2} s"),
            format!("{:.0} MiB", runs.peak_mib()),
        ]
    };
    table(
        ["Merge", "Time", "Against the first", "Records a second", "CPU time", "Peak memory"],
        [
            row("`dpk compact`", &dpk, &once),
            row("DuckDB", &duckdb, &once),
            row("`dpk compact`", &large, &tenfold),
        ],
    );
    let times = vec![("dpk", dpk.time(1.0)), ("DuckDB", duckdb.time(1.0))];
    Ok(Race { title: "Merging seven days", unit: "s", times })
}

fn days() -> impl Iterator<Item = Day> {
    (MONDAY..MONDAY + 7).filter_map(Day::from_number)
}

/// A random 40% of `names`, the same for a day each time.
fn share<T>(day: Day, names: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let mut random = fastrand::Rng::with_seed(day.number() as u64);
    names.filter(move |_| random.u8(..10) < 4)
}

/// A corpus of seven day packs, whose week has not ended.
fn seven_days(path: &Path, names: &[Name], copies: usize) -> Result<Corpus<FolderStore>> {
    let store = FolderStore::new(path);
    for day in days() {
        subjects::ingest(&store, day, share(day, subjects::multiplied(names, copies)))?;
        Compaction::new().now(day.start()).new_names(false).dumps(false).run(&store)?;
    }
    Ok(Corpus::open(store)?)
}

/// Times the compaction of a fresh copy of `days`, once their week has ended.
fn week(args: &Args, days: &Corpus<FolderStore>, folder: &Path) -> Result<Cost> {
    let copy = tempfile::tempdir_in(folder)?;
    let store = FolderStore::new(copy.path().join("corpus"));
    Mirror::new().copy(days.as_async(), &store)?;
    let mut command = measure::dpk(args, copy.path());
    command.env("DPK_NOW", "2026-10-26").args([
        "compact",
        "--no-new-names",
        "--no-dumps",
        "--store",
    ]);
    let cost = process(command.arg(store.path()))?;
    ensure!(Corpus::open(store)?.snapshot().root().counts(Dataset::Names).packs() == 1);
    Ok(cost)
}
