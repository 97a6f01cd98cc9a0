//! How much the sources overlap.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use dpk::manifest::{Kind, Manifest};
use dpk::record::{SourceBit, SourceSet};
use dpk::root::{Entry, Snapshot};
use dpk::source::{Source, SourceId};
use dpk::store::{Package, Store, StoreWriter, WritableStore};
use dpk::{Dataset, Day, Digest, KeyRange, Precision, Result, Sha256, Span, Tag, Tier};
use dpk_reader::blocking::wait;
use dpk_reader::pack::{MergedScan, Pack, StoredPack};
use dpk_reader::{Cache, Options};
use serde_json::{Value, json};

use super::{Adapter, Run};
use crate::portable::plan::{Tree, in_order};

/// Late data changes the tables of so many days.
const WATCHED_DAYS: i32 = 7;
const DATASETS: [Dataset; 2] = [Dataset::Names, Dataset::Domains];

/// Writes the coverage table of each day that has been compacted: for each two sources, how much of what one
/// saw the other saw too. The root takes the newest. It fetches nothing, and goes by the id `coverage`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Coverage;

/// How many keys have each set of sources, and of those that first saw it in the five minutes from noon.
type Counts = BTreeMap<(u64, u64), u64>;

impl Adapter for Coverage {
    /// A hash of the packs that each table was made from.
    type Cursor = BTreeMap<Day, String>;

    fn source(&self) -> Result<SourceId> {
        "coverage".parse()
    }

    fn fetch(
        &self,
        mut stamps: Self::Cursor,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()> {
        let Some((last, live)) = run.last_joined_day().zip(run.live.clone()) else { return Ok(()) };
        let published = serde_json::from_slice::<Value>(live.coverage()).unwrap_or_default();
        stamps.retain(|&day, _| day > last.saturating_add(-WATCHED_DAYS));
        for day in (1 - WATCHED_DAYS..=0).map(|back| last.saturating_add(back)) {
            let Some(packs) = packs_of(run.store, &live, day)? else { continue };
            let identities =
                String::from_iter(packs.iter().flatten().map(|it| it.identity().short()));
            let stamp = Sha256::of(identities.as_bytes()).short();
            if stamps.get(&day) != Some(&stamp) || day == last && published["day"] != json!(day) {
                let table = write(run, &live, day, &packs)?;
                run.proposal.coverage = (day == last).then_some(table);
                stamps.insert(day, stamp);
                run.advance(&stamps)?;
            }
        }
        Ok(())
    }

    fn backfill(&self, days: Span, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        let Some(live) = run.live.clone() else { return Ok(()) };
        for day in days.days() {
            match packs_of(run.store, &live, day)? {
                Some(packs) => drop(write(run, &live, day, &packs)?),
                None => run.warn(format_args!("{day} has no packs of its own")),
            }
        }
        Ok(())
    }
}

/// For each dataset, the packs that hold `day` and no other, if there are any and they can be had.
fn packs_of(store: &impl Store, live: &Snapshot, day: Day) -> Result<Option<Vec<Vec<Entry>>>> {
    let mut all = Vec::new();
    let mut tree = Tree::new(store);
    for dataset in DATASETS {
        let is_of_day = |span: Span| span.overlaps(day.span());
        let entries = live.root().entries(dataset).iter().filter(|it| is_of_day(it.span()));
        let mut nodes = wait(tree.load(dataset, &Vec::from_iter(entries.cloned())))?;
        wait(tree.unfold(&mut nodes, |it| it.tier > Tier::Day && is_of_day(it.span)))?;
        nodes.retain(|it| is_of_day(it.span) && !it.is_bridge());
        all.push(Vec::from_iter(nodes.iter().filter_map(|it| it.entry().cloned())));
    }
    let highest = all.iter().flatten().map(Entry::tier).max();
    Ok(highest.is_some_and(|tier| tier <= Tier::Day).then_some(all))
}

fn count(store: &impl Store, live: &Snapshot, day: Day, entries: &[Entry]) -> Result<Counts> {
    let options = Options::new().cache(Cache::new(0));
    let open = |entry| Pack::open(StoredPack::of_entry(store, entry), options.clone());
    let noon = day.start().seconds() + 12 * 3600;
    let is_stream =
        |bit| live.registry().by_bit(bit).is_some_and(|it| it.precision() == Precision::Second);
    wait(async {
        let packs = in_order(entries.iter().map(open).collect()).await?;
        let mut rows = MergedScan::new(packs, KeyRange::all());
        let mut counts = Counts::new();
        while let Some(row) = rows.next().await? {
            let at_noon = row
                .sightings()
                .filter(|it| (noon..noon + 300).contains(&(it.first().get() as i64)));
            let at_noon =
                SourceSet::from_iter(at_noon.map(|it| it.source()).filter(|&bit| is_stream(bit)));
            *counts.entry((row.sources().mask(), at_noon.mask())).or_default() += 1;
        }
        Ok(counts)
    })
}

/// The rows that compare `a` with `b` in `level`.
fn compare((a, b): (&Source, &Source), level: Dataset, counts: &Counts) -> Vec<Value> {
    let has = |mask, bit: Option<SourceBit>| {
        bit.is_some_and(|bit| SourceSet::from_mask(mask).contains(bit))
    };
    let sum = |keep: &dyn Fn(u64, u64) -> bool| {
        counts
            .iter()
            .filter(|(masks, _)| keep(masks.0, masks.1))
            .map(|(_, count)| count)
            .sum::<u64>()
    };
    let row = |window: &str, in_a: &dyn Fn(u64, u64) -> bool| {
        let a_count = sum(in_a);
        let both = sum(&|all, at_noon| in_a(all, at_noon) && has(all, b.bit()));
        let share = (a_count > 0).then(|| (both * 10_000 / a_count) as f64 / 10_000.0);
        json!({
            "a": a.id(), "b": b.id(), "level": level, "window": window, "same_family": a.family() == b.family(),
            "a_count": a_count, "b_count": sum(&|all, _| has(all, b.bit())), "both": both, "share_a_in_b": share,
        })
    };
    let mut rows = Vec::from([row("P1D", &|all, _| has(all, a.bit()))]);
    if (a.precision(), b.precision()) == (Precision::Second, Precision::Day) {
        rows.push(row("PT5M", &|_, at_noon| has(at_noon, a.bit())));
    }
    rows
}

/// Stores the table of `day` under that day's tag, and gives it.
fn write<S: WritableStore>(
    run: &mut Run<'_, S>,
    live: &Snapshot,
    day: Day,
    packs: &[Vec<Entry>],
) -> Result<String> {
    let counts =
        packs.iter().map(|it| count(run.store, live, day, it)).collect::<Result<Vec<_>>>()?;
    let is_in = |source: &Source, level: usize| {
        packs[level].iter().any(|it| it.sources().contains(source.id()))
    };
    let sources = || live.registry().iter().filter(|it| !it.is_hidden() && !it.is_sample());
    let mut pairs = Vec::new();
    for (a, b) in
        sources().flat_map(|a| sources().map(move |b| (a, b))).filter(|(a, b)| a.id() != b.id())
    {
        let level = (0..DATASETS.len()).find(|&level| is_in(a, level) && is_in(b, level));
        pairs.extend(
            level.into_iter().flat_map(|level| compare((a, b), DATASETS[level], &counts[level])),
        );
    }
    let gaps = BTreeMap::from_iter(live.root().gaps().iter().filter(|(id, _)| !id.is_bridge()));
    let table = format!(
        "{}\n",
        json!({"as_of": day.span().end(), "day": day, "pairs": pairs, "gaps": gaps})
    );

    let moving = Tag::coverage(day);
    let tag = format!("{moving}.{}", Sha256::of(table.as_bytes()).short()).parse()?;
    let manifest = Manifest::builder(Kind::Dump, day.span().end());
    let to = run
        .put_file((Package::Dumps, tag), manifest, ("coverage.json", &table.clone().into()))?
        .digest();
    wait(async {
        let writer = run.store.writer().await?;
        let from = run.store.manifest(Package::Dumps, &moving.clone().into()).await?;
        writer.move_tag(Package::Dumps, &moving, from.map(|it| Digest::of(&it)), to).await
    })?;
    run.note(format_args!("wrote the table of {day}"));
    Ok(table)
}
