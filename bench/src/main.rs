//! Benchmarks of dpk beside its peers, on one list of names. They print Markdown tables, and
//! `scripts/bench` runs them.

mod args;
mod chart;
mod counting;
mod directory;
mod feed;
mod hunt;
mod ingest;
mod js;
mod line;
mod look_alikes;
mod measure;
mod merge;
mod network;
mod pairs;
mod process;
mod public_shape;
mod published;
mod python;
mod read;
mod scale;
mod search;
mod serve;
mod stream;
mod subjects;
mod table;
mod week;
mod worker;
mod years;

use anyhow::{Context, Result};
use clap::Parser;

use crate::args::{Args, Benchmark};

fn main() -> Result<()> {
    if let Some(command) = process::command_to_launch() {
        return process::launch(command);
    }
    let args = Args::parse();
    let mut panels = Vec::new();
    if args.wants(Benchmark::Ingest) {
        panels.push(ingest::run(&args)?);
    }
    if args.wants(Benchmark::Scale) {
        scale::run(&args)?;
    }
    if args.wants(Benchmark::Read) {
        panels.extend(read::run(&args)?);
    }
    if args.wants(Benchmark::Network) {
        network::run(&args)?;
    }
    if args.wants(Benchmark::Merge) {
        merge::run(&args)?;
    }
    if args.wants(Benchmark::Week) {
        panels.push(week::run(&args)?);
    }
    if let Some(file) = &args.chart {
        std::fs::write(file, chart::draw(&panels))?;
    }
    if args.wants(Benchmark::Years) {
        years::run(&args)?;
    }
    if args.wants(Benchmark::Feed) {
        feed::run(&args)?;
    }
    if args.wants(Benchmark::Pairs) {
        pairs::run(&args)?;
    }
    if args.wants(Benchmark::Hunt) {
        hunt::run(&args, args.days.as_deref().context("hunt needs --days")?)?;
    }
    if args.wants(Benchmark::Search) {
        search::run(&args)?;
    }
    if args.wants(Benchmark::LookAlikes) {
        look_alikes::run(args.days.as_deref().context("look-alikes needs --days")?)?;
    }
    if args.wants(Benchmark::Serve) {
        serve::run(&args)?;
    }
    if args.wants(Benchmark::Worker) {
        worker::run(&args)?;
    }
    if args.wants(Benchmark::Stream) {
        stream::run(&args)?;
    }
    if args.wants(Benchmark::Directory) {
        directory::run(&args)?;
    }
    if args.wants(Benchmark::Python) {
        python::run(&args)?;
    }
    if args.wants(Benchmark::Js) {
        js::run(&args)?;
    }
    Ok(())
}
