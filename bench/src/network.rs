//! What queries cost against a registry that takes 50 ms over each request.

use std::fs;
use std::hint::black_box;

use anyhow::{Result, ensure};
use dpk::store::{Package, Store};
use dpk::{KeyRange, Name};
use dpk_reader::Options;
use dpk_reader::blocking::wait;
use dpk_reader::pack::{LocalPack, Pack, PackSource, StoredPack};

use crate::measure::{self, Runs, call, process, race, table};
use crate::published::{LATENCY, Published, Traffic, days};
use crate::{Args, subjects};

const SMALL_DOMAIN: &str = "pfsense.org";
const LOOKUPS: usize = 500;

pub fn run(args: &Args) -> Result<()> {
    let names = subjects::names(&args.list)?;
    for packs in [60, 300] {
        queries(args, &Published::new(days(&names, packs))?, &names)?;
    }
    whole_scan(args.rounds, &Published::new([names.iter().map(Name::as_str)])?, names.len())
}

fn queries(args: &Args, published: &Published, names: &[Name]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let measure = |words: &[&str], is_cold: bool| -> Result<(Runs, Traffic)> {
        let home = folder.path().join("home");
        let mut traffic = Traffic::default();
        let mut run = || {
            if is_cold && home.exists() {
                fs::remove_dir_all(&home)?;
            }
            let mut command = measure::dpk(args, &home);
            command.args([words[0], "--store", &published.registry.address()]);
            let cost = process(command.args(&words[1..]));
            traffic = published.traffic();
            cost
        };
        let [runs] = race(args.rounds, [&mut run])?;
        Ok((runs, traffic))
    };
    let mut random = fastrand::Rng::with_seed(1);
    let sample = (0..LOOKUPS).map(|_| names[random.usize(..names.len())].as_str());
    let lookups = Vec::from_iter(["name", "--"].into_iter().chain(sample));
    let cold = measure(&["subdomains", SMALL_DOMAIN], true)?;
    let repeated = measure(&["subdomains", SMALL_DOMAIN], false)?;
    let batch = measure(&lookups, true)?;

    let row = |name: &str, (runs, traffic): &(Runs, Traffic)| {
        [
            name.into(),
            runs.spread(1.0, "s"),
            format!("{:.1}", runs.median().seconds / LATENCY.as_secs_f64()),
            traffic.requests.to_string(),
            format!("{:.1} MB", traffic.bytes as f64 / 1e6),
            format!("{:.0} MiB", runs.peak_mib()),
        ]
    };
    let snapshot = published.local.snapshot();
    let entries = snapshot.root().all_entries().count();
    let root_size = snapshot.layers()[0].len();
    let title = format!(
        "{} of {entries} packs, a root of {} KB",
        published.entries().len(),
        root_size / 1000
    );
    table(
        [&title, "Time", "In round trips", "Requests", "Fetched", "Peak memory"],
        [
            row(&format!("`dpk subdomains {SMALL_DOMAIN}`, cold"), &cold),
            row("The same again", &repeated),
            row(&format!("`dpk name` with {LOOKUPS} names, cold"), &batch),
        ],
    );
    let Traffic { most_pages, most_blocks, .. } = cold.1;
    let Traffic { blocks, repeated_blocks, .. } = batch.1;
    println!("\nThe list read at most {most_pages} pages and {most_blocks} blocks of a pack.");
    println!("The lookups read {blocks} blocks, {repeated_blocks} of them twice.");
    ensure!(
        most_pages <= 1 && most_blocks <= 2 && repeated_blocks == 0 && repeated.1.requests == 1
    );
    Ok(())
}

fn whole_scan(rounds: u8, published: &Published, count: usize) -> Result<()> {
    let entry = &published.entries()[0];
    let idx = entry.layers().index();
    let part = entry.layers().parts()[0];
    let index = wait(published.local.as_async().store().read(Package::Obs, idx, 0..idx.size()))?;
    let downloaded = || {
        let bytes = wait(published.new_client()?.read(Package::Obs, part, 0..part.size()))?;
        scan(&wait(Pack::open(LocalPack::from_bytes(index.clone(), [bytes]), Options::new()))?)
    };
    let open = || -> Result<_> {
        Ok(wait(Pack::open(StoredPack::of_entry(published.new_client()?, entry), Options::new()))?)
    };
    let by_range = &mut || {
        let pack = open()?;
        call(count, || scan(&pack))
    };
    let [by_range, downloaded, cold] = race(
        rounds,
        [by_range, &mut || call(count, downloaded), &mut || call(count, || scan(&open()?))],
    )?;

    let row =
        |name: &str, runs: &Runs| [name.into(), runs.spread(1e3, "ms"), runs.times(&downloaded)];
    table(
        [
            &format!("Scan of a pack of {} MB", entry.bytes() / 1_000_000),
            "Time",
            "Against the download",
        ],
        [
            row("Downloaded in one request, then scanned", &downloaded),
            row("By range", &by_range),
            row("By range, with the index fetched first", &cold),
        ],
    );
    Ok(())
}

fn scan(pack: &Pack<impl PackSource>) -> Result<usize> {
    let mut rows = 0;
    wait(pack.scan(KeyRange::all()).try_for_each(|row| {
        rows += usize::from(!black_box(row.key()).is_empty());
        anyhow::Ok(())
    }))?;
    Ok(rows)
}
