"""The example project, run in a copy: by the demo, and by `scrapy crawl`."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from scrapy_tidy.delivery.destinations import read_source

ROOT = Path(__file__).parents[1]
ITEMS_OUT = {"shop": 25, "shop_de": 23, "jobs": 22, "events": 22, "contacts": 22, "homes": 9}

# A spider, the name or title of one of its records, and some of that record's values.
VALUES = [
    ("shop", "Cast-Iron Skillet & Lid", {"price": 34.99, "review_count": 2300, "sku": "00417"}),
    ("shop", "Café Espresso Machine", {"price": 1299, "currency": "USD", "rating": 4, "in_stock": True}),
    ("shop", "Chef's Knife, 8 inch", {"price": None, "raw_price": "Call for price", "rating": 4.6}),
    ("shop", "Stoneware Mug Set", {"price_max": 38, "url": "http://shop.example/p/stoneware-mug-set"}),
    ("shop", "Dutch Oven 5½ qt", {"price": 89.99}),
    ("shop_de", "Küchenmaschine Pro", {"price": 479, "currency": "EUR", "added": "2026-01-14"}),
    ("shop_de", 'Kaffeevollautomat "Barista"', {"price": 1299, "added": "2026-02-03"}),
    ("shop_de", "Wasserkocher 1,7 l", {"stock": 1250, "added": "2026-03-13"}),
    ("shop_de", "Gusseisenbräter oval", {"price": 89.95, "stock": 0}),
    ("shop_de", "Weinkühlschrank", {"added": None, "raw_added": "demnächst"}),
    ("jobs", "Senior Data Engineer", {"salary": 140000, "salary_max": 175000, "salary_unit": "year"}),
    ("jobs", "Barista", {"sponsored": True, "company": "Café Lumen", "posted": "2026-03-15"}),
    ("jobs", "Research Scientist", {"raw_salary": "Competitive", "skills": ["R", "Statistics"]}),
    ("jobs", "Technical Writer", {"posted": "2026-03-12", "description": "Six-month contract."}),
    ("events", "Midsummer Ceilidh", {"date": "2026-06-20T20:00:00+01:00", "currency": "GBP"}),
    ("events", "Spring Book Fair", {"date": "2026-04-03", "date_end": "2026-04-05", "price": 0}),
    ("events", "Pottery for Beginners", {"date": "2026-05-04", "seats_left": 0, "wheelchair_access": False}),
    ("contacts", "José Martínez", {"email": "jose@northgate.example", "role": "Data Lead"}),
    ("contacts", "Amara Okafor", {"email": "amara@pellokoro.example", "phone": "+16175550150"}),
    ("contacts", "Wei Zhang", {"phone_extension": "204", "domain": "people.example"}),
    ("homes", "Flat by the Old Harbour", {"area": 85, "area_unit": "m²", "to_station_unit": "m"}),
    ("homes", "Stone Cottage", {"area": 83.612736, "plot": 2023.4282112, "country": "GB"}),
    ("homes", "New-Build Apartments", {"area": 50, "area_max": 70, "country": "ES"}),
    ("homes", "Garden Villa", {"price": 12_000_000, "bedrooms": None, "raw_bedrooms": "4 or more"}),
]


def copy_project(folder):
    leftovers = shutil.ignore_patterns(".*", "output", "__pycache__")
    return shutil.copytree(ROOT / "example_project", folder / "example_project", ignore=leftovers)


def python(*args, cwd):
    env = {**os.environ, "PYTHONUTF8": "1", "COLUMNS": "120"}
    command = [sys.executable, *map(str, args)]
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8", timeout=300)


def run_demo(project):
    return python(project / "demo.py", cwd=project.parent)


def records(project, name):
    return [json.loads(line) for line in (project / "output" / f"{name}.jsonl").read_bytes().splitlines()]


def text_feeds(project):
    paths = [project / "output" / f"{name}.{each}" for name in ITEMS_OUT for each in ("csv", "jsonl")]
    return {path.name: path.read_bytes() for path in paths}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A copy of the project that the demo has run in, and what it printed."""
    project = copy_project(tmp_path_factory.mktemp("demo"))
    result = run_demo(project)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    return project, result.stdout


@pytest.fixture
def project(demo):
    return demo[0]


@pytest.mark.parametrize(("spider", "label", "expected"), VALUES)
def test_values_in_the_feeds(project, spider, label, expected):
    [record] = [each for each in records(project, spider) if label in (each.get("name"), each.get("title"))]
    assert {name: record[name] for name in expected} == expected


@pytest.mark.parametrize(("spider", "count"), ITEMS_OUT.items())
def test_each_spider_has_its_feeds_report_and_rejects(project, spider, count):
    with (project / "output" / f"{spider}.csv").open(encoding="utf-8-sig", newline="") as file:
        urls = [row["url"] for row in csv.DictReader(file)]
    assert urls == [record["url"] for record in records(project, spider)]
    assert len(set(urls)) == len(urls) == count
    assert spider in (project / "output" / f"{spider}.html").read_text(encoding="utf-8")
    assert sum(each["reason"].startswith("invalid") for each in records(project, f"{spider}.rejects")) == 1


def test_the_shop_is_in_a_database_too(project):
    rows = read_source(f"sqlite:///{project}/output/shop.db")
    assert [row["price"] for row in rows] == [record["price"] for record in records(project, "shop")]


def test_the_workbook_is_sorted_by_price_with_nulls_last(project):
    header, *rows = openpyxl.load_workbook(project / "output" / "shop_de.xlsx").active.values
    *prices, last = [row[header.index("price")] for row in rows]
    assert prices[:3] == [2190, 1299, 1049]
    assert prices == sorted(prices, reverse=True)
    assert last is None


def test_the_screen_shows_rows_summaries_and_files_but_no_log(demo):
    project, screen = demo
    lines = [" ".join(line.split()) for line in screen.splitlines()]
    before = lines.index("before CafÃ© Espresso Machine $1,299.00 (1,024)")
    assert lines[before + 1] == "after Café Espresso Machine 1299.0 USD 1024"
    assert "before Senior Data Engineer $140K – $175K a year Posted 3 days ago" in lines  # a loader's input
    assert screen.count("30 items in, 25 out") == 1
    assert str(project / "output") in screen
    assert "INFO" not in screen


def test_the_second_day_shows_what_has_changed(demo):
    project, screen = demo
    rows = [
        (row["tidy_change"], row["name"], row.get("previous_price")) for row in records(project, "changes")
    ]
    assert rows == [
        ("changed", "Copper Saucepan", 142),
        ("new", "Enamel Milk Pan", None),
        ("changed", "Santoku Knife 三徳包丁", 118),
        ("gone", "Mortar and Pestle", None),
    ]
    assert "changed Copper Saucepan 119.0 USD 142.0" in " ".join(screen.split())
    assert "missing records of laden.example (the site had failures)" in screen
    assert "HTTP 503" in (project / "output" / "prices.html").read_text(encoding="utf-8")


def test_a_second_run_gives_the_same_result(demo):
    project, screen = demo
    feeds = text_feeds(project)
    assert run_demo(project).stdout == screen
    assert text_feeds(project) == feeds


def test_scrapy_crawl_needs_no_demo_and_no_extras(project, tmp_path, monkeypatch):
    for name in ("duckdb", "pyarrow", "redis", "scrapy_redis"):
        (tmp_path / f"{name}.py").write_text("raise ModuleNotFoundError(name=__name__)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    result = python("-m", "scrapy", "crawl", "shop", "-O", tmp_path / "shop.csv", cwd=project)
    assert result.returncode == 0, result.stderr
    assert "WARNING" not in result.stderr
    assert (tmp_path / "shop.csv").read_bytes() == (project / "output" / "shop.csv").read_bytes()


def test_the_demo_fails_when_sites_break(tmp_path):
    project = copy_project(tmp_path)
    page = project / "site" / "people.example" / "index.html"
    page.write_bytes(page.read_bytes().replace(b'class="email"', b'class="mail"'))
    shutil.rmtree(project / "site" / "jobs.example")
    result = run_demo(project)
    assert result.returncode == 1
    assert [line.split()[0] for line in result.stderr.splitlines() if "failed" in line] == [
        "jobs",
        "contacts",
    ]
    assert "min_fill" in result.stdout


@pytest.mark.skipif(os.name != "posix", reason="the scripts are for a POSIX shell")
@pytest.mark.parametrize("script", ["example_project/run", "tests/run"])
def test_a_script_says_so_when_there_is_no_python(tmp_path, script):
    for name in (script, ".ci/environment.sh", "setup.cfg", "pyproject.toml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "bin").mkdir()
    for program in ("cat", "cksum", "dirname"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    result = subprocess.run(
        [tmp_path / script], env={"PATH": str(tmp_path / "bin")}, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert "needs Python 3.15 or newer" in result.stderr
