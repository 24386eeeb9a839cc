"""Sentences for the summary about a run's settings: those that found nothing, and those that would help."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from scrapy_tidy.fields.records import spellings
from scrapy_tidy.fields.tally import OTHER, FieldTally
from scrapy_tidy.report.notes import missing_names
from scrapy_tidy.report.wording import counted, listed, shortened
from scrapy_tidy.run.kinds import Kind
from scrapy_tidy.run.run import Run
from scrapy_tidy.settings.modes import Mode
from scrapy_tidy.values.names import words_of

_MAX_DECLARED = 12


def run_notes(run: Run) -> Iterator[str]:
    kinds = list(run.steps.kinds.values())
    declared = {
        name: None for options in (run.options, *(kind.options for kind in kinds)) for name in options.fields
    }
    yield from missing_names(declared, run.tally)
    yield from _unmet_item_classes(run)
    for kind in kinds:
        yield from _unplayed_role(run, kind)
    kept_apart = sum((kind.deduplicator.kept_apart for kind in kinds), Counter[str]())
    if kept_apart:
        names = _commonest(kept_apart)
        yield f"Kept apart records that share a key but differ in {names}. See TIDY_DEDUP_IGNORE."
    if unmerged := sum((kind.deduplicator.unmerged for kind in kinds), Counter[str]()):
        yield (
            f"Duplicates had values that the kept records lack: {_commonest(unmerged)}. "
            "To keep those, set TIDY_DEDUP_KEEP to merge."
        )
    if run.tally.has_contradictions and (advice := advise_fields(run)):
        yield advice
    if run.tally.too_late:
        yield (
            f"{counted(run.tally.too_late, 'item')} were dropped on a reading that later proved wrong. "
            "Other pipelines never saw them, so they are in the rejects file."
        )


def advise_fields(run: Run) -> str | None:
    """The TIDY_FIELDS with which every value would have been read at once as it was in the end."""
    shown = {shortened(path): each for path, each in islice(run.columns.advice(), _MAX_DECLARED)}
    return f"To be sure from the first item, add to TIDY_FIELDS: {shown!r}" if shown else None


def _commonest(fields: Counter[str]) -> str:
    return listed([f"{shortened(name)} ({count:,})" for name, count in fields.most_common()], 5)


def _unmet_item_classes(run: Run) -> Iterator[str]:
    met = {each for kind in run.steps.kinds.values() for each in kind.spellings}
    unmet = [getattr(each, "__name__", each) for each in run.options.items if each not in met]
    if unmet and met:
        classes = listed([kind.name or "dict" for kind in run.steps.kinds.values()], 6)
        yield f"TIDY_ITEMS: no item was of the class {listed(unmet)}. The classes were: {classes}."


def _unplayed_role(run: Run, kind: Kind) -> Iterator[str]:
    """If no record had a field that the mode requires, name the column that may be meant."""
    is_applied = not kind.lacks_the_mode
    mode = kind.options.mode if is_applied else run.options.mode
    fields = [field for field in run.tally.fields.values() if field.kind == kind.name]
    if not fields or OTHER in run.tally.fields or (is_applied and kind.options.required is not None):
        return
    for roles in mode.required:
        names = [name for role in roles for name in mode.names_of(role)]
        if spellings([field.name for field in fields], names):
            continue
        if is_applied:
            finding = f"No {kind.name or 'record'} has a {roles[0]}, which the {mode.name} mode requires."
        else:
            finding = f"{kind.name} has no {roles[0]}, so the {mode.name} mode doesn't apply to it."
        if (likely := _likely_column(fields, mode, names)) and (is_applied or len(run.steps.kinds) == 1):
            entry = {roles[0]: {"from": shortened(likely)}}
            finding += f" If that is in {shortened(likely)!r}, add to TIDY_FIELDS: {entry!r}"
        yield finding


def _likely_column(fields: list[FieldTally], mode: Mode, names: list[str]) -> str | None:
    """The fullest column of text that plays no other role. One that shares a word with the role is best."""
    taken = spellings(
        [field.name for field in fields], [n for role in mode.fields for n in mode.names_of(role)]
    )
    texts = [
        f for f in fields if f.type in ("text", None) and f.name not in taken and 2 * f.found.total() < f.seen
    ]
    words = {word for name in names for word in words_of(name)[-1:]}
    best = max(
        texts, key=lambda field: (not words.isdisjoint(words_of(field.name)), field.seen), default=None
    )
    return best.name if best else None
