//! A full check of the live packs, as an iterator.

use core::num::NonZeroUsize;

use dpk::store::Store;
use dpk::{Dataset, Result};

use super::wait;
use crate::{PackReport, Progress};

/// A blocking [`Audit`](crate::Audit): an iterator that checks one live pack at each step.
///
/// ```
/// # use ghcr_client::FolderStore;
/// use dpk_reader::blocking::Corpus;
///
/// let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus"))?;
/// for pack in corpus.audit() {
///     pack?.report.ensure_sound()?;
/// }
/// # Ok::<(), dpk_reader::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is checked until a report is asked for"]
pub struct Audit<'a, S>(pub(super) crate::Audit<'a, S>);

impl<'a, S: Store> Audit<'a, S> {
    /// Checks these datasets alone, as in a mirror that has no others.
    pub fn datasets(self, datasets: &[Dataset]) -> Result<Self> {
        self.0.datasets(datasets).map(Self)
    }

    /// Decodes blocks on this many threads.
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self(self.0.threads(threads))
    }

    /// Calls `progress` now and then with the bytes checked, of all the packs together.
    pub fn on_progress(self, progress: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self(self.0.on_progress(progress))
    }
}

impl<S: Store> Iterator for Audit<'_, S> {
    type Item = Result<PackReport>;

    fn next(&mut self) -> Option<Self::Item> {
        wait(self.0.next()).transpose()
    }
}
