//! An open corpus, and its lookups.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use dpk::dump::Dump;
use dpk::store::BoxedStore;
use dpk::{Day, Digest, Name, Result};
use dpk_bindings::{AnySearch, Arguments};
use dpk_reader::client::DiskCache;
use dpk_reader::{Options, WhichRoot};
use dpk_sources::list::parse_name;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arguments::{self, Clock, path, value};
use crate::error::{Outcome, invalid};
use crate::objects::{Listed, Object, ToPython};
use crate::query::Query;
use crate::store::{Access, Location};
use crate::wait::wait;
use crate::warnings::deliver;

pub(crate) type Reader = dpk_reader::Corpus<BoxedStore>;

#[pyclass(frozen, module = "dpk._native")]
pub(crate) struct Corpus {
    reader: Reader,
    clock: Clock,
    /// What messages call each store.
    #[pyo3(get)]
    stores: Vec<String>,
}

#[pymethods]
impl Corpus {
    /// Opens `stores` as one corpus, at `roots` if it was open before.
    #[staticmethod]
    fn open(
        py: Python<'_>,
        stores: Vec<Option<PathBuf>>,
        roots: Option<Vec<String>>,
        now: Option<&str>,
        options: &str,
    ) -> Outcome<Self> {
        let clock = Clock::new(now)?;
        let mut given = clock.arguments(options)?;
        let now = clock.now()?;
        let root = given.one("root", |text| WhichRoot::parse_typed(text, now))?.unwrap_or_default();
        let allows_missing_packs = given.flag("allow_missing_packs")?;
        let access = Access::take(&mut given)?;
        let cache = disk_cache(&mut given)?;
        let options = read_options(&mut given, &access, clock)?;
        given.finish()?;

        let locations = Location::all(&stores)?;
        check_root(&root, locations.len())?;
        let roots = match roots {
            Some(roots) => Vec::from_iter(digests(&roots)?.into_iter().map(WhichRoot::from)),
            None => vec![root; locations.len()],
        };
        let mut readers = Vec::new();
        for (location, root) in locations.iter().zip(roots) {
            let store = access.read(location, cache.clone())?;
            let reader = wait(py, Reader::open_at(store, root, options.clone()))?;
            readers.push(reader.map_err(|error| error.context(location.name()))?);
        }
        let union = Reader::union(readers)?;
        let reader = if allows_missing_packs { union.allow_missing_packs() } else { union };
        Ok(Self { reader, clock, stores: locations.iter().map(Location::name).collect() })
    }

    fn query(&self, py: Python<'_>, name: &str, subject: &str, filters: &str) -> Outcome<Query> {
        // A hunt for many brands takes a while to compile.
        let search =
            py.detach(|| AnySearch::new(name, value(subject)?, self.clock.arguments(filters)?))?;
        Ok(Query::new(self.reader.clone(), search))
    }

    fn name<'py>(&self, py: Python<'py>, name: &str) -> Outcome<Object<'py>> {
        let name = dpk_bindings::name(name)?;
        Ok(deliver(py, &wait(py, self.reader.name(&name))??)?)
    }

    fn names<'py>(&self, py: Python<'py>, names: Vec<String>) -> Outcome<Object<'py>> {
        let names = py.detach(|| parse_names(&names))?;
        Ok(deliver(py, &wait(py, self.reader.names(&names))??.map(Listed))?)
    }

    fn domain<'py>(&self, py: Python<'py>, name: &str) -> Outcome<Object<'py>> {
        let name = dpk_bindings::name(name)?;
        Ok(deliver(py, &wait(py, self.reader.domain(&name))??)?)
    }

    fn domains<'py>(&self, py: Python<'py>, names: Vec<String>) -> Outcome<Object<'py>> {
        let names = py.detach(|| parse_names(&names))?;
        Ok(deliver(py, &wait(py, self.reader.domains(&names))??.map(Listed))?)
    }

    fn dossier<'py>(&self, py: Python<'py>, name: &str) -> Outcome<Object<'py>> {
        let name = dpk_bindings::name(name)?;
        Ok(deliver(py, &wait(py, self.reader.dossier(&name))??)?)
    }

    fn dossiers<'py>(&self, py: Python<'py>, names: Vec<String>) -> Outcome<Object<'py>> {
        let names = py.detach(|| parse_names(&names))?;
        Ok(deliver(py, &wait(py, self.reader.dossiers(&names))??.map(Listed))?)
    }

    fn split<'py>(&self, py: Python<'py>, text: &str) -> Outcome<Object<'py>> {
        let name = parse_name(text)?;
        Ok(crate::names::parts(py, &name, wait(py, self.reader.suffix_list())??)?)
    }

    fn status<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.reader.status().to_python(py)
    }

    fn as_of<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.reader.as_of().to_python(py)
    }

    fn roots(&self) -> Vec<String> {
        self.reader.roots().iter().map(Digest::to_string).collect()
    }

    fn at(&self, py: Python<'_>, root: &str) -> Outcome<Self> {
        let root = WhichRoot::parse_typed(root, self.clock.now()?)?;
        Ok(self.with(wait(py, self.reader.at(root))??))
    }

    fn at_roots(&self, py: Python<'_>, roots: Vec<String>) -> Outcome<Self> {
        Ok(self.with(wait(py, self.reader.at_roots(&digests(&roots)?))??))
    }

    fn previous(&self, py: Python<'_>) -> Outcome<Option<Self>> {
        Ok(wait(py, self.reader.previous())??.map(|reader| self.with(reader)))
    }

    fn revision<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let previous = wait(py, self.reader.previous())??;
        Ok(self.reader.revision(previous.as_ref()).to_python(py)?)
    }

    fn coverage<'py>(&self, py: Python<'py>, day: &str) -> Outcome<Option<Bound<'py, PyBytes>>> {
        let day = Day::parse_typed(day, self.clock.now()?)?;
        Ok(wait(py, self.reader.coverage(day))??.map(|json| PyBytes::new(py, &json)))
    }

    fn dumps<'py>(&self, py: Python<'py>, filters: &str) -> Outcome<Object<'py>> {
        let filter = dpk_bindings::dump_filter(self.clock.arguments(filters)?)?;
        Ok(Listed(wait(py, self.reader.dumps(&filter))??).to_python(py)?)
    }

    fn download(&self, py: Python<'_>, dump: &str) -> Outcome<Download> {
        let dump: Dump = serde_json::from_str(dump).map_err(invalid)?;
        Ok(Download(Mutex::new(wait(py, self.reader.download(&dump))??)))
    }
}

impl Corpus {
    fn with(&self, reader: Reader) -> Self {
        Self { reader, clock: self.clock, stores: self.stores.clone() }
    }
}

/// The pieces of a bulk file. The mutex only makes it `Sync`, as Python's objects must be.
#[pyclass(module = "dpk._native")]
pub(crate) struct Download(Mutex<dpk_reader::Download<BoxedStore>>);

#[pymethods]
impl Download {
    fn read<'py>(&mut self, py: Python<'py>) -> Outcome<Option<Bound<'py, PyBytes>>> {
        let download = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        Ok(wait(py, download.next())??.map(|piece| PyBytes::new(py, &piece)))
    }
}

pub(crate) fn digests(roots: &[String]) -> Result<Vec<Digest>> {
    roots.iter().map(|root| root.parse()).collect()
}

fn parse_names(names: &[String]) -> Result<Vec<Name>> {
    names.iter().map(|name| dpk_bindings::name(name)).collect()
}

fn check_root(root: &WhichRoot, stores: usize) -> Result<()> {
    if stores > 1 && !matches!(root, WhichRoot::Latest | WhichRoot::Time(_)) {
        return Err(invalid("with several stores, a root can be given only as a time"));
    }
    Ok(())
}

fn disk_cache(given: &mut Arguments) -> Result<Option<DiskCache>> {
    let cache = path(given, "cache_dir")?.map(DiskCache::new);
    match (cache, given.number("cache_size", 0..=u64::MAX)?) {
        (Some(cache), Some(bytes)) => Ok(Some(cache.capacity(bytes))),
        (None, Some(_)) => Err(invalid("cache_size needs a cache_dir")),
        (cache, None) => Ok(cache),
    }
}

fn read_options(given: &mut Arguments, access: &Access, clock: Clock) -> Result<Options> {
    // While some packs wait for the registry, as many wait for the host of its blobs.
    let packs_at_once = 2 * access.concurrency;
    // A scan that yields can be interrupted, and never holds the GIL for longer than one block.
    let mut options = Options::new().concurrency(packs_at_once).yield_between_blocks(true);
    if let Some(threads) = arguments::threads(given)? {
        options = options.threads(threads);
    }
    if let Some(now) = clock.fixed {
        options = options.now(now);
    }
    Ok(options)
}
