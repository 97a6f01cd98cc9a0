//! Measures what queries cost against a registry that takes 50 ms over each request.

use std::fs;
use std::hint::black_box;
use std::path::Path;

use anyhow::{Result, ensure};
use dpk::store::{Package, Store};
use dpk::{KeyRange, Name};
use dpk_reader::Options;
use dpk_reader::blocking::wait;
use dpk_reader::pack::{LocalPack, Pack, PackSource, StoredPack};

use crate::args::Args;
use crate::measure::{MILLISECONDS, Runs, SECONDS, race, time_call};
use crate::process::{dpk_command, time_process};
use crate::published::{LATENCY, Published, Traffic, overlapping_days};
use crate::subjects;
use crate::table::print_table;

const SMALL_DOMAIN: &str = "pfsense.org";
const LOOKUPS: usize = 500;

/// Whether a command finds the cache as the last one left it.
#[derive(Clone, Copy, PartialEq)]
enum CacheState {
    Cold,
    Warm,
}

/// The runs of one command, and the traffic of the last of them.
struct Measured {
    runs: Runs,
    traffic: Traffic,
}

pub fn run(args: &Args) -> Result<()> {
    let names = subjects::names(&args.list)?;
    for packs in [60, 300] {
        let published = Published::new(overlapping_days(&names, packs))?;
        measure_queries(args, &published, &names)?;
    }
    let one_pack = Published::new([names.iter().map(Name::as_str)])?;
    measure_whole_scan(args.rounds, &one_pack, names.len())
}

fn measure_queries(args: &Args, published: &Published, names: &[Name]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let home = folder.path().join("home");
    let measure = |subcommand, arguments: &[&str], cache| {
        measure_command(args, published, &home, subcommand, arguments, cache)
    };
    let cold = measure("subdomains", &[SMALL_DOMAIN], CacheState::Cold)?;
    let warm = measure("subdomains", &[SMALL_DOMAIN], CacheState::Warm)?;

    let mut random = fastrand::Rng::with_seed(1);
    let mut lookup_arguments = vec!["--"];
    for _ in 0..LOOKUPS {
        lookup_arguments.push(names[random.usize(..names.len())].as_str());
    }
    let lookups = measure("name", &lookup_arguments, CacheState::Cold)?;

    let snapshot = published.local.snapshot();
    let packs_of_names = published.entries().len();
    let all_packs = snapshot.root().all_entries().count();
    let root_kb = snapshot.layers()[0].len() / 1000;
    let title = format!("{packs_of_names} of {all_packs} packs, a root of {root_kb} KB");
    print_table(
        [&title, "Time", "In round trips", "Requests", "Fetched", "Peak memory"],
        [
            cold.row(&format!("`dpk subdomains {SMALL_DOMAIN}`, cold")),
            warm.row("The same again"),
            lookups.row(&format!("`dpk name` with {LOOKUPS} names, cold")),
        ],
    );

    let Traffic { most_pages, most_blocks, .. } = cold.traffic;
    println!("\nThe list read at most {most_pages} pages and {most_blocks} blocks of a pack.");
    let Traffic { blocks, repeated_blocks, .. } = lookups.traffic;
    println!("The lookups read {blocks} blocks, {repeated_blocks} of them twice.");
    ensure!(most_pages <= 1);
    ensure!(most_blocks <= 2);
    ensure!(repeated_blocks == 0);
    ensure!(warm.traffic.requests == 1);
    Ok(())
}

fn measure_command(
    args: &Args,
    published: &Published,
    home: &Path,
    subcommand: &str,
    arguments: &[&str],
    cache: CacheState,
) -> Result<Measured> {
    let mut command = dpk_command(args, home);
    command.args([subcommand, "--store", &published.registry.address()]).args(arguments);
    let mut traffic = Traffic::default();
    let mut run_once = || {
        if cache == CacheState::Cold && home.exists() {
            fs::remove_dir_all(home)?;
        }
        let cost = time_process(&command)?;
        traffic = published.take_traffic();
        Ok(cost)
    };
    let [runs] = race(args.rounds, [&mut run_once])?;
    Ok(Measured { runs, traffic })
}

impl Measured {
    fn row(&self, name: &str) -> [String; 6] {
        let round_trips = self.runs.median().seconds / LATENCY.as_secs_f64();
        [
            name.into(),
            self.runs.spread(SECONDS),
            format!("{round_trips:.1}"),
            self.traffic.requests.to_string(),
            format!("{:.1} MB", self.traffic.bytes as f64 / 1e6),
            self.runs.peak_memory(),
        ]
    }
}

/// Compares a scan of a whole pack by range requests with downloading the pack first.
fn measure_whole_scan(rounds: u8, published: &Published, row_count: usize) -> Result<()> {
    let entry = &published.entries()[0];
    let index = published.local_index(entry)?;
    let part = entry.layers().parts()[0];

    let download_and_scan = || {
        let bytes = wait(published.new_client()?.read(Package::Obs, part, 0..part.size()))?;
        let source = LocalPack::from_bytes(index.clone(), [bytes]);
        count_rows(&wait(Pack::open(source, Options::new()))?)
    };
    let open_remote = || {
        let source = StoredPack::of_entry(published.new_client()?, entry);
        anyhow::Ok(wait(Pack::open(source, Options::new()))?)
    };
    let mut scan_open_pack = || {
        let pack = open_remote()?;
        time_call(row_count, || count_rows(&pack))
    };
    let mut scan_download = || time_call(row_count, download_and_scan);
    let mut open_and_scan = || time_call(row_count, || count_rows(&open_remote()?));
    let [by_range, downloaded, with_index] =
        race(rounds, [&mut scan_open_pack, &mut scan_download, &mut open_and_scan])?;

    let title = format!("Scan of a pack of {} MB", entry.bytes() / 1_000_000);
    let row = |name: &str, runs: &Runs| {
        [name.into(), runs.spread(MILLISECONDS), runs.ratio_to(&downloaded)]
    };
    print_table(
        [&title, "Time", "Against the download"],
        [
            row("Downloaded in one request, then scanned", &downloaded),
            row("By range", &by_range),
            row("By range, with the index fetched first", &with_index),
        ],
    );
    Ok(())
}

fn count_rows(pack: &Pack<impl PackSource>) -> Result<usize> {
    let mut rows = 0;
    wait(pack.scan(KeyRange::all()).try_for_each(|row| {
        rows += usize::from(!black_box(row.key()).is_empty());
        anyhow::Ok(())
    }))?;
    Ok(rows)
}
