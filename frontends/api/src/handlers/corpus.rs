//! What the root alone says.

use dpk::source::{self, Family, Kind, SourceId};
use dpk::store::Store;
use dpk::{Dataset, Day, Digest, Error, ErrorKind, Precision, Timestamp};
use dpk_reader::answer::{DatasetStatus, SourceStatus};
use http::header::{CACHE_CONTROL, RETRY_AFTER};
use http::{Response, StatusCode};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Outcome;
use super::envelope::envelope;
use crate::call::Call;
use crate::problem::{Problem, Reason};
use crate::table::params;
use crate::{Body, reply};

const MAX_ROOT_AGE: i64 = 6 * 3600;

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
    let root = call.corpus.snapshot().root();
    let digest = call.corpus.digest();
    let place = &call.settings.reference;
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
        status: source::Freshness,
        through: Option<Timestamp>,
        gaps: &'a [Day],
        urls: &'a [String],
        fetched: Option<Timestamp>,
    }
    let all = call.corpus.status().sources;
    let registry = call.corpus.snapshot().registry();
    let rows = all.iter().filter_map(
        |&SourceStatus { ref id, ref datasets, ref gaps, precision, status, through, .. }| {
            let it = registry.get(id.as_str())?;
            let family = it.family();
            let kind = it.kind();
            let cadence = it.cadence();
            let fetched = it.fetched();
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
        sources: Vec<Row<'a>>,
        datasets: &'a [DatasetStatus],
        worker: Value,
    }
    #[derive(Serialize)]
    struct Row<'a> {
        id: &'a SourceId,
        status: source::Freshness,
        through: Option<Timestamp>,
        lag_s: Option<u64>,
    }
    let it = call.corpus.status();
    let sources = it.sources.iter().map(|it| Row {
        id: &it.id,
        status: it.status,
        through: it.through,
        lag_s: it.lag_s,
    });
    let sources = sources.collect();
    let worker = json!({ "version": crate::version() });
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
        Some(day) => call.corpus.coverage(day).await?.ok_or_else(|| {
            Problem::new(Reason::NotFound, format_args!("there is no table of {day}"))
        })?,
    };
    let table = serde_json::from_slice::<&RawValue>(&table)
        .map_err(|error| Error::new(ErrorKind::Corrupt, error))?;
    Ok(envelope(call, &table))
}
