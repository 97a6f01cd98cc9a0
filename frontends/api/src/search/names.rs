//! The parameters of `/v1/subdomains`, `/v1/names`, `/v1/count` and `/v1/domains`.

use dpk_reader::search::{NameKind, NameScope, NameSearch};
use dpk_reader::{Inclusion, TimeBasis};

use super::hunt::{EXCLUDE, LIKE, LURE, MATCH, MIN_SCORE, hunt};
use crate::call::{Call, window_between};
use crate::problem::Problem;
use crate::table::params::{CURSOR, DOMAIN, FORMAT, LIMIT, SINCE, UNTIL};
use crate::table::{Param, Shape, choice_of};

static UNDER: Param =
    Param::list("under", "example.com", "Keeps these names and all below them. All by default.");
static MAX_DEPTH: Param = Param::one(
    "max_depth",
    Shape::Number { min: 0, max: 127 },
    "Keeps names with at most this many labels more than their parent.",
);
static GONE_SINCE: Param = Param::one(
    "gone_since",
    Shape::Text("30d"),
    "Keeps names whose last sighting surely lies before this time.",
);
static NOT_SOURCE: Param =
    Param::list("not_source", "whoisds", "Leaves out what one of these sources ever saw.");
static BASIS: Param = Param::one(
    "basis",
    choice_of!(TimeBasis),
    "The sighting that must lie in the window. first by default.",
);
static SOURCE: Param = Param::list(
    "source",
    "thc-ct",
    "Keeps what one of these sources saw, and goes by their times alone.",
);
static WILDCARDS: Param =
    Param::one("wildcards", choice_of!(Inclusion), "Names seen as *.name. include by default.");

pub(crate) static OF_SUBDOMAINS: &[&Param] = &[
    &WILDCARDS,
    &SOURCE,
    &NOT_SOURCE,
    &GONE_SINCE,
    &MAX_DEPTH,
    &MATCH,
    &LIKE,
    &LURE,
    &MIN_SCORE,
    &EXCLUDE,
    &LIMIT,
    &CURSOR,
    &FORMAT,
];

/// The filters of a search of the whole corpus, with the given parameters before those of a hunt and
/// after them.
macro_rules! filters_with {
    ([$($before:ident),*], [$($after:ident),*]) => {
        &[
            &UNDER, &SINCE, &UNTIL, &BASIS, &SOURCE, &NOT_SOURCE, &GONE_SINCE, &MAX_DEPTH, $(&$before,)*
            &MATCH, &LIKE, &LURE, &MIN_SCORE, &EXCLUDE, $(&$after,)*
        ]
    };
}

pub(crate) static OF_NAMES: &[&Param] = filters_with!([WILDCARDS], [LIMIT, CURSOR, FORMAT]);
pub(crate) static OF_COUNT: &[&Param] = filters_with!([WILDCARDS], [CURSOR]);
pub(crate) static OF_DOMAINS: &[&Param] = filters_with!([], [LIMIT, CURSOR, FORMAT]);

/// The search of `/v1/subdomains/{domain}`.
pub(crate) fn subdomains<S>(call: &Call<'_, S>) -> Result<NameSearch, Problem> {
    search(call, NameScope::Below(call.args.names(&DOMAIN)?.into()))
}

/// The search of `/v1/names`.
pub(crate) fn names<S>(call: &Call<'_, S>) -> Result<NameSearch, Problem> {
    search(call, NameScope::under_or_all(call.args.names(&UNDER)?))
}

/// The search of `/v1/domains`.
pub(crate) fn domains<S>(call: &Call<'_, S>) -> Result<NameSearch, Problem> {
    let mut search = names(call)?;
    search.kind = NameKind::Domains;
    Ok(search)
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
    search.not_sources = args.all(&NOT_SOURCE)?.into_iter().collect();
    search.gone_since = call.time(&GONE_SINCE)?;
    search.max_depth = args.number(&MAX_DEPTH);
    search.wildcards = args.one(&WILDCARDS)?.unwrap_or(search.wildcards);
    search.hunt = hunt(args)?;
    Ok(search)
}
