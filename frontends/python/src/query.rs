//! A search of any kind on a corpus.

use std::collections::BTreeMap;

use dpk::{Error, Month};
use dpk_bindings::AnySearch;
use dpk_reader::answer::DayCount;
use dpk_reader::search::{FeedSearch, NameSearch};
use dpk_reader::{Cursor, Paging, QueryBuilder};
use pyo3::prelude::*;

use crate::arguments::Clock;
use crate::corpus::{Reader, digests};
use crate::error::{Outcome, invalid};
use crate::objects::{CountsByName, Listed, Object};
use crate::rows::Rows;
use crate::wait::wait;
use crate::warnings::deliver;

#[pyclass(frozen, module = "dpk._native")]
pub(crate) struct Query {
    reader: Reader,
    search: AnySearch,
}

/// Evaluates the same expression for whichever kind of query this is.
macro_rules! with_query {
    ($self:ident, $query:ident => $work:expr) => {
        with_query!($self, $query => $work, for Names, Feed, Addresses, Aliases)
    };
    ($self:ident, $query:ident => $work:expr, for $($kind:ident),*) => {
        match &$self.search {
            $(AnySearch::$kind(search) => {
                let $query = $self.reader.query(search.clone());
                $work
            })*
        }
    };
}

#[pymethods]
impl Query {
    fn rows(&self, py: Python<'_>, cursor: Option<&str>) -> Outcome<Rows> {
        let cursor = cursor.map(str::parse::<Cursor>).transpose()?;
        with_query!(self, query => match &cursor {
            Some(cursor) => Rows::new(py, wait(py, query.rows_from(cursor))??),
            None => Rows::new(py, py.detach(|| query.rows())?),
        })
    }

    fn page<'py>(&self, py: Python<'py>, paging: &str) -> Outcome<Object<'py>> {
        let paging = read_paging(paging)?;
        Ok(with_query!(self, query => deliver(py, &wait(py, query.page(paging))??.map(Listed)))?)
    }

    fn page_in_full<'py>(&self, py: Python<'py>, paging: &str) -> Outcome<Object<'py>> {
        let page = wait(py, self.feed()?.page_in_full(read_paging(paging)?))??;
        Ok(deliver(py, &page.map(Listed))?)
    }

    fn added_since(&self, py: Python<'_>, roots: Vec<String>) -> Outcome<Rows> {
        let roots = digests(&roots)?;
        match self.search {
            AnySearch::Feed(_) => Rows::new(py, wait(py, self.feed()?.added_since_roots(&roots))??),
            _ => Rows::new(py, wait(py, self.names()?.added_since_roots(&roots))??),
        }
    }

    fn count_by_parent<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        Ok(deliver(py, &wait(py, self.names()?.count_by_parent())??.map(CountsByName))?)
    }

    fn count_by_domain<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        Ok(deliver(py, &wait(py, self.names()?.count_by_domain())??.map(CountsByName))?)
    }

    fn bytes_to_read(&self, py: Python<'_>) -> Outcome<u64> {
        Ok(wait(py, self.names()?.bytes_to_read())??)
    }

    fn count_by_suffix<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        Ok(deliver(py, &wait(py, self.feed()?.count_by_suffix())??)?)
    }

    fn count_by_day<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let counts = wait(py, self.feed()?.count_by_day())??;
        let by_day =
            |days: Vec<DayCount>| BTreeMap::from_iter(days.iter().map(|it| (it.date, *it)));
        Ok(deliver(py, &counts.map(by_day))?)
    }

    fn months(&self) -> Outcome<Vec<String>> {
        let months: Vec<Month> = match &self.search {
            AnySearch::Addresses(search) => self.reader.query(search.clone()).months().collect(),
            AnySearch::Aliases(search) => self.reader.query(search.clone()).months().collect(),
            _ => return Err(only_for("addresses or CNAME records").into()),
        };
        Ok(months.iter().map(Month::to_string).collect())
    }
}

impl Query {
    pub(crate) fn new(reader: Reader, search: AnySearch) -> Self {
        Self { reader, search }
    }

    fn names(&self) -> dpk::Result<QueryBuilder<Reader, NameSearch>> {
        match &self.search {
            AnySearch::Names(search) => Ok(self.reader.query(search.clone())),
            _ => Err(only_for("names")),
        }
    }

    fn feed(&self) -> dpk::Result<QueryBuilder<Reader, FeedSearch>> {
        match &self.search {
            AnySearch::Feed(search) => Ok(self.reader.query(search.clone())),
            _ => Err(only_for("what is new")),
        }
    }
}

fn only_for(what: &str) -> Error {
    invalid(format_args!("only a query for {what} can do that"))
}

fn read_paging(json: &str) -> dpk::Result<Paging> {
    let mut given = Clock::new(None)?.arguments(json)?;
    let limit = given.number("limit", 1..=usize::MAX)?;
    let limit = limit.ok_or_else(|| invalid("a page needs a limit"))?;
    let blocks = given.number("block_budget", 1..=usize::MAX)?.unwrap_or(usize::MAX);
    let cursor: Option<Cursor> = given.one("cursor", str::parse)?;
    given.finish()?;
    Ok(Paging::limit(limit).block_budget(blocks).cursor(cursor))
}
