"""A lazy pattern matches as a compiled one does, and none in the package hides a mistake."""

import re
from importlib import import_module

import pytest

from scrapy_tidy.patterns import lazy_regex
from tests.test_floors import MODULES


def test_it_matches_on_first_use_and_afterwards():
    pattern = lazy_regex("a(b)", re.IGNORECASE)
    assert pattern.pattern == "a(b)"
    assert [pattern.sub("-", "xAB"), pattern.findall("ab aB"), pattern.match("b")] == ["x-", ["b", "B"], None]


def test_it_is_not_compiled_before_use():
    pattern = lazy_regex("(")
    with pytest.raises(re.error):
        pattern.search("")


def test_every_lazy_regex_compiles():
    users = [name for name, path in MODULES.items() if "= lazy_regex(" in path.read_text(encoding="utf-8")]
    values = [value for name in users for value in vars(import_module(name)).values()]
    patterns = [value for value in values if type(value).__module__ == lazy_regex.__module__]
    assert patterns
    assert all(callable(pattern.search) for pattern in patterns)
