//! Arguments that several commands share.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use dpk::{Error, ErrorKind, Result, Timestamp};
use dpk_reader::blocking::Corpus;
use dpk_reader::{FolderStore, Options};
use dpk_sources::list::parse_day;

#[derive(Debug, clap::Args)]
pub(crate) struct StoreArgs {
    /// The folder of the corpus
    #[arg(long, env = "DPK_STORE", hide_env_values = true, value_name = "FOLDER")]
    store: PathBuf,
}

impl StoreArgs {
    pub(crate) fn store(&self) -> Result<FolderStore> {
        // The address is not repeated: it may hold a password.
        if self.store.to_string_lossy().contains("://") {
            return Err(usage("--store must be a folder: this version reads no registry"));
        }
        Ok(FolderStore::new(&self.store))
    }

    pub(crate) fn corpus(&self) -> Result<Corpus<FolderStore>> {
        let store = self.store()?;
        Corpus::open_with(store.clone(), Options::new().now(now()?))
            .map_err(|error| error.context(store))
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct ThreadArgs {
    /// Threads to work on [default: one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl ThreadArgs {
    pub(crate) fn count(&self) -> NonZeroUsize {
        let asked = self.threads.and_then(|threads| NonZeroUsize::new(threads.into()));
        asked.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }
}

/// The time that `DPK_NOW` fixes, if it is set.
pub(crate) fn fixed_now() -> Result<Option<Timestamp>> {
    let text = std::env::var_os("DPK_NOW").filter(|text| !text.is_empty());
    let parse = |text: &str| Timestamp::parse_typed(text, system_now()?);
    text.map(|text| parse(&text.to_string_lossy()).map_err(|error| error.context("DPK_NOW")))
        .transpose()
}

pub(crate) fn now() -> Result<Timestamp> {
    fixed_now()?.map_or_else(system_now, Ok)
}

/// A time as it is typed: a day with the year first, RFC 3339, or an age.
pub(crate) fn time(text: &str) -> Result<Timestamp> {
    parse_day(text).map_or_else(|| Timestamp::parse_typed(text, now()?), |day| Ok(day.start()))
}

fn system_now() -> Result<Timestamp> {
    Timestamp::now().ok_or_else(|| usage("the system clock is out of range; set DPK_NOW"))
}

/// Parses one of `all`, in any letter case, and offers them to help and completions.
pub(crate) fn one_of<T>(
    all: &'static [T],
    spell: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = Error> + Copy + Send + Sync,
{
    PossibleValuesParser::new(all.iter().copied().map(spell))
        .try_map(|text| text.to_ascii_lowercase().parse())
}

pub(crate) fn usage(cause: impl Display) -> Error {
    Error::new(ErrorKind::InvalidArgument, cause)
}
