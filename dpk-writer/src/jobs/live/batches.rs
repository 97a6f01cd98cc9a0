//! From an adapter's days and windows to stored segments.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

use dpk::source::{DayVolume, Volume};
use dpk::store::WritableStore;
use dpk::{Day, Error, ErrorKind, Result, Span, Tier, Timestamp};
use dpk_reader::blocking::wait;

use super::{RawLane, RawWindow, Run, lane};
use crate::machinery::intake::{self, DayBatch, Intake, Settings, SortedSpan, WindowBatch};
use crate::machinery::publish::{self, Upload};
use crate::machinery::segment::{SEGMENT_DATASETS, Segment, Stager};
use crate::machinery::state::OwedSegment;
use crate::machinery::suffix_list;
use crate::portable::plan::Slot;

impl<S: WritableStore> Run<'_, S> {
    /// Stores the names that `fill` gives for `day`, which came from `url`. They join any that the source has
    /// for that day. A volume outside the source's band is quarantined.
    ///
    /// # Errors
    ///
    /// The error of `fill`, those of [`Ingest::day`](crate::Ingest::day), and the store's.
    pub fn day<T>(
        &mut self,
        day: Day,
        url: &str,
        fill: impl FnOnce(&mut DayBatch<'_>) -> Result<T>,
    ) -> Result<T> {
        let intake = self.empty_intake()?;
        let outcome = fill(&mut intake.day(day)?)?;
        let mut sorted = intake.sort()?;
        sorted.origin.url = Some(url.into());
        let band = intake.source().band();

        let source = self.source().clone();
        let history = self.state.history(&source);
        // More names for a day that has been accepted are not judged again.
        let is_accepted = history.iter().any(|known| known.day == day && !known.quarantined);
        let Some(band) = band.filter(|_| !is_accepted) else {
            self.store_segments(sorted, None)?;
            return Ok(outcome);
        };

        let metric = band.metric();
        let count = sorted.volume(metric);
        let assessment = band.assess(day, count, history);
        let quarantined = assessment.quarantines();
        sorted.quarantined = quarantined;
        self.store_segments(sorted, None)?;
        let volume = DayVolume { count, day, quarantined };
        self.state.note_volume(&source, volume);
        self.proposal.volumes.push(volume);

        if assessment.volume != Some(Volume::Within)
            && let Some(bounds) = assessment.bounds
        {
            let (floor, ceiling) = bounds.into_inner();
            let cause = format!("{metric} {count}, where {floor:.0} to {ceiling:.0} was expected");
            if quarantined {
                self.warn_of_loss(format_args!("{day} is quarantined: {cause}"));
            } else {
                self.warn(format_args!("{day} sets a new normal: {cause}"));
            }
        }
        Ok(outcome)
    }

    /// Stores the window from `start` of the stream at `url`. `fill` gives its names and raw bytes, and
    /// returns its end, which must be within the same UTC hour and is returned from here too. If `fill`
    /// returns `None`, the window is still open and nothing is stored.
    ///
    /// A stream's windows should follow one another, empty or not. Days with a hole become its gaps.
    ///
    /// # Errors
    ///
    /// The error of `fill`, those of [`Ingest::window`](crate::Ingest::window), and the store's.
    pub fn window(
        &mut self,
        start: Timestamp,
        url: &str,
        fill: impl FnOnce(&mut WindowBatch<'_>, &mut RawLane) -> Result<Option<Timestamp>>,
    ) -> Result<Option<Timestamp>> {
        let outside_its_hour = || {
            let cause = format_args!("the window from {start} does not end within its hour");
            Error::new(ErrorKind::InvalidArgument, cause)
        };
        let hour = Tier::Hour.unit(start).ok_or_else(outside_its_hour)?;
        let rest_of_hour = Span::new(start, hour.end()).ok_or_else(outside_its_hour)?;

        let store = self.store;
        let now = self.now;
        let mut raw = RawLane::new(self.fetch.options.workspace.fresh());
        let intake = self.empty_intake()?;
        let Some(end) = fill(&mut intake.window(rest_of_hour)?, &mut raw)? else { return Ok(None) };

        let mut sorted = intake.sort()?;
        let window = Span::new(start, end).filter(|&window| rest_of_hour.covers(window));
        sorted.span = window.ok_or_else(outside_its_hour)?;
        let (raw_tag, raw_upload) = raw.finish(store, intake.source(), sorted.span, url, now)?;
        sorted.origin.url = Some(url.into());
        sorted.origin.raw_windows.insert(raw_tag.to_string());
        self.store_segments(sorted, raw_upload)?;
        Ok(Some(end))
    }

    /// Makes segments again from the raw windows that the store kept on `days`. `read` finds their names.
    pub(super) fn reread(
        &mut self,
        days: Span,
        read: impl Fn(&RawWindow, &mut WindowBatch<'_>) -> Result<()>,
    ) -> Result<()> {
        let store = self.store;
        let windows = lane::list(store, self.source(), days)?;
        if windows.is_empty() {
            let cause = "the store has no raw windows of it on those days";
            return Err(Error::new(ErrorKind::NotFound, cause));
        }
        for (tag, span) in windows {
            let intake = self.empty_intake()?;
            lane::read(store, &tag, span)
                .and_then(|raw| read(&raw, &mut intake.window(span)?))
                .map_err(|error| error.context(&tag))?;
            let mut sorted = intake.sort()?;
            sorted.origin.raw_windows.insert(tag.to_string());
            self.store_segments(sorted, None)?;
        }
        Ok(())
    }

    /// Stores the source's quarantined segments of `day` again, without their quarantine.
    pub(super) fn release(&mut self, day: Day) -> Result<()> {
        let store = self.store;
        let source = self.source().clone();
        let slot = Slot { source: &source, times: &[day.span()] };
        let mut quarantined = Vec::new();
        for dataset in SEGMENT_DATASETS {
            let live = self.root().map_or(&[][..], |root| root.entries(dataset));
            for entry in wait(slot.segments(store, dataset, live))? {
                if entry.span() == day.span() && entry.is_quarantined() {
                    quarantined.push(Segment { dataset, entry });
                }
            }
        }
        if quarantined.is_empty() {
            let cause = format_args!("nothing from {source} is quarantined on {day}");
            return Err(Error::new(ErrorKind::NotFound, cause));
        }
        let sorted = self.empty_intake()?.merge_segments(store, day.span(), &quarantined)?;
        for &volume in self.state.history(&source) {
            if volume.day == day {
                self.proposal.volumes.push(DayVolume { quarantined: false, ..volume });
            }
        }
        self.store_segments(sorted, None)
    }

    /// The source's intake, cleared of whatever an earlier batch left in it.
    pub(super) fn empty_intake(&mut self) -> Result<&mut Intake> {
        let mut intake = match self.intake.take() {
            Some(intake) => intake,
            None => Intake::new(Settings {
                source: intake::register_source(&mut self.registry, &self.proposal.report.source)?,
                suffix_list: self.suffix_list()?,
                keep_raw: true,
                options: self.fetch.options.clone().now(self.now),
            }),
        };
        intake.clear();
        Ok(self.intake.insert(intake))
    }

    /// Verifies and stores the segments of `sorted`, and adds them to the proposal. `raw_window` is the
    /// upload of the stream's bytes that they were made from.
    pub(super) fn store_segments(
        &mut self,
        sorted: SortedSpan,
        raw_window: Option<Upload>,
    ) -> Result<()> {
        let store = self.store;
        let now = self.now;
        let list = self.empty_intake()?.settings.suffix_list.clone();
        let mut stager = Stager::new(store, self.live.as_ref(), &list, &self.fetch.options, now);
        stager.registry = self.registry.clone();
        let segments = publish::retry_if_taken(|| {
            let mut uploads = Vec::new();
            let segments = sorted.stage(&stager, &mut uploads)?;

            // What the segments' manifests name is stored before them.
            let mut named = Vec::from_iter(raw_window.clone());
            if self.live.is_none() {
                named.extend(suffix_list::upload_if_missing(store, &list, now)?);
            }
            let writer = wait(store.writer())?;
            wait(publish::put_all(&writer, named))?;
            wait(publish::put_all(&writer, uploads))?;
            Ok(segments)
        })?;

        for segment in &segments {
            self.proposal.segments.push(OwedSegment::new(segment, now));
            self.proposal.report.count(segment);
        }
        Ok(())
    }
}
