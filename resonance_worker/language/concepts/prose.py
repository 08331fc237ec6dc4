"""The prose of a message: its lines without code, formulas, links and markdown."""

import re
from collections.abc import Callable, Iterator

MAX_LINE = 2000
"""A longer line is read in parts, so that no pattern or model ever sees a huge input."""

STAND_IN = "X"
"""Takes the place of inline code or a link. The tagger still sees a sentence, and a letter is no concept."""

_LINE = re.compile(
    rf".{{1,{MAX_LINE}}}+(?=\n|\Z)|.{{1,{MAX_LINE}}}[.!?] |.{{1,{MAX_LINE}}} |.{{1,{MAX_LINE}}}|(?<=\n)(?=\n)"
)
_FENCE = re.compile(r"\s*+(?:[-*>] |\d+\. )?\s*+(`{3,}+(?=[^`]*$)|~{3,}+(?=[^~]*$))")
_OPENING_AFTER_TEXT = re.compile(r"(?<!`)(`{3,})[\w+#-]*\s*$")
_MARKER = re.compile(r"\s*+(?:(?:#{1,6}|>+|[-*+•◦▪–—]|\(?\d{1,3}[.)]|\(?[a-z]\)|\[[ xX]\])\s+){1,4}")
_INLINE_CODE = re.compile(r"(`{1,3})([^`]+)\1")
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{3,}(?:-[a-z]+)*(?:\.js)?|[A-Z][a-z]+[A-Z]{2,}")
_LINK = re.compile(r"!?\[([^\[\]]{0,200})\]\([^()\s]{1,500}\)")
_NOT_WORDS = re.compile(
    r"""\[masked\]
    | \\\(.{1,200}?\\\) | \\\[.{1,200}?\\\] | \$\$.{1,200}?\$\$ | \$(?![\d\s])[^$]{0,80}[^$\s]\$
    | </?[A-Za-z][^<>]{0,200}> | &\#?\w{2,8}; | \\[A-Za-z]+
    | (?<![\w.+-]) (?: (?:[a-z][a-z+]{1,15}://|www\.) \S*[^\s.,;:!?)]      # a link
                     | [\w.+-]+ @ [\w-]+ (?:\.[\w-]+)+                     # an email address
                     | [\w-]+ (?:\.[\w-]+)+ / \S*[^\s.,;:!?)]              # a link without its scheme
                     | (?:[~.]{0,2}/|[A-Z]:\\) [\w.-]+ (?:[/\\][\w.-]*)+   # a path
                     | (?<!/) [\w-]++ (?:/[\w-]++)++ \.\w+                 # a relative path
                     | --[a-z][\w-]*                                       # a command's option
                     | [\w.]+ \( (?!e?s\)) [^()]{0,80} \) )                # a call
    """,
    re.VERBOSE,
)
_MAY_HOLD_NOT_WORDS = re.compile(r"[\[\\$<&/@]|\w\(|www\.|--")
_EMPHASIS = re.compile(r"\*+|~~|`|(?<!\w)_(?=[^\W_])|(?<=[^\W_])_(?!\w)|[\u2500-\u259f]+")
_STATEMENT = re.compile(
    r"""\s*+(?: (?:import\s+[\w.]+(?:\sas\s\w+)? | return(?:\s\w+)? | pass | continue | fi) \s*$
             | (?:import|package|using|use|return|break) (?:\s[\w.:*]+){0,2} ;\s*$
             | from\s[\w.]+\simport\s | (?:def|fn|func|function)\s+\w+\s*[(<] | class\s+\w+\s*(?:[({]|:\s*$)
             | (?:const|let|var|val|int|float|double|bool|char|auto)\s+(?:mut\s)?\w+\s*[=;:]
             | (?:if|elif|while|for|with|except)\s.{1,100}? (?:[=<>!]=|[<>]\s) .{1,100}:\s*$
             | (?:else|try|finally|except\s?\w*(?:\sas\s\w+)?):\s*$ | for\s\w+(?:,\s\w+)?\sin\s\S+:\s*$
             | (?:SELECT|FROM|WHERE|\w+\sJOIN|(?:GROUP|ORDER)\sBY|INSERT\sINTO|CREATE\sTABLE)\b
             | (?:pip3?|npm|yarn|apt|apt-get|brew|conda|cargo)\s(?:install|add|run|update)\s | sudo\s | \$\s
             | [\w.\[\]"']+\s*(?:[-+*/|:]?=|<-)\s*\S | "[^"]+"\s*: | File\s".*",\sline | at\s[\w.$]+\(
             | \#(?:!|include|define|pragma) | // | /\* | >>> | \"\"\" | [{}] )
    """,
    re.VERBOSE,
)
_SYMBOL = re.compile(r"[{}\[\]=<>\\^;_]|\w\(|\w\.\w|\s[-+*/%|&]+\s")
_WORD = re.compile(r"(?<![\w.])[^\W\d_]{2,}(?![\w(]|\.\w)")
_LETTER = re.compile(r"[^\W\d_]")


def prose_lines(text: str, *, is_term: Callable[[str], bool]) -> Iterator[str]:
    """A line that opens a later paragraph starts with a newline.

    Inline code stays if it is a plain word, or if `is_term` says so.
    """
    in_code, gap = False, None
    for line in unfenced_lines(text):
        marker = _MARKER.match(line)
        plain = line.strip() and _without_markup(line[marker.end() :] if marker else line, is_term)
        if plain:
            in_code = _is_code(line, plain) or (in_code and _continues_code(line, marker))
        if not in_code and _LETTER.search(plain):
            yield (gap or "") + " ".join(plain.split())
            gap = ""
        elif gap is not None:
            gap = "\n"


def unfenced_lines(text: str) -> Iterator[str]:
    """The lines outside code fences, as they were written."""
    fence = None
    for match in _LINE.finditer(text):
        line = match[0]
        if fence:
            fence = None if line.strip().startswith(fence) or line.rstrip().endswith(fence) else fence
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif line.count("```") == 1 and (opening := _OPENING_AFTER_TEXT.search(line)):
            fence = opening[1]
            yield line[: opening.start()]
        else:
            yield line


def _without_markup(line: str, is_term: Callable[[str], bool]) -> str:
    def inline(code: re.Match[str]) -> str:
        return code[2] if _PLAIN_WORD.fullmatch(code[2]) or is_term(code[2]) else STAND_IN

    def not_word(found: re.Match[str]) -> str:
        return found[0] if is_term(found[0]) else f" {STAND_IN} "

    line = _INLINE_CODE.sub(inline, line)
    if _MAY_HOLD_NOT_WORDS.search(line):
        line = _NOT_WORDS.sub(not_word, _LINK.sub(r"\1", line))
    return _EMPHASIS.sub("", line).strip().strip("|").replace("|", ",")


def _is_code(line: str, plain: str) -> bool:
    """Answers often hold code with no fence around it."""
    words = len(_WORD.findall(plain))
    if _STATEMENT.match(line):
        return words < 12
    symbols = len(_SYMBOL.findall(plain))
    ends_as_code = plain.endswith("{") or (plain.endswith(("}", ";")) and symbols > plain.count(";"))
    return (ends_as_code and words < 8) or (symbols >= 3 and symbols > words)


def _continues_code(line: str, marker: re.Match[str] | None) -> bool:
    """Whether a line that follows code is a comment or an indented part of it."""
    return line.lstrip().startswith(("# ", "-- ")) or (line.startswith(("  ", "\t")) and not marker)
