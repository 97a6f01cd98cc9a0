//! Numbers, texts, times and collections.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use dpk::dump::DumpKind;
use dpk::feed::Class;
use dpk::record::{Basis, Confidence};
use dpk::source::{Freshness, SourceId};
use dpk::{Dataset, Day, Digest, Moment, Month, Name, Precision, Sha256, Tag, Timestamp};
use dpk_reader::Cursor;
use dpk_reader::answer::{Caveat, HitKind, Maturity, Place};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyTuple, PyTzInfo};

use super::{Object, ToPython};
use crate::wait::check_signals;

const SECONDS_A_DAY: i64 = 86_400;
/// What `date.toordinal` gives for 1970-01-01.
const UNIX_EPOCH_ORDINAL: i64 = 719_163;

/// Implements [`ToPython`] for types that `$convert` turns into something that PyO3 knows.
macro_rules! convert {
    (|$value:ident| $convert:expr, for $($type:ty),* $(,)?) => {$(
        impl ToPython for $type {
            fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
                let $value = self;
                $convert.into_bound_py_any(py)
            }
        }
    )*};
}

convert!(|value| value, for bool, u8, u64, usize, str, String, IpAddr);
convert!(|text| &**text, for Arc<str>);
convert!(|confidence| stated(*confidence), for Confidence);
convert!(|value| value.to_string(), for Caveat, Cursor, Digest, Month, Sha256);
convert!(
    |value| value.as_str(),
    for Basis, Class, Dataset, DumpKind, Freshness, HitKind, Maturity, Name, Place, Precision,
    SourceId, Tag,
);

/// A confidence from 1 to 10, unless the source has stated none.
pub(crate) fn stated(confidence: Confidence) -> Option<u8> {
    (confidence != Confidence::UNSTATED).then(|| confidence.get())
}

impl ToPython for Timestamp {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        static START: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        static TIMEDELTA: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        // `fromtimestamp` would fail on Windows for a time before 1970.
        let start = START.get_or_try_init(py, || {
            let arguments = (1970, 1, 1, 0, 0, 0, 0, PyTzInfo::utc(py)?);
            py.import("datetime")?.call_method1("datetime", arguments).map(Bound::unbind)
        })?;
        let elapsed = TIMEDELTA.import(py, "datetime", "timedelta")?.call1((0, self.unix()))?;
        start.bind(py).add(elapsed)
    }
}

impl ToPython for Day {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        static FROM_ORDINAL: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let from_ordinal = FROM_ORDINAL.get_or_try_init(py, || {
            py.import("datetime")?.getattr("date")?.getattr("fromordinal").map(Bound::unbind)
        })?;
        let ordinal = UNIX_EPOCH_ORDINAL + self.start().unix().div_euclid(SECONDS_A_DAY);
        from_ordinal.bind(py).call1((ordinal,))
    }
}

impl ToPython for Moment {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        match self {
            Self::Second(time) => time.to_python(py),
            Self::Day(day) => day.to_python(py),
        }
    }
}

impl<T: ToPython + ?Sized> ToPython for &T {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        T::to_python(self, py)
    }
}

impl ToPython for Py<PyAny> {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(self.bind(py).clone())
    }
}

impl<T: ToPython> ToPython for Option<T> {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        match self {
            Some(value) => value.to_python(py),
            None => Ok(py.None().into_bound(py)),
        }
    }
}

/// The items of a field are a tuple, so that the record cannot be changed.
impl<T: ToPython> ToPython for Vec<T> {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let items: Vec<_> = self.iter().map(|item| item.to_python(py)).collect::<PyResult<_>>()?;
        Ok(PyTuple::new(py, items)?.into_any())
    }
}

/// Items that Python gets as a list. There may be millions.
pub(crate) struct Listed<T>(pub(crate) Vec<T>);

impl<T: ToPython> ToPython for Listed<T> {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let list = PyList::empty(py);
        for item in &self.0 {
            check_signals(py)?;
            list.append(item.to_python(py)?)?;
        }
        Ok(list.into_any())
    }
}

impl<K: ToPython, V: ToPython> ToPython for BTreeMap<K, V> {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let dict = PyDict::new(py);
        for (key, value) in self {
            dict.set_item(key.to_python(py)?, value.to_python(py)?)?;
        }
        Ok(dict.into_any())
    }
}
