import datetime
import gzip
import json

import openpyxl
import pandas
import polars
import pyarrow.parquet
import pytest

from dre import InputError, read_table
from dre.io import limits
from dre.tables import as_table

HEADER = ["City", "Share", "Note"]
ROWS = [["Zürich", "0.70", "a, b"], ["Århus", "007", ""]]
CSV = 'City,Share,Note\nZürich,0.70,"a, b"\nÅrhus,007,\n'


def read(tmp_path, name, content, **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, **options)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", CSV),
        ("t.csv", CSV.replace("\n", "\r\n").encode("utf-8-sig")),
        ("t.csv", CSV.replace("\n", "\r")),
        ("t.csv", CSV.encode("utf-16")),
        ("t.csv", CSV.encode("cp1252")),
        ("t.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        ("t.csv", "City;Share;Note\nZürich;0.70;a, b\nÅrhus;007;\n"),
        ("t.csv", "sep=;\nCity;Share;Note\nZürich;0.70;a, b\nÅrhus;007;\n"),
        ("t.tsv", "City\tShare\tNote\nZürich\t0.70\ta, b\nÅrhus\t007\n"),
        ("t.csv", "Cities, 2024\n\n" + CSV + "\n,,\n"),
        ("t.csv", "Cities,,\n" + CSV),
        ("t.csv", "# exported, by a tool, today\n" + CSV),
        ("t.csv", "Title,Cities\n" + CSV),
        ("t.csv", CSV.replace("Årh", "City,Share,Note\nÅrh")),
        ("t.csv", ',City,Share,Note,\n,Zürich,0.70,"a, b",\n,Århus,007,,\n'),
        (
            "t.md",
            "Text\n\n| City | Share | Note |\n|:--|--:|-|\n| Zürich | 0.70 | a, b |\n|Århus|007|",
        ),
        ("t.txt", "City | Share | Note\n--- | --- | ---\nZürich | 0.70 | a, b\nÅrhus | 007 |\n"),
        ("t.json", json.dumps({"header": HEADER, "rows": ROWS})),
        ("t.json", json.dumps({"columns": HEADER, "data": ROWS})),
        ("t.json", json.dumps([HEADER, *ROWS])),
        ("t.json", '{"City": ["Zürich", "Århus"], "Share": [0.70, "007"], "Note": ["a, b", null]}'),
        ("t.json", '[{"City":"Zürich","Share":0.70,"Note":"a, b"},{"City":"Århus","Share":"007"}]'),
        ("t.jsonl", '{"City":"Zürich","Share":0.70,"Note":"a, b"}\n{"City":"Århus","Share":"007"}'),
        (
            "t.html",
            "<table><tr><th>City<th>Share<th>Note<tr><td><b>Z&uuml;rich</b><td>0.70<td>a,\n b"
            "<tr><td>Århus<span style='display: none'>x</span><td>007</table>",
        ),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, content):
    table = read(tmp_path, name, content)
    assert (table.header, table.rows) == (HEADER, ROWS)


def test_a_title_is_kept_but_an_empty_corner_is_a_header(tmp_path):
    assert read(tmp_path, "t.csv", "Cities\n" + CSV).title == "Cities"
    assert read(tmp_path, "t.csv", ",2024\nSales,5\n").header == ["", "2024"]
    assert read(tmp_path, "t.csv", "Name,,\nA,1,2\nB,3,4\n").header == ["Name", "", ""]


def test_a_long_row_and_a_repeated_column_name_lose_nothing(tmp_path):
    table = read(tmp_path, "t.csv", "a,a\n1,2\n3,4,5\n6,7\n")
    assert (table.header, table.rows[1]) == (["a", "a", ""], ["3", "4", "5"])


@pytest.mark.parametrize(
    ("top", "header"),
    [
        ("Shop,Sales,Share\n,kg,-\n", ["Shop", "Sales / kg", "Share"]),
        ("Who,Figures,\nShop,Sales,Share\n", ["Who / Shop", "Figures / Sales", "Share"]),
    ],
)
def test_a_second_header_row_joins_the_first(tmp_path, top, header):
    table = read(tmp_path, "t.csv", top + "A,5,0.1\nB,6,0.9\n")
    assert (table.header, len(table.rows)) == (header, 2)


def test_quotes_that_are_text_are_kept(tmp_path):
    table = read(tmp_path, "t.csv", 'Song,Size\n"Heroes" (live),12"\nLow,7"\n')
    assert table.rows == [['"Heroes" (live)', '12"'], ["Low", '7"']]


def test_a_chinese_legacy_encoding_is_detected(tmp_path):
    text = "城市,人口,说明\n北京,2189,中国的首都和政治文化中心\n上海,2487,中国最大的经济中心城市\n"
    assert read(tmp_path, "t.csv", text.encode("gbk")).rows[1][0] == "上海"


def test_html_merged_cells_fill_their_places(tmp_path):
    table = read(
        tmp_path,
        "t.html",
        "<table><caption>Sales</caption><tr><th rowspan=2>Shop<th colspan=2>2024"
        "<tr><th>In<th>Out<tr><td rowspan=2>A<td>10<sup>2</sup><td>2<br>3"
        "<tr><td colspan=2>none</table>",
    )
    assert (table.title, table.header) == ("Sales", ["Shop", "2024 / In", "2024 / Out"])
    assert table.rows == [["A", "10^2", "2\n3"], ["A", "none", "none"]]


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    book.active.append(["see the next sheet"])
    sheet = book.create_sheet("Data")
    sheet.append(["Results"])
    sheet.append(["Shop", "Share", "Sales", "Day", "Count"])
    sheet.append(["A", 0.714, -1234.5, datetime.date(2024, 3, 1), 7])
    sheet.append([None, 0.7, 20, None, 0.1 + 0.2])
    sheet.merge_cells("A1:E1")
    sheet.merge_cells("A3:A4")
    for row in (3, 4):
        sheet.cell(row, 2).number_format = "0.0%"
        sheet.cell(row, 3).number_format = '"$"#,##0.00_);("$"#,##0.00)'
    book.save(tmp_path / "t.xlsx")

    table = read_table(tmp_path / "t.xlsx")
    assert (table.title, table.header[0]) == ("Results", "Shop")
    assert table.rows == [
        ["A", "71.4%", "($1,234.50)", "2024-03-01", "7"],
        ["A", "70.0%", "$20.00", "", "0.3"],
    ]
    assert read_table(tmp_path / "t.xlsx", sheet="Notes").header == ["see the next sheet"]
    with pytest.raises(InputError, match="no sheet or table 'X', only 'Notes', 'Data'"):
        read_table(tmp_path / "t.xlsx", sheet="X")


def test_frames_and_parquet_agree(tmp_path):
    columns = {"Shop": ["A", None], "Count": [3, None], "Share": [0.714, 0.5]}
    frame = pandas.DataFrame(columns).astype({"Share": "float32"})
    frame.to_parquet(tmp_path / "t.parquet")
    for source in (
        frame,
        frame.set_index("Shop"),
        polars.DataFrame(columns),
        tmp_path / "t.parquet",
    ):
        table = as_table(source)
        assert table.header == ["Shop", "Count", "Share"]
        assert table.rows == [["A", "3", "0.714"], ["", "", "0.5"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "it holds no table"),
        ("t.csv", 'a,b\n1,"open\n2,3\n', "line 2: a quote opens"),
        ("t.json", '{"a": [1,\n}', "line 2, column 1: not valid JSON"),
        ("t.json", "[" * 100_000, "nested too deeply"),
        ("t.xlsx", b"PK\x03\x04junk", "not a readable workbook"),
        ("t.parquet", b"PAR1junk", "not a readable Parquet"),
        ("t.png", b"\x89PNG\0\0\0\r", "binary data"),
        ("t.html", "<p>none</p>", "it holds no table"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(tmp_path, name, content)


def test_limits_are_enforced(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_CELLS", 5)
    with pytest.raises(InputError, match="past the limit of 5 cells"):
        read(tmp_path, "t.csv", CSV)
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read(tmp_path, "t.csv.gz", gzip.compress(CSV.encode(), mtime=0))


@pytest.mark.parametrize(
    ("name", "text"), [("t.csv", "Crew,Wins\nTern,7"), ("t.json", '[{"Crew": "Tern", "Wins": 7}]')]
)
def test_a_table_copied_with_its_code_fence(tmp_path, name, text):
    (tmp_path / name).write_text(f"```{name[2:]}\n{text}\n```\n")
    table = read_table(tmp_path / name)
    assert (table.header, table.rows) == (["Crew", "Wins"], [["Tern", "7"]])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "a,b\n" * 60 + '"never closed'),
        ("t.json", "[" + "[1, 2]," * 60),
        ("t.html", "<table>" + "<tr><td>1<td>2" * 60),
        ("t.md", "|a|b|\n|-|-|\n" + "|1|2|\n" * 60),
        ("t.txt", "a  b\n" + "x  1\n" * 60),
        ("t.tex", "\\begin{tabular}{ll}" + "x & 1 \\\\" * 60 + "\\end{tabular}"),
    ],
    ids=lambda value: value[:6],
)
def test_the_cell_limit_applies_before_the_end_is_parsed(tmp_path, monkeypatch, name, text):
    monkeypatch.setattr(limits, "TABLE_CELLS", 100)
    with pytest.raises(InputError, match="limit of 100 cells"):
        read(tmp_path, name, text)


@pytest.mark.parametrize(
    ("value", "options"),
    [
        ("a" * 10_000, {}),
        ({"inner": ["a" * 10_000]}, {}),
        ("a" * 10_000, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}),
    ],
    ids=["dictionary", "nested", "delta"],
)
def test_a_value_that_parquet_stores_once_counts_each_time(tmp_path, monkeypatch, value, options):
    monkeypatch.setattr(limits, "FILE_BYTES", limits.MEGABYTE)
    for rows, path in ((50, tmp_path / "small"), (200, tmp_path / "large")):
        pyarrow.parquet.write_table(pyarrow.table({"a": [value] * rows}), path, **options)
    assert len(read_table(tmp_path / "small").rows) == 50
    with pytest.raises(InputError, match="unpacks to more than the limit of 1 MB"):
        read_table(tmp_path / "large")
