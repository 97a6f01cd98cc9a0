//! The parameters of `/v1/subdomains` and `/v1/names`.

use dpk_reader::search::{NameScope, NameSearch};
use dpk_reader::{Inclusion, TimeBasis};

use super::hunt::{EXCLUDE, LIKE, MATCH, hunt};
use crate::call::{Call, window_between};
use crate::problem::Problem;
use crate::table::params::{CURSOR, DOMAIN, FORMAT, LIMIT, SINCE, UNTIL};
use crate::table::{Param, Shape, choice_of};

pub(crate) static UNDER: Param =
    Param::one("under", Shape::Text("example.com"), "Keeps this name and all below it.");
static BASIS: Param = Param::one(
    "basis",
    choice_of!(TimeBasis),
    "The sighting that must lie in the window. first by default.",
);
static SOURCE: Param = Param::list("source", "thc-ct", "Keeps what one of these sources saw.");
static WILDCARDS: Param =
    Param::one("wildcards", choice_of!(Inclusion), "Names seen as *.name. include by default.");

pub(crate) static OF_SUBDOMAINS: &[&Param] =
    &[&WILDCARDS, &SOURCE, &MATCH, &LIKE, &EXCLUDE, &LIMIT, &CURSOR, &FORMAT];
pub(crate) static OF_NAMES: &[&Param] = &[
    &UNDER, &SINCE, &UNTIL, &BASIS, &SOURCE, &WILDCARDS, &MATCH, &LIKE, &EXCLUDE, &LIMIT, &CURSOR,
    &FORMAT,
];

/// The search of `/v1/subdomains/{domain}`.
pub(crate) fn subdomains<S>(call: &Call<'_, S>) -> Result<NameSearch, Problem> {
    search(call, NameScope::Below(call.args.names(&DOMAIN)?.into()))
}

/// The search of `/v1/names`.
pub(crate) fn names<S>(call: &Call<'_, S>) -> Result<NameSearch, Problem> {
    search(call, NameScope::Under(call.args.names(&UNDER)?.into()))
}

/// A parameter that is not given keeps the library's default.
fn search<S>(call: &Call<'_, S>, scope: NameScope) -> Result<NameSearch, Problem> {
    let args = &call.args;
    let mut search = NameSearch::default();
    search.scope = scope;
    search.since = call.time(&SINCE)?;
    search.until = call.time(&UNTIL)?;
    // The library would refuse an empty window too, but a client is promised this reason for it.
    window_between(search.since, search.until)?;

    search.basis = args.one(&BASIS)?.unwrap_or(search.basis);
    search.sources = args.all(&SOURCE)?.into_iter().collect();
    search.wildcards = args.one(&WILDCARDS)?.unwrap_or(search.wildcards);
    search.hunt = hunt(args)?;
    Ok(search)
}
