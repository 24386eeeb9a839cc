"""Imports point down the floors, never up and never in a circle, and only the top two know Scrapy."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import scrapy_tidy

PACKAGE = Path(scrapy_tidy.__file__).parent
FLOORS = {
    "errors": 0,
    "patterns": 0,
    "redaction": 0,
    "settings": 1,
    "values": 1,
    "dedup": 2,
    "fields": 2,
    "formats": 2,
    "changes": 3,
    "delivery": 3,
    "report": 3,
    "transform": 3,
    "run": 4,
    "crawl": 5,
}
SCRAPY, PUBLIC = 5, 6


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_name(path): path for path in PACKAGE.rglob("*.py")}


def imports(module):
    """At any depth: an import inside a function counts too."""
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield name if (name := f"{node.module}.{alias.name}") in MODULES else node.module


def floor(module):
    top, _, rest = module.partition(".")
    if top == "scrapy_tidy" and rest != "transform":  # people import that package's own two functions
        return FLOORS.get(rest.partition(".")[0], PUBLIC)
    if top == "scrapy_tidy":
        return PUBLIC
    return SCRAPY if top in ("scrapy", "itemadapter", "itemloaders", "twisted") else 0


def test_no_import_points_up():
    assert [
        (module, name) for module in MODULES for name in imports(module) if floor(name) > floor(module)
    ] == []


def test_no_import_goes_in_a_circle():
    graph = {module: set(imports(module)) & set(MODULES) for module in MODULES}
    assert set(TopologicalSorter(graph).static_order()) == set(MODULES)
