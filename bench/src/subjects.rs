//! What the benchmarks work on: the names of the list, and packs and corpora that are made of them.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use dpk::pack::{PackLayer, Page};
use dpk::record::{KeyFlags, Record, Sighting, SourceBit};
use dpk::store::WritableStore;
use dpk::{Bytes, Dataset, Day, Name, Normalizer, Tick};
use dpk_reader::FolderStore;
use dpk_reader::blocking::Corpus;
use dpk_writer::{Compression, Ingest, PackOptions, PackWriter, WrittenPack, bundled_suffix_list};
use flate2::read::MultiGzDecoder;

/// Each copy of a name gets one of these after its last label, which keeps the copies as hard to
/// sort and to compress as the original.
pub const ENDINGS: [&str; 10] = ["", "q", "r", "t", "u", "v", "w", "x", "y", "z"];

/// One compressed block of a pack.
pub struct Block {
    pub compressed: Bytes,
    pub raw_len: usize,
    pub first_key: Vec<u8>,
}

/// The lines of the gzipped file `list`.
pub fn lines(list: &Path) -> Result<impl Iterator<Item = io::Result<Vec<u8>>>> {
    Ok(BufReader::new(MultiGzDecoder::new(File::open(list)?)).split(b'\n'))
}

/// The distinct keys of `list`, in order.
pub fn keys(list: &Path) -> Result<Vec<Vec<u8>>> {
    let suffix_list = bundled_suffix_list();
    let mut normalizer = Normalizer::new(&suffix_list);
    let mut keys = Vec::new();
    for line in lines(list)? {
        if let Ok((key, _flags)) = normalizer.key(line?.trim_ascii()) {
            keys.push(key.to_vec());
        }
    }
    keys.sort_unstable();
    keys.dedup();
    Ok(keys)
}

/// The distinct names of `list`, in the order of their keys.
pub fn names(list: &Path) -> Result<Vec<Name>> {
    keys(list)?.iter().map(|key| Ok(Name::from_key(key)?)).collect()
}

/// Makes so many `copies` of each name, which differ in their [endings](ENDINGS).
pub fn multiplied(names: &[Name], copies: usize) -> impl Iterator<Item = String> {
    ENDINGS[..copies]
        .iter()
        .flat_map(|ending| names.iter().map(move |name| format!("{name}{ending}")))
}

/// Adds `names` to `store` as the list of one `day`.
pub fn ingest(
    store: &impl WritableStore,
    day: Day,
    names: impl Iterator<Item = String>,
) -> Result<()> {
    let mut ingest = Ingest::builder("local".parse()?).now(day.start()).start(store)?;
    let mut batch = ingest.day(day)?;
    for name in names {
        // A name that is refused is simply left out.
        let _ = batch.add(name)?;
    }
    ingest.commit()?;
    Ok(())
}

/// The number of records of `names` in the corpus in `folder`.
pub fn stored_names(folder: &Path) -> Result<u64> {
    let corpus = Corpus::open(FolderStore::new(folder))?;
    Ok(corpus.snapshot().root().counts(Dataset::Names).records())
}

/// Writes `keys` as a pack in memory. Unlike its peers, it holds a source and two dates with each key.
pub fn pack(keys: &[Vec<u8>], compression: Compression) -> Result<WrittenPack> {
    let source = SourceBit::new(0).context("no such source")?;
    let day = Tick::new(298).context("no such day")?;
    let template = Record::name("-", KeyFlags::EXACT, [Sighting::new(source, day)])?;

    let threads = std::thread::available_parallelism()?;
    let options = PackOptions::new(Dataset::Names).compression(compression).threads(threads);
    let mut writer = PackWriter::new(options, Vec::new());
    for key in keys {
        writer.push(template.row().with_key(key, KeyFlags::EXACT)?)?;
    }
    Ok(writer.finish()?)
}

/// The blocks of `pack`, so that they can be inflated without the reader.
pub fn blocks(pack: &WrittenPack) -> Result<Vec<Block>> {
    let head = pack.head();
    let mut blocks = Vec::new();
    for number in 0..head.pages() {
        let range = head.page_bytes(number).context("a page is missing")?;
        let page = Page::parse(head, number, &read_layer(pack, PackLayer::Index, range)?)?;
        for entry in page.entries() {
            blocks.push(Block {
                compressed: read_layer(pack, PackLayer::Part(entry.part()), entry.bytes())?,
                raw_len: entry.raw_len(),
                first_key: entry.first_key().into(),
            });
        }
    }
    Ok(blocks)
}

fn read_layer(pack: &WrittenPack, wanted: PackLayer, range: Range<u64>) -> Result<Bytes> {
    let found = pack.contents().find(|(layer, ..)| *layer == wanted);
    let (.., content) = found.with_context(|| format!("there is no {wanted}"))?;
    Ok(content.read_range(range)?)
}
