//! The rows of any query, behind one type. A trait object would have to choose whether it is `Send`.

use dpk::Result;
use dpk::store::Store;
use dpk_reader::answer::{Alias, Arrival, Host, Meta, Resolution, Subdomain, Tabular};
use dpk_reader::{FeedRows, PairRows, Rows};

use super::Format;

pub(crate) enum AnyRows<S> {
    Names(Rows<S>),
    Subdomains(Rows<S>),
    Feed(FeedRows<S>),
    /// And whether they are of more than one address.
    Addresses(PairRows<S, Resolution>, bool),
    Aliases(PairRows<S, Alias>),
}

impl<S: Store> AnyRows<S> {
    pub(super) fn with_block_budget(self, blocks: usize) -> Self {
        match self {
            Self::Names(rows) => Self::Names(rows.with_block_budget(blocks)),
            Self::Subdomains(rows) => Self::Subdomains(rows.with_block_budget(blocks)),
            Self::Feed(rows) => Self::Feed(rows.with_block_budget(blocks)),
            Self::Addresses(rows, many) => Self::Addresses(rows.with_block_budget(blocks), many),
            Self::Aliases(rows) => Self::Aliases(rows.with_block_budget(blocks)),
        }
    }

    pub(super) fn columns(&self) -> &'static [&'static str] {
        match self {
            Self::Names(_) => Host::COLUMNS,
            Self::Subdomains(_) => Subdomain::COLUMNS,
            Self::Feed(_) => Arrival::COLUMNS,
            Self::Addresses(..) => Resolution::COLUMNS,
            Self::Aliases(_) => Alias::COLUMNS,
        }
    }

    /// Adds the next row to `out`, if there is one.
    pub(super) async fn write(&mut self, format: Format, out: &mut Vec<u8>) -> Result<bool> {
        let written = match self {
            Self::Names(rows) => {
                rows.next().await?.map(|it| format.write(out, it.name.as_str(), it, it))
            }
            Self::Subdomains(rows) => rows.next().await?.map(|it| {
                format.write(out, it.name.as_str(), &it.as_subdomain(), &it.as_subdomain());
            }),
            Self::Feed(rows) => {
                rows.next().await?.map(|it| format.write(out, it.name.as_str(), it, it))
            }
            Self::Addresses(rows, many) => rows
                .next()
                .await?
                .map(|it| format.write(out, it.name.as_str(), &it.as_row(*many), it)),
            Self::Aliases(rows) => {
                rows.next().await?.map(|it| format.write(out, it.name.as_str(), it, it))
            }
        };
        Ok(written.is_some())
    }

    pub(super) fn meta(&self) -> Meta {
        match self {
            Self::Names(rows) | Self::Subdomains(rows) => rows.meta(),
            Self::Feed(rows) => rows.meta(),
            Self::Addresses(rows, _) => rows.meta(),
            Self::Aliases(rows) => rows.meta(),
        }
    }
}
