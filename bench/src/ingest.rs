//! Times the way from a gzipped list to something sorted on disk, as whole processes.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::args::Args;
use crate::chart::Panel;
use crate::measure::{Cost, Runs, SECONDS, race};
use crate::process::{dpk_command, time_process};
use crate::table::print_table;

/// This reverses the labels, drops repeats and sorts. It checks no name and verifies nothing.
const DUCKDB_QUERY: &str = "COPY (
    SELECT DISTINCT array_to_string(list_reverse(string_split(lower(name), '.')), '.') AS key
    FROM read_csv(getenv('LIST'), columns = {'name': 'VARCHAR'}, header = false, delim = '\t',
        quote = '', escape = '', auto_detect = false, ignore_errors = true)
    ORDER BY key
) TO 'names.parquet' (FORMAT parquet, COMPRESSION zstd)";

const SORT_SCRIPT: &str = r#"gzip -dc "$LIST" | LC_ALL=C sort -u | gzip > names.gz"#;

pub fn run(args: &Args) -> Result<Panel> {
    let folder = tempfile::tempdir()?;
    let list = args.list.canonicalize()?;
    let store = folder.path().join("corpus");
    let time_peer = |program: &str, script: &str| {
        let mut command = Command::new(program);
        command.args(["-c", script]).env("LIST", &list).current_dir(&folder);
        time_process(&command)
    };

    let mut with_dpk = || time_ingest(args, &store, &list, &[]);
    let mut with_duckdb = || time_peer("duckdb", DUCKDB_QUERY);
    let mut with_sort = || time_peer("sh", SORT_SCRIPT);
    let [dpk, duckdb, sort] = race(args.rounds, [&mut with_dpk, &mut with_duckdb, &mut with_sort])?;

    let row = |name: &str, runs: &Runs| {
        [
            name.into(),
            runs.spread(SECONDS),
            runs.ratio_to(&dpk),
            runs.cpu_time(),
            runs.peak_memory(),
        ]
    };
    print_table(
        ["Ingest", "Time", "Against dpk", "CPU time", "Peak memory"],
        [
            row("`dpk ingest`", &dpk),
            row("DuckDB to zstd Parquet", &duckdb),
            row("`gzip -dc`, `sort -u`, `gzip`", &sort),
        ],
    );
    let parquet_bytes = folder.path().join("names.parquet").metadata()?.len();
    println!("\nThe Parquet file has {parquet_bytes} bytes.");

    let contenders = [("dpk", &dpk), ("DuckDB", &duckdb), ("gzip and sort", &sort)];
    Ok(Panel::new("From a gzipped list to sorted on disk", SECONDS, &contenders))
}

/// Ingests `list` into a new `store`. It uses a publisher's id, so that the raw file is stored too.
pub fn time_ingest(args: &Args, store: &Path, list: &Path, flags: &[&str]) -> Result<Cost> {
    if store.exists() {
        fs::remove_dir_all(store)?;
    }
    let mut command = dpk_command(args, &store.with_extension("home"));
    command.args(["ingest", "--source", "thc-ct", "--date", "2026-10-26"]).args(flags);
    command.arg("--store").arg(store).arg(list);
    time_process(&command)
}
