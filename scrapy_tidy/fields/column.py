"""One column of a run: what its values have shown so far of its type and its conventions."""

import re

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.evidence import Evidence
from scrapy_tidy.fields.plan import Plan
from scrapy_tidy.fields.reading import DONE, NO_CONVENTIONS, STAGE_FAILED, UNREADABLE, Reading
from scrapy_tidy.fields.tally import FieldTally
from scrapy_tidy.fields.types import TYPES, FieldType
from scrapy_tidy.fields.types.number import GROUPED, SEPARATOR, Number

MIXED = "mixed"  # the cause of a contradiction: the column turned out to have another type

_COUNTED = 1000  # the first texts of a column tell whether it is mostly numbers
_is_numeral = re.compile(r"[-−]?\d[\d., ]{0,30}").fullmatch


class Column:
    """A column whose type is certain, or in which each value speaks for itself. It learns conventions."""

    is_guessed = False  # its values decide whether it has a type
    is_mixed = False  # they have shown for good that it is text

    def __init__(self, type_name: str | None) -> None:
        self.type_name = type_name
        self.evidence = Evidence()

    @property
    def field_type(self) -> type[FieldType] | None:
        """The type that its values are given, by all that is known."""
        return TYPES[self.type_name] if self.type_name else None

    @property
    def is_outdated(self) -> bool:
        """Whether a value would now be read otherwise than it was."""
        return bool(self.evidence.outdated)

    def judge(self, plan: Plan, reading: Reading, context: Context) -> Reading:
        """If it `is_guessed`: observe a reading, and give what the column now makes of it."""
        return reading

    def as_judged(self, plan: Plan, reading: Reading, context: Context) -> Reading:
        """The same, without learning from it."""
        return reading

    def observe(self, reading: Reading) -> None:
        """Let a value have its say on the column's type."""

    def settle(self, tally: FieldTally) -> None:
        """Call it after the last value."""

    def forget_values(self) -> None:
        """Its values are about to be read again. What they have proved for good is kept."""
        self.evidence.forget_values()


class _GuessedColumn(Column):
    """A column that has a type only if enough of its values fit one. Otherwise it is all text."""

    is_guessed = True

    def __init__(self, type_name: str | None) -> None:
        super().__init__(type_name)
        # The values whose result depended on `is_typed`, by what that was at the time.
        self.relied = {False: 0, True: 0}
        self._examples: dict[bool, tuple[Reading, Context]] = {}

    @property
    def is_typed(self) -> bool:
        raise NotImplementedError

    @property
    def is_outdated(self) -> bool:
        return self.relied[not self.is_typed] > 0 or (self.is_typed and super().is_outdated)

    def judge(self, plan: Plan, reading: Reading, context: Context) -> Reading:
        self.observe(reading)
        if not self._depends_on_type(reading):
            return reading
        is_typed = self.is_typed
        if not (is_typed and reading.type) or reading.refusal:
            reading = self._apply_type(plan, reading, context, is_typed)
        if not self.relied[is_typed]:
            self._examples[is_typed] = reading, context
        self.relied[is_typed] += 1
        return reading

    def as_judged(self, plan: Plan, reading: Reading, context: Context) -> Reading:
        if self._depends_on_type(reading):
            return self._apply_type(plan, reading, context, self.is_typed)
        return reading

    def settle(self, tally: FieldTally) -> None:
        if example := self._examples.pop(not self.is_typed, None):
            tally.add_contradiction(self.relied[not self.is_typed], *example, MIXED)

    def forget_values(self) -> None:
        super().forget_values()
        self.relied, self._examples = {False: 0, True: 0}, {}

    def _depends_on_type(self, reading: Reading) -> bool:
        if reading.refusal:
            return reading.refusal != STAGE_FAILED and reading.value is not None
        return reading.type is not None and (reading.value != reading.scraped or bool(reading.derived))

    def _apply_type(self, plan: Plan, reading: Reading, context: Context, is_typed: bool) -> Reading:
        if is_typed and reading.refusal:
            return Reading(None, DONE, refusal=reading.refusal, scraped=reading.scraped)
        if is_typed or reading.refusal:
            return reading
        return plan.as_text.recall(reading.scraped, context, NO_CONVENTIONS)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_examples": {}}


class NamedColumn(_GuessedColumn):
    """Has the type that its name suggests, if at least half of its values can be read as that."""

    def __init__(self, type_name: str | None) -> None:
        super().__init__(type_name)
        self.readable = self.unreadable = 0

    @property
    def is_typed(self) -> bool:
        return self.readable >= self.unreadable

    @property
    def field_type(self) -> type[FieldType] | None:
        return super().field_type if self.is_typed else TYPES["text"]

    def forget_values(self) -> None:
        super().forget_values()
        self.readable = self.unreadable = 0

    def observe(self, reading: Reading) -> None:
        if reading.type:
            self.readable += 1
        elif self._depends_on_type(reading):
            self.unreadable += 1

    def _depends_on_type(self, reading: Reading) -> bool:
        return _GuessedColumn._depends_on_type(self, reading) or _is_misfit(reading)

    def _apply_type(self, plan: Plan, reading: Reading, context: Context, is_typed: bool) -> Reading:
        if is_typed and _is_misfit(reading):
            reading.refusal = UNREADABLE
        return super()._apply_type(plan, reading, context, is_typed)


def _is_misfit(reading: Reading) -> bool:
    """Whether it arrived typed, as something that the column's type isn't: 46115 among dates."""
    return reading.type is None and reading.value is reading.scraped and not isinstance(reading.value, str)


class UntypedColumn(_GuessedColumn):
    """Has a type only if all of its values read as that one type."""

    def __init__(self, type_name: str | None) -> None:
        super().__init__(type_name)
        self.found: set[str] = set()  # the types of its texts
        self.natives: set[type] = set()  # the classes of the values that arrived typed
        self.numerals = self.others = 0
        self.first_text = ""  # of the values that are no number

    @property
    def is_typed(self) -> bool:
        if self.is_mixed:
            return False
        if GROUPED in self.found:
            return Number.name in self.found and self.evidence.proved(SEPARATOR) == {","}
        return True

    @property
    def field_type(self) -> type[FieldType] | None:
        return self.likely_type if self.is_typed else TYPES["text"]

    @property
    def likely_type(self) -> type[FieldType] | None:
        """The one type that its texts have had."""
        names = {Number.name if name == GROUPED else name for name in self.found}
        return TYPES[names.pop()] if len(names) == 1 else None

    def judge(self, plan: Plan, reading: Reading, context: Context) -> Reading:
        if self.numerals + self.others >= _COUNTED:
            self.is_guessed = not self.is_mixed
        elif type(reading.scraped) is str:
            is_numeral = _is_numeral(reading.scraped) is not None
            self.numerals += is_numeral
            self.others += not is_numeral
        # super() is slow.
        return reading if self.is_mixed else _GuessedColumn.judge(self, plan, reading, context)

    def observe(self, reading: Reading) -> None:
        value = reading.value
        if reading.type in self.found or (reading.type is None and type(value) in self.natives):
            return
        if reading.type:
            self.found.add(reading.type)
        elif isinstance(value, str):
            if value != "TBD":
                self.found.add("text")
                self.first_text = value[:100]
        elif value is not None:
            self.natives.add(type(value))
        if self.found:
            only = self.likely_type
            self.is_mixed |= only is None or not only.can_detect() or not self.natives <= set(only.classes)
