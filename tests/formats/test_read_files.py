"""Workbooks, Parquet, gzip, and files that aren't what they should be."""

import gzip
import random
from contextlib import suppress
from datetime import date, datetime, time, timedelta

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter

from scrapy_tidy.errors import InputError, SettingsError
from scrapy_tidy.formats.files import open_output
from scrapy_tidy.formats.readers import read_records

RECORDS = [{"name": "=Café\r\x01 a_x1200_.jpg _x000D_", "code": "007"}, {"name": "'=x", "code": "NA"}]
FORMATS = ["csv", "json", "jsonl", "xlsx", "parquet"]


def written(path):
    with open_output(str(path)) as writer:
        for record in RECORDS:
            writer.write(record)
    return path


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


@pytest.mark.parametrize("format", FORMATS)
def test_our_own_files_read_back_plain_gzipped_and_unnamed(tmp_path, format):
    path = written(tmp_path / f"out.{format}")
    assert list(read_records(path)) == RECORDS
    for name in (f"OUT.{format.upper()}.GZ", "download"):
        (tmp_path / name).write_bytes(gzip.compress(path.read_bytes()))
        assert list(read_records(tmp_path / name)) == RECORDS


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_damage_raises_nothing_but_input_errors(tmp_path, format, pack):
    rng = random.Random(3)
    path = written(tmp_path / f"out.{format}")
    whole = pack(path.read_bytes())
    for _ in range(40):
        at = rng.randrange(len(whole))
        path.write_bytes(rng.choice([whole[:at], whole[:at] + rng.randbytes(1) + whole[at + 1 :]]))
        with suppress(InputError):
            assert all(type(record) is dict for record in read_records(path))


def test_cells_are_read_as_the_sheet_shows_them(tmp_path):
    path = tmp_path / "in.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("B1", "Price list")
        sheet.write_row("B3", ["day", "time", "zip", "sum", "ok", "price"])
        sheet.write("B4", date(2026, 4, 3), book.add_format({"num_format": "dd/mm/yyyy"}))
        sheet.write("C4", datetime(2026, 4, 3), book.add_format({"num_format": "yyyy-mm-dd hh:mm"}))
        sheet.write("D4", 742, book.add_format({"num_format": "00000"}))
        sheet.write_formula("E4", "=1+1", value=2)
        sheet.write_row("F4", [False, 1.5])
    assert list(read_records(path)) == [
        {
            "day": date(2026, 4, 3),
            "time": datetime(2026, 4, 3),
            "zip": "00742",
            "sum": 2,
            "ok": False,
            "price": 1.5,
        }
    ]


def test_shared_strings_are_unescaped_once(tmp_path):
    texts = ["a\rb\x01", "_x000D_", "_x005F_", "box005F_1", "a_x1200_.jpg"]
    path = workbook(tmp_path / "in.xlsx", one=[["text"], *([text] for text in texts)])
    assert [record["text"] for record in read_records(path)] == texts


def test_a_formula_without_a_saved_value_is_pointed_out(tmp_path, caplog):
    book = openpyxl.Workbook()
    for row in (["name", "price"], ["Cup", None], ["Mug", "=1+1"], ["Pot", "=2+2"]):
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    assert [record["price"] for record in read_records(tmp_path / "in.xlsx")] == [None] * 3
    assert "no saved value were read as null: 2, the first in Sheet, row 3" in caplog.text


@pytest.mark.parametrize("options", [{}, {"date_1904": True}, {"constant_memory": True}])
def test_other_kinds_of_cell_and_sheet(tmp_path, options, caplog):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx", options) as book:
        sheet = book.add_worksheet("Data")
        sheet.write_row("A1", ["rich", "day", "clock", "took", "error", "gap", "huge"])
        sheet.write_rich_string("A2", "a ", book.add_format({"bold": True}), "b")
        sheet.write("B2", date(2026, 4, 3), book.add_format({"num_format": 14}))
        sheet.write("C2", 0.5, book.add_format({"num_format": "hh:mm"}))
        sheet.write("D2", 1.5, book.add_format({"num_format": "[h]:mm"}))
        sheet.write_formula("E2", "=1/0", value="#DIV/0!")
        sheet.write("G2", 1e20, book.add_format({"num_format": 14}))
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Data!$D$2:$D$2"})
        book.add_chartsheet().set_chart(chart)
        hidden = book.add_worksheet()
        hidden.write_row("A1", ["other", "table"])
        hidden.hide()
    [record] = read_records(tmp_path / "in.xlsx")
    assert list(record.values()) == ["a b", date(2026, 4, 3), time(12), timedelta(1.5), "#DIV/0!", None, 1e20]
    assert "no saved value" not in caplog.text


def test_a_table_goes_on_over_sheets(tmp_path):
    path = workbook(tmp_path / "in.xlsx", one=[["a"], [1]], empty=[], two=[["a"], [2]])
    assert list(read_records(path)) == [{"a": 1}, {"a": 2}]


def test_our_own_split_workbook_reads_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("scrapy_tidy.formats.xlsx_writer.SHEET_ROWS", 1)
    path = written(tmp_path / "out.xlsx")
    assert list(read_records(path)) == RECORDS
    assert list(read_records(path, sheet="Sheet2")) == RECORDS[1:]


def test_a_page_of_notes_is_skipped_aloud(tmp_path, caplog):
    caplog.set_level("INFO")
    path = workbook(tmp_path / "in.xlsx", Notes=[["Read me"], ["Prices are net"]], Data=[["a", "b"], [1, 2]])
    assert list(read_records(path)) == [{"a": 1, "b": 2}]
    assert "(see --sheet): Notes" in caplog.text


def test_different_tables_need_a_choice(tmp_path):
    path = workbook(tmp_path / "in.xlsx", Notes=[["Read me"]], Data=[["a"], [2]])
    with pytest.raises(InputError, match="Choose one with --sheet: Notes, Data"):
        list(read_records(path))
    assert list(read_records(path, sheet="Data")) == [{"a": 2}]
    with pytest.raises(SettingsError, match="Did you mean 'Data'"):
        list(read_records(path, sheet="dat"))


def test_parquet_keeps_its_types(tmp_path):
    records = [{"id": 2**62, "day": date(2026, 4, 3), "tags": ["a"], "offer": {"price": 1.5}}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "in.parquet")
    assert list(read_records(tmp_path / "in.parquet")) == records


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("missing.csv", None, "Can't read .*missing.csv: No such file"),
        ("in.xls", b"x", "can't read .xls files"),
        ("in.xlsx", b"a,b\n", "not an XLSX workbook"),
        ("in.parquet", b"a,b\n", "not a Parquet file"),
        ("in.csv.gz", gzip.compress(b"a,b\n1,2\n", mtime=0)[:-6], "gzip data is damaged or cut short"),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_records(tmp_path / name))
