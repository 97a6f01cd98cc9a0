//! Times the way from a month of reverse DNS to something sorted on disk, as whole processes in 1 GiB.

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

use crate::args::Args;
use crate::measure::{Cost, Runs, SECONDS, race};
use crate::process::{dpk_command, time_process};
use crate::subjects;
use crate::table::print_table;

/// This gives the same order as dpk does, except that it sorts IPv6 addresses as text.
const SAME_ORDER: &str = "SELECT DISTINCT
        CASE WHEN ip NOT LIKE '%:%' THEN (split_part(ip, '.', 1)::UINTEGER << 24) + (split_part(ip, '.', 2)::UINTEGER << 16)
            + (split_part(ip, '.', 3)::UINTEGER << 8) + split_part(ip, '.', 4)::UINTEGER END AS v4,
        CASE WHEN ip LIKE '%:%' THEN ip END AS v6,
        array_to_string(list_reverse(string_split(lower(name), '.')), '.') AS key
    FROM pairs ORDER BY ALL";
/// This is the least that could be called sorted. It keeps repeats, and a block of addresses is not one
/// range in it.
const AS_TEXT: &str = "FROM pairs ORDER BY ALL";

/// The hosted names of one run of addresses come from so many neighbours in the list.
const HOSTED_NAMES_A_RUN: usize = 8000;

/// A command, and the most disk space that any of its runs has taken.
struct DiskUser {
    command: Command,
    peak_bytes: u64,
}

pub fn run(args: &Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let names = subjects::names(&args.list)?;
    let list = folder.path().join("rdns.csv.gz");
    let work = folder.path().join("work");

    let mut rows = Vec::new();
    let mut seconds_of_first_size = None;
    for (row_count, rounds) in [(5_000_000, args.rounds), (50_000_000, args.rounds.min(3))] {
        write_synthetic_month(&list, &names, row_count)?;
        let mut dpk = DiskUser::new(ingest_command(args, &list, &work));
        let mut same_order = DiskUser::new(duckdb_command(SAME_ORDER, &list));
        let mut as_text = DiskUser::new(duckdb_command(AS_TEXT, &list));

        let mut pair_count = 0;
        let mut pack_bytes = 0;
        let mut ingest = || {
            let cost = dpk.run_in(&work)?;
            let corpus = Corpus::open(FolderStore::new(work.join("corpus")))?;
            let entry = &corpus.snapshot().root().entries(Dataset::RevPairs)[0];
            pair_count = entry.count();
            pack_bytes = entry.bytes();
            Ok(cost)
        };
        let mut sort_in_same_order = || same_order.run_in(&work);
        let mut sort_as_text = || as_text.run_in(&work);
        let [dpk_runs, same_order_runs, as_text_runs] =
            race(rounds, [&mut ingest, &mut sort_in_same_order, &mut sort_as_text])?;

        let row = |name: &str, runs: &Runs, contender: &DiskUser| {
            [
                format!("{name}, {} million", row_count / 1_000_000),
                runs.spread(SECONDS),
                runs.ratio_to(&dpk_runs),
                runs.peak_memory(),
                format!("{} MB", contender.peak_bytes / 1_000_000),
            ]
        };
        rows.push(row("`dpk ingest`", &dpk_runs, &dpk));
        rows.push(row("DuckDB, the same order", &same_order_runs, &same_order));
        rows.push(row("DuckDB, as text", &as_text_runs, &as_text));

        let seconds = dpk_runs.median().seconds;
        let ratio = seconds / *seconds_of_first_size.get_or_insert(seconds);
        let gzip_bytes = list.metadata()?.len();
        println!(
            "\n{row_count} rows in {gzip_bytes} bytes of gzip gave {pair_count} pairs in {pack_bytes} \
             bytes, in {ratio:.2}× the first's time."
        );
    }
    print_table(["Rows", "Time", "Against dpk", "Peak memory", "Peak disk"], rows);
    Ok(())
}

fn ingest_command(args: &Args, list: &Path, home: &Path) -> Command {
    let mut command = dpk_command(args, home);
    command.args(["ingest", "--source", "thc-rdns", "--month", "2026-09", "--memory", "1GiB"]);
    command.args(["--temp-dir", ".", "--store", "corpus"]).arg(list);
    command
}

fn duckdb_command(query: &str, list: &Path) -> Command {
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

impl DiskUser {
    fn new(command: Command) -> Self {
        Self { command, peak_bytes: 0 }
    }

    /// Empties `folder` and runs the command in it. Its use of the disk is measured by the fall in free
    /// space, which also counts temporary files that have no name.
    fn run_in(&mut self, folder: &Path) -> Result<Cost> {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir(folder)?;
        rustix::fs::sync();

        let free_at_start = free_bytes(folder);
        let has_ended = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                while !has_ended.load(Ordering::Relaxed) {
                    let used = free_at_start.saturating_sub(free_bytes(folder));
                    self.peak_bytes = self.peak_bytes.max(used);
                    thread::sleep(Duration::from_millis(20));
                }
            });
            let cost = time_process(self.command.current_dir(folder));
            has_ended.store(true, Ordering::Relaxed);
            cost
        })
    }
}

fn free_bytes(folder: &Path) -> u64 {
    rustix::fs::statvfs(folder).map_or(0, |disk| disk.f_bfree * disk.f_frsize)
}

/// Writes synthetic rows in the manner of THC's, which come in runs of nearby addresses in no order.
///
/// Two thirds of the runs have names that a provider generated from the address, and the rest have hosted
/// names. One run in 250 is of IPv6.
fn write_synthetic_month(path: &Path, names: &[Name], row_count: usize) -> Result<()> {
    let mut out = BufWriter::new(GzEncoder::new(File::create(path)?, Compression::new(4)));
    let mut random = fastrand::Rng::with_seed(1);
    let mut rows_left = row_count;
    while rows_left > 0 {
        let run_length = random.usize(1..=2000).min(rows_left);
        // The run's addresses lie in one /20, between 1.0.0.0 and the start of multicast.
        let network = random.u32((1 << 24)..(224 << 24)) & !0xfff;
        let kind = random.u8(..250);
        let provider = network >> 18;
        let first_hosted_name = random.usize(..names.len() - HOSTED_NAMES_A_RUN);

        for _ in 0..run_length {
            let address = Ipv4Addr::from_bits(network | random.u32(..0x1000));
            let [a, b, c, d] = address.octets();
            let hosted_name = &names[first_hosted_name + random.usize(..HOSTED_NAMES_A_RUN)];
            match kind {
                0 => {
                    let bits = (0x2a00 << 112) | (u128::from(address.to_bits()) << 64) | 1;
                    writeln!(out, "{},{hosted_name}", Ipv6Addr::from_bits(bits))?;
                }
                // Hosted names crowd onto a few addresses of their network.
                1..83 => writeln!(out, "{a}.{b}.{}.{},{hosted_name}", c & 0xf0, d % 32)?,
                83..166 => {
                    writeln!(out, "{address},{a:03}-{b:03}-{c:03}-{d:03}.res.isp{provider}.com")?;
                }
                _ => writeln!(out, "{address},host-{d}.{c}.{b}.{a}.dyn.net{provider}.net")?,
            }
        }
        rows_left -= run_length;
    }
    out.into_inner().map_err(|error| error.into_error())?.finish()?;
    Ok(())
}
