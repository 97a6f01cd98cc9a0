//! The name of a CSV column or a JSON field.

use std::fmt;
use std::str::FromStr;

use dpk::{Error, ErrorKind, Quoted, Result};

/// Where the names are in a table or a JSON value: a heading, a field or dotted path of fields,
/// or a position counted from 1. Letter case does not matter.
///
/// ```
/// use dpk_sources::list::Column;
///
/// for text in ["Base Domain", "data.leaf_cert.all_domains", "2"] {
///     assert_eq!(text.parse::<Column>()?.to_string(), text);
/// }
/// assert!("0".parse::<Column>().is_err());
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Column(String);

impl Column {
    /// Names a column by a label that was found in a file, without checking it.
    pub(super) fn from_label(label: &str) -> Self {
        Self(label.into())
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns the position counted from 0, if the column is given as a number.
    pub(super) fn index(&self) -> Option<usize> {
        let number: usize = self.0.parse().ok()?;
        number.checked_sub(1)
    }
}

impl FromStr for Column {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let trimmed = text.trim();
        let is_empty_or_zero = trimmed.bytes().all(|byte| byte == b'0');
        if is_empty_or_zero {
            let message =
                format!("{} is not a column (a heading, a field or a number from 1)", Quoted(text));
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        Ok(Self(trimmed.into()))
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
