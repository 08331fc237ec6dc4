"""National identity, tax and health numbers.

One number in ten passes a check digit, so bare digits count only after a label that names an id.
"""

import re
from collections.abc import Callable, Iterator
from importlib import import_module

from producer.contract.masking import Span
from producer.contract.personal.reading import END, START, beginnings, is_in_code, is_reference, label

Check = Callable[[str], bool]

_SHAPES = {
    "us.ssn": r"\d{3}-\d\d-\d{4}|\d{3} \d\d \d{4}",
    "us.itin": r"9\d\d-\d\d-\d{4}",
    "br.cpf": r"\d{3}\.\d{3}\.\d{3}-\d\d",
    "mx.curp": r"[A-Z]{4}\d{6}[HMX][A-Z]{5}[A-Z\d]\d",
    "es.dni": r"\d{8}-?[A-Z]|\d\d\.\d{3}\.\d{3}-?[A-Z]",
    "es.nie": r"[XYZ]-?\d{7}-?[A-Z]",
    "fr.nir": r"[12] \d\d \d\d \d[\dAB] \d{3} \d{3} \d\d|[12]\d\d(?:0[1-9]|1[0-2])\d[\dAB]\d{6} ?\d\d",
    "it.codicefiscale": r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z][\dL-V]{3}[A-Z]",
    "be.nn": r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d",
    "ch.ssn": r"756\.\d{4}\.\d{4}\.\d\d",
    "se.personnummer": r"(?:19|20)?\d{6}[-+]\d{4}",
    "fi.hetu": r"\d{6}[-+A]\d{3}[\dA-Y]",
    "cn.ric": r"\d{6}(?:19|20)\d{9}[\dX]",
    "kr.rrn": r"\d{6}-\d{7}",
    "in_.aadhaar": r"(?<!\d )[2-9]\d{3} \d{4} \d{4}(?! \d{4})",
    "in_.pan": r"[A-Z]{3}P[A-Z]\d{4}[A-Z]",
}
"""Modules of python-stdnum, each with the way of writing its number that needs no label."""
_ONLY_WITH_A_LABEL = (
    *("ca.sin", "gb.nhs", "ie.pps", "de.idnr", "at.vnr", "nl.bsn", "pl.pesel", "pt.nif", "dk.cpr"),
    *("no.fodselsnummer", "au.tfn", "za.idnr", "jp.in_"),
)
_LABEL = label(
    r"ssn|itin|social(?:[ _]?(?:security|insurance))?|national[ _]?(?:id|identity|insurance|identification)|"
    r"(?:tax|personal|identity|citizen)[ _]?(?:id|number|file|code|card)|id[ _]?(?:number|card)|"
    r"sin|nhs|nino|ppsn?|tfn|bsn|burgerservicenummer|pesel|cpf|curp|dni|nie|nif|nir|cpr(?:-?nummer)?|ahv|"
    r"aadhaa?r|personnummer|f[øo]dselsnummer|henkilötunnus|rijksregisternummer|codice[ _]?fiscale|"
    r"steuer-?id|(?:steuer-?)?identifikationsnummer|idnr|sozialversicherungsnummer|sécurité sociale|"
    r"身份证号?码?|マイナンバー|주민등록번호"
)
_LABELLED = re.compile(rf"[A-Za-z]{{0,6}}[0-9](?:[ .+-]?[A-Za-z0-9]){{6,18}}{END}")

# python-stdnum lacks the British National Insurance number, which has no check digit.
_NINO = r"(?!BG|GB|KN|NK|NT|TN|ZZ)[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] ?\d\d ?\d\d ?\d\d ?[A-D]"
_FLAGS = re.ASCII | re.IGNORECASE


def _is_nino(number: str) -> bool:
    return re.fullmatch(_NINO, number, _FLAGS) is not None


_CHECKS: dict[str, Check] = {
    name: import_module(f"stdnum.{name}").is_valid for name in (*_SHAPES, *_ONLY_WITH_A_LABEL)
}
_RULES: list[tuple[re.Pattern[str], Check]] = [
    *((re.compile(f"(?:{shape}){END}", _FLAGS), _CHECKS[name]) for name, shape in _SHAPES.items()),
    (re.compile(f"(?-i:{_NINO}){END}", _FLAGS), _is_nino),
]
_ANY_SHAPE = re.compile(
    rf"(?=[A-Z]{{0,6}}[ -]?\d){START}(?=(?:{'|'.join([*_SHAPES.values(), _NINO])}){END})", _FLAGS
)
_SURE_AFTER_A_LABEL = re.compile(
    rf"(?:[A-Z]{{2}} ?\d\d ?\d\d ?\d\d ?[A-D]|\d{{3}}-\d\d-\d{{4}}){END}", _FLAGS
)


def national_ids(text: str) -> Iterator[Span]:
    yield from _by_shape(text)
    yield from _by_label(text)


def _by_shape(text: str) -> Iterator[Span]:
    for place in _ANY_SHAPE.finditer(text):
        start = place.start()
        if not is_reference(text, start) and not is_in_code(text, start):
            for shape, is_valid in _RULES:
                if (match := shape.match(text, start)) and is_valid(match[0].replace(" ", "")):
                    yield match.span()


def _by_label(text: str) -> Iterator[Span]:
    for named in _LABEL.finditer(text):
        if sure := _SURE_AFTER_A_LABEL.match(text, named.end()):
            yield sure.span()
        elif match := _LABELLED.match(text, named.end()):
            valid = (one for one in beginnings(match[0]) if _is_any_id(one))
            if number := next(valid, None):
                yield match.start(), match.start() + len(number)


def _is_any_id(number: str) -> bool:
    compact = re.sub("[ .-]", "", number)
    return len(compact) >= 8 and any(check(compact) or check(number) for check in _CHECKS.values())
