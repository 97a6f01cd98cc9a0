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

impl ChoiceArgs {
    pub(super) fn resolve(&self) -> Result<(BTreeSet<Publisher>, Publishers)> {
        let publishers = Publishers::new().allow_extension(self.allow_extension);
        let mut publishers = given(&self.contact).fold(publishers, Publishers::contact);
        let mut addressed = BTreeSet::new();
        for url in given(&self.urls) {
            let (owners, url) = match url.split_once('=').filter(|(id, _)| !id.contains([':', '/']))
            {
                Some((id, url)) => (BTreeSet::from([publisher(id)?]), url),
                None if self.sources.is_empty() => {
                    return Err(usage("--url needs --source, or the form ID=URL"));
                }
                None => (BTreeSet::from_iter(self.sources.iter().copied()), url),
            };
            publishers = owners.iter().try_fold(publishers, |all, &owner| all.url(owner, url))?;
            addressed.extend(owners);
        }
        let mut chosen = match &self.sources[..] {
            [] if addressed.is_empty() => {
                Publisher::ALL.iter().copied().filter(|&it| it != Publisher::ThcRdns).collect()
            }
            [] => addressed,
            sources => sources.iter().copied().collect(),
        };
        for id in given(&self.skip) {
            chosen.remove(&publisher(id)?);
        }
        Ok((chosen, publishers))
    }
}

/// A workflow passes a variable that is not set as an empty one.
fn given<'a>(values: impl IntoIterator<Item = &'a String>) -> impl Iterator<Item = &'a str> {
    values.into_iter().map(|value| value.trim()).filter(|value| !value.is_empty())
}

fn publisher(id: &str) -> Result<Publisher> {
    id.trim().to_lowercase().parse()
}
