//! Answers in the shapes that `lib/answers.ts` declares.

use dpk::source::SourceId;
use dpk::{Error, ErrorKind, Moment, Name, Result};
use dpk_bindings::Case;
use dpk_js_batch::BatchRow;
use dpk_reader::answer::{
    Alias, Answer, Arrival, Domain, Hit, HitKind, Host, HostDetails, Meta, Place, Resolution, Seen,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// A row as JavaScript sees it.
pub(crate) trait JsRow: BatchRow {
    fn to_js(&self) -> impl Serialize;
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsHost<'a> {
    name: &'a Name,
    first_seen: Moment,
    last_seen: Moment,
    sources: Vec<&'a SourceId>,
    sightings: Vec<JsSighting<'a>>,
    wild: bool,
    exact: bool,
    censored: bool,
    matched: Vec<JsHit<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsSighting<'a> {
    source: &'a SourceId,
    first_seen: Moment,
    last_seen: Moment,
}

#[derive(Serialize)]
struct JsHit<'a> {
    rule: &'a str,
    kind: HitKind,
    score: u8,
    place: Option<Place>,
}

fn hits(hits: &[Hit]) -> Vec<JsHit<'_>> {
    let hits = hits.iter();
    hits.map(|hit| JsHit { rule: &hit.rule, kind: hit.kind, score: hit.score, place: hit.place })
        .collect()
}

fn source_ids(seen: &Seen) -> Vec<&SourceId> {
    seen.sources.iter().map(|by| &by.source).collect()
}

fn sightings(seen: &Seen) -> Vec<JsSighting<'_>> {
    let by_source = seen.sources.iter();
    by_source
        .map(|by| JsSighting { source: &by.source, first_seen: by.first, last_seen: by.last })
        .collect()
}

impl JsRow for Host {
    fn to_js(&self) -> impl Serialize {
        JsHost {
            name: &self.name,
            first_seen: self.seen.first,
            last_seen: self.seen.last,
            sources: source_ids(&self.seen),
            sightings: sightings(&self.seen),
            wild: self.wild,
            exact: self.exact,
            censored: self.censored,
            matched: hits(&self.matched),
        }
    }
}

impl JsRow for Arrival {
    fn to_js(&self) -> impl Serialize {
        let mut row = json!({
            "name": self.name,
            "firstSeen": self.first_seen,
            "sources": self.sources,
            "bases": self.bases,
            "class": self.class,
            "registered": self.registered,
            "flags": Vec::from_iter(self.flag_names()),
            "shared": self.shared,
            "wild": self.wild,
            "matched": hits(&self.matched),
        });
        if let Some(seen) = &self.seen {
            row["lastSeen"] = json!(seen.last);
            row["sightings"] = json!(sightings(seen));
        }
        row
    }
}

impl JsRow for Resolution {
    fn to_js(&self) -> impl Serialize {
        let Self { name, domain, suffix, address, wild, .. } = self;
        json!({ "name": name, "domain": domain, "suffix": suffix, "address": address, "wild": wild })
    }
}

impl JsRow for Alias {
    fn to_js(&self) -> impl Serialize {
        json!({ "name": self.name, "target": self.target, "wild": self.wild })
    }
}

pub(crate) fn page(page: &Answer<Vec<impl JsRow>>) -> String {
    let rows = Vec::from_iter(page.data.iter().map(JsRow::to_js));
    format!(r#"{{"data":{},"meta":{}}}"#, text(&rows), meta(&page.meta))
}

pub(crate) fn host_details(details: &HostDetails) -> Value {
    let mut row = json!(details.host.to_js());
    row["suffix"] = json!(details.suffix);
    row["domain"] = json!(details.domain);
    row["site"] = json!(details.site);
    row
}

pub(crate) fn domain(domain: &Domain) -> Value {
    let names = domain.names.as_ref().map(|names| {
        json!({ "count": names.count, "countCapped": names.count_capped, "sample": names.sample })
    });
    json!({
        "name": domain.name,
        "suffix": domain.suffix,
        "site": domain.site,
        "firstSeen": domain.seen.first,
        "lastSeen": domain.seen.last,
        "sources": source_ids(&domain.seen),
        "sightings": sightings(&domain.seen),
        "evidence": domain.evidence,
        "registered": domain.registered,
        "corroborated": domain.corroborated,
        "names": names,
    })
}

pub(crate) fn meta(meta: &Meta) -> Value {
    let mut fields = in_camel_case(json!(meta));
    let roots = if meta.roots.is_empty() { &[meta.root] } else { &meta.roots[..] };
    fields["roots"] = json!(roots);
    fields["packsMissing"] = json!(meta.packs_missing);
    fields["caveats"] = meta.caveats().iter().map(ToString::to_string).collect();
    fields
}

/// The text of an answer whose data `convert` shapes.
pub(crate) fn answer<T>(answer: &Answer<T>, convert: impl FnOnce(&T) -> Value) -> String {
    format!(r#"{{"data":{},"meta":{}}}"#, convert(&answer.data), meta(&answer.meta))
}

pub(crate) fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string")
}

/// Respells all keys. Those that are ids of sources have no underscore, and so stay as they are.
pub(crate) fn in_camel_case(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(in_camel_case).collect(),
        Value::Object(fields) => {
            let respell =
                |(key, value): (String, _)| (Case::Camel.spell(&key), in_camel_case(value));
            fields.into_iter().map(respell).collect()
        }
        scalar => scalar,
    }
}

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| Error::new(ErrorKind::InvalidArgument, error))
}
