"""Phone numbers as people write them, to E.164."""

import re
from typing import NamedTuple
from urllib.parse import unquote

lazy import phonenumbers

from scrapy_tidy.values.dialling import international, is_loose, national
from scrapy_tidy.values.digits import MAX_TYPED_LENGTH, fold_digits
from scrapy_tidy.values.locales import Locale
from scrapy_tidy.values.text.unicode import normalize_unicode
from scrapy_tidy.values.text.whitespace import collapse_whitespace

_SIGNS = str.maketrans("＋（）．／：‐‑‒–—−－ー", "+()./:--------")
_EXTENSION = (
    r"ext?|extn|extensi[oó]n|xt?|\#|poste|ramal|anexo|int(?:erno)?|durchwahl|dw|nebenstelle|app|toestel|tst"
    r"|wewn?|dahili|доб|доп|вн|内線|转|轉|内线|分机|分機|내선|ต่อ"
)
_PHONE = re.compile(
    rf"""(?P<before> [^\d+]*? )
    (?P<number> (?: \(?\+ [ (]* | \( [ ]? )? \d (?: [ ()./·-]{{0,4}} \d )*+ )
    (?: [ ,;]*+ \(? (?:{_EXTENSION}) (?![^\W\d]) [.:= ]*+ (?P<extension> \d{{1,7}}+ )? \)? )?
    (?P<after> \D* | [ ]? \( [^()]* \) )""",
    re.IGNORECASE | re.VERBOSE,
)
_CUE = re.compile(
    r"\b(?:t[eé]l|(?:cell)?phon|fon|call|mob|m[oó]vil|cel|handy|portable|whats|conta[ck]?t|kontakt|fax"
    r"|hotline|toll|free|office|home|work|main|direct|ruf|appel|ll[aá]m|lig[ua]|chiam|puh|tlf|tfn|gsm"
    r"|grat|s?đt|điện thoại|тел|моб|τηλ|هاتف|טל|โทร|ph\b|[tmp](?=[.:]| $))|電話|电话|手机|携帯|代表|전화",
    re.IGNORECASE,
)
_CUT_SHORT = re.compile(r"[^\W_]|[ .-]*(?:[xX]{2}|[*•…_]|\.\.)")  # 0171 234 XXXX, behind a "show" button
_ORNAMENT = re.compile(r"[\s:.,;|()\[\]\"'☎☏✆📞📱\ufe0f]*")
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_OTHER_NUMBER = re.compile(
    rf"""(?: (?:19|20)\d\d ([-./]) {_DAY} \1 {_DAY} | {_DAY} ([-./]) {_DAY} \2 (?:19|20)?\d\d ) (?:[ ].*)?"""
    r"""
    | \d+ \. \d\d? | [1-9]\d? (?:\.\d{3})+ | \d{1,3} (?:\.\d{1,3}){2} \.\d  # amounts, an IP address
    | (?:19|20)\d\d [ ]?-[ ]? (?:19|20)\d\d | \d{3}-\d\d-\d{4}  # years, a social security number""",
    re.VERBOSE,
)
# A slash after a whole number starts another: 2345 6789 / 90. After an area code it is only a separator.
_ALTERNATIVE = re.compile(r"(?:\(?(?:\+|00)(?:\D*+\d){2})?+(?:\D*+\d){7}.*/")
_NORTH_AMERICAN = re.compile(r"(?:1[ .-]?)?(?:\([2-9]\d\d\)[ -]?\d{3}[ .-]?|[2-9]\d\d[ .-]\d{3}[ .-])\d{4}")
_VANITY = re.compile(r"(?:\+?1[ .-])?\(?8(\d)\1\)?[ .-](?=.*[A-Z])(?:[A-Z\d][.-]?){7}")
_is_placeholder = re.compile(r"\+(?:[17]|\d\d)(\d)\1{6,}|\+\d{1,3}0{7,}|\+[17]000\d{7}").fullmatch
# Where one number may end and the next start: at a mark, a word, a "+", or between two long runs of digits.
_CUT = re.compile(
    rf"""(?! [ ,;(]*+ (?:{_EXTENSION}) [.:= ]*+ \d )
    (?: [,;|/\n·•、，；] | [ ] (?:-|–|or|and|oder|und|ou|et|o|y|e|или|и|veya|lub|atau|hoặc) [ ]
      | (?<=[\d)]) [ ] (?= \(?\+ | \(\d{{2,5}}\)[ ]?\d | [^\W\d][^\d()]*+[(\d] )
      | (?<=\d{{9}}) [ ] (?=\d{{9}}) | (?<=\d{{3}}-\d{{4}}) [ ] (?=\d{{2,4}}-\d{{3}}) )""",
    re.IGNORECASE | re.VERBOSE,
)
_COUNTRY_CODE = re.compile(r"(?:\+|\b00)\d{1,3}[ .-]*(?:\(0\))?")
_SHORTEST_NUMBER = 7
_SEPARATORS = b" ()./+-"


class Phone(NamedTuple):
    number: str
    extension: str | None
    guess: str | None


def read_phone(text: str, locale: Locale, *, whole: bool = False) -> Phone | None:
    """The one number in the text. With `whole`, nothing but a phone's label may stand beside it."""
    if len(text) > MAX_TYPED_LENGTH:
        return None
    match = _PHONE.fullmatch(_to_plain_text(text))
    if not match:
        return None
    before, written, extension, after = match.groups()
    if (before or after) and not _may_surround(before, after, "+" in written and not whole, whole):
        return None
    if "/" in written and _ALTERNATIVE.match(written):
        return None
    digits = written.encode("ascii", "ignore").translate(None, _SEPARATORS).decode()
    number = _read_certain(written, digits, locale.likely_region)
    is_guess = not number or (locale.overruled and "+" not in written)
    number = number or _guess(written, digits)
    if not number or ((number[-1] == number[-2] or number[2] == "0") and _is_placeholder(number)):
        return None
    return tuple.__new__(Phone, (number, extension, "region" if is_guess else None))  # twice as quick


def split_phones(text: str) -> list[str]:
    """Cut a list of numbers into the text of each. Too few digits stay with a neighbour: `030 / 1234567`."""
    if len(text) > MAX_TYPED_LENGTH:
        return [text]
    spans: list[tuple[int, int]] = []
    start = 0
    for end, following in (*(cut.span() for cut in _CUT.finditer(text)), (len(text), len(text))):
        if sum(map(str.isdigit, _COUNTRY_CODE.sub("", text[start:end]))) >= _SHORTEST_NUMBER:
            spans.append((start, end))
            start = following
    if len(spans) < 2:
        return [text]
    if any(map(str.isdigit, text[start:])):
        spans[-1] = spans[-1][0], len(text)
    return [text[start:end].strip(" ,;|/\n") for start, end in spans]


def format_phone(e164: str) -> str:
    """The international form, with its spaces. Anything but a number comes back as it is."""
    try:
        return phonenumbers.format_number(
            phonenumbers.parse(e164), phonenumbers.PhoneNumberFormat.INTERNATIONAL
        )
    except phonenumbers.NumberParseException:
        return e164


def _to_plain_text(text: str) -> str:
    if "%" in text:
        text = unquote(text)
    if not text.isascii():
        text = fold_digits(collapse_whitespace(normalize_unicode(text))).translate(_SIGNS)
    text = text.strip()
    if _VANITY.fullmatch(text):
        return phonenumbers.convert_alpha_characters_in_number(text)
    return text


def _may_surround(before: str, after: str, any_words: bool, whole: bool) -> bool:
    """Words must say that this is a phone, unless a plus sign does: "Order 2025550143" is none."""
    if _CUT_SHORT.match(after) or sum(map(str.isdigit, after)) > 6:
        return False
    if any_words:
        return True
    if whole and len(f"{before} {after}".split()) > 4:
        return False
    is_remark = not whole and after.lstrip().startswith("(")
    return bool(
        (_ORNAMENT.fullmatch(before) or _CUE.search(before))
        and (
            _ORNAMENT.fullmatch(after)
            or _CUE.search(after)
            or is_remark
            or (not whole and _CUE.search(before))
        )
    )


def _read_certain(written: str, digits: str, region: str | None) -> str | None:
    if "+" in written:
        number = international(digits)
        if number is None and "(0)" in written:  # written out of habit, where the country has no such prefix
            return international(re.sub(r"\(0\)|\D", "", written))
        return number
    if _OTHER_NUMBER.fullmatch(written):
        return None
    number = national(digits, region) if region else None
    if number and region and is_loose(number, digits, region):
        return None
    return number or (international(digits[2:]) if digits.startswith("00") else None)


def _guess(written: str, digits: str) -> str | None:
    if _NORTH_AMERICAN.fullmatch(written):
        return f"+1{digits[-10:]}"
    if len(digits) >= 12 and not _OTHER_NUMBER.fullmatch(written):
        return international(digits, valid=True)
    return None
