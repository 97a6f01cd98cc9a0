//! Ed25519 keys, and their forms as text.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use data_encoding::BASE32_NOPAD;
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};

use crate::error::{malformed, storage};
use crate::{Error, ErrorKind, Result};

/// The start of a secret key's text, which keeps it from being mistaken for a public key.
const SECRET_PREFIX: &str = "dpk-secret-key:";
const MAX_KEY_FILE_BYTES: u64 = 1024;

/// An Ed25519 public key, which identifies a publisher.
///
/// As text it is base32 without padding, in either case. In JSON it is an array of 32 numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PublicKey([u8; 32]);

/// An Ed25519 secret key, which signs a publisher's records. Its `Debug` shows only the public
/// half.
#[derive(Clone)]
pub struct SecretKey {
    signing: SigningKey,
    /// The file that the key was read from, if any.
    file: Option<PathBuf>,
}

impl PublicKey {
    /// Returns the key's 32 bytes.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// Checks a signature from [`SecretKey::sign`].
    ///
    /// # Errors
    ///
    /// Fails with [`Forged`](ErrorKind::Forged) unless this key has signed `message` for `purpose`.
    pub fn verify(&self, purpose: &str, message: &[u8], signature: &[u8]) -> Result<()> {
        if let Some(key) = self.verifying_key()
            && let Ok(signature) = Signature::from_slice(signature)
            && key.verify_strict(&signed_bytes(purpose, message), &signature).is_ok()
        {
            return Ok(());
        }
        Err(ErrorKind::Forged.because(format_args!("it is not signed by {self}")))
    }

    /// Returns whether this is a valid key and not a weak one, for which anyone could sign.
    pub(crate) fn is_strong(&self) -> bool {
        self.verifying_key().is_some()
    }

    fn verifying_key(&self) -> Option<VerifyingKey> {
        VerifyingKey::from_bytes(&self.0).ok().filter(|key| !key.is_weak())
    }
}

impl SecretKey {
    /// Generates a key from the system's random numbers.
    ///
    /// # Errors
    ///
    /// Fails with [`Storage`](ErrorKind::Storage) if the system cannot provide them.
    pub fn generate() -> Result<Self> {
        random().map(Self::from_seed)
    }

    /// Derives a key from a seed. The same seed always gives the same key.
    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self { signing: SigningKey::from_bytes(&seed), file: None }
    }

    /// Reads a key from a file that [`write_new`](Self::write_new) wrote.
    ///
    /// # Errors
    ///
    /// Fails with [`Storage`](ErrorKind::Storage) if the file cannot be read, and with
    /// [`Malformed`](ErrorKind::Malformed) if it holds anything else.
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_KEY_FILE_BYTES).read_to_end(&mut bytes))
            .map_err(|error| storage(error).context(path.display()))?;
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}').trim();
        let Some(seed) = text.strip_prefix(SECRET_PREFIX).and_then(from_base32) else {
            return Err(malformed("it holds no secret key").context(path.display()));
        };
        Ok(Self { file: path.canonicalize().ok(), ..Self::from_seed(seed) })
    }

    /// Returns whether the key was [read](Self::read) from a file anywhere below `folder`.
    pub fn is_kept_in(&self, folder: &Path) -> bool {
        let Some(file) = &self.file else { return false };
        folder.canonicalize().is_ok_and(|folder| file.starts_with(folder))
    }

    /// Writes the key to a new file that only its owner can read.
    ///
    /// # Errors
    ///
    /// Fails with [`Storage`](ErrorKind::Storage) if the file cannot be written or exists already.
    pub fn write_new(&self, path: &Path) -> Result<()> {
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let write = || -> io::Result<()> {
            let mut file = options.open(path)?;
            writeln!(file, "{SECRET_PREFIX}{}", to_base32(self.signing.as_bytes()))?;
            file.sync_all()
        };
        write().map_err(|error| storage(error).context(path.display()))
    }

    /// Returns the public half of the key.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.signing.verifying_key().to_bytes())
    }

    /// Signs `message` for `purpose`. The signed bytes are the purpose, a zero byte and the
    /// message, so that a signature cannot be reused for another purpose.
    pub fn sign(&self, purpose: &str, message: &[u8]) -> [u8; 64] {
        self.signing.sign(&signed_bytes(purpose, message)).to_bytes()
    }
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(storage)?;
    Ok(bytes)
}

fn signed_bytes(purpose: &str, message: &[u8]) -> Vec<u8> {
    [purpose.as_bytes(), b"\0", message].concat()
}

fn to_base32(bytes: &[u8; 32]) -> String {
    BASE32_NOPAD.encode(bytes).to_ascii_lowercase()
}

fn from_base32(text: &str) -> Option<[u8; 32]> {
    let bytes = BASE32_NOPAD.decode(text.to_ascii_uppercase().as_bytes()).ok()?;
    bytes.try_into().ok()
}

impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // The errors do not repeat the text, in case it is a secret key.
        let Some(bytes) = from_base32(text) else {
            return Err(malformed("a public key is 52 characters of base32"));
        };
        let key = Self(bytes);
        if !key.is_strong() {
            return Err(malformed("it is no sound Ed25519 key"));
        }
        Ok(key)
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&to_base32(&self.0))
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SecretKey").field(&self.public()).finish()
    }
}
