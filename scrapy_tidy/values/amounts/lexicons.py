"""Chooses the word lists for a number or a price: the page's language and English, then others."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import filterfalse

from scrapy_tidy.values.amounts import cldr, words
from scrapy_tidy.values.amounts.tokens import Lexicon, Meaning, Token, is_currency_sign, kinds_of, scan
from scrapy_tidy.values.locales import Locale


def tokenize(text: str, locale: Locale, currencies: Sequence[Lexicon] = ()) -> list[Token]:
    """The first lexicon of currencies outranks other wording, and the others yield to it."""
    for contraction, full in words.CONTRACTIONS.items():
        text = re.sub(rf"(?<=\d)\s?(?:{contraction})", full, text)
    if not has_words(text):
        return scan(text, [*currencies, _signs()])
    near = [cldr.magnitudes(locale), cldr.common_magnitudes(), *currencies[:1], wording()]
    near += [cldr.periods(locale), cldr.english_periods(), *currencies[1:]]
    near += [cldr.leading_magnitudes(locale)]
    tokens = scan(text, near)
    if re.search("[NMJ/ap]W", kinds_of(tokens)):
        tokens = scan(text, [*near, *cldr.foreign_lexicons()])
    is_english = locale.language in (None, "en")
    for match in re.finditer("(?<=N).", kinds_of(tokens)):
        token = tokens[match.start()]
        if token.text in words.LETTER_MAGNITUDES and (token.kind != "M" or is_english or token.value is None):
            tokens[match.start()] = _read_letter(tokens, match.start())
        elif token.text in words.DOUBTFUL_LETTERS and not token.spaced:
            tokens[match.start()] = token._replace(kind="J")
    for match in re.finditer("m(-?N)?", kinds_of(tokens)):
        magnitude, *number = tokens[match.start() : match.end()]
        tokens[match.start() : match.end()] = *number, magnitude._replace(kind="M" if number else "W")
    return tokens


def has_words(text: str) -> bool:
    """Without any, as in `$5.99`, the word lists need not be loaded."""
    return any(map(str.isalpha, text))


def _read_letter(tokens: list[Token], at: int) -> Token:
    """The m of `£5m` and `5m views` is a million, and that of `5 m` a metre. `5m` could be either."""
    letter = tokens[at]
    is_money = any(token.kind == "C" or is_currency_sign(token.text[-1]) for token in tokens)
    if (
        is_money
        or kinds_of(tokens[at + 1 :]).startswith(("K", "+K"))
        or (letter.kind == "M" and not letter.spaced)
    ):
        return letter._replace(kind="M", value=words.LETTER_MAGNITUDES[letter.text])
    return letter._replace(kind="Q" if letter.text == "mm" or (letter.spaced and letter.text == "m") else "J")


@cache
def _signs() -> Lexicon:
    lexicon = Lexicon()
    for meaning, phrases in _phrases():
        lexicon.add(filterfalse(has_words, phrases.split(",")), meaning)
    return lexicon


@cache
def wording() -> Lexicon:
    lexicon = Lexicon()
    for meaning, phrases in _phrases():
        lexicon.add(phrases.split(","), meaning)
    return lexicon


def _phrases() -> Iterator[tuple[Meaning, str]]:
    yield from ((Meaning(kind), phrases) for kind, phrases in words.WORDS.items())
    yield from ((Meaning(kind, "bound"), phrases) for kind, phrases in words.BOUNDS.items())
    yield from ((Meaning(*meaning), phrases) for meaning, phrases in words.ASIDES.items())
    yield Meaning("L", "approximate"), words.APPROXIMATIONS
    yield Meaning("L", "no fee"), words.NO_FEE
    yield Meaning("z"), words.BELOW_ZERO
    for kind, table in (("U", words.UNITS), ("T", words.PERIODS)):
        yield from ((Meaning(kind, name), phrases) for name, phrases in table.items())
