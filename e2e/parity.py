"""Prints the answers of the Python package to a job: python parity.py JOB.json."""

import dataclasses
import json
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from pathlib import Path
from typing import Any

import dpk


def plain(value: object) -> object:
    """Turns a row into JSON's own types."""
    if hasattr(value, "_asdict"):
        return {name.rstrip("_"): plain(field) for name, field in value._asdict().items()}
    if dataclasses.is_dataclass(value):
        return {it.name: plain(getattr(value, it.name)) for it in dataclasses.fields(value)}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    if isinstance(value, date):
        return value.isoformat()
    return value if value is None or isinstance(value, str | int) else str(value)


def paged(query: dpk.Query[Any]) -> list[object]:
    """Reads all rows in pages."""
    page = query.page(2)
    rows = list(page.data)
    while page.meta.next_cursor:
        page = query.page(2500, cursor=page.meta.next_cursor)
        rows += page.data
    return rows


def answer(corpus: dpk.Corpus, question: dict[str, Any]) -> dict[str, object]:
    """Gives the rows of a question from a loop and from pages, or the kind of its error."""
    subjects = [question["subject"]] if "subject" in question else []
    try:
        asked = getattr(corpus, question["query"])(*subjects, **question.get("filters", {}))
        if isinstance(asked, dpk.Query):
            return {"ways": plain([list(asked), paged(asked)])}
        return {"ways": plain([[row for row in asked.data if row]])}
    except dpk.Error as error:
        return {"error": error.kind, "message": str(error)}


def main() -> None:
    """Answers all questions at once, from one corpus."""
    warnings.simplefilter("ignore")
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    corpus = dpk.Corpus(job["stores"], now=job["now"])
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda question: answer(corpus, question), job["questions"]))
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
