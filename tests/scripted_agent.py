"""Replies for the scripted server, when it plays a model with tools."""

import json

BY_CLUB = "SELECT Club, sum(Points) AS Total FROM t GROUP BY 1 ORDER BY 1"
QUERY = f"I will add up the points.\n\n```sql\n{BY_CLUB}\n```"
RIGHT = "Westwater has a total of 3133 and Port Ash has 2119.\n\nFinal Answer: Westwater"
WRONG = RIGHT.replace("2119", "2191")


def chart(mark="bar", sql=BY_CLUB):
    encoding = {"x": {"field": "Club"}, "y": {"field": "Total", "type": "quantitative"}}
    return (
        f"```sql\n{sql}\n```\n```vega-lite\n{json.dumps({'mark': mark, 'encoding': encoding})}\n```"
    )


def is_test_image(body):
    return isinstance(body["messages"][0]["content"], list)


def in_turn(*replies):
    """The replies of each turn in order, and then the last one for ever."""

    def script(body):
        turn = sum(message["role"] == "assistant" for message in body["messages"])
        return "Red." if is_test_image(body) else replies[min(turn, len(replies) - 1)]

    return script
