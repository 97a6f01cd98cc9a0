use dpk::record::Row;
use dpk::{KeyRange, Result};

use super::{Pack, PackSource, ReverseScan, Scan};

/// A scan in either direction that loads a block only when it is told to, so that they can be counted.
#[derive(Debug)]
pub(crate) enum PacedScan<P> {
    Forward(Scan<P>),
    Backward(ReverseScan<P>),
}

impl<P: PackSource> PacedScan<P> {
    /// A scan of which about `rows` rows are wanted, within `blocks` blocks.
    pub(crate) fn new(
        pack: &Pack<P>,
        range: KeyRange,
        is_backward: bool,
        rows: usize,
        blocks: usize,
    ) -> Self {
        let mut scan = if is_backward {
            Self::Backward(pack.scan_back(range))
        } else {
            Self::Forward(pack.scan(range))
        };
        let walk = match &mut scan {
            Self::Forward(scan) => &mut scan.walk,
            Self::Backward(scan) => &mut scan.walk,
        };
        walk.share(1, pack.head().blocks().into(), blocks);
        walk.expect(rows);
        scan
    }

    pub(crate) fn needs_block(&self) -> bool {
        match self {
            Self::Forward(scan) => scan.needs_block(),
            Self::Backward(scan) => scan.needs_block(),
        }
    }

    pub(crate) async fn load(&mut self) -> Result<()> {
        match self {
            Self::Forward(scan) => scan.load().await,
            Self::Backward(scan) => scan.load().await,
        }
    }

    /// Hands the next row of the block to `visit`. With none, and no block needed, the scan is over.
    #[inline]
    pub(crate) fn take<T>(
        &mut self,
        visit: impl FnOnce(Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        match self {
            Self::Forward(scan) => {
                let taken = scan.row().map(visit).transpose()?;
                scan.step().map(|()| taken)
            }
            Self::Backward(scan) => scan.pop().map(visit).transpose(),
        }
    }
}
