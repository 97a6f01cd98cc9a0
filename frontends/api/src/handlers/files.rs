//! Bulk files.

use dpk::dump::{Dump, DumpKind};
use dpk::store::Store;
use dpk::{Blob, ErrorKind, Month, Sha256, Tag};
use dpk_reader::DumpFilter;
use dpk_reader::answer::Tabular;
use http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_LENGTH, LOCATION};
use http::{HeaderValue, Response, StatusCode};
use serde::Serialize;

use super::Outcome;
use super::envelope::{RootMeta, envelope};
use crate::body::Rest;
use crate::call::Call;
use crate::list::Extent;
use crate::problem::{Problem, Reason};
use crate::table::params;
use crate::{Body, reply};

pub(super) async fn list<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    #[derive(Serialize)]
    struct Row<'a> {
        #[serde(flatten)]
        dump: &'a Dump,
        url: &'a str,
    }
    let Extent { format, limit, .. } = Extent::of(&call.args)?;
    let filter =
        call.args.one(&params::DATASET)?.into_iter().fold(DumpFilter::all(), DumpFilter::kind);
    let filter = call.args.one(&params::SOURCE)?.into_iter().fold(filter, DumpFilter::source);
    let filter = call.args.one(&params::BEFORE)?.into_iter().fold(filter, DumpFilter::before);
    let dumps = call.corpus.dumps(&filter).await?;
    // It ends with a whole day, so that `before` goes on from there.
    let last = dumps.get(limit - 1).map(|dump| dump.date);
    let mut out = format.start(Dump::COLUMNS);
    for dump in dumps.iter().filter(|dump| last <= Some(dump.date)) {
        let url = url_of(dump, "");
        format.write(&mut out, &url, &Row { dump, url: &url }, dump);
    }
    let mut meta = RootMeta::of(call);
    meta.partial = dumps.iter().any(|dump| Some(dump.date) < last);
    format.finish(&mut out, &meta);
    let mut response = reply::new(out.into(), format.media_type());
    if meta.partial {
        response.headers_mut().insert(reply::PARTIAL, 1.into());
    }
    reply::note_reads(response.headers_mut(), 0, &[]);
    Ok(response)
}

fn url_of(Dump { kind, source, date, tag, .. }: &Dump, chunk: &str) -> String {
    match (kind, source) {
        (DumpKind::Rdns, _) => format!("/v1/dumps/{kind}/{}{chunk}?tag={tag}", date.month()),
        (DumpKind::New, _) => format!("/v1/dumps/{kind}/{date}.tsv.gz"),
        (_, Some(source)) => format!("/v1/dumps/{kind}/{source}/{date}.txt.gz"),
        (_, None) => format!("/v1/dumps/{kind}/{date}.txt.gz"),
    }
}

pub(super) async fn of_day<S: Store>(call: &Call<'_, S>, kind: DumpKind) -> Outcome<S> {
    let date = call.args.required(&params::FILE_DATE)?;
    let source = call.args.one(&params::FILE_SOURCE)?;
    let (dump, chunks) =
        find(call, |it| (it.kind, it.date, &it.source) == (kind, date, &source)).await?;
    let name = format!("{}.{}.gz", dump.tag, if kind == DumpKind::New { "tsv" } else { "txt" });
    send(call, &dump, *chunks.first().ok_or_else(absent)?, (&name, "application/gzip")).await
}

pub(super) async fn raw_file<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    #[derive(Serialize)]
    struct File {
        month: Month,
        bytes: u64,
        sha256: Sha256,
        chunks: Vec<Chunk>,
    }
    #[derive(Serialize)]
    struct Chunk {
        n: usize,
        bytes: u64,
        sha256: Sha256,
        url: String,
    }
    let (dump, chunks) = find_raw(call).await?;
    let chunk = |(n, blob): (usize, &Blob)| Chunk {
        n,
        bytes: blob.size(),
        sha256: blob.digest().sha256(),
        url: url_of(&dump, &format!("/{n}")),
    };
    let chunks = chunks.iter().enumerate().map(chunk).collect();
    Ok(envelope(
        call,
        &File { month: dump.date.month(), bytes: dump.bytes, sha256: dump.sha256, chunks },
    ))
}

pub(super) async fn raw_chunk<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let (dump, chunks) = find_raw(call).await?;
    let number = call.args.number(&params::CHUNK).unwrap_or_default();
    let name = format!("{}.{number:03}", dump.tag);
    send(call, &dump, *chunks.get(number).ok_or_else(absent)?, (&name, "application/octet-stream"))
        .await
}

async fn find_raw<S: Store>(call: &Call<'_, S>) -> Result<(Dump, Vec<Blob>), Problem> {
    let month = call.args.required::<Month>(&params::FILE_MONTH)?;
    let tag = call.args.one::<Tag>(&params::TAG)?;
    find(call, |it| {
        it.kind == DumpKind::Rdns
            && it.date.month() == month
            && tag.as_ref().is_none_or(|tag| it.tag == *tag)
    })
    .await
}

async fn find<S: Store>(
    call: &Call<'_, S>,
    is_wanted: impl Fn(&Dump) -> bool,
) -> Result<(Dump, Vec<Blob>), Problem> {
    let dump = call
        .corpus
        .dumps(&DumpFilter::all())
        .await?
        .into_iter()
        .rfind(is_wanted)
        .ok_or_else(absent)?;
    match call.corpus.chunks(&dump).await {
        Err(error) if error.kind() == ErrorKind::NotFound => Err(absent()),
        chunks => Ok((dump, chunks?)),
    }
}

fn absent() -> Problem {
    Problem::new(Reason::NotFound, "there is no such file; /v1/dumps lists them")
}

/// Redirects to the store, or where that gives no URL that is safe to pass on, sends the bytes.
async fn send<S: Store>(
    call: &Call<'_, S>,
    dump: &Dump,
    blob: Blob,
    (name, media_type): (&str, &'static str),
) -> Outcome<S> {
    let url = call.corpus.store().locate(dump.kind.package(), blob).await?;
    let mut response = match url
        .filter(|url| url.starts_with("https://"))
        .and_then(|url| HeaderValue::try_from(url).ok())
    {
        Some(mut url) => {
            let mut response = Response::new(Body::empty());
            url.set_sensitive(true);
            *response.status_mut() = StatusCode::FOUND;
            response.headers_mut().extend([(LOCATION, url), (CACHE_CONTROL, reply::NO_STORE)]);
            response
        }
        None => {
            let mut file = call.corpus.download_chunk(dump, blob);
            let first = file.next().await?.unwrap_or_default();
            let mut response = reply::new(Body::new(first, Rest::File(file.into())), media_type);
            let headers = response.headers_mut();
            headers.insert(CONTENT_LENGTH, blob.size().into());
            reply::set(
                headers,
                CONTENT_DISPOSITION,
                format_args!("attachment; filename=\"{name}\""),
            );
            reply::set_etag(headers, blob);
            response
        }
    };
    response.headers_mut().insert(reply::BODY, HeaderValue::from_static("verbatim"));
    Ok(response)
}
