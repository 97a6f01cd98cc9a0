//! Every route. The router, the checks of parameters and the documents all come from this.

use dpk::dump::Dump;
use dpk_reader::answer::{Alias, Arrival, DomainRow, Host, Resolution, Subdomain, Tabular};

use super::params::*;
use super::{Answer, Data, Document, Endpoint, Route};
use crate::problem::Reason::{self, *};
use crate::search::{feed, names, pairs};

const fn data(
    endpoint: Data,
    id: &'static str,
    path: &'static str,
    summary: &'static str,
    answer: Answer,
) -> Route {
    Route {
        endpoint: Endpoint::Data(endpoint),
        id,
        path,
        summary,
        answer,
        in_path: &[],
        in_query: &[],
        reasons: &[],
        example: "",
    }
}

const fn document(
    document: Document,
    id: &'static str,
    path: &'static str,
    summary: &'static str,
) -> Route {
    Route {
        endpoint: Endpoint::Document(document),
        ..data(Data::Health, id, path, summary, Answer::Document)
    }
}

const OF_A_LOOKUP: &[Reason] = &[NotFound, UnsupportedBySource];
const OF_PAIRS: &[Reason] = &[BadCursor, NotFound, UnsupportedBySource];
const OF_COUNTS: &[Reason] = &[BadWindow, WindowTooLarge, UnknownSuffix, NotImplemented];

pub(crate) static ROUTES: &[Route] = &[
    Route {
        in_query: feed::OF_NEW,
        reasons: &[BadCursor, BadWindow, WindowTooLarge, UnknownSuffix, NotImplemented],
        example: "/v1/new?since=7d&suffix=org",
        ..data(
            Data::New,
            "listNew",
            "/v1/new",
            "Domains, or names, that no source had seen before",
            Answer::List("Arrival", Arrival::COLUMNS),
        )
    },
    Route {
        in_path: &[&DOMAIN],
        in_query: names::OF_SUBDOMAINS,
        reasons: &[BadCursor, BadWindow, UnsupportedBySource],
        example: "/v1/subdomains/example.com?format=txt",
        ..data(
            Data::Subdomains,
            "listSubdomains",
            "/v1/subdomains/{domain}",
            "Every name below a domain, which is itself left out",
            Answer::List("Subdomain", Subdomain::COLUMNS),
        )
    },
    Route {
        in_query: names::OF_NAMES,
        reasons: &[BadCursor, BadWindow, UnsupportedBySource],
        example: "/v1/names?under=example.com&since=7d",
        ..data(
            Data::Names,
            "listNames",
            "/v1/names",
            "Names, anywhere or at and below some, that pass the filters",
            Answer::List("Host", Host::COLUMNS),
        )
    },
    Route {
        in_query: names::OF_COUNT,
        reasons: &[BadCursor, BadWindow, UnsupportedBySource],
        example: "/v1/count?under=example.com",
        ..data(
            Data::Count,
            "countNames",
            "/v1/count",
            "How many rows /v1/names has; if partial, add what its cursor counts",
            Answer::Data("Count"),
        )
    },
    Route {
        in_query: names::OF_DOMAINS,
        reasons: &[BadCursor, BadWindow, UnsupportedBySource],
        example: "/v1/domains?like=example",
        ..data(
            Data::Domains,
            "listDomains",
            "/v1/domains",
            "Registrable domains, of any suffix or of some, that pass the filters",
            Answer::List("DomainRow", DomainRow::COLUMNS),
        )
    },
    Route {
        in_path: &[&NAME],
        reasons: OF_A_LOOKUP,
        example: "/v1/name/www.example.com",
        ..data(
            Data::Name,
            "getName",
            "/v1/name/{name}",
            "When each source first and last saw a name",
            Answer::Data("HostDetails"),
        )
    },
    Route {
        in_path: &[&DOMAIN],
        reasons: OF_A_LOOKUP,
        example: "/v1/domain/example.com",
        ..data(
            Data::Domain,
            "getDomain",
            "/v1/domain/{domain}",
            "Sightings, evidence and recent names of a name's registrable domain",
            Answer::Data("Domain"),
        )
    },
    Route {
        reasons: &[UnsupportedBySource],
        ..data(
            Data::Lookup,
            "lookUp",
            "/v1/lookup",
            r#"Up to 500 names and domains, from the body {"names": [], "domains": []}"#,
            Answer::Data("Lookups"),
        )
    },
    Route {
        in_path: &[&pairs::ADDRESS],
        in_query: pairs::OF_IP,
        reasons: OF_PAIRS,
        example: "/v1/ip/192.0.2.0/24",
        ..data(
            Data::Ip,
            "listNamesByAddress",
            "/v1/ip/{address}",
            "Names that resolved to an address or a block in a month",
            Answer::List("Resolution", Resolution::COLUMNS),
        )
    },
    Route {
        in_path: &[&pairs::TARGET],
        in_query: pairs::OF_CNAMES,
        reasons: OF_PAIRS,
        example: "/v1/cnames/www.example.com",
        ..data(
            Data::Cnames,
            "listNamesByTarget",
            "/v1/cnames/{target}",
            "Names whose CNAME record pointed at a target in a month",
            Answer::List("Alias", Alias::COLUMNS),
        )
    },
    Route {
        in_query: feed::OF_SUFFIXES,
        reasons: OF_COUNTS,
        example: "/v1/suffixes?since=7d",
        ..data(
            Data::Suffixes,
            "countBySuffix",
            "/v1/suffixes",
            "New domains counted by suffix, over whole days",
            Answer::Data("Suffixes"),
        )
    },
    Route {
        in_query: feed::OF_DAYS,
        reasons: OF_COUNTS,
        example: "/v1/days?since=7d",
        ..data(
            Data::Days,
            "countByDay",
            "/v1/days",
            "New domains counted by day",
            Answer::Data("Days"),
        )
    },
    Route {
        in_query: &[&DATASET, &SOURCE, &BEFORE, &LIMIT, &FORMAT],
        example: "/v1/dumps?dataset=new",
        ..data(
            Data::Dumps,
            "listDumps",
            "/v1/dumps",
            "The bulk files, newest first",
            Answer::List("Dump", Dump::COLUMNS),
        )
    },
    Route {
        in_path: &[&FILE_DATE],
        example: "/v1/dumps/names/2026-10-27.txt.gz",
        ..data(
            Data::NamesDump,
            "getNamesDump",
            "/v1/dumps/names/{date}.txt.gz",
            "Each name seen on a day",
            Answer::File,
        )
    },
    Route {
        in_path: &[&FILE_SOURCE, &FILE_DATE],
        example: "/v1/dumps/names-by-source/thc-ct/2026-10-27.txt.gz",
        ..data(
            Data::SourceDump,
            "getSourceDump",
            "/v1/dumps/names-by-source/{source}/{date}.txt.gz",
            "Each name that one source saw on a day",
            Answer::File,
        )
    },
    Route {
        in_path: &[&FILE_DATE],
        example: "/v1/dumps/new/2026-10-27.tsv.gz",
        ..data(
            Data::NewDump,
            "getNewDump",
            "/v1/dumps/new/{date}.tsv.gz",
            "The new domains of a day",
            Answer::File,
        )
    },
    Route {
        in_path: &[&FILE_MONTH],
        in_query: &[&TAG],
        reasons: &[NotFound],
        example: "/v1/dumps/rdns/2026-10",
        ..data(
            Data::RawFile,
            "getRdnsDump",
            "/v1/dumps/rdns/{month}",
            "The chunks of a month's reverse DNS, as it was published",
            Answer::Data("RawFile"),
        )
    },
    Route {
        in_path: &[&FILE_MONTH, &CHUNK],
        in_query: &[&TAG],
        example: "/v1/dumps/rdns/2026-10/0",
        ..data(
            Data::RawChunk,
            "getRdnsChunk",
            "/v1/dumps/rdns/{month}/{n}",
            "One of those chunks",
            Answer::File,
        )
    },
    data(
        Data::Sources,
        "listSources",
        "/v1/sources",
        "Each source, with its freshness and gaps",
        Answer::Data("Sources"),
    ),
    data(
        Data::Status,
        "getStatus",
        "/v1/status",
        "How fresh and how large the corpus is",
        Answer::Data("Status"),
    ),
    Route {
        in_query: &[&DATE],
        reasons: &[NotFound],
        ..data(
            Data::Coverage,
            "getCoverage",
            "/v1/coverage",
            "How much the sources overlap",
            Answer::Data("Coverage"),
        )
    },
    data(
        Data::Index,
        "getLatestIndex",
        "/v1/index/latest",
        "The root's digest and place, to read the corpus with no server",
        Answer::Data("Index"),
    ),
    data(
        Data::Health,
        "getHealth",
        "/healthz",
        "200, or 503 if the root is over 6 hours old or unreadable",
        Answer::Health,
    ),
    document(Document::Home, "getHome", "/", "A page for a browser, and llms.txt for others"),
    document(Document::Llms, "getLlms", "/llms.txt", "The routes in brief"),
    document(
        Document::LlmsFull,
        "getLlmsFull",
        "/llms-full.txt",
        "The routes, parameters and errors",
    ),
    document(Document::OpenApi, "getOpenApi", "/openapi.json", "OpenAPI 3.1"),
    document(Document::Skill, "getSkill", "/SKILL.md", "How an agent should use this API"),
    document(Document::Stable, "getStable", "/stable.json", "What will keep working"),
];
