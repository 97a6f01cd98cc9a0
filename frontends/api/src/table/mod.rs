//! The table of routes, and how a request finds its row.

mod args;
pub(crate) mod params;
mod routes;

pub(crate) use self::args::{Args, bad};
pub(crate) use self::params::{Param, Shape};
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
    pub(crate) required: &'static [&'static Param],
    /// Beside those that its kind of answer always has.
    reasons: &'static [Reason],
    /// Unless the path is one.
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
    Coverage,
    Days,
    Domain,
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
    /// With the columns of its CSV.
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

    pub(crate) fn requires(&self, param: &Param) -> bool {
        self.required.iter().any(|it| std::ptr::eq(*it, param))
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
        reasons.extend([BadParameter, WorkBudget].into_iter().filter(|_| !self.ignores_query()));
        // A parameter with a slash makes another path.
        reasons.extend((!self.in_path.is_empty()).then_some(NotFound));
        reasons.sort_unstable();
        reasons.dedup();
        reasons
    }

    /// Calls `take` with the text of each parameter, and says whether `path` is this route's.
    fn matches<'a>(&self, path: &'a str, mut take: impl FnMut(&'a str)) -> bool {
        let is_block = matches!(self.endpoint, Endpoint::Data(Data::Ip));
        // A block's own slash need not be escaped.
        let mut segments = path.splitn(if is_block { 4 } else { usize::MAX }, '/');
        let is_alike = |own: &str| match (segments.next(), own.split_once('}')) {
            (Some(segment), Some((_, extension)))
                if !segment.is_empty() && !segment.ends_with('/') =>
            {
                take(segment.strip_suffix(extension).unwrap_or(segment));
                true
            }
            (segment, _) => segment == Some(own),
        };
        self.path.split('/').all(is_alike) && segments.next().is_none()
    }
}

/// The route of `path`, and the methods that it allows.
pub(crate) fn find(path: &str) -> (Option<&'static Route>, &'static str) {
    let starts_alike =
        |route: &&Route| path.starts_with(route.path.split('{').next().unwrap_or_default());
    let route = ROUTES.iter().filter(starts_alike).find(|route| route.matches(path, drop));
    (
        route,
        if route.is_some_and(|it| it.method() == "POST") {
            "POST, OPTIONS"
        } else {
            "GET, HEAD, OPTIONS"
        },
    )
}
