//! Times an ingest of ten times the names in the same memory, and queries of the result.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use dpk_reader::FolderStore;
use dpk_reader::blocking::Corpus;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::args::Args;
use crate::ingest::time_ingest;
use crate::measure::{MILLISECONDS, Runs, SECONDS, race};
use crate::process::{dpk_command, time_process};
use crate::subjects::{self, ENDINGS};
use crate::table::print_table;

const MEMORY_CAP: &[&str] = &["--memory", "512MiB"];

pub fn run(args: &Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let large_list = folder.path().join("list.gz");
    write_tenfold(&args.list, &large_list)?;

    let small_store = folder.path().join("small");
    let large_store = folder.path().join("large");
    let mut ingest_small = || time_ingest(args, &small_store, &args.list, MEMORY_CAP);
    let mut ingest_large = || time_ingest(args, &large_store, &large_list, MEMORY_CAP);
    let [small, large] = race(args.rounds.min(5), [&mut ingest_small, &mut ingest_large])?;
    let row = |names: u64, runs: &Runs| {
        [names.to_string(), runs.spread(SECONDS), runs.ratio_to(&small), runs.peak_memory()]
    };
    print_table(
        ["Names, with `--memory 512MiB`", "Time", "Against the first", "Peak memory"],
        [
            row(subjects::stored_names(&small_store)?, &small),
            row(subjects::stored_names(&large_store)?, &large),
        ],
    );

    let home = folder.path().join("home");
    let mut rows = Vec::new();
    for parent in ["eff.org", "org", "com"] {
        rows.push(query_row(args, &home, &large_store, parent)?);
    }
    print_table(["`dpk names --under`", "Rows", "Time", "Peak memory"], rows);
    Ok(())
}

/// Times a listing of the names under `parent`, and returns its row of the table.
fn query_row(args: &Args, home: &Path, store: &Path, parent: &str) -> Result<[String; 4]> {
    let corpus = Corpus::open(FolderStore::new(store))?;
    let mut row_count = 0_u64;
    for row in corpus.names_under(&parent.parse()?).rows()? {
        row?;
        row_count += 1;
    }

    let mut command = dpk_command(args, home);
    command.args(["names", "--under", parent, "--store"]).arg(store);
    let [runs] = race(args.rounds, [&mut || time_process(&command)])?;
    Ok([
        format!("`{parent}`"),
        row_count.to_string(),
        runs.spread(MILLISECONDS),
        runs.peak_memory(),
    ])
}

/// Writes each line of `list` once with each of the ten endings.
fn write_tenfold(list: &Path, destination: &Path) -> Result<()> {
    let mut out =
        BufWriter::new(GzEncoder::new(File::create(destination)?, Compression::default()));
    for pass in 0..ENDINGS.len() {
        // Every pass has every ending, so that no stretch of the file is nearly sorted.
        let endings = ENDINGS.iter().cycle().skip(pass);
        for (line, ending) in subjects::lines(list)?.zip(endings) {
            out.write_all(&line?)?;
            writeln!(out, "{ending}")?;
        }
    }
    out.into_inner().map_err(|error| error.into_error())?.finish()?;
    Ok(())
}
