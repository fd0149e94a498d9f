"""Words that tell how a sentence uses its values. They are features: none decides alone."""

import re
from functools import lru_cache

from dre.text.tokens import word_key

_CUES = {
    "negation": """not no never neither nor none without nothing nobody lacks absent missing
        nicht kein keine keiner ningún ninguna ninguno aucun aucune pas não nenhum nessun geen
        不 没 无 未 ない""",
    "denial": "incorrect false wrong mistake mistakenly incorrectly contradict contradicts refute",
    "supposition": """if whether maybe perhaps might could would suppose assume assuming possibly
        probably likely unless hypothetically were wenn falls würde si se 如果 假设""",
    "advice": "should recommend suggest consider propose aim expect expected forecast next will",
    "claim": "claim claims claimed statement assertion question asks asking user says states",
    "task": "verify determine check find identify search locate filter need looking compare",
    "source": "table listed shows shown according indeed see row column data entry tabelle tabla 表",
    "comparison": """than higher lower more less fewer greater compared versus vs als que 比""",
    "bound": """over under above below least most before after since until between exceed exceeds
        exceeding within beyond threshold über unter más menos plus moins 超过 低于 高于 以上 以下""",
    "up": """over above more greater higher exceed exceeds exceeded exceeding beat beats cleared clears
        after since least grew rose increased overspent overdue positive > ≥ über más plus acima
        超过 高于 以上 超 增长""",
    "down": """under below less fewer lower before within missed short fell declined decreased lost lose
        shrank negative < ≤ unter debajo menos moins sous abaixo 低于 以下 不足 未达 下降 亏""",
    "hedge": "about around approximately nearly almost roughly ~ ≈ rund etwa knapp unos environ près 约",
    "arithmetic": """sum add adding combined together difference average mean ratio gap minus
        subtract divide divided multiply calculate remaining cumulative = × ÷ 合计 平均 差""",
    "change": """increase increased decrease decreased rose fell up down grew growth decline
        declined drop dropped gain change 增 降""",
    "loss": """loss lost negative minus deficit outflow outflows fell down decline declined decrease
        drop dropped below under over spent used paid cost shrank reduction 降 减 亏""",
    "example": """example e.g instance such some few sample including include includes like notable
        highlights several key main beispiel ejemplo exemple notamment 例如 例えば""",
    "ellipsis": "etc ... … others rest remaining forth continuing continues 等",
    "universal": """all each every entire whole complete full everyone everything both
        alle jede todos todas cada tous toutes chaque tutti 所有 全部 各 每 都 全て すべて""",
    "listing": """which who list rank sort order show name any anyone where what welche wer cuáles
        qué quiénes quels quelles quais quali lista liste 哪些 列出 谁 どれ どの 挙げ""",
    "superlative": """top highest lowest best worst largest smallest biggest most least first last
        leading earliest latest 最""",
    "only": "only sole solely just once alone nur einzige solo único única seul seule apenas 仅 只 唯一 のみ",
    "other": "other another else further additional andere weitere otro otra autre outro 其他 其余",
    "summary": "summarize summarise summary overview write draft brief explain describe how why",
    "count": "many count number total times",
    "walk": "then next row go through step",
    "asking": "? ？",
    "quote": '" “ «',
}
_UNSPACED = "\u3040-\u9fff"
_KINDS: dict[str, list[str]] = {}
for _kind, _words in _CUES.items():
    for _word in _words.split():
        _KINDS.setdefault(_word, []).append(_kind)
_SIGNS = sorted((w for w in _KINDS if not w.isalpha() or w > "\u3000"), key=len, reverse=True)
_WORD = re.compile(rf"{'|'.join(map(re.escape, _SIGNS))}|[^\W\d_{_UNSPACED}]+(?:['’]t)?")
_BY_KEY = {word_key(word): kinds for word, kinds in _KINDS.items()}


@lru_cache(maxsize=2000)
def cues_in(text: str) -> frozenset[str]:
    words = set(_WORD.findall(text.lower()))
    found = {kind for word in words & _KINDS.keys() for kind in _KINDS[word]}
    return frozenset(found | {"negation"} if "n't" in text or "n’t" in text else found)


def cues_of(keys: list[str]) -> set[str]:
    """The same, for tokens' keys."""
    return {kind for key in keys for kind in _BY_KEY.get(key, ())}
