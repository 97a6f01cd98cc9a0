//! Measures the npm package beside plain JavaScript, in the oldest Node.js that it supports.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use dpk_reader::FolderStore;
use dpk_writer::Compression;

use crate::args::Args;
use crate::measure::{Cost, SECONDS, race};
use crate::subjects;
use crate::table::print_table;

pub fn run(args: &Args) -> Result<()> {
    let app = PathBuf::from(env::var_os("DPK_JS_APP").context("scripts/bench sets DPK_JS_APP")?);
    let node = env::var_os("DPK_NODE").context("scripts/bench sets DPK_NODE")?;
    print_sizes(&node, &app)?;
    let script = app.join("scan.mjs");
    fs::write(&script, include_str!("../scan.js"))?;

    let folder = tempfile::tempdir()?;
    let total_len = write_subjects(&args.list, folder.path())?;
    let scan = |way: &str| {
        let output = Command::new(&node).arg(&script).arg(way).arg(folder.path()).output()?;
        ensure!(output.status.success(), "{way}: {}", String::from_utf8_lossy(&output.stderr));
        let (found_len, seconds): (usize, f64) = serde_json::from_slice(&output.stdout)?;
        ensure!(found_len == total_len, "{way} read {found_len} bytes of names, not {total_len}");
        Ok(Cost::from_seconds(seconds))
    };
    let [batches, rows, plain, on_bytes] = race(
        args.rounds,
        [&mut || scan("nameBatches"), &mut || scan("rows"), &mut || scan("plain"), &mut || {
            scan("plainOnBytes")
        }],
    )?;

    let contenders = [
        ("`nameBatches()`", &batches),
        ("`for await` over whole rows", &rows),
        ("Plain JavaScript with `node:zlib`", &plain),
        ("The same, tuned to turn labels around as bytes", &on_bytes),
    ];
    let lines =
        contenders.map(|(name, runs)| [name.into(), runs.spread(SECONDS), runs.ratio_to(&batches)]);
    print_table(["Every name in Node", "Time", "To the first"], lines);
    Ok(())
}

/// Writes the names of `list` as a corpus and as loose blocks, and returns their total length.
fn write_subjects(list: &Path, folder: &Path) -> Result<usize> {
    let keys = subjects::keys(list)?;
    let names = subjects::names(list)?.into_iter().map(String::from);
    subjects::ingest(&FolderStore::new(folder.join("corpus")), "2026-10-26".parse()?, names)?;

    fs::create_dir(folder.join("blocks"))?;
    let pack = subjects::pack(&keys, Compression::default())?;
    for (number, block) in subjects::blocks(&pack)?.iter().enumerate() {
        fs::write(folder.join(format!("blocks/{number:06}")), &block.compressed)?;
    }
    Ok(keys.iter().map(Vec::len).sum())
}

fn print_sizes(node: &OsStr, app: &Path) -> Result<()> {
    let output = Command::new(node).arg(app.join("size.js")).output()?;
    ensure!(output.status.success(), "size.js: {}", String::from_utf8_lossy(&output.stderr));
    let [reader, hunt]: [usize; 2] = serde_json::from_slice(&output.stdout)?;
    let sizes = [("`dpk`", reader), ("`dpk/hunt`", hunt)];
    let rows = sizes.map(|(name, bytes)| [name.into(), format!("{} KiB", bytes >> 10)]);
    print_table(["Entry point", "Gzipped"], rows);
    Ok(())
}
