//! Which packs of `names` and `domains` are merged into which.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use dpk::source::{Source, SourceId};
use dpk::store::Store;
use dpk::{Dataset, Precision, Result, Span, Tier, Timestamp};

use super::{Node, Planner, Reason, Unit};

/// What a dataset covers.
struct Extent {
    /// From the start of its first day to the end of its last.
    days: Span,
    /// Where each source's data ends. A root rounds that up to the end of a tier pack.
    through: BTreeMap<SourceId, Timestamp>,
}

impl Extent {
    fn of(packs: &[Node]) -> Option<Self> {
        let mut through = BTreeMap::new();
        for node in packs {
            for (day, note) in &node.days {
                let end = day.span().end().min(node.span.end());
                for source in &note.sources {
                    let last = through.entry(source.clone()).or_insert(end);
                    *last = end.max(*last);
                }
            }
        }
        let days = || packs.iter().flat_map(|node| node.days.keys());
        Some(Self { days: Span::new(days().min()?.start(), days().max()?.span().end())?, through })
    }
}

impl<S: Store> Planner<'_, S> {
    /// Plans the merges of `packs`, and gives what will be live after them.
    pub(super) async fn fold(
        &mut self,
        dataset: Dataset,
        mut packs: Vec<Node>,
    ) -> Result<Vec<Node>> {
        let Some(extent) = Extent::of(&packs) else { return Ok(Vec::new()) };
        let segments = packs.iter().filter(|node| node.tier == Tier::Segment && !node.is_bridge());
        let segments = Vec::from_iter(segments.cloned());
        let is_outdated = |node: &Node| {
            let is_late = |it: &Node| node.span.covers(it.span) && belongs_in(node.tier, it);
            node.tier != Tier::Segment
                && (!extent.days.covers(node.span) || segments.iter().any(is_late))
                || self.policy.has_damage_in(node)
        };
        self.tree.unfold(&mut packs, is_outdated).await?;
        let held = self.too_late(segments, &packs).await?;

        for tier in [Tier::Hour, Tier::Day, Tier::Week, Tier::Month, Tier::Year] {
            for span in units(tier, &packs) {
                let unit = Unit { dataset, tier, span };
                let is_input = |node: &Node| span.covers(node.span) && belongs_in(tier, node);
                let inputs = Vec::from_iter(packs.iter().filter(|node| is_input(node)).cloned());
                let mut others = packs.iter().filter(|node| !is_input(node));
                let is_straddled =
                    others.any(|it| it.tier != Tier::Segment && it.span.overlaps(span));
                let is_stuck = is_straddled || held.iter().any(|it| it.span.overlaps(span));
                match self
                    .verdict(unit, &inputs, &extent)
                    .or(is_stuck.then_some(Reason::InputsGone))
                {
                    Some(reason) => self.wait(unit, reason),
                    None => {
                        packs.retain(|node| !is_input(node));
                        packs.push(self.merge(unit, inputs));
                    }
                }
            }
            packs.sort_by_key(|node| node.span.start());
        }
        Ok(packs)
    }

    /// Those of `segments` that outdate weeks of the feed which cannot be joined again. They stay
    /// segments, by which readers know that the feed lacks them.
    async fn too_late(&mut self, mut segments: Vec<Node>, packs: &[Node]) -> Result<Vec<Node>> {
        let first = segments.iter().map(|node| node.span.start()).min();
        let is_later =
            |it: &Node| it.tier > Tier::Day && first.is_some_and(|at| at < it.span.end());
        let mut later = Vec::from_iter(packs.iter().filter(|it| is_later(it)).cloned());
        self.tree.unfold(&mut later, is_later).await?;
        let end = later.iter().filter(|it| is_later(it)).map(|node| node.span.end()).max();
        segments.retain(|node| Some(node.span.start()) < end);
        Ok(segments)
    }

    /// Why `unit` must wait, unless it is ready.
    fn verdict(&self, unit: Unit, inputs: &[Node], extent: &Extent) -> Option<Reason> {
        let Unit { tier, span, .. } = unit;
        let is_open = span.end() > self.policy.now;
        let gave_input = |source: &Source| inputs.iter().any(|it| it.sources.contains(source.id()));
        let sources = Vec::from_iter(self.snapshot.registry().iter().filter(|it| !it.is_sample()));
        let behind = sources.into_iter().filter_map(|source| {
            let through =
                extent.through.get(source.id()).filter(|&&through| through < span.end())?;
            Some((source, source.due_after(*through).filter(|&due| self.policy.now <= due)))
        });
        let mut on_time = behind.clone().filter_map(|(source, due)| Some((source, due?)));
        let publisher = |(source, due): (&Source, _)| Reason::Publisher(source.id().clone(), due);

        match tier {
            // It could not be unfolded, and takes what came late as it is.
            _ if inputs.iter().any(|node| node.tier == tier) => None,
            Tier::Hour if is_open => Some(Reason::Open),
            Tier::Hour => on_time.find(|(source, _)| gave_input(source)).map(publisher),
            Tier::Day if is_open => {
                let streams = behind.filter(|(source, _)| source.precision() == Precision::Second);
                let mut writing =
                    streams.filter(|(source, due)| due.is_some() || gave_input(source));
                writing.next().map(|(source, _)| Reason::Stream(source.id().clone()))
            }
            // To hold a day back that has been in the feed would take it out.
            Tier::Day if self.was_joined(unit) => None,
            Tier::Day => on_time.max_by_key(|&(_, due)| due).map(publisher),
            Tier::Week if crosses_month(span) => Some(Reason::CrossesMonth),
            _ if span.start() < extent.days.start() => Some(Reason::BeforeCorpus),
            _ if is_open => Some(Reason::Open),
            _ if inputs.iter().any(|it| it.tier < Tier::Day && !it.is_bridge()) => {
                Some(Reason::Days)
            }
            _ if span.end() > extent.days.end() => Some(Reason::LaterData),
            _ => None,
        }
    }

    fn was_joined(&self, day: Unit) -> bool {
        let packs = self.snapshot.root().all_entries();
        let mut rows = packs.filter(|(feed, _)| feed.ledger() == Some(day.dataset));
        rows.any(|(_, entry)| entry.tier() >= Tier::Day && entry.span().covers(day.span))
    }
}

/// Whether a pack of `tier` over the time of `node` would take it in.
fn belongs_in(tier: Tier, node: &Node) -> bool {
    // The join must be able to leave a quarantined segment out.
    node.tier <= tier && (tier != Tier::Hour || node.quarantined.is_empty())
}

pub(super) fn crosses_month(week: Span) -> bool {
    Tier::Month.unit(week.start()).is_none_or(|month| !month.covers(week))
}

/// The units of `tier`, in order, that have data in packs of lower tiers and lie in none of a higher.
pub(super) fn units(tier: Tier, packs: &[Node]) -> Vec<Span> {
    let lower =
        packs.iter().filter(|node| node.tier < tier && !node.is_bridge() && belongs_in(tier, node));
    let units =
        lower.filter_map(|node| tier.unit(node.span.start()).filter(|unit| unit.covers(node.span)));
    let starts = BTreeSet::from_iter(units.map(Span::start));
    let higher = Vec::from_iter(packs.iter().filter(|node| node.tier > tier));
    let units = starts.into_iter().filter_map(|start| tier.unit(start));
    units.filter(|&unit| !higher.iter().any(|node| node.span.covers(unit))).collect()
}
