//! The provisional feed: which domains of an hour the ledger filter and its delta do not know.

use alloc::format;
use alloc::vec::Vec;
use core::fmt::Display;

use dpk::ledger::{Delta, Filter};
use dpk::manifest::{Kind, Manifest};
use dpk::record::{FeedFlags, Row};
use dpk::store::{Package, Store, StoreWriter, WritableStore};
use dpk::{
    Bytes, Dataset, Day, Digest, Error, ErrorKind, KeyRange, Result, Sha256, Tag, Timestamp,
};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;
use dpk_reader::pack::MergedScan;

use super::join::is_before;
use super::shelf::Shelf;
use super::work::{Input, Work};
use crate::machinery::publish::{self, Upload};
use crate::portable::plan::Node;

/// Room for over a billion domains.
const MAX_FILTER_BYTES: u64 = 2 << 30;

/// The delta after the last hour that was judged, and the tag of its filter.
pub(super) struct NewDelta(Delta, Tag);

impl<S: WritableStore + Sync> Work<'_, S> {
    /// Builds planned hours of one day.
    ///
    /// The delta starts from the `earlier` hours' rows and not from the stored one, which a kill, a
    /// rollback or a late window would put out of step.
    pub(super) fn judge_hours(
        &mut self,
        hours: &[Node],
        earlier: &[Node],
        (filter, tag): (Filter, Tag),
        shelf: &mut Shelf,
    ) -> Result<NewDelta> {
        let mut delta = Delta::new(&filter);
        for hour in earlier.iter().chain(hours) {
            if hour.entry().is_some() || self.is_built(hour) {
                for_each_row(self.open(&self.entries(hour), 1)?, |row| {
                    delta.insert(row.key());
                    Ok(())
                })?;
                continue;
            }
            let mut judge = self.judge(hour, FeedFlags::PROVISIONAL)?;
            let mut writer = self.writer(Dataset::Feed);
            for_each_row(self.open(&self.entries(hour), 1)?, |row| {
                let is_new = !filter.contains(row.key()) && delta.insert(row.key());
                if is_new { judge.pass(row, |row| writer.push(row)) } else { Ok(()) }
            })?;
            shelf.put(self, hour, writer.finish()?)?;
        }
        Ok(NewDelta(delta, tag))
    }

    /// The filter of the domains seen before `day`, which is made once for each `stamp` of those days.
    pub(super) fn filter_before(
        &self,
        day: Day,
        ledger: &[Node],
        stamp: Sha256,
    ) -> Result<(Filter, Tag)> {
        let mut tag = Tag::ledger_filter(day.saturating_add(-1));
        let read =
            |tag: &Tag| wait(fetch::manifest(self.store, Package::State, tag.clone().into()));
        let mut stored = read(&tag)?;
        // Another writer's has no stamp, and is trusted.
        if stored
            .as_ref()
            .and_then(|it| it.annotation("stamp"))
            .is_some_and(|it| it.parse().ok() != Some(stamp))
        {
            tag = format!("{tag}-{stamp}").parse()?;
            stored = read(&tag)?;
        }
        if let Some(manifest) = stored {
            let filter = wait(filter_of(self.store, &manifest))
                .map_err(|error| error.context(format_args!("state:{tag}")))?;
            if filter.as_of() > day.start() {
                let cause = format_args!("state:{tag} holds domains until {}", filter.as_of());
                return Err(Error::new(ErrorKind::Corrupt, cause));
            }
            return Ok((filter, tag));
        }
        let history = self.open(&self.earlier(ledger, day.start()), 1)?;
        let registry = self.snapshot.registry();
        let for_each_key = |visit: &mut dyn FnMut(&[u8])| {
            for_each_row(history.clone(), |row| {
                is_before(row, day.start(), registry).then(|| visit(row.key()));
                Ok(())
            })
        };
        let mut keys = 0;
        for_each_key(&mut |_| keys += 1)?;
        let mut filter = Filter::new(keys, day.start())?;
        for_each_key(&mut |key| filter.insert(key))?;

        let (upload, _) = upload(
            tag.clone(),
            (Filter::TITLE, filter.to_bytes()),
            day.start(),
            ("stamp", &stamp),
        )?;
        wait(async { publish::put_all(&self.store.writer().await?, [upload].into()).await })?;
        Ok((filter, tag))
    }
}

impl NewDelta {
    /// Stores it for other writers, which go on from it. The hours must be live first.
    pub(super) async fn publish(
        self,
        store: &impl Store,
        writer: &impl StoreWriter,
        made: Timestamp,
    ) -> Result<()> {
        let Self(delta, filter) = self;
        let moving = Tag::ledger_delta(None);
        let layer = (Delta::TITLE, delta.to_bytes());
        let (upload, to) = upload(Tag::ledger_delta(Some(made)), layer, made, ("filter", &filter))?;
        publish::put_all(writer, [upload].into()).await?;
        let from = store.manifest(Package::State, &moving.clone().into()).await?;
        writer.move_tag(Package::State, &moving, from.map(|it| Digest::of(&it)), to).await
    }
}

async fn filter_of(store: &impl Store, manifest: &Manifest) -> Result<Filter> {
    let layer =
        fetch::layer(store, Package::State, manifest, Filter::TITLE, MAX_FILTER_BYTES).await?;
    Filter::parse(&layer.unwrap_or_default())
}

fn upload(
    tag: Tag,
    (title, bytes): (&str, Bytes),
    created: Timestamp,
    (key, value): (&str, &dyn Display),
) -> Result<(Upload, Digest)> {
    let manifest = Manifest::builder(Kind::State, created).annotation(key, value);
    let upload = Upload::of_file(Package::State, tag, manifest, title, &bytes)?;
    let digest = upload.manifest().digest();
    Ok((upload, digest))
}

fn for_each_row<S: Store>(
    packs: Vec<Input<'_, S>>,
    mut visit: impl FnMut(Row<'_>) -> Result<()>,
) -> Result<()> {
    let mut rows = MergedScan::new(packs, KeyRange::all());
    wait(async {
        while let Some(row) = rows.next().await? {
            visit(row)?;
        }
        Ok(())
    })
}
