//! Adding one list to a corpus.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dpk::source::SourceId;
use dpk::{Day, Month, Result};
use dpk_bindings::Arguments;
use dpk_sources::list::{self, Format, List, RefusedLine, Tally};
use dpk_writer::{Ingest, Ingested, PairIngest, WriteOptions};
use pyo3::prelude::*;
use pyo3::types::PyIterator;

use super::input::Input;
use super::job::Job;
use super::write_options;
use crate::arguments::Clock;
use crate::error::{Outcome, invalid};
use crate::objects::{Object, ToPython, record};
use crate::store::{Access, Location, Stop, Writable};

const DEFAULT_MEMORY: usize = 1 << 30;
/// Further lines are only counted, so that a list in the wrong format cannot fill the memory.
const MAX_REFUSED_LINES: usize = 10_000;
/// This publisher's file comes out in the month after that of its data, so today's would be wrong.
const THC: &str = "thc-rdns";

/// Ingests the bytes of `chunks`, or without them the file at `path`. The path also names the list.
#[pyfunction]
pub(crate) fn ingest<'py>(
    py: Python<'py>,
    store: PathBuf,
    path: PathBuf,
    chunks: Option<Bound<'py, PyIterator>>,
    now: Option<&str>,
    options: &str,
) -> Outcome<Object<'py>> {
    let clock = Clock::new(now)?;
    let mut given = clock.arguments(options)?;
    let task = Task::take(&mut given, &path, clock)?;
    let access = Access::take(&mut given)?;
    given.finish()?;

    let stop = Stop::new();
    let store = access.write(&Location::one(&store)?, stop.clone())?;
    let job = match chunks {
        // Opening a named pipe waits for its other end, so the file is opened by the job.
        None => Job::start(stop.clone(), move || task.run(&store, Input::file(&path, stop)?))?,
        Some(chunks) => {
            let (input, feeder) = Input::fed(stop.clone());
            let job = Job::start(stop, move || task.run(&store, input))?;
            if let Err(error) = feeder.feed(chunks) {
                return Err(job.give_up(py, error));
            }
            job
        }
    };
    Ok(job.finish(py)?.to_python(py)?)
}

struct Task {
    source: SourceId,
    period: Period,
    list: List,
    keep_raw: bool,
    options: WriteOptions,
}

/// Names go by the day, and addresses and CNAME records by the month.
enum Period {
    Names(Day),
    Pairs(Month),
}

struct Report {
    ingested: Ingested,
    tally: Tally,
    refused_lines: Vec<Refused>,
}

/// A refused line. Its text is only in the message, where any password is masked.
struct Refused {
    line: u64,
    reason: &'static str,
    message: String,
}

impl Task {
    fn take(given: &mut Arguments, path: &Path, clock: Clock) -> Result<Self> {
        let source: Option<SourceId> = given.one("source", str::parse)?;
        let source = source.ok_or_else(|| invalid("source: give the id of who saw the names"))?;
        let format = given.choice("format")?;
        let mut list = List::new(path.display().to_string());
        if let Some(format) = format {
            list = list.format(format);
        }
        if let Some(column) = given.one("column", str::parse)? {
            list = list.column(column);
        }

        let now = clock.now()?;
        let day = given.one("date", |text| match text {
            "from-name" => list::day_in_name(path),
            text => Day::parse_typed(text, now),
        })?;
        let period = match (given.one("month", Month::parse_typed)?, day) {
            (Some(_), Some(_)) => return Err(invalid("give a date or a month, not both")),
            (Some(month), None) => Period::Pairs(month),
            (None, _) if source.as_str() == THC => {
                return Err(invalid(format_args!("{THC} needs the month of its data")));
            }
            (None, day) if format == Some(Format::Dns) => {
                Period::Pairs(day.unwrap_or(now.day()).month())
            }
            (None, day) => Period::Names(day.unwrap_or(now.day())),
        };
        let keep_raw = given.flag("keep_raw")?;
        let options = write_options(given, clock, DEFAULT_MEMORY)?;
        Ok(Self { source, period, list, keep_raw, options })
    }

    fn run(self, store: &Writable, input: Input) -> Result<Report> {
        let Self { source, period, list, keep_raw, options } = self;
        let mut refused_lines = Vec::new();
        let on_refusal = |line: &RefusedLine<'_>| {
            if refused_lines.len() < MAX_REFUSED_LINES {
                refused_lines.push(Refused::new(line));
            }
            Ok(())
        };
        match period {
            Period::Names(day) => {
                let builder = Ingest::builder(source).keep_raw(keep_raw).options(options);
                let mut ingest = builder.start(store)?;
                let tally = ingest.day(day)?.add_file(input, |file, batch| {
                    list.read(file, |text| batch.add(text), on_refusal)
                })?;
                Ok(Report { ingested: ingest.commit()?, tally, refused_lines })
            }
            Period::Pairs(month) => {
                let builder =
                    PairIngest::builder(source, month).keep_raw(keep_raw).options(options);
                let mut ingest = builder.start(store)?;
                let tally = ingest.add_file(input, |file, ingest| {
                    list.read_pairs(file, |host, value| value.add_to(ingest, host), on_refusal)
                })?;
                Ok(Report { ingested: ingest.commit()?, tally, refused_lines })
            }
        }
    }
}

impl Refused {
    fn new(line: &RefusedLine<'_>) -> Self {
        Self { line: line.line(), reason: line.reason().as_str(), message: line.to_string() }
    }
}

impl ToPython for Refused {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        record!(py, RefusedLine { line: self.line, reason: self.reason, message: self.message })
    }
}

impl ToPython for Report {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let reasons = self.tally.reasons().map(|(reason, lines)| (reason.as_str(), lines));
        record!(
            py,
            Ingested {
                root: self.ingested.root,
                root_seq: self.ingested.root_seq,
                changed: self.ingested.changed,
                kept: self.tally.kept(),
                skipped: self.tally.skipped(),
                refused: self.tally.refused(),
                reasons: BTreeMap::from_iter(reasons),
                refused_lines: self.refused_lines,
                column: self.tally.chosen_column().map(ToString::to_string),
            }
        )
    }
}
