import pytest

TABLE = "| Port | Ships |\n|---|---|\n| Hull | 310 |\n"


@pytest.mark.parametrize(
    ("text", "problems"),
    [
        (f"Table 1: Ports\n\n{TABLE}\nSee Table 1.", []),
        (f"Table 1: Ports\n\n{TABLE}\nSee Tables 1 and 2.", ["there is no Table 2"]),
        (f"{TABLE}\nSee Table 1 and Figure 3.", ["there is no Figure 3"]),
        (
            "It grew [1, 3].\n\n## Sources\n\n1. Census\n2. Survey",
            ["there is no source 3", "nothing cites source 2"],
        ),
        ("It grew [1–2].\n\n# References\n\n[1] Census\n[2] Survey", []),
        ("It grew.[^a][^b]\n\n[^a]: Census", ["there is no source b"]),
        ("See [2](http://example.test) and [1].\n\n# Sources and notes\n\n1. A\n1. B", []),
        ("See [the ledger][l].\n\n[l]: ledger.html", []),
        ("See Tables 10 and 11.", ["there is no Table 10", "there is no Table 11"]),
        ("Take `scores[3]` first.", []),
    ],
)
def test_references_and_sources(audit, text, problems):
    assert [each.note for each in audit(text, tables=[]).problems] == problems


def test_a_file_that_nothing_draws_on(audit):
    (problem,) = audit("North has 38 stores.", tables=["sales.csv", "staff.csv"]).problems
    assert (problem.kind, problem.place.file) == ("uncited source", "staff.csv")
