//! What the daily join costs, and a page of its rows.

use anyhow::{Context, Result, ensure};
use dpk::{Dataset, Day, Name};
use dpk_reader::blocking::Corpus;
use dpk_reader::{Order, Paging};
use dpk_writer::{Compaction, MemoryStore};

use crate::counting::Counting;
use crate::measure::{call, race, table};
use crate::{Args, subjects};

const DAY_ROWS: usize = 500_000;
const PAGE_ROWS: usize = 1000;

pub fn run(args: &Args) -> Result<()> {
    let names = subjects::names(&args.list)?;
    page(&names)?;
    let rows = [1, 10].into_iter().map(|copies| joins(args.rounds, &names, copies));
    let rows = rows.collect::<Result<Vec<_>>>()?.concat();
    table(["Names in the ledger", "Names in the day", "Time", "Of the ledger read"], rows);
    Ok(())
}

/// A corpus whose first day has `names`.
fn first_day(names: impl Iterator<Item = String>) -> Result<(MemoryStore, Day)> {
    // A Tuesday, so that no week is ever due.
    let store = MemoryStore::default();
    let day = "2026-10-06".parse()?;
    subjects::ingest(&store, day, names)?;
    Compaction::new().now(day.start()).dumps(false).run(&store)?;
    Ok((store, day))
}

fn page(names: &[Name]) -> Result<()> {
    let (store, _) = first_day(names.iter().step_by(6).take(DAY_ROWS).map(Name::to_string))?;
    let entry = Corpus::open(&store)?.snapshot().root().entries(Dataset::NewName)[0].clone();
    let store = Counting::new(&store, entry.time_copy().context("no time copy")?.parts()[0]);
    for &order in Order::ALL {
        let query = Corpus::open(&store)?.new_names().order(order);
        ensure!(query.page(Paging::limit(PAGE_ROWS).block_budget(2))?.data.len() == PAGE_ROWS);
        let share = store.take_share() * 100.0;
        println!(
            "\nA page of {PAGE_ROWS} of {} rows, {order}, took two blocks at most: {share:.1}% of the pack.",
            entry.count()
        );
    }
    Ok(())
}

/// Times the whole compaction of one more day, half of whose names are new.
fn joins(rounds: u8, names: &[Name], copies: usize) -> Result<Vec<[String; 4]>> {
    let (store, first) = first_day(subjects::multiplied(names, copies))?;
    let ledger = Corpus::open(&store)?;
    let entry = &ledger.snapshot().root().entries(Dataset::Names)[0];
    let counted = Counting::new(&store, entry.layers().parts()[0]);
    let day = first.saturating_add(1);
    let mut random = fastrand::Rng::with_seed(1);

    let measure = |count: usize| {
        let mut share = 0.0;
        let mut join = || {
            dpk_writer::roll_back(&store, ledger.digest(), day.start())?;
            let mut name = |number: usize| {
                let name = &names[random.usize(..names.len())];
                let ending = subjects::ENDINGS[random.usize(..copies)];
                format!("{}{name}{ending}", ["", "fresh."][number % 2])
            };
            subjects::ingest(&store, day, (0..count).map(&mut name))?;
            let cost = call(4, || {
                Ok(Compaction::new().now(day.start()).dumps(false).run(&counted)?.built.len())
            });
            share = counted.take_share() * 100.0;
            cost
        };
        let [runs] = race(rounds, [&mut join])?;
        Ok([
            entry.count().to_string(),
            count.to_string(),
            runs.spread(1e3, "ms"),
            format!("{share:.0}%"),
        ])
    };
    [100, 70_000].into_iter().map(measure).collect()
}
