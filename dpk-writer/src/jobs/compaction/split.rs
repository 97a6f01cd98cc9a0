//! A compaction on many machines: each builds one range of keys, and one joins them up.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Bound;
use core::slice;

use dpk::manifest::{Kind, Manifest};
use dpk::pack::Compression;
use dpk::root::Mode;
use dpk::store::{Package, Store, WritableStore};
use dpk::{Digest, Error, ErrorKind, KeyRange, Result, Sha256, Tag, Timestamp};
use dpk_reader::blocking::wait;
use dpk_reader::pack::{Pack, StoredPack};
use dpk_reader::verify::Verifier;
use dpk_reader::{Cache, Options, fetch};

use super::cuts::cut;
use super::work::Work;
use super::{Compacted, Compaction, live};
use crate::WrittenPack;
use crate::machinery::live_root::StoredRoot;
use crate::machinery::publish::{self, Upload};
use crate::portable::plan::{Node, Plan, Policy, Task};

const FORMAT: &str = "domains.split.v1";
/// The most jobs that a matrix of GitHub Actions may have.
const MAX_RANGES: u64 = 256;

/// The large packs of one compaction, cut into ranges of keys that can be built apart. It serialises,
/// for the machines to share.
///
/// ```
/// use dpk_writer::{Compaction, MemoryStore};
///
/// # use dpk_writer::{FolderStore, Mirror, reader::blocking::Corpus};
/// # let (store, folder) = (MemoryStore::default(), "tests/fixtures/corpus");
/// # Mirror::new().copy(Corpus::open(FolderStore::new(folder))?.as_async(), &store)?;
/// # let now: dpk::Timestamp = "2026-10-28T06:00:00Z".parse()?;
/// let (compaction, scratch) = (Compaction::new().now(now), MemoryStore::default());
/// let split = compaction.split(&store, 512 << 20)?;
/// for range in 0..split.ranges() {
///     compaction.run_range(&store, &split, range, &scratch)?; // Each on its own machine.
/// }
/// assert!(compaction.assemble(&store, &split, &scratch)?.changed);
/// # Ok::<(), dpk_writer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Split {
    format: String,
    root: Digest,
    now: Timestamp,
    new_names: bool,
    ranges: Vec<Range>,
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
struct Range {
    pack: Tag,
    /// A hash of all that the pack's rows depend on.
    recipe: Sha256,
    start: String,
    end: Option<String>,
}

impl Split {
    /// How many ranges it has, at most 256. With none, nothing is large enough to be cut.
    pub fn ranges(&self) -> usize {
        self.ranges.len()
    }

    /// The ranges as the JSON of a matrix for GitHub Actions: each with its number, and its pack.
    #[doc(hidden)]
    pub fn matrix(&self) -> String {
        let job =
            |(range, it): (usize, &Range)| serde_json::json!({"range": range, "pack": it.pack});
        let jobs = Vec::from_iter(self.ranges.iter().enumerate().map(job));
        format!("{}", serde_json::json!({ "include": jobs }))
    }

    /// Its policy, if it is whole: the ranges of each pack follow one another from end to end.
    fn policy(&self) -> Result<Policy> {
        if self.format != FORMAT {
            return Err(refuse(format_args!(
                "the plan has the unknown format {}",
                dpk::Quoted(&self.format)
            )));
        }
        for (number, range) in self.ranges.iter().enumerate() {
            let earlier = self.ranges[..number].iter().rfind(|it| it.recipe == range.recipe);
            let start = earlier.map_or(Some(""), |earlier| earlier.end.as_deref());
            let has_next = self.ranges[number + 1..].iter().any(|it| it.recipe == range.recipe);
            if start != Some(&range.start)
                || range.end.is_some() != has_next
                || !range.keys().contains(range.start.as_bytes())
            {
                let pack = &range.pack;
                return Err(refuse(format_args!(
                    "the plan lacks or repeats a range of {pack}, at range {number}"
                )));
            }
        }
        Ok(Policy::at(self.now).new_names(self.new_names))
    }
}

impl Range {
    fn keys(&self) -> KeyRange {
        KeyRange::new::<&String>((
            Bound::Included(&self.start),
            self.end.as_ref().map_or(Bound::Unbounded, Bound::Excluded),
        ))
    }

    fn id(&self) -> Sha256 {
        Sha256::of(
            format!("{} {} {}", self.recipe, self.start, self.end.as_deref().unwrap_or_default())
                .as_bytes(),
        )
    }

    fn tag(&self) -> Result<Tag> {
        format!("range-{}", self.id()).parse()
    }
}

impl Compaction<'_> {
    /// Cuts each merge and join of the plan that reads over `range_bytes` into ranges of about that
    /// size, or larger if there would be over 256. It writes nothing.
    ///
    /// # Errors
    ///
    /// As [`plan`](Self::plan), and [`InvalidArgument`](ErrorKind::InvalidArgument) with a retraction.
    pub fn split(&self, store: &(impl Store + Sync), range_bytes: u64) -> Result<Split> {
        let StoredRoot { digest: root, snapshot } = live(store)?;
        let policy = self.policy()?;
        if !policy.retracted.is_empty() {
            return Err(Error::new(ErrorKind::InvalidArgument, "a retraction cannot be split"));
        }
        let plan = wait(Plan::new(store, &snapshot, &policy))?;
        let work = Work::new(self, store, &snapshot);
        let reads = |(node, ledger): (&Node, Option<&[Node]>)| {
            let history = work.earlier(ledger.unwrap_or_default(), node.span.start());
            [work.entries_of(node.inputs()), history].concat()
        };
        let size =
            |job| reads(job).iter().map(dpk::root::Entry::bytes).fold(0, u64::saturating_add);
        let sizes = Vec::from_iter(divisible(&plan).map(size));
        let count = |size: u64, each: u64| {
            Some(size.div_ceil(each)).filter(|&count| count > 1).unwrap_or(0)
        };
        let mut each = range_bytes.max(1);
        while sizes.iter().map(|&size| count(size, each)).fold(0, u64::saturating_add) > MAX_RANGES
        {
            each = each.saturating_add(each / 8 + 1);
        }

        let mut ranges = Vec::new();
        for (job, size) in divisible(&plan).zip(sizes).filter(|&(_, size)| count(size, each) > 0) {
            let pack = job.0.unit().tag()?;
            let recipe = recipe(job.0);
            let text = |key: &[u8]| String::from_utf8_lossy(key).into_owned();
            let shares = cut(&work.open(&reads(job), 1)?, &KeyRange::all(), |_| count(size, each))?;
            let range = |keys: &KeyRange| Range {
                pack: pack.clone(),
                recipe,
                start: text(keys.start()),
                end: keys.end().map(text),
            };
            ranges.extend(shares.iter().map(range));
        }
        Ok(Split {
            format: FORMAT.into(),
            root,
            now: policy.now,
            new_names: policy.new_names,
            ranges,
        })
    }

    /// Builds and checks one range of `split`, and puts it into `scratch`, which may be `store` itself.
    /// Gives its number of records. One that is there already, and sound, is left as it is.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](ErrorKind::InvalidInput) if `split` has no such range or is not of this store,
    /// and as [`run`](Self::run).
    pub fn run_range(
        &self,
        store: &(impl Store + Sync),
        split: &Split,
        number: usize,
        scratch: &impl WritableStore,
    ) -> Result<u64> {
        let policy = split.policy()?;
        let count = split.ranges();
        let range = (split.ranges.get(number)).ok_or_else(|| {
            refuse(format_args!(
                "the plan has {count} ranges, counted from 0, and no range {number}"
            ))
        })?;
        let stored = || {
            let pack =
                wait(async { open(range, &manifest_of(range, scratch).await?, scratch).await });
            pack.map(|pack| pack.head().records())
        };
        let was_damaged = match stored() {
            Ok(records) => return Ok(records),
            Err(error) => error.kind() != ErrorKind::NotFound,
        };
        let (_, snapshot) =
            wait(fetch::root(store, split.root.into(), Mode::Writer))?.ok_or_else(|| {
                refuse(format_args!("the store lacks the plan's root, {}", split.root))
            })?;
        let plan = wait(Plan::new(store, &snapshot, &policy))?;
        let (node, ledger) = (divisible(&plan).find(|(node, _)| recipe(node) == range.recipe))
            .ok_or_else(|| refuse(format_args!("the plan's root gives no such {}", range.pack)))?;

        // It is read once and compressed again.
        let settings = self.clone().compression(Compression::Fast);
        let mut work = Work::new(&settings, store, &snapshot);
        work.prepare(node)?;
        let pack = match ledger {
            Some(ledger) => work.join(slice::from_ref(node), ledger, &range.keys())?.remove(0),
            None => work.merge(node, &range.keys())?,
        };
        let manifest = pack.describe(Manifest::builder(Kind::Pack, node.span.end()));
        let blobs = pack.contents().map(|(_, blob, content)| (blob, content)).collect();
        let upload = Upload::new(
            Package::State,
            range.tag()?,
            manifest.annotation("range", range.id()).build()?,
            blobs,
        );
        wait(async { publish::put_all(&scratch.writer().await?, [upload].into()).await })?;
        if was_damaged {
            let advice =
                "the store keeps a damaged copy of the range, so use another scratch store";
            stored().map_err(|error| error.context(advice))?;
        }
        Ok(pack.head().records())
    }

    /// [`run`](Self::run), with the rows of the packs in `split` taken from `scratch`. They come out
    /// the same. A pack whose inputs have changed since, and any that was too small to cut, is built here.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](ErrorKind::InvalidInput) if `split` lacks or repeats a range,
    /// [`NotFound`](ErrorKind::NotFound) if one has not been run, [`Corrupt`](ErrorKind::Corrupt) if one
    /// was altered, and as `run`.
    pub fn assemble<S: WritableStore + Sync>(
        &self,
        store: &S,
        split: &Split,
        scratch: &impl Store,
    ) -> Result<Compacted> {
        let policy = split.policy()?;
        let place =
            |number: usize| move |error: Error| error.context(format_args!("range {number}"));
        let manifests = split
            .ranges
            .iter()
            .enumerate()
            .map(|(at, it)| wait(manifest_of(it, scratch)).map_err(place(at)));
        let manifests = manifests.collect::<Result<Vec<_>>>()?;
        let ready = |work: &Work<'_, S>, node: &Node| -> Result<Option<WrittenPack>> {
            let recipe = recipe(node);
            let mut writer = None;
            for (at, range) in split.ranges.iter().enumerate().filter(|(_, it)| it.recipe == recipe)
            {
                let writer = writer.get_or_insert_with(|| work.writer(node.dataset));
                let pack = wait(open(range, &manifests[at], scratch)).map_err(place(at))?;
                wait(pack.scan(KeyRange::all()).try_for_each(|row| writer.push(row)))
                    .map_err(place(at))?;
            }
            writer.map(|writer| writer.finish()).transpose()
        };
        self.run_with(store, &policy, &ready)
    }
}

/// The planned packs that stored ones are enough to build, each with its ledger if it is a join.
fn divisible(plan: &Plan) -> impl Iterator<Item = (&Node, Option<&[Node]>)> {
    plan.tasks.iter().flat_map(|task| {
        let (nodes, ledger) = match task {
            Task::Merge(node) if node.dataset.ledger().is_none() => (task.outputs(), None),
            Task::Join { days, ledger } => (&days[..], Some(&ledger[..])),
            _ => (&[][..], None),
        };
        nodes.iter().map(move |node| (node, ledger))
    })
}

fn recipe(node: &Node) -> Sha256 {
    let days =
        String::from_iter(node.days.iter().map(|(day, note)| format!(" {day} {}", note.stamp)));
    Sha256::of(format!("{} {}{days}", node.unit(), node.psl).as_bytes())
}

async fn manifest_of(range: &Range, scratch: &impl Store) -> Result<Manifest> {
    let manifest = fetch::manifest(scratch, Package::State, range.tag()?.into()).await?;
    let manifest = manifest.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format_args!("it has not been run, for {}", range.pack))
    })?;
    if manifest.annotation("range").and_then(|id| id.parse().ok()) != Some(range.id()) {
        return Err(Error::new(ErrorKind::Corrupt, "another range is stored in its place"));
    }
    Ok(manifest)
}

async fn open<'a, S: Store>(
    range: &Range,
    manifest: &Manifest,
    scratch: &'a S,
) -> Result<Pack<StoredPack<&'a S>>> {
    let source = StoredPack::new(&range.pack, scratch, Package::State, manifest.pack_layers()?);
    Verifier::new().manifest(manifest).verify(source.clone(), None).await?.ensure_sound()?;
    let pack = Pack::open(source, Options::new().cache(Cache::new(0))).await?;
    if pack
        .head()
        .key_bounds()
        .is_some_and(|(min, max)| !range.keys().contains(min) || !range.keys().contains(max))
    {
        return Err(Error::new(ErrorKind::Corrupt, "it has keys of another range"));
    }
    Ok(pack)
}

fn refuse(cause: core::fmt::Arguments<'_>) -> Error {
    Error::new(ErrorKind::InvalidInput, cause)
}
