//! From flags to the library's searches. A new filter changes one file of this folder.

mod feed;
mod hunt;
mod names;
mod pairs;

pub(crate) use self::feed::FeedArgs;
pub(crate) use self::hunt::HuntArgs;
pub(crate) use self::names::NameArgs;
pub(crate) use self::pairs::PairArgs;
