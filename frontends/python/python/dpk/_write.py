"""Keeping a corpus of your own."""

import datetime as dt
import io
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import IO, Unpack

from dpk import _encode, _native
from dpk._errors import RefusedLinesWarning, warn
from dpk._keywords import StrPath, Time, WriteOptions
from dpk._records import Compacted, Ingested

_LINES_A_CHUNK = 8192
_BYTES_A_CHUNK = 1 << 20


def ingest(
    store: StrPath,
    names: StrPath | Iterable[str] | IO[bytes],
    *,
    source: str = "local",
    date: Time | None = None,
    format: str | None = None,
    column: str | int | None = None,
    month: str | dt.date | None = None,
    keep_raw: bool = False,
    now: Time | None = None,
    **options: Unpack[WriteOptions],
) -> Ingested:
    """Adds a list of names to a corpus, or begins one. All of them arrive, or none does.

    Lines that hold no valid name are left out, with a `RefusedLinesWarning`. If most lines are
    such, or no name is left, it raises `InvalidInputError`.

    Args:
        store: A folder, or a registry as `oci://HOST/NAMESPACE`.
        names: The path of a list in any format that the `dpk` command reads, plain or compressed.
            A `str` is always a path. A binary file is read in the same way, and so is any other
            iterable of `str`, whose items are the list's lines.
        source: Who saw the names: a publisher's id, or any other for a source of your own.
        date: The day in UTC on which they were seen, by default today. `from-name` takes it from
            the path.
        format: The list's format, such as `csv`, `jsonl` or `zone`. By default its extension or its
            content shows that. With `dns`, it holds A, AAAA, CNAME and PTR records.
        column: The CSV heading, the column number from 1 or the JSON path that holds the names.
        month: Reads lines of `address,name`, or DNS records, as of this month.
        keep_raw: Stores the list itself too.
        now: Fixes the clock, for replays and tests.
        options: See `WriteOptions`.
    """
    given = {
        **options,
        "source": source,
        "date": date,
        "format": format,
        "column": None if column is None else str(column),
        "month": month,
        "keep_raw": keep_raw,
    }
    if isinstance(names, str | os.PathLike):
        path = os.fsdecode(names)
        chunks = None
    else:
        path = _name_of(names)
        chunks = _chunks_of(names)
    fixed_now = _encode.optional_time("now", now)
    ingested = _native.ingest(store, path, chunks, fixed_now, _encode.keywords(given))

    if ingested.refused:
        lines = "1 line was" if ingested.refused == 1 else f"{ingested.refused:,} lines were"
        first = ingested.refused_lines[0].message
        warn(
            f"{path}: the names are stored, but {lines} refused, such as {first}",
            RefusedLinesWarning,
        )
    return ingested


def compact(
    store: StrPath,
    *,
    new_names: bool = True,
    dumps: bool = True,
    now: Time | None = None,
    **options: Unpack[WriteOptions],
) -> Compacted:
    """Merges the packs of days that are over, and works out what was new on them.

    If it is interrupted, readers see the corpus as it was, and the next run goes on from there.

    Args:
        store: A folder, or a registry as `oci://HOST/NAMESPACE`.
        new_names: Builds the feed of host names too, and not only that of domains.
        dumps: Writes the bulk files of each day.
        now: Fixes the clock, for replays and tests.
        options: See `WriteOptions`.
    """
    given = {**options, "new_names": new_names, "dumps": dumps}
    return _native.compact(store, _encode.optional_time("now", now), _encode.keywords(given))


def _name_of(names: object) -> str:
    """What messages call the list. An open file's extension shows its format, as a path's does."""
    name = getattr(names, "name", None) if isinstance(names, io.IOBase) else None
    return name if isinstance(name, str) and name else "names"


def _chunks_of(names: Iterable[str] | IO[bytes]) -> Iterator[bytes]:
    read = getattr(names, "read", None)
    if read is not None and isinstance(read(0), bytes):
        return iter(lambda: read(_BYTES_A_CHUNK), b"")
    if isinstance(names, bytes | bytearray) or not isinstance(names, Iterable):
        raise TypeError(f"names: expected a path, a file or names, and got {type(names).__name__}")
    return _chunks_of_lines(iter(names))


def _chunks_of_lines(items: Iterator[object]) -> Iterator[bytes]:
    while lines := [_line_of(item) for item in itertools.islice(items, _LINES_A_CHUNK)]:
        # A lone surrogate gives bytes that are not UTF-8, so only its own line is refused.
        yield ("\n".join(lines) + "\n").encode(errors="surrogatepass")


def _line_of(item: object) -> str:
    # An item is one line. A line end inside it would smuggle in a second name.
    line = _encode.text("names", item).rstrip("\r\n")
    return line.replace("\n", "\\n").replace("\r", "\\r")
