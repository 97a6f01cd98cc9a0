use alloc::vec::Vec;

use dpk::pack::{SortedInput, Tournament};
use dpk::record::{Record, Row};
use dpk::{Error, KeyRange, Result};

use super::{Pack, PackSource, Scan, Tolerance, is_budget};
use crate::join;

/// The rows of a key range in several packs of one dataset: each key once, its records merged.
///
/// It holds one decoded block a pack, and the packs share what may be
/// [read ahead](crate::Options::read_ahead_bytes). When one runs dry, all that are low fetch at once.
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
    tolerance: Tolerance,
    lost: Vec<(Pack<P>, Error)>,
}

#[derive(Debug)]
struct Player<P> {
    scan: Scan<P>,
    /// A failure that is borne, until the player is taken out for it.
    failure: Option<Error>,
}

/// How a step of a budgeted scan ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Advance {
    Row,
    OutOfBudget,
    Over,
}

impl Advance {
    pub(crate) fn has_row(self) -> Result<bool> {
        match self {
            Self::OutOfBudget => {
                Err(Error::new(dpk::ErrorKind::Budget, "the budget of blocks is used up"))
            }
            advance => Ok(advance == Self::Row),
        }
    }
}

impl<P: PackSource> MergedScan<P> {
    /// A scan of `range` in all of `packs`.
    pub fn new(packs: impl IntoIterator<Item = Pack<P>>, range: KeyRange) -> Self {
        Self::with_limits(packs.into_iter().collect(), &range, usize::MAX, Tolerance::Strict)
    }

    /// A scan that visits at most `blocks` blocks. One a pack is enough for the first row.
    pub(crate) fn with_limits(
        packs: Vec<Pack<P>>,
        range: &KeyRange,
        blocks: usize,
        tolerance: Tolerance,
    ) -> Self {
        let scans = packs.iter().map(|pack| pack.scan(range.clone())).filter(Scan::needs_block);
        let mut unstarted: Vec<_> = scans.map(|scan| Player { scan, failure: None }).collect();
        let sizes = unstarted.iter().map(|player| u64::from(player.scan.walk.pack.head().blocks()));
        let scans = unstarted.len();
        let all_blocks = sizes.sum();
        unstarted.iter_mut().for_each(|player| player.scan.walk.share(scans, all_blocks, blocks));
        Self {
            unstarted,
            concurrency: packs.first().map_or(1, |pack| pack.options().concurrency),
            tournament: Tournament::new(Vec::new()),
            record: None,
            unfinished: false,
            blocks_left: blocks,
            tolerance,
            lost: Vec::new(),
        }
    }

    /// The next row, or `None` after the last. Dropping the future loses no row.
    ///
    /// # Errors
    ///
    /// As [`Pack::get`], and [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) if packs of two
    /// datasets share a key. The scan is then over.
    pub async fn next(&mut self) -> Result<Option<Row<'_>>> {
        Ok(if self.advance().await? == Advance::Row { self.row() } else { None })
    }

    pub(crate) async fn advance(&mut self) -> Result<Advance> {
        let advance = self.try_advance().await;
        if advance.as_ref().is_err_and(|error| !is_budget(error)) {
            (self.unstarted, self.tournament) = (Vec::new(), Tournament::new(Vec::new()));
        }
        advance
    }

    async fn try_advance(&mut self) -> Result<Advance> {
        if !self.unstarted.is_empty() {
            let Some(blocks_left) = self.blocks_left.checked_sub(self.unstarted.len()) else {
                return Ok(Advance::OutOfBudget);
            };
            let waiting = self.unstarted.iter_mut().filter(|player| player.key().is_none());
            let loads = waiting.map(|player| player.load(self.tolerance)).collect();
            join::in_order(loads, self.concurrency).await?;
            self.tournament = Tournament::new(core::mem::take(&mut self.unstarted));
            self.blocks_left = blocks_left;
            self.drop_failed();
        }
        while let Some(player) = self.tournament.winner() {
            let Some(row) = player.scan.row() else {
                if self.blocks_left == 0 {
                    return Ok(Advance::OutOfBudget);
                } else if self.load_winner().await? {
                    return Ok(Advance::Row);
                }
                continue;
            };
            let record = self.record.get_or_insert_with(|| row.to_record());
            if self.unfinished {
                record.merge(row)?;
            } else {
                record.set(row);
            }
            if let Err(error) = player.scan.step() {
                player.note(self.tolerance, Err(error))?;
                self.unfinished = true;
                self.drop_failed();
            } else {
                self.unfinished = self.tournament.replay(record.row().key());
            }
            if !self.unfinished {
                return Ok(Advance::Row);
            }
        }
        self.record = None;
        Ok(Advance::Over)
    }

    /// Gets the winner its next block. Says whether the record is complete because the packs that
    /// were still to add to it are lost.
    async fn load_winner(&mut self) -> Result<bool> {
        let tolerance = self.tolerance;
        let was_unfinished = self.unfinished;
        if self.tournament.winner().is_some_and(|winner| winner.scan.walk.is_dry()) {
            let players = self.tournament.inputs_mut().iter_mut();
            let mut low: Vec<_> =
                players.filter(|it| it.key().is_some() && it.scan.walk.runs_low()).collect();
            // The most urgent first, for what is left of a request budget.
            low.sort_by(|a, b| {
                (a.key(), a.scan.row().is_some()).cmp(&(b.key(), b.scan.row().is_some()))
            });
            let reads = low.into_iter().map(|player| player.read_ahead(tolerance)).collect();
            join::in_order(reads, self.concurrency).await?;
        }
        if let Some(winner) = self.tournament.winner().filter(|winner| winner.failure.is_none()) {
            winner.load(tolerance).await?;
            self.blocks_left -= 1;
        }
        self.drop_failed();
        Ok(was_unfinished && !self.unfinished)
    }

    /// Takes out the players whose failures were borne.
    fn drop_failed(&mut self) {
        if self.tournament.inputs_mut().iter().all(|player| player.failure.is_none()) {
            return;
        }
        let mut players =
            core::mem::replace(&mut self.tournament, Tournament::new(Vec::new())).into_inputs();
        let failed = players.extract_if(.., |player| player.failure.is_some());
        self.lost.extend(failed.filter_map(|it| Some((it.scan.walk.pack, it.failure?))));
        self.tournament = Tournament::new(players);
        self.unfinished &= self.tournament.least_key() == self.row().map(Row::key);
    }

    /// The packs that have been left out so far, and why.
    pub(crate) fn lost(&self) -> impl Iterator<Item = (&str, &Error)> {
        self.lost.iter().map(|(pack, error)| (pack.source().name(), error))
    }

    /// The row that [`next`](Self::next) gave last, unless that was `None`.
    pub fn row(&self) -> Option<Row<'_>> {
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

impl<P: PackSource> Player<P> {
    async fn load(&mut self, tolerance: Tolerance) -> Result<()> {
        let loaded = self.scan.load().await;
        self.note(tolerance, loaded)
    }

    async fn read_ahead(&mut self, tolerance: Tolerance) -> Result<()> {
        match self.scan.walk.read_ahead().await {
            // The scan goes on until it needs one of these blocks.
            Err(error) if is_budget(&error) => Ok(()),
            read => self.note(tolerance, read),
        }
    }

    fn note(&mut self, tolerance: Tolerance, result: Result<()>) -> Result<()> {
        self.failure = self.failure.take().or(tolerance.tolerate(result)?.err());
        Ok(())
    }
}

impl<P> SortedInput for Player<P> {
    #[inline]
    fn key(&self) -> Option<&[u8]> {
        self.scan.key()
    }

    #[inline]
    fn shared(&self) -> Option<usize> {
        self.scan.shared()
    }
}
