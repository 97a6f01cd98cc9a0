//! The rows of queries, which are named tuples because those are the cheapest objects to make.

use dpk_reader::answer::{Alias, Arrival, Hit, Host, Registration, Resolution, Seen, SourceSeen};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyTuple, PyType};

use super::{Object, ToPython};

/// A row that an iterator gives.
pub(crate) trait RowObject: ToPython {
    /// What one row keeps for the next.
    type Cache: Default + Send;

    fn to_object<'py>(&self, py: Python<'py>, _cache: &mut Self::Cache) -> PyResult<Object<'py>> {
        self.to_python(py)
    }
}

/// Makes a named tuple of `dpk._rows`, from its fields in their order.
macro_rules! row {
    ($py:ident, $class:ident($($value:expr),* $(,)?)) => {{
        static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let fields = PyTuple::new($py, [$(ToPython::to_python(&$value, $py)?),*])?;
        named_tuple(CLASS.import($py, "dpk._rows", stringify!($class))?, fields)
    }};
}

/// The class's own `__new__` is written in Python, and only passes its arguments on to this one.
fn named_tuple<'py>(
    class: &Bound<'py, PyType>,
    fields: Bound<'py, PyTuple>,
) -> PyResult<Object<'py>> {
    static NEW: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = class.py();
    let new =
        NEW.get_or_try_init(py, || py.get_type::<PyTuple>().getattr("__new__").map(Bound::unbind))?;
    new.bind(py).call1((class, fields))
}

/// The objects for a host's sightings. Its neighbours mostly have the same ones, and share these.
pub(crate) struct SeenObjects {
    seen: Seen,
    first: Py<PyAny>,
    last: Py<PyAny>,
    sources: Py<PyAny>,
    sightings: Py<PyAny>,
}

impl SeenObjects {
    fn new(py: Python<'_>, seen: &Seen) -> PyResult<Self> {
        Ok(Self {
            seen: seen.clone(),
            first: seen.first.to_python(py)?.unbind(),
            last: seen.last.to_python(py)?.unbind(),
            sources: source_ids(seen).to_python(py)?.unbind(),
            sightings: seen.sources.to_python(py)?.unbind(),
        })
    }
}

pub(super) fn source_ids(seen: &Seen) -> Vec<&str> {
    seen.sources.iter().map(|seen| seen.source.as_str()).collect()
}

impl RowObject for Host {
    type Cache = Option<SeenObjects>;

    fn to_object<'py>(&self, py: Python<'py>, cache: &mut Self::Cache) -> PyResult<Object<'py>> {
        let seen = match cache {
            Some(objects) if objects.seen == self.seen => objects,
            other => other.insert(SeenObjects::new(py, &self.seen)?),
        };
        row!(
            py,
            Host(
                self.name,
                seen.first,
                seen.last,
                seen.sources,
                self.wild,
                self.exact,
                self.censored,
                self.matched,
                seen.sightings,
            )
        )
    }
}

impl ToPython for Host {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.to_object(py, &mut None)
    }
}

impl RowObject for Arrival {
    type Cache = ();
}

impl ToPython for Arrival {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let seen = self.seen.as_ref();
        row!(
            py,
            Arrival(
                self.name,
                self.first_seen,
                self.sources,
                self.bases,
                self.class,
                self.registered,
                Vec::from_iter(self.flag_names()),
                self.shared,
                self.wild,
                self.matched,
                seen.map(|seen| seen.last),
                seen.map(|seen| &seen.sources),
            )
        )
    }
}

impl RowObject for Resolution {
    type Cache = ();
}

impl ToPython for Resolution {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        row!(py, Resolution(self.name, self.address, self.domain, self.suffix, self.wild))
    }
}

impl RowObject for Alias {
    type Cache = ();
}

impl ToPython for Alias {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        row!(py, Alias(self.name, self.target, self.wild))
    }
}

impl ToPython for SourceSeen {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        row!(py, Sighting(self.source, self.first, self.last))
    }
}

impl ToPython for Hit {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        row!(py, Hit(self.rule, self.kind, self.score, self.place))
    }
}

impl ToPython for Registration {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        row!(py, Registration(self.basis, self.confidence, self.sources))
    }
}
