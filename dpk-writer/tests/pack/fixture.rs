//! Writing and reading whole packs in memory.

use std::num::NonZeroU16;

use dpk::pack::{BlockEntry, Head, Page};
use dpk::record::{KeyFlags, Record, Sighting, SourceBit};
use dpk::{Dataset, ErrorKind, KeyRange, Result, SuffixList, Tick};
use dpk_reader::Options;
use dpk_reader::pack::{LocalPack, MergedScan, Pack, PackSource};
use dpk_reader::verify::{Check, Outcome, Report, Verifier};
use dpk_writer::{Compression, PackOptions, PackWriter, WrittenPack};
use pollster::block_on;

use crate::forge::Files;

pub(crate) fn layout(dataset: Dataset, block_records: u16, page_entries: u16) -> PackOptions {
    PackOptions::new(dataset)
        .compression(Compression::Fast)
        .block_records(NonZeroU16::new(block_records).unwrap())
        .page_entries(NonZeroU16::new(page_entries).unwrap())
}

pub(crate) fn seen(bit: u8, at: u64) -> Sighting {
    Sighting::new(SourceBit::new(bit).unwrap(), Tick::new(at).unwrap())
}

pub(crate) fn name(key: impl AsRef<[u8]>) -> Record {
    Record::name(key, KeyFlags::EXACT, [seen(0, 298)]).unwrap()
}

pub(crate) fn key(number: usize) -> String {
    format!("com.n{number:05}")
}

/// The records of the first `count` [`key`]s.
pub(crate) fn numbered(count: usize) -> Vec<Record> {
    (0..count).map(key).map(name).collect()
}

pub(crate) fn write<'a>(
    options: PackOptions,
    records: impl IntoIterator<Item = &'a Record>,
) -> WrittenPack {
    let mut writer = PackWriter::new(options, Vec::new());
    records.into_iter().for_each(|record| writer.push(record.row()).unwrap());
    writer.finish().unwrap()
}

impl Files {
    pub(crate) fn of(pack: &WrittenPack) -> Self {
        let mut parts: Vec<_> = (pack.contents())
            .map(|(_, blob, content)| content.read_range(0..blob.size()).unwrap().to_vec())
            .collect();
        Self { idx: parts.pop().unwrap(), parts }
    }

    pub(crate) fn source(&self) -> LocalPack {
        LocalPack::from_bytes(self.idx.clone(), self.parts.clone())
    }

    /// Every block's entry in a sound index.
    pub(crate) fn entries(&self) -> Vec<BlockEntry> {
        let head = Head::parse(&self.idx).unwrap();
        let page = |number| {
            let range = head.page_bytes(number).unwrap();
            let bytes = &self.idx[range.start as usize..range.end as usize];
            Page::parse(&head, number, bytes).unwrap().entries().to_vec()
        };
        (0..head.pages()).flat_map(page).collect()
    }

    pub(crate) fn raw_blocks(&self) -> Vec<Vec<u8>> {
        let inflate = |entry: &BlockEntry| {
            let part = &self.parts[usize::from(entry.part())];
            let range = entry.bytes();
            entry.open(&part[range.start as usize..range.end as usize]).unwrap().raw().to_vec()
        };
        self.entries().iter().map(inflate).collect()
    }
}

pub(crate) fn open<P: PackSource>(source: P) -> Result<Pack<P>> {
    block_on(Pack::open(source, Options::new()))
}

/// Drains anything that lends rows from `next`.
macro_rules! drain {
    ($scan:expr) => {
        pollster::block_on(async {
            let mut scan = $scan;
            let mut records = Vec::new();
            while let Some(row) = scan.next().await? {
                records.push(row.to_record());
            }
            Ok::<_, dpk::Error>(records)
        })
    };
}

pub(crate) fn scan(pack: &Pack<impl PackSource>, range: KeyRange) -> Result<Vec<Record>> {
    drain!(pack.scan(range))
}

/// The rows of a backward scan, put in ascending order.
pub(crate) fn scan_back(pack: &Pack<impl PackSource>, range: KeyRange) -> Result<Vec<Record>> {
    Ok(drain!(pack.scan_back(range))?.into_iter().rev().collect())
}

pub(crate) fn merged(packs: &[Pack<impl PackSource>], range: KeyRange) -> Result<Vec<Record>> {
    drain!(MergedScan::new(packs.to_vec(), range))
}

pub(crate) fn verify(verifier: &Verifier<'_>, source: impl PackSource) -> Report {
    block_on(verifier.verify(source, None)).unwrap()
}

pub(crate) fn with_outcome(report: &Report, outcome: Outcome) -> Vec<Check> {
    Check::ALL.iter().copied().filter(|&check| report.outcome(check) == outcome).collect()
}

#[track_caller]
pub(crate) fn kind<T>(result: Result<T>) -> ErrorKind {
    result.map(drop).unwrap_err().kind()
}

pub(crate) fn suffix_list() -> SuffixList {
    let text = "// ===BEGIN ICANN DOMAINS===\ncom\nuk\nco.uk\n// ===END ICANN DOMAINS===\n\
                // ===BEGIN PRIVATE DOMAINS===\n// ===END PRIVATE DOMAINS===\n";
    SuffixList::parse(text).unwrap()
}
