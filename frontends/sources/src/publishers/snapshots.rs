//! Lists that have no dates, and are compared from one version to the next.
//!
//! A domain is new if the previous version of its list lacked it. The first version that is read is
//! only the baseline, and gives no domains.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{BuildHasher, RandomState};

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Blob, Bytes, Day, DomainFinder, Error, ErrorKind, Name, Normalizer, Result, SuffixList};
use dpk_writer::live::{Adapter, Run};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::{Publisher, gzip, note_refused, unusable};
use crate::list::{Format, List, Tally};
use crate::web::{Page, Validators, Web, below, file_at};

const MAX_BYTES: u64 = 256 << 20;
const MAX_LISTING_BYTES: u64 = 4 << 20;
/// A list's header is looked for within this many bytes.
const MAX_HEADER_BYTES: usize = 2048;
const MAX_FILES: usize = 200;
/// For how many days a list that has lost half of its domains is taken to be broken.
const SHRUNK_FOR_DAYS: i32 = 7;
const STALE_AFTER_DAYS: i32 = 30;

pub(super) struct Snapshots<'a> {
    pub(super) publisher: Publisher,
    pub(super) web: &'a Web,
    pub(super) url: Url,
    /// The page that names the walked zones, if it is not `url`.
    pub(super) listing: Option<Url>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SnapshotCursor {
    /// The blob of an [`Index`], which is too large for the cursor itself.
    index: Option<Blob>,
    /// For a zone's publisher, the last day on which all its files were read.
    checked: Option<Day>,
}

/// The last version of each file, by its name.
type Index = BTreeMap<String, Version>;

#[derive(Clone, Serialize, Deserialize)]
struct Version {
    file: Blob,
    validators: Validators,
    /// The date in the file's header, or else the day on which it was first read.
    dated: Day,
    /// The day since which the publisher has been serving a much smaller file in place of this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shrunk: Option<Day>,
}

/// One of a publisher's files.
struct ListFile {
    name: String,
    url: Url,
}

/// What a new version of a file has that the previous one lacked.
struct Gain {
    file: Bytes,
    dated: Day,
    /// The keys of the new domains.
    domains: BTreeSet<Vec<u8>>,
}

/// The result of reading a new version of a file beside the previous one.
struct Comparison {
    /// The keys of the domains that only the new version has.
    gained: BTreeSet<Vec<u8>>,
    old_names: u64,
    new_tally: Tally,
}

impl Adapter for Snapshots<'_> {
    type Cursor = SnapshotCursor;

    fn source(&self) -> Result<SourceId> {
        self.publisher.id()
    }

    fn fetch(
        &self,
        mut cursor: SnapshotCursor,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()> {
        let today = run.now().day();
        let is_zone = matches!(self.publisher, Publisher::Dotgov | Publisher::ZoneWalks);
        let is_daily_check_due = is_zone && cursor.checked.is_none_or(|checked| checked < today);
        if self.publisher == Publisher::ZoneWalks && !is_daily_check_due {
            return Ok(());
        }
        let mut index = load_index(&cursor, run)?;

        let mut gains = Vec::new();
        let mut has_read_all = true;
        for list in self.files()? {
            match self.read(&list, &mut index, run) {
                Ok(Some(gain)) if !gain.domains.is_empty() => gains.push(gain),
                Ok(_) => {}
                Err(error) => {
                    run.fail(error);
                    has_read_all = false;
                }
            }
        }

        // A zone's day is stored even if it gained nothing, since that too is a result.
        let completes_daily_check = is_daily_check_due && has_read_all;
        if !gains.is_empty() || completes_daily_check {
            let day = match gains.first() {
                Some(gain) if self.publisher == Publisher::HageziNrd => gain.dated,
                _ => today,
            };
            self.store(day, &gains, run)?;
        }
        if completes_daily_check {
            cursor.checked = Some(today);
            warn_of_stale_files(&index, run);
        }
        if !index.is_empty() {
            let json = serde_json::to_vec(&index).map_err(corrupt_index)?;
            cursor.index = Some(run.keep(&json.into())?);
            run.advance(&cursor)?;
        }
        Ok(())
    }
}

impl Snapshots<'_> {
    fn files(&self) -> Result<Vec<ListFile>> {
        let name = match self.publisher {
            Publisher::CenkNrd => "nrd-last-10-days.txt",
            Publisher::HageziNrd => "nrd7.txt",
            Publisher::Dotgov => "current-full.csv",
            _ => return self.walked_zones(),
        };
        Ok(vec![ListFile { name: name.into(), url: file_at(&self.url, name) }])
    }

    /// Returns a file for each `"TLD.txt"` on the listing page, which may be JSON or a web server's
    /// index.
    fn walked_zones(&self) -> Result<Vec<ListFile>> {
        let url = self.listing.as_ref().unwrap_or(&self.url);
        let page = self.web.get(url, MAX_LISTING_BYTES)?;
        let text = String::from_utf8_lossy(&page.body);
        let is_zone_file =
            |name: &&str| name.strip_suffix(".txt").is_some_and(|tld| Name::parse(tld).is_ok());
        let names: BTreeSet<&str> = text.split('"').filter(is_zone_file).collect();
        if !(1..=MAX_FILES).contains(&names.len()) {
            let cause = format!("it names {} lists, not 1 to {MAX_FILES}", names.len());
            return Err(unusable(cause).context(url));
        }
        let file = |name: &str| ListFile { name: name.into(), url: below(&self.url, name) };
        Ok(names.into_iter().map(file).collect())
    }

    /// Fetches a file and records its new version in `index`. Returns what it has gained, or `None`
    /// if it has not changed.
    fn read(
        &self,
        list: &ListFile,
        index: &mut Index,
        run: &mut Run<'_, impl WritableStore>,
    ) -> Result<Option<Gain>> {
        let ListFile { name, url } = list;
        let mut known = index.get_mut(name);
        let Some(Page { body: file, validators, .. }) =
            self.get_if_changed(url, known.as_deref_mut())?
        else {
            return Ok(None);
        };
        // The list's domains are held in memory, so what it inflates to must be bounded.
        gzip::check_expansion(&file, MAX_BYTES).map_err(|error| error.context(url))?;

        let today = run.now().day();
        let header_date = self.header_date(&file).map_err(|error| error.context(url))?;
        let dated = header_date.unwrap_or(today).min(today);
        if let Some(known) = &known
            && dated < known.dated
        {
            let cause = format!("it is of {dated}, and one of {} has been read", known.dated);
            return Err(unusable(cause).context(url));
        }

        let suffixes = run.suffix_list()?;
        let old_file = match &known {
            Some(known) => run.kept(known.file)?,
            None => None,
        };
        let Comparison { gained, old_names, new_tally } =
            self.compare(list, old_file.as_deref(), &file, &suffixes)?;
        // If a truncated list were accepted, everything that it lacks would be new again tomorrow.
        let new_names = new_tally.kept();
        if new_names < old_names / 2
            && let Some(known) = known
        {
            let shrunk_since = *known.shrunk.get_or_insert(today);
            if today <= shrunk_since.saturating_add(SHRUNK_FOR_DAYS) {
                let cause = format!("it has shrunk from {old_names} names to {new_names}");
                return Err(unusable(cause).context(url));
            }
        }

        let version = Version { file: run.keep(&file)?, validators, dated, shrunk: None };
        index.insert(name.clone(), version);
        note_refused(run, name, &new_tally);
        if old_file.is_none() {
            run.note(format_args!("{name} is the baseline: only what later ones add is new"));
        }
        Ok(Some(Gain { file, dated, domains: gained }))
    }

    /// Fetches `url`. If the publisher still has the `known` version, that is brought up to date
    /// and `None` is returned.
    fn get_if_changed(&self, url: &Url, known: Option<&mut Version>) -> Result<Option<Page>> {
        let Some(known) = known else {
            return self.web.get_changed(url, &Validators::default(), MAX_BYTES);
        };
        if let Some(page) = self.web.get_changed(url, &known.validators, MAX_BYTES)? {
            if Blob::of(&page.body) != known.file {
                return Ok(Some(page));
            }
            known.validators = page.validators;
        }
        known.shrunk = None;
        Ok(None)
    }

    /// Compares two versions of a file. Without an old version, nothing is gained.
    fn compare(
        &self,
        list: &ListFile,
        old_file: Option<&[u8]>,
        new_file: &[u8],
        suffixes: &SuffixList,
    ) -> Result<Comparison> {
        // The old domains are kept only as hashes, to save memory.
        let hasher = RandomState::new();
        let mut old_hashes = HashSet::new();
        let mut old_names = 0;
        if let Some(old_file) = old_file {
            let tally = self.for_each_domain(list, old_file, suffixes, &mut |key| {
                old_hashes.insert(hasher.hash_one(key));
            })?;
            old_names = tally.kept();
        }

        let mut gained = BTreeSet::new();
        let new_tally = self.for_each_domain(list, new_file, suffixes, &mut |key| {
            if old_file.is_some() && !old_hashes.contains(&hasher.hash_one(key)) {
                gained.insert(key.to_vec());
            }
        })?;
        Ok(Comparison { gained, old_names, new_tally })
    }

    /// Calls `visit` with the key of the registrable domain of each name in `file`.
    fn for_each_domain(
        &self,
        list: &ListFile,
        file: &[u8],
        suffixes: &SuffixList,
        visit: &mut dyn FnMut(&[u8]),
    ) -> Result<Tally> {
        let mut reader = List::new(list.url.as_str()).format(Format::Lines);
        let mut key_prefix = Vec::new();
        match self.publisher {
            Publisher::Dotgov => reader = reader.format(Format::Csv).column("Domain name".parse()?),
            Publisher::ZoneWalks => {
                // A walk also meets the hosts of name servers in other zones, which are left out.
                let zone: Name = list.name.trim_end_matches(".txt").parse()?;
                key_prefix = [&zone.key()[..], b"."].concat();
                if file.is_empty() {
                    reader = reader.lenient();
                }
            }
            _ => {}
        }

        let mut names = Normalizer::new(suffixes);
        let mut domains = DomainFinder::new(suffixes);
        let keep = |text: &[u8]| {
            let (key, _) = match names.key(text) {
                Ok(normalized) => normalized,
                Err(refusal) => return Ok(Err(refusal)),
            };
            if let Some(domain) = domains.domain_of(key)
                && domain.starts_with(&key_prefix)
            {
                visit(domain);
            }
            Ok(Ok(()))
        };
        reader.read(file, keep, |_| Ok(()))
    }

    /// Returns the date in the file's header. Only HaGeZi's list must have one.
    fn header_date(&self, file: &[u8]) -> Result<Option<Day>> {
        let header = String::from_utf8_lossy(&file[..file.len().min(MAX_HEADER_BYTES)]);
        let day = header.lines().find_map(parse_date_line);
        if day.is_none() && self.publisher == Publisher::HageziNrd {
            return Err(unusable("its header has no date after \"Last modified\""));
        }
        Ok(day)
    }

    fn store(&self, day: Day, gains: &[Gain], run: &mut Run<'_, impl WritableStore>) -> Result<()> {
        run.day(day, self.url.as_str(), |batch| {
            for gain in gains {
                batch.add_file(&gain.file[..], |_, batch| {
                    for name in gain.domains.iter().flat_map(|key| Name::from_key(key)) {
                        // These names have been normalised already, so no refusal is expected.
                        batch.add(name.as_str())?.ok();
                    }
                    Ok(())
                })?;
            }
            Ok(())
        })
    }
}

/// Parses a line such as `# Last modified: 21 Nov 2026 07:02 UTC`.
fn parse_date_line(line: &str) -> Option<Day> {
    let (_, time) = line.strip_prefix("# Last ")?.split_once(':')?;
    let words: Vec<&str> = time.split_whitespace().take(3).collect();
    let date = jiff::civil::Date::strptime("%d %b %Y", words.join(" ")).ok()?;
    Day::new(date.year(), date.month(), date.day())
}

fn load_index(cursor: &SnapshotCursor, run: &Run<'_, impl WritableStore>) -> Result<Index> {
    let Some(blob) = cursor.index else { return Ok(Index::new()) };
    let Some(json) = run.kept(blob)? else { return Ok(Index::new()) };
    serde_json::from_slice(&json).map_err(corrupt_index)
}

fn corrupt_index(error: serde_json::Error) -> Error {
    Error::new(ErrorKind::Corrupt, error).context("its index of files")
}

fn warn_of_stale_files(index: &Index, run: &mut Run<'_, impl WritableStore>) {
    let today = run.now().day();
    let is_stale = |version: &&Version| version.dated.saturating_add(STALE_AFTER_DAYS) < today;
    let stale = index.values().filter(is_stale).count();
    if stale > 0 {
        let all = index.len();
        run.warn(format_args!(
            "{stale} of {all} files have not changed in {STALE_AFTER_DAYS} days"
        ));
    }
}
