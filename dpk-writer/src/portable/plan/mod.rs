//! What a compaction would build, and what has to wait. `spec/compaction.md` has the rules.
//!
//! Every tier pack lists the packs that it was built from, and none of those is ever deleted. So a
//! pack that late or retracted data has outdated is *unfolded* into them, and all is then *folded*
//! again as if for the first time. That is why the order of arrival never shows in an answer.

mod feeds;
mod fold;
mod inputs;
mod node;
mod step;
mod tree;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use dpk::root::{Gaps, Snapshot};
use dpk::source::SourceId;
use dpk::store::Store;
use dpk::{Dataset, Day, Digest, Error, ErrorKind, Precision, Result, Tier, Timestamp};

pub(crate) use self::node::Node;
pub use self::step::{Method, Reason, Step, Unit, Waiting};
pub(crate) use self::tree::Tree;
#[cfg(feature = "std")]
pub(crate) use self::{
    inputs::Inputs,
    node::Origin,
    tree::{in_order, make_room},
};

/// The choices that decide a [`Plan`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Policy {
    pub(crate) now: Timestamp,
    pub(crate) new_names: bool,
    pub(crate) retracted: Vec<(SourceId, Day)>,
    /// Tier packs that could not be read, and are built again.
    pub(crate) damaged: Vec<Unit>,
}

impl Policy {
    /// Everything that is due at `now`.
    pub fn at(now: Timestamp) -> Self {
        Self { now, new_names: true, retracted: Vec::new(), damaged: Vec::new() }
    }

    /// Whether to build `new-name`, whose join reads all names ever seen. Without it, days that are
    /// outdated leave that feed, and show as unbuilt.
    pub fn new_names(self, new_names: bool) -> Self {
        Self { new_names, ..self }
    }

    /// Takes out all that `source` gave for `day`.
    pub fn retract(mut self, source: SourceId, day: Day) -> Self {
        self.retracted.push((source, day));
        self
    }

    fn has_damage_in(&self, node: &Node) -> bool {
        let is_within = |it: &Unit| it.tier <= node.tier && node.span.covers(it.span);
        self.damaged.iter().any(|unit| unit.dataset == node.dataset && is_within(unit))
    }
}

/// The packs that are due in one root, in an order in which they can be built.
///
/// ```
/// use dpk_writer::plan::{Plan, Policy};
/// use dpk_writer::reader::Corpus;
///
/// # #[cfg(feature = "fs")]
/// # pollster::block_on(async {
/// # let store = dpk_writer::FolderStore::new("tests/fixtures/corpus");
/// let corpus = Corpus::open(&store).await?;
/// let policy = Policy::at("2026-10-28T06:00:00Z".parse()?);
///
/// let plan = Plan::new(&store, corpus.snapshot(), &policy).await?;
/// assert_eq!(plan.steps()[0].unit.to_string(), "domains-d-20261026");
/// # Ok::<(), dpk_writer::Error>(()) }).unwrap();
/// ```
#[derive(Debug, Default)]
pub struct Plan {
    steps: Vec<Step>,
    waiting: Vec<Waiting>,
    pub(crate) tasks: Vec<Task>,
    /// What is to be live, but for the bridges that it needs.
    pub(crate) packs: BTreeMap<Dataset, Vec<Node>>,
    pub(crate) gaps: Gaps,
    pub(crate) withdrawn: Vec<Digest>,
}

/// Steps that are done in one pass.
#[derive(Debug)]
pub(crate) enum Task {
    Merge(Node),
    /// Days of one month, with no data between them.
    Join {
        days: Vec<Node>,
        ledger: Vec<Node>,
    },
    /// Hours of one day, after the `earlier` ones that stand.
    Filter {
        hours: Vec<Node>,
        earlier: Vec<Node>,
        ledger: Vec<Node>,
        /// The stamp of all that was seen before their day.
        history: dpk::Sha256,
    },
}

impl Task {
    /// What it builds: at least one pack.
    pub(crate) fn outputs(&self) -> &[Node] {
        match self {
            Self::Merge(node) => core::slice::from_ref(node),
            Self::Join { days: nodes, .. } | Self::Filter { hours: nodes, .. } => nodes,
        }
    }

    /// What it may read.
    #[cfg(feature = "std")]
    pub(crate) fn reads(&self) -> impl Iterator<Item = &Node> {
        let (ledger, earlier): (&[_], &[_]) = match self {
            Self::Merge(_) => (&[], &[]),
            Self::Join { ledger, .. } => (ledger, &[]),
            Self::Filter { ledger, earlier, .. } => (ledger, earlier),
        };
        self.outputs().iter().flat_map(Node::inputs).chain(ledger).chain(earlier)
    }
}

struct Planner<'a, S> {
    tree: Tree<'a, S>,
    snapshot: &'a Snapshot,
    policy: &'a Policy,
    plan: Plan,
}

impl Plan {
    /// Plans for the root `snapshot` of `store`. It reads what tier packs say of their inputs, and no
    /// pack itself.
    ///
    /// # Errors
    ///
    /// [`NotFound`](ErrorKind::NotFound) if there is nothing to retract,
    /// [`Unsupported`](ErrorKind::Unsupported) if the store lacks the packs that it takes, and the
    /// store's errors.
    pub async fn new(store: &impl Store, snapshot: &Snapshot, policy: &Policy) -> Result<Self> {
        let plan = Self { gaps: snapshot.root().gaps().clone(), ..Self::default() };
        let mut planner = Planner { tree: Tree::new(store), snapshot, policy, plan };
        let mut ledgers = Vec::new();
        for dataset in [Dataset::Domains, Dataset::Names] {
            ledgers.push(planner.tree.load(dataset, snapshot.root().entries(dataset)).await?);
        }
        for (source, day) in &policy.retracted {
            planner.retract(&mut ledgers, source, *day).await?;
        }
        planner.note_gaps(&ledgers);

        let feeds = [(Dataset::Domains, Dataset::Feed), (Dataset::Names, Dataset::NewName)];
        for ((dataset, feed), packs) in feeds.into_iter().zip(ledgers) {
            let ledger = planner.fold(dataset, packs).await?;
            let rows = planner.feed(feed, &ledger).await?;
            planner.plan.packs.extend([(dataset, ledger), (feed, rows)]);
        }
        Ok(planner.plan)
    }

    /// What is to be built.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// What has data and is not built, and why.
    pub fn waiting(&self) -> &[Waiting] {
        &self.waiting
    }
}

impl<S: Store> Planner<'_, S> {
    async fn retract(
        &mut self,
        ledgers: &mut [Vec<Node>],
        source: &SourceId,
        day: Day,
    ) -> Result<()> {
        let holds_it =
            |node: &Node| node.days.get(&day).is_some_and(|it| it.sources.contains(source));
        if !ledgers.iter().flatten().any(holds_it) {
            let cause = format_args!("the corpus has nothing from {source} on {day}");
            return Err(Error::new(ErrorKind::NotFound, cause));
        }
        for packs in ledgers.iter_mut().filter(|packs| packs.iter().any(holds_it)) {
            self.tree.unfold(packs, holds_it).await?;
            for node in packs.extract_if(.., |node| holds_it(node)) {
                let segment = node.entry().filter(|entry| entry.tier() == Tier::Segment);
                self.plan.withdrawn.push(segment.ok_or_else(|| tree::sealed(&node))?.manifest());
            }
            // It may have no neighbour left. One that is still needed comes back.
            packs.retain(|node| !node.is_bridge() || node.span != day.span());
        }
        Ok(())
    }

    /// Lists the days that each daily source skips. An ingest cannot see those within a tier pack.
    fn note_gaps(&mut self, ledgers: &[Vec<Node>]) {
        let is_daily = |source: &&dpk::source::Source| source.precision() == Precision::Day;
        for id in self.snapshot.registry().iter().filter(is_daily).map(|source| source.id()) {
            let own = || ledgers.iter().flatten().filter(|node| node.sources.contains(id));
            if id.is_bridge() || own().any(|node| node.is_foreign) {
                continue;
            }
            let held = own().flat_map(|node| &node.days).filter(|(_, it)| it.sources.contains(id));
            let held = BTreeSet::from_iter(held.map(|(&day, _)| day));
            let gaps = self.plan.gaps.entry(id.clone()).or_default();
            // A publisher may be known to have skipped a day before its next has come.
            let was_retracted = self.policy.retracted.iter().any(|(source, _)| source == id);
            gaps.retain(|day| !was_retracted && held.last() < Some(day));
            let all = held
                .first()
                .zip(held.last())
                .and_then(|(a, b)| dpk::Span::new(a.start(), b.start()));
            gaps.extend(
                all.into_iter().flat_map(dpk::Span::days).filter(|day| !held.contains(day)),
            );
        }
    }

    /// Adds a step that builds `unit` from `inputs`, and gives the pack that it will be.
    fn schedule(
        &mut self,
        unit: Unit,
        method: Method,
        inputs: Vec<Node>,
        stamp: Option<dpk::Sha256>,
    ) -> Node {
        let count = inputs.len();
        let pinned = self.snapshot.root().psl();
        let node = Node::planned(unit, self.plan.steps.len(), inputs, stamp, pinned);
        self.plan.steps.push(Step { unit, method, inputs: count, bytes: node.bytes });
        node
    }

    fn merge(&mut self, unit: Unit, inputs: Vec<Node>) -> Node {
        let node = self.schedule(unit, Method::Merge, inputs, None);
        self.plan.tasks.push(Task::Merge(node.clone()));
        node
    }

    fn wait(&mut self, unit: Unit, reason: Reason) {
        let waiting = Waiting { unit, reason };
        if self.plan.waiting.last() != Some(&waiting) {
            self.plan.waiting.push(waiting);
        }
    }
}
