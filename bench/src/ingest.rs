//! From a gzipped list to something sorted on disk, as whole processes.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::Args;
use crate::chart::Race;
use crate::measure::{self, Cost, Runs, process, race, table};

/// Reverses the labels, drops repeats and sorts. It checks no name and verifies nothing.
const DUCKDB_QUERY: &str = "COPY (
    SELECT DISTINCT array_to_string(list_reverse(string_split(lower(name), '.')), '.') AS key
    FROM read_csv(getenv('LIST'), columns = {'name': 'VARCHAR'}, header = false, delim = '\t',
        quote = '', escape = '', auto_detect = false, ignore_errors = true)
    ORDER BY key
) TO 'names.parquet' (FORMAT parquet, COMPRESSION zstd)";

const SORT_SCRIPT: &str = r#"gzip -dc "$LIST" | LC_ALL=C sort -u | gzip > names.gz"#;

pub fn run(args: &Args) -> Result<Race> {
    let folder = tempfile::tempdir()?;
    let list = args.list.canonicalize()?;
    let peer = |program: &str, script: &str| {
        process(Command::new(program).args(["-c", script]).env("LIST", &list).current_dir(&folder))
    };
    let store = folder.path().join("corpus");
    let [dpk, duckdb, sort] = race(
        args.rounds,
        [&mut || dpk(args, &store, &list, &[]), &mut || peer("duckdb", DUCKDB_QUERY), &mut || {
            peer("sh", SORT_SCRIPT)
        }],
    )?;

    let row = |name: &str, runs: &Runs| {
        let cpu = runs.median().cpu_seconds;
        let peak = runs.peak_mib();
        [
            name.into(),
            runs.spread(1.0, "s"),
            runs.times(&dpk),
            format!("{cpu:.2} s"),
            format!("{peak:.0} MiB"),
        ]
    };
    table(
        ["Ingest", "Time", "Against dpk", "CPU time", "Peak memory"],
        [
            row("`dpk ingest`", &dpk),
            row("DuckDB to zstd Parquet", &duckdb),
            row("`gzip -dc`, `sort -u`, `gzip`", &sort),
        ],
    );
    println!(
        "\nThe Parquet file has {} bytes.",
        folder.path().join("names.parquet").metadata()?.len()
    );
    let times = [("dpk", dpk), ("DuckDB", duckdb), ("gzip and sort", sort)];
    let times = times.map(|(name, runs)| (name, runs.time(1.0))).into();
    Ok(Race { title: "From a gzipped list to sorted on disk", unit: "s", times })
}

/// Ingests `list` into a new store, under a publisher's id, so that the raw file is stored too.
pub fn dpk(args: &Args, store: &Path, list: &Path, flags: &[&str]) -> Result<Cost> {
    if store.exists() {
        fs::remove_dir_all(store)?;
    }
    let mut command = measure::dpk(args, &store.with_extension("home"));
    command.args(["ingest", "--source", "thc-ct", "--date", "2026-10-26"]).args(flags);
    process(command.arg("--store").arg(store).arg(list))
}
