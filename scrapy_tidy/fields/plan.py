"""A field's plan: the stages of TIDY_STAGES, turned once into the list of steps that its values take."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, takewhile
from typing import Any

from scrapy_tidy.fields import steps, typing_steps
from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.field import Field
from scrapy_tidy.fields.memory import Readings, remembering
from scrapy_tidy.fields.reading import Conventions, Reading
from scrapy_tidy.fields.rewriter import NO_MATCH, Rewriter
from scrapy_tidy.fields.shortcuts import shortcut_for
from scrapy_tidy.fields.steps import TEXT_STAGES, Read, Step, state_of
from scrapy_tidy.fields.types import TYPES, FieldType
from scrapy_tidy.fields.types.text import Text
from scrapy_tidy.fields.types.url import Url
from scrapy_tidy.formats.plain import to_text
from scrapy_tidy.settings.options import DEFAULT_STAGES, Stage

_DETECTED = [each for each in TYPES.values() if each.can_detect()]


class Plan:
    """Reads one field's values as `field_type`, or as whatever each looks like if that is None."""

    def __init__(
        self,
        field: Field,
        field_type: type[FieldType] | None,
        stages: Sequence[Stage],
        *,
        rewrites: bool = False,  # whether to apply the field's own options, such as `extract`
        finds_links: bool = False,
        in_column: bool = False,  # whether a whole column will judge the types that are detected
    ) -> None:
        self.field, self.type, self._in_column = field, field_type, in_column
        self._text = field_type.text if field_type else "prose"
        self.is_verbatim = self._text == "verbatim"
        self._stages = () if self.is_verbatim else tuple(stages)
        self._rewriter, self._rewrites = Rewriter.of(field), rewrites
        self._reader = field_type(field) if field_type else None
        self._finds_links = finds_links
        is_usual = self._stages == DEFAULT_STAGES and not (self._rewriter and rewrites)
        shortcut = shortcut_for(self._reader, finds_links, self.walk) if self._reader and is_usual else None
        self.read: Read = shortcut or self.walk
        self.recall: Read = self.read  # the same, but its readings may be shared, and must not be changed
        self._is_repeatable, self._readings = is_usual and self._text != "link", Readings()

    @classmethod
    def of(cls, field: Field, stage: str = "", *, in_column: bool = False) -> Plan:
        """The plan for all of TIDY_STAGES, or for one `stage`. Options go with the stage of the type."""
        field_type = TYPES[field.type] if field.type else None
        rewrites = not field.spec.source and stage in ("", (field_type or FieldType).stage)
        stages = [stage] if stage else field.options.stages
        return cls(
            field, field_type, stages, rewrites=rewrites, finds_links=not field_type, in_column=in_column
        )

    def walk(self, value: Any, context: Context, shown: Conventions) -> Reading:
        """Take a value through each step. `read` gives the same, by a shortcut where there is one."""
        reading = Reading(value, state_of(value))
        reading.scraped = value
        for step in self.steps:
            if reading.state in step.takes:
                reading = step.run(reading, context, shown)
        return reading

    def remember_in(self, readings: Readings) -> None:
        """From now on, `recall` reads a text only once, for as long as the field repeats itself."""
        self._readings = readings
        if self._is_repeatable:
            self.recall = remembering(self.read, readings, self._stop_remembering)

    def _stop_remembering(self) -> None:
        self.recall = self.read

    def borrow(self, value: Any) -> Any:
        """What the option `from` takes of another field's value."""
        if isinstance(value, list):
            return [self.borrow(each) for each in value if not isinstance(each, list)]
        if self._rewriter and isinstance(value, str | int | float):
            stages = tuple(str(stage) for stage in self._stages if stage in TEXT_STAGES)
            clean = steps.text_cleaner(stages, self.field.spec.nfkc, self.field.spec.multiline)
            value = self._rewriter.rewrite(clean(to_text(value)))
        return None if value is NO_MATCH else value

    @cached_property
    def steps(self) -> list[Step]:
        """Listed on first need: most fields have only values that take the shortcut."""
        return list(self._all_steps())

    @cached_property
    def as_text(self) -> Plan:
        """The plan for when the field's column turns out to be text."""
        plan = Plan(self.field, Text, self._stages, rewrites=self._rewrites, finds_links=True)
        plan.remember_in(self._readings)
        return plan

    def _all_steps(self) -> Iterator[Step]:
        as_link = self._other_plan(Url, self._stages, rewrites=self._rewrites)
        links = [typing_steps.detect_link(as_link)] if self._finds_links else []
        yield from links
        stages = self._stages
        if self._rewriter and self._rewrites:
            leading = tuple(takewhile(TEXT_STAGES.__contains__, stages))
            yield from self._steps_of(leading)
            yield steps.rewrite(self._rewriter)
            stages = stages[len(leading) :]
        yield from self._steps_of(stages)
        yield from links  # the stages may have uncovered one
        if isinstance(self.field.spec.default, str):
            yield steps.restore_default(self.field.spec.default)

    def _steps_of(self, stages: tuple[Stage, ...]) -> Iterator[Step]:
        field, field_type = self.field, self.type
        is_prose = self._text in ("prose", "markup") or (self._text == "value" and not field.is_declared)
        for group, members in groupby(stages, self._group_of):
            if callable(group):
                yield from (steps.own_stage(field, group) for _ in members)
            elif group == "text":
                yield from self._text_steps(tuple(map(str, members)))
            elif group == "noise" and is_prose:
                earlier = self._stages[: self._stages.index("noise")]
                yield steps.cut_noise(
                    field, self._other_plan(field_type, [s for s in earlier if not callable(s)])
                )
            elif group == "case" and is_prose:
                yield steps.change_case(field)
            elif group == "detect":
                types = [each for stage in members for each in _DETECTED if each.stage == stage]
                yield typing_steps.detect_type(field, types, self._in_column)
            elif self._reader and group == self._reader.stage:
                yield from self._typing_steps(self._reader)

    def _group_of(self, stage: Stage) -> Stage:
        """Neighbours in one group become one step."""
        if stage in (*TEXT_STAGES, "empty"):
            return "text"
        return "detect" if self.type is None and any(each.stage == stage for each in _DETECTED) else stage

    def _text_steps(self, stages: tuple[str, ...], *, is_link: bool | None = None) -> Iterator[Step]:
        """Text stages, and `empty` wherever it stands among them."""
        cleaning = tuple(takewhile(TEXT_STAGES.__contains__, stages))
        nulls_empty, rest = len(cleaning) < len(stages), stages[len(cleaning) + 1 :]
        if cleaning and not (self._text == "link" if is_link is None else is_link):
            loses_lines = self._text == "prose" and not self.field.spec.multiline
            finds_noise = loses_lines and "noise" in self._stages
            yield steps.clean_text(self.field, cleaning, finds_noise=finds_noise, nulls_empty=nulls_empty)
        else:
            if "whitespace" in cleaning:
                yield steps.trim_link()
            if nulls_empty:
                yield steps.null_empty(self.field)
        if rest:
            yield from self._text_steps(rest, is_link=is_link)

    def _typing_steps(self, reader: FieldType) -> Iterator[Step]:
        text_stages = tuple(str(stage) for stage in self._stages if self._group_of(stage) == "text")
        if reader.text == "markup":
            yield steps.strip_markup(self.field, self._other_plan(Text, text_stages))
        if reader.text == "link" and not self.field.is_declared:
            # A URL skips the text stages, so what turns out to be no URL has them still to come.
            yield typing_steps.read_type(reader, gives_up=False)
            yield from self._text_steps(text_stages, is_link=False)
        if reader.can_read():
            yield typing_steps.read_type(reader)
        yield typing_steps.convert_typed(reader)

    def _other_plan(
        self, field_type: type[FieldType] | None, stages: Sequence[Stage], *, rewrites: bool = False
    ) -> Read:
        """The `read` of a plan that is built on first use. Most fields never need theirs."""
        built: list[Plan] = []

        def read(value: Any, context: Context, shown: Conventions) -> Reading:
            if not built:
                built.append(
                    Plan(self.field, field_type, stages, rewrites=rewrites, in_column=self._in_column)
                )
            return built[0].read(value, context, shown)

        return read
