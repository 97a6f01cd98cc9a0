"""Writing a bulk file."""

import io
import json
import os
import secrets
from pathlib import Path
from typing import IO

from dpk import _native
from dpk._keywords import StrPath
from dpk._records import Dump


def download(corpus: _native.Corpus, dump: Dump, to: StrPath | IO[bytes]) -> None:
    pieces = corpus.download(_to_json(dump))
    if not isinstance(to, str | os.PathLike):
        _copy(pieces, to)
        return

    path = Path(to)
    if path.exists() and not path.is_file():
        # A device or a pipe must be written to, and not replaced.
        with path.open("wb") as file:
            _copy(pieces, file)
        return

    path = path.resolve()
    partial = path.with_name(f".dpk-{secrets.token_hex(8)}.part")
    try:
        with partial.open("xb") as file:
            _copy(pieces, file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _copy(pieces: _native.Download, file: IO[bytes]) -> None:
    while (piece := pieces.read()) is not None:
        rest = piece
        while rest:
            # An unbuffered file may take only a part. A writer that counts nothing takes it all.
            written: int | None = file.write(rest)
            if written is None and isinstance(file, io.RawIOBase):
                raise BlockingIOError("to: the file must wait until it can be written to")
            rest = rest[len(rest) if written is None else written :]


def _to_json(dump: Dump) -> str:
    if not isinstance(dump, Dump):
        raise TypeError(f"dump: expected an item of `dumps()`, and got {type(dump).__name__}")
    fields = {
        "dataset": dump.kind,
        "source": dump.source,
        "date": dump.date.isoformat(),
        "bytes": dump.bytes,
        "sha256": dump.sha256,
        "tag": dump.tag,
        "digest": dump.manifest,
    }
    return json.dumps(fields)
