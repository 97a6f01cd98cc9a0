//! One pack of a feed in time order, from whichever of its copies is the cheaper.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;

use dpk::record::{Record, Row};
use dpk::root::Entry;
use dpk::store::Store;
use dpk::{Error, ErrorKind, KeyRange, Result, Tier};

use super::Order;
use super::filter::FeedFilter;
use crate::corpus::{Corpus, LiveSource};
use crate::options::check_limit;
use crate::pack::{PacedScan, Pack};

/// The most blocks of a key copy that are sorted by choice: a quarter of a million rows.
const MAX_CHOSEN_BLOCKS: usize = 64;
/// The most that is sorted for lack of a time copy: over a million rows, where an hour has thousands.
const MAX_SORTED_BYTES: u64 = 128 << 20;
const RECORD_OVERHEAD: usize = 64;

/// How much a query still wants, and may still spend.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    pub(super) rows: usize,
    pub(super) blocks: usize,
}

#[derive(Debug)]
pub(super) enum Reading<S> {
    ByTime {
        pack: Pack<LiveSource<S>>,
        scan: Option<Box<PacedScan<LiveSource<S>>>>,
        /// The ranges after that of `scan`.
        ranges: VecDeque<KeyRange>,
    },
    /// Rows of the key copy as the time copy would hold them, the next one last.
    Sorted(Vec<Record>),
}

/// What a reading has for its caller.
pub(super) enum Step<T> {
    Row(T),
    NeedsBlock,
    Over,
}

impl<S: Store> Reading<S> {
    /// The rows of `entry` whose time keys are in `times`, unless the blocks allowed are too few.
    pub(super) async fn open(
        corpus: &Corpus<S>,
        (entry, filter): (&Entry, &FeedFilter),
        times: VecDeque<KeyRange>,
        allowance: &mut Allowance,
    ) -> Result<Option<Self>> {
        let dataset = filter.dataset;
        let keys = filter.keys();
        let has_choice = entry.time_copy().is_some();
        if !has_choice && entry.tier() >= Tier::Day {
            let cause = format_args!("{}:{} has no time copy", entry.package(), entry.tag());
            return Err(Error::new(ErrorKind::Corrupt, cause));
        }
        if !has_choice || keys != KeyRange::all() {
            let pack = corpus.pack(dataset, entry).await?;
            let blocks = pack.blocks_in(&keys).await?;
            let is_best = !has_choice || is_cheaper(&pack, blocks, allowance.rows);
            if is_best && blocks <= allowance.blocks {
                let sorted = sort(&pack, filter, &times).await?;
                allowance.blocks -= blocks;
                return Ok(Some(Self::Sorted(sorted)));
            }
        }
        let pack = corpus.time_copy(dataset, entry).await?;
        Ok(pack.map(|pack| Self::ByTime { pack, scan: None, ranges: times }))
    }

    /// Hands the next row to `visit`, if it is at hand.
    #[inline]
    pub(super) fn take<T>(
        &mut self,
        (order, allowance): (Order, Allowance),
        mut visit: impl FnMut(Row<'_>) -> Result<T>,
    ) -> Result<Step<T>> {
        let (pack, scan, ranges) = match self {
            Self::Sorted(records) => {
                return records.pop().map_or(Ok(Step::Over), |it| visit(it.row()).map(Step::Row));
            }
            Self::ByTime { pack, scan, ranges } => (pack, scan, ranges),
        };
        loop {
            if let Some(scan) = scan {
                if scan.needs_block() {
                    return Ok(Step::NeedsBlock);
                } else if let Some(taken) = scan.take(&mut visit)? {
                    return Ok(Step::Row(taken));
                }
            }
            let Some(range) = ranges.pop_front() else { return Ok(Step::Over) };
            let Allowance { rows, blocks } = allowance;
            *scan =
                Some(PacedScan::new(pack, range, order == Order::NewestFirst, rows, blocks).into());
        }
    }

    pub(super) async fn load(&mut self) -> Result<()> {
        match self {
            Self::ByTime { scan: Some(scan), .. } => scan.load().await,
            _ => Ok(()),
        }
    }
}

/// Whether `blocks` of the key copy are fewer than the time copy would need to find `rows` of theirs.
fn is_cheaper<P>(pack: &Pack<P>, blocks: usize, rows: usize) -> bool {
    let head = pack.head();
    let blocks_wanted = blocks as u128;
    let rows_in_range = blocks_wanted * u128::from(head.format().block_records());
    blocks <= MAX_CHOSEN_BLOCKS
        && blocks_wanted * rows_in_range <= rows as u128 * u128::from(head.blocks())
}

async fn sort<S: Store>(
    pack: &Pack<LiveSource<S>>,
    filter: &FeedFilter,
    times: &VecDeque<KeyRange>,
) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    let mut bytes = 0;
    let by_time = filter.dataset.time_copy().unwrap_or(filter.dataset);
    let keep = |row: Row<'_>| {
        let Some(verdict) = row.verdict().filter(|_| filter.keeps_key(row.key())) else {
            return Ok(());
        };
        let record = Record::feed(by_time, row.key(), row.flags(), verdict)?;
        if times.iter().any(|range| range.contains(record.row().key())) {
            bytes += (row.key().len() + RECORD_OVERHEAD) as u64;
            records.push(record);
        }
        check_limit("what has to be sorted of it", bytes, MAX_SORTED_BYTES)
            .map_err(|it| pack.error_in_pack(it))
    };
    pack.scan(filter.keys()).try_for_each(keep).await?;
    match filter.order {
        Order::NewestFirst => records.sort_unstable_by(|a, b| a.row().key().cmp(b.row().key())),
        Order::OldestFirst => records.sort_unstable_by(|a, b| b.row().key().cmp(a.row().key())),
    }
    Ok(records)
}
