"""The errors that people see. Each message names the cause and, where there is one, the remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
lazy from difflib import get_close_matches


class TidyError(Exception):
    """The base of every error that is shown without a traceback."""


class SettingsError(TidyError, ValueError):
    """A setting, option or pipeline file is wrong. Raised before any work."""


class InputError(TidyError):
    """A file or remote source can't be read."""


class OutputError(TidyError):
    """A file, store or service can't be written to."""


@contextmanager
def blaming(label: str) -> Iterator[None]:
    """Say in which setting, or part of one, an error arose."""
    try:
        yield
    except TidyError as error:
        error.args = (f"{label}: {error}",)
        raise


@contextmanager
def as_output_error(finding: str, *causes: type[Exception]) -> Iterator[None]:
    """Make an OutputError of these errors of a library. Its message starts with the `finding`."""
    try:
        yield
    except causes as error:
        raise OutputError(f"{finding}: {error}.") from error


def describe_error(error: BaseException) -> str:
    """Our own messages stand alone. Another error needs its class to be understood."""
    return str(error) if isinstance(error, TidyError) else f"{type(error).__name__}: {error}"


def unknown(what: str, name: object, known: Iterable[str]) -> SettingsError:
    """Build the error for a misspelt name, with the nearest right one."""
    by_lower_case = {choice.lower(): choice for choice in known}
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.55)
    if nearest and isinstance(name, str):
        return SettingsError(f"Unknown {what} {name!r}. Did you mean {by_lower_case[nearest[0]]!r}?")
    choices = ", ".join(list(by_lower_case.values())[:40])
    return SettingsError(f"Unknown {what} {name!r}. Choose from: {choices}.")
