//! Reading the rows of a search from the live packs.
//!
//! Each kind of search has a *scanner*, which knows how to find its next row. A [`Scan`] drives any of
//! them, and holds what they have in common.

mod added;
mod feed;
mod names;
mod pairs;

use alloc::boxed::Box;
use alloc::vec::Vec;
#[cfg(feature = "std")]
use core::num::NonZeroUsize;

#[cfg(feature = "std")]
use dpk::record::Row;
use dpk::store::Store;
use dpk::{Digest, Result, Span};

use self::added::{AddedFeedScanner, AddedNameScanner};
pub(crate) use self::added::{added_feed_rows, added_names};
pub(crate) use self::feed::{FeedScanner, add_sightings_of_hosted_sites, check_suffixes};
use self::feed::{SiteScanner, UnionScanner};
use self::names::NameScanner;
use self::pairs::PairScanner;
pub(crate) use self::pairs::{DecodePair, months};
use crate::Corpus;
#[cfg(feature = "std")]
use crate::HostBatch;
use crate::answer::{Alias, Arrival, Host, Meta, Resolution};
use crate::pack::{Advance, is_budget};
use crate::search::{QueryBuilder, Search};

/// What [`Meta::packs_missing`] calls the suffix list, without which rows lack some marks.
const SUFFIX_LIST_LABEL: &str = "ref:psl";

/// A search for which there is a scanner.
pub(crate) trait Scannable: Sized {
    /// Starts a scan of `query` at `position`, which is a cursor's, or empty for the first row. It
    /// checks the search against the root, and reads nothing.
    fn scan<S: Store>(query: &QueryBuilder<Corpus<S>, Self>, position: &[u8]) -> Result<Scan<S>>
    where
        Self: Search;
}

/// A type of row that some scanners give.
pub(crate) trait Scanned {
    /// The row that `scan` has just advanced to.
    fn current<S>(scan: &Scan<S>) -> Option<&Self>;
}

/// The reading of one query's rows.
#[derive(Debug)]
pub(crate) struct Scan<S> {
    context: Context<S>,
    scanner: Scanner<S>,
    has_failed: bool,
}

/// What every scanner reads from, spends and reports to.
#[derive(Debug)]
pub(crate) struct Context<S> {
    corpus: Corpus<S>,
    /// The time that is scanned, which later pages keep to.
    window: Span,
    meta: Meta,
    allowance: Allowance,
}

/// How many rows a caller still expects to ask for, and how many blocks it may still visit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    pub(crate) rows: usize,
    pub(crate) blocks: usize,
}

/// This is an enum and not a trait, so that the future of a row has one type. Code that is generic
/// over the kind of row can then still tell that the future is `Send`.
#[derive(Debug)]
pub(crate) enum Scanner<S> {
    Names(Box<NameScanner<S>>),
    Feed(Box<FeedScanner<S>>),
    Sites(Box<SiteScanner<S>>),
    Union(Box<UnionScanner<S>>),
    Addresses(Box<PairScanner<S, Resolution>>),
    Aliases(Box<PairScanner<S, Alias>>),
    AddedNames(Box<AddedNameScanner<S>>),
    AddedFeed(Box<AddedFeedScanner<S>>),
}

impl<S> Context<S> {
    fn new(corpus: &Corpus<S>, window: Span, meta: Meta) -> Self {
        let allowance = Allowance { rows: usize::MAX, blocks: usize::MAX };
        Self { corpus: corpus.clone(), window, meta, allowance }
    }
}

impl<S: Store> Scan<S> {
    fn new(context: Context<S>, scanner: Scanner<S>) -> Self {
        Self { context, scanner, has_failed: false }
    }

    pub(crate) fn roots(&self) -> Vec<Digest> {
        self.context.corpus.roots()
    }

    pub(crate) fn window(&self) -> Span {
        self.context.window
    }

    pub(crate) fn allowance_mut(&mut self) -> &mut Allowance {
        &mut self.context.allowance
    }

    /// Moves to the next row if that needs no waiting, and says whether it did. If not, `advance` goes on.
    #[inline]
    pub(crate) fn advance_at_once(&mut self) -> Result<bool> {
        let Scanner::Names(scanner) = &mut self.scanner else { return Ok(false) };
        scanner.advance_at_once(&self.context).inspect_err(|_| self.give_up())
    }

    /// Moves to the next row. Any error but that of a budget ends the scan.
    pub(crate) async fn advance(&mut self) -> Result<Advance> {
        if self.has_failed {
            return Ok(Advance::Over);
        }
        let context = &mut self.context;
        let advance = match &mut self.scanner {
            Scanner::Names(scanner) => scanner.advance(context).await,
            Scanner::Feed(scanner) => scanner.advance(context).await,
            Scanner::Sites(scanner) => scanner.advance(context).await,
            // It is boxed, or the future of every row would carry its state.
            Scanner::Union(scanner) => Box::pin(scanner.advance(context)).await,
            Scanner::Addresses(scanner) => scanner.advance(context).await,
            Scanner::Aliases(scanner) => scanner.advance(context).await,
            Scanner::AddedNames(scanner) => scanner.advance(context).await,
            Scanner::AddedFeed(scanner) => scanner.advance(context).await,
        };
        let advance = advance.inspect_err(|error| {
            if !is_budget(error) {
                self.give_up();
            }
        })?;
        Ok(advance)
    }

    /// Whether the rest of the rows may be read with [`fill`](Self::fill), for a second thread to spell.
    #[cfg(feature = "std")]
    pub(crate) fn can_fill_batches(&self) -> bool {
        let may_start_thread = self.context.corpus.options().threads != Some(NonZeroUsize::MIN);
        may_start_thread
            && matches!(&self.scanner, Scanner::Names(scanner) if scanner.can_fill_batches())
    }

    /// Gives the records of the next `len` names to `push`, and returns false if none is left.
    #[cfg(feature = "std")]
    pub(crate) async fn fill(&mut self, len: usize, push: impl FnMut(Row<'_>)) -> Result<bool> {
        let Scanner::Names(scanner) = &mut self.scanner else { return Ok(false) };
        if self.has_failed {
            return Ok(false);
        }
        scanner.fill(len, &mut self.context, push).await.inspect_err(|error| {
            if !is_budget(error) {
                self.give_up();
            }
        })
    }

    /// An empty batch for this scan's records, if it [can fill](Self::can_fill_batches) one.
    #[cfg(feature = "std")]
    pub(crate) fn host_batch(&self) -> Option<HostBatch> {
        let Context { corpus, meta, .. } = &self.context;
        let batch = || HostBatch::new(corpus.registry().clone(), meta.censored_until);
        self.can_fill_batches().then(batch)
    }

    /// Ends the scan at a position from which a cursor tries the failed row again.
    #[cold]
    fn give_up(&mut self) {
        self.has_failed = true;
        match &mut self.scanner {
            Scanner::Names(scanner) => scanner.fall_back_to_last_row(),
            Scanner::Addresses(scanner) => scanner.fall_back_to_last_row(),
            Scanner::Aliases(scanner) => scanner.fall_back_to_last_row(),
            // A feed's position is always that of its last row, and the others have none.
            Scanner::Feed(_)
            | Scanner::Sites(_)
            | Scanner::Union(_)
            | Scanner::AddedNames(_)
            | Scanner::AddedFeed(_) => {}
        }
    }

    /// Where a cursor would go on from, unless no row is left or the scan cannot be resumed.
    pub(crate) fn position(&self) -> Option<&[u8]> {
        match &self.scanner {
            Scanner::Names(scanner) => scanner.position(),
            Scanner::Feed(scanner) => scanner.position(),
            Scanner::Sites(scanner) => scanner.position(),
            Scanner::Union(scanner) => scanner.position(),
            Scanner::Addresses(scanner) => scanner.position(),
            Scanner::Aliases(scanner) => scanner.position(),
            Scanner::AddedNames(_) | Scanner::AddedFeed(_) => None,
        }
    }

    /// What the rows so far rest on, without a cursor.
    pub(crate) fn meta(&self) -> Meta {
        let mut meta = self.context.meta.clone();
        let registry = self.context.corpus.registry();
        match &self.scanner {
            Scanner::Names(scanner) => scanner.report(&mut meta, registry),
            Scanner::Feed(scanner) => scanner.report(&mut meta, registry),
            Scanner::Sites(scanner) => scanner.report(&mut meta, registry),
            Scanner::Union(scanner) => scanner.report(&mut meta, registry),
            Scanner::AddedNames(scanner) => scanner.report(&mut meta, registry),
            Scanner::AddedFeed(scanner) => scanner.report(&mut meta, registry),
            // Pairs come from one pack, whose sources are known from the start.
            Scanner::Addresses(_) | Scanner::Aliases(_) => {}
        }
        meta
    }
}

impl Scanned for Host {
    #[inline]
    fn current<S>(scan: &Scan<S>) -> Option<&Self> {
        match &scan.scanner {
            Scanner::Names(scanner) => scanner.row(),
            Scanner::AddedNames(scanner) => scanner.row(),
            _ => None,
        }
    }
}

impl Scanned for Arrival {
    #[inline]
    fn current<S>(scan: &Scan<S>) -> Option<&Self> {
        match &scan.scanner {
            Scanner::Feed(scanner) => scanner.decoder().arrival(),
            Scanner::Sites(scanner) => scanner.decoder().arrival(),
            Scanner::Union(scanner) => scanner.decoder().arrival(),
            Scanner::AddedFeed(scanner) => scanner.decoder().arrival(),
            _ => None,
        }
    }
}

impl Scanned for Resolution {
    #[inline]
    fn current<S>(scan: &Scan<S>) -> Option<&Self> {
        match &scan.scanner {
            Scanner::Addresses(scanner) => scanner.row(),
            _ => None,
        }
    }
}

impl Scanned for Alias {
    #[inline]
    fn current<S>(scan: &Scan<S>) -> Option<&Self> {
        match &scan.scanner {
            Scanner::Aliases(scanner) => scanner.row(),
            _ => None,
        }
    }
}
