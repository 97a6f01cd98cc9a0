//! The volume that is expected of a source.

use core::fmt;
use core::ops::RangeInclusive;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::Result;
use crate::json::Json;

/// How many accepted volumes make a baseline.
const BASELINE_LEN: usize = 7;
/// What a band must be, for the error about one that is not.
const EXPECTED: &str = "a band (0 <= min < max, and min < 1 < max if relative)";

spelled_enum! {
    /// The quantity that a [`Band`] measures.
    #[non_exhaustive]
    pub enum Metric: "a metric" {
        /// The records in a segment.
        Count = "count",
        /// The size of the file as fetched.
        Bytes = "bytes",
    }
}

/// Where a volume lies against a [`Band`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Volume {
    /// The volume is under the floor.
    Below,
    /// The volume is between the floor and the ceiling, both included.
    Within,
    /// The volume is over the ceiling.
    Above,
}

/// The volume expected of one file or window of a source: between two fixed amounts, or between
/// two multiples of its recent median.
///
/// ```
/// use dpk::source::{Registry, Volume};
///
/// let band = Registry::default().register(&"thc-ct".parse()?)?.band().unwrap();
/// assert_eq!(band.judge(40, &[90, 100, 130]), Some(Volume::Within));
/// assert_eq!(band.judge(39, &[90, 100, 130]), Some(Volume::Below));
/// assert_eq!(band.judge(39, &[]), None);
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Band {
    metric: Metric,
    min: f64,
    max: f64,
    relative: bool,
}

impl Band {
    pub(super) const fn absolute(metric: Metric, min: f64, max: f64) -> Self {
        Self { metric, min, max, relative: false }
    }

    pub(super) const fn relative(metric: Metric, min: f64, max: f64) -> Self {
        Self { metric, min, max, relative: true }
    }

    pub(super) fn read(json: Json<'_>) -> Result<Self> {
        let fields = json.object()?;
        let band = Self {
            metric: fields.field("metric", Json::parsed)?,
            min: fields.field("min", Json::number)?,
            max: fields.field("max", Json::number)?,
            relative: fields.field("relative", Json::boolean)?,
        };
        if !band.is_valid() {
            return Err(json.is_not(EXPECTED));
        }
        Ok(band)
    }

    fn is_valid(&self) -> bool {
        let holds_the_median = self.min < 1.0 && 1.0 < self.max;
        0.0 <= self.min && self.min < self.max && (!self.relative || holds_the_median)
    }

    /// Returns what the band measures.
    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// Whether the bounds are multiples of the recent median.
    pub(crate) fn is_relative(&self) -> bool {
        self.relative
    }

    /// Returns the floor and the ceiling, given the volumes `accepted` so far, oldest first. The
    /// last seven of them count, and a relative band has no bounds without any.
    pub fn bounds(&self, accepted: &[u64]) -> Option<RangeInclusive<f64>> {
        let unit = if self.relative { recent_median(accepted)? } else { 1.0 };
        Some(self.min * unit..=self.max * unit)
    }

    /// Returns where `volume` lies against the [`bounds`](Self::bounds), if there are any.
    pub fn judge(&self, volume: u64, accepted: &[u64]) -> Option<Volume> {
        let (floor, ceiling) = self.bounds(accepted)?.into_inner();
        Some(match volume as f64 {
            volume if volume < floor => Volume::Below,
            volume if volume > ceiling => Volume::Above,
            _ => Volume::Within,
        })
    }
}

fn recent_median(volumes: &[u64]) -> Option<f64> {
    let mut recent = volumes.rchunks(BASELINE_LEN).next()?.to_vec();
    recent.sort_unstable();
    Some(f64::midpoint(recent[(recent.len() - 1) / 2] as f64, recent[recent.len() / 2] as f64))
}

impl fmt::Display for Band {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = if self.relative { " times the median" } else { "" };
        write!(f, "{} from {} to {}{unit}", self.metric, self.min, self.max)
    }
}

impl<'de> serde::Deserialize<'de> for Band {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        struct Unchecked {
            metric: Metric,
            min: f64,
            max: f64,
            relative: bool,
        }
        let Unchecked { metric, min, max, relative } = Unchecked::deserialize(deserializer)?;
        let band = Self { metric, min, max, relative };
        if !band.is_valid() {
            return Err(serde::de::Error::custom(format_args!("{band} is not {EXPECTED}")));
        }
        Ok(band)
    }
}

impl Serialize for Band {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut band = serializer.serialize_struct("Band", 4)?;
        band.serialize_field("metric", &self.metric)?;
        for (name, bound) in [("min", self.min), ("max", self.max)] {
            // The format wants `4`, where serde would write `4.0`.
            match bound as u64 {
                whole if whole as f64 == bound => band.serialize_field(name, &whole)?,
                _ => band.serialize_field(name, &bound)?,
            }
        }
        band.serialize_field("relative", &self.relative)?;
        band.end()
    }
}
