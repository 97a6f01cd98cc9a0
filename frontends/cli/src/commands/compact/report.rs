//! What a compaction prints: its packs on stdout, and what waits on stderr.

use std::fmt::Display;
use std::io::{self, Write};

use bytesize::ByteSize;
use dpk::{Result, Tier};
use dpk_reader::encode::View;
use dpk_writer::plan::{Plan, Reason, Step, Waiting};
use dpk_writer::{Built, Compacted};
use serde::Serialize;
use serde_json::json;

use crate::output::{Format, Stdout, Table};
use crate::stderr::{count, note};

pub(super) fn of_plan(plan: &Plan, format: Format) -> Result<()> {
    let mut table = Table::new(Steps, format, Stdout::for_report());
    plan.steps().iter().try_for_each(|step| table.push(step))?;
    table.finish(&json!({ "waiting": plan.waiting() }))?;
    note_waiting(plan.waiting().iter());
    note(format_args!("Would build {}.", count(plan.steps().len() as u64, "pack")));
    Ok(())
}

pub(super) fn of_outcome(outcome: &Compacted, format: Format) -> Result<()> {
    let Compacted { root, root_seq, changed, built, waiting, dumps, .. } = outcome;
    let mut table = Table::new(Packs, format, Stdout::for_report());
    built.iter().try_for_each(|pack| table.push(pack))?;
    table.finish(
        &json!({ "root": root, "root_seq": root_seq, "changed": changed, "waiting": waiting, "dumps": dumps }),
    )?;
    if !dumps.is_empty() {
        note(format_args!("Wrote {}.", count(dumps.len() as u64, "dump")));
    }
    // These never end, and need nothing of anyone.
    note_waiting(
        waiting
            .iter()
            .filter(|it| !matches!(it.reason, Reason::BeforeCorpus | Reason::CrossesMonth)),
    );
    match changed {
        true => note(format_args!(
            "Built {}. Root {root_seq} is live: {root}",
            count(built.len() as u64, "pack")
        )),
        false => note(format_args!("Nothing was due. Root {root_seq} stays live: {root}")),
    }
    Ok(())
}

/// One line for the datasets that wait for the same time and reason.
fn note_waiting<'a>(waiting: impl Iterator<Item = &'a Waiting>) {
    let mut waiting = Vec::from_iter(waiting);
    waiting.sort_by_key(|it| (it.unit.tier, it.unit.span.start()));
    let is_alike =
        |a: &&Waiting, b: &&Waiting| (a.unit.span, &a.reason) == (b.unit.span, &b.reason);
    for alike in waiting.chunk_by(is_alike) {
        let Waiting { unit, reason, .. } = alike[0];
        let datasets = alike.iter().map(|it| it.unit.dataset.as_str());
        let start = unit.span.start();
        let day = unit.span.start().day().to_string();
        let time = match unit.tier {
            Tier::Week => format!("week from {day}"),
            Tier::Month => format!("month {}", &day[..7]),
            Tier::Year => format!("year {}", &day[..4]),
            Tier::Day => format!("day {day}"),
            Tier::Hour | Tier::Segment => format!("hour from {start}"),
        };
        note(format_args!("The {time} ({}) {reason}.", Vec::from_iter(datasets).join(", ")));
    }
}

struct Steps;

impl View for Steps {
    type Row = Step;

    fn columns(&self) -> &[&str] {
        &["tag", "method", "inputs", "bytes"]
    }

    fn write_text(
        &self,
        Step { unit, method, inputs, bytes, .. }: &Step,
        out: &mut impl Write,
    ) -> io::Result<()> {
        writeln!(out, "{unit}  {method} of {}, {}", count(*inputs as u64, "pack"), ByteSize(*bytes))
    }

    fn json(&self, step: &Step) -> impl Serialize {
        #[derive(Serialize)]
        struct Tagged<'a> {
            #[serde(flatten)]
            step: &'a Step,
            tag: String,
        }
        Tagged { step, tag: step.unit.to_string() }
    }

    fn with_cells<T>(
        &self,
        Step { unit, method, inputs, bytes, .. }: &Step,
        take: impl FnOnce(&[&dyn Display]) -> T,
    ) -> T {
        take(&[unit, method, inputs, bytes])
    }
}

struct Packs;

impl View for Packs {
    type Row = Built;

    fn columns(&self) -> &[&str] {
        &["tag", "records", "bytes", "was_stored"]
    }

    fn write_text(
        &self,
        Built { tag, records, bytes, was_stored, .. }: &Built,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let source = if *was_stored { ", from an earlier run" } else { "" };
        writeln!(out, "{tag}  {}, {}{source}", count(*records, "record"), ByteSize(*bytes))
    }

    fn json(&self, built: &Built) -> impl Serialize {
        built
    }

    fn with_cells<T>(
        &self,
        Built { tag, records, bytes, was_stored, .. }: &Built,
        take: impl FnOnce(&[&dyn Display]) -> T,
    ) -> T {
        take(&[tag, records, bytes, was_stored])
    }
}
