//! Merging a corpus's packs, and building its feeds.

use std::path::PathBuf;

use dpk_writer::Compaction;
use pyo3::prelude::*;

use super::job::Job;
use super::write_options;
use crate::arguments::Clock;
use crate::error::Outcome;
use crate::objects::{Object, record};
use crate::store::{Access, Location, Stop};

const DEFAULT_MEMORY: usize = 256 << 20;

#[pyfunction]
pub(crate) fn compact<'py>(
    py: Python<'py>,
    store: PathBuf,
    now: Option<&str>,
    options: &str,
) -> Outcome<Object<'py>> {
    let clock = Clock::new(now)?;
    let mut given = clock.arguments(options)?;
    let compaction = Compaction::new()
        .new_names(given.flag("new_names")?)
        .dumps(given.flag("dumps")?)
        .options(write_options(&mut given, clock, DEFAULT_MEMORY)?);
    let access = Access::take(&mut given)?;
    given.finish()?;

    let stop = Stop::new();
    let location = Location::one(&store)?;
    let store = access.write(&location, stop.clone())?;
    let run = move || compaction.run(&store).map_err(|error| error.context(location.name()));
    let compacted = Job::start(stop, run)?.finish(py)?;

    let waiting = compacted.waiting.iter().map(|it| format!("{}: {}", it.unit, it.reason));
    Ok(record!(
        py,
        Compacted {
            root: compacted.root,
            root_seq: compacted.root_seq,
            changed: compacted.changed,
            built: Vec::from_iter(compacted.built.iter().map(|pack| &pack.tag)),
            waiting: Vec::from_iter(waiting),
            dumps: compacted.dumps,
        }
    )?)
}
