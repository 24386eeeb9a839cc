"""Finds the ISO code of a currency from its symbol, code or name."""

import re
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

lazy from babel.core import get_global
lazy from babel.numbers import get_currency_precision

from scrapy_tidy.values.amounts import words
from scrapy_tidy.values.amounts.cldr import Tables, english_tables, languages_of, load_tables, tables_of
from scrapy_tidy.values.amounts.templates import INVISIBLES, shape_of
from scrapy_tidy.values.amounts.tokens import Lexicon, Meaning, kinds_of, scan
from scrapy_tidy.values.digits import MAX_TYPED_LENGTH
from scrapy_tidy.values.locales import UNKNOWN, Locale
from scrapy_tidy.values.names import word_set

# Babel leaves out CLDR's narrow symbols, and CLDR lacks what people type.
_SPELLINGS = {
    "AED": "dhs, د.إ", "AFN": "؋", "AMD": "֏", "ARS": "ar$", "AUD": "au$", "AZN": "₼", "BDT": "৳, Tk",
    "BGN": "лв", "BYN": "бел. руб, бел. р, бел руб, б. руб",
    "BRL": "reais", "BTC": "₿, btc", "BZD": "bz$", "CAD": "c$, can$, cdn$, cdn, $ ca",
    "CHF": "sfr", "CLF": "UF", "CLP": "cl$", "CNY": "rmb, 人民币", "COP": "col$", "CRC": "₡",
    "CZK": "kč, kc", "DKK": "dkr", "DOP": "rd$", "EGP": "e£, LE, L.E., ج.م",
    "EUR": "eur, euro, euros, евро", "GBP": "₤, stg", "GEL": "₾", "GHS": "₵, gh₵, gh¢", "HUF": "Ft",
    "IDR": "rp", "ILS": 'nis, ש"ח, ש״ח', "JMD": "j$", "JPY": "円", "KES": "ksh, kshs", "KHR": "៛",
    "KRW": "원", "KWD": "KD", "KZT": "₸, тг", "LAK": "₭", "MNT": "₮", "MXN": "mex$, MN, M.N.", "MYR": "RM",
    "NGN": "₦", "NOK": "nkr", "PAB": "B/.", "PEN": "S/", "PLN": "zł, zl", "PYG": "₲", "RSD": "дин, din",
    "RUB": "₽, рос. руб",
    "SAR": "SR, ر.س, \u20c1", "SGD": "s$, sg$", "THB": "฿, บาท", "TOP": "T$", "TRY": "₺, tl",
    "TTD": "tt$", "TWD": "NT, ntd", "UAH": "₴, грн", "USD": "US, U.S., us$, u$s, u$d, u$", "UYU": "$U",
    "VND": "đ, vnđ",
}  # fmt: skip
# Symbols that several currencies share, with the one meant when nothing else says, or `?`.
_SHARED = {
    "¥": "JPY CNY",
    "£": "GBP GIP FKP SHP",
    "P": "? PHP BWP",
    "元, 块, 塊, 圆, 圓": "CNY TWD HKD MOP",
    "kr": "? SEK NOK DKK ISK",
    "rs, ₨, र, रु, रुपये, रुपए": "? INR PKR LKR NPR MUR SCR",
    "руб, р, Р": "RUB BYN",
    "Br": "? ETB BYN",
    "Fr": "? CHF XOF XAF XPF",
    "FCFA": "XAF XOF",
    "R": "ZAR",
    "lei": "RON MDL",
    "C$": "CAD NIO",
    "dh": "? AED MAD",
    "﷼": "? IRR SAR YER OMR QAR",
    "تومان": "?",  # ten rials, with no code of its own
}
# What a name that several share means by itself: dollars, pounds, yuan, won, roubles.
_USUAL = ("USD", "GBP", "CNY", "KRW", "RUB")
# Codes that are also everyday words, brands or units, and so count only in capitals.
WORD_CODES = word_set(
    "ALL AMD BAM BOB COP CUP CVE GEL KGS MAD MOP PEN PHP RUB SOS SSP TOP TRY SDG BSD ERN SRD"
)
# Codes that are known widely enough to mean money on any page. Many others are also units: 20 AWG, 95 RON.
MAJOR_CODES = word_set(
    "AED ARS AUD BRL CAD CHF CLP CNY CZK DKK EGP EUR GBP HKD HUF IDR ILS INR JPY KRW MXN MYR NGN NOK NZD "
    "PKR PLN SEK SGD THB TWD UAH USD VND ZAR"
)


class Currencies(NamedTuple):
    """The currencies that a symbol or name can stand for."""

    codes: frozenset[str]
    usual: str | None


def is_currency(code: str) -> bool:
    return code in get_global("all_currencies") and code != "XXX"


def read_currency(text: str, locale: Locale) -> str | None:
    """The ISO code of a currency that is written by itself: `usd`, `€`, `R$`, `Swiss francs`."""
    return _read_currency(text, locale) if len(text) <= MAX_TYPED_LENGTH else None


@lru_cache(maxsize=1024)
def _read_currency(text: str, locale: Locale) -> str | None:
    if is_currency(code := text.strip().upper()):
        return code
    shape = shape_of(text)[0].decode()
    tokens = scan(shape, lexicons(locale))
    if re.fullmatch(r"[WC.]*W[WC.]*", kinds_of(tokens)):
        tokens = scan(shape, [*lexicons(locale), world_lexicon()])
    if not re.fullmatch(r"[(._]*C[C()._]*", kinds_of(tokens)):
        return None
    candidates = agree(token.value for token in tokens if token.kind == "C")
    return settle(candidates, locale, None) if candidates else None


def named_in_heading(name: str) -> str | None:
    """The currency as a column's name gives it: `Price (₹)`, `price_usd`, `Preis in EUR`."""
    found = re.search(
        r"[(\[](?:in )?([^()\[\]]{1,8})[)\]]\W*$|[ _]([A-Za-z]{3}|[^\w\s])$|(?<=[a-z])([A-Z]{3})$", name
    )
    written = found[found.lastindex or 0] if found else ""
    is_word = written.isascii() and written.isalpha() and len(written) == 3  # such as "all" and "top"
    return written if written and (not is_word or written.upper() in current_codes() - WORD_CODES) else None


def could_be_inflected_name(word: str) -> bool:
    """Whether the word is a currency's English name with another language's ending: `Dinara`."""
    names = _english_names()
    return any(names.get(word.lower()[:-letters]) for letters in (1, 2, 3))


def agree(named: Iterable[Currencies]) -> Currencies | None:
    """What these have in common ($ and CAD), or None if they clash."""
    first, *others = each = set(named)
    if not others:
        return first
    codes = first.codes.intersection(*(other.codes for other in others))
    usual = {candidates.usual for candidates in each} & codes
    return _candidates(codes, usual.pop() if len(usual) == 1 else None) if codes else None


def dollar_of(letters: str) -> Currencies:
    """What `GY$` stands for: the dollar or peso whose code starts with those letters, if there is one."""
    return _candidates(code for code in _common_symbols()["$"].codes if code[:2] == letters)


def settle(candidates: Currencies, locale: Locale, hint: str | None) -> str | None:
    if hint in candidates.codes or not candidates.codes:
        return hint
    if len(candidates.codes) == 1:
        return candidates.usual
    return next((code for code in local_currencies(locale) if code in candidates.codes), candidates.usual)


@cache
def current_codes() -> frozenset[str]:
    return frozenset(code for codes in _tender().values() for code in codes)


def local_currencies(locale: Locale) -> list[str]:
    return _tender().get(locale.likely_region or "", [])


def decimals(code: str) -> int:
    return int(get_currency_precision(code))


def home_of(code: str | None) -> Locale:
    """The locale of the country that issues a currency, whose code starts with that country's."""
    return _country(code[:2]) if code and code in _tender().get(code[:2], ()) else UNKNOWN


def lexicons(locale: Locale) -> list[Lexicon]:
    """Symbols and codes, which outrank other wording; then the local and English names, which don't."""
    return [symbols(locale), _names(locale), _english_names()]


@lru_cache(maxsize=256)
def symbols(locale: Locale) -> Lexicon:
    own: dict[str, Currencies] = {}
    spellings = ChainMap(own, _common_symbols())
    for data in languages_of(locale):
        for code in local_currencies(locale):
            symbol = data.currency_symbols.get(code, code)
            known = spellings.get(symbol) or spellings.get(symbol.lower().rstrip("."))
            if not (known and code in known.codes):
                spellings[symbol] = _candidates({code, *(known.codes if known else ())}, code)
    return _lexicon(own).over(_common_lexicon())


@cache
def _common_lexicon() -> Lexicon:
    return _lexicon(_common_symbols())


@cache
def _common_symbols() -> dict[str, Currencies]:
    current = current_codes()
    spellings = {code: _candidates({code}) for code in get_global("all_currencies").keys() - {"XXX"}}
    spellings |= {code.lower(): spellings[code] for code in current - WORD_CODES}
    english = english_tables()
    for tables in (load_tables("en_001"), english):
        written = tables["currency_symbols"]
        spellings |= {written[code]: _candidates({code}) for code in written if code in current}
    for code, phrases in _SPELLINGS.items():
        spellings |= dict.fromkeys(phrases.split(", "), _candidates({code}))
    for phrases, codes in _SHARED.items():
        usual, *others = codes.split()
        shared = _candidates(others) if usual == "?" else _candidates({usual, *others}, usual)
        spellings |= dict.fromkeys(phrases.split(", "), shared)
    names = english["currency_names"]
    dollars = {code for code in current - {"PHP"} if re.search("Dollar|Peso|Pataca", names[code])}
    spellings["$"] = _candidates(dollars, "USD")
    for word, symbol in words.HUNDREDTHS.items():
        spellings[word] = spellings.get(symbol) or _candidates({"EUR", "RUB", "UAH", "BYN", *dollars})
    return spellings


@lru_cache(maxsize=256)
def _names(locale: Locale) -> Lexicon:
    spellings: dict[str, set[str]] = defaultdict(set)
    for data in languages_of(locale):
        familiar = {*local_currencies(locale), "USD", "EUR", "GBP"}
        _collect(spellings, tables_of(data), data.language == "en", current_codes(), familiar)
    return _named(spellings)


@cache
def _english_names() -> Lexicon:
    spellings: dict[str, set[str]] = defaultdict(set)
    _collect(spellings, english_tables(), True, current_codes(), set())
    return _named(spellings)


@cache
def world_lexicon() -> Lexicon:
    """Each currency as its own countries write it. This reads much of CLDR, so it is the last resort."""
    spellings: dict[str, set[str]] = defaultdict(set)
    homes = [(str(_country(region).conventions or ""), codes) for region, codes in _tender().items()]
    for name, codes in sorted(homes):  # a language's countries in a row, so that it is read once
        if name:
            used = {*codes, "USD", "EUR"}
            _collect(spellings, load_tables(name), name.partition("_")[0] == "en", used, used)
    clear = {name: codes for name, codes in spellings.items() if len(name) > 1 or not name.isascii()}
    return _named(clear)


def _collect(
    spellings: dict[str, set[str]], tables: Tables, is_english: bool, codes: Iterable[str], familiar: set[str]
) -> None:
    """Add the symbols and full names of `codes`. A familiar currency also goes by one word of its name."""
    names, plurals = tables["currency_names"], tables["currency_names_plural"]
    nouns: dict[str, set[str]] = defaultdict(set)
    for code in codes:
        spellings[tables["currency_symbols"].get(code, code)].add(code)
        for name in {names.get(code, code), *plurals.get(code, {}).values()} - {code}:
            spellings[name.lower()].add(code)
            parts = re.split(r"[\s-]", name.lower())
            for noun in parts[-1:] if is_english else parts:
                nouns[noun].add(code)
    for noun, named in nouns.items():
        if is_english or (named & familiar and len(noun) > 3 - (not noun.isascii())):
            spellings[noun] |= named


def _named(spellings: Mapping[str, set[str]]) -> Lexicon:
    return _lexicon(
        {
            name: _candidates(codes, next(filter(codes.__contains__, _USUAL), None))
            for name, codes in spellings.items()
        }
    )


def _candidates(codes: Iterable[str], usual: str | None = None) -> Currencies:
    codes = frozenset(codes)
    return Currencies(codes, min(codes) if len(codes) == 1 else usual)


def _lexicon(spellings: Mapping[str, Currencies]) -> Lexicon:
    lexicon = Lexicon()
    for spelling, candidates in spellings.items():
        bare = INVISIBLES.sub("", spelling).rstrip(".")
        is_abbreviation = len(bare) < 5 and not bare.isupper() and bare[-1:].isalpha()
        lexicon.add({spelling, bare, bare + "." * is_abbreviation}, Meaning("C", candidates))
    return lexicon


@cache
def _country(region: str) -> Locale:
    return Locale(region=region)


@cache
def _tender() -> dict[str, list[str]]:
    """The currencies of each region: its own first, and last any that is withdrawn but still on pages."""
    tender = {}
    for region, history in get_global("territory_currencies").items():
        recent = {
            code: end for code, _, end, is_tender in history if is_tender and (not end or end[0] >= 2023)
        }
        ranked = sorted((bool(end), code[:2] != region, code) for code, end in recent.items())
        tender[region] = [code for *_, code in ranked]
    return tender
