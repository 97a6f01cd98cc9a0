//! One row of a source registry, which is written back as it was read.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;

use super::{Band, Source};
use crate::json::{Json, Object, OrFault};
use crate::record::SourceBit;
use crate::root::listed_dataset;
use crate::{Day, Result, RootFault, Timestamp};

/// A row of a registry.
#[derive(Clone, Debug)]
pub(super) enum Row {
    Source(Box<Source>),
    /// A row without a usable id or precision. It is kept so that its id and its bit are not given
    /// to another source.
    Unreadable(Stored),
}

/// What is kept of every row, so that it is written back as it came.
#[derive(Clone, Debug)]
pub(super) struct Stored {
    pub(super) id: String,
    pub(super) bit: Option<SourceBit>,
    pub(super) through: Option<Timestamp>,
    pub(super) fetched: Option<Timestamp>,
    pub(super) retracted: BTreeSet<Day>,
    pub(super) quarantined: BTreeSet<Day>,
    /// Every field but `through`, `fetched` and the lists of days that are readable.
    fields: Arc<[(String, Box<RawValue>)]>,
}

impl Stored {
    /// Gives the row another bit, also in the fields that are written back.
    pub(super) fn set_bit(&mut self, bit: SourceBit) {
        self.bit = Some(bit);
        let number = serde_json::value::to_raw_value(&bit).expect("a bit is a number");
        let mut fields = self.fields.to_vec();
        for (_, value) in fields.iter_mut().filter(|(name, _)| name == "bit") {
            value.clone_from(&number);
        }
        self.fields = fields.into();
    }
}

impl Row {
    pub(super) fn read(json: Json<'_>) -> Result<Self> {
        let row = json.object()?;
        let through = |json: Json<'_>| json.nullable(Json::parsed).or_fault(RootFault::Sources);
        let days = |name| row.field(name, |days| days.list(Json::parsed::<Day>)).ok();
        let retracted = days("retracted");
        let quarantined = days("quarantined");
        let is_kept_apart = |name: &str| match name {
            "through" | "fetched" => true,
            "retracted" => retracted.is_some(),
            "quarantined" => quarantined.is_some(),
            _ => false,
        };
        let stored = Stored {
            id: row.field("id", Json::string)?.into(),
            bit: row.field("bit", read_bit).ok(),
            through: row.optional("through", through)?.flatten(),
            fetched: row.optional("fetched", |json| json.nullable(Json::time))?.flatten(),
            retracted: retracted.iter().flatten().copied().collect(),
            quarantined: quarantined.iter().flatten().copied().collect(),
            fields: (row.iter())
                .filter(|(name, _)| !is_kept_apart(name))
                .map(|(name, value)| (name.into(), value.compact()))
                .collect(),
        };
        let (Ok(id), Ok(precision)) = (stored.id.parse(), row.field("precision", Json::parsed))
        else {
            return Ok(Self::Unreadable(stored));
        };
        let text = |name| row.field(name, Json::string).ok().map(String::from);
        Ok(Self::Source(Box::new(Source {
            stored,
            id,
            precision,
            family: row.field("family", Json::parsed).ok(),
            kind: row.field("kind", Json::parsed).ok(),
            datasets: readable_items(&row, "datasets", listed_dataset),
            bases: readable_items(&row, "basis", |basis| basis.parse().ok()),
            band: row.field("band", Band::read).ok(),
            urls: readable_items(&row, "urls", |url| Some(url.into())),
            cadence: text("cadence"),
            retention: text("retention"),
            parser: text("parser"),
            adapter: text("adapter"),
        })))
    }

    pub(super) fn source(&self) -> Option<&Source> {
        match self {
            Self::Source(source) => Some(source),
            Self::Unreadable(_) => None,
        }
    }

    pub(super) fn stored(&self) -> &Stored {
        match self {
            Self::Source(source) => &source.stored,
            Self::Unreadable(stored) => stored,
        }
    }

    pub(super) fn stored_mut(&mut self) -> &mut Stored {
        match self {
            Self::Source(source) => &mut source.stored,
            Self::Unreadable(stored) => stored,
        }
    }
}

pub(super) fn read_bit(json: Json<'_>) -> Result<SourceBit> {
    let bit = json.whole_number().ok().and_then(|number| SourceBit::new(number.try_into().ok()?));
    bit.ok_or_else(|| json.is_not("a bit from 0 to 63"))
}

/// Reads the list `name` of `row`, leaving out the items that `read` does not know.
fn readable_items<T>(row: &Object<'_>, name: &str, read: impl Fn(&str) -> Option<T>) -> Vec<T> {
    let items = row.field(name, Json::items).unwrap_or_default();
    items.into_iter().filter_map(|item| read(&item.string().ok()?)).collect()
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Stored { fields, through, fetched, retracted, quarantined, .. } = self.stored();
        let mut row = serializer.serialize_map(None)?;
        for (name, value) in fields.iter() {
            row.serialize_entry(name, value)?;
        }
        for (name, days) in [("retracted", retracted), ("quarantined", quarantined)] {
            if !days.is_empty() {
                row.serialize_entry(name, days)?;
            }
        }
        row.serialize_entry("through", through)?;
        row.serialize_entry("fetched", fetched)?;
        row.end()
    }
}
