//! Synthetic roots. Their digests are hashes of labels, and name no real blob.

use dpk::root::{Builder, Entry, Gaps, Root, Snapshot};
use dpk::source::Registry;
use dpk::{Dataset, Digest, Sha256, Span, Tag, Tier, Timestamp};
use serde_json::{Value, json};

pub(crate) const CREATED: &str = "2026-03-06T02:00:00Z";

pub(crate) fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

pub(crate) fn digest(label: &str) -> Digest {
    Digest::of(label.as_bytes())
}

pub(crate) fn psl() -> Sha256 {
    Sha256::of(b"a synthetic suffix list")
}

pub(crate) fn to_value(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

fn march(day: i8) -> Span {
    dpk::Day::new(2026, 3, day).unwrap().span()
}

/// A pack, as the JSON of its entry.
#[derive(Clone)]
pub(crate) struct Pack {
    pub(crate) dataset: Dataset,
    pub(crate) json: Value,
}

impl Pack {
    fn new(dataset: Dataset, tag: &Tag, tier: Tier, span: Span, sources: &[&str]) -> Self {
        let blob = |name, size| json!({"digest": digest(&format!("{tag} {name}")), "size": size});
        let package = match (tier, dataset) {
            (Tier::Segment, _) => "obs",
            (_, Dataset::Names | Dataset::Domains) => "names",
            (_, Dataset::Rev | Dataset::RevPairs | Dataset::CnamePairs) => "rev",
            _ => "feed",
        };
        let mut entry = json!({
            "repo": format!("pkgforge-dev/domains.pkgforge.dev/{package}"),
            "tag": tag, "tier": tier, "span": span, "manifest": digest(tag.as_str()),
            "pack": {"sha256": digest(&format!("{tag} blocks")).sha256(), "bytes": 1150},
            "idx": blob("idx", 150), "parts": [blob("part", 1000)],
            "count": 120, "key_min": "example.a", "key_max": "test.z",
            "sources": sources, "psl": psl(),
        });
        if package == "feed" && tier >= Tier::Day {
            entry["time"] =
                json!({"idx": blob("time.idx", 160), "parts": [blob("time.part", 990)]});
        }
        Self { dataset, json: entry }
    }

    /// Returns a source's segment of one day in March 2026.
    pub(crate) fn segment(dataset: Dataset, source: &str, day: i8) -> Self {
        let span = march(day);
        let file = Sha256::of(format!("{source} {day}").as_bytes());
        let tag = Tag::file_segment(&source.parse().unwrap(), span.start().day(), file, dataset);
        Self::new(dataset, &tag, Tier::Segment, span, &[source])
    }

    /// Returns the tier pack of the unit that holds the start of a day in March 2026.
    pub(crate) fn tier(dataset: Dataset, tier: Tier, day: i8, sources: &[&str]) -> Self {
        let span = tier.unit(march(day).start()).unwrap();
        Self::new(dataset, &Tag::tier(dataset, tier, span.start()).unwrap(), tier, span, sources)
    }

    pub(crate) fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.json[field] = value.into();
        self
    }

    pub(crate) fn manifest(&self) -> Digest {
        self.json["manifest"].as_str().unwrap().parse().unwrap()
    }

    fn entry(&self) -> (Dataset, Entry) {
        (self.dataset, Entry::parse(self.json.to_string().as_bytes(), self.dataset).unwrap())
    }
}

pub(crate) fn root_of(packs: &[Pack]) -> Builder {
    Root::builder(time(CREATED), psl()).entries(packs.iter().map(Pack::entry))
}

pub(crate) fn gaps(source: &str, days: &[i8]) -> Gaps {
    let days = days.iter().map(|&day| march(day).start().day());
    [(source.parse().unwrap(), days.collect())].into()
}

/// Returns the root that most cases edit. `names` lacks the 3rd and the 4th, which `alpha` excuses,
/// and on the 5th has a segment beside an hour pack.
pub(crate) fn base() -> Root {
    let packs = [
        Pack::tier(Dataset::Names, Tier::Day, 2, &["alpha", "beta"]),
        Pack::tier(Dataset::Names, Tier::Hour, 5, &["beta"]),
        Pack::segment(Dataset::Names, "alpha", 5).with("quarantine", true),
        Pack::tier(Dataset::Feed, Tier::Day, 2, &["beta"]),
    ];
    root_of(&packs)
        .after(6, digest("root 6"))
        .gaps(gaps("alpha", &[3, 4]))
        .withdrawn([(digest("a withdrawn pack"), time("2026-03-01T12:00:00Z"))])
        .build()
        .unwrap()
}

/// Returns a snapshot of `root`, with `alpha` and `beta` registered as day lists.
pub(crate) fn snapshot(root: Root) -> Snapshot {
    let mut registry = Registry::default();
    for id in ["alpha", "beta"] {
        registry.register(&id.parse().unwrap()).unwrap();
    }
    Snapshot::new(root, registry, None).unwrap()
}

/// Sets the value at a JSON pointer, whose last step may be new. `None` removes it.
pub(crate) fn edit(document: &mut Value, pointer: &str, value: Option<Value>) {
    let (parent, last) = pointer.rsplit_once('/').unwrap();
    match (document.pointer_mut(parent).expect(pointer), value) {
        (Value::Object(fields), Some(value)) => drop(fields.insert(last.into(), value)),
        (Value::Object(fields), None) => drop(fields.remove(last).expect(pointer)),
        (Value::Array(items), Some(value)) => items[last.parse::<usize>().unwrap()] = value,
        (Value::Array(items), None) => drop(items.remove(last.parse().unwrap())),
        _ => panic!("cannot edit {pointer}"),
    }
}

/// Returns one line of JSON with sorted keys, whichever features `serde_json` is built with.
pub(crate) fn line(mut document: Value) -> Vec<u8> {
    document.sort_all_objects();
    format!("{document}\n").into_bytes()
}
