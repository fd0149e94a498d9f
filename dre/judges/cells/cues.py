"""The English words that tell how a sentence uses the values in it."""

from dre.judges.cells.tokens import words

# Too ordinary to name a cell or a column unless something else marks them.
COMMON = words("""
    a about after all also an and any are as at be been before both but by can data did do does
    each entry false final find for from had has have he her here his how i if in is it its just
    last let list look me more most my n na new next no none not now of off on one only or other
    out over per row s same see she so some step table than that the their them then there
    these they this those to total true under up us value was we were what when where which while
    who will with yes you answer column check count claim given no number result time second may
""")

# What follows one of these is supposed, asked or quoted, not asserted.
DOUBTING = words("""
    if whether maybe perhaps might could would should must suppose supposing assume assuming
    assumption claim claimed claiming statement assertion assert question ask asking asked user
    want need unless either possibly possible probably likely guess expect expected
    hypothetically otherwise imply implying suggest suggesting mean meaning interpret typo
    如 假 设 吗
""")
TASKS = words("""
    verify verifying determine determining check checking find finding identify identifying
    search searching locate filter filtering select consider considering compare comparing
    comparison
""")
SUPPOSING = DOUBTING | TASKS
NEGATING = words("""
    not no never neither nor none without nothing incorrect false wrong mistake mistakenly
    incorrectly error contradict contradicting refute mismatch absent missing
    不 没 非
""")
# These end the reach of a supposition or negation.
CONTRASTING = words("but however whereas while although though yet because since")
# The values on the two sides of one of these belong to different rows.
SEPARATING = words("""
    than before after followed following follow preceded preceding precede then next previous
    prior except excluding exclude besides beside unlike instead rather between behind ahead
    above below until till compared later earlier other
    another differ tied share shared sharing versus outside 比
""")
# A number right after one of these is a limit, not a cell.
BOUNDING = words("""
    than over under above below least most before after since until till between exceed
    exceeding within top past beyond around about approximately nearly almost roughly by through
    threshold
""")
APPROXIMATING = words("around about approximately nearly almost roughly")
# In a clause with one of these, a number was worked out, even if some cell happens to hold it.
DERIVING = words("""
    sum summing add adding added combined together difference differ average mean median change
    increase increased decrease decreased growth grew gain decline drop ratio margin gap plus
    minus subtract subtracting divide divided multiply multiplied calculate calculated
    calculation compute computed remaining cumulative convert converted 差 均 增 减
""")
# With one of these, only a number that is small or that the table lacks was.
COMPUTING = DERIVING | words("""
    total totaling totalling overall percent percentage proportion share rate more less fewer
    higher lower count counted counting extra additional equivalent estimate estimated far answer
    duration lasted span net per appear appearance occurrence time rose rise fell fall 共 总
""")
# A list under one of these does not promise to be whole.
EXEMPLIFYING = words("example e instance such some few sample including like etc notable 例")
SAMPLING = EXEMPLIFYING | words("""
    several include top first last other remaining rest additional another also next relevant key
    continue continuing recent highest lowest
""")
EXHAUSTING = words("all each every entire whole")
POSITIONAL = words("first earliest before after above below next previous until top prior")
PRONOUNS = words("he she his her its their they it who 他 她 它 其 该")
NUMBERED = words("episode game match race round week stage season pick track position rank")
PLACINGS = words("place rank position pos round")
# The response says that it looked this up.
CREDITING = words("listed show shown according indeed table see found row confirm match data entry")
# The two amounts after one of these are the least and the greatest, of whichever columns.
RANGING = words("range ranged ranging vary varied varying fluctuated peaked")
COMPARING = words("than higher lower more less fewer compared versus vs same both")
ROW_NOUNS = words("row entry record line index item 行")
# Headers that are also everyday words for an outcome or an amount.
VAGUE_HEADERS = words("""
    result total number no name value note time average count type description amount answer
    change status detail order
""")
