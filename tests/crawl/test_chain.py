"""The items of one page take our first steps together, and end as if each had gone alone."""

import pytest

from tests.crawling import FIVE_PIPELINES

PRELUDE = """
import dataclasses
from scrapy_tidy import ProductLoader

class Shelf(scrapy.Item):
    name = scrapy.Field()
    price = scrapy.Field()

@dataclasses.dataclass
class Offer:
    name: str
    price: str

class Trap(str):
    def __str__(self):
        raise RuntimeError("trapped")

class First:
    def process_item(self, item):
        return item

def loaded(response):
    loader = ProductLoader(response=response)
    loader.add_value("name", " Pan ")
    loader.add_value("price", "7,50 €")
    return loader.load_item()
"""
PLAIN = """
    {"name": " Kettle ", "price": "1.299 €"}, Shelf(name="Mug", price="4,20 €"), {"price": "5 €"},
    {"price": "Auf Anfrage", "name": "Lid"}, Offer("Pot", "9 €"), {"name": "Kettle", "price": "1.299 €"},
"""
SETTINGS = {"TIDY_MODE": "product", "TIDY_ENRICH": ["domain"]}
REACTORS = [
    "twisted.internet.asyncioreactor.AsyncioSelectorReactor",
    "twisted.internet.selectreactor.SelectReactor",
]


def outcome(crawl, items, pipelines, *args):
    pages = f"[lambda response: [{items}]]"
    result = crawl(
        pages, "-O", "out.jsonl", *args, settings=SETTINGS, pipelines=pipelines, prelude=PRELUDE, lang="de"
    )
    counts = {name: value for name, value in result.stats.items() if name.startswith(("tidy/", "item_"))}
    return result.code, crawl.jsonl("out.jsonl"), counts


@pytest.mark.parametrize(
    ("items", "reactor"),
    [(PLAIN, REACTORS[0]), (f"{PLAIN} loaded(response)", REACTORS[0]), (PLAIN, REACTORS[1])],
    ids=["plain", "with a loader's item", "without asyncio"],
)
def test_together_is_as_alone(crawl, items, reactor):
    args = ("-s", f"TWISTED_REACTOR={reactor}", "-s", "FORCE_CRAWLER_PROCESS=1")
    code, rows, counts = outcome(crawl, items, FIVE_PIPELINES, *args)
    assert [row["price"] for row in rows[:4]] == [1299.0, 4.2, None, 9.0]
    assert (code, rows, counts) == outcome(crawl, items, {"shop.First": 1, **FIVE_PIPELINES}, *args)


def test_an_error_costs_only_its_own_item(crawl):
    items = '{"name": "Mug", "price": "Auf Anfrage"}, {"name": "Pan", "note": Trap()}, {"name": "Lid"}'
    code, _, counts = outcome(crawl, items, FIVE_PIPELINES)
    assert code == 1
    assert [row["name"] for row in crawl.jsonl("out.jsonl")] == ["Mug", "Lid"]
    [rejects] = crawl.folder.glob(".scrapy/tidy/rejects/shop-*.jsonl")
    [reject] = crawl.jsonl(rejects)
    assert (reject["item"]["name"], reject["reason"]) == ("Pan", "not cleaned: RuntimeError('trapped')")
    assert (counts["item_scraped_count"], counts["tidy/refused/price"]) == (2, 1)


@pytest.mark.parametrize(
    ("item", "pipelines"),
    [("{}", FIVE_PIPELINES), ("Shelf()", {"scrapy_tidy.DedupPipeline": 100})],
    ids=["dict", "Item"],
)
def test_a_callback_that_awaits_may_fill_one_item_again_and_again(crawl, item, pipelines):
    prelude = f"""{PRELUDE}
import asyncio

async def refill(response):
    item, inner = {item}, Shelf(name=[])
    for size in "SML":
        item["name"], item["price"], inner["name"][:] = size, {{"inner": inner}}, [size]
        yield item
        await asyncio.sleep(0)
"""
    pages = "[lambda response: [response.request.replace(callback=refill, cb_kwargs={}, dont_filter=True)]]"
    assert crawl(pages, "-O", "out.jsonl", prelude=prelude, pipelines=pipelines).code == 0
    wanted = [{"name": size, "price": {"inner": {"name": [size]}}} for size in "SML"]
    assert crawl.jsonl("out.jsonl") == wanted


def test_a_projects_own_pipeline_manager_gets_each_item_first(crawl):
    prelude = """
    from scrapy.pipelines import ItemPipelineManager

    class Manager(ItemPipelineManager):
        async def process_item_async(self, item):
            return await super().process_item_async({**item, "price": "$5"})
    """
    crawl([[{"n": 1}, {"n": 2}]], "-O", "out.jsonl", "-s", "ITEM_PROCESSOR=shop.Manager", prelude=prelude)
    assert [row["price"] for row in crawl.jsonl("out.jsonl")] == [5.0, 5.0]
