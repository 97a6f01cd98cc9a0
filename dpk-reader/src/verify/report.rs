//! The checks by name, and the report of how they went.

use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt;

use dpk::{Error, ErrorKind, Result};
use serde::ser::SerializeStruct;

/// How many failures are kept for each check. One cause tends to repeat in every record.
pub(super) const MAX_FAILURES: usize = 20;

dpk::spelled_enum! {
    /// One property of a pack that the [`Verifier`](super::Verifier) checks.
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
        /// The check had nothing to compare with, or an earlier failure stopped it.
        Skip = "skip",
        /// The pack passed the check.
        Pass = "pass",
        /// The pack failed the check.
        Fail = "fail",
    }
}

dpk::spelled_enum! {
    /// The result of all checks together. A greater verdict is a worse one.
    #[non_exhaustive]
    pub enum Verdict: "a verdict" {
        /// Nothing failed, and every required check ran.
        Ok = "ok",
        /// The pack is sound, but it is a stream's window of unusual volume, and should wait.
        Hold = "hold",
        /// The pack is sound, but it is a day's list of unusual volume, whose names should not
        /// count as new.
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
    /// One result for each of [`Check::ALL`], in that order.
    results: Vec<CheckResult>,
    required: Vec<Check>,
    pub(super) volume: Verdict,
}

#[derive(Clone, Debug)]
struct CheckResult {
    check: Check,
    outcome: Outcome,
    failures: Vec<Error>,
}

impl Report {
    pub(super) fn new(required: Vec<Check>) -> Self {
        let skipped = |&check| CheckResult { check, outcome: Outcome::Skip, failures: Vec::new() };
        Self { results: Check::ALL.iter().map(skipped).collect(), required, volume: Verdict::Ok }
    }

    /// Records that `check` ran. A pass never hides an earlier failure.
    pub(crate) fn note(&mut self, check: Check, result: Result<()>) {
        let recorded = &mut self.results[check as usize];
        match result {
            Ok(()) => recorded.outcome = recorded.outcome.max(Outcome::Pass),
            Err(error) => {
                recorded.outcome = Outcome::Fail;
                if recorded.failures.len() < MAX_FAILURES {
                    recorded.failures.push(error);
                }
            }
        }
    }

    /// Returns the value of `result`, or records its error as a failure of `check`. A success is
    /// not recorded, because the check has more to prove before it passes.
    pub(super) fn unless_failed<T>(&mut self, check: Check, result: Result<T>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.note(check, Err(error));
                None
            }
        }
    }

    /// Returns how `check` went.
    pub fn outcome(&self, check: Check) -> Outcome {
        self.results[check as usize].outcome
    }

    /// Returns the first 20 failures of each check, in the order of the checks.
    pub fn failures(&self) -> impl Iterator<Item = (Check, &Error)> {
        self.results
            .iter()
            .flat_map(|result| result.failures.iter().map(|error| (result.check, error)))
    }

    /// Returns the result of all checks together.
    pub fn verdict(&self) -> Verdict {
        if self.first_damage().is_some() {
            Verdict::Fail
        } else if self.first_missing().is_some() {
            Verdict::Unverified
        } else {
            self.volume
        }
    }

    /// Turns a failed or unverified pack into an error. An unusual volume alone is not an error.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](ErrorKind::Corrupt), with the first failure or the check that could not run.
    pub fn ensure_sound(&self) -> Result<()> {
        if let Some((check, error)) = self.first_damage() {
            let message = format_args!("the {check} check failed: {error}");
            return Err(Error::new(ErrorKind::Corrupt, message));
        }
        if let Some(check) = self.first_missing() {
            let message = format_args!("the {check} check could not run");
            return Err(Error::new(ErrorKind::Corrupt, message));
        }
        Ok(())
    }

    /// Returns the first failure that is not merely one of volume.
    fn first_damage(&self) -> Option<(Check, &Error)> {
        self.failures().find(|&(check, _)| check != Check::Volume)
    }

    /// Returns the first required check that was skipped.
    fn first_missing(&self) -> Option<Check> {
        self.required.iter().copied().find(|&check| self.outcome(check) == Outcome::Skip)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for CheckResult { check, outcome, failures } in &self.results {
            writeln!(f, "{outcome}  {check}")?;
            for failure in failures {
                writeln!(f, "      {failure}")?;
            }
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
        let lines = self.results.iter().map(|result| Line {
            check: result.check,
            outcome: result.outcome,
            failures: result.failures.iter().map(ToString::to_string).collect(),
        });
        let mut report = serializer.serialize_struct("Report", 2)?;
        report.serialize_field("verdict", &self.verdict())?;
        report.serialize_field("checks", &lines.collect::<Vec<_>>())?;
        report.end()
    }
}
