import pytest

from dre import Table
from dre.agents.sandbox import ToolError
from dre.agents.writing.figures import Exhibit
from dre.agents.writing.materials import Material
from dre.agents.writing.polishing import Section, polish
from dre.agents.writing.prose import PARSER, section_text
from dre.audit.sources import Source

FILES = [Material(name, name) for name in ("a.csv", "b.csv", "c_[x].md")]


def polished(text, *exhibits):
    return polish("T", [Section("H", text, list(exhibits))], FILES, "my report (1).figures")


def figure(number, png):
    return Exhibit(f"Figure {number}", f"Caption {png.decode()}.", [1], png)


def test_sources_are_numbered_as_cited_and_the_uncited_dropped():
    report = polished("One [3]. Two [1][3], [3]. Three [3, 3].")
    assert "One [1]. Two [1, 2]. Three [1]." in report.text
    assert report.text.endswith("## Sources\n\n1. c\\_\\[x\\].md\n2. a.csv\n")
    assert report.sources == [FILES[2], FILES[0]]
    assert "Sources" not in polished("Nothing is cited.").text


def test_figures_are_placed_merged_and_renumbered():
    exhibits = figure(1, b"A"), figure(2, b"B"), figure(3, b"B"), figure(4, b"C")
    report = polished("See Figure 2.\n\n- Figures 1–3\n- Figures 2 and 3\n\nEnd.", *exhibits)
    image = "![Figure {0}](my%20report%20%281%29.figures/figure-{0}.png)".format
    assert report.text.split("\n\n")[2:11] == [
        "See Figure 1.",
        *(image(1), "**Figure 1.** Caption B [1]."),
        "- Figures 2 and 1\n- Figure 1",
        *(image(2), "**Figure 2.** Caption A [1]."),
        "End.",
        *(image(3), "**Figure 3.** Caption C [1]."),
    ]


def test_a_dead_reference_cannot_take_the_number_of_a_live_one():
    report = polished("See Figure 1 [9], and Figure 2 [2]. Table 12 [1, 9].", figure(2, b"B"))
    assert "See Figure ? [9], and Figure 1 [1]. Table 12 [?]." in report.text
    assert report.unresolved == ["Figure 1", "Table 12", "source 9"]


def test_a_tables_cells_stay_text_and_its_numbers_line_up():
    rows = [
        ["a|b [2] <i>", "2024", "13240", "46.8", "451.7492063971"],
        ["*c*", "2025", "", "-4.65", "0.03333333333"],
    ]
    data = Source("q", Table(header=["Name", "Year", "Count", "Price", "Mean"], rows=rows))
    html = PARSER.render(polished("Text.", Exhibit("Table 1", "Prices", [1], data=data)).text)
    for cell in ("a|b [2] &lt;i&gt;", "*c*", "2024", "13,240", "46.80", "-4.65", "0.0333"):
        assert f">{cell}</td>" in html


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("```markdown\n## Sales\n\nUp.\n\n# More\n```", "Up.\n\n### More"),
        ("Up.[1] Down. [2]\n\n**Sources:**\n1. a.csv", "Up [1]. Down [2]."),
        ("Sure! Here's the revised section:\n\n```md\n**Sales**\n\nUp.\n```", "Up."),
        ("### Sales\nHere is how sales went:\n- Up.", "Here is how sales went:\n- Up."),
        ("Up [^1].\n\n[^1]: a.csv", "Up [1]."),
        ("A ![x](a(1).png)[site](b.html) [1](c) <img src=d>", "A site [1] (c) &lt;img src=d>"),
        ("It has `99` or ~~98~~.\r\n\ue000", "It has 99 or 98."),
    ],
)
def test_a_section_is_kept_to_prose(reply, text):
    assert section_text(reply, "Sales") == text == section_text(text, "Sales")


@pytest.mark.parametrize(
    "reply", ["| A |\n|---|\n| 9 |", "See:\n\n```vega-lite\n{}\n```", "A\n\n    9 stores", "## H"]
)
def test_what_would_escape_the_audit_is_refused(reply):
    with pytest.raises(ToolError):
        section_text(reply, "Sales")
