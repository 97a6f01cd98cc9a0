use alloc::string::ToString;
use alloc::vec::Vec;

use dpk::root::Entry;
use dpk::store::Store;
use dpk::{Dataset, Error, ErrorKind, KeyRange, Month, Result};
use futures_util::{Stream, stream};

use super::PairQuery;
use crate::answer::{Meta, PairRow};
use crate::corpus::paging::Pageable;
use crate::corpus::{Cursor, LiveSource};
use crate::pack::{Advance, MergedScan, Tolerance, is_budget};

/// The rows of a [`PairQuery`].
#[derive(Debug)]
#[must_use = "nothing is read until a row is asked for"]
pub struct PairRows<S, R> {
    query: PairQuery<S, R>,
    month: Month,
    meta: Meta,
    keys: KeyRange,
    scan: Option<MergedScan<LiveSource<S>>>,
    blocks: usize,
    row: Option<R>,
    /// The key after that row's.
    resume_at: Vec<u8>,
    has_failed: bool,
}

impl<S: Store, R: PairRow> PairRows<S, R> {
    pub(super) fn new(query: PairQuery<S, R>, start: &[u8]) -> Result<Self> {
        let corpus = &query.corpus;
        let dataset = R::DATASET;
        let Some(newest) = query.months().last() else {
            let what = if dataset == Dataset::RevPairs { "addresses" } else { "CNAME records" };
            let cause =
                format_args!("the corpus has no {dataset} dataset: no source has given it {what}");
            return Err(Error::new(ErrorKind::MissingDataset(dataset), cause));
        };
        let month = query.month.unwrap_or(newest);
        let root = corpus.snapshot().root();
        let Some(entry) = root.entries(dataset).iter().find(|it| it.span() == month.span()) else {
            let months = Vec::from_iter(query.months().map(|it| it.to_string())).join(", ");
            let cause = format_args!("the corpus has no {dataset} of {month}; it has {months}");
            return Err(Error::new(ErrorKind::NotFound, cause));
        };
        let meta = Meta {
            as_of: month.span().end().min(root.created()),
            month: Some(month),
            sources_used: entry.sources().into(),
            ..corpus.meta(dataset)?
        };
        let keys = query.filter.narrowed_keys().starting_at(start);
        let resume_at = keys.start().into();
        let blocks = usize::MAX;
        Ok(Self {
            query,
            month,
            meta,
            keys,
            scan: None,
            blocks,
            row: None,
            resume_at,
            has_failed: false,
        })
    }

    /// Stops them with a [`Budget`](dpk::ErrorKind::Budget) error rather than visit more than `blocks`
    /// blocks. The cursor in their [`meta`](Self::meta) then goes on. Call it before the first row.
    pub fn with_block_budget(self, blocks: usize) -> Self {
        Self { blocks, ..self }
    }

    /// The next row, or `None` after the last. Dropping the future loses no row.
    ///
    /// # Errors
    ///
    /// As [`Pack::get`](crate::pack::Pack::get) if the pack cannot be read. The rows are then over, and
    /// the cursor in their [`meta`](Self::meta) tries again after the last that was given.
    pub async fn next(&mut self) -> Result<Option<&R>> {
        Ok(if self.advance().await?.has_row()? { self.row.as_ref() } else { None })
    }

    /// The remaining rows as a stream.
    pub fn into_stream(self) -> impl Stream<Item = Result<R>> {
        stream::try_unfold(self, |mut rows| async move {
            Ok(rows.next().await?.cloned().map(|row| (row, rows)))
        })
    }

    /// What the rows rest on, with a cursor for the rest.
    pub fn meta(&self) -> Meta {
        let key = match &self.scan {
            Some(scan) if scan.is_started() && !self.has_failed => scan.next_key(),
            _ => Some(&self.resume_at[..]),
        };
        let root = self.query.corpus.digest();
        let query = self.query.filter.fingerprint();
        let next_cursor = key.map(|key| Cursor::new(root, self.month.span(), &query, key));
        Meta { next_cursor, ..self.meta.clone() }
    }

    async fn try_advance(&mut self) -> Result<Advance> {
        let corpus = &self.query.corpus;
        let list =
            if R::DATASET == Dataset::RevPairs { Some(corpus.suffix_list().await?) } else { None };
        let scan = match &mut self.scan {
            Some(scan) => scan,
            none => {
                let is_wanted = |it: &Entry| it.span() == self.month.span() && it.count() > 0;
                // One pack answers, so there is no answer without it.
                let packs = corpus.strict().packs(R::DATASET, is_wanted, &mut self.meta).await?;
                none.insert(MergedScan::with_limits(
                    packs,
                    &self.keys,
                    self.blocks,
                    Tolerance::Strict,
                ))
            }
        };
        loop {
            let advance = scan.advance().await?;
            let row = scan.row();
            let Some(row) = row.filter(|_| advance == Advance::Row) else { return Ok(advance) };
            if row.pair().is_none_or(|pair| self.query.filter.keeps(pair)) {
                self.row = Some(R::read(row, list)?);
                self.resume_at.clear();
                self.resume_at.extend(row.key().iter().chain(&[0]));
                return Ok(advance);
            }
        }
    }
}

impl<S: Store, R: PairRow> Pageable for PairRows<S, R> {
    type Row = R;

    async fn advance(&mut self) -> Result<Advance> {
        if self.has_failed {
            return Ok(Advance::Over);
        }
        let advance = self.try_advance().await;
        self.has_failed = advance.as_ref().is_err_and(|error| !is_budget(error));
        advance
    }

    fn row(&self) -> Option<&R> {
        self.row.as_ref()
    }

    fn meta(&self) -> Meta {
        self.meta()
    }
}
