"""Finds what is wrong with a record: required fields, field rules, and the JSON Schema."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from scrapy_tidy.fields.describe import describe_field
from scrapy_tidy.fields.field import FieldSpec
from scrapy_tidy.fields.records import (
    COLLECTIONS,
    MAPPING,
    Adapter,
    AdapterFor,
    BoundedCache,
    Record,
    as_plain,
    by_folded_name,
    is_empty,
    mappings_only,
    spellings_in,
    value_at,
)
from scrapy_tidy.fields.rules import Rule, rules_of
from scrapy_tidy.formats.plain import SCALARS, is_flat, to_plain
from scrapy_tidy.settings.options import Options

_DEEPEST_CHECKED = 10


class Problem(NamedTuple):
    rule: str  # names no value, so that problems can be counted by it
    message: str


def messages_of(problems: list[Problem]) -> list[str]:
    """What `tidy_errors` holds."""
    return list(dict.fromkeys(problem.message for problem in problems))


@dataclass(slots=True)
class _Check:
    label: str
    keys: tuple[str, ...]  # the first of them that has a value is checked
    is_nested: bool  # then the keys are dotted paths
    required: bool
    rules: list[Rule]


def _all_pass(passes: Callable[[Any], object], members: Any) -> bool:
    return all(passes(each) for each in members if each is not None)


def _label(names: tuple[str, ...]) -> str:
    return f"one of {', '.join(names[:-1])} or {names[-1]}" if names[1:] else names[0]


class Validator:
    def __init__(self, options: Options, adapter_for: AdapterFor) -> None:
        self._options, self._adapter_for = options, adapter_for
        self._layouts = BoundedCache(lambda key: self._lay_out(key[0], key[1], key[2:]))

    def problems(self, record: Record, adapter: Adapter = MAPPING) -> list[Problem]:
        problems = self._check(record, adapter, "")
        if self._adapter_for is not mappings_only and not is_flat(record):
            for name, value in record.items():
                problems += self._check_nested(value, f"{name}.", set(), 0)
        if self._options.schema:
            problems += self._check_schema(record)
        return problems

    def _check(self, record: Record, adapter: Adapter, prefix: str) -> list[Problem]:
        broken = []
        for check in self._layouts[adapter, not prefix, *record]:
            for key in check.keys:
                value = value_at(record, key, self._adapter_for) if check.is_nested else record[key]
                if not is_empty(value):
                    break
            else:
                if check.required:
                    broken.append(f"{prefix}{check.label} is required")
                continue
            is_list = type(value) in COLLECTIONS
            for rule in check.rules:
                if not (
                    _all_pass(rule.passes, value) if is_list and rule.is_per_member else rule.passes(value)
                ):
                    broken.append(f"{prefix}{check.label} {rule.wrong}")
            if is_list and check.required and check.is_nested and any(map(is_empty, value)):
                broken.append(f"{prefix}{check.label} is required")
        return [Problem(rule, rule) for rule in dict.fromkeys(broken)] if broken else []

    def _lay_out(self, adapter: Adapter, is_top: bool, names: tuple[Any, ...]) -> list[_Check]:
        options, mode, checks = self._options, self._options.mode, []
        index = by_folded_name(names)

        def add(roles: tuple[str, ...], synonyms: tuple[str, ...], required: bool, rules: list[Rule]) -> None:
            keys = spellings_in(index, synonyms)
            paths = tuple(path for path in synonyms if "." in path)
            if required or (rules and (keys or paths)):
                checks.append(_Check(_label(roles), keys or paths, not keys, required, rules))

        for name in dict.fromkeys([*adapter.declarations, *(options.fields if is_top else ())]):
            metadata = adapter.declarations.get(name, {})
            spec = describe_field(name, name, metadata, options).spec if is_top else FieldSpec.of(metadata)
            add((name,), (name,), spec.required, rules_of(spec))
        if not is_top:
            return checks
        for roles in mode.required if options.required is None else [(name,) for name in options.required]:
            is_waived = options.required is None and options.fields.of(roles[0]).get("required") is False
            add(roles, tuple(name for role in roles for name in mode.names_of(role)), not is_waived, [])
        for role, declaration in mode.rules.items():
            for key in spellings_in(index, mode.names_of(role))[:1]:
                own = {**adapter.declarations.get(key, {}), **options.fields.of(key)}
                spec = FieldSpec.of({rule: value for rule, value in declaration.items() if rule not in own})
                add((key,), mode.names_of(role), False, rules_of(spec, text_passes_bounds=True))
        return checks

    def _check_nested(self, value: Any, prefix: str, seen: set[int], depth: int) -> Iterator[Problem]:
        """The rules in the metadata of nested items."""
        if type(value) in SCALARS or depth > _DEEPEST_CHECKED or id(value) in seen:
            return
        seen.add(id(value))
        if isinstance(value, list | tuple):
            for each in value:
                yield from self._check_nested(each, prefix, seen, depth + 1)
        elif adapter := self._adapter_for(type(value)):
            record = adapter.open(value)
            if adapter.declarations:
                yield from self._check(record, adapter, prefix)
            for name, each in record.items():
                yield from self._check_nested(each, f"{prefix}{name}.", seen, depth + 1)

    def _check_schema(self, record: Record) -> Iterator[Problem]:
        document = to_plain(as_plain(record, self._adapter_for))
        document.pop("tidy_errors", None)
        try:
            errors = list(self._options.schema.iter_errors(document))
        except ValueError as error:  # a number too long for the validator
            yield Problem(
                "can't be checked against the schema", f"can't be checked against the schema: {error}"
            )
            return
        for found in errors:
            where = ".".join(step for step in found.instance_path if isinstance(step, str)) or "item"
            keyword = found.schema_path[-1] if found.schema_path else "schema"
            yield Problem(f"{where} fails the schema's {keyword}", f"{where}: {found.message[:200]}")
