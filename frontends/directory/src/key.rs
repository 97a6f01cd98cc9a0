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

/// An Ed25519 key. As text it is base32 without padding, in either case; in JSON, 32 numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PublicKey([u8; 32]);

/// The key that signs. Nothing prints it.
#[derive(Clone)]
pub struct SecretKey {
    signing: SigningKey,
    file: Option<PathBuf>,
}

impl PublicKey {
    /// Its bytes.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// Checks a signature from [`SecretKey::sign`].
    ///
    /// # Errors
    ///
    /// [`Forged`](ErrorKind::Forged).
    pub fn verify(&self, purpose: &str, message: &[u8], signature: &[u8]) -> Result<()> {
        let signed = self.strong().zip(Signature::from_slice(signature).ok());
        let holds = signed.is_some_and(|(key, signature)| {
            key.verify_strict(&framed(purpose, message), &signature).is_ok()
        });
        if holds {
            Ok(())
        } else {
            Err(ErrorKind::Forged.because(format_args!("it is not signed by {self}")))
        }
    }

    /// Anyone can sign for a weak one.
    pub(crate) fn strong(&self) -> Option<VerifyingKey> {
        VerifyingKey::from_bytes(&self.0).ok().filter(|key| !key.is_weak())
    }
}

impl SecretKey {
    /// A new one, from the system's randomness.
    ///
    /// # Errors
    ///
    /// [`Storage`](ErrorKind::Storage) if there is none.
    pub fn generate() -> Result<Self> {
        random().map(Self::from_seed)
    }

    /// The key that these bytes stand for.
    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self { signing: SigningKey::from_bytes(&seed), file: None }
    }

    /// Reads what [`write_new`](Self::write_new) wrote.
    ///
    /// # Errors
    ///
    /// [`Storage`](ErrorKind::Storage), or [`Malformed`](ErrorKind::Malformed) for any other file.
    pub fn read(path: &Path) -> Result<Self> {
        let mut text = Vec::new();
        File::open(path)
            .and_then(|file| file.take(1024).read_to_end(&mut text))
            .map_err(|error| storage(error).context(path.display()))?;
        let seed = String::from_utf8_lossy(&text)
            .trim_start_matches('\u{feff}')
            .trim()
            .strip_prefix(SECRET_PREFIX)
            .and_then(decode);
        let seed =
            seed.ok_or_else(|| malformed("it holds no secret key").context(path.display()))?;
        Ok(Self { file: path.canonicalize().ok(), ..Self::from_seed(seed) })
    }

    /// Whether it was [read](Self::read) from a file anywhere below `folder`.
    pub fn is_kept_in(&self, folder: &Path) -> bool {
        let both = self.file.as_ref().zip(folder.canonicalize().ok());
        both.is_some_and(|(file, folder)| file.starts_with(folder))
    }

    /// Writes it to a file that only its owner can read.
    ///
    /// # Errors
    ///
    /// [`Storage`](ErrorKind::Storage), also if the file is there already.
    pub fn write_new(&self, path: &Path) -> Result<()> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let write = |mut file: File| -> io::Result<()> {
            writeln!(file, "{SECRET_PREFIX}{}", encode(self.signing.as_bytes()))?;
            file.sync_all()
        };
        options
            .write(true)
            .create_new(true)
            .open(path)
            .and_then(write)
            .map_err(|error| storage(error).context(path.display()))
    }

    /// Its public half.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.signing.verifying_key().to_bytes())
    }

    /// Signs `purpose`, a zero byte and `message`, so that no signature serves for another purpose.
    pub fn sign(&self, purpose: &str, message: &[u8]) -> [u8; 64] {
        self.signing.sign(&framed(purpose, message)).to_bytes()
    }
}

/// Keeps the two kinds of key from being taken for each other.
const SECRET_PREFIX: &str = "dpk-secret-key:";

pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(storage)
}

fn framed(purpose: &str, message: &[u8]) -> Vec<u8> {
    [purpose.as_bytes(), b"\0", message].concat()
}

fn encode(bytes: &[u8; 32]) -> String {
    BASE32_NOPAD.encode(bytes).to_ascii_lowercase()
}

fn decode(text: &str) -> Option<[u8; 32]> {
    BASE32_NOPAD.decode(text.to_ascii_uppercase().as_bytes()).ok()?.try_into().ok()
}

impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // The text is not repeated, in case it is a secret one.
        let key = decode(text)
            .map(Self)
            .ok_or_else(|| malformed("a public key is 52 characters of base32"))?;
        key.strong().map(|_| key).ok_or_else(|| malformed("it is no sound Ed25519 key"))
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&encode(&self.0))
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
