"""Applies the options that come before a value is read: `null_values`, `extract`, `remove` and `map`."""

import re
from typing import Any

from scrapy_tidy.fields.field import Field
from scrapy_tidy.values.text.markup import is_markup, markup_to_text

NO_MATCH = sentinel("NO_MATCH")


class Rewriter:
    @classmethod
    def of(cls, field: Field) -> Rewriter | None:
        spec = field.spec
        return cls(field) if spec.null_values or spec.extract or spec.remove or spec.map else None

    def __init__(self, field: Field) -> None:
        self._field = field
        self._exact = {**(field.spec.map or {}), **dict.fromkeys(field.spec.null_values)}
        self._folded = {key.casefold(): value for key, value in self._exact.items()}
        self._reads_markup = bool(self._exact) and field.type not in (None, "text", "verbatim")

    def rewrite(self, text: str) -> Any:
        """Gives NO_MATCH if `extract` finds nothing."""
        if self._reads_markup and is_markup(text) and text.casefold() not in self._folded:
            visible = markup_to_text(text)
            text = visible if visible.casefold() in self._folded else text
        spec, before = self._field.spec, text
        if text.casefold() not in self._folded and not self._field.means_null(text):
            if spec.extract:
                match = spec.extract.search(text)
                if match is None:
                    return NO_MATCH
                text = next((group for group in match.groups() if group is not None), match[0])
            if spec.remove:
                text = spec.remove.sub("", text)
            if text != before and self._field.type != "verbatim":
                text = re.sub("  +", " ", text).strip()
        return self._exact[text] if text in self._exact else self._folded.get(text.casefold(), text)

    def knows(self, value: Any) -> bool:
        """`map` and `null_values` know numbers too: -1 for "unknown"."""
        return isinstance(value, int | float) and abs(value) < 2**63 and str(value) in self._exact
