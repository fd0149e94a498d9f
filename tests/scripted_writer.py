"""Answer the requests of `dre write` from a script, for a `FakeServer`."""

import json
import re


def text_of(body):
    """All of a request's text."""
    contents = (message["content"] for message in body["messages"])
    return "\n".join(each if isinstance(each, str) else each[0]["text"] for each in contents)


def scripted(plan, figures, sections):
    """`figures` are by what they show, and `sections` by heading.

    A list gives its replies in turn, and then repeats the last.
    """
    asked = []

    def reply(body):
        if found := re.search(r"<section>\n(.*) \(the report's", text_of(body)):
            replies = sections[found[1]]
        elif found := re.search(r"<figure>\n(.*)", text_of(body)):
            replies = figures[found[1]]
        else:
            replies = plan
        asked.append(key := found and found[1])
        if isinstance(replies, list):
            replies = replies[min(asked.count(key), len(replies)) - 1]
        is_json = isinstance(replies, dict) and "choices" not in replies
        return json.dumps(replies) if is_json else replies

    return reply
