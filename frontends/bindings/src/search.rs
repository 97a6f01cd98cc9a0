//! From the name of a query and its arguments to a search.

use dpk::record::Confidence;
use dpk::source::SourceId;
use dpk::{Month, Name, Quoted, Result};
use dpk_reader::answer::{Alias, PairRow, Resolution};
use dpk_reader::search::{
    AddressScope, AliasScope, FeedKind, FeedSearch, NameKind, NameScope, NameSearch, PairSearch,
};
use dpk_reader::{DumpFilter, Order};
use serde_json::Value;

use crate::Arguments;
use crate::arguments::{invalid, text_of, texts_of};

/// A search of any kind, for a language that chooses the kind at run time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AnySearch {
    /// One for host names or registrable domains.
    Names(NameSearch),
    /// One for what is new.
    Feed(FeedSearch),
    /// One for the names of some addresses.
    Addresses(PairSearch<Resolution>),
    /// One for the names that point at CNAME targets.
    Aliases(PairSearch<Alias>),
}

impl AnySearch {
    /// Makes the search of the [`Corpus`](dpk_reader::Corpus) method that is called `query`, such as
    /// `new_domains`. `subject` is the method's own argument, or null if it has none.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) for a filter that is malformed or that this
    /// query lacks, and [`Limit`](dpk::ErrorKind::Limit) for a hunt that is too large.
    pub fn new(query: &str, subject: Value, mut filters: Arguments) -> Result<Self> {
        let parents = || texts_of(&subject)?.into_iter().map(parent).collect::<Result<_>>();
        let target = || parent(text_of(&subject)?);
        let given = &mut filters;
        let search = match query {
            "subdomains" => hosts(NameKind::Hosts, NameScope::Below(parents()?), given),
            "names_under" => hosts(NameKind::Hosts, NameScope::Under(parents()?), given),
            "all_names" => hosts(NameKind::Hosts, scope_of(given)?, given),
            "all_domains" => hosts(NameKind::Domains, scope_of(given)?, given),
            "new_domains" => feed(FeedKind::Domains, given),
            "new_sites" => feed(FeedKind::Sites, given),
            "new_names" => feed(FeedKind::Names, given),
            "ip" => {
                let scope = AddressScope::Network(text_of(&subject)?.parse()?);
                pairs(scope, given).map(Self::Addresses)
            }
            "cnames" => pairs(AliasScope::Target(target()?), given).map(Self::Aliases),
            "cnames_below" => pairs(AliasScope::Under(target()?), given).map(Self::Aliases),
            _ => Err(invalid(format_args!("there is no query {}", Quoted(query)))),
        }?;
        filters.finish()?;
        Ok(search)
    }
}

/// Reads `kind`, `source` and `before`, which choose among the bulk files.
///
/// # Errors
///
/// [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) for a malformed filter or any other.
pub fn dump_filter(mut filters: Arguments) -> Result<DumpFilter> {
    let mut filter = DumpFilter::all();
    if let Some(kind) = filters.choice("kind")? {
        filter = filter.kind(kind);
    }
    if let Some(source) = filters.one("source", str::parse)? {
        filter = filter.source(source);
    }
    if let Some(day) = filters.day("before")? {
        filter = filter.before(day);
    }
    filters.finish()?;
    Ok(filter)
}

fn scope_of(given: &mut Arguments) -> Result<NameScope> {
    given.list("under", parent).map(NameScope::under_or_all)
}

fn hosts(kind: NameKind, scope: NameScope, given: &mut Arguments) -> Result<AnySearch> {
    let mut search = NameSearch::of(kind);
    search.scope = scope;
    search.since = given.time("since")?;
    search.until = given.time("until")?;
    search.basis = given.choice("basis")?.unwrap_or(search.basis);
    search.gone_since = given.time("gone_since")?;
    search.max_depth = given.number("max_depth", 0..=u8::MAX)?;
    search.wildcards = given.choice("wildcards")?.unwrap_or(search.wildcards);
    search.sources.extend(given.list("sources", str::parse::<SourceId>)?);
    search.not_sources.extend(given.extras("not_sources", str::parse::<SourceId>)?);
    #[cfg(feature = "hunt")]
    {
        search.hunt = crate::hunt::hunt(given)?;
    }
    Ok(AnySearch::Names(search))
}

fn feed(kind: FeedKind, given: &mut Arguments) -> Result<AnySearch> {
    let mut search = FeedSearch::of(kind);
    search.since = given.time("since")?;
    search.until = given.time("until")?;
    search.suffixes = given.list("suffixes", parent)?;
    search.under = given.list("under", parent)?;
    search.basis = given.choice("basis")?.unwrap_or(search.basis);
    search.sources.extend(given.list("sources", str::parse::<SourceId>)?);
    search.min_confidence = given.number("min_confidence", 1..=10)?.and_then(Confidence::new);
    search.suspect = given.choice("suspect")?.unwrap_or(search.suspect);
    search.provisional = given.choice("provisional")?.unwrap_or(search.provisional);
    search.order = given.one("order", order)?.unwrap_or(search.order);
    #[cfg(feature = "hunt")]
    {
        search.hunt = crate::hunt::hunt(given)?;
    }
    Ok(AnySearch::Feed(search))
}

fn pairs<R: PairRow>(scope: R::Scope, given: &mut Arguments) -> Result<PairSearch<R>> {
    let mut search = PairSearch::of(scope);
    search.month = given.one("month", Month::parse_typed)?;
    search.under = given.list("under", parent)?;
    search.suffixes = given.list("suffixes", parent)?;
    Ok(search)
}

/// Parses a name or a suffix. A suffix may have a leading dot, as in `.gov`.
fn parent(text: &str) -> Result<Name> {
    name(text.strip_prefix('.').unwrap_or(text))
}

/// Parses a name, in any letter case and in Unicode too.
///
/// # Errors
///
/// [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) for anything else. A URL is not repeated in
/// the message, since it may hold a password or a signature.
pub fn name(text: &str) -> Result<Name> {
    if text.contains(['/', '@']) {
        return Err(invalid("a name has no / or @; of a URL, give the host alone"));
    }
    text.trim().parse()
}

/// Parses one [`name`] or a list of them.
///
/// # Errors
///
/// As [`name`].
pub fn names(value: &Value) -> Result<Vec<Name>> {
    texts_of(value)?.into_iter().map(name).collect()
}

fn order(text: &str) -> Result<Order> {
    match text.to_ascii_lowercase().as_str() {
        "desc" => Ok(Order::NewestFirst),
        "asc" => Ok(Order::OldestFirst),
        _ => Err(invalid("the orders are desc and asc")),
    }
}
