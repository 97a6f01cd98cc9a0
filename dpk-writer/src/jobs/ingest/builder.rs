//! Choosing how an ingest is done, and starting it.

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Result, SuffixList};

use super::Ingest;
use crate::machinery::intake::{self, Intake, Settings};
use crate::machinery::live_root::{StoredRoot, registry_of};
use crate::machinery::options::{WriteOptions, write_option_setters};
use crate::machinery::suffix_list;

/// The choices for an [`Ingest`]. It comes from [`Ingest::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct IngestBuilder {
    source: SourceId,
    suffix_list: Option<SuffixList>,
    keep_raw: bool,
    quarantine: bool,
    options: WriteOptions,
}

impl IngestBuilder {
    pub(super) fn new(source: SourceId) -> Self {
        Self {
            source,
            suffix_list: None,
            keep_raw: false,
            quarantine: false,
            options: WriteOptions::default(),
        }
    }

    /// Uses `list`, and makes the store pin it from now on. The default is the list that the store
    /// pins, or for a new store the [bundled](crate::bundled_suffix_list) one.
    pub fn suffix_list(self, list: SuffixList) -> Self {
        Self { suffix_list: Some(list), ..self }
    }

    /// Stores the [files](crate::DayBatch::add_file) of a source of your own beside their
    /// segments. A publisher's are always stored.
    pub fn keep_raw(self, keep_raw: bool) -> Self {
        Self { keep_raw, ..self }
    }

    /// Marks the segments as being of unusual volume. Their names are served, and count as seen, but
    /// never enter a feed. A segment that is marked stays so.
    pub fn quarantine(self, quarantine: bool) -> Self {
        Self { quarantine, ..self }
    }

    write_option_setters!();

    /// Reads what `store` knows of the source and which suffix list it pins. The store may be empty.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) for a source that takes no names,
    /// [`Root`](dpk::ErrorKind::Root) if the live root is one that this version may not write to or
    /// has no room for another source, [`Corrupt`](dpk::ErrorKind::Corrupt) if the store has roots but
    /// has lost `latest`, and the store's errors.
    pub fn start<S: WritableStore>(self, store: S) -> Result<Ingest<S>> {
        let live = StoredRoot::live(&store)?;
        let source = intake::register_source(&mut registry_of(live.as_ref()), &self.source)?;
        let pins_suffix_list = self.suffix_list.is_some();
        let suffix_list = match self.suffix_list {
            Some(list) => list,
            None => suffix_list::pinned_or_bundled(&store, live.as_ref())?,
        };
        let keep_raw = self.keep_raw || source.is_publisher();
        let intake = Intake::new(Settings { source, suffix_list, keep_raw, options: self.options });
        Ok(Ingest { store, intake, pins_suffix_list, quarantine: self.quarantine })
    }
}
