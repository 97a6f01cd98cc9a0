//! What the root alone says.

use dpk::source::{self, Family, Kind, SourceId};
use dpk::store::Store;
use dpk::{Dataset, Day, Digest, Error, ErrorKind, Precision, Timestamp};
use dpk_reader::answer::DatasetStatus;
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

const MAX_ROOT_AGE_SECONDS: i64 = 6 * 3600;

pub(super) fn health<S>(call: &Call<'_, S>) -> Response<Body<S>> {
    let created = call.corpus.snapshot().root().created();
    let root_age_s = (call.now.seconds() - created.seconds()).max(0);
    let mut response = health_at_age(Some(root_age_s));
    reply::note_reads(response.headers_mut(), 0, &[]);
    response
}

pub(crate) fn unhealthy<S>(cause: Error) -> Response<Body<S>> {
    let mut response = health_at_age(None);
    response.headers_mut().insert(RETRY_AFTER, 30.into());
    response.extensions_mut().insert(cause);
    response
}

fn health_at_age<S>(root_age_s: Option<i64>) -> Response<Body<S>> {
    #[derive(Serialize)]
    struct Health {
        ok: bool,
        version: Option<&'static str>,
        root_age_s: Option<i64>,
    }
    let ok = root_age_s.is_some_and(|age| age <= MAX_ROOT_AGE_SECONDS);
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
    let address = &call.settings.reference;
    let references = References {
        root_latest: format!("{address}/root:latest"),
        root_digest: format!("{address}/root@{digest}"),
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
    let statuses = call.corpus.status().sources;
    let mut rows = Vec::new();
    for status in &statuses {
        let Some(source) = call.corpus.snapshot().registry().get(status.id.as_str()) else {
            continue;
        };
        rows.push(Row {
            id: &status.id,
            family: source.family(),
            datasets: &status.datasets,
            precision: status.precision,
            kind: source.kind(),
            cadence: source.cadence(),
            status: status.status,
            through: status.through,
            gaps: &status.gaps,
            // The registry's row of a user's own source has a made-up URL.
            urls: if source.is_publisher() { source.urls() } else { &[] },
            fetched: source.fetched(),
        });
    }
    envelope(call, &rows)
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
    let status = call.corpus.status();
    let sources = status.sources.iter().map(|source| Row {
        id: &source.id,
        status: source.status,
        through: source.through,
        lag_s: source.lag_s,
    });
    let data = Status {
        as_of: status.as_of,
        root_seq: status.root_seq,
        root_age_s: status.root_age_s,
        sources: sources.collect(),
        datasets: &status.datasets,
        worker: json!({ "version": crate::version() }),
    };
    envelope(call, &data)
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
