"""The option `--columns`: which fields are written, and under which headings."""

from collections.abc import Collection, Mapping, Sequence

from scrapy_tidy.errors import SettingsError, unknown
from scrapy_tidy.fields.describe import derived_names, describe_field
from scrapy_tidy.fields.records import MARKS, spellings
from scrapy_tidy.settings.options import Options


def parse_columns(columns: Sequence[str]) -> dict[str, str]:
    """Each field with its heading, from entries such as `name` and `price=Cost`."""
    pairs = [column.partition("=") for column in columns if column]
    headings = {name.strip(): heading.strip() or name.strip() for name, _, heading in pairs}
    if len(set(headings.values())) < len(pairs):
        raise SettingsError("--columns has the same field or heading twice.")
    return headings


def resolve_columns(headings: Mapping[str, str], names: Collection[str], options: Options) -> dict[str, str]:
    """The same headings, by the fields as the input spells them. `names` are the input's."""
    own = {*names, *(name for name in options.fields if not spellings(names, [name]))}
    known = {*own, *options.enrich, *MARKS}
    for name in own:
        known.update(derived_names(describe_field(name, name, {}, options)).values())
    resolved = {}
    for column, heading in headings.items():
        field = _field_for(column, known)
        if field is None:
            raise unknown("column", column, sorted(own))
        if field in resolved:
            raise SettingsError(f"--columns has the field {field!r} twice.")
        resolved[field] = heading
    return resolved


def _field_for(column: str, known: Collection[str]) -> str | None:
    """A name with a dot is a field's own name, or else a path into a nested record."""
    for name in (column, column.partition(".")[0]):
        found = sorted(spellings(known, [name]))
        if len(found) > 1:
            choices = " or ".join(map(repr, found))
            raise SettingsError(f"--columns: {name!r} could be {choices}. Spell it as one of those.")
        if found:
            return found[0] + column.removeprefix(name)
    return None
