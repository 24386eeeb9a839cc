"""Finds the date among a text's words, and decides whether the others may be skipped."""

import re

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.dates.grammar import Ends, readings, stands_alone
from scrapy_tidy.values.dates.ranges import parse_range
from scrapy_tidy.values.dates.symbols import Choices

_ENDS_IN_TIME = lazy_regex("(?::t|[CHAN])[.,>]*$")
_NEVER_A_WORD = lazy_regex("UTC|GMT|CES?T|A?.[SD]T")  # unlike WEST, CAT and Pacific
_ZONE_ENDS_TIME = lazy_regex("[ntyCHAN][.,_|~]*Z(?![?B])")
_NUMBER_BY_UNKNOWN = lazy_regex(r"\?\.?[nt]|[nt]\?")
_DATE_LIKE = lazy_regex("[MRLWVyc<>YOKDHISC]|[nt].*[nt_]")  # spares the grammar most junk
_ANCHORS = lazy_regex("[ntyxMRL]")
_DANGLING_FILLER = lazy_regex("(?<=[nt])_(?![ntWV_?])")  # German "am" is "on" only before a day or a place
_ASIDE = lazy_regex(r"\|[ntx][ntx,.]*(?:[HIe]?\?)+$|^[ntx][ntx,.]*(?:[HIe]?\?)+\|")  # "· 5 min read"
# After a date, with a time or a count in it: ", Doors at 6 PM", "+ 3 more".
_REMARK = lazy_regex(r"(?:[,|~]\?[?_,.:]*[nt](?:[:.]t)?[ACHZe]*|\+[nt]\?)[?_,.]*$")


def find_date(words: list[Choices], whole: bool, skip: bool) -> Ends | None:
    """Only with `skip` may any word be unknown."""
    symbols = "".join([_role(choices) if len(choices) > 1 else choices[0][0].symbol for choices in words])
    if not skip and "?" in symbols:
        return None
    remark = _REMARK.search(symbols) if "?" in symbols else None
    ends = None
    if not (remark and remark[0][0] == "+"):  # which is no offset from UTC
        ends = _find(words, symbols, whole) or _find_length_of_time(words, symbols, whole)
    if not ends and remark:
        ends = _find(words[: remark.start()], symbols[: remark.start()], whole)
        ends = ends if ends and ends[0].day is not None else None
    return (ends[0]._replace(lossy=True), ends[1]) if ends and "?" in symbols else ends


def _find_length_of_time(words: list[Choices], symbols: str, whole: bool) -> Ends | None:
    """Try again, with a label as the word that says which way a length of time goes: "3 days left"."""
    for label in re.finditer("B", symbols):
        at = label.start()
        if ways := tuple(meaning for meaning in words[at] if meaning[0].symbol in "<>"):
            changed = symbols[:at] + ways[0][0].symbol + symbols[at + 1 :]
            if ends := _find([*words[:at], ways, *words[at + 1 :]], changed, whole):
                return ends
    return None


def _find(words: list[Choices], symbols: str, whole: bool) -> Ends | None:
    span = _date_span(symbols)
    if not span or not _DATE_LIKE.search(symbols, *span):
        return None
    start, end = span
    inside = words[start:end]
    for match in _DANGLING_FILLER.finditer(symbols, start, end + 1):
        at = match.start() - start
        inside[at] = tuple(sorted(inside[at], key=lambda meaning: meaning[0].symbol != "A"))
    point = next(filter(stands_alone, readings(inside)), None)
    ends = (point, None) if point else parse_range(inside, symbols[start:end])
    if not ends:
        return None
    ends = _with_tense(ends, words[symbols.rfind("?", 0, start) + 1 : start])
    return ends if _is_safe(ends, symbols, start, end, whole) else None


def _with_tense(ends: Ends, label: list[Choices]) -> Ends:
    """Mark the way that the words just before a date point, if they agree."""
    tenses = {token.value for choices in label for token, *_ in choices if token.symbol == "B"} - {None}
    if len(tenses) != 1:
        return ends
    (first, last), (tense,) = ends, tenses
    return first._replace(tense=tense), last if not last or last.is_time_only() else last._replace(
        tense=tense
    )


def _role(choices: Choices) -> str:
    """A word counts as what it most likely is, but a month's name always matters, and a filler never does."""
    symbols = [meaning[0].symbol for meaning in choices]
    return next((symbol for symbol in "MRB>_cI" if symbol in symbols), symbols[0])


def _date_span(symbols: str) -> tuple[int, int] | None:
    """The known words around the numbers and names, if what lies outside them can't change their meaning."""
    blanked = _ASIDE.sub(lambda aside: "?" * len(aside[0]), symbols) if "|" in symbols else symbols
    anchors = [match.start() for match in _ANCHORS.finditer(blanked)]
    anchors = anchors or [match.start() for match in re.finditer("[WVc]", blanked)]
    if not anchors:
        return None
    first, last = anchors[0], anchors[-1]
    if re.search("[?B!]", blanked[first:last]):
        return None
    label_end = blanked.rfind(":", 0, first) + 1
    start = max(label_end, blanked.rfind("?", 0, first) + 1, blanked.rfind("B", 0, first) + 1)
    end = last + len(re.split("[?B]", blanked[last:])[0])
    if re.search("[!<]", blanked[label_end:start] + " " + blanked[end:]):
        return None
    return start, end


def _is_safe(ends: Ends, symbols: str, start: int, end: int, whole: bool) -> bool:
    """Whether the date is clear enough to stand among words that were skipped."""
    first, point = ends[0], ends[1] or ends[0]
    before, after = symbols[:start], symbols[end:]
    bare_weekday = not first.steps and (first.year, first.month, first.direction) == (None, None, None)
    if (bare_weekday or first.implied) and not first.tense:
        if re.search("[B?_>]", before):
            return False  # the label may point either way
        if bare_weekday and whole and not point.clock:
            return False
    zone = point.clock and point.clock.zone
    if zone and not (_NEVER_A_WORD.fullmatch(zone) or _ZONE_ENDS_TIME.search(symbols)):
        return False
    if "?" not in before + after:
        return True
    touches_before = before.endswith("?") and symbols[start] not in "|,~"
    touches_after = after.startswith("?") and symbols[end - 1] not in "|,~_"
    if point.steps:  # "many a day ago", "USA Today", "5 min read"
        if after.startswith("?") and symbols.find(">", start) == end - 1:
            return False  # the "in" of "3 days in Paris"
        counted = symbols[start:end].strip("_<>|,~").startswith(("n", "t", "x"))
        past_day = "R" in symbols and point.steps[0].unit == "D" and point.steps[0].factor < 0
        return not (touches_after or point.implied) and (counted or past_day or not touches_before)
    if not zone and after.startswith("?") and _ENDS_IN_TIME.search(symbols, 0, end):
        return False  # the word may be a zone, a place or "in the evening"
    is_dotted = point.separator == "." and point.short_year and not point.clock
    if (is_dotted or point.is_two_numbers()) and _NUMBER_BY_UNKNOWN.search(symbols):
        return False  # "Version 1.2.10", "Size 10/12"
    if point.month is None or (point.day is None and "M" not in symbols):  # "Summer 2024"
        if symbols[start:end].endswith("yY") and not touches_before:  # 1956年建
            return True
        return not (touches_before or touches_after) and before.endswith((":", "B"))
    return first.year is not None or point.year is not None or not touches_after
