//! Carrying out the tasks of a plan, one after another.
//!
//! The steps in the other modules return what they have built. This module decides which of them to
//! run, stores their packs, and keeps the list of what is built.

use alloc::vec::Vec;

use dpk::ledger::Delta;
use dpk::root::Entry;
use dpk::store::{Store, WritableStore};
use dpk::{Error, ErrorKind, KeyRange, Result, Tier};
use dpk_reader::blocking::wait;
use dpk_reader::pack::StoredPack;
use dpk_reader::verify::Verifier;

use super::built::BuiltPacks;
use super::context::Context;
use super::feed::ledger_filter::{self, NewDelta};
use super::feed::{hours, join};
use super::merge::merge_inputs;
use super::storage::{KnownBuilds, find_stored_pack, store_pack};
use crate::portable::plan::{FilterTask, JoinTask, Node, Plan, Task, Unit};
use crate::{Progress, Stage, WrittenPack};

/// Returns the rows of a planned pack if they were built elsewhere, as they are in a split compaction.
pub(super) type Prebuilt<'a, S> = &'a dyn Fn(&Context<'_, S>, &Node) -> Result<Option<WrittenPack>>;

/// What carrying out a plan has put into the store. None of it is live yet.
pub(super) struct Executed {
    pub(super) built: BuiltPacks,
    /// The ledger delta after the last provisional hour, if the plan had any.
    pub(super) delta: Option<NewDelta>,
}

/// Why a plan could not be carried out.
pub(super) struct Failure {
    pub(super) error: Error,
    /// The tier packs among the inputs that turned out to be damaged. A new plan can build them again.
    pub(super) damaged: Vec<Unit>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, damaged: Vec::new() }
    }
}

/// Makes sure that the store has every pack of `plan`.
pub(super) fn execute_plan<S: WritableStore + Sync>(
    context: &Context<'_, S>,
    plan: &Plan,
    known: &mut KnownBuilds,
    prebuilt: Prebuilt<'_, S>,
    on_progress: &dyn Fn(Progress),
) -> Result<Executed, Failure> {
    let total_bytes = plan.steps().iter().map(|step| step.bytes).fold(0, u64::saturating_add);
    let mut done_bytes = 0;
    let mut built = BuiltPacks::default();
    let mut delta = None;
    for task in &plan.tasks {
        let unit = task.outputs()[0].unit();
        on_progress(Progress::new(Stage::Building(unit.tag()?), done_bytes, total_bytes));

        let task_context = context.with_own_temp_file();
        match execute_task(&task_context, task, &mut built, known, prebuilt) {
            Ok(new_delta) => delta = new_delta.or(delta),
            Err(error) => {
                let damaged = damaged_inputs(context.store, task, &error);
                return Err(Failure { error: error.context(unit), damaged });
            }
        }
        for node in task.outputs() {
            done_bytes = done_bytes.saturating_add(node.bytes);
        }
    }
    Ok(Executed { built, delta })
}

/// Stores the packs of `task` and adds them to `built`. For provisional hours, it returns their delta.
fn execute_task<S: WritableStore + Sync>(
    context: &Context<'_, S>,
    task: &Task,
    built: &mut BuiltPacks,
    known: &mut KnownBuilds,
    prebuilt: Prebuilt<'_, S>,
) -> Result<Option<NewDelta>> {
    for node in task.outputs() {
        if let Some(stored) = find_stored_pack(context, built, known, node)? {
            built.insert(node, stored);
        } else if let Some(pack) = prebuilt(context, node)? {
            let stored = store_pack(context, built, known, node, pack)?;
            built.insert(node, stored);
        }
    }
    match task {
        Task::Merge(node) => execute_merge(context, node, built, known).map(|()| None),
        Task::Join(task) => execute_join(context, task, built, known).map(|()| None),
        Task::Filter(task) => execute_filter(context, task, built, known).map(Some),
    }
}

fn execute_merge(
    context: &Context<'_, impl WritableStore + Sync>,
    node: &Node,
    built: &mut BuiltPacks,
    known: &mut KnownBuilds,
) -> Result<()> {
    if !built.is_stored(node) {
        let pack = merge_inputs(context, built, node, &KeyRange::all())?;
        let stored = store_pack(context, built, known, node, pack)?;
        built.insert(node, stored);
    }
    Ok(())
}

fn execute_join(
    context: &Context<'_, impl WritableStore + Sync>,
    task: &JoinTask,
    built: &mut BuiltPacks,
    known: &mut KnownBuilds,
) -> Result<()> {
    let Some(first_missing) = task.days.iter().position(|day| !built.is_stored(day)) else {
        return Ok(());
    };
    // A later day that is stored already still takes part, since the days after it depend on its keys.
    let days = &task.days[first_missing..];
    let packs = join::join_days(context, built, days, &task.ledger, &KeyRange::all())?;
    for (day, pack) in days.iter().zip(packs) {
        if !built.is_stored(day) {
            let stored = store_pack(context, built, known, day, pack)?;
            built.insert(day, stored);
        }
    }
    Ok(())
}

fn execute_filter(
    context: &Context<'_, impl WritableStore + Sync>,
    task: &FilterTask,
    built: &mut BuiltPacks,
    known: &mut KnownBuilds,
) -> Result<NewDelta> {
    let ledger_filter = ledger_filter::load_or_build(context, built, task)?;
    // The delta is made afresh from the rows of the day's hours. The stored one would be out of step
    // after a kill, a rollback or a late window.
    let mut delta = Delta::new(&ledger_filter.filter);
    for hour in task.earlier_hours.iter().chain(&task.hours) {
        if built.is_stored(hour) {
            hours::add_to_delta(context, built, hour, &mut delta)?;
        } else {
            let pack = hours::build_hour(context, built, hour, &ledger_filter.filter, &mut delta)?;
            let stored = store_pack(context, built, known, hour, pack)?;
            built.insert(hour, stored);
        }
    }
    Ok(NewDelta { delta, filter_tag: ledger_filter.tag })
}

/// If damage could explain `error`, verifies the stored tier packs that `task` reads, and returns those
/// that fail. Segments are left out, since there is nothing to build them again from.
fn damaged_inputs(store: &impl Store, task: &Task, error: &Error) -> Vec<Unit> {
    if !matches!(error.kind(), ErrorKind::Pack(_) | ErrorKind::Corrupt | ErrorKind::NotFound) {
        return Vec::new();
    }
    let mut damaged = Vec::new();
    for node in task.packs_read() {
        if node.tier != Tier::Segment
            && let Some(entry) = node.entry()
            && is_damaged(store, entry)
        {
            damaged.push(node.unit());
        }
    }
    damaged
}

fn is_damaged(store: &impl Store, entry: &Entry) -> bool {
    let report = wait(Verifier::new().verify(StoredPack::of_entry(store, entry), None));
    match report.and_then(|report| report.ensure_sound()) {
        Ok(_) => false,
        // A failure to read the pack says nothing about the pack itself.
        Err(error) => error.kind() != ErrorKind::Io,
    }
}
