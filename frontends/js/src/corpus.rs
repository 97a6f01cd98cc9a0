//! The calls of `lib/corpus.ts` and `lib/query.ts`. Each takes a promise that aborts it.

use std::cell::RefCell;
use std::rc::Rc;

use dpk::{Day, Name, Result, Timestamp};
use dpk_bindings::{Arguments, Case, dump_filter};
use dpk_js_host::{AnyStore, Host};
use dpk_reader::WhichRoot;
use js_sys::{Promise, Uint8Array};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::open::Settings;
use crate::query::Query;
use crate::{call, json};

/// A corpus at one root.
#[derive(Clone, Debug)]
#[wasm_bindgen]
pub struct Corpus {
    corpus: dpk_reader::Corpus<AnyStore>,
    host: Host,
    fixed_now: Option<Timestamp>,
}

impl Corpus {
    fn now(&self) -> Timestamp {
        self.fixed_now.unwrap_or_else(dpk_js_host::now)
    }

    fn arguments(&self, text: &str) -> Result<Arguments> {
        Arguments::new(json::parse(text)?, Case::Camel, self.now())
    }

    fn query(&self, description: &str) -> Result<Query> {
        Query::new(self.corpus.clone(), description, self.now())
    }

    /// Starts `work` on this corpus. In a Worker it gets stores of its own, because a request that waits
    /// for another's I/O hangs if that one ends first.
    fn start<T: Into<JsValue>>(
        &self,
        aborted: Promise,
        work: impl AsyncFnOnce(Self) -> Result<T> + 'static,
    ) -> Promise {
        let mut own = self.clone();
        if !self.host.shares_io() {
            own.corpus = self.corpus.map_stores(|store| store.independent(&self.host));
        }
        call::start(&self.host, aborted, async move { work(own).await })
    }
}

#[wasm_bindgen]
impl Corpus {
    /// Gives the `Corpus` of a list of stores. If there are `roots`, it is pinned to those.
    pub fn open(
        host: Host,
        stores: String,
        options: String,
        roots: Vec<String>,
        aborted: Promise,
    ) -> Promise {
        call::start(&host.clone(), aborted, async move {
            let settings = Settings::parse(json::parse(&options)?)?;
            let corpus = settings.open(json::parse(&stores)?, &roots, &host).await?;
            Ok(Self { corpus, host, fixed_now: settings.now })
        })
    }

    /// Gives the `Corpus` at another root.
    pub fn at(&self, root: String, aborted: Promise) -> Promise {
        self.start(aborted, async move |own| {
            let corpus = own.corpus.at(WhichRoot::parse_typed(&root, own.now())?).await?;
            Ok(Self { corpus, ..own })
        })
    }

    /// Gives the `Corpus` at the root before, if there is one.
    pub fn previous(&self, aborted: Promise) -> Promise {
        self.start(aborted, async move |own| {
            Ok(own.corpus.previous().await?.map(|corpus| Self { corpus, ..own }))
        })
    }

    /// The digest of each store's root.
    pub fn roots(&self) -> Vec<String> {
        self.corpus.roots().iter().map(ToString::to_string).collect()
    }

    /// The status, as JSON.
    pub fn status(&self) -> String {
        json::in_camel_case(json!(self.corpus.status())).to_string()
    }

    /// Looks up a list of names, and gives the answer as JSON.
    pub fn names(&self, names: String, aborted: Promise) -> Promise {
        self.start(aborted, async move |own| {
            let answer = own.corpus.names(&parse_names(&names)?).await?;
            Ok(json::answer(&answer, |found| each_found(found, json::host_details)))
        })
    }

    /// Looks up a list of domains, and gives the answer as JSON.
    pub fn domains(&self, names: String, as_dossiers: bool, aborted: Promise) -> Promise {
        self.start(aborted, async move |own| {
            let names = parse_names(&names)?;
            let answer = if as_dossiers {
                own.corpus.dossiers(&names).await?
            } else {
                own.corpus.domains(&names).await?
            };
            Ok(json::answer(&answer, |found| each_found(found, json::domain)))
        })
    }

    /// Gives the [`Rows`](crate::Rows) of a query.
    pub fn rows(&self, query: String, options: String, aborted: Promise) -> Promise {
        self.start(aborted, async move |own| {
            own.query(&query)?.rows(own.arguments(&options)?, own.host).await
        })
    }

    /// Gives a page of a query, as JSON.
    pub fn page(&self, query: String, options: String, aborted: Promise) -> Promise {
        self.start(aborted, async move |own| {
            own.query(&query)?.page(own.arguments(&options)?).await
        })
    }

    /// Gives counts or the months of a query, as JSON.
    pub fn summarize(&self, query: String, method: String, aborted: Promise) -> Promise {
        self.start(aborted, async move |own| own.query(&query)?.summarize(&method).await)
    }

    /// Gives the list of bulk files, as JSON.
    pub fn dumps(&self, filters: String, aborted: Promise) -> Promise {
        self.start(aborted, async move |own| {
            let filter = dump_filter(own.arguments(&filters)?)?;
            Ok(json!(own.corpus.dumps(&filter).await?).to_string())
        })
    }

    /// Gives the [`Download`] of a bulk file.
    pub fn download(&self, dump: String, aborted: Promise) -> Promise {
        self.start(aborted, async move |own| {
            let download = own.corpus.download(&json::parse(&dump)?).await?;
            Ok(Download { download: Rc::new(RefCell::new(Some(download))), host: own.host })
        })
    }

    /// Gives the coverage table of a day as JSON, if there is one.
    pub fn coverage(&self, day: String, aborted: Promise) -> Promise {
        self.start(aborted, async move |own| {
            let table = own.corpus.coverage(Day::parse_typed(&day, own.now())?).await?;
            Ok(table.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
        })
    }
}

/// The bytes of a bulk file.
#[derive(Debug)]
#[wasm_bindgen]
pub struct Download {
    /// This is empty while a piece is being read, and after a failure.
    download: Rc<RefCell<Option<dpk_reader::Download<AnyStore>>>>,
    host: Host,
}

#[wasm_bindgen]
impl Download {
    /// Gives the next piece, or `undefined` after the last.
    pub fn next(&self, aborted: Promise) -> Promise {
        let slot = self.download.clone();
        call::start(&self.host, aborted, async move {
            let Some(mut download) = slot.take() else {
                return Err(dpk::Error::new(
                    dpk::ErrorKind::Io,
                    "the download has been broken off",
                ));
            };
            let piece = download.next().await?;
            slot.replace(Some(download));
            Ok(piece.map(|piece| Uint8Array::from(&piece[..])))
        })
    }
}

fn parse_names(text: &str) -> Result<Vec<Name>> {
    dpk_bindings::names(&json::parse(text)?)
}

fn each_found<T>(found: &[Option<T>], convert: fn(&T) -> Value) -> Value {
    found.iter().map(|found| found.as_ref().map_or(Value::Null, convert)).collect()
}
