"""`scrapy-tidy clean`: results, messages and exit codes."""

import gzip
import json
from pathlib import Path

import pytest

from scrapy_tidy.formats.readers import read_records
from tests.cli.conftest import jsonl, parsed, saved

MUG, PEN = {"name": "Mug", "stock": 3}, {"name": "Pen", "stock": 7}
MESSY = jsonl(
    {
        "name": " =Caf&eacute;  mug ",
        "sku": "00742",
        "price": "1.299,50 €",
        "added": "25/04/2026",
        "phone": "+49 30 901820",
        "tags": [" a ", "b"],
        "image_urls": ["https://example.com/a.png?utm_source=x", "https://example.com/b.png"],
        "offer": {"cost": "$5 - $7", "ends": "3 May 2026 14:30", "in_stock": "yes"},
        "variants": [{"price": "$1.50"}],
    },
    {
        "name": "Pen",
        "sku": "17",
        "price": "ask us",
        "added": "03/04/2026",
        "tags": [],
        "offer": {"cost": "$2"},
    },
    {"name": "Ink", "big": 10**25, "rating": "8/10", "offer": None},
)


def test_several_inputs_are_one_stream(run):
    Path("a.csv.gz").write_bytes(gzip.compress(b"name;stock\n Mug ;3\n"))
    Path("b.json").write_text('[{"name": "Mug", "stock": "3"}]')
    result = run("clean a.csv.gz b.json -", jsonl(PEN))
    assert parsed(result.stdout) == [MUG, PEN]
    assert "3 items in" in result.stderr


def test_a_whole_column_settles_its_reading(run):
    table = "added;weight;ref\n03/04/2026;1.234;12\n25/04/2026;2,5;A7\n"
    assert parsed(run("clean --field weight=number --columns added,weight,ref", table).stdout) == [
        {"added": "2026-04-03", "weight": 1234, "ref": "12"},
        {"added": "2026-04-25", "weight": 2.5, "ref": "A7"},
    ]


def test_options_are_short_for_settings_and_win_over_them(run):
    line = """clean --mode product --locale de --now 2026-02-25 --field seen=date -s TIDY_LOCALE=en
        --field 'n={"type": "integer", "min": 0}' -s 'TIDY_FIELDS={"code2": "id"}'
        --columns name,seen,n,code2"""
    records = jsonl({"name": "Mug", "seen": "gestern", "n": "1.234", "code2": 5}, {"name": None})
    assert parsed(run(line, records).stdout) == [
        {"name": "Mug", "seen": "2026-02-24", "n": 1234, "code2": "5"}
    ]


def test_a_relative_date_never_counts_from_the_clock(run):
    records = jsonl({"seen": "yesterday"}, {"seen": "yesterday", "scraped_at": "2026-02-25T10:00:00Z"})
    assert parsed(run("clean --field seen=date --columns seen,raw_seen", records).stdout) == [
        {"seen": None, "raw_seen": "yesterday"},
        {"seen": "2026-02-24", "raw_seen": "yesterday"},
    ]


def test_outputs_overwrite_append_and_take_a_format(run):
    for record in (MUG, PEN):
        result = run("clean -O new/last.jsonl -o all.csv -o all.txt:jl -O -:csv", jsonl(record))
    assert saved("new/last.jsonl") == [PEN]
    assert saved("all.txt") == [MUG, PEN]
    assert Path("all.csv").read_text("utf-8-sig").splitlines() == ['"name","stock"', '"Mug","3"', '"Pen","7"']
    assert result.stdout.splitlines()[1:] == ['"Pen","7"']
    assert run("clean -o stdout::csv", jsonl(PEN)).stdout == result.stdout


def test_columns_are_picked_ordered_and_renamed(run):
    record = {"name": "Mug", "offer": {"price": "$5"}, "junk": 1}
    result = run("""clean --columns 'offer.price=Price,offer.currency,"name=Name, full"'""", jsonl(record))
    assert result.stdout == '{"Price":5.0,"offer.currency":"USD","Name, full":"Mug"}\n'


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        ("NAME\nMug", "--columns name", {"name": "Mug"}),
        ("NAME\nMug", "--columns name --field name=text", {"name": "Mug"}),
        ("NAME,name\nMug,Pen", "--columns name,NAME=other", {"name": "Pen", "other": "Mug"}),
        ("Sale Price\n$5", "--columns sale_price=a,sale_price_currency=b", {"a": 5.0, "b": "USD"}),
        ("Offer.SKU\nA1", "--columns offer.sku", {"offer.sku": "A1"}),
        ('{"Offer": {"sku": "A1"}}', "--columns offer.sku", {"offer.sku": "A1"}),
    ],
)
def test_columns_are_found_in_any_spelling(run, table, options, expected):
    assert parsed(run(f"clean {options}", table).stdout) == [expected]


@pytest.mark.parametrize(
    ("columns", "message"),
    [("name", "could be 'NAME' or 'Name'"), ("sku,SKU", "the field 'SKU' twice")],
)
def test_a_column_that_is_not_one_field_is_refused(run, columns, message):
    result = run(f"clean --columns {columns}", jsonl({"NAME": "Mug", "Name": "Pen", "SKU": "A1"}), code=2)
    assert result.stdout == ""
    assert message in result.stderr


def test_reader_options_reach_the_reader(run):
    result = run(
        "clean --header name,stock --encoding cp1252 --input-format tsv", "Café\t3\n".encode("cp1252")
    )
    assert parsed(result.stdout) == [{"name": "Café", "stock": 3}]


@pytest.mark.parametrize("format", ["jsonl", "json", "csv", "tsv", "xlsx", "parquet", "csv.gz"])
@pytest.mark.parametrize("options", ["", "--mode product --field offer.cost=price --field offer.ends=date"])
def test_cleaning_our_own_output_changes_nothing(run, format, options):
    run(f"clean {options} -O out.{format}", MESSY)
    first = [list(record.items()) for record in read_records(f"out.{format}")]
    run(f"clean {options} out.{format} -O out.{format}")
    assert [list(record.items()) for record in read_records(f"out.{format}")] == first
    assert len(first) == 3


def test_dotted_columns_and_lists_in_cells_get_their_settings(run):
    table = 'a.b,links,note\n2 kg,"[""/x"",""/y""]",[sic]\n'
    result = run("clean --field a.b=integer --field links=url -s TIDY_BASE_URL=https://example.com", table)
    assert parsed(result.stdout) == [
        {
            "a.b": 2,
            "a.raw_b": "2 kg",
            "links": ["https://example.com/x", "https://example.com/y"],
            "note": "[sic]",
        }
    ]


def test_a_broken_line_is_named_and_kept_and_the_rest_is_delivered(run):
    Path("in.jsonl").write_text(jsonl(MUG) + '{"name": "Cu\n' + jsonl(PEN))
    result = run("clean in.jsonl -O in.jsonl -s TIDY_REJECTS=rejects.jsonl", code=1)
    assert saved("in.jsonl") == [MUG, PEN]
    assert "in.jsonl, line 2: broken JSON (Unterminated string)\n" in result.stderr
    assert result.stderr.endswith("Error: 1 line couldn't be read; see rejects.jsonl.\n")
    assert [entry["item"] for entry in saved("rejects.jsonl")] == ['{"name": "Cu']


def test_notes_are_few_and_cannot_steer_the_terminal(run):
    result = run("clean --field stok=integer", "Stock \x1b[2J list\nname,stock\nMug,3\n")
    assert r"standard input, line 1: skipped as a title: Stock \x1b[2J list" in result.stderr
    assert result.stderr.count("field 'stok'. Did you mean 'stock'?") == 1
    assert "MODE has no effect" in run("clean -s MODE=product", "").stderr
    result = run("clean", jsonl(MUG) + "oops\n" * 100, code=1)
    assert result.stderr.count("broken JSON") == 5
    assert "100 lines couldn't be read" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("good.jsonl missing.csv", 1, "Error: Can't read missing.csv: No such file or directory."),
        ("good.jsonl .", 1, "Error: Can't read .: Is a directory."),
        ("good.jsonl latin.csv", 1, "Name its encoding with --encoding"),
        ("broken.jsonl", 1, "Error: The input has no records: 1 line couldn't be read"),
        ("deep.jsonl", 1, "nested"),
        ("good.jsonl -s TIDY_REQUIRED=price", 1, "Error: Every item was dropped as invalid"),
        ("good.jsonl broken.jsonl -s TIDY_REJECTS=good.jsonl/x", 1, "rejects file"),
        ("good.jsonl --mode prodcut", 2, "Did you mean 'product'?"),
        ("good.jsonl --field stock=intger", 2, "Did you mean 'integer'?"),
        ("good.jsonl --field stock", 2, "write it as NAME=TYPE."),
        ("good.jsonl -s TIDY_SROT=name", 2, "Did you mean 'TIDY_SORT'?"),
        ("good.jsonl -s TIDY_FIELDS={", 2, "Error: TIDY_FIELDS: "),
        ("good.jsonl -s TIDY_TRANSFORM=p.yaml", 2, "TIDY_TRANSFORM is for crawls."),
        ("good.jsonl -s TIDY_WEBHOOK=http://127.0.0.1/", 2, "TIDY_WEBHOOK is for crawls."),
        ("good.jsonl --columns nmae", 2, "Unknown column 'nmae'. Did you mean 'name'?"),
        ("good.jsonl --columns name,stock=name", 2, "the same field or heading twice"),
        ("good.jsonl --columns ''", 2, "give names with commas between them."),
        ("good.jsonl --input-format cvs", 2, "Did you mean 'csv'?"),
        ("good.jsonl -O out.doc", 2, "Can't tell the format of out.doc"),
        ("good.jsonl -O out:cvs", 2, "Did you mean 'csv'?"),
        ("good.jsonl -o ./out.jsonl", 2, "Two outputs are the same file."),
        ("good.jsonl -s TIDY_REJECTS=./good.jsonl", 2, "is also an input or output"),
        ("good.jsonl -s TIDY_REJECTS=out.jsonl", 2, "is also an input or output"),
        ("good.jsonl -O a.json -s TIDY_REPORT=a.json", 2, "is also an input or output"),
        ("good.jsonl -o latin.csv:json", 2, "Can't append to latin.csv"),
    ],
)
def test_a_failed_run_names_the_cause_and_leaves_the_output_alone(run, arguments, code, message):
    Path("good.jsonl").write_text(jsonl(MUG))
    Path("broken.jsonl").write_text("{oops\n")
    depth = 500_000
    Path("deep.jsonl").write_text('{"a":' * depth + "1" + "}" * depth)
    Path("latin.csv").write_bytes(b"name\nCaf\xe9\n")
    Path("out.jsonl").write_text(jsonl(PEN))
    assert message in run(f"clean {arguments} -O out.jsonl", code=code).stderr
    assert saved("out.jsonl") == [PEN]
    assert not list(Path().glob(".*.tmp"))


def test_a_missed_gate_fails_but_stores_the_output_and_report(run):
    line = """clean -O out.jsonl -s 'TIDY_GATES={"min_items": 5}' -s TIDY_REPORT=report.json"""
    assert "min_items" in run(line, jsonl(MUG), code=1).stderr
    assert saved("out.jsonl") == [MUG]
    assert "min_items" in json.dumps(json.loads(Path("report.json").read_text()))


@pytest.mark.parametrize(("inputs", "name"), [("./mugs.jsonl", "mugs.jsonl"), ("-", "report")])
def test_the_report_is_named_after_the_input(run, inputs, name):
    Path("mugs.jsonl").write_text(jsonl(MUG))
    run(f"clean {inputs} -s TIDY_REPORT=report.json", jsonl(MUG))
    assert json.loads(Path("report.json").read_text())["name"] == name


def test_sorting(run):
    assert parsed(run("clean -s TIDY_SORT=-stock", jsonl(MUG, PEN)).stdout) == [PEN, MUG]


def test_a_cell_that_was_cut_is_kept_in_the_rejects(run):
    run("clean -O out.xlsx -s TIDY_REJECTS=rejects.jsonl", jsonl({"body": "x" * 40_000}))
    assert saved("rejects.jsonl")[0]["item"] == {"body": "x" * 40_000}


def test_a_misspelt_dedup_key_is_pointed_out(run):
    assert (
        "Unknown field 'nme'. Did you mean 'name'?" in run("clean -s TIDY_DEDUP_KEYS=nme", jsonl(MUG)).stderr
    )
