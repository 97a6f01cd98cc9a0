//! The parameters of `/v1/ip` and `/v1/cnames`.

use dpk::Network;
use dpk_reader::answer::{Alias, PairRow, Resolution};
use dpk_reader::search::{AddressScope, AliasScope, PairSearch};

use crate::problem::Problem;
use crate::table::params::{CURSOR, FORMAT, LIMIT};
use crate::table::{Args, Param, Shape, bad_parameter};

pub(crate) static ADDRESS: Param = Param::one(
    "address",
    Shape::Text("192.0.2.0/24"),
    "An IPv4 or IPv6 address, or a CIDR block no wider than /8 or /32.",
);
pub(crate) static TARGET: Param =
    Param::one("target", Shape::Text("www.example.com"), "The name that is pointed at.");
static BELOW: Param = Param::switch("below", "true adds what points at any name below the target.");
static MONTH: Param =
    Param::one("month", Shape::Text("2026-10"), "YYYY-MM. The newest by default.");
static APEX_DOMAIN: Param =
    Param::list("apex_domain", "example.com", "Keeps the names at or below this domain.");
static TLD: Param = Param::list("tld", "com", "Keeps the names below this suffix.");

pub(crate) static OF_IP: &[&Param] = &[&MONTH, &APEX_DOMAIN, &TLD, &LIMIT, &CURSOR, &FORMAT];
pub(crate) static OF_CNAMES: &[&Param] =
    &[&BELOW, &MONTH, &APEX_DOMAIN, &TLD, &LIMIT, &CURSOR, &FORMAT];

/// The address or block of `/v1/ip/{address}`.
pub(crate) fn network(args: &Args) -> Result<Network, Problem> {
    let network = args.required::<Network>(&ADDRESS)?;
    let widest = if network.first().is_ipv4() { 8 } else { 32 };
    if network.prefix() < widest {
        return Err(bad_parameter(ADDRESS.name, format_args!("{network} is wider than /{widest}")));
    }
    Ok(network)
}

/// The search of `/v1/ip/{address}`.
pub(crate) fn addresses(args: &Args, network: Network) -> Result<PairSearch<Resolution>, Problem> {
    search(args, AddressScope::Network(network))
}

/// The search of `/v1/cnames/{target}`.
pub(crate) fn aliases(args: &Args) -> Result<PairSearch<Alias>, Problem> {
    let target = args.required(&TARGET)?;
    let scope = if args.is(&BELOW, "true") {
        AliasScope::Under(target)
    } else {
        AliasScope::Target(target)
    };
    search(args, scope)
}

fn search<R: PairRow>(args: &Args, scope: R::Scope) -> Result<PairSearch<R>, Problem> {
    let mut search = PairSearch::of(scope);
    search.under = args.names(&APEX_DOMAIN)?;
    search.suffixes = args.names(&TLD)?;
    search.month = args.one(&MONTH)?;
    Ok(search)
}
