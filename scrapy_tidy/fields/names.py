"""What a field's name says about its type. docs/reference/fields.md lists the words of each type."""

from functools import lru_cache

from scrapy_tidy.fields.types import TYPES, FieldType
from scrapy_tidy.fields.types.base import NUMBER_WORDS
from scrapy_tidy.values.names import word_set, words_of

_TYPE_OF = {word: each for each in TYPES.values() for word in each.head_words.split()}

# Words that follow a head word without becoming it: price_max, date_posted.
_QUALIFIERS = word_set(
    "min max low high from to start end old new now was current original sale net gross range avg average "
    "value list main primary home work office small medium large utc iso available "
    "published posted created updated modified added"
)
_PREPOSITIONS = word_set("of per in for with without before after incl excl")
# Anywhere in a name, these make it a code, unless it also names a measure: model_year.
_CODE_WORDS = word_set(
    "id pk identifier ref reference zip postal postcode plz sku gtin ean upc isbn mpn vin model serial "
    "version phone tel fax kod kode"
)
_NO_IDS = word_set("paid unpaid prepaid valid invalid grid hybrid fluid liquid solid acid covid android")
_MEASURES = word_set(
    "year years age size weight height width length depth area total sum score rate population count days "
    "min max avg average per percent share"
)
_ENDINGS = ("url", "price", "preis", "name", "code", "nummer", "datum", "价格")  # imageurl, endpreis
_HEADS_FIRST = word_set("prix precio preco preço prezzo fecha codigo nome titulo telefono telefone")


@lru_cache(maxsize=4096)
def guess_type(name: str, parent: str = "") -> str | None:
    """The type that a name suggests, or None if the values must tell. `parent` is the field that holds it."""
    words = [word for word in words_of(name.replace("#", " number ")) if not word.isdigit()]
    found = _type_of(words) if words else None
    label, bracket, _ = name.partition("(")
    if found is None and bracket and guess_type(label) == "price":  # Price (Rs)
        return "price"
    if found is None and _is_part_of_code(words, parent):
        return "id"
    return found.name if found else None


def _is_part_of_code(words: list[str], parent: str) -> bool:
    """Whether digits are safer as text: in `zipPlusFour`, or in the `value` of a `gtin`."""
    if len(words) == 1 and words[0] in ("value", *NUMBER_WORDS):
        holder = guess_type(parent)
        return holder is not None and TYPES[holder].is_code
    if words and len(words[-1]) > 3 and words[-1].endswith("id"):  # userid
        return words[-1] not in _NO_IDS
    return not _CODE_WORDS.isdisjoint(words) and _MEASURES.isdisjoint(words)


def _type_of(words: list[str]) -> type[FieldType] | None:
    if named := next((each for each in TYPES.values() if each.is_named_by(words)), None):
        return named
    if len(words) == 1:
        return _word_type(words[0])
    if words[0] in _PREPOSITIONS:  # for_rent
        return None
    before, head = ["", *_head_phrase(words)][-2:]
    found = _word_type(before)
    if not (found and head in found.trailing_words):
        found = _TYPE_OF["id"] if head in NUMBER_WORDS else _word_type(head)  # order_number
    if found and found.is_ruled_out(words, before, head):
        return None
    return found or (_word_type(words[0]) if words[0] in _HEADS_FIRST else None)


def _head_phrase(words: list[str]) -> list[str]:
    """The words up to the head word."""
    end = next((at for at, word in enumerate(words) if word in _PREPOSITIONS), len(words))
    while end > 1 and _qualifies(words[end - 1], words[: end - 1]):
        end -= 1
    return words[:end]


def _qualifies(word: str, before: list[str]) -> bool:
    types = list(filter(None, map(_word_type, before)))
    if word in _QUALIFIERS:
        return bool(types)
    is_code = not _word_type(word) and word not in NUMBER_WORDS  # name_en, price_brl
    return is_code and any(each.suffix_length == len(word) for each in types)


def _word_type(word: str) -> type[FieldType] | None:
    singular = f"{word[:-3]}y" if word.endswith("ies") else word.removesuffix("s")
    ending = next((each for each in _ENDINGS if word.endswith((each, f"{each}s"))), "")
    return _TYPE_OF.get(word) or _TYPE_OF.get(singular) or _TYPE_OF.get(ending)
