"""Each page of the guide, followed as it is written, gives what it shows."""

import csv
import doctest
import json
from pathlib import Path

from openpyxl import load_workbook

from tests.guide.conftest import SITES, Page
from tests.sqlite import query


def shown(cell):
    return "" if cell is None else str(cell).removesuffix(".0")


def rows_of(path):
    if path.endswith(".csv"):
        return list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))
    sheet = load_workbook(path).active
    header, *rows = ([shown(cell) for cell in row] for row in sheet.values)
    return [dict(zip(header, row, strict=True)) for row in rows]


def assert_shows(table, rows):
    assert [{name: row[name] for name in table[0]} for row in rows] == table


def test_the_first_crawl(project):
    page = project.follow("first-crawl.md")
    log = project.run(page.commands[0])
    assert_shows(page.table(0), rows_of("shop.csv"))
    assert len(rows_of("shop.xlsx")) == 3
    assert doctest.OutputChecker().check_output(f"...{page.blocks('text')[0]}...", log, doctest.ELLIPSIS), log

    project.add_settings(page.blocks("python")[-1])
    log = project.run(page.commands[0])
    assert "none in doubt" in log
    assert "Passed 2 gates. The report is in shop.html" in log


def test_a_script_gets_the_result(project):
    project.follow("first-crawl.md")
    project.follow("running.md")
    project.run("python run.py")
    assert len(rows_of("shop.csv")) == 3

    project.pages["http://shop.example/"] = 503
    assert "The crawl failed: ['No item was scraped" in project.run("python run.py", code=1)
    assert len(rows_of("shop.csv")) == 3


OWN_ITEMS = """
from scrapy import Field, Item

class Product(Item):
    name, price, added, size, image_urls, images = (Field() for _ in range(6))
"""
OWN_PIPELINE = """
import sqlite3
from myproject.items import Product

class Database:
    def process_item(self, item):
        assert type(item) is Product
        row = {**item, "images": len(item["images"]), "image_urls": " ".join(item["image_urls"])}
        with sqlite3.connect("own.db") as database:
            database.execute("CREATE TABLE IF NOT EXISTS t (name, price, added, size, image_urls, images)")
            database.execute(f"INSERT INTO t ({','.join(row)}) VALUES (:{',:'.join(row)})", row)
        return item
"""
OWN_SETTINGS = """
ITEM_PIPELINES = {"scrapy.pipelines.files.FilesPipeline": 295, "myproject.pipelines.Database": 300}
FILES_STORE, FILES_URLS_FIELD, FILES_RESULT_FIELD = "files", "image_urls", "images"
"""
OWN_SPIDER = """
import scrapy
from itemloaders.processors import Identity, Join, TakeFirst
from scrapy.loader import ItemLoader
from myproject.items import Product

class Loader(ItemLoader):
    default_output_processor, name_out, image_urls_out = TakeFirst(), Join(), Identity()

class Shop(scrapy.Spider):
    name, start_urls = "shop", ["http://shop.example/"]

    def parse(self, response):
        for product in response.css(".product"):
            loader = Loader(Product(size="42"), product)
            loader.add_css("name", "h2 ::text")
            loader.add_css("price", ".price::text")
            loader.add_css("added", ".added::text")
            loader.add_value("image_urls", "photo.png")
            yield loader.load_item()
        yield from response.follow_all(css="a.next")
"""


def test_an_existing_project_keeps_its_loader_and_pipelines(project):
    project.add("myproject/items.py", OWN_ITEMS)
    project.add("myproject/pipelines.py", OWN_PIPELINE)
    project.add("myproject/spiders/shop.py", OWN_SPIDER)
    project.add_settings(OWN_SETTINGS)
    project.pages[photo := "http://shop.example/photo.png"] = b"picture"
    page = project.follow("existing-project.md")
    project.run("scrapy crawl shop -O items.jsonl")
    assert set(query("own.db", "SELECT * FROM t")) == {
        ("Acme Kettle", 1299.5, "2026-04-03", "42", photo, 1),
        ("Mug & saucer", 8.0, "2026-04-25", "42", photo, 1),
        ("Toaster", None, "2026-02-01", "42", photo, 1),
        (None, 5.0, None, "42", photo, 1),
    }
    assert query("own.db", "SELECT count(*) FROM t") == [(4,)]
    [rejects] = Path(".scrapy/tidy/rejects").iterdir()
    assert "Call us" in rejects.read_text()
    assert "TIDY_FIELDS = {" in project.run(page.commands[0])


def test_the_price_monitor(project):
    project.follow("first-crawl.md")
    page = project.follow("price-monitor.md")
    [crawl], url = page.commands, "http://prices.example/"
    project.run(crawl)
    assert [row["tidy_change"] for row in rows_of("changes.xlsx")] == ["new"] * 3

    second_day = (SITES / "prices.example" / "second-day.html").read_bytes()
    project.pages[url] = second_day.replace(b'"price"', b'"redesigned"')
    assert "Missed the gate min_fill" in project.run(crawl, code=1)
    assert dict(query("prices.db", "SELECT sku, price FROM products")) == {"K1": 29.99, "M2": 8, "T3": 45}
    assert len(rows_of("changes.xlsx")) == 3

    project.pages[url] = second_day
    project.run(crawl)
    assert_shows(page.table(0), sorted(rows_of("changes.xlsx"), key=lambda row: row["sku"]))
    prices = dict(query("prices.db", "SELECT sku, price FROM products"))
    assert prices == {"K1": 24.99, "M2": 8, "P4": 15}
    assert [price for _, price in query("prices.db", page.blocks("sql")[0])] == [29.99, 24.99]

    project.pages[url] = second_day.replace(b"P4", b"P5").replace(
        b"</body>", b'<a class="next" href="2.html">'
    )
    project.pages[f"{url}2.html"] = 503
    project.run(crawl)
    assert [(row["sku"], row["tidy_change"]) for row in rows_of("changes.xlsx")] == [("P5", "new")]


def test_leads_from_two_directories(project):
    project.follow("first-crawl.md")
    page = project.follow("leads.md")
    project.run(page.commands[0])
    assert_shows(page.table(1), rows_of("leads.xlsx"))
    assert json.loads(Path("leads-rejects.jsonl").read_text())["item"]["address"] == "12 N. Main St."

    project.run("scrapy crawl leads -O both.jsonl -s TIDY_MODE= -s TIDY_DEDUP_MATCH= -s TIDY_DEDUP_KEEP=")
    lines = Path("both.jsonl").read_text().splitlines(keepends=True)
    Path("pages.jsonl").write_text("".join(line for line in lines if "phone" in line))
    Path("chamber.jsonl").write_text("".join(line for line in lines if "email" in line))
    project.run(page.commands[1])
    assert_shows(page.table(1), rows_of("all.xlsx"))


def test_property_listings(project):
    project.follow("first-crawl.md")
    page = project.follow("listings.md")
    project.run(page.commands[0])
    rows = rows_of("homes.xlsx")
    assert_shows(page.table(1), rows)
    assert rows[-1]["description"] == "Near the park, with a garden."
    assert json.loads(rows[-1]["photos"]) == ["http://homes.example/42.jpg"]
    scraped = "".join(path.read_text(encoding="utf-8") for path in SITES.glob("homes.example/*/*"))
    assert all(f">{cell}<" in scraped for row in page.table(0) for cell in row.values())


def test_the_readme_shows_what_a_crawl_gives(project):
    readme = Page("../README.md")
    project.add_settings(readme.files["settings.py"])
    project.pages["http://shop.example/de/"] = b'<html lang="de"></html>'
    pairs = [[json.loads(f"{{{cell.strip('`')}}}") for cell in row.values()] for row in readme.table(0)]
    items = [{"name": f"Item {number}", **scraped} for number, (scraped, _) in enumerate(pairs)]
    spider = f"""
import scrapy

class Shop(scrapy.Spider):
    name, start_urls = "shop", ["http://shop.example/de/"]

    def parse(self, response):
        yield from {items!a}
"""
    project.add("myproject/spiders/shop.py", spider)
    project.run("scrapy crawl shop -O shop.xlsx -O shop.json")
    for item, (_, clean) in zip(json.loads(Path("shop.json").read_bytes()), pairs, strict=True):
        assert item.items() >= clean.items()
