//! Lists with no dates. What a list has that the last one read lacked is new, and the first gives nothing.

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
use crate::web::{Validators, Web, below, file_at};

const MAX_BYTES: u64 = 256 << 20;
const MAX_FILES: usize = 200;
/// How long a list that has lost half of its domains is taken for a broken one.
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
pub(super) struct Cursor {
    /// An [`Index`], which would not fit here.
    index: Option<Blob>,
    /// The last day on which every file of a zone was read.
    checked: Option<Day>,
}

/// The last version of each file, by its name.
type Index = BTreeMap<String, Version>;

#[derive(Clone, Serialize, Deserialize)]
struct Version {
    file: Blob,
    validators: Validators,
    /// By its header, or else when it was first read.
    dated: Day,
    /// The first day of those on which the publisher has had a shrunken one instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shrunk: Option<Day>,
}

struct Gain {
    file: Bytes,
    dated: Day,
    domains: BTreeSet<Vec<u8>>,
}

impl Adapter for Snapshots<'_> {
    type Cursor = Cursor;

    fn source(&self) -> Result<SourceId> {
        self.publisher.id()
    }

    fn fetch(
        &self,
        mut cursor: Cursor,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()> {
        let today = run.now().day();
        let is_zone_due = matches!(self.publisher, Publisher::Dotgov | Publisher::ZoneWalks)
            && cursor.checked < Some(today);
        if self.publisher == Publisher::ZoneWalks && !is_zone_due {
            return Ok(());
        }
        let kept = cursor.index.map(|blob| run.kept(blob)).transpose()?.flatten();
        let corrupt = |error| Error::new(ErrorKind::Corrupt, error).context("its index of files");
        let mut index: Index =
            kept.map_or(Ok(Index::new()), |it| serde_json::from_slice(&it)).map_err(corrupt)?;

        let mut gains = Vec::new();
        let mut is_whole = true;
        for (name, url) in self.files()? {
            match self.read(&name, &url, &mut index, run) {
                Ok(gain) => gains.extend(gain.filter(|it| !it.domains.is_empty())),
                Err(error) => {
                    run.fail(error);
                    is_whole = false;
                }
            }
        }
        // That a zone gained nothing is news too.
        if !gains.is_empty() || is_zone_due && is_whole {
            let dated = gains.first().filter(|_| self.publisher == Publisher::HageziNrd);
            self.store(dated.map_or(today, |it| it.dated), &gains, run)?;
        }
        if is_zone_due && is_whole {
            cursor.checked = Some(today);
            let stale = index
                .values()
                .filter(|it| it.dated.saturating_add(STALE_AFTER_DAYS) < today)
                .count();
            if stale > 0 {
                run.warn(format_args!(
                    "{stale} of {} files have not changed in {STALE_AFTER_DAYS} days",
                    index.len()
                ));
            }
        }
        if !index.is_empty() {
            cursor.index = Some(run.keep(&serde_json::to_vec(&index).map_err(corrupt)?.into())?);
            run.advance(&cursor)?;
        }
        Ok(())
    }
}

impl Snapshots<'_> {
    fn files(&self) -> Result<Vec<(String, Url)>> {
        let name = match self.publisher {
            Publisher::CenkNrd => "nrd-last-10-days.txt",
            Publisher::HageziNrd => "nrd7.txt",
            Publisher::Dotgov => "current-full.csv",
            _ => return self.walked_zones(),
        };
        Ok(vec![(name.into(), file_at(&self.url, name))])
    }

    /// Each `"TLD.txt"` on the page, which may be JSON or a server's index.
    fn walked_zones(&self) -> Result<Vec<(String, Url)>> {
        let url = self.listing.as_ref().unwrap_or(&self.url);
        let page = self.web.get(url, 4 << 20)?.body;
        let is_zone =
            |name: &&str| name.strip_suffix(".txt").is_some_and(|tld| Name::parse(tld).is_ok());
        let page = String::from_utf8_lossy(&page);
        let names = BTreeSet::from_iter(page.split('"').filter(is_zone));
        if !(1..=MAX_FILES).contains(&names.len()) {
            return Err(unusable(format_args!(
                "it names {} lists, not 1 to {MAX_FILES}",
                names.len()
            ))
            .context(url));
        }
        Ok(names.into_iter().map(|name| (name.into(), below(&self.url, name))).collect())
    }

    /// What a file has gained since its version in `index`, which this one replaces.
    fn read(
        &self,
        name: &str,
        url: &Url,
        index: &mut Index,
        run: &mut Run<'_, impl WritableStore>,
    ) -> Result<Option<Gain>> {
        let known = index.get(name).cloned();
        let today = run.now().day();
        let validators = known.as_ref().map(|it| it.validators.clone()).unwrap_or_default();
        let Some(page) = self.web.get_changed(url, &validators, MAX_BYTES)? else {
            index.entry(name.into()).and_modify(|same| same.shrunk = None);
            return Ok(None);
        };
        let file = page.body;
        let validators = page.validators;
        if let Some(same) = index.get_mut(name).filter(|it| it.file == Blob::of(&file)) {
            (same.validators, same.shrunk) = (validators, None);
            return Ok(None);
        }
        // A list is inflated as it is read, and its domains are held in memory.
        gzip::check_expansion(&file, MAX_BYTES).map_err(|error| error.context(url))?;
        let dated = self
            .date_of(&file)
            .map_err(|error| error.context(url))?
            .map_or(today, |it| it.min(today));
        if let Some(known) = known.as_ref().filter(|known| dated < known.dated) {
            return Err(unusable(format_args!(
                "it is of {dated}, and one of {} has been read",
                known.dated
            ))
            .context(url));
        }

        let list = run.suffix_list()?;
        let hasher = RandomState::new();
        let before = known.as_ref().map(|it| run.kept(it.file)).transpose()?.flatten();
        let mut old = HashSet::new();
        let mut domains = BTreeSet::new();
        let read = |file: &[u8], take: &mut dyn FnMut(&[u8])| {
            self.for_each_domain(name, url, file, &list, take)
        };
        let note_old = &mut |key: &[u8]| old.extend([hasher.hash_one(key)]);
        let old_lines =
            before.as_ref().map(|file| read(file, note_old)).transpose()?.map_or(0, |it| it.kept());
        let tally = read(&file, &mut |key| {
            domains.extend(
                (before.is_some() && !old.contains(&hasher.hash_one(key))).then(|| key.to_vec()),
            );
        })?;
        // All that it lacks would be new again tomorrow.
        if tally.kept() < old_lines / 2
            && let Some(known) = index.get_mut(name)
            && today <= known.shrunk.get_or_insert(today).saturating_add(SHRUNK_FOR_DAYS)
        {
            return Err(unusable(format_args!(
                "it has shrunk from {old_lines} names to {}",
                tally.kept()
            ))
            .context(url));
        }

        index.insert(
            name.into(),
            Version { file: run.keep(&file)?, validators, dated, shrunk: None },
        );
        note_refused(run, name, &tally);
        if before.is_none() {
            run.note(format_args!("{name} is the baseline: only what later ones add is new"));
        }
        Ok(Some(Gain { file, dated, domains }))
    }

    /// Gives `take` the key of each line's registrable domain.
    fn for_each_domain(
        &self,
        name: &str,
        url: &Url,
        file: &[u8],
        suffixes: &SuffixList,
        take: &mut dyn FnMut(&[u8]),
    ) -> Result<Tally> {
        let list = List::new(url.as_str()).format(Format::Lines);
        let mut zone = Vec::new();
        let list = match self.publisher {
            Publisher::Dotgov => list.format(Format::Csv).column("Domain name".parse()?),
            Publisher::ZoneWalks => {
                // A walk also meets the hosts of name servers, in any zone.
                zone = [&name.trim_end_matches(".txt").parse::<Name>()?.key()[..], b"."].concat();
                if file.is_empty() { list.lenient() } else { list }
            }
            _ => list,
        };
        let mut names = Normalizer::new(suffixes);
        let mut domains = DomainFinder::new(suffixes);
        let keep = |text: &[u8]| {
            let domain = names.key(text).map(|(key, _)| domains.domain_of(key));
            Ok(domain
                .map(|it| it.filter(|key| key.starts_with(&zone)).into_iter().for_each(&mut *take)))
        };
        list.read(file, keep, |_| Ok(()))
    }

    /// The day in a header line such as `# Last modified: 21 Nov 2026 07:02 UTC`.
    fn date_of(&self, file: &[u8]) -> Result<Option<Day>> {
        let head = String::from_utf8_lossy(&file[..file.len().min(2048)]);
        let day = head.lines().find_map(|line| {
            let (_, time) = line.strip_prefix("# Last ")?.split_once(':')?;
            let date = Vec::from_iter(time.split_whitespace().take(3)).join(" ");
            let date = jiff::civil::Date::strptime("%d %b %Y", date).ok()?;
            Day::new(date.year(), date.month(), date.day())
        });
        if day.is_none() && self.publisher == Publisher::HageziNrd {
            return Err(unusable("its header has no date after \"Last modified\""));
        }
        Ok(day)
    }

    fn store(&self, day: Day, gains: &[Gain], run: &mut Run<'_, impl WritableStore>) -> Result<()> {
        run.day(day, self.url.as_str(), |batch| {
            for Gain { file, domains, .. } in gains {
                let names = domains.iter().flat_map(|key| Name::from_key(key));
                batch.add_file(&file[..], |_, batch| {
                    names.into_iter().try_for_each(|it| batch.add(it.as_str()).map(drop))
                })?;
            }
            Ok(())
        })
    }
}
