//! The table of host names or domains, which may have hundreds of millions of rows.

use std::mem;

use arrow_array::ArrayRef;
use arrow_schema::ArrowError;
use dpk_reader::answer::Host;

use super::columns::{Flags, HitLists, Moments, TextLists, Texts};
use super::pipeline::Pipeline;
use super::{Table, Tabled};

type Columns = Vec<(&'static str, ArrayRef)>;

impl Tabled for Host {
    type Table = Hosts;
    type Batcher = Pipeline;
}

/// The names of one list all have the same sightings, and those take more memory than the names do. So
/// while the rows of a batch are alike they are only counted, and batches that are alike share columns.
#[derive(Default)]
pub(crate) struct Hosts {
    names: Texts,
    wild: Flags,
    exact: Flags,
    details: Details,
    /// The rows at the start of the batch that are alike, and have not been added to `details`.
    run: Option<Run>,
    /// Whether the batch has rows that differ.
    is_mixed: bool,
    /// The last batch whose rows were all alike, and its columns.
    last_even_batch: Option<(Run, Columns)>,
}

struct Run {
    host: Host,
    len: usize,
}

/// The columns in which neighbouring rows mostly agree.
#[derive(Default)]
struct Details {
    first_seen: Moments,
    last_seen: Moments,
    sources: TextLists,
    censored: Flags,
    matched: HitLists,
}

impl Table<Host> for Hosts {
    #[inline]
    fn push(&mut self, host: &Host) {
        self.names.push(host.name.as_str());
        self.wild.push(host.wild);
        self.exact.push(host.exact);
        match &mut self.run {
            None if self.is_mixed => self.details.push(host),
            None => self.run = Some(Run { host: host.clone(), len: 1 }),
            Some(run) if are_alike(&run.host, host) => run.len += 1,
            Some(run) => {
                self.details.push_run(run);
                self.details.push(host);
                self.run = None;
                self.is_mixed = true;
            }
        }
    }

    fn take_columns(&mut self) -> Result<Columns, ArrowError> {
        self.is_mixed = false;
        let mut columns = vec![("name", self.names.take())];
        columns.extend(match mem::take(&mut self.run) {
            Some(run) => self.columns_of(run)?,
            None => self.details.take()?,
        });
        // The flags stand before `censored` and `matched`, as they do in a row.
        let place = columns.len() - 2;
        columns.splice(place..place, [("wild", self.wild.take()), ("exact", self.exact.take())]);
        Ok(columns)
    }
}

impl Hosts {
    fn columns_of(&mut self, run: Run) -> Result<Columns, ArrowError> {
        if let Some((last, columns)) = &self.last_even_batch
            && last.len == run.len
            && are_alike(&last.host, &run.host)
        {
            return Ok(columns.clone());
        }
        self.details.push_run(&run);
        let columns = self.details.take()?;
        self.last_even_batch = Some((run, columns.clone()));
        Ok(columns)
    }
}

/// Whether the two have the same [`Details`].
#[inline]
fn are_alike(one: &Host, other: &Host) -> bool {
    one.seen == other.seen && one.censored == other.censored && one.matched == other.matched
}

impl Details {
    #[inline]
    fn push(&mut self, host: &Host) {
        self.first_seen.push(host.seen.first);
        self.last_seen.push(host.seen.last);
        self.sources.push(host.seen.sources.iter().map(|seen| seen.source.as_str()));
        self.censored.push(host.censored);
        self.matched.push(&host.matched);
    }

    fn push_run(&mut self, run: &Run) {
        for _ in 0..run.len {
            self.push(&run.host);
        }
    }

    fn take(&mut self) -> Result<Columns, ArrowError> {
        Ok(vec![
            ("first_seen", self.first_seen.take_times()),
            ("first_seen_precision", self.first_seen.take_precisions()),
            ("last_seen", self.last_seen.take_times()),
            ("last_seen_precision", self.last_seen.take_precisions()),
            ("sources", self.sources.take()?),
            ("censored", self.censored.take()),
            ("matched", self.matched.take()?),
        ])
    }
}
