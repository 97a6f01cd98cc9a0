//! The checks that every store makes, so that all of them refuse the same things in the same words.

use dpk::store::Content;
use dpk::{Blob, Bytes, Digest, Error, ErrorKind, Hasher, PackFault, Result, Tag};

pub(crate) const MAX_MANIFEST_BYTES: u64 = dpk::manifest::MAX_BYTES as u64;

/// How much of a blob is in memory at once while it is copied.
pub(crate) const PIECE_SIZE: u64 = 256 << 10;

/// Hands `content` to `sink` piece by piece, and fails unless all of it was exactly `blob`.
pub(crate) fn copy_blob(
    blob: Blob,
    content: &dyn Content,
    mut sink: impl FnMut(Bytes) -> Result<()>,
) -> Result<()> {
    check_content_size(blob, content)?;
    let mut hasher = Hasher::default();
    for start in (0..blob.size()).step_by(PIECE_SIZE as usize) {
        let end = start.saturating_add(PIECE_SIZE).min(blob.size());
        let piece = content.read_range(start..end).map_err(|error| unreadable(blob, error))?;
        hasher.update(&piece);
        sink(piece)?;
    }
    blob.check(hasher.finish())
}

/// Checks that `content` ends where `blob` does, without reading it through.
pub(crate) fn check_content_size(blob: Blob, content: &dyn Content) -> Result<()> {
    let size = blob.size();
    let comparison = match content.read_range(size.saturating_sub(1)..size) {
        Err(error) if error.kind() == PackFault::ShortRead.into() => "shorter",
        Err(error) => return Err(unreadable(blob, error)),
        Ok(_) if content.read_range(size..size.saturating_add(1)).is_ok() => "longer",
        Ok(_) => return Ok(()),
    };
    Err(Error::new(
        ErrorKind::Corrupt,
        format_args!("the content is {comparison} than blob {blob}"),
    ))
}

fn unreadable(blob: Blob, error: Error) -> Error {
    error.context(format_args!("reading the content of blob {blob}"))
}

/// Checks that the `stored` size of a blob is the size that the caller knows it by.
pub(crate) fn check_blob_size(blob: Blob, stored: u64) -> Result<()> {
    if stored == blob.size() {
        return Ok(());
    }
    let expected = blob.size();
    Err(Error::new(ErrorKind::Corrupt, format_args!("expected {expected} bytes, found {stored}")))
}

/// Returns the blob that a manifest is stored as, if the manifest is small enough to be read back.
pub(crate) fn manifest_blob(manifest: &[u8]) -> Result<Blob> {
    match manifest.len() as u64 {
        ..=MAX_MANIFEST_BYTES => Ok(Blob::of(manifest)),
        size => Err(Error::new(
            ErrorKind::Limit,
            format_args!("a manifest of {size} bytes is over the limit of {MAX_MANIFEST_BYTES}"),
        )),
    }
}

/// Checks that a write-once tag, which now holds `held`, may be given `digest`.
pub(crate) fn check_write_once(tag: &Tag, held: Option<Digest>, digest: Digest) -> Result<()> {
    match held {
        Some(held) if held != digest => Err(Error::new(
            ErrorKind::Conflict,
            format_args!("tag {tag} already holds {held}, so it cannot take {digest}"),
        )),
        _ => Ok(()),
    }
}

/// Checks that a moving tag, which now holds `held`, is where its mover last saw it.
pub(crate) fn check_unmoved(tag: &Tag, held: Option<Digest>, from: Option<Digest>) -> Result<()> {
    if held == from {
        return Ok(());
    }
    let describe =
        |digest: Option<Digest>| digest.map_or("nothing".into(), |digest| digest.to_string());
    let held = describe(held);
    let from = describe(from);
    Err(Error::new(
        ErrorKind::Conflict,
        format_args!("tag {tag} has moved: it was expected to hold {from}, but holds {held}"),
    ))
}

/// Makes the error for a tag that is to hold, or does hold, a manifest that the store lacks.
pub(crate) fn missing_manifest(tag: &Tag, digest: Digest) -> Error {
    Error::new(ErrorKind::NotFound, format_args!("manifest {digest} for tag {tag} is missing"))
}

pub(crate) fn missing_blob(blob: Blob) -> Error {
    Error::new(ErrorKind::NotFound, format_args!("blob {} is missing", blob.digest()))
}
