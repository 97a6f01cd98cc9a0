//! Fuzzes the reader and the verifier of packs. The input is a pack's index, and then its parts.
//!
//! The CRCs of the index's head and pages are corrected first, since a mutation would never get past them.

use std::fs;
use std::ops::Range;
use std::path::Path;

use dpk::pack::Head;
use dpk::record::Record;
use dpk::{Error, KeyRange, Result};
use dpk_reader::Options;
use dpk_reader::blocking::wait;
use dpk_reader::pack::{LocalPack, Pack};
use dpk_reader::verify::Verifier;

use crate::fixtures::{self, MAX_SEED_BYTES};

/// Where the head has its own CRC.
const HEAD_CRC: Range<usize> = 60..64;
/// What a page's entry in the head has beside its key: the key's length, and the page's offset, length
/// and CRC.
const PAGE_ENTRY_FIXED_BYTES: usize = 2 + 8 + 4 + 4;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let packs = fixtures::index_paths("packs").into_iter().map(|path| index_and_parts(&path));
    packs.filter(|pack| pack.len() < MAX_SEED_BYTES).collect()
}

fn index_and_parts(index_path: &Path) -> Vec<u8> {
    let mut bytes = fs::read(index_path).unwrap();
    for number in 0.. {
        let Ok(part) = fs::read(index_path.with_file_name(format!("part.{number:03}"))) else {
            break;
        };
        bytes.extend(part);
    }
    bytes
}

pub(crate) fn check(input: &[u8]) -> bool {
    let mut bytes = input.to_vec();
    let Some(head) = correct_crcs(&mut bytes) else { return false };
    let source = split_into_layers(&bytes, &head);

    let report = wait(Verifier::new().verify(source.clone(), None));
    // An unsound pack is read too, because that must not panic either.
    let records = wait(read_each_way(source));
    if report.and_then(|report| report.ensure_sound()).is_err() {
        return false;
    }
    let records = records.expect("a sound pack can be read");
    assert_eq!(records.forward.len() as u64, head.records());
    assert!(records.forward.iter().eq(records.backward.iter().rev()));
    assert_eq!(records.forward, records.by_key);
    true
}

/// Cuts `bytes` into layers of the sizes that `head` gives, as far as the bytes go.
fn split_into_layers(mut bytes: &[u8], head: &Head) -> LocalPack {
    let mut take = |len: u64| {
        let (layer, rest) = bytes.split_at(bytes.len().min(len as usize));
        bytes = rest;
        layer.to_vec()
    };
    let index = take(head.index_size());
    let parts: Vec<Vec<u8>> = head.part_sizes().map(take).collect();
    LocalPack::from_bytes(index, parts)
}

/// The records of one pack, as each way of reading gives them.
struct Records {
    forward: Vec<Record>,
    backward: Vec<Record>,
    by_key: Vec<Record>,
}

/// Reads the pack in all three ways. Each is tried even if an earlier one has failed.
async fn read_each_way(source: LocalPack) -> Result<Records> {
    let pack = Pack::open(source, Options::new()).await?;

    let mut forward = Vec::new();
    let forward_scan = pack.scan(KeyRange::all()).try_for_each(|row| {
        forward.push(row.to_record());
        Ok::<_, Error>(())
    });
    let forward_result = forward_scan.await;

    // The extra key makes sure that there is a lookup even if the scan found nothing.
    let mut keys: Vec<&[u8]> = forward.iter().map(|record| record.row().key()).collect();
    keys.push(b"m");
    let lookup_result = pack.get_many(&keys).await;

    let mut backward = Vec::new();
    let mut backward_scan = pack.scan_back(KeyRange::all());
    while let Some(row) = backward_scan.next().await? {
        backward.push(row.to_record());
    }

    forward_result?;
    let by_key = lookup_result?.into_iter().take(forward.len()).flatten().collect();
    Ok(Records { forward, backward, by_key })
}

/// Corrects the CRCs of the head and the pages at the start of `bytes`, and returns that head.
fn correct_crcs(bytes: &mut [u8]) -> Option<Head> {
    let head_len = Head::len_from(bytes).ok()? as usize;
    let head = correct_head_crc(bytes.get_mut(..head_len)?)?;

    // The head ends with an entry for each page, and each entry ends with that page's CRC.
    let mut entry_end = head_len;
    let page_keys: Vec<_> = head.page_keys().collect();
    for (number, key) in page_keys.iter().enumerate().rev() {
        let page = head.page_bytes(number as u32)?;
        let crc = crc32fast::hash(bytes.get(page.start as usize..page.end as usize)?);
        bytes[entry_end - 4..entry_end].copy_from_slice(&crc.to_le_bytes());
        entry_end -= key.len() + PAGE_ENTRY_FIXED_BYTES;
    }
    correct_head_crc(&mut bytes[..head_len])
}

fn correct_head_crc(head: &mut [u8]) -> Option<Head> {
    head.get_mut(HEAD_CRC)?.fill(0);
    let crc = crc32fast::hash(head);
    head[HEAD_CRC].copy_from_slice(&crc.to_le_bytes());
    Head::parse(head).ok()
}
