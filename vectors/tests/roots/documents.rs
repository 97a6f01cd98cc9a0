//! Single `root.json` documents: valid ones, and one that breaks each rule.

use dpk::Dataset::{CnamePairs, Domains, Feed, Names, NewName, Rev, RevPairs};
use dpk::RootFault::{self, Derived, Format, LiveSet, Psl, Schema, Withdrawn};
use dpk::Tier::{Day, Hour, Month, Week, Year};
use dpk::root::Root;
use serde_json::{Value, json};

use crate::synthetic::{Pack, base, digest, edit, gaps, line, root_of, to_value};

pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
    pub(crate) reader: Option<RootFault>,
    pub(crate) writer: Option<RootFault>,
    /// Part of our message, which shows that the case fails for the reason meant.
    pub(crate) says: &'static str,
}

/// Returns roots as a writer writes them, byte for byte.
pub(crate) fn canonical() -> Vec<(&'static str, Root)> {
    let empty = Pack::segment(Domains, "alpha", 2).with("count", 0);
    let tiers = [
        Pack::tier(Names, Year, 1, &["alpha"]).with("tag", "names-y-2026-r2"),
        Pack::tier(Rev, Month, 1, &["beta"]).with("key_min", "0A 00").with("key_max", "é"),
        Pack::tier(Domains, Week, 2, &["alpha"]),
        Pack::tier(NewName, Day, 2, &["alpha"]),
        Pack::tier(Feed, Hour, 2, &["beta"]),
    ];
    let bridged = [("alpha", 2), ("dpk-bridge", 2), ("beta", 5), ("dpk-bridge", 5)];
    let bridged = bridged.map(|(source, day)| Pack::segment(Names, source, day));
    let roots = [
        ("no-packs", root_of(&[])),
        ("empty-pack", root_of(&[empty.with("key_min", ()).with("key_max", ())])),
        ("every-dataset-and-tier", root_of(&tiers)),
        ("pairs-with-a-month-left-out", pairs()),
        ("bridged-hole", root_of(&bridged).gaps(gaps("dpk-bridge", &[3, 4]))),
    ];
    let roots = roots.into_iter().map(|(name, root)| (name, root.build().unwrap()));
    roots.chain([("base", base())]).collect()
}

/// Returns a root with March and May of `rev-pairs`, and March of `cname-pairs`.
fn pairs() -> dpk::root::Builder {
    let march = |dataset, min: &str, max: &str| {
        Pack::tier(dataset, Month, 1, &["beta"]).with("key_min", min).with("key_max", max)
    };
    let ipv4 = "04c00002016578616d706c652e61";
    let ipv6 = "0620010db8000000000000000000000001746573742e7a";
    let may = (march(RevPairs, ipv4, ipv4).with("tag", "rev-pairs-m-202605"))
        .with("span", json!({"start": "2026-05-01T00:00:00Z", "end": "2026-06-01T00:00:00Z"}))
        .with("manifest", json!(digest("may")));
    let alias = "6578616d706c652e6100746573742e7a";
    root_of(&[march(RevPairs, ipv4, ipv6), may, march(CnamePairs, alias, alias)])
}

#[rustfmt::skip]
fn of_pairs(cases: &mut Cases) {
    let mut refused = |name, field: &str, value: Value, says| {
        let mut root = to_value(&pairs().build().unwrap().to_bytes());
        edit(&mut root, &format!("/datasets/rev-pairs/0/{field}"), Some(value));
        cases.raw(RootFault::Pack, name, line(root), says);
    };
    refused("pair-bound-not-hex", "key_min", json!("example.a"), "lower-case hex");
    refused("pair-bound-upper-case", "key_min", json!("04C00002016578616D706C652E61"), "lower-case hex");
    refused("pair-bound-without-a-name", "key_min", json!("04c0000201"), "not a key of rev-pairs");
    refused("pair-bound-of-no-family", "key_min", json!("05c00002016578616d706c652e61"), "not a key of rev-pairs");
    refused("pair-tier-not-a-month", "tier", json!("y"), "only months");
}

type Edit = (&'static str, Option<Value>);

/// The pointer's first step may be `day`, `hour`, `seg` or `feed`, for that entry of the base root.
macro_rules! set {
    ($pointer:literal, $($value:tt)+) => { ($pointer, Some(json!($($value)+))) };
}

fn remove(pointer: &'static str) -> Edit {
    (pointer, None)
}

fn edited(edits: &[Edit]) -> Vec<u8> {
    let mut root = to_value(&base().to_bytes());
    for (pointer, value) in edits {
        let (first, rest) = pointer.split_at(pointer.find('/').unwrap_or(pointer.len()));
        let start = match first {
            "day" => "datasets/names/0",
            "hour" => "datasets/names/1",
            "seg" => "datasets/names/2",
            "feed" => "datasets/feed/0",
            field => field,
        };
        edit(&mut root, &format!("/{start}{rest}"), value.clone());
    }
    line(root)
}

#[derive(Default)]
struct Cases(Vec<Case>);

impl Cases {
    fn raw(&mut self, fault: RootFault, name: &str, bytes: Vec<u8>, says: &'static str) {
        let name = format!("invalid/{fault}-{name}");
        let fault = Some(fault);
        self.0.push(Case { name, bytes, reader: fault, writer: fault, says });
    }

    fn refused(&mut self, fault: RootFault, name: &str, edits: &[Edit], says: &'static str) {
        self.raw(fault, name, edited(edits), says);
    }

    fn reader_only(&mut self, fault: RootFault, name: &str, edits: &[Edit], says: &'static str) {
        let name = format!("reader-only/{name}");
        let bytes = edited(edits);
        self.0.push(Case { name, bytes, reader: None, writer: Some(fault), says });
    }

    fn valid(&mut self, name: &str, bytes: Vec<u8>) {
        self.0.push(Case {
            name: format!("valid/{name}"),
            bytes,
            reader: None,
            writer: None,
            says: "",
        });
    }
}

pub(crate) fn cases() -> Vec<Case> {
    let mut cases = Cases::default();
    for (name, root) in canonical() {
        cases.valid(name, root.to_bytes().into());
    }
    for add in [tolerated, top_level, entries, live_set, derived, of_pairs] {
        add(&mut cases);
    }
    cases.0
}

#[rustfmt::skip]
fn tolerated(cases: &mut Cases) {
    cases.valid("other-key-order", edited(&[]));
    cases.valid("whole-number-with-a-point", edited(&[set!("root_seq", 7.0)]));
    cases.valid("unknown-inner-fields", edited(&[set!("day/span/x", 1), set!("day/pack/x", 1), set!("day/idx/x", 1)]));
    cases.valid("segment-with-any-tag", edited(&[set!("seg/tag", "_anything")]));
    cases.valid("gaps-of-an-absent-source", edited(&[set!("gaps/gamma", ["2031-01-01"])]));
    cases.valid("withdrawn-31-days-ago", edited(&[set!("withdrawn/0/at", "2026-02-03T02:00:00Z")]));

    cases.reader_only(Schema, "unknown-field", &[set!("later", {"a": [1]})], r#""later" is unknown"#);
    cases.reader_only(Schema, "unknown-entry-field", &[set!("day/later", 1)], "names[0] (names-d-20260302): the field");
    cases.reader_only(Schema, "unknown-time-field", &[set!("feed/time/later", 1)], "time: the field");
    cases.reader_only(Schema, "unknown-withdrawn-field", &[set!("withdrawn/0/later", 1)], "withdrawn: item 0");
    cases.reader_only(Schema, "time-copy-as-dataset", &[set!("datasets/feed-time", [{}])], r#""feed-time" is not"#);
    cases.reader_only(Schema, "unknown-dataset", &[
        set!("datasets/later", [{}]), set!("counts/later", "any"), set!("corpus_since/later", "2026-01-01T00:00:00Z"),
        set!("as_of", "2027-01-01T00:00:00Z"), set!("through/gamma", "2027-01-01T00:00:00Z"), set!("psl_live", []),
    ], r#""later" is not a known dataset"#);
    cases.reader_only(RootFault::Pack, "feed-without-time-copy", &[remove("feed/time")], "time: a feed");
}

#[rustfmt::skip]
fn top_level(cases: &mut Cases) {
    cases.refused(Format, "unknown", &[set!("format", "domains.root.v2"), remove("root_seq")], "domains.root.v2");
    cases.refused(Format, "missing", &[remove("format")], "format is missing");

    cases.raw(Schema, "not-json", b"{\"format\":\n".into(), "not JSON");
    cases.raw(Schema, "not-an-object", b"[]\n".into(), "not an object");
    let withdrawn = |label| json!({"manifest": digest(label), "at": "2026-03-01T00:00:00Z"});
    let mut unsorted = [withdrawn("a"), withdrawn("b")];
    unsorted.sort_by_key(|item| std::cmp::Reverse(item["manifest"].to_string()));
    let mut schema = |name, edit, says| cases.refused(Schema, name, &[edit], says);
    schema("missing-field", remove("withdrawn"), "withdrawn is missing");
    schema("seq-zero", set!("root_seq", 0), "root_seq");
    schema("seq-fraction", set!("root_seq", 7.5), "root_seq");
    schema("seq-text", set!("root_seq", "7"), "root_seq");
    schema("seq-too-large", set!("root_seq", 1_u64 << 53), "root_seq");
    schema("first-with-previous", set!("root_seq", 1), "previous");
    schema("later-without-previous", set!("previous", null), "previous");
    schema("previous-without-prefix", set!("previous", digest("x").sha256()), "previous");
    schema("time-with-offset", set!("created", "2026-03-06T02:00:00+00:00"), "created");
    schema("time-with-fraction", set!("as_of", "2026-03-06T00:00:00.000Z"), "as_of");
    schema("time-leap-second", set!("through/alpha", "2026-03-05T23:59:60Z"), "through");
    schema("time-is-a-day", set!("corpus_since/names", "2026-03-02"), "corpus_since");
    schema("psl-live-not-a-list", set!("psl_live", {}), "psl_live");
    schema("counts-not-an-object", set!("counts", []), "counts");
    schema("gaps-bad-source", set!("gaps/Alpha", ["2026-03-03"]), "source id");
    schema("gaps-empty", set!("gaps/beta", []), "gaps: beta");
    schema("gaps-unsorted", set!("gaps/alpha", ["2026-03-04", "2026-03-03"]), "out of order");
    schema("gaps-no-such-day", set!("gaps/beta", ["2026-02-30"]), "not a day");
    schema("empty-dataset", set!("datasets/domains", []), "domains");
    schema("withdrawn-unsorted", set!("withdrawn", unsorted), "withdrawn: item 1");
    schema("withdrawn-without-time", remove("withdrawn/0/at"), "at is missing");
    schema("withdrawn-in-the-future", set!("withdrawn/0/at", "2026-03-06T02:00:01Z"), "31 days");
    schema("withdrawn-too-old", set!("withdrawn/0/at", "2026-02-03T01:59:59Z"), "31 days");
    schema("entry-not-an-object", set!("hour", 1), "names[1]: ");
    schema("entry-missing-field", remove("hour/key_max"), "names[1] (names-h-2026030500): the field key_max");
    schema("time-copy-missing-field", remove("feed/time/parts"), "time: the field parts");
    schema("span-malformed", set!("seg/span/end", "2026-03-06t00:00:00z"), "span: end");

    cases.refused(Psl, "upper-case", &[set!("psl", "A".repeat(64))], "psl: ");
    cases.refused(Psl, "live-malformed", &[set!("psl_live", ["abc"])], "psl_live: item 0");
    cases.refused(Psl, "live-unsorted", &[set!("psl_live", ["b".repeat(64), "a".repeat(64)])], "psl_live: item 1");
}

#[rustfmt::skip]
fn entries(cases: &mut Cases) {
    let blob = |size| json!({"digest": digest("a blob"), "size": size});
    let mut pack = |name, edit, says| cases.refused(RootFault::Pack, name, &[edit], says);
    pack("repo-of-another-namespace", set!("seg/repo", "someone/else/obs"), "repo");
    pack("repo-of-another-package", set!("day/repo", "pkgforge-dev/domains.pkgforge.dev/obs"), "repo");
    pack("tag-malformed", set!("seg/tag", "Alpha"), "names[2]: tag");
    pack("tag-rebuild-of-a-segment", set!("seg/tag", "alpha-r2"), "tag");
    pack("tag-rebuild-one", set!("day/tag", "names-d-20260302-r1"), "tag");
    pack("tag-of-another-day", set!("day/tag", "names-d-20260303"), "must be names-d-20260302");
    pack("tag-of-another-dataset", set!("day/tag", "domains-d-20260302"), "must be names-d-20260302");
    pack("tier-unknown", set!("day/tier", "q"), "tier");
    pack("span-empty", set!("seg/span/end", "2026-03-05T00:00:00Z"), "span");
    pack("span-not-a-unit", set!("hour/span/end", "2026-03-05T02:00:00Z"), "not a unit");
    pack("manifest-malformed", set!("day/manifest", "sha256:00"), "manifest");
    pack("identity-malformed", set!("day/pack/sha256", digest("x")), "pack: sha256");
    pack("bytes-not-the-sum", set!("feed/pack/bytes", 2300), "bytes is 2300");
    pack("idx-empty", set!("day/idx/size", 0), "idx: its size");
    pack("blob-without-digest", remove("day/idx/digest"), "idx: the field digest");
    pack("no-parts", set!("day/parts", []), "parts: there must");
    pack("part-empty", set!("day/parts/0/size", 0), "parts: item 0");
    pack("time-null", set!("feed/time", null), "time");
    pack("time-in-names", set!("day/time", {"idx": blob(64), "parts": [blob(16)]}), "no time copy");
    pack("time-idx-short", set!("feed/time/idx", blob(63)), "time: idx");
    pack("time-part-short", set!("feed/time/parts", [blob(15)]), "time: parts");
    pack("time-no-parts", set!("feed/time/parts", []), "time: parts");
    pack("count-negative", set!("day/count", -1), "count");
    pack("bounds-without-records", set!("day/count", 0), "count is 0");
    pack("one-bound-null", set!("day/key_min", null), "only one");
    pack("bound-charset", set!("day/key_min", "Example.a"), "key_min: ");
    pack("bound-empty", set!("day/key_min", ""), "key_min: ");
    pack("bound-too-long", set!("day/key_max", "z".repeat(254)), "key_max: ");
    pack("bounds-reversed", set!("day/key_min", "zz.a"), "above");
    pack("no-sources", set!("day/sources", []), "sources");
    pack("sources-unsorted", set!("day/sources", ["beta", "alpha"]), "sources: item 1");
    pack("source-malformed", set!("seg/sources", ["al--pha"]), "sources: item 0");
    pack("psl-malformed", set!("day/psl", "abc"), "psl");
    pack("quarantine-false", set!("seg/quarantine", false), "quarantine");
    pack("quarantine-on-a-tier", set!("day/quarantine", true), "only a segment");
    cases.refused(RootFault::Pack, "records-without-bounds", &[set!("day/key_min", null), set!("day/key_max", null)], "count is not 0");
}

#[rustfmt::skip]
fn live_set(cases: &mut Cases) {
    let root = to_value(&base().to_bytes());
    let [day, hour, seg] = [0, 1, 2].map(|at| &root["datasets"]["names"][at]);
    let feed = &root["datasets"]["feed"][0];
    let twin = |entry: &Value| Pack { dataset: Names, json: entry.clone() }.with("manifest", digest("twin").to_string()).json;
    let mut live_set = |name, edits: &[Edit], says| cases.refused(LiveSet, name, edits, says);
    live_set("order-of-start", &[set!("datasets/names", [hour, seg, day])], "does not sort after");
    live_set("order-of-tier", &[set!("datasets/names", [day, seg, hour])], "does not sort after");
    live_set("order-of-tag", &[set!("hour", Pack::segment(Names, "beta", 5).json)], "does not sort after");
    live_set("same-place-twice", &[set!("hour", twin(seg))], "does not sort after");
    live_set("tier-packs-overlap", &[set!("datasets/names", [day, Pack::tier(Names, Hour, 2, &["gamma"]).json])], "neither is a segment");
    live_set("source-overlaps-itself", &[set!("hour/sources", ["alpha"])], "both hold alpha");
    live_set("feed-packs-overlap", &[set!("datasets/feed", [feed, Pack::segment(Feed, "alpha", 2).json])], "of a feed");
    live_set("hole-not-listed", &[set!("gaps", {})], "names: no pack covers 2026-03-03T00:00:00Z to 2026-03-05T00:00:00Z");
    live_set("hole-half-listed", &[set!("gaps/alpha", ["2026-03-03"])], "does not list");
    live_set("hole-listed-between-two", &[set!("gaps", {"alpha": ["2026-03-03"], "beta": ["2026-03-04"]})], "does not list");
    live_set("hole-listed-by-a-stranger", &[set!("gaps", {"gamma": ["2026-03-03", "2026-03-04"]})], "does not list");
    live_set("hole-not-bordered", &[set!("day/sources", ["gamma"])], "no source has a pack on both sides");
    live_set("hole-a-second-too-long", &[set!("seg/span/start", "2026-03-05T00:00:01Z"), remove("hour")], "does not list");
    live_set("manifest-twice", &[set!("feed/manifest", day["manifest"])], "same manifest");

    cases.refused(Withdrawn, "but-live", &[set!("withdrawn/0/manifest", seg["manifest"])], "names[2]");
}

#[rustfmt::skip]
fn derived(cases: &mut Cases) {
    let mut derived = |name, edits: &[Edit], says| cases.refused(Derived, name, edits, says);
    derived("as-of", &[set!("as_of", "2026-03-05T01:00:00Z")], "as_of");
    derived("as-of-null", &[set!("as_of", null)], "as_of");
    derived("psl-live", &[set!("day/psl", "a".repeat(64))], "psl_live");
    derived("corpus-since", &[set!("corpus_since/feed", "2026-03-01T00:00:00Z")], r#"corpus_since: "feed""#);
    derived("corpus-since-extra", &[set!("corpus_since/rev", "2026-03-01T00:00:00Z")], r#"corpus_since: "rev""#);
    derived("through", &[set!("through/beta", "2026-03-03T00:00:00Z")], r#"through: "beta""#);
    derived("through-missing", &[remove("through/alpha")], r#"through: "alpha""#);
    derived("packs", &[set!("counts/names/packs", 2)], r#"counts: "names""#);
    derived("records", &[set!("seg/count", 121)], r#"counts: "names""#);
    derived("counts-unknown-field", &[set!("counts/names/later", 1)], r#""later" is unknown"#);
    derived("beside-an-unknown-dataset", &[set!("datasets/later", [{}]), remove("counts/feed")], "");
    // A writer stops at the unknown dataset.
    cases.0.last_mut().unwrap().writer = Some(Schema);
}
