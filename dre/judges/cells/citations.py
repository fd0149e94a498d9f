from dataclasses import dataclass

from dre.judges.cells.index import Rows
from dre.judges.cells.mentions import Mention
from dre.judges.cells.sentences import Sentence


@dataclass(slots=True, eq=False)
class Citation:
    """A value that the response presents as the table's."""

    sentence: Sentence
    mention: Mention
    named: frozenset[int] = frozenset()  # the columns that the response puts it in
    is_explicit: bool = False  # "X is 5" or "X: 5", not just "X 5"
    is_firm: bool = False  # the column is named in full
    exact: frozenset[int] = frozenset()  # of `named`, those whose whole name was given
    is_unit: bool = False  # "12 points"
    follows: "Citation | None" = None  # the value before it in "A, B and C"

    @property
    def text(self) -> str:
        return self.sentence.quote(self.mention)

    @property
    def span(self) -> tuple[int, int]:
        """Its offsets in the response."""
        return self.sentence.offset + self.mention.start, self.sentence.offset + self.mention.end

    @property
    def columns(self) -> frozenset[int]:
        """Where it stands, among the named columns if it stands in any."""
        located = self.mention.located
        if named := self.named & located.places.keys():
            return frozenset(named)
        return frozenset(
            located.places if self.mention.is_year else located.whole or located.places
        )

    @property
    def column(self) -> int:
        """The one that it most likely means."""
        return min(
            self.exact & self.named or self.named & self.columns or self.named or self.columns
        )

    @property
    def rows(self) -> Rows:
        places = self.mention.located.places
        found = [places[column] for column in self.columns]
        if len(found) == 1:
            return found[0]
        is_anywhere = not self.named and not self.mention.is_year
        return self.mention.located.rows if is_anywhere else frozenset().union(*found)

    @property
    def is_misplaced(self) -> bool:
        """Whether no cell of the named columns holds it."""
        return bool(self.named) and self.named.isdisjoint(self.mention.located.places)

    @property
    def is_plain_word(self) -> bool:
        """Whether it is one lower-case word that the sentence may use in its everyday sense."""
        mention, text = self.mention, self.sentence.text
        is_word = mention.kind == "name" and len(mention.keys) == 1 and self.text.islower()
        is_set_off = text[max(mention.start - 2, 0) : mention.start].strip()[-1:] in tuple("\"'*:|")
        return is_word and not self.named and not is_set_off

    @property
    def is_sure(self) -> bool:
        """Whether it is surely about the table, and not a count or a passing word."""
        return not self.mention.is_weak or bool(self.named)
