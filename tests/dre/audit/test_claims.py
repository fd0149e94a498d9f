import openpyxl
import pytest

from scripts.quality.reports import TUNED_ON, measure
from tests.support import ROOT


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("North had revenue of 4,210.", "supported"),
        ("The **South** region runs 41 stores, at a margin of 9.8%.", "supported"),
        ("East had revenue of 5,140, which is 930 more than North's 4,210.", "supported"),
        ("North had revenue of 4,210 and 96,000 customers.", "partly supported"),
        ("North had revenue of 3,875.", "contradicted"),
        ("Revenue in the West came to 2,690.", "contradicted"),
        ("The company moved its head office to a site with 900 desks.", "not checkable"),
    ],
)
def test_a_claim_gets_its_status(audit, claim, status):
    assert [each.status for each in audit(claim).claims] == [status]


def test_a_contradiction_has_its_place_and_cell(audit):
    result = audit("# Year\n\nIt went well.\nEast has 52 stores. Its margin was 11.3%.\n")
    (problem,) = result.problems
    assert (str(problem.place), problem.cells[0][1:]) == ("report.md:4:36", (2, 3))
    assert result.support_rate == 0.5


def test_each_claim_finds_its_own_table(audit):
    text = "Payments has 45 engineers. West has 27 stores. Search has 12 vacancies."
    claims = audit(text, tables=["sales.csv", "staff.csv"]).claims
    assert [(c.cells[0].source.name, c.status, [x[1:] for x in c.cells]) for c in claims] == [
        ("staff.csv", "supported", [(1, 1)]),
        ("sales.csv", "supported", [(3, 2)]),
        ("staff.csv", "contradicted", [(2, 2)]),
    ]


def test_every_sheet_is_a_source(audit):
    book = openpyxl.Workbook()
    for name, rows in {
        "Notes": [],
        "Fleet": [["Depot", "Vans"], ["Leeds", 140], ["York", 95]],
    }.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.active.append(["Team", "Engineers"])
    book.active.append(["Search", 33])
    book.save("book.xlsx")
    (claim,) = audit("York has 140 vans.", tables=["book.xlsx"]).claims
    assert (claim.status, claim.cells[0].source.name) == ("contradicted", "book.xlsx, Fleet")


def test_a_reference_picks_between_tables_of_one_shape(audit):
    tables = "".join(
        f"Table {number}: {title}\n\n| Port | Ships |\n|-|-|\n| Hull | {a} |\n| Cork | {b} |\n\n"
        for number, title, a, b in [(1, "Arrivals", 310, 270), (2, "Departures", 295, 284)]
    )
    text = f"{tables}Hull had 295 ships (Table 2). Cork had 284 ships (Table 1)."
    assert [each.status for each in audit(text, tables=[]).claims] == ["supported", "contradicted"]


def test_a_claim_that_repeats_a_miscopied_table_is_wrong_too(found):
    table = "| Region | Stores |\n|---|---|\n| North | 83 |\n| South | 41 |\n| East | 52 |\n"
    assert found(f"{table}\nNorth has 83 stores.") == [
        ("wrong cell", 3, 11, "83"),
        ("contradicted claim", 7, 11, "83"),
    ]


def test_code_links_and_comments_hold_no_claim(found):
    text = (
        "North has [38](http://example.test/99) stores. <!-- North has 12 stores -->\n\n"
        "```python\nprint('North has 77 stores')\n```\n"
    )
    assert found(text) == []


YEARS = "Year,Fares ($m),Operating cost ($m)\n2023,22.7,63.5\n2024,25.4,66.8\n2025,28.1,70.2\n"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Operating cost rose by 5.1%, from $66.8 million to $70.2 million.", "supported"),
        ("Operating cost rose by 25.1%, from $66.8 million to $70.2 million.", "partly supported"),
        ("Operating cost rose from $66.8 million to $79.2 million.", "contradicted"),
        ("Fares in 2025 were $28.1 billion.", "contradicted"),
        ("Demand was up on 2024. Fares reached $28.1 million.", "supported"),
        ("We plan to take $31.5 million in fares.", "not checkable"),
        ("Of our 158 stores, 38 are in the North.", "supported"),
        ("## West\n\nThe region has 29 stores.", "contradicted"),
        ("North had revenue of 4,210 from 38 stores, a lift of 4172%.", "partly supported"),
        ("## Notes\n\nNorth has 83 stores.", "contradicted"),
    ],
)
def test_as_reports_are_worded(audit, folder, text, status):
    (folder / "years.csv").write_text(YEARS)
    assert audit(text, tables=["sales.csv", "years.csv"]).claims[-1].status == status


def test_a_sheets_name_picks_between_tables_of_one_shape(audit):
    book = openpyxl.Workbook()
    for year, north in (("2024", 120), ("2025", 130)):
        sheet = book.create_sheet(year)
        for row in (["Region", "Revenue"], ["North", north], ["South", 95]):
            sheet.append(row)
    book.save("book.xlsx")
    (problem,) = audit("In 2025 North had revenue of 120.", tables=["book.xlsx"]).problems
    assert (problem.cells[0].source.name, problem.note[-12:]) == ("book.xlsx, 2025", "130, not 120")


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Fares reached $25.9 million.", "Fares ($m) for 2025"),
        ("Fares reached $25.4 million.", "Fares ($m) for 2025"),
        ("Fares in 2023 were $27.7 million.", "Fares ($m) for 2023"),
        ("Fares in 2024 were $28.1 million.", "Fares ($m) for 2024"),
        ("Fares rose from $28.4 million in 2024 to $28.1 million.", "Fares ($m) for 2024"),
    ],
)
def test_the_cell_of_the_year_meant_is_named_and_not_the_closest(audit, folder, text, label):
    (folder / "years.csv").write_text(YEARS)
    (problem,) = audit(text, tables=["years.csv"]).problems
    assert problem.cells[0].label == label


@pytest.mark.parametrize(
    ("text", "working", "operands"),
    [
        ("East has 14 more stores than North.", "52 − 38", ["52", "38"]),
        ("We run 158 stores.", "the sum of 4 cells of Stores", ["38", "41", "52", "27"]),
        ("Fares grew by 10.6% in 2025.", "28.1 ÷ 25.4 − 1", ["28.1", "25.4"]),
    ],
)
def test_a_derived_figure_shows_its_working_and_cells(audit, folder, text, working, operands):
    (folder / "years.csv").write_text(YEARS)
    ((figure,),) = (each.figures for each in audit(text, tables=["sales.csv", "years.csv"]).claims)
    assert (figure.status, figure.note) == ("derived", working)
    assert [cell.text for cell in figure.cells] == operands


@pytest.mark.parametrize(
    "text",
    [
        "The lease runs for 41 months.",
        "North shipped 2000 parcels.",
        "We opened line 14.",
        "# 2. Our 900 desks",
        "Figure 1: Our 900 desks ($000)",
    ],
)
def test_a_figure_is_not_supported_by_chance_or_passed_over(audit, text):
    (claim,) = audit(text).claims
    assert [each.is_supported for each in claim.figures] == [False]


ACTUALS = "Depot,Revenue,Orders\nLeeds,2840,61\nYork,5120,94\nHull,1960,48\n"
TARGETS = "Depot,Revenue,Orders\nLeeds,3000,65\nYork,4800,90\nHull,2250,55\n"


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("Leeds had revenue of 2,840 against a target of 3,000.", []),
        ("Hull had revenue of 1,960 versus 2,250.", []),
        ("- Leeds had 61 orders\n- York had 94 orders\n- Hull had 48 orders", []),
        ("The target for York was 90 orders.", []),
        ("The target for York was 94 orders.", [("targets.csv", "90")]),
        ("## Targets\n\nYork: 94 orders.", [("targets.csv", "90")]),
        ("## Results against target\n\nYork took 94 orders.", []),
        ("Leeds took 65 orders, for revenue of 2,840.", [("actuals.csv", "61")]),
    ],
)
def test_actuals_and_targets_are_kept_apart(audit, folder, text, wrong):
    (folder / "actuals.csv").write_text(ACTUALS)
    (folder / "targets.csv").write_text(TARGETS)
    result = audit(text, tables=["actuals.csv", "targets.csv"])
    assert [(c.source.name, c.text) for p in result.problems for c in p.cells] == wrong
    assert result.claims[-1].status == ("contradicted" if wrong else "supported")


@pytest.mark.parametrize("name", TUNED_ON)
def test_a_long_correct_report_stands_and_shows_its_cells(audit, name):
    folder = ROOT / "data/reports" / name
    result = audit(name=folder / "report.md", tables=sorted(folder.glob("*.csv")))
    figures = [figure for claim in result.claims for figure in claim.figures]
    assert result.counts["contradicted"] == 0
    assert sum(each.is_supported for each in figures) > 0.75 * len(figures)
    assert all(each.cells and each.note for each in figures if each.is_supported)


def test_most_numbers_changed_in_prose_are_found():
    found = [mark for name in TUNED_ON for mark in measure(name, trials=6)["Prose"]]
    assert sum(found) >= 0.75 * len(found) > 20
