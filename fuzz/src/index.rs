//! A pack's index and then its parts. The CRCs of the head and the pages are made to fit.

use std::fs;

use dpk::pack::Head;
use dpk::record::Record;
use dpk::{KeyRange, Result};
use dpk_reader::Options;
use dpk_reader::blocking::wait;
use dpk_reader::pack::{LocalPack, Pack};
use dpk_reader::verify::Verifier;

use crate::fixtures;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let indexes = fixtures::paths("packs").into_iter().filter(|path| path.ends_with("idx"));
    let packs = indexes.map(|idx| {
        let parts = (0..).map_while(|n| fs::read(idx.with_file_name(format!("part.{n:03}"))).ok());
        Vec::from_iter(fs::read(&idx).into_iter().chain(parts).flatten())
    });
    packs.filter(|pack| pack.len() < 8192).collect()
}

pub(crate) fn check(input: &[u8]) -> bool {
    let mut bytes = input.to_vec();
    let Some(head) = seal(&mut bytes) else { return false };
    let mut rest = &bytes[..];
    let mut take = |len: u64| rest.split_off(..rest.len().min(len as usize)).unwrap().to_vec();
    let source =
        LocalPack::from_bytes(take(head.index_size()), Vec::from_iter(head.part_sizes().map(take)));

    let report = wait(Verifier::new().verify(source.clone(), None));
    let read = wait(read_each_way(source));
    let Ok(()) = report.and_then(|report| report.ensure_sound()) else { return false };
    let [forward, backward, looked_up] = read.expect("a sound pack can be read");
    assert_eq!(forward.len() as u64, head.records());
    assert!(forward.iter().eq(backward.iter().rev()) && forward == looked_up);
    true
}

/// Each way is tried, even if another fails.
async fn read_each_way(source: LocalPack) -> Result<[Vec<Record>; 3]> {
    let pack = Pack::open(source, Options::new()).await?;
    let mut forward = Vec::new();
    let mut backward = Vec::new();
    let scanned = pack.scan(KeyRange::all()).try_for_each(|row| {
        forward.push(row.to_record());
        Result::Ok(())
    });
    let scanned: Result<()> = scanned.await;
    let keys = Vec::from_iter(forward.iter().map(|it| it.row().key()).chain([&b"m"[..]]));
    let looked_up = pack.get_many(&keys).await;
    let mut scan = pack.scan_back(KeyRange::all());
    while let Some(row) = scan.next().await? {
        backward.push(row.to_record());
    }
    let looked_up = scanned.and(looked_up)?.into_iter().take(forward.len()).flatten().collect();
    Ok([forward, backward, looked_up])
}

fn seal(bytes: &mut [u8]) -> Option<Head> {
    let head_len = Head::len_from(bytes).ok()? as usize;
    let head = seal_head(bytes.get_mut(..head_len)?)?;
    // The top level ends the head, and a page's CRC ends its entry.
    let mut end = head_len;
    let keys = Vec::from_iter(head.page_keys());
    for (number, key) in keys.iter().enumerate().rev() {
        let page = head.page_bytes(number as u32)?;
        let crc = crc32fast::hash(bytes.get(page.start as usize..page.end as usize)?);
        bytes[end - 4..end].copy_from_slice(&crc.to_le_bytes());
        end -= 2 + key.len() + 8 + 4 + 4;
    }
    seal_head(&mut bytes[..head_len])
}

fn seal_head(head: &mut [u8]) -> Option<Head> {
    head.get_mut(60..64)?.fill(0);
    let crc = crc32fast::hash(head);
    head[60..64].copy_from_slice(&crc.to_le_bytes());
    Head::parse(head).ok()
}
