//! The one writer. It moves the state first and the root second, and the state lists what the root is owed
//! until a later run has seen it there.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

use dpk::root::Root;
use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Digest, Error, ErrorKind, Result, RootFault, Timestamp};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;
use futures_util::FutureExt;

use super::promotion::Promotion;
use super::state::Owed;
use super::{Fetch, Proposal, Report, State};
use crate::jobs::ingest::Segment;
use crate::machinery::publish;
use crate::portable::plan::in_order;

/// How long a segment that cannot be made live is tried again.
const OWED_SECONDS: i64 = 7 * 86_400;

/// What [`Fetch::advance`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Advanced {
    /// The root that is live now and its number, unless there is still none.
    pub root: Option<(Digest, u64)>,
    /// Whether it is new.
    pub changed: bool,
    /// How each source fared, in its lane and here.
    pub reports: Vec<Report>,
}

/// All that one source is to add.
struct Lot {
    report: Report,
    segments: Vec<(Owed, Segment)>,
}

struct Books<'a, S> {
    store: &'a S,
    root: Option<&'a Root>,
    now: Timestamp,
    state: State,
    lots: BTreeMap<SourceId, Lot>,
}

pub(super) fn run(
    fetch: &Fetch,
    store: &impl WritableStore,
    proposals: &[Proposal],
) -> Result<Advanced> {
    let writer = wait(store.writer())?;
    let now = fetch.time()?;
    let before = State::read(store)?;
    let live = wait(publish::live_root(store))?;
    let root = live.as_ref().map(|(_, live)| live.root());
    let mut books = Books { store, root, now, state: before.clone(), lots: BTreeMap::new() };
    books.reopen()?;
    let accepted = Vec::from_iter(proposals.iter().filter(|it| books.accept(it, fetch)));

    let first =
        books.lots.values().flat_map(|lot| &lot.segments).map(|(_, it)| it.entry.psl()).next();
    let psl = accepted.iter().filter_map(|it| it.psl).next_back().or(root.map(Root::psl)).or(first);
    let mut next = None;
    let mut uploads = Vec::new();
    if let Some(psl) = psl {
        let list = wait(fetch::suffix_list(store, psl))?;
        let mut promotion = Promotion::new(fetch, store, live.as_ref(), &list, now);
        books.promote(&mut promotion);
        let coverage = accepted.iter().filter_map(|it| it.coverage.clone()).next_back();
        (next, uploads) = promotion.finish(coverage)?;
    }

    let Books { mut state, lots, .. } = books;
    state.owed.sort_by_cached_key(Owed::order);
    state.owed.dedup_by_key(|owed| owed.digest);
    wait(publish::put_all(&writer, uploads))?;
    if state != before {
        wait(state.publish(store, &writer, now))?;
    }
    let mut root = live.as_ref().map(|(digest, live)| (*digest, live.root().seq()));
    if let Some(next) = &next {
        let from = root.map(|(digest, _)| digest);
        root =
            Some((wait(publish::root(store, &writer, Vec::new(), next, from))?, next.root().seq()));
    }
    let reports = lots.into_values().map(|lot| lot.report).collect();
    Ok(Advanced { root, changed: next.is_some(), reports })
}

impl<S: WritableStore> Books<'_, S> {
    fn lot(&mut self, source: &SourceId) -> &mut Lot {
        let new = || Lot { report: Report::new(source.clone()), segments: Vec::new() };
        self.lots.entry(source.clone()).or_insert_with(new)
    }

    fn is_withdrawn(&self, owed: &Owed) -> bool {
        self.root.is_some_and(|root| root.is_withdrawn(owed.digest))
    }

    /// Takes up what earlier runs owe, unless the root names it or has withdrawn it.
    fn reopen(&mut self) -> Result<()> {
        let live = self.root.into_iter().flat_map(Root::all_entries);
        let live = BTreeSet::from_iter(live.map(|(_, entry)| entry.manifest()));
        let mut open = core::mem::take(&mut self.state.owed);
        open.retain(|owed| !live.contains(&owed.digest) && !self.is_withdrawn(owed));
        let open =
            Vec::from_iter(open.into_iter().filter_map(|owed| Some((owed.segment()?.1, owed))));

        let loads = open.iter().map(|(source, owed)| owed.load(self.store, source).map(Ok));
        for (segment, (source, owed)) in wait(in_order(loads.collect()))?.into_iter().zip(open) {
            match segment {
                Ok(segment) => self.lot(&source).segments.push((owed, segment)),
                Err(error) => self.hold(&source, [owed], &error),
            }
        }
        Ok(())
    }

    /// Moves the cursor, if it is still where the proposal found it.
    fn accept(&mut self, proposal: &Proposal, fetch: &Fetch) -> bool {
        let Report { source, notes, warnings, failures, .. } = &proposal.report;
        let report = &mut self.lot(source).report;
        report.notes.extend_from_slice(notes);
        report.warnings.extend_from_slice(warnings);
        report.failures.extend_from_slice(failures);

        let name = &proposal.cursor_name;
        let Some(cursor) = proposal.rebased(self.state.cursor(name)) else {
            let warning = "another run has moved its cursor, so what this one fetched is left out";
            self.lot(source).report.warnings.push(warning.into());
            return false;
        };
        let segments = self.load(proposal).and_then(|segments| {
            self.state.set_cursor(name, cursor, self.now, fetch.run_name()).map(|()| segments)
        });
        match segments {
            Ok(segments) => {
                self.lot(source).segments.extend(proposal.segments.iter().cloned().zip(segments));
                proposal.volumes.iter().for_each(|&volume| self.state.note_volume(source, volume));
                true
            }
            Err(error) => {
                self.lot(source).report.failures.push(error.to_string());
                false
            }
        }
    }

    fn load(&self, proposal: &Proposal) -> Result<Vec<Segment>> {
        if let Some(owed) = proposal.segments.iter().find(|owed| self.is_withdrawn(owed)) {
            let cause = format_args!(
                "{} has been rolled back or retracted since; fetch it afresh",
                owed.reference
            );
            return Err(Error::new(RootFault::Withdrawn, cause));
        }
        let loads = proposal.segments.iter().map(|it| it.load(self.store, &proposal.report.source));
        wait(in_order(loads.collect()))
    }

    fn promote(&mut self, promotion: &mut Promotion<'_, S>) {
        for (source, mut lot) in core::mem::take(&mut self.lots) {
            let (owed, segments): (Vec<_>, Vec<_>) = lot.segments.drain(..).unzip();
            let taken = promotion.take(&source, segments, &mut lot.report);
            self.lots.insert(source.clone(), lot);
            match taken {
                Ok(new) => self.state.owed.extend(new.iter().map(|it| Owed::new(it, self.now))),
                Err(error) => self.hold(&source, owed, &error),
            }
        }
    }

    /// Keeps segments owed that `error` keeps out of the root.
    fn hold(&mut self, source: &SourceId, segments: impl IntoIterator<Item = Owed>, error: &Error) {
        let now = self.now;
        // A store that was down all that time says nothing of the segment.
        let is_hopeless = |owed: &Owed| {
            error.kind() != ErrorKind::Io && owed.since.saturating_add(OWED_SECONDS) < now
        };
        let (expired, waiting): (Vec<_>, Vec<_>) = segments.into_iter().partition(is_hopeless);
        let failures = &mut self.lot(source).report.failures;
        failures.extend(
            expired.iter().map(|it| format!("{} is given up after 7 days: {error}", it.reference)),
        );
        failures.extend(waiting.first().map(|it| format!("{} stays owed: {error}", it.reference)));
        self.state.owed.extend(waiting);
    }
}
