//! dpk beside its peers on one list of names. It prints Markdown tables; `scripts/bench` runs it.

mod chart;
mod counting;
mod directory;
mod feed;
mod hunt;
mod ingest;
mod measure;
mod merge;
mod network;
mod pairs;
mod published;
mod read;
mod scale;
mod serve;
mod stream;
mod subjects;
mod worker;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

#[derive(Parser)]
struct Args {
    /// The dpk binary to time
    #[arg(long)]
    dpk: PathBuf,
    /// How often each contender runs, in turn with the others
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// For hunt: a folder of lists of new domains, each with its day in its name
    #[arg(long)]
    days: Option<PathBuf>,
    /// Draw the races of ingest, read and merge into this SVG file
    #[arg(long)]
    chart: Option<PathBuf>,
    /// A gzipped list with one name a line
    list: PathBuf,
    /// The benchmarks to run [default: all]
    only: Vec<Benchmark>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Benchmark {
    Ingest,
    Scale,
    Read,
    Network,
    Merge,
    Feed,
    Pairs,
    Hunt,
    Serve,
    Worker,
    Stream,
    Directory,
}

fn main() -> Result<()> {
    if let Some(command) = measure::launched_command() {
        return measure::report_on(command);
    }
    let args = Args::parse();
    let wanted = |benchmark| args.only.is_empty() || args.only.contains(&benchmark);
    let mut races = Vec::new();
    if wanted(Benchmark::Ingest) {
        races.push(ingest::run(&args)?);
    }
    if wanted(Benchmark::Scale) {
        scale::run(&args)?;
    }
    if wanted(Benchmark::Read) {
        races.extend(read::run(&args)?);
    }
    if wanted(Benchmark::Network) {
        network::run(&args)?;
    }
    if wanted(Benchmark::Merge) {
        races.push(merge::run(&args)?);
    }
    if let Some(file) = &args.chart {
        std::fs::write(file, chart::draw(&races))?;
    }
    if wanted(Benchmark::Feed) {
        feed::run(&args)?;
    }
    if wanted(Benchmark::Pairs) {
        pairs::run(&args)?;
    }
    if wanted(Benchmark::Hunt) {
        hunt::run(&args, args.days.as_deref().context("hunt needs --days")?)?;
    }
    if wanted(Benchmark::Serve) {
        serve::run(&args)?;
    }
    if wanted(Benchmark::Worker) {
        worker::run(&args)?;
    }
    if wanted(Benchmark::Stream) {
        stream::run(&args)?;
    }
    if wanted(Benchmark::Directory) {
        directory::run(&args)?;
    }
    Ok(())
}
