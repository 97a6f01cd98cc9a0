//! The address of a corpus in a registry, and which other URLs it may be trusted to name.

use std::fmt;
use std::str::FromStr;

use dpk::store::Package;
use dpk::{Error, ErrorKind, Result};
use url::Url;

const GHCR: &str = "ghcr.io";
/// The host of Docker Hub's API.
const DOCKER_HUB: &str = "registry-1.docker.io";
/// The names by which people know Docker Hub.
const DOCKER_HUB_ALIASES: [&str; 3] = ["docker.io", "index.docker.io", "registry.hub.docker.com"];

/// The address of a corpus in a registry: `oci://HOST/NAMESPACE`, or `http://HOST:PORT/NAMESPACE`
/// for one without TLS. Each package is a repository below the namespace.
///
/// ```
/// use ghcr_client::Address;
///
/// let address: Address = "https://GHCR.io/Example-Org/corpus/".parse()?;
/// assert_eq!(address.to_string(), "oci://ghcr.io/example-org/corpus");
/// assert!("oci://ghcr.io".parse::<Address>().is_err());
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Address {
    origin: Url,
    namespace: String,
}

impl Address {
    /// Returns the address of the public corpus, `oci://ghcr.io/pkgforge-dev/domains.pkgforge.dev`.
    pub fn public() -> Self {
        "oci://ghcr.io/pkgforge-dev/domains.pkgforge.dev".parse().expect("it is well formed")
    }

    /// Reads the location of a store as a user gives it, and returns `None` if it is a folder's path.
    /// `exists` says whether there is anything at that path.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for an address that is malformed or lacks its
    /// scheme.
    pub fn from_location(location: &str, exists: impl FnOnce() -> bool) -> Result<Option<Self>> {
        if location.contains("://") {
            return location.parse().map(Some);
        }
        if starts_with_host(location) && !exists() {
            // The text is not repeated: it may hold a password.
            let advice = "the store looks like a registry without its scheme; write oci:// before \
                it, http:// for one without TLS, or ./ for a folder";
            return Err(Error::new(ErrorKind::InvalidArgument, advice));
        }
        Ok(None)
    }

    /// Returns the host, with the port unless that is the scheme's default.
    pub fn host(&self) -> &str {
        self.origin.authority()
    }

    /// Returns the path below which the packages lie.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub(super) fn is_ghcr(&self) -> bool {
        self.is_secure() && self.host() == GHCR
    }

    /// Whether `host`, as a person would write it, is this registry.
    #[cfg(feature = "reqwest")]
    pub(super) fn is_at(&self, host: &str) -> bool {
        api_host(&host.trim().to_ascii_lowercase()) == self.host()
    }

    /// The name under which `docker login` keeps this registry's credentials.
    #[cfg(feature = "reqwest")]
    pub(super) fn docker_login_key(&self) -> &str {
        if self.host() == DOCKER_HUB { "https://index.docker.io/v1/" } else { self.host() }
    }

    /// The URL of the repository that a namespace `OWNER/REPOSITORY` in GHCR is named after.
    pub(super) fn github_repository(&self) -> Option<String> {
        let mut segments = self.namespace.split('/').filter(|_| self.is_ghcr());
        let owner = segments.next()?;
        let repository = segments.next()?;
        Some(format!("https://github.com/{owner}/{repository}"))
    }

    fn is_secure(&self) -> bool {
        self.origin.scheme() == "https"
    }

    pub(super) fn repository(&self, package: Package) -> String {
        format!("{}/{package}", self.namespace)
    }

    pub(super) fn url(&self, package: Package, path: impl fmt::Display) -> Url {
        let mut url = self.origin.clone();
        url.set_path(&format!("/v2/{}/{path}", self.repository(package)));
        url
    }

    /// Whether `url` is the registry's own, and so may be sent its tokens.
    pub(super) fn owns(&self, url: &Url) -> bool {
        url.origin() == self.origin.origin()
    }

    /// Whether the registry may send us on to `url`. It may not drop TLS, nor put a user in the
    /// URL.
    pub(super) fn may_lead_to(&self, url: &Url) -> bool {
        let is_as_secure = url.scheme() == "https" || url.scheme() == self.origin.scheme();
        is_as_secure && !has_user(url)
    }

    /// Whether the token service at `realm` may be shown the registry's password. Docker Hub's is on
    /// another host, but GHCR's never is.
    pub(super) fn may_log_in_at(&self, realm: &Url) -> bool {
        if self.is_ghcr() {
            return self.owns(realm);
        }
        realm.scheme() == "https" || (!self.is_secure() && realm.host() == self.origin.host())
    }
}

/// Whether `text` starts with a port or a well-known registry. Any other name with a dot is just as
/// likely to be a folder.
fn starts_with_host(text: &str) -> bool {
    let first = text.split(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    let is_drive = first.len() == 2 && first.ends_with(':');
    (first.contains(':') && !is_drive) || ["ghcr.io", "docker.io", "localhost"].contains(&&*first)
}

fn has_user(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

/// Whether `segment` may stand between the slashes of a namespace.
fn is_valid_segment(segment: &str) -> bool {
    let is_alphanumeric = |character: char| character.is_ascii_alphanumeric();
    segment.starts_with(is_alphanumeric)
        && segment.ends_with(is_alphanumeric)
        && segment.chars().all(|character| is_alphanumeric(character) || "._-".contains(character))
}

fn api_host(host: &str) -> &str {
    if DOCKER_HUB_ALIASES.contains(&host) { DOCKER_HUB } else { host }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // The text is never repeated: it may hold a password.
        let invalid = |cause: &str| {
            let form = "give oci://HOST/NAMESPACE, or http://HOST:PORT/NAMESPACE without TLS";
            Error::new(ErrorKind::InvalidArgument, format_args!("the address {cause}; {form}"))
        };
        let text = text.trim().to_ascii_lowercase();
        let parsed = match text.split_once("://") {
            Some(("oci" | "https", rest)) => Url::parse(&format!("https://{rest}")),
            Some(("http", _)) => Url::parse(&text),
            _ => return Err(invalid("has an unknown scheme")),
        };
        let mut origin = parsed.map_err(|error| invalid(&format!("is malformed ({error})")))?;
        if has_user(&origin) {
            return Err(invalid("must not hold credentials"));
        }
        let namespace = origin.path().trim_matches('/').to_owned();
        if namespace.is_empty() {
            return Err(invalid("has no namespace"));
        }
        let has_more_than_a_path = origin.query().is_some() || origin.fragment().is_some();
        if has_more_than_a_path || !namespace.split('/').all(is_valid_segment) {
            return Err(invalid("has a tag, a query or a character that no namespace may have"));
        }
        origin.set_path("");
        if api_host(origin.authority()) == DOCKER_HUB {
            origin.set_host(Some(DOCKER_HUB)).map_err(|_| invalid("has no host"))?;
        }
        Ok(Self { origin, namespace })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.is_secure() { "oci" } else { "http" };
        write!(f, "{scheme}://{}/{}", self.host(), self.namespace)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Address").field(&self.to_string()).finish()
    }
}
