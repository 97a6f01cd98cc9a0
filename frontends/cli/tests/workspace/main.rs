//! The tests that need `dpk-testkit` or files of the repository, and so stay out of the package.

mod alarms;
mod fetch;
#[allow(dead_code, reason = "the other target uses the rest")]
#[path = "../cli/fixture.rs"]
mod fixture;
mod frozen;
#[cfg(target_os = "linux")]
mod limits;
mod loose_files;
#[cfg(unix)]
mod manual;
mod mirror;
mod packages;
mod pull;
mod races;
mod ranges;
mod real_registry;
#[cfg(unix)]
mod recipes;
mod registry;
#[cfg(unix)]
mod resolvers;
#[cfg(target_os = "linux")]
mod round_trips;
mod serve;
mod source_style;
mod webhooks;

use dpk_testkit::{PASSWORD, USER};

use crate::fixture::{Run, Sandbox, run};

impl Sandbox {
    /// Runs `dpk` with the test registries' user and password in the environment.
    fn logged_in(&self, line: &str) -> Run {
        let login = [("DPK_REGISTRY_USERNAME", USER), ("DPK_REGISTRY_PASSWORD", PASSWORD)];
        run(self.command(line).envs(login))
    }
}
