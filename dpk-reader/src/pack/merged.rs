use alloc::vec::Vec;

use dpk::pack::{SortedInput, Tournament};
use dpk::record::{Record, Row};
use dpk::{KeyRange, Result};

use super::scan::Player;
use super::{Pack, PackSource};
use crate::join;

/// The rows of a key range in several packs of one dataset: each key once, its records merged.
///
/// It holds one decoded block a pack, and all packs together read ahead by one request's bytes.
///
/// ```
/// use dpk_reader::pack::{LocalPack, MergedScan, Pack};
/// use dpk_reader::{KeyRange, Options};
///
/// # #[cfg(feature = "std")]
/// # pollster::block_on(async {
/// let pack = Pack::open(LocalPack::from_folder("tests/fixtures/pack")?, Options::new()).await?;
/// let mut merged = MergedScan::new([pack.clone(), pack.clone()], KeyRange::all());
/// let mut rows = 0;
/// while merged.next().await?.is_some() {
///     rows += 1;
/// }
/// assert_eq!(rows, pack.head().records());
/// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
/// ```
#[derive(Debug)]
#[must_use = "a scan reads nothing until it is asked for a row"]
pub struct MergedScan<P> {
    /// The scans, until each has found its first key.
    unstarted: Vec<Player<P>>,
    concurrency: usize,
    tournament: Tournament<Player<P>>,
    record: Option<Record>,
    /// Whether `record` still lacks what the tournament's winner holds.
    unfinished: bool,
    blocks_left: usize,
}

/// How a step of a budgeted scan ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Row,
    OutOfBudget,
    Over,
}

impl<P: PackSource> MergedScan<P> {
    /// A scan of `range` in all of `packs`.
    pub fn new(packs: impl IntoIterator<Item = Pack<P>>, range: KeyRange) -> Self {
        Self::with_budget(packs.into_iter().collect(), &range, usize::MAX)
    }

    /// A scan that visits at most `blocks` blocks. One a pack is enough for the first row.
    pub(crate) fn with_budget(packs: Vec<Pack<P>>, range: &KeyRange, blocks: usize) -> Self {
        let mut unstarted: Vec<_> =
            packs.iter().map(|pack| Player(pack.scan(range.clone()))).collect();
        unstarted.retain(|player| player.0.needs_block());
        let scans = unstarted.len();
        unstarted.iter_mut().for_each(|player| player.0.share(scans, blocks));
        Self {
            unstarted,
            concurrency: packs.first().map_or(1, |pack| pack.options().concurrency),
            tournament: Tournament::new(Vec::new()),
            record: None,
            unfinished: false,
            blocks_left: blocks,
        }
    }

    /// The next row, or `None` after the last. Dropping the future loses no row.
    ///
    /// # Errors
    ///
    /// As [`Pack::get`], and [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) if packs of two
    /// datasets share a key. The scan is then over.
    pub async fn next(&mut self) -> Result<Option<Row<'_>>> {
        Ok(if self.advance().await? == Progress::Row { self.row() } else { None })
    }

    pub(crate) async fn advance(&mut self) -> Result<Progress> {
        let progress = self.try_advance().await;
        if progress.is_err() {
            (self.unstarted, self.tournament) = (Vec::new(), Tournament::new(Vec::new()));
        }
        progress
    }

    async fn try_advance(&mut self) -> Result<Progress> {
        if !self.unstarted.is_empty() {
            let Some(blocks_left) = self.blocks_left.checked_sub(self.unstarted.len()) else {
                return Ok(Progress::OutOfBudget);
            };
            let waiting = self.unstarted.iter_mut().filter(|player| player.key().is_none());
            join::in_order(waiting.map(|player| player.0.load()).collect(), self.concurrency)
                .await?;
            self.tournament = Tournament::new(core::mem::take(&mut self.unstarted));
            self.blocks_left = blocks_left;
        }
        while let Some(Player(scan)) = self.tournament.winner() {
            let Some(row) = scan.row() else {
                if self.blocks_left == 0 {
                    return Ok(Progress::OutOfBudget);
                }
                scan.load().await?;
                self.blocks_left -= 1;
                continue;
            };
            let record = self.record.get_or_insert_with(|| row.to_record());
            if self.unfinished {
                record.merge(row)?;
            } else {
                record.set(row);
            }
            scan.step()?;
            self.unfinished = self.tournament.replay(record.row().key());
            if !self.unfinished {
                return Ok(Progress::Row);
            }
        }
        Ok(Progress::Over)
    }

    /// The row that [`advance`](Self::advance) has just reached.
    pub(crate) fn row(&self) -> Option<Row<'_>> {
        self.record.as_ref().map(Record::row)
    }

    /// The key of the row that comes next, once the scan has started.
    pub(crate) fn next_key(&self) -> Option<&[u8]> {
        if self.unfinished { self.row().map(Row::key) } else { self.tournament.least_key() }
    }

    pub(crate) fn is_started(&self) -> bool {
        self.unstarted.is_empty()
    }

    pub(crate) fn blocks_left(&self) -> usize {
        self.blocks_left
    }
}
