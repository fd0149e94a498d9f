"""Strip the LaTeX, Markdown and quotes around an answer."""

import re

MAX_ANSWER_CHARACTERS = 4000
CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)

# Pandoc's rule, which leaves "$5 and $6" alone.
_INLINE_MATH = re.compile(r"(?<![\\\w])\$(?=\S)((?:\\\$|[^$\n])+?)(?<![\s\\])\$(?![\d$])")
_WRAPPER = re.compile(r"\\(?:text\w{0,2}|math\w{2}|mbox|operatorname)\s*\{([^{}]*)\}")
_FRACTION = re.compile(r"(\d ?)?\\[dt]?frac(?:\{([^{}]*)\}\s*\{([^{}]*)\}|(\d)(\d))")
_POWER_OF_TEN = re.compile(r"(?<=\d) ?× ?10\^\{?(-?\d{1,2})\}?")
_SYMBOLS = {
    **dict.fromkeys(("le", "leq"), "≤"),
    **dict.fromkeys(("ge", "geq"), "≥"),
    **dict.fromkeys(("left", "right", "displaystyle"), ""),
    **dict.fromkeys(("quad", "qquad"), " "),
    "lt": "<",
    "gt": ">",
    "approx": "≈",
    "times": "×",
    "pm": "±",
    "euro": "€",
    "pounds": "£",
}
_COMMAND = re.compile(rf"\\({'|'.join(_SYMBOLS)})(?![a-z])")
_NOISE = re.compile(r"(?<=\d)\\,(?=\d)|\\[\[\]()!]|\*\*|`|\$\$|</?answer>?|\x1b\[[\d;]*m")
# Left in a reply that was decoded with its special tokens.
_SPECIAL_TOKEN = re.compile(r"<[|｜][\w▁]{1,40}[|｜]>|</s>|<(?:eos|pad|end_of_turn)>")


def without_special_tokens(reply: str) -> str:
    """The reply as a chat would show it. GLM's box tokens become an answer's tags."""
    reply = reply.replace("<|begin_of_box|>", "<answer>").replace("<|end_of_box|>", "</answer>")
    return _SPECIAL_TOKEN.sub("", reply)


def tidy(answer: str) -> str:
    """The answer as plain text, without the quotes or full stop around it."""
    answer = _without_latex(answer[:MAX_ANSWER_CHARACTERS])
    answer = re.sub(r"[ \t]+", " ", answer)
    while (bare := _unwrapped(answer)) != answer:
        answer = bare
    return answer


def _without_latex(text: str) -> str:
    text = _INLINE_MATH.sub(r"\1", text.replace("$$", "")).replace("{,}", ",")
    if "\\" in text:
        for _ in range(3):  # they nest
            text = _FRACTION.sub(_fraction, _WRAPPER.sub(r"\1", text))
        text = _COMMAND.sub(lambda command: _SYMBOLS[command[1]], text)
        text = re.sub(r"\^\{?\\circ\}?", "°", text)
    text = _POWER_OF_TEN.sub(r"e\1", _NOISE.sub("", text))
    return re.sub(r"\\([%$&#_])|\\[ ,;]", lambda match: match[1] or " ", text)


def _fraction(match: re.Match[str]) -> str:
    whole = f"{match[1].strip()} " if match[1] else ""
    return f"{whole}{match[2] or match[4] or ''}/{match[3] or match[5] or ''}"


def _unwrapped(text: str) -> str:
    text = text.strip().removesuffix("。")
    if not re.fullmatch(r"[A-Z]\*", text):  # a grade
        text = text.strip("*_")
    if not re.search(r"\b[A-Za-z]\.[A-Za-z]\.$", text):
        text = text.removesuffix(".")
    for opening, closing in ('""', "''", "“”", "{}", "$$"):
        if len(text) > 1 and text[0] + text[-1] == opening + closing and closing not in text[1:-1]:
            text = text[1:-1]
    return text
