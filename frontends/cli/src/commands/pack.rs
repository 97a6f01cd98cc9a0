//! `dpk pack cat` and `dpk pack verify`.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use dpk::manifest::{self, Manifest};
use dpk::{KeyRange, Result};
use dpk_reader::Options;
use dpk_reader::blocking::wait;
use dpk_reader::encode::View;
use dpk_reader::pack::{LocalPack, Pack};
use dpk_reader::verify::{Check, Report, Verifier};
use serde::Serialize;
use serde_json::json;

use crate::args::ThreadArgs;
use crate::output::{self, Envelope, Format, FormatArgs, Stdout, Table};
use crate::{Exit, input, stderr};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Print each record as a line of JSON
    Cat {
        /// A folder with the files idx, part.000, ...
        folder: PathBuf,
    },
    /// Run every check that the files allow
    Verify(VerifyArgs),
}

#[derive(Debug, clap::Args)]
pub(crate) struct VerifyArgs {
    /// A folder with the files idx, part.000, ..., and any time.idx, time.part.000, ...
    folder: PathBuf,
    /// The pack's OCI manifest, to check its counts and identity against
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// The Public Suffix List that it was built with, to check its names against
    #[arg(long, value_name = "FILE")]
    psl: Option<PathBuf>,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    output: FormatArgs,
}

impl Command {
    pub(super) fn run(self) -> Result<Exit> {
        match self {
            Self::Cat { folder } => cat(&folder),
            Self::Verify(args) => verify(&args),
        }
    }
}

fn cat(folder: &Path) -> Result<Exit> {
    let pack = wait(Pack::open(LocalPack::from_folder(folder)?, Options::new()))?;
    let mut out = Stdout::for_rows().buffered();
    wait(pack.scan(KeyRange::all()).try_for_each(|row| output::json_line(&mut out, &row)))?;
    out.flush().map_err(output::failed)?;
    Ok(Exit::Success)
}

fn verify(args: &VerifyArgs) -> Result<Exit> {
    let manifest = args.manifest.as_deref().map(read_manifest).transpose()?;
    let suffix_list = args.psl.as_deref().map(input::read_suffix_list).transpose()?;
    let pack = LocalPack::from_folder(&args.folder)?;
    let time_copy = LocalPack::time_copy_from_folder(&args.folder)?;

    let bar = stderr::progress_bar();
    let progress = stderr::shown_on(&bar);
    let mut verifier = Verifier::new().threads(args.threads.count()).on_progress(&progress);
    if let Some(manifest) = &manifest {
        verifier = verifier.manifest(manifest);
    }
    if let Some(list) = &suffix_list {
        verifier = verifier.suffix_list(list);
    }
    let report = wait(verifier.verify(pack, time_copy))?;
    bar.finish_and_clear();

    let mut out = Stdout::for_report();
    match args.output.format {
        Format::Txt => out.line(&report)?,
        Format::Json => output::json_line(&mut out, &Envelope { data: &report, meta: json!({}) })?,
        Format::Ndjson => output::json_line(&mut out, &report)?,
        Format::Csv => print_checks(&report, out)?,
    }
    report.ensure_sound().map(|()| Exit::Success)
}

fn print_checks(report: &Report, out: Stdout) -> Result<()> {
    let mut table = Table::new(Checks(report), Format::Csv, out);
    for check in Check::ALL {
        table.push(check)?;
    }
    table.flush()
}

/// Shows how each check of a report came out.
struct Checks<'a>(&'a Report);

impl View for Checks<'_> {
    type Row = Check;

    fn columns(&self) -> &[&str] {
        &["check", "outcome", "failures"]
    }

    fn with_cells<T>(&self, check: &Check, take: impl FnOnce(&[&dyn Display]) -> T) -> T {
        let failures = self.0.failures().filter(|(failed, _)| failed == check);
        let failures = Vec::from_iter(failures.map(|(_, error)| error.to_string()));
        take(&[check, &self.0.outcome(*check), &failures.join("\n")])
    }

    fn json(&self, check: &Check) -> impl Serialize {
        json!({ "check": check, "outcome": self.0.outcome(*check).to_string() })
    }

    fn write_text(&self, check: &Check, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{check}: {}", self.0.outcome(*check))
    }
}

fn read_manifest(path: &Path) -> Result<Manifest> {
    Manifest::parse(&input::read_file(path, manifest::MAX_BYTES)?).map_err(input::at(path))
}
