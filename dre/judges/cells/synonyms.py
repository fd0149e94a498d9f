"""Other words for what a table says."""

from collections.abc import Collection

from dre.judges.cells.tokens import Keys, word_key

# Words of one group stand for each other. After a bar come short forms, which only a table uses.
_GROUPS = """
    attendance crowd fans spectators attendees | att
    venue stadium arena | ground site
    country nation nationality | nat
    revenue sales | rev turnover
    profit earnings | income
    expense cost expenditure | exp
    price cost costs priced
    wins won victories | w
    losses lost defeats | l
    draws drawn drew ties | d
    points pts
    position pos place finished placed | rank placing finish
    rank ranked ranking | rk
    round rd rnd
    opponent opp | opposition
    appearances apps caps | app
    average avg
    population pop inhabitants residents
    quantity qty units
    yards yds
    episode ep
    employees staff headcount workers employs workforce
    salary wage earns | pay
    accuracy acc
    precision prec
    recall rec
    parameters params
    temperature temp
    weight weighs weighed weighing | wt mass
    height tall | ht
    elevation altitude | elev
    length long | len
    capacity seats | cap
    viewers audience viewership
    founded established formed | est
    director directed
    writer written wrote author
    coach manager
    minutes mins | min mp
    rebounds | reb trb
    assists | ast
    steals | stl
    blocks | blk
    played | pld gp
    percent percentage | pct
    volume | vol
    maximum | max
    age aged
    men male
    women female
    display screen
"""


def _read(line: str) -> tuple[list[str], list[str]]:
    spoken, _, short = line.partition("|")
    return list(map(word_key, spoken.split())), list(map(word_key, short.split()))


_SYNONYMS = [_read(line) for line in _GROUPS.strip().splitlines()]


_CANONICAL = {word: spoken[0] for spoken, _ in reversed(_SYNONYMS) for word in spoken}


def canonical(word: str) -> str:
    return _CANONICAL.get(word, word)


def aliases(labels: Collection[str], cell_words: Collection[str]) -> dict[str, str]:
    """From each word that the table does not use, to the label's word that it stands for."""
    found: dict[str, str] = {}
    for spoken, short in _SYNONYMS:
        if meant := next((word for word in (*spoken, *short) if word in labels), None):
            for word in spoken:
                if word not in labels and word not in cell_words:
                    found.setdefault(word, meant)
    return found


OUTCOMES = {
    word_key(word): outcome
    for outcome, spellings in {
        "won": "w win won winning victory winner",
        "lost": "l loss lost lose losing",
        "drawn": "d draw drawn drew",
    }.items()
    for word in spellings.split()
}
DEMONYM_ENDINGS = ("an", "ese", "sh", "ch", "ss", "ek")
_IRREGULAR = {
    "american": "united state,usa,us",
    "british": "united kingdom,great britain,uk",
    "danish": "denmark",
    "dutch": "netherland",
    "english": "england",
    "finnish": "finland",
    "french": "france",
    "greek": "greece",
    "irish": "ireland",
    "korean": "south korea",
    "norwegian": "norway",
    "polish": "poland",
    "portuguese": "portugal",
    "scottish": "scotland",
    "spanish": "spain",
    "swedish": "sweden",
    "swiss": "switzerland",
    "turkish": "turkey",
    "welsh": "wale",
}


def countries_of(demonym: str) -> list[Keys]:
    """The names that its country may have. Most are no word, and no table holds those."""
    if demonym in _IRREGULAR:
        return [tuple(name.split()) for name in _IRREGULAR[demonym].split(",")]
    stems = {demonym.removesuffix(ending) for ending in ("ian", "an", "ese")} - {demonym}
    endings = ("", "a", "e", "o", "y", "any", "ium")
    return [(stem + end,) for stem in sorted(stems) if len(stem) > 3 for end in endings]
