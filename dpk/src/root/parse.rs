//! Reading a [`Root`] from JSON. An error takes the fault of the innermost part that names one.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::entry::{Entry, EntryLabel};
use super::{Derived, FORMAT, Gaps, Mode, Root, derived, listed_dataset};
use crate::json::{Json, Object, OrFault};
use crate::pack::PackLayers;
use crate::source::SourceId;
use crate::store::Package;
use crate::{Blob, Dataset, Digest, Error, Quoted, Result, RootFault, Span, Tag, Timestamp};

pub(super) const FIELDS: [&str; 13] = [
    "format",
    "root_seq",
    "as_of",
    "created",
    "previous",
    "psl",
    "psl_live",
    "corpus_since",
    "gaps",
    "through",
    "counts",
    "datasets",
    "withdrawn",
];

const ENTRY_FIELDS: [&str; 13] = [
    "repo", "tag", "tier", "span", "manifest", "pack", "idx", "parts", "count", "key_min",
    "key_max", "sources", "psl",
];

pub(super) fn root(bytes: &[u8], mode: Mode) -> Result<Root> {
    let document = Json::parse(bytes).and_then(Json::object).or_fault(RootFault::Schema)?;
    document.require_format(FORMAT).or_fault(RootFault::Format)?;
    let (root, skipped_a_dataset) = read_root(&document, mode).or_fault(RootFault::Schema)?;
    root.check()?;
    derived::check(&root, &document, skipped_a_dataset).or_fault(RootFault::Derived)?;
    Ok(root)
}

/// Returns the root as stated, and whether it has a dataset that was skipped.
fn read_root(document: &Object<'_>, mode: Mode) -> Result<(Root, bool)> {
    check_fields(document, &FIELDS, &[], mode)?;
    document.field("corpus_since", Json::object)?;
    document.field("counts", Json::object)?;
    let mut root = Root {
        seq: document.field("root_seq", Json::whole_number)?,
        created: document.field("created", Json::time)?,
        previous: document.field("previous", |digest| digest.nullable(Json::parsed))?,
        psl: document.field("psl", Json::parsed).or_fault(RootFault::Psl)?,
        gaps: document.field("gaps", read_gaps)?,
        withdrawn: document.field("withdrawn", |list| read_withdrawn(list, mode))?,
        derived: Derived {
            as_of: document.field("as_of", |time| time.nullable(Json::time))?,
            psl_live: document.field("psl_live", |list| {
                // Not being a list is a fault of the schema, and a bad item one of `psl`.
                list.items()?;
                list.sorted(Json::parsed).or_fault(RootFault::Psl)
            })?,
            through: document.field("through", read_through)?,
        },
        datasets: BTreeMap::new(),
    };
    let mut skipped_a_dataset = false;
    for (name, entries) in document.field("datasets", Json::object)?.by_name() {
        match (listed_dataset(name), mode) {
            (Some(dataset), _) => {
                root.datasets.insert(dataset, read_entries(entries, dataset, mode)?);
            }
            (None, Mode::Reader) => skipped_a_dataset = true,
            (None, Mode::Writer) => {
                return Err(Error::unreadable(name, "a known dataset").context("datasets"));
            }
        }
    }
    Ok((root, skipped_a_dataset))
}

fn check_fields(
    object: &Object<'_>,
    required: &[&str],
    optional: &[&str],
    mode: Mode,
) -> Result<()> {
    let is_allowed =
        |name: &str| mode == Mode::Reader || required.contains(&name) || optional.contains(&name);
    object
        .require(required)
        .and_then(|()| object.allow_only(is_allowed))
        .or_fault(RootFault::Schema)
}

fn read_gaps(json: Json<'_>) -> Result<Gaps> {
    let read = |(id, days): (&str, Json<'_>)| {
        let id: SourceId = id.parse()?;
        match days.sorted(Json::parsed) {
            Ok(list) if list.is_empty() => Err(days.is_not("a list with a day").context(id)),
            Ok(list) => Ok((id, list.into_iter().collect())),
            Err(error) => Err(error.context(id)),
        }
    };
    json.object()?.by_name().into_iter().map(read).collect()
}

fn read_through(json: Json<'_>) -> Result<BTreeMap<SourceId, Timestamp>> {
    let read = |(id, time): (&str, Json<'_>)| {
        let time = time.time().map_err(|error| error.context(Quoted(id)))?;
        // No entry can name a malformed id.
        Ok((id.parse().or_fault(RootFault::Derived)?, time))
    };
    json.object()?.by_name().into_iter().map(read).collect()
}

fn read_withdrawn(json: Json<'_>, mode: Mode) -> Result<BTreeMap<Digest, Timestamp>> {
    // The first pass only checks the order.
    json.sorted(|item| item.object()?.field("manifest", Json::parsed::<Digest>))?;
    let withdrawn = json.list(|item| {
        let item = item.object()?;
        check_fields(&item, &["manifest", "at"], &[], mode)?;
        Ok((item.field("manifest", Json::parsed)?, item.field("at", Json::time)?))
    })?;
    Ok(withdrawn.into_iter().collect())
}

fn read_entries(json: Json<'_>, dataset: Dataset, mode: Mode) -> Result<Vec<Entry>> {
    let items = json.items().ok().filter(|items| !items.is_empty());
    let items = items.ok_or_else(|| json.is_not("a list with an entry").context(dataset))?;
    let read = |(index, json): (usize, Json<'_>)| {
        entry(json, dataset, mode).map_err(|error| {
            let tag = json.object().and_then(|entry| entry.field("tag", Json::parsed::<Tag>));
            error.context(EntryLabel { dataset, index, tag: tag.as_ref().ok() })
        })
    };
    items.into_iter().enumerate().map(read).collect()
}

pub(super) fn entry(json: Json<'_>, dataset: Dataset, mode: Mode) -> Result<Entry> {
    let fields = json.object().or_fault(RootFault::Schema)?;
    check_fields(&fields, &ENTRY_FIELDS, &["time", "quarantine"], mode)?;
    let entry = read_entry(&fields, dataset, mode).or_fault(RootFault::Pack)?;
    entry.check(dataset, mode)?;
    Ok(entry)
}

fn read_entry(fields: &Object<'_>, dataset: Dataset, mode: Mode) -> Result<Entry> {
    let (identity, bytes) = fields.field("pack", |pack| {
        let pack = pack.object()?;
        Ok((pack.field("sha256", Json::parsed)?, pack.field("bytes", Json::whole_number)?))
    })?;
    Ok(Entry {
        package: fields.field("repo", read_package)?,
        tag: fields.field("tag", Json::parsed)?,
        tier: fields.field("tier", Json::parsed)?,
        span: fields.field("span", read_span)?,
        manifest: fields.field("manifest", Json::parsed)?,
        identity,
        bytes,
        layers: read_layers(fields)?,
        time_copy: fields.optional("time", |time| {
            let time = time.object()?;
            check_fields(&time, &["idx", "parts"], &[], mode)?;
            read_layers(&time)
        })?,
        count: fields.field("count", Json::whole_number)?,
        key_bounds: read_key_bounds(fields, dataset)?,
        has_hex_bounds: dataset.is_pairs(),
        sources: fields.field("sources", |ids| ids.sorted(Json::parsed))?,
        psl: fields.field("psl", Json::parsed)?,
        quarantined: fields.optional("quarantine", read_true)?.is_some(),
    })
}

fn read_package(repo: Json<'_>) -> Result<Package> {
    let name = repo.string()?;
    let package = name.strip_prefix(Entry::NAMESPACE).and_then(|name| name.parse().ok());
    package.ok_or_else(|| repo.is_not(format_args!("a package of {}", Entry::NAMESPACE)))
}

fn read_key_bounds(fields: &Object<'_>, dataset: Dataset) -> Result<Option<[Box<[u8]>; 2]>> {
    let read_bound = |json: Json<'_>| json.nullable(|key| read_key(key, dataset));
    let min = fields.field("key_min", read_bound)?;
    let max = fields.field("key_max", read_bound)?;
    match (min, max) {
        (Some(min), Some(max)) => Ok(Some([min, max])),
        (None, None) => Ok(None),
        _ => Err(Error::new(RootFault::Pack, "only one of key_min and key_max is null")),
    }
}

fn read_key(json: Json<'_>, dataset: Dataset) -> Result<Box<[u8]>> {
    let text = json.string()?;
    if !dataset.is_pairs() {
        return Ok(text.as_bytes().into());
    }
    let key = hex::decode(&*text).ok().filter(|key| hex::encode(key) == text);
    key.map(Into::into).ok_or_else(|| json.is_not("lower-case hex"))
}

fn read_true(json: Json<'_>) -> Result<()> {
    if json.boolean() == Ok(true) { Ok(()) } else { Err(json.is_not("true, the only value")) }
}

fn read_span(json: Json<'_>) -> Result<Span> {
    let span = json.object()?;
    let time = |name| span.field(name, Json::time).or_fault(RootFault::Schema);
    let start = time("start")?;
    let end = time("end")?;
    Span::new(start, end).ok_or_else(|| {
        Error::new(RootFault::Pack, format_args!("the end, {end}, is not after the start, {start}"))
    })
}

fn read_layers(fields: &Object<'_>) -> Result<PackLayers> {
    let read_blob = |blob: Json<'_>| {
        let blob = blob.object()?;
        Ok(Blob::new(blob.field("digest", Json::parsed)?, blob.field("size", Json::whole_number)?))
    };
    let idx = fields.field("idx", read_blob)?;
    Ok(PackLayers::new(idx, fields.field("parts", |parts| parts.list(read_blob))?))
}
