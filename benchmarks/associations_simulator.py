"""Simulated users whose habits are planted in real exchanges with an assistant.

A user has a few subjects, and for each five habits: things that tend to come up with it. Halfway, half of the
subjects swap one habit for another. The planted sentences are a small part of each exchange, a habit may be
a sentence away from its subject or only in the answer, and things mentioned in passing look just like habits.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

SUBJECTS = 4
HABITS = 5
EXCHANGES = 320
OFF_TOPIC = 0.15
"""The share of exchanges with nothing planted in them."""
HABIT_RATES = (0.15, 0.35)
"""How often a habit comes up when its subject does. Each draws its own rate from this range."""
PASSING_RATE = 0.6
PLACES = {"same sentence": 0.5, "next sentence": 0.25, "answer": 0.25}

# As a user writes it; after a colon, the concept that it must become, where that is not plain to see.
_THINGS = """
    Terraform, Redis, Grafana, Postgres, Kafka, Figma, Blender, Notion, Obsidian, Airflow, Snowflake, Svelte,
    pandas, Jupyter, Kotlin, Elixir, Arduino, Shopify, Stripe, Zendesk, DuckDB, ClickHouse, Next.js, Caddy,
    Lisbon, Oslo, Kyoto, Nairobi, Patagonia, Sicily, Toronto, Buenos Aires, Cape Town, Tasmania, Kraków,
    Ingrid, Tobias, Priya, Mateo, Yusuf, Quenby, Varnoth, Drellix, Osmira, Tavrock, QX-310, KL882,
    Brindlewick, sourdough, kimchi, espresso, ramen, saffron, lentils:lentil, mushrooms:mushroom,
    anchovies:anchovy, peaches:peach, dumplings:dumpling, goat cheese, maple syrup, peanut butter,
    tomatoes:tomato, cinnamon, pottery, chess, archery, yoga, origami, astronomy, calligraphy, karate, jazz,
    opera, tennis, geology, kayaks:kayak, telescopes:telescope, orchids:orchid, otters:otter, falcons:falcon,
    glaciers:glacier, violins:violin, bicycles:bicycle, lighthouses:lighthouse, volcanoes:volcano,
    wolves:wolf, ferries:ferry, invoices:invoice, payroll, mortgages:mortgage, insomnia, migraines:migraine,
    physiotherapy, insurance, tax returns:tax_return, heat pumps:heat_pump, solar panels:solar_panel,
    train tickets:train_ticket, compost, irrigation, carpentry, inflation, encryption, accessibility,
    localization, telemetry, supply chains:supply_chain, code reviews:code_review, customer churn,
    climate policy, film photography, garden furniture, protein powder, noise pollution, battery storage,
    wedding invitations:wedding_invitation
"""

_ALONE = (
    "This is about {subject} again.",
    "I have been busy with {subject} lately.",
    "Some background: I spent the morning on {subject}.",
    "We talked about {subject} at the office.",
    "My mind keeps going back to {subject}.",
)
_TOGETHER = (
    "I am dealing with {subject} and {others} this week.",
    "When it comes to {subject}, I usually think of {others}.",
    "My notes on {subject} keep mentioning {others}.",
    "After {others}, I finally got back to {subject}.",
    "A colleague asked me about {subject}, so I told her about {others}.",
    "I can't plan for {subject} without {others}.",
)
_NEXT = (
    "That brought up {others} as well.",
    "As usual it involves {others}.",
    "Don't forget about {others}.",
    "I also need to sort out {others}.",
)
_ANSWERED = (
    "Since you mention {subject}, remember to check on {others}.",
    "For {subject}, it may be worth looking at {others} too.",
    "People who care about {subject} often turn to {others}.",
    "You could combine {others} with {subject} here.",
)

Exchange = tuple[str, str]


@dataclass(frozen=True)
class Thing:
    written: str
    concept: str


@dataclass(frozen=True)
class Subject:
    """`early` and `late` are its habits in each half of the exchanges, with their rates."""

    thing: Thing
    early: dict[Thing, float]
    late: dict[Thing, float]


def things() -> list[Thing]:
    entries = (entry.strip().partition(":") for entry in _THINGS.split(","))
    return [Thing(written, concept or written.lower().replace(" ", "_")) for written, _, concept in entries]


class User:
    def __init__(self, seed: int, real: Sequence[Exchange]) -> None:
        self._random = random.Random(seed)
        self._real = real
        self._things = things()
        unused = iter(self._random.sample(self._things, len(self._things)))
        self.subjects = [self._subject(unused, changes=index % 2 == 0) for index in range(SUBJECTS)]

    def exchanges(self) -> Iterator[Exchange]:
        for index, real in enumerate(self._random.sample(self._real, EXCHANGES)):
            if self._random.random() < OFF_TOPIC:
                yield real
            else:
                subject = self._random.choice(self.subjects)
                yield self._plant(
                    real, subject.thing, subject.early if index < EXCHANGES / 2 else subject.late
                )

    def _subject(self, unused: Iterator[Thing], *, changes: bool) -> Subject:
        early = {next(unused): self._random.uniform(*HABIT_RATES) for _ in range(HABITS)}
        late = dict(early)
        if changes:
            late[next(unused)] = late.pop(next(iter(early)))
        return Subject(next(unused), early, late)

    def _plant(self, real: Exchange, subject: Thing, habits: dict[Thing, float]) -> Exchange:
        others = [thing for thing, rate in habits.items() if self._random.random() < rate]
        if self._random.random() < PASSING_RATE:
            others.append(self._random.choice([t for t in self._things if t != subject and t not in others]))
        placed: dict[str, list[Thing]] = {place: [] for place in PLACES}
        for thing in self._random.sample(others, len(others)):
            placed[self._random.choices(list(PLACES), list(PLACES.values()))[0]].append(thing)
        same, following, answered = placed.values()
        said = self._sentence(_TOGETHER if same else _ALONE, subject, same)
        if following:
            said += " " + self._sentence(_NEXT, subject, following)
        prompt = self._random.choice([" ", "\n\n"]).join(self._random.sample([said, real[0]], 2))
        return prompt, self._insert(
            self._sentence(_ANSWERED, subject, answered), real[1]
        ) if answered else real[1]

    def _sentence(self, templates: Sequence[str], subject: Thing, others: list[Thing]) -> str:
        names = [self._written(thing) for thing in others]
        listed = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
        return self._random.choice(templates).format(subject=self._written(subject), others=listed)

    def _written(self, thing: Thing) -> str:
        return thing.written.lower() if self._random.random() < 0.25 else thing.written

    def _insert(self, sentence: str, answer: str) -> str:
        """As a paragraph of its own, anywhere but inside a code fence."""
        paragraphs = answer.split("\n\n")
        outside = [i for i in range(len(paragraphs) + 1) if "".join(paragraphs[:i]).count("```") % 2 == 0]
        paragraphs.insert(self._random.choice(outside), sentence)
        return "\n\n".join(paragraphs)
