"""The signs for and against a value that does not fit its statement."""

import re
from itertools import takewhile

from dre.judges.cells import cues
from dre.judges.cells.agreement import found_in
from dre.judges.cells.checks._excuses import is_approximate, true_cell
from dre.judges.cells.citations import Citation
from dre.judges.cells.contents import Content
from dre.judges.cells.given import Given
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.statements import Statement
from dre.judges.cells.suspicions import signs
from dre.judges.cells.tokens import word_key
from dre.text.dates import MONTHS

_FULL_NAME = re.compile(r"\b([A-Z][a-z]+) ([A-Z][a-z]+)\b")
_IN_YEAR = re.compile(
    r"%?\**(?: [mb]illion| thousand|[MB])?\** (?:in|for) (?:FY ?|fiscal )?\d{4}\b"
)
_TIMES, _SMALL = 3, 30
_FAR = 12  # tokens
_FEW_ROWS = 3


def statement_signs(citation: Citation, statement: Statement, given: Given, past: Past) -> set[str]:
    if statement.is_copied_row:
        return {"copied_row"}
    mention, subject, words, index = (
        citation.mention,
        statement.subject,
        statement.words,
        given.index,
    )
    own = subject.citations if subject else ()
    others = [each for each in statement.citations if each is not citation and each.is_sure]
    is_number = mention.kind == "number" and not mention.is_year
    is_restated = given.in_question(mention) and all(
        given.in_question(each.mention) for each in (*own, *others)
    )
    is_credited = statement.is_looked_up or not words.isdisjoint(cues.CREDITING)
    is_derived = not words.isdisjoint(cues.DERIVING) and not citation.is_explicit
    is_cell = mention.located.whole and not mention.is_weak and not is_derived
    is_computing = is_number and not words.isdisjoint(cues.COMPUTING) and not is_cell
    is_series = citation.is_unit and any(each.is_unit for each in others)
    speaks_of_claim = past.speaks_of_claim(citation.sentence)
    truth = true_cell(citation, statement, index)
    lead = own[-1] if own and own[-1].sentence is citation.sentence else None
    is_month = " ".join(mention.keys) in MONTHS and _is_plain(citation.sentence)
    found = signs(
        restates_question=is_restated,
        credits_table=is_restated and is_credited and not speaks_of_claim,
        speaks_of_claim=is_restated and speaks_of_claim,
        nothing_looked_up=is_restated and not past.confirmed,
        beside_supposition=not citation.sentence.is_asserted,
        in_context=is_number and not mention.is_weak and given.in_context(mention),
        among_arithmetic=is_computing and not is_series,
        among_comparisons=not citation.sentence.words.isdisjoint(cues.COMPARING),
        rival_holds_it=statement.rivals
        and found_in(mention, statement.rivals, citation.named, index),
        no_subject=subject is None and not (citation.is_explicit and not mention.located.places),
        row_only_located=statement.link == "row_number"
        and mention.kind == "name"
        and len(citation.rows) == 1
        and past.numbering.known is None,
        named_column_holds_it=_fits_another_named_column(citation, statement, past),
        plain_sentence=lead and _is_plain(citation.sentence) and not is_restated,
        many_rows=subject and len(subject.rows) > _FEW_ROWS,
        subject_after=lead and lead.mention.first > mention.stop,
        subject_in_brackets=lead and _is_anothers_tag(lead, citation),
        subject_far=lead and abs(mention.first - lead.mention.stop) > _FAR and not is_series,
        subject_is_fragment=own and own[0].mention.is_value and not own[0].mention.located.whole,
        no_column=not citation.named,
        loose_column=citation.named and not citation.is_explicit,
        small_number=is_number and mention.is_weak and not is_series,
        has_unit=citation.is_unit,
        unknown_name_before=lead and _follows_unknown_name(lead),
        cell_is_blank=truth and truth.is_blank,
        row_is_blank=truth and truth.is_blank and subject and _has_no_figures(subject.rows, index),
        far_from_cell=is_number and truth and not citation.rows and _is_far(citation, truth),
        percent_for_amount=_is_percent_for_amount(citation, statement, index),
        several_columns_named=_names_other_columns(citation, statement),
        header_has_gaps=index.has_header_gaps and not _is_plain(citation.sentence),
        shares_subjects_column=subject and not subject.columns.isdisjoint(mention.located.whole),
        in_long_series=len(citation.sentence.mentions) > 10 and not is_series,
        column_is_unclear=len(citation.named) > 1 and not citation.exact,
        is_year=mention.is_year,
        is_name=mention.kind == "name",
        is_fragment=mention.kind == "name" and not (mention.located.whole or is_month),
        is_plain_word=citation.is_plain_word,
        one_of_several=citation.follows or any(each.follows is citation for each in others),
        others_agree=subject and any(not each.rows.isdisjoint(subject.rows) for each in others),
        approximate=is_approximate(citation)
        and not (subject and found_in(mention, subject.rows, frozenset(), index)),
        cell_of_another_year=_is_dated(citation)
        and subject
        and not subject.rows.isdisjoint(mention.located.rows),
        accounts=index.has_years_as_columns
        and not _is_dated(citation)
        and citation.sentence.stop - citation.sentence.first > _FAR,
    )
    return found | ({f"subject_by_{statement.link}"} if statement.link else set())


def _has_no_figures(rows: Rows, index: TableIndex) -> bool:
    """Then it is more likely the name that is wrong than each of the numbers."""
    return bool(index.measures) and all(
        index.content(min(rows), c).is_blank for c in index.measures
    )


def _is_dated(citation: Citation) -> bool:
    """Whether "in 2022" follows at once, which leaves no doubt about the column."""
    return _IN_YEAR.match(citation.sentence.text, citation.mention.end) is not None


def _follows_unknown_name(lead: Citation) -> bool:
    """Whether an unknown name stands before it, and may be the real subject."""
    sentence = lead.sentence
    start = max(sentence.start, lead.mention.start - 120)
    known = {sentence.quote(each) for each in sentence.mentions[:20]}
    found = _FULL_NAME.findall(sentence.text, start, lead.mention.start)
    return any(
        word_key(first) not in cues.COMMON and not any(last in k for k in known)
        for first, last in found
    )


def _is_far(citation: Citation, truth: Content) -> bool:
    """A slip is of the cell's size; a difference or a ratio seldom is."""
    said, cell = float(citation.mention.keys[0]), truth.amount or 0
    scales = (1, 1e3, 1e6, 1e9) if citation.sentence.words & {"million", "billion"} else (1,)
    pairs = (sorted((said * scale, cell)) for scale in scales)
    return all(high > max(_TIMES * low, _SMALL) for low, high in pairs)


def _is_plain(sentence: Sentence) -> bool:
    """One clause, with a subject and a value or two."""
    is_short = sentence.stop - sentence.first <= _FAR and len(sentence.clauses) == 1
    return is_short and sum(mention.is_value for mention in sentence.mentions) <= 3


def _is_percent_for_amount(citation: Citation, statement: Statement, index: TableIndex) -> bool:
    if not citation.sentence.text.startswith("%", citation.mention.end) or not citation.named:
        return False
    row = index.table.rows[min(statement.subject.rows)] if statement.subject else None
    is_percent = row and "%" in row[0] + row[citation.column]
    return not is_percent and citation.column not in index.percentages


def _names_other_columns(citation: Citation, statement: Statement) -> bool:
    """In "the total for 2018 and 2019 is 21", the 21 is of neither."""
    if not citation.named or citation.is_unit or citation.mention.kind == "name":
        return False
    own = statement.subject.citations if statement.subject else ()
    taken = frozenset().union(*(c.named for c in statement.citations), *(c.columns for c in own))
    clause = next(
        (c for c in citation.sentence.clauses if citation.mention in c.mentions[:30]), None
    )
    before = [m for m in clause.mentions[:30] if m.end < citation.mention.start] if clause else []
    since = takewhile(lambda mention: not mention.is_amount, reversed(before))
    return any(m.columns and not m.is_weak and m.columns.isdisjoint(taken) for m in since)


def _is_anothers_tag(lead: Citation, citation: Citation) -> bool:
    """In "32 (Lyon), 28, 14", Lyon belongs to the 32 alone."""
    text, tag, value = lead.sentence.text, lead.mention, citation.mention
    is_tag = text.endswith("(", 0, tag.start) and text.startswith(")", tag.end)
    return (
        is_tag
        and not 0 <= tag.first - value.stop <= 1
        and "," in text[min(tag.end, value.end) : max(tag.start, value.start)]
    )


def _fits_another_named_column(citation: Citation, statement: Statement, past: Past) -> bool:
    """In "it led in 1928, with 33 laps", the 33 is under Led, not Laps."""
    rows = statement.subject.rows if statement.subject and citation.named else frozenset()
    homes = {c for c, found in citation.mention.located.whole.items() if not found.isdisjoint(rows)}
    homes.difference_update(*(each.named for each in statement.citations))
    sentences = citation.sentence, *list(past.sentences)[-1:]
    unused = (
        m.exact
        for s in sentences
        for m in s.mentions[:30]
        if not s.text.startswith((":", " ="), m.end) and m.columns.isdisjoint(citation.named)
    )
    return any(homes & columns for columns in unused)
