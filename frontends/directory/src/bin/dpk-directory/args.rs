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
        let client = Client::new(&self.directory)?;
        let Some(path) = &self.ca else { return Ok(client) };
        client.trust(&read(path)?).map_err(|error| error.context(path.display()))
    }
}

/// Parses a length of time as `dpk` does: with a unit, or as a bare number of seconds.
pub(crate) fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    parse_with_unit(text)
        .or_else(|| parse_with_unit(&format!("{text}s")))
        .ok_or("give a length of time such as 30s or 5m")
}

fn parse_with_unit(text: &str) -> Option<Duration> {
    let span: jiff::Span = text.parse().ok()?;
    let signed = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
    signed.try_into().ok()
}
