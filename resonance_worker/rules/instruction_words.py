"""The English of standing requests: how they say "for good", and what they are about. All in lower case."""

ANSWERS = r"(?:answers|replies|responses|explanations|outputs|chats|conversations)"
ANSWER = r"(?:answer|reply|response|explanation|output|chat|conversation|message|interaction|exchange)"

FROM_NOW = (
    r"from (?:now|here|today|tomorrow|this \w+)(?: on(?:wards?| out| in)?| forwards?| forth| out|(?<=now))"
    r"|from (?:here|today|tomorrow|this (?:point|moment|day))(?=\W*$)"
    r"|(?:going|moving) forwards?|hence ?forth|henceforward|hereafter|in (?:the |all |any )?future"
    r"|for (?:the )?future|starting (?:now|today)|(?:as of|effective) (?:now|today|immediately)|by default"
    r"|as (?:a|the|your|my) (?:general )?(?:rule|default|standard)|default to|your default|at all times"
    r"|(?:standing|new|ground|house|general|permanent|blanket|one) "
    r"(?:rule|request|instruction|preference|policy)s?|(?:rule|policy) for you|from then on"
    r"|standard practice|unless told|standing order"
    r"|permanently|for good(?! \w)|forever|until (?:further notice|i (?:say|tell))"
    r"|unless i (?:\w+ly )?(?:say|ask|tell|specify|request)"
    r"|(?:a|your) (?:habit|practice|point|rule) (?:to|of)"
    r"|no matter what i|(?:whatever|everything|anything) i (?:ask|send|write)|across the board|ever again"
    r"|make (?:it|that|this) (?:a |the )?(?:habit|rule|routine|usual|default|norm)|every time after"
    r"|as (?:standard|default|the norm|a matter of (?:course|routine|policy))|for (?:keeps|evermore)"
    r"|in perpetuity|indefinitely|invariably|without (?:exception|fail)|no exceptions"
    r"|in every (?:instance|case)|for the (?:foreseeable future|duration)|till i (?:say|tell)|ever after"
    r"|(?:later|subsequent|future) (?:sessions?|chats?|conversations?|responses|ones)|now (?:and|or) later"
    r"|(?:permanent|lasting|forever) (?:setting|thing|request|rule)|for as long as (?:i|we)"
    r"|(?:save|remember) this preference|for next time"
)
EVERY_ANSWER = (
    rf"(?:every|each|any|future) (?:single |of your )?{ANSWER}s?|(?:y?our|ur|all|keep) (?:\w+ )?{ANSWERS}"
    r"|(?:all (?:of )?)?(?:your|ur) messages|everything (?:you|u) \w+"
)
WHEN = r"(?:when ?ever|when|any ?time|every ?time|each time|next time|if|should(?= i ))"

ASSISTING = """
    add address aim answer append apologise apologize ask assume attach avoid begin bold break call capitalize
    challenge check cite clarify close comment compare conclude confirm convert correct critique cut default
    define describe display double
    double-check draft drop emphasise emphasize end ensure err exclude explain express
    factor favor favour finish flag focus follow format frame give greet hedge highlight include indent
    indicate keep label lay lead leave limit link list make mark mention note number offer omit open organise
    organize output phrase pick point prefer preface prefix present prioritise prioritize provide push put
    quiz quote recap recommend refer refrain remind render repeat reply report respond return round say scale
    send separate set share show sign simplify skip sort speak specify spell start state stay stick structure
    suggest sugarcoat summarise summarize supply swear switch tag tailor talk tell throw translate treat use
    verify walk warn wrap write
"""
"""Verbs for what an assistant does in an answer."""
VERB = "|".join(ASSISTING.split())

_ASKING = (
    r"(?:ask|request|paste|send|share|mention|bring|say|type|give|show|upload|tell|write|talk|discuss|chat"
    r"|speak|message|quer|submit|forward|post)\w*"
)
ON_ASKING = (
    rf"{WHEN} (?:ever )?(?:(?:i|we)(?:'?m|'re| am| are)? (?:ever |\w+ly )?{_ASKING}|asked"
    rf"|(?:the|a|my) (?:topic|question|subject))|{WHEN} (?:\S+ ){{1,6}}(?:comes? up"
    r"|(?:is|are) (?:mentioned|involved))"
    rf"|(?:when ?ever|when|any ?time|every ?time|each time) (?:you|u) (?:{VERB})"
    r"|(?<!there )(?:any|every|all) (?:\S+ ){1,4}(?:(?:you|u) (?!would|could|can|might)\w+|i (?:ask|send"
    r"|paste|share))"
    r"|(?:when ?ever|any ?time|every ?time|each time) i (?:need|want) an? "
)
REPEATEDLY = r"when ?ever|(?:any|every|each) ?(?:single )?time|if (?:i|i'?m|you|we) ever"

FRAME = f"""{ASSISTING}
    a about actually after again all also always am an and another any anymore anything anytime anyway are as
    at be because been before being but by can cannot case chat come comes coming conversation could daily
    dear detail did discuss do does doing don dont each earlier either else enough even ever every everything
    everytime exchange fine for forever forget forward from future get go going good got had has have help
    hereafter henceforth here how i'd if im in information instead instruction interaction into is it its ive
    just kind kindly know let like ll longer look lol love matter may me message might mind more moving much
    must my need needn never new next no not now of off ok okay on one only onward or other our out over per
    permanently pls please plz possible question quit rather re really regarding related reply request
    response rule said see shall should single so some something sort standing still stop stuff sure take than
    thank that the their them then there these they thing this those time to told too topic try u unless until
    up ur us ve very want was way we were what whatever when whenever where which while will with without won
    would you your yours explanation involve involving concerning appreciate great btw seek asked
"""
"""Words that any request may have, and that so say nothing of its matter."""

OF_ANY_QUERY = """
    unsure uncertain certain wrong mistake error typo incorrect unclear ambiguous vague doubt disagree guess
    think understand necessary appropriate relevant applicable available helpful able done right confident
    sense end first word sentence paragraph fact claim agree later session advice circumstance section context
    several assumption reasoning gap long
"""
"""A condition with only these cannot be told from a query, so its request always applies."""

CHANGE = (
    r"\b(?:instead|actually|no longer|any ?more|scrap|scratch|forget|switch\w*|chang(?:e|ed|ing) (?:of"
    r"|my|mind)"
    r"|second thoughts?|on reflection|(?:go|going|change|revert) back|revert|after all|no more|earlier|nah)\b"
)

_SYSTEMS = "metric|imperial|si units?|customary"
SETTINGS = {
    "length": r"short(?:er)?|brief(?:ly|er)?|brevity|concise(?:ly)?|terse|succinct|long(?<!no long)(?:er)?"
    r"(?= \w*(?:answer|repl|respons|explan)|\W*$|,)|lengthy|verbose|thorough(?:ly)?|in[- ]depth|elaborate"
    r"|(?:more|less|full|much|of|in|great) (?:detail|depth)"
    r"|detailed(?= (?:answer|repl|respons|explanations\W*$))"
    r"|(?:\d+|one|two|three|four|five|few|single|hundred)[- ](?:word|sentence|line|paragraph|liner)s?",
    "layout": r"bullet\w*|numbered|prose|paragraphs|(?:a|as|in|use) (?:lists?|tables?)|tabular|markdown|json"
    r"|plain text|full sentences",
    "tone": r"(?:in)?formal(?:ly)?|casual(?:ly)?|professional(?:ly)?|chatty|friendly|playful|serious|relaxed",
    "candour": r"blunt(?:ly)?|gentl[ey]|harsh|brutal(?:ly)?|sugar-?coat\w*|diplomatic|tactful"
    r"|soft(?:er|ly|en)?",
    "level": r"beginner|novice|expert|advanced|layman\w*|jargon|technical|eli5|dumb\w*|like i'?m (?:five|5)"
    r"|(?:simple|plain|easy) (?:words|language|terms|english)",
    "language": r"(?:in|to|use|speak|only) (?:english|french|german|spanish|italian|portuguese|dutch|polish"
    r"|russian|ukrainian|swedish|norwegian|danish|finnish|greek|turkish|arabic|hebrew|hindi|urdu|bengali"
    r"|tamil|chinese|mandarin|cantonese|japanese|korean|vietnamese|thai|indonesian|swahili|welsh|tagalog)",
    "spelling": r"spellings?(?! (?:mistake|error))|(?:british|american|uk|us|canadian|australian) english",
    "name": r"(?:call(?:ing)?|address(?:ing)?|refer to) me|(?:first|last|full|my|sur) ?name",
    "weight": rf"{_SYSTEMS}|kilos?|kilograms?|kgs?|grams?|lbs?|ounces?|oz|stones?|cups|pounds(?! sterling)",
    "distance": rf"{_SYSTEMS}|miles?|km|(?:kilo|centi|milli)?met(?:er|re)s?|[cm]m|feet|inch(?:es)?|yards",
    "temperature": rf"{_SYSTEMS}|celsius|centigrade|fahrenheit|kelvin",
    "volume": rf"{_SYSTEMS}|(?:milli)?lit(?:er|re)s?|ml|gallons?|pints?",
    "currency": r"currency|dollars?|euros?|sterling|usd|eur|gbp|cad|aud|yen|rupees?|francs?|pesos?"
    r"|kron[ea]r?",
    "date": r"(?:dd|mm|yyyy)[-/.]\w+|iso(?: 8601)? (?:date|format)s?|date format|(?:day|month|year)[- ]first"
    r"|(?:format|write) (?:\w+ )?dates|dates (?:as|in|like)",
    "clock": r"(?:12|24|twelve|twenty-four)[- ]?h(?:ou)?r?|military time|am/pm",
    "zone": r"time ?zone|utc|gmt|[ecmp][sd]t|cet|bst"
    r"|(?:eastern|central|pacific|mountain|local)(?: time|\W*$)",
    "citation": r"apa|mla|harvard|ieee|oscola|bluebook|(?:chicago|vancouver) style",
    "code": r"python|javascript|typescript|java|golang|(?:in|to) go(?=\W*$| from)|rust|kotlin|ruby|php|swift",
    "indent": r"tabs|(?:\d|two|four|with|use)[- ]spaces?",
}
"""Choices that have one value at a time, so that two requests conflict with no word in common."""
SETTING = "|".join(SETTINGS.values())
