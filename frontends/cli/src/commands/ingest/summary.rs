//! What an ingest says on stderr.

use bytesize::ByteSize;
use dpk::source::{Source, SourceId};
use dpk::{Dataset, Month};
use dpk_sources::list::Tally;
use dpk_writer::{Change, Ingested, IngestedPack};
use indicatif::HumanCount;

use crate::stderr::{count, is_quiet, note, warn};

/// What a list holds.
#[derive(Clone, Copy)]
pub(super) enum ListOf {
    Names,
    Pairs,
}

/// Says how much was kept, refused and skipped of the list that is called `name`.
pub(super) fn of_list(name: &str, tally: &Tally, kind: ListOf) {
    let kept = match kind {
        ListOf::Names => count(tally.kept(), "name"),
        ListOf::Pairs => count(tally.kept(), "pair"),
    };
    let mut line = format!("{name}: {kept} kept");
    if tally.refused() > 0 {
        let reasons: Vec<String> = tally
            .reasons()
            .map(|(reason, lines)| format!("{reason} {}", HumanCount(lines)))
            .collect();
        let refused = count(tally.refused(), "line");
        line += &format!(", {refused} refused ({})", reasons.join(", "));
    }
    if tally.skipped() > 0 {
        let missing = match kind {
            ListOf::Names => "host",
            ListOf::Pairs => "pair",
        };
        line += &format!(", {} skipped that list no {missing}", HumanCount(tally.skipped()));
    }
    // Refused lines are a loss, so their count shows even where the rest does not.
    if is_quiet() && tally.refused() > 0 {
        warn(line);
    } else {
        note(line);
    }

    for sample in tally.samples() {
        note(format_args!("  {sample}"));
    }
    if let Some(column) = tally.chosen_column() {
        let column = column.to_string();
        let rivals = match tally.has_rival_columns() {
            true => "; others hold names too, which --column chooses",
            false => "",
        };
        note(format_args!("  read the column {}{rivals}", column.escape_debug()));
    }
}

/// Says what an ingest of names has stored.
pub(super) fn of_commit(source: &Source, outcome: &Ingested) {
    let id = source.id();
    if outcome.registered && !source.is_publisher() {
        note(format_args!("Registered {id} as a source of your own."));
    }
    if let Some(old) = outcome.unpinned {
        let old = old.short();
        note(format_args!("The store now pins the given suffix list, in place of {old}."));
    }
    for pack in &outcome.packs {
        note(format_args!("{id} {} {}", pack.span.start().day(), describe(pack)));
    }
    if !source.feeds(Dataset::Names) {
        note(format_args!("{id} feeds domains alone, so `dpk subdomains` will not list these."));
    }
    of_root(outcome);
}

/// Says what an ingest of pairs has stored.
pub(super) fn of_month(source: &SourceId, month: Month, outcome: &Ingested) {
    for pack in &outcome.packs {
        note(format_args!("{source} {month} {}", describe(pack)));
    }
    of_root(outcome);
}

fn of_root(outcome: &Ingested) {
    let Ingested { root, root_seq, .. } = outcome;
    if outcome.changed {
        note(format_args!("Root {root_seq} is live: {root}"));
    } else {
        note(format_args!("Nothing was new. Root {root_seq} stays live: {root}"));
    }
}

fn describe(pack: &IngestedPack) -> String {
    let change = match pack.change {
        Change::Merged(old) => format!(", merged with the {} that were there", HumanCount(old)),
        Change::Unchanged => ", already there".into(),
        Change::Repaired => ", in place of a damaged copy".into(),
        _ => String::new(),
    };
    let records = count(pack.records, "record");
    format!("{}: {records}, {}{change}", pack.dataset, ByteSize(pack.bytes))
}
