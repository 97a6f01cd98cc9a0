use alloc::vec::Vec;
use core::fmt;

use dpk::source::{Kind, Registry, SourceId};
use dpk::{Day, Timestamp};

use super::meta::SECONDS_A_DAY;
use super::{FailedSource, Maturity, Meta};

/// A way in which a window reaches past what the corpus can know. It prints as a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caveat {
    /// The corpus ends at this time, before the window starts.
    AfterCorpus(Timestamp),
    /// The corpus ends at this time, a day or more before the window does. A window without an end never
    /// has this caveat.
    EndsEarly(Timestamp),
    /// The corpus begins on this day, after the window ends.
    BeforeCorpus(Day),
    /// The window has the corpus's first day, on which everything is new.
    FirstDay(Day),
    /// The corpus, which begins on this day, is still [warming](Maturity::Warming).
    Warming(Day),
    /// Names first seen before this day may be old ones in renewed certificates. An answer has this
    /// caveat once a source of certificates has given it a row.
    Censored(Day),
}

impl Caveat {
    /// Whether the answer lacks a part of its window. The other caveats only say how little "new" means
    /// in a young corpus.
    pub fn leaves_rows_out(self) -> bool {
        matches!(self, Self::AfterCorpus(_) | Self::EndsEarly(_) | Self::BeforeCorpus(_))
    }
}

impl Meta {
    /// The caveats that follow from the answer's window, if it has one, and the corpus's age. What
    /// single sources and days lack is in [`window`](Self::window) itself.
    pub fn caveats(&self) -> Vec<Caveat> {
        let Some(window) = &self.window else { return Vec::new() };
        let since = window.span.start();
        let until = window.span.end();
        let first_day = self.corpus_since;

        let mut caveats = Vec::new();
        if since >= self.as_of {
            caveats.push(Caveat::AfterCorpus(self.as_of));
        } else if until != Timestamp::MAX && until >= self.as_of.saturating_add(SECONDS_A_DAY) {
            caveats.push(Caveat::EndsEarly(self.as_of));
        }
        if until <= first_day.start() {
            caveats.push(Caveat::BeforeCorpus(first_day));
        } else if since < first_day.span().end() {
            caveats.push(Caveat::FirstDay(first_day));
        }
        if self.confidence == Maturity::Warming {
            caveats.push(Caveat::Warming(first_day));
        }
        if let Some(day) = self.censored_until
            && since < day.start()
            && self.sources_used.iter().any(reads_certificates)
        {
            caveats.push(Caveat::Censored(day));
        }
        caveats
    }

    /// Those of [`sources_failed`](Self::sources_failed) that may have cost the answer rows. A source
    /// whose data covers all of the answer's window has not.
    pub fn failures_that_matter(&self) -> impl Iterator<Item = &FailedSource> {
        let end = self.window.as_ref().map_or(Timestamp::MAX, |window| window.span.end());
        self.sources_failed.iter().filter(move |failed| failed.since < end)
    }
}

/// A publisher's id means the same in every corpus, so no corpus's own registry is needed.
fn reads_certificates(id: &SourceId) -> bool {
    Registry::default().register(id).is_ok_and(|source| source.kind() == Some(Kind::CtName))
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AfterCorpus(end) => {
                write!(f, "the corpus ends at {end}, before the window starts")
            }
            Self::EndsEarly(end) => write!(f, "the corpus ends at {end}, before the window does"),
            Self::BeforeCorpus(day) => write!(f, "the corpus begins {day}, after the window ends"),
            Self::FirstDay(day) => {
                write!(f, "the corpus begins {day}, so all that was seen on that day counts as new")
            }
            Self::Warming(day) => write!(
                f,
                "the corpus is warming: with under 90 days since {day}, old names may look new"
            ),
            Self::Censored(day) => write!(
                f,
                "names first seen before {day} are censored: many are only renewed certificates"
            ),
        }
    }
}
