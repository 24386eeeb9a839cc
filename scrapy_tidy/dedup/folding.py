"""One spelling for the values that mean the same. Each function takes a value of any type."""

import unicodedata
from collections.abc import Callable
from typing import Any

from scrapy_tidy.fields.records import is_empty
from scrapy_tidy.formats.plain import SCALARS
from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.names import word_set
from scrapy_tidy.values.text.unicode import without_accents
from scrapy_tidy.values.urls import is_absolute_url, url_key

Fold = Callable[[Any], Any]

_INITIALS = lazy_regex(r"(?<![\w'])(?:[^\W\d_]\.){1,5}[^\W\d_]\b")  # l.l.c, n.w
_APOSTROPHES = lazy_regex("['’‘`´ʼ]")
_WORD = lazy_regex(r"[^\s!-%(-/:-@\[-`{-~\xa1-\xa9\xab-\xb1\xb4-\xb8\xbb\xbf\u2010-\u205e\u3001-\u301f™]+")
_LEGAL_FORMS = word_set(
    "ab ag aps bv co company corp corporation eirl gbr gmbh inc incorporated kft kg limited llc llp lp ltd "
    "ltda mbh nfp nv ohg oy pc plc pllc pte pty pvt sa sarl sas sl srl sro ug"
)
_ADDRESS_WORDS = {
    spelling: spellings.split()[0]
    for spellings in """
    st street saint str strasse, ave avenue av avenida avda, blvd boulevard blv bd boul, rd road, dr drive,
    ln lane, ct court, pl place platz, sq square, ter terrace terr, pkwy parkway pky, hwy highway,
    cir circle, cres crescent, trl trail, plz plaza, expy expressway, fwy freeway, rte route, mt mount,
    ft fort, ctr center centre, ste suite, apt apartment, fl floor flr, bldg building, rm room,
    n north, s south, e east, w west, ne northeast, nw northwest, se southeast, sw southwest,
    1st first, 2nd second, 3rd third, 4th fourth, 5th fifth, 6th sixth, 7th seventh, 8th eighth,
    9th ninth, 10th tenth, 11th eleventh, 12th twelfth
    """.split(",")  # noqa: SIM905
    for spelling in spellings.split()
}
_JOINED_STREET = lazy_regex(r"str(?<=\w{6})(?:asse)?\b")  # Hauptstraße


def fold_text(value: Any) -> Any:
    """Without letter case or spacing, unless it is a URL. None if it is empty."""
    if type(value) is str and "://" not in value:
        return " ".join(value.casefold().split()) or None
    return _fold_other(value, fold_text)


def fold_code(value: Any) -> Any:
    """For ids and URLs, in which letter case matters."""
    if type(value) is str and "://" not in value:
        return value.strip() or None
    return _fold_other(value, fold_code)


def fold_url(value: Any) -> Any:
    """Far quicker than `fold_code`, for a clean URL: only its fragment and the order of its query vary."""
    if type(value) is not str:
        return fold_code(value)
    if "&" not in value and "#" not in value:
        return value
    address, _, fragment = value.partition("#")
    path, mark, query = address.partition("?")
    route = f"#{fragment}" if fragment.startswith(("/", "!")) or not address else ""
    return path + mark + "&".join(sorted(query.split("&"))) + route


def fold_case(value: Any) -> Any:
    """A quicker `fold_text`, for prose that may be long."""
    return value.casefold() if type(value) is str else fold_text(value)


def fold_party(value: Any) -> Any:
    """The name of a person or a firm, without punctuation or legal form."""
    return (type(value) is str and " ".join(name_words(value))) or fold_text(value)


def fold_address(value: Any) -> Any:
    """Without punctuation, and with `Street` as `st`."""
    return (type(value) is str and " ".join(address_words(value))) or fold_text(value)


def words_in(text: str) -> list[str]:
    """In lower case, without punctuation or the accents of Latin letters."""
    text = text.casefold()
    if not text.isascii():
        text = _APOSTROPHES.sub("", text).replace("™", "")
        text = unicodedata.normalize("NFC", without_accents(text))
    if "." in text:
        text = _INITIALS.sub(lambda initials: initials[0].replace(".", ""), text)
    return _WORD.findall(text.replace("'", "").replace("&", " and "))


def name_words(text: str) -> list[str]:
    words = words_in(text)
    while len(words) > 1 and (words[-1] in _LEGAL_FORMS or words[-1] == "and"):
        words.pop()
    return words


def address_words(text: str) -> list[str]:
    words = words_in(_JOINED_STREET.sub(" st", text.casefold()))
    return [_ADDRESS_WORDS.get(word, word) for word in words]


def _fold_other(value: Any, fold: Fold) -> Any:
    """7, 7.0 and "7" are one."""
    if isinstance(value, str):
        if is_absolute_url(value):
            return url_key(value)
        return (value.strip() if fold is fold_code else " ".join(value.casefold().split())) or None
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is int and value.bit_length() < 4000:
        return str(value)
    if isinstance(value, list | tuple):
        members = [fold(each) if type(each) in SCALARS else each for each in value]
        return None if all(each is None for each in members) else members
    return None if is_empty(value) else {"": value}
