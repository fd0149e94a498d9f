"""Stage 3: write one section, audit it, and write it again with the findings.

TVIR has a model summarise the sections before. Here the summary is the first sentence of each of
their paragraphs, so that it holds only audited text.
"""

import logging
from dataclasses import dataclass

from dre.agents.sandbox import ToolError
from dre.agents.writing.author import Author, NoUsableReply, digest_of
from dre.agents.writing.checking import Checker
from dre.agents.writing.figures import Exhibit
from dre.agents.writing.materials import TAGS, Materials, block, shown_table
from dre.agents.writing.planning import Plan, PlannedSection
from dre.agents.writing.polishing import Section, references_in
from dre.agents.writing.prose import one_line, section_text
from dre.io.writing import write_tracked
from dre.llm import Message
from dre.text.sentences import sentence_spans

_ASK = """Write this section in Markdown prose, with no heading, table, image, link or list of \
sources. Repeat nothing from earlier sections. Take each number from a source or a result, and \
name its row, measure and period. The notes are unchecked: where they differ from a source, it is \
right. Cite a source by its number, as [1], inside the sentence. The figures and tables are \
placed for you: refer to each of this section's by its label, and say what it shows."""
_AGAIN = """An audit gave these findings. It can be wrong, so check each against the sources. \
Correct what is wrong. Where a number is right, say plainly whose it is, or give the numbers that \
it follows from. Reply with the whole section, and nothing else."""


@dataclass
class SectionWriter:
    author: Author
    task: str
    materials: Materials
    checker: Checker
    plan: Plan
    max_rewrites: int

    async def write(
        self, planned: PlannedSection, exhibits: list[Exhibit], earlier: list[Section]
    ) -> Section:
        """The draft with the fewest findings, the gravest counted first."""
        known = [*(each for section in earlier for each in section.exhibits), *exhibits]
        inputs = planned.model_dump(), [(each.label, each.caption, each.sql) for each in known]
        stem, heading = f"section-{len(earlier) + 1}.{digest_of(inputs)}", one_line(planned.heading)
        prompt = self._prompt(planned, exhibits, earlier)
        turns, drafts = [prompt], dict[str, tuple[int, ...]]()

        async def read(reply: str) -> str:
            if _ASK[:40] in reply or any(f"</{tag}>" in reply for tag in TAGS):
                raise ToolError("it repeats the request")
            return section_text(reply, heading)

        for number in range(1, self.max_rewrites + 2):
            try:
                text = await self.author.produce(f"{stem}.draft-{number}.md", turns, read)
            except NoUsableReply:
                if not drafts:
                    raise
                break
            findings = await self._findings(Section(heading, text, exhibits), earlier, known)
            listed = "\n".join(f"- {each}" for kind in findings for each in kind)
            log = self.author.folder / f"{stem}.findings-{number}.txt"
            write_tracked(log, f"{listed or 'None.'}\n".encode(errors="replace"))
            drafts[text] = tuple(map(len, findings))
            # Many right numbers cannot be traced, so those are sent back only once.
            if not any(findings[:2] if number > 1 else findings):
                break
            again = Message(
                "user", block("findings", listed) + _AGAIN + f" This is rewrite {number}."
            )
            turns = [prompt, Message("assistant", text), again]
        best = min(reversed(drafts), key=drafts.__getitem__)
        if best != text:  # which the user may have edited
            logging.warning(
                "%s: an earlier draft has fewer findings than the last, and is used.", stem
            )
        return Section(heading, best, exhibits)

    async def _findings(
        self, section: Section, earlier: list[Section], known: list[Exhibit]
    ) -> tuple[list[str], list[str], list[str]]:
        """Contradictions, references that lead nowhere, and untraced numbers."""
        # With the text before it, so that a number which an earlier section disputes is found.
        before = f"# {one_line(self.plan.title)}\n\n"
        before += "".join(f"## {each.heading}\n\n{each.text}\n\n" for each in earlier)
        before += f"## {section.heading}\n\n"
        lines, found = (before + section.text).split("\n"), dict[str, list[str]]()
        for each in await self.checker.check(before + section.text):
            if each.place.line > before.count("\n"):
                line, at = lines[each.place.line - 1], each.place.column - 1
                sentence = next((line[a:b] for a, b in sentence_spans(line) if at < b), line)
                finding = f'{each.words} in "{sentence.strip()}" is {each.status}: {each.note}'
                found.setdefault(each.status, []).append(finding)
        there = {each.label for each in known}
        there |= {f"source {number}" for number in range(1, len(self.materials.files) + 1)}
        missing = [
            f"There is no {name}" for name in references_in(section.text) if name not in there
        ]
        return found.get("contradicted", []), missing, found.get("untraced", [])

    def _prompt(
        self, planned: PlannedSection, exhibits: list[Exhibit], earlier: list[Section]
    ) -> Message:
        materials, results = self.materials, []
        cited = {number for note in planned.notes for number in note.sources}
        cited.update(*(each.sources for each in exhibits))
        for query in planned.queries:
            table = self.checker.add_result(one_line(query.title), query.sql).table
            cited.update(read := materials.read_by(materials.query(query.sql)))
            results.append(block("result", f"{query.title}, from {read}\n{shown_table(table)}"))
        for each in exhibits:
            data = shown_table(each.data.table) if each.data else "It is an image."
            results.append(block("figure", f"{each.label}. {each.caption} {each.sources}\n{data}"))
        outline = "; ".join(each.heading for each in self.plan.sections)
        notes = "".join(f"\n- {note.text} {note.sources or ''}" for note in planned.notes)
        text = materials.shown(cited) + "".join(results) + block("task", self.task)
        text += block(
            "earlier", "\n\n".join(map(_summary, earlier)) or "This is the first section."
        )
        text += block("section", f"{planned.heading} (the report's sections: {outline}){notes}")
        images = tuple(each.png for each in exhibits if not each.data)
        return Message("user", text + _ASK, images=images)


def _summary(section: Section) -> str:
    paragraphs = (" ".join(each.split()) for each in section.text.split("\n\n") if each.strip())
    openings = (each[slice(*next(iter(sentence_spans(each))))].strip() for each in paragraphs)
    labels = (f"{each.label}. {each.caption}" for each in section.exhibits)
    return "\n".join([f"{section.heading}: {' '.join(openings)}", *labels])
