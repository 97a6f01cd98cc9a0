//! A dataset's id and a raw block, as it is once inflated and past its CRC.

use std::ops::ControlFlow;

use dpk::pack::{Block, BlockBuilder, BlockCursor, Format, Head, Page};
use dpk::record::{Record, RowList};
use dpk::{Bytes, Dataset, Result};

use crate::fixtures;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let first_block = |idx: std::path::PathBuf| {
        let [index, part] =
            [idx.with_file_name("idx"), idx.with_file_name("part.000")].map(std::fs::read);
        let index = index.ok()?;
        let head = Head::parse(&index[..Head::len_from(&index).ok()? as usize]).ok()?;
        let place = head.page_bytes(0)?;
        let page = Page::parse(&head, 0, &index[place.start as usize..place.end as usize]).ok()?;
        let place = page.entries()[0].bytes();
        let cursor =
            page.entries()[0].open(&part.ok()?[place.start as usize..place.end as usize]).ok()?;
        Some([&[head.dataset().id()], &cursor.raw()[..]].concat())
    };
    let indexes = fixtures::paths("packs/valid").into_iter().filter(|path| path.ends_with("idx"));
    indexes.filter_map(first_block).filter(|block| block.len() < 8192).collect()
}

pub(crate) fn check(input: &[u8]) -> bool {
    let Some(dataset) = input.first().copied().and_then(Dataset::from_id) else { return false };
    let raw = Bytes::copy_from_slice(&input[1..]);
    let open = || BlockCursor::new(dataset, raw.clone());
    let records = open().and_then(step_through);
    let block = open().and_then(Block::new);
    assert_eq!(records.as_ref().ok(), open().and_then(walk_through).as_ref().ok());
    let (Ok(records), Ok(block)) = (records, block) else { return false };

    for row in records.iter().map(Record::row) {
        assert_eq!(block.seek(row.key()).unwrap().row().map(|it| it.key()), Some(row.key()));
        std::hint::black_box((row.name().ok(), row.pair(), serde_json::to_vec(&row).ok()));
    }
    let ascends = records.is_sorted_by(|a, b| a.row().key() < b.row().key());
    if ascends && records.len() < 4096 && records.iter().all(|it| it.row().check_writable().is_ok())
    {
        let mut builder = BlockBuilder::new(Format::new(dataset));
        records.iter().for_each(|record| drop(builder.push(record.row()).unwrap()));
        let built = builder.take().map(|it| it.bytes().clone()).unwrap_or_default();
        assert_eq!(built, raw, "a block has one spelling");
    }
    if ascends {
        merges_agree(&records);
    }
    true
}

fn step_through(mut cursor: BlockCursor) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    while let Some(row) = cursor.row() {
        records.push(row.to_record());
        cursor.advance()?;
    }
    Ok(records)
}

fn walk_through(mut cursor: BlockCursor) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    let walked = cursor.walk(|row| {
        records.push(row.to_record());
        ControlFlow::<()>::Continue(())
    });
    walked.map(|_| records)
}

/// Gives two in three keys their neighbour's fields as well, and merges those by the list and by the record.
fn merges_agree(records: &[Record]) {
    let mut lists = vec![RowList::default(); 2];
    let mut expected = records.to_vec();
    for (at, record) in expected.iter_mut().enumerate() {
        let own = records[at].row();
        lists[at % 2].push(own);
        let neighbour = records[(at + 1) % records.len()].row();
        if let Some(other) =
            neighbour.with_key(own.key(), neighbour.flags()).ok().filter(|_| at % 3 > 0)
        {
            lists[1 - at % 2].push(other);
            record.merge(other).unwrap();
        }
    }
    let mut merged = RowList::default();
    merged.merge(&lists, |_, _| ()).unwrap();
    assert_eq!(Vec::from_iter(merged.iter().map(|row| row.to_record())), expected);
}
