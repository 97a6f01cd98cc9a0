//! Manifests, and the root entries made from them. The packs are synthetic.

use std::num::NonZeroU16;

use dpk::manifest::{self, Builder, Kind, Manifest};
use dpk::pack::{BlockBuilder, Compression, Compressor, Format, Head, IndexBuilder, PackLayers};
use dpk::record::{KeyFlags, Record, SourceSet, Verdict};
use dpk::root::{Entry, Root};
use dpk::store::Package;
use dpk::{Blob, Dataset, Day, ErrorKind, RootFault, Sha256, Tick, Timestamp};

fn of_kind(kind: Kind) -> Builder {
    Manifest::builder(kind, Timestamp::EPOCH)
}

#[test]
fn the_bytes_are_those_that_oras_writes() {
    let blob = Blob::of(b"{}");
    let manifest = of_kind(Kind::Segment)
        .layer("raw", blob)
        .layer("facts.json", blob)
        .annotation("url", "https://a.example/?a=<\"é\">&b\u{2028}")
        .annotation("count", 7)
        .build()
        .unwrap();
    let expected = r#"{"schemaVersion":2,"mediaType":"application/vnd.oci.image.manifest.v1+json",
        "artifactType":"application/vnd.pkgforge.domains.segment.v1",
        "config":{"mediaType":"application/vnd.oci.empty.v1+json",BLOB,"data":"e30="},
        "layers":[{"mediaType":"application/octet-stream",BLOB,
        "annotations":{"org.opencontainers.image.title":"raw"}},
        {"mediaType":"application/json",BLOB,
        "annotations":{"org.opencontainers.image.title":"facts.json"}}],
        "annotations":{"dev.pkgforge.domains.count":"7","dev.pkgforge.domains.run":"1",
        "dev.pkgforge.domains.url":"https://a.example/?a=\u003c\"é\"\u003e\u0026b\u2028",
        "org.opencontainers.image.created":"2026-01-01T00:00:00Z",
        "org.opencontainers.image.source":"https://github.com/pkgforge-dev/domains.pkgforge.dev"}}"#;
    let expected = String::from_iter(expected.split_whitespace())
        .replace("BLOB", &format!(r#""digest":"{}","size":2"#, blob.digest()));
    assert_eq!(manifest.to_bytes(), expected);
    assert_eq!(Manifest::parse(expected.as_bytes()), Ok(manifest));
}

#[test]
fn a_manifest_that_breaks_a_rule_is_not_built() {
    let valid = || of_kind(Kind::Pack).layer("idx", Blob::of(b"i"));
    assert!(valid().annotation("url", "😀".repeat(512)).build().is_ok());
    for builder in [
        of_kind(Kind::Pack),
        valid().layer("idx", Blob::of(b"j")),
        valid().layer("../idx", Blob::of(b"j")),
        valid().annotation("Url", "a"),
        valid().annotation("url", ""),
        valid().annotation("url", "a\u{7f}"),
        valid().annotation("url", "😀".repeat(513)),
        valid().annotation("run", "local"),
        valid().annotation("run", "01"),
    ] {
        assert_eq!(builder.build().unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
    let with_parts = |parts| {
        let layers = PackLayers::new(Blob::of(b"i"), vec![Blob::of(b"p"); parts]);
        of_kind(Kind::Pack).pack_layers(&layers).build().map(drop).map_err(|error| error.kind())
    };
    assert_eq!([255, 256].map(with_parts), [Ok(()), Err(ErrorKind::Limit)]);
}

#[test]
fn foreign_bytes_are_kept_or_refused_by_kind() {
    let parse = |text: &str| Manifest::parse(text.as_bytes()).map_err(|error| error.kind());
    let text = r#"{ "layers": [], "x": 1, "schemaVersion": 2,
        "artifactType": "application/vnd.pkgforge.domains.state.v1" }"#;
    assert_eq!(parse(text).unwrap().to_bytes(), text);
    assert_eq!(parse(&text.replace(".v1", ".v2")), Err(ErrorKind::Unsupported));
    assert_eq!(parse(&text.replace('2', "1")), Err(ErrorKind::Corrupt));
    assert_eq!(
        parse(&text.replace(r#""x": 1"#, r#""annotations":{"a":1}"#)),
        Err(ErrorKind::Corrupt)
    );
    assert_eq!(parse(&format!("\u{feff}{text}")), Err(ErrorKind::Corrupt));
    assert_eq!(parse(&" ".repeat(manifest::MAX_BYTES + 1)), Err(ErrorKind::Limit));
}

/// Returns the head and the layers of a pack of two rows, first seen in `second`.
fn pack(dataset: Dataset, second: u64) -> (Head, PackLayers) {
    let format = Format::new(dataset);
    let mut block = BlockBuilder::new(format);
    let verdict = Verdict::new(Tick::new(second).unwrap(), SourceSet::from_mask(1));
    for key in ["example.a", "test.z"] {
        block.push(Record::feed(dataset, key, KeyFlags::empty(), verdict).unwrap().row()).unwrap();
    }
    let mut compressor = Compressor::new(format.codec(), Compression::Fast);
    let block = compressor.compress(block.take().unwrap()).unwrap();
    let mut index = IndexBuilder::new(format, NonZeroU16::MIN, u64::MAX);
    index.push(&block).unwrap();
    let index = index.finish().unwrap();
    let part = [&format.part_header(0), block.bytes()].concat();
    (Head::parse(&index).unwrap(), PackLayers::new(Blob::of(&index), vec![Blob::of(&part)]))
}

/// Starts a manifest with the annotations of a `feed` day pack, but no layers.
fn feed_day(kind: Kind) -> Builder {
    of_kind(kind)
        .annotation("dataset", Dataset::Feed)
        .annotation("tier", "d")
        .annotation("span.start", Day::EPOCH.span().start())
        .annotation("span.end", Day::EPOCH.span().end())
        .annotation("count", 2)
        .annotation("bytes", pack(Dataset::Feed, 5).1.bytes())
        .annotation("sha256", Sha256::of(b"blocks"))
        .annotation("psl", Sha256::of(b"list"))
        .annotation("source", "b, a,b")
}

fn entry(manifest: Builder, time_head: Option<&Head>) -> dpk::Result<(Dataset, Entry)> {
    let tag = "feed-d-20260101".parse()?;
    let (head, _) = pack(Dataset::Feed, 5);
    Entry::from_manifest(tag, &manifest.build()?.to_bytes(), &head, time_head)
}

#[test]
fn an_entry_takes_its_fields_from_the_manifest_and_the_head() {
    let (_, layers) = pack(Dataset::Feed, 5);
    let (time_head, copy) = pack(Dataset::FeedByTime, 5);
    let manifest = feed_day(Kind::Pack).pack_layers(&layers).time_copy_layers(&copy);
    let manifest = manifest.layer("summary.json", Blob::of(b"{}"));
    let (dataset, entry) = entry(manifest.clone(), Some(&time_head)).unwrap();
    assert_eq!(dataset, Dataset::Feed);
    assert_eq!(entry.package(), Package::Feed);
    assert_eq!(entry.manifest(), manifest.build().unwrap().digest());
    assert_eq!(entry.layers(), &layers);
    assert_eq!(entry.time_copy(), Some(&copy));
    assert_eq!(entry.key_bounds(), Some((&b"example.a"[..], &b"test.z"[..])));
    assert_eq!(entry.sources(), ["a", "b"].map(|id| id.parse().unwrap()));
    assert_eq!(Entry::parse(&serde_json::to_vec(&entry).unwrap(), dataset), Ok(entry));
}

#[test]
fn a_manifest_that_disagrees_with_its_heads_makes_no_entry() {
    let (_, layers) = pack(Dataset::Feed, 5);
    let (time_head, copy) = pack(Dataset::FeedByTime, 5);
    let (late_head, late_copy) = pack(Dataset::FeedByTime, 86_400);
    let with = |layers| feed_day(Kind::Pack).pack_layers(layers);
    let valid = || with(&layers).time_copy_layers(&copy);
    let other_size = PackLayers::new(layers.index(), vec![Blob::of(b"short")]);
    let head = Some(&time_head);
    for (manifest, time_head, says) in [
        (feed_day(Kind::Segment).pack_layers(&layers), head, "kind pack"),
        (of_kind(Kind::Pack).pack_layers(&layers), head, "dataset is missing"),
        (valid().annotation("dataset", "names"), head, "the index says feed"),
        (valid().annotation("count", 3), head, "the index says 2"),
        (valid().annotation("count", "02"), head, "leading zero"),
        (valid().annotation("bytes", 1), head, "bytes is 1"),
        (valid().annotation("tier", "h"), head, "not a unit"),
        (valid().annotation("quarantine", "true"), head, "annotation quarantine"),
        (valid().layer("part.001", Blob::of(b"p")), head, "2 parts"),
        (valid().layer("part.002", Blob::of(b"p")), head, "expected layer part.001"),
        (with(&other_size), head, "part 0 has 5 bytes"),
        (with(&layers).layer("time.idx", copy.index()), head, "time.part.000"),
        (with(&layers).time_copy_layers(&late_copy), Some(&late_head), "outside"),
        (with(&layers), head, "has none"),
        (with(&layers), None, "needs one"),
        (valid(), None, "is needed"),
    ] {
        let error = entry(manifest, time_head).unwrap_err();
        assert_eq!(error.kind(), RootFault::Pack.into());
        assert!(error.to_string().contains(says), "{error}");
    }
}

#[test]
fn present_means_the_same_content_and_not_withdrawn() {
    let with_idx = |bytes| feed_day(Kind::Pack).layer("idx", Blob::of(bytes));
    let stored = with_idx(b"stored").build().unwrap();
    let is_present = |ours: Builder, live| ours.build().unwrap().is_present_as(&stored, live);

    assert!(is_present(with_idx(b"compressed otherwise").annotation("run", 2), None));
    for key in ["sha256", "source", "psl"] {
        assert!(!is_present(with_idx(b"stored").annotation(key, "other"), None), "{key}");
    }
    assert!(!is_present(with_idx(b"stored").layer("raw", Blob::of(b"r")), None));

    let live = Root::builder(Timestamp::EPOCH, Sha256::of(b"list"));
    let live = live.withdrawn([(stored.digest(), Timestamp::EPOCH)]).build().unwrap();
    assert!(!is_present(with_idx(b"stored"), Some(&live)));

    let [a, b] =
        [b"a", b"b"].map(|bytes| of_kind(Kind::Root).layer("x", Blob::of(bytes)).build().unwrap());
    assert!(a.is_present_as(&a, None));
    assert!(!a.is_present_as(&b, None));
}
