"""Read rows that the response copies out: pipe tables, bracketed lists and CSV lines."""

import re
from collections import Counter

from dre.judges.cells.citations import Citation
from dre.judges.cells.contents import content_of
from dre.judges.cells.index import TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.statements import Statement, Subject
from dre.judges.cells.tokens import phrase_keys
from dre.tables.markdown import is_rule

_PIPE_FIELD = re.compile(r"(?:\\\||[^|])+")
_COMMA_FIELD = re.compile(r""" *(?:"(?:[^"]|"")*"|'(?:[^']|'(?! *(?:,|$)))*'|[^,]*)(?:,|$)""")
_LEAD = re.compile(r"(?i)\s*(?:row \d+\W*?[:=]\**)?\s*[\[(]?")

_Span = tuple[int, int]


class CopiedRowReader:
    def __init__(self, index: TableIndex) -> None:
        self._index = index
        self._layout: list[frozenset[int]] | None = None  # under a header that the response wrote

    def read(self, text: str, offset: int) -> list[Statement] | None:
        """The line's statement, if it is a row; nothing, if a header; None, if neither."""
        if "|" in text and is_rule(text):
            return []
        width = len(self._index.table.header)
        is_piped = text.lstrip().startswith("|") or text.count("|") >= max(width - 1, 2)
        spans = _pipe_fields(text) if is_piped else _comma_fields(text, width)
        if len(spans) < 2:
            self._layout = None
            return None
        named = [self._columns_named(text[start:end]) for start, end in spans]
        if sum(map(bool, named)) * 2 >= len(spans) and (is_piped or all(named)):
            # The corner cell often names something else than the row labels under it.
            self._layout = [named[0] and named[0] | {0}, *named[1:]]
            return []
        layout = self._layout if self._layout and len(self._layout) == len(spans) else None
        if layout is None and len(spans) == width:
            layout = [frozenset({column}) for column in range(width)]
        sentence = Sentence(text, offset, [], 0, 0, [])
        citations = [
            Citation(sentence, mention, columns, is_explicit=True)
            for span, columns in zip(spans, layout or [], strict=False)
            if columns and (mention := self._field(text, span))
        ]
        placed = [citation for citation in citations if not citation.is_misplaced]
        if citations and not re.search(r"[\d|\]]\W{0,3}$", text):
            citations = [c for c in citations if c in placed or c is not citations[-1]]  # a remark
        if not placed or (layout is not self._layout and len(placed) * 2 <= len(citations)):
            return None
        return [self._statement(citations, placed)]

    def _statement(self, citations: list[Citation], placed: list[Citation]) -> Statement:
        """The subject is the row that agrees with most fields; on a tie, with the first name."""
        names = [c for c in placed if c.columns.isdisjoint(self._index.numeric)]
        key = (names or placed)[0]
        votes = Counter(row for citation in placed for row in citation.rows)
        best = max(votes, key=lambda row: (votes[row], row in key.rows, -row))
        agreeing = [citation for citation in placed if best in citation.rows]
        rows = frozenset.intersection(*(citation.rows for citation in agreeing))
        lead = key if key in agreeing else agreeing[0]
        values = [[citation] for citation in citations if citation is not lead]
        return Statement(Subject(rows, (lead,)), values, is_copied_row=True)

    def _columns_named(self, text: str) -> frozenset[int]:
        node = self._index.phrases
        for link in phrase_keys(text)[1]:
            if link not in node.following:
                return frozenset()
            node = node.following[link]
        return node.columns

    def _field(self, text: str, span: _Span) -> Mention | None:
        raw = text[span[0] : span[1]]
        bare = raw.strip(" \t*`\"',")
        content = content_of(bare)
        if not content.keys or bare.lower() in ("none", "null", "nan", "n/a"):
            return None
        start = span[0] + raw.index(bare)
        mention = Mention("name", 0, 0, start, start + len(bare), content.keys)
        if content.dates:
            mention.kind, mention.dates = "date", content.dates
            mention.located = self._index.locate_date(content.dates)
        elif content.amount is not None and len(content.numbers) == 1:
            mention.kind, mention.keys = "number", content.numbers
        if not mention.located.places:
            mention.located = self._index.locate(mention.keys)
        return mention


def _pipe_fields(text: str) -> list[_Span]:
    end = len(text.rstrip())
    start = len(text) - len(text.lstrip())
    return [match.span() for match in _PIPE_FIELD.finditer(text, start, end)]


def _comma_fields(text: str, width: int) -> list[_Span]:
    if text.count(",") < max(width - 1, 1):
        return []
    lead = _LEAD.match(text)
    end = len(text.rstrip().rstrip(",.").removesuffix("]"))
    spans = [m.span() for m in _COMMA_FIELD.finditer(text, lead.end() if lead else 0, end) if m[0]]
    is_quoted_or_tight = all(re.match(r"""\S| ?["'\d]""", text[a:b]) for a, b in spans)
    is_bracketed = bool(lead and lead[0].endswith("["))
    is_row = len(spans) == width and (is_bracketed or (is_quoted_or_tight and width > 2))
    return spans if is_row and not re.search(r"""["']: """, text) else []
