"""Digits as dialled, to E.164.

phonenumbers is the authority. Where its tables leave no doubt they are applied directly, which is several
times quicker than its parser.
"""

import re
from functools import cache
from typing import NamedTuple

lazy import phonenumbers
lazy from phonenumbers import COUNTRY_CODE_TO_REGION_CODE, PhoneMetadata

_NUMBER_TYPES = (
    *("fixed_line", "mobile", "toll_free", "premium_rate", "shared_cost"),
    *("personal_number", "voip", "pager", "uan", "voicemail"),
)
_NEVER = "(?!)"


class _NumberingPlan(NamedTuple):
    """A region's numbering plan."""

    code: str
    lengths: frozenset[int]
    trunk_prefix: re.Pattern[str]  # dialled before a number at home
    rewrites: bool  # whether such a prefix can stand for digits of the number
    abroad: re.Pattern[str]  # how a number with a country code can start
    valid: re.Pattern[str]
    loose: re.Pattern[str]  # landlines, where they have so many lengths that most digits pass for one


def international(digits: str, *, valid: bool = False) -> str | None:
    """Read digits that start with a country code: any possible number, or only a valid one."""
    by_code = _regions()
    regions = by_code.get(digits[:1]) or by_code.get(digits[:2]) or by_code.get(digits[:3])
    if regions is None:
        return None
    if plan := _numbering_plan(regions[0]):
        rest = digits[len(plan.code) :]
        if not valid and len(rest) in plan.lengths and not plan.trunk_prefix.match(rest):
            return f"+{digits}"
        if (bare := _without_prefix(rest, plan)) and plan.valid.fullmatch(bare):
            return f"+{plan.code}{bare}"
    return parse(f"+{digits}", None, valid)


def national(digits: str, region: str) -> str | None:
    """Read digits as dialled in the region, if they reach a valid number."""
    plan = _numbering_plan(region)
    if plan is None:
        return None
    if not plan.abroad.match(digits) and (rest := _without_prefix(digits, plan)):
        if plan.valid.fullmatch(rest):
            return f"+{plan.code}{rest}"
        sharing_the_code = filter(None, map(_numbering_plan, _regions()[plan.code]))
        if rest == digits and not any(other.valid.fullmatch(rest) for other in sharing_the_code):
            return None
    return parse(digits, region, True)


def is_loose(number: str, digits: str, region: str) -> bool:
    """Whether the digits lack a trunk prefix, and would be valid by mere chance, as in Germany."""
    plan = _numbering_plan(region)
    return plan is not None and number == f"+{plan.code}{digits}" and bool(plan.loose.fullmatch(digits))


def _without_prefix(digits: str, plan: _NumberingPlan) -> str | None:
    prefix = plan.trunk_prefix.match(digits)
    if prefix is None:
        return digits
    return None if plan.rewrites and prefix.lastindex else digits[prefix.end() :]


def parse(text: str, region: str | None, valid: bool) -> str | None:
    """The slow way, which the quick ways must agree with."""
    try:
        number = phonenumbers.parse(text, region)
    except phonenumbers.NumberParseException:
        return None
    e164 = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    if phonenumbers.is_valid_number(number):
        return e164
    if valid or not phonenumbers.is_possible_number(number):
        return None
    lacks_area_code = number.country_code == 1 and len(e164) < len("+12025550143")
    # Each reading takes one trunk prefix away, so +49 00 30… would never settle.
    return None if lacks_area_code or phonenumbers.parse(e164) != number else e164


@cache
def _regions() -> dict[str, tuple[str, ...]]:
    return {str(code): regions for code, regions in COUNTRY_CODE_TO_REGION_CODE.items()}


@cache  # regions have two letters or three digits, so it is bounded
def _numbering_plan(region: str) -> _NumberingPlan | None:
    tables = PhoneMetadata.metadata_for_region(region)
    if tables is None or tables.general_desc is None or tables.fixed_line is None:
        return None
    patterns = []
    for kind in filter(None, (getattr(tables, name) for name in _NUMBER_TYPES)):
        lengths = "|".join("." * length for length in kind.possible_length)
        patterns.append(f"(?=(?:{lengths})$)(?:{kind.national_number_pattern})")
    own_prefix = tables.national_prefix or _NEVER  # in North America it is the country code too
    many_lengths = tables.national_prefix and len(tables.fixed_line.possible_length) > 4
    return _NumberingPlan(
        code=str(tables.country_code),
        lengths=frozenset(tables.general_desc.possible_length),
        trunk_prefix=re.compile(tables.national_prefix_for_parsing or _NEVER),
        rewrites=bool(tables.national_prefix_transform_rule),
        abroad=re.compile(f"{tables.international_prefix}|(?!{own_prefix}){tables.country_code}"),
        valid=re.compile(f"(?=(?:{tables.general_desc.national_number_pattern})$)(?:{'|'.join(patterns)})"),
        loose=re.compile((many_lengths and tables.fixed_line.national_number_pattern) or _NEVER),
    )
