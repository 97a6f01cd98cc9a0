//! Warnings about what an answer rests on.

use dpk::{Dataset, Day};
use dpk_reader::answer::{Caveat, Meta, Shortfall};
use dpk_reader::blocking::Corpus;
use dpk_writer::Compaction;

use crate::stderr::{caution, count, note, warn};
use crate::store::Cached;

pub(crate) fn failed_sources(meta: &Meta) {
    meta.failures_that_matter().map(Shortfall::FailedSource).for_each(warn);
}

pub(crate) fn missing_packs(meta: &Meta) {
    meta.packs_missing.iter().map(Shortfall::MissingPack).for_each(warn);
}

/// Warns of all that an answer about names lacks, as far as that is known before it is read.
pub(crate) fn before_names(meta: &Meta) {
    meta.shortfalls().into_iter().for_each(warn);
}

/// Warns of all that a watch has missed. What lies after the corpus's end is still to come.
pub(crate) fn of_watch(meta: &Meta, corpus: &Corpus<Cached>, is_registry: bool) {
    for shortfall in meta.shortfalls() {
        match shortfall {
            Shortfall::OutsideCorpus(_) => {}
            Shortfall::UnbuiltDays(_) => unbuilt_days(meta, corpus, is_registry),
            _ => warn(shortfall),
        }
    }
}

/// Warns of everything that could mislead in an answer from a feed.
pub(crate) fn all_of_feed(meta: &Meta, corpus: &Corpus<Cached>, is_registry: bool) {
    for shortfall in meta.shortfalls() {
        match shortfall {
            Shortfall::OutsideCorpus(Caveat::AfterCorpus(_)) => {
                warn(format_args!("{shortfall}; give --since"));
            }
            Shortfall::UnbuiltDays(_) => unbuilt_days(meta, corpus, is_registry),
            _ => warn(shortfall),
        }
    }
    meta.caveats().into_iter().filter(|caveat| !caveat.leaves_rows_out()).for_each(caution);
    if let Some(window) = &meta.window
        && window.suspect_hidden > 0
    {
        let rows = count(window.suspect_hidden, "suspect row");
        note(format_args!("Left out {rows}; --suspect include shows them."));
    }
}

/// Warns of the days that the feed lacks, and advises only what works and what the reader can do.
fn unbuilt_days(meta: &Meta, corpus: &Corpus<Cached>, is_registry: bool) {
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
        warn(format_args!(
            "the feed was not built for {}, so rows may be missing",
            Day::display_runs(&lost)
        ));
    }
    if !pending.is_empty() {
        let days = Day::display_runs(&pending);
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
