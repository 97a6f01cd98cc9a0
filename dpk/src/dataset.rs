//! The datasets of a corpus.

spelled_enum! {
    /// The kind of record that a pack holds.
    ///
    /// ```
    /// use dpk::Dataset;
    ///
    /// assert_eq!("new-name".parse(), Ok(Dataset::NewName));
    /// assert_eq!(Dataset::NewName.time_copy().map(Dataset::id), Some(7));
    /// ```
    #[non_exhaustive]
    pub enum Dataset: "a dataset" {
        /// Every host name, with each source's first and last sighting.
        Names = "names",
        /// Every registrable domain, with sightings and evidence.
        Domains = "domains",
        /// The registrable domains that were new in a span.
        Feed = "feed",
        /// Reverse DNS. The id is reserved and has no record layout.
        Rev = "rev",
        /// The host names that were new in a span.
        NewName = "new-name",
        /// The rows of a [`Feed`](Self::Feed) pack in time order. No root lists it by itself.
        FeedByTime = "feed-time",
        /// The rows of a [`NewName`](Self::NewName) pack in time order. No root lists it by itself.
        NewNameByTime = "new-name-time",
        /// Each address and a name that resolved to it in a month. An extension of this SDK.
        RevPairs = "rev-pairs",
        /// Each CNAME target and a name that pointed at it in a month. An extension of this SDK.
        CnamePairs = "cname-pairs",
    }
}

impl Dataset {
    /// Returns the byte that stands for the dataset in a pack.
    pub const fn id(self) -> u8 {
        match self {
            Self::Names => 1,
            Self::Domains => 2,
            Self::Feed => 3,
            Self::Rev => 4,
            Self::NewName => 5,
            Self::FeedByTime => 6,
            Self::NewNameByTime => 7,
            Self::RevPairs => 132,
            Self::CnamePairs => 133,
        }
    }

    /// Returns the dataset with this [`id`](Self::id).
    pub fn from_id(id: u8) -> Option<Self> {
        Self::ALL.iter().copied().find(|dataset| dataset.id() == id)
    }

    /// Returns the dataset that this feed's rows are new in: `domains` for `feed`, and `names` for
    /// `new-name`. Other datasets have none.
    pub const fn ledger(self) -> Option<Self> {
        match self {
            Self::Feed => Some(Self::Domains),
            Self::NewName => Some(Self::Names),
            _ => None,
        }
    }

    /// Returns the dataset that holds this one's rows in time order. Only the two feeds have one.
    pub const fn time_copy(self) -> Option<Self> {
        match self {
            Self::Feed => Some(Self::FeedByTime),
            Self::NewName => Some(Self::NewNameByTime),
            _ => None,
        }
    }

    /// Returns whether each key is a [`Pair`](crate::record::Pair), and there is one pack a month.
    #[inline]
    pub const fn is_pairs(self) -> bool {
        matches!(self, Self::RevPairs | Self::CnamePairs)
    }

    /// Returns whether keys start with four bytes of time.
    #[inline]
    pub const fn is_time_copy(self) -> bool {
        matches!(self, Self::FeedByTime | Self::NewNameByTime)
    }
}
