//! The ingest of a month that is too large to hold in memory.

use std::net::Ipv4Addr;

use dpk::{Dataset, Result};
use dpk_fixtures::corpus::pairs::{fill, september};
use dpk_fixtures::corpus::remote::{Fault, Remote};
use dpk_fixtures::corpus::{audit, first_pack, open};
use dpk_writer::{MemoryStore, Workspace};

#[test]
fn chunks_and_parts_go_to_the_store_as_they_finish_and_spills_change_no_byte() -> Result<()> {
    let records = Vec::from_iter((0..60_000_u32).map(|number| {
        format!("h{number}.com {}", Ipv4Addr::from_bits(number.wrapping_mul(0x9e37_79b9)))
    }));
    let file = records.concat();
    let mut packs = Vec::new();
    for memory in [0, 1 << 30] {
        let store = Remote::new(&MemoryStore::default(), Fault::None);
        let builder =
            september("thc-rdns").part_bytes(100_000).workspace(Workspace::new().memory(memory));
        let mut ingest = fill(builder, &store, &records)?;
        ingest.add_file(file.as_bytes(), |file, _| {
            file.read_exact(&mut vec![0; 250_000])?;
            assert_eq!(store.writes(), 2);
            Ok(())
        })?;
        ingest.commit()?;
        audit(&store)?;

        let corpus = open(&store)?;
        let mut raw = Vec::new();
        let dump = &corpus.dumps(&dpk_reader::DumpFilter::all())?[0];
        corpus.download(dump, &mut raw)?;
        assert!(raw == file.as_bytes());
        assert!(dump.tag.as_str() == "thc-rdns.202609");
        packs.push(first_pack(&store, Dataset::RevPairs)?.0);
    }
    assert!(packs[0] == packs[1]);
    assert!(packs[0].layers().parts().len() > 3);
    Ok(())
}
