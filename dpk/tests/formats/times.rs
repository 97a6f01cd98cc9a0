//! Days, seconds, ticks, moments and spans.

use dpk::{Day, ErrorKind, Moment, Precision, Span, Tick, Timestamp};

use crate::random::Random;

fn day(text: &str) -> Day {
    text.parse().unwrap()
}

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn days_in(year: i16, month: i8) -> i8 {
    let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    match month {
        2 => 28 + i8::from(leap),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

#[test]
fn days_are_numbered_as_the_calendar_counts_them() {
    let mut number = Day::MIN.number();
    for year in 0..=9999 {
        for month in 1..=12 {
            let last = days_in(year, month);
            if year % 50 == 0 || (2023..2029).contains(&year) || year == 9999 {
                let found = Day::new(year, month, last).unwrap();
                assert_eq!(Day::from_number(number + i64::from(last) - 1), Some(found));
                assert_eq!(found.to_string(), format!("{year:04}-{month:02}-{last}"));
                assert_eq!(day(&found.to_string()), found);
                assert_eq!(Day::new(year, month, last + 1), None);
            }
            number += i64::from(last);
        }
    }
    assert_eq!(number - 1, Day::MAX.number());
    assert_eq!(Day::new(2026, 1, 1), Some(Day::EPOCH));
    assert_eq!(Day::EPOCH.number(), 0);
}

#[test]
fn a_second_is_its_day_and_its_clock() {
    let mut random = Random::new(4);
    let days = (Day::MAX.number() - Day::MIN.number()) as usize;
    for _ in 0..3000 {
        let day = Day::MIN.saturating_add(random.below(days) as i32);
        let [hour, minute, second] = [24, 60, 60].map(|end| random.below(end) as i64);
        let text = format!("{day}T{hour:02}:{minute:02}:{second:02}Z");
        let time = time(&text);
        assert_eq!(time.seconds(), day.number() * 86_400 + hour * 3600 + minute * 60 + second);
        assert_eq!(time.day(), day);
        assert_eq!(time.to_string(), text);
        assert_eq!(Timestamp::from_unix(time.unix()), Some(time));
        assert!(day.span().contains(time));
    }
    assert_eq!(Timestamp::from_unix(0), Some(time("1970-01-01T00:00:00Z")));
}

#[test]
fn nothing_passes_the_ends_of_the_range() {
    assert_eq!(Timestamp::MIN, time("0000-01-01T00:00:00Z"));
    assert_eq!(Timestamp::MAX, time("9999-12-31T23:59:59Z"));
    for number in [i64::MIN, Day::MIN.number() - 1, Day::MAX.number() + 1, 1 << 32, i64::MAX] {
        assert_eq!(Day::from_number(number), None);
    }
    for seconds in [i64::MIN, Timestamp::MIN.seconds() - 1, Timestamp::MAX.seconds() + 1, i64::MAX]
    {
        assert_eq!(Timestamp::from_seconds(seconds), None);
    }
    assert_eq!([i64::MIN, i64::MAX].map(Timestamp::from_unix), [None, None]);
    assert_eq!(Day::new(-1, 12, 31), None);
    assert_eq!(Day::MAX.saturating_add(i32::MAX), Day::MAX);
    assert_eq!(Day::MIN.saturating_add(i32::MIN), Day::MIN);
    assert_eq!(Timestamp::MAX.saturating_add(i64::MAX), Timestamp::MAX);
    assert_eq!(Timestamp::MIN.saturating_add(i64::MIN), Timestamp::MIN);
}

#[test]
fn the_formats_take_one_spelling_of_each() {
    for text in [
        "",
        "2026-02-29",
        "2026-13-01",
        "2026-00-01",
        "2026-1-01",
        "20260101",
        " 2026-01-01",
        "+002026-01-01",
        "2026-01-01T00:00:00Z",
    ] {
        assert_eq!(text.parse::<Day>().expect_err(text).kind(), ErrorKind::InvalidArgument);
    }
    for text in [
        "2026-01-01",
        "2026-02-29T00:00:00Z",
        "2026-01-01T24:00:00Z",
        "2026-01-01T00:60:00Z",
        "2026-06-30T23:59:60Z",
        "2026-01-01T00:00:00",
        "2026-01-01T00:00Z",
        "2026-01-01t00:00:00Z",
        "2026-01-01T00:00:00z",
        "2026-01-01 00:00:00Z",
        "2026-01-01T00:00:00.0Z",
        "2026-01-01T00:00:00+00:00",
    ] {
        assert_eq!(text.parse::<Timestamp>().expect_err(text).kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
fn typed_times_take_days_offsets_and_ages() {
    let now = time("2026-03-15T12:00:00Z");
    for (text, expected) in [
        ("2026-03-01", "2026-03-01T00:00:00Z"),
        (" 2026-03-01 08:30\n", "2026-03-01T08:30:00Z"),
        ("2026-03-01T08:30:15", "2026-03-01T08:30:15Z"),
        ("2026-03-01t08:30:15.999z", "2026-03-01T08:30:15Z"),
        ("1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59Z"),
        ("2026-03-01T00:30:00+01:00", "2026-02-28T23:30:00Z"),
        ("2026-03-01T23:30:00-01:00", "2026-03-02T00:30:00Z"),
        ("2026-03-01T09:00:00+09:00[Asia/Tokyo]", "2026-03-01T00:00:00Z"),
        ("9999-12-31T23:59:59Z", "9999-12-31T23:59:59Z"),
        ("9999-12-31T12:00:00+05:00", "9999-12-31T07:00:00Z"),
        ("0s", "2026-03-15T12:00:00Z"),
        ("90m", "2026-03-15T10:30:00Z"),
        ("1d12h", "2026-03-14T00:00:00Z"),
        ("2w", "2026-03-01T12:00:00Z"),
        ("3 days ago", "2026-03-12T12:00:00Z"),
        ("-6h", "2026-03-15T06:00:00Z"),
        ("999999w", "0000-01-01T00:00:00Z"),
    ] {
        assert_eq!(Timestamp::parse_typed(text, now), Ok(time(expected)), "{text}");
    }
}

#[test]
fn typed_days_and_months_have_their_year_first() {
    let now = time("2026-01-06T12:00:00Z");
    let day = |text| Day::parse_typed(text, now).map(|day| day.to_string()).ok();
    for text in
        [" 2026/01/05 ", "2026/1/5", "2026.1.5", "20260105", "2026-01-05T08:00", "Yesterday"]
    {
        assert_eq!(day(text).as_deref(), Some("2026-01-05"), "{text}");
    }
    for text in ["", "05/01/2026", "2026/01-05", "2026/02/30", "2026010508"] {
        assert_eq!(day(text), None, "{text}");
    }
    let month = |text| dpk::Month::parse_typed(text).map(|month| month.to_string()).ok();
    for text in ["2026-09", " 2026/9 ", "2026.09", "202609"] {
        assert_eq!(month(text).as_deref(), Some("2026-09"), "{text}");
    }
    for text in ["", "2026", "09/2026", "2026-13", "2026-09-01", "2026\u{2010}09"] {
        assert_eq!(month(text), None, "{text}");
    }
}

#[test]
fn typed_times_that_could_be_misread_are_refused() {
    for text in [
        "",
        "7",
        "soon",
        "1mo",
        "1y",
        "+6h",
        "08:30:00",
        "2026-03",
        "2026-02-30",
        "01/03/2026",
        "2026-03-01T09:00[Asia/Tokyo]",
        "9999-12-31T23:00:00-05:00",
    ] {
        let error = Timestamp::parse_typed(text, Timestamp::EPOCH).expect_err(text);
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
fn there_is_a_clock_only_with_std() {
    assert_eq!(Timestamp::now().is_some(), cfg!(feature = "std"));
}

#[test]
fn a_tick_means_what_its_precision_says() {
    let tick = Tick::new(59).unwrap();
    for moment in [Moment::from(day("2026-03-01")), time("2026-01-01T00:00:59Z").into()] {
        assert_eq!(tick.resolve(moment.precision()), Some(moment));
        assert_eq!(moment.tick(), Some(tick));
    }
    assert_eq!(Moment::from(day("2025-12-31")).tick(), None);
    assert_eq!(Moment::from(time("2025-12-31T23:59:59Z")).tick(), None);

    for last in [Moment::from(Day::MAX), Timestamp::MAX.into()] {
        let count = last.tick().unwrap().get();
        let resolve = |count| Tick::new(count).unwrap().resolve(last.precision());
        assert_eq!([count, count + 1, (1 << 53) - 1].map(resolve), [Some(last), None, None]);
    }
    assert_eq!(Tick::new(1 << 53), None);
}

#[test]
fn a_day_never_prints_as_a_time() {
    let moments = [Moment::from(day("2026-03-01")), day("2026-03-01").start().into()];
    assert_eq!(moments.map(|moment| moment.precision()), [Precision::Day, Precision::Second]);
    assert_eq!(moments.map(|moment| moment.to_string()), ["2026-03-01", "2026-03-01T00:00:00Z"]);
    assert_eq!(
        serde_json::json!(moments),
        serde_json::json!(moments.map(|moment| moment.to_string()))
    );
}

#[test]
fn a_day_starts_before_its_seconds_and_ends_after_them() {
    let today = Moment::from(day("2026-03-01"));
    let [before, first, noon, last, after] = [-1, 0, 43_200, 86_399, 86_400]
        .map(|seconds| today.day().start().saturating_add(seconds).into());
    for (other, earlier, later) in [
        (before, before, today),
        (first, first, today),
        (noon, today, today),
        (last, today, last),
        (after, today, after),
    ] {
        assert_eq!([today.earlier(other), other.earlier(today)], [earlier; 2]);
        assert_eq!([today.later(other), other.later(today)], [later; 2]);
    }
}

#[test]
fn spans_are_half_open() {
    // These times lie around two midnights, one of them before the epoch.
    let times = [-86_401, -86_400, -86_399, -1, 0, 1]
        .map(|seconds| Timestamp::from_seconds(seconds).unwrap());
    let mut spans = Vec::new();
    for (from, to) in (0..6).flat_map(|from| (0..6).map(move |to| (from, to))) {
        let span = Span::new(times[from], times[to]);
        assert_eq!(span.is_some(), from < to);
        spans.extend(span.map(|span| (span, &times[from..to])));
    }
    for &(span, inside) in &spans {
        assert!(times.iter().all(|time| span.contains(*time) == inside.contains(time)));
        let mut days = Vec::from_iter(inside.iter().map(|time| time.day()));
        days.dedup();
        assert_eq!(Vec::from_iter(span.days()), days, "{span}");
        for &(other, others) in &spans {
            assert_eq!(span.covers(other), others.iter().all(|time| inside.contains(time)));
            assert_eq!(span.overlaps(other), others.iter().any(|time| inside.contains(time)));
        }
    }
}
