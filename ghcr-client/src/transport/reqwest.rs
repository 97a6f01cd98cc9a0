//! The transport for native programs.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use async_compat::CompatExt;
use dpk::{Bytes, Error, ErrorKind, Result};
use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use reqwest::{Body, Client, redirect};

use super::{RequestBody, Transport};

/// A [`Transport`] for native programs. It trusts the system's certificates and heeds its proxies.
///
/// It works on any executor. Inside a Tokio runtime, which must have I/O and time enabled, it uses
/// that; elsewhere it starts one background thread for the process.
///
/// ```
/// use ghcr_client::transport::Reqwest;
/// use ghcr_client::{Address, RegistryStore};
///
/// let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).build()?;
/// let store = RegistryStore::builder(Address::public()).build_with(Reqwest::from(client));
/// # Ok::<(), reqwest::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Reqwest(Arc<OnceLock<Result<Client>>>);

/// Uses a client of your own. One that follows redirects costs a round trip for each read, since the
/// store then never learns the signed URLs.
impl From<Client> for Reqwest {
    fn from(client: Client) -> Self {
        Self(Arc::new(Ok(client).into()))
    }
}

impl Reqwest {
    fn client(&self) -> Result<&Client> {
        let build = || {
            let client = Client::builder().redirect(redirect::Policy::none());
            client.http2_adaptive_window(true).build().map_err(failure)
        };
        self.0.get_or_init(build).as_ref().map_err(Error::clone)
    }
}

impl Transport for Reqwest {
    type Body = BoxStream<'static, Result<Bytes>>;

    async fn send(
        &self,
        request: http::Request<RequestBody>,
    ) -> Result<http::Response<Self::Body>> {
        let request = request.map(|body| match body.size() {
            0 => Body::default(),
            _ => Body::wrap_stream(stream::iter(body)),
        });
        let client = self.client()?;
        let request = request.try_into().map_err(failure)?;
        let mut response =
            on_tokio(async { client.execute(request).await }).await.map_err(failure)?;

        let mut head = http::Response::new(());
        *head.status_mut() = response.status();
        *head.headers_mut() = std::mem::take(response.headers_mut());
        Ok(head.map(|()| response.bytes_stream().map_err(failure).boxed()))
    }

    async fn sleep(&self, duration: Duration) {
        on_tokio(async move { tokio::time::sleep(duration).await }).await;
    }

    fn now(&self) -> SystemTime {
        SystemTime::now()
    }
}

/// Runs `work` with a Tokio runtime at hand.
///
/// The future is boxed. Otherwise a caller that needs `Send` would have to prove it through all of
/// Tokio's types, and would pass the compiler's recursion limit.
fn on_tokio<'a, T>(work: impl Future<Output = T> + Send + 'a) -> BoxFuture<'a, T> {
    Box::pin(work.compat())
}

fn failure(error: reqwest::Error) -> Error {
    let cause = crate::web::root_cause(&error.without_url());
    // This is what rustls makes of an answer in plain HTTP.
    if cause.to_string().contains("InvalidContentType") {
        let advice = "it does not speak TLS; if that is as it should be, write http:// for oci://";
        return Error::new(ErrorKind::Unsupported, advice);
    }
    cause
}
