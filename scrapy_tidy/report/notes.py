"""What became of a field's doubtful values, and the setting that would settle them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
lazy from difflib import get_close_matches

from scrapy_tidy.fields.column import MIXED
from scrapy_tidy.fields.reading import STAGE_FAILED
from scrapy_tidy.fields.samples import HIDDEN, is_secret
from scrapy_tidy.fields.suggestions import distinct_units
from scrapy_tidy.fields.tally import MAX_EXAMPLES, MAX_FIELDS, OTHER, Example, FieldTally, Tally
from scrapy_tidy.fields.types import TYPES
from scrapy_tidy.fields.types.base import Advice
from scrapy_tidy.report.wording import listed, shortened
from scrapy_tidy.values.names import fold_name

# By cause, beside those of the field types.
_ADVICE = {
    "extract": Advice("not matched by extract", "Widen extract, or set null_values, in TIDY_FIELDS."),
    STAGE_FAILED: Advice("failed in a custom stage", "Mend the stage in TIDY_STAGES; the log has its error."),
    "nesting": Advice("nested too deeply", "Declare the type verbatim in TIDY_FIELDS."),
    MIXED: Advice("the column has another type", "Declare its type in TIDY_FIELDS."),
    **{cause: advice for each in TYPES.values() for cause, advice in each.advice.items()},
}
_ANY_REMEDY = "Set null_values, map or extract in TIDY_FIELDS."  # where nothing more exact can be said
_NO_ONE_LOCALE = (
    "The pages differ in language or country, so one TIDY_LOCALE would make others wrong. "
    "Crawl them apart, or set TIDY_ON_AMBIGUOUS to refuse."
)
_MAX_MISSING = 2


class Note(NamedTuple):
    kind: str  # contradicted, refused, guessed or mixed
    amount: int
    finding: str
    remedy: str
    examples: list[Example]


def notes_on(field: FieldTally) -> Iterator[Note]:
    """The gravest first. The examples' causes speak for the values that were not kept."""

    def note(kind: str, amount: int, examples: list[Example], outcome: str = "") -> Note:
        faults, remedies = zip(*(_fault(field, example) for example in examples), strict=True)
        finding = ", or ".join(dict.fromkeys(faults)) + outcome
        remedy = " ".join(each for each in dict.fromkeys(remedies) if each != _ANY_REMEDY) or _ANY_REMEDY
        if field.spans_locales and kind != "refused" and "TIDY_LOCALE" in remedy:
            remedy = _NO_ONE_LOCALE
        return Note(kind, amount, finding, remedy, shown(field, examples))

    if field.contradictions:
        outcome = "; later values show that this is probably wrong"
        yield note("contradicted", field.contradicted, field.contradictions, outcome)
    if field.refusals:
        yield note("refused", field.refused, field.refusals, f"; {_fate(field)}")
    # Guesses that were all disproved have had their note.
    if field.guesses and (
        field.guessed > field.contradicted or _causes(field.guesses) - _causes(field.contradictions)
    ):
        yield note("guessed", field.guessed, field.guesses)
    if len(field.units) > 1 and len(units := distinct_units(field.units)) > 1:
        examples = [field.units[written] for written in units.values()][:MAX_EXAMPLES]
        remedy = f"Declare it {{'type': 'quantity', 'unit': {next(iter(units))!r}}} in TIDY_FIELDS."
        finding = f"in several units: {', '.join(units)}"
        yield Note("mixed", field.with_unit, finding, remedy, shown(field, examples))


def _causes(examples: list[Example]) -> set[str | None]:
    return {example.cause for example in examples}


def shown(field: FieldTally, examples: list[Example]) -> list[Example]:
    if is_secret(field.name):
        return [example._replace(before=HIDDEN, after=HIDDEN) for example in examples[:1]]
    return examples


def _fault(field: FieldTally, example: Example) -> Advice:
    field_type = TYPES.get(field.type or "")
    if field_type and example.cause in field_type.advice:
        return field_type.advice[str(example.cause)]
    if example.cause in _ADVICE:
        return _ADVICE[example.cause]
    finding = f"unreadable as {field_type.noun}" if field_type else "unreadable"
    if field_type and field_type.remedy and any(map(str.isdigit, str(example.before))):
        return Advice(finding, field_type.remedy)
    if field.moved:
        return Advice(finding, _ANY_REMEDY)
    return Advice(finding, "Declare the type in TIDY_FIELDS: it was only guessed.")


def _fate(field: FieldTally) -> str:
    if field.name == OTHER:
        return f"in fields past the first {MAX_FIELDS}"
    if not field.moved:
        return "left as it was"
    if field.is_withheld and field.raw_name:
        return "now null, with the text in the rejects file"
    return f"moved to {shortened(field.raw_name)}" if field.raw_name else "now null"


def missing_name(name: str, tally: Tally) -> str | None:
    """A sentence on a name that no scraped item had, with the nearest real one."""
    known = {fold_name(each.name): each.name for each in tally.fields.values()}
    if not known or OTHER in tally.fields or fold_name(name) in known:
        return None
    nearest = get_close_matches(fold_name(name), known, n=1, cutoff=0.5)
    hint = f" Did you mean {shortened(known[nearest[0]])!r}?" if nearest else ""
    return f"No item had the field {name!r}.{hint}"


def missing_names(declared: Iterable[str], tally: Tally) -> Iterator[str]:
    """Lines on the names in TIDY_FIELDS that no item had."""
    missing = {name: hint for name in declared if (hint := missing_name(name, tally))}
    yield from (f"TIDY_FIELDS: {hint}" for hint in list(missing.values())[:_MAX_MISSING])
    if len(missing) > _MAX_MISSING:
        yield f"TIDY_FIELDS: No item had {listed(list(map(repr, missing))[_MAX_MISSING:], 6)} either."
