//! `dpk actions watchdog`: keeping one GitHub issue open for each alarm.

use std::time::Duration;

use dpk::{Quoted, Result};
use dpk_writer::live::State;
use reqwest::Url;

use super::github::{self, GitHub};
use crate::alarms::{self, Alarm};
use crate::args::{duration, usage};
use crate::store::CachedArgs;
use crate::{Exit, stderr};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    store: CachedArgs,
    /// Also check the HTTP API at this address
    #[arg(long, value_name = "URL", env = "DPK_WORKER_URL")]
    worker: Option<String>,
    /// The age from which the root is stale
    #[arg(long, value_name = "DURATION", default_value = "6h", value_parser = duration)]
    max_age: Duration,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let github = GitHub::from_environment()?;
    let corpus_alarms = check_corpus(args);
    let is_store_readable = corpus_alarms.is_ok();
    let mut alarms = corpus_alarms.unwrap_or_else(|error| {
        vec![Alarm::new("store-down", format!("the store cannot be read: {error}"))]
    });
    // A workflow passes a variable that is not set as an empty one.
    if let Some(url) = args.worker.as_deref().filter(|url| !url.is_empty()) {
        alarms.extend(check_worker(url)?);
    }

    let open_issues = github.open_issues()?;
    for alarm in &alarms {
        stderr::caution(alarm);
        if open_issues.iter().all(|issue| issue.title != alarm.id) {
            github.open_issue(alarm)?;
            stderr::note(format_args!("Opened {}.", alarm.id));
        }
    }
    // A store that cannot be read does not show whether any trouble is over.
    if is_store_readable {
        for issue in &open_issues {
            if alarms.iter().all(|alarm| alarm.id != issue.title) {
                github.close_issue(issue)?;
                stderr::note(format_args!("Closed {}.", Quoted(&issue.title)));
            }
        }
    }
    Ok(Exit::Success)
}

fn check_corpus(args: &Args) -> Result<Vec<Alarm>> {
    let corpus = args.store.latest()?;
    let status = corpus.status();
    let state = State::read(corpus.as_async().store())?;
    let mut alarms = alarms::of_corpus(&corpus, &state, args.max_age)?;
    alarms.extend(alarms::quarantines(&status, &state));
    Ok(alarms)
}

fn check_worker(base_url: &str) -> Result<Option<Alarm>> {
    let url = Url::parse(base_url)
        .and_then(|url| url.join("/healthz"))
        .map_err(|error| usage(format_args!("--worker: {error}")))?;
    Ok(match github::send(github::client()?.get(url)) {
        Ok(_) => None,
        Err(error) => Some(Alarm::new("worker-down", format!("the Worker's /healthz: {error}"))),
    })
}
