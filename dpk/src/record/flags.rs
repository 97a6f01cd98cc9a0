//! The flags of keys and of feed rows.

bitflags::bitflags! {
    /// The forms in which a name was seen.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct KeyFlags: u8 {
        /// The name itself was seen.
        const EXACT = 1;
        /// The name was seen as the wildcard `*.name`.
        const WILDCARD = 2;
    }

    /// What a feed row's verdict rests on. Bits that this version does not know are kept.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FeedFlags: u8 {
        /// The row was judged by the hourly filter, and not yet by the exact comparison of the
        /// whole day.
        const PROVISIONAL = 1;
        /// The name is probably not new. This is set exactly when one of the two reasons below is.
        const SUSPECT = 2;
        /// Sources of two families first saw it within 48 hours.
        const CORROBORATED = 4;
        /// The corpus is too young to tell a new name from a renewed certificate.
        const CENSORED = 8;
        /// Suspect, because its certificate is more than seven days old.
        const OLD_CERTIFICATE = 16;
        /// Suspect, because RDAP dates its registration before 2026.
        const OLD_REGISTRATION = 32;
    }
}

impl FeedFlags {
    /// Whether every bit is known, and `SUSPECT` comes exactly with a reason.
    pub(super) fn is_consistent(self) -> bool {
        let has_reason = self.intersects(Self::OLD_CERTIFICATE | Self::OLD_REGISTRATION);
        Self::all().contains(self) && self.contains(Self::SUSPECT) == has_reason
    }
}
