//! The names of an address or of a CNAME target.

use dpk::store::Store;
use dpk::{ErrorKind, Name, Network};
use dpk_reader::answer::PairRow;
use dpk_reader::{PairQuery, PairRows};

use super::Outcome;
use crate::call::Call;
use crate::list::{self, AnyRows, Extent};
use crate::problem::{Problem, Reason};
use crate::table::{bad, params};

pub(super) async fn ip<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let extent = Extent::of(&call.args)?;
    let network = call.args.required::<Network>(&params::ADDRESS)?;
    let widest = if network.first().is_ipv4() { 8 } else { 32 };
    if network.prefix() < widest {
        return Err(bad("address", format_args!("{network} is wider than /{widest}")));
    }
    let rows = rows(call, call.corpus.ip(network)).await?;
    list::respond(call, extent, AnyRows::Addresses(rows, !network.is_single())).await
}

pub(super) async fn cnames<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let extent = Extent::of(&call.args)?;
    let target = call.args.required::<Name>(&params::TARGET)?;
    let query = if call.args.is(&params::BELOW, "true") {
        call.corpus.cnames_below(&target)
    } else {
        call.corpus.cnames(&target)
    };
    list::respond(call, extent, AnyRows::Aliases(rows(call, query).await?)).await
}

async fn rows<S: Store, R: PairRow>(
    call: &Call<'_, S>,
    query: PairQuery<S, R>,
) -> Result<PairRows<S, R>, Problem> {
    let query = call.args.names(&params::APEX_DOMAIN)?.iter().fold(query, PairQuery::under);
    let query = call.args.names(&params::TLD)?.iter().fold(query, PairQuery::suffix);
    let query = call.args.one(&params::MONTH)?.into_iter().fold(query, PairQuery::month);
    match call.cursor()? {
        Some(cursor) => query.rows_from(&cursor).await.map_err(|error| call.blame_cursor(error)),
        None => query.rows().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Problem::new(Reason::NotFound, error),
            _ => error.into(),
        }),
    }
}
