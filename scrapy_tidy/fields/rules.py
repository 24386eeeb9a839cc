"""The rules of one field, as tests of its value."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from operator import ge, le
from typing import Any

from scrapy_tidy.fields.field import FieldSpec
from scrapy_tidy.fields.records import COLLECTIONS
from scrapy_tidy.formats.plain import SCALARS, to_text
from scrapy_tidy.settings.modes import WEB_URL


@dataclass(slots=True)
class Rule:
    wrong: str  # what is said of a value that fails
    passes: Callable[[Any], object]  # never sees an empty value
    is_per_member: bool = True


def rules_of(spec: FieldSpec, *, text_passes_bounds: bool = False) -> list[Rule]:
    rules = []
    if spec.min is not None:
        rules.append(Rule(f"must be at least {spec.min}", _bound(spec.min, ge, text_passes_bounds)))
    if spec.max is not None:
        rules.append(Rule(f"must be at most {spec.max}", _bound(spec.max, le, text_passes_bounds)))
    if (shortest := spec.min_length) is not None:
        rules.append(Rule(f"is shorter than {shortest}", lambda value: _length(value) >= shortest, False))
    if (longest := spec.max_length) is not None:
        rules.append(Rule(f"is longer than {longest}", lambda value: _length(value) <= longest, False))
    if pattern := spec.pattern:
        wrong = "is not an http(s) URL" if pattern.pattern == WEB_URL else f"doesn't match {pattern.pattern}"
        rules.append(Rule(wrong, lambda value: pattern.search(_text(value))))
    if (choices := spec.choices) is not None:
        written = set(map(to_text, choices))  # a guessed type may have made 42 of "42"

        def is_choice(value: Any) -> bool:
            return _text(value) in written or (type(value) in SCALARS and value in choices)

        rules.append(Rule("is not one of its choices", is_choice))
    return rules


def _text(value: Any) -> str:
    return value if type(value) is str else to_text(value)


def _length(value: Any) -> int:
    return len(value if type(value) is str or isinstance(value, (dict, *COLLECTIONS)) else to_text(value))


def _bound(limit: Any, holds: Callable[[Any, Any], object], text_passes: bool) -> Callable[[Any], object]:
    def test_date(value: Any) -> object:
        text = _text(value)
        length = min(len(text), len(limit))  # at the coarser of the two precisions
        return text == "TBD" or (text[:4].isdigit() and holds(text[:length], limit[:length]))

    def test_number(value: Any) -> object:
        try:
            return bool(holds(float(value) if isinstance(value, (str, Decimal)) else value, limit))
        except TypeError, ValueError, ArithmeticError:
            return text_passes

    return test_date if isinstance(limit, str) else test_number
