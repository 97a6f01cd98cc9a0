//! What is new.

use dpk::Span;
use dpk::record::Confidence;
use dpk::store::Store;
use dpk_reader::{FeedQuery, Inclusion, Paging};

use super::Outcome;
use crate::call::{Call, DAY, between};
use crate::list::{self, AnyRows, Extent, Format};
use crate::problem::{Problem, Reason};
use crate::reply;
use crate::table::{bad, params};

const MAX_FULL_ROWS: usize = 100;

pub(super) async fn new<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let extent = Extent::of(&call.args)?;
    let cursor = call.cursor()?;
    let query = query(call).await?;
    let mut rows = query.rows()?;
    if let Some(cursor) = &cursor {
        rows = query.rows_from(cursor).await.map_err(|error| call.blame_cursor(error))?;
    }
    if !call.args.is(&params::DETAIL, "full") {
        return list::respond(call, extent, AnyRows::Feed(rows.expecting(extent.limit))).await;
    }
    let limit = call.args.number(&params::LIMIT).unwrap_or(MAX_FULL_ROWS);
    if extent.format != Format::Json || limit > MAX_FULL_ROWS {
        return Err(bad("detail", "full is for a page of JSON of 100 rows at most"));
    }
    let page = query
        .page_in_full(Paging::limit(limit).block_budget(call.settings.blocks).cursor(cursor))
        .await?;
    Ok(list::kept_if_pinned(reply::answer(&page.data, &page.meta), call, &page.meta))
}

async fn query<S: Store>(call: &Call<'_, S>) -> Result<FeedQuery<S>, Problem> {
    let Call { corpus, args, .. } = call;
    let window = call.window()?;
    let query =
        if args.is(&params::KIND, "fqdn") { corpus.new_names() } else { corpus.new_domains() };
    let suffix = call.suffix().await?;
    let query = suffix.iter().fold(query, FeedQuery::suffix);
    let query = args.names(&params::UNDER)?.iter().fold(query, FeedQuery::under);
    let level = args.number(&params::MIN_CONFIDENCE).and_then(|it| Confidence::new(it as u8));
    let query = level.into_iter().fold(query, FeedQuery::min_confidence);
    Ok((call.hunt()?.iter().fold(query, FeedQuery::hunt).since(window.start()).until(window.end()))
        .basis(args.one(&params::BASIS)?.unwrap_or_default())
        .sources(args.all(&params::SOURCES)?)
        .suspect(args.one(&params::SUSPECT)?.unwrap_or(Inclusion::Exclude))
        .provisional(args.one(&params::PROVISIONAL)?.unwrap_or(Inclusion::Include))
        .order(args.one(&params::ORDER)?.unwrap_or_default()))
}

pub(super) async fn suffixes<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let answer = in_window(call, whole_days(call)?).count_by_suffix().await?;
    Ok(reply::answer(&answer.data, &answer.meta))
}

pub(super) async fn days<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let query = in_window(call, whole_days(call)?);
    let answer = call.suffix().await?.iter().fold(query, FeedQuery::suffix).count_by_day().await?;
    Ok(reply::answer(&answer.data, &answer.meta))
}

fn in_window<S: Store>(call: &Call<'_, S>, window: Span) -> FeedQuery<S> {
    call.corpus.new_domains().since(window.start()).until(window.end())
}

/// The days that the window touches.
fn whole_days<S: Store>(call: &Call<'_, S>) -> Result<Span, Problem> {
    let window = call.window()?;
    if window.end().seconds() - window.start().seconds() < DAY {
        return Err(Problem::new(
            Reason::BadWindow,
            "counts are by the day, so the window must be one at least",
        ));
    }
    between(window.start().day().start(), window.end().saturating_add(-1).day().span().end())
}
