"""One suite for every type of item, through the pipelines and the loaders."""

import copy
import dataclasses
import io
import itertools
import marshal
import pickle
import sqlite3
from collections import OrderedDict
from contextlib import closing
from pathlib import Path
from typing import Any

import attrs
import pydantic
import pytest
import scrapy
from itemadapter import ItemAdapter
from scrapy.settings import Settings
from scrapy.utils.reactor import install_reactor
from scrapy.utils.test import get_crawler

from scrapy_tidy import (
    DedupPipeline,
    DuplicateItem,
    InvalidItem,
    NormalizePipeline,
    ProductLoader,
    Tidy,
    TidyLoader,
    ValidationPipeline,
)
from scrapy_tidy.crawl.crawl import Crawl
from scrapy_tidy.crawl.items import open_item
from scrapy_tidy.exporters import CsvExporter
from tests.crawling import OFFLINE

COST = {"type": "price", "min": 0}


class ScrapyItem(scrapy.Item):
    name = scrapy.Field()
    cost = scrapy.Field(tidy=COST)
    parts = scrapy.Field()


@dataclasses.dataclass
class Dataclass:
    name: Any
    cost: Any = dataclasses.field(default=None, metadata={"tidy": COST})
    parts: Any = None


@dataclasses.dataclass(frozen=True, slots=True)
class FrozenDataclass:
    name: Any
    cost: Any = dataclasses.field(default=None, metadata={"tidy": COST})
    parts: Any = None


@attrs.define
class Attrs:
    name: Any
    cost: Any = attrs.field(default=None, metadata={"tidy": COST})
    parts: Any = None


@attrs.frozen
class FrozenAttrs:
    name: Any
    cost: Any = attrs.field(default=None, metadata={"tidy": COST})
    parts: Any = None


class Pydantic(pydantic.BaseModel):
    name: str
    cost: str | None = pydantic.Field(default=None, json_schema_extra={"tidy": COST})
    parts: Any = None


class FrozenPydantic(Pydantic):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid")


CLASSES = [ScrapyItem, Dataclass, FrozenDataclass, Attrs, FrozenAttrs, Pydantic, FrozenPydantic]
CLEAN = {"name": "A & B", "cost": 5.5, "cost_currency": "EUR", "raw_cost": "5,50 €", "parts": None}

every_class = pytest.mark.parametrize("cls", [dict, OrderedDict, *CLASSES])
with_metadata = pytest.mark.parametrize("cls", CLASSES)


def dirty(cls, **fields):
    return cls(**{"name": " A &amp; B ", "cost": "5,50 €", "parts": None, **fields})


@pytest.fixture
def process():
    if scrapy.version_info < (2, 15):  # It can't do without a reactor.
        install_reactor(Settings()["TWISTED_REACTOR"])
    crawler = get_crawler(settings_dict={**OFFLINE, "TWISTED_REACTOR_ENABLED": False})
    pipelines = [
        each.from_crawler(crawler) for each in (NormalizePipeline, ValidationPipeline, DedupPipeline)
    ]

    def through_pipelines(item):
        for pipeline in pipelines:
            item = pipeline.process_item(item)
        return item

    yield through_pipelines
    Crawl.of(crawler).run.rejects.close()


@every_class
def test_the_item_keeps_its_class_and_gets_derived_fields_beside_their_field(process, cls):
    item = dirty(cls)
    clean = process(item)
    assert isinstance(clean, cls)
    assert type(clean).__name__ == cls.__name__
    assert list(ItemAdapter(clean).items()) == list(CLEAN.items())
    assert item == dirty(cls)


@every_class
def test_it_can_be_pickled_and_copied(process, cls):
    clean = process(dirty(cls))
    for twin in (pickle.loads(pickle.dumps(clean)), copy.deepcopy(clean), copy.copy(clean)):
        assert twin == clean
        assert isinstance(twin, cls)
        assert dict(ItemAdapter(twin)) == CLEAN


@every_class
def test_without_derived_fields_the_class_is_the_same(process, cls):
    assert process(dirty(cls, cost=None)) == cls(name="A & B", cost=None, parts=None)


@every_class
def test_nested_items_and_lists_of_them(process, cls):
    item = dirty(cls, parts=[dirty(cls), {"inner": dirty(cls)}])
    clean = process(item)
    assert ItemAdapter(clean).asdict() == {**CLEAN, "parts": [CLEAN, {"inner": CLEAN}]}
    assert isinstance(ItemAdapter(clean)["parts"][0], cls)
    assert ItemAdapter(item)["parts"][0] == dirty(cls)
    with pytest.raises(DuplicateItem):
        process(item)


@every_class
def test_tidy_gives_plain_dicts(cls):
    assert Tidy().clean(dirty(cls, parts=[dirty(cls)])) == {**CLEAN, "parts": [CLEAN]}
    assert list(Tidy().run([dirty(cls)] * 2)) == [CLEAN]


@with_metadata
def test_metadata_declares_types_and_rules(process, cls):
    assert ItemAdapter(process(dirty(cls, cost="Ask us"))).asdict()["cost"] is None
    with pytest.raises(InvalidItem, match=r"^cost must be at least 0"):
        process(dirty(cls, cost="-5 €"))
    with pytest.raises(InvalidItem, match=r"parts\.cost must be at least 0"):
        process({"parts": [dirty(cls, cost="-5 €")]})


@with_metadata
def test_settings_beat_metadata(cls):
    assert Tidy(fields={"cost": "text"}).clean(dirty(cls))["cost"] == "5,50 €"


@every_class
def test_a_loader_builds_it(cls):
    loader = type("Loader", (TidyLoader,), {"default_item_class": cls})()
    item = loader.add_value("name", " A &amp; B ").add_value("cost", "5,50 €").load_item()
    assert isinstance(item, cls)
    assert {"parts": None, **ItemAdapter(item)} == CLEAN


@pytest.mark.parametrize("cls", [FrozenDataclass, FrozenAttrs, FrozenPydantic])
def test_a_frozen_item_stays_frozen_and_hashable(process, cls):
    clean = process(dirty(cls))
    with pytest.raises((AttributeError, pydantic.ValidationError)):
        clean.name = "other"
    assert hash(clean) == hash(copy.copy(clean))


def test_the_libraries_own_tools_see_derived_fields(process):
    assert dataclasses.asdict(dataclasses.replace(process(dirty(Dataclass)))) == CLEAN
    assert attrs.asdict(attrs.evolve(process(dirty(Attrs, name="B")), name="A & B")) == CLEAN
    assert process(dirty(Pydantic, name="C")).model_dump(warnings=False) == {**CLEAN, "name": "C"}


@dataclasses.dataclass
class PostInit(Dataclass):
    def __post_init__(self):
        self._key = self.name.lower()


@dataclasses.dataclass
class ReadOnly(Dataclass):
    parts: Any = dataclasses.field(init=False, default=property(lambda self: None))


@attrs.define
class Validated:
    name: str = attrs.field(validator=attrs.validators.instance_of(str), alias="title")
    cost: str = attrs.field(converter=str.lower)
    parts: Any = attrs.Factory(lambda: None)


@pydantic.dataclasses.dataclass
class PydanticDataclass:
    name: str
    cost: str
    parts: Any = None


@pytest.mark.parametrize("cls", [PostInit, ReadOnly, Validated, PydanticDataclass])
def test_classes_that_run_code_of_their_own(process, cls):
    loader = type("Loader", (TidyLoader,), {"default_item_class": cls})()
    loaded = loader.add_value("name", " A &amp; B ").add_value("cost", "5,50 €").load_item()
    for item in (loaded, process(cls(" A &amp; B ", "5,50 €"))):
        assert isinstance(item, cls)
        assert dict(ItemAdapter(item)) == CLEAN


def test_a_name_that_cannot_be_an_attribute_gives_a_dict():
    assert TidyLoader(item=Dataclass("A")).add_value("a b", "x").load_item()["a b"] == "x"


def new_class(kind, **hooks):
    """A class with fields `name` and `cost` that no other test has widened."""
    if kind == "item":
        return type("Product", (scrapy.Item,), {"name": scrapy.Field(), "cost": scrapy.Field(), **hooks})
    namespace = {"__annotations__": {"name": Any, "cost": Any}, "__module__": __name__, **hooks}
    bases = (pydantic.BaseModel,) if kind == "pydantic" else ()
    decorate = {
        "dataclass": dataclasses.dataclass(order=True),
        "frozen": dataclasses.dataclass(order=True, frozen=True, slots=True),
        "attrs": attrs.define(order=True),
        "frozen attrs": attrs.frozen(order=True),
    }.get(kind, lambda cls: cls)
    return decorate(type("Product", bases, namespace))


ORDERED = ["dataclass", "frozen", "attrs", "frozen attrs"]
KINDS = ["item", *ORDERED, "pydantic"]


def four_products(cls):
    """They gain no field, a few, more, and one."""
    costs = {"c": None, "d": "€5", "a": "€5 - €9", "b": "Ask us"}
    return [
        ProductLoader(item=cls(name=name, cost=None)).add_value("price", cost).load_item()
        for name, cost in costs.items()
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_items_that_gain_different_fields_are_of_one_class(kind):
    cls = new_class(kind)
    plain, single, ranged, refused = four_products(cls)
    assert type(plain) is cls
    assert type(single) is type(ranged) is type(refused)
    assert list(open_item(ranged)) == ["name", "cost", "price", "currency", "price_max", "raw_price"]
    want = {"name": "d", "cost": None, "price": 5.0, "currency": "EUR", "raw_price": "€5"}
    assert open_item(single) == open_item(copy.deepcopy(single)) == want
    assert dict(ItemAdapter(single)) == (want | {"price_max": None} if "attrs" in kind else want)
    assert "EUR" in repr(single)
    assert "price_max" not in repr(single)


@pytest.mark.parametrize("kind", ORDERED)
def test_ordered_classes_sort_with_and_without_added_fields(kind):
    for items in itertools.permutations(four_products(new_class(kind))):
        assert [item.name for item in sorted(items)] == ["a", "b", "c", "d"]
        assert items[0] <= items[0] >= items[0]
    with pytest.raises(TypeError):
        sorted([items[0], four_products(new_class(kind))[1]])


@pytest.mark.parametrize("kind", KINDS)
def test_a_register_of_subclasses_does_not_see_ours(kind):
    seen = []
    note = classmethod(lambda cls, **_: seen.append(cls))
    cls = new_class(
        kind, __init_subclass__=note, __pydantic_init_subclass__=note, __attrs_init_subclass__=note
    )
    seen.clear()
    assert all(isinstance(item, cls) for item in four_products(cls))
    assert seen == []


@pytest.mark.parametrize("kind", ["frozen", "frozen attrs"])
def test_equal_items_have_one_hash(kind):
    cls = new_class(kind)
    plain, single, *_ = four_products(cls)
    replace = attrs.evolve if "attrs" in kind else dataclasses.replace
    emptied = replace(single, name="c", price=None, currency=None, raw_price=None)
    assert len({plain, emptied}) == len({emptied, plain}) == 1
    assert single == replace(single) != replace(single, currency="USD")
    with pytest.raises(AttributeError):
        single.currency = "USD"


@pytest.mark.parametrize("kind", [*ORDERED, "pydantic"])
def test_a_derived_field_hides_a_property_only_on_its_own_item(kind):
    _, single, _, refused = four_products(new_class(kind, currency=property(lambda self: "own")))
    assert (single.currency, refused.currency) == ("EUR", "own")
    assert "currency" not in open_item(refused)


def test_a_class_keeps_its_own_idea_of_equality(process):
    @dataclasses.dataclass
    class Visit(Dataclass):
        at: int = dataclasses.field(default=0, compare=False, repr=False)

    @dataclasses.dataclass(eq=False)
    class Unique:
        price: str

    visit, unique = process(dirty(Visit)), process(Unique("€5"))
    assert visit == dataclasses.replace(visit, at=1)
    assert "at=" not in repr(visit)
    assert unique != copy.copy(unique)


def test_pydantic_validates_and_dumps_the_fields_that_came_later():
    _, single, ranged, _ = four_products(new_class("pydantic"))
    assert ranged.model_dump()["price_max"] == 9
    assert "price_max" not in single.model_dump()
    assert type(ranged).model_validate_json(ranged.model_dump_json()) == ranged == ranged.model_copy()


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_has_no_column_that_only_other_items_have(kind):
    file = io.BytesIO()
    exporter = CsvExporter(file)
    exporter.export_item(four_products(new_class(kind))[1])
    exporter.finish_exporting()
    header = file.getvalue().decode("utf-8-sig").replace('"', "").split()[0]
    # Older Scrapy has an Item's fields in alphabetical order.
    is_sorted = next(iter(ItemAdapter.get_field_names_from_class(new_class(kind)) or ["name"])) != "name"
    assert header == (
        "cost,price,currency,raw_price,name" if is_sorted else "name,cost,price,currency,raw_price"
    )


def test_the_items_of_a_job_that_the_first_release_paused_load():
    held = Path(__file__).parents[1] / "stored/v1/holding/job/tidy/held.sqlite"
    with closing(sqlite3.connect(f"{held.as_uri()}?immutable=1", uri=True)) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        cells = [cell for name in tables for row in database.execute(f"SELECT * FROM {name}") for cell in row]

    class Unpickler(pickle.Unpickler):
        def find_class(self, module, name):
            return super().find_class("tests.stored.shop" if module == "shop" else module, name)

    pickles = [cell for cell in cells if isinstance(cell, bytes) and b"_restore" in cell]
    items = {type(item).__name__: item for item in (Unpickler(io.BytesIO(each)).load() for each in pickles)}
    assert open_item(items["Film"]) == {
        "sku": "f",
        "size": 6,
        "price": 6,
        "currency": "EUR",
        "raw_price": "6 €",
    }
    assert items["Book"]["raw_price"] == "$1"


def test_pydantic_counts_derived_fields_as_set(process):
    clean = process(Pydantic(name="A & B", cost="5,50 €"))
    assert {**clean.model_dump(exclude_unset=True, warnings=False), "parts": None} == CLEAN


def test_derived_fields_and_serializers_reach_the_feeds(crawl):
    prelude = """
        import dataclasses, attrs, pydantic

        class A(scrapy.Item):
            name = scrapy.Field(serializer=str.upper)
            price = scrapy.Field()

        @dataclasses.dataclass(frozen=True, slots=True)
        class B:
            name: str = dataclasses.field(metadata={"serializer": str.upper})
            price: str

        @attrs.frozen
        class C:
            name: str = attrs.field(metadata={"serializer": str.upper})
            price: str

        class D(pydantic.BaseModel):
            name: str
            price: str
    """
    settings = """{"FEEDS": {
        "all.csv": {"format": "csv"},
        "b.jsonl": {"format": "jsonl", "item_classes": [B]},
        "scrapys.marshal": {"format": "marshal"},
    }}"""
    pages = "[[cls(name=f' {cls.__name__.lower()} ', price='€5') for cls in (A, B, C, D)]]"
    result = crawl(pages, prelude=prelude, settings=settings)
    assert result.code == 0
    want = [{"name": name, "price": 5.0, "currency": "EUR", "raw_price": "€5"} for name in "ABCd"]
    with (crawl.folder / "scrapys.marshal").open("rb") as file:
        assert [marshal.load(file) for _ in want] == want
    assert crawl.jsonl("b.jsonl") == want[1:2]
    assert crawl.csv("all.csv") == [{**row, "price": "5.0"} for row in want]


def test_bad_metadata_stops_the_crawl_and_loses_nothing(crawl):
    prelude = "class A(scrapy.Item):\n    cost = scrapy.Field(tidy='prise')"
    result = crawl("[[A(cost='5')]]", prelude=prelude, settings={"TIDY_REJECTS": "rejects.jsonl"})
    assert result.code == 1
    assert "A.cost: Unknown type 'prise'. Did you mean 'price'?" in result.log
    assert crawl.jsonl("rejects.jsonl")[0]["item"] == {"cost": "5"}
