//! `index.json`, the list of manifests that other OCI tools see and add to.

use std::collections::BTreeMap;

use dpk::{Blob, Tag, manifest};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

const INDEX_MEDIA_TYPE: &str = "application/vnd.oci.image.index.v1+json";
const TAG_ANNOTATION: &str = "org.opencontainers.image.ref.name";

/// An OCI image index. Fields that are of no use here are written back as they were read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Index {
    #[serde(flatten)]
    other: Map<String, Value>,
    #[serde(deserialize_with = "null_as_empty")]
    pub(crate) manifests: Vec<Descriptor>,
}

/// One listed manifest, tagged or not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Descriptor {
    /// The digest is kept as text, since another tool may use another algorithm.
    pub(crate) digest: String,
    #[serde(flatten)]
    other: Map<String, Value>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    annotations: BTreeMap<String, String>,
}

impl Index {
    /// Returns the descriptor of `tag`. If there are several, the last counts, as it does for
    /// `oras`.
    pub(crate) fn get(&self, tag: &Tag) -> Option<&Descriptor> {
        self.manifests.iter().rfind(|descriptor| descriptor.tag() == Some(tag.as_str()))
    }

    /// Makes `tag` hold `manifest` and nothing else.
    pub(crate) fn set(&mut self, tag: &Tag, manifest: Blob) {
        self.remove(tag);
        self.manifests.push(Descriptor::new(tag, manifest));
    }

    pub(crate) fn remove(&mut self, tag: &Tag) {
        self.manifests.retain(|descriptor| descriptor.tag() != Some(tag.as_str()));
    }

    pub(crate) fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("every key is a string")
    }
}

impl Default for Index {
    fn default() -> Self {
        let other =
            [("schemaVersion".into(), 2.into()), ("mediaType".into(), INDEX_MEDIA_TYPE.into())];
        Self { other: Map::from_iter(other), manifests: Vec::new() }
    }
}

impl Descriptor {
    pub(crate) fn new(tag: &Tag, manifest: Blob) -> Self {
        let other = [
            ("mediaType".into(), manifest::MEDIA_TYPE.into()),
            ("size".into(), manifest.size().into()),
        ];
        Self {
            digest: manifest.digest().to_string(),
            other: Map::from_iter(other),
            annotations: [(TAG_ANNOTATION.into(), tag.to_string())].into(),
        }
    }

    pub(crate) fn tag(&self) -> Option<&str> {
        self.annotations.get(TAG_ANNOTATION).map(String::as_str)
    }
}

/// Go programs write an empty list as `null`.
fn null_as_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Descriptor>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
