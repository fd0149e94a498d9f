"""Sheets, pages and converters' output read as a person sees them."""

from datetime import timedelta
from io import StringIO

import openpyxl
import pandas
import pytest
import xlsxwriter

from dre import InputError
from dre.tables import as_table, as_tables, read_tables

CREWS = [["Crew", "Wins"], ["Tern", 7], ["Heron", 9]]
TEXT = [["Crew", "Wins"], ["Tern", "7"], ["Heron", "9"]]


def workbook(tmp_path, rows, merged=(), code=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    if code:
        book.active["B2"].number_format = code
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


def cells(source):
    table = as_table(source)
    return [table.header, *table.rows]


@pytest.mark.parametrize(
    ("rest", "tables"),
    [
        ([[], [None, "Van", "Trips"], [None, "A", 3]], [(None, "Crew", 2), (None, "Van", 1)]),
        ([[], ["Targets"], *CREWS[:2]], [(None, "Crew", 2), ("Targets", "Crew", 1)]),
        ([["Targets"], *CREWS[:2]], [(None, "Crew", 2), ("Targets", "Crew", 1)]),
        ([[], CREWS[0], ["Tern", 1], ["Heron", 2]], [(None, "Crew", 2), (None, "Crew", 2)]),
        (
            [[], ["Leads"], [], ["Team", "Lead"], ["Ops", "Ann"]],
            [(None, "Crew", 2), ("Leads", "Team", 1)],
        ),
        ([[], CREWS[0], ["Skua", 5]], [(None, "Crew", 3)]),
        ([[], ["Skua", 5]], [(None, "Crew", 3)]),
        ([[], ["Skua", "n/a"], ["Gull", 1]], [(None, "Crew", 4)]),
        ([[], ["Juniors"], ["Skua", 5]], [(None, "Crew", 4)]),
        ([[], ["Source: the league"]], [("Source: the league", "Crew", 2)]),
    ],
)
def test_stacked_tables_are_kept_apart_and_gaps_are_not_tables(tmp_path, rest, tables):
    sheet = workbook(tmp_path, CREWS + rest)
    pandas.read_excel(sheet, header=None).to_csv(tmp_path / "t.csv", header=False, index=False)
    for path in (sheet, tmp_path / "t.csv"):
        assert [(t.title, t.header[0], len(t.rows)) for t in as_tables(path)] == tables


def test_each_sheet_titles_its_table_and_one_table_is_the_largest(tmp_path, caplog):
    with pandas.ExcelWriter(tmp_path / "t.xlsx") as book:
        for name, rows in (("Actuals", CREWS[1:]), ("Targets", CREWS[2:])):
            pandas.DataFrame(rows, columns=CREWS[0]).to_excel(book, sheet_name=name, index=False)
    assert [table.title for table in as_tables(tmp_path / "t.xlsx")] == ["Actuals", "Targets"]
    assert cells(tmp_path / "t.xlsx") == TEXT
    assert "reading the largest, 'Actuals'" in caplog.text
    assert list(read_tables(tmp_path / "t.xlsx", sheet=2)) == ["Targets"]


def test_tables_side_by_side(tmp_path):
    rows = [["Crew", "Wins", None, "Van", "Trips"], ["Tern", 7, None, "A", 3], ["Heron", 9]]
    tables = read_tables(workbook(tmp_path, rows))
    assert {name: table.rows for name, table in tables.items()} == {
        "Sheet (1)": TEXT[1:],
        "Sheet (2)": [["A", "3"]],
    }
    assert list(read_tables(tmp_path / "t.xlsx", sheet="Sheet (2)")) == ["Sheet (2)"]


def test_merged_cells_pull_no_data_into_the_header(tmp_path):
    wide = [[crew, None, wins] for crew, wins in CREWS]
    assert cells(workbook(tmp_path, wide, ["A1:B1", "A2:B2", "A3:B3"])) == TEXT
    names = [["Name", None, "Team"], ["Ann", "Lee", "Ops"], ["Bob", "Ray", "IT"]]
    assert cells(workbook(tmp_path, names, ["A1:B1"])) == [["Name", "Name", "Team"], *names[1:]]
    groups = [["Crew", "Wins", None], [None, 2023, 2024], ["Tern", 7, 8], ["Heron", 9, 1]]
    assert cells(workbook(tmp_path, groups, ["A1:A2", "B1:C1"]))[0] == [
        "Crew",
        "Wins / 2023",
        "Wins / 2024",
    ]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (71.4, '0.0"%"', "71.4%"),
        (0.714, "0.##%", "71.4%"),
        (0.145, "0%", "15%"),
        (1.005, "0.00", "1.01"),
        (5, "0.##", "5"),
        (12_345_678, '#,##0.0,,"M"', "12.3M"),
        (-1234, '_($* #,##0_);_($* (#,##0);_($* "-"??_)', "$(1,234)"),
        (1234.5, "#,##0.00 [$€-407]", "1,234.50 €"),
        (12345, "0.00E+00", "1.23E+04"),
        (7, "000", "007"),
        (3.5, 'General" kg"', "3.5 kg"),
    ],
)
def test_a_number_reads_as_the_sheet_shows_it(tmp_path, value, code, shown):
    assert cells(workbook(tmp_path, [CREWS[0], ["Tern", value]], code=code))[1] == ["Tern", shown]


def test_a_styled_cell_far_away_is_no_row(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path, CREWS))
    book.active["ZZ20000"].number_format = "0.0"
    book.save(tmp_path / "t.xlsx")
    assert cells(tmp_path / "t.xlsx") == TEXT


def test_a_formula_needs_its_stored_value(tmp_path):
    def written(*result):
        with xlsxwriter.Workbook(tmp_path / "w.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, CREWS[0])
            sheet.write(1, 0, "Tern")
            sheet.write_formula(1, 1, "=3+4", None, *result)
        return tmp_path / "w.xlsx"

    assert cells(written(7)) == TEXT[:2]
    for path in (written(), workbook(tmp_path, [CREWS[0], ["Tern", "=3+4"]])):
        with pytest.raises(InputError, match="cell B2: the formula has no stored value"):
            as_table(path)


def test_the_real_header_under_pandas_fillers(tmp_path):
    rows = [["Results"], [], *([crew, None, wins] for crew, wins in CREWS)]
    frame = pandas.read_excel(workbook(tmp_path, rows))
    forms = (frame.to_markdown(), frame.to_html(), frame.to_csv(), frame.to_json(orient="records"))
    for source in (frame, *forms, frame.to_markdown(index=False), frame.to_string()):
        assert (as_table(source).title, cells(source)) == ("Results", TEXT)


FILING = """<table>
<tr><td><td><td colspan=7>Year ended June 30,
<tr><td><td><td colspan=3>2022<td><td colspan=3>2021
<tr><td>Sales<td><td>$<td>9,240<td><td><td>$<td>8,115<td>
<tr><td>Costs:
<tr><td>Returns<td><td colspan=2>(730<td>)<td><td colspan=2>—<td>
<tr><td>Margin<td><td colspan=2>12.5<td>%<td><td colspan=2>(3.1<td>)%
</table>"""
LOST_SPANS = """| | | | | | | |
|---|---|---|---|---|---|---|
| | 2022 | 2021 | | | | |
| Sales | $ | 9,240 | | $ | 8,115 | |
| Costs: | | | | | | |
| Returns | (730 | ) | — | | | |
| Margin | 12.5 | % | (3.1 | )% | | |"""


@pytest.mark.parametrize("text", [FILING, LOST_SPANS], ids=["html", "markdown"])
def test_a_filings_symbols_join_their_numbers(text):
    header, *rows = cells(text)
    assert [name[-4:] for name in header] == ["", "2022", "2021"]
    assert rows == [
        ["Sales", "$9,240", "$8,115"],
        ["Costs:", "", ""],
        ["Returns", "(730)", "—"],
        ["Margin", "12.5%", "(3.1)%"],
    ]


def test_a_first_row_with_words_for_numbers_is_no_header():
    assert cells("Team,Goals,Goals\nTern,DNP,DNP\nHeron,9,1\nSkua,3,2\n")[1][0] == "Tern"


def test_a_filing_that_pandas_read_from_html():
    frame = pandas.read_html(StringIO(FILING), thousands=None)[0]
    for text in (frame.to_string(), frame.to_markdown(), frame.to_csv(index=False)):
        assert cells(text)[1] == ["Sales", "$9,240", "$8,115"]


def test_a_printout_with_more_than_ten_numbered_columns():
    frame = pandas.DataFrame([["a long name"] * 11 + [7], ["b"] * 11 + [9]])
    assert cells(frame.to_string())[0] == [str(n) for n in range(12)]


def test_one_name_over_cells_that_are_no_plain_numbers():
    assert cells(",amount\nsales,-18 ( 18 )\nother,2\n")[0] == ["", "amount"]


def test_a_column_of_units_is_no_filing():
    assert cells("Item,Value,Unit\nShare,12,%\nFee,3,$\n")[1:] == [
        ["Share", "12", "%"],
        ["Fee", "3", "$"],
    ]


@pytest.mark.parametrize(
    "page",
    [
        "<table><tr><th>Crew<th>Wins<tr><td>Tern<td><span hidden>00</span>7<tr hidden><td>Old<td>1"
        '<tr><td>Heron<td><b style="DISPLAY : NONE">0</b>'
        '<i style="visibility:hidden">0</i>9</table>',
        "<style>td.id, .key {display: none} @media print {.n {display: none}}</style><table>"
        "<tr><th class=key>Id<th>Crew<th>Wins<tr><td class=id>1<td>Tern<td class=n>7"
        "<tr><td class=id>2<td>Heron<td>9</table>",
        "<table><form><tr><th>Crew<th>Wins<tr><td>Tern<td>7</form>\f&#12;<tr><td>Heron<td>9</table>",
        "<table><tr><td>Menu<td><table><tr><td>Crew<td>Wins"
        "<tr><td>Tern<td>7<tr><td>Heron<td>9</table></table>",
    ],
    ids=["attributes", "classes", "form", "layout"],
)
def test_a_page_reads_as_a_browser_shows_it(page):
    assert [[table.header, *table.rows] for table in as_tables(page)] == [TEXT]


def test_a_header_may_open_with_a_hash_and_a_file_may_have_none():
    assert cells("# Rank,Crew\n1,Tern\n2,Heron\n")[0] == ["# Rank", "Crew"]
    assert cells("Tern,7\nHeron,9\n") == [["", ""], *TEXT[1:]]
    assert cells("Size,10,20,30\nTern,7,8,9\n")[0] == ["Size", "10", "20", "30"]


def test_comments_with_commas_are_not_the_header(tmp_path):
    (tmp_path / "t.csv").write_text(
        "# Exported in May, by Ann\n# Final\nCrew,Wins\nTern,7\nHeron,9\n"
    )
    assert cells(tmp_path / "t.csv") == TEXT


@pytest.mark.parametrize(("code", "shown"), [("[h]:mm", "30:05"), ("[h]:mm:ss", "30:05:00")])
def test_a_duration_reads_as_its_format_shows_it(tmp_path, code, shown):
    rows = [["Crew", "Time"], ["Tern", timedelta(hours=30, minutes=5)]]
    assert cells(workbook(tmp_path, rows, code=code))[1] == ["Tern", shown]


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("Model,0.1,0.5\nTern,0.7,0.8\nHeron,0.6,0.9\n", ["Model", "0.1", "0.5"]),
        ("Boat,1,5,20\nTern,71.2,68.0,61.5\nHeron,70.1,69.4,66.0\n", ["Boat", "1", "5", "20"]),
        ("Model;0,1;0,5\nTern;0,7;0,8\nHeron;0,6;0,9\n", ["Model", "0,1", "0,5"]),
        ("Skua,0.1,0.5\nTern,0.7,0.8\nHeron,0.6,0.9\n", ["", "", ""]),
        ("Skua,3,5\nTern,2.5,8\nHeron,6,9.5\n", ["", "", ""]),
    ],
)
def test_numbers_may_name_columns(text, header):
    assert cells(text)[0] == header
