//! Tags and tiers.

use dpk::source::SourceId;
use dpk::{Dataset, Day, Sha256, Span, Tag, Tier, Timestamp};
use proptest::prelude::*;

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

#[test]
fn each_kind_of_object_has_its_spelling() {
    let source: SourceId = "a-stream".parse().unwrap();
    let window = Span::new(time("2027-01-02T03:40:05Z"), time("2027-01-02T03:50:00Z")).unwrap();
    let day = window.start().day();
    let hash = Sha256::of(b"{}");
    let stamps = "20270102t034005z.20270102t035000z";
    for (tag, text) in [
        (Tag::latest(), "latest"),
        (Tag::root(window.start()), "r-20270102t034005z"),
        (Tag::psl(hash), "psl-44136fa355b3"),
        (Tag::file_segment(&source, day, hash, Dataset::Names), "a-stream.20270102.44136fa355b3"),
        (Tag::window_segment(&source, window, Dataset::Names), &format!("a-stream.{stamps}")),
        (Tag::window_segment(&source, window, Dataset::Domains), &format!("a-stream.{stamps}-d")),
        (Tag::raw_lane(&source, window), &format!("raw-a-stream.{stamps}")),
    ] {
        assert_eq!(text.parse(), Ok(tag));
    }
}

#[test]
fn tier_tags_name_their_units() {
    for (text, start, end) in [
        ("feed-h-2026123123", "2026-12-31T23:00:00Z", "2027-01-01T00:00:00Z"),
        ("new-name-d-20280229-r10", "2028-02-29T00:00:00Z", "2028-03-01T00:00:00Z"),
        ("names-w-2026w53", "2026-12-28T00:00:00Z", "2027-01-04T00:00:00Z"),
        ("rev-m-202802", "2028-02-01T00:00:00Z", "2028-03-01T00:00:00Z"),
        ("domains-y-2028-r9007199254740991", "2028-01-01T00:00:00Z", "2029-01-01T00:00:00Z"),
    ] {
        let build = text.parse::<Tag>().unwrap().tier_build().unwrap();
        assert_eq!(Some(build.span()), Span::new(time(start), time(end)), "{text}");
    }
}

#[test]
fn a_unit_that_does_not_exist_makes_no_tier_tag() {
    for text in [
        "feed-h-2026010124",
        "names-d-20260230",
        "names-d-202601011",
        "names-w-2027w53",
        "names-w-2026x01",
        "names-m-202613",
        "names-y-0999",
        "names-seg-20260101",
        "feed-time-d-20260101",
    ] {
        assert_eq!(text.parse::<Tag>().unwrap().tier_build(), None, "{text}");
        assert!(format!("{text}-r2").parse::<Tag>().is_err(), "{text}");
    }
    assert!(Tag::tier(Dataset::Names, Tier::Week, time("2026-10-27T00:00:00Z")).is_err());
    assert!(Tag::tier(Dataset::Names, Tier::Segment, Timestamp::EPOCH).is_err());
    assert_eq!(Tier::Year.unit(Timestamp::MAX), None);
}

#[test]
fn malformed_tags_are_refused() {
    for text in ["", ".a", "-a", "A", "a/b", "é", "x-r2", &"a".repeat(129)] {
        assert!(text.parse::<Tag>().is_err(), "{text}");
    }
    for number in ["0", "1", "02", "9007199254740992"] {
        assert!(format!("names-y-2026-r{number}").parse::<Tag>().is_err(), "{number}");
    }
    for text in ["_", "x-r", "x-r2a", &"a".repeat(128)] {
        assert_eq!(text.parse::<Tag>().unwrap().as_str(), text);
    }
    assert!(Tag::latest().rebuild(2).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_tier_tag_reads_back(
        seconds in 0..Day::new(9998, 1, 1).unwrap().start().seconds(),
        tier in prop::sample::select(&Tier::ALL[1..]),
        number in 1..100_u64,
    ) {
        let time = Timestamp::from_seconds(seconds).unwrap();
        let unit = tier.unit(time).unwrap();
        prop_assert!(unit.contains(time));
        prop_assert_eq!(tier.unit(unit.end()).unwrap().start(), unit.end());

        let tag = Tag::tier(Dataset::NewName, tier, unit.start())?.rebuild(number)?;
        let build = tag.as_str().parse::<Tag>()?.tier_build().unwrap();
        prop_assert_eq!((build.dataset(), build.tier()), (Dataset::NewName, tier));
        prop_assert_eq!((build.span(), build.number()), (unit, number));
    }
}
