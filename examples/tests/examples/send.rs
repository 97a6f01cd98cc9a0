//! Queries can be spawned on stores that are deep in wrappers.
//!
//! To prove a future `Send`, the compiler descends through every future that it awaits, and gives up
//! at its recursion limit. A few more layers of `async fn` in the libraries would therefore break such
//! programs. These checks are made by compiling this file.

use std::sync::Arc;

use dpk_api::http::Request;
use dpk_api::{Api, Noted};
use dpk_reader::{Corpus, Paging, RegistryStore};
use ghcr_client::transport::Reqwest;
use ghcr_client::{AnyStore, CachedStore, DiskCache, ForwardOnly};

type Wrapped<S> = Arc<CachedStore<ForwardOnly<S>, DiskCache>>;

fn require_send(_: impl Send) {}

const _: fn(Corpus<Wrapped<RegistryStore<Reqwest>>>) = |corpus| {
    require_send(corpus.new_domains().page_in_full(Paging::limit(1)));
    require_send(corpus.dossiers(&[]));
};

const _: fn(Api, Noted<Wrapped<AnyStore>>, Request<Vec<u8>>) = |api, store, request| {
    require_send(async move { api.handle(store, request).await.body_mut().next().await });
};
