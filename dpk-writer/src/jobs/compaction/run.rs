//! One run of a compaction, from the live root to the next.

use dpk::store::{Store, WritableStore};
use dpk::{Error, ErrorKind, Result};
use dpk_reader::blocking::wait;

use super::commit::{self, FinishedPlan};
use super::context::Context;
use super::execute::{Executed, Failure, Prebuilt, execute_plan};
use super::outcome::Compacted;
use super::storage::KnownBuilds;
use crate::machinery::live_root::StoredRoot;
use crate::portable::plan::{Plan, Policy, Task};
use crate::{Progress, WriteOptions};

/// Builds all packs that are due under `policy`, and makes them live.
pub(super) fn compact<S: WritableStore + Sync>(
    store: &S,
    options: &WriteOptions,
    mut policy: Policy,
    prebuilt: Prebuilt<'_, S>,
    on_progress: &dyn Fn(Progress),
) -> Result<Compacted> {
    // If another writer moves the root, the commit asks for a new plan. That costs little, because the
    // packs that were built are known.
    let mut known = KnownBuilds::default();
    commit::run(store, options, || {
        plan_and_build(store, options, &mut policy, &mut known, prebuilt, on_progress)
    })
}

/// Plans for the live root, and stores every pack of that plan.
///
/// An input that turns out to be damaged is added to `policy`, and a new plan then builds it again.
fn plan_and_build<S: WritableStore + Sync>(
    store: &S,
    options: &WriteOptions,
    policy: &mut Policy,
    known: &mut KnownBuilds,
    prebuilt: Prebuilt<'_, S>,
    on_progress: &dyn Fn(Progress),
) -> Result<FinishedPlan> {
    loop {
        let planned_on = live_root(store)?;
        let plan = wait(Plan::new(store, &planned_on.snapshot, policy))?;
        let to_build = plan.tasks.iter().flat_map(Task::outputs);
        let context = Context::new(store, &planned_on.snapshot, options, to_build)?;

        match execute_plan(&context, &plan, known, prebuilt, on_progress) {
            Ok(Executed { built, delta }) => {
                return Ok(FinishedPlan { planned_on, plan, built, delta });
            }
            Err(Failure { error, damaged }) => {
                // Without news of any damage, another plan would only fail in the same way.
                if damaged.iter().all(|unit| policy.damaged.contains(unit)) {
                    return Err(error);
                }
                policy.damaged.extend(damaged);
            }
        }
    }
}

/// Reads the live root, which a compaction cannot do without.
pub(super) fn live_root(store: &impl Store) -> Result<StoredRoot> {
    let no_corpus =
        || Error::new(ErrorKind::NoCorpus, "no corpus here: root:latest does not exist");
    StoredRoot::live(store)?.ok_or_else(no_corpus)
}
