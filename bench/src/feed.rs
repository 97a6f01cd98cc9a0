//! Measures what the daily join costs, and how much of a pack one page of its rows reads.

use anyhow::{Context, Result, ensure};
use dpk::{Dataset, Day, Name};
use dpk_reader::blocking::Corpus;
use dpk_reader::{Order, Paging};
use dpk_writer::{Compaction, MemoryStore};

use crate::args::Args;
use crate::counting::CountingStore;
use crate::measure::{MILLISECONDS, race, time_call};
use crate::subjects::{self, ENDINGS};
use crate::table::print_table;

/// This is a Tuesday, so that no week is ever due.
const FIRST_DAY: &str = "2026-10-06";
const DAY_ROWS: usize = 500_000;
const PAGE_ROWS: usize = 1000;
/// A day's compaction builds a pack of each of the two ledgers and of their two feeds.
const PACKS_A_DAY: usize = 4;

pub fn run(args: &Args) -> Result<()> {
    let names = subjects::names(&args.list)?;
    measure_page(&names)?;
    let mut rows = Vec::new();
    for copies in [1, 10] {
        rows.extend(measure_joins(args.rounds, &names, copies)?);
    }
    print_table(["Names in the ledger", "Names in the day", "Time", "Of the ledger read"], rows);
    Ok(())
}

/// Makes a compacted corpus whose only day has `names`.
fn corpus_of_first_day(names: impl Iterator<Item = String>) -> Result<MemoryStore> {
    let store = MemoryStore::default();
    let day: Day = FIRST_DAY.parse()?;
    subjects::ingest(&store, day, names)?;
    Compaction::new().now(day.start()).dumps(false).run(&store)?;
    Ok(store)
}

fn measure_page(names: &[Name]) -> Result<()> {
    let store = corpus_of_first_day(names.iter().step_by(6).take(DAY_ROWS).map(Name::to_string))?;
    let entry = Corpus::open(&store)?.snapshot().root().entries(Dataset::NewName)[0].clone();
    let time_copy = entry.time_copy().context("no time copy")?;
    let counting = CountingStore::new(&store, time_copy.parts()[0]);

    for &order in Order::ALL {
        let query = Corpus::open(&counting)?.new_names().order(order);
        let page = query.page(Paging::limit(PAGE_ROWS).block_budget(2))?;
        ensure!(page.data.len() == PAGE_ROWS);
        let percent = counting.take_percent_read();
        println!(
            "\nA page of {PAGE_ROWS} of {} rows, {order}, took two blocks at most: {percent:.1}% of the pack.",
            entry.count()
        );
    }
    Ok(())
}

/// Times the whole compaction of a second day, after a first with so many `copies` of `names`. Returns a
/// row of the table for each size of that second day.
fn measure_joins(rounds: u8, names: &[Name], copies: usize) -> Result<Vec<[String; 4]>> {
    let store = corpus_of_first_day(subjects::multiplied(names, copies))?;
    let after_first_day = Corpus::open(&store)?;
    let ledger = &after_first_day.snapshot().root().entries(Dataset::Names)[0];
    let counting = CountingStore::new(&store, ledger.layers().parts()[0]);
    let second_day = FIRST_DAY.parse::<Day>()?.saturating_add(1);
    let compaction = Compaction::new().now(second_day.start()).dumps(false);

    // Every second name is new.
    let mut random = fastrand::Rng::with_seed(1);
    let mut random_name = |number: usize| {
        let name = &names[random.usize(..names.len())];
        let ending = ENDINGS[random.usize(..copies)];
        let prefix = if number.is_multiple_of(2) { "" } else { "fresh." };
        format!("{prefix}{name}{ending}")
    };

    let mut rows = Vec::new();
    for day_size in [100, 70_000] {
        let mut percent_read = 0.0;
        let mut compact_second_day = || {
            dpk_writer::roll_back(&store, after_first_day.digest(), second_day.start())?;
            subjects::ingest(&store, second_day, (0..day_size).map(&mut random_name))?;
            let cost = time_call(PACKS_A_DAY, || Ok(compaction.run(&counting)?.built.len()))?;
            percent_read = counting.take_percent_read();
            Ok(cost)
        };
        let [runs] = race(rounds, [&mut compact_second_day])?;
        rows.push([
            ledger.count().to_string(),
            day_size.to_string(),
            runs.spread(MILLISECONDS),
            format!("{percent_read:.0}%"),
        ]);
    }
    Ok(rows)
}
