//! The state of one pass through a plan.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use dpk::root::{Entry, Snapshot};
use dpk::store::{Store, WritableStore};
use dpk::{Dataset, Error, ErrorKind, KeyRange, Result, Sha256, SuffixList, Tier};
use dpk_reader::blocking::wait;
use dpk_reader::pack::{Pack, StoredPack};
use dpk_reader::verify::Verifier;
use dpk_reader::{Cache, Options, fetch};

use super::hours::NewDelta;
use super::shelf::Shelf;
use super::{Built, Compaction};
use crate::portable::plan::{Node, Origin, Plan, Task, Unit, in_order};
use crate::{PackOptions, PackWriter, Progress, Spool, Stage, Workspace, WrittenPack};

/// What all the packs that are read side by side may fetch ahead.
const READ_AHEAD_BYTES: u64 = 8 << 20;

pub(super) type Input<'a, S> = Pack<StoredPack<&'a S>>;
pub(super) type Ready<'a, S> = &'a dyn Fn(&Work<'_, S>, &Node) -> Result<Option<WrittenPack>>;

pub(super) struct Work<'a, S> {
    pub(super) settings: &'a Compaction<'a>,
    pub(super) store: &'a S,
    pub(super) snapshot: &'a Snapshot,
    pub(super) workspace: Workspace,
    /// By step.
    pub(super) built: BTreeMap<usize, (Entry, Built)>,
    /// After a failure, the tier packs that were to blame.
    pub(super) damaged: Vec<Unit>,
    lists: BTreeMap<Sha256, SuffixList>,
}

impl<'a, S: Store + Sync> Work<'a, S> {
    pub(super) fn new(settings: &'a Compaction<'a>, store: &'a S, snapshot: &'a Snapshot) -> Self {
        let (built, damaged, lists) = Default::default();
        let workspace = settings.options.workspace.fresh();
        Self { settings, store, snapshot, workspace, built, damaged, lists }
    }

    /// The entries that hold the records of `node`: its own, or until it is built, its inputs'.
    pub(super) fn entries(&self, node: &Node) -> Vec<Entry> {
        match &node.origin {
            Origin::Stored { entry, .. } => [Entry::clone(entry)].into(),
            Origin::Planned { step, inputs } => match self.built.get(step) {
                Some((entry, _)) => [entry.clone()].into(),
                None => self.entries_of(inputs),
            },
        }
    }

    pub(super) fn entries_of<'n>(&self, nodes: impl IntoIterator<Item = &'n Node>) -> Vec<Entry> {
        nodes.into_iter().flat_map(|node| self.entries(node)).collect()
    }

    /// Opens those of `entries` that have records, for one of `scans` scans that go side by side.
    pub(super) fn open(&self, entries: &[Entry], scans: usize) -> Result<Vec<Input<'a, S>>> {
        let options = (Options::new().cache(Cache::new(0)))
            .read_ahead_bytes(READ_AHEAD_BYTES / scans as u64)
            .max_request_bytes(1 << 20)
            .concurrency(16);
        let open = |entry| Pack::open(StoredPack::of_entry(self.store, entry), options.clone());
        wait(in_order(entries.iter().filter(|entry| entry.count() > 0).map(open).collect()))
    }

    pub(super) fn writer(&self, dataset: Dataset) -> PackWriter<impl Spool + use<S>> {
        let options = PackOptions::new(dataset).compression(self.settings.options.compression);
        PackWriter::new(options.threads(self.workspace.thread_count()), self.workspace.spool())
    }

    /// Gets ready to build `node`.
    pub(super) fn prepare(&mut self, node: &Node) -> Result<()> {
        if !self.lists.contains_key(&node.psl) {
            self.lists.insert(node.psl, wait(fetch::suffix_list(self.store, node.psl))?);
        }
        Ok(())
    }

    /// The suffix list of a [prepared](Self::prepare) pack.
    pub(super) fn list(&self, node: &Node) -> &SuffixList {
        &self.lists[&node.psl]
    }

    /// Whether `node` may hold a key of its inputs. One built under another list may have a name that is
    /// a public suffix now, which no pack can hold.
    pub(super) fn admits(&self, node: &Node) -> impl Fn(&[u8]) -> bool + Sync + use<'_, S> {
        let is_mixed = self.entries_of(node.inputs()).iter().any(|entry| entry.psl() != node.psl);
        let names = is_mixed.then(|| dpk::Normalizer::new(self.list(node)));
        move |key| names.as_ref().is_none_or(|names| names.check_key(key).is_ok())
    }
}

impl<S: WritableStore + Sync> Work<'_, S> {
    /// Stores every pack of `plan`. Gives the ledger delta, if hours were judged.
    pub(super) fn run(
        &mut self,
        plan: &Plan,
        shelf: &mut Shelf,
        ready: Ready<'_, S>,
    ) -> Result<Option<NewDelta>> {
        let total = plan.steps().iter().map(|step| step.bytes).fold(0, u64::saturating_add);
        let mut done = 0;
        let mut delta = None;
        for task in &plan.tasks {
            let outputs = task.outputs();
            let stage = Stage::Building(outputs[0].unit().tag()?);
            (self.settings.progress)(Progress::new(stage, done, total));
            done = outputs.iter().map(|node| node.bytes).fold(done, u64::saturating_add);
            self.workspace = self.workspace.fresh();
            let run = self.run_task(task, shelf, ready);
            let kind = run.as_ref().err().map(Error::kind);
            if matches!(kind, Some(ErrorKind::Pack(_) | ErrorKind::Corrupt | ErrorKind::NotFound)) {
                self.damaged = self.damaged_inputs(task);
            }
            delta = run.map_err(|error| error.context(outputs[0].unit()))?.or(delta);
        }
        Ok(delta)
    }

    fn damaged_inputs(&self, task: &Task) -> Vec<Unit> {
        let is_damaged = |entry: &Entry| {
            let report =
                wait(Verifier::new().verify(StoredPack::of_entry(self.store, entry), None));
            report.and_then(|it| it.ensure_sound()).is_err_and(|it| it.kind() != ErrorKind::Io)
        };
        let tiers = task.reads().filter(|node| node.tier != Tier::Segment);
        tiers.filter(|node| node.entry().is_some_and(is_damaged)).map(Node::unit).collect()
    }

    fn run_task(
        &mut self,
        task: &Task,
        shelf: &mut Shelf,
        ready: Ready<'_, S>,
    ) -> Result<Option<NewDelta>> {
        for node in task.outputs() {
            self.prepare(node)?;
            if !shelf.find(self, node)?
                && let Some(pack) = ready(self, node)?
            {
                shelf.put(self, node, pack)?;
            }
        }
        let all = KeyRange::all();
        match task {
            Task::Merge(node) if self.is_built(node) => {}
            Task::Merge(node) => shelf.put(self, node, self.merge(node, &all)?)?,
            Task::Join { days, ledger } => {
                let Some(first) = days.iter().position(|day| !self.is_built(day)) else {
                    return Ok(None);
                };
                for (day, pack) in
                    days[first..].iter().zip(self.join(&days[first..], ledger, &all)?)
                {
                    if !self.is_built(day) {
                        shelf.put(self, day, pack)?;
                    }
                }
            }
            Task::Filter { hours, earlier, ledger, history } => {
                let filter = self.filter_before(hours[0].span.start().day(), ledger, *history)?;
                return self.judge_hours(hours, earlier, filter, shelf).map(Some);
            }
        }
        Ok(None)
    }

    pub(super) fn is_built(&self, node: &Node) -> bool {
        self.built.contains_key(&node.step())
    }
}
