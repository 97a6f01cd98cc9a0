//! The table of routes, and how a request finds its row.

mod args;
pub(crate) mod params;
mod routes;

pub(crate) use self::args::{Args, bad_parameter};
pub(crate) use self::params::{Param, Shape, choice_of};
pub(crate) use self::routes::ROUTES;
use crate::problem::Reason;

#[derive(Debug)]
pub(crate) struct Route {
    pub(crate) endpoint: Endpoint,
    /// Its `operationId`, after which generated clients name their methods. It never changes.
    pub(crate) id: &'static str,
    /// A `{name}` stands for each of `in_path`, in order.
    pub(crate) path: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) answer: Answer,
    pub(crate) in_path: &'static [&'static Param],
    pub(crate) in_query: &'static [&'static Param],
    /// The reasons for which it may fail, beside those that its kind of answer always has.
    reasons: &'static [Reason],
    /// A request for it. This is empty if the path itself is one.
    example: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Endpoint {
    Data(Data),
    Document(Document),
}

/// The routes that need a root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Data {
    Cnames,
    Count,
    Coverage,
    Days,
    Domain,
    Domains,
    Dumps,
    Health,
    Index,
    Ip,
    Lookup,
    Name,
    Names,
    NamesDump,
    New,
    NewDump,
    RawChunk,
    RawFile,
    SourceDump,
    Sources,
    Status,
    Subdomains,
    Suffixes,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Document {
    Home,
    Llms,
    LlmsFull,
    OpenApi,
    Skill,
    Stable,
}

/// What a route gives. The names are those of `schemas.json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Data(&'static str),
    /// A list of such rows, with the columns of its CSV.
    List(&'static str, &'static [&'static str]),
    File,
    Health,
    Document,
}

impl Route {
    pub(crate) fn method(&self) -> &'static str {
        if matches!(self.endpoint, Endpoint::Data(Data::Lookup)) { "POST" } else { "GET" }
    }

    pub(crate) fn example(&self) -> &'static str {
        if self.example.is_empty() { self.path } else { self.example }
    }

    /// Whether an answer may take many blocks.
    pub(crate) fn may_scan(&self) -> bool {
        use Data::*;

        let is_list = matches!(self.answer, Answer::List(..));
        is_list
            || matches!(self.endpoint, Endpoint::Data(Count | Days | Domain | Lookup | Suffixes))
    }

    /// Whether any query is fine, as the first implementation of these routes has it.
    fn ignores_query(&self) -> bool {
        matches!(self.endpoint, Endpoint::Document(_) | Endpoint::Data(Data::Health | Data::Index))
    }

    /// Every reason for which it may fail, sorted.
    pub(crate) fn reasons(&self) -> Vec<Reason> {
        use Reason::*;

        let mut reasons = Vec::from([InternalError, MethodNotAllowed]);
        if !matches!(self.answer, Answer::Health | Answer::Document) {
            reasons.extend([NoRoot, SourceUnavailable].iter().chain(self.reasons));
        }
        if !self.ignores_query() {
            reasons.extend([BadParameter, WorkBudget]);
        }
        // A parameter with a slash in it makes another path, which is not found.
        if !self.in_path.is_empty() {
            reasons.push(NotFound);
        }
        reasons.sort_unstable();
        reasons.dedup();
        reasons
    }

    /// Calls `take` with the text of each parameter, and says whether `path` is this route's.
    fn matches<'a>(&self, path: &'a str, mut take: impl FnMut(&'a str)) -> bool {
        // The slash of a CIDR block need not be escaped, so that route's last segment takes the rest.
        let takes_block = matches!(self.endpoint, Endpoint::Data(Data::Ip));
        let mut segments = path.splitn(if takes_block { 4 } else { usize::MAX }, '/');
        for expected in self.path.split('/') {
            let Some(segment) = segments.next() else { return false };
            match expected.split_once('}') {
                Some(_) if segment.is_empty() || segment.ends_with('/') => return false,
                Some((_, extension)) => take(segment.strip_suffix(extension).unwrap_or(segment)),
                None if segment != expected => return false,
                None => {}
            }
        }
        segments.next().is_none()
    }
}

/// The route of `path`, if there is one.
pub(crate) fn find(path: &str) -> Option<&'static Route> {
    ROUTES.iter().find(|route| {
        // The start alone rules most routes out, and is quicker to compare than the segments.
        let fixed_start = route.path.split('{').next().unwrap_or_default();
        path.starts_with(fixed_start) && route.matches(path, drop)
    })
}

/// The value of the `Allow` header for a path that has this route, or none.
pub(crate) fn allowed_methods(route: Option<&Route>) -> &'static str {
    match route.map(Route::method) {
        Some("POST") => "POST, OPTIONS",
        _ => "GET, HEAD, OPTIONS",
    }
}
