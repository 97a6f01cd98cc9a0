//! Lists of values as text.

use std::fmt::Display;

/// The items with spaces between them.
pub(crate) fn spaced(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}
