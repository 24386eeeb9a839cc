"""Cuts a price into tokens, and settles those whose kind depends on their neighbours."""

import re

from scrapy_tidy.values.amounts import cldr, currencies, words
from scrapy_tidy.values.amounts.lexicons import has_words, tokenize
from scrapy_tidy.values.amounts.tokens import Lexicon, Token, is_unspaced, kinds_of
from scrapy_tidy.values.locales import Locale, locale_for

_CENTS = re.compile(
    r"""
      (?<![CP]) (?<![CP]\.) NC (?P<after_currency>N) (?![MQKWT%*N/])  # 19€99
    | ^[^N]* N\. (?P<after_space>N) (?![MQKWT%*]) [^N]*$              # 119. 95
    """,
    re.VERBOSE,
)


def price_tokens(text: str, locale: Locale) -> list[Token]:
    tokens = _join_compounds(_tokenize(text, locale))
    for match in re.finditer("(?<=N)C(?=[WQ])", kinds_of(tokens)):
        if _is_proper_name(tokens[match.start()], tokens[match.end()], locale):
            tokens[match.start()] = tokens[match.start()]._replace(kind="W")
    kinds = kinds_of(tokens)
    for match in re.finditer("WC", kinds):
        letters, sign = tokens[match.start() : match.end()]
        if sign.text == "$" and not sign.spaced and re.fullmatch("[A-Z]{1,3}", letters.text):
            dollar = letters._replace(kind="C", value=currencies.dollar_of(letters.text))
            tokens[match.start() : match.end()] = dollar, sign._replace(value=dollar.value)
    for match in re.finditer("C(?=-?N)", kinds):
        at = match.start()
        if (at == 0 or tokens[at].spaced) and not tokens[at + 1].spaced:
            tokens[at] = tokens[at]._replace(kind="P")
    for match in re.finditer("(?:C[-_~NM]*[NM]|[NM]C)(T)", kinds):
        if (period := tokens[match.start(1)]).text.lower() in words.BARE_PERIODS:
            tokens[match.start(1)] = period._replace(kind="U")
    for match in _CENTS.finditer(kinds_of(tokens)):
        at = match.start(match.lastindex or 0)
        if _is_cents(tokens, at):
            tokens[at] = tokens[at]._replace(kind="H")
    return tokens


def is_hundredths(mark: Token) -> bool:
    return mark.text.rstrip(".") in words.HUNDREDTHS


def _tokenize(text: str, locale: Locale) -> list[Token]:
    known = currencies.lexicons(locale) if has_words(text) else [currencies.symbols(locale)]
    tokens = tokenize(text, locale, known)
    kinds = kinds_of(tokens)
    if not re.search(r"C[-.]?N|[NM]F?C(?!W)", kinds) and re.search(r"[NM]C?\.?W|W\.?-?N", kinds):
        known.append(currencies.world_lexicon())
        tokens = tokenize(text, locale, known)
    tokens = [_as_local_currency(token, known[0], locale) for token in tokens]
    named = next((token.value for token in tokens if token.kind == "C"), None)
    if named is None:
        return tokens
    if locale.language or locale.region:
        is_local = not named.codes.isdisjoint(currencies.local_currencies(locale))
        return [
            _drop_unclear_power(token) if token.kind == "M" and not is_local else token for token in tokens
        ]
    if re.search("N[MQW]", kinds) and (home := currencies.home_of(named.usual).conventions):
        return tokenize(text, locale_for(str(home)), known)  # R$ 1,5 mi is in Portuguese
    return tokens


def _is_proper_name(mark: Token, following: Token, locale: Locale) -> bool:
    """Whether a currency's name is a street's or a firm's, as in `12 Sterling Road`."""
    is_name = mark.spaced and mark.text.isalpha() and mark.text[0].isupper() and len(mark.text) > 2
    is_name = is_name and not currencies.is_currency(mark.text)
    if not is_name or not following.text[0].isupper() or mark.text.lower().startswith("euro"):
        return False
    has_capital_nouns = locale.language in ("de", "lb")  # 15 Franken Eintritt
    return not has_capital_nouns or mark.value.codes.isdisjoint(currencies.local_currencies(locale))


def _join_compounds(tokens: list[Token]) -> list[Token]:
    """元 also opens many words of two ideographs, such as 元宝."""
    for match in reversed(list(re.finditer("CW", kinds_of(tokens)))):
        mark, rest = tokens[match.start() : match.end()]
        if mark.text == "元" and not rest.spaced and len(rest.text) == 1 and is_unspaced(rest.text):
            tokens[match.start() : match.end()] = [mark._replace(kind="W", text=mark.text + rest.text)]
    return tokens


def _as_local_currency(token: Token, symbols: Lexicon, locale: Locale) -> Token:
    """The K of `5,000 K` is the kyat in Myanmar."""
    symbol = symbols.get(token.text) if token.kind == "M" and token.spaced else None
    if symbol and not symbol.value.codes.isdisjoint(currencies.local_currencies(locale)):
        return token._replace(kind="C", value=symbol.value)
    return token


def _drop_unclear_power(magnitude: Token) -> Token:
    """B is a thousand in Turkish, but `$5B` on a Turkish page may well be English."""
    english = cldr.common_magnitudes()
    meaning = english.get(magnitude.text) or english.get(magnitude.text.lower())
    return magnitude._replace(value=None) if meaning and meaning.value != magnitude.value else magnitude


def _is_cents(tokens: list[Token], at: int) -> bool:
    before, after = tokens[at - 1], tokens[at + 1 : at + 2]
    if not re.fullmatch(r"\d\d", tokens[at].text):
        return False
    if before.kind == ".":
        return before.text in ".,"
    return all(token.kind != "C" or is_hundredths(token) for token in after)
