//! The registry of a corpus's sources.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::known::{self, BuiltIn};
use super::row::Row;
use super::{Source, SourceId, rules};
use crate::json::{self, Json, OrFault};
use crate::record::{Renumbering, SourceBit};
use crate::{Bytes, Dataset, Day, Error, ErrorKind, Quoted, Result, RootFault, Timestamp};

const FILE_FORMAT: &str = "domains.sources.v1";
const LAYER_FORMAT: &str = "domains.root-sources.v1";

/// The sources of one corpus.
///
/// Rows are written back as they were read, unknown fields included. A row whose id or precision
/// this version cannot read is kept too, but is not offered as a [`Source`].
#[derive(Clone)]
pub struct Registry {
    rows: Vec<Row>,
    /// The index of each id in `rows`.
    positions: BTreeMap<String, usize>,
    /// The row that each of the 64 source bits belongs to.
    bit_owners: [BitOwner; 64],
}

/// Which row of a registry a source bit belongs to.
#[derive(Clone, Copy, PartialEq)]
enum BitOwner {
    Nobody,
    /// The bit belongs to the row with this index.
    Row(usize),
    /// More than one row claims the bit, so records with it cannot be attributed.
    Several,
}

impl Default for Registry {
    fn default() -> Self {
        Self { rows: Vec::new(), positions: BTreeMap::new(), bit_owners: [BitOwner::Nobody; 64] }
    }
}

impl Registry {
    /// Reads a registry file (`domains.sources.v1`), holding each row to every rule.
    ///
    /// # Errors
    ///
    /// [`Sources`](RootFault::Sources), naming the row and the field.
    pub fn parse_file(bytes: &[u8]) -> Result<Self> {
        let registry = Self::parse(bytes, FILE_FORMAT, rules::check_row)?;
        for (before, row) in registry.rows.iter().zip(registry.rows.iter().skip(1)) {
            let shares_bit = row.stored().bit.is_some() && row.stored().bit == before.stored().bit;
            if order(before) >= order(row) || shares_bit {
                return Err(fault(format_args!(
                    "{} follows {}, but rows go by rising bit, then those without one by id",
                    row.stored().id,
                    before.stored().id,
                )));
            }
        }
        Ok(registry)
    }

    /// Reads a root's `sources.json`, asking no more of a row than an id of its own.
    ///
    /// # Errors
    ///
    /// [`Schema`](RootFault::Schema) for a malformed `fetched`, else
    /// [`Sources`](RootFault::Sources).
    pub fn parse_layer(bytes: &[u8]) -> Result<Self> {
        Self::parse(bytes, LAYER_FORMAT, |_| Ok(()))
    }

    fn parse(bytes: &[u8], format: &str, check: fn(Json<'_>) -> Result<()>) -> Result<Self> {
        let read_rows = || {
            let document = Json::parse(bytes)?.object()?;
            document.require_format(format)?;
            document.field("sources", |rows| rows.list(|row| check(row).and(Row::read(row))))
        };
        let mut registry =
            Self { rows: read_rows().or_fault(RootFault::Sources)?, ..Self::default() };
        registry.rebuild_lookups();
        for (index, row) in registry.rows.iter().enumerate() {
            let id = &row.stored().id;
            if registry.position(id) != Some(index) {
                return Err(fault(format_args!("two rows have the id {}", Quoted(id))));
            }
        }
        Ok(registry)
    }

    /// Encodes the registry as a root's `sources.json`.
    pub fn to_layer(&self) -> Bytes {
        #[derive(serde::Serialize)]
        struct Layer<'a> {
            format: &'a str,
            sources: &'a [Row],
        }
        json::layer(&Layer { format: LAYER_FORMAT, sources: &self.rows })
    }

    /// Returns every source, [hidden](Source::is_hidden) ones included, in the registry's order.
    pub fn iter(&self) -> impl Iterator<Item = &Source> {
        self.rows.iter().filter_map(Row::source)
    }

    /// Returns the source with this id.
    pub fn get(&self, id: &str) -> Option<&Source> {
        self.rows[self.position(id)?].source()
    }

    /// Returns whether `id` gives `dataset` all that it sees. It does unless it
    /// [keeps only sites](Source::keeps_only_sites_in_names) there, which most days may have none of.
    pub fn fills(&self, id: &SourceId, dataset: Dataset) -> bool {
        dataset != Dataset::Names
            || !self.get(id.as_str()).is_some_and(Source::keeps_only_sites_in_names)
    }

    /// Returns the source that `bit` stands for, in constant time. A bit that two rows claim has
    /// none.
    pub fn by_bit(&self, bit: SourceBit) -> Option<&Source> {
        match self.bit_owners[usize::from(bit.get())] {
            BitOwner::Row(at) => self.rows[at].source(),
            BitOwner::Nobody | BitOwner::Several => None,
        }
    }

    /// Returns the source `id`, which is added if it is new.
    ///
    /// A known publisher gets its fixed bit and meaning. Any other id is the user's own: a list
    /// dated by the day, feeding `names` and `domains`, on the lowest free bit from 22 to 62.
    ///
    /// # Errors
    ///
    /// [`Limit`](ErrorKind::Limit) if no such bit is free. [`Sources`](RootFault::Sources) if
    /// another source has the bit that `id` needs, or the row of `id` is unreadable.
    pub fn register(&mut self, id: &SourceId) -> Result<&Source> {
        let at = match self.position(id.as_str()) {
            Some(at) => at,
            None => self.insert(self.describe(id)?.to_row()?),
        };
        let row = &self.rows[at];
        if let Some(bit) = row.stored().bit
            && self.bit_owners[usize::from(bit.get())] == BitOwner::Several
        {
            return Err(fault(format_args!("{id} shares bit {bit} with another source")));
        }
        row.source()
            .ok_or_else(|| fault(format_args!("the registry gives {id} no known precision")))
    }

    /// Adds the sources that only `other` has, and returns what turns its records into this registry's.
    /// Sources are matched by id, and each is then as fresh as the fresher of the two says.
    ///
    /// ```
    /// use dpk::source::Registry;
    ///
    /// let mut ours = Registry::default();
    /// let mut theirs = Registry::default();
    /// ours.register(&"amass".parse()?)?;
    /// theirs.register(&"subfinder".parse()?)?;
    ///
    /// let renumbering = ours.absorb(&theirs)?;
    /// assert_ne!(ours.get("amass").unwrap().bit(), ours.get("subfinder").unwrap().bit());
    /// # Ok::<(), dpk::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Limit`](ErrorKind::Limit) past 64 sources, and [`Sources`](RootFault::Sources) if the two
    /// disagree on how a source dates its records. Some sources may have been added by then.
    pub fn absorb(&mut self, other: &Self) -> Result<Renumbering> {
        let mut renumbering = Renumbering::empty();
        for source in other.iter() {
            let Some(their_bit) = source.bit().filter(|&bit| other.by_bit(bit).is_some()) else {
                continue;
            };
            let id = source.id();
            let at = match self.position(id.as_str()) {
                Some(at) => at,
                None => self.insert_on_free_bit(source)?,
            };
            let alike = self.rows[at].source().filter(|own| own.precision() == source.precision());
            let Some(own_bit) = alike.and_then(Source::bit) else {
                return Err(fault(format_args!("{id} is another kind of source in each corpus")));
            };
            renumbering.set(their_bit, own_bit);
            let own = self.rows[at].stored_mut();
            own.through = own.through.max(source.through());
        }
        Ok(renumbering)
    }

    fn insert_on_free_bit(&mut self, source: &Source) -> Result<usize> {
        let mut bits = source.bit().into_iter().chain((0..64).rev().filter_map(SourceBit::new));
        let Some(bit) =
            bits.find(|bit| self.bit_owners[usize::from(bit.get())] == BitOwner::Nobody)
        else {
            return Err(Error::new(ErrorKind::Limit, "the corpora have over 64 sources together"));
        };
        let mut row = Row::Source(source.clone().into());
        row.stored_mut().set_bit(bit);
        Ok(self.insert(row))
    }

    /// Records when `id` was last fetched.
    ///
    /// # Errors
    ///
    /// [`Sources`](RootFault::Sources) if it is not registered.
    pub fn set_fetched(&mut self, id: &SourceId, time: Timestamp) -> Result<()> {
        let at = self.position(id.as_str()).ok_or_else(|| unregistered(id))?;
        self.rows[at].stored_mut().fetched = Some(time);
        Ok(())
    }

    /// Records whether what `id` gives for `day` is [retracted](Source::retracted).
    ///
    /// # Errors
    ///
    /// [`Sources`](RootFault::Sources) if it is not registered.
    pub fn set_retracted(&mut self, id: &SourceId, day: Day, is_retracted: bool) -> Result<()> {
        let at = self.position(id.as_str()).ok_or_else(|| unregistered(id))?;
        set_member(&mut self.rows[at].stored_mut().retracted, day, is_retracted);
        Ok(())
    }

    /// Records whether what `id` has given for `day` is [quarantined](Source::quarantined).
    ///
    /// # Errors
    ///
    /// [`Sources`](RootFault::Sources) if it is not registered.
    pub fn set_quarantined(&mut self, id: &SourceId, day: Day, is_quarantined: bool) -> Result<()> {
        let at = self.position(id.as_str()).ok_or_else(|| unregistered(id))?;
        set_member(&mut self.rows[at].stored_mut().quarantined, day, is_quarantined);
        Ok(())
    }

    /// Returns whether what `id` gives for `day` is [retracted](Source::retracted).
    pub fn is_retracted(&self, id: &SourceId, day: Day) -> bool {
        self.get(id.as_str()).is_some_and(|source| source.retracted().contains(&day))
    }

    /// Takes each row's `through` from a root.
    pub(crate) fn set_through(&mut self, through: &BTreeMap<SourceId, Timestamp>) {
        for row in self.rows.iter_mut().map(Row::stored_mut) {
            row.through = through.get(row.id.as_str()).copied();
        }
    }

    /// Checks that the rows say what a root's `through` does, and leave out none of its sources.
    pub(crate) fn check_through(&self, through: &BTreeMap<SourceId, Timestamp>) -> Result<()> {
        for row in self.rows.iter().map(Row::stored) {
            if row.through.as_ref() != through.get(row.id.as_str()) {
                let id = Quoted(&row.id);
                return Err(fault(format_args!("{id}: through differs from the root's")));
            }
        }
        match through.keys().find(|id| self.position(id.as_str()).is_none()) {
            Some(id) => Err(unregistered(id)),
            None => Ok(()),
        }
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// Returns the row that a new source gets.
    fn describe<'a>(&self, id: &'a SourceId) -> Result<BuiltIn<'a>> {
        let fixed =
            if id.is_bridge() { Some(&known::BRIDGE) } else { known::publisher(id.as_str()) };
        let Some(&fixed) = fixed else {
            let is_free = |bit: &u8| self.bit_owners[usize::from(*bit)] == BitOwner::Nobody;
            let bit = known::USER_BITS.into_iter().find(is_free).ok_or_else(|| {
                let advice = "bits 22 to 62 are all taken; use an id that the corpus already has";
                Error::new(ErrorKind::Limit, format_args!("cannot add the source {id}: {advice}"))
            })?;
            return Ok(known::users_own(id.as_str(), bit));
        };
        let Some(bit) = fixed.bit else { return Ok(fixed) };
        match self.rows.iter().map(Row::stored).find(|row| row.bit == SourceBit::new(bit)) {
            Some(owner) => Err(fault(format_args!(
                "cannot add the source {id}: its bit, {bit}, belongs to {} in this corpus",
                Quoted(&owner.id),
            ))),
            None => Ok(fixed),
        }
    }

    fn insert(&mut self, row: Row) -> usize {
        let at = self.rows.iter().take_while(|other| order(other) < order(&row)).count();
        self.rows.insert(at, row);
        self.rebuild_lookups();
        at
    }

    fn rebuild_lookups(&mut self) {
        self.bit_owners.fill(BitOwner::Nobody);
        for (at, row) in self.rows.iter().enumerate() {
            self.positions.insert(row.stored().id.clone(), at);
            let Some(bit) = row.stored().bit else { continue };
            let owner = &mut self.bit_owners[usize::from(bit.get())];
            *owner = if *owner == BitOwner::Nobody { BitOwner::Row(at) } else { BitOwner::Several };
        }
    }
}

/// Rows go by bit, and then those without one by id.
fn order(row: &Row) -> (bool, Option<SourceBit>, &str) {
    let row = row.stored();
    (row.bit.is_none(), row.bit, &row.id)
}

fn fault(message: impl fmt::Display) -> Error {
    Error::new(RootFault::Sources, message)
}

fn set_member(days: &mut BTreeSet<Day>, day: Day, is_member: bool) {
    if is_member {
        days.insert(day);
    } else {
        days.remove(&day);
    }
}

fn unregistered(id: impl fmt::Display) -> Error {
    fault(format_args!("the source {id} is not in the registry"))
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map()
            .entries(self.rows.iter().map(Row::stored).map(|row| (&row.id, row.bit)))
            .finish()
    }
}
