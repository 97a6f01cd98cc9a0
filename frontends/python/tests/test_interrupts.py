"""Ctrl-C ends any call soon, and loses nothing."""

import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest

import dpk
from support import LARGE_COUNT, NOW, Registry, many_names, start_python

PATIENCE_S = 10


def interrupt(setup: str, call: str, *arguments: object, when: Callable[[], object]) -> None:
    """Runs `call` in a new interpreter, and sends it Ctrl-C once `when` has returned."""
    program = "\n".join(
        [
            "import signal, sys, dpk",
            # A shell's background job starts with the signal ignored.
            "signal.signal(signal.SIGINT, signal.default_int_handler)",
            setup,
            "try:",
            "    print('ready')",
            f"    {call}",
            "except KeyboardInterrupt:",
            "    print('interrupted' if sys.getprofile() is None else 'still profiling')",
        ]
    )
    with start_python(program, *arguments) as child:
        try:
            assert child.stdout is not None
            assert child.stdout.readline() == "ready\n", child.communicate()[1]
            when()
            child.send_signal(signal.SIGINT)
            output, errors = child.communicate(timeout=PATIENCE_S)
        finally:
            child.kill()
    assert (output, child.returncode) == ("interrupted\n", 0), errors


def soon() -> None:
    time.sleep(0.3)


@pytest.mark.parametrize(
    ("silent_about", "imports", "call"),
    [
        ("/", "", "dpk.Corpus(store)"),
        ("/", "", "dpk.ingest(store, ['a.example.com'])"),
        ("/", "", "dpk.compact(store)"),
        ("/obs/", "", "dpk.Corpus(store).name('h00000000-0.big.example')"),
        ("/obs/", "", "list(dpk.Corpus(store).all_names())"),
        ("/obs/", "import polars", "polars.DataFrame(dpk.Corpus(store).all_names())"),
        # DuckDB's own threads cannot be told of a signal, so here it has none.
        (
            "/obs/",
            "import duckdb; duckdb.sql('set threads = 1')",
            "q = dpk.Corpus(store).all_names(); duckdb.sql('select count(*) from q').fetchall()",
        ),
    ],
    ids=["open", "ingest", "compact", "lookup", "rows", "polars", "duckdb"],
)
def test_while_a_registry_is_silent(
    registry: Registry, silent_about: str, imports: str, call: str
) -> None:
    registry.silent_about = silent_about
    setup = f"{imports}\nstore = sys.argv[1]"
    interrupt(setup, call, registry.address, when=registry.wait_for_silence)


@contextmanager
def alarms(interval_s: float, handler: Callable[[], object]) -> Iterator[None]:
    """Calls `handler` as that of a signal, again and again until it raises."""

    def on_alarm(*_: object) -> None:
        handler()
        signal.setitimer(signal.ITIMER_REAL, interval_s)

    previous = signal.signal(signal.SIGALRM, on_alarm)
    try:
        signal.setitimer(signal.ITIMER_REAL, interval_s)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_in_a_scan_that_finds_nothing(large_store: Path) -> None:
    def press() -> None:
        raise KeyboardInterrupt

    corpus = dpk.Corpus([large_store] * 100, now=NOW, threads=1)
    rows = corpus.all_names(regex=r"^\w+z\d{3}$").rows()
    with alarms(0.1, press), pytest.raises(KeyboardInterrupt):
        next(rows)
    # A scan that is deaf to signals would have run to its end, and have no cursor.
    assert rows.meta.next_cursor is not None


def test_an_interrupted_iterator_goes_on_without_losing_a_row(registry: Registry) -> None:
    def press() -> None:
        if registry.has_gone_silent.is_set():
            with pytest.raises(dpk.InvalidArgumentError, match="handler of a signal"):
                _ = rows.meta
            raise KeyboardInterrupt

    rows = dpk.Corpus(registry.address, now=NOW).all_names().rows()
    hosts: list[dpk.Host] = []
    registry.silent_about = "/obs/blobs/"
    with alarms(0.1, press), pytest.raises(KeyboardInterrupt):
        hosts.extend(rows)
    registry.silent_about = None
    registry.hang_up()
    hosts.extend(rows)
    assert [host.name for host in hosts] == list(many_names(LARGE_COUNT))


def test_no_host_is_lost_however_often_it_is_interrupted(large: dpk.Corpus) -> None:
    assert names_despite_interruptions(large.all_names().rows()) == list(many_names(LARGE_COUNT))


def test_no_address_is_lost_however_often_it_is_interrupted(tmp_path: Path) -> None:
    names = list(many_names(20_000))
    dpk.ingest(tmp_path, (f"192.0.2.1,{name}" for name in names), month="2026-10")
    assert names_despite_interruptions(dpk.Corpus(tmp_path).ip("192.0.2.1").rows()) == names


def names_despite_interruptions(rows: Iterator[dpk.Host | dpk.Resolution]) -> list[str]:
    is_reading = False

    def press(*_: object) -> None:
        nonlocal is_reading
        if is_reading:
            is_reading = False
            raise KeyboardInterrupt

    hosts: list[dpk.Host | dpk.Resolution] = []
    interruptions = 0
    with alarms(1, press):
        signal.signal(signal.SIGALRM, press)
        signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
        while True:
            try:
                is_reading = True
                hosts.extend(rows)
                is_reading = False
                break
            except KeyboardInterrupt:
                interruptions += 1
    assert interruptions > 0
    return [host.name for host in hosts]


def test_an_exit_in_a_handler_passes_through_a_table(registry: Registry) -> None:
    def leave() -> None:
        if registry.has_gone_silent.is_set():
            sys.exit(7)

    query = dpk.Corpus(registry.address, now=NOW).all_names()
    registry.silent_about = "/obs/blobs/"
    with alarms(0.1, leave), pytest.raises(SystemExit, match="7"):
        pl.DataFrame(query)


def test_in_an_ingest_of_a_pipe_that_never_ends(tmp_path: Path) -> None:
    root = dpk.ingest(tmp_path / "corpus", ["a.example.com"]).root
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    # Opened for reading too, a pipe does not wait for its other end.
    with pipe.open("r+b", buffering=0) as writer:
        writer.write(b"b.example.com\n")
        interrupt("", "dpk.ingest(*sys.argv[1:])", tmp_path / "corpus", pipe, when=soon)
    assert dpk.Corpus(tmp_path / "corpus").root == root


def test_in_a_compaction_which_then_changes_nothing(large_store: Path, tmp_path: Path) -> None:
    folder = shutil.copytree(large_store, tmp_path / "corpus")
    root = dpk.Corpus(folder).root

    def press() -> None:
        if (folder / "names").exists():
            raise KeyboardInterrupt

    with alarms(0.005, press), pytest.raises(KeyboardInterrupt):
        dpk.compact(folder, now=NOW, compression="strongest", threads=1)

    assert dpk.Corpus(folder).root == root
    # This run finds the work undone only if the interrupted one has not gone on in the background.
    assert dpk.compact(folder, now=NOW, compression="strongest").changed
    corpus = dpk.Corpus(folder, now=NOW)
    assert corpus.all_names().count() == corpus.new_names().count() == LARGE_COUNT
