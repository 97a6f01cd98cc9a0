//! The few calls to GitHub's API that the workflows need.

use std::io::Read;
use std::time::Duration;

use dpk::{Error, ErrorKind, Result, Timestamp};
use dpk_writer::live::Alarm;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::{Method, Url, header};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::args::usage;

/// The watchdog touches no issue without it.
const LABEL: &str = "watchdog";
const MAX_BYTES: u64 = 16 << 20;

pub(super) struct GitHub {
    client: Client,
    repository: Url,
    token: String,
}

#[derive(Deserialize)]
pub(super) struct Issue {
    number: u64,
    pub(super) title: String,
}

impl GitHub {
    pub(super) fn from_environment() -> Result<Self> {
        let variable = |name| {
            std::env::var(name).map_err(|_| {
                usage(format_args!("{name} is not set; this is for a GitHub workflow"))
            })
        };
        let repository =
            format!("{}/repos/{}", variable("GITHUB_API_URL")?, variable("GITHUB_REPOSITORY")?);
        let repository =
            repository.parse().map_err(|error| usage(format_args!("GITHUB_API_URL: {error}")))?;
        Ok(Self { client: client()?, repository, token: variable("GITHUB_TOKEN")? })
    }

    pub(super) fn last_run(&self, workflow: &str) -> Result<Option<Timestamp>> {
        let runs: Value = self.get(&["actions", "workflows", workflow, "runs"], "per_page=1")?;
        Ok(runs["workflow_runs"][0]["created_at"].as_str().and_then(|time| time.parse().ok()))
    }

    /// Says whether it did. GitHub disables a schedule after 60 days without a commit, but an operator who
    /// does so means it.
    pub(super) fn start(&self, workflow: &str) -> Result<bool> {
        if self.get::<Value>(&["actions", "workflows", workflow], "")?["state"]
            == "disabled_manually"
        {
            return Ok(false);
        }
        self.write(Method::PUT, &["actions", "workflows", workflow, "enable"], &json!({}))?;
        self.write(
            Method::POST,
            &["actions", "workflows", workflow, "dispatches"],
            &json!({"ref": "main"}),
        )
        .map(|()| true)
    }

    /// One page holds them all: each publisher has two alarms at most.
    pub(super) fn open_issues(&self) -> Result<Vec<Issue>> {
        self.get(&["issues"], &format!("state=open&per_page=100&labels={LABEL}"))
    }

    pub(super) fn open_issue(&self, alarm: &Alarm) -> Result<()> {
        // Indented, it is no Markdown and mentions nobody.
        let detail = alarm.detail.replace(['\n', '\r'], " ");
        let body = format!(
            "    {detail}\n\n`docs/operating.md` says what to do. This closes by itself once it is over."
        );
        self.write(
            Method::POST,
            &["issues"],
            &json!({"title": alarm.id, "body": body, "labels": [LABEL]}),
        )
    }

    pub(super) fn close_issue(&self, issue: &Issue) -> Result<()> {
        self.write(
            Method::PATCH,
            &["issues", &issue.number.to_string()],
            &json!({"state": "closed"}),
        )
    }

    fn get<T: DeserializeOwned>(&self, path: &[&str], query: &str) -> Result<T> {
        let body = self.call(Method::GET, path, query, String::new())?;
        serde_json::from_slice(&body)
            .map_err(|error| Error::new(ErrorKind::InvalidInput, error).context("GitHub"))
    }

    fn write(&self, method: Method, path: &[&str], body: &Value) -> Result<()> {
        self.call(method, path, "", body.to_string()).map(drop)
    }

    fn call(&self, method: Method, path: &[&str], query: &str, body: String) -> Result<Vec<u8>> {
        let mut url = self.repository.clone();
        url.path_segments_mut().map_err(|()| usage("GITHUB_API_URL is no base URL"))?.extend(path);
        url.set_query(Some(query).filter(|it| !it.is_empty()));
        let place = format!("GitHub: {method} {}", url.path());
        let request = self.client.request(method, url).bearer_auth(&self.token).body(body);
        send(request.header(header::CONTENT_TYPE, "application/json"))
            .map_err(|error| error.context(place))
    }
}

pub(super) fn client() -> Result<Client> {
    let client = Client::builder().user_agent(concat!("dpk/", env!("CARGO_PKG_VERSION")));
    client.timeout(Duration::from_secs(30)).build().map_err(failure)
}

pub(super) fn send(request: RequestBuilder) -> Result<Vec<u8>> {
    let response = request.send().and_then(|it| it.error_for_status()).map_err(failure)?;
    let mut body = Vec::new();
    if response.take(MAX_BYTES + 1).read_to_end(&mut body)? as u64 > MAX_BYTES {
        return Err(Error::new(ErrorKind::Limit, "the answer is over the limit of 16 MiB"));
    }
    Ok(body)
}

fn failure(error: reqwest::Error) -> Error {
    Error::new(ErrorKind::Io, error.without_url())
}
