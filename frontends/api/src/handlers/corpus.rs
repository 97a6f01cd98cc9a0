//! What the root alone says.

use dpk::source::{self, Family, Kind, SourceId};
use dpk::store::{Package, Store};
use dpk::{Dataset, Day, Digest, Error, ErrorKind, Precision, Tag, Timestamp};
use dpk_reader::answer::{DatasetStatus, SourceStatus};
use dpk_reader::fetch;
use http::header::{CACHE_CONTROL, RETRY_AFTER};
use http::{Response, StatusCode};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Outcome;
use crate::call::Call;
use crate::problem::{Problem, Reason};
use crate::table::params;
use crate::{Body, reply};

const MAX_ROOT_AGE: i64 = 6 * 3600;

/// The meta of an answer that read no dataset.
#[derive(Serialize)]
pub(super) struct RootMeta {
    as_of: Option<Timestamp>,
    root: Digest,
    sources_used: [(); 0],
    sources_failed: [(); 0],
    tiers_read: [(); 0],
    pub(super) partial: bool,
    next_cursor: Option<()>,
}

impl RootMeta {
    pub(super) fn of<S>(call: &Call<'_, S>) -> Self {
        let (as_of, root) = (call.corpus.as_of(), call.corpus.digest());
        Self {
            as_of,
            root,
            sources_used: [],
            sources_failed: [],
            tiers_read: [],
            partial: false,
            next_cursor: None,
        }
    }
}

pub(super) fn envelope<S>(call: &Call<'_, S>, data: &impl Serialize) -> Response<Body<S>> {
    #[derive(Serialize)]
    struct Envelope<D> {
        data: D,
        meta: RootMeta,
    }
    let mut response = reply::json(&Envelope { data, meta: RootMeta::of(call) });
    reply::note_reads(response.headers_mut(), 0, &[]);
    response.headers_mut().insert(CACHE_CONTROL, reply::AS_THE_ROOT);
    response
}

pub(super) fn health<S>(call: &Call<'_, S>) -> Response<Body<S>> {
    let mut response = of_age(Some(
        (call.now.seconds() - call.corpus.snapshot().root().created().seconds()).max(0),
    ));
    reply::note_reads(response.headers_mut(), 0, &[]);
    response
}

pub(crate) fn unhealthy<S>(cause: Error) -> Response<Body<S>> {
    let mut response = of_age(None);
    response.headers_mut().insert(RETRY_AFTER, 30.into());
    response.extensions_mut().insert(cause);
    response
}

fn of_age<S>(root_age_s: Option<i64>) -> Response<Body<S>> {
    #[derive(Serialize)]
    struct Health {
        ok: bool,
        version: Option<&'static str>,
        root_age_s: Option<i64>,
    }
    let ok = root_age_s.is_some_and(|age| age <= MAX_ROOT_AGE);
    let mut response = reply::json(&Health { ok, version: crate::version(), root_age_s });
    *response.status_mut() = if ok { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    response.headers_mut().insert(CACHE_CONTROL, reply::NO_STORE);
    response
}

pub(super) fn index<S>(call: &Call<'_, S>) -> Response<Body<S>> {
    #[derive(Serialize)]
    struct Index {
        format: &'static str,
        root_seq: u64,
        as_of: Option<Timestamp>,
        root: Digest,
        references: References,
    }
    #[derive(Serialize)]
    struct References {
        root_latest: String,
        root_digest: String,
    }
    let (root, digest, place) =
        (call.corpus.snapshot().root(), call.corpus.digest(), &call.settings.reference);
    let references = References {
        root_latest: format!("{place}/root:latest"),
        root_digest: format!("{place}/root@{digest}"),
    };
    envelope(
        call,
        &Index {
            format: dpk::root::FORMAT,
            root_seq: root.seq(),
            as_of: call.corpus.as_of(),
            root: digest,
            references,
        },
    )
}

pub(super) fn sources<S>(call: &Call<'_, S>) -> Response<Body<S>> {
    #[derive(Serialize)]
    struct Row<'a> {
        id: &'a SourceId,
        family: Option<Family>,
        datasets: &'a [Dataset],
        precision: Precision,
        kind: Option<Kind>,
        cadence: Option<&'a str>,
        status: source::Status,
        through: Option<Timestamp>,
        gaps: &'a [Day],
        urls: &'a [String],
        fetched: Option<Timestamp>,
    }
    let (all, registry) = (call.corpus.status().sources, call.corpus.snapshot().registry());
    let rows = all.iter().filter_map(
        |&SourceStatus { ref id, ref datasets, ref gaps, precision, status, through, .. }| {
            let it = registry.get(id.as_str())?;
            let (family, kind, cadence, fetched) =
                (it.family(), it.kind(), it.cadence(), it.fetched());
            // A user's own source has a made-up one.
            let urls = if it.is_publisher() { it.urls() } else { &[] };
            Some(Row {
                id,
                family,
                datasets,
                precision,
                kind,
                cadence,
                status,
                through,
                gaps,
                urls,
                fetched,
            })
        },
    );
    envelope(call, &Vec::from_iter(rows))
}

pub(super) fn status<S>(call: &Call<'_, S>) -> Response<Body<S>> {
    #[derive(Serialize)]
    struct Status<'a> {
        as_of: Option<Timestamp>,
        root_seq: u64,
        root_age_s: u64,
        sources: Vec<Freshness<'a>>,
        datasets: &'a [DatasetStatus],
        worker: Value,
    }
    #[derive(Serialize)]
    struct Freshness<'a> {
        id: &'a SourceId,
        status: source::Status,
        through: Option<Timestamp>,
        lag_s: Option<u64>,
    }
    let it = call.corpus.status();
    let sources = it.sources.iter().map(|it| Freshness {
        id: &it.id,
        status: it.status,
        through: it.through,
        lag_s: it.lag_s,
    });
    let (sources, worker) = (sources.collect(), json!({ "version": crate::version() }));
    envelope(
        call,
        &Status {
            as_of: it.as_of,
            root_seq: it.root_seq,
            root_age_s: it.root_age_s,
            sources,
            datasets: &it.datasets,
            worker,
        },
    )
}

pub(super) async fn coverage<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let table = match call.args.one::<Day>(&params::DATE)? {
        None => call.corpus.snapshot().coverage().clone(),
        Some(day) => {
            let absent =
                || Problem::new(Reason::NotFound, format_args!("there is no table of {day}"));
            let (store, tag) = (call.corpus.store(), Tag::coverage(day));
            let manifest =
                fetch::manifest(store, Package::Dumps, tag.into()).await?.ok_or_else(absent)?;
            fetch::layer(store, Package::Dumps, &manifest, "coverage.json", 8 << 20)
                .await?
                .ok_or_else(absent)?
        }
    };
    let table = serde_json::from_slice::<&RawValue>(&table)
        .map_err(|error| Error::new(ErrorKind::Corrupt, error))?;
    Ok(envelope(call, &table))
}
