//! Judging a day's volume against the days before it.

use alloc::vec::Vec;
use core::ops::RangeInclusive;

use super::{Band, Volume};
use crate::Day;

/// After this many days in a row beyond the same bound, their volume counts as the new normal.
const STEP_DAYS: usize = 3;

/// The volume that a source gave for one day. A list of these is the history that [`Band::assess`]
/// judges by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DayVolume {
    /// The volume, in the [metric](Band::metric) of the source's band.
    pub count: u64,
    /// The day that the volume is of.
    pub day: Day,
    /// Whether the day was kept out of the feeds.
    pub quarantined: bool,
}

/// The judgement of [`Band::assess`] on one day.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// The floor and the ceiling, unless there is no baseline yet.
    pub bounds: Option<RangeInclusive<f64>>,
    /// Where the day's volume lies against those bounds.
    pub volume: Option<Volume>,
    /// The bounds from now on, if this day completes a step change.
    pub reset: Option<RangeInclusive<f64>>,
}

impl Assessment {
    /// Returns whether the day is to be kept out of the feeds.
    pub fn quarantines(&self) -> bool {
        matches!(self.volume, Some(Volume::Below | Volume::Above)) && self.reset.is_none()
    }
}

/// What the days so far make of a source's usual volume.
#[derive(Default)]
struct Baseline {
    accepted: Vec<u64>,
    /// The latest days, as long as all were quarantined for lying outside the band.
    streak: Vec<Outlier>,
}

struct Outlier {
    side: Option<Volume>,
    count: u64,
}

impl Baseline {
    /// Returns the new baseline, if a day of `count` completes a step change.
    fn step(&self, band: &Band, count: u64) -> Option<Vec<u64>> {
        let side = band.judge(count, &self.accepted);
        let earlier = self.streak.last_chunk::<{ STEP_DAYS - 1 }>()?;
        if !band.is_relative() || earlier.iter().any(|day| day.side != side) {
            return None;
        }
        Some(earlier.iter().map(|day| day.count).chain([count]).collect())
    }

    fn add(&mut self, band: &Band, day: &DayVolume) {
        let side = band.judge(day.count, &self.accepted);
        if !day.quarantined {
            match self.step(band, day.count) {
                Some(fresh) => self.accepted = fresh,
                None => self.accepted.push(day.count),
            }
        }
        if day.quarantined && matches!(side, Some(Volume::Below | Volume::Above)) {
            self.streak.push(Outlier { side, count: day.count });
        } else {
            self.streak.clear();
        }
    }
}

impl Band {
    /// Judges `count` on `day` by the earlier days of `history`, which may be in any order.
    ///
    /// A day outside the band is quarantined. But the third in a row beyond one bound is a step change: it
    /// is accepted, and those three become the baseline.
    ///
    /// ```
    /// use dpk::source::{DayVolume, Registry};
    ///
    /// let band = Registry::default().register(&"thc-ct".parse()?)?.band().unwrap();
    /// let mut history = Vec::new();
    /// for (day, count) in (0..).map(|n| dpk::Day::EPOCH.saturating_add(n)).zip([100, 30, 20, 10, 25]) {
    ///     let quarantined = band.assess(day, count, &history).quarantines();
    ///     history.push(DayVolume { count, day, quarantined });
    /// }
    /// assert!(history.iter().map(|day| day.quarantined).eq([false, true, true, false, false]));
    /// # Ok::<(), dpk::Error>(())
    /// ```
    pub fn assess(&self, day: Day, count: u64, history: &[DayVolume]) -> Assessment {
        let mut earlier = Vec::from_iter(history.iter().filter(|past| past.day < day));
        earlier.sort_unstable_by_key(|past| past.day);
        let mut baseline = Baseline::default();
        for past in earlier {
            baseline.add(self, past);
        }
        Assessment {
            bounds: self.bounds(&baseline.accepted),
            volume: self.judge(count, &baseline.accepted),
            reset: baseline.step(self, count).and_then(|fresh| self.bounds(&fresh)),
        }
    }
}
