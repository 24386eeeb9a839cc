"""The `rating` type: a float out of 5."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.field import Field
from scrapy_tidy.fields.reading import READ, Conventions, Reading
from scrapy_tidy.fields.records import spellings
from scrapy_tidy.fields.types.base import NUMBER_WORDS, NUMBERS, FieldType, is_number
from scrapy_tidy.settings import converters as to
from scrapy_tidy.values.names import word_set
lazy from scrapy_tidy.values.amounts import ratings

# Before `rating`, these make it no score.
_OTHER_RATINGS = word_set(
    "age content maturity mpaa esrb pegi energy epc efficiency credit elo fide power voltage current "
    "pressure speed load fire ip best worst"
)
# The fields that give a score's scale, as schema.org's `bestRating` does.
_SCALE_NAMES = ("best_rating", "rating_scale", "rating_out_of")
_scale_keys = lru_cache(maxsize=256)(spellings)


class Rating(FieldType):
    name = "rating"
    noun = "a rating"
    options = {"scale": to.positive}
    bounds = "number"
    looks_at = ("best", "scale", "outof", "out_of", "out of", "out-of")
    classes = NUMBERS
    head_words = "rating"
    trailing_words = NUMBER_WORDS
    remedy = "Set scale, map or null_values in TIDY_FIELDS."
    is_split_over_nodes = True

    @classmethod
    def is_ruled_out(cls, words: Sequence[str], before: str, head: str) -> bool:
        return before in _OTHER_RATINGS

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self._scale = field.option("scale")

    def read(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        scale = self._scale or (_scale_beside(context.beside) if context.beside else None)
        return self._reading(ratings.read_rating(text, whole=self.whole, scale=scale))

    def detect(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        return self._reading(ratings.detect_rating(text))

    def convert(self, value: Any, context: Context) -> Reading | None:
        if self.whole or not is_number(value):
            return None
        return self._reading(ratings.rescale(float(value), self._scale or _scale_beside(context.beside)))

    def _reading(self, found: ratings.Rating | None) -> Reading | None:
        if found is None:
            return None
        # With a scale, only the raw text tells a result from a score that is still to be rescaled.
        return Reading(found.value, READ, None, found.rescaled or bool(self._scale))


def _scale_beside(record: Mapping[Any, Any]) -> float | None:
    for key in _scale_keys(tuple(record), _SCALE_NAMES):
        if re.fullmatch(r"[1-9]\d{0,2}(\.0+)?", written := str(record[key]).strip()):
            return float(written)
    return None
