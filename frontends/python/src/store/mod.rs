//! Opening stores as the keyword arguments say.

mod runtime;
mod supervised;

use std::path::{Path, PathBuf};
use std::time::Duration;

use dpk::store::BoxedStore;
use dpk::{Error, ErrorKind, Result};
use dpk_bindings::Arguments;
use dpk_reader::client::{
    Address, AnyStore, CachedStore, Credentials, DiskCache, FolderStore, ForwardOnly, Notice,
    RegistryBuilder,
};
use pyo3::prelude::*;

pub(crate) use self::supervised::Stop;
use self::supervised::Supervised;
use crate::arguments::{duration, path};
use crate::error::invalid;

const DEFAULT_CONCURRENCY: usize = 128;
const MAX_CONCURRENCY: usize = 1024;

type Direct = ForwardOnly<AnyStore>;
type Readable = Supervised<CachedStore<Direct, Option<DiskCache>>>;
pub(crate) type Writable = Supervised<Direct>;

dpk::impl_send_store!(Readable);

/// How stores are reached.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    credentials: Option<Credentials>,
    /// How many requests may be under way at once to each host.
    pub(crate) concurrency: usize,
    timeout: Option<Duration>,
    retry_for: Option<Duration>,
    state_dir: Option<PathBuf>,
    reset_trust: bool,
}

/// Where one corpus is, and which credentials it may be shown.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    place: Place,
    login: Login,
}

#[derive(Clone, Debug)]
enum Place {
    Folder(PathBuf),
    Registry(Address),
}

#[derive(Clone, Copy, Debug)]
enum Login {
    /// The first registry gets a password that names no host.
    Any,
    /// Such a password is meant for one registry, and must not be shown to another.
    OfItsHost,
    /// The public corpus needs no key, so none is offered to it.
    Never,
}

impl Location {
    /// Reads the stores of one corpus. `None` stands for the public one.
    pub(crate) fn all(stores: &[Option<PathBuf>]) -> Result<Vec<Self>> {
        let mut locations = Vec::new();
        let mut login = Login::Any;
        for store in stores {
            let Some(store) = store else {
                let place = Place::Registry(Address::public());
                locations.push(Self { place, login: Login::Never });
                continue;
            };
            let location = Self { login, ..Self::one(store)? };
            if location.is_registry() {
                login = Login::OfItsHost;
            }
            locations.push(location);
        }
        Ok(locations)
    }

    pub(crate) fn one(store: &Path) -> Result<Self> {
        let place = match Address::from_location(&store.to_string_lossy(), || store.exists())? {
            Some(address) => Place::Registry(address),
            // The program may change its working folder while it has the corpus open.
            None => Place::Folder(std::path::absolute(store).map_err(invalid)?),
        };
        Ok(Self { place, login: Login::Any })
    }

    /// What messages call the store. It holds no password.
    pub(crate) fn name(&self) -> String {
        match &self.place {
            Place::Folder(path) => path.display().to_string(),
            Place::Registry(address) => address.to_string(),
        }
    }

    fn is_registry(&self) -> bool {
        matches!(self.place, Place::Registry(_))
    }
}

impl Access {
    pub(crate) fn take(arguments: &mut Arguments) -> Result<Self> {
        let credentials = arguments.take("credentials", |value| {
            let pair = serde_json::from_value::<(String, String)>(value.clone());
            let (user, password) = pair.map_err(|_| invalid("give a user and a password"))?;
            Ok(Credentials::password(user, password))
        })?;
        let concurrency = arguments.number("concurrency", 1..=MAX_CONCURRENCY)?;
        let timeout = duration(arguments, "timeout")?;
        if timeout.is_some_and(|timeout| timeout.is_zero()) {
            return Err(invalid("timeout: it must be more than 0"));
        }
        Ok(Self {
            credentials,
            concurrency: concurrency.unwrap_or(DEFAULT_CONCURRENCY),
            timeout,
            retry_for: duration(arguments, "retry_for")?,
            state_dir: path(arguments, "state_dir")?,
            reset_trust: arguments.flag("reset_trust")?,
        })
    }

    /// Opens a store to read. What a registry sends is kept in `cache`.
    pub(crate) fn read(&self, location: &Location, cache: Option<DiskCache>) -> Result<BoxedStore> {
        let cache = cache.filter(|_| location.is_registry());
        let cached = move |store| CachedStore::new(store, cache.clone());
        Ok(BoxedStore::new(self.supervised(location, Stop::new(), cached)?))
    }

    /// Opens a store to write to, which fails every call once `stop` is raised.
    pub(crate) fn write(&self, location: &Location, stop: Stop) -> Result<Writable> {
        self.supervised(location, stop, |store| store)
    }

    fn supervised<S>(
        &self,
        location: &Location,
        stop: Stop,
        wrap: impl Fn(Direct) -> S + Send + Sync + 'static,
    ) -> Result<Supervised<S>> {
        if self.reset_trust {
            self.open(location).reset()?;
        }
        let needs_runtime = location.is_registry();
        let access = self.clone();
        let location = location.clone();
        Supervised::new(move || wrap(access.open(&location)), needs_runtime, stop)
    }

    fn open(&self, location: &Location) -> Direct {
        let store = match &location.place {
            Place::Folder(path) => AnyStore::Folder(FolderStore::new(path)),
            Place::Registry(address) => {
                AnyStore::Registry(self.registry(address.clone(), location.login).build())
            }
        };
        match &self.state_dir {
            Some(folder) => ForwardOnly::new(store.clone(), folder, store.full_name()),
            None => ForwardOnly::disabled(store),
        }
    }

    fn registry(&self, address: Address, login: Login) -> RegistryBuilder {
        let mut registry = dpk_reader::RegistryStore::builder(address)
            .max_requests(self.concurrency)
            .on_notice(log_notice);
        if let Some(timeout) = self.timeout {
            registry = registry.timeout(timeout);
        }
        if let Some(retry_for) = self.retry_for {
            registry = registry.retry_for(retry_for);
        }
        match (login, &self.credentials) {
            (Login::Any, Some(credentials)) => registry.credentials(credentials.clone()),
            (Login::Any, None) => registry.credentials_from(Credentials::from_environment),
            (Login::OfItsHost, _) => registry.credentials_from(Credentials::stored_for),
            (Login::Never, _) => registry.credentials_from(|_| {
                Err(Error::new(ErrorKind::Denied, "the public corpus is given none"))
            }),
        }
    }
}

/// A notice comes in the middle of a request, where there is no caller to raise a warning in.
fn log_notice(notice: &Notice) {
    Python::try_attach(|py| {
        let logger = py.import("logging").and_then(|it| it.call_method1("getLogger", ("dpk",)));
        let logged = logger.and_then(|it| it.call_method1("warning", ("%s", notice.to_string())));
        if let Err(error) = logged {
            error.write_unraisable(py, None);
        }
    });
}
