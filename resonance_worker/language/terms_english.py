"""The English that a stemmer does not know: words that carry no topic, and irregular forms."""

_FUNCTION_WORDS = """
    a an the this that these those some any each every either neither both all such other another
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
    she her hers herself it its itself they them their theirs themselves
    what which who whom whose when where why how
    am is are was were be been being do does did doing done have has had having
    can cannot could shall should will would might must
    about above across after against along among around as at before below between by down during for from
    in into of off on onto out over since through to toward towards under until up upon with within without
    and but or nor so if then than because while though although whether
    not no very too also just only even still yet ever again here there now much many more most
"""

# Common in any English, so they say little even where a small memory happens to use them once.
LIGHT_WORDS = """
    make use want get go take give like need know think say tell ask mention talk discuss describe remember
    remind help try find see look come put let keep start happen thing stuff kind type sort way time lot
    someone something anyone anything one good new really please thanks hi hello hey ok okay yes
    noted understood sure
    recently currently usually previous likely
"""

# Each group is a base form and its irregular forms. Forms that are commonly another word ("left",
# "rose", "bit", "ground") are left out.
_IRREGULAR = """
    become became, begin began begun, bite bitten, blow blew blown, break broke broken, bring brought,
    build built, burn burnt, buy bought, catch caught, choose chose chosen, come came, deal dealt, dig dug,
    draw drew drawn, dream dreamt, drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen,
    feed fed, feel felt, fight fought, find found, fly flew flown, forget forgot forgotten,
    forgive forgave forgiven, freeze froze frozen, get got gotten, give gave given, go went gone goes,
    grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led,
    learn learnt, lend lent, lose lost, make made, mean meant, meet met, overcome overcame, pay paid,
    rebuild rebuilt, rewrite rewrote rewritten, ride rode ridden, ring rang, run ran, say said, see saw seen,
    seek sought, sell sold, send sent, shake shook shaken, shoot shot, show shown, sing sang sung,
    sink sank sunk, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen,
    stick stuck, strike struck, swim swam swum, take took taken, teach taught, tear tore torn, tell told,
    think thought, throw threw thrown, undergo underwent undergone, understand understood, wake woke woken,
    wear wore worn, win won, withdraw withdrew withdrawn, write wrote written,
    child children, grandchild grandchildren, foot feet, goose geese, knife knives, man men, mouse mice,
    person people, shelf shelves, tooth teeth, wife wives, wolf wolves, woman women,
    color colour colours, favorite favourite favourites, neighbor neighbour neighbours,
    center centre centres, theater theatre theatres, gray grey, mom mum
"""

FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
BASE_FORMS = {form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms}
