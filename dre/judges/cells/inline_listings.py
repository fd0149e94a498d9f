"""Find the list within a sentence: "the October holidays are A and B"."""

import re
from dataclasses import replace

from dre.judges.cells.citations import Citation
from dre.judges.cells.listings import ELLIPSIS, Item, Listing
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.statements import Run, Statement

_OPENS_LIST = re.compile(
    r"(?:^|:|\b(?:is|are|was|were|namely|in|on|years|from)|[(：有是为]|包括) ?[\[(]?$"
)
_CLOSES_LIST = re.compile(
    r"(?:\([^()]*\))?[\])]*(?: ?in the table|, (?:so|which|making) .*)?[.,。]*"
)
_ONLY_BEFORE = re.compile(r"(?<!not )\bonly(?: the)?$|只有$")
_ONLY_AFTER = re.compile(r"(?:is|are|was|were) the only\b")
_SURE_RUN = 3


def inline_listing(
    sentence: Sentence, statements: list[Statement], previous: list[Sentence]
) -> Listing | None:
    """The run that ends the sentence, or that the sentence calls the only ones."""
    runs = _runs(sentence, statements)
    longest = max(runs, key=len, default=[])
    candidates = [longest] if longest[1:] else runs if "only" in sentence.words else []
    for run in candidates:
        lead = sentence.between(None, run[0].mention)
        trail = sentence.between(run[-1].mention, None)
        ends_sentence = _OPENS_LIST.search(lead) and _CLOSES_LIST.fullmatch(trail)
        is_plain = ends_sentence or _ONLY_BEFORE.search(lead) or _ONLY_AFTER.match(trail)
        if not is_plain and len(run) < _SURE_RUN:
            continue
        first, last = run[0].mention, run[-1].mention
        rest = [
            mention
            for mention in sentence.mentions
            if mention.end <= first.start or (mention.start >= last.end and not ends_sentence)
        ]
        # A bare run of values answers to the line above it.
        heading = [replace(sentence, mentions=rest), *(() if lead.strip("[(") else previous)]
        items = [Item(*citation.span, [citation]) for citation in run]
        is_abridged = bool(ELLIPSIS.search(trail))
        return Listing(
            heading,
            items,
            [],
            is_abridged,
            is_inline=True,
            is_embedded=not is_plain,
            lines=[sentence.written],
        )
    return None


def _runs(sentence: Sentence, statements: list[Statement]) -> list[Run]:
    runs: list[Run] = []
    run_of: dict[Citation | None, Run] = {}
    for statement in statements:
        own = statement.subject.citations if statement.subject else ()
        for citation in sorted([*own, *statement.citations], key=lambda c: c.mention.start):
            if citation.sentence is not sentence or citation in run_of:
                continue
            run_of[citation] = run_of.get(citation.follows, [])
            run_of[citation].append(citation)
            if len(run_of[citation]) == 1:
                runs.append(run_of[citation])
    return runs
