//! Which packs of a feed still hold, and which are built.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use dpk::store::Store;
use dpk::{Dataset, Day, Precision, Result, Sha256, Span, Tier};

use super::fold::{crosses_month, units};
use super::inputs::{DayNote, merged};
use super::{Method, Node, Planner, Reason, Task, Unit};

/// The packs of `names` or `domains` as they will be, seen from their feed.
struct Ledger<'a> {
    packs: &'a [Node],
    /// For each day with data, a hash of that day's and of all before it.
    stamps: BTreeMap<Day, Sha256>,
}

impl<'a> Ledger<'a> {
    fn new(packs: &'a [Node]) -> Self {
        let mut stamp = no_history();
        let stamps = merged(packs.iter().map(|node| &node.days)).into_iter().map(|(day, note)| {
            stamp = chained(stamp, &note);
            (day, stamp)
        });
        Self { packs, stamps: stamps.collect() }
    }

    /// The pack of `tier` or above that covers `span`.
    fn folded(&self, tier: Tier, span: Span) -> Option<&Node> {
        self.packs.iter().find(|node| node.tier >= tier && node.span.covers(span))
    }

    fn has_segment_on(&self, day: Day) -> bool {
        self.packs.iter().any(|node| node.tier == Tier::Segment && node.days.contains_key(&day))
    }

    /// Whether packs of a feed have just the rows that `span` should.
    fn is_told_by<'n>(&self, span: Span, packs: impl IntoIterator<Item = &'n Node>) -> bool {
        let told =
            packs.into_iter().flat_map(|node| &node.days).map(|(day, note)| (day, &note.stamp));
        told.eq(self.stamps.range(span.start().day()..span.end().day()))
    }

    fn is_current(&self, node: &Node) -> bool {
        node.tier >= Tier::Day
            && self.folded(node.tier, node.span).is_some()
            && self.is_told_by(node.span, [node])
    }
}

fn no_history() -> Sha256 {
    Sha256::of(b"")
}

fn chained(before: Sha256, note: &DayNote) -> Sha256 {
    Sha256::of(&[*before.as_bytes(), *note.stamp.as_bytes()].concat())
}

impl<S: Store> Planner<'_, S> {
    /// Plans the feed `dataset` of the packs `ledger`, and gives what will be live in it.
    pub(super) async fn feed(&mut self, dataset: Dataset, ledger: &[Node]) -> Result<Vec<Node>> {
        let ledger = Ledger::new(ledger);
        let mut packs = self.tree.load(dataset, self.snapshot.root().entries(dataset)).await?;
        let policy = self.policy;
        let stands = |node: &Node| ledger.is_current(node) && !policy.has_damage_in(node);
        self.tree.unfold(&mut packs, |node| !stands(node)).await?;
        let is_sealed = |node: &Node| node.tier > Tier::Day;
        let (mut packs, rest): (Vec<_>, Vec<_>) =
            packs.into_iter().partition(|node| is_sealed(node) || stands(node));
        for node in packs.iter().filter(|node| !node.is_foreign && !ledger.is_current(node)) {
            self.wait(node.unit(), Reason::InputsGone);
        }
        if dataset == Dataset::NewName && !self.policy.new_names {
            return Ok(packs);
        }

        let mut batch = Vec::new();
        for (&day, &stamp) in &ledger.stamps {
            let unit = Unit { dataset, tier: Tier::Day, span: day.span() };
            let is_told = packs.iter().any(|node| node.span.covers(unit.span));
            let folded = ledger.folded(Tier::Day, unit.span).filter(|_| !is_told);
            let inputs = match folded {
                Some(_) if ledger.has_segment_on(day) => None,
                Some(folded) => self.inputs_of(unit, folded).await?,
                None => None,
            };
            if inputs.is_none() || Tier::Month.unit(day.start()) != month_of(&batch) {
                self.join(&mut batch, &ledger);
            }
            match (inputs, folded) {
                (Some(inputs), _) => {
                    batch.push(self.schedule(unit, Method::Join, inputs, Some(stamp)));
                    packs.extend(batch.last().cloned());
                }
                (None, Some(folded)) => {
                    self.wait(Unit { dataset, ..folded.unit() }, Reason::InputsGone);
                    packs.extend(rest.iter().filter(|it| it.unit() == unit).cloned());
                }
                (None, None) if is_told || dataset != Dataset::Feed => {}
                (None, None) => packs.extend(self.hours(day, &ledger, &rest)),
            }
        }
        self.join(&mut batch, &ledger);
        Ok(self.fold_feed(dataset, packs, &ledger))
    }

    fn join(&mut self, batch: &mut Vec<Node>, ledger: &Ledger<'_>) {
        if !batch.is_empty() {
            self.plan
                .tasks
                .push(Task::Join { days: core::mem::take(batch), ledger: ledger.packs.into() });
        }
    }

    /// The packs with the records of one day of a feed, from within `folded`, if they can be had.
    async fn inputs_of(&mut self, day: Unit, folded: &Node) -> Result<Option<Vec<Node>>> {
        let registry = self.snapshot.registry();
        // Only an hour's own pack tells how old the certificates were in that hour.
        let has_hours = |node: &Node| {
            let mut sources = node.sources.iter().filter_map(|id| registry.get(id.as_str()));
            day.dataset == Dataset::Feed && sources.any(|it| it.precision() == Precision::Second)
        };
        let is_too_coarse = |node: &Node| {
            node.span.overlaps(day.span)
                && (node.tier > Tier::Day || node.tier == Tier::Day && !node.quarantined.is_empty())
        };
        let mut packs = Vec::from([folded.clone()]);
        let is_coarse = |it: &Node| {
            is_too_coarse(it) || it.tier == Tier::Day && it.span == day.span && has_hours(it)
        };
        self.tree.unfold(&mut packs, is_coarse).await?;
        packs.retain(|node| node.span.overlaps(day.span) && !node.is_bridge());
        Ok((!packs.iter().any(is_too_coarse)).then_some(packs))
    }

    /// The provisional packs of a day that waits: its hours in order, up to the first that waits too.
    fn hours(&mut self, day: Day, ledger: &Ledger<'_>, live: &[Node]) -> Vec<Node> {
        let history = ledger.stamps.range(..day).next_back().map_or_else(no_history, |it| *it.1);
        let mut earlier = Vec::new();
        let mut hours = Vec::new();
        let mut stamp = history;
        let is_window = |node: &&Node| day.span().covers(node.span) && node.span != day.span();
        let windows =
            ledger.packs.iter().filter(is_window).filter(|node| node.quarantined.is_empty());
        for hour in windows.take_while(|node| node.tier == Tier::Hour) {
            stamp = hour.days.values().fold(stamp, chained);
            let unit = Unit { dataset: Dataset::Feed, ..hour.unit() };
            match live
                .iter()
                .find(|it| it.unit() == unit && it.days.values().all(|it| it.stamp == stamp))
            {
                Some(node) if hours.is_empty() && !self.policy.has_damage_in(node) => {
                    earlier.push(node.clone());
                }
                _ => hours.push(self.schedule(
                    unit,
                    Method::Filter,
                    [hour.clone()].into(),
                    Some(stamp),
                )),
            }
        }
        let all = [&earlier[..], &hours].concat();
        if !hours.is_empty() {
            self.plan.tasks.push(Task::Filter {
                hours,
                earlier,
                ledger: ledger.packs.into(),
                history,
            });
        }
        all
    }

    /// Merges a feed's days just where its ledger's are merged.
    fn fold_feed(
        &mut self,
        dataset: Dataset,
        mut packs: Vec<Node>,
        ledger: &Ledger<'_>,
    ) -> Vec<Node> {
        for tier in [Tier::Week, Tier::Month, Tier::Year] {
            packs.sort_by_key(|node| node.span.start());
            for span in units(tier, &packs) {
                let inputs =
                    Vec::from_iter(packs.iter().filter(|it| it.span.overlaps(span)).cloned());
                let is_due = ledger.folded(tier, span).is_some()
                    && !(tier == Tier::Week && crosses_month(span));
                if is_due && ledger.is_told_by(span, &inputs) {
                    packs.retain(|node| !node.span.overlaps(span));
                    packs.push(self.merge(Unit { dataset, tier, span }, inputs));
                }
            }
        }
        packs
    }
}

fn month_of(batch: &[Node]) -> Option<Span> {
    Tier::Month.unit(batch.first()?.span.start())
}
