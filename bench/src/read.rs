//! Sizes, scans and lookups, on one thread and with all bytes in memory.

use std::hint::black_box;

use anyhow::Result;
use dpk::KeyRange;
use dpk_reader::blocking::wait;
use dpk_reader::pack::{LocalPack, Pack};
use dpk_reader::{Cache, Options};
use dpk_writer::{Compression, WrittenPack};
use fst::Streamer;
use libdeflater::Decompressor;
use tantivy_sstable::{Dictionary, VoidSSTable};

use crate::Args;
use crate::chart::Race;
use crate::measure::{Runs, call, race, table};
use crate::subjects::{self, Block};

const CACHED_LOOKUPS: usize = 500_000;
const UNCACHED_LOOKUPS: usize = 5_000;

struct Subjects {
    keys: Vec<Vec<u8>>,
    pack: WrittenPack,
    blocks: Vec<Block>,
    sstable: Dictionary<VoidSSTable>,
    fst: fst::Set<Vec<u8>>,
}

pub fn run(args: &Args) -> Result<[Race; 2]> {
    let keys = subjects::keys(&args.list)?;
    let pack = subjects::pack(&keys, Compression::default())?;
    let blocks = subjects::blocks(&pack)?;
    let sstable = subjects::sstable(&keys)?;
    let subjects = Subjects { fst: fst::Set::from_iter(&keys)?, keys, pack, blocks, sstable };
    subjects.sizes()?;
    let races = [subjects.scans(args.rounds)?, subjects.cached_lookups(args.rounds)?];
    subjects.uncached_lookups(args.rounds).map(|()| races)
}

impl Subjects {
    fn sizes(&self) -> Result<()> {
        let row = |name: String, bytes: u64| {
            [name, format!("{:.3}", bytes as f64 / self.keys.len() as f64)]
        };
        let mut rows = Vec::new();
        for &level in Compression::ALL {
            let pack = subjects::pack(&self.keys, level)?;
            rows.push(row(
                format!("dpk, `{level}` ({})", pack.compressor()),
                pack.layers().bytes(),
            ));
        }
        rows.push(row("tantivy-sstable with zstd".into(), self.sstable.num_bytes().get_bytes()));
        rows.push(row("fst".into(), self.fst.as_fst().size() as u64));
        table([&format!("Size of {} names", self.keys.len()), "Bytes a name"], rows);
        Ok(())
    }

    fn scans(&self, rounds: u8) -> Result<Race> {
        let key_bytes = self.keys.iter().map(Vec::len).sum();
        let raw_bytes = self.blocks.iter().map(|block| block.raw_len).sum();
        let scan_pack = || {
            let mut bytes = 0;
            wait(self.open(Cache::default())?.scan(KeyRange::all()).try_for_each(|row| {
                bytes += black_box(row.key()).len();
                anyhow::Ok(())
            }))?;
            Ok(bytes)
        };
        let scan_sstable = || {
            let mut stream = self.sstable.stream()?;
            let mut bytes = 0;
            while stream.advance() {
                bytes += black_box(stream.key()).len();
            }
            Ok(bytes)
        };
        let scan_fst = || {
            let mut stream = self.fst.stream();
            let mut bytes = 0;
            while let Some(key) = stream.next() {
                bytes += black_box(key).len();
            }
            Ok(bytes)
        };
        let [dpk, sstable, fst, inflating] = race(
            rounds,
            [
                &mut || call(key_bytes, scan_pack),
                &mut || call(key_bytes, scan_sstable),
                &mut || call(key_bytes, scan_fst),
                &mut || call(raw_bytes, || inflate(&self.blocks)),
            ],
        )?;
        let runs = [
            ("dpk, every CRC and record checked", &dpk),
            ("tantivy-sstable with zstd", &sstable),
            ("fst", &fst),
            ("libdeflate inflating dpk's blocks, and nothing else", &inflating),
        ];
        let scale = 1e9 / self.keys.len() as f64;
        compare(["Scan", "A key"], &runs, scale, "ns");
        let times = [("dpk", dpk), ("tantivy-sstable", sstable), ("fst", fst)];
        let times = times.map(|(name, runs)| (name, runs.time(scale))).into();
        Ok(Race { title: "Scanning, for each name", unit: "ns", times })
    }

    fn cached_lookups(&self, rounds: u8) -> Result<Race> {
        let keys = self.sample(CACHED_LOOKUPS);
        let pack = self.open(Cache::new(256 << 20))?;
        look_up(&pack, &keys)?;
        let in_fst = || Ok(keys.iter().filter(|key| self.fst.contains(key)).count());
        let [dpk, fst] = race(
            rounds,
            [&mut || call(keys.len(), || look_up(&pack, &keys)), &mut || call(keys.len(), in_fst)],
        )?;
        let runs = [("dpk", &dpk), ("fst", &fst)];
        let scale = 1e6 / keys.len() as f64;
        compare(["Lookup, block cached", "A lookup"], &runs, scale, "µs");
        let times = runs.map(|(name, runs)| (name, runs.time(scale))).into();
        Ok(Race { title: "A lookup in a cached block", unit: "µs", times })
    }

    fn uncached_lookups(&self, rounds: u8) -> Result<()> {
        let keys = self.sample(UNCACHED_LOOKUPS);
        let pack = self.open(Cache::new(0))?;
        let block_of =
            |key| &self.blocks[self.blocks.partition_point(|it| it.first_key <= key) - 1];
        let blocks: Vec<_> = keys.iter().cloned().map(block_of).collect();
        let raw_bytes = blocks.iter().map(|block| block.raw_len).sum();
        let in_sstable = || keys.iter().map(|key| Ok(self.sstable.get(key)?.iter().count())).sum();
        let [dpk, inflating, sstable] = race(
            rounds,
            [
                &mut || call(keys.len(), || look_up(&pack, &keys)),
                &mut || call(raw_bytes, || inflate(blocks.iter().copied())),
                &mut || call(keys.len(), in_sstable),
            ],
        )?;
        let runs = [
            ("dpk", &dpk),
            ("libdeflate inflating that block, and nothing else", &inflating),
            ("tantivy-sstable, whose blocks are smaller", &sstable),
        ];
        compare(["Lookup, nothing cached", "A lookup"], &runs, 1e6 / keys.len() as f64, "µs");
        Ok(())
    }

    fn open(&self, cache: Cache) -> Result<Pack<LocalPack>> {
        Ok(wait(Pack::open(self.pack.to_source(), Options::new().cache(cache)))?)
    }

    fn sample(&self, count: usize) -> Vec<Vec<u8>> {
        let mut random = fastrand::Rng::with_seed(1);
        (0..count).map(|_| self.keys[random.usize(..self.keys.len())].clone()).collect()
    }
}

fn look_up(pack: &Pack<LocalPack>, keys: &[Vec<u8>]) -> Result<usize> {
    keys.iter().map(|key| Ok(wait(pack.get(key))?.iter().count())).sum()
}

fn inflate<'a>(blocks: impl IntoIterator<Item = &'a Block>) -> Result<usize> {
    let mut inflater = Decompressor::new();
    let mut raw = vec![0; 1 << 20];
    blocks
        .into_iter()
        .map(|block| Ok(inflater.deflate_decompress(&block.compressed, &mut raw)?))
        .sum()
}

/// Prints `runs`, of which the first is dpk's.
fn compare([title, each]: [&str; 2], runs: &[(&str, &Runs)], scale: f64, unit: &str) {
    let row =
        |&(name, own): &(&str, &Runs)| [name.into(), own.spread(scale, unit), own.times(runs[0].1)];
    table([title, each, "Against dpk"], runs.iter().map(row));
}
