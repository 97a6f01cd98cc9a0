"""The keyword arguments that several calls share. `None` is the same as leaving one out."""

import os
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Literal, TypeAlias, TypedDict

StrPath: TypeAlias = str | os.PathLike[str]
Texts: TypeAlias = str | Iterable[str]
Time: TypeAlias = str | datetime | date | timedelta
"""A time such as `2026-10-26` or `2026-10-26T08:00:00Z`, or an age such as `7d`.

A `date` stands for its start in UTC, and a `timedelta` is an age. A naive `datetime` is in local
time, as it is everywhere in Python.
"""
Basis: TypeAlias = Literal["any", "seen", "claimed", "registered", "zone", "rdap", "nrd-list", "ct"]
Inclusion: TypeAlias = Literal["include", "exclude", "only"]


class HuntFilters(TypedDict, total=False):
    """A row is kept if it meets any rule of `match`, `regex` and `like`."""

    match: Texts | None
    """Keywords, or patterns with `*` and `?`."""
    regex: Texts | None
    like: Texts | None
    """Brands, whose look-alikes are kept."""
    lure: Texts | None
    """More words that raise the score of a look-alike, as `login` does."""
    exclude: Texts | None
    min_score: int | None


class NameFilters(HuntFilters, total=False):
    """The filters of host names."""

    since: Time | None
    until: Time | None
    basis: Literal["first", "last"] | None
    """Which sighting must lie between `since` and `until`."""
    gone_since: Time | None
    """Keeps the names that have not been seen since then."""
    max_depth: int | None
    wildcards: Inclusion | None
    sources: Texts | None
    not_sources: Texts | None


class WholeCorpusFilters(NameFilters, total=False):
    """The filters of `all_names` and `all_domains`."""

    under: Texts | None


class FeedFilters(HuntFilters, total=False):
    """The filters of what is new."""

    since: Time | None
    until: Time | None
    suffixes: Texts | None
    under: Texts | None
    basis: Basis | None
    sources: Texts | None
    min_confidence: int | None
    suspect: Inclusion | None
    provisional: Inclusion | None
    order: Literal["desc", "asc"] | None


class PairFilters(TypedDict, total=False):
    """The filters of addresses and CNAME records."""

    month: str | date | None
    under: Texts | None
    suffixes: Texts | None


class AccessOptions(TypedDict, total=False):
    """How a store is reached."""

    credentials: tuple[str, str] | None
    """A user and a password for the first registry. By default they are found as by the command."""
    timeout: float | timedelta | None
    """How long a server may stay silent. The default is 30 seconds."""
    retry_for: float | timedelta | None
    """How long a failing read is tried again, by default a minute. A write gets ten times that."""
    concurrency: int | None
    """How many requests may be under way at once to each host. The default is 128."""
    state_dir: StrPath | None
    """A folder in which to note each store's newest root, so that an older one is refused."""
    reset_trust: bool | None
    """Accepts a latest root that is older than the one noted in `state_dir`."""


class ReadOptions(AccessOptions, total=False):
    """How a corpus is read."""

    cache_dir: StrPath | None
    """A folder in which to keep what a registry sends. By default nothing is written to disk."""
    cache_size: int | None
    """The most bytes that `cache_dir` may take."""
    threads: int | None
    """On how many threads a long scan decodes its blocks. The default is one a core, up to 16."""


class WriteOptions(AccessOptions, total=False):
    """How packs are written."""

    compression: Literal["fast", "balanced", "strongest", "zlib"] | None
    memory: int | None
    """The bytes of memory for names. The rest goes to a file in `temp_dir`."""
    temp_dir: StrPath | None
    threads: int | None
