"""From Python's values to the JSON in which the native module takes them."""

import json
import operator
import os
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import SupportsIndex

from dpk._errors import InvalidArgumentError
from dpk._keywords import Texts, Time

_DURATIONS = {"timeout", "retry_for"}
_DAYS = {"before", "date"}
_FOLDERS = {"cache_dir", "state_dir"}


def keywords(given: Mapping[str, object]) -> str:
    """Encodes keyword arguments. Which of them exist, and what they mean, is checked in Rust."""
    return json.dumps({name: _keyword(name, value) for name, value in given.items()})


def time(name: str, value: Time) -> str:
    """Spells a time as it would be typed."""
    if isinstance(value, datetime):
        return _in_utc(name, value).isoformat(timespec="seconds")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        if value < timedelta():
            raise InvalidArgumentError(f"{name}: a timedelta is an age, and must not be negative")
        return f"{value // timedelta(seconds=1)}s"
    return text(name, value)


def optional_time(name: str, value: Time | None) -> str | None:
    return None if value is None else time(name, value)


def day(name: str, value: Time) -> str:
    """Spells the day in UTC that a time lies in."""
    return time(name, _in_utc(name, value).date() if isinstance(value, datetime) else value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise _wrong_type(name, "a str", value)
    return value


def texts(name: str, value: Texts) -> list[str]:
    """Lists one text or many."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, bytes | bytearray) or not isinstance(value, Iterable):
        raise _wrong_type(name, "a str or an iterable of them", value)
    return [text(name, item) for item in value]


def _keyword(name: str, value: object) -> object:
    if name in _FOLDERS and isinstance(value, str | os.PathLike) and os.fspath(value):
        # The program may change its working folder while it has the corpus open.
        return str(Path(value).absolute())
    if name == "credentials" and not isinstance(value, tuple | list | None):
        # A set has no order, and a dict would give its keys.
        raise _wrong_type(name, "a tuple of a user and a password", value)
    if value is None or isinstance(value, str | bool | int | float):
        return value
    if isinstance(value, timedelta) and name in _DURATIONS:
        return value.total_seconds()
    if isinstance(value, date) and name == "month":
        return day(name, value)[: len("YYYY-MM")]
    if isinstance(value, date | timedelta):
        return day(name, value) if name in _DAYS else time(name, value)
    if isinstance(value, os.PathLike):
        return str(os.fsdecode(value))
    if isinstance(value, Iterable):
        return texts(name, value)
    if isinstance(value, SupportsIndex):
        return operator.index(value)
    raise TypeError(f"{name}: this cannot be a {type(value).__name__}")


def _in_utc(name: str, value: datetime) -> datetime:
    try:
        return value.astimezone(UTC)
    except (OverflowError, OSError, ValueError):
        raise InvalidArgumentError(f"{name}: {value} is out of range") from None


def _wrong_type(name: str, expected: str, found: object) -> TypeError:
    # The message gives only the type of what was found, since its value may be a secret.
    return TypeError(f"{name}: expected {expected}, and got {type(found).__name__}")
