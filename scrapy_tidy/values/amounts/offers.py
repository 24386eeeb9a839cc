"""The grammar of a price: finds the amounts in a text, and chooses the one to pay.

Each token is one character, its *kind*, so each rule is a regular expression. `Was $9 now $5` is `OPNAPN`.

    N  a numeral                    C  a currency               F  "from"
    M  a magnitude (million)        P  a currency before N      X  "up to", before the amount
    H  a numeral that is cents      Z  "free"                   x  "or less", after it
    J  digits or words that         O  an old price ("was")     ~  "to"
       can't be read (10², half)    A  the price now            &  "and", "or"
    K  a thing that is counted      S  a saving or a fee        a  "to", or a weak "per" ("a year")
    Q  a unit of measure            s  the same, only after N   /  "per"
    T  a period (month)             L  a label or a tax note    p  "per", or "now" ("por")
    U  a period with "per" in it    W  an unknown word          f  "for"
    y  "or more", after the amount  w  "with", after "free"     z  "below zero"
    -  a dash that may be a sign    _  any other dash           *  "times"
    ( ) + %  themselves             .  other punctuation

`words` lists the phrases of each kind.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.amounts.currencies import could_be_inflected_name
from scrapy_tidy.values.amounts.numerals import NUMBER, RefusedError, could_be_code, has_cents
from scrapy_tidy.values.amounts.price_tokens import is_hundredths
from scrapy_tidy.values.amounts.tokens import Token, is_unspaced, kinds_of

_MONEY = rf"""(?:
    -? [CP]{{1,2}} \.? -? {NUMBER} (?:\.?H)? (?: C{{1,2}} (?!\.?N) | \(C\) )?  # -$5, US$ 5.00 (USD)
  | -? {NUMBER} (?:\.?H)? (?: FC (?!\.?N) | C{{1,2}} (?:HC?)? )?               # 19€99, 2 millions d'euros
)"""
_UNIT = r"(?: [/p] N? [QTKWU] | fN [QT] | a [QT] | U (?!W) )"
_OFFER = re.compile(
    rf"""
    -?N[%QKT] | %N (?!%)  # no amount of money
  | (?P<low> {_MONEY} )
    (?: (?P<low_unit> L* {_UNIT} )? (?P<link> [-_~aX&] ) (?P<high> {_MONEY} ) (?![%QK*]) )?
    """,
    re.VERBOSE,
)
_UNIT_AFTER = re.compile(rf"(?: [^NCP]*? [L(.] | [LWwy+]*? ) ( {_UNIT} (?: [/p][QTKW] | aT )* )", re.VERBOSE)
_UNIT_BEFORE = re.compile(r"(U|/T|^NT)[.LFX~]*$")
# What may be left around amounts with no currency (each written as a space): one unknown word, beside them.
_BARE = lazy_regex(r"(?!.*(?:[CPJK*Q]|[ N]T))[^W]*(?:W[-.]? | \.?W(?:\.W)*)?[^W]*")
# "Free", at the start or after "now", with at most a remark or a condition after it. Not "Free returns".
_FREE_STATED = re.compile(r"(?:^[.(Lf]*|A[.L]*)Z(?:$|[.()/_wfOX~])")


class Role(Enum):
    """What an amount is to the buyer. The first that a text has is its price."""

    CURRENT = auto()
    PLAIN = auto()
    BRACKETED = auto()  # a conversion, or the price of a kilo
    OLD = auto()
    ASIDE = auto()  # a saving, a fee or an instalment


_CUES = {"A": Role.CURRENT, "O": Role.OLD, "S": Role.ASIDE, "s": Role.ASIDE}


class Money(NamedTuple):
    """The tokens of one amount."""

    number: list[Token]  # none for "free"
    marks: list[Token]  # of its currency
    negative: bool
    cents: Token | None

    @property
    def is_hundredths(self) -> bool:
        return len(self.marks) == 1 and is_hundredths(self.marks[0])


_FREE = Money([], [], False, None)


class Offer(NamedTuple):
    """An amount or a range, with its unit."""

    low: Money | None
    high: Money | None
    unit: str | None  # a template
    role: Role
    span: range  # of its tokens, with the unit
    asides: frozenset[str | None] = frozenset()  # what it is instead of the price: a "fee", a "saving"

    @property
    def marks(self) -> list[Token]:
        return [mark for money in (self.low, self.high) if money for mark in money.marks]


def choose_offers(tokens: list[Token], whole: bool, subject: str | None) -> list[Offer]:
    """The offers that could be the price, or the field's `subject`. They must turn out to be equal."""
    kinds = kinds_of(tokens)
    is_bracketed = re.fullmatch(r"\([CP]?NC?\)", kinds)  # a debit in accounts, but not in a shop
    if is_bracketed or any(map(could_be_code, tokens)):
        raise RefusedError
    is_free = _says_free(tokens, subject)
    kinds = kinds.replace("w", "W")
    offers = _offers(tokens, kinds)
    taken = {at for offer in offers for at in offer.span}
    rest = "".join(" " if at in taken else kind for at, kind in enumerate(kinds))
    priced = [offer for offer in offers if offer.marks]
    if is_free and not (whole and re.search("[WN]", rest)):
        if all(offer.role is Role.OLD for offer in priced) and not any(map(has_cents, _unpriced(offers))):
            return [Offer(_FREE, None, None, Role.CURRENT, range(0))]
        if not any(offer.low is _FREE for offer in offers):  # Free for members, $10 for guests
            raise RefusedError
    if priced:
        rivals = [offer for offer in offers if offer.marks or _is_rival(offer, tokens, kinds)]
        rest = _without_label(rest, tokens)
    else:
        rivals = offers if _BARE.fullmatch(rest) and not _has_proper_name(tokens, kinds) else []
    if not rivals or (whole and (len(rivals) < len(offers) or re.search("[WJKQTZ*]", rest))):
        raise RefusedError
    if subject and (wanted := [offer for offer in rivals if offer.asides == {subject}]):
        return wanted
    roles = {offer.role for offer in rivals}
    best = min(roles, key=lambda role: role.value)
    if best in (Role.OLD, Role.ASIDE) and Role.ASIDE in roles:  # Was $100, save $20
        raise RefusedError
    chosen = [offer for offer in rivals if offer.role is best]
    for offer in chosen:
        is_broken = _is_broken(tokens, offer.span.start - 2) or _is_broken(tokens, offer.span.stop - 1)
        if is_broken or _is_deal(offer, priced, tokens, kinds):
            raise RefusedError
    return chosen


def _says_free(tokens: list[Token], subject: str | None) -> bool:
    kinds = kinds_of(tokens)
    if subject == "fee":
        is_free = any(token.value == "no fee" for token in tokens) or re.search("^ZW?S|S[.L]*Z", kinds)
        if is_free:
            return True
    return _FREE_STATED.search(kinds) is not None


def _unpriced(offers: list[Offer]) -> list[Token]:
    """The numerals that have no currency."""
    return [token for offer in offers if offer.low and not offer.marks for token in offer.low.number]


def _without_label(rest: str, tokens: list[Token]) -> str:
    """A few unknown words are only a label if a dash or a colon parts them from the amount."""
    label = re.match(r"[WAL]{1,4}([_.])(?=[FL]* )", rest)
    return rest[label.end() :] if label and (label[1] == "_" or tokens[label.start(1)].text == ":") else rest


def _has_proper_name(tokens: list[Token], kinds: str) -> bool:
    """An unknown word after an amount may be its currency, but not `1420 Broadway`."""
    word = tokens[1].text if kinds.startswith("NW") else ""
    return len(word) > 3 and word.istitle() and not could_be_inflected_name(word)


def _is_deal(offer: Offer, priced: list[Offer], tokens: list[Token], kinds: str) -> bool:
    """Whether the amount buys several (`2 for $15`), or is a reward (`Spend $50 get $10`)."""
    start = offer.span.start
    count = re.search(r"(?<![CPN-])N[fp/]L*$", kinds[:start])
    if count and tokens[count.start()].text.isdigit():
        return not any(count.start() in other.span for other in priced)
    return offer.role is Role.PLAIN and "W" in kinds and any(None in other.asides for other in priced)


def _offers(tokens: list[Token], kinds: str) -> list[Offer]:
    offers: list[Offer] = []
    since = 0
    while match := _next_offer(kinds, since):
        low, high = _ends(tokens, match, kinds[since : match.start()])
        unit, end = _unit(tokens, match, since)
        following = _next_offer(kinds, end)
        until = following.start() if following else None
        lead, trail = kinds[since : match.start()], kinds[end:until]
        offer = Offer(
            low, high, unit, _role(lead, trail, not offers, not following), range(match.start(), end)
        )
        if offer.role is Role.ASIDE and "*" not in lead:
            cues = [token.value for token in tokens[since:until] if token.kind in "Ss"]
            offer = offer._replace(asides=frozenset(cues))
        if offer.role is Role.PLAIN and offers and _explains_first(offer, offers[0], kinds):
            offer = offer._replace(role=Role.BRACKETED)
        if offers and offers[-1].role is Role.ASIDE and _continues(offer, offers[-1], lead):
            offer = offer._replace(role=Role.ASIDE, asides=offers[-1].asides)
        offers.append(offer)
        since = end
    return offers


def _continues(offer: Offer, previous: Offer, lead: str) -> bool:
    """Whether one cue covers both amounts: `Tel. 555 1234`, `Fee: $4 hourly, $9 daily`."""
    if not offer.marks:
        return not lead
    return bool(offer.unit and previous.unit) and not lead.strip("./&")


def _next_offer(kinds: str, since: int) -> re.Match[str] | None:
    return next((match for match in _OFFER.finditer(kinds, since) if match["low"]), None)


def _ends(tokens: list[Token], match: re.Match[str], lead: str) -> tuple[Money | None, Money | None]:
    trail = match.string[match.end() :]
    after = tokens[match.end() : match.end() + 1]
    # $1½; a code such as 1-800-555; 5.00-, which is a debit in accounts.
    is_glued = any(not token.spaced for token in after)
    is_debit = trail in ("-", "_") and has_cents(tokens[match.end() - 1])
    if is_glued and match.string.startswith("NCN", match.end() - 2) and len(after[0].text) == 1:  # 9块9
        raise RefusedError
    if re.match("[JM]", trail) or (is_glued and (is_debit or re.match("-N(?!%)", trail))):
        raise RefusedError
    low = _money(tokens, *match.span("low"))
    if match["high"]:
        high = _money(tokens, *match.span("high"))
        if not _is_range(match, lead, low, high, tokens[match.start("link")]):
            raise RefusedError
        return low, high
    if re.search("Z[-_~]$", lead):  # Free - $25
        return _FREE, low
    if cue := re.search(r"[X~][.L]*$", lead):
        word = tokens[match.start() - len(cue[0])].text
        is_east_asian = any(is_unspaced(mark.text[0]) or mark.text in "¥₩" for mark in low.marks)
        return (low, None) if word == "~" and not is_east_asian else (None, low)  # ~$5 is "about"
    return (None, low) if re.match("L*x", trail) else (low, None)


def _is_broken(tokens: list[Token], at: int) -> bool:
    """Whether the numeral at `at` runs on into another through a stray character: `1;200`, `1O0`."""
    part = tokens[at : at + 3] if at >= 0 else []
    if not re.fullmatch("N[.W]N", kinds_of(part)) or part[1].spaced or part[2].spaced:
        return False
    return len(part[1].text) == 1 and not is_unspaced(part[1].text)


def _is_range(match: re.Match[str], lead: str, low: Money, high: Money, link: Token) -> bool:
    if link.kind == "&":
        return "F" in lead  # between $5 and $9
    if not low.marks:  # not "2 - $5", nor "Size 10 - 49 €"
        return not re.match("-?[CP]", match["high"]) and not (link.kind == "_" and re.search("[WQ]L*$", lead))
    return (
        bool(high.marks) or link.kind != "_" or not match.string.startswith("W", match.end())
    )  # $9 - 12 colours


def _money(tokens: list[Token], start: int, end: int) -> Money:
    part = tokens[start:end]
    is_hyphen = start > 0 and not part[0].spaced and tokens[start - 1].text[-1].isalpha()  # Kettle-$5
    return Money(
        number=[token for token in part if token.kind in "NM"],
        marks=[token for token in part if token.kind in "CP"],
        negative="-" in kinds_of(part[is_hyphen:]),
        cents=next((token for token in part if token.kind == "H"), None),
    )


def _unit(tokens: list[Token], match: re.Match[str], since: int) -> tuple[str | None, int]:
    """The offer's unit, and where the offer ends."""
    spans, end = [match.span("low_unit")] if match["low_unit"] else [], match.end()
    before = _UNIT_BEFORE.search(match.string, since, match.start())
    if after := _UNIT_AFTER.match(match.string, end):
        spans.append(after.span(1))
        end = after.end()
    elif before and not re.fullmatch(r"\d{4}", tokens[before.start()].text):  # 2024年 is no length of time
        spans.append(before.span(1))
    units = {_name_unit(tokens[start:stop]) for start, stop in spans}
    if len(units) > 1:
        raise RefusedError
    return units.pop() if units else None, end


def _name_unit(tokens: list[Token]) -> str:
    """A period by its English name, and anything else as written."""
    names = [
        "/" if token.kind in "/paf" else token.value if token.kind in "TU" else token.template
        for token in tokens
        if token.kind != "L"
    ]
    return " ".join(names).replace(" / ", "/").removeprefix("/ ")


def _role(lead: str, trail: str, is_first: bool, is_last: bool) -> Role:
    """`lead` and `trail` are the kinds between an offer and its neighbours."""
    # A cue that has its own percentage, or whose brackets have closed, says nothing of this amount.
    trail = re.sub("^S[.FX]*-?N%", "", trail)
    told = re.sub(r"%F?[Ss]|[Ss][.FX]*-?N%|\([^()]*\)", "", lead)
    if re.match("F?s", trail) or (
        re.match("F?S", trail) and (is_last or not re.fullmatch("S[.LFX]*", trail))
    ):
        return Role.ASIDE  # $5 off, $5 shipping
    if re.search(r"\*[FL]*$", lead) or (not is_first and re.search(r"(\+|^\*.*)$", lead)):
        return Role.ASIDE  # 12x de R$ 10, + $5
    if not is_first and re.fullmatch("[^W]*p[L.]*", lead):
        return Role.CURRENT  # de R$ 100 por R$ 80
    if cues := re.findall("[AOSs]", told):
        return _CUES[cues[-1]]
    return Role.OLD if is_last and re.fullmatch(r"O[.)]*", trail) else Role.PLAIN


def _explains_first(offer: Offer, first: Offer, kinds: str) -> bool:
    """Whether an amount in brackets explains the first. That of `$100 ($80)` may as well replace it."""
    start, end = offer.span.start, offer.span.stop
    if kinds.count("(", 0, start) <= kinds.count(")", 0, start):
        return False
    is_alone = kinds[start - 1] + kinds[end : end + 1] == "()" and not offer.unit
    return not is_alone or {mark.value for mark in offer.marks} != {mark.value for mark in first.marks}


def _is_rival(offer: Offer, tokens: list[Token], kinds: str) -> bool:
    """Whether a number with no currency could be the price: `$100 80`, `30/35 €`, `19 €99`, `19 99 €`."""
    start, end = offer.span.start, offer.span.stop
    touches_money = kinds[:start].endswith(tuple("NMCH")) or kinds.startswith("/N", end)
    if kinds.startswith("PN", end) and len(tokens[end + 1].text) == 2:
        return True
    if kinds.startswith("N", end) and len(tokens[end].text) == 2:
        return True
    return touches_money or offer.role is Role.CURRENT or any(map(has_cents, tokens[start:end]))
