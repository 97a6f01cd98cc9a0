"""Queries, and the iterators over their rows."""

from collections.abc import Iterator
from datetime import date
from operator import attrgetter
from typing import TYPE_CHECKING, Generic, Self, TypeVar

from dpk import _encode, _native
from dpk._keywords import Texts
from dpk._records import Answer, DayCount, Meta, SuffixCount
from dpk._rows import Arrival, Host

Row = TypeVar("Row")


class Rows(Iterator[Row]):
    """One pass over the rows of a query, in memory that does not grow with their number.

    After an error, each further step raises it again. After Ctrl-C, the pass can go on.
    """

    __slots__ = ("_native",)

    def __init__(self, native: _native.Rows) -> None:
        self._native = native

    def __iter__(self) -> Self:
        return self

    if TYPE_CHECKING:

        def __next__(self) -> Row: ...

    else:
        # A method in Python could be interrupted after it has taken a row, which would be lost.
        __next__ = property(attrgetter("_native.__next__"))

    @property
    def meta(self) -> Meta:
        """What the rows so far rest on.

        Its cursor starts at the row after the last that was given, also after an error. There is no
        cursor for `added_since`, or once the rows have been read as a table. If Ctrl-C has held a
        row back, this raises until `next` has taken it.
        """
        return self._native.meta()

    def __arrow_c_schema__(self) -> object:
        return self._native.arrow_schema()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows that are left, as a table. It can be read once, and has its own schema."""
        return self._native.arrow_stream()

    def __repr__(self) -> str:
        return "<dpk.Rows>"


class Query(Generic[Row]):
    """A question to a corpus. Each iteration asks it anew, and gets the same rows.

    An age such as `since="7d"` counts from when the query was made. Threads may share a query.
    """

    __slots__ = ("_label", "_native")

    def __init__(self, native: _native.Query, label: str) -> None:
        self._native = native
        self._label = label

    def __iter__(self) -> Rows[Row]:
        return self.rows()

    def rows(self, cursor: str | None = None) -> Rows[Row]:
        """An iterator, whose `meta` says what the rows rest on. It starts at `cursor`, if given."""
        return Rows(self._native.rows(cursor))

    def page(
        self, limit: int, cursor: str | None = None, *, block_budget: int | None = None
    ) -> Answer[list[Row]]:
        """At most `limit` rows. There may be more for as long as the meta has a `next_cursor`.

        A cursor never expires, and keeps to the root of the first page. With `block_budget`, the
        page ends early rather than visit more blocks, and may be empty.
        """
        return self._native.page(_paging(limit, cursor, block_budget))

    def count(self) -> int:
        """The number of rows. It reads them all, but makes no Python objects."""
        return self._native.rows(None).count()

    def __arrow_c_schema__(self) -> object:
        return self.rows().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """All the rows, as a table for polars, DuckDB or pyarrow. It has its own schema."""
        return self.rows().__arrow_c_stream__()

    def __repr__(self) -> str:
        return f"<dpk.{type(self).__name__} {self._label}>"


class NameQuery(Query[Host]):
    """A query for host names or registrable domains, in the order of their reversed labels."""

    __slots__ = ()

    def added_since(self, roots: Texts) -> Rows[Host]:
        """The rows whose names the corpus did not have at an earlier `root`, or `roots`."""
        return Rows(self._native.added_since(_encode.texts("roots", roots)))

    def count_by_parent(self) -> Answer[dict[str | None, int]]:
        """How many rows each of the parents has. With no parent, the one key is `None`."""
        return self._native.count_by_parent()

    def count_by_domain(self) -> Answer[dict[str, int]]:
        """How many host names each registrable domain has."""
        return self._native.count_by_domain()

    def bytes_to_read(self) -> int:
        """About how many bytes of the store all the rows take to read."""
        return self._native.bytes_to_read()


class FeedQuery(Query[Arrival]):
    """A query for what is new, newest first. A feed is as fresh as the last compaction."""

    __slots__ = ()

    def added_since(self, roots: Texts) -> Rows[Arrival]:
        """The rows that this query gives now, and did not give at an earlier `root`, or `roots`."""
        return Rows(self._native.added_since(_encode.texts("roots", roots)))

    def page_in_full(
        self, limit: int, cursor: str | None = None, *, block_budget: int | None = None
    ) -> Answer[list[Arrival]]:
        """A `page` whose rows have `last_seen` and `sightings`. That costs a lookup of each."""
        return self._native.page_in_full(_paging(limit, cursor, block_budget))

    def count_by_suffix(self) -> Answer[dict[str, SuffixCount]]:
        """How many rows each suffix has. Suspect rows are always counted."""
        return self._native.count_by_suffix()

    def count_by_day(self) -> Answer[dict[date, DayCount]]:
        """How many rows each day of the window has. Suspect rows are always counted."""
        return self._native.count_by_day()


class PairQuery(Query[Row]):
    """A query for the names of addresses or CNAME targets, in one month: by default the last."""

    __slots__ = ()

    def months(self) -> list[str]:
        """The months that the corpus has for such a query, oldest first."""
        return self._native.months()


def _paging(limit: int, cursor: str | None, block_budget: int | None) -> str:
    return _encode.keywords({"limit": limit, "cursor": cursor, "block_budget": block_budget})
