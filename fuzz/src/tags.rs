//! Tags, and the other short texts: times, digests, source ids, networks and registries.

use std::fmt::{Debug, Display};
use std::hint::black_box;
use std::str::FromStr;

use dpk::source::SourceId;
use dpk::{Day, Digest, Month, Network, Tag, Timestamp};
use dpk_reader::WhichRoot;

use crate::fixtures;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let typed = "2026-10-26\n2026/1/4\n2026-10\n2026-10-26T01:02:03Z\n2026-10-26 01:02+05:30\n7d\nyesterday\n\
        192.0.2.0/24\n2001:db8::/32\nnrd-2026.01.14T10.txt.gz\noci://registry.example:5000/a/b";
    let digest = fixtures::CORPUS.digest().to_string().into();
    fixtures::tags().chain(fixtures::lines(typed)).chain([digest]).collect()
}

pub(crate) fn check(input: &[u8]) -> bool {
    let (Ok(text), now) = (str::from_utf8(input), fixtures::now()) else { return false };
    black_box((Timestamp::parse_typed(text, now).ok(), WhichRoot::parse_typed(text, now).ok()));
    black_box((
        Day::parse_typed(text, now).map(Day::span).ok(),
        Month::parse_typed(text).map(Month::span).ok(),
    ));
    black_box(dpk_sources::list::day_in_name(text.as_ref()).ok());
    black_box((
        read::<Timestamp>(text),
        read::<Day>(text),
        read::<Month>(text),
        read::<Digest>(text),
    ));
    black_box((read::<SourceId>(text), read::<Network>(text).map(Network::keys)));
    black_box(read::<ghcr_client::Address>(text));

    let Some(tag) = read::<Tag>(text) else { return false };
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

/// What is read must be read the same from its own text.
fn read<T: FromStr<Err: Debug> + Display + Debug + PartialEq>(text: &str) -> Option<T> {
    text.parse()
        .ok()
        .inspect(|value: &T| assert_eq!(value.to_string().parse::<T>().unwrap(), *value))
}
