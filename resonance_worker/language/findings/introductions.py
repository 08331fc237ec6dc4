"""The ways in which people say who someone is, as patterns over `Nominals.words`."""

from typing import NamedTuple

from resonance_worker.language.findings.meanings import BEARERS
from resonance_worker.language.findings.nominals import NAME, NOUN
from resonance_worker.rules import roles

BEINGS = "person pet"
OWNED = "person pet thing"
ANYTHING = "person pet thing object"


class Introduction(NamedTuple):
    """A pattern has `names`, and with them their `role`, the speaker's `own` role, or a name `known` already.

    One that runs over two sentences marks the words of its `cue`.
    """

    pattern: str
    sorts: str = BEINGS
    """What the role may be. "My phone Samsung" is worded like "my sister Noor", and introduces nothing."""
    relation: str = ""
    """For a wording that implies its role."""


_ROLE = rf"(?P<role>{NOUN})"
_ONE = rf"(?P<names>{NAME})"
_AGE = r"(?:\( (?:\S+ ){1,3}\) |, (?:who (?:is|'s) |aged? )?~?\d+ )?"
_LIST = rf"{NAME}(?:{_AGE}(?:, {NAME}{_AGE}){{0,5}}(?:, )?(?:and|&) {NAME})?"
_NAMES = rf"(?P<names>{_LIST})"
_GIVEN = rf"(?:\" )?(?P<names>{_LIST}|the {NAME}|the #\S+ (?!#))(?:\" )?"
_MY = r"(?:(?P<several>one of )?(?:my|our) (?:(?:two|three|four|five|six) )?)"
_THE = r"(?:my|our|the) "
_A = r"(?:(?:an?|one|two|three|four|five|six|another|this) )"
_ADVERBS = r"(?:(?:\w+ly|just|also|now|still|all|both|always|even) ){0,2}"
_IS = rf"(?:is|'s|are|=|(?:has|have|'s) been|(?:has )?become|became|will be|is going to be) {_ADVERBS}"
_WE = rf"(?:i|we|my #\S+ and i) {_ADVERBS}(?:have |am |are )?{_ADVERBS}"
_OPENS = r"(?:^|(?<=[.!?,:;–—-] )|(?<=\bso )|(?<=\b(?:and|but|btw|fyi) )|(?<=\b(?:that|yeah|note) ))"
_STARTS = r"(?:^|(?<=[.!?] ))"
_CLOSES = r"(?=[^\w\s'^#~\x01]|$|who |and |but )"
_WHOLE = r"(?!'s |' |of |[#^])"
_GOT = (
    r"(?:have got|have|got|adopted|rescued|bought|hired|own|welcomed|took on|brought #?home|run|drive|ride"
    r"|sail"
    r"|started(?: seeing)?|founded|launched|seeing|see|blessed with|share (?:\S+ ){2}with|live with|leading"
    r"|working on|building|writing|picked up|keep|had(?= an? (?:~\S+ )?#(?:baby|son|daughter))|play in)"
)
_JUST_GOT = r"(?=got|adopted|rescued|bought|hired|took on|started|have an? )"
_HAVE = rf"(?:{_WE}|{_STARTS}{_ADVERBS}{_JUST_GOT})[\^#]?{_GOT} (?:(?:myself|ourselves) )?{_A}?"
_CODENAMED = r"(?:code ?named?|~code-named?|nicknamed|known internally as|internally (?:called|known as))"
_CALLED = (
    rf"(?:{_CODENAMED}|named|called|christened|dubbed|aka|a\.k\.a\.?|goes by(?: the name(?: of)?)?|answers to"
    r"|known (?:\S+ ){0,3}as|by the name of)"
)
_NAME_IS = r"(?:(?:nick|code)?names? (?:is|'s|are)|names)"
_WHO_IS = rf"(?:[,(] )?(?:(?:who|which|that|he|she|it) )?(?:(?:is|'s|are) )?{_ADVERBS}"
_CALL = r"(?:calls?|calling|called|(?:nick|code)?named|christened|dubbed|decided to (?:call|name)|refers? to)"
_CALLERS = rf"(?:{_WE}|(?:everyone|everybody|(?:the|my|our) #(?:kids|team|family)) |{_STARTS}(?=named ))"
_WE_CALL = rf"(?:[,(] )?(?:(?:which|that|who|whom) )?{_CALLERS}{_CALL} (?:(?:him|her|it) )?(?:as )?"
_NO_BEING = "(?!#(?:{})s? )".format("|".join(word for word in roles.known() if " " not in word))
# Nobody else comes between, so the pronoun after it can only mean the one before.
_GAP = rf"(?!'s )(?:{_NO_BEING}(?!(?:my|our|his|their) )[^\s^]\S* ){{0,12}}?"
_RENAMED = (
    rf"(?P<cue>(?:his|her|its|their|whose) {_NAME_IS} |(?<=[,.] )(?:names|name 's|name is) "
    rf"|(?:he|she|it|they) (?:is|'s|are) {_CALLED} |(?:he|she) (?:goes by|answers to) "
    rf"|(?:{_CALLERS}|(?<=\band )|{_STARTS}){_CALL} (?:him|her|it|them) )"
)
_WHERE = r"(?:(?:in|from|at|next|across|down|since|for|of|on|here) (?:[^\s,.]+ ){1,3}?|upstairs |downstairs )"
_LATELY = r"(?:~?(?:last|this) #\S+ |#?(?:yesterday|today) |recently )"
_SOMEONE = rf"(?:(?:an?|this) {NOUN}(?:named|called) )"
_IS_ONE_OF_A_LIST = r"(?:, |and |, and )(?:my|our) |, and \^"
# In "I gave my mum Lego", the name is what was given.
_GIVING = (
    "give gave giving buy bought buying get got getting teach taught teaching show showed showing send sent "
    "sending read reading make made making call called calls"
)
_NOT_GIVEN_TO = "".join(rf"(?<!\b{verb} )" for verb in _GIVING.split())
_HOUSEHOLD = r"#(?:wife|missus|husband|hubby|dog|puppy|cat|kitten|baby|twins|kids|boss|landlord|landlady) "
_AT_HOME = rf"(?:the |{_STARTS})(?P<role>(?:~new )?{_HOUSEHOLD})"
_ELDER = r"[#^](?:aunt|auntie|aunty|uncle|grandma|grandpa|granny|grandad|nana|cousin) "
_KIN = r"#(?:mum|mom|dad|son|daughter|wife|husband|hubby|niece|nephew|grandson|granddaughter|neighbou?r) "
_NAMELY = r"(?:(?:who|that|he|she) (?:is|'s) |thats |whos |hes |shes |aka )?"

ENDINGS = (
    Introduction(rf"{_ONE}(?:is|'s) no longer (?:my|our) {_ROLE}{_WHOLE}"),
    Introduction(rf"{_ONE}(?:is|'s) not (?:my|our) {_ROLE}(?:anymore|any more|any longer) "),
    Introduction(rf"{_ONE}used to be (?:my|our) {_ROLE}{_WHOLE}"),
    Introduction(rf"i (?:no longer|do not) #?report to {_ONE}", relation="manager"),
)

NAMINGS = (
    Introduction(rf"{_MY}{_ROLE}(?:'s |' )?{_NAME_IS} {_GIVEN}", ANYTHING),
    Introduction(rf"the name of {_MY}{_ROLE}is {_GIVEN}", ANYTHING),
    Introduction(rf"{_AT_HOME}(?:'s {_NAME_IS}|(?:is|'s|are) (?:called|named)) {_GIVEN}"),
    Introduction(rf"{_STARTS}{_ROLE}'s {_NAME_IS} {_GIVEN}"),
    # Not "my sister called Noor", who may have rung her.
    Introduction(rf"{_MY}{_ROLE}(?!called ){_WHO_IS}{_CALLED} {_GIVEN}", ANYTHING),
    Introduction(rf"{_HAVE}{_ROLE}{_WHERE}?{_WHO_IS}{_CALLED} {_GIVEN}", OWNED),
    Introduction(rf"(?:{_HAVE}|{_THE}){_ROLE}{_WE_CALL}{_GIVEN}", ANYTHING),
    Introduction(rf"the {_ROLE}{_WHO_IS}{_CODENAMED} {_GIVEN}", ANYTHING),
    Introduction(rf"the {_ROLE}(?:goes by|[,(] aka) {_GIVEN}", OWNED),
    Introduction(rf"the {_ROLE}(?:that )?{_WE}(?:\S+ ){{1,4}}is {_CALLED} {_GIVEN}", OWNED),
    Introduction(rf"{_GIVEN}is what {_CALLERS}calls? {_THE}{_ROLE}", ANYTHING),
    Introduction(
        rf"{_GIVEN}is {_THE}(?:~\S+ )?(?:code |nick|code|pet )?name (?:for|of) {_THE}{_ROLE}", ANYTHING
    ),
    Introduction(rf"{_THE}(?:code |nick|code)name (?:for|of) {_THE}{_ROLE}is {_GIVEN}", ANYTHING),
    Introduction(rf"(?:{_HAVE}|{_MY}){_ROLE}{_GAP}{_RENAMED}{_GIVEN}", OWNED),
    Introduction(rf"(?P<known>{NAME}){_WHO_IS}(?:goes by|(?:prefers|likes) to be called|nicknamed) {_GIVEN}"),
    Introduction(rf"(?P<known>{NAME})'s nickname is {_GIVEN}"),
    Introduction(rf"(?P<known>{NAME})[,(] (?:but |though )?{_WE_CALL}{_GIVEN}"),
    Introduction(rf"(?P<known>{NAME})[,(] (?:or )?{_ONE}for ~?short "),
)
"""These say that a word is a name, so it needs no capital."""

_IMPLIED = {
    "manager": (
        rf"{_WE}(?:will be )?(?:#?report(?:ing)? (?:directly |in )?to|#?work(?:ing)? under) {_ONE}{_WHOLE}",
        rf"{_ONE}(?:(?:manages|supervises) me|(?:is |, )who i report to) ",
    ),
    "direct report": (rf"{_ONE}{_ADVERBS}#?reports (?:directly )?to me ",),
    "spouse": (
        rf"{_WE}(?:been |got )?~?married (?:to )?{_ONE}{_WHOLE}",
        rf"{_ONE}and i (?:got|are|have been) ~?married ",
    ),
    "fiancé": (
        rf"{_WE}(?:been |got )?~?engaged to {_ONE}{_WHOLE}",
        rf"{_ONE}and i {_ADVERBS}(?:got|are) ~?engaged (?!in )",
        rf"{_WE}~?proposed to {_ONE}(?!that |'s )(?:\S+ ){{0,4}}(?:he|she) said yes ",
    ),
    "partner": (
        rf"{_WE}(?:been |started )?(?:dating|going out with(?= {NAME}for (?!#))) {_ONE}{_WHOLE}",
        rf"{_ONE}and i (?:are|have been) (?:dating|together|a #couple) ",
    ),
    "roommate": (
        rf"{_WE}share (?:an?|the|my) #(?:flat|apartment|house) with {_ONE}{_WHOLE}",
        rf"{_ONE}and i share an? #(?:flat|apartment|house) ",
    ),
    "neighbour": (
        rf"{_ONE}(?:, )?(?:who )?(?:#?lives |from )?~?next #?door (?!to (?!us|me))",
        rf"{_ONE}and i (?:have )?lived? ~?next #?door ",
    ),
    "child": (rf"{_WE}gave #?birth to {_ONE}{_WHOLE}",),
    "mentor": (rf"{_ONE}(?:, )?(?:who )?#?mentors me ",),
    "coach": (rf"{_ONE}(?:, )?(?:who )?#?(?:coaches|trains) me ",),
    "supervisor": (rf"{_ONE}(?:, )?(?:who )?supervises my [#^](?:phd|thesis|dissertation|research) ",),
    "landlord": (
        rf"{_WE}rent (?:(?:my|our|the|an?) #\S+ )?from {_ONE}{_WHOLE}",
        rf"{_WE}pay (?:my |our |the )?#rent to {_ONE}{_WHOLE}",
    ),
    "co-founder": (
        rf"{_WE}~?(?:co-?)?founded (?:\S+ ){{1,3}}with {_ONE}{_WHOLE}",
        rf"{_ONE}and i ~?(?:co-?)?founded ",
    ),
    "accountant": (
        rf"who does (?:my|our) #(?:accounting|accounts|taxes|books) is {_ONE}",
        rf"{_ONE}(?:, )?(?:who )?does (?:my|our) #(?:accounting|accounts|taxes|books) ",
    ),
    "hairdresser": (rf"{_ONE}(?:, )?(?:who )?(?:does|cuts) my #hair ",),
    "cleaner": (rf"{_ONE}(?:, )?(?:who )?cleans (?:for (?:me|us)|(?:my|our) #(?:house|flat|apartment)) ",),
    "teacher": (rf"{_ONE}(?:, )?(?:who )?(?:teaches|tutors) me (?!that|to|how|so|a |some)",),
}
STATEMENTS = (
    *(Introduction(pattern, relation=role) for role, patterns in _IMPLIED.items() for pattern in patterns),
    Introduction(rf"{_CALLERS}{_CALL} {_THE}{_ROLE}(?:as )?{_GIVEN}(?!'s)", ANYTHING),
    Introduction(rf"{_MY}{_ROLE}{_WHERE}?(?:is|'s|are|=) (?:now )?{_SOMEONE}?(?P<equated>){_NAMES}{_WHOLE}"),
    Introduction(
        rf"{_OPENS}(?P<equated>){_GIVEN}{_WHERE}?{_IS}(?:the name of )?{_MY}{_ROLE}(?!'s |' |[#^])", OWNED
    ),
    Introduction(
        rf"{_ONE}(?:[^\s^,.]\S* ){{0,3}}(?<!such )(?<!well )as (?:my|our) {_ROLE}(?![#^']|is |does )"
    ),
    Introduction(rf"{_HAVE}{_ROLE}(?:{_WHERE}|{_LATELY})?(?:[,(:!–—-] ){{1,3}}{_NAMES}{_CLOSES}"),
    Introduction(
        rf"{_ONE}(?:is|,|(?:, )?(?:he|she) (?:is|'s)) the {_ROLE}(?:that |who )?"
        rf"{_WE}#?(?:use|see|go to|hired) "
    ),
    Introduction(rf"{_ONE}(?:, )?(?:who )?(?:serves|acts|works) as (?:my|our) {_ROLE}{_WHOLE}"),
    Introduction(rf"{_OPENS}being {_ONE}'s (?P<own>{NOUN})is "),
    Introduction(rf"{_STARTS}as {_ONE}'s (?P<own>{NOUN})(?:, )?i "),
    Introduction(rf"{_STARTS}~new {_ROLE}(?:\S+ ){{0,2}}?[:,–—-] {_ONE}{_CLOSES}"),
    Introduction(
        rf"(?<!\^){_ONE}{_GAP}(?P<cue>(?:he|she) (?:is|'s|has been|'s been) |hes |shes |(?<=\. )been )"
        rf"{_ADVERBS}(?:my|our) {_ROLE}{_WHOLE}"
    ),
    Introduction(rf"{_ONE}and i (?:are|have been) {_ADVERBS}(?P<several>){_ROLE}{_WHOLE}", "person"),
    Introduction(rf"i am {_ONE}'s (?P<own>{NOUN}){_WHOLE}"),
    Introduction(rf"i am (?:an? |the )(?:~\S+ )?(?P<own>#\S+ )(?:of|to) {_NAMES}{_WHOLE}"),
)
"""These say who someone is, so a question or a denial undoes them, as it does an ending or a naming."""

MENTIONS = (
    Introduction(rf"{_NOT_GIVEN_TO}{_MY}{_ROLE}{_NAMES}"),
    Introduction(rf"{_MY}{_ROLE}{_NAMES}(?=an? |the |some |[#~]|back |today |yesterday |to |'s )"),
    Introduction(
        rf"{_MY}{_ROLE}{_WHERE}?(?:[,(:–—-]|--) {_SOMEONE}?{_NAMES}{_CLOSES}(?!{_IS_ONE_OF_A_LIST})", OWNED
    ),
    Introduction(rf"{_MY}{_ROLE}, {_NAMES}, (?:and )?(?:my|our) {NOUN}(?:, )?\^"),
    Introduction(
        rf"{_MY}(?P<role>(?:[~#^]\S+ ){{0,3}}#(?:project|startup|company|band|boat|van) ){_ONE}", OWNED
    ),
    Introduction(
        rf"{_NAMES}(?:[,(–—-] {_NAMELY}|who is ){_ADVERBS}{_MY}{_ROLE}{_WHERE}?(?=[,.!)–—-] |$)"
        r"(?!, (?:and )?(?:my|our) )(?!(?<=#friend ), (?:that|this|it|you|i|we|can|could|please|what|how) )",
        OWNED,
    ),
    Introduction(rf"{_ONE}\( (?:the )?{_ROLE}(?:! )?\) (?P<familiar>)"),
    Introduction(rf"{_ONE}, (?:an? )?{_ROLE}of (?:mine|ours) "),
    Introduction(rf"{_ONE}, an? (?P<role>(?:~\S+ )?#(?:friend|mate|colleague|classmate) )(?:from|at) "),
    Introduction(rf"an? {_ROLE}of (?:mine|ours) (?:, |{_CALLED} )?{_ONE}"),
    Introduction(rf"{_AT_HOME}(?P<familiar>)[,(] {_NAMES}[,)] "),
    Introduction(rf"{_STARTS}(?P<role>{_KIN})(?:\( )?{_ONE}"),
    Introduction(
        rf"(?:{_STARTS}|(?<=\b(?:with|from) )|(?<=\bvisited )|(?<=\bvisiting ))(?P<role>{_ELDER})"
        rf"(?!\^(?:sam|ben|bob|tom|vanya|jemima) ){_ONE}"
    ),
)
"""These take it as known who someone is, and hold even in a question."""

_COMMON = (
    r"(?:a|an|the|and|or|but|is|are|was|were|has|have|had|will|would|can|to|of|in|on|at|for|with|from|about|as"
    r"|by|i|it|we|you|he|she|they|that|this|who|which|when|so|too|just|really|always|last|my|our|does|did|got"
    r"|said|loves?|went|gave|took|made|came|out|up|because|if|do|don|there|here|how|what|even|also|some|all|like"
    r"|again|yesterday|today|soon|next|now|once|more|not|than|\w{4,}(?:ing|ed))\b"
)
_OWNED = ",".join(BEARERS[sort] for sort in OWNED.split()).split(",")
_HEADS = {word.split()[-1] for word in (*roles.known(), *_OWNED)}
_LIVING = {word.split()[-1] for word, role in roles.known().items() if role.sort != "thing"}
_AGENT = (
    r"children|puppies|fianc\w+|old"
    r"|(?!inner|after|other|water|paper|order|career)\w{3,}(?:[eo]r|ist|ian|mate)"
)
_BEING = rf"(?:{'|'.join(sorted(_LIVING))}|{_AGENT})s?\b"
_BEARER = rf"(?:{'|'.join(sorted(_HEADS))}|{_AGENT})s?\b"
_QUALIFIED = rf"(?:(?!{_COMMON})[\w']+[ -]|in[ -]){{0,4}}?"
_A_NAME = rf"[\"“']?(?!{_COMMON})\w+"
_SET_OFF = r"(?:[,:]| ?[(–—-]+) ?"
_PLACED = r"(?: (?:in|from|at|next|across|down|since|for|of|on)(?: \w+){1,3})?"
CUE = (
    rf"(?:my|our) {_QUALIFIED}(?:(?:{_BEING}|project|startup|company|band|boat|van) (?:is |are |= )?{_A_NAME}"
    rf"|{_BEARER}{_PLACED}{_SET_OFF}(?:an? \w+ )?{_A_NAME}(?: \w+){{0,2}}(?= ?[^\w\s']|$| and| who)"
    rf"|{_BEING}{_PLACED} is {_A_NAME})"
    rf"|(?:is|s|are|been|be|bec[ao]me|longer|now|also|still|not|as|aka|\w+ ?=|thats|hes|shes) (?:one of )?"
    rf"(?:my|our) {_QUALIFIED}{_BEARER}"
    rf"|\w+{_SET_OFF}(?:my|our) {_QUALIFIED}{_BEARER}{_PLACED}(?= ?[,.!)–—-]|$)"
    rf"|\w+ \((?:the )?{_BEING}(?=[!)])"
    r"|(?:nick|code)[ -]?named?|named|(?<=[,.s] )names|name(?:'s| is|s are| for| of (?:my|our))|christened"
    r"|dubbed|goes by|answers to|known (?:\w+ ){1,3}as|for short|(?:is|s|are|be) called"
    rf"|{_BEARER}(?:{_PLACED},? (?:called|aka|known as)|{_SET_OFF}{_A_NAME}(?=(?: \w+)?(?:[,.!)]| and|$)))"
    r"|call(?:s|ed|ing)? (?:him|her|it|them|the|my|our)|(?:we|i|everyone) (?:all )?calls?|refer to (?:the|my"
    r"|our)"
    r"|report(?:s|ing)? (?:directly |in )?to|work(?:ing)? under|(?:manages|supervises|teaches|tutors|mentors)"
    r" (?:me|my)|(?:coaches|trains) me|birth to|proposed to|going out with|rent to|been a couple"
    r"|i(?:'m|'ve)? (?:\w+ ){0,2}(?:married|engaged|dating|(?:co-?)?founded)|next door|rent (?:\w+ ){0,2}from"
    rf"|the {_BEING} (?:that |who )?(?:i|we) (?:always )?(?:use|see|go|hired)"
    rf"|(?:being|as) \w+'s (?:\w+ )?{_BEING}"
    r"|an? (?:friend|mate|colleague|classmate) (?:from|at)"
    r"|aka|(?:does|cuts|cleans) (?:my|our|for)|share (?:an?|the|my) (?:flat|apartment|house)"
    rf"|and i (?:are|have been) (?:\w+ )?(?:{_BEING}|together)|{_BEING} of (?:mine|ours)"
    rf"|i(?:'m| am) (?:\w+'s (?:\w+ )?{_BEING}|(?:an?|the) (?:\w+ )?{_BEING} (?:of|to))"
    rf"|(?:aunt(?:ie|y)?|uncle|grand[mp]a|granny|grandad|nana|cousin) {_A_NAME}"
    rf"|(?:^|(?<=[.!?] ))(?:{_KIN[1:]}\(?{_A_NAME}|new {_BEING})|(?:hired|took on"
    rf"|adopted) an? {_QUALIFIED}{_BEING}"
)
"""Any word after "my sister" may be a name, but for the commonest, which spares most messages a parse."""
