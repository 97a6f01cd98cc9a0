"""Reads all names in one way, and prints how many there were and what that cost.

The clock starts after the imports, so that only the reading is timed.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl

import dpk


def peak_mib() -> float:
    # The peak that `getrusage` gives would start from that of the parent process.
    status = Path("/proc/self/status").read_text().split()
    return int(status[status.index("VmHWM:") + 1]) / 1024


def main() -> None:
    folder = Path(sys.argv[2])
    corpus = folder / "corpus"
    ways: dict[str, Callable[[], int]] = {
        "arrow": lambda: pl.DataFrame(dpk.Corpus(corpus).all_names()).height,
        "csv": lambda: pl.read_csv(folder / "names.csv").height,
        "csv-with-dates": lambda: pl.read_csv(folder / "names.csv", try_parse_dates=True).height,
        "rows": lambda: sum(1 for _ in dpk.Corpus(corpus).all_names()),
    }
    start = time.perf_counter()
    cpu_start = time.process_time()
    count = ways[sys.argv[1]]()
    seconds = time.perf_counter() - start
    print(json.dumps([count, seconds, time.process_time() - cpu_start, peak_mib()]))


main()
