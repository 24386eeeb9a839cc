"""What a field type is. A subclass says all that is known about one type; an instance reads one field."""

import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, ClassVar, Literal, NamedTuple

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.field import Field
from scrapy_tidy.fields.reading import Conventions, Reading
from scrapy_tidy.settings.converters import Converter

NUMBERS = (int, float, Decimal)
NUMBER_WORDS = ("number", "num", "no", "nr")  # as in `phone_number`


class Advice(NamedTuple):
    """What the summary says of a guess or a refusal."""

    finding: str
    remedy: str


class Topic(NamedTuple):
    """Something that one value can prove for the rest of its column, such as the order of day and month."""

    option: str  # the option that says the same
    shared: Mapping[str, str]  # the conventions that it takes from other columns, and what to call them


class FieldType:
    name: ClassVar[str]  # in TIDY_FIELDS; with a capital, it names the processor for loaders
    noun: ClassVar[str] = ""  # as in "unreadable as a price"
    other_names: ClassVar[tuple[str, ...]] = ()  # what other tools call it, for "Did you mean"
    stage: ClassVar[str] = "coerce"  # the one of TIDY_STAGES that reads it

    # What the text stages do with it. A "value" is cleaned and then read; "prose" also loses its noise, and
    # "markup" its tags; a "code" is only cleaned; a "link" is only trimmed; "verbatim" is left alone.
    text: ClassVar[Literal["value", "prose", "markup", "code", "link", "verbatim"]] = "value"

    options: ClassVar[Mapping[str, Converter]] = {}  # its own options; `field.option(name)` gives one
    bounds: ClassVar[Literal["number", "date"] | None] = None  # what its `min` and `max` must be
    derived: ClassVar[tuple[str, ...]] = ()  # the role "end" is the field `<field>_end`
    is_code: ClassVar[bool] = False  # whether its digits name something, and so are never a number
    always_keeps_raw: ClassVar[bool] = False
    # Its reader finds the record's other fields in `context.beside`, if their names have one of these.
    looks_at: ClassVar[tuple[str, ...]] = ()
    classes: ClassVar[tuple[type, ...]] = ()  # of values that arrive typed and are at home in its column

    # The names that suggest it. No two types list the same word.
    head_words: ClassVar[str] = ""  # with spaces between them
    trailing_words: ClassVar[tuple[str, ...]] = ()  # may follow a head word: "address" after "email"
    suffix_length: ClassVar[int | None] = None  # of a code that may follow a head word: price_usd

    advice: ClassVar[Mapping[str, Advice]] = {}  # by the `guess` or `refusal` of a reading
    remedy: ClassVar[str | None] = None  # for an unreadable value that has digits, and may lack a setting
    topics: ClassVar[Mapping[str, Topic]] = {}
    is_split_over_nodes: ClassVar[bool] = False  # whether pages spread one value over several text nodes

    def __init__(self, field: Field) -> None:
        self.field = field
        # A type that was only guessed must account for the whole text, not just find a value in it.
        self.whole = not field.is_declared
        self.names = self.derived_names(field.name)

    def read(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        """Read text that the text stages have cleaned. None if it isn't of this type.

        `shown` has what the field's other values have proved on this site, such as the order of dates.
        """
        raise NotImplementedError

    def detect(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        """Read text that can be nothing else. Only a type that a value alone can tell has this."""
        raise NotImplementedError

    def detect_in_column(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        """Read text that is of this type if all the rest of its column is, such as `03/04/2026`."""
        return None

    def convert(self, value: Any, context: Context) -> Reading | None:
        """Convert a value that arrived typed, as from a JSON API. None if it isn't of this type."""
        return None

    @classmethod
    def combine(cls, nodes: Sequence[str], is_readable: Callable[[str], bool]) -> str | None:
        """The one value that several text nodes make, or None if each is a value of its own."""
        joined = " ".join(nodes)
        return joined if cls.is_split_over_nodes and is_readable(joined) else None

    @classmethod
    def are_pieces(cls, nodes: Sequence[str]) -> bool:
        """Whether a list of texts can only be the text nodes of one value."""
        return False

    @classmethod
    def split(cls, text: str) -> list[str]:
        """The texts of the several values that one text holds, for the option `many`."""
        return [text]

    @classmethod
    def derived_names(cls, name: str) -> dict[str, str]:
        """By role, the names of the fields that it derives from the field `name`."""
        return {role: f"{name}_{role}" for role in cls.derived}

    @classmethod
    def is_named_by(cls, words: Sequence[str]) -> bool:
        """Whether a name suggests this type as a whole, without one of its head words."""
        return False

    @classmethod
    def is_ruled_out(cls, words: Sequence[str], before: str, head: str) -> bool:
        """Whether a name means something else, though its `head` word is one of this type's."""
        return False

    @classmethod
    def can_detect(cls) -> bool:
        return cls.detect is not FieldType.detect

    @classmethod
    def can_read(cls) -> bool:
        return cls.read is not FieldType.read


def is_number(value: Any) -> bool:
    """Whether it is a finite number, and no boolean."""
    try:
        return (
            isinstance(value, int | float | Decimal) and not isinstance(value, bool) and math.isfinite(value)
        )
    except OverflowError, ValueError:
        return False
