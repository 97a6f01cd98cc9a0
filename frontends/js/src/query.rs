//! The ways to read a query: as rows, as a page, or as counts.

use dpk::{Digest, Error, ErrorKind, Result, Timestamp};
use dpk_bindings::{AnySearch, Arguments, Case};
use dpk_js_host::{AnyStore, Host};
use dpk_reader::answer::{Answer, NameCount};
use dpk_reader::{Corpus, Paging};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::json;
use crate::rows::Rows;

const DEFAULT_PAGE_LEN: usize = 1000;
/// A page is in memory several times over while it is converted.
const MAX_PAGE_LEN: usize = 10_000;

/// A query as `lib/query.ts` describes it.
#[derive(Deserialize)]
struct Description {
    query: String,
    #[serde(default)]
    subject: Value,
    filters: Value,
}

pub(crate) struct Query {
    corpus: Corpus<AnyStore>,
    search: AnySearch,
}

impl Query {
    pub(crate) fn new(corpus: Corpus<AnyStore>, description: &str, now: Timestamp) -> Result<Self> {
        let Description { query, subject, filters } = json::parse(description)?;
        #[cfg(not(feature = "hunt"))]
        refuse_hunt(&filters)?;
        let search = AnySearch::new(&query, subject, Arguments::new(filters, Case::Camel, now)?)?;
        Ok(Self { corpus, search })
    }

    pub(crate) async fn rows(self, mut options: Arguments, host: Host) -> Result<Rows> {
        let earlier: Vec<Digest> = options.list("added_since", str::parse)?;
        options.finish()?;

        let corpus = self.corpus;
        Ok(match self.search {
            AnySearch::Names(search) if !earlier.is_empty() => {
                Rows::new(corpus.query(search).added_since_roots(&earlier).await?, host)
            }
            AnySearch::Feed(search) if !earlier.is_empty() => {
                Rows::new(corpus.query(search).added_since_roots(&earlier).await?, host)
            }
            _ if !earlier.is_empty() => return Err(not_offered("addedSince")),
            AnySearch::Names(search) => Rows::new(corpus.query(search).rows()?, host),
            AnySearch::Feed(search) => Rows::new(corpus.query(search).rows()?, host),
            AnySearch::Addresses(search) => Rows::new(corpus.query(search).rows()?, host),
            AnySearch::Aliases(search) => Rows::new(corpus.query(search).rows()?, host),
        })
    }

    pub(crate) async fn page(self, mut options: Arguments) -> Result<String> {
        let limit = options.number("limit", 1..=MAX_PAGE_LEN)?.unwrap_or(DEFAULT_PAGE_LEN);
        let paging = Paging::limit(limit)
            .cursor(options.one("cursor", str::parse)?)
            .block_budget(options.number("block_budget", 1..=usize::MAX)?.unwrap_or(usize::MAX));
        let corpus = match options.number("request_budget", 1..=usize::MAX)? {
            Some(requests) => self.corpus.with_request_budget(requests),
            None => self.corpus,
        };
        let in_full = matches!(self.search, AnySearch::Feed(_)) && options.flag("in_full")?;
        options.finish()?;

        Ok(match self.search {
            AnySearch::Feed(search) if in_full => {
                json::page(&corpus.query(search).page_in_full(paging).await?)
            }
            AnySearch::Feed(search) => json::page(&corpus.query(search).page(paging).await?),
            AnySearch::Names(search) => json::page(&corpus.query(search).page(paging).await?),
            AnySearch::Addresses(search) => json::page(&corpus.query(search).page(paging).await?),
            AnySearch::Aliases(search) => json::page(&corpus.query(search).page(paging).await?),
        })
    }

    /// Answers the method of `lib/query.ts` that is called `method`.
    pub(crate) async fn summarize(self, method: &str) -> Result<String> {
        let corpus = self.corpus;
        Ok(match (self.search, method) {
            (AnySearch::Names(search), "countByParent") => {
                counts_text(&corpus.query(search).count_by_parent().await?)
            }
            (AnySearch::Names(search), "countByDomain") => {
                counts_text(&corpus.query(search).count_by_domain().await?)
            }
            (AnySearch::Feed(search), "countByDay") => {
                json::answer(&corpus.query(search).count_by_day().await?, |days| {
                    let days = days.iter();
                    days.map(
                        |day| json!({ "date": day.date, "count": day.new, "suspect": day.suspect }),
                    )
                    .collect()
                })
            }
            (AnySearch::Feed(search), "countBySuffix") => {
                json::answer(&corpus.query(search).count_by_suffix().await?, |suffixes| {
                    let mut rows = Vec::new();
                    for (suffix, count) in suffixes {
                        rows.push(json!({
                            "suffix": suffix,
                            "count": count.new,
                            "suspect": count.suspect,
                            "bySource": count.by_source,
                        }));
                    }
                    rows.into()
                })
            }
            (AnySearch::Addresses(search), "months") => {
                json!(Vec::from_iter(corpus.query(search).months())).to_string()
            }
            (AnySearch::Aliases(search), "months") => {
                json!(Vec::from_iter(corpus.query(search).months())).to_string()
            }
            _ => return Err(not_offered(method)),
        })
    }
}

/// These would be refused as unknown anyway, but without a word on where to find them.
#[cfg(not(feature = "hunt"))]
fn refuse_hunt(filters: &Value) -> Result<()> {
    let names = ["match", "regex", "like", "lure", "minScore", "exclude"];
    let Some(name) = names.into_iter().find(|name| !filters[name].is_null()) else { return Ok(()) };
    let cause = format_args!("{name}: for this filter, import Corpus from \"dpk/hunt\"");
    Err(Error::new(ErrorKind::InvalidArgument, cause))
}

fn counts_text(counts: &Answer<Vec<NameCount>>) -> String {
    json::answer(counts, |counts| json!(counts))
}

fn not_offered(method: &str) -> Error {
    Error::new(ErrorKind::InvalidArgument, format_args!("this kind of query has no {method}"))
}
