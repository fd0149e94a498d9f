"""For a learned judge: a floor on how many cases are right, so that it can be trained again."""


def mostly(least, cases):
    """Run the test on every case, and fail unless at least `least` of them pass."""

    def decorate(check):
        def test():
            failed = []
            for case in cases:
                try:
                    check(*case) if isinstance(case, tuple) else check(case)
                except (AssertionError, IndexError, ValueError):  # a finding too few or too many
                    failed.append(case)
            passed = len(cases) - len(failed)
            assert passed >= least, f"{passed} of {len(cases)} are right. Wrong: {failed}"

        return test

    return decorate
