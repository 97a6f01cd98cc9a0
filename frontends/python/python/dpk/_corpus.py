"""A corpus at one root, and all that it can be asked."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from typing import IO, Any, Literal, Unpack

from dpk import _download, _encode, _native
from dpk._errors import InvalidArgumentError
from dpk._keywords import (
    FeedFilters,
    NameFilters,
    PairFilters,
    ReadOptions,
    StrPath,
    Texts,
    Time,
    WholeCorpusFilters,
)
from dpk._query import FeedQuery, NameQuery, PairQuery
from dpk._records import Answer, Domain, Dump, HostDetails, NameParts, Revision, Status
from dpk._rows import Alias, Resolution

_NETWORK_TYPES = (IPv4Address, IPv6Address, IPv4Network, IPv6Network)


class _Default(Enum):
    """`None` is refused, or an unset variable would send private questions to a public registry."""

    PUBLIC = "the public corpus"


@dataclass(frozen=True)
class _Recipe:
    """What it takes to open a corpus again in another process."""

    stores: list[str | None]
    """`None` stands for the public corpus."""
    now: str | None
    options: str = field(repr=False)


class Corpus:
    """One corpus, or several that are asked as one.

    It keeps to the root that it was opened at, so all its answers agree. To see newer data, open it
    again or call `latest`. Threads and forked processes may share it, and it can be pickled.
    """

    __slots__ = ("_native", "_recipe")

    def __init__(
        self,
        store: StrPath | Iterable[StrPath] | _Default = _Default.PUBLIC,
        *,
        with_public: bool = False,
        root: Time | int | None = None,
        now: Time | None = None,
        allow_missing_packs: bool = False,
        **options: Unpack[ReadOptions],
    ) -> None:
        """Reads the root of each store.

        Args:
            store: A folder, a registry as `oci://HOST/NAMESPACE`, or several of those. The default
                is the public corpus.
            with_public: Asks the public corpus too.
            root: A past root: its digest, number or tag, or a time at which it was live.
            now: Fixes the time from which ages count and by which sources are judged late.
            allow_missing_packs: Answers without a pack that cannot be read, and warns of it.
            options: See `ReadOptions`.
        """
        stores = _list_stores(store, with_public)
        fixed_now = _encode.optional_time("now", now)
        given: dict[str, object] = {
            **options,
            "root": None if root is None else _spell_root(root),
            "allow_missing_packs": allow_missing_packs,
        }
        self._native = _native.Corpus.open(stores, None, fixed_now, _encode.keywords(given))
        # The native module has made the folders absolute.
        names = zip(stores, self._native.stores, strict=True)
        stores = [None if store is None else name for store, name in names]
        # The caller has accepted an older root once, and not whenever a pickle is loaded.
        given.pop("reset_trust", None)
        self._recipe = _Recipe(stores, fixed_now, _encode.keywords(given))

    def subdomains(self, domains: Texts, **filters: Unpack[NameFilters]) -> NameQuery:
        """Every name below any of `domains`, which are themselves left out."""
        subject = _encode.texts("domains", domains)
        return NameQuery(self._query("subdomains", subject, filters), "subdomains")

    def names_under(self, parents: Texts, **filters: Unpack[NameFilters]) -> NameQuery:
        """Each of `parents`, and every name below it. A parent may be a suffix, such as `gov`."""
        subject = _encode.texts("parents", parents)
        return NameQuery(self._query("names_under", subject, filters), "names_under")

    def all_names(self, **filters: Unpack[WholeCorpusFilters]) -> NameQuery:
        """Every host name. Without `under`, that reads all the names of the corpus."""
        return NameQuery(self._query("all_names", None, filters), "all_names")

    def all_domains(self, **filters: Unpack[WholeCorpusFilters]) -> NameQuery:
        """Every registrable domain. This is the cheap way to look for a brand under any suffix."""
        return NameQuery(self._query("all_domains", None, filters), "all_domains")

    def new_domains(self, **filters: Unpack[FeedFilters]) -> FeedQuery:
        """The registrable domains that were new, by default without those that are suspect."""
        return FeedQuery(self._query("new_domains", None, filters), "new_domains")

    def new_sites(self, **filters: Unpack[FeedFilters]) -> FeedQuery:
        """The same as `new_domains`, but with `example.github.io` in the place of `github.io`."""
        return FeedQuery(self._query("new_sites", None, filters), "new_sites")

    def new_names(self, **filters: Unpack[FeedFilters]) -> FeedQuery:
        """The host names that were new."""
        return FeedQuery(self._query("new_names", None, filters), "new_names")

    def ip(
        self,
        network: str | IPv4Address | IPv6Address | IPv4Network | IPv6Network,
        **filters: Unpack[PairFilters],
    ) -> PairQuery[Resolution]:
        """The names that resolved to an address, or to any in a block such as `192.0.2.0/24`."""
        is_object = isinstance(network, _NETWORK_TYPES)
        subject = str(network) if is_object else _encode.text("network", network)
        return PairQuery(self._query("ip", subject, filters), "ip")

    def cnames(self, target: str, **filters: Unpack[PairFilters]) -> PairQuery[Alias]:
        """The names whose CNAME record pointed at `target`."""
        return PairQuery(self._query("cnames", _encode.text("target", target), filters), "cnames")

    def cnames_below(self, parent: str, **filters: Unpack[PairFilters]) -> PairQuery[Alias]:
        """The names whose CNAME record pointed at `parent`, or at any name below it."""
        subject = _encode.text("parent", parent)
        return PairQuery(self._query("cnames_below", subject, filters), "cnames_below")

    def name(self, name: str) -> Answer[HostDetails | None]:
        """When each source first and last saw `name`. The data is `None` if none did."""
        return self._native.name(name)

    def names(self, names: Iterable[str]) -> Answer[list[HostDetails | None]]:
        """`name` for each of `names`, in their order. It is much faster than a call for each."""
        return self._native.names(_encode.texts("names", names))

    def domain(self, name: str) -> Answer[Domain | None]:
        """The sightings and the evidence of the registrable domain of `name`."""
        return self._native.domain(name)

    def domains(self, names: Iterable[str]) -> Answer[list[Domain | None]]:
        """`domain` for each of `names`, in their order."""
        return self._native.domains(_encode.texts("names", names))

    def dossier(self, name: str) -> Answer[Domain | None]:
        """`domain`, with a summary of the domain's names."""
        return self._native.dossier(name)

    def dossiers(self, names: Iterable[str]) -> Answer[list[Domain | None]]:
        """`dossier` for each of `names`, in their order."""
        return self._native.dossiers(_encode.texts("names", names))

    def split(self, name: str) -> NameParts:
        """`dpk.split`, by the Public Suffix List that this corpus pins."""
        return self._native.split(name)

    def status(self) -> Status:
        """How fresh and how large the corpus is. Of several stores, it describes the first."""
        return self._native.status()

    def coverage(self, day: Time) -> Any:
        """The coverage table of `day` as parsed JSON, or `None` if the corpus has none."""
        table = self._native.coverage(_encode.day("day", day))
        return None if table is None else json.loads(table)

    def dumps(
        self,
        *,
        kind: Literal["names", "names-by-source", "new", "rdns"] | None = None,
        source: str | None = None,
        before: Time | None = None,
    ) -> list[Dump]:
        """The bulk files, newest first."""
        filters = {"kind": kind, "source": source, "before": before}
        return self._native.dumps(_encode.keywords(filters))

    def download(self, dump: Dump, to: StrPath | IO[bytes]) -> None:
        """Writes a bulk file to a path or to a binary file, and checks it against its hash.

        A path gets the whole file or stays as it was. What a binary file has been given must not be
        used after an error.
        """
        _download.download(self._native, dump, to)

    @property
    def as_of(self) -> datetime | None:
        """The time up to which the corpus has data, unless it has none."""
        return self._native.as_of()

    @property
    def root(self) -> str:
        """The digest of the root, or of the first store's."""
        return self.roots[0]

    @property
    def roots(self) -> tuple[str, ...]:
        """The digest of each store's root. Keep them for `added_since` and `at_roots`."""
        return tuple(self._native.roots())

    def at(self, root: Time | int) -> "Corpus":
        """The same store at another root: by its digest, number or tag, or as it was at a time."""
        return _assemble(self._native.at(_spell_root(root)), self._recipe)

    def at_roots(self, roots: Texts) -> "Corpus":
        """The same stores at the roots with these digests."""
        return _assemble(self._native.at_roots(_encode.texts("roots", roots)), self._recipe)

    def latest(self) -> "Corpus":
        """The same stores as they are now."""
        return self.at("latest")

    def previous(self) -> "Corpus | None":
        """The corpus at the root that this one replaced, unless this is the first."""
        native = self._native.previous()
        return None if native is None else _assemble(native, self._recipe)

    def revision(self) -> Revision:
        """This root, and what it changed."""
        return self._native.revision()

    def _query(self, name: str, subject: object, filters: Mapping[str, object]) -> _native.Query:
        return self._native.query(name, json.dumps(subject), _encode.keywords(filters))

    def __reduce__(self) -> tuple[object, ...]:
        return _reopen, (self._recipe, self._native.roots())

    def __repr__(self) -> str:
        return f"<dpk.Corpus {' + '.join(self._native.stores)} at {self.root[:19]}>"


def _assemble(native: _native.Corpus, recipe: _Recipe) -> Corpus:
    corpus = Corpus.__new__(Corpus)
    corpus._native = native
    corpus._recipe = recipe
    return corpus


def _reopen(recipe: _Recipe, roots: list[str]) -> Corpus:
    return _assemble(_native.Corpus.open(recipe.stores, roots, recipe.now, recipe.options), recipe)


def _list_stores(
    store: StrPath | Iterable[StrPath] | _Default, with_public: bool
) -> list[str | None]:
    if store is _Default.PUBLIC:
        return [None]
    if not isinstance(store, Iterable | os.PathLike):
        found = type(store).__name__
        raise TypeError(
            f"store: expected a path, and got {found}; for the public corpus, leave it out"
        )
    several = [store] if isinstance(store, str | bytes | os.PathLike) else store
    stores: list[str | None] = [os.fsdecode(each) for each in several]
    if with_public:
        stores.append(None)
    if not stores:
        raise InvalidArgumentError("store: the list is empty; for the public corpus, leave it out")
    return stores


def _spell_root(root: Time | int) -> str:
    return str(root) if isinstance(root, int) else _encode.time("root", root)
