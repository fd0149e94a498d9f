from dre.llm.candidates import candidates_after


def test_candidates_follow_the_last_marker_even_inside_a_token():
    steps = [
        ("<j>", {"<j>": 0.0}),
        ("or ", {"or ": 0.0}),
        ("<j", {"<j": 0.0}),
        (">", {">": -0.5, ">clean": -1.0, "x": -3.0}),
        ("in", {"in": -0.25, "om": -2.0}),
        ("correct", {"correct": 0.0}),
    ]
    assert candidates_after("<j>", steps) == {"clean": -1.0, "in": -0.75, "om": -2.5}
    assert candidates_after("<verdict>", steps) == {}
    assert candidates_after("", steps) == {"<j>": 0.0}
