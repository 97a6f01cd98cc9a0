//! The names of one day: all of them, and each source's.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use dpk::dump::DumpKind;
use dpk::record::{KeyFlags, Row};
use dpk::store::Store;
use dpk::{Dataset, Day, KeyRange, Result, Tier};
use dpk_reader::blocking::wait;
use dpk_reader::pack::{Pack, StoredPack};
use dpk_reader::{Cache, Corpus, Options};

use super::File;
use super::gzip::GzipLines;
use crate::portable::plan::{Node, Tree};
use crate::{Sorter, Workspace};

/// None if the day is within a larger pack that cannot be unfolded, and none by source if it is in a pack of
/// several.
pub(super) fn of_day<S: Store>(
    corpus: &Corpus<&S>,
    tree: &mut Tree<'_, S>,
    (packs, day): (&[Node], Day),
    workspace: &Workspace,
) -> Result<Vec<File>> {
    // A merged record does not say which source saw the wildcard.
    let holds_it = |node: &Node| node.days.contains_key(&day);
    let mut packs = Vec::from_iter(packs.iter().filter(|it| holds_it(it)).cloned());
    wait(
        tree.unfold(&mut packs, |it| holds_it(it) && (it.tier > Tier::Day || it.sources.len() > 1)),
    )?;
    packs.retain(holds_it);
    if packs.iter().any(|node| node.tier > Tier::Day) {
        return Ok(Vec::new());
    }

    let mut lines = Sorter::new(Dataset::Names, workspace);
    for entry in packs.iter().filter_map(Node::entry) {
        let pack = wait(Pack::open(
            StoredPack::of_entry(corpus.store(), entry),
            Options::new().cache(Cache::new(0)),
        ))?;
        let mut line = Vec::new();
        wait(pack.scan(KeyRange::all()).try_for_each(|row| add_lines(row, &mut line, &mut lines)))?;
    }

    let ids = BTreeSet::from_iter(packs.iter().flat_map(|node| &node.days[&day].sources));
    let mut by_source = Vec::new();
    let are_apart = packs.iter().all(|node| node.sources.len() == 1);
    for &id in ids.iter().filter(|_| ids.len() > 1 && are_apart) {
        let bit = corpus.snapshot().registry().get(id.as_str()).and_then(|source| source.bit());
        by_source.push((id, bit, GzipLines::new(workspace)?));
    }
    let mut all = GzipLines::new(workspace)?;
    lines.try_for_each(|row| {
        let own = by_source
            .iter_mut()
            .filter(|(_, bit, _)| bit.is_some_and(|it| row.sources().contains(it)));
        own.map(|(.., file)| file).chain([&mut all]).try_for_each(|file| file.push(row.key()))
    })?;

    let all = all.finish(DumpKind::Names, None)?;
    let only = ids.first().filter(|_| ids.len() == 1).map(|&id| {
        Ok(File {
            kind: DumpKind::NamesBySource,
            source: Some(id.clone()),
            content: all.content.clone(),
            ..all
        })
    });
    let each = by_source
        .into_iter()
        .map(|(id, _, file)| file.finish(DumpKind::NamesBySource, Some(id.clone())));
    each.chain(only).chain([Ok(all)]).collect()
}

/// Adds rows whose keys are the lines: `name`, `*.name`, or both.
#[inline]
fn add_lines(row: Row<'_>, line: &mut Vec<u8>, lines: &mut Sorter) -> Result<()> {
    line.clear();
    line.push(b'*');
    for label in row.key().rsplit(|&byte| byte == b'.') {
        line.push(b'.');
        line.extend_from_slice(label);
    }
    let forms = [(KeyFlags::EXACT, &line[2..]), (KeyFlags::WILDCARD, &line[..])];
    let mut seen = forms.into_iter().filter(|(flag, _)| row.flags().contains(*flag));
    seen.try_for_each(|(flag, text)| lines.push(row.with_key(text, flag)?))
}
