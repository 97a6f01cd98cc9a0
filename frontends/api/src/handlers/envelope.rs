//! The frame of an answer that read no dataset.

use dpk::{Digest, Timestamp};
use http::Response;
use http::header::CACHE_CONTROL;
use serde::Serialize;

use crate::call::Call;
use crate::{Body, reply};

/// The fields that every `meta` has, for an answer that read no pack.
#[derive(Serialize)]
pub(super) struct RootMeta {
    as_of: Option<Timestamp>,
    root: Digest,
    sources_used: [(); 0],
    sources_failed: [(); 0],
    tiers_read: [(); 0],
    pub(super) partial: bool,
    next_cursor: Option<()>,
}

impl RootMeta {
    pub(super) fn of<S>(call: &Call<'_, S>) -> Self {
        Self {
            as_of: call.corpus.as_of(),
            root: call.corpus.digest(),
            sources_used: [],
            sources_failed: [],
            tiers_read: [],
            partial: false,
            next_cursor: None,
        }
    }
}

pub(super) fn envelope<S>(call: &Call<'_, S>, data: &impl Serialize) -> Response<Body<S>> {
    #[derive(Serialize)]
    struct Envelope<D> {
        data: D,
        meta: RootMeta,
    }
    let mut response = reply::json(&Envelope { data, meta: RootMeta::of(call) });
    reply::note_reads(response.headers_mut(), 0, &[]);
    response.headers_mut().insert(CACHE_CONTROL, reply::CACHE_LIKE_ROOT);
    response
}
