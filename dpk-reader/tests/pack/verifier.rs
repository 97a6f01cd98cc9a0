//! Each check of the verifier fails for the input that breaks it, and no other does.
//!
//! `refind` is the exception. It guards the search code, and no pack that passes the other checks
//! can fail it.

use std::sync::Mutex;

use dpk::manifest::{Builder, Kind, Manifest};
use dpk::pack::{Head, PackLayer};
use dpk::record::{self, Basis, Confidence, Evidence, FeedFlags, KeyFlags, Record};
use dpk::source::Registry;
use dpk::{Blob, Dataset, Error, ErrorKind, Result, Sha256, Tick, Timestamp};
use dpk_fixtures::pack::forge::{self, Block, Files, Forge};
use dpk_fixtures::pack::{key, kind, layout, name, numbered, seen, suffix_list, verify};
use dpk_fixtures::pack::{with_outcome, write};
use dpk_reader::Progress;
use dpk_reader::pack::PackSource;
use dpk_reader::verify::{Check, Outcome, Report, Verdict, Verifier};
use pollster::block_on;

use crate::probe::Probe;

/// The number of the day 2026-10-26.
pub(crate) const DAY: u64 = 298;
/// The first second of [`DAY`].
pub(crate) const SECOND: u64 = DAY * 86_400;

/// Returns a registry of three sources. Bit 0 counts days, and its volume is judged in bytes. Bit 5
/// counts seconds and bit 9 days, and their volumes are judged in records.
pub(crate) fn registry() -> Registry {
    let mut registry = Registry::default();
    for id in ["thc-ct", "ct-le", "whoisds"] {
        registry.register(&id.parse().unwrap()).unwrap();
    }
    registry
}

/// Returns a correct manifest for a day's pack from bits 5 and 9, whose raw blocks are `raw`.
pub(crate) fn claims(files: &Files, raw: &[u8]) -> Builder {
    let head = Head::parse(&files.idx).unwrap();
    Manifest::builder(Kind::Pack, Timestamp::EPOCH)
        .layer("idx", Blob::of(&files.idx))
        .annotation("dataset", head.dataset())
        .annotation("count", head.records())
        .annotation("bytes", head.index_size() + head.part_sizes().sum::<u64>())
        .annotation("sha256", Sha256::of(raw))
        .annotation("psl", suffix_list().sha256())
        .annotation("source", "ct-le,whoisds")
        .annotation("span.start", "2026-10-26T00:00:00Z")
        .annotation("span.end", "2026-10-27T00:00:00Z")
}

/// Returns a pack of `records`, and a correct manifest that names `source` alone.
fn segment(source: &str, records: &[Record]) -> (Files, Builder) {
    let dataset = records.first().map_or(Dataset::Names, |record| record.row().dataset());
    let files = Files::of(&write(layout(dataset, 3, 4).max_part_bytes(200), records));
    let precision = if source == "ct-le" { "second" } else { "day" };
    let claims = claims(&files, &files.raw_blocks().concat());
    (files, claims.annotation("source", source).annotation("precision", precision))
}

/// Verifies a pack, and asserts that the report is the same on any number of threads.
fn report<P: PackSource + Clone>(verifier: Verifier<'_>, pack: P, time_copy: Option<P>) -> Report {
    let alone = block_on(verifier.verify(pack.clone(), time_copy.clone())).unwrap();
    #[cfg(feature = "std")]
    for threads in [2, 7] {
        let verifier = verifier.clone().threads(threads.try_into().unwrap());
        let shared = block_on(verifier.verify(pack.clone(), time_copy.clone())).unwrap();
        assert_eq!(shared.to_string(), alone.to_string());
    }
    alone
}

/// Returns the report of a verifier that has the manifest, the suffix list and the registry.
fn full_report(
    files: &Files,
    claims: Builder,
    time_copy: Option<&Files>,
    volumes: &[u64],
) -> Report {
    let manifest = claims.build().unwrap();
    let list = suffix_list();
    let registry = registry();
    let verifier = Verifier::new().manifest(&manifest).suffix_list(&list).registry(&registry);
    let verifier = verifier.accepted_volumes(volumes).require(Verifier::BEFORE_PUBLISHING);
    report(verifier, files.source(), time_copy.map(Files::source))
}

#[track_caller]
fn assert_fails(report: &Report, checks: &[Check]) {
    assert_eq!(with_outcome(report, Outcome::Fail), checks, "{report}");
    assert_eq!(report.verdict(), if checks.is_empty() { Verdict::Ok } else { Verdict::Fail });
    assert_eq!(report.ensure_sound().is_ok(), checks.is_empty());
}

fn letters() -> Forge {
    let keys: Vec<_> = ('a'..='p').map(|letter| format!("com.{letter}")).collect();
    Forge { page_entries: 4, ..Forge::names(&Vec::from_iter(keys.iter().map(String::as_str))) }
}

#[test]
fn a_check_with_nothing_to_compare_with_is_skipped() {
    use Check::*;

    let (files, claims) = segment("thc-ct", &numbered(40));
    let bare = report(Verifier::new(), files.source(), None);
    assert_fails(&bare, &[]);
    let skipped = [Dataset, Name, Sha256, Time, Psl, Sources, Precision, Volume];
    assert_eq!(with_outcome(&bare, Outcome::Skip), skipped);

    let strict = verify(&Verifier::new().require([Psl]), files.source());
    assert_eq!(strict.verdict(), Verdict::Unverified);
    assert_eq!(kind(strict.ensure_sound()), ErrorKind::Corrupt);

    let full = full_report(&files, claims, None, &[]);
    assert_fails(&full, &[]);
    assert_eq!(with_outcome(&full, Outcome::Skip), [Time, Volume]);

    let (files, claims) = segment("thc-ct", &[]);
    let empty = full_report(&files, claims, None, &[]);
    assert_fails(&empty, &[]);
    assert_eq!(with_outcome(&empty, Outcome::Skip), [Refind, Time, Volume]);
}

#[test]
fn each_flaw_of_a_pack_fails_its_check() {
    type Flaw = fn(&mut Forge);
    let flaws: [(Check, Flaw); 15] = [
        (Check::Index, |pack| pack.blocks[1].gap = 1),
        // Only the verifier looks across two pages.
        (Check::Index, |pack| pack.blocks[4].gap = 1),
        (Check::Dataset, |pack| pack.dataset = 4),
        (Check::Dataset, |pack| pack.dataset = 6),
        (Check::Inflate, |pack| pack.blocks[6].raw_len += 1),
        (Check::Crc, |pack| pack.blocks[6].crc ^= 1),
        (Check::Record, |pack| {
            pack.blocks[6] = Block::new("com.m", 2, &forge::record(0, "com.m", 0, forge::SEEN));
        }),
        (Check::Count, |pack| pack.blocks[6] = Block { records: 2, ..Block::of_names(&["com.m"]) }),
        (Check::Order, |pack| pack.blocks[6] = Block::of_names(&["com.m", "com.a"])),
        (Check::Order, |pack| pack.blocks[3] = Block::of_names(&["com.g", "com.z"])),
        (Check::Order, |pack| pack.blocks[6].first_key = "com.ll".into()),
        (Check::Unique, |pack| pack.blocks[7] = Block::of_names(&["com.o", "com.o"])),
        (Check::Unique, |pack| pack.blocks[3] = Block::of_names(&["com.g", "com.i"])),
        (Check::Bounds, |pack| pack.blocks[0].first_key = "com.0".into()),
        (Check::Bounds, |pack| pack.last_key = "com.q".into()),
    ];
    for (check, flaw) in flaws {
        let mut pack = letters();
        flaw(&mut pack);
        let report = report(Verifier::new(), pack.files().source(), None);
        assert_fails(&report, &[check]);
        assert_eq!(report.outcome(Check::Refind), Outcome::Skip);
    }
}

#[test]
fn a_check_that_a_broken_frame_cut_short_does_not_pass() {
    type Flaw = fn(&mut Files);
    let flaws: [(Check, Flaw, &[Check]); 4] = [
        (Check::Index, |files| files.idx[70] ^= 1, &[]),
        (Check::Length, |files| files.parts[1].push(0), &[Check::Dataset]),
        (
            Check::Index,
            |files| *files.idx.last_mut().unwrap() ^= 1,
            &[Check::Dataset, Check::Length],
        ),
        (
            Check::Header,
            |files| files.parts[1][8] = 0,
            &[Check::Index, Check::Dataset, Check::Length],
        ),
    ];
    for (check, flaw, passed) in flaws {
        let (mut files, claims) = segment("thc-ct", &numbered(40));
        flaw(&mut files);
        let report = full_report(&files, claims, None, &[]);
        assert_fails(&report, &[check]);
        assert_eq!(with_outcome(&report, Outcome::Pass), passed);
    }
}

#[test]
fn each_false_claim_fails_its_check() {
    let other_hash = Sha256::of(b"other").to_string();
    let (files, claims) = segment("thc-ct", &numbered(40));
    let false_claims: [(_, _, &[Check]); 12] = [
        ("dataset", "domains", &[Check::Dataset]),
        ("bytes", "7", &[Check::Length]),
        ("count", "41", &[Check::Count]),
        ("count", "forty", &[Check::Count]),
        ("sha256", &other_hash[..], &[Check::Sha256]),
        ("psl", &other_hash, &[Check::Psl]),
        ("source", "whoisds", &[Check::Sources]),
        ("source", "thc-ct,unheard-of", &[Check::Sources, Check::Precision]),
        ("source", "thc-ct,whoisds", &[Check::Precision]),
        ("precision", "second", &[Check::Precision]),
        ("span.start", "yesterday", &[Check::Precision]),
        ("span.end", "2026-10-26T00:00:01Z", &[]),
    ];
    for (key, value, checks) in false_claims {
        assert_fails(
            &full_report(&files, claims.clone().annotation(key, value), None, &[]),
            checks,
        );
    }
}

#[test]
fn each_flaw_of_a_row_fails_its_check() -> Result<()> {
    let exact = KeyFlags::EXACT;
    let sighted = |sighting| Record::name("com.n00020.a", exact, [sighting]);
    let judged = |basis, bit, at| {
        let source = seen(bit, at).source();
        let at = seen(bit, at).first();
        let evidence = Evidence::new(basis, source, at, Confidence::UNSTATED);
        Record::domain("com.a", exact, [seen(0, DAY)], [evidence])
    };
    let rows: [(_, &[Check]); 12] = [
        (name("com.n00020.a"), &[]),
        (name("com.n00020.A"), &[Check::Name]),
        (name("com.n00020..a"), &[Check::Name]),
        (name("com"), &[Check::Name]),
        (name("uk.co"), &[Check::Name]),
        (sighted(seen(9, DAY))?, &[Check::Sources]),
        (sighted(seen(0, DAY - 1).and(Tick::new(DAY).unwrap()))?, &[Check::Precision]),
        (sighted(seen(0, DAY + 1).and(Tick::new(DAY).unwrap()))?, &[Check::Precision]),
        (judged(Basis::Zone, 9, DAY)?, &[Check::Sources]),
        (judged(Basis::Zone, 0, 7)?, &[Check::Precision]),
        (judged(Basis::Zone, 0, DAY)?, &[]),
        (judged(Basis::Rdap, 0, 7)?, &[]),
    ];
    for (row, checks) in rows {
        let mut records = if row.row().dataset() == Dataset::Names { numbered(40) } else { vec![] };
        records.push(row);
        records.sort_by(|a, b| a.row().key().cmp(b.row().key()));
        let (files, claims) = segment("thc-ct", &records);
        assert_fails(&full_report(&files, claims, None, &[]), checks);
    }
    Ok(())
}

#[test]
fn an_unusual_volume_holds_a_stream_and_quarantines_a_list() -> Result<()> {
    let raw = Blob::of(&[0; 1000]);
    for (source, sighting, usual, unusual) in [
        ("ct-le", seen(5, SECOND), 1, Verdict::Hold),
        ("whoisds", seen(9, DAY), 1, Verdict::Quarantine),
        ("thc-ct", seen(0, DAY), 1000, Verdict::Quarantine),
    ] {
        let (files, claims) =
            segment(source, &[Record::name("com.a", KeyFlags::EXACT, [sighting])?]);
        let judge = |volume| full_report(&files, claims.clone().layer("raw", raw), None, &[volume]);
        assert_eq!(judge(usual).outcome(Check::Volume), Outcome::Pass);
        for report in [judge(usual * 3), judge(usual / 5)] {
            assert_eq!(with_outcome(&report, Outcome::Fail), [Check::Volume]);
            assert_eq!(report.verdict(), unusual);
            assert_eq!(report.ensure_sound(), Ok(()));
        }
    }
    Ok(())
}

#[derive(Clone)]
struct FeedRow {
    key: String,
    flags: KeyFlags,
    verdict: record::Verdict,
}

fn feed(dataset: Dataset, rows: &[FeedRow]) -> Vec<Record> {
    let record = |row: &FeedRow| Record::feed(dataset, &row.key, row.flags, row.verdict);
    let mut records = rows.iter().map(record).collect::<Result<Vec<_>>>().unwrap();
    records.sort_by(|a, b| a.row().key().cmp(b.row().key()));
    records
}

fn verdict(bit: u8, second: u64) -> record::Verdict {
    record::Verdict::new(Tick::new(second).unwrap(), seen(bit, 0).source().into())
}

#[test]
fn a_time_copy_must_be_a_sound_pack_of_the_same_rows() {
    let row = |number| FeedRow {
        key: key(number),
        flags: KeyFlags::EXACT,
        verdict: verdict(5, SECOND + number as u64 * 7 % 10),
    };
    let rows: Vec<_> = (0..30).map(row).collect();
    let copy = |dataset, rows: &[FeedRow]| segment("ct-le", &feed(dataset, rows)).0;
    let (files, claims) = segment("ct-le", &feed(Dataset::Feed, &rows));
    let claims = claims.layer("time.idx", Blob::of(b"listed"));
    let with = |copy: &Files| full_report(&files, claims.clone(), Some(copy), &[]);

    let sound = copy(Dataset::FeedByTime, &rows);
    assert_fails(&with(&sound), &[]);
    assert_eq!(with(&sound).outcome(Check::Time), Outcome::Pass);
    assert_eq!(full_report(&files, claims.clone(), None, &[]).verdict(), Verdict::Unverified);

    let edits: [fn(&mut Vec<FeedRow>); 9] = [
        |rows| drop(rows.pop()),
        |rows| rows[0].key.push('x'),
        |rows| rows[0].flags = KeyFlags::WILDCARD,
        |rows| rows[0].verdict = verdict(5, SECOND + 1),
        |rows| rows[0].verdict = verdict(9, SECOND),
        |rows| rows[0].verdict = rows[0].verdict.with_basis(Basis::Zone),
        |rows| rows[0].verdict = rows[0].verdict.with_confidence(Confidence::new(1).unwrap()),
        |rows| rows[0].verdict = rows[0].verdict.with_flags(FeedFlags::CENSORED),
        |rows| {
            let first = rows[0].verdict;
            rows[0].verdict = rows[1].verdict;
            rows[1].verdict = first;
        },
    ];
    for edit in edits {
        let mut rows = rows.clone();
        edit(&mut rows);
        assert_fails(&with(&copy(Dataset::FeedByTime, &rows)), &[Check::Time]);
    }
    let damages: [fn(&mut Files); 5] = [
        |copy| copy.idx[70] ^= 1,
        |copy| *copy.idx.last_mut().unwrap() ^= 1,
        |copy| copy.parts[0][0] ^= 1,
        |copy| copy.parts[0][20] ^= 1,
        |copy| copy.parts[0].push(0),
    ];
    for damage in damages {
        let mut copy = sound.clone();
        damage(&mut copy);
        assert_fails(&with(&copy), &[Check::Time]);
    }
    assert_fails(&with(&copy(Dataset::NewNameByTime, &rows)), &[Check::Time]);
    for (edge, time) in
        [("span.start", "2026-10-26T00:00:01Z"), ("span.end", "2026-10-26T00:00:09Z")]
    {
        let report = full_report(&files, claims.clone().annotation(edge, time), Some(&sound), &[]);
        assert_fails(&report, &[Check::Time, Check::Precision]);
    }
}

#[test]
fn the_first_twenty_failures_are_kept_in_order() {
    let records: Vec<_> = (0..60).map(|number| name(format!("com.N{number:02}"))).collect();
    let (files, claims) = segment("thc-ct", &records);
    let report = full_report(&files, claims, None, &[]);
    assert_eq!(report.failures().count(), 20);
    for (number, (_, error)) in report.failures().enumerate() {
        let start = format!("pack: block {}: key \"com.N{number:02}\"", number / 3);
        assert!(error.to_string().starts_with(&start), "{error}");
    }
}

#[test]
fn a_blob_that_ends_early_is_damage_but_an_outage_is_an_error() {
    let probe = || Probe::new(&letters().files());
    let cut =
        probe().with_fault(|(_, range), bytes| Ok(bytes.slice(usize::from(range.start > 0)..)));
    assert_fails(&report(Verifier::new(), cut, None), &[Check::Length]);
    let unplugged = probe().with_fault(|(layer, range), bytes| match (layer, range.start) {
        (PackLayer::Part(_), 1..) => Err(Error::new(ErrorKind::Io, "unplugged")),
        _ => Ok(bytes),
    });
    assert_eq!(kind(block_on(Verifier::new().verify(unplugged, None))), ErrorKind::Io);
}

#[test]
fn progress_counts_the_blocks_and_ends_at_the_size_of_the_pack() {
    let files = letters().files();
    let steps = Mutex::new(Vec::new());
    let note = |step: Progress| steps.lock().unwrap().push((step.done, step.total));
    assert_fails(&verify(&Verifier::new().on_progress(&note), files.source()), &[]);
    let part = files.parts[0].len() as u64;
    let steps = steps.into_inner().unwrap();
    let total = part + files.idx.len() as u64;
    assert!(steps.ends_with(&[(part - 16, total), (total, total)]), "{steps:?}");
}
