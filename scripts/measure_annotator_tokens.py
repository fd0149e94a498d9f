"""Count the input tokens of the annotator's two protocols. No model is called.

    python scripts/measure_annotator_tokens.py RECORDS... [--tokenizer NAME] [--sample N]

The whole-response count is for replies that need no further call.
"""

import argparse
import asyncio
import json
from collections import Counter
from pathlib import Path

from tokenizers import Tokenizer

from dre.judges import Case, judge_in_order
from dre.judges.annotator import Annotator, WholeAnnotator
from dre.llm import CallFailed
from dre.records.files import random_sample, read_records
from dre.records.segments import SplitRule, split


class CountingModel:
    def __init__(self, tokenizer):
        self.tokenizer, self.calls, self.tokens = tokenizer, 0, 0

    def is_cached(self, request):
        return False

    async def chat(self, request):
        texts = [*(message.content for message in request.messages), json.dumps(request.schema)]
        self.calls += 1
        self.tokens += sum(map(len, self.tokenizer.encode_batch_fast(texts)))
        raise CallFailed("only counted")


async def count(path, tokenizer, sample, rule):
    by_segment, whole = CountingModel(tokenizer), CountingModel(tokenizer)
    records = random_sample([each for each in read_records(path) if each.responses], sample)
    for record in records:
        case, segments = Case.of(record, with_gold=True), split(record.responses[0].text, rule)
        await judge_in_order(Annotator("", by_segment), case, segments)
        await judge_in_order(WholeAnnotator("", whole), case, segments)
    return Counter(
        responses=len(records), calls=by_segment.calls, before=by_segment.tokens, after=whole.tokens
    )


def show(name, counts):
    calls, before, after = (
        counts[key] / counts["responses"] for key in ("calls", "before", "after")
    )
    means = f"{calls:8.1f} {before:10,.0f} {after:7,.0f} {before / after:5.1f}"
    print(f"{name:42} {counts['responses']:5} {means}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--sample", type=int, default=100, help="records from each file")
    parser.add_argument("--paper", action="store_true", help="split at reflection tokens alone")
    arguments = parser.parse_args()
    tokenizer, total = Tokenizer.from_pretrained(arguments.tokenizer), Counter()
    rule = SplitRule(paragraph_after=None) if arguments.paper else SplitRule()
    print(f"{'mean per response':42} {'n':>5} segments by segment   whole ratio")
    for path in arguments.files:
        counts = asyncio.run(count(path, tokenizer, arguments.sample, rule))
        show(path.name, counts)
        total += counts
    show("all", total)


if __name__ == "__main__":
    main()
