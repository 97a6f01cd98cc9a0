//! Several corpora that answer as one.

use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::iter;

use dpk::record::{Record, Renumbering};
use dpk::root::{Entry, Snapshot};
use dpk::source::{Registry, SourceId};
use dpk::store::Store;
use dpk::{Dataset, Digest, Error, ErrorKind, Result, Span};
use futures_util::future::try_join_all;

use super::{Corpus, Handle, WhichRoot};
use crate::answer::{FeedWindow, Meta};

/// The most corpora in a union. A cursor counts their roots in one byte.
const MAX_CORPORA: usize = u8::MAX as usize;

/// What a union has beside its first corpus.
pub(super) struct Others<S> {
    members: Vec<Member<S>>,
    /// The sources of all the corpora. Those of the first keep their bits.
    registry: Registry,
}

/// One corpus of a union.
#[derive(Debug)]
pub(crate) struct Member<S> {
    pub(crate) corpus: Corpus<S>,
    /// The first corpus needs none.
    pub(crate) renumbering: Option<Arc<Renumbering>>,
}

impl<S> Corpus<S> {
    /// Makes one corpus of several, which answers as if one store had been given all their lists.
    ///
    /// Rows are merged by source id before any filter, and a row of a feed is new only if no corpus saw it
    /// on an earlier day. [`Meta::roots`] and cursors hold every root.
    ///
    /// That covers lookups, and queries for names and feeds. A query for pairs is refused. The suffix list
    /// is the first corpus's, as is all that concerns one store, such as its status and dumps.
    ///
    /// ```
    /// # use {dpk_reader::Corpus, ghcr_client::FolderStore};
    /// # pollster::block_on(async {
    /// let ours = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
    /// let theirs = Corpus::open(FolderStore::new("tests/fixtures/compacted")).await?;
    /// let both = Corpus::union([ours, theirs])?;
    ///
    /// let answer = both.name(&"www.example.com".parse()?).await?;
    /// assert_eq!(answer.meta.roots.len(), 2);
    /// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
    /// ```
    ///
    /// For stores of different types, give it [`boxed`](Self::boxed) corpora.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for no corpus at all, [`Limit`](ErrorKind::Limit)
    /// for over 255, and as [`Registry::absorb`].
    pub fn union(corpora: impl IntoIterator<Item = Self>) -> Result<Self> {
        let mut corpora = corpora.into_iter().flat_map(|corpus| corpus.members());
        let Some(Member { corpus: first, .. }) = corpora.next() else {
            return Err(Error::new(ErrorKind::InvalidArgument, "a union needs a corpus"));
        };
        let mut registry = first.snapshot().registry().clone();
        let mut members = Vec::new();
        for Member { corpus, .. } in corpora {
            if members.len() + 1 == MAX_CORPORA {
                return Err(Error::new(ErrorKind::Limit, "a union may have 255 corpora"));
            }
            let renumbering = registry.absorb(corpus.snapshot().registry())?;
            members.push(Member { corpus, renumbering: Some(renumbering.into()) });
        }
        let others = (!members.is_empty()).then(|| Arc::new(Others { members, registry }));
        Ok(Self { others, ..first })
    }

    /// The digest of each pinned root: one, unless this is a [union](Self::union).
    pub fn roots(&self) -> Vec<Digest> {
        self.corpora().map(Self::digest).collect()
    }

    pub(crate) fn is_union(&self) -> bool {
        self.others.is_some()
    }

    /// The sources to which the bits of merged records refer.
    #[inline]
    pub(crate) fn registry(&self) -> &Registry {
        self.others.as_ref().map_or(self.snapshot().registry(), |others| &others.registry)
    }

    /// Each corpus by itself, with this one's budget and its tolerance of missing packs.
    pub(crate) fn members(&self) -> Vec<Member<S>> {
        let first = Member { corpus: Self { others: None, ..self.clone() }, renumbering: None };
        let others = self.others.iter().flat_map(|others| &others.members).map(|member| {
            let handle = Handle {
                store: member.corpus.handle.store.with_budget_of(&self.handle.store),
                options: member.corpus.handle.options.clone(),
                tolerance: self.handle.tolerance,
            };
            let corpus = Self { handle, ..member.corpus.clone() };
            Member { corpus, renumbering: member.renumbering.clone() }
        });
        iter::once(first).chain(others).collect()
    }

    fn corpora(&self) -> impl Iterator<Item = &Self> {
        let others = self.others.iter().flat_map(|others| &others.members);
        iter::once(self).chain(others.map(|member| &member.corpus))
    }

    pub(crate) fn snapshots(&self) -> impl Iterator<Item = &Snapshot> {
        self.corpora().map(Self::snapshot)
    }

    /// The live packs of `dataset` in all the corpora.
    pub(crate) fn entries(&self, dataset: Dataset) -> impl Iterator<Item = &Entry> {
        self.snapshots().flat_map(move |snapshot| snapshot.root().entries(dataset))
    }

    /// What `dataset` lacks of `window` in any of the corpora.
    pub(crate) fn lacks(
        &self,
        dataset: Dataset,
        window: Span,
        sources: &BTreeSet<SourceId>,
    ) -> Option<FeedWindow> {
        let lacks = self.snapshots().map(|it| FeedWindow::new(it, dataset, window, sources));
        lacks.reduce(FeedWindow::joined_with)
    }

    /// The meta of an answer from `dataset`, unless none of the corpora has it.
    pub(super) fn meta_of_union(&self, dataset: Dataset) -> Option<Meta> {
        let metas = self.corpora().filter_map(|corpus| corpus.own_meta(dataset));
        let mut meta = metas.reduce(Meta::widened_by)?;
        meta.root = self.digest();
        meta.roots = self.roots();
        meta.as_of = self.as_of()?;
        let roots = Vec::from_iter(self.snapshots().map(Snapshot::root));
        meta.set_sources_failed(self.registry(), &roots, dataset, self.now());
        Some(meta)
    }
}

impl<S: Store> Corpus<S> {
    /// The same stores at other roots, as [`roots`](Self::roots) or a cursor gave them.
    ///
    /// # Errors
    ///
    /// As [`at`](Self::at), and [`InvalidArgument`](ErrorKind::InvalidArgument) unless there is one root
    /// for each store.
    pub async fn at_roots(&self, roots: &[Digest]) -> Result<Self> {
        let stores = self.corpora().count();
        if roots.len() != stores {
            let cause = format_args!(
                "its number of stores is {} and not {stores}; give the same stores in the same order",
                roots.len()
            );
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        match roots {
            &[root] => self.alone_at(&root.into()).await,
            _ => self.each_at(roots.iter().map(|&root| root.into()).collect()).await,
        }
    }

    /// A union at the latest roots, or at those of one time.
    pub(super) async fn all_at(&self, root: WhichRoot) -> Result<Self> {
        if !matches!(root, WhichRoot::Latest | WhichRoot::Time(_)) {
            let cause = format_args!("the root {root} is of one store, and there are several");
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        self.each_at(self.corpora().map(|_| root.clone()).collect()).await
    }

    async fn each_at(&self, roots: Vec<WhichRoot>) -> Result<Self> {
        let members = self.members();
        let mut moves = Vec::new();
        for (member, root) in members.iter().zip(&roots) {
            moves.push(member.corpus.alone_at(root));
        }
        Self::union(try_join_all(moves).await?)
    }
}

impl<S> Others<S> {
    pub(super) fn map<T>(&self, change: impl Fn(&Corpus<S>) -> Corpus<T>) -> Others<T> {
        let members = self.members.iter().map(|member| Member {
            corpus: change(&member.corpus),
            renumbering: member.renumbering.clone(),
        });
        Others { members: members.collect(), registry: self.registry.clone() }
    }
}

impl<S> Member<S> {
    /// Gives one of this corpus's records the source bits of the union.
    pub(crate) fn renumbered(&self, record: Record) -> Result<Record> {
        match &self.renumbering {
            Some(renumbering) => renumbering.apply(record.row()),
            None => Ok(record),
        }
    }
}

impl<S> Clone for Member<S> {
    fn clone(&self) -> Self {
        Self { corpus: self.corpus.clone(), renumbering: self.renumbering.clone() }
    }
}
