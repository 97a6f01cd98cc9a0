"""Names by themselves, without a corpus."""

from dpk import _native
from dpk._records import NameParts


def normalize(name: str) -> str:
    """The name as a corpus spells it: in lower case and in ASCII, without any `*.` or final dot.

    It may be defanged or be a URL, as a line of a list may. Anything that holds no name raises
    `InvalidArgumentError`.
    """
    return _native.normalize(name)


def split(name: str) -> NameParts:
    """The suffix and the registrable domain of a name, by the bundled Public Suffix List."""
    return _native.split(name)
