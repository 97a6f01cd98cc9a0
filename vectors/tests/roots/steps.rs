//! Steps from a live root to the next, each described in JSON and then run from that description.

use dpk::Dataset::{Domains, Names};
use dpk::RootFault::{self, LiveSet, Replace, Sources, Stale, Time, Withdrawn};
use dpk::Tier::Day;
use dpk::root::{Entry, Mode, Snapshot};
use dpk::{Digest, Result};
use dpk_writer::NextRoot;
use serde_json::{Value, from_value, json};

use crate::synthetic::{CREATED, Pack, digest, gaps, root_of, snapshot, time, to_value};

const LATER: &str = "2026-03-06T03:00:00Z";

pub(crate) struct Case {
    pub(crate) name: &'static str,
    pub(crate) step: Value,
    /// Whether there is a next root, or why the step is refused.
    pub(crate) outcome: Result<bool, RootFault>,
}

fn describe(snapshot: &Snapshot) -> Value {
    let [root, sources, coverage] = snapshot.layers().each_ref().map(|layer| to_value(layer));
    let manifest = snapshot.manifest().digest();
    json!({"manifest": manifest, "root": root, "sources": sources, "coverage": coverage})
}

fn read(described: &Value) -> (Snapshot, Digest) {
    let layers = ["root", "sources", "coverage"].map(|layer| described[layer].to_string());
    let manifest = from_value(described["manifest"].clone()).unwrap();
    (Snapshot::parse(layers, Mode::Writer).unwrap(), manifest)
}

pub(crate) fn run(step: &Value) -> Result<Option<Snapshot>> {
    let (live, manifest) = read(&step["live"]);
    let created = from_value(step["created"].clone()).unwrap();
    if let Some(history) = step["rollback"].as_array() {
        let mut rollback = NextRoot::rollback(&live, manifest);
        for (earlier, manifest) in history.iter().map(read) {
            rollback = rollback.step_back(earlier, manifest)?;
        }
        return rollback.build(created);
    }
    let mut next = NextRoot::after(&live, manifest);
    for change in step["changes"].as_array().unwrap() {
        let dataset = from_value(change["dataset"].clone()).unwrap();
        let entry = Entry::parse(change["entry"].to_string().as_bytes(), dataset)?;
        next = match from_value::<Option<Vec<Digest>>>(change["replaces"].clone()).unwrap() {
            Some(manifests) => next.replace(dataset, &manifests, entry),
            None => next.add(dataset, entry),
        };
    }
    next.build(created)
}

pub(crate) fn cases() -> Vec<Case> {
    let [alpha_2, beta_2, alpha_4, taken_out] =
        [("alpha", 2), ("beta", 2), ("alpha", 4), ("beta", 4)]
            .map(|(id, day)| Pack::segment(Names, id, day));
    let first = snapshot(root_of(std::slice::from_ref(&alpha_2)).build().unwrap());
    let live = root_of(&[alpha_2.clone(), beta_2.clone(), alpha_4.clone()])
        .after(1, first.manifest().digest())
        .gaps(gaps("alpha", &[3]))
        .withdrawn([(taken_out.manifest(), time(CREATED))]);
    let live = describe(&snapshot(live.build().unwrap()));

    let add = |pack: &Pack| json!({"dataset": pack.dataset, "entry": pack.json});
    let replace = |old: &[Digest], pack: &Pack| json!({"dataset": pack.dataset, "entry": pack.json, "replaces": old});
    let step = |change: Value| json!({"live": live, "created": LATER, "changes": [change]});
    let rollback = |history: Value| json!({"live": live, "created": LATER, "rollback": history});
    let day = |dataset, sources| Pack::tier(dataset, Day, 2, sources);
    let a = alpha_2.manifest();
    let b = beta_2.manifest();
    let both = &["alpha", "beta"][..];
    let fills_the_gap = add(&Pack::segment(Names, "alpha", 3));

    #[rustfmt::skip]
    let cases = [
        ("fill-a-gap", step(fills_the_gap.clone()), Ok(true)),
        ("tier-pack-keeps-the-gap", step(add(&Pack::tier(Names, Day, 3, &["alpha"]))), Ok(true)),
        ("skip-days", step(add(&Pack::segment(Names, "alpha", 7))), Ok(true)),
        ("compact", step(replace(&[a, b], &day(Names, both))), Ok(true)),
        ("roll-back", rollback(json!([describe(&first)])), Ok(true)),
        ("already-live", step(add(&alpha_4)), Ok(false)),
        ("replace-nothing", step(replace(&[], &day(Names, both))), Err(Replace)),
        ("replace-twice", step(replace(&[a, b, a], &day(Names, both))), Err(Replace)),
        ("replace-not-live", step(replace(&[digest("gone")], &day(Names, both))), Err(Replace)),
        ("replace-another-dataset", step(replace(&[a, b], &day(Domains, both))), Err(Replace)),
        ("replace-short-span", step(replace(&[a, b, alpha_4.manifest()], &day(Names, both))), Err(Replace)),
        ("replace-lost-source", step(replace(&[a, b], &day(Names, &["alpha"]))), Err(Replace)),
        ("live-set-leftover", step(replace(&[a], &day(Names, both))), Err(LiveSet)),
        ("live-set-unbridged-hole", step(add(&Pack::segment(Names, "beta", 7))), Err(LiveSet)),
        ("withdrawn-added", step(add(&taken_out)), Err(Withdrawn)),
        ("sources-unregistered", step(add(&Pack::segment(Names, "gamma", 2))), Err(Sources)),
        ("time-same-second", json!({"live": live, "created": CREATED, "changes": [fills_the_gap]}), Err(Time)),
        ("stale-rollback-to-itself", rollback(json!([live])), Err(Stale)),
        ("stale-rollback-off-the-chain", rollback(json!([describe(&snapshot(root_of(&[]).build().unwrap()))])), Err(Stale)),
    ];
    cases.into_iter().map(|(name, step, outcome)| Case { name, step, outcome }).collect()
}
