//! What an ingest says on stderr.

use bytesize::ByteSize;
use dpk::Dataset;
use dpk::source::Source;
use dpk_sources::list::Tally;
use dpk_writer::{Change, Outcome, SegmentOutcome};
use indicatif::HumanCount;

use crate::stderr::{count, note};

pub(super) fn of_list(name: &str, tally: &Tally) {
    let mut line = format!("{name}: {} kept", count(tally.kept(), "name"));
    if tally.refused() > 0 {
        let reasons =
            tally.reasons().map(|(reason, lines)| format!("{reason} {}", HumanCount(lines)));
        let reasons = reasons.collect::<Vec<_>>().join(", ");
        line += &format!(", {} refused ({reasons})", count(tally.refused(), "line"));
    }
    if tally.skipped() > 0 {
        line += &format!(", {} skipped that list no host", HumanCount(tally.skipped()));
    }
    note(line);
    tally.samples().iter().for_each(|sample| note(format_args!("  {sample}")));
    if let Some(column) = tally.chosen_column() {
        note(format_args!(
            "  read the column {column}; others hold names too, which --column chooses"
        ));
    }
}

pub(super) fn of_commit(source: &Source, outcome: &Outcome) {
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
    outcome.segments.iter().for_each(|segment| note(format_args!("{id} {}", describe(segment))));
    if !source.feeds(Dataset::Names) {
        note(format_args!("{id} feeds domains alone, so `dpk subdomains` will not list these."));
    }
    let (seq, root) = (outcome.root_seq, outcome.root);
    if outcome.changed {
        note(format_args!("Root {seq} is live: {root}"));
    } else {
        note(format_args!("Nothing was new. Root {seq} stays live: {root}"));
    }
}

fn describe(segment: &SegmentOutcome) -> String {
    let SegmentOutcome { dataset, span, records, bytes, change, .. } = segment;
    let change = match *change {
        Change::Merged(old) => format!(", merged with the {} that were there", HumanCount(old)),
        Change::Unchanged => ", already there".into(),
        Change::Repaired => ", in place of a damaged copy".into(),
        _ => String::new(),
    };
    let (day, records) = (span.start().day(), count(*records, "record"));
    format!("{day} {dataset}: {records}, {}{change}", ByteSize(*bytes))
}
