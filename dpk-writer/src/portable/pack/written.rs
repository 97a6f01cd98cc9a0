use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use dpk::manifest;
use dpk::pack::{Head, PackLayer, PackLayers};
use dpk::store::Content;
use dpk::{Blob, Bytes, Sha256};
use dpk_reader::pack::LocalPack;

/// A finished pack that is in no store yet.
#[derive(Clone, Debug)]
pub struct WrittenPack {
    pub(super) head: Head,
    pub(super) idx: Bytes,
    pub(super) parts: Vec<Arc<dyn Content>>,
    pub(super) layers: PackLayers,
    pub(super) identity: Sha256,
    pub(super) compressor: String,
}

impl WrittenPack {
    /// The head of its index: dataset, counts and key bounds.
    pub fn head(&self) -> &Head {
        &self.head
    }

    /// The digest and size of each layer.
    pub fn layers(&self) -> &PackLayers {
        &self.layers
    }

    /// The hash of its raw blocks, on which all writers of these rows agree.
    pub fn identity(&self) -> Sha256 {
        self.identity
    }

    /// The library and level that compressed it.
    pub fn compressor(&self) -> &str {
        &self.compressor
    }

    /// Each layer with its bytes: the parts, then the index.
    pub fn contents(&self) -> impl Iterator<Item = (PackLayer, Blob, Arc<dyn Content>)> {
        let contents = self.parts.iter().cloned().chain([Arc::new(self.idx.clone()) as _]);
        self.layers.iter().zip(contents).map(|((layer, blob), content)| (layer, blob, content))
    }

    /// The pack as a reader opens it.
    pub fn to_source(&self) -> LocalPack {
        let parts = self.parts.iter().cloned().zip(self.layers.parts().iter().map(Blob::size));
        let name = format_args!("the new pack of {}", self.head.dataset());
        LocalPack::new(name, (Arc::new(self.idx.clone()), self.layers.index().size()), parts)
    }

    /// Adds the pack's layers to a manifest, and the annotations that follow from its bytes.
    pub fn describe(&self, manifest: manifest::Builder) -> manifest::Builder {
        manifest
            .pack_layers(&self.layers)
            .annotation("dataset", self.head.dataset())
            .annotation("count", self.head.records())
            .annotation("bytes", self.layers.bytes())
            .annotation("sha256", self.identity)
            .annotation("writer", format!("dpk {}, {}", env!("CARGO_PKG_VERSION"), self.compressor))
    }

    /// Writes the files `idx`, `part.000`, ... into `folder`, which is created if need be.
    ///
    /// # Errors
    ///
    /// [`Io`](dpk::ErrorKind::Io), also if one of the files exists.
    #[cfg(feature = "std")]
    pub fn save(&self, folder: impl AsRef<std::path::Path>) -> dpk::Result<()> {
        const STEP: u64 = 1 << 20;
        let folder = folder.as_ref();
        let save = |(layer, blob, content): (PackLayer, Blob, Arc<dyn Content>)| {
            let path = folder.join(format!("{layer}"));
            let write = || -> dpk::Result<()> {
                std::fs::create_dir_all(folder)?;
                let mut file = std::fs::File::create_new(&path)?;
                for start in (0..blob.size()).step_by(STEP as usize) {
                    let piece = content.read_range(start..blob.size().min(start + STEP))?;
                    std::io::Write::write_all(&mut file, &piece)?;
                }
                Ok(())
            };
            write().map_err(|error| error.context(path.display()))
        };
        self.contents().try_for_each(save)
    }
}
