"""The result of reading one value."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# How far a value has come. Each step of a plan names the states that it takes.
TEXT = "text"  # still text
TYPED = "typed"  # it arrived as a number, a date or the like, and may need converting
READ = "read"  # it has its type
DONE = "done"  # no step has anything left to do

UNREADABLE = "unreadable"  # the cause of a refusal that has no better one
STAGE_FAILED = "stage"  # one of people's own stages raised, and the value went on as it was
MEMBER_MOVED = "member"  # of a list, in which some members were refused and are now null

# What a column has proved on one site, by topic: {"order": "DMY"}. Proofs that clash leave "".
Conventions = Mapping[str, str]
NO_CONVENTIONS: Conventions = {}


class Correction(str):
    """A derived value that replaces the record's own, which spells the same thing otherwise: EUR for €."""


@dataclass(slots=True)
class Reading:
    """A value, the fields derived from it, and any doubt or refusal. The caller counts and learns from it."""

    value: Any
    state: str = READ
    derived: dict[str, Any] | None = None  # by field name
    keeps_raw: bool = False  # the raw_ field must keep what was scraped
    guess: str | None = None  # what was guessed, as a key of the type's `advice`
    refusal: str | None = None  # why it can't be read: UNREADABLE, or a key of the type's `advice`
    proves: tuple[tuple[str, str], ...] = ()  # topics and conventions: (("order", "DMY"),)
    is_open: bool = False  # other conventions could give another reading
    lost_unit: str | None = None  # the word after a number, which the value no longer has
    topic: str | None = None  # the one whose proof would close it, if that is narrower than its type's
    is_relative: bool = False  # it counts from the page's URL, or from the time of the crawl
    # The plan fills in the rest.
    scraped: Any = None
    type: str | None = None  # what it was read as, even if it was then refused as ambiguous
    is_rewritten: bool = False  # by the field's options, so a second cleaning might change it again

    @property
    def is_moved(self) -> bool:
        """Whether the value, or a member of it, is now null, and only its raw_ field has the text."""
        return self.refusal is not None and (self.value is None or self.refusal == MEMBER_MOVED)

    def derive(self, name: str, value: Any) -> None:
        self.derived = {**(self.derived or {}), name: value}

    def follow(self, earlier: Reading) -> Reading:
        """Take over what earlier steps found about the same value."""
        self.scraped = earlier.scraped
        if earlier.refusal == STAGE_FAILED:
            self.refusal = self.refusal or STAGE_FAILED
        if earlier.keeps_raw or earlier.is_rewritten or earlier.derived:
            self.keeps_raw |= earlier.keeps_raw
            self.is_rewritten |= earlier.is_rewritten
            self.derived = {**(earlier.derived or {}), **(self.derived or {})}
        return self


def refused(cause: str = UNREADABLE) -> Reading:
    """A null whose text goes to the raw_ field."""
    return Reading(None, DONE, refusal=cause)
