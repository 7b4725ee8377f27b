"""Errors that users can act on. The command line shows them without a traceback."""

from importlib.util import find_spec
from typing import NamedTuple


class Place(NamedTuple):
    """Where something stands in a user's input. Lines and columns count from 1; 0 is unknown."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


class FewgramError(Exception):
    """A fault that the user can repair. The message gives its cause and the next step."""


class InputError(FewgramError, ValueError):
    """A file, text or option that cannot be used as it is."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message, place)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class MissingExtraError(FewgramError, ImportError):
    """An optional dependency is not installed."""


def require_extra(extra: str, *modules: str) -> None:
    """Check that the top-level `modules`, which `extra` installs, are present."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"this needs {module}, which comes with the '{extra}' extra. "
                f'In fewgram\'s source folder, run: pip install ".[{extra}]"'
            )
