//! A day's volume against those before it.

use alloc::vec::Vec;
use core::ops::RangeInclusive;

use super::{Band, Volume};
use crate::Day;

/// The day that makes this many in a row beyond one bound is the new normal.
const STEP_DAYS: usize = 3;

/// How much a source gave for one day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DayVolume {
    /// In the [metric](Band::metric) of its band.
    pub count: u64,
    /// The day.
    pub day: Day,
    /// Whether it was kept out of the feeds.
    pub quarantined: bool,
}

/// What [`Band::assess`] makes of a day.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// The floor and the ceiling, unless there is no baseline yet.
    pub bounds: Option<RangeInclusive<f64>>,
    /// Where the day lies against them.
    pub volume: Option<Volume>,
    /// After a step change, the bounds from now on.
    pub reset: Option<RangeInclusive<f64>>,
}

impl Assessment {
    /// Whether the day is to be kept out of the feeds.
    pub fn quarantines(&self) -> bool {
        matches!(self.volume, Some(Volume::Below | Volume::Above)) && self.reset.is_none()
    }
}

#[derive(Default)]
struct Baseline {
    accepted: Vec<u64>,
    /// The quarantined days in a row that lay on one side.
    streak: Vec<(Option<Volume>, u64)>,
}

impl Baseline {
    /// The new baseline, if a day of `count` completes a step.
    fn step(&self, band: &Band, count: u64) -> Option<Vec<u64>> {
        let side = band.judge(count, &self.accepted);
        let earlier = self.streak.last_chunk::<{ STEP_DAYS - 1 }>()?;
        (band.is_relative() && earlier.iter().all(|day| day.0 == side))
            .then(|| earlier.iter().map(|day| day.1).chain([count]).collect())
    }

    fn take(&mut self, band: &Band, day: &DayVolume) {
        let side = band.judge(day.count, &self.accepted);
        if !day.quarantined {
            match self.step(band, day.count) {
                Some(fresh) => self.accepted = fresh,
                None => self.accepted.push(day.count),
            }
        }
        if day.quarantined && matches!(side, Some(Volume::Below | Volume::Above)) {
            self.streak.push((side, day.count));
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
    /// assert!(history.iter().map(|it| it.quarantined).eq([false, true, true, false, false]));
    /// # Ok::<(), dpk::Error>(())
    /// ```
    pub fn assess(&self, day: Day, count: u64, history: &[DayVolume]) -> Assessment {
        let mut earlier = Vec::from_iter(history.iter().filter(|it| it.day < day));
        earlier.sort_unstable_by_key(|it| it.day);
        let mut baseline = Baseline::default();
        earlier.into_iter().for_each(|it| baseline.take(self, it));
        Assessment {
            bounds: self.bounds(&baseline.accepted),
            volume: self.judge(count, &baseline.accepted),
            reset: baseline.step(self, count).and_then(|fresh| self.bounds(&fresh)),
        }
    }
}
