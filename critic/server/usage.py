"""Add up the `usage` of several replies."""

from collections.abc import Iterable

from critic.server.wire import Body


def total_usage(usages: Iterable[object]) -> Body:
    """Every count is summed at every depth, so cached and reasoning tokens and costs are too."""
    total: Body = {}
    for usage in usages:
        for name, value in usage.items() if isinstance(usage, dict) else ():
            known = total.get(name)
            if isinstance(value, dict):
                total[name] = total_usage([known, value])
            elif type(value) in (int, float) and type(known) in (int, float):
                total[name] = known + value
            elif known is None:
                total[name] = value
    return total
