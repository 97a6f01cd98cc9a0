"""Ctrl-C ends any call soon, and loses nothing."""

import os
import shutil
import signal
import time
from collections.abc import Callable
from pathlib import Path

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
            "    print('interrupted')",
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
        (
            "/obs/",
            "import duckdb",
            "q = dpk.Corpus(store).all_names(); duckdb.sql('from q').show()",
        ),
        (
            "/obs/",
            "import duckdb",
            "q = dpk.Corpus(store).all_names(); duckdb.sql('select count(*) from q').fetchall()",
        ),
    ],
    ids=["open", "ingest", "compact", "lookup", "rows", "polars", "duckdb-show", "duckdb-count"],
)
def test_while_a_registry_is_silent(
    registry: Registry, silent_about: str, imports: str, call: str
) -> None:
    registry.silent_about = silent_about
    setup = f"{imports}\nstore = sys.argv[1]"
    interrupt(setup, call, registry.address, when=registry.wait_for_silence)


def test_in_a_scan_that_finds_nothing(large_store: Path) -> None:
    # The handler lets the scan go on, and notes where it was when the signal came.
    handled_at: list[float] = []
    query = dpk.Corpus([large_store] * 40, now=NOW, threads=1).all_names(regex=r"^\w+z\d{3}$")
    previous = signal.signal(signal.SIGALRM, lambda *_: handled_at.append(time.monotonic()))
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        assert list(query) == []
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    # A call that is deaf to signals would run the handler once, on its return.
    assert len(handled_at) > 3


def test_an_interrupted_iterator_goes_on_without_losing_a_row(registry: Registry) -> None:
    def on_alarm(*_: object) -> None:
        if registry.has_gone_silent.is_set():
            signal.setitimer(signal.ITIMER_REAL, 0)
            with pytest.raises(dpk.InvalidArgumentError, match="handler of a signal"):
                _ = rows.meta
            raise KeyboardInterrupt

    rows = dpk.Corpus(registry.address, now=NOW).all_names().rows()
    hosts = [next(rows)]
    registry.silent_about = "/obs/"
    previous = signal.signal(signal.SIGALRM, on_alarm)
    try:
        signal.setitimer(signal.ITIMER_REAL, 1, 0.1)
        with pytest.raises(KeyboardInterrupt):
            hosts.extend(rows)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    registry.silent_about = None
    registry.hang_up()
    hosts.extend(rows)
    assert [host.name for host in hosts] == list(many_names(LARGE_COUNT))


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

    def on_alarm(*_: object) -> None:
        if (folder / "names").exists():
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, on_alarm)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
        with pytest.raises(KeyboardInterrupt):
            dpk.compact(folder, now=NOW, compression="strongest", threads=1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)

    assert dpk.Corpus(folder).root == root
    # This run finds the work undone only if the interrupted one has not gone on in the background.
    assert dpk.compact(folder, now=NOW, compression="strongest").changed
    corpus = dpk.Corpus(folder, now=NOW)
    assert corpus.all_names().count() == corpus.new_names().count() == LARGE_COUNT
