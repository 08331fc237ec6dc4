"""What is known of English words: our own lists, and the dictionary that comes with spaCy's model."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in text.split(","))


FILLERS = _words("""
    thing stuff something anything everything nothing someone anyone everyone somebody anybody everybody
    nobody one ones other another self none lot bit bunch couple kind sort type variety plenty ton load dozen
    half hundred thousand million billion number amount percent percentage total rest pair piece part portion
    way manner example instance fact reason matter point aspect detail regard respect term sense addition side
    top bottom end beginning start middle front kinda sorta lots time moment second minute hour day week month
    year decade today tomorrow yesterday tonight morning afternoon evening night weekend while future past
    present ago thanks thank thx please pls plz hello hi hey hiya bye goodbye cheers congrats congratulation
    welcome sorry yes yeah yep yup yea no nope nah ok okay alright sure oh ah aw aww awww wow whoa woah oops
    ugh um uh hmm ha haha hahaha hehe lol omg btw fyi imo tbh idk asap gosh yay woohoo phew ooh huh meh gonna
    wanna gotta gon na ta ya y'all im ive dont cant wont didnt doesnt isnt thats whats lets etc eg ie vs via
    aka ps good great nice cool awesome amazing best better bad usual luck fun guy folk dude buddy blast tip
    step summary overview conclusion introduction explanation breakdown following follow question worth being
    having doing going getting trying making taking coming looking seeing hearing sharing asking helping
    saying telling talking glad final perfect different interesting favorite favourite fav right next last
    worry answer help look try use need chance true false null nil nan int str bool def var args kwargs foo kg
    km cm mm lb lbs oz ms sec min hr hrs pm kb mb gb tb mr mrs dr ii iii iv
""")
"""Never a concept alone, though some are in a compound: "time zone", "blood type"."""

COMPOUNDING = _words("""
    type number time night day year hour week point piece part side pair load term step
    question answer tip summary detail amount morning evening weekend top
""")
"""The fillers that can be part of a compound."""

GENERAL = _words("""
    ability access action activity advantage analysis application approach area argument attribute background
    behavior behaviour benefit block call case challenge change character choice class code column combination
    command component concept condition configuration consideration content context control data definition
    description design difference effect element environment error event experience factor feature field file
    form format function functionality goal group guide idea impact implementation important index info
    information input issue item key language length level library life line list logic loop method mind model
    module name note object operation option output parameter pattern people performance person place position
    possibility practice problem process program property purpose range request requirement resource response
    result role row rule sample scenario script section set setting setup situation size snippet solution
    source state statement strategy string structure suggestion support system task technique text tool topic
    user value variable version word work world
""")
"""Concepts that come up whatever the subject is. In a long event, they are the last to be paired."""

CLASSIFYING = _words("""
    acoustic aerial agile ancient artificial asian atomic autonomous bayesian binary biological botanical
    cardiac chemical chinese chronic civil classical clinical cognitive convolutional corporate criminal
    dental differential digital distributed domestic electric electrical electronic environmental european
    fiscal foreign french functional generative genetic graphic greek hydraulic indian industrial italian
    japanese korean linear logistic lunar magnetic marine martial mechanical medieval mental mexican mobile
    molecular monetary mutual national nervous neural nuclear olympic optical organic orbital physical polar
    prime public quantum relational remote renewable semantic social solar spanish statistical thai thermal
    urban virtual visual
""")
"""Adjectives that make another thing of a noun ("neural network"), where most only describe it."""

PLURAL_MODIFIERS = _words("sales sports arts operations systems savings earnings benefits parts")
"""Other plurals end a compound: "gave the kids pizza"."""

ENJOYING = _words("""
    love loves loved enjoy enjoys enjoyed hate hates hated prefer prefers likes liked dislike dislikes adore
    go goes went gone
""")
"""After these, a word in -ing names an activity, even with an object: "I enjoy baking bread"."""

BEFORE_ACTIVITY = _words("""
    like going start started try tried miss missed quit add added use used using need needs needed enabled
    learned learning including up about at between during for from in into of on than to versus vs with as
""")
"""After these, it does if it has no object: "tips for gardening"."""

BEFORE_PARTICIPLE = _words("""
    keep keeps kept stop stops continue continues begin begins get gets got have has had see sees saw hear
    heard watch watched leave left find found feel feels look looks seem seems sound sounds come comes stay
    stays remain remains sit sits stand stands lie lies starts
""")
"""After these, it says what someone does or is like: "it keeps crashing", "I got Docker running"."""

BE = _words("am is are was were be been being 'm 're 's")
DO = _words("do does did")
PEOPLE = _words("i we you he she they")
COURTESIES = _words("thanks thank thx sorry apologies apologize apologise grateful")
PASTIMES = _words("""
    hobby hobbies sport sports passion passions pastime pastimes interest interests activity activities
    exercise favorite favorites favourite favourites specialty speciality skill skills
""")

PURSUITS = _words("""
    debugging logging testing caching profiling monitoring refactoring benchmarking programming coding hiking
    swimming cycling jogging camping fishing skiing surfing sailing kayaking climbing gardening cooking baking
    knitting sewing painting dancing singing volunteering budgeting investing
""")
"""Activities even with an object, or after any preposition: "debugging my app", "stretch before swimming"."""

NO_ACTIVITY = _words("""
    using following going coming leaving staying moving starting beginning ending finishing stopping
    continuing keeping happening existing remaining including depending regarding concerning according
    thinking wondering knowing believing considering hoping wanting needing feeling meaning understanding
    explaining mentioning answering listening checking noting kidding joking waiting working failing crashing
    changing growing becoming turning showing giving putting bringing finding adding providing creating
    increasing decreasing missing living focusing letting spending relying sticking striving struggling
    hanging ranging sitting standing falling placing picking approaching worrying smiling laughing amazing
    interesting exciting
""")
"""Verbs that go with any subject. Where the tagger sees a verb, they are not taken for activities."""

BEFORE_NOUN = _words("a an the my your our their his with of about without from")

NOT_STOP_WORDS = _words("back name show call move")
"""Nouns on spaCy's list of stop words."""

NOT_PLURAL = _words("""
    data media metadata news series species means glasses sunglasses jeans pants trousers shorts scissors
    clothes goods savings earnings diabetes measles herpes rabies billiards darts blues headquarters
    lens canvas atlas alias bias chaos cosmos christmas texas mars wales athens naples philippines netherlands
    bahamas maldives alps andes james charles thomas lucas nicholas jonas pilates tapas
    analytics robotics logistics genomics graphics lyrics
""")

IRREGULAR_PLURALS = {
    "men": "man", "teeth": "tooth", "geese": "goose", "bases": "base", "leaves": "leaf", "axes": "axis",
    "apis": "api", "uris": "uri", "guis": "gui", "kpis": "kpi", "cpus": "cpu", "gpus": "gpu", "skus": "sku",
    "emojis": "emoji", "wikis": "wiki", "ads": "ad", "ids": "id", "topics": "topic", "metrics": "metric",
    "comics": "comic", "classics": "classic", "pics": "pic", "buses": "bus", "cookies": "cookie",
}  # fmt: skip

TECHNICAL_NAMES = _words("""
    python java javascript typescript kotlin scala haskell ruby perl php golang julia matlab fortran cobol lua
    erlang elixir clojure ocaml bash zsh powershell sql html css json yaml xml graphql c++ c# f# .net asp.net
    pandas polars numpy scipy matplotlib seaborn plotly jupyter keras pytorch tensorflow scikit-learn spacy
    django fastapi pytest pydantic sqlalchemy numba jax streamlit opencv
    node.js nodejs nextjs reactjs vuejs nestjs angularjs socket.io vue svelte jquery webpack vite redux npm
    laravel tailwind sass wordpress
    postgres postgresql mysql sqlite mongodb redis cassandra elasticsearch kafka rabbitmq memcached dynamodb
    docker kubernetes k8s terraform ansible jenkins nginx prometheus grafana hadoop databricks
    git github gitlab jira figma linux ubuntu debian centos nixos macos ios ipados android vim emacs
    aws gcp ec2 s3 ecs eks rds sqs sns dns tls https cors nfs oauth jwt devops mlops saas paas iaas gis gps
    2fa 3d 2d 4k 5g 401k wi-fi
""")
"""A concept in any case and under any tag, as it is written, and never part of a compound."""

AMBIGUOUS_NAMES = _words(
    "go c r react express rust swift excel spark flask angular slack windows rails azure unity"
)
"""Names that are also ordinary words or letters."""

BEFORE_NAME = _words("in with using use uses learn learning learned to from on or and about vs than for of")

PHRASES = _phrases("""
    machine learning, deep learning, reinforcement learning, transfer learning, supervised learning,
    unsupervised learning, natural language processing, large language model, computer vision, data science,
    big data, random forest, gradient descent, time series, standard deviation, normal distribution,
    error handling, web scraping, rate limiting, exception handling, unit test, unit testing, pull request,
    open source, front end, back end, operating system, regular expression, dynamic programming, linked list,
    load balancer, load balancing, continuous integration, smart contract, rest api, use case, command line,
    hard drive, dark mode, visual studio code, visual studio, vs code, react native, ruby on rails,
    spring boot, raspberry pi, docker compose, github actions, sql server, power bi, ci/cd, tcp/ip,
    a/b testing, real estate, high school, middle school, higher education, human rights, small business,
    central bank, global warming, black hole, blood pressure, common cold, sore throat, first aid, well-being,
    vitamin b12, vitamin c, vitamin d, ice cream, hot dog, hot sauce, hot chocolate, dark chocolate,
    green tea, black tea, red wine, white wine, olive oil, sweet potato, sour cream, fast food, soft drink,
    rock climbing, mountain biking, scuba diving, ice skating, weight lifting, bird watching,
    creative writing, heavy metal, hip hop, science fiction, video game, board game, golden retriever,
    best friend, living room, washing machine, swimming pool, air conditioning, new year, new york,
    new zealand, new jersey, new delhi, new orleans, los angeles, las vegas, san francisco, hong kong,
    united states, united kingdom, south africa, south korea, north america, south america, middle east
""")
"""Compounds whose words the tagger often takes for verbs or plain adjectives."""

IDIOMS = _phrases("""
    in order to, in order for, in case, in this case, in that case, in any case, in most cases, in some cases,
    in place, in turn, in contrast, in practice, in general, in particular, in short, in mind, in advance,
    in essence, of course, as a result, on the other hand, at hand, at least, no problem, no doubt, no idea,
    note that, please note, hope this, hope that, hope it, hope you, feel free, take care, take place,
    starting point, good job, great job, nice work, great work, good work, best wishes, oh my god, oh man
""")
"""Their nouns are no concepts."""

FOREIGN_FUNCTION_WORDS = _words("""
    el los las del una que por para con pero como es está muy mi le les des une est et dans pour avec sur pas
    je vous nous qui der das und ist nicht ein eine mit ich für auf zu von den dem il che di sono della não
    uma com você het een niet van de la en se du un
""")
"""Signs that a sentence is in another language, whose ordinary words the English tagger cannot sort."""


_PARTS = ("noun", "verb", "adj", "adv")
_SINGULAR_ENDINGS = ("ss", "us", "is", "ics")
_PLURAL_ENDINGS = (("ies", "y"), ("sses", "ss"), ("xes", "x"), ("ches", "ch"), ("shes", "sh"), ("s", ""))


class Dictionary:
    """Every method takes a word in lower case."""

    def __init__(
        self, index: Mapping[str, Any], irregular: Mapping[str, Any], rules: Mapping[str, Any]
    ) -> None:
        self._words = {part: frozenset(index.get(part, ())) for part in _PARTS}
        self._irregular = {part: irregular.get(part, {}) for part in _PARTS}
        self._rules = {part: rules.get(part, ()) for part in _PARTS}
        self.knows = lru_cache(20_000)(self._knows)
        self.singular = lru_cache(20_000)(self._singular)

    def lists_noun(self, word: str) -> bool:
        """Whether the word is a noun in this very form."""
        return word in self._words["noun"]

    def is_noun(self, word: str) -> bool:
        return self.lists_noun(word) or self.lists_noun(self.singular(word))

    def is_adjective(self, word: str) -> bool:
        return word in self._words["adj"] or word in self._words["adv"]

    def is_verb(self, word: str) -> bool:
        return word in self._words["verb"] or any(self._bases(word, "verb"))

    def _knows(self, word: str) -> bool:
        return any(word in self._words[part] or any(self._bases(word, part)) for part in _PARTS)

    def _singular(self, word: str) -> str:
        """The word itself, unless it is the plural of a noun in the dictionary."""
        if word in IRREGULAR_PLURALS:
            return IRREGULAR_PLURALS[word]
        if len(word) < 3 or word in NOT_PLURAL or word in TECHNICAL_NAMES or word.endswith("ss"):
            return word
        regular_plural = word.endswith("s") and not word.endswith(_SINGULAR_ENDINGS) and len(word) > 3
        if self.lists_noun(word) and not regular_plural:
            return word
        return next(self._bases(word, "noun"), word)

    def _bases(self, word: str, part: str) -> Iterator[str]:
        yield from self._irregular[part].get(word, ())
        for ending, replacement in self._rules[part]:
            if (
                word.endswith(ending)
                and (base := word.removesuffix(ending) + replacement) in self._words[part]
            ):
                yield base


def guessed_singular(word: str) -> str:
    """For a word that no dictionary has."""
    if len(word) < 4 or word.endswith(_SINGULAR_ENDINGS):
        return word
    return next((word.removesuffix(end) + base for end, base in _PLURAL_ENDINGS if word.endswith(end)), word)


def guessed_plural(word: str) -> str:
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")
