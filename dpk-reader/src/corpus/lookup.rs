//! Names and domains by key.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::slice;

use dpk::record::{Record, SourceSet};
use dpk::store::Store;
use dpk::{Dataset, Name, Result};
use futures_util::future::try_join;

use super::{Corpus, Handle};
use crate::answer::{Answer, Domain, Host, HostDetails, Meta, NameSummary};
use crate::join;

const MAX_COUNTED_NAMES: usize = 10_000;
const SAMPLE_NAMES: usize = 20;
/// Keys times packs: how many records a batch may hold before it merges them.
const MAX_UNMERGED: usize = 1 << 20;

impl<S: Store> Corpus<S> {
    /// When each source first and last saw `name`, or `None` if none did.
    ///
    /// # Errors
    ///
    /// [`MissingDataset`](dpk::ErrorKind::MissingDataset) if the corpus has no `names`, and as
    /// [`Pack::get`](crate::pack::Pack::get) if any pack that may hold it cannot be read.
    pub async fn name(&self, name: &Name) -> Result<Answer<Option<HostDetails>>> {
        Ok(self.names(slice::from_ref(name)).await?.map(|mut hosts| hosts.pop().flatten()))
    }

    /// [`name`](Self::name) for each of `names`, in their order, in as few requests as may be.
    ///
    /// # Errors
    ///
    /// As [`name`](Self::name).
    pub async fn names(&self, names: &[Name]) -> Result<Answer<Vec<Option<HostDetails>>>> {
        let (Answer { data, meta }, list) =
            try_join(self.records(Dataset::Names, names), self.suffix_list()).await?;
        let read = |record: Record| {
            Ok(Host::read(record.row(), self.snapshot().registry(), meta.censored_until)?
                .with_details(list))
        };
        let data =
            data.into_iter().map(|record| record.map(read).transpose()).collect::<Result<_>>()?;
        Ok(Answer { data, meta })
    }

    /// The sightings and evidence of the registrable domain of `name`, or `None` if it has none.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) if `name` is a public suffix, and as
    /// [`name`](Self::name) for `domains`.
    pub async fn domain(&self, name: &Name) -> Result<Answer<Option<Domain>>> {
        let mut answer =
            self.domains(slice::from_ref(name)).await?.map(|mut all| all.pop().flatten());
        answer.meta.input_normalised_to =
            self.suffix_list().await?.domain(name).filter(|domain| domain != name);
        Ok(answer)
    }

    /// [`domain`](Self::domain) for each of `names`, in their order, in as few requests as may be.
    ///
    /// # Errors
    ///
    /// As [`domain`](Self::domain).
    pub async fn domains(&self, names: &[Name]) -> Result<Answer<Vec<Option<Domain>>>> {
        let list = self.suffix_list().await?;
        let domains =
            names.iter().map(|name| list.require_domain(name)).collect::<Result<Vec<_>>>()?;
        let Answer { data, meta } = self.records(Dataset::Domains, &domains).await?;
        let read = |record: Record| Domain::read(record.row(), self.snapshot().registry(), list);
        let data =
            data.into_iter().map(|record| record.map(read).transpose()).collect::<Result<_>>()?;
        Ok(Answer { data, meta })
    }

    /// [`domain`](Self::domain), with a [summary of its names](Domain::names) if the corpus has
    /// `names`.
    ///
    /// # Errors
    ///
    /// As [`domain`](Self::domain).
    pub async fn dossier(&self, name: &Name) -> Result<Answer<Option<Domain>>> {
        let mut answer = self.domain(name).await?;
        self.summarize(answer.data.as_mut(), &mut answer.meta).await?;
        Ok(answer)
    }

    /// [`dossier`](Self::dossier) for each of `names`, in their order.
    ///
    /// # Errors
    ///
    /// As [`domain`](Self::domain).
    pub async fn dossiers(&self, names: &[Name]) -> Result<Answer<Vec<Option<Domain>>>> {
        let Answer { mut data, mut meta } = self.domains(names).await?;
        let at_once = self.ranges_to_prefetch().max(1);
        for domains in data.chunks_mut(at_once) {
            let keys = Vec::from_iter(domains.iter().flatten().map(|domain| domain.name.key()));
            if keys.len() > 1 {
                self.prefetch(&keys, &mut meta).await?;
            }
            for domain in domains {
                self.summarize(domain.as_mut(), &mut meta).await?;
            }
        }
        Ok(Answer { data, meta })
    }

    async fn summarize(&self, domain: Option<&mut Domain>, meta: &mut Meta) -> Result<()> {
        let has_names = !self.snapshot().root().entries(Dataset::Names).is_empty();
        let Some(domain) = domain.filter(|_| has_names) else { return Ok(()) };
        let mut rows = self.names_under(&domain.name).rows()?;
        let mut hosts = Vec::new();
        while hosts.len() <= MAX_COUNTED_NAMES
            && let Some(host) = rows.next().await?
        {
            hosts.push((Reverse(host.seen.last.span().end()), host.name.clone()));
        }
        let count_capped = hosts.len() > MAX_COUNTED_NAMES;
        hosts.truncate(MAX_COUNTED_NAMES);
        hosts.sort_by_key(|&(last_seen, _)| last_seen);
        let count = hosts.len();
        let sample = hosts.into_iter().take(SAMPLE_NAMES).map(|(_, name)| name).collect();
        domain.names = Some(NameSummary { count, count_capped, sample });
        meta.extend(rows.meta());
        Ok(())
    }

    /// The record of each name, merged across the live packs.
    pub(super) async fn records(
        &self,
        dataset: Dataset,
        names: &[Name],
    ) -> Result<Answer<Vec<Option<Record>>>> {
        let mut meta = self.meta(dataset)?;
        let keys: Vec<Vec<u8>> = names.iter().map(Name::key).collect();
        let packs = self.packs_for(dataset, &keys, &mut meta).await?;

        let mut merged: Vec<Option<Record>> = vec![None; keys.len()];
        let mut used = SourceSet::default();
        let Handle { options, tolerance, .. } = &self.handle;
        for packs in packs.chunks((MAX_UNMERGED / keys.len().max(1)).clamp(1, options.concurrency))
        {
            let lookups =
                packs.iter().map(|pack| tolerance.tolerate_async(pack.get_many(&keys))).collect();
            let all_found = join::in_order(lookups, packs.len()).await?;
            for (pack, found) in packs.iter().zip(all_found) {
                let found = meta.unless_lost(pack.source().label(), found).unwrap_or_default();
                for (merged, record) in merged.iter_mut().zip(found) {
                    let Some(record) = record else { continue };
                    used = used.union(record.row().sources());
                    match merged {
                        Some(merged) => merged.merge(record.row())?,
                        None => *merged = Some(record),
                    }
                }
            }
        }
        Ok(Answer { data: merged, meta: meta.with_sources_used(used, self.snapshot()) })
    }
}
