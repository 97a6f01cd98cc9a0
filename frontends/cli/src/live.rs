//! What `dpk fetch`, `dpk pull` and `dpk release` share: setting a run up, and reporting how it went.

use dpk::Result;
use dpk_writer::live::{Advanced, Fetch, Report};

use crate::Exit;
use crate::args::{INGEST_MEMORY, WorkArgs};
use crate::stderr::{self, count};

/// A fetch with the options in `work`, and the number of the workflow run if this is one.
pub(crate) fn fetch_with(work: &WorkArgs) -> Result<Fetch> {
    let fetch = Fetch::new().options(work.write_options(INGEST_MEMORY)?);
    let run_id = std::env::var("GITHUB_RUN_ID").ok().and_then(|id| id.parse().ok());
    Ok(match run_id {
        Some(id) => fetch.run_id(id),
        None => fetch,
    })
}

/// Prints how each source fared and which root is live.
pub(crate) fn report_advance(advanced: &Advanced) -> Exit {
    let exit = report_sources(&advanced.reports, "live");
    if let Some((root, seq)) = advanced.root {
        let verb = if advanced.changed { "is" } else { "stays" };
        stderr::note(format_args!("Root {seq} {verb} live: {root}"));
    }
    exit
}

/// Prints how each source fared. `outcome` is the word for what became of its segments.
pub(crate) fn report_sources<'a>(
    reports: impl IntoIterator<Item = &'a Report>,
    outcome: &str,
) -> Exit {
    let mut failed = Vec::new();
    for report in reports {
        report_source(report, outcome);
        if !report.failures.is_empty() {
            failed.push(report.source.as_str());
        }
    }
    if failed.is_empty() {
        return Exit::Success;
    }
    let sources = count(failed.len() as u64, "source");
    stderr::error(format_args!("{sources} failed: {}", failed.join(", ")));
    Exit::Failure
}

fn report_source(report: &Report, outcome: &str) {
    let source = &report.source;
    for note in &report.notes {
        stderr::note(format_args!("{source}: {note}"));
    }
    for warning in &report.warnings {
        let say = if report.losses.contains(warning) { stderr::warn } else { stderr::caution };
        say(format!("{source}: {warning}"));
    }
    for failure in &report.failures {
        stderr::error(format_args!("{source}: {failure}"));
    }
    if report.segments > 0 {
        let segments = count(report.segments, "segment");
        let records = count(report.records, "record");
        stderr::note(format_args!("{source}: {segments} {outcome}, with {records}"));
    } else if report.notes.is_empty() && report.failures.is_empty() {
        stderr::note(format_args!("{source}: nothing new"));
    }
}
