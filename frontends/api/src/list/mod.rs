//! A list as one page, or as a stream.

mod blocklist;
mod lister;

use dpk::ErrorKind;
use dpk::store::Store;
use dpk_reader::answer::Meta;
use dpk_reader::encode::Format;
use dpk_reader::hunt::Hunt;
use dpk_reader::{Cursor, Rows};
use http::Response;
use http::header::CACHE_CONTROL;
use serde::Serialize;

use self::lister::Lister;
pub(crate) use self::lister::{AnyLister, ListView};
use crate::call::Call;
use crate::problem::Problem;
use crate::table::{Args, bad_parameter, params};
use crate::{Body, reply};

pub(crate) const MAX_PAGE_ROWS: usize = 10_000;
pub(crate) const MAX_STREAM_ROWS: usize = 5_000_000;
const DEFAULT_PAGE_ROWS: usize = 1000;

/// How much of a list is asked for, and in which format.
pub(crate) struct ListOptions {
    pub(crate) format: Format,
    pub(crate) limit: usize,
    /// Whether the client chose the limit. A stream that stops at the default one has been cut short.
    is_limit_given: bool,
    /// The title of a blocklist.
    title: &'static str,
    /// The hunt that chose the rows, for whose exclusions a blocklist makes exceptions.
    hunt: Option<Hunt>,
}

impl ListOptions {
    pub(crate) fn of(args: &Args) -> Result<Self, Problem> {
        let format = args.one(&params::FORMAT)?.unwrap_or(Format::Json);
        let limit = args.number(&params::LIMIT);
        if format == Format::Json && limit.is_some_and(|limit| limit > MAX_PAGE_ROWS) {
            let cause = "a page of JSON has 10000 rows at most; the other formats stream more";
            return Err(bad_parameter("limit", cause));
        }
        let default = if format == Format::Json { DEFAULT_PAGE_ROWS } else { MAX_STREAM_ROWS };
        Ok(Self {
            format,
            limit: limit.unwrap_or(default),
            is_limit_given: limit.is_some(),
            title: "Host names",
            hunt: None,
        })
    }

    pub(crate) fn titled(self, title: &'static str) -> Self {
        Self { title, ..self }
    }

    pub(crate) fn hunted(self, hunt: Option<&Hunt>) -> Self {
        Self { hunt: hunt.cloned(), ..self }
    }
}

/// Answers with a page, or with a stream. A stream's first rows are read before it starts, so that most
/// failures still get a status of their own.
pub(crate) async fn respond<S: Store, V: ListView>(
    call: &Call<'_, S>,
    options: ListOptions,
    rows: Rows<S, V::Row>,
    view: V,
) -> Result<Response<Body<S>>, Problem> {
    let ListOptions { format, limit, .. } = options;
    if let Some(syntax) = format.blocklist(None, call.minute()) {
        // It is boxed, or the future of every list would carry its state.
        return Box::pin(blocklist::respond(call, &options, syntax, rows)).await;
    }
    let is_page = limit <= MAX_PAGE_ROWS;
    let first_cursor = rows.meta().next_cursor;
    let rows = rows.expecting(limit).with_block_budget(call.settings.blocks);
    let mut lister = Lister::new(rows, view, &options);

    let written = lister.write_rows(if is_page { limit } else { lister::PIECE_ROWS }).await;
    let meta = partial_if_cut_short(&written, lister.meta(), first_cursor.as_ref())?;

    let response = if is_page || lister.is_at_end() {
        let body = lister.finish(&ListMeta { meta: &meta, fields_absent: V::FIELDS_ABSENT })?;
        reply::with_meta(reply::new(body.into(), format.media_type()), &meta)
    } else {
        let response = reply::new(lister.into_body(written), format.media_type());
        let mut response = reply::as_open_ended(reply::with_meta(response, &meta));
        // The first cursor stands for the root, the query and its window.
        let cause = format_args!("{first_cursor:?} {format} {limit} {:?}", crate::version());
        reply::set_etag(response.headers_mut(), cause);
        response
    };
    Ok(cached_if_pinned(response, call, &meta))
}

/// The meta of rows whose reading from `first_cursor` on has ended in `outcome`. To run out of budget is no
/// failure if the client has a new cursor to go on from.
pub(crate) fn partial_if_cut_short(
    outcome: &dpk::Result<()>,
    mut meta: Meta,
    first_cursor: Option<&Cursor>,
) -> Result<Meta, Problem> {
    if let Err(error) = outcome {
        let has_advanced = meta.next_cursor.as_ref() != first_cursor;
        if error.kind() != ErrorKind::Budget || !has_advanced {
            return Err(error.clone().into());
        }
        meta.partial = true;
    }
    Ok(meta)
}

/// Lets caches keep a page that a cursor asked for. The cursor names its root, so it never changes.
pub(crate) fn cached_if_pinned<S>(
    mut response: Response<Body<S>>,
    call: &Call<'_, S>,
    meta: &Meta,
) -> Response<Body<S>> {
    if call.args.has(&params::CURSOR) && !meta.partial {
        response.headers_mut().insert(CACHE_CONTROL, reply::CACHE_FOR_GOOD);
    }
    response
}

#[derive(Serialize)]
struct ListMeta<'a> {
    #[serde(flatten)]
    meta: &'a Meta,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    fields_absent: &'a [&'a str],
}
