//! Works out what a compaction would build, and what has to wait. `spec/compaction.md` has the rules.
//!
//! A late segment is merged with the pack that covers its time, and the feeds are corrected where their
//! rows change. Every tier pack also lists the packs that it was built from. To take data out, the planner
//! *unfolds* a pack, which means that it puts those inputs back in its place, and plans the merges again.
//! Either way, the order in which data arrives never shows in an answer.
//!
//! A *ledger* is a dataset that records everything seen, `names` or `domains`. Each ledger has a
//! *feed* of the keys that were new on each day, `new-name` or `feed`.

mod feeds;
mod gaps;
mod incoming;
mod inputs;
mod ledger;
mod merges;
mod node;
mod planner;
mod policy;
mod readiness;
mod retraction;
#[cfg(feature = "std")]
mod room;
mod step;
mod stub;
mod task;
mod tree;
mod units;

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use dpk::root::{Entry, Gaps, Snapshot};
use dpk::source::SourceId;
use dpk::store::Store;
use dpk::{Dataset, Day, Digest, Error, ErrorKind, Result};

pub(crate) use self::node::Node;
use self::planner::Planner;
pub use self::policy::Policy;
pub use self::step::{Method, Reason, Step, Unit, Waiting};
pub(crate) use self::task::Task;
#[cfg(feature = "std")]
pub(crate) use self::{
    inputs::Inputs,
    policy::Incoming,
    room::Slot,
    task::{CorrectionTask, FilterTask, JoinTask, LateDay},
    tree::Tree,
};

/// The annotation of a segment that has taken the place of a quarantined one, whose keys it may lack.
pub(crate) const DISPLACES_QUARANTINED: &str = "displaces-quarantined";

/// Each ledger with its feed, in the order in which they are built.
const LEDGERS_AND_FEEDS: [(Dataset, Dataset); 2] =
    [(Dataset::Domains, Dataset::Feed), (Dataset::Names, Dataset::NewName)];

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
    /// The steps again, grouped into the passes that carry them out.
    pub(crate) tasks: Vec<Task>,
    /// The packs that will be live in each dataset, apart from any bridges that are still missing.
    pub(crate) packs: BTreeMap<Dataset, Vec<Node>>,
    /// The stored packs that hold all of `names`, without what is retracted.
    pub(crate) all_names: Vec<Entry>,
    /// The gaps that the next root starts from.
    pub(crate) gaps: Gaps,
    /// The incoming segments that the corpus did not have before.
    pub(crate) taken_in: Vec<Entry>,
    /// The manifests of the segments that are retracted.
    pub(crate) withdrawn: Vec<Digest>,
    /// The days that those were of.
    pub(crate) retracted: Vec<(SourceId, Day)>,
}

impl Plan {
    /// Plans a compaction of the root `snapshot` of `store`. This reads the manifests of tier packs
    /// and their lists of inputs, but no records.
    ///
    /// # Errors
    ///
    /// Fails with [`NotFound`](ErrorKind::NotFound) if the policy retracts data that the corpus
    /// does not have, and with [`Unsupported`](ErrorKind::Unsupported) if the store lacks the
    /// packs that a retraction needs. The store's own errors are passed on.
    pub async fn new(store: &impl Store, snapshot: &Snapshot, policy: &Policy) -> Result<Self> {
        let mut planner = Planner::new(store, snapshot, policy);
        let mut ledgers = [Vec::new(), Vec::new()];
        let mut taken_in = Vec::new();
        for (packs, (dataset, _)) in ledgers.iter_mut().zip(LEDGERS_AND_FEEDS) {
            *packs = planner.load_live_packs(dataset).await?;
            taken_in.extend(incoming::add_incoming(&mut planner, dataset, packs).await?);
        }

        let mut withdrawn = Vec::new();
        let mut retracted_days = [Vec::new(), Vec::new()];
        for (source, day) in &policy.retracted {
            let count_before = withdrawn.len();
            for (packs, days) in ledgers.iter_mut().zip(&mut retracted_days) {
                let segments = retraction::retract(&mut planner.tree, packs, source, *day).await?;
                days.extend((!segments.is_empty()).then_some(*day));
                withdrawn.extend(segments);
            }
            // A retraction that was cut short after its root can be run again, to do the rest.
            if withdrawn.len() == count_before && !snapshot.registry().is_retracted(source, *day) {
                let cause = format_args!("the corpus has nothing from {source} on {day}");
                return Err(Error::new(ErrorKind::NotFound, cause));
            }
        }
        let mut gaps = gaps::recompute(snapshot, policy, &ledgers);
        let [_, names] = &ledgers;
        let all_names = names.iter().filter_map(Node::entry).cloned().collect();

        let mut packs = BTreeMap::new();
        let ledgers = ledgers.into_iter().zip(retracted_days);
        for ((dataset, feed), (stored, days)) in LEDGERS_AND_FEEDS.into_iter().zip(ledgers) {
            let first_retracted_day = days.into_iter().min();
            let ledger =
                merges::plan_ledger(&mut planner, dataset, stored, first_retracted_day).await?;
            packs.insert(feed, feeds::plan_feed(&mut planner, feed, &ledger).await?);
            packs.insert(dataset, ledger.packs);
        }
        let planned = LEDGERS_AND_FEEDS.map(|(dataset, _)| packs[&dataset].clone());
        gaps::add_days_after_last(&mut gaps, snapshot, &planned);

        let Planner { steps, waiting, tasks, .. } = planner;
        let retracted = policy.retracted.clone();
        Ok(Self { steps, waiting, tasks, packs, all_names, gaps, taken_in, withdrawn, retracted })
    }

    /// Returns the packs that are to be built, in order.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Returns the units that have data but are not built, each with the reason.
    pub fn waiting(&self) -> &[Waiting] {
        &self.waiting
    }

    /// Whether something of `day` stays unbuilt for good, since its [inputs are gone](Reason::InputsGone).
    pub fn can_never_build(&self, day: Day) -> bool {
        let mut lost = self.waiting().iter().filter(|waiting| waiting.reason == Reason::InputsGone);
        lost.any(|waiting| waiting.unit.span.overlaps(day.span()))
    }
}
