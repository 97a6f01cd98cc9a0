//! From an adapter's days and windows to stored segments.

use alloc::string::ToString;
use alloc::vec::Vec;

use dpk::root::Root;
use dpk::source::{DayVolume, Volume};
use dpk::store::WritableStore;
use dpk::{Dataset, Day, Error, ErrorKind, Result, Span, Tier, Timestamp};
use dpk_reader::blocking::wait;

use super::state::Owed;
use super::{RawLane, RawWindow, Run, lane};
use crate::jobs::ingest::{Segment, Sorted};
use crate::machinery::publish::{self, Upload};
use crate::machinery::segment::Placer;
use crate::portable::plan::make_room;
use crate::{DayBatch, Ingest, WindowBatch};

impl<'a, S: WritableStore> Run<'a, S> {
    /// Stores the names that `fill` gives for `day`, which came from `url`. They join any that the source has
    /// for that day. A volume outside the source's band is quarantined.
    ///
    /// # Errors
    ///
    /// That of `fill`, as [`Ingest::day`], and the store's.
    pub fn day<T>(
        &mut self,
        day: Day,
        url: &str,
        fill: impl FnOnce(&mut DayBatch<'_>) -> Result<T>,
    ) -> Result<T> {
        let ingest = self.ingest()?;
        let outcome = fill(&mut ingest.day(day)?)?;
        let mut sorted = ingest.sort()?;
        let band = ingest.source().band();
        sorted.origin.url = Some(url.into());

        let source = self.source().clone();
        let history = self.state.history(&source);
        let is_accepted = history.iter().any(|it| it.day == day && !it.quarantined);
        let Some(band) = band.filter(|_| !is_accepted) else {
            return self.put(sorted, Vec::new()).map(|()| outcome);
        };
        let metric = band.metric();
        let count = sorted.volume(band.metric());
        let assessment = band.assess(day, count, history);
        let volume = DayVolume { count, day, quarantined: assessment.quarantines() };
        sorted.quarantined = volume.quarantined;
        self.put(sorted, Vec::new())?;
        self.state.note_volume(&source, volume);
        self.proposal.volumes.push(volume);

        if let Some(bounds) =
            assessment.bounds.filter(|_| assessment.volume != Some(Volume::Within))
        {
            let verdict = if volume.quarantined { "is quarantined" } else { "sets a new normal" };
            let (floor, ceiling) = bounds.into_inner();
            self.warn(format_args!(
                "{day} {verdict}: {metric} {count}, where {floor:.0} to {ceiling:.0} was expected"
            ));
        }
        Ok(outcome)
    }

    /// Stores the window from `start` of the stream at `url`. `fill` gives its names and raw bytes, and then
    /// its end, which is within the same UTC hour and is passed on. With none the window is still open, and
    /// nothing is stored.
    ///
    /// A stream's windows should follow one another, empty or not. Days with a hole become its gaps.
    ///
    /// # Errors
    ///
    /// That of `fill`, as [`Ingest::window`], and the store's.
    pub fn window(
        &mut self,
        start: Timestamp,
        url: &str,
        fill: impl FnOnce(&mut WindowBatch<'_>, &mut RawLane) -> Result<Option<Timestamp>>,
    ) -> Result<Option<Timestamp>> {
        let mut raw = RawLane::new(self.fetch.workspace.fresh());
        let outside = || {
            Error::new(
                ErrorKind::InvalidArgument,
                format_args!("the window from {start} does not end within its hour"),
            )
        };
        let longest = Tier::Hour
            .unit(start)
            .and_then(|hour| Span::new(start, hour.end()))
            .ok_or_else(outside)?;
        let store = self.store;
        let now = self.now;
        let ingest = self.ingest()?;
        let Some(end) = fill(&mut ingest.window(longest)?, &mut raw)? else { return Ok(None) };

        let mut sorted = ingest.sort()?;
        sorted.span =
            Span::new(start, end).filter(|&span| longest.covers(span)).ok_or_else(outside)?;
        let (tag, upload) = raw.finish(store, ingest.source(), sorted.span, url, now)?;
        sorted.origin.url = Some(url.into());
        sorted.origin.lanes.insert(tag.to_string());
        self.put(sorted, Vec::from_iter(upload)).map(|()| Some(end))
    }

    pub(super) fn reread(
        &mut self,
        days: Span,
        read: impl Fn(&RawWindow, &mut WindowBatch<'_>) -> Result<()>,
    ) -> Result<()> {
        let windows = lane::list(self.store, self.source(), days)?;
        if windows.is_empty() {
            return Err(Error::new(
                ErrorKind::NotFound,
                "the store has no raw windows of it on those days",
            ));
        }
        for (tag, span) in windows {
            let store = self.store;
            let ingest = self.ingest()?;
            let raw = lane::read(store, &tag, span);
            raw.and_then(|raw| read(&raw, &mut ingest.window(span)?))
                .map_err(|error| error.context(&tag))?;
            let mut sorted = ingest.sort()?;
            sorted.origin.lanes.insert(tag.to_string());
            self.put(sorted, Vec::new())?;
        }
        Ok(())
    }

    pub(super) fn release(&mut self, day: Day) -> Result<()> {
        let source = self.source().clone();
        let mut members = Vec::new();
        for dataset in [Dataset::Names, Dataset::Domains] {
            let live = self.root().map_or(&[][..], |root| root.entries(dataset));
            let mut packs = wait(make_room(self.store, dataset, live, &source, &[day.span()]))?;
            packs.retain(|it| {
                it.is_quarantined() && it.span() == day.span() && it.sources().contains(&source)
            });
            members.extend(packs.into_iter().map(|entry| Segment { dataset, entry }));
        }
        if members.is_empty() {
            let cause = format_args!("nothing from {source} is quarantined on {day}");
            return Err(Error::new(ErrorKind::NotFound, cause));
        }
        let store = self.store;
        let sorted = self.ingest()?.unite(store, day.span(), &Vec::from_iter(&members))?;
        let volumes = self.state.history(&source).iter().filter(|it| it.day == day);
        self.proposal.volumes.extend(volumes.map(|&it| DayVolume { quarantined: false, ..it }));
        self.put(sorted, Vec::new())
    }

    /// The source's ingest, with no batch.
    pub(super) fn ingest(&mut self) -> Result<&mut Ingest<&'a S>> {
        let mut ingest = match self.ingest.take() {
            Some(ingest) => ingest,
            None => {
                let builder = self.fetch.ingest(self.source(), self.now);
                let pinned = self.root().map(Root::psl);
                builder.start_in(self.store, &mut self.registry, pinned)?
            }
        };
        ingest.clear();
        Ok(self.ingest.insert(ingest))
    }

    /// Verifies and stores `sorted`, after the `earlier` objects that it names.
    pub(super) fn put(&mut self, sorted: Sorted, mut earlier: Vec<Upload>) -> Result<()> {
        let store = self.store;
        let now = self.now;
        let list = self.ingest()?.suffix_list().clone();
        let placer = Placer {
            store,
            suffix_list: &list,
            threads: self.fetch.workspace.thread_count(),
            registry: self.registry.clone(),
            live: self.root(),
            now,
            progress: &drop,
        };
        let mut uploads = Vec::new();
        let segments = sorted.place(&placer, &mut uploads)?;
        if self.live.is_none() {
            earlier.extend(wait(Upload::of_suffix_list(store, &list, now))?);
        }
        let writer = wait(store.writer())?;
        [earlier, uploads].into_iter().try_for_each(|it| wait(publish::put_all(&writer, it)))?;
        for segment in &segments {
            self.proposal.segments.push(Owed::new(segment, now));
            self.proposal.report.count(segment);
        }
        Ok(())
    }
}
