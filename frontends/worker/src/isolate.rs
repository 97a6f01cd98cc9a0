//! The settings and caches that last from one request to the next.
//!
//! Nothing here is a pending future, because a Worker's requests may not wait for each other's I/O.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use dpk::{Digest, Sha256, Timestamp};
use dpk_api::Api;
use dpk_reader::client::{Address, Credentials, RegistryBuilder, RegistryStore};
use worker::{Date, Env};

use crate::bucket::Usage;
use crate::subrequests::{CountedFetch, MAX_CONNECTIONS, SubrequestBudget};

const DEFAULT_SUBREQUESTS: usize = 10_000;
const DEFAULT_R2_BYTES: u64 = 4_300_000_000;

pub(crate) struct Isolate {
    pub(crate) api: Api,
    registry: RegistryBuilder,
    /// This is part of the cache keys, and keeps the bytes of one store apart from another's.
    pub(crate) store_id: String,
    /// The number of subrequests that one invocation may make.
    pub(crate) max_subrequests: usize,
    pub(crate) max_r2_bytes: u64,
    pub(crate) r2_usage: Cell<Option<Usage>>,
    /// The blobs whose bytes have failed a check. They are read from the registry from then on,
    /// which also repairs the caches.
    pub(crate) distrusted: RefCell<HashSet<Digest>>,
}

impl Isolate {
    /// Returns this isolate's state, which the first call builds from the settings in `env`.
    pub(crate) fn get(env: &Env) -> worker::Result<&'static Self> {
        thread_local!(static ISOLATE: Cell<Option<&'static Isolate>> = const { Cell::new(None) });
        if let Some(isolate) = ISOLATE.get() {
            return Ok(isolate);
        }
        let isolate: &'static Self = Box::leak(Box::new(Self::new(env)?));
        ISOLATE.set(Some(isolate));
        Ok(isolate)
    }

    fn new(env: &Env) -> worker::Result<Self> {
        let address: Address = setting(env, "DPK_STORE")?.ok_or("DPK_STORE is not set")?;
        let fixed_time: Option<Timestamp> = setting(env, "DPK_NOW")?;
        let max_subrequests = setting(env, "SUBREQUESTS")?.unwrap_or(DEFAULT_SUBREQUESTS);
        let mut api = Api::builder()
            .clock(move || fixed_time.unwrap_or_else(now))
            .cache_bytes(24 << 20)
            .concurrency(2 * MAX_CONNECTIONS)
            .request_budget(max_subrequests);
        if let Some(reference) = setting::<String>(env, "REFERENCE")? {
            api = api.reference(reference);
        }

        let store_id = Sha256::of(address.to_string().as_bytes()).short();
        let mut registry = RegistryStore::builder(address)
            .timeout(Duration::from_secs(10))
            .retry_for(Duration::from_secs(5));
        let user = setting::<String>(env, "DPK_REGISTRY_USERNAME")?;
        let password = setting::<String>(env, "DPK_REGISTRY_PASSWORD")?;
        if let (Some(user), Some(password)) = (user, password) {
            registry = registry.credentials(Credentials::password(user, password));
        }

        Ok(Self {
            api: api.build(),
            registry,
            store_id,
            max_subrequests,
            max_r2_bytes: setting(env, "R2_BYTES")?.unwrap_or(DEFAULT_R2_BYTES),
            r2_usage: Cell::new(None),
            distrusted: RefCell::default(),
        })
    }

    /// Builds a registry client, which must serve only the request that `budget` belongs to.
    pub(crate) fn registry(&self, budget: &SubrequestBudget) -> RegistryStore<CountedFetch> {
        self.registry.clone().build_with(CountedFetch::new(budget.clone()))
    }
}

pub(crate) fn now() -> Timestamp {
    let seconds = Date::now().as_millis() / 1000;
    Timestamp::from_unix(seconds as i64).unwrap_or(Timestamp::EPOCH)
}

/// Parses the variable `name`, if it is set.
fn setting<T: FromStr<Err: Display>>(env: &Env, name: &str) -> worker::Result<Option<T>> {
    let Ok(variable) = env.var(name) else { return Ok(None) };
    match variable.to_string().parse() {
        Ok(value) => Ok(Some(value)),
        Err(error) => Err(format!("{name}: {error}").into()),
    }
}
