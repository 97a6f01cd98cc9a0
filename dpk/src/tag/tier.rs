//! The tiers into which packs are merged, and the tags of their packs.

use alloc::format;
use alloc::string::String;
use core::ops::{Range, RangeInclusive};

use jiff::civil::{ISOWeekDate, Weekday};

use super::{Tag, date};
use crate::{Dataset, Day, Error, ErrorKind, Result, Span, Timestamp, json};

const YEARS: RangeInclusive<i16> = 1000..=9999;
const SECONDS_PER_HOUR: i64 = 3600;

spelled_enum! {
    /// How far a pack has been merged. Above a segment, a pack covers one aligned unit of time.
    pub enum Tier: "a tier" {
        /// What one source gave for one file or window.
        Segment = "seg",
        /// A UTC hour.
        Hour = "h",
        /// A UTC day.
        Day = "d",
        /// An ISO week, which starts on Monday.
        Week = "w",
        /// A calendar month.
        Month = "m",
        /// A calendar year.
        Year = "y",
    }
}

impl Tier {
    /// Returns the tier's unit that holds `time`. There is none for a segment, or where the unit
    /// would leave the range of [`Timestamp`].
    ///
    /// ```
    /// let week = dpk::Tier::Week.unit("2026-10-28T09:30:00Z".parse()?).unwrap();
    /// assert_eq!(week.to_string(), "2026-10-26T00:00:00Z to 2026-11-02T00:00:00Z");
    /// # Ok::<(), dpk::Error>(())
    /// ```
    pub fn unit(self, time: Timestamp) -> Option<Span> {
        let date = time.day().date();
        let (days_before, days) = match self {
            Self::Segment => return None,
            Self::Hour => {
                let start = time.seconds() - time.seconds().rem_euclid(SECONDS_PER_HOUR);
                let end = Timestamp::from_seconds(start + SECONDS_PER_HOUR)?;
                return Span::new(Timestamp::from_seconds(start)?, end);
            }
            Self::Day => (0, 1),
            Self::Week => (date.weekday().to_monday_zero_offset().into(), 7),
            Self::Month => (i64::from(date.day()) - 1, date.days_in_month().into()),
            Self::Year => (i64::from(date.day_of_year()) - 1, date.days_in_year().into()),
        };
        let first = time.day().number() - days_before;
        Span::new(Day::from_number(first)?.start(), Day::from_number(first + days)?.start())
    }

    /// Returns how a tag spells the unit that starts at `start`.
    fn label(self, start: Timestamp) -> Option<String> {
        let day = start.day();
        let [hour, ..] = start.clock();
        let year = day.date().year();
        let week = day.date().iso_week_date();
        let label = match self {
            Self::Segment => return None,
            Self::Hour => format!("{}{hour:02}", date(day)),
            Self::Day => date(day),
            Self::Week => format!("{}w{:02}", week.year(), week.week()),
            Self::Month => format!("{year}{:02}", day.date().month()),
            Self::Year => format!("{year}"),
        };
        let year_in_label = if self == Self::Week { week.year() } else { year };
        YEARS.contains(&year_in_label).then_some(label)
    }

    /// Returns the unit that a tag spells as `label`.
    fn labelled_unit(self, label: &str) -> Option<Span> {
        let field = |digits: Range<usize>| label.get(digits)?.parse::<i8>().ok();
        let year = label.get(..4)?.parse().ok()?;
        let day = match self {
            Self::Segment => return None,
            Self::Hour | Self::Day => Day::new(year, field(4..6)?, field(6..8)?)?,
            Self::Week => {
                Day::from_date(ISOWeekDate::new(year, field(5..7)?, Weekday::Monday).ok()?.date())?
            }
            Self::Month => Day::new(year, field(4..6)?, 1)?,
            Self::Year => Day::new(year, 1, 1)?,
        };
        let hour = if self == Self::Hour { field(8..10)?.into() } else { 0 };
        let start = day.start().saturating_add(hour * SECONDS_PER_HOUR);
        // Comparing with the label that the unit would have refuses signs, trailing text and hour
        // 24.
        self.unit(start).filter(|_| self.label(start).is_some_and(|spelled| spelled == label))
    }
}

/// The unit and the build number that a tier pack's tag spells. See [`Tag::tier_build`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TierBuild {
    dataset: Dataset,
    tier: Tier,
    span: Span,
    number: u64,
}

impl TierBuild {
    pub(super) fn parse(tag: &str) -> Option<Self> {
        let (first_build, number) = match split_rebuild(tag) {
            Some((_, digits)) if digits.starts_with('0') => return None,
            Some((first_build, digits)) => {
                (first_build, digits.parse().ok().filter(|n| (2..=json::MAX_WHOLE).contains(n))?)
            }
            None => (tag, 1),
        };
        // The tag is split from the right, because `new-name` has a hyphen of its own.
        let (rest, label) = first_build.rsplit_once('-')?;
        let (dataset, tier) = rest.rsplit_once('-')?;
        let dataset = crate::root::listed_dataset(dataset)?;
        let tier: Tier = tier.parse().ok()?;
        Some(Self { dataset, tier, span: tier.labelled_unit(label)?, number })
    }

    /// Returns the pack's dataset.
    pub fn dataset(&self) -> Dataset {
        self.dataset
    }

    /// Returns the pack's tier, never [`Tier::Segment`].
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// Returns the unit that the pack covers.
    pub fn span(&self) -> Span {
        self.span
    }

    /// Which build of the unit this is, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }
}

/// Splits a tag that ends in `-r` and digits.
pub(super) fn split_rebuild(tag: &str) -> Option<(&str, &str)> {
    tag.rsplit_once("-r").filter(|(_, digits)| {
        !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
    })
}

impl Tag {
    /// Returns the tag of the first build of the unit of `tier` that starts at `start`.
    ///
    /// ```
    /// use dpk::{Dataset, Tag, Tier};
    ///
    /// let tag = Tag::tier(Dataset::Names, Tier::Week, "2025-12-29T00:00:00Z".parse()?)?;
    /// assert_eq!(tag.as_str(), "names-w-2026w01");
    /// assert_eq!(tag.rebuild(2)?.as_str(), "names-w-2026w01-r2");
    /// # Ok::<(), dpk::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for a segment, a time copy, a time at which
    /// no unit starts, or a year before 1000.
    pub fn tier(dataset: Dataset, tier: Tier, start: Timestamp) -> Result<Self> {
        let is_aligned = tier.unit(start).is_some_and(|unit| unit.start() == start);
        match tier.label(start) {
            Some(label) if is_aligned && !dataset.is_time_copy() => {
                Ok(Self(format!("{dataset}-{tier}-{label}").into()))
            }
            _ => Err(Error::new(
                ErrorKind::InvalidArgument,
                format_args!("{dataset} has no unit of tier {tier} that starts at {start}"),
            )),
        }
    }

    /// Returns what the tag says, if it is a tier pack's.
    pub fn tier_build(&self) -> Option<TierBuild> {
        TierBuild::parse(&self.0)
    }

    /// Returns the tag of build `number` of the same unit: the bare tag for 1, and `-rN` after
    /// that.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) unless this is a tier pack's tag and
    /// `number` is from 1 to 2^53 - 1.
    pub fn rebuild(&self, number: u64) -> Result<Self> {
        let build = self.tier_build();
        let build = build.ok_or_else(|| Error::unreadable(&self.0, "a tier pack's tag"))?;
        let first = Self::tier(build.dataset, build.tier, build.span.start())?;
        if number == 1 { Ok(first) } else { format!("{first}-r{number}").parse() }
    }

    /// Returns the tag of the same unit that follows every build of it among a package's `listed`
    /// tags.
    ///
    /// ```
    /// let tag: dpk::Tag = "feed-d-20261026".parse()?;
    /// assert_eq!(tag.next_build(["feed-d-20261025"])?, tag);
    /// assert_eq!(tag.next_build(["FEED-D-20261026-R3"])?.as_str(), "feed-d-20261026-r4");
    /// # Ok::<(), dpk::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`rebuild`](Self::rebuild).
    pub fn next_build(&self, listed: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let unit = |build: &TierBuild| (build.dataset, build.tier, build.span);
        let wanted = self.tier_build().as_ref().map(unit);
        // Registries resolve tags without regard to case.
        let highest = (listed.into_iter())
            .filter_map(|tag| TierBuild::parse(&tag.as_ref().to_ascii_lowercase()))
            .filter(|build| Some(unit(build)) == wanted)
            .map(|build| build.number)
            .max();
        self.rebuild(highest.unwrap_or(0) + 1)
    }
}
