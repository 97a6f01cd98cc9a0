//! What an ingest says on stderr.

use bytesize::ByteSize;
use dpk::source::{Source, SourceId};
use dpk::{Dataset, Digest, Month};
use dpk_sources::list::Tally;
use dpk_writer::{Change, Ingested, IngestedPack};
use indicatif::HumanCount;

use crate::stderr::{count, note};

pub(super) fn of_list(name: &str, tally: &Tally, noun: &str) {
    let mut line = format!("{name}: {} kept", count(tally.kept(), noun));
    if tally.refused() > 0 {
        let reasons =
            tally.reasons().map(|(reason, lines)| format!("{reason} {}", HumanCount(lines)));
        let reasons = reasons.collect::<Vec<_>>().join(", ");
        line += &format!(", {} refused ({reasons})", count(tally.refused(), "line"));
    }
    if tally.skipped() > 0 {
        line += &format!(
            ", {} skipped that list no {}",
            HumanCount(tally.skipped()),
            if noun == "name" { "host" } else { noun }
        );
    }
    note(line);
    tally.samples().iter().for_each(|sample| note(format_args!("  {sample}")));
    if let Some(column) = tally.chosen_column() {
        note(format_args!(
            "  read the column {column}; others hold names too, which --column chooses"
        ));
    }
}

pub(super) fn of_commit(source: &Source, outcome: &Ingested) {
    let id = source.id();
    if outcome.registered && !source.is_publisher() {
        note(format_args!("Registered {id} as a source of your own."));
    }
    if let Some(old) = outcome.unpinned {
        note(format_args!(
            "The store now pins the given suffix list, in place of {}.",
            old.short()
        ));
    }
    outcome.packs.iter().for_each(|segment| note(format_args!("{id} {}", describe(segment))));
    if !source.feeds(Dataset::Names) {
        note(format_args!("{id} feeds domains alone, so `dpk subdomains` will not list these."));
    }
    of_root(outcome.root_seq, outcome.root, outcome.changed);
}

pub(super) fn of_month(source: &SourceId, month: Month, outcome: &Ingested) {
    for &IngestedPack { dataset, records, bytes, change, .. } in &outcome.packs {
        note(format_args!("{source} {month} {dataset}: {}", size(records, bytes, change)));
    }
    of_root(outcome.root_seq, outcome.root, outcome.changed);
}

fn of_root(seq: u64, root: Digest, is_new: bool) {
    if is_new {
        note(format_args!("Root {seq} is live: {root}"));
    } else {
        note(format_args!("Nothing was new. Root {seq} stays live: {root}"));
    }
}

fn describe(&IngestedPack { dataset, span, records, bytes, change, .. }: &IngestedPack) -> String {
    format!("{} {dataset}: {}", span.start().day(), size(records, bytes, change))
}

fn size(records: u64, bytes: u64, change: Change) -> String {
    let change = match change {
        Change::Merged(old) => format!(", merged with the {} that were there", HumanCount(old)),
        Change::Unchanged => ", already there".into(),
        Change::Repaired => ", in place of a damaged copy".into(),
        _ => String::new(),
    };
    format!("{}, {}{change}", count(records, "record"), ByteSize(bytes))
}
