"""A failed validation as one sentence, which names fields and never quotes values."""

from pydantic import ValidationError

from producer.contract.errors import InvalidInputError, LimitError

_SHOWN = 5


def refusal(error: ValidationError) -> InvalidInputError:
    problems = error.errors(include_input=False, include_url=False)[:_SHOWN]
    sentences = []
    for problem in problems:
        place = ".".join(str(part)[:64] for part in problem["loc"])
        reason = "is not a known field" if problem["type"] == "extra_forbidden" else problem["msg"]
        sentences.append(f"{place}: {reason}" if place else reason)
    too_large = any(
        problem["type"].endswith("too_long") or isinstance(problem.get("ctx", {}).get("error"), LimitError)
        for problem in problems
    )
    text = "; ".join(sentence.replace("Value error, ", "").rstrip(".") for sentence in sentences)
    return (LimitError if too_large else InvalidInputError)(f"{text}.")
