"""The rows of queries.

The native module fills these tuples by position. A later release may add fields at the end.
"""

from datetime import date, datetime
from ipaddress import IPv4Address, IPv6Address
from typing import NamedTuple, TypeAlias

Moment: TypeAlias = datetime | date
"""A `datetime` in UTC where the source knows the second, and a `date` where it knows the day."""


class Sighting(NamedTuple):
    """When one source saw a name."""

    source: str
    first_seen: Moment
    last_seen: Moment


class Hit(NamedTuple):
    """A rule of `match`, `regex` or `like` that a name met."""

    rule: str
    """The pattern or the brand, as it was given."""
    kind: str
    """One of `substring`, `glob`, `regex`, `brand`, `look-alike`, `typo` and `split`."""
    score: int
    """How unlikely it is that the name met a brand by chance, from 1 to 100."""
    place: str | None
    """Whether a brand stands in the `domain` or in a `subdomain`."""


class Registration(NamedTuple):
    """The strongest evidence that a registry took a domain."""

    basis: str
    confidence: int | None
    """From 1 to 10, if a source has stated it."""
    sources: tuple[str, ...]


class Host(NamedTuple):
    """A host name, or in `all_domains` a registrable domain."""

    name: str
    """The name in lower case and in ASCII, without any `*.`."""
    first_seen: Moment
    last_seen: Moment
    """The last sighting, which is no claim that the name still resolves."""
    sources: tuple[str, ...]
    wild: bool
    """Whether it was seen as `*.name`."""
    exact: bool
    """Whether it was seen as itself."""
    censored: bool
    """Whether it was first seen so early in the corpus that it may well be older."""
    matched: tuple[Hit, ...]
    sightings: tuple[Sighting, ...]


class Arrival(NamedTuple):
    """A domain, a site or a name that was new. It tells what was known on that first day."""

    name: str
    first_seen: Moment
    sources: tuple[str, ...]
    bases: tuple[str, ...]
    """Why the sources hold it to be new, strongest first."""
    class_: str
    """How well it is backed: `registered-confirmed`, `corroborated` or `single`."""
    registered: Registration | None
    flags: tuple[str, ...]
    """Such as `provisional`, `suspect`, `corroborated` and `censored`."""
    shared: bool
    """Whether unrelated owners share it, as they do `github.io`. To block it blocks them all."""
    wild: bool
    matched: tuple[Hit, ...]
    last_seen: Moment | None
    """The last sighting up to now. Only `page_in_full` gives it."""
    sightings: tuple[Sighting, ...] | None
    """All its sightings up to now. Only `page_in_full` gives them."""


class Resolution(NamedTuple):
    """A name that resolved to an address."""

    name: str
    address: IPv4Address | IPv6Address
    domain: str | None
    """The name's registrable domain."""
    suffix: str
    wild: bool


class Alias(NamedTuple):
    """A name whose CNAME record pointed at a target."""

    name: str
    target: str
    wild: bool
