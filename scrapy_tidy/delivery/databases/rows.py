"""What goes into a database, and what comes back out when a table won't take it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

KEY = "tidy_id"
FIRST_SEEN = "tidy_first_seen"
LAST_SEEN = "tidy_last_seen"
TIMES = (FIRST_SEEN, LAST_SEEN)
BOOKKEEPING = (KEY, *TIMES)

BATCH_ROWS = 5000
BATCH_BYTES = 8_000_000


class Row(NamedTuple):
    """A record of plain dicts, lists and scalars, with the 16-byte digest that identifies it in its table."""

    table: str
    identity: bytes
    record: dict[str, Any]
    cleared: tuple[str, ...] = ()
    """Fields that the record lacks, and that must not keep their value. They become null where they exist."""


class Refusal(NamedTuple):
    """A row that its table didn't take, by its place in the batch."""

    index: int  # type: ignore[assignment]
    reason: str


class Change(NamedTuple):
    """A row on its way into its table, to be added or to update the one that is there."""

    place: int
    identity: str
    """In hexadecimal, as it is stored."""

    record: dict[str, Any]
    cleared: tuple[str, ...] = ()


class RefusedError(Exception):
    """One of the rows at hand can't be stored. The message is the reason."""


def store_what_fits(changes: Sequence[Change], store: Callable[[Sequence[Change]], None]) -> list[Refusal]:
    """Call `store`, and halve the changes that make it raise RefusedError until those at fault are found."""
    try:
        store(changes)
    except RefusedError as error:
        if len(changes) == 1:
            return [Refusal(changes[0].place, str(error))]
    else:
        return []
    half = len(changes) // 2
    return store_what_fits(changes[:half], store) + store_what_fits(changes[half:], store)
