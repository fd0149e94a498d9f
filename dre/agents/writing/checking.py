"""Account for each number of a text: by the user's tables, a query's result, or a cited document.

The tables come first. A query's result can overrule them only with a column that it computed, so a
query that renames last year's column cannot vouch for a wrong number.
"""

from dataclasses import replace

from dre.agents.writing.materials import Material, Materials
from dre.audit.auditing import audit_blocks
from dre.audit.document import Block, Prose, locator
from dre.audit.readers.markdown import read_markdown
from dre.audit.references import CITATION, cited_by
from dre.audit.results import Audit, Claim, Figure
from dre.audit.sources import Source
from dre.judges import Judge
from dre.llm import CallFailed
from dre.text.numbers import find_numbers
from dre.text.sentences import sentence_spans
from dre.text.tokens import keys_of


class Checker:
    def __init__(self, materials: Materials, judge: Judge) -> None:
        self._materials, self._judge = materials, judge
        self.queries: dict[Source, str] = {}  # each result, and its SQL
        self._computed: set[tuple[Source, int]] = set()  # columns of results
        cells = {c for each in materials.tables for row in each.table.rows for c in row}
        self._cell_values = {number.value for cell in cells for *_, number in find_numbers(cell)}

    def add_result(self, title: str, sql: str) -> Source:
        if known := next((each for each, own in self.queries.items() if own == sql), None):
            return known
        source = Source(f"Query: {title}", self._materials.query(sql).table(), title=title)
        self.queries[source] = sql
        for column, cells in enumerate(zip(*source.table.rows, strict=True)):
            if any(n.value not in self._cell_values for c in cells for *_, n in find_numbers(c)):
                self._computed.add((source, column))
        return source

    async def check(self, text: str, files: list[Material] | None = None) -> list[Figure]:
        """The numbers of a Markdown text, in order. `files` are what its citations count."""
        audit = await self._audit(text, self._materials.tables)
        by_query = await self._audit(text, list(self.queries)) if self.queries else Audit()
        others = {each.place: each for claim in by_query.claims for each in claim.figures}
        documents = dict(enumerate(self._materials.files if files is None else files, 1))
        numbers = {
            each.place: self._account(each, others.get(each.place), claim, documents)
            for claim in audit.claims
            for each in claim.figures
        }
        quoted = {place for place, each in numbers.items() if each.status == "quoted"}
        for each in audit.problems:
            if each.kind == "inconsistent" and not quoted >= {each.place, each.other_place}:
                known = numbers.get(each.place)
                if not (known and known.status == "contradicted"):
                    wrong = Figure(0, each.words, each.place, "contradicted", note=each.note)
                    numbers[each.place] = wrong
        return sorted(numbers.values(), key=lambda each: each.place)

    async def _audit(self, text: str, sources: list[Source]) -> Audit:
        # The report's own tables come from queries, and are no further evidence.
        blocks: list[Block] = read_markdown(text, locator("", text))
        audit = Audit()
        await audit_blocks([b for b in blocks if isinstance(b, Prose)], sources, self._judge, audit)
        if error := next((claim.error for claim in audit.claims if claim.error), None):
            raise CallFailed(f"the judge gave no verdict: {error}")
        return audit

    def _account(
        self, own: Figure, other: Figure | None, claim: Claim, documents: dict[int, Material]
    ) -> Figure:
        if own.is_supported:
            return own
        is_computed = other and any((c.source, c.column) in self._computed for c in other.cells)
        if own.status == "contradicted":
            return other if other and other.status == "quoted" and is_computed else own
        if other and other.is_supported:
            return other
        cited = (int(n) for c in CITATION.finditer(claim.text) for n in cited_by(c) if n.isdigit())
        for document in filter(None, map(documents.get, cited)):
            if passage := _passage(document.text, own.words, claim.text):
                return replace(own, status="cited", note=f"{document.name} says: {passage}")
        if other and other.status == "contradicted" and is_computed:
            return other
        return replace(own, status="untraced", note="no cell, query or cited document gives it")


def _passage(document: str, words: str, claim: str) -> str:
    """Of the sentences that hold the number, the one that shares most words with the claim."""

    def values(text: str) -> set[object]:
        return {(n.value.scaleb(n.scale), n.is_percent) for *_, n in find_numbers(text)}

    wanted, keys = values(words), set(keys_of(claim))
    sentences = (
        line[a:b].strip() for line in document.split("\n") for a, b in sentence_spans(line)
    )
    holding = (each for each in sentences if wanted & values(each))
    return max(holding, key=lambda each: len(keys & set(keys_of(each))), default="")
