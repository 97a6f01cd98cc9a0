//! Finding a root: the latest, or one of the past.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use dpk::root::{Collected, CollectedRoot, Mode};
use dpk::store::{Package, Reference, Store};
use dpk::{Digest, Error, ErrorKind, Quoted, Result, RootFault, Sha256, Tag, Timestamp};

use super::{Corpus, Handle, State};
use crate::answer::Revision;
use crate::fetch;

/// A dated root may never have been live, if its writer was killed or lost a race. The root that it
/// names as `previous` was, so a search starts this many later and walks back.
const LOOKAHEAD: usize = 2;

/// Which of a corpus's roots to read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WhichRoot {
    /// The one that is live now.
    #[default]
    Latest,
    /// The one with this manifest.
    Digest(Digest),
    /// The one under this tag.
    Tag(Tag),
    /// The one that was live at this time. Finding it lists the roots' tags.
    Time(Timestamp),
    /// The one with this number. Finding it reads every root since.
    Number(u64),
}

impl WhichRoot {
    /// Reads what a person types: a digest, a root's tag or number, or a
    /// [time](Timestamp::parse_typed).
    ///
    /// ```
    /// use dpk_reader::WhichRoot;
    ///
    /// let now = "2026-10-27T12:00:00Z".parse()?;
    /// assert_eq!(WhichRoot::parse_typed("12", now)?, WhichRoot::Number(12));
    /// assert_eq!(WhichRoot::parse_typed("12h", now)?, WhichRoot::Time("2026-10-27T00:00:00Z".parse()?));
    /// # Ok::<(), dpk_reader::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for anything else.
    pub fn parse_typed(text: &str, now: Timestamp) -> Result<Self> {
        let lower = text.trim().to_ascii_lowercase();
        if let Ok(hash) = lower.strip_prefix("sha256:").unwrap_or(&lower).parse::<Sha256>() {
            return Ok(Self::Digest(hash.into()));
        }
        if let Ok(tag) = lower.parse::<Tag>()
            && (fetch::is_dated(tag.as_str()) || tag == Tag::latest())
        {
            return Ok(tag.into());
        }
        if let Ok(time) = Timestamp::parse_typed(text, now) {
            return Ok(Self::Time(time));
        }
        if let Ok(number) = lower.parse() {
            return Ok(Self::Number(number));
        }
        let expected = "a root's whole digest, its number or tag, or a time";
        let cause = format_args!("{} is not {expected}", Quoted(text));
        Err(Error::new(ErrorKind::InvalidArgument, cause))
    }

    fn find_in<'a>(&self, collected: &'a Collected) -> Option<&'a CollectedRoot> {
        let mut roots = collected.roots().iter();
        match self {
            Self::Latest => None,
            Self::Digest(digest) => collected.find(*digest),
            Self::Tag(tag) => roots.rfind(|root| Tag::root(root.created) == *tag),
            Self::Time(time) => roots.rfind(|root| root.created <= *time),
            Self::Number(seq) => roots.rfind(|root| root.root_seq == *seq),
        }
    }
}

impl<S: Store> Corpus<S> {
    /// The same store at another root, sharing the cache and the packs that both roots have. Pass
    /// [`WhichRoot::Latest`] to catch up, which is one request if nothing has changed.
    ///
    /// # Errors
    ///
    /// As [`open`](Self::open); [`Collected`](ErrorKind::Collected) if the root has been deleted; and
    /// [`Stale`](RootFault::Stale) if the latest root is older than this one. A
    /// [union](Self::union) takes only the latest root or a time, and otherwise needs
    /// [`at_roots`](Self::at_roots).
    pub async fn at(&self, root: impl Into<WhichRoot>) -> Result<Self> {
        let root = root.into();
        if self.is_union() { Box::pin(self.all_at(root)).await } else { self.alone_at(&root).await }
    }

    pub(super) async fn alone_at(&self, root: &WhichRoot) -> Result<Self> {
        let found = self.handle.find(root, Some(self)).await?;
        if *root == WhichRoot::Latest && found.seq() < self.seq() {
            let found = found.seq();
            let seen = self.seq();
            let message =
                format_args!("the latest root is number {found}, but {seen} has been seen");
            return Err(Error::new(RootFault::Stale, message));
        }
        Ok(found)
    }

    /// The root that this one replaced, unless it is the first. A mirror may lack that one, and then
    /// gives the newest before it that it has.
    ///
    /// # Errors
    ///
    /// As [`open`](Self::open), and [`InvalidArgument`](ErrorKind::InvalidArgument) for a
    /// [union](Self::union), whose stores each have a history of their own.
    pub async fn previous(&self) -> Result<Option<Self>> {
        if self.is_union() {
            let cause = "a previous root is of one store, and there are several";
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        let Some(digest) = self.snapshot().root().previous() else { return Ok(None) };
        let mut previous = self.handle.load(digest.into(), Some(self)).await?;
        if previous.is_none()
            && let Some(tag) = self.older_tags().await?.pop()
        {
            previous = self.handle.load(tag.into(), Some(self)).await?;
        }
        if previous.as_ref().is_some_and(|previous| previous.seq() >= self.seq()) {
            let message = format_args!("the root before number {} is not older", self.seq());
            return Err(Error::new(ErrorKind::Corrupt, message));
        }
        Ok(previous)
    }

    /// This root, and what it changed since `previous`. It reads nothing.
    ///
    /// ```
    /// # use {dpk_reader::Corpus, ghcr_client::FolderStore};
    /// # pollster::block_on(async {
    /// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
    /// let mut next = Some(corpus);
    /// while let Some(corpus) = next {
    ///     next = corpus.previous().await?;
    ///     let revision = corpus.revision(next.as_ref());
    ///     println!("root {} added {} packs", revision.root_seq, revision.added.len());
    /// }
    /// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
    /// ```
    pub fn revision(&self, previous: Option<&Self>) -> Revision {
        let previous = previous.map(|previous| previous.snapshot().root());
        Revision::new(self.digest(), self.snapshot().root(), previous)
    }

    pub(crate) fn seq(&self) -> u64 {
        self.snapshot().root().seq()
    }

    /// The tags of the roots made before this one, oldest first.
    async fn older_tags(&self) -> Result<Vec<Tag>> {
        let own = Tag::root(self.snapshot().root().created());
        let mut tags = fetch::root_tags(&self.handle.store).await?;
        tags.retain(|tag| *tag < own);
        Ok(tags)
    }

    /// The newest root from this one back that `is_early_enough`.
    async fn back_to(self, is_early_enough: impl Fn(&Self) -> bool) -> Result<Option<Self>> {
        let mut next = Some(self);
        while let Some(corpus) = next.as_ref().filter(|corpus| !is_early_enough(corpus)) {
            next = corpus.previous().await?;
        }
        Ok(next)
    }

    /// The root that was live at `time`. The dated tags let the walk start near it.
    async fn back_to_time(mut self, time: Timestamp) -> Result<Option<Self>> {
        if self.snapshot().root().created() > time {
            let tags = self.older_tags().await?;
            let tag_of_time = Tag::root(time);
            let first_later = tags.partition_point(|tag| *tag <= tag_of_time);
            if let Some(tag) = tags.get(first_later + LOOKAHEAD)
                && let Some(start) = self.handle.load(tag.clone().into(), Some(&self)).await?
            {
                self = start;
            }
        }
        self.back_to(|corpus| corpus.snapshot().root().created() <= time).await
    }
}

impl<S: Store> Handle<S> {
    /// Opens `root`. What it has in common with the corpus `near` is not read again.
    pub(super) async fn find(
        &self,
        root: &WhichRoot,
        near: Option<&Corpus<S>>,
    ) -> Result<Corpus<S>> {
        let found = match root {
            WhichRoot::Latest => Some(self.load_latest(near).await?),
            WhichRoot::Tag(tag) if *tag == Tag::latest() => Some(self.load_latest(near).await?),
            WhichRoot::Tag(tag) => self.load(tag.clone().into(), near).await?,
            &WhichRoot::Digest(digest) => self.load(digest.into(), near).await?,
            &WhichRoot::Time(time) => self.load_latest(near).await?.back_to_time(time).await?,
            &WhichRoot::Number(seq) => {
                let latest = self.load_latest(near).await?;
                let found = latest.back_to(|corpus| corpus.seq() <= seq).await?;
                found.filter(|corpus| corpus.seq() == seq)
            }
        };
        match found {
            Some(found) => Ok(found),
            None => Err(Box::pin(self.why_absent(root)).await?),
        }
    }

    /// Makes the error for a `root` that the store lacks.
    async fn why_absent(&self, root: &WhichRoot) -> Result<Error> {
        let collected = fetch::collected(&self.store).await?.unwrap_or_default();
        let Some(CollectedRoot { root_seq, created, .. }) = root.find_in(&collected) else {
            let cause = format_args!("the store has no root {root}");
            return Ok(Error::new(ErrorKind::NotFound, cause));
        };
        let cause =
            format_args!("root {root_seq}, of {created}, has been deleted by garbage collection");
        Ok(Error::new(ErrorKind::Collected, cause))
    }

    async fn load_latest(&self, near: Option<&Corpus<S>>) -> Result<Corpus<S>> {
        if let Some(latest) = self.load(Tag::latest().into(), near).await? {
            return Ok(latest);
        }
        // A store that has lost only this tag is damaged, and must not be taken for an empty one.
        let cause = "no corpus here: root:latest does not exist";
        let newest = Box::pin(fetch::newest_root_tag(&self.store)).await;
        Err(match newest.unwrap_or_default() {
            Some(tag) => {
                Error::new(ErrorKind::NotFound, format_args!("{cause}, though the root {tag} does"))
            }
            None => Error::new(ErrorKind::NoCorpus, cause),
        })
    }

    async fn load(&self, root: Reference, near: Option<&Corpus<S>>) -> Result<Option<Corpus<S>>> {
        let near = near.map(|near| &near.state);
        if let Some(near) = near
            && root == Reference::Digest(near.digest)
        {
            return Ok(Some(self.corpus_at(near.clone())));
        }
        let Some(manifest) = fetch::manifest(&self.store, Package::Root, root).await? else {
            return Ok(None);
        };
        if let Some(near) = near
            && manifest.digest() == near.digest
        {
            return Ok(Some(self.corpus_at(near.clone())));
        }
        let snapshot = fetch::snapshot(&self.store, &manifest, Mode::Reader).await?;
        let state = State::new(manifest.digest(), snapshot, near.map(AsRef::as_ref));
        Ok(Some(self.corpus_at(state.into())))
    }
}

impl From<Digest> for WhichRoot {
    fn from(digest: Digest) -> Self {
        Self::Digest(digest)
    }
}

impl From<Tag> for WhichRoot {
    fn from(tag: Tag) -> Self {
        if tag == Tag::latest() { Self::Latest } else { Self::Tag(tag) }
    }
}

impl From<Timestamp> for WhichRoot {
    fn from(time: Timestamp) -> Self {
        Self::Time(time)
    }
}

impl fmt::Display for WhichRoot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Latest => Tag::latest().fmt(f),
            Self::Digest(digest) => digest.fmt(f),
            Self::Tag(tag) => tag.fmt(f),
            Self::Time(time) => write!(f, "as old as {time}"),
            Self::Number(seq) => write!(f, "number {seq}"),
        }
    }
}
