//! A publisher's stand-in and a corpus, with shorthands for fetching from one into the other.

use dpk::source::SourceId;
use dpk::{Day, Timestamp};
use dpk_sources::publishers::{Publisher, Publishers};
use dpk_testkit::Site;
use dpk_writer::live::{Fetch, Report, State};
use dpk_writer::reader::Inclusion;
use dpk_writer::reader::blocking::Corpus;
use dpk_writer::{Compaction, MemoryStore};
use serde_json::Value;

pub(crate) const SUFFIXES: &str = "// ===BEGIN ICANN DOMAINS===\nco.uk\n// ===END ICANN DOMAINS===\n\
    // ===BEGIN PRIVATE DOMAINS===\n// ===END PRIVATE DOMAINS===\n";

/// One publisher, the site that stands in for it, and a corpus.
pub(crate) struct World {
    pub(crate) store: MemoryStore,
    pub(crate) site: Site,
    pub(crate) publisher: Publisher,
    pub(crate) urls: Vec<String>,
}

/// Parses a time in 2026, such as `10-27T06:00`.
pub(crate) fn time(text: &str) -> Timestamp {
    format!("2026-{text}{}Z", if text.len() == 11 { ":00" } else { "" }).parse().unwrap()
}

pub(crate) fn day(text: &str) -> Day {
    format!("2026-{text}").parse().unwrap()
}

impl World {
    pub(crate) fn new(publisher: Publisher) -> Self {
        let site = Site::start();
        let world = Self {
            store: MemoryStore::default(),
            urls: vec![site.url("")],
            site,
            publisher: Publisher::Psl,
        };
        // The bundled list takes far longer to parse.
        world.site.put("public_suffix_list.dat", SUFFIXES);
        world.fetch("01-01T00:00").passes();
        world.site.take_log();
        Self { publisher, ..world }
    }

    pub(crate) fn run(&self, fetch: &Fetch) -> Outcome {
        let mut publishers = Publishers::new().contact("ops@example.org").allow_extension(true);
        for url in &self.urls {
            publishers = publishers.url(self.publisher, url).unwrap();
        }
        let proposal = publishers.propose(self.publisher, fetch, &self.store).unwrap();
        let mut reports = fetch.advance(&self.store, &[proposal]).unwrap().reports.into_iter();
        let report = reports.find(|report| report.source.as_str() == self.publisher.as_str());
        Outcome { report: report.unwrap() }
    }

    pub(crate) fn fetch(&self, now: &str) -> Outcome {
        self.run(&Fetch::new().now(time(now)))
    }

    pub(crate) fn backfill(&self, now: &str, first: &str, last: &str) -> Outcome {
        self.run(&Fetch::new().now(time(now)).backfill(day(first), day(last)).unwrap())
    }

    /// Retracts `date`, and reads it again from its raw bytes.
    pub(crate) fn reread(&self, now: &str, date: &str) -> Outcome {
        Compaction::new()
            .now(time(now))
            .dumps(false)
            .retract(self.id(), day(date))
            .run(&self.store)
            .unwrap();
        self.run(&Fetch::new().now(time(now)).reread(day(date), day(date)).unwrap())
    }

    pub(crate) fn compact(&self, now: &str) {
        Compaction::new().now(time(now)).dumps(false).run(&self.store).unwrap();
    }

    pub(crate) fn id(&self) -> SourceId {
        self.publisher.as_str().parse().unwrap()
    }

    pub(crate) fn corpus(&self) -> Corpus<&MemoryStore> {
        Corpus::open(&self.store).unwrap()
    }

    pub(crate) fn cursor(&self, name: &str) -> Value {
        State::read(&self.store).unwrap().cursor(name).clone()
    }

    pub(crate) fn gaps(&self) -> Vec<Day> {
        self.corpus()
            .snapshot()
            .root()
            .gaps()
            .get(&self.id())
            .into_iter()
            .flatten()
            .copied()
            .collect()
    }

    /// Returns each name below `com`, and when it was first seen.
    pub(crate) fn names(&self) -> Vec<String> {
        let rows =
            self.corpus().names_under(&"com".parse().unwrap()).rows().unwrap().map(Result::unwrap);
        rows.map(|host| format!("{} {}", host.name, &host.seen.first.to_string()[5..])).collect()
    }

    /// Returns what the corpus knows of a domain.
    pub(crate) fn domain(&self, name: &str) -> Value {
        serde_json::to_value(self.corpus().domain(&name.parse().unwrap()).unwrap().data).unwrap()
    }

    /// Compacts, and returns each new domain with its day and flags, in order of name.
    pub(crate) fn feed(&self, now: &str) -> Vec<String> {
        self.compact(now);
        let query = self.corpus().new_domains().since(Timestamp::EPOCH).until(Timestamp::MAX);
        let mut rows = Vec::new();
        for row in query.suspect(Inclusion::Include).rows().unwrap() {
            let row = row.unwrap();
            let mut line = format!("{} {}", row.name, &row.first_seen.day().to_string()[5..]);
            let json = serde_json::to_value(&row).unwrap();
            for flag in json["flags"].as_array().into_iter().flatten() {
                line.push(' ');
                line.push_str(flag.as_str().unwrap());
            }
            rows.push(line);
        }
        rows.sort();
        rows
    }

    /// Returns the paths that have been asked for since the last call, with their statuses.
    pub(crate) fn asked(&self) -> Vec<String> {
        self.site
            .take_log()
            .into_iter()
            .map(|(request, status)| format!("{} {status}", request.path))
            .collect()
    }
}

/// The report of one fetch. Each assertion on it returns the number of new segments.
#[derive(Debug)]
#[must_use]
pub(crate) struct Outcome {
    pub(crate) report: Report,
}

impl Outcome {
    /// Asserts that the fetch had no failure and no warning.
    #[track_caller]
    pub(crate) fn passes(&self) -> u64 {
        assert!(self.report.failures.is_empty(), "{self:?}");
        assert!(self.report.warnings.is_empty(), "{self:?}");
        self.report.segments
    }

    #[track_caller]
    pub(crate) fn warns(&self, text: &str) -> u64 {
        assert!(self.report.failures.is_empty(), "{self:?}");
        assert!(self.report.warnings.iter().any(|warning| warning.contains(text)), "{self:?}");
        self.report.segments
    }

    #[track_caller]
    pub(crate) fn fails(&self, text: &str) -> u64 {
        assert!(self.report.failures.iter().any(|failure| failure.contains(text)), "{self:?}");
        self.report.segments
    }
}
