import pytest
from hypothesis import given
from hypothesis import strategies as st

from dre import InputError
from dre.tables import as_table
from dre.tables.in_text import find_tables


def pipes(*rows, header="Crew | Wins"):
    return "\n".join([f"| {header} |", "|---|---|", *(f"| {row} |" for row in rows)])


FIRST, NEXT, AGAIN = (
    pipes("Tern | 7", "Heron | 9"),
    pipes("Skua | 5", "Gull | 1"),
    pipes("Tern | 3", "Heron | 2"),
)


def titles(text):
    return [each.table.title for each in find_tables(text)]


def labels(text):
    return [[row[0] for row in each.table.rows] for each in find_tables(text)]


@pytest.mark.parametrize(
    "layout",
    [
        "Actuals:\n{}\n\nTargets:\n{}",
        "## Actuals\n\n{}\n\n## Targets\n\nTable:\n{}",
        "**Actuals**\n```\n{}\n```\n**Targets**\n```markdown\n{}\n```",
        "<Actuals>\n{}\n</Actuals>\n<Targets>\n{}\n</Targets>",
        '<table name="Actuals">\n{}\n</table>\n<table name="Targets">\n{}\n</table>',
        "Be exact. Actuals: {}\nTargets: {}",
        "Title: Actuals\n{}\nTitle: Targets\n{}",
    ],
)
def test_the_words_before_a_table_are_its_title(layout):
    assert titles(layout.format(FIRST, NEXT)) == ["Actuals", "Targets"]


def test_captions_below_and_sentences_above():
    below = f"{FIRST}\nTable 1: Actuals\n\n{AGAIN}\nTable 2: Targets"
    assert titles(below) == ["Table 1: Actuals", "Table 2: Targets"]
    above = f"Hi. These are the actuals.\n{FIRST}\nAnd these were the targets.\n{AGAIN}"
    assert titles(above) == ["These are the actuals.", "And these were the targets."]
    assert titles(f"Answer in one word.\n{FIRST}") == [None]


@pytest.mark.parametrize(
    "text",
    [
        f"{FIRST}\n{NEXT}",
        f"Crews\n{FIRST}\n\n<!-- page break -->\n\n{NEXT}",
        f"Table 1: Crews\n{FIRST}\n\nTable 1 (continued)\n{NEXT}",
        f"{FIRST}\n\nPage 1 of 2\nLeague yearbook\n\n{NEXT}",
        f'<doc id="1">\n{FIRST}\n</doc>\n<doc id="2">\n'
        + pipes("Heron | 9", "Skua | 5", "Gull | 1"),
        f"{FIRST}\n\n{pipes('Gull | 1', header='Skua | 5')}",
        f"{FIRST}\n\n| Skua | 5 |\n| Gull | 1 |",
        "[1]\nCrew: Tern; Wins: 7\nCrew: Heron; Wins: 9\n\n"
        "[2]\nCrew: Skua; Wins: 5\nCrew: Gull; Wins: 1",
    ],
)
def test_the_pieces_of_a_table_are_joined(text):
    assert labels(text) == [["Tern", "Heron", "Skua", "Gull"]]


@pytest.mark.parametrize(
    "text",
    [
        f"{FIRST}\n\n{AGAIN}",
        f"{FIRST}\n{AGAIN}",
        f"{FIRST}\n\nPage 2\n\n{AGAIN}",
        f"{FIRST}\n\n<!-- page break -->\n\n## South\n\n{NEXT}",
        f"North:\n{FIRST}\n\nSouth:\n{NEXT}",
        f"{FIRST}\nQuestion: Who won?\nAnswer: Heron\n\n{NEXT}",
    ],
)
def test_tables_with_one_header_may_be_two(text):
    assert list(map(len, labels(text))) == [2, 2]


@pytest.mark.parametrize(
    "text",
    [
        "<context>Crew,Wins\nTern,7\nHeron,9</context>",
        f"<context>{FIRST}</context>",
        "Data: Crew,Wins\nTern,7\nHeron,9",
        "Crew#Wins\nTern#7\nHeron#9",
        FIRST.replace("\n", " "),
        FIRST.replace("\n", "\\n"),
        FIRST.replace("\n", "\n\n"),
        "col : Crew | Wins row 1 : Tern | 7 row 2 : Heron | 9",
        "'Crew':'Tern';'Wins':'7'\n'Crew':'Heron';'Wins':'9'",
        "Crew：Tern; Wins：7 ——Sheet1\nCrew：Heron; Wins：9 ——Sheet1",
        "- Crew: Tern\n  Wins: 7\n- Crew: Heron\n  Wins: 9",
        "<table><tr><th>Crew<th>Wins</tr><tr><td>Tern<td>7</tr><tr><td>Heron<td>9</tr><tr><td>Sk",
        "Crew       Wins\n---------------\nTern          7\nHeron         9",
        "| 0 | 1 |\n|---|---|\n| Crew | Wins |\n| Tern | 7 |\n| Heron | 9 |",
    ],
)
def test_a_table_as_a_template_or_a_retrieval_tool_leaves_it(text):
    ((table, _, _),) = find_tables(f"Look, please:\n{text}\nWho won, then?")
    assert (table.header, table.rows) == (["Crew", "Wins"], [["Tern", "7"], ["Heron", "9"]])


def test_the_span_holds_the_table_and_nothing_else():
    text = f"Table: {FIRST}\nSource: League | 2024, so who won?"
    ((_, start, end),) = find_tables(text)
    assert text[start:end] == FIRST


def test_a_table_inside_a_cell_is_text():
    cell = '[{"a": 1}, {"a": 2}]'
    for text in (
        pipes(f"Tern | {cell}"),
        f"<table><tr><th>Crew<th>Wins<tr><td>Tern<td>{cell}</table>",
    ):
        assert [each.table.rows for each in find_tables(text)] == [[["Tern", cell]]]


@pytest.mark.parametrize(
    "text",
    [
        "Hello, there.\nWell, I wonder.\nSo, what is new?",
        "No, wrong, try again\nTern, Heron, which one",
        "Ashby sold 1,412\nBrook sold 2,268\nColne sold 3,530",
        'Row 1: Region is "a", population 6,321,398.\nRow 2: Region is "b", population 4,604,000.',
        "User: hi\nAssistant: 3\nUser: and?\nAssistant: 4",
        "- Round 8: Ann Lee\n- Round 9: Bob Ray",
        "x    = 1\nlong = 2\ny    = 3",
        "CREATE TABLE t (\n  id    INTEGER,\n  name  TEXT,\n  n     REAL\n);",
        "Notes\n-----\nBe brief.\nBe kind.",
        'Reply as {"answer": "x"}.',
        'Use the following format:\n{"cells": [{"row": 0, "col": "a"}, {"row": 1, "col": "b"}]}',
        f"Reply like this:\n{pipes()}",
        pipes("<name> | ..."),
    ],
)
def test_prose_code_and_formats_are_no_tables(text):
    assert find_tables(text) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "Mill,Bought,Sold\nAshby,1,412,1,377\nBrook,2,268,2,251",
            "line 2: .*comma in 'Ashby,1,412",
        ),
        ("Name,Wins\nTern,7\nLee, Ann,9\nGull,1", "line 3: .*comma in 'Lee, Ann"),
        ("Shop,Share\nA,1,5\nB,2,25", "line 3: every row has more cells"),
        ("Mill Bought\nAshby 1,412\nBrook Lane 2,268", "line 2: .*comma in 'Ashby 1,412"),
        ("Mill Bought Sold\nAshby 412 377\nBrook Lane 268 251", "columns cannot be told apart"),
        ("Mill & Sold\nAshby & 377\nBrook Lane & 251", "columns cannot be told apart"),
        ("The mills did well, on the whole.\nAshby, for one, sold more.", "is prose"),
        (
            "<rows>\n<row><a>x</a><b>1,412</b></row>\n<row><b>2,268</b></row>\n</rows>",
            "no table|comma",
        ),
        ("SELECT a, b\nFROM t, u\nWHERE x IN (1, 2)", "no table"),
    ],
)
def test_text_that_is_not_plainly_a_table_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "t.txt").write_text(text)
    with pytest.raises(InputError, match=f"t.txt: .*({cause})"):
        as_table(tmp_path / "t.txt")


def test_a_column_of_amounts_keeps_its_commas(tmp_path):
    (tmp_path / "t.csv").write_text("Total\n1,412\n12,268\n900\n")
    assert as_table(tmp_path / "t.csv").rows == [["1,412"], ["12,268"], ["900"]]


def test_latex_as_a_paper_writes_it():
    table = as_table(
        r"""\begin{table}[t]\centering
        \begin{tabular}{@{}llp{2cm}r@{}}\toprule
        \multirow{2}{*}{Family} & \multirow{2}{*}{Model} & \multicolumn{2}{c}{Test} \\
        \cmidrule(lr){3-4} & & F1 (\%) & Cost \\ \midrule
        % Old & 1 & 2 & 3 \\
        \multirow{2}{*}{R\&D} & Base~\cite{x} & \textbf{71.4} & \$1{,}200 \\[2pt]
         & \makecell{Large\\v2} & $-3.5 \pm 0.2$ & 900 \\ \bottomrule
        \end{tabular}\caption{Scores on \emph{test}.}\end{table}"""
    )
    assert (table.title, table.header) == (
        "Scores on test.",
        ["Family", "Model", "Test / F1 (%)", "Test / Cost"],
    )
    assert table.rows == [
        ["R&D", "Base", "71.4", "$1,200"],
        ["R&D", "Large v2", "-3.5 ±0.2", "900"],
    ]


MARKS = [
    *'|,"{}[]():;=&\t\n\n\n$',
    *("---", "+--+", "-+-", "┌─┐", "│", "└─┘", "  ", " ", "a", "1", "北", "...", "a: 1", "'"),
    *("<table>", "</table>", "<tr><td>", r"\begin{tabular}{l}", r"\end{tabular}", r"\\"),
    *("dtype: int64", "(1 row)", "Unnamed: 1", '"rows"', '"header"', "-[ RECORD 1 ]"),
]


@given(st.lists(st.sampled_from(MARKS), max_size=50).map("".join), st.booleans())
def test_any_text_gives_rectangles_in_order(text, is_result):
    found = find_tables(text, is_result=is_result)
    assert [each.start for each in found] == sorted(each.start for each in found)
    for table, start, end in found:
        assert 0 <= start < end <= len(text)
        assert {len(row) for row in table.rows} <= {len(table.header)}


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (pipes("`a|b` | 7", "Heron | 9"), [["`a|b`", "7"], ["Heron", "9"]]),
        (
            "Crew| Wins  \n---|---  \nTern  \nNorth| 7  \nHeron| 9  \n\nWho won?",
            [["Tern\nNorth", "7"], ["Heron", "9"]],
        ),
        (
            "See: <style>.key {display: none}</style><table><tr><th>Crew<th>Wins"
            "<tr><td>Tern<td><span class=key>00</span>7</table> Who won?",
            [["Tern", "7"]],
        ),
        (
            "\\begin{tabular}{lr} Crew & Wins \\\\ \\hline\n"
            "Tern & 7 \\\\ % Skua & 5 \\\\\nHeron & 9 \\\\ \\end{tabular}",
            [["Tern", "7"], ["Heron", "9"]],
        ),
        (
            '{"majorDimension": "COLUMNS", "values": [["Crew", "Tern", "Heron"], ["Wins", "7"]]}',
            [["Tern", "7"], ["Heron", ""]],
        ),
    ],
    ids=["code", "html2text", "hidden", "comment", "sheets"],
)
def test_what_is_not_a_cell_is_not_read_as_one(text, rows):
    (found,) = find_tables(text)
    assert (found.table.header, found.table.rows) == (["Crew", "Wins"], rows)


def test_a_table_of_one_row_ends_at_the_next_header():
    text = pipes("Tern | 7") + "\n" + pipes("Gull | 1", header="Boat | Seats")
    assert labels(text) == [["Tern"], ["Gull"]]


@pytest.mark.parametrize(
    "grid",
    [
        [["Crew", "Wins\n2024", "Lost"], ["Tern", "7", "1"], ["Heron", "9", "2"]],
        [["Crew", "Wins\n2024"], ["Tern", "7"], ["Heron", "9"]],
        [["Crew", "Note"], ["Tern", "Fast\nYoung"], ["Heron", "Slow\nOld"]],
        [["Crew", "Wins"], ["Tern\nNorth", "7"], ["Heron\nSouth", "9"]],
        [["Crew", "Wins"], ["Tern", "7\n(est.)"], ["Heron", "9"]],
        [["Crew", "Wins"], ["Tern", "7"], ["Heron\nSouth", "9"]],
        [["Crew", "Wins", "Lost"], ["Tern", "7\n\n8", "1"], ["Heron", "9", "2"]],
    ],
)
def test_rows_that_html2text_broke_are_joined(grid):
    header, *rows = ("| ".join(row).replace("\n", "  \n") for row in grid)
    lines = [header, "|".join(["---"] * len(grid[0])), *rows, "", "Who won?\n"]
    (found,) = find_tables("Results\n\n" + "  \n".join(lines))  # as html2text 2025.4 writes it
    read = [found.table.header, *found.table.rows]
    assert [[c.split() for c in row] for row in read] == [[c.split() for c in row] for row in grid]
