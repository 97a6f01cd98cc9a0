//! Keeps a corpus's copy of the Public Suffix List current, with one check a day.

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Day, Result, Sha256, SuffixList};
use dpk_writer::live::{Adapter, Run};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::{Publisher, unusable};
use crate::web::{Validators, Web, file_at};

pub(super) struct Psl<'a> {
    pub(super) web: &'a Web,
    pub(super) url: Url,
}

#[derive(Serialize, Deserialize)]
pub(super) struct LastCheck {
    day: Day,
    /// The list that the root pins, provided that the check's proposal was committed.
    pinned: Sha256,
    validators: Validators,
}

impl Adapter for Psl<'_> {
    type Cursor = Option<LastCheck>;

    fn source(&self) -> Result<SourceId> {
        Publisher::Psl.id()
    }

    fn fetch(
        &self,
        last: Option<LastCheck>,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()> {
        let day = run.now().day();
        let url = file_at(&self.url, "public_suffix_list.dat");
        // A check counts only if the root still pins the list that it chose.
        let last = last.filter(|last| run.root().is_some_and(|root| root.psl() == last.pinned));
        if last.as_ref().is_some_and(|last| last.day >= day) {
            return Ok(());
        }
        let validators = last.as_ref().map(|last| last.validators.clone()).unwrap_or_default();
        let Some(page) = self.web.get_changed(&url, &validators, SuffixList::MAX_BYTES as u64)?
        else {
            return run.advance(&last.map(|last| LastCheck { day, ..last }));
        };
        if memchr::memmem::find(&page.body, b"===END PRIVATE DOMAINS===").is_none() {
            return Err(unusable("it does not end as a Public Suffix List does").context(url));
        }
        let new = SuffixList::parse(page.body).map_err(|error| error.context(&url))?;
        let old = run.suffix_list()?;
        let is_older = match (new.version(), old.version()) {
            (Some(new_version), Some(old_version)) => new_version < old_version,
            _ => false,
        };
        let list = if is_older { old } else { new };
        if run.root().is_none_or(|root| root.psl() != list.sha256()) {
            run.pin_suffix_list(&list)?;
            run.note(format_args!("pins the list {}", list.sha256().short()));
        }
        run.advance(&LastCheck { day, pinned: list.sha256(), validators: page.validators })
    }
}
