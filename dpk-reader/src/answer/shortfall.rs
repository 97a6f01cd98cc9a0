use alloc::vec::Vec;
use core::fmt;

use dpk::source::SourceId;
use dpk::{Day, Timestamp};

use super::{Caveat, FailedSource, Meta, MissingPack};

/// A reason why an answer may lack rows. It prints as a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shortfall<'a> {
    /// A source is late or down.
    FailedSource(&'a FailedSource),
    /// A pack could not be read.
    MissingPack(&'a MissingPack),
    /// The window reaches past the corpus.
    OutsideCorpus(Caveat),
    /// No compaction has [joined these days](super::FeedWindow::unbuilt_days).
    UnbuiltDays(&'a [Day]),
    /// The [sites of these days](super::FeedWindow::days_without_sites) are missing.
    DaysWithoutSites(&'a [Day]),
    /// A source lacks these days of the window.
    Gaps(&'a SourceId, &'a [Day]),
    /// A source's data ends at this time, before the window does.
    SourceEnded(&'a SourceId, Timestamp),
}

impl Meta {
    /// Every reason why the answer may lack rows. Caveats such as "the corpus is warming" are not among
    /// them, since those tell of rows too many.
    ///
    /// ```
    /// # use {dpk_reader::Corpus, ghcr_client::FolderStore};
    /// # pollster::block_on(async {
    /// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/compacted")).await?;
    /// let answer = corpus.name(&"www.example.com".parse()?).await?;
    /// for shortfall in answer.meta.shortfalls() {
    ///     eprintln!("warning: {shortfall}");
    /// }
    /// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
    /// ```
    pub fn shortfalls(&self) -> Vec<Shortfall<'_>> {
        let mut all = Vec::from_iter(self.failures_that_matter().map(Shortfall::FailedSource));
        all.extend(self.packs_missing.iter().map(Shortfall::MissingPack));
        let caveats = self.caveats().into_iter().filter(|caveat| caveat.leaves_rows_out());
        all.extend(caveats.map(Shortfall::OutsideCorpus));

        let Some(window) = &self.window else { return all };
        if !window.unbuilt_days.is_empty() {
            all.push(Shortfall::UnbuiltDays(&window.unbuilt_days));
        }
        if !window.days_without_sites.is_empty() {
            all.push(Shortfall::DaysWithoutSites(&window.days_without_sites));
        }
        all.extend(window.gaps.iter().map(|(source, days)| Shortfall::Gaps(source, days)));
        let ended = window.sources_ended.iter();
        all.extend(ended.map(|(source, &end)| Shortfall::SourceEnded(source, end)));
        all
    }
}

impl fmt::Display for Shortfall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FailedSource(FailedSource { source, status, since }) => {
                write!(f, "{source} is {status}: its data ends at {since}")
            }
            Self::MissingPack(missing) => write!(f, "the answer may lack rows: {}", missing.error),
            Self::OutsideCorpus(caveat) => caveat.fmt(f),
            Self::UnbuiltDays(days) => write!(
                f,
                "rows may be missing, provisional or not new until a compaction has built {}",
                Day::display_runs(days)
            ),
            Self::DaysWithoutSites(days) => write!(
                f,
                "the corpus has no feed of host names for {}, so shared suffixes such as github.io are \
                 left out, and so are any sites below them",
                Day::display_runs(days)
            ),
            Self::Gaps(source, days) => write!(f, "{source} lacks {}", Day::display_runs(days)),
            Self::SourceEnded(source, end) => write!(f, "{source} has no data from {end} on"),
        }
    }
}
