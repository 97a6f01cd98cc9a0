//! Sound packs of made-up records.

use std::num::NonZeroU16;

use dpk::pack::{Codec, Compression};
use dpk::record::{
    Basis, Confidence, Evidence, FeedFlags, KeyFlags, Pair, Record, Sighting, SourceBit, SourceSet,
    Verdict,
};
use dpk::{Dataset, Tick};
use dpk_writer::{PackOptions, PackWriter, WrittenPack};

/// The number of the day 2026-10-26.
const DAY: u64 = 298;
/// The first second of [`DAY`].
const SECOND: u64 = DAY * 86_400;
const MAX_NUMBER: u64 = (1 << 53) - 1;
const EXACT: KeyFlags = KeyFlags::EXACT;

pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) records: Vec<Record>,
    pub(crate) pack: WrittenPack,
    pub(crate) time_copy: Option<WrittenPack>,
}

impl Case {
    fn new(name: impl Into<String>, options: PackOptions, records: Vec<Record>) -> Self {
        Self { name: name.into(), pack: write(options, &records), records, time_copy: None }
    }
}

pub(crate) fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for &dataset in Dataset::ALL.iter().filter(|&&dataset| dataset != Dataset::Rev) {
        for &codec in Codec::ALL {
            let options = small(dataset).codec(codec);
            cases.push(Case::new(format!("{dataset}-{codec}"), options, records(dataset)));
        }
    }
    let hosts = || (0..20).map(|number| name(format!("com.example.host{number:02}"))).collect();
    let two_a_page = small(Dataset::Names).page_entries(NonZeroU16::new(2).unwrap());
    let usual = PackOptions::new;
    cases.extend([
        Case::new("usual-layout", usual(Dataset::Names), hosts()),
        Case::new("many-pages", two_a_page, hosts()),
        Case::new("many-parts", two_a_page.max_part_bytes(120), hosts()),
        Case::new("full-last-block", two_a_page, hosts()[..12].to_vec()),
        Case::new("extremes", usual(Dataset::Names), extremes()),
        Case::new("empty", usual(Dataset::Names), Vec::new()),
        Case::new("empty-gzip", usual(Dataset::Domains).codec(Codec::Gzip), Vec::new()),
        Case {
            time_copy: Some(write(small(Dataset::FeedByTime), &records(Dataset::FeedByTime))),
            ..Case::new("with-time-copy", small(Dataset::Feed), records(Dataset::Feed))
        },
    ]);
    cases
}

pub(crate) fn example() -> WrittenPack {
    let keys =
        ["com.example", "com.example-shop", "com.example.api", "com.example.www", "org.example"];
    write(PackOptions::new(Dataset::Names), &keys.map(name))
}

fn small(dataset: Dataset) -> PackOptions {
    PackOptions::new(dataset).block_records(NonZeroU16::new(3).unwrap())
}

fn write(options: PackOptions, records: &[Record]) -> WrittenPack {
    let mut writer = PackWriter::new(options.compression(Compression::Zlib), Vec::new());
    for record in records {
        writer.push(record.row()).unwrap();
    }
    writer.finish().unwrap()
}

fn records(dataset: Dataset) -> Vec<Record> {
    let mut records = match dataset {
        Dataset::Names => names(),
        Dataset::Domains => domains(),
        _ if dataset.is_pairs() => pairs(dataset),
        _ => feed(dataset),
    };
    records.sort_by(|a, b| a.row().key().cmp(b.row().key()));
    records
}

fn names() -> Vec<Record> {
    let day = seen(0, DAY, DAY);
    let stream = seen(5, SECOND + 60, SECOND + 4000);
    [
        Record::name("com.example", EXACT, [seen(0, DAY - 8, DAY)]),
        Record::name("com.example-shop", KeyFlags::WILDCARD, [stream]),
        Record::name("com.example.www", KeyFlags::all(), [day, stream]),
        Record::name("com.example.www._dmarc", EXACT, [day, seen(22, 0, 0)]),
        Record::name("example.xn--bcher-kva", EXACT, [day]),
    ]
    .map(Result::unwrap)
    .into()
}

fn domains() -> Vec<Record> {
    let evidence = |basis, source, at, level| {
        Evidence::new(basis, bit(source), tick(at), Confidence::new(level).unwrap())
    };
    let listed = [evidence(Basis::NrdList, 9, DAY, 0), evidence(Basis::NrdList, 10, DAY, 10)];
    let every_basis = Basis::ALL.iter().map(|&basis| evidence(basis, 3, SECOND, basis.id()));
    [
        Record::domain("com.example", EXACT, [seen(0, DAY - 8, DAY)], []),
        Record::domain("example.a", KeyFlags::empty(), [9, 10].map(|b| seen(b, DAY, DAY)), listed),
        Record::domain("example.b", KeyFlags::all(), [seen(3, SECOND, SECOND + 1)], every_basis),
        Record::domain("org.example", KeyFlags::WILDCARD, [seen(0, DAY, DAY)], []),
    ]
    .map(Result::unwrap)
    .into()
}

fn feed(dataset: Dataset) -> Vec<Record> {
    let at = |second, mask| Verdict::new(tick(second), SourceSet::from_mask(mask));
    let old = FeedFlags::SUSPECT | FeedFlags::OLD_CERTIFICATE;
    let sure = at(SECOND + 5, 0x208).with_confidence(Confidence::new(2).unwrap());
    [
        (
            "com.example",
            EXACT,
            at(SECOND + 86_399, 0x20).with_basis(Basis::CtFirst).with_flags(old),
        ),
        ("example.a", KeyFlags::empty(), at(SECOND, 0x200).with_flags(FeedFlags::PROVISIONAL)),
        ("example.ab", KeyFlags::WILDCARD, at(SECOND, 0x1000).with_basis(Basis::Zone)),
        (
            "example.b",
            KeyFlags::all(),
            sure.with_basis(Basis::NrdList).with_basis(Basis::NrdCtRdap),
        ),
        ("org.example", EXACT, at(SECOND + 300, 0x22).with_flags(FeedFlags::all())),
    ]
    .map(|(key, flags, verdict)| Record::feed(dataset, key, flags, verdict).unwrap())
    .into()
}

fn pairs(dataset: Dataset) -> Vec<Record> {
    let at = |address: &str, name| Pair::Address { address: address.parse().unwrap(), name };
    let to = |target, name| Pair::Alias { target, name };
    let pairs = [
        (at("192.0.2.1", b"com.example"), EXACT),
        (at("192.0.2.1", b"com.example.www"), KeyFlags::all()),
        (at("192.0.2.46", b"org.example"), KeyFlags::WILDCARD),
        (at("198.51.100.0", b"com.example"), EXACT),
        (at("2001:db8::1", b"com.example"), EXACT),
        (to(b"com.example", b"com.example.www"), EXACT),
        (to(b"com.example", b"org.example"), KeyFlags::WILDCARD),
        (to(b"com.example-cdn", b"com.example.img"), EXACT),
        (to(b"com.example.www", b"com.example.shop"), KeyFlags::all()),
    ];
    let own = pairs.into_iter().filter(|(pair, _)| pair.dataset() == dataset);
    own.map(|(pair, flags)| Record::pair(pair, flags).unwrap()).collect()
}

/// Returns records that the container allows and no corpus holds.
fn extremes() -> Vec<Record> {
    let widest = [seen(0, 0, MAX_NUMBER), seen(63, MAX_NUMBER, MAX_NUMBER)];
    vec![
        name([0]),
        Record::name("a", EXACT, widest).unwrap(),
        name("a".repeat(300)),
        name("a".repeat(299) + "b"),
        name([0xff, 0xfe]),
    ]
}

fn name(key: impl AsRef<[u8]>) -> Record {
    Record::name(key, EXACT, [seen(0, DAY, DAY)]).unwrap()
}

fn seen(source: u8, first: u64, last: u64) -> Sighting {
    Sighting::new(bit(source), tick(first)).and(tick(last))
}

fn bit(number: u8) -> SourceBit {
    SourceBit::new(number).unwrap()
}

fn tick(count: u64) -> Tick {
    Tick::new(count).unwrap()
}
