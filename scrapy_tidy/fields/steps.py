"""The steps of a plan that leave text as text. Each function here makes one step for one field."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from scrapy_tidy.fields.context import Context, StageContext
from scrapy_tidy.fields.field import Field
from scrapy_tidy.fields.reading import DONE, READ, STAGE_FAILED, TEXT, TYPED, Conventions, Reading, refused
from scrapy_tidy.fields.rewriter import NO_MATCH, Rewriter
from scrapy_tidy.values.text.case import fix_case
from scrapy_tidy.values.text.encoding import repair_encoding
from scrapy_tidy.values.text.entities import decode_entities
from scrapy_tidy.values.text.markup import is_markup, markup_to_text
from scrapy_tidy.values.text.noise import Denoised, remove_noise
from scrapy_tidy.values.text.plain import is_plain
from scrapy_tidy.values.text.unicode import normalize_unicode
from scrapy_tidy.values.text.whitespace import collapse_whitespace

logger = logging.getLogger(__name__)

TEXT_STAGES = ("encoding", "entities", "unicode", "whitespace")
_MAX_ROUNDS = 5


@dataclass(slots=True)
class Step:
    """`run` gets a reading whose state is one of `takes`, and returns it or a new one."""

    run: Callable[[Reading, Context, Conventions], Reading]
    takes: tuple[str, ...] = (TEXT,)


Read = Callable[[Any, Context, Conventions], Reading]  # the `read` of another plan


def state_of(value: Any) -> str:
    return DONE if value is None else TEXT if isinstance(value, str) else TYPED


@cache
def text_cleaner(stages: tuple[str, ...], nfkc: bool, multiline: bool) -> Callable[[str], str]:
    """Some of the text stages, as one function."""
    known: dict[str, Callable[[str], str]] = {
        "encoding": repair_encoding,
        "entities": decode_entities,
        "unicode": partial(normalize_unicode, nfkc=True) if nfkc else normalize_unicode,
        "whitespace": partial(collapse_whitespace, multiline=True) if multiline else collapse_whitespace,
    }
    functions = [known[stage] for stage in stages]

    def clean(text: str) -> str:
        # One stage can uncover work for an earlier one: an entity behind a zero-width space.
        for _ in range(_MAX_ROUNDS):
            before = text
            for function in functions:
                text = function(text)
            if text == before or is_plain(text):
                break
        return text

    return clean


def clean_text(field: Field, stages: tuple[str, ...], *, finds_noise: bool, nulls_empty: bool) -> Step:
    """Run text stages, and with `nulls_empty` the `empty` stage after them.

    With `finds_noise`, look for noise while the text still has the line breaks that it is about to lose.
    """
    clean, trims = text_cleaner(stages, field.spec.nfkc, field.spec.multiline), "whitespace" in stages
    meanings = field.meanings if nulls_empty else {}

    def run(reading: Reading, context: Context, shown: Conventions) -> Reading:
        text = reading.value.strip()
        if not (trims and is_plain(text)):
            if finds_noise and "\n" in text and (found := remove_noise(collapse_whitespace(text, True))):
                _note_noise(field, found, reading)
            text = clean(reading.value)
        reading.value = text
        if text in meanings or not trims:
            reading.value = meanings.get(text.strip(), text)
            reading.state = state_of(reading.value)
        return reading

    return Step(run)


def trim_link() -> Step:
    """Any character but the space around it may be part of a URL."""

    def run(reading: Reading, context: Context, shown: Conventions) -> Reading:
        reading.value = reading.value.strip()
        return reading

    return Step(run)


def null_empty(field: Field) -> Step:
    def run(reading: Reading, context: Context, shown: Conventions) -> Reading:
        if (text := reading.value.strip()) in field.meanings:
            reading.value = field.meanings[text]
            reading.state = state_of(reading.value)
        return reading

    return Step(run)


def rewrite(rewriter: Rewriter) -> Step:
    """Apply `null_values`, `extract`, `remove` and `map`."""

    def run(reading: Reading, context: Context, shown: Conventions) -> Reading:
        if reading.state == TYPED and not rewriter.knows(reading.value):
            return reading
        text = str(reading.value)
        value = rewriter.rewrite(text)
        if value is NO_MATCH:
            return refused("extract").follow(reading)
        reading.value, reading.state, reading.is_rewritten = value, state_of(value), value != text
        return reading

    return Step(run, (TEXT, TYPED))


def restore_default(default: str) -> Step:
    """A default that can't be read is no refusal when it comes back in a second cleaning."""

    def run(reading: Reading, context: Context, shown: Conventions) -> Reading:
        if reading.is_moved and isinstance(reading.scraped, str) and reading.scraped == default:
            reading.refusal = None
        return reading

    return Step(run, (DONE,))


def strip_markup(field: Field, clean_again: Read) -> Step:
    def run(reading: Reading, context: Context, shown: Conventions) -> Reading:
        text = reading.value
        if not is_markup(text):
            return reading
        # Escaped markup, as in JSON-LD, opens or closes a tag. "Use &lt;b&gt; for bold" only speaks of one.
        if "<" in str(reading.scraped) or text[0] == "<" or "</" in text or "<br" in text:
            reading.value = text = clean_again(
                markup_to_text(text, field.spec.multiline), context, shown
            ).value
            reading.state = state_of(text)
        reading.keeps_raw |= text is not None and is_markup(text)
        return reading

    return Step(run)


def cut_noise(field: Field, read_again: Read) -> Step:
    """What is left may be "N/A", or a number, so it goes through the earlier stages again."""
    own_patterns = field.options.noise

    def run(reading: Reading, context: Context, shown: Conventions) -> Reading:
        found = remove_noise(reading.value, own_patterns)
        if found is None:
            return reading
        _note_noise(field, found, reading)
        return read_again(found.text or None, context, shown).follow(reading)

    return Step(run)


def _note_noise(field: Field, found: Denoised, reading: Reading) -> None:
    reading.value = found.text
    reading.keeps_raw |= found.lossy
    if found.sponsored:
        reading.derive(f"{field.prefix}sponsored", True)


def change_case(field: Field) -> Step:
    def run(reading: Reading, context: Context, shown: Conventions) -> Reading:
        if not field.means_null(fixed := fix_case(reading.value)):
            reading.value = fixed
        return reading

    return Step(run)


def own_stage(field: Field, stage: Callable[[Any, Any], Any]) -> Step:
    """One of people's own stages. If it fails, the value goes on as it was."""
    has_failed = False

    def run(reading: Reading, context: Context, shown: Conventions) -> Reading:
        nonlocal has_failed
        try:
            reading.value = stage(reading.value, StageContext(context, field.path, field.type or "text"))
        except Exception:
            if not has_failed:
                logger.exception(
                    "The stage %r failed on the field %r, whose value is kept", stage, field.path
                )
            has_failed, reading.refusal = True, STAGE_FAILED
            return reading
        if reading.value is None:
            reading.refusal = None  # the stage has chosen null, so there is no text to keep
        if reading.value is None or reading.state != READ:
            reading.state = state_of(reading.value)
        return reading

    return Step(run, (TEXT, TYPED, READ))
