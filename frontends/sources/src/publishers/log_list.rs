//! The list of certificate logs, and the adapter that keeps a corpus's copy of it current.

use std::collections::BTreeMap;

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Blob, Result, Timestamp};
use dpk_writer::live::{Adapter, Run};
use reqwest::Url;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{Publisher, unusable};
use crate::web::{Validators, Web, file_at};

pub(super) const NAME: &str = "log_list.json";
pub(super) const MAX_BYTES: u64 = 8 << 20;

#[derive(Deserialize)]
pub(super) struct LogList {
    log_list_timestamp: Option<String>,
    operators: Vec<Operator>,
}

#[derive(Deserialize)]
struct Operator {
    name: String,
    #[serde(default)]
    tiled_logs: Vec<TiledLog>,
}

/// One log in the list. Its `temporal_interval` is not read, because that says when its
/// certificates expire, and not when they are logged.
#[derive(Deserialize)]
pub(super) struct TiledLog {
    pub(super) monitoring_url: String,
    #[serde(default)]
    state: BTreeMap<String, IgnoredAny>,
}

impl LogList {
    pub(super) fn parse(file: &[u8]) -> Result<Self> {
        serde_json::from_slice(file).map_err(|error| unusable(error).context("the list of logs"))
    }

    /// Returns the logs of the operators whose name, in lower case, contains `word`.
    pub(super) fn logs_of(&self, word: &str) -> impl Iterator<Item = &TiledLog> {
        self.operators
            .iter()
            .filter(move |operator| operator.name.to_lowercase().contains(word))
            .flat_map(|operator| &operator.tiled_logs)
    }

    fn has_tiled_log(&self) -> bool {
        self.operators.iter().any(|operator| !operator.tiled_logs.is_empty())
    }
}

impl TiledLog {
    pub(super) fn has_state(&self, state: &str) -> bool {
        self.state.contains_key(state)
    }
}

pub(super) struct Refresh<'a> {
    pub(super) web: &'a Web,
    pub(super) url: Url,
}

/// The copy of the list that the last run stored.
#[derive(Serialize, Deserialize)]
pub(super) struct Pinned {
    file: Blob,
    validators: Validators,
}

impl Adapter for Refresh<'_> {
    type Cursor = Option<Pinned>;

    fn source(&self) -> Result<SourceId> {
        Publisher::CtLogs.id()
    }

    fn fetch(
        &self,
        pinned: Option<Pinned>,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()> {
        let url = file_at(&self.url, NAME);
        let old_file = pinned.as_ref().map(|pinned| pinned.file);
        let validators = pinned.map(|pinned| pinned.validators).unwrap_or_default();
        let Some(page) = self.web.get_changed(&url, &validators, MAX_BYTES)? else { return Ok(()) };
        let list = LogList::parse(&page.body).map_err(|error| error.context(&url))?;
        if !list.has_tiled_log() {
            return Err(unusable("it lists no tiled log").context(url));
        }
        let published =
            list.log_list_timestamp.and_then(|time| Timestamp::parse_typed(&time, run.now()).ok());
        let file = run.keep_log_list(&page.body, published.unwrap_or(run.now()), url.as_str())?;
        if old_file != Some(file) {
            run.note(format_args!("pins the list {}", file.digest().sha256().short()));
        }
        run.advance(&Pinned { file, validators: page.validators })
    }
}
