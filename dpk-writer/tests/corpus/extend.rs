//! Adding many synthetic names to a batch at once.

use dpk_fixtures::corpus::{assert_fails, at, builder, day, names_under, open, ten_minutes};
use dpk_writer::{ErrorKind, MemoryStore, Observation, Result};

#[test]
fn a_day_takes_the_good_names_and_counts_every_refusal() -> Result<()> {
    let store = MemoryStore::default();
    let mut ingest = builder("local").start(&store)?;
    let mut batch = ingest.day(day(1))?;
    let junk = (0..150).map(|number| format!("not a name {number}"));
    let names = ["a.com".to_owned()].into_iter().chain(junk).chain(["B.com".to_owned()]);

    let outcome = batch.extend(names)?;
    assert_eq!((outcome.added(), outcome.refused()), (2, 150));
    assert_eq!(outcome.first_refusals().len(), 100);
    let (name, refusal) = &outcome.first_refusals()[99];
    assert_eq!(name, "not a name 99");
    assert_eq!(batch.add(name)?, Err(*refusal));

    ingest.commit()?;
    assert_eq!(names_under(&open(&store)?, "com")?, ["a.com", "b.com"]);
    Ok(())
}

#[test]
fn a_window_keeps_the_names_before_an_error() -> Result<()> {
    let store = MemoryStore::default();
    let mut ingest = builder("oi-cs").start(&store)?;
    let mut batch = ingest.window(ten_minutes(at(1, 0)))?;
    let inside = Observation::at(at(1, 5));
    let outside = Observation::at(at(1, 600));

    let outcome = batch.extend([("a.com", inside), ("co.uk", inside)])?;
    assert_eq!((outcome.added(), outcome.first_refusals()[0].0), (1, "co.uk"));
    let outcome = batch.extend([("b.com", inside), ("c.com", outside), ("d.com", inside)]);
    assert_fails(outcome, ErrorKind::InvalidArgument, "is outside");

    ingest.commit()?;
    assert_eq!(names_under(&open(&store)?, "com")?, ["a.com", "b.com"]);
    Ok(())
}
