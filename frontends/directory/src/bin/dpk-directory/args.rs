//! Arguments that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use dpk_directory::{Client, Result};

use crate::files::read;

#[derive(clap::Args)]
pub(crate) struct DirectoryArgs {
    /// The directory, as http://HOST:PORT or https://HOST
    #[arg(long, value_name = "URL")]
    directory: String,
    /// Trust the certificates in this file instead of the system's
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
}

impl DirectoryArgs {
    pub(crate) fn client(&self) -> Result<Client> {
        let trust = |client: Client, path: &PathBuf| {
            client.trust(&read(path)?).map_err(|error| error.context(path.display()))
        };
        self.ca.iter().try_fold(Client::new(&self.directory)?, trust)
    }
}

/// Seconds, or a length of time with its unit, as `dpk` takes them.
pub(crate) fn duration(text: &str) -> Result<Duration, &'static str> {
    let with_unit = |text: &str| {
        let span = text.parse::<jiff::Span>().ok()?;
        span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
    };
    (with_unit(text).or_else(|| with_unit(&format!("{text}s"))))
        .ok_or("give a length of time such as 30s or 5m")
}
