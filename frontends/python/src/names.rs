//! Names by themselves, without a corpus.

use std::sync::LazyLock;

use dpk::{Name, SuffixList};
use dpk_sources::list::parse_name;
use pyo3::prelude::*;

use crate::error::Outcome;
use crate::objects::{Object, record};

static BUNDLED_LIST: LazyLock<SuffixList> = LazyLock::new(dpk_writer::bundled_suffix_list);

#[pyfunction]
pub(crate) fn normalize(text: &str) -> Outcome<String> {
    Ok(parse_name(text)?.to_string())
}

#[pyfunction]
pub(crate) fn split<'py>(py: Python<'py>, text: &str) -> Outcome<Object<'py>> {
    Ok(parts(py, &parse_name(text)?, &BUNDLED_LIST)?)
}

pub(crate) fn parts<'py>(py: Python<'py>, name: &Name, list: &SuffixList) -> PyResult<Object<'py>> {
    record!(
        py,
        NameParts {
            name: name,
            suffix: list.suffix(name),
            domain: list.domain(name),
            site: list.site(name),
            shared: list.is_shared(name),
        }
    )
}
