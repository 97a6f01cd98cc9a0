//! Fuzzes the decoders of blocks. The input is a dataset's id and then a raw block, as it is once it has
//! been inflated and its CRC checked.

use std::fs;
use std::hint::black_box;
use std::ops::ControlFlow;
use std::path::Path;

use dpk::pack::{Block, BlockBuilder, BlockCursor, Format, Head, Page};
use dpk::record::{Record, RowList};
use dpk::{Bytes, Dataset, Result};

use crate::fixtures::{self, MAX_SEED_BYTES};

/// A builder ends its block at this many records.
const BLOCK_RECORDS: usize = 4096;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let index_paths = fixtures::index_paths("packs/valid");
    let seeds = index_paths.iter().filter_map(|path| seed_from_first_block(path));
    seeds.filter(|seed| seed.len() < MAX_SEED_BYTES).collect()
}

fn seed_from_first_block(index_path: &Path) -> Option<Vec<u8>> {
    let index = fs::read(index_path).ok()?;
    let head_len = Head::len_from(&index).ok()? as usize;
    let head = Head::parse(&index[..head_len]).ok()?;

    let page_range = head.page_bytes(0)?;
    let page_bytes = &index[page_range.start as usize..page_range.end as usize];
    let page = Page::parse(&head, 0, page_bytes).ok()?;

    let part = fs::read(index_path.with_file_name("part.000")).ok()?;
    let block = &page.entries()[0];
    let block_range = block.bytes();
    let cursor = block.open(&part[block_range.start as usize..block_range.end as usize]).ok()?;
    Some([&[head.dataset().id()], &cursor.raw()[..]].concat())
}

pub(crate) fn check(input: &[u8]) -> bool {
    let Some((&dataset_id, raw)) = input.split_first() else { return false };
    let Some(dataset) = Dataset::from_id(dataset_id) else { return false };
    let raw = Bytes::copy_from_slice(raw);
    let open = || BlockCursor::new(dataset, raw.clone());

    let stepped = open().and_then(step_through).ok();
    let walked = open().and_then(walk_through).ok();
    assert_eq!(stepped, walked);
    let block = open().and_then(Block::new);
    let (Some(records), Ok(block)) = (stepped, block) else { return false };

    for row in records.iter().map(Record::row) {
        let cursor = block.seek(row.key()).unwrap();
        assert_eq!(cursor.row().map(|found| found.key()), Some(row.key()));
        black_box(row.name().ok());
        black_box(row.pair());
        black_box(serde_json::to_vec(&row).ok());
    }

    if records.is_sorted_by(|a, b| a.row().key() < b.row().key()) {
        let is_writable = records.iter().all(|record| record.row().check_writable().is_ok());
        if is_writable && records.len() < BLOCK_RECORDS {
            assert_eq!(write_block(dataset, &records), raw, "a block has only one encoding");
        }
        check_that_merges_agree(&records);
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

fn write_block(dataset: Dataset, records: &[Record]) -> Bytes {
    let mut builder = BlockBuilder::new(Format::new(dataset));
    for record in records {
        builder.push(record.row()).unwrap();
    }
    builder.take().map(|block| block.bytes().clone()).unwrap_or_default()
}

/// Checks that merging lists of rows gives the same as merging single records.
///
/// The records go into two lists by turns. Two keys in three also go into the other list, with the fields
/// of the next record.
fn check_that_merges_agree(records: &[Record]) {
    let mut lists = [RowList::default(), RowList::default()];
    let mut expected = Vec::new();
    for (index, record) in records.iter().enumerate() {
        let own_list = index % 2;
        lists[own_list].push(record.row());

        let mut merged = record.clone();
        let next = records[(index + 1) % records.len()].row();
        if let Ok(second_row) = next.with_key(record.row().key(), next.flags())
            && index % 3 > 0
        {
            lists[1 - own_list].push(second_row);
            merged.merge(second_row).unwrap();
        }
        expected.push(merged);
    }

    let mut merged = RowList::default();
    merged.merge(&lists, |_, _| ()).unwrap();
    let actual: Vec<Record> = merged.iter().map(|row| row.to_record()).collect();
    assert_eq!(actual, expected);
}
