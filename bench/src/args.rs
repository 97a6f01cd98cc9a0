//! The command line.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

#[derive(Parser)]
pub struct Args {
    /// The dpk binary to time
    #[arg(long)]
    pub dpk: PathBuf,
    /// How often each contender runs, in turn with the others
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u8).range(1..))]
    pub rounds: u8,
    /// For hunt and look-alikes: a folder of lists of new domains, each with its day in its name
    #[arg(long)]
    pub days: Option<PathBuf>,
    /// Draw the races of ingest, read and week into this SVG file
    #[arg(long)]
    pub chart: Option<PathBuf>,
    /// A gzipped list with one name a line
    pub list: PathBuf,
    /// The benchmarks to run [default: all]
    only: Vec<Benchmark>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Benchmark {
    Ingest,
    Scale,
    Read,
    Network,
    Merge,
    Week,
    Years,
    Feed,
    Pairs,
    Hunt,
    Search,
    LookAlikes,
    Serve,
    Worker,
    Stream,
    Directory,
    Python,
    Js,
}

impl Args {
    pub fn wants(&self, benchmark: Benchmark) -> bool {
        self.only.is_empty() || self.only.contains(&benchmark)
    }
}
