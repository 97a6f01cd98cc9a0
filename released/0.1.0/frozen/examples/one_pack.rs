//! Writes one pack in memory, verifies it and reads it back. Only the printing needs `std`.

use dpk_reader::dpk::record::{KeyFlags, Record, Sighting, SourceBit};
use dpk_reader::dpk::{Dataset, Tick};
use dpk_reader::pack::Pack;
use dpk_reader::verify::Verifier;
use dpk_reader::{KeyRange, Name, Options, Result};
use dpk_writer::{PackOptions, PackWriter};

fn main() -> Result<()> {
    pollster::block_on(write_and_read())
}

async fn write_and_read() -> Result<()> {
    let source = SourceBit::new(0).expect("0 is a source's bit");
    let seen = Sighting::new(source, Tick::new(298).expect("day 298 is 2026-10-26"));

    // A key is a name's labels in reverse, and a pack takes keys in ascending order.
    let mut writer = PackWriter::new(PackOptions::new(Dataset::Names), Vec::new());
    for number in 0..100_000 {
        let name: Name = format!("www.site-{number:06}.example").parse()?;
        writer.push(Record::name(name.key(), KeyFlags::EXACT, [seen])?.row())?;
    }
    let written = writer.finish()?;
    println!("{} names in {} bytes", written.head().records(), written.layers().bytes());

    Verifier::new().verify(written.to_source(), None).await?.ensure_sound()?;

    let pack = Pack::open(written.to_source(), Options::new()).await?;
    let mut scan = pack.scan(KeyRange::below(&"site-031337.example".parse()?));
    while let Some(row) = scan.next().await? {
        println!("found {}", row.name()?);
    }
    Ok(())
}
