/// The example of `Dataset` in dpk/src/dataset.rs.
#[test]
fn dataset() {
    use dpk::Dataset;

    assert_eq!("new-name".parse(), Ok(Dataset::NewName));
    assert_eq!(Dataset::NewName.time_copy().map(Dataset::id), Some(7));
}

/// The example of `Sha256` in dpk/src/digest.rs.
#[test]
fn digest_sha256() {
    let hash = dpk::Sha256::of(b"{}");
    assert_eq!(hash.short(), "44136fa355b3");
    assert_eq!(hash.to_string().parse(), Ok(hash));
}

/// The example of `Hasher` in dpk/src/digest.rs.
#[test]
fn digest_hasher() {
    let mut hasher = dpk::Hasher::default();
    hasher.update(b"{");
    hasher.update(b"}");
    assert_eq!(hasher.finish(), dpk::Blob::of(b"{}"));
}

/// The example of `Error` in dpk/src/error.rs.
#[test]
fn error() {
    use dpk::{Day, ErrorKind};

    let error = "2026-02-30".parse::<Day>().unwrap_err().context("--date");
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert_eq!(error.to_string(), r#"--date: "2026-02-30" is not a day (YYYY-MM-DD)"#);
}

/// The example of `Facts` in dpk/src/feed/facts.rs.
#[test]
fn feed_facts() -> Result<(), impl std::fmt::Debug> {
    use dpk::{feed::Facts, record::SourceBit};

    let (mut facts, bit) = (Facts::default(), SourceBit::new(1).unwrap());
    facts.note_certificate("com.example", bit, 3_456_789);
    facts.note_certificate("com.example", bit, 60);
    assert_eq!(Facts::parse(&facts.to_bytes())?.certificates().next(), Some(("com.example", bit, 60)));
    Ok::<(), dpk::Error>(())
}

/// The example of `judge` in dpk/src/feed/judge.rs.
#[test]
fn feed_judge() -> Result<(), impl std::fmt::Debug> {
    use dpk::record::{Basis, FeedFlags, KeyFlags, Record, Sighting};
    use dpk::{Day, Moment, source::Registry};

    let (mut registry, day): (_, Day) = (Registry::default(), "2026-10-27".parse()?);
    let bit = registry.register(&"thc-ct".parse()?)?.bit().unwrap();
    let seen = Sighting::new(bit, Moment::Day(day).tick().unwrap());
    let record = Record::name("com.example", KeyFlags::EXACT, [seen])?;

    let verdict = dpk::feed::judge(record.row(), &registry, day.span(), FeedFlags::empty())?;
    assert!(verdict.unwrap().has_basis(Basis::CtFirst));
    Ok::<(), dpk::Error>(())
}

/// The example of `Summary` in dpk/src/feed/summary.rs.
#[test]
fn feed_summary() -> Result<(), impl std::fmt::Debug> {
    let mut summary = dpk::feed::Summary::default();
    summary.count("com.np", false, [&"oi-nrd".parse()?]);

    let read = dpk::feed::Summary::parse(&summary.to_bytes("2026-10-27".parse()?))?;
    assert_eq!(read.into_counts()["com.np"].new, 1);
    Ok::<(), dpk::Error>(())
}

/// The example of `KeyRange` in dpk/src/key_range.rs.
#[test]
fn key_range() -> Result<(), impl std::fmt::Debug> {
    use dpk::{KeyRange, Name};

    let name: Name = "example.com".parse()?;
    let (itself, below) = (KeyRange::only(name.key()), KeyRange::below(&name));
    assert!(itself.contains(b"com.example") && below.contains(b"com.example.www"));

    let between = b"com.example-shop";
    assert!(!itself.contains(between) && !below.contains(between));
    Ok::<(), dpk::Error>(())
}

/// The example of the page of dpk/src/ledger/mod.rs.
#[test]
fn ledger() -> Result<(), impl std::fmt::Debug> {
    use dpk::ledger::{Delta, Filter};

    let mut filter = Filter::new(1, "2026-10-27T00:00:00Z".parse()?)?;
    filter.insert(b"com.example");

    let mut delta = Delta::new(&filter);
    assert!(filter.contains(b"com.example") && !filter.contains(b"com.fresh"));
    assert!(delta.insert(b"com.fresh") && !delta.insert(b"com.fresh"));
    Ok::<(), dpk::Error>(())
}

/// The example of the page of dpk/src/lib.rs.
#[test]
fn crate_page() -> Result<(), impl std::fmt::Debug> {
    use dpk::pack::{BlockBuilder, Format};
    use dpk::record::{KeyFlags, Record, Sighting, SourceBit};
    use dpk::{Dataset, KeyRange, Moment, Name};

    // A name's key is its labels in reverse, so that all below a domain sort together.
    let name: Name = "WWW.Example.com.".parse()?;
    assert_eq!(name.key(), b"com.example.www");

    // Source 0 saw it on one day. Put that in a block, as packs hold it.
    let day = Moment::Day("2026-10-26".parse()?);
    let seen = Sighting::new(SourceBit::new(0).unwrap(), day.tick().unwrap());
    let mut builder = BlockBuilder::new(Format::new(Dataset::Names));
    builder.push(Record::name(name.key(), KeyFlags::EXACT, [seen])?.row())?;

    // Read it back. A row borrows the block's bytes.
    let cursor = builder.take().unwrap().cursor()?;
    let row = cursor.row().unwrap();
    assert_eq!(row.name()?, "www.example.com");
    assert!(row.sightings().eq([seen]));
    assert!(KeyRange::below(&"example.com".parse()?).contains(row.key()));
    Ok::<(), dpk::Error>(())
}

/// The example of the page of dpk/src/manifest/mod.rs.
#[test]
fn manifest() -> Result<(), impl std::fmt::Debug> {
    use dpk::Blob;
    use dpk::manifest::{Kind, Manifest};

    let list = Blob::of(b"// a synthetic list\n");
    let manifest = Manifest::builder(Kind::Ref, "2026-10-26T00:00:00Z".parse()?)
        .layer("public_suffix_list.dat", list)
        .annotation("sha256", list.digest().sha256())
        .annotation("bytes", list.size())
        .annotation("url", "https://lists.example/psl.dat")
        .build()?;

    let read = Manifest::parse(&manifest.to_bytes())?;
    assert_eq!(read.layers()[0].media_type(), "text/plain");
    assert_eq!(read.annotation("bytes"), Some("20"));
    Ok::<(), dpk::Error>(())
}

/// The example of `Name` in dpk/src/name/mod.rs.
#[test]
fn name() -> Result<(), impl std::fmt::Debug> {
    let name: dpk::Name = "*.API.Bücher.example.".parse()?;
    assert_eq!(name, "api.xn--bcher-kva.example");
    assert_eq!(name.key(), b"example.xn--bcher-kva.api");
    Ok::<(), dpk::Error>(())
}

/// The example of `Normalizer` in dpk/src/name/normalizer.rs.
#[test]
fn name_normalizer() -> Result<(), impl std::fmt::Debug> {
    use dpk::{Normalizer, Refusal, record::KeyFlags};

    let list = dpk::SuffixList::parse("// ===BEGIN ICANN DOMAINS===\nco.uk\n\
    // ===END ICANN DOMAINS===\n// ===BEGIN PRIVATE DOMAINS===\n// ===END PRIVATE DOMAINS===")?;
    let mut normalizer = Normalizer::new(&list);
    assert_eq!(normalizer.key(b"*.Example.COM."), Ok((&b"com.example"[..], KeyFlags::WILDCARD)));
    assert_eq!(normalizer.key(b"co.uk"), Err(Refusal::PublicSuffix));
    Ok::<(), dpk::Error>(())
}

/// The example of `Network` in dpk/src/network.rs.
#[test]
fn network() -> Result<(), impl std::fmt::Debug> {
    let network: dpk::Network = "192.0.2.77/24".parse()?;
    assert_eq!(network.to_string(), "192.0.2.0/24");
    assert_eq!("2001:DB8::1/128".parse::<dpk::Network>()?.to_string(), "2001:db8::1");
    Ok::<(), dpk::Error>(())
}

/// The example of `BlockBuilder` in dpk/src/pack/block_builder.rs.
#[test]
fn pack_block_builder() -> Result<(), impl std::fmt::Debug> {
    use dpk::pack::{BlockBuilder, Format};
    use dpk::record::{KeyFlags, Record, Sighting, SourceBit};
    use dpk::{Dataset, Tick};

    let seen = Sighting::new(SourceBit::new(0).unwrap(), Tick::new(7).unwrap());
    let mut builder = BlockBuilder::new(Format::new(Dataset::Names));
    for key in ["com.a", "com.b"] {
        builder.push(Record::name(key, KeyFlags::EXACT, [seen])?.row())?;
    }
    let block = builder.take().unwrap();
    assert_eq!(block.bytes()[..], *b"\x00\x15com.a\x01\x07\x00\x04\x05b\x01\x07\x00");
    Ok::<(), dpk::Error>(())
}

/// The example of `BlockCursor` in dpk/src/pack/cursor.rs.
#[test]
fn pack_cursor_block_cursor() -> Result<(), impl std::fmt::Debug> {
    use dpk::{Dataset, pack::BlockCursor};

    let raw = &b"\x00\x15com.a\x01\x07\x00\x04\x05b\x01\x07\x00"[..];
    let mut cursor = BlockCursor::new(Dataset::Names, raw.into())?;
    let mut names = Vec::new();
    while let Some(row) = cursor.row() {
        names.push(row.name()?);
        cursor.advance()?;
    }
    assert_eq!(names, ["a.com", "b.com"]);
    Ok::<(), dpk::Error>(())
}

/// The example of `Format` in dpk/src/pack/format.rs.
#[test]
fn pack_format() {
    use dpk::{Dataset, pack::Format};

    let format = Format::new(Dataset::Names);
    assert_eq!(format.part_header(0), *b"DPK1\x01\x01\x00\x10\0\0\x01\0\0\0\0\0");
}

/// The example of `Record` in dpk/src/record/owned.rs.
#[test]
fn record_owned_record() -> Result<(), impl std::fmt::Debug> {
    use dpk::Tick;
    use dpk::record::{KeyFlags, Record, Sighting, SourceBit};

    let on_day = |day| Sighting::new(SourceBit::new(0).unwrap(), Tick::new(day).unwrap());
    let mut record = Record::name("com.example", KeyFlags::EXACT, [on_day(298)])?;
    record.merge(Record::name("com.example", KeyFlags::WILDCARD, [on_day(290)])?.row())?;

    let sighting = record.row().sightings().next().unwrap();
    assert_eq!((sighting.first().get(), sighting.last().get()), (290, 298));
    assert_eq!(record.row().flags(), KeyFlags::all());
    Ok::<(), dpk::Error>(())
}

/// The example of `Pair` in dpk/src/record/pair.rs.
#[test]
fn record_pair() {
    use dpk::Dataset;
    use dpk::record::Pair;

    let pair = Pair::Address { address: [192, 0, 2, 1].into(), name: b"com.example.www" };
    let mut key = Vec::new();
    pair.write_key(&mut key);
    assert_eq!(key, b"\x04\xc0\x00\x02\x01com.example.www");
    assert_eq!(Pair::from_key(Dataset::RevPairs, &key), Some(pair));
}

/// The example of `SourceSet` in dpk/src/record/source_set.rs.
#[test]
fn record_source_set() {
    use dpk::record::{SourceBit, SourceSet};

    let set: SourceSet = [9, 0].into_iter().filter_map(SourceBit::new).collect();
    assert_eq!(set.mask(), 0b10_0000_0001);
}

/// The example of `Verdict` in dpk/src/record/verdict.rs.
#[test]
fn record_verdict() {
    use dpk::Tick;
    use dpk::record::{Basis, FeedFlags, SourceBit, Verdict};

    let verdict = Verdict::new(Tick::new(300).unwrap(), SourceBit::new(1).unwrap().into())
        .with_basis(Basis::NrdList)
        .with_flags(FeedFlags::PROVISIONAL);
    assert!(verdict.has_basis(Basis::NrdList));
}

/// The example of the page of dpk/src/root/mod.rs.
#[test]
fn root() -> Result<(), impl std::fmt::Debug> {
    use dpk::root::{Mode, Root, Snapshot};
    use dpk::source::Registry;

    let root = Root::builder("2026-10-26T05:13:00Z".parse()?, dpk::Sha256::of(b"a list")).build()?;
    let written = Snapshot::new(root, Registry::default(), None)?;

    // A reader fetches the three blobs that the manifest names, and checks their digests.
    let blobs = Snapshot::layers_of(&written.manifest(), Mode::Reader)?;
    assert_eq!(blobs[0], dpk::Blob::of(&written.layers()[0]));
    let read = Snapshot::parse(written.layers().clone(), Mode::Reader)?;
    assert_eq!((read.root().seq(), read.root().as_of()), (1, None));
    Ok::<(), dpk::Error>(())
}

/// The example of `Band` in dpk/src/source/band.rs.
#[test]
fn source_band() -> Result<(), impl std::fmt::Debug> {
    use dpk::source::{Registry, Volume};

    let band = Registry::default().register(&"thc-ct".parse()?)?.band().unwrap();
    assert_eq!(band.judge(40, &[90, 100, 130]), Some(Volume::Within));
    assert_eq!(band.judge(39, &[90, 100, 130]), Some(Volume::Below));
    assert_eq!(band.judge(39, &[]), None);
    Ok::<(), dpk::Error>(())
}

/// The example of `SourceId` in dpk/src/source/id.rs.
#[test]
fn source_id() -> Result<(), impl std::fmt::Debug> {
    use dpk::source::SourceId;

    assert_eq!("thc-ct".parse::<SourceId>()?.as_str(), "thc-ct");
    assert!("My List".parse::<SourceId>().is_err());
    Ok::<(), dpk::Error>(())
}

/// The example of the page of dpk/src/source/mod.rs.
#[test]
fn source() -> Result<(), impl std::fmt::Debug> {
    use dpk::Precision;
    use dpk::source::Registry;

    let mut registry = Registry::default();
    let stream = registry.register(&"oi-nrd".parse()?)?;
    assert_eq!((stream.bit().unwrap().get(), stream.precision()), (1, Precision::Second));

    let own = registry.register(&"my-crawler".parse()?)?;
    assert_eq!((own.bit().unwrap().get(), own.precision()), (22, Precision::Day));
    Ok::<(), dpk::Error>(())
}

/// The example of `Content` in dpk/src/store/content.rs.
#[test]
fn store_content() -> Result<(), impl std::fmt::Debug> {
    use dpk::{Bytes, store::Content};

    let content = Bytes::from_static(b"DPK1");
    assert_eq!(content.read_range(1..3)?, "PK");
    assert!(content.read_range(3..5).is_err());
    Ok::<(), dpk::Error>(())
}

/// The example of `SuffixList` in dpk/src/suffix/mod.rs.
#[test]
fn suffix_suffix_list() -> Result<(), impl std::fmt::Debug> {
    let list = dpk::SuffixList::parse(
        "// ===BEGIN ICANN DOMAINS===\nio\n// ===END ICANN DOMAINS===\n\
         // ===BEGIN PRIVATE DOMAINS===\ngithub.io\n// ===END PRIVATE DOMAINS===\n",
    )?;
    let name = "www.x.github.io".parse()?;
    assert_eq!(list.suffix(&name), "io");
    assert_eq!(list.domain(&name).unwrap(), "github.io");
    assert_eq!(list.site(&name).unwrap(), "x.github.io");
    Ok::<(), dpk::Error>(())
}

/// The example of `DomainFinder` in dpk/src/suffix/mod.rs.
#[test]
fn suffix_domain_finder() -> Result<(), impl std::fmt::Debug> {
    let list = dpk::SuffixList::parse("// ===BEGIN ICANN DOMAINS===\nco.uk\n\
    // ===END ICANN DOMAINS===\n// ===BEGIN PRIVATE DOMAINS===\n// ===END PRIVATE DOMAINS===")?;
    let mut domains = dpk::DomainFinder::new(&list);
    assert_eq!(domains.domain_of(b"uk.co.example.www"), Some(&b"uk.co.example"[..]));
    assert_eq!(domains.domain_of(b"uk.co"), None);
    Ok::<(), dpk::Error>(())
}

/// The example of `Tag` in dpk/src/tag/mod.rs.
#[test]
fn tag() -> Result<(), impl std::fmt::Debug> {
    use dpk::{Dataset, Sha256, Tag};

    let (source, day) = ("thc-ct".parse()?, "2026-10-26".parse()?);
    let tag = Tag::file_segment(&source, day, Sha256::of(b"{}"), Dataset::Domains);
    assert_eq!(tag.as_str(), "thc-ct.20261026.44136fa355b3-d");
    assert!("Latest".parse::<Tag>().is_err());
    Ok::<(), dpk::Error>(())
}

/// The example of `unit` in dpk/src/tag/tier.rs.
#[test]
fn tag_tier_unit() -> Result<(), impl std::fmt::Debug> {
    let week = dpk::Tier::Week.unit("2026-10-28T09:30:00Z".parse()?).unwrap();
    assert_eq!(week.to_string(), "2026-10-26T00:00:00Z to 2026-11-02T00:00:00Z");
    Ok::<(), dpk::Error>(())
}

/// The example of `tier` in dpk/src/tag/tier.rs.
#[test]
fn tag_tier() -> Result<(), impl std::fmt::Debug> {
    use dpk::{Dataset, Tag, Tier};

    let tag = Tag::tier(Dataset::Names, Tier::Week, "2025-12-29T00:00:00Z".parse()?)?;
    assert_eq!(tag.as_str(), "names-w-2026w01");
    assert_eq!(tag.rebuild(2)?.as_str(), "names-w-2026w01-r2");
    Ok::<(), dpk::Error>(())
}

/// The example of `next_build` in dpk/src/tag/tier.rs.
#[test]
fn tag_tier_next_build() -> Result<(), impl std::fmt::Debug> {
    let tag: dpk::Tag = "feed-d-20261026".parse()?;
    assert_eq!(tag.next_build(["feed-d-20261025"])?, tag);
    assert_eq!(tag.next_build(["FEED-D-20261026-R3"])?.as_str(), "feed-d-20261026-r4");
    Ok::<(), dpk::Error>(())
}

/// The example of `Day` in dpk/src/time/day.rs.
#[test]
fn time_day() -> Result<(), impl std::fmt::Debug> {
    let day: dpk::Day = "2026-10-26".parse()?;
    assert_eq!(day.number(), 298);
    assert_eq!(day.start().to_string(), "2026-10-26T00:00:00Z");
    Ok::<(), dpk::Error>(())
}

/// The example of `Day` in dpk/src/time/day.rs.
#[test]
fn time_day_2() {
    use dpk::{Day, Timestamp};
    assert!(Day::EPOCH.start() == Timestamp::EPOCH);
}

/// The example of `Tick` in dpk/src/time/moment.rs.
#[test]
fn time_moment_tick() {
    use dpk::{Precision, Tick};

    let tick = Tick::new(298).unwrap();
    assert_eq!(tick.resolve(Precision::Day).unwrap().to_string(), "2026-10-26");
    assert_eq!(tick.resolve(Precision::Second).unwrap().to_string(), "2026-01-01T00:04:58Z");
}

/// The example of `Month` in dpk/src/time/month.rs.
#[test]
fn time_month() -> Result<(), impl std::fmt::Debug> {
    let month: dpk::Month = "2026-09".parse()?;
    assert_eq!(month.span().days().count(), 30);
    assert_eq!("2026-09-30".parse::<dpk::Day>()?.month(), month);
    Ok::<(), dpk::Error>(())
}

/// The example of `Span` in dpk/src/time/span.rs.
#[test]
fn time_span() -> Result<(), impl std::fmt::Debug> {
    use dpk::Span;

    let night = Span::new("2026-10-26T22:00:00Z".parse()?, "2026-10-27T06:00:00Z".parse()?).unwrap();
    assert_eq!(night.days().count(), 2);
    assert!(!night.contains(night.end()));
    Ok::<(), dpk::Error>(())
}

/// The example of `Timestamp` in dpk/src/time/timestamp.rs.
#[test]
fn time_timestamp() -> Result<(), impl std::fmt::Debug> {
    let time: dpk::Timestamp = "2026-10-27T04:12:09Z".parse()?;
    assert_eq!(time.seconds(), 25_848_729);
    assert_eq!(time.day().to_string(), "2026-10-27");
    Ok::<(), dpk::Error>(())
}

/// The example of `parse_typed` in dpk/src/time/typed.rs.
#[test]
fn time_typed_parse_typed() -> Result<(), impl std::fmt::Debug> {
    use dpk::Timestamp;

    let now = "2026-10-27T12:00:00Z".parse()?;
    let parse = |text| Timestamp::parse_typed(text, now).map(|time| time.to_string());
    assert_eq!(parse("6h")?, "2026-10-27T06:00:00Z");
    assert_eq!(parse("2026-10-27T05:45:00+05:45")?, "2026-10-27T00:00:00Z");
    Ok::<(), dpk::Error>(())
}

/// The example of `parse_typed` in dpk/src/time/typed.rs.
#[test]
fn time_typed_parse_typed_2() -> Result<(), impl std::fmt::Debug> {
    use dpk::Day;

    let now = "2026-01-15T12:00:00Z".parse()?;
    assert_eq!(Day::parse_typed("2026/1/14", now)?, Day::parse_typed("yesterday", now)?);
    assert!(Day::parse_typed("01/02/2026", now).is_err());
    Ok::<(), dpk::Error>(())
}

/// The example of `parse_typed` in dpk/src/time/typed.rs.
#[test]
fn time_typed_parse_typed_3() -> Result<(), impl std::fmt::Debug> {
    assert_eq!(dpk::Month::parse_typed("2026/9")?, dpk::Month::parse_typed("202609")?);
    Ok::<(), dpk::Error>(())
}
