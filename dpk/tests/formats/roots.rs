//! Roots as bytes. The package `dpk-vectors` has a root that breaks each rule.

use dpk::manifest::{Kind, Manifest};
use dpk::root::{Mode, Root, Snapshot};
use dpk::{Blob, Dataset, Day, Digest, ErrorKind, RootFault, Sha256, Span, Timestamp};

use crate::real_data;

/// Returns a synthetic root with a segment on each of `days`, written without the crate's
/// serialiser.
fn text_of(days: &[Day], gaps: &[Day]) -> String {
    let hash = Sha256::of(b"synthetic");
    let count = days.len();
    let entries = days.iter().map(|day| {
        let start = day.start();
        let end = day.span().end();
        let manifest = Digest::of(&day.number().to_le_bytes());
        format!(
            r#"{{"repo":"pkgforge-dev/domains.pkgforge.dev/obs","tag":"a.{day}","tier":"seg",
            "span":{{"start":"{start}","end":"{end}"}},"manifest":"{manifest}",
            "pack":{{"sha256":"{hash}","bytes":3}},"idx":{{"digest":"sha256:{hash}","size":1}},
            "parts":[{{"digest":"sha256:{hash}","size":2}}],"count":1,"key_min":"test.a",
            "key_max":"test.b","sources":["a"],"psl":"{hash}","quarantine":true}}"#
        )
    });
    let entries = Vec::from_iter(entries).join(",");
    let gaps = serde_json::json!(gaps);
    let start = days[0].start();
    let end = days[count - 1].span().end();
    let text = format!(
        r#"{{"format":"domains.root.v1","root_seq":2,"as_of":"{end}","created":"{end}",
        "previous":"sha256:{hash}","psl":"{hash}","psl_live":["{hash}"],
        "corpus_since":{{"names":"{start}"}},"gaps":{{"a":{gaps}}},"through":{{"a":"{end}"}},
        "counts":{{"names":{{"packs":{count},"records":{count}}}}},
        "datasets":{{"names":[{entries}]}},
        "withdrawn":[{{"manifest":"sha256:{hash}","at":"{end}"}}]}}"#
    );
    text.split_whitespace().chain(["\n"]).collect()
}

fn day(number: i64) -> Day {
    Day::from_number(number).unwrap()
}

fn small() -> String {
    text_of(&[day(0), day(2)], &[day(1)])
}

#[test]
fn a_root_is_written_back_byte_for_byte() {
    let root = Root::parse(small().as_bytes(), Mode::Writer).unwrap();
    assert_eq!(root.to_bytes(), small());
    assert_eq!(root.corpus_since(Dataset::Names), Some(Timestamp::EPOCH));
    assert_eq!(root.counts(Dataset::Names).packs(), 2);
    assert_eq!(root.counts(Dataset::Feed).packs(), 0);

    let holes = dpk::root::holes(root.entries(Dataset::Names).iter().rev());
    assert_eq!(Vec::from_iter(holes.iter().map(|hole| hole.span())), [day(1).span()]);
}

#[test]
fn a_damaged_root_is_refused_or_valid() {
    let bytes = small().into_bytes();
    for at in 0..bytes.len() - 1 {
        assert!(Root::parse(&bytes[..at], Mode::Reader).is_err());
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << (at % 8);
        match Root::parse(&flipped, Mode::Writer) {
            Ok(root) => assert_eq!(Root::parse(&root.to_bytes(), Mode::Writer), Ok(root)),
            Err(error) => assert!(matches!(error.kind(), ErrorKind::Root(_)), "{error:?}"),
        }
    }
}

#[test]
fn an_unknown_field_may_nest_without_end() {
    let deep = format!(r#"{{"later":{}{},"#, "[".repeat(100_000), "]".repeat(100_000));
    let root = Root::parse(small().replacen('{', &deep, 1).as_bytes(), Mode::Reader).unwrap();
    assert_eq!(root.to_bytes(), small());
}

#[test]
fn a_root_of_the_greatest_size_validates() {
    let every_other = |first: i64| Vec::from_iter((0..11_000).map(|n| day(first + 2 * n)));
    let text = text_of(&every_other(0), &every_other(1));
    assert_eq!(text.len() >> 20, 7);
    let root = Root::parse(text.as_bytes(), Mode::Writer).unwrap();
    assert_eq!(root.counts(Dataset::Names).records(), 11_000);
}

#[test]
fn a_hole_of_ten_thousand_years_is_named() {
    let text = text_of(&[Day::MIN, Day::MAX.saturating_add(-1)], &[Day::MIN.saturating_add(1)]);
    let error = Root::parse(text.as_bytes(), Mode::Reader).unwrap_err();
    assert_eq!(
        error.to_string(),
        "names: no pack covers 0000-01-02T00:00:00Z to 9999-12-30T00:00:00Z, between a.0000-01-01 \
         and a.9999-12-30, and gaps does not list all its days for a",
    );
}

#[test]
fn a_root_manifest_has_three_layers_within_the_caps() {
    let blob = |size| Blob::new(Digest::of(b"synthetic"), size);
    let two = |kind| {
        let manifest = Manifest::builder(kind, Timestamp::EPOCH);
        manifest.layer("coverage.json", blob(3)).layer("sources.json", blob(2))
    };
    let three = |size| two(Kind::Root).layer("root.json", blob(size));
    let layers =
        |bytes: &[u8], mode| Snapshot::layers_of(bytes, mode).map_err(|error| error.kind());
    let schema = Err(RootFault::Schema.into());

    let four = three(1).layer("later.json", blob(0)).build().unwrap().to_bytes();
    assert_eq!(layers(&four, Mode::Reader), Ok([1, 2, 3].map(blob)));
    assert_eq!(layers(&four, Mode::Writer), schema);
    let twice = str::from_utf8(&four).unwrap().replace("later.json", "root.json");
    assert_eq!(layers(twice.as_bytes(), Mode::Reader), schema);
    let padded = [&four[..], &[b' '; Snapshot::MAX_MANIFEST_BYTES]].concat();
    assert_eq!(layers(&padded, Mode::Reader), Err(ErrorKind::Limit));

    for (manifest, expected) in [
        (three(8 << 20), Ok([8 << 20, 2, 3].map(blob))),
        (three((8 << 20) + 1), Err(ErrorKind::Limit)),
        (three(0), schema),
        (two(Kind::Root), schema),
        (two(Kind::State).layer("root.json", blob(1)), schema),
    ] {
        assert_eq!(layers(&manifest.build().unwrap().to_bytes(), Mode::Reader), expected);
    }
}

#[test]
fn a_snapshot_gives_its_registry_the_roots_through() {
    let root = Root::parse(small().as_bytes(), Mode::Writer).unwrap();
    let mut registry = dpk::source::Registry::default();
    let error = Snapshot::new(root.clone(), registry.clone(), None).unwrap_err();
    assert_eq!(error.to_string(), "sources.json: the source a is not in the registry");

    registry.register(&"a".parse().unwrap()).unwrap();
    let error = Snapshot::new(root.clone(), registry.clone(), Some("[]".into())).unwrap_err();
    assert_eq!(error.to_string(), r#"coverage.json: "[]" is not an object"#);

    let snapshot = Snapshot::new(root, registry, None).unwrap();
    assert_eq!(snapshot.registry().get("a").unwrap().through(), Some(day(3).start()));
    let manifest = snapshot.manifest();
    assert_eq!(Vec::from_iter(manifest.annotations()), [("root_seq", "2"), ("run", "local")]);
    assert_eq!(manifest.created(), Ok(snapshot.root().created()));
}

/// Returns the JSON examples of the reference implementation's notes, without their layout.
fn reference_examples() -> Vec<String> {
    let notes = real_data::text("reference/root.md");
    let examples = notes.split("```json\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    examples.map(|example| example.lines().map(str::trim).collect()).collect()
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn the_reference_root_validates_and_is_rebuilt_byte_for_byte() {
    let text = reference_examples().swap_remove(0) + "\n";
    let root = Root::parse(text.as_bytes(), Mode::Writer).unwrap();
    assert_eq!(Root::parse(text.as_bytes(), Mode::Reader).as_ref(), Ok(&root));

    let entries =
        |dataset| root.entries(dataset).iter().rev().map(move |entry| (dataset, entry.clone()));
    let rebuilt = Root::builder(root.created(), root.psl())
        .after(root.seq() - 1, root.previous().unwrap())
        .entries(root.datasets().flat_map(entries))
        .gaps(root.gaps().clone())
        .withdrawn(root.withdrawn().clone());
    assert_eq!(rebuilt.build().unwrap().to_bytes(), text);
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn the_reference_segment_manifest_is_rebuilt_byte_for_byte() {
    // The notes shorten each hash to four digits.
    let text = reference_examples().swap_remove(1).replace('…', &"0".repeat(60));
    let read = Manifest::parse(text.as_bytes()).unwrap();
    let builder = Manifest::builder(read.kind(), read.span().map(Span::end).unwrap());
    let builder =
        read.annotations().fold(builder, |builder, (key, value)| builder.annotation(key, value));
    assert_eq!(builder.pack_layers(&read.pack_layers().unwrap()).build().unwrap().to_bytes(), text);
}
