//! Fuzzes the parsers of tags and of other short texts: times, digests, source ids, networks and the
//! addresses of registries.

use std::fmt::{Debug, Display};
use std::hint::black_box;
use std::str::FromStr;

use dpk::source::SourceId;
use dpk::{Day, Digest, Month, Network, Tag, Timestamp};
use dpk_reader::WhichRoot;

use crate::fixtures;

/// Texts of the kinds that a user types.
const TYPED_TEXTS: [&str; 11] = [
    "2026-10-26",
    "2026/1/4",
    "2026-10",
    "2026-10-26T01:02:03Z",
    "2026-10-26 01:02+05:30",
    "7d",
    "yesterday",
    "192.0.2.0/24",
    "2001:db8::/32",
    "nrd-2026.01.14T10.txt.gz",
    "oci://registry.example:5000/a/b",
];

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = fixtures::tags();
    seeds.extend(TYPED_TEXTS.map(Vec::from));
    seeds.push(fixtures::CORPUS.digest().to_string().into());
    seeds
}

pub(crate) fn check(input: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(input) else { return false };
    let now = fixtures::now();
    black_box(Timestamp::parse_typed(text, now).ok());
    black_box(WhichRoot::parse_typed(text, now).ok());
    black_box(Day::parse_typed(text, now).map(Day::span).ok());
    black_box(Month::parse_typed(text).map(Month::span).ok());
    black_box(dpk_sources::list::day_in_name(text.as_ref()).ok());

    parse_and_round_trip::<Timestamp>(text);
    parse_and_round_trip::<Day>(text);
    parse_and_round_trip::<Month>(text);
    parse_and_round_trip::<Digest>(text);
    parse_and_round_trip::<SourceId>(text);
    parse_and_round_trip::<ghcr_client::Address>(text);
    black_box(parse_and_round_trip::<Network>(text).map(Network::keys));

    let Some(tag) = parse_and_round_trip::<Tag>(text) else { return false };
    if let Some(build) = tag.tier_build() {
        let first = Tag::tier(build.dataset(), build.tier(), build.span().start()).unwrap();
        assert_eq!(first.tier_build().unwrap().span(), build.span());
        black_box(first.next_build([text]).ok());
    }
    if let Some((source, window)) = tag.as_raw_lane() {
        assert!(text.starts_with(Tag::raw_lane(&source, window).as_str()));
    }
    true
}

/// Parses `text`, and checks that the value is the same after it has been printed and parsed again.
fn parse_and_round_trip<T>(text: &str) -> Option<T>
where
    T: FromStr<Err: Debug> + Display + Debug + PartialEq,
{
    let value: T = text.parse().ok()?;
    assert_eq!(value.to_string().parse::<T>().unwrap(), value);
    Some(value)
}
