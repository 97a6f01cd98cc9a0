"""The exceptions and the warnings."""

import inspect
import sys
import warnings
from collections.abc import Callable
from typing import ClassVar


class Error(Exception):
    """The base of all that dpk raises, but for the `TypeError` of an argument of the wrong type."""

    kind: ClassVar[str] = "unknown"
    """The name of the kind, such as `no-corpus`. It is the same in Rust and JavaScript."""


class InvalidArgumentError(Error, ValueError):
    """An argument is malformed or out of range."""

    kind = "invalid-argument"


class InvalidInputError(Error, ValueError):
    """A list of names cannot be used."""

    kind = "invalid-input"


class UnknownSuffixError(Error, ValueError):
    """A query names a suffix that neither the Public Suffix List nor the corpus has."""

    kind = "unknown-suffix"


class NoCorpusError(Error):
    """No corpus has begun in the store, or it is the wrong place."""

    kind = "no-corpus"


class NotFoundError(Error, LookupError):
    """The store lacks a root, a month, a manifest or a blob that was asked for."""

    kind = "not-found"


class CollectedError(NotFoundError):
    """The store once had the root that was asked for, and garbage collection has deleted it."""

    kind = "collected"


class MissingDatasetError(Error):
    """The corpus has no such rows at all. A feed is missing until `compact` has built it."""

    kind = "missing-dataset"


class CorruptError(Error):
    """Stored bytes do not match their digest, or fail verification."""

    kind = "corrupt"


class PackError(CorruptError):
    """A pack breaks a rule of its format."""

    kind = "pack"


class RootError(Error):
    """A root, or a change to one, breaks a rule."""

    kind = "root"


class UnsupportedError(Error):
    """The data is sound, but this version cannot use it."""

    kind = "unsupported"


class LimitError(Error):
    """Something is larger than a limit allows."""

    kind = "limit"


class BudgetError(Error):
    """A page's budget ran out before the query could advance."""

    kind = "budget"


class ConflictError(Error):
    """Another writer got there first."""

    kind = "conflict"


class DeniedError(Error, PermissionError):
    """The store wants credentials, or does not accept those given."""

    kind = "denied"


class IoError(Error, OSError):
    """The disk or the network failed. Trying again may help."""

    kind = "io"


class IncompleteWarning(UserWarning):
    """An answer may lack rows, as when a source is down or a day has not been compacted."""


class RefusedLinesWarning(UserWarning):
    """An ingest has left out lines that hold no valid name."""


def _with_subclasses(base: type[Error]) -> list[type[Error]]:
    return [base, *(it for child in base.__subclasses__() for it in _with_subclasses(child))]


_CLASSES_BY_KIND = {cls.kind: cls for cls in _with_subclasses(Error)}


def error_of(kind: str, message: str) -> Error:
    """Makes the exception for an error of the native module."""
    return _CLASSES_BY_KIND.get(kind, Error)(message)


def raiser_of(error: BaseException) -> Callable[..., None]:
    """Makes a profile function that removes itself and raises `error`."""

    def raise_once(*_: object) -> None:
        sys.setprofile(None)
        raise error

    return raise_once


def warn_incomplete(message: str) -> None:
    """Issues a warning of the native module."""
    warn(message, IncompleteWarning)


def warn(message: str, category: type[Warning]) -> None:
    """Issues a warning at the line that called this package, however deep in it this call is."""
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)
