use alloc::vec::Vec;
use core::fmt;

use dpk::{Day, Timestamp};

use super::{Maturity, Meta};

/// A way in which a feed's window reaches past what the corpus can know. It prints as a sentence's worth
/// of warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caveat {
    /// The corpus ends at this time, before the window starts.
    AfterCorpus(Timestamp),
    /// The corpus ends at this time, a day or more before the window does.
    EndsEarly(Timestamp),
    /// The corpus begins on this day, after the window ends.
    BeforeCorpus(Day),
    /// The window has the corpus's first day, on which everything is new.
    FirstDay(Day),
    /// The corpus, which begins on this day, is still [warming](Maturity::Warming).
    Warming(Day),
    /// Names first seen before this day may be old ones in renewed certificates.
    Censored(Day),
}

impl Meta {
    /// For an answer from a feed, what follows from its window and the corpus's age. What single sources
    /// and days lack is in [`window`](Self::window) itself.
    pub fn caveats(&self) -> Vec<Caveat> {
        let Some(window) = &self.window else { return Vec::new() };
        let since = window.span.start();
        let until = window.span.end();
        let first = self.corpus_since;
        let end = self.as_of;
        let at_the_end = if since >= end {
            Some(Caveat::AfterCorpus(end))
        } else {
            (until >= end.saturating_add(86_400)).then_some(Caveat::EndsEarly(end))
        };
        let at_the_start = if until <= first.start() {
            Some(Caveat::BeforeCorpus(first))
        } else {
            (since < first.span().end()).then_some(Caveat::FirstDay(first))
        };
        let warming = (self.confidence == Maturity::Warming).then_some(Caveat::Warming(first));
        let censored = self.censored_until.filter(|day| since < day.start()).map(Caveat::Censored);
        [at_the_end, at_the_start, warming, censored].into_iter().flatten().collect()
    }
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
