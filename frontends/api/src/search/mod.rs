//! From a request's parameters to the library's searches.
//!
//! Each module holds the parameters of one kind of search, the lists of them that its routes take, and
//! the function that maps them onto the search. So a new filter changes one file of this crate.

pub(crate) mod feed;
mod hunt;
pub(crate) mod names;
pub(crate) mod pairs;
