//! Any history of ingests, compactions, retractions, rollbacks, collections, mirrors and changes of the suffix
//! list ends in the answers of a naive model.

mod history;
mod naive;

use dpk::record::FeedFlags;
use dpk::store::Store;
use dpk::{Moment, Result, Timestamp};
use dpk_fixtures::Random;
use dpk_fixtures::corpus::compaction::compact;
use dpk_fixtures::corpus::{at, audit, day, name, open};
use dpk_reader::answer::Arrival;
use dpk_reader::blocking::FeedQuery;
use dpk_reader::{Inclusion, Order, Paging};

use self::history::{DAYS, History};
use self::naive::{HOSTER, LISTS, Model, Row, Sighting, Source};

/// In a thin mirror, the first needs a bridge that was withdrawn, and the second adds to a day with a stream.
const RARE_SEEDS: [u64; 2] = [85, 175];

fn row(arrival: &Arrival) -> Row {
    Row {
        name: arrival.name.to_string(),
        first_seen: arrival.first_seen,
        sources: arrival.sources.iter().map(ToString::to_string).collect(),
        is_suspect: arrival.flags.contains(FeedFlags::SUSPECT),
        is_corroborated: arrival.flags.contains(FeedFlags::CORROBORATED),
    }
}

fn paged(query: &FeedQuery<impl Store>, limit: usize, blocks: usize) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    let mut cursor = None;
    loop {
        let page = query.page(Paging::limit(limit).block_budget(blocks).cursor(cursor))?;
        rows.extend(page.data.iter().map(row));
        cursor = page.meta.next_cursor;
        if cursor.is_none() {
            return Ok(rows);
        }
    }
}

fn check_queries(
    query: &FeedQuery<impl Store + Clone>,
    all: &[Row],
    random: &mut Random,
) -> Result<()> {
    let query = query.clone().suspect(Inclusion::Include).order(Order::OldestFirst);
    assert_eq!(query.rows()?.map(|arrival| row(&arrival.unwrap())).collect::<Vec<_>>(), all);
    for _ in 0..8 {
        let mut time = || at(random.pick(&DAYS), random.pick(&[0, 1, 83_400, 83_401]));
        let a: Timestamp = time();
        let b = time();
        let window = dpk::Span::new(a.min(b), a.max(b).saturating_add(1)).unwrap();
        let under = random.pick(&["", "", "com", "uk", "d1.com"]);
        let order = random.pick(Order::ALL);
        let mut query = query.clone().since(window.start()).until(window.end()).order(order);
        if !under.is_empty() {
            query = query.under(&name(under));
        }
        let is_under =
            |name: &str| under.is_empty() || name == under || name.ends_with(&format!(".{under}"));
        let mut expected = all.to_vec();
        expected.retain(|row| row.first_seen.span().overlaps(window) && is_under(&row.name));
        if order == Order::NewestFirst {
            expected.reverse();
        }
        assert_eq!(
            paged(&query, 1 + random.below(5), random.pick(&[2, 99]))?,
            expected,
            "{window} {under}"
        );
        let counted: u64 = query.count_by_suffix()?.data.values().map(|count| count.new).sum();
        assert_eq!(counted, expected.len() as u64);
    }
    Ok(())
}

/// Reads the new domains, and compares them with the model's.
///
/// Which domain a name below [`HOSTER`] has depends on when it was ingested. Of those rows, only one thing is
/// asked: that none comes after a day on which `names` had it.
fn checked_domains(query: &FeedQuery<impl Store + Clone>, model: &Model) -> Result<Vec<Row>> {
    let query = query.clone().suspect(Inclusion::Include).order(Order::OldestFirst);
    let rows: Vec<Row> = query.rows()?.map(|arrival| Ok(row(&arrival?))).collect::<Result<_>>()?;
    let is_hosted = |row: &Row| row.name.ends_with(HOSTER);

    let (hosted, others): (Vec<Row>, Vec<Row>) = rows.iter().cloned().partition(is_hosted);
    let mut expected = model.feed(false);
    expected.retain(|row| !is_hosted(row));
    assert_eq!(others, expected);
    for row in hosted {
        let mut of_names = model.sightings.iter().filter(|sighting| sighting.source.feeds_names);
        let is_earlier =
            |seen: &Sighting| seen.name == row.name && seen.when.day() < row.first_seen.day();
        assert!(!of_names.any(is_earlier), "{row:?}");
    }
    Ok(rows)
}

fn check(seed: u64) -> Result<()> {
    let random = &mut Random(seed);
    let history = History::random(random)?;
    let History { store, model, .. } = &history;
    let corpus = open(store)?;
    let new_domains = corpus.new_domains();
    check_queries(&new_domains, &checked_domains(&new_domains, model)?, random)?;
    if model.sightings.iter().any(|sighting| sighting.source.feeds_names) {
        check_queries(&corpus.new_names(), &model.feed(true), random)?;
    }

    for sighting in model.sightings.iter().filter(|sighting| sighting.source.feeds_names) {
        let own = model
            .sightings
            .iter()
            .filter(|other| other.name == sighting.name && other.source == sighting.source);
        let first = own.clone().map(|sighting| sighting.when).reduce(Moment::earlier);
        let last = own.map(|sighting| sighting.when).reduce(Moment::later);
        let host = corpus.name(&name(&sighting.name))?.data.unwrap().host;
        assert_eq!(host.seen.by(sighting.source.id).map(|by| (by.first, by.last)), first.zip(last));
    }
    let meta = corpus.new_domains().rows()?.meta();
    let window = meta.window.unwrap();
    assert_eq!(Some(meta.corpus_since), model.given.keys().map(|&(_, day)| day).min());
    assert_eq!(window.unbuilt_days, vec![]);
    for Source { id, .. } in LISTS {
        let own = model.given.keys().filter(|&&(source, _)| source == id);
        let given = Vec::from_iter(own.map(|(_, day)| day.number()));
        // A source also lacks the rest of the merged pack that holds its last day.
        let through = corpus.snapshot().root().through().get(id).map(|end| end.day().number());
        let bounds = Vec::from_iter(given.into_iter().chain(through));
        let mut skipped =
            Vec::from_iter(bounds.windows(2).flat_map(|pair| pair[0] + 1..pair[1]).map(day));
        for (&(source, day), &is_quarantined) in &model.given {
            if source == id && is_quarantined {
                skipped.push(day);
            }
        }
        skipped.sort_unstable();
        assert_eq!(
            window.gaps.get(&id.parse::<dpk::source::SourceId>()?).cloned().unwrap_or_default(),
            skipped,
            "{id}"
        );
    }
    let again = compact(store)?;
    assert!(!again.changed, "{again:?}");
    assert!(again.built.is_empty(), "{again:?}");
    audit(store)
}

#[test]
fn random_histories_end_in_the_models_answers() {
    let seeds = std::env::var("DPK_SEEDS").map_or(20, |count| count.parse().unwrap());
    for seed in (0..seeds).chain(RARE_SEEDS) {
        let checked = std::panic::catch_unwind(|| check(seed).unwrap());
        assert!(checked.is_ok(), "seed {seed}");
    }
}
