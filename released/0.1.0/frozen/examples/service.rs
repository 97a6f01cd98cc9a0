//! An axum service that pages through subdomains. All its tasks share one [`Follower`], which keeps
//! them on the latest root.
//!
//! ```sh
//! cargo run --example service -- dpk-reader/tests/fixtures/corpus 127.0.0.1:8080
//! curl 'http://127.0.0.1:8080/subdomains/example.com?limit=2'   # then add &cursor=NEXT_CURSOR
//! ```

use std::error::Error;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use dpk_reader::answer::{Answer, Host};
use dpk_reader::client::AnyStore;
use dpk_reader::{Cache, Cursor, ErrorKind, Follower, Name, Options, Paging};
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [place, address] = &args[..] else { return Err("usage: service STORE ADDRESS".into()) };
    let app = app(place)?;
    let listener = TcpListener::bind(address).await?;
    eprintln!("listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, app).await?)
}

/// `place` is a folder or `oci://HOST/NAMESPACE`.
pub(crate) fn app(place: &str) -> dpk_reader::Result<Router> {
    let store = AnyStore::open(place, |registry| registry.max_requests(32))?;
    let follower = Follower::new(store, Options::new().cache(Cache::new(256 << 20)));
    Ok(Router::new().route("/subdomains/{domain}", get(subdomains)).with_state(follower))
}

#[derive(serde::Deserialize)]
struct Params {
    limit: Option<usize>,
    cursor: Option<Cursor>,
}

async fn subdomains(
    State(follower): State<Follower<AnyStore>>,
    Path(domain): Path<Name>,
    Query(params): Query<Params>,
) -> Result<Json<Answer<Vec<Host>>>, (StatusCode, String)> {
    // The budget and the limit cap what one request can cost.
    let corpus = follower.corpus().await.map_err(problem)?.with_request_budget(200);
    // A cursor names its root, so later pages agree with the first however the corpus grows.
    let paging = Paging::limit(params.limit.unwrap_or(100).min(1000)).cursor(params.cursor);
    corpus.subdomains(&domain).page(paging).await.map(Json).map_err(problem)
}

fn problem(error: dpk_reader::Error) -> (StatusCode, String) {
    match error.kind() {
        ErrorKind::InvalidArgument => (StatusCode::BAD_REQUEST, error.to_string()),
        ErrorKind::Budget => (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()),
        _ => {
            // The message may name the store, which is no business of a client's.
            eprintln!("{error}");
            (StatusCode::BAD_GATEWAY, "the corpus cannot be read".into())
        }
    }
}
