"""The words of a text that may be names."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token


def names(doc: "Doc") -> list[str]:
    """It errs towards too many: the tagger takes an unfamiliar name for a noun or an adjective."""
    return [token.text for token in doc if token.text != "I" and _may_be_name(token)]


def _may_be_name(token: "Token") -> bool:
    if token.text == token.text.lower():
        return token.pos_ == "PROPN"
    if token.i > 0 or not token.is_title:
        return True
    is_ordinary = token.is_stop or token.tag_ in ("NNS", "VBZ", "RB") or token.lower_ in ("user", "customer")
    return not is_ordinary
