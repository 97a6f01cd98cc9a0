//! Any history of ingests, retractions, rollbacks and compactions ends in the answers of a naive model.

use std::collections::{BTreeMap, BTreeSet};

use dpk::record::FeedFlags;
use dpk::store::Store;
use dpk::{Day, Moment, Result, Timestamp};
use dpk_fixtures::Random;
use dpk_fixtures::corpus::compaction::{compact, compact_at, stream};
use dpk_fixtures::corpus::{at, audit, builder, day, name, now, open, prepare};
use dpk_reader::answer::Arrival;
use dpk_reader::blocking::FeedQuery;
use dpk_reader::{Inclusion, Order, Paging};
use dpk_writer::{Compaction, MemoryStore, Observation, roll_back};

/// The end of January, a whole week of February, and days far from the rest.
const DAYS: [i64; 14] = [3, 27, 28, 29, 30, 31, 32, 33, 35, 37, 38, 39, 58, 70];
/// Each with its family, and whether it feeds `names`.
const LISTS: [(&str, &str, bool); 5] = [
    ("local", "dns", true),
    ("other", "dns", true),
    ("thc-ct", "ct", true),
    ("whoisds", "whoisds", false),
    ("isc-new", "isc", false),
];
const STREAMS: [(&str, &str, bool); 2] = [("oi-nrd", "ct", false), ("oi-cs", "ct", true)];
const WEEK: u64 = 7 * 86_400;

#[derive(Clone, Debug)]
struct Sighting {
    source: (&'static str, &'static str, bool),
    when: Moment,
    name: String,
    certificate_age: Option<u64>,
}

#[derive(Clone, Default)]
struct Model {
    sightings: Vec<Sighting>,
    /// The days that each source has given, and whether they are quarantined.
    given: BTreeMap<(&'static str, Day), bool>,
}

/// A name, when it was first seen, its sources, and whether it is suspect and corroborated.
type Row = (String, Moment, Vec<String>, bool, bool);

impl Model {
    /// Oldest first.
    fn feed(&self, of_names: bool) -> Vec<Row> {
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        for it in self.sightings.iter().filter(|it| it.source.2 || !of_names) {
            let key = if of_names { &it.name } else { it.name.trim_start_matches("www.") };
            by_key.entry(name(key).key()).or_default().push((key, it));
        }
        let mut rows = Vec::new();
        for all in by_key.into_values() {
            let first_day = all.iter().map(|(_, it)| it.when.day()).min().unwrap();
            let counts = |it: &&Sighting| {
                it.when.day() == first_day && !self.given[&(it.source.0, first_day)]
            };
            let seen = Vec::from_iter(all.iter().map(|&(_, it)| it).filter(counts));
            let is_daily = |it: &&&Sighting| matches!(it.when, Moment::Day(_));
            let first =
                seen.iter().find(is_daily).or(seen.iter().min_by_key(|it| it.when.span().start()));
            let Some(first) = first else { continue };

            let hour = |it: &Sighting| it.when.span().start().seconds() / 3600;
            let first_hour = seen.iter().filter(|it| !is_daily(it)).map(|it| hour(it)).min();
            let is_old = |source| {
                let own =
                    seen.iter().filter(|it| it.source == source && Some(hour(it)) == first_hour);
                own.filter_map(|it| it.certificate_age).min() > Some(WEEK)
            };
            let sources = BTreeSet::from_iter(seen.iter().map(|it| it.source.0.to_owned()));
            let families = BTreeSet::from_iter(seen.iter().map(|it| it.source.1));
            let is_suspect = !of_names && STREAMS.into_iter().any(is_old);
            rows.push((
                all[0].0.to_owned(),
                first.when,
                Vec::from_iter(sources),
                is_suspect,
                families.len() > 1,
            ));
        }
        rows.sort_by_key(|row| row.1.span().start());
        rows
    }
}

fn row(it: &Arrival) -> Row {
    let sources = it.sources.iter().map(ToString::to_string).collect();
    let [suspect, corroborated] =
        [FeedFlags::SUSPECT, FeedFlags::CORROBORATED].map(|flag| it.flags.contains(flag));
    (it.name.to_string(), it.first_seen, sources, suspect, corroborated)
}

fn any_name(random: &mut Random) -> String {
    format!(
        "{}d{}.{}",
        random.pick(&["", "www."]),
        random.below(14),
        random.pick(&["com", "org", "co.uk"])
    )
}

fn ingest_list(store: &MemoryStore, model: &mut Model, random: &mut Random) -> Result<()> {
    let source = random.pick(&LISTS);
    let number = random.pick(&DAYS);
    let quarantine = random.below(8) == 0;
    let names = Vec::from_iter((0..1 + random.below(6)).map(|_| any_name(random)));
    for _ in 0..1 + random.below(2) {
        prepare(builder(source.0).quarantine(quarantine), store, number, &names)?.commit()?;
    }
    *model.given.entry((source.0, day(number))).or_default() |= quarantine;
    let sighting =
        |name| Sighting { source, when: day(number).into(), name, certificate_age: None };
    model.sightings.extend(names.into_iter().map(sighting));
    Ok(())
}

/// A stream runs for 80 minutes before one midnight, and for 10 after.
fn ingest_stream(store: &MemoryStore, model: &mut Model, random: &mut Random) -> Result<()> {
    let source = random.pick(&STREAMS);
    let start = at(33, -4800);
    let sighting = |_| Sighting {
        source,
        when: start.saturating_add(random.below(9) as i64 * 600).into(),
        name: any_name(random),
        certificate_age: random.pick(&[None, Some(60), Some(WEEK + 1), Some(5 * WEEK)]),
    };
    let new = Vec::from_iter((0..12).map(sighting));
    let observed = new.iter().map(|it| {
        let time = it.when.span().start();
        (
            &*it.name,
            time,
            it.certificate_age
                .into_iter()
                .fold(Observation::at(time), Observation::certificate_age),
        )
    });
    stream(store, source.0, (start, at(33, 600)), &Vec::from_iter(observed))?;
    model.given.extend([32, 33].map(|number| ((source.0, day(number)), false)));
    model.sightings.extend(new);
    Ok(())
}

fn random_history(random: &mut Random) -> Result<(MemoryStore, Model)> {
    let store = MemoryStore::default();
    let mut model = Model::default();
    let mut past = Vec::new();
    for step in 0..16 {
        match if step == 0 { 0 } else { random.below(16) } {
            0..8 => ingest_list(&store, &mut model, random)?,
            8..10 => ingest_stream(&store, &mut model, random)?,
            10..12 => {
                Compaction::new()
                    .dumps(false)
                    .now(now())
                    .new_names(random.below(3) > 0)
                    .run(&store)?;
            }
            12 => drop(compact_at(&store, at(33, random.pick(&[900, 7200, 90_000])))?),
            13 | 14 if model.given.len() > 1 => {
                let (source, day) = random.pick(&Vec::from_iter(model.given.keys().copied()));
                Compaction::new()
                    .dumps(false)
                    .now(now())
                    .retract(source.parse()?, day)
                    .run(&store)?;
                model.given.remove(&(source, day));
                model.sightings.retain(|it| (it.source.0, it.when.day()) != (source, day));
            }
            _ => {
                let root;
                (root, model) = random.pick(&past);
                roll_back(&store, dpk_reader::WhichRoot::Digest(root), now())?;
            }
        }
        past.push((open(&store)?.digest(), model.clone()));
    }
    compact(&store)?;
    Ok((store, model))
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
    assert_eq!(query.rows()?.map(|it| row(&it.unwrap())).collect::<Vec<_>>(), all);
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
            |it: &str| under.is_empty() || it == under || it.ends_with(&format!(".{under}"));
        let mut expected = Vec::from_iter(
            all.iter().filter(|it| it.1.span().overlaps(window) && is_under(&it.0)).cloned(),
        );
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

fn check(seed: u64) -> Result<()> {
    let random = &mut Random(seed);
    let (store, model) = random_history(random)?;
    let corpus = open(&store)?;
    check_queries(&corpus.new_domains(), &model.feed(false), random)?;
    if model.sightings.iter().any(|it| it.source.2) {
        check_queries(&corpus.new_names(), &model.feed(true), random)?;
    }

    for it in model.sightings.iter().filter(|it| it.source.2) {
        let own = model
            .sightings
            .iter()
            .filter(|other| other.name == it.name && other.source == it.source);
        let first = own.clone().map(|it| it.when).reduce(Moment::earlier);
        let last = own.map(|it| it.when).reduce(Moment::later);
        let host = corpus.name(&name(&it.name))?.data.unwrap().host;
        assert_eq!(host.seen.by(it.source.0).map(|by| (by.first, by.last)), first.zip(last));
    }
    let meta = corpus.new_domains().rows()?.meta();
    let window = meta.window.unwrap();
    assert_eq!(
        (Some(meta.corpus_since), window.unbuilt_days),
        (model.given.keys().map(|it| it.1).min(), vec![])
    );
    for (id, ..) in LISTS {
        let given =
            Vec::from_iter(model.given.keys().filter(|it| it.0 == id).map(|it| it.1.number()));
        let skipped =
            Vec::from_iter(given.windows(2).flat_map(|pair| pair[0] + 1..pair[1]).map(day));
        assert_eq!(
            window.gaps.get(&id.parse::<dpk::source::SourceId>()?).cloned().unwrap_or_default(),
            skipped,
            "{id}"
        );
    }
    let again = compact(&store)?;
    assert!(!again.changed && again.built.is_empty(), "{again:?}");
    audit(&store)
}

#[test]
fn random_histories_end_in_the_models_answers() {
    let seeds = std::env::var("DPK_SEEDS").map_or(20, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let checked = std::panic::catch_unwind(|| check(seed).unwrap());
        assert!(checked.is_ok(), "seed {seed}");
    }
}
