import pytest

from resonance_worker.rules.parameters import Lexicon

ANSWER = """Sure! Here are 3 options for your garden:

1. **Tomatoes** need 6-8 hours of sun.
2. Basil grows in a pot (see https://plants.example/basil?size=2).

| Herb | Price |
|------|-------|
| Mint | $4.50 |

```python
def water_plants(litres):
    return litres * 2
```
────────────────────
total = water_plants(3) + 1

Thanks! Hope this helps, e.g. with the other things :) 🌱"""


@pytest.fixture
def concepts(language):
    return lambda text, **lexicon: language.concepts(text, Lexicon(**lexicon))


@pytest.fixture
def finds(language):
    """The concepts that a query reaches, by recall's rule, in a memory that holds `text`."""

    def find(query, text, **lexicon):
        held = language.concepts(text, Lexicon(**lexicon))
        entries = language.query_concepts(query, Lexicon(**lexicon))
        return {next((name for name in spellings if name in held), None) for spellings in entries} - {None}

    return find


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Shollublip dispenses justice", "shollublip justice"),
        ("Elephants are large mammals...", "elephant mammal"),
        ("The wolves chased the geese, and the children saw two mice", "wolf goose child mouse"),
        ("I LOVE ELEPHANTS AND TIGERS", "elephant tiger"),
        ("I love running, and I go swimming on Fridays", "running swimming friday"),
        ("My order hasn’t arrived, so I called in order to get a refund", "order refund"),
        # Compounds
        (
            "The usual pandas stuff for data science, with error handling in Node.js",
            "pandas data_science error_handling node.js",
        ),
        ("The customer dashboard project has memory leaks", "customer_dashboard project memory_leak"),
        ("We train neural networks and machine-learning models", "neural_network machine_learning model"),
        ("What is my passport number?", "passport_number"),
        ("I gave the kids pizza", "kid pizza"),
        ("I need a long-term plan for self-care", "plan self_care"),
        # Names
        ("Ana Silva works at the Bank of England", "ana_silva bank_of_england"),
        ("We watched Star Wars in Wales", "star_wars wales"),
        ("I visited Köln and São Paulo", "köln são_paulo"),
        ("Flight LH400 is late, flight lh401 is on time", "flight lh400 lh401"),
        ("I got error ZX-4471", "error zx-4471"),
        ("I use python with pandas and jupyter", "python pandas jupyter"),
        ("Write a Python script for Kubernetes, Redis and Jenkins", "python script kubernetes redis jenkins"),
        ("I know C++, C#, .NET, scikit-learn and GPT-4", "c++ c# .net scikit-learn gpt-4"),
        ("It is written in Go and Rust, and runs LLMs on GPUs", "go rust llm gpu"),
        ("The data is in the news and on social media", "data news social_media"),
        ("Describe Tarn", "tarn"),
        ("Prefers bullets", "bullet"),
        ("Rails, Jenkins and Keras are my usual bits", "rails jenkins keras"),
        # Nothing
        ("Thanks! That's really cool, lol. I'm gonna do something about it tomorrow.", ""),
        ("42, 3.14, 1st, 10kg, 50%, v2.1, -> === *** 🎉 a3f9c2e1b7d04f66", ""),
        ("It is at https://a.example/tea?x=1 or in /usr/bin/env, main.py and `brew(tea)`", ""),
        ("我的猫叫豆腐", ""),
        ("el gato come con los perros", ""),
        ("", ""),
    ],
)
def test_the_concepts_of_a_text(concepts, text, expected):
    assert concepts(text) == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tell me about Python debugging and logging", "python debugging logging"),
        ("tell me about python debugging and logging", "python debugging logging"),
        ("Kubernetes autoscaling and networking", "kubernetes autoscaling networking"),
        ("I enjoy hiking and swimming", "hiking swimming"),
        ("We went kayaking and snorkeling", "kayaking snorkeling"),
        ("I enjoy reading books and baking bread", "reading book baking bread"),
        ("I do yoga and journaling", "yoga journaling"),
        ("My hobbies are reading, cooking and knitting", "hobby reading cooking knitting"),
        ("testing is slow", "testing"),
        ("Running in the rain is fun", "running rain"),
        ("Is jogging bad for knees?", "jogging knee"),
        ("tips for gardening", "gardening"),
        ("Any tips for gardening in winter?", "gardening winter"),
        ("She is good at drawing", "drawing"),
        ("We need better logging and monitoring", "logging monitoring"),
        ("Enable caching for the API", "caching api"),
        ("Help me with debugging my app", "debugging app"),
    ],
)
def test_an_activity_is_a_concept_in_a_message_and_in_a_query(concepts, finds, text, expected):
    assert concepts(text) == expected.split()
    assert finds(text, text) == set(expected.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I am going", ""),
        ("I am swimming tomorrow", ""),
        ("She was singing and dancing", ""),
        ("She is eating pizza and relaxing", "pizza"),
        ("Been running longer", ""),
        ("Is Python running?", "python"),
        ("I saw Ana running", "ana"),
        ("It keeps crashing", ""),
        ("The server started failing", "server"),
        ("I'm thinking about moving", ""),
        ("I look forward to meeting you", ""),
        ("thanks for helping", ""),
        ("Thanks for listening and understanding", ""),
        ("I fixed it by using a cache", "cache"),
        ("using", ""),
        ("Consider the following", ""),
        ("That is amazing and interesting", ""),
        ("Pets do bring joy", "pet joy"),
    ],
)
def test_a_verb_in_ing_is_no_concept(concepts, text, expected):
    assert concepts(text) == expected.split()


def test_markdown_code_and_courtesies_are_no_concepts(concepts):
    assert concepts(ANSWER) == ["option", "garden", "tomato", "sun", "basil", "pot", "herb", "price", "mint"]


@pytest.mark.parametrize("frame", ["Fine. {} can wait.", "{} came up again.", "## {}", "- **{}**: see below"])
def test_a_concept_has_one_name_wherever_it_stands(concepts, frame):
    written = ["Giraffes", "Physics", "Credit cards", "Mental Health", "Kubernetes", "Vue.js", "Painting"]
    names = ["giraffe", "physics", "credit_card", "mental_health", "kubernetes", "vue.js", "painting"]
    assert [concepts(frame.format(text)) for text in written] == [[name] for name in names]


@pytest.mark.parametrize(
    ("text", "concept", "queries"),
    [
        ("Shollublip is an elephant", "elephant", ["elephants", "Elephant?", "Tell me about elephants"]),
        ("Shollublip is an elephant", "shollublip", ["shollublip", "Shollublips", "Who is shollublip?"]),
        ("I use Python with pandas", "python", ["python", "Help me with Python"]),
        ("I use Python with pandas", "pandas", ["pandas", "panda", "`pandas`"]),
        ("Flight LH401 is on time", "lh401", ["LH401", "Is lh401 late?"]),
        ("I teach data science", "data_science", ["data science", "data_science", "data-science"]),
        ("I went for a swim", "swim", ["swim", "swims"]),
        ("The service is written in Go", "go", ["go"]),
        ("I met Ana Silva", "ana_silva", ["ana silva"]),
        ("She works at the Bank of England", "bank_of_england", ["bank of england"]),
        ("I love jazz", "jazz", ["Any jazz clubs nearby?"]),
    ],
)
def test_a_query_finds_its_concept_in_any_case_and_number(finds, text, concept, queries):
    variants = [
        variant for query in queries for variant in (query, query.lower(), query.upper(), query.title())
    ]
    assert [query for query in variants if finds(query, text) != {concept}] == []


def test_similar_identifiers_stay_apart(finds):
    assert finds("LH401", "Flight LH400 is late") == set()


@pytest.mark.parametrize("query", ["", "  ", "the of and", "*", '"', "'})", "it's", "Thanks!", "42"])
def test_a_query_of_nothing_has_no_concepts(language, query):
    assert language.query_concepts(query, Lexicon()) == []


def test_protected_terms_are_kept_as_they_are_written(concepts):
    terms = ("Rolling Stones", "chips", "R&D", "401(k)", "__init__", "build fast")
    text = "The rolling stones ate chips in R&D, with a 401(k) and `__init__`. We build fast."
    expected = ["rolling_stones", "chips", "r&d", "401(k)", "__init__", "build_fast"]
    assert concepts(text, protected_terms=terms) == expected


def test_a_protected_term_is_a_whole_word_and_keeps_its_case_if_it_is_a_stop_word(concepts):
    terms = ("node", "IT", "The Who")
    assert concepts("IT says it runs Node.js, and plays The Who", protected_terms=terms) == [
        "it",
        "node.js",
        "the_who",
    ]


def test_aliases_meet_in_one_concept_in_messages_and_queries(concepts, finds):
    aliases = {"k8s": "kube", "kube": "Kubernetes", "the Big Apple": "New York", "puppy": "dog"}
    text = "My puppies run K8s in the big apple"
    assert concepts(text, aliases=aliases) == ["dog", "kubernetes", "new_york"]
    assert finds("k8s", "We use Kubernetes", aliases=aliases) == {"kubernetes"}


def test_aliases_that_form_a_loop_still_meet(concepts):
    assert len(concepts("I have a sofa and a couch", aliases={"sofa": "couch", "couch": "sofa"})) == 1


def test_stop_concepts_go_in_any_number_from_messages_and_queries(language, concepts):
    stopped = ("Acme Corp", "tickets", "customer")
    assert concepts("The customers of Acme Corp sent a ticket about billing", stop_concepts=stopped) == [
        "billing"
    ]
    assert language.query_concepts("ticket", Lexicon(stop_concepts=stopped)) == []


def test_a_pipeline_without_a_tagger_keeps_every_word_but_its_stop_words(concepts, finds):
    text = "Der Hund und die Katze sind in Köln mit LH400, 3 Mal"
    assert concepts(text, spacy_model="blank:de", stop_concepts=("mal",)) == [
        "hund",
        "katze",
        "köln",
        "lh400",
    ]
    assert finds("KATZE", text, spacy_model="blank:de") == {"katze"}


def test_protected_terms_are_found_in_text_without_spaces(concepts):
    assert concepts("我的猫叫豆腐", protected_terms=("猫", "豆腐")) == ["猫", "豆腐"]
