//! The tables of feeds, addresses and CNAME records.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::UInt8Builder;
use arrow_schema::ArrowError;
use dpk::Name;
use dpk::source::SourceId;
use dpk_reader::answer::{Alias, Arrival, Resolution};

use super::columns::{Flags, HitLists, Moments, TextLists, Texts};
use super::{Table, Tabled};
use crate::objects::stated;

impl Tabled for Arrival {
    type Table = Arrivals;
    type Batcher = Arrivals;
}

impl Tabled for Resolution {
    type Table = Resolutions;
    type Batcher = Resolutions;
}

impl Tabled for Alias {
    type Table = Aliases;
    type Batcher = Aliases;
}

#[derive(Default)]
pub(crate) struct Arrivals {
    names: Texts,
    first_seen: Moments,
    sources: TextLists,
    bases: TextLists,
    classes: Texts,
    registered_bases: Texts,
    registered_confidences: UInt8Builder,
    flags: TextLists,
    shared: Flags,
    wild: Flags,
    matched: HitLists,
}

impl Table<Arrival> for Arrivals {
    fn push(&mut self, row: &Arrival) {
        let registered = row.registered.as_ref();
        self.names.push(row.name.as_str());
        self.first_seen.push(row.first_seen);
        self.sources.push(row.sources.iter().map(SourceId::as_str));
        self.bases.push(row.bases.iter().map(|basis| basis.as_str()));
        self.classes.push(row.class.as_str());
        self.registered_bases.push_option(registered.map(|it| it.basis.as_str()));
        self.registered_confidences.append_option(registered.and_then(|it| stated(it.confidence)));
        self.flags.push(row.flag_names());
        self.shared.push(row.shared);
        self.wild.push(row.wild);
        self.matched.push(&row.matched);
    }

    fn take_columns(&mut self) -> Result<Vec<(&'static str, ArrayRef)>, ArrowError> {
        Ok(vec![
            ("name", self.names.take()),
            ("first_seen", self.first_seen.take_times()),
            ("first_seen_precision", self.first_seen.take_precisions()),
            ("sources", self.sources.take()?),
            ("bases", self.bases.take()?),
            ("class", self.classes.take()),
            ("registered_basis", self.registered_bases.take()),
            ("registered_confidence", Arc::new(self.registered_confidences.finish())),
            ("flags", self.flags.take()?),
            ("shared", self.shared.take()),
            ("wild", self.wild.take()),
            ("matched", self.matched.take()?),
        ])
    }
}

#[derive(Default)]
pub(crate) struct Resolutions {
    names: Texts,
    addresses: Texts,
    domains: Texts,
    suffixes: Texts,
    wild: Flags,
}

impl Table<Resolution> for Resolutions {
    fn push(&mut self, row: &Resolution) {
        self.names.push(row.name.as_str());
        self.addresses.push(&row.address.to_string());
        self.domains.push_option(row.domain.as_ref().map(Name::as_str));
        self.suffixes.push(row.suffix.as_str());
        self.wild.push(row.wild);
    }

    fn take_columns(&mut self) -> Result<Vec<(&'static str, ArrayRef)>, ArrowError> {
        Ok(vec![
            ("name", self.names.take()),
            ("address", self.addresses.take()),
            ("domain", self.domains.take()),
            ("suffix", self.suffixes.take()),
            ("wild", self.wild.take()),
        ])
    }
}

#[derive(Default)]
pub(crate) struct Aliases {
    names: Texts,
    targets: Texts,
    wild: Flags,
}

impl Table<Alias> for Aliases {
    fn push(&mut self, row: &Alias) {
        self.names.push(row.name.as_str());
        self.targets.push(row.target.as_str());
        self.wild.push(row.wild);
    }

    fn take_columns(&mut self) -> Result<Vec<(&'static str, ArrayRef)>, ArrowError> {
        Ok(vec![
            ("name", self.names.take()),
            ("target", self.targets.take()),
            ("wild", self.wild.take()),
        ])
    }
}
