//! The list of certificate logs, and its refresh.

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

/// Its `temporal_interval` is of when certificates expire, and says nothing of when they come.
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

    /// The logs of the operators that have `word` in their name.
    pub(super) fn logs_of(&self, word: &str) -> impl Iterator<Item = &TiledLog> {
        let operators =
            self.operators.iter().filter(move |it| it.name.to_lowercase().contains(word));
        operators.flat_map(|it| &it.tiled_logs)
    }
}

impl TiledLog {
    pub(super) fn is(&self, state: &str) -> bool {
        self.state.contains_key(state)
    }
}

pub(super) struct Refresh<'a> {
    pub(super) web: &'a Web,
    pub(super) url: Url,
}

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
        let (old, validators) = pinned.map(|it| (it.file, it.validators)).unzip();
        let Some(page) = self.web.get_changed(&url, &validators.unwrap_or_default(), MAX_BYTES)?
        else {
            return Ok(());
        };
        let list = LogList::parse(&page.body).map_err(|error| error.context(&url))?;
        if list.logs_of("").next().is_none() {
            return Err(unusable("it lists no tiled log").context(url));
        }
        let made =
            list.log_list_timestamp.and_then(|time| Timestamp::parse_typed(&time, run.now()).ok());
        let file = run.keep_log_list(&page.body, made.unwrap_or(run.now()), url.as_str())?;
        if old != Some(file) {
            run.note(format_args!("pins the list {}", file.digest().sha256().short()));
        }
        run.advance(&Pinned { file, validators: page.validators })
    }
}
