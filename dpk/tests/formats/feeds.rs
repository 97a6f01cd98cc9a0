//! How a record becomes a row of the feed, and the files beside a pack. The day is 27 October 2026.

use dpk::feed::{self, Class, Facts, Summary};
use dpk::record::Basis::{CtFirst, NrdCtRdap, NrdList, Rdap};
use dpk::record::{
    Basis, Confidence, Evidence, FeedFlags, KeyFlags, Record, Sighting, SourceBit, Verdict,
};
use dpk::source::Registry;
use dpk::{Dataset, Day, ErrorKind, Precision, Result, Tick};

const DAY: u64 = 299;
const MIDNIGHT: u64 = DAY * 86_400;

/// What one source says of a domain.
#[derive(Clone, Copy, Debug)]
struct Seen {
    source: &'static str,
    /// The first sighting, in the source's own unit.
    at: u64,
    basis: Basis,
    confidence: u8,
}

const fn seen_by(source: &'static str, at: u64, basis: Basis, confidence: u8) -> Seen {
    Seen { source, at, basis, confidence }
}

const THC: Seen = seen_by("thc-ct", DAY, CtFirst, 0);
const NRD: Seen = seen_by("oi-nrd", MIDNIGHT + 15_129, NrdList, 0);
const ISC: Seen = seen_by("isc-new", DAY, NrdList, 0);

fn registry() -> Registry {
    let mut registry = Registry::default();
    for id in ["thc-ct", "oi-nrd", "oi-nrd-confirmed", "isc-new", "rdap"] {
        registry.register(&id.parse().unwrap()).unwrap();
    }
    registry
}

fn bit(id: &str) -> SourceBit {
    registry().get(id).unwrap().bit().unwrap()
}

fn record(seen: &[Seen]) -> Record {
    let tick = |count| Tick::new(count).unwrap();
    let sightings = seen.iter().map(|seen| Sighting::new(bit(seen.source), tick(seen.at)));
    let evidence = seen.iter().map(|seen| {
        let confidence = Confidence::new(seen.confidence).unwrap();
        Evidence::new(seen.basis, bit(seen.source), tick(seen.at), confidence)
    });
    Record::domain("com.a", KeyFlags::empty(), sightings, evidence).unwrap()
}

fn judge(record: &Record, flags: FeedFlags) -> Result<Option<Verdict>> {
    feed::judge(record.row(), &registry(), Day::from_number(DAY as i64).unwrap().span(), flags)
}

fn precision(verdict: Verdict) -> Result<Precision> {
    let row = Record::feed(Dataset::Feed, "com.a", KeyFlags::empty(), verdict)?;
    Ok(feed::first_seen(row.row(), &registry())?.precision())
}

#[test]
fn each_kind_of_record_gives_its_row() -> Result<()> {
    use Class::{Corroborated, RegisteredConfirmed, Single};
    use Precision::{Day, Second};

    let none = FeedFlags::empty();
    let midnight = seen_by("oi-nrd", MIDNIGHT, NrdList, 0);
    let confirmed = |basis, level| vec![seen_by("oi-nrd-confirmed", MIDNIGHT + 60, basis, level)];
    // Each row is the first sighting, the basis bits, the confidence and the flags.
    for (seen, flags, row, unit, class) in [
        (vec![THC], none, (MIDNIGHT, 16, 0, 0), Day, Single),
        (vec![NRD], FeedFlags::PROVISIONAL, (MIDNIGHT + 15_129, 4, 0, 1), Second, Single),
        (vec![THC, NRD], none, (MIDNIGHT, 20, 0, 0), Day, Single),
        (vec![NRD, ISC], none, (MIDNIGHT, 4, 0, 4), Day, Corroborated),
        (vec![midnight], none, (MIDNIGHT, 4, 0, 0), Second, Single),
        (vec![midnight, THC], none, (MIDNIGHT, 20, 0, 0), Day, Single),
        (confirmed(NrdCtRdap, 5), none, (MIDNIGHT + 60, 8, 5, 0), Second, RegisteredConfirmed),
        (confirmed(NrdCtRdap, 6), none, (MIDNIGHT + 60, 8, 6, 0), Second, Single),
        (confirmed(NrdList, 9), none, (MIDNIGHT + 60, 4, 0, 0), Second, Single),
        (vec![NRD], FeedFlags::OLD_CERTIFICATE, (MIDNIGHT + 15_129, 4, 0, 18), Second, Single),
        (vec![THC], FeedFlags::OLD_REGISTRATION, (MIDNIGHT, 16, 0, 34), Day, Single),
    ] {
        let verdict = judge(&record(&seen), flags)?.unwrap();
        let found = (
            verdict.first_seen().get(),
            verdict.basis_bits(),
            verdict.confidence().get(),
            verdict.flags().bits(),
        );
        assert_eq!(found, row, "{seen:?}");
        assert_eq!(precision(verdict)?, unit, "{seen:?}");
        assert_eq!(verdict.class(), class, "{seen:?}");
    }
    Ok(())
}

#[test]
fn a_record_of_another_day_gives_no_row() -> Result<()> {
    let on = |day| {
        judge(
            &record(&[seen_by("thc-ct", day, CtFirst, 0), seen_by("isc-new", DAY + 1, NrdList, 0)]),
            FeedFlags::empty(),
        )
    };
    assert_eq!(on(DAY - 1)?, None);
    assert_eq!(on(DAY + 1).unwrap_err().kind(), ErrorKind::Corrupt);
    Ok(())
}

#[test]
fn a_registration_counts_only_on_its_own_day() -> Result<()> {
    let unit =
        if registry().get("rdap").unwrap().precision() == Precision::Day { 1 } else { 86_400 };
    for (day, counts) in [(DAY, true), (DAY - 9, false)] {
        let claim =
            Evidence::new(Rdap, bit("rdap"), Tick::new(day * unit).unwrap(), Confidence::UNSTATED);
        let record =
            Record::domain("com.a", KeyFlags::empty(), record(&[THC]).row().sightings(), [claim])?;
        assert_eq!(judge(&record, FeedFlags::empty())?.unwrap().has_basis(Rdap), counts);
    }
    Ok(())
}

#[test]
fn a_time_of_day_from_daily_sources_alone_is_an_error() {
    let verdict = Verdict::new(Tick::new(MIDNIGHT + 1).unwrap(), bit("thc-ct").into());
    assert_eq!(precision(verdict).unwrap_err().kind(), ErrorKind::Corrupt);
}

#[test]
fn corroboration_takes_two_families_within_48_hours_of_whole_days() {
    for (id, at, expected) in [
        ("oi-nrd", MIDNIGHT + 172_800, true),
        ("oi-nrd", MIDNIGHT + 172_801, false),
        ("thc-ct", DAY + 1, true),
        ("thc-ct", DAY + 2, false),
    ] {
        let record = record(&[ISC, seen_by(id, at, NrdList, 0)]);
        assert_eq!(feed::is_corroborated(record.row(), &registry()), expected, "{id} {at}");
    }
}

#[test]
fn the_side_files_have_their_published_bytes() -> Result<()> {
    let mut facts = Facts::default();
    let mut summary = Summary::default();
    facts.note_certificate("com.example", bit("oi-nrd"), 3_456_789);
    summary.count("com.np", false, [&"oi-nrd".parse()?]);
    let facts_text =
        r#"{"facts":[["com.example",{"1":{"cert_age":3456789}}]],"format":"domains.facts.v1"}"#;
    let summary_text = concat!(
        r#"{"format":"domains.feed-summary.v1","day":"2026-10-27","rows":1,"suffixes":"#,
        r#"{"com.np":{"new_registrable":1,"suspect":0,"by_source":{"oi-nrd":1}}}}"#,
    );
    assert_eq!(facts.to_bytes(), format!("{facts_text}\n"));
    assert_eq!(summary.to_bytes("2026-10-27".parse()?), format!("{summary_text}\n"));
    assert_eq!(Facts::parse(facts_text.as_bytes())?, facts);
    assert_eq!(Summary::parse(summary_text.as_bytes())?, summary);

    for (from, to) in [(".v1", ".v2"), (r#""1""#, r#""64""#), ("3456789", "-1")] {
        let error = Facts::parse(facts_text.replace(from, to).as_bytes()).unwrap_err();
        assert!(error.kind() == ErrorKind::Corrupt);
        assert!(error.to_string().starts_with("facts.json"));
    }
    assert!(Summary::parse(summary_text.replace(".v1", ".v2").as_bytes()).is_err());
    Ok(())
}
