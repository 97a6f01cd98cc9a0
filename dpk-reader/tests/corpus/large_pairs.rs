//! Queries on a very large month of pairs.

use std::net::Ipv4Addr;
use std::num::NonZeroU16;

use dpk::record::{KeyFlags, Pair, Record};
use dpk::{Dataset, Network, Result};
use dpk_fixtures::corpus::pairs::{fill, september};
use dpk_fixtures::corpus::remote::{Fault, Remote};
use dpk_fixtures::corpus::{name, open};
use dpk_reader::blocking::wait;
use dpk_reader::pack::Pack;
use dpk_reader::{Options, Paging};
use dpk_writer::{Compression, MemoryStore, PackOptions, PackWriter, Workspace};

#[test]
fn one_address_with_a_million_names_pages_correctly() -> Result<()> {
    let store = MemoryStore::default();
    let address = [192, 0, 2, 1].into();
    let builder = september("mine")
        .compression(Compression::Fast)
        .workspace(Workspace::new().memory(8 << 20));
    let mut ingest = fill(builder, &store, &["before.com 192.0.2.0", "after.com 192.0.2.2"])?;
    for number in 0..1_000_000_u64 {
        assert_eq!(
            ingest.add_address(format!("{:06}.a.com", number * 7919 % 1_000_000), address)?,
            Ok(())
        );
    }
    ingest.commit()?;

    let remote = Remote::new(&store, Fault::None);
    let query = open(&remote)?.ip(address.into());
    let mut cursor = None;
    let mut next = 0;
    while next == 0 || cursor.is_some() {
        let page = query.page(Paging::limit(9_999).block_budget(4).cursor(cursor))?;
        for row in page.data {
            assert_eq!(row.name.as_str()[..6].parse(), Ok(next));
            next += 1;
        }
        cursor = page.meta.next_cursor;
    }
    assert_eq!(next, 1_000_000);
    let narrow = query.under(&name("900000.a.com")).page(Paging::limit(9).block_budget(1))?;
    assert_eq!(narrow.data.len(), 1);
    assert!(!narrow.meta.partial);
    Ok(())
}

#[test]
fn an_index_head_of_over_a_mebibyte_is_read() -> Result<()> {
    let options = PackOptions::new(Dataset::RevPairs)
        .block_records(NonZeroU16::MIN)
        .page_entries(NonZeroU16::MIN);
    let mut writer = PackWriter::new(options, Vec::new());
    let long = format!("com.{0}.{0}.{0}", "a".repeat(60));
    for number in 0..6_000 {
        let pair =
            Pair::Address { address: Ipv4Addr::from_bits(number).into(), name: long.as_bytes() };
        writer.push(Record::pair(pair, KeyFlags::EXACT)?.row())?;
    }
    let written = writer.finish()?;
    assert!(written.head().page_bytes(0).unwrap().start > 1 << 20);

    let pack = wait(Pack::open(written.to_source(), Options::new()))?;
    let mut rows = 0;
    wait(pack.scan("0.0.20.0/24".parse::<Network>()?.keys()).try_for_each(|_| {
        rows += 1;
        Ok::<_, dpk::Error>(())
    }))?;
    assert_eq!(rows, 256);
    Ok(())
}
