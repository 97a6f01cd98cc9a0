//! What lasts from one request to the next. It is all finished bytes: a Worker's requests may not wait for
//! each other's I/O.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashSet;
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use dpk::{Digest, Sha256, Timestamp};
use dpk_api::Api;
use dpk_reader::client::{Address, Credentials, RegistryBuilder, RegistryStore};
use worker::{Date, Env};

use crate::allowance::{Allowance, Counted, MAX_AT_ONCE};

pub(crate) struct Isolate {
    pub(crate) api: Api,
    registry: RegistryBuilder,
    /// Keeps the cached bytes of one store from another's.
    pub(crate) store_id: String,
    pub(crate) subrequests: usize,
    pub(crate) r2_bytes: u64,
    /// What R2 is thought to hold, and when that was last read.
    pub(crate) usage: Cell<Option<(u64, Timestamp)>>,
    /// Blobs whose bytes have failed a check. They come from the registry, and mend the caches.
    pub(crate) distrusted: RefCell<HashSet<Digest>>,
}

impl Isolate {
    pub(crate) fn get(env: &Env) -> worker::Result<&'static Self> {
        thread_local!(static ISOLATE: OnceCell<&'static Isolate> = const { OnceCell::new() });
        ISOLATE.with(|cell| match cell.get() {
            Some(&isolate) => Ok(isolate),
            None => Self::new(env).map(|isolate| *cell.get_or_init(|| Box::leak(isolate.into()))),
        })
    }

    fn new(env: &Env) -> worker::Result<Self> {
        let address: Address = setting(env, "DPK_STORE")?.ok_or("DPK_STORE is not set")?;
        let fixed = setting(env, "DPK_NOW")?;
        let subrequests = setting(env, "SUBREQUESTS")?.unwrap_or(10_000);
        let mut api = (Api::builder().clock(move || fixed.unwrap_or_else(now)))
            .cache_bytes(24 << 20)
            .concurrency(2 * MAX_AT_ONCE)
            .request_budget(subrequests);
        if let Some(place) = setting::<String>(env, "REFERENCE")? {
            api = api.reference(place);
        }
        let store_id = Sha256::of(address.to_string().as_bytes()).short();
        let mut registry = RegistryStore::builder(address)
            .timeout(Duration::from_secs(10))
            .retry_for(Duration::from_secs(5));
        if let Some((user, password)) = setting::<String>(env, "DPK_REGISTRY_USERNAME")?
            .zip(setting::<String>(env, "DPK_REGISTRY_PASSWORD")?)
        {
            registry = registry.credentials(Credentials::password(user, password));
        }
        let r2_bytes = setting(env, "R2_BYTES")?.unwrap_or(4_300_000_000);
        let (usage, distrusted) = Default::default();
        Ok(Self { api: api.build(), registry, store_id, subrequests, r2_bytes, usage, distrusted })
    }

    /// A client for one request alone.
    pub(crate) fn registry(&self, allowance: &Allowance) -> RegistryStore<Counted> {
        self.registry.clone().build_with(Counted::new(allowance.clone()))
    }
}

pub(crate) fn now() -> Timestamp {
    Timestamp::from_unix((Date::now().as_millis() / 1000) as i64).unwrap_or(Timestamp::EPOCH)
}

fn setting<T: FromStr<Err: Display>>(env: &Env, name: &str) -> worker::Result<Option<T>> {
    let value = env.var(name).ok().map(|it| it.to_string().parse::<T>()).transpose();
    value.map_err(|error| format!("{name}: {error}").into())
}
