//! Which publishers are asked, and where.

use std::collections::BTreeSet;

use dpk::Result;
use dpk_sources::publishers::{Publisher, Publishers};

use crate::args::{one_of, usage};

#[derive(Debug, clap::Args)]
pub(super) struct ChoiceArgs {
    /// What to fetch; may be repeated [default: those with an ID=URL, or else all but thc-rdns]
    #[arg(long = "source", value_name = "ID", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = one_of(Publisher::ALL, Publisher::as_str))]
    sources: Vec<Publisher>,
    /// Leave these out
    #[arg(long, value_name = "ID", value_delimiter = ',', env = "DPK_SKIP")]
    skip: Vec<String>,
    /// Read the sources, or with ID=URL one of them, from this base URL or broker instead
    #[arg(
        long = "url",
        value_name = "[ID=]URL",
        value_delimiter = ',',
        env = "DPK_URLS",
        hide_env_values = true
    )]
    urls: Vec<String>,
    /// An address at which publishers can reach you, for the User-Agent
    #[arg(long, env = "DPK_CONTACT")]
    contact: Option<String>,
    /// Add thc-rdns even to a corpus of the TypeScript writer, which can then no longer write it
    #[arg(long)]
    allow_extension: bool,
}

/// What the flags come to.
pub(super) struct Choice {
    pub(super) chosen: BTreeSet<Publisher>,
    /// How to reach them.
    pub(super) publishers: Publishers,
}

impl ChoiceArgs {
    pub(super) fn resolve(&self) -> Result<Choice> {
        let mut publishers = Publishers::new().allow_extension(self.allow_extension);
        if let Some(contact) = not_empty(&self.contact).next() {
            publishers = publishers.contact(contact);
        }
        let named: BTreeSet<Publisher> = self.sources.iter().copied().collect();

        let mut with_url = BTreeSet::new();
        for text in not_empty(&self.urls) {
            if let Some((id, url)) = split_id_and_url(text) {
                let publisher = publisher(id)?;
                publishers = publishers.url(publisher, url)?;
                with_url.insert(publisher);
            } else if named.is_empty() {
                return Err(usage("--url needs --source, or the form ID=URL"));
            } else {
                for &publisher in &named {
                    publishers = publishers.url(publisher, text)?;
                }
            }
        }

        let mut chosen = if named.is_empty() { with_url } else { named };
        if chosen.is_empty() {
            chosen.extend(Publisher::ALL);
            chosen.remove(&Publisher::ThcRdns);
        }
        for id in not_empty(&self.skip) {
            chosen.remove(&publisher(id)?);
        }
        Ok(Choice { chosen, publishers })
    }
}

/// Splits `ID=URL`. A bare URL may have a `=` too, but only after a `:` or a `/`.
fn split_id_and_url(text: &str) -> Option<(&str, &str)> {
    text.split_once('=').filter(|(id, _)| !id.contains([':', '/']))
}

/// Leaves out empty values, which is how a workflow passes a variable that is not set.
fn not_empty<'a>(values: impl IntoIterator<Item = &'a String>) -> impl Iterator<Item = &'a str> {
    values.into_iter().map(|value| value.trim()).filter(|value| !value.is_empty())
}

fn publisher(id: &str) -> Result<Publisher> {
    id.trim().to_lowercase().parse()
}
