//! The routes that run a search: lists of rows, and counts.

use dpk::store::Store;
use dpk_reader::answer::{Alias, Arrival, Host};
use dpk_reader::encode::{Addresses, Domains, Format, Subdomains, Whole};
use dpk_reader::search::NameSearch;
use dpk_reader::{FeedQuery, Paging};
use serde_json::json;

use super::Outcome;
use crate::call::Call;
use crate::list::{self, ListOptions, ListView};
use crate::problem::Problem;
use crate::reply;
use crate::search::{feed, names, pairs};
use crate::table::{bad_parameter, params};

/// Each row in full costs a lookup in every pack.
const MAX_FULL_ROWS: usize = 100;

pub(super) async fn subdomains<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    list_names(call, names::subdomains, Subdomains).await
}

pub(super) async fn names<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    list_names(call, names::names, Whole::<Host>::default()).await
}

pub(super) async fn domains<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    list_names(call, names::domains, Domains).await
}

async fn list_names<S: Store>(
    call: &Call<'_, S>,
    search: fn(&Call<'_, S>) -> Result<NameSearch, Problem>,
    view: impl ListView<Row = Host>,
) -> Outcome<S> {
    let options = ListOptions::of(&call.args)?;
    let query = call.corpus.query(search(call)?);
    let rows = call.rows(&query).await?;
    let options = options.titled(query.search().kind.title()).hunted(query.search().hunt.as_ref());
    list::respond(call, options, rows, view).await
}

pub(super) async fn count<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let rows = call.rows(&call.corpus.query(names::names(call)?)).await?;
    let mut rows = rows.with_block_budget(call.settings.blocks);
    let first_cursor = rows.meta().next_cursor;
    let mut count = 0_u64;
    let counted = rows.visit(usize::MAX, |_| count += 1).await;
    let meta = list::partial_if_cut_short(&counted, rows.meta(), first_cursor.as_ref())?;
    Ok(list::cached_if_pinned(reply::answer(&json!({ "count": count }), &meta), call, &meta))
}

pub(super) async fn ip<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let options = ListOptions::of(&call.args)?;
    let network = pairs::network(&call.args)?;
    let rows = call.rows(&call.corpus.query(pairs::addresses(&call.args, network)?)).await?;
    list::respond(call, options, rows, Addresses::of(network)).await
}

pub(super) async fn cnames<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let options = ListOptions::of(&call.args)?;
    let rows = call.rows(&call.corpus.query(pairs::aliases(&call.args)?)).await?;
    list::respond(call, options, rows, Whole::<Alias>::default()).await
}

pub(super) async fn new<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let options = ListOptions::of(&call.args)?;
    let query = call.corpus.query(feed::search(call)?);
    // This comes first even for a page in full, so that a bad cursor gets its own reason.
    let rows = call.rows(&query).await?;
    if call.args.is(&feed::DETAIL, "full") {
        return new_in_full(call, options.format, &query).await;
    }
    let options = options.titled(query.search().kind.title()).hunted(query.search().hunt.as_ref());
    list::respond(call, options, rows, Whole::<Arrival>::default()).await
}

async fn new_in_full<S: Store>(
    call: &Call<'_, S>,
    format: Format,
    query: &FeedQuery<S>,
) -> Outcome<S> {
    let limit = call.args.number(&params::LIMIT).unwrap_or(MAX_FULL_ROWS);
    if format != Format::Json || limit > MAX_FULL_ROWS {
        return Err(bad_parameter("detail", "full is for a page of JSON of 100 rows at most"));
    }
    let paging = Paging::limit(limit).block_budget(call.settings.blocks).cursor(call.cursor()?);
    let page = query.page_in_full(paging).await?;
    Ok(list::cached_if_pinned(reply::answer(&page.data, &page.meta), call, &page.meta))
}

pub(super) async fn suffixes<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let answer = call.corpus.query(feed::search_of_whole_days(call)?).count_by_suffix().await?;
    Ok(reply::answer(&answer.data, &answer.meta))
}

pub(super) async fn days<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let answer = call.corpus.query(feed::search_of_whole_days(call)?).count_by_day().await?;
    Ok(reply::answer(&answer.data, &answer.meta))
}
