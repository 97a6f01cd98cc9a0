//! Warnings about what an answer rests on.

use dpk::{Dataset, Day};
use dpk_reader::answer::{Caveat, Meta};
use dpk_reader::blocking::Corpus;
use dpk_writer::Compaction;

use crate::stderr::{caution, count, note, warn};
use crate::store::Cached;
use crate::text::runs;

pub(crate) fn failed_sources(meta: &Meta) {
    for failed in meta.failures_that_matter() {
        warn(format_args!(
            "{} is {}: its data ends at {}",
            failed.source, failed.status, failed.since
        ));
    }
}

pub(crate) fn missing_packs(meta: &Meta) {
    for missing in &meta.packs_missing {
        warn(format_args!("the answer may lack rows: {}", missing.error));
    }
}

/// Warns of everything that could mislead in an answer from a feed.
pub(crate) fn all_of_feed(meta: &Meta, corpus: &Corpus<Cached>, is_registry: bool) {
    failed_sources(meta);
    missing_packs(meta);
    let Some(window) = &meta.window else { return };
    for caveat in meta.caveats() {
        match caveat {
            Caveat::AfterCorpus(_) => warn(format_args!("{caveat}; give --since")),
            _ if caveat.leaves_rows_out() => warn(caveat),
            _ => caution(caveat),
        }
    }
    unbuilt_days(meta, corpus, is_registry);
    days_without_sites(meta);
    for (source, days) in &window.gaps {
        warn(format_args!("{source} lacks {}", runs(days)));
    }
    for (source, end) in &window.sources_ended {
        warn(format_args!("{source} has no data from {end} on"));
    }
    if window.suspect_hidden > 0 {
        let rows = count(window.suspect_hidden, "suspect row");
        note(format_args!("Left out {rows}; --suspect include shows them."));
    }
}

/// Warns of the days that the feed lacks, and advises only what works and what the reader can do.
pub(crate) fn unbuilt_days(meta: &Meta, corpus: &Corpus<Cached>, is_registry: bool) {
    let Some(window) = meta.window.as_ref().filter(|window| !window.unbuilt_days.is_empty()) else {
        return;
    };
    let (mut lost, pending): (Vec<Day>, Vec<Day>) = if !meta.roots.is_empty() {
        // The days are of any of the corpora, so no one plan covers them.
        (Vec::new(), window.unbuilt_days.clone())
    } else if is_registry {
        // A plan would take hundreds of requests, and most who read a registry cannot write to it.
        let feed = corpus.snapshot().root().entries(Dataset::Feed);
        let start =
            feed.iter().filter(|pack| pack.count() > 0).map(|pack| pack.span().start()).min();
        window.unbuilt_days.iter().partition(|day| Some(day.start()) < start)
    } else {
        // Without a plan the advice stands, and the compaction will say what is wrong.
        let plan = Compaction::new().plan(corpus.store()).ok();
        let is_lost = |day: &&Day| plan.as_ref().is_some_and(|plan| plan.can_never_build(**day));
        window.unbuilt_days.iter().partition(is_lost)
    };

    lost.retain(|day| day.span().overlaps(window.span));
    if !lost.is_empty() {
        warn(format_args!("the feed was not built for {}, so rows may be missing", runs(&lost)));
    }
    if !pending.is_empty() {
        let days = runs(&pending);
        let builder = match (is_registry, meta.roots.is_empty()) {
            (_, false) => "`dpk compact` of each store",
            (true, _) => "the corpus's operator",
            (false, _) => "`dpk compact`",
        };
        warn(format_args!(
            "rows may be missing, provisional or not new until {builder} has built {days}"
        ));
    }
}

pub(crate) fn days_without_sites(meta: &Meta) {
    if let Some(window) = &meta.window
        && !window.days_without_sites.is_empty()
    {
        warn(format_args!(
            "the corpus has no feed of host names for {}, so shared suffixes such as github.io are \
             left out, and so are any sites below them",
            runs(&window.days_without_sites)
        ));
    }
}
