"""All the columns of a run, and what they settle together once the last record has been seen."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from scrapy_tidy.errors import InputError
from scrapy_tidy.fields.column import Column, NamedColumn, UntypedColumn
from scrapy_tidy.fields.context import Site
from scrapy_tidy.fields.evidence import ProofsByHost
from scrapy_tidy.fields.field import Field
from scrapy_tidy.fields.reading import NO_CONVENTIONS, Conventions
from scrapy_tidy.fields.tally import Tally
from scrapy_tidy.fields.types import TYPES, FieldType
from scrapy_tidy.values.locales import locale_for

logger = logging.getLogger(__name__)

MAX_COLUMNS = 20_000


class ColumnKey(NamedTuple):
    kind: str  # of item: its class's name, or "" for a dict
    path: str
    stage: str  # for a pipeline that runs only one, which sees what the others have left
    origin: str  # a loader's mode may give a field another type than the crawl's does
    type: str | None


class Columns:
    """All the columns of a run. With `typed_as_wholes`, a type is guessed per column, not per value."""

    def __init__(
        self,
        *,
        typed_as_wholes: bool,
        earlier_proofs: Mapping[str, Mapping[str | None, Conventions]] | None = None,
    ) -> None:
        """`earlier_proofs`, by path and host, hold in any language until that proves something itself."""
        self._earlier_proofs = earlier_proofs or {}
        self.typed_as_wholes = typed_as_wholes
        self.by_key: dict[ColumnKey, Column] = {}
        self._paths: set[tuple[str, str]] = set()

    def column_for(self, field: Field, kind: str, stage: str) -> Column:
        key = ColumnKey(kind, field.path, stage, field.origin, field.type)
        if column := self.by_key.get(key):
            return column
        if (kind, field.path) not in self._paths and len(self._paths) >= MAX_COLUMNS:
            if not self.typed_as_wholes:
                return Column(field.type)  # what it learns lasts only as long as its plan
            raise InputError(_too_many(field.path))
        self._paths.add((kind, field.path))
        column = self.by_key[key] = self._class_for(field)(field.type)
        if field.path in self._earlier_proofs:
            column.evidence.shown = ProofsByHost(self._earlier_proofs[field.path])
        return column

    def _class_for(self, field: Field) -> type[Column]:
        if self.typed_as_wholes and field.type is None:
            return UntypedColumn
        if self.typed_as_wholes and field.origin == "name" and TYPES[str(field.type)].can_read():
            return NamedColumn
        return Column

    def settle(self, tally: Tally) -> bool:
        """Call it after the last record. True if some values would now be read otherwise than they were."""
        for topic in dict.fromkeys(topic for each in TYPES.values() for topic in each.topics):
            for kind in {key.kind for key in self.by_key}:
                self._share(kind, topic, tally)
        for key, column in self.by_key.items():
            column.settle(tally.field_named(key.path, key.kind))
            if isinstance(column, UntypedColumn) and _is_mostly_numbers(column):
                logger.info("%s: its numbers stay text, as it also holds %.40r.", key.path, column.first_text)
        return self.is_outdated

    @property
    def is_outdated(self) -> bool:
        return any(column.is_outdated for column in self.by_key.values())

    @property
    def spans_locales(self) -> bool:
        """Whether its pages are of several languages or countries."""
        sites = {site for column in self.by_key.values() for site in column.evidence.sites}
        return len({locale_for(language, host) for host, language in sites if language is not None}) > 1

    def mark_misnamed(self, tally: Tally) -> None:
        """A `rent` that says "monthly" is only text. With digits, it may be prices that we can't read."""
        for key, column in self.by_key.items():
            if isinstance(column, NamedColumn) and column.unreadable and not column.readable:
                field = tally.field_named(key.path, key.kind)
                are_words = not any(
                    each.cause or any(map(str.isdigit, str(each.before))) for each in field.refusals
                )
                field.is_misnamed = field.name == key.path and are_words and not field.moved

    def _share(self, kind: str, topic: str, tally: Tally) -> None:
        """Where a column has proved nothing, go by the other columns, if nothing in them says otherwise."""
        columns = {
            key: column for key, column in self.by_key.items() if key.kind == kind and _type_of(column)
        }
        proofs: dict[Site, set[str]] = {}
        for column in columns.values():
            for site, shown in column.evidence.shown.items():
                if topic in shown:
                    proofs.setdefault(site, set()).add(shown[topic])
        everywhere = set[str]().union(*proofs.values())
        for key, column in columns.items():
            field_type, evidence, followed = _type_of(column), column.evidence, set()
            shared = field_type.topics[topic].shared if field_type and topic in field_type.topics else {}
            for site in list(evidence.open_values):
                proved = proofs.get(site, everywhere if _follows_others(site, len(proofs)) else set())
                is_new = topic not in evidence.shown.get(site, NO_CONVENTIONS)
                if is_new and len(proved) == 1 and proved <= shared.keys():
                    on_contradiction = tally.field_named(key.path, kind).add_contradiction
                    evidence.learn(site, [(topic, *proved)], on_contradiction)  # type: ignore[list-item]
                    followed |= proved
            for convention in followed:
                logger.info("%s: read %s, like values in other columns.", key.path, shared[convention])

    def declaration_of(self, column: Column) -> str | dict[str, str] | None:
        """The entry of TIDY_FIELDS that says at once what the whole column has shown."""
        if column.field_type is None:
            return None
        options = {"type": column.field_type.name}
        for topic, (option, _) in column.field_type.topics.items():
            if convention := column.evidence.sole_convention(topic):
                options[option] = convention
        return options if len(options) > 1 else column.field_type.name

    def advice(self) -> Iterator[tuple[str, str | dict[str, str]]]:
        """Entries of TIDY_FIELDS with which outdated columns would have been read at once as in the end."""
        for key, column in self.by_key.items():
            if column.is_outdated and (entry := self.declaration_of(column)):
                lacks_option = isinstance(entry, str) and TYPES[entry].topics and column.evidence.outdated
                if not lacks_option and self._suits_other_kinds(key, entry):
                    yield key.path, entry

    def _suits_other_kinds(self, key: ColumnKey, entry: str | dict[str, str]) -> bool:
        """TIDY_FIELDS holds for every item class that has a field of that name."""
        return all(
            self.declaration_of(column) == entry
            for other, column in self.by_key.items()
            if other.path == key.path and other.kind != key.kind
        )


def _type_of(column: Column) -> type[FieldType] | None:
    """Its type, unless it is text. A column that is text has stopped learning, so its proofs don't count."""
    found: Any = (
        column.likely_type if isinstance(column, UntypedColumn) and not column.is_mixed else column.field_type
    )
    return found if found and found.topics else None


def _follows_others(site: Site, proving_sites: int) -> bool:
    """A page speaks for itself. In a file, a record's URL may be anyone's, so several that agree count."""
    if site.language is not None:
        return False
    return site.host is None or (proving_sites > 1 and not locale_for(None, site.host).conventions)


def _is_mostly_numbers(column: UntypedColumn) -> bool:
    return column.numerals > column.others and bool(column.first_text) and not column.first_text.isdigit()


def _too_many(path: str) -> str:
    parent = path.partition(".")[0]
    advice = (
        f"If the keys of {parent!r} are data, declare it verbatim" if parent != path else "Put them in one"
    )
    return f"The records have more than {MAX_COLUMNS:,} different fields, which is the limit. " + (
        f"{advice} in TIDY_FIELDS."
        if parent != path
        else f"{advice} nested field, and declare that verbatim."
    )
