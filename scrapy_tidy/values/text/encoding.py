"""Repair of mojibake: UTF-8 that was read in a single-byte code page.

ftfy does the repair. Most of this module decides, cheaply, that it need not be asked.
"""

import re
from contextlib import suppress
from functools import cache

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.text.escapes import decode_escapes

_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1257", "iso8859-2", "mac-roman", "cp437")
_QUOTES = "«»‘’“”"

# Garbled text nearly always holds one of these, beside another non-ASCII character; sound text seldom does.
_TELLS = (
    r"\x80-\x9f¡-ª¬-º¼-¿×÷ˆ-˝΄΅‚†-•‰‹›€№™∂-≥⌐─-◊\ufffd"  # symbols
    "ÂÃÄÅÎÏÐÑØÙĂĹ"  # how the first byte of a Latin, Greek, Cyrillic or Arabic letter looks
    "ƒŒœŸЂЃЅЉЊЋЏѓѕ"  # how other bytes look, in letters that are rare
)
_IN_COMPANY = r"(?: (?=[^\x00-\x7f]) | (?<=[^\x00-\x7f].) (?<!\d\xa0.) )"  # 5 € is alone, whatever its space
_CONTROLS = r"\x00-\x08\x0e-\x1a\x1c-\x1f\x7f"
_ESCAPE = r"\x1b(?:\[[0-?]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\))?"  # with a terminal's colour code or link

# Text in which this finds nothing is never changed.
find_suspect = re.compile(
    rf"[{_TELLS}»{_CONTROLS}\x1b\ud800-\udfff] (?: (?<=[\x00-\x9fÂÃ\ud800-\udfff]) | {_IN_COMPANY} )",
    re.VERBOSE,
).search
_CONTROL = lazy_regex(f"[{_CONTROLS}]+|{_ESCAPE}")
_C1_CONTROL = lazy_regex(r"[\x80-\x9f]")
_VIETNAMESE = r"á[º»][^\x00-\x7f]"
_SURROGATE = lazy_regex(r"[\ud800-\udfff]")
_CONSONANT = "[B-DF-HJ-NP-TV-ZÇ]"
_TELL = lazy_regex(
    rf"""[{_TELLS}] {_IN_COMPANY}
    (?! (?: (?<=[A-ZÇ][ÃÄÅ]) [”»’…\xa0] | (?<=[A-Z]Ð) [“”™\xa0] ) (?![^\W\d]) )  # capitals: “IRMÃ”
    (?! (?: (?<={_CONSONANT}Ã) [™®] | (?<={_CONSONANT}Ã[™®]) ) (?![^\W\d]) )  # IRMÃ™, but OÃ™ is OÙ
    (?! (?: (?<=(?<![^\W\d])Å) [²³] | (?<=(?<![^\W\d])Å[²³]) ) (?!\w) )  # square ångströms
    [{_TELLS}]*""",
    re.VERBOSE,
)

# Byte A0 reads as a no-break space, which other programs then turn into a space, or trim.
_LOST_A0 = lazy_regex(
    r"""(?P<kept>
        \b (?: [B-DGHK-NRSTVXb-dghk-nrstvx] | [CKNPTcknpt]h | [Gg]i | [Nn]gh? | [Qq]u
            | [Tt]r | Ä[‘\x90] ) o? Ã
            (?= [ ] (?: n[gh]? | [imouy] ) \b )  # inside a Vietnamese syllable: HÃ ng
        | \b [A-Z] Ã (?= [ \xa0][ ] )
        | [a-z] Ã \Z
        | [a-z\d.,:;!?] Â (?= [ ] | \Z )
    ) [ \xa0]?""",
    re.VERBOSE,
)
# Where else it can be missing: Vietnamese Ơ, Cyrillic Р, Hebrew נ, and characters of three bytes.
_MAYBE_LOST_A0 = lazy_regex(
    rb"""(?: (?<=[A-Z\x80-\xbf]\xc6) | (?<=[\x80-\xbf][\xd0\xd7]) | (?<=[\xe0-\xef][\x80-\xbf]) ) (?:[ ]|\Z)
    | (?<=\xd7) [ ] (?=\xd7) | (?<=[\xe0-\xef]) (?<![A-Za-z].) [ ] (?=[\x80-\xbf])""",
    re.VERBOSE,
)
_WORD_ENDS_IN_A0 = lazy_regex(r"(?<![^\W\d_a-z])[ÃÂ] ")
_OTHER_LETTER = re.compile(r"[^\W\x00-\x7fÃÂ]")
_SURE_SIGN = lazy_regex(
    rf"[a-z][ÂÃÄÅĂĹ][^\x00-\x7f]|\b(?:Ã[^\x00-\x7f\xa0’]|[ÄÅ][^\x00-\x7f\xa0’–—…])[a-z]|{_VIETNAMESE}"
)
_WORD = re.compile("[^ \t\n]+")

# ftfy may need a pass for each character, so it gets short pieces, and no run that UTF-8 could not hold.
_RUN = lazy_regex(r"(([^\x00-\x7f])\2{7,}+)")
_PIECE = lazy_regex(r".{1,1000}\Z|.{500,1000}[\x00-\x1f!-~]|.{1,1000}(?=[ÃÐÑØÙà-ð])|.{1,1000}", re.DOTALL)


def repair_encoding(text: str) -> str:
    """Undo escapes and mojibake, replace lone surrogates, and drop control characters but white space."""
    if "\\" in text:
        text = decode_escapes(text)
    if not find_suspect(text):
        return text
    text = _CONTROL.sub("", text)
    if _SURROGATE.search(text):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if not _looks_garbled(text):
        return text
    parts = _RUN.split(text)
    del parts[2::3]
    parts[::2] = [_PIECE.sub(lambda piece: _repair(piece[0]), part) for part in parts[::2]]
    return _C1_CONTROL.sub("", "".join(parts))


def _looks_garbled(text: str) -> bool:
    if _C1_CONTROL.search(text) or re.search(_VIETNAMESE, text):
        return True
    for tell in _TELL.finditer(text):
        if _utf8_sequence().search(text, max(tell.start() - 2, 0), tell.end() + 2):
            return True
    if "Ã" not in text and "Â" not in text:
        return False
    # Beside other accented letters that are sound, a lone Â is a letter too.
    return bool(_LOST_A0.search(text) or (_WORD_ENDS_IN_A0.search(text) and not _OTHER_LETTER.search(text)))


@cache
def _utf8_sequence() -> re.Pattern[str]:
    """The first bytes of a UTF-8 character, as any one code page shows them."""

    def shown(first: int, last: int, page: str, without: str = "") -> str:
        characters = bytes(range(first, last + 1)).decode(page, "replace")
        return "[" + "".join(character for character in characters if character not in without) + "]"

    sequences = []
    for page in _CODE_PAGES:
        following = shown(0x80, 0xBF, page)
        sequences.append(shown(0xC2, 0xDF, page, _QUOTES) + following)
        sequences.append(shown(0xE0, 0xF0, page) + following * 2)
    return re.compile("|".join(sequences))


def _repair(text: str) -> str:
    if not _looks_garbled(text):
        return text
    import ftfy  # also registers the sloppy codecs, which map every byte

    text, certain = _LOST_A0.subn("\\g<kept>\xa0", text)
    with suppress(UnicodeError):  # a doubtful A0 is believed only if all the text then decodes
        data, doubtful = _MAYBE_LOST_A0.subn(b"\xa0", text.encode("sloppy-windows-1252"))
        if certain or doubtful:
            text = _decode(ftfy.fixes.restore_byte_a0(data))
    text = ftfy.fix_encoding(text)
    # ftfy passes over some short texts. These signs are as good as proof, if all the text decodes.
    for page in (1252, 1251, 1250):
        with suppress(UnicodeError):
            decoded = _decode(text.encode(f"sloppy-windows-{page}"))
            if len(text) - len(decoded) >= 4 or _SURE_SIGN.search(text):
                return decoded
    # Garbled words among sound ones, as when a template puts its own dash between two fields.
    return _WORD.sub(_repair_word, text) if _SURE_SIGN.search(text) else text


def _repair_word(word: re.Match[str]) -> str:
    with suppress(UnicodeError):
        if _SURE_SIGN.search(word[0]):
            return _decode(word[0].encode("sloppy-windows-1252"))
    return word[0]


def _decode(data: bytes) -> str:
    return data.decode().replace("\x1a", "\ufffd")  # the sloppy codecs write U+FFFD as byte 1A
