bitflags::bitflags! {
    /// The forms in which a name was seen.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct KeyFlags: u8 {
        /// As itself.
        const EXACT = 1;
        /// As `*.name`.
        const WILDCARD = 2;
    }

    /// What a feed row's verdict rests on. Bits that this version does not know are kept.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FeedFlags: u8 {
        /// Judged by the hourly filter, not yet by the exact daily join.
        const PROVISIONAL = 1;
        /// Probably not new. Set exactly when one of the two reasons is.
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
