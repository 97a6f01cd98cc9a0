//! A list as one page, or as a stream.

mod format;
mod rows;

use dpk::store::Store;
use dpk::{Error, ErrorKind};
use dpk_reader::answer::Meta;
use http::Response;
use http::header::CACHE_CONTROL;

pub(crate) use self::format::Format;
pub(crate) use self::rows::AnyRows;
use crate::body::Rest;
use crate::call::Call;
use crate::problem::{Problem, Reason};
use crate::table::{Args, params};
use crate::{Body, reply};

pub(crate) const MAX_PAGE_ROWS: usize = 10_000;
pub(crate) const MAX_STREAM_ROWS: usize = 5_000_000;
const DEFAULT_PAGE_ROWS: usize = 1000;
/// The rows of one piece of a stream.
const PIECE_ROWS: usize = 2000;

/// How much of a list is asked for, and how.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) format: Format,
    pub(crate) limit: usize,
    /// If not, to stop at the limit is to be cut short.
    has_limit: bool,
}

impl Extent {
    pub(crate) fn of(args: &Args) -> Result<Self, Problem> {
        let format = args.one(&params::FORMAT)?.unwrap_or_default();
        let limit = args.number(&params::LIMIT);
        if format == Format::Json && limit > Some(MAX_PAGE_ROWS) {
            return Err(Problem::new(
                Reason::BadParameter,
                "limit: a page of JSON has 10000 rows at most; the other formats stream more",
            ));
        }
        let default = if format == Format::Json { DEFAULT_PAGE_ROWS } else { MAX_STREAM_ROWS };
        Ok(Self { format, limit: limit.unwrap_or(default), has_limit: limit.is_some() })
    }
}

pub(crate) struct Lister<S> {
    rows: AnyRows<S>,
    /// Its limit counts down.
    extent: Extent,
    is_over: bool,
}

/// Answers with a page, or with a stream whose first rows are in hand: most failures still get a status.
pub(crate) async fn respond<S: Store>(
    call: &Call<'_, S>,
    extent: Extent,
    rows: AnyRows<S>,
) -> Result<Response<Body<S>>, Problem> {
    let format = extent.format;
    let is_page = extent.limit <= MAX_PAGE_ROWS;
    let mut out = format.start(rows.columns());
    let start = rows.meta().next_cursor;
    let mut lister = Box::new(Lister {
        rows: rows.with_block_budget(call.settings.blocks),
        extent,
        is_over: false,
    });
    let filled = lister.fill(&mut out, if is_page { MAX_PAGE_ROWS } else { PIECE_ROWS }).await;
    let mut meta = lister.rows.meta();
    match &filled {
        Err(error) if error.kind() == ErrorKind::Budget && meta.next_cursor != start => {
            meta.partial = true;
        }
        Err(error) => return Err(error.clone().into()),
        Ok(()) => {}
    }

    let response = if is_page || lister.is_over {
        let fields_absent = matches!(lister.rows, AnyRows::Addresses(..)).then_some([
            "organization",
            "country",
            "city",
            "asn",
        ]);
        format.finish(&mut out, &FullMeta { meta: &meta, fields_absent });
        reply::with_meta(reply::new(out.into(), format.media_type()), &meta)
    } else {
        let response = reply::new(lister.after(out, filled), format.media_type());
        let mut response = reply::as_open_ended(reply::with_meta(response, &meta));
        // The first cursor stands for the root, the query and its window.
        reply::set_etag(
            response.headers_mut(),
            format_args!("{start:?} {format} {} {:?}", extent.limit, crate::version()),
        );
        response
    };
    Ok(kept_if_pinned(response, call, &meta))
}

/// A cursor names its root, so the page that it asks for never changes.
pub(crate) fn kept_if_pinned<S>(
    mut response: Response<Body<S>>,
    call: &Call<'_, S>,
    meta: &Meta,
) -> Response<Body<S>> {
    if call.args.texts(&params::CURSOR).next().is_some() && !meta.partial {
        response.headers_mut().insert(CACHE_CONTROL, reply::FOR_GOOD);
    }
    response
}

#[derive(serde::Serialize)]
struct FullMeta<'a> {
    #[serde(flatten)]
    meta: &'a Meta,
    /// What THC's own rows have, and these do not.
    #[serde(skip_serializing_if = "Option::is_none")]
    fields_absent: Option<[&'static str; 4]>,
}

impl<S: Store> Lister<S> {
    async fn fill(&mut self, out: &mut Vec<u8>, rows: usize) -> dpk::Result<()> {
        for _ in 0..rows.min(self.extent.limit) {
            self.is_over = !self.rows.write(self.extent.format, out).await?;
            if self.is_over {
                break;
            }
            self.extent.limit -= 1;
        }
        Ok(())
    }

    pub(crate) async fn go_on(mut self: Box<Self>) -> Body<S> {
        let mut out = Vec::new();
        let mut filled = self.fill(&mut out, PIECE_ROWS).await;
        if self.extent.limit == 0
            && !self.extent.has_limit
            && self.rows.meta().next_cursor.is_some()
        {
            filled = Err(Error::new(ErrorKind::Budget, "a stream has 5,000,000 rows at most"));
        }
        self.after(out, filled)
    }

    /// The body that starts with the rows in `out`.
    fn after(self: Box<Self>, mut out: Vec<u8>, filled: dpk::Result<()>) -> Body<S> {
        let rest = match filled {
            Ok(()) if self.is_over || self.extent.limit == 0 => Rest::None,
            Ok(()) => Rest::Rows(self),
            Err(error) => {
                let problem =
                    Problem::from(error.clone()).with("next_cursor", self.rows.meta().next_cursor);
                self.extent.format.break_off(&mut out, &problem.to_json());
                Rest::Failure(error)
            }
        };
        Body::new(out, rest)
    }
}
