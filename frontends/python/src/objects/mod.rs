//! From the reader's answers to the types that `dpk._rows` and `dpk._records` declare.

mod answers;
mod rows;
mod values;

use pyo3::prelude::*;

pub(crate) use self::answers::CountsByName;
pub(crate) use self::rows::RowObject;
pub(crate) use self::values::{Listed, stated};

pub(crate) type Object<'py> = Bound<'py, PyAny>;

/// A value that Python has a type for. Unlike PyO3's trait, this one can be given to other crates' types.
pub(crate) trait ToPython {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>>;
}

/// Makes an instance of a class of `dpk._records`, from its fields by name.
macro_rules! record {
    ($py:ident, $class:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        use pyo3::{intern, sync::PyOnceLock, types};
        use $crate::objects::ToPython;

        static CLASS: PyOnceLock<Py<types::PyType>> = PyOnceLock::new();
        let fields = types::PyDict::new($py);
        $(fields.set_item(intern!($py, stringify!($field)), ToPython::to_python(&$value, $py)?)?;)*
        CLASS.import($py, "dpk._records", stringify!($class))?.call((), Some(&fields))
    }};
}
pub(crate) use record;
