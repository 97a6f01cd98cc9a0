//! The same keys as a pack, a tantivy-sstable and an fst, all in memory.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;
use dpk::pack::{PackLayer, Page};
use dpk::record::{KeyFlags, Record, Sighting, SourceBit};
use dpk::store::WritableStore;
use dpk::{Bytes, Dataset, Day, Name, Normalizer, Tick};
use dpk_writer::{Compression, Ingest, PackOptions, PackWriter, WrittenPack, bundled_suffix_list};
use flate2::read::MultiGzDecoder;
use tantivy_sstable::{Dictionary, VoidSSTable};

/// Each copy of a name gets one of these after its last label, which keeps the copies as hard to
/// sort and to compress as the original.
pub const ENDINGS: [&str; 10] = ["", "q", "r", "t", "u", "v", "w", "x", "y", "z"];

/// The distinct names of `list`, in key order.
pub fn names(list: &Path) -> Result<Vec<Name>> {
    keys(list)?.iter().map(|key| Ok(Name::from_key(key)?)).collect()
}

/// `copies` of each name.
pub fn multiplied(names: &[Name], copies: usize) -> impl Iterator<Item = String> {
    ENDINGS[..copies]
        .iter()
        .flat_map(|ending| names.iter().map(move |name| format!("{name}{ending}")))
}

pub fn ingest(
    store: &impl WritableStore,
    day: Day,
    names: impl Iterator<Item = String>,
) -> Result<()> {
    let mut ingest = Ingest::builder("local".parse()?).now(day.start()).start(store)?;
    let mut batch = ingest.day(day)?;
    names.into_iter().try_for_each(|name| batch.add(name).map(drop))?;
    Ok(ingest.commit().map(drop)?)
}

/// The distinct keys of `list`, in order.
pub fn keys(list: &Path) -> Result<Vec<Vec<u8>>> {
    let suffixes = bundled_suffix_list();
    let mut normalizer = Normalizer::new(&suffixes);
    let mut keys = Vec::new();
    for line in BufReader::new(MultiGzDecoder::new(File::open(list)?)).split(b'\n') {
        keys.extend(normalizer.key(line?.trim_ascii()).map(|(key, _)| key.to_vec()));
    }
    keys.sort_unstable();
    keys.dedup();
    Ok(keys)
}

/// Unlike the peers, it holds a source and two dates with each key.
pub fn pack(keys: &[Vec<u8>], compression: Compression) -> Result<WrittenPack> {
    let seen = SourceBit::new(0).zip(Tick::new(298)).map(|(bit, day)| Sighting::new(bit, day));
    let record = Record::name("-", KeyFlags::EXACT, seen)?;
    let options = PackOptions::new(Dataset::Names).compression(compression);
    let mut writer =
        PackWriter::new(options.threads(std::thread::available_parallelism()?), Vec::new());
    for key in keys {
        writer.push(record.row().with_key(key, KeyFlags::EXACT)?)?;
    }
    Ok(writer.finish()?)
}

/// The blocks of `pack`, for inflating without the reader.
pub fn blocks(pack: &WrittenPack) -> Result<Vec<Block>> {
    let read = |wanted: PackLayer, range| -> Result<Bytes> {
        let content = pack.contents().find(|(layer, ..)| *layer == wanted).map(|(.., bytes)| bytes);
        Ok(content.ok_or_else(|| anyhow::anyhow!("there is no {wanted}"))?.read_range(range)?)
    };
    let head = pack.head();
    let mut blocks = Vec::new();
    for number in 0..head.pages() {
        let bytes = read(PackLayer::Index, head.page_bytes(number).unwrap_or_default())?;
        for entry in Page::parse(head, number, &bytes)?.entries() {
            let compressed = read(PackLayer::Part(entry.part()), entry.bytes())?;
            blocks.push(Block {
                compressed,
                raw_len: entry.raw_len(),
                first_key: entry.first_key().into(),
            });
        }
    }
    Ok(blocks)
}

pub struct Block {
    pub compressed: Bytes,
    pub raw_len: usize,
    pub first_key: Vec<u8>,
}

pub fn sstable(keys: &[Vec<u8>]) -> Result<Dictionary<VoidSSTable>> {
    let mut writer = Dictionary::<VoidSSTable>::builder(Vec::new())?;
    keys.iter().try_for_each(|key| writer.insert(key, &()))?;
    Ok(Dictionary::from_bytes(tantivy_common::OwnedBytes::new(writer.finish()?))?)
}
