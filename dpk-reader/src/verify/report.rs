use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt;

use dpk::{Error, ErrorKind, Result};
use serde::ser::SerializeStruct;

/// Failures kept for each check. One cause tends to repeat in every record.
pub(super) const MAX_FAILURES: usize = 20;

dpk::spelled_enum! {
    /// One thing that the [`Verifier`](super::Verifier) holds a pack to.
    #[non_exhaustive]
    pub enum Check: "a check" {
        /// The whole index parses, and its blocks tile the parts.
        Index = "idx",
        /// The dataset can be verified, and is the manifest's.
        Dataset = "dataset",
        /// The parts are as long as the index says, and all layers as the manifest says.
        Length = "length",
        /// Each part's header agrees with the index.
        Header = "header",
        /// Each block inflates to its stated length.
        Inflate = "inflate",
        /// Each block matches its CRC-32.
        Crc = "crc",
        /// Each record decodes, and keeps the rules that bind writers.
        Record = "record",
        /// Blocks, index and manifest agree on the number of records.
        Count = "count",
        /// Keys ascend, and each block starts at its index key.
        Order = "order",
        /// No key comes twice.
        Unique = "unique",
        /// The index's key bounds are the first key and the last.
        Bounds = "bounds",
        /// Each key is a normalised name that is no public suffix.
        Name = "name",
        /// The raw blocks hash to the manifest's identity, and each layer to its digest.
        Sha256 = "sha256",
        /// Searches find the first key, the last, and a thousand spread between.
        Refind = "refind",
        /// The time copy is a sound pack of the same rows, within the span.
        Time = "time",
        /// The manifest names the suffix list that was used here.
        Psl = "psl",
        /// The manifest's sources are registered, and records use no others.
        Sources = "sources",
        /// The manifest states its source's precision, and all times lie within its span.
        Precision = "precision",
        /// The pack is about as large as its source's packs usually are.
        Volume = "volume",
    }
}

dpk::spelled_enum! {
    /// How one [`Check`] went.
    #[non_exhaustive]
    pub enum Outcome: "an outcome" {
        /// It had nothing to compare with, or an earlier failure stopped it.
        Skip = "skip",
        /// It holds.
        Pass = "pass",
        /// It does not hold.
        Fail = "fail",
    }
}

dpk::spelled_enum! {
    /// What all checks come to. A greater verdict is a worse one.
    #[non_exhaustive]
    pub enum Verdict: "a verdict" {
        /// Nothing failed, and every required check ran.
        Ok = "ok",
        /// Sound, but a stream's window of unusual volume: it should wait.
        Hold = "hold",
        /// Sound, but a day's list of unusual volume: its names should not count as new.
        Quarantine = "quarantine",
        /// A required check was skipped.
        Unverified = "unverified",
        /// A check failed.
        Fail = "fail",
    }
}

/// The outcome of every check on one pack. It prints as a table, with the failures.
#[derive(Clone, Debug)]
#[must_use]
pub struct Report {
    checks: Vec<(Outcome, Vec<Error>)>,
    required: Vec<Check>,
    pub(super) volume: Verdict,
}

impl Report {
    pub(super) fn new(required: Vec<Check>) -> Self {
        let checks = Check::ALL.iter().map(|_| (Outcome::Skip, Vec::new())).collect();
        Self { checks, required, volume: Verdict::Ok }
    }

    /// Notes that `check` ran. A pass never hides an earlier failure.
    pub(crate) fn note(&mut self, check: Check, result: Result<()>) {
        let (outcome, failures) = &mut self.checks[check as usize];
        *outcome = if result.is_ok() { Outcome::Pass.max(*outcome) } else { Outcome::Fail };
        failures.extend(result.err().filter(|_| failures.len() < MAX_FAILURES));
    }

    /// The value of `result`, or else a failure of `check`, which has more to prove before it passes.
    pub(super) fn unless_failed<T>(&mut self, check: Check, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.note(check, Err(error))).ok()
    }

    /// How `check` went.
    pub fn outcome(&self, check: Check) -> Outcome {
        self.checks[check as usize].0
    }

    /// The first 20 failures of each check, in the order of the checks.
    pub fn failures(&self) -> impl Iterator<Item = (Check, &Error)> {
        let checks = Check::ALL.iter().zip(&self.checks);
        checks.flat_map(|(&check, (_, failures))| failures.iter().map(move |error| (check, error)))
    }

    /// What the checks come to.
    pub fn verdict(&self) -> Verdict {
        if self.failures().any(|(check, _)| check != Check::Volume) {
            Verdict::Fail
        } else if self.first_missing().is_some() {
            Verdict::Unverified
        } else {
            self.volume
        }
    }

    /// Turns a failed or unverified pack into an error. Volume alone is none.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](ErrorKind::Corrupt), with the first failure or the check that could not run.
    pub fn ensure_sound(&self) -> Result<()> {
        let corrupt = |cause: fmt::Arguments<'_>| Err(Error::new(ErrorKind::Corrupt, cause));
        match (self.failures().find(|&(check, _)| check != Check::Volume), self.first_missing()) {
            (Some((check, error)), _) => corrupt(format_args!("the {check} check failed: {error}")),
            (None, Some(check)) => corrupt(format_args!("the {check} check could not run")),
            (None, None) => Ok(()),
        }
    }

    fn first_missing(&self) -> Option<Check> {
        self.required.iter().copied().find(|&check| self.outcome(check) == Outcome::Skip)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (check, (outcome, failures)) in Check::ALL.iter().zip(&self.checks) {
            writeln!(f, "{outcome}  {check}")?;
            failures.iter().try_for_each(|failure| writeln!(f, "      {failure}"))?;
        }
        write!(f, "verdict: {}", self.verdict())
    }
}

impl serde::Serialize for Report {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Line {
            check: Check,
            outcome: Outcome,
            failures: Vec<alloc::string::String>,
        }
        let lines = Check::ALL.iter().zip(&self.checks).map(|(&check, (outcome, failures))| Line {
            check,
            outcome: *outcome,
            failures: failures.iter().map(ToString::to_string).collect(),
        });
        let mut report = serializer.serialize_struct("Report", 2)?;
        report.serialize_field("verdict", &self.verdict())?;
        report.serialize_field("checks", &lines.collect::<Vec<_>>())?;
        report.end()
    }
}
