"""Threads, asyncio and forked processes."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

import dpk
from support import LARGE_COUNT, NOW, Registry, many_names, run_python


def test_threads_share_a_query(large: dpk.Corpus) -> None:
    query = large.all_names(match="h0001")
    with ThreadPoolExecutor(4) as pool:
        lists: list[list[dpk.Host]] = list(pool.map(list, [query] * 4))
        frames = list(pool.map(pl.DataFrame, [query] * 2))
    assert [len(rows) for rows in lists] == [10_000] * 4
    assert [frame.height for frame in frames] == [10_000] * 2


def test_threads_that_share_an_iterator_get_each_row_once(large: dpk.Corpus) -> None:
    rows = large.all_names().rows()
    with ThreadPoolExecutor(3) as pool:
        shares: list[list[dpk.Host]] = list(pool.map(list, [rows] * 3))
    assert sorted(host.name for share in shares for host in share) == list(many_names(LARGE_COUNT))


def test_the_event_loop_goes_on_while_a_thread_waits(registry: Registry) -> None:
    corpus = dpk.Corpus(registry.address, now=NOW)

    async def main() -> int:
        registry.silent_about = "/obs/"
        counting = asyncio.create_task(asyncio.to_thread(corpus.all_names().count))
        # The registry runs in this process too, so nothing here could happen without the GIL.
        await asyncio.to_thread(registry.wait_for_silence)
        assert not counting.done()
        registry.silent_about = None
        registry.hang_up()
        return await counting

    assert asyncio.run(main()) == LARGE_COUNT


def test_writers_on_threads_lose_nothing(tmp_path: Path) -> None:
    names = list(many_names(4))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: dpk.ingest(tmp_path, [name]), names))
    assert [host.name for host in dpk.Corpus(tmp_path).all_names()] == names


def test_a_forked_process_can_use_its_parent_s_corpus(registry: Registry) -> None:
    program = """
        import multiprocessing, sys, dpk

        corpus = dpk.Corpus(sys.argv[1])
        begun = corpus.all_names().rows()
        next(begun)

        def work(how):
            try:
                if how == "begun":
                    return len(list(begun))
                own = corpus if how == "inherited" else dpk.Corpus(sys.argv[1])
                return own.all_names().count()
            except dpk.InvalidArgumentError as error:
                return "fork" in str(error)

        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(*pool.map(work, ["inherited", "reopened", "begun"]), 1 + len(list(begun)))
    """
    count = str(LARGE_COUNT)
    assert run_python(program, registry.address).split() == [count, count, "True", count]


def test_the_interpreter_exits_while_a_daemon_thread_reads(large_store: Path) -> None:
    program = """
        import sys, threading, dpk

        has_begun = threading.Event()

        def read():
            while True:
                dpk.Corpus(sys.argv[1]).all_names().count()
                has_begun.set()

        threading.Thread(target=read, daemon=True).start()
        has_begun.wait()
        print("done")
    """
    assert run_python(program, large_store) == "done\n"
