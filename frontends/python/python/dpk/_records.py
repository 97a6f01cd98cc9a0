"""The answers of lookups and writes, and what an answer rests on."""

import datetime as dt
from dataclasses import dataclass, field
from typing import Generic, NoReturn, TypeVar

from dpk._rows import Moment, Registration, Sighting

Data_co = TypeVar("Data_co", covariant=True)


@dataclass(frozen=True, kw_only=True, slots=True)
class FailedSource:
    """A source that is behind its publisher's normal delay."""

    source: str
    since: dt.datetime
    """The end of its data."""
    status: str
    """Whether it is `late` or `down`."""


@dataclass(frozen=True, kw_only=True, slots=True)
class MissingPack:
    """A pack that an answer had to do without, as `allow_missing_packs` permits."""

    pack: str
    error: str


@dataclass(frozen=True, kw_only=True, slots=True)
class FeedWindow:
    """The time that a feed was asked for, and what the feed lacks in it."""

    since: dt.datetime | None
    until: dt.datetime | None
    gaps: dict[str, tuple[dt.date, ...]]
    """The days that each source is known to lack."""
    sources_ended: dict[str, dt.datetime]
    """The sources whose data ends a day or more before the window does."""
    unbuilt_days: tuple[dt.date, ...]
    """The days with data that no compaction has joined yet."""
    days_without_sites: tuple[dt.date, ...]
    """The days whose sites below shared domains, such as `example.github.io`, are missing."""
    suspect_hidden: int
    """How many of the rows read so far were left out only for being suspect."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Meta:
    """What an answer rests on."""

    as_of: dt.datetime
    """The time up to which the corpus has data."""
    root: str
    """The digest of the root that answered. `Corpus.at` gives the same answer for ever."""
    roots: tuple[str, ...]
    """The root of each store. The first is `root`."""
    corpus_since: dt.date
    confidence: str
    """It is `warming` while the corpus covers less than 90 days, and `full` after that."""
    sources_used: tuple[str, ...]
    sources_failed: tuple[FailedSource, ...]
    tiers_read: tuple[str, ...]
    """The packs that were consulted."""
    packs_missing: tuple[MissingPack, ...]
    partial: bool
    """Whether a budget ended the page before its limit did."""
    next_cursor: str | None
    """Where the next page starts, unless this is the last."""
    censored_until: dt.date | None
    """The day before which a first sighting may be only that of a renewed certificate."""
    input_normalised_to: str | None
    """The registrable domain that was looked up, where a deeper name was given."""
    month: str | None
    """For addresses and CNAME records, the month that answered."""
    window: FeedWindow | None
    warnings: tuple[str, ...]
    """Each reason why rows may be missing. They are also issued as an `IncompleteWarning`."""
    caveats: tuple[str, ...]
    """Each way in which the window reaches past what the corpus can know."""


@dataclass(frozen=True, kw_only=True)
class Answer(Generic[Data_co]):
    """Data, and what it rests on."""

    data: Data_co
    meta: Meta

    def __bool__(self) -> NoReturn:
        # Otherwise `if corpus.name(host)` would hold for a name that is unknown.
        raise TypeError("an answer is neither true nor false; test its `data`")


@dataclass(frozen=True, kw_only=True, slots=True)
class NameParts:
    """What the Public Suffix List says of a name."""

    name: str
    suffix: str
    """Its public suffix, such as `co.uk`."""
    domain: str | None
    """Its registrable domain, unless it is a suffix itself."""
    site: str | None
    """Its registrable domain when private suffixes such as `github.io` count, unless it is one."""
    shared: bool
    """Whether unrelated owners share it."""


@dataclass(frozen=True, kw_only=True, slots=True)
class HostDetails:
    """A `Host`, with its `NameParts`."""

    name: str
    first_seen: Moment
    last_seen: Moment
    sources: tuple[str, ...]
    wild: bool
    exact: bool
    censored: bool
    sightings: tuple[Sighting, ...]
    suffix: str
    domain: str | None
    site: str | None


@dataclass(frozen=True, kw_only=True, slots=True)
class DomainEvidence:
    """One source's reason to hold a domain new."""

    tier: int
    """1 comes from a registry, 2 is a third party's claim, and 3 is only a sign."""
    basis: str | None
    source: str
    at: Moment
    confidence: int | None


@dataclass(frozen=True, kw_only=True, slots=True)
class NameSummary:
    """How many names a domain has, and some of them."""

    count: int
    """The number of names, up to 10,000."""
    count_capped: bool
    sample: tuple[str, ...]
    """Of those counted, the 20 that were seen last."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Domain:
    """A registrable domain, and when it or a name below it was seen."""

    name: str
    first_seen: Moment
    last_seen: Moment
    sources: tuple[str, ...]
    sightings: tuple[Sighting, ...]
    suffix: str
    site: str | None
    evidence: tuple[DomainEvidence, ...]
    registered: Registration | None
    corroborated: bool
    """Whether sources of two families first saw it within 48 hours."""
    names: NameSummary | None
    """The names at and below it. Only a dossier has them."""


@dataclass(frozen=True, kw_only=True, slots=True)
class DayCount:
    """How many rows of a feed one day has. `new` includes those that are `suspect`."""

    new: int
    suspect: int


@dataclass(frozen=True, kw_only=True, slots=True)
class SuffixCount:
    """How many rows of a feed one suffix has. `new` includes those that are `suspect`."""

    new: int
    suspect: int
    by_source: dict[str, int]


@dataclass(frozen=True, kw_only=True, slots=True)
class DatasetStatus:
    """The size and age of one dataset."""

    dataset: str
    corpus_since: dt.date
    confidence: str
    packs: int
    records: int
    """A name counts once in each pack that has it."""
    bytes: int


@dataclass(frozen=True, kw_only=True, slots=True)
class SourceStatus:
    """The freshness of one source."""

    id: str
    status: str
    """Whether it is `ok`, `late` or `down`."""
    through: dt.datetime | None
    lag_s: int | None
    datasets: tuple[str, ...]
    precision: str
    gaps: tuple[dt.date, ...]
    retracted: tuple[dt.date, ...]
    quarantined: tuple[dt.date, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Status:
    """How fresh and how large a corpus is."""

    as_of: dt.datetime | None
    root: str
    root_seq: int
    created: dt.datetime
    root_age_s: int
    psl: str
    """The hash of the pinned Public Suffix List."""
    datasets: tuple[DatasetStatus, ...]
    sources: tuple[SourceStatus, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Revision:
    """One root in a corpus's history, and the packs that it changed."""

    root: str
    root_seq: int
    created: dt.datetime
    as_of: dt.datetime | None
    packs: int
    added: tuple[str, ...]
    removed: tuple[str, ...]
    withdrawn: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Dump:
    """A bulk file, which `Corpus.download` fetches."""

    kind: str
    source: str | None
    date: dt.date
    bytes: int
    sha256: str
    tag: str
    manifest: str


@dataclass(frozen=True, kw_only=True, slots=True)
class RefusedLine:
    """A line of a list that holds no valid name."""

    line: int
    """Its number, from 1."""
    reason: str
    message: str
    """The line and the reason in words. Any password in the line is masked."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Ingested:
    """What an ingest has read and stored."""

    root: str
    """The digest of the root that is live now."""
    root_seq: int
    changed: bool
    """Whether that root is new. If not, the store had all these names already."""
    kept: int
    """How many names were taken, repeated ones included."""
    skipped: int
    """How many lines were valid and listed no host, as a blocklist's exceptions do."""
    refused: int
    reasons: dict[str, int]
    """How many lines were refused for each reason."""
    refused_lines: tuple[RefusedLine, ...] = field(repr=False)
    """The first 10,000 refused lines."""
    column: str | None
    """The column that was read, if it was chosen by the list's content."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Compacted:
    """What a compaction has built."""

    root: str
    root_seq: int
    changed: bool
    """Whether that root is new. If not, nothing was due."""
    built: tuple[str, ...]
    """The tags of the packs."""
    waiting: tuple[str, ...]
    """Each pack that was not built, with the reason."""
    dumps: tuple[Dump, ...]
