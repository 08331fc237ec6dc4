"""Putting any embedder's cosines on the default's scale, on which the bars of relevance were fitted."""

from dataclasses import dataclass

from resonance_worker.language.embedding import Embed, Embeddings

DEFAULT_CLOSENESS = 0.375
"""Of a probe's question and its answer, on average, by the default embedder."""
_LEAST_SPREAD = 0.04
_UNDERSTOOD = 0.6
_SAME_MEANING = (
    "My brother repairs old clocks.",
    "Мой брат чинит старые часы.",
    "Mein Bruder repariert alte Uhren.",
)
_PROBES = (
    ("Which harbour does my ferry leave from?", "I take the dawn boat from Oban."),
    ("What did the plumber charge?", "Fixing the burst pipe cost us 240 pounds."),
    ("What is my thesis about?", "I am writing my dissertation on medieval trade routes."),
    ("Which database do we use?", "Our backend stores everything in PostgreSQL."),
    ("What am I knitting?", "The wool scarf for my aunt is nearly finished."),
    ("When is the product launch?", "We ship the new app on the first of October."),
    ("Who looks after the children on Fridays?", "Our babysitter Maya comes at the end of each week."),
    ("Why did the build fail?", "The compiler rejected my function because of a type error."),
    ("What did I bake?", "My sourdough loaf came out of the oven perfectly."),
    ("Where did we go camping?", "We pitched the tent beside a lake in Wales."),
    ("What is wrong with my order?", "The parcel arrived with two plates cracked."),
    ("How do I relax?", "Ten minutes of meditation calms me down every evening."),
    ("Which bird did I see?", "A kingfisher flew past me by the river."),
    ("What did the client complain about?", "The customer was unhappy that our invoices come late."),
    ("What did I do with my hair?", "I had it cut short and dyed it red."),
    ("Which museum did you recommend?", "You should see the Rijksmuseum for its Rembrandts."),
    ("What does my insurance cover?", "The policy pays out for fire and flood damage."),
    ("How did the interview go?", "The hiring manager liked me and asked for references."),
    ("What furniture do I need?", "I still have to buy a desk and a bookcase."),
    ("What was the weather like?", "It snowed all weekend and the roads were closed."),
    ("Which text editor do I prefer?", "I write all my code in Vim."),
    ("What did I catch?", "I landed a big trout on my fishing trip."),
    ("What is my role in the play?", "Our theatre group cast me as Macbeth."),
    ("Why was I in court?", "I had to serve on a jury for two weeks."),
)


@dataclass(frozen=True, slots=True)
class Calibration:
    """The default embedder has none, since the bars and the ranker were fitted on its own cosines.

    `common` is what the vectors of all questions share, and `probes` are some of them without it.
    `stretch` turns the product of such a vector with a passage's into closeness.
    """

    common: Embeddings
    probes: Embeddings
    stretch: float
    is_multilingual: bool


def calibrate(embed: Embed) -> Calibration:
    """Without `common`, unrelated texts score 0 on average, and small talk is not like every query."""
    questions, answers = (embed(texts) for texts in zip(*_PROBES, strict=True))
    common = questions.mean(axis=0)
    probes = questions - common
    stretch = DEFAULT_CLOSENESS / max(float((probes * answers).sum(axis=1).mean()), _LEAST_SPREAD)
    english, *translations = embed(_SAME_MEANING)
    is_multilingual = all(stretch * ((english - common) @ one) >= _UNDERSTOOD for one in translations)
    return Calibration(common, probes, stretch, is_multilingual)
