//! From a month of reverse DNS to something sorted on disk, as whole processes in 1 GiB.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::net::{Ipv4Addr, Ipv6Addr};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use dpk::{Dataset, Name};
use dpk_reader::FolderStore;
use dpk_reader::blocking::Corpus;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::measure::{self, Cost, Runs, process, race, table};
use crate::{Args, subjects};

/// The same order as dpk's, but for IPv6, which it sorts as text.
const LIKE_FOR_LIKE: &str = "SELECT DISTINCT
        CASE WHEN ip NOT LIKE '%:%' THEN (split_part(ip, '.', 1)::UINTEGER << 24) + (split_part(ip, '.', 2)::UINTEGER << 16)
            + (split_part(ip, '.', 3)::UINTEGER << 8) + split_part(ip, '.', 4)::UINTEGER END AS v4,
        CASE WHEN ip LIKE '%:%' THEN ip END AS v6,
        array_to_string(list_reverse(string_split(lower(name), '.')), '.') AS key
    FROM pairs ORDER BY ALL";
/// The least that could be called sorted: it keeps repeats, and no block of addresses is one range.
const AS_TEXT: &str = "FROM pairs ORDER BY ALL";

pub fn run(args: &Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let names = subjects::names(&args.list)?;
    let [list, work] = ["rdns.csv.gz", "work"].map(|name| folder.path().join(name));
    let mut rows = Vec::new();
    let mut first = None::<f64>;
    for (count, rounds) in [(5_000_000, args.rounds), (50_000_000, args.rounds.min(3))] {
        write_month(&list, &names, count)?;
        let mut disks = [0; 3];
        let mut pack = (0, 0);
        let [dpk_disk, same_disk, text_disk] = &mut disks;
        let mut ingest = || {
            let mut command = measure::dpk(args, &work);
            command
                .args(["ingest", "--source", "thc-rdns", "--month", "2026-09", "--memory", "1GiB"]);
            let cost = watched(
                command.args(["--temp-dir", ".", "--store", "corpus"]).arg(&list),
                &work,
                dpk_disk,
            )?;
            let corpus = Corpus::open(FolderStore::new(work.join("corpus")))?;
            let entry = &corpus.snapshot().root().entries(Dataset::RevPairs)[0];
            pack = (entry.count(), entry.bytes());
            Ok(cost)
        };
        let runs = race(
            rounds,
            [
                &mut ingest,
                &mut || watched(&mut duckdb(LIKE_FOR_LIKE, &list), &work, same_disk),
                &mut || watched(&mut duckdb(AS_TEXT, &list), &work, text_disk),
            ],
        )?;
        let row = |(name, (own, disk)): (&str, (&Runs, u64))| {
            let name = format!("{name}, {} million", count / 1_000_000);
            [
                name,
                own.spread(1.0, "s"),
                own.times(&runs[0]),
                format!("{:.0} MiB", own.peak_mib()),
                format!("{} MB", disk / 1_000_000),
            ]
        };
        rows.extend(
            ["`dpk ingest`", "DuckDB, the same order", "DuckDB, as text"]
                .into_iter()
                .zip(runs.iter().zip(disks))
                .map(row),
        );
        let seconds = runs[0].median().seconds;
        let gzip = list.metadata()?.len();
        println!(
            "\n{count} rows in {gzip} bytes of gzip gave {} pairs in {} bytes, in {:.2}× the first's time.",
            pack.0,
            pack.1,
            seconds / *first.get_or_insert(seconds)
        );
    }
    table(["Rows", "Time", "Against dpk", "Peak memory", "Peak disk"], rows);
    Ok(())
}

fn duckdb(query: &str, list: &Path) -> Command {
    let script = format!(
        "SET memory_limit = '1GiB'; SET temp_directory = 'spill'; SET preserve_insertion_order = false;
        CREATE VIEW pairs AS FROM read_csv(getenv('LIST'), columns = {{'ip': 'VARCHAR', 'name': 'VARCHAR'}},
            header = false, quote = '', escape = '', auto_detect = false);
        COPY ({query}) TO 'pairs.parquet' (FORMAT parquet, COMPRESSION zstd)"
    );
    let mut command = Command::new("duckdb");
    command.args(["-c", &script]).env("LIST", list);
    command
}

/// Runs `command` in an empty `folder`, and raises `peak` to the most that the disk's free space fell.
fn watched(command: &mut Command, folder: &Path, peak: &mut u64) -> Result<Cost> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir(folder)?;
    rustix::fs::sync();
    let free = || rustix::fs::statvfs(folder).map_or(0, |disk| disk.f_bfree * disk.f_frsize);
    let before = free();
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                *peak = before.saturating_sub(free()).max(*peak);
                thread::sleep(Duration::from_millis(20));
            }
        });
        let cost = process(command.current_dir(folder));
        is_over.store(true, Ordering::Relaxed);
        cost
    })
}

/// Synthetic rows in the manner of THC's: runs of nearby addresses in no order, two thirds with the names
/// that providers generate and the rest with hosted ones, and one in 250 of IPv6.
fn write_month(path: &Path, names: &[Name], count: usize) -> Result<()> {
    let mut out = BufWriter::new(GzEncoder::new(File::create(path)?, Compression::new(4)));
    let mut random = fastrand::Rng::with_seed(1);
    let mut left = count;
    while left > 0 {
        let run = random.usize(1..=2000).min(left);
        let block = random.u32(1 << 24..224 << 24) & !0xfff;
        let kind = random.u8(..250);
        let provider = block >> 18;
        let hosted = random.usize(..names.len() - 8000);
        for _ in 0..run {
            let address = Ipv4Addr::from_bits(block | random.u32(..0x1000));
            let [a, b, c, d] = address.octets();
            let name = &names[hosted + random.usize(..8000)];
            match kind {
                0 => writeln!(
                    out,
                    "{},{name}",
                    Ipv6Addr::from_bits(0x2a00 << 112 | u128::from(address.to_bits()) << 64 | 1)
                ),
                1..83 => writeln!(out, "{a}.{b}.{}.{},{name}", c & 0xf0, d % 32),
                83..166 => {
                    writeln!(out, "{address},{a:03}-{b:03}-{c:03}-{d:03}.res.isp{provider}.com")
                }
                _ => writeln!(out, "{address},host-{d}.{c}.{b}.{a}.dyn.net{provider}.net"),
            }?;
        }
        left -= run;
    }
    out.into_inner().map_err(|error| error.into_error())?.finish()?;
    Ok(())
}
