"""The words that make a sentence worth weighing as a standing request, or as its withdrawal.

A cue costs a parse of the whole message, so common words count only where a request would have them.
"""

from resonance_worker.rules.instruction_words import (
    ANSWERS,
    EVERY_ANSWER,
    FROM_NOW,
    ON_ASKING,
    REPEATEDLY,
    VERB,
    WHEN,
)

_START = r"(?:^|(?<=[.,!?:;-] )|(?<=\bso )|(?<=\bok )|(?<=\bnah )|(?<=\bpl[sz] )|(?<=please )|(?<=kindly ))"
_NO_SUBJECT = "".join(
    f"(?<!{word} )" for word in ("i", "t's", "'m", "'ve", "is", "are", "was", "we", "i'll", "have", "has")
)
_SAME_SENTENCE = r"[^.!?]{3,80}?"

_LASTING = (
    FROM_NOW,
    EVERY_ANSWER,
    ON_ASKING,
    REPEATEDLY,
    ANSWERS,
    rf"(?=always|never){_NO_SUBJECT}(?:always|never) (?!been|had|there|an? |so |too |know|forget|give up)\w+",
    r"(?:always|ever|please|pls|only)(?=\W*$|[.!] )|(?:don'?t|not) ever|in general|generally|habit of",
    r"(?:any|every)thing (?:you|u)|the default|all (?:future|our)|under no|at no point",
)
_WISHES = (
    r"(?:prefer|rather|helps?(?: me)?|(?:like|hate|love|appreciate) it|grateful|nice|wish|expect|ask|agree)"
    r" (?:it )?(?:if |that |when )?(?:you|u)",
    r"i(?:'d)? (?:want|like) (?:all|every|you to)|i (?:always|never|only) (?:want|need|prefer)",
    rf"remember to (?:{VERB})|(?:address|refer to|treat) me|(?:stop|quit) \w+ing|no more",
    rf"(?:{VERB})(?= {_SAME_SENTENCE} (?:when (?:you|i ask)|with me))",
)
_OPENINGS = (
    r"make sure (?:all|every|you)|use|answer|reply|respond|speak|talk to|avoid|refrain|stick|be",
    r"only|assume|try (?:to|not|and)",
    rf"keep (?:using|giving|\w+ing my|your|things)|(?:don'?t|do not) (?:{VERB}|bother)|do call",
    rf"(?:{VERB})(?= (?:\w+ ){{0,5}}(?:all|every|each|any|everything)\b)",
    rf"(?:{WHEN}|before)(?= (?:you|u|i'?m|i am|we'?re|\w+ing) {_SAME_SENTENCE}, (?!i\b|it'?s|we\b|the|my))",
    rf"(?:{WHEN}|for|in|on|with|regarding) {_SAME_SENTENCE} (?<!to )(?<!i )(?<!we )(?<!and )(?:(?<=[,:] )"
    rf"(?:{VERB}|please|just|only|don'?t|do not|be|no|i(?:'d)? (?:want|prefer|like))|(?:give|show|tell) me)",
    r"forget|ignore|disregard|scrap|scratch|cancel|never ?mind|nvm|drop|ditch|lose|nix|undo|lift|enough",
    r"go back|back to|switch|revert|return to|let'?s (?:drop|stop|forget)|feel free to (?:stop|drop|use)",
)
_TAKING_BACK = (
    r"(?:you|u|we) (?:can|may) (?:\w+ )?(?:stop|quit|drop|skip|lose|ditch|forget|leave o\w+|go back)",
    r"(?:the|my|that|a) (?:rule|instruction|request)|stop w(?:ith)?|dispense|discontinued?|withdraw|retract",
    r"no need|needn'?t|no longer|any ?more|any longer|take (?:\w+ )?back|(?:got|getting) old|enough of",
    r"(?:you can|fine|ok|okay) (?:\w+ ){0,4}again|change(?:d my mind| of (?:heart|mind|plan))",
)

CUE = "|".join((*_LASTING, *_WISHES, *_TAKING_BACK, f"{_START}(?:{'|'.join(_OPENINGS)})"))
