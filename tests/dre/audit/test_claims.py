import openpyxl
import pytest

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


@pytest.mark.parametrize("name", ["transit", "software"])
def test_nearly_all_claims_of_a_long_correct_report_stand(audit, name):
    folder = ROOT / "data/reports" / name
    result = audit(name=folder / "report.md", tables=sorted(folder.glob("*.csv")))
    assert result.counts["contradicted"] <= 2
    assert result.counts["supported"] >= 20
