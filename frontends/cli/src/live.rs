//! What `dpk fetch`, `dpk pull` and `dpk release` share: setting a run up, and telling how it went.

use dpk::Result;
use dpk_writer::live::{Advanced, Fetch, Report};

use crate::Exit;
use crate::args::{WorkArgs, fixed_now};
use crate::stderr::{self, count};

pub(crate) fn fetch_with(work: &WorkArgs) -> Result<Fetch> {
    let run_id = std::env::var("GITHUB_RUN_ID").ok().and_then(|id| id.parse().ok());
    let fetch = fixed_now()?.into_iter().fold(Fetch::new(), Fetch::now);
    Ok((run_id.into_iter().fold(fetch, Fetch::run_id))
        .compression(work.compression)
        .workspace(work.workspace(1 << 30)?))
}

pub(crate) fn tell_all(Advanced { root, changed, reports, .. }: &Advanced) -> Exit {
    let exit = tell(reports, "live");
    if let Some((root, seq)) = root {
        stderr::note(format_args!(
            "Root {seq} {} live: {root}",
            if *changed { "is" } else { "stays" }
        ));
    }
    exit
}

pub(crate) fn tell<'a>(reports: impl IntoIterator<Item = &'a Report>, fate: &str) -> Exit {
    let mut failed = Vec::new();
    for Report { source, segments, records, notes, warnings, failures, .. } in reports {
        notes.iter().for_each(|note| stderr::note(format_args!("{source}: {note}")));
        warnings.iter().for_each(|warning| stderr::warn(format_args!("{source}: {warning}")));
        failures.iter().for_each(|failure| stderr::error(format_args!("{source}: {failure}")));
        if *segments > 0 {
            stderr::note(format_args!(
                "{source}: {} {fate}, with {}",
                count(*segments, "segment"),
                count(*records, "record")
            ));
        } else if notes.is_empty() && failures.is_empty() {
            stderr::note(format_args!("{source}: nothing new"));
        }
        failed.extend(failures.first().map(|_| source.as_str()));
    }
    if failed.is_empty() {
        return Exit::Success;
    }
    stderr::error(format_args!(
        "{} failed: {}",
        count(failed.len() as u64, "source"),
        failed.join(", ")
    ));
    Exit::Failure
}
