//! Values read back from the JSON that they are written as, and refuse JSON that breaks their rules.

use std::fmt::Debug;

use dpk::pack::PackLayers;
use dpk::record::{Basis, Confidence, Evidence, Sighting, SourceBit, SourceSet};
use dpk::root::Counts;
use dpk::source::{Band, Registry};
use dpk::{Blob, Day, Moment, Result, Span, Tick};
use serde::Serialize;
use serde::de::DeserializeOwned;

fn assert_round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    let json = serde_json::to_string(&value).unwrap();
    assert_eq!(serde_json::from_str::<T>(&json).unwrap(), value, "{json}");
}

fn assert_refused<T: DeserializeOwned + Debug>(json: &str, reason: &str) {
    let error = serde_json::from_str::<T>(json).unwrap_err().to_string();
    assert!(error.contains(reason), "{json}: {error}");
}

#[test]
fn values_read_back_as_they_were_written() -> Result<()> {
    let day: Day = "2026-10-26".parse()?;
    assert_round_trip(Moment::Day(day));
    assert_round_trip(Moment::Second(day.start()));
    assert_round_trip(day.span());

    let bit = SourceBit::new(63).unwrap();
    let tick = Tick::new(298).unwrap();
    assert_round_trip(SourceSet::from_mask(1 << 63 | 5));
    assert_round_trip(Sighting::new(bit, tick).and(Tick::default()));
    assert_round_trip(Evidence::new(Basis::Rdap, bit, tick, Confidence::new(10).unwrap()));
    assert_round_trip(Counts::default());
    assert_round_trip(PackLayers::new(Blob::of(b"index"), vec![Blob::of(b"part")]));
    assert_round_trip(Registry::default().register(&"thc-ct".parse()?)?.band().unwrap());
    Ok(())
}

#[test]
fn values_out_of_range_are_refused() {
    assert_refused::<Moment>(r#""2026-10""#, "is not a day");
    let empty = r#"{"start":"2026-10-26T00:00:00Z","end":"2026-10-26T00:00:00Z"}"#;
    assert_refused::<Span>(empty, "ends after it starts");
    assert_refused::<Tick>("9007199254740992", "at most 2^53 - 1");
    assert_refused::<SourceSet>("[64]", "at most 63");
    assert_refused::<Confidence>("11", "at most 10");
    assert_refused::<Sighting>(r#"{"bit":0,"first":2,"last":1}"#, "before the first");
    assert_refused::<Band>(r#"{"metric":"count","min":2,"max":4,"relative":true}"#, "not a band");
}

#[cfg(feature = "std")]
#[test]
fn today_is_the_day_of_the_system_clock() {
    let before = dpk::Timestamp::now().unwrap().day();
    let today = Day::today();
    let after = dpk::Timestamp::now().unwrap().day();
    assert!((before..=after).contains(&today));
}
