"""Every setting, parsed once into one frozen object."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import partial
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from re import Pattern
from typing import Any
lazy from inspect import signature

lazy import jsonschema_rs

from scrapy_tidy.errors import SettingsError, unknown
from scrapy_tidy.settings import converters as to
from scrapy_tidy.settings.declarations import Declarations
from scrapy_tidy.settings.modes import MODES, Mode

PREFIX = "TIDY_"
DEFAULT_STAGES = (
    *("encoding", "entities", "unicode", "whitespace", "empty"),
    *("url", "coerce", "price", "date", "phone", "noise"),
)
STAGES = (*DEFAULT_STAGES, "case")
ENRICHMENTS = ("domain", "word_count", "time_since", "scraped_at")
_OWN_OPTIONS = (
    "mode",
    "fields",
    "required",
    "schema",
    "dedup_keys",
    "dedup_ignore",
    "enrich",
)  # in TIDY_ITEMS

Stage = str | Callable[[Any, Any], Any]


@dataclass(frozen=True, slots=True)
class Gates:
    min_items: int | None = None
    min_fill: Mapping[str, float] = field(default_factory=dict)
    max_refused_share: float | None = None
    max_invalid_share: float | None = None
    max_failed_share: float | None = None
    min_items_per_site: int | Mapping[str, int] | None = None


@dataclass(frozen=True, slots=True)
class Options:
    mode: Mode = MODES["table"]
    fields: Declarations = field(default_factory=Declarations)
    items: Mapping[Any, Mapping[str, Any]] = field(default_factory=dict)  # each class's own options
    stages: tuple[Stage, ...] = DEFAULT_STAGES
    guess_types: bool = True
    derived: str = "all"
    on_ambiguous: str = "guess"
    empty_values: tuple[str, ...] = ("", "-", "--", "–", "—", "N/A", "n/a", "NA", "None", "none", "null")
    noise: Pattern[str] | None = None
    locale: str | None = None
    currency: str | None = None
    base_url: str | None = None
    now: datetime | None = None
    timezone: tzinfo | None = None
    required: tuple[str, ...] | None = None  # None: the mode's
    schema: Any = None  # a compiled validator
    on_invalid: str = "drop"
    dedup_keys: tuple[str, ...] | None = None  # None: the mode's
    dedup_ignore: tuple[str, ...] = ()
    dedup_keep: str = "first"
    dedup_match: str = "exact"
    dedup_store: str | None = field(default=None, repr=False)  # may hold a password
    dedup_namespace: str | None = None
    dedup_emit_changed: bool = True
    dedup_ttl: float | None = None
    sort: tuple[str, ...] = ()
    enrich: tuple[str, ...] = ()
    rejects: str | None = None
    report: str | None = None
    gates: Gates | None = None
    changes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, repr=False)  # options by URI
    changes_store: str | None = field(default=None, repr=False)
    changes_ignore_args: tuple[str, ...] = ()
    transform: Any = None
    webhook: Any = field(default=None, repr=False)

    @property
    def upserts_wait(self) -> bool:
        """Whether a gate watches for broken values, which must not overwrite the stored ones."""
        return bool(self.gates and (self.gates.min_fill or self.gates.max_refused_share is not None))

    @property
    def groups_duplicates(self) -> bool:
        """Whether it takes all the records to tell which duplicates are kept."""
        return self.dedup_keep != "first" or self.dedup_match != "exact"


def read_options(
    given: Mapping[str, Any], parse_fields: Callable[[Any], Declarations], *, as_settings: bool = False
) -> Options:
    """Read options that are named `mode`, or `as_settings`, `TIDY_MODE`.

    `parse_fields` is passed in because it needs the field types, which are a floor above.
    """
    converters = _CONVERTERS | {"fields": parse_fields}
    converters["items"] = partial(_items, converters)
    known = {PREFIX + name.upper() if as_settings else name: name for name in converters}
    values: dict[str, Any] = {}
    for label, value in given.items():
        if label not in known:
            raise unknown("setting" if as_settings else "option", label, known)
        # `-s TIDY_SORT=` is how a command line takes a setting back.
        if value is not None and value != "":
            values[known[label]] = to.convert(label, converters[known[label]], value)
    options = Options(**values)
    now = options.now
    if now and not now.tzinfo:
        now = now.replace(tzinfo=options.timezone or UTC)
    enrich = values.get("enrich", () if options.derived == "none" else options.mode.enrich)
    return dataclasses.replace(options, now=now, enrich=enrich)


def _stage(given: Any) -> Stage:
    if callable(given):
        stage = given
    elif not {".", ":"} & set(to.text(given)):
        return to.one_of("stage", STAGES)(given)
    else:
        try:
            stage = resolve_name(given)
        except (ImportError, AttributeError) as error:
            raise SettingsError(f"can't import the stage {given!r} ({error})") from None
    try:
        signature(stage).bind("value", "context")
    except TypeError, ValueError:
        raise SettingsError(f"the stage {given!r} must be a function of (value, context)") from None
    own: Stage = stage
    return own


def _schema(given: Any) -> Any:
    if not isinstance(given, Mapping) and not to.text(given).lstrip().startswith("{"):
        try:
            given = Path(given).read_text(encoding="utf-8-sig")
        except OSError as error:
            raise SettingsError(f"can't read {given}: {error.strerror}") from None
    try:
        return jsonschema_rs.validator_for(to.mapping(given), validate_formats=True, retriever=_no_download)
    except (jsonschema_rs.ValidationError, jsonschema_rs.ReferencingError) as error:
        raise SettingsError(f"not a valid JSON Schema: {error.message}") from None


def _no_download(uri: str) -> Any:
    raise SettingsError("put what it refers to under $defs; nothing is downloaded")


def _gates(given: Any) -> Gates:
    converters: dict[str, to.Converter] = {
        "min_items": to.count,
        "min_fill": lambda shares: {
            to.text(name): to.convert(name, to.share, each) for name, each in to.mapping(shares).items()
        },
        "max_refused_share": to.share,
        "max_invalid_share": to.share,
        "max_failed_share": to.share,
        "min_items_per_site": _count_per_site,
    }
    gates = to.convert_all("gate", converters, given)
    return Gates(**{name: value for name, value in gates.items() if value is not None})


def _count_per_site(given: Any) -> int | dict[str, int]:
    if not isinstance(given, Mapping):
        return to.count(given)
    return {
        to.text(site).lower().removeprefix("www."): to.convert(site, to.count, n) for site, n in given.items()
    }


def _items(converters: Mapping[str, to.Converter], given: Any) -> dict[Any, dict[str, Any]]:
    items, own = {}, {name: converters[name] for name in _OWN_OPTIONS}
    for cls, options in to.mapping(given).items():
        if not isinstance(cls, str | type):
            raise SettingsError(f"a key is an item class, its import path or its name, not {cls!r}")
        label = cls if isinstance(cls, str) else cls.__name__
        read = to.convert(label, lambda each: to.convert_all("option", own, each), options)
        # None takes the run's setting back.
        items[cls] = {
            name: getattr(Options(), name) if value is None else value for name, value in read.items()
        }
    return items


def _sort(given: Any) -> tuple[str, ...]:
    names = to.texts(to.ordered(given))
    if not all(name.removeprefix("-") for name in names):
        raise SettingsError("expected field names, with '-' in front for descending order")
    return names


def _store(given: Any) -> str | None:
    uri = to.text(given)
    if uri == "memory":
        return None
    if not uri.startswith(("sqlite:///", "redis://", "rediss://")) or uri == "sqlite:///":
        raise SettingsError("expected 'memory', 'sqlite:///PATH' or 'redis://HOST:PORT/DB'")
    return uri


def _changes(given: Any) -> dict[str, dict[str, Any]]:
    """One URI, a list of them, or a dict like FEEDS. A comma belongs to the URI."""
    is_json = isinstance(given, str) and given.lstrip().startswith(("[", "{"))
    if isinstance(given, str | PathLike) and not is_json:
        return {to.text(given): {}}
    if not isinstance(given, Mapping) and not (is_json and given.lstrip().startswith("{")):
        return {uri: {} for uri in to.texts(given)}
    converters: dict[str, to.Converter] = {
        "format": to.text,
        "mode": to.one_of("mode", ("overwrite", "append")),
        "overwrite": to.boolean,
        "fields": lambda names: names if isinstance(names, Mapping) else to.texts(names),
    }
    return {
        to.text(uri): to.convert_all("option", converters, each) for uri, each in to.mapping(given).items()
    }


def _changes_store(given: Any) -> str:
    if not to.text(given).startswith(("sqlite://", "postgresql://", "postgres://", "mysql://", "mariadb://")):
        raise SettingsError("expected 'sqlite:///PATH', 'postgresql://…' or 'mysql://…'")
    return to.text(given)


def _report(given: Any) -> str:
    if Path(to.text(given)).suffix.lower() not in (".html", ".htm", ".json"):
        raise SettingsError(f"{given} must end in .html or .json")
    return to.text(given)


_CONVERTERS: dict[str, to.Converter] = {
    "mode": lambda name: MODES["table" if str(name).lower() == "none" else to.one_of("mode", MODES)(name)],
    "stages": lambda stages: tuple(map(_stage, to.ordered(stages))),
    "guess_types": to.boolean,
    "derived": to.one_of("choice", ("all", "needed", "none")),
    "on_ambiguous": to.one_of("choice", ("guess", "refuse")),
    "empty_values": to.texts,
    "noise": to.any_pattern,
    "locale": to.locale,
    "currency": to.currency,
    "base_url": to.web_url,
    "now": to.moment,
    "timezone": to.time_zone,
    "required": to.texts,
    "schema": _schema,
    "on_invalid": to.one_of("choice", ("drop", "flag")),
    "dedup_keys": to.texts,
    "dedup_ignore": to.texts,
    "dedup_keep": to.one_of("choice", ("first", "most_complete", "merge")),
    "dedup_match": to.one_of("choice", ("exact", "similar")),
    "dedup_store": _store,
    "dedup_namespace": to.text,
    "dedup_emit_changed": to.boolean,
    "dedup_ttl": to.positive,
    "sort": _sort,
    "enrich": lambda names: tuple(map(to.one_of("enrichment", ENRICHMENTS), to.sequence(names))),
    "rejects": to.text,
    "report": _report,
    "gates": _gates,
    "changes": _changes,
    "changes_store": _changes_store,
    "changes_ignore_args": to.texts,
    # These two belong to higher floors, which check them.
    "transform": lambda pipeline: pipeline,
    "webhook": lambda webhook: webhook,
}
SETTINGS = tuple(PREFIX + name.upper() for name in ("fields", "items", *_CONVERTERS))
