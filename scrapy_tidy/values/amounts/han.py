"""Writes an amount of money in Chinese or Japanese numerals (三百元, 二万五千円) in digits."""

import unicodedata

from scrapy_tidy.patterns import lazy_regex

DIGITS = "〇零一二三四五六七八九两兩壹贰叁肆伍陆柒捌玖十拾"
_POWERS = "百佰千仟万萬亿億"
# Only before a currency: elsewhere these characters are as often part of a word.
_AMOUNT = lazy_regex(
    rf"(?<![\d点點.{DIGITS}{_POWERS}])(?<!\d\s)[{DIGITS}百千][{DIGITS}{_POWERS}]*+(?=[元円圆圓块塊])"
)
_LONGEST = 24


def to_digits(text: str) -> str:
    return text if text.isascii() else _AMOUNT.sub(lambda amount: _write(amount[0]) or amount[0], text)


def _write(numeral: str) -> str | None:
    values = [2 if character in "两兩" else int(unicodedata.numeric(character)) for character in numeral]
    is_shorthand = len(values) > 1 and values[-1] < 10 < values[-2]  # 三百五 is 350 in China and 305 in Japan
    if is_shorthand or len(values) > _LONGEST:
        return None
    total = section = digit = 0
    for value in values:
        if value < 10:
            if digit:  # 三四百 is "three or four hundred"
                return None
            digit = value
        elif value < 10_000:
            section, digit = section + (digit or 1) * value, 0
        else:
            larger, smaller = total - total % value, total % value
            total, section, digit = larger + (smaller + section + digit) * value, 0, 0
    return str(total + section + digit)
