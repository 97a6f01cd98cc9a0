//! Generates the pack that the reader's examples open.

use dpk::pack::Compression;
use dpk::record::{KeyFlags, Record, Sighting, SourceBit};
use dpk::{Dataset, Result, Tick};
use dpk_writer::{PackOptions, PackWriter};

#[test]
fn the_pack_of_the_readers_examples_is_current() -> Result<()> {
    let seen = Sighting::new(SourceBit::new(0).unwrap(), Tick::new(298).unwrap());
    let options = PackOptions::new(Dataset::Names).compression(Compression::Zlib);
    let mut writer = PackWriter::new(options, Vec::new());
    for key in
        ["com.example", "com.example-shop", "com.example.api", "com.example.www", "org.example"]
    {
        writer.push(Record::name(key, KeyFlags::EXACT, [seen])?.row())?;
    }
    let pack = writer.finish()?;
    let files = pack.contents().map(|(layer, blob, content)| {
        (layer.to_string(), content.read_range(0..blob.size()).unwrap())
    });
    dpk_vectors::hold_current("../dpk-reader/tests/fixtures/pack", files);
    Ok(())
}
