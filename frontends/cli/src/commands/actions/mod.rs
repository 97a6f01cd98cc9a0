//! `dpk actions`: the clock and the watchdog of the workflows.

mod github;

use std::collections::BTreeSet;
use std::time::Duration;

use dpk::{Error, Result};
use dpk_writer::live::{Alarm, State};
use reqwest::Url;

use self::github::GitHub;
use crate::args::{duration, now, usage};
use crate::store::CachedArgs;
use crate::{Exit, stderr};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Start workflows on main, and keep GitHub from disabling them as idle
    Dispatch {
        /// Their files, such as compact.yml
        #[arg(required = true, value_name = "WORKFLOW")]
        workflows: Vec<String>,
        /// Only those that have not been started for this long
        #[arg(long, value_name = "DURATION", value_parser = duration)]
        older_than: Option<Duration>,
    },
    /// Sleep until the clock's next whole multiple of an interval
    Wait {
        /// Such as 10m
        #[arg(value_name = "DURATION", value_parser = duration)]
        interval: Duration,
    },
    /// Open an issue for each thing that is amiss, and close those that are over
    Watchdog(WatchdogArgs),
}

#[derive(Debug, clap::Args)]
pub(crate) struct WatchdogArgs {
    #[command(flatten)]
    store: CachedArgs,
    /// Also check the HTTP API at this address
    #[arg(long, value_name = "URL", env = "DPK_WORKER_URL")]
    worker: Option<String>,
    /// The age from which the root is stale
    #[arg(long, value_name = "DURATION", default_value = "6h", value_parser = duration)]
    max_age: Duration,
}

impl Command {
    pub(super) fn run(self) -> Result<Exit> {
        match self {
            Self::Dispatch { workflows, older_than } => {
                let github = GitHub::from_environment()?;
                // One that fails must not keep the others from starting.
                let faults =
                    workflows.iter().filter_map(|it| dispatch(&github, it, older_than).err());
                Ok(faults
                    .inspect(|fault| stderr::error(fault))
                    .fold(Exit::Success, |_, _| Exit::Failure))
            }
            Self::Wait { interval } => {
                let past = now()?.unix().unsigned_abs().checked_rem(interval.as_secs());
                let past = past.ok_or_else(|| usage("the interval must be a second or more"))?;
                std::thread::sleep(Duration::from_secs(interval.as_secs() - past));
                Ok(Exit::Success)
            }
            Self::Watchdog(args) => watchdog(&args).map(|()| Exit::Success),
        }
    }
}

fn dispatch(github: &GitHub, workflow: &str, older_than: Option<Duration>) -> Result<()> {
    if let Some(age) = older_than {
        let since = now()?.saturating_add(-i64::try_from(age.as_secs()).unwrap_or(i64::MAX));
        if github.last_run(workflow)?.is_some_and(|started| started > since) {
            return Ok(());
        }
    }
    let started = github.start(workflow)?;
    stderr::note(format_args!(
        "{workflow} {}.",
        if started { "is started" } else { "was switched off by hand" }
    ));
    Ok(())
}

fn watchdog(args: &WatchdogArgs) -> Result<()> {
    let github = GitHub::from_environment()?;
    let of_corpus = args.store.latest().and_then(|corpus| {
        let status = corpus.status();
        let state = State::read(corpus.as_async().store())?;
        Ok([Alarm::of_status(&status, args.max_age), Alarm::of_quarantine(&status, &state)]
            .concat())
    });
    let unreadable = |error: &Error| {
        vec![Alarm::new("store-down", format!("the store cannot be read: {error}"))]
    };
    let mut alarms = of_corpus.as_ref().map_or_else(unreadable, Vec::clone);
    if let Some(url) = args.worker.as_deref().filter(|url| !url.is_empty()) {
        alarms.extend(check_worker(url)?);
    }

    let open = github.open_issues()?;
    for alarm in &alarms {
        stderr::warn(alarm);
        if open.iter().all(|issue| issue.title != alarm.id) {
            github.open_issue(alarm)?;
            stderr::note(format_args!("Opened {}.", alarm.id));
        }
    }
    let ids = BTreeSet::from_iter(alarms.iter().map(|alarm| &alarm.id));
    // A store that cannot be read says nothing of its sources.
    for issue in open.iter().filter(|issue| of_corpus.is_ok() && !ids.contains(&issue.title)) {
        github.close_issue(issue)?;
        stderr::note(format_args!("Closed {}.", dpk::Quoted(&issue.title)));
    }
    Ok(())
}

fn check_worker(url: &str) -> Result<Option<Alarm>> {
    let url = Url::parse(url)
        .and_then(|url| url.join("/healthz"))
        .map_err(|error| usage(format_args!("--worker: {error}")))?;
    let fault = github::send(github::client()?.get(url)).err();
    Ok(fault.map(|fault| Alarm::new("worker-down", format!("the Worker's /healthz: {fault}"))))
}
