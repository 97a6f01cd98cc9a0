//! Compares the sizes, scans and lookups of a pack, a tantivy-sstable and an fst. All run on one thread,
//! with all bytes in memory.

use std::hint::black_box;

use anyhow::Result;
use dpk::KeyRange;
use dpk_reader::blocking::wait;
use dpk_reader::pack::{LocalPack, Pack};
use dpk_reader::{Cache, Options};
use dpk_writer::{Compression, WrittenPack};
use fst::Streamer;
use libdeflater::Decompressor;
use tantivy_common::OwnedBytes;
use tantivy_sstable::{Dictionary, VoidSSTable};

use crate::args::Args;
use crate::chart::Panel;
use crate::measure::{MICROSECONDS, NANOSECONDS, Runs, TimeUnit, race, time_call};
use crate::subjects::{self, Block};
use crate::table::print_table;

const CACHED_LOOKUPS: usize = 500_000;
const UNCACHED_LOOKUPS: usize = 5_000;

/// The same keys in each of the formats.
struct KeySets {
    keys: Vec<Vec<u8>>,
    pack: WrittenPack,
    /// The blocks of `pack`.
    blocks: Vec<Block>,
    sstable: Dictionary<VoidSSTable>,
    fst: fst::Set<Vec<u8>>,
}

pub fn run(args: &Args) -> Result<[Panel; 2]> {
    let sets = KeySets::new(subjects::keys(&args.list)?)?;
    sets.print_sizes()?;
    let scans = sets.race_scans(args.rounds)?;
    let cached_lookups = sets.race_cached_lookups(args.rounds)?;
    sets.race_uncached_lookups(args.rounds)?;
    Ok([scans, cached_lookups])
}

impl KeySets {
    fn new(keys: Vec<Vec<u8>>) -> Result<Self> {
        let pack = subjects::pack(&keys, Compression::default())?;
        let blocks = subjects::blocks(&pack)?;
        let sstable = build_sstable(&keys)?;
        let fst = fst::Set::from_iter(&keys)?;
        Ok(Self { keys, pack, blocks, sstable, fst })
    }

    fn print_sizes(&self) -> Result<()> {
        let row = |name: &str, bytes: u64| {
            let bytes_a_name = bytes as f64 / self.keys.len() as f64;
            [name.into(), format!("{bytes_a_name:.3}")]
        };
        let mut rows = Vec::new();
        for &level in Compression::ALL {
            let pack = subjects::pack(&self.keys, level)?;
            let name = format!("dpk, `{level}` ({})", pack.compressor());
            rows.push(row(&name, pack.layers().bytes()));
        }
        rows.push(row("tantivy-sstable with zstd", self.sstable.num_bytes().get_bytes()));
        rows.push(row("fst", self.fst.as_fst().size() as u64));
        print_table([&format!("Size of {} names", self.keys.len()), "Bytes a name"], rows);
        Ok(())
    }

    fn race_scans(&self, rounds: u8) -> Result<Panel> {
        let key_bytes = self.keys.iter().map(Vec::len).sum();
        let raw_bytes = self.blocks.iter().map(|block| block.raw_len).sum();
        let [dpk, sstable, fst, inflating] = race(
            rounds,
            [
                &mut || time_call(key_bytes, || self.scan_pack()),
                &mut || time_call(key_bytes, || self.scan_sstable()),
                &mut || time_call(key_bytes, || Ok(self.scan_fst())),
                &mut || time_call(raw_bytes, || inflate(&self.blocks)),
            ],
        )?;

        let unit = NANOSECONDS.per_item(self.keys.len() as f64);
        let rows = [
            ("dpk, every CRC and record checked", &dpk),
            ("tantivy-sstable with zstd", &sstable),
            ("fst", &fst),
            ("libdeflate inflating dpk's blocks, and nothing else", &inflating),
        ];
        print_comparison("Scan", "A key", unit, &rows);
        let bars = [("dpk", &dpk), ("tantivy-sstable", &sstable), ("fst", &fst)];
        Ok(Panel::new("Scanning, for each name", unit, &bars))
    }

    /// Like the next two, this returns the total length of the keys.
    fn scan_pack(&self) -> Result<usize> {
        let pack = self.open_pack(Cache::default())?;
        let mut bytes = 0;
        wait(pack.scan(KeyRange::all()).try_for_each(|row| {
            bytes += black_box(row.key()).len();
            anyhow::Ok(())
        }))?;
        Ok(bytes)
    }

    fn scan_sstable(&self) -> Result<usize> {
        let mut stream = self.sstable.stream()?;
        let mut bytes = 0;
        while stream.advance() {
            bytes += black_box(stream.key()).len();
        }
        Ok(bytes)
    }

    fn scan_fst(&self) -> usize {
        let mut stream = self.fst.stream();
        let mut bytes = 0;
        while let Some(key) = stream.next() {
            bytes += black_box(key).len();
        }
        bytes
    }

    fn race_cached_lookups(&self, rounds: u8) -> Result<Panel> {
        let keys = self.random_keys(CACHED_LOOKUPS);
        let pack = self.open_pack(Cache::new(256 << 20))?;
        // This fills the cache.
        count_in_pack(&pack, &keys)?;
        let count_in_fst = || Ok(keys.iter().filter(|key| self.fst.contains(key)).count());

        let mut with_dpk = || time_call(keys.len(), || count_in_pack(&pack, &keys));
        let mut with_fst = || time_call(keys.len(), count_in_fst);
        let [dpk, fst] = race(rounds, [&mut with_dpk, &mut with_fst])?;

        let unit = MICROSECONDS.per_item(keys.len() as f64);
        let contenders = [("dpk", &dpk), ("fst", &fst)];
        print_comparison("Lookup, block cached", "A lookup", unit, &contenders);
        Ok(Panel::new("A lookup in a cached block", unit, &contenders))
    }

    fn race_uncached_lookups(&self, rounds: u8) -> Result<()> {
        let keys = self.random_keys(UNCACHED_LOOKUPS);
        let pack = self.open_pack(Cache::new(0))?;
        let blocks: Vec<&Block> = keys.iter().map(|key| self.block_of(key)).collect();
        let raw_bytes = blocks.iter().map(|block| block.raw_len).sum();
        let [dpk, inflating, sstable] = race(
            rounds,
            [
                &mut || time_call(keys.len(), || count_in_pack(&pack, &keys)),
                &mut || time_call(raw_bytes, || inflate(blocks.iter().copied())),
                &mut || time_call(keys.len(), || self.count_in_sstable(&keys)),
            ],
        )?;

        let unit = MICROSECONDS.per_item(keys.len() as f64);
        let rows = [
            ("dpk", &dpk),
            ("libdeflate inflating that block, and nothing else", &inflating),
            ("tantivy-sstable, whose blocks are smaller", &sstable),
        ];
        print_comparison("Lookup, nothing cached", "A lookup", unit, &rows);
        Ok(())
    }

    fn count_in_sstable(&self, keys: &[Vec<u8>]) -> Result<usize> {
        let mut found = 0;
        for key in keys {
            found += usize::from(self.sstable.get(key)?.is_some());
        }
        Ok(found)
    }

    fn block_of(&self, key: &[u8]) -> &Block {
        let next_block = self.blocks.partition_point(|block| block.first_key.as_slice() <= key);
        &self.blocks[next_block - 1]
    }

    fn open_pack(&self, cache: Cache) -> Result<Pack<LocalPack>> {
        Ok(wait(Pack::open(self.pack.to_source(), Options::new().cache(cache)))?)
    }

    fn random_keys(&self, count: usize) -> Vec<Vec<u8>> {
        let mut random = fastrand::Rng::with_seed(1);
        (0..count).map(|_| self.keys[random.usize(..self.keys.len())].clone()).collect()
    }
}

fn build_sstable(keys: &[Vec<u8>]) -> Result<Dictionary<VoidSSTable>> {
    let mut writer = Dictionary::<VoidSSTable>::builder(Vec::new())?;
    for key in keys {
        writer.insert(key, &())?;
    }
    Ok(Dictionary::from_bytes(OwnedBytes::new(writer.finish()?))?)
}

/// Looks up `keys` one by one, and returns how many `pack` has.
fn count_in_pack(pack: &Pack<LocalPack>, keys: &[Vec<u8>]) -> Result<usize> {
    let mut found = 0;
    for key in keys {
        found += usize::from(wait(pack.get(key))?.is_some());
    }
    Ok(found)
}

/// Inflates `blocks`, and returns their total raw size.
fn inflate<'a>(blocks: impl IntoIterator<Item = &'a Block>) -> Result<usize> {
    let mut inflater = Decompressor::new();
    let mut buffer = vec![0; 1 << 20];
    let mut raw_bytes = 0;
    for block in blocks {
        raw_bytes += inflater.deflate_decompress(&block.compressed, &mut buffer)?;
    }
    Ok(raw_bytes)
}

/// Prints a table of `contenders`, of which the first is dpk.
fn print_comparison(title: &str, time_heading: &str, unit: TimeUnit, contenders: &[(&str, &Runs)]) {
    let (_, dpk) = contenders[0];
    let rows =
        contenders.iter().map(|&(name, runs)| [name.into(), runs.spread(unit), runs.ratio_to(dpk)]);
    print_table([title, time_heading, "Against dpk"], rows);
}
