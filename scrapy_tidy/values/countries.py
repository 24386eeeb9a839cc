"""Reads a country's name, in any language, or its code, as the ISO 3166 two-letter code."""

import gettext
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

lazy import pycountry
lazy from babel.core import get_global
lazy from babel.localedata import locale_identifiers

from scrapy_tidy.values.amounts import cldr
from scrapy_tidy.values.locales import Locale
from scrapy_tidy.values.names import word_set

# What neither CLDR nor ISO 3166 has: abbreviations, and names that have been replaced.
_SHORT_FORMS = {
    "AE": "UAE, VAE, EAU, ОАЭ, Emirates",
    "BA": "Bosnia, BiH",
    "CD": "DRC, DR Congo, RDC, RD Congo, Democratic Republic of the Congo, Democratic Republic of Congo",
    "CI": "Ivory Coast",
    "CN": "PRC, КНР, Mainland China, 中国大陆",
    "CV": "Cape Verde",
    "DE": "BRD, ФРГ",
    "FM": "Micronesia",
    "GB": "UK, Great Britain, Britain, Großbritannien, Grande-Bretagne, Gran Bretaña, 英国",
    "IE": "Republic of Ireland",
    "KR": "Korea, Republic of Korea, S. Korea, 한국",
    "MK": "Macedonia",
    "MM": "Burma",
    "MO": "Macau",
    "NL": "Holland, Holanda, Hollande, Olanda, Голландия",
    "PS": "Palestine",
    "RU": "РФ",
    "SA": "KSA",
    "SZ": "Swaziland",
    "TL": "East Timor",
    "TR": "Turkey",
    "US": "EE. UU., EUA, США, ABD, アメリカ, 米国",
    "ZA": "RSA, ЮАР",
}
_PARTS = {"GB": "England, Scotland, Wales, Northern Ireland"}  # which the code doesn't tell apart
# CLDR's regions that ISO 3166 doesn't count as countries. Kosovo's XK is in wide use, and stays.
_NO_COUNTRIES = word_set("AC CP CQ DG EA EU EZ IC QO TA UN XA XB ZZ")
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")
_FLAG_TO_LETTERS = {0x1F1E6 + at: ord("A") + at for at in range(26)}
_BRACKETS = re.compile(r"(.+?) ?[(\[](.+)[)\]]")
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0652]")
_LONGEST_NAME = 100

_Names = dict[str, set[str]]  # codes, by a name's key
_Table = Callable[[], _Names]  # loads them


class Country(NamedTuple):
    code: str
    lossy: bool = False  # the text named only a part of it


@lru_cache(maxsize=4096)
def _read(text: str, locale: Locale) -> Country | None:
    name = _FLAG.sub("", text).strip() or text.translate(_FLAG_TO_LETTERS)
    key = _key(name)
    if not key or any(map(str.isdigit, name)):
        return None
    if key in _parts():
        return Country(min(_parts()[key]), lossy=True)
    own: list[_Table] = [partial(_cldr_names, (str(data),)) for data in cldr.languages_of(locale)]
    first: list[_Table] = [_codes, *own] if name.isupper() else [*own, _codes]  # Nga is not NGA
    if found := _look_up(key, [*first, _english_names]):
        return Country(min(found)) if len(found) == 1 else None
    if both := _BRACKETS.fullmatch(name):  # Germany (DE)
        outer, inner = (_read(part, locale) for part in both.groups())
        if outer and outer == inner:
            return outer
    # Reading every language takes a second or two. A short word is a country in too many of them.
    others: list[_Table] = [partial(_cldr_names, cldr.MAJOR_LANGUAGES), _official_names, _all_names]
    found = _look_up(key, others) if len(key) > 3 or not key.isascii() else None
    return Country(min(found)) if found and len(found) == 1 else None


def read_country(text: str, locale: Locale) -> Country | None:
    """Codes and the page's language come first. Other languages must agree on what a name means."""
    return _read(text, locale) if len(text) <= _LONGEST_NAME else None


def _look_up(key: str, tables: Iterable[_Table]) -> set[str] | None:
    return next(filter(None, (table().get(key) for table in tables)), None)


def _key(name: str) -> str:
    """One spelling, whatever the case, accents and punctuation."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", name.casefold().replace("ı", "i")))
    plain = re.sub(r"^the |,? \(?the\)?$", "", plain.replace("&", " and "))
    return "".join(
        char for char in re.sub(r"\bsaint\b", "st", plain) if unicodedata.category(char)[0] in "LM"
    )


def _index(names: Iterable[tuple[str, str]]) -> _Names:
    index: _Names = defaultdict(set)
    for code, name in set(names):
        if len(code) == 2 and code not in _NO_COUNTRIES:
            index[_key(name)].add(code)
    return dict(index)


def _typed(table: dict[str, str]) -> Iterator[tuple[str, str]]:
    return ((code, name) for code, names in table.items() for name in names.split(", "))


@cache
def _parts() -> _Names:
    return _index(_typed(_PARTS))


@cache
def _codes() -> _Names:
    current = cldr.english_tables()["territories"]
    aliases = get_global("territory_aliases").items()
    longer = (
        (codes[0], alias)
        for alias, codes in aliases
        if len(alias) == 3 and alias.isalpha() and len(codes) == 1
    )
    return _index([*zip(current, current, strict=True), *longer, *_typed(_SHORT_FORMS)])


@cache
def _english_names() -> _Names:
    return _cldr_names(("en",))


@lru_cache(maxsize=64)
def _cldr_names(locales: tuple[str, ...]) -> _Names:
    return _index(pair for name in locales for pair in cldr.load_tables(name)["territories"].items())


@cache
def _official_names() -> _Names:
    """ISO 3166's own names, in English and the major languages: `Russian Federation`, `Viet Nam`."""
    kinds = ("name", "official_name", "common_name")
    names = [
        (country.alpha_2, getattr(country, kind, "")) for country in pycountry.countries for kind in kinds
    ]
    folders = [path.name for path in Path(pycountry.LOCALES_DIR).iterdir()]
    translations = [
        gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [folder], fallback=True)
        for folder in ("en", *folders)
        if folder.partition("_")[0] in ("en", *cldr.MAJOR_LANGUAGES)
    ]
    return _index((code, each.gettext(name)) for each in translations for code, name in names if name)


@cache
def _all_names() -> _Names:
    return _cldr_names(
        tuple(
            name
            for name in sorted(locale_identifiers())
            if re.fullmatch("[a-z]{2}(_[A-Z][a-z]{3})?|fil", name)
        )
    )
