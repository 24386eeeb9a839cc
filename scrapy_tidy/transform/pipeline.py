"""What a pipeline asks for, checked as a whole before any work."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from scrapy_tidy.delivery.destinations import (
    check_connection,
    check_target,
    is_database,
    is_remote,
    path_of,
    read_source,
    seen_from,
)
from scrapy_tidy.errors import SettingsError, blaming, unknown
from scrapy_tidy.formats.files import STDOUT
from scrapy_tidy.formats.registry import READABLE, format_named, format_of
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.settings.converters import Converter, convert, one_of
from scrapy_tidy.transform.document import load_document
from scrapy_tidy.transform.entries import as_list, as_mapping, as_names, as_text, only_key, read_entry
from scrapy_tidy.transform.statement import check_syntax, references_in
lazy from scrapy_tidy.fields.settings import parse_options

INPUT = "$0"

_KINDS = ("sql", "dedup", "ref", "merge", "clean")
_NUMBERED = re.compile(r"[$#]\d+")


@dataclass(frozen=True)
class Source:
    """A file or URI to read. `label` is what messages call it, and `options` are the reader's."""

    label: str
    place: str
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Step:
    """One transformation. `inputs` holds the dataset ($n or #n) of each role, or SQL reference."""

    label: str
    kind: str
    inputs: Mapping[str, str]
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Output:
    """Where a dataset ($n or #n) is written. `upsert` has the keys by which to merge it into a file."""

    label: str
    dataset: str
    target: str
    format: str | None = None
    upsert: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pipeline:
    sources: dict[str, Source]
    steps: dict[str, Step]
    outputs: list[Output]


def parse_pipeline(
    given: str | PathLike[str] | Mapping[str, Any], has_input: bool, settings: Mapping[str, Any]
) -> Pipeline:
    if isinstance(given, str | PathLike):
        return _Parser(Path(given).parent, has_input, settings).parse(load_document(Path(given)))
    return _Parser(Path(), has_input, settings).parse(given)


class _Parser:
    """Builds a Pipeline entry by entry, so that each can refer only to those before it."""

    def __init__(self, folder: Path, has_input: bool, settings: Mapping[str, Any]) -> None:
        self._folder = folder
        self._has_input = has_input
        self._settings = settings
        self._pipeline = Pipeline({}, {}, [])
        self._datasets = {INPUT: INPUT}  # Each way to refer to a dataset that is there by now.
        self._declared: list[str] = []  # The same for the whole file, to tell "too early" from "unknown".
        self._latest = INPUT

    def parse(self, document: Any) -> Pipeline:
        with blaming("The pipeline"):
            document = read_entry(document, dict.fromkeys(("sources", "transformations", "outputs"), as_list))
            sources = _numbered(document, "sources", "Source $")
            steps = _numbered(document, "transformations", "Step #")
            outputs = _numbered(document, "outputs", "Output ")
        for label, references, _ in sources + steps:
            with blaming(label):
                self._declare(references)
        for add, entries in ((self._add_source, sources), (self._add_step, steps)):
            for label, references, entry in entries:
                with blaming(label):
                    self._datasets |= dict.fromkeys(references, add(label, references[0], entry))
        for label, _, entry in outputs or [("The output", [], {"dataset": None})]:
            with blaming(label):
                self._add_output(label, entry)
        return self._pipeline

    def _declare(self, references: list[str]) -> None:
        for name in references[1:]:
            if _NUMBERED.fullmatch(name) or not re.fullmatch(r"[^{}]+", name):
                raise SettingsError(f"{name!r} can't be a name, as it looks like a reference.")
            if name.lower() in map(str.lower, self._declared):
                raise SettingsError(f"The name {name!r} is taken.")
        self._declared += references

    def _add_source(self, label: str, dataset: str, entry: Any) -> str:
        entry = read_entry({"value": entry} if isinstance(entry, str) else entry, _SOURCE_KEYS)
        value = entry[only_key(entry, "value", "path")]
        options = {key: entry[key] for key in _READER_KEYS if key in entry}
        if _NUMBERED.fullmatch(value) or value.startswith("{{"):
            if options:
                raise SettingsError(f"{next(iter(options))!r} is for a file, and {value} is a reference.")
            dataset = self._resolve(value)
        else:
            place = self._place(f"apify://{value}" if re.fullmatch(r"~[\w-]+", value) else value)
            if is_remote(place):
                read_source(place, settings=self._settings)  # Checks at once, and reads only on demand.
            elif not Path(place).exists() or Path(place).is_dir():
                raise SettingsError(f"There is no file {Path(place).absolute()}.")
            self._pipeline.sources[dataset] = Source(label, place, options)
        if not self._has_input and self._latest == INPUT:
            self._latest = dataset
        return dataset

    def _add_step(self, label: str, dataset: str, entry: Any) -> str:
        entry = read_entry(entry, _STEP_KEYS)
        kind = only_key(entry, *_KINDS)
        if kind == "sql":
            query = entry[kind]
            check_syntax(query)
            inputs = {reference: self._resolve(reference) for reference in references_in(query)}
            options = {"query": query}
        else:
            body = dict(entry[kind] or {})
            inputs = {"from": self._resolve(convert("from", as_text, body.pop("from", self._latest)))}
            options = _OPTIONS[kind](body)
            if role := {"ref": "ref_table", "merge": "other"}.get(kind):
                inputs[role] = self._resolve(options.pop(role))
        self._pipeline.steps[dataset] = Step(label, kind, inputs, options)
        self._latest = dataset
        return dataset

    def _add_output(self, label: str, entry: Any) -> None:
        entry = read_entry({"path": entry} if isinstance(entry, str) else entry, _OUTPUT_KEYS)
        if only_key(entry, "path", "dataset") == "path":
            target = entry["path"]
        else:
            target = f"apify://{entry['dataset']}" if entry["dataset"] else STDOUT
        format = format_named(entry["format"]) if "format" in entry else None
        if target != STDOUT:
            target = self._place(target)
            if any(_same_place(target, other.target) for other in self._pipeline.outputs):
                raise SettingsError(f"An earlier output goes to {without_credentials(target)} too.")
        check_target(target, format=format, settings=self._settings)
        upsert = entry.get("upsert", ())
        if target != STDOUT and not is_remote(target):
            format = format or format_of(target)[0]
            if upsert and format not in READABLE:
                raise SettingsError(f"'upsert' must read the file back, which {format} doesn't allow.")
        elif upsert and not is_database(target):
            raise SettingsError("'upsert' needs a local file or a database to merge into.")
        if is_database(target):
            check_connection(target, replace=not upsert)
        self._pipeline.outputs.append(
            Output(label, self._resolve(entry.get("from", self._latest)), target, format, upsert)
        )

    def _resolve(self, written: str) -> str:
        reference = written.removeprefix("{{").removesuffix("}}").strip()
        if reference == INPUT and not self._has_input:
            raise SettingsError(f"It reads {INPUT}, but no input was given.")
        if reference in self._datasets:
            return self._datasets[reference]
        if reference in self._declared:
            raise SettingsError(f"{reference} isn't there yet: a step can read only what comes before it.")
        if _NUMBERED.fullmatch(reference):
            raise SettingsError(f"There is no {reference}. Choose from: {', '.join(self._datasets)}.")
        raise unknown("reference", reference, self._datasets)

    def _place(self, written: str) -> str:
        path = path_of(written)
        return (
            seen_from(self._folder, written) if path is None else str(self._folder / Path(path).expanduser())
        )


def _same_place(one: str, other: str) -> bool:
    return Path(one).resolve() == Path(other).resolve()


def _dedup_options(body: Mapping[str, Any]) -> dict[str, Any]:
    return {"keys": (), **read_entry(body, {"from": as_text, "keys": as_names})}


def _ref_options(body: Mapping[str, Any]) -> dict[str, Any]:
    keys = {"from": as_text, "ref_table": as_text, "keys": as_names, "ref_keys": as_names, "fields": as_names}
    return {"fields": (), **_with_key_pairs(read_entry(body, keys), "ref_table", "ref_keys")}


def _merge_options(body: Mapping[str, Any]) -> dict[str, Any]:
    keys = {"from": as_text, "other": as_text, "how": _join_kind, "keys": as_names, "other_keys": as_names}
    return {"how": "inner", **_with_key_pairs(read_entry(body, keys), "other", "other_keys")}


def _clean_options(body: Mapping[str, Any]) -> dict[str, Any]:
    options = parse_options(**{str(key): value for key, value in body.items() if key != "from"})
    if options.transform or options.webhook or options.changes:
        raise SettingsError("'transform', 'webhook' and 'changes' are for a crawl, not for a clean step.")
    return {"options": options}


_OPTIONS = {"dedup": _dedup_options, "ref": _ref_options, "merge": _merge_options, "clean": _clean_options}


def _with_key_pairs(options: dict[str, Any], table: str, its_keys: str) -> dict[str, Any]:
    """Pair each of `keys` with the column of the other table that it must match."""
    if "keys" not in options:
        raise SettingsError("'keys' is missing: name the columns to match on.")
    if table not in options:
        raise SettingsError(f"{table!r} is missing.")
    ours = options["keys"]
    theirs = options.pop(its_keys, ours)
    if len(ours) != len(theirs):
        raise SettingsError(f"'keys' names {len(ours)} columns, but {its_keys!r} names {len(theirs)}.")
    return {**options, "keys": list(zip(ours, theirs, strict=True))}


def _numbered(document: Mapping[str, Any], section: str, title: str) -> list[tuple[str, list[str], Any]]:
    """Give each entry of a section its label for messages, and the references that mean it."""
    found = []
    for number, entry in enumerate(document.get(section) or (), 1):
        label, references = f"{title}{number}", [f"{title[-1]}{number}"]
        if isinstance(entry, Mapping) and entry.get("name") is not None:
            references.append(convert("name", as_text, entry["name"]))
            label += f" ({references[1]})"
        found.append((label, references, entry))
    return found


_join_kind = one_of("kind of merge", ("inner", "left", "right", "outer"))
_READER_KEYS: dict[str, Converter] = {
    "format": one_of("format", READABLE),
    "encoding": as_text,
    "sheet": as_text,
    "header": as_names,
}
_SOURCE_KEYS = {"name": as_text, "value": as_text, "path": as_text, **_READER_KEYS}
_STEP_KEYS: dict[str, Converter] = {"name": as_text, "sql": as_text, **dict.fromkeys(_OPTIONS, as_mapping)}
_OUTPUT_KEYS: dict[str, Converter] = {
    **dict.fromkeys(("name", "path", "from", "format"), as_text),
    "dataset": lambda name: name and as_text(name),
    "upsert": as_names,
}
