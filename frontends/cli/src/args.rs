//! Arguments that several commands share.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use bytesize::ByteSize;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use dpk::{Dataset, Day, Error, ErrorKind, Name, Result, Timestamp};
use dpk_reader::WhichRoot;
use dpk_sources::list::parse_name;
use dpk_writer::{Compression, Workspace, WriteOptions};

/// The default of `--memory` for commands that take in names.
pub(crate) const INGEST_MEMORY: usize = 1 << 30;

#[derive(Debug, clap::Args)]
pub(crate) struct DatasetArgs {
    /// Only the packs of this dataset; may be repeated [default: all]
    #[arg(long = "dataset", value_name = "DATASET", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = one_of(Dataset::ALL, Dataset::as_str))]
    datasets: Option<Vec<Dataset>>,
}

impl DatasetArgs {
    pub(crate) fn chosen(&self) -> Option<&[Dataset]> {
        self.datasets.as_deref()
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

/// How packs are written.
#[derive(Debug, clap::Args)]
pub(crate) struct WorkArgs {
    /// How hard to compress
    #[arg(long, value_name = "LEVEL", default_value_t, ignore_case = true)]
    #[arg(value_parser = one_of(Compression::ALL, Compression::as_str))]
    compression: Compression,
    /// The memory for names; the rest goes to a temporary file [default: 1GiB to ingest, else 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = memory)]
    memory: Option<usize>,
    /// Where that file goes [default: the system's temporary folder]
    #[arg(long, value_name = "FOLDER")]
    temp_dir: Option<PathBuf>,
    #[command(flatten)]
    threads: ThreadArgs,
}

impl WorkArgs {
    /// The options that these flags and `DPK_NOW` ask for.
    pub(crate) fn write_options(&self, default_memory: usize) -> Result<WriteOptions> {
        let mut options = WriteOptions::new().compression(self.compression);
        if let Some(now) = fixed_now()? {
            options = options.now(now);
        }
        let workspace = Workspace::new()
            .memory(self.memory.unwrap_or(default_memory))
            .threads(self.threads.count())
            .temp_dir(temp_dir(self.temp_dir.as_ref())?);
        Ok(options.workspace(workspace))
    }
}

/// The time that `DPK_NOW` fixes, if it is set.
pub(crate) fn fixed_now() -> Result<Option<Timestamp>> {
    let Some(text) = std::env::var_os("DPK_NOW").filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    let time = Timestamp::parse_typed(&text.to_string_lossy(), system_now()?);
    time.map(Some).map_err(|error| error.context("DPK_NOW"))
}

pub(crate) fn now() -> Result<Timestamp> {
    fixed_now()?.map_or_else(system_now, Ok)
}

/// Parses a time as it is typed: a day with the year first, RFC 3339, or an age.
pub(crate) fn time(text: &str) -> Result<Timestamp> {
    Timestamp::parse_typed(text, now()?)
}

pub(crate) fn root(text: &str) -> Result<WhichRoot> {
    WhichRoot::parse_typed(text, now()?)
}

/// Parses seconds, or a length of time with its unit. A day is 24 hours.
pub(crate) fn duration(text: &str) -> Result<Duration> {
    let with_unit = |text: &str| {
        let span = text.parse::<jiff::Span>().ok()?;
        span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
    };
    let duration = with_unit(text).or_else(|| with_unit(&format!("{text}s")));
    duration.ok_or_else(|| usage("give a length of time such as 30s, 5m or 2d"))
}

pub(crate) fn size(text: &str) -> Result<u64> {
    text.parse()
        .map(|ByteSize(bytes)| bytes)
        .map_err(|_| usage("give a size such as 512MiB or 4GiB"))
}

fn memory(text: &str) -> Result<usize> {
    let bytes = size(text)?;
    if bytes < Workspace::MIN_MEMORY as u64 {
        let least = ByteSize(Workspace::MIN_MEMORY as u64);
        return Err(usage(format_args!("the least is {least}; give a size such as 512MiB")));
    }
    Ok(bytes.try_into().unwrap_or(usize::MAX))
}

pub(crate) fn day(text: &str) -> Result<Day> {
    Day::parse_typed(text, now()?)
}

/// Parses a name or a suffix. A suffix may have a leading dot, as in `.gov`.
pub(crate) fn parent(text: &str) -> Result<Name> {
    parse_name(text.strip_prefix('.').unwrap_or(text))
}

/// The folder of `--temp-dir`, which is checked before any work is done.
pub(crate) fn temp_dir(folder: Option<&PathBuf>) -> Result<PathBuf> {
    match folder {
        Some(folder) if !folder.is_dir() => {
            Err(usage(format_args!("--temp-dir: {} is not a folder", folder.display())))
        }
        folder => Ok(folder.cloned().unwrap_or_else(std::env::temp_dir)),
    }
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
