"""The corpora that the tests share. All their names are synthetic."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

import dpk
from support import LARGE_COUNT, NOW, STREAMED_STORE, Registry, many_names


@pytest.fixture(scope="session")
def store(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Three compacted days of two sources, and a month of DNS records."""
    folder = tmp_path_factory.mktemp("small") / "corpus"
    lists = [
        ("scan", "2026-10-25", ["www.example.com", "*.api.example.com", "old.example.org"]),
        ("scan", "2026-10-26", ["www.example.com", "a.b.example.com", "examp1e-login.net"]),
        ("crawl", "2026-10-27", ["www.example.com", "mail.example.com", "me.github.io"]),
        ("scan", "2026-10-27", ["shop.fresh.co.uk"]),
    ]
    for source, day, names in lists:
        dpk.ingest(folder, names, source=source, date=day, now=NOW)
    records = [
        "www.example.com. A 192.0.2.1",
        "mail.example.com. A 192.0.2.200",
        "www.example.com. AAAA 2001:db8::1",
        "shop.fresh.co.uk. CNAME edge.cdn.example.net.",
    ]
    dpk.ingest(folder, records, source="scan", format="dns", now=NOW)
    dpk.compact(folder, now=NOW)
    return folder


@pytest.fixture(scope="session")
def corpus(store: Path) -> dpk.Corpus:
    return dpk.Corpus(store, now=NOW)


@pytest.fixture(scope="session")
def large_store(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """One pack of many blocks, and of several Arrow batches."""
    folder = tmp_path_factory.mktemp("large") / "corpus"
    dpk.ingest(folder, many_names(LARGE_COUNT), date="2026-10-27", now=NOW, compression="fast")
    return folder


@pytest.fixture(scope="session")
def large(large_store: Path) -> dpk.Corpus:
    return dpk.Corpus(large_store, now=NOW)


@pytest.fixture(scope="session")
def damaged_store(large_store: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The large corpus, with a block near the end of its names overwritten."""
    folder = shutil.copytree(large_store, tmp_path_factory.mktemp("damaged") / "corpus")
    part = max(folder.glob("obs/blobs/sha256/*"), key=lambda blob: blob.stat().st_size)
    content = bytearray(part.read_bytes())
    start = len(content) * 9 // 10
    content[start : start + 64] = bytes(range(64))
    part.chmod(0o644)
    part.write_bytes(content)
    return folder


@pytest.fixture(scope="session")
def streamed() -> dpk.Corpus:
    """A corpus with a source that knows the second, which only a publisher's can."""
    return dpk.Corpus(STREAMED_STORE, now="2027-02-10T12:00:00Z")


@pytest.fixture
def registry(large_store: Path) -> Iterator[Registry]:
    with Registry(large_store) as running:
        yield running
