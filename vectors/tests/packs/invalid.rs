//! Packs with one flaw each, assembled field by field.

use dpk::PackFault as Fault;
use dpk_writer::reader::verify::Check;

use dpk_fixtures::pack::forge::{Block, Files, Forge, SEEN, record, varint};

pub(crate) struct Case {
    pub(crate) name: &'static str,
    pub(crate) files: Files,
    /// The fault that a reader of every record meets, or `None` if only the verifier finds the
    /// flaw.
    pub(crate) reader: Option<Fault>,
    pub(crate) check: Check,
}

/// The offsets in the head of [`base`] of the parts table, and of the first page's offset.
const PARTS_TABLE: usize = 64;
const FIRST_PAGE_OFFSET: usize = PARTS_TABLE + 16 + 3 * (2 + "com.a".len());

/// Returns a sound pack of three blocks under two pages.
fn base() -> Forge {
    Forge::names(&["com.a", "com.b", "com.c", "com.d", "com.e"])
}

fn forged(flaw: impl FnOnce(&mut Forge)) -> Files {
    let mut pack = base();
    flaw(&mut pack);
    pack.files()
}

fn damaged(flaw: impl FnOnce(&mut Files)) -> Files {
    let mut files = base().files();
    flaw(&mut files);
    files
}

/// Returns the base pack with `bytes` written into its head, and the head's CRC corrected.
fn head(at: usize, bytes: &[u8]) -> Files {
    damaged(|files| files.patch_head(at, bytes))
}

/// Returns the base pack with these bytes in place of the record `com.b`.
fn second_record(bytes: &[u8]) -> Files {
    let raw = [&record(0, "com.a", 1, SEEN), bytes].concat();
    forged(|pack| pack.blocks[0] = Block::new("com.a", 2, &raw))
}

fn one_record(dataset: u8, key: &str, body: &[u8]) -> Files {
    Forge::single(dataset, Block::new(key, 1, &record(0, key, 1, body)), key).files()
}

fn evidence(entries: &[[u8; 5]]) -> Files {
    one_record(2, "com.a", &[SEEN, &[entries.len() as u8], entries.as_flattened()].concat())
}

pub(crate) fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for (name, fault, files) in of_the_index() {
        cases.push(Case { name, files, reader: Some(fault), check: Check::Index });
    }
    for (name, fault, check, files) in of_blocks() {
        cases.push(Case { name, files, reader: Some(fault), check });
    }
    for (name, files) in of_records() {
        cases.push(Case { name, files, reader: Some(Fault::Record), check: Check::Record });
    }
    for (name, check, files) in reader_only() {
        cases.push(Case { name, files, reader: None, check });
    }
    cases
}

fn of_the_index() -> Vec<(&'static str, Fault, Files)> {
    vec![
        ("magic", Fault::Magic, head(0, b"DPK1")),
        ("version-2", Fault::Version, head(4, &[2])),
        ("dataset-8", Fault::Dataset, head(5, &[8])),
        ("codec-3", Fault::Codec, head(8, &[3])),
        ("reserved-byte", Fault::Header, head(59, &[1])),
        ("no-records-a-block", Fault::Header, head(6, &[0])),
        ("no-parts", Fault::Header, head(10, &[0])),
        ("too-many-records", Fault::Header, head(16, &[7])),
        ("head-crc", Fault::Head, damaged(|files| files.idx[60] ^= 1)),
        ("part-lacks-a-block", Fault::Head, head(PARTS_TABLE + 12, &[2])),
        ("last-key-too-low", Fault::Head, forged(|pack| pack.last_key = "com.d".into())),
        ("cut-header", Fault::ShortRead, damaged(|files| files.idx.truncate(63))),
        ("cut-head", Fault::ShortRead, damaged(|files| files.idx.truncate(100))),
        ("cut-page", Fault::Tiling, damaged(|files| _ = files.idx.pop())),
        ("gap-before-a-page", Fault::Tiling, head(FIRST_PAGE_OFFSET, &[1])),
        ("gap-between-blocks", Fault::Tiling, forged(|pack| pack.blocks[1].gap = 1)),
        (
            "gap-after-the-last-block",
            Fault::Tiling,
            damaged(|files| {
                files.parts[0].push(0);
                files.patch_head(PARTS_TABLE, &(files.parts[0].len() as u64).to_le_bytes());
            }),
        ),
        ("gap-before-the-first-block", Fault::Tiling, forged(|pack| pack.blocks[0].gap = 1)),
        ("page-crc", Fault::Page, damaged(|files| *files.idx.last_mut().unwrap() ^= 1)),
        ("block-too-large", Fault::Page, forged(|pack| pack.blocks[1].raw_len = (16 << 20) + 1)),
        ("stream-too-long", Fault::Page, forged(|pack| pack.blocks[1].stored.resize(1045, 0))),
        (
            "short-block-first",
            Fault::Page,
            forged(|pack| {
                pack.blocks[0].records = 1;
                pack.blocks[2].records = 2;
            }),
        ),
        (
            "index-keys-equal",
            Fault::Order,
            forged(|pack| pack.blocks[1].first_key = "com.a".into()),
        ),
    ]
}

fn of_blocks() -> Vec<(&'static str, Fault, Check, Files)> {
    let middle =
        |keys| forged(|pack| pack.blocks[1] = Block { records: 2, ..Block::of_names(keys) });
    let inflate = |name, flaw: fn(&mut Block)| {
        (name, Fault::Inflate, Check::Inflate, forged(|pack| flaw(&mut pack.blocks[1])))
    };
    let order = |name, check, files| (name, Fault::Order, check, files);
    vec![
        ("cut-part", Fault::Tiling, Check::Length, damaged(|files| _ = files.parts[0].pop())),
        ("extra-part", Fault::Tiling, Check::Length, damaged(|files| files.parts.push(vec![0]))),
        inflate("bad-stream", |block| block.stored[0] = 0x07),
        inflate("raw-length-too-long", |block| block.raw_len += 1),
        inflate("raw-length-too-short", |block| block.raw_len -= 1),
        ("block-crc", Fault::Crc, Check::Crc, forged(|pack| pack.blocks[1].crc ^= 1)),
        ("too-few-in-a-block", Fault::Count, Check::Count, middle(&["com.c"])),
        ("too-many-in-a-block", Fault::Count, Check::Count, middle(&["com.c", "com.cc", "com.d"])),
        order("keys-descend", Check::Order, middle(&["com.c", "com.b"])),
        order("key-twice", Check::Unique, middle(&["com.c", "com.c"])),
        order("key-twice-across-blocks", Check::Unique, middle(&["com.c", "com.e"])),
        order("blocks-overlap", Check::Order, middle(&["com.c", "com.f"])),
        order("wrong-index-key", Check::Order, forged(|pack| pack.blocks[1].first_key.push(b'c'))),
        order("wrong-last-key", Check::Bounds, forged(|pack| pack.last_key = "com.f".into())),
        // The verifier refuses a time copy by itself before it sees a record.
        (
            "time-key-without-a-name",
            Fault::Record,
            Check::Dataset,
            one_record(6, "\0\0\0\x07", &[1, 1, 0, 0]),
        ),
    ]
}

fn of_records() -> Vec<(&'static str, Files)> {
    let body = |pieces: &[&[u8]]| second_record(&record(4, "b", 1, &pieces.concat()));
    vec![
        ("shares-too-much", second_record(&record(6, "b", 1, SEEN))),
        ("shares-too-little", second_record(&record(3, ".b", 1, SEEN))),
        ("name-without-flags", second_record(&record(4, "b", 0, SEEN))),
        ("cut-record", body(&[&SEEN[..3]])),
        ("empty-mask", body(&[&[0]])),
        ("mask-of-65-bits", body(&[&[0x81], &[0x80; 8], &[2, 0, 0]])),
        ("padded-varint", body(&[&[1, 0x87, 0, 0]])),
        ("varint-too-large", body(&[&[1], &varint(1 << 53), &[0]])),
        ("last-too-large", body(&[&[1], &varint((1 << 53) - 1), &[1]])),
        ("evidence-twice", evidence(&[[1, 0, 0, 7, 0], [1, 0, 0, 8, 0]])),
        ("evidence-of-source-64", evidence(&[[1, 0, 64, 7, 0]])),
        ("confidence-11", one_record(3, "com.a", &[7, 1, 1, 11, 0])),
    ]
}

fn reader_only() -> Vec<(&'static str, Check, Files)> {
    vec![
        ("wrong-part-number", Check::Header, damaged(|files| files.parts[0][8] = 1)),
        ("gap-across-pages", Check::Index, forged(|pack| pack.blocks[2].gap = 1)),
        ("unknown-basis", Check::Record, evidence(&[[4, 9, 0, 7, 0]])),
        ("basis-in-the-wrong-tier", Check::Record, evidence(&[[3, 0, 0, 7, 0]])),
        ("unknown-basis-bit", Check::Record, one_record(3, "com.a", &[7, 1, 0x20, 0, 0])),
        ("unknown-feed-flag", Check::Record, one_record(3, "com.a", &[7, 1, 1, 0, 0x80])),
        ("suspect-without-a-reason", Check::Record, one_record(5, "com.a", &[7, 1, 1, 0, 2])),
    ]
}
