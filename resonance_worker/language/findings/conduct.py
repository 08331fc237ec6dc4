"""How much a request is about how the assistant answers, by the embedder.

"Never use jargon" and "Never give up" have one grammar. Each is compared with examples of both sorts.
"""

from functools import lru_cache

import numpy as np

from resonance_worker.language.embedding import Embed, Embeddings

NEIGHBOURS = 3
WIDEST = 0.25

_ANSWERS = """
    keep your answers short|explain in more detail|use metric units|reply in another language|no bullet points
    |always cite your sources|never use emojis|stop apologising|skip the disclaimers and warnings
    |be blunt with me|use a formal tone|address me by my title|don't ask me follow-up questions
    |give me examples|show your working|write dates in this format|give prices in my currency
    |always include a summary|avoid jargon, use simple words|correct my grammar|tell me when you are not sure
    |never mention that topic to me|stop praising my questions|always add comments and tests to code
    |for code reviews, point out bugs first|never suggest recipes with meat|only recommend cheap options
    |list the pros and cons|no spoilers|don't give me advice unless I ask for it|assume I am an expert
    |use British spelling|for emails, sign off with my name|put the results in a table
    |warn me about risks and side effects|give me hints, not the solution|never use that word or punctuation
    |for trips, suggest trains and list the cost|always give me several options|stop repeating yourself
    |always use my time zone|don't lecture me|include links and references|use my pronouns
    |give steps one at a time
"""
_OTHER = """
    never give up on your dreams|always believe in yourself|keep up the good work|always be kind to people
    |remember to take care of yourself|stop worrying so much|I'm always here for you whenever you need me
    |always lock the door when you leave|never leave the stove on|always wear a helmet|always wash your hands
    |never go to bed angry|always stretch before running|never lend money to friends|always back up your files
    |water the plants when the soil is dry|when the water boils, add the pasta|never mix bleach with cleaners
    |no more sugar or alcohol for me|from now on, gym every morning|good luck in the future|enjoy every moment
    |show me a photo when you are done|let's meet up next time|always a pleasure to talk to you|stay positive
    |if the list is empty, return zero|always check the input for null
    |when the button is clicked, open the page|staff must be on time for their shifts
    |never feed the dog at the table|I like deep conversations with friends|I need answers from my landlord
    |always keep your receipts|no more meetings on Fridays|best day ever|give me ideas for my holiday
    |what should I buy|always read the contract before signing|never trust a salesman
"""


def margin(request: str, embed: Embed) -> float:
    """How much closer it is to requests about answers than to other advice, from `-WIDEST` to `WIDEST`."""
    vector = embed([request])[0]
    answers, other = (np.sort(examples @ vector)[-NEIGHBOURS:].mean() for examples in _examples(embed))
    return float(np.clip(answers - other, -WIDEST, WIDEST))


@lru_cache(4)
def _examples(embed: Embed) -> list[Embeddings]:
    return [embed([example.strip() for example in sort.split("|")]) for sort in (_ANSWERS, _OTHER)]
