//! Reading the JSON in which Python passes its arguments.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use dpk::{Error, ErrorKind, Result, Timestamp};
use dpk_bindings::{Arguments, Case};
use serde_json::Value;

use crate::error::invalid;

const MAX_THREADS: usize = 1024;
/// Any longer wait would be as good as none, and could overflow a deadline.
const MAX_WAIT: Duration = Duration::from_secs(365 * 86_400);

/// The time from which ages count: the one that the caller has fixed, or else the system's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock {
    pub(crate) fixed: Option<Timestamp>,
}

impl Clock {
    const SYSTEM: Self = Self { fixed: None };

    /// Reads the argument `now`.
    pub(crate) fn new(now: Option<&str>) -> Result<Self> {
        let parse = |text| Timestamp::parse_typed(text, Self::SYSTEM.now()?);
        let fixed = now.map(parse).transpose().map_err(|error| error.context("now"))?;
        Ok(Self { fixed })
    }

    pub(crate) fn now(self) -> Result<Timestamp> {
        let now = self.fixed.or_else(Timestamp::now);
        now.ok_or_else(|| Error::new(ErrorKind::Unsupported, "the system's clock is out of range"))
    }

    /// Reads a JSON object of keyword arguments.
    pub(crate) fn arguments(self, json: &str) -> Result<Arguments> {
        Arguments::new(value(json)?, Case::Snake, self.now()?)
    }
}

/// Python writes valid JSON for all but a lone surrogate, or a number that is not finite.
pub(crate) fn value(json: &str) -> Result<Value> {
    serde_json::from_str(json)
        .map_err(|_| invalid("an argument is text that is not Unicode, or a number out of range"))
}

pub(crate) fn path(arguments: &mut Arguments, name: &str) -> Result<Option<PathBuf>> {
    arguments.one(name, |text| Ok(text.into()))
}

pub(crate) fn duration(arguments: &mut Arguments, name: &str) -> Result<Option<Duration>> {
    arguments.take(name, |value| {
        let duration = value.as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let duration = duration.map(|duration| duration.min(MAX_WAIT));
        duration.ok_or_else(|| invalid("give seconds or a timedelta, which must not be negative"))
    })
}

pub(crate) fn threads(arguments: &mut Arguments) -> Result<Option<NonZeroUsize>> {
    Ok(arguments.number("threads", 1..=MAX_THREADS)?.and_then(NonZeroUsize::new))
}
