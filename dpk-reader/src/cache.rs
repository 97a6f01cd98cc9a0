use alloc::sync::Arc;
use core::fmt;
use core::sync::atomic::{AtomicUsize, Ordering};

use dpk::Digest;
use dpk::pack::{Block, Page};
use lru::LruCache;

use crate::lock::Lock;

/// Keeps the index pages and decoded blocks that were used last, up to a number of bytes.
///
/// Clones share their content. Packs are known by digest, so a cache that outlives a
/// [`Corpus`](crate::Corpus) stays warm for the next root.
///
/// ```
/// use dpk_reader::{Cache, Options};
///
/// let cache = Cache::new(256 << 20);
/// let options = Options::new().cache(cache.clone());
/// assert_eq!(cache.bytes(), 0);
/// ```
#[derive(Clone)]
pub struct Cache(Arc<Lock<Shelf>>);

struct Shelf {
    items: LruCache<Key, (Item, usize)>,
    bytes: usize,
    capacity: usize,
}

/// Tells one pack from all others in a cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PackId {
    Index(Digest),
    Serial(usize),
}

impl PackId {
    pub(crate) fn new(index: Option<Digest>) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        index.map_or_else(|| Self::Serial(NEXT.fetch_add(1, Ordering::Relaxed)), Self::Index)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Page(PackId, u32),
    Block(PackId, u32),
}

#[derive(Clone)]
enum Item {
    Page(Arc<Page>),
    Block(Arc<Block>),
}

/// The key, the list node and the allocations' own headers.
const ITEM_OVERHEAD: usize = 256;

impl Cache {
    /// A cache of at most `capacity` bytes. A usual block takes about 80 KiB; 0 keeps nothing.
    pub fn new(capacity: usize) -> Self {
        Self(Arc::new(Lock::new(Shelf { items: LruCache::unbounded(), bytes: 0, capacity })))
    }

    /// The bytes held now.
    pub fn bytes(&self) -> usize {
        self.0.with(|shelf| shelf.bytes)
    }

    /// The most bytes that it holds.
    pub fn capacity(&self) -> usize {
        self.0.with(|shelf| shelf.capacity)
    }

    pub(crate) fn page(&self, pack: PackId, number: u32) -> Option<Arc<Page>> {
        match self.get(Key::Page(pack, number))? {
            Item::Page(page) => Some(page),
            Item::Block(_) => None,
        }
    }

    pub(crate) fn block(&self, pack: PackId, number: u32) -> Option<Arc<Block>> {
        match self.get(Key::Block(pack, number))? {
            Item::Block(block) => Some(block),
            Item::Page(_) => None,
        }
    }

    pub(crate) fn keep_page(&self, pack: PackId, number: u32, page: &Arc<Page>, stored_len: usize) {
        let weight =
            stored_len + size_of_val(page.entries()) + page.entries().len() * size_of::<u128>();
        self.put(Key::Page(pack, number), Item::Page(page.clone()), weight);
    }

    pub(crate) fn keep_block(&self, pack: PackId, number: u32, block: &Arc<Block>) {
        self.put(Key::Block(pack, number), Item::Block(block.clone()), block.weight());
    }

    fn get(&self, key: Key) -> Option<Item> {
        self.0.with(|shelf| shelf.items.get(&key).map(|(item, _)| item.clone()))
    }

    fn put(&self, key: Key, item: Item, weight: usize) {
        let weight = weight + ITEM_OVERHEAD;
        self.0.with(|shelf| {
            if weight > shelf.capacity || shelf.items.contains(&key) {
                return;
            }
            while shelf.bytes > shelf.capacity - weight
                && let Some((_, (_, freed))) = shelf.items.pop_lru()
            {
                shelf.bytes -= freed;
            }
            shelf.items.put(key, (item, weight));
            shelf.bytes += weight;
        });
    }
}

/// A cache of 64 MiB.
impl Default for Cache {
    fn default() -> Self {
        Self::new(64 << 20)
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (bytes, capacity) = self.0.with(|shelf| (shelf.bytes, shelf.capacity));
        f.debug_struct("Cache").field("bytes", &bytes).field("capacity", &capacity).finish()
    }
}
