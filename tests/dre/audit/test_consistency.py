import pytest


@pytest.mark.parametrize(
    ("first", "second", "is_inconsistent"),
    [
        (
            "Total revenue in 2024 was $18.4 million.",
            "In 2024, revenue reached $19.1 million.",
            True,
        ),
        ("Customer churn was 4.2%.", "Customer churn stood at 5.0%.", True),
        ("Revenue in 2024 was $18.4 million.", "Revenue in 2024 was $18,412,000.", False),
        ("Revenue in 2024 was $18.4 million.", "Revenue in 2023 was $16.0 million.", False),
        ("Customer churn was 4.2%.", "If customer churn was 9%, we would act.", False),
        ("## North\n\nCustomer churn was 4.2%.", "## South\n\nCustomer churn was 5.0%.", False),
        ("## Summary\n\nNorth churn was 4.2%.", "## North\n\nNorth churn was 5.0%.", True),
        ("# 2024\n\nTotal sales were $25m.", "# 2025\n\nTotal sales were $28m.", False),
        ("# A\n## Sales\nNet sales were 120.", "# B\n## Sales\nNet sales were 95.", False),
        ("North:\n- Net sales were 120", "South:\n- Net sales were 95", False),
        ("Its average age is 5.8 years.", "Its average age is 10.4 years.", False),
        ("# Summary\nFare income was $28.1m.", "# Finances\nFare income was $29.4m.", True),
    ],
)
def test_two_statements(audit, first, second, is_inconsistent):
    kinds = [each.kind for each in audit(f"{first}\n\n{second}", tables=[]).problems]
    assert kinds == ["inconsistent"] * is_inconsistent
