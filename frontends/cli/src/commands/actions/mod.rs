//! `dpk actions`: the clock and the watchdog of the workflows.

mod github;
mod watchdog;

use std::time::Duration;

use dpk::Result;

use self::github::GitHub;
use crate::args::{duration, now, usage};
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
    Watchdog(watchdog::Args),
}

impl Command {
    pub(super) fn run(self) -> Result<Exit> {
        match self {
            Self::Dispatch { workflows, older_than } => dispatch_all(&workflows, older_than),
            Self::Wait { interval } => wait(interval),
            Self::Watchdog(args) => watchdog::run(&args),
        }
    }
}

fn dispatch_all(workflows: &[String], older_than: Option<Duration>) -> Result<Exit> {
    let github = GitHub::from_environment()?;
    let mut exit = Exit::Success;
    for workflow in workflows {
        // A workflow that fails to start must not keep the others from starting.
        if let Err(error) = dispatch(&github, workflow, older_than) {
            stderr::error(error);
            exit = Exit::Failure;
        }
    }
    Ok(exit)
}

fn dispatch(github: &GitHub, workflow: &str, older_than: Option<Duration>) -> Result<()> {
    if let Some(age) = older_than {
        let seconds = i64::try_from(age.as_secs()).unwrap_or(i64::MAX);
        let since = now()?.saturating_add(-seconds);
        if github.last_run(workflow)?.is_some_and(|started| started > since) {
            return Ok(());
        }
    }
    // GitHub disables a schedule after 60 days without a commit, but an operator who does so means it.
    if github.is_disabled_by_hand(workflow)? {
        stderr::note(format_args!("{workflow} was switched off by hand."));
    } else {
        github.enable_and_start(workflow)?;
        stderr::note(format_args!("{workflow} is started."));
    }
    Ok(())
}

fn wait(interval: Duration) -> Result<Exit> {
    let interval = interval.as_secs();
    if interval == 0 {
        return Err(usage("the interval must be a second or more"));
    }
    let elapsed = now()?.unix().unsigned_abs() % interval;
    std::thread::sleep(Duration::from_secs(interval - elapsed));
    Ok(Exit::Success)
}
