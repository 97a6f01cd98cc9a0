//! Ten times the names, in the same memory.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use dpk::Dataset;
use dpk_reader::FolderStore;
use dpk_reader::blocking::Corpus;
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::measure::{self, Runs, process, race, table};
use crate::subjects::ENDINGS;
use crate::{Args, ingest};

const CAP: &[&str] = &["--memory", "512MiB"];

pub fn run(args: &Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [large_list, small, large] =
        ["list.gz", "small", "large"].map(|name| folder.path().join(name));
    multiply(&args.list, &large_list)?;
    let [once, tenfold] = race(
        args.rounds.min(5),
        [&mut || ingest::dpk(args, &small, &args.list, CAP), &mut || {
            ingest::dpk(args, &large, &large_list, CAP)
        }],
    )?;
    let row = |store: &Path, runs: &Runs| -> Result<_> {
        let corpus = Corpus::open(FolderStore::new(store))?;
        let names = corpus.snapshot().root().counts(Dataset::Names).records();
        Ok([
            names.to_string(),
            runs.spread(1.0, "s"),
            runs.times(&once),
            format!("{:.0} MiB", runs.peak_mib()),
        ])
    };
    table(
        ["Names, with `--memory 512MiB`", "Time", "Against the first", "Peak memory"],
        [row(&small, &once)?, row(&large, &tenfold)?],
    );

    let query = |under: &str| -> Result<_> {
        let corpus = Corpus::open(FolderStore::new(&large))?;
        let mut rows = corpus.names_under(&under.parse()?).rows()?;
        let rows = rows.try_fold(0, |count: u64, row| row.map(|_| count + 1))?;
        let mut command = measure::dpk(args, &folder.path().join("home"));
        command.args(["names", "--under", under, "--store"]).arg(&large);
        let [runs] = race(args.rounds, [&mut || process(&mut command)])?;
        Ok([
            format!("`{under}`"),
            rows.to_string(),
            runs.spread(1e3, "ms"),
            format!("{:.0} MiB", runs.peak_mib()),
        ])
    };
    table(
        ["`dpk names --under`", "Rows", "Time", "Peak memory"],
        [query("eff.org")?, query("org")?, query("com")?],
    );
    Ok(())
}

fn multiply(list: &Path, to: &Path) -> Result<()> {
    let mut out = BufWriter::new(GzEncoder::new(File::create(to)?, Compression::default()));
    for pass in 0..ENDINGS.len() {
        let lines = BufReader::new(MultiGzDecoder::new(File::open(list)?)).split(b'\n');
        // Every pass has every ending, so that no stretch of the file is nearly sorted.
        for (line, ending) in lines.zip(ENDINGS.iter().cycle().skip(pass)) {
            out.write_all(&line?)?;
            writeln!(out, "{ending}")?;
        }
    }
    out.into_inner().map_err(|error| error.into_error())?.finish()?;
    Ok(())
}
