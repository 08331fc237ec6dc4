"""The SQL of filters, held to a few lines of Python over values of every type."""

import operator
from contextlib import closing

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from producer import InvalidInputError, LimitError
from producer.contract.filters import MAX_CONDITIONS, checked_filter, read_filter
from resonance_worker.journal import episodes_search
from resonance_worker.journal.database import Journal
from resonance_worker.journal.episodes_search import Filters

LONG = "é" * 64
SCALARS = [None, True, False, 0, 1, 1.0, -2.5, 0.1 + 0.2, 2**62 + 1, 2**62, "", "1", "a", "b", "[1]", "paper"]
SCALARS += [LONG[:-1], LONG, LONG + "a", LONG + "b", "\N{GRINNING FACE}"]
NESTED = [[], {}, [1], [1.0, "a", "a"], ["a", None], [None], [[1]], [True, LONG + "a"], [{"app": "mail"}]]
NESTED += [{"app": "mail"}, {"app": "mail", "n": [1, 2]}, {"n": [1.0, 2], "app": "mail"}, {"app": None}]
VALUES = SCALARS + NESTED
KEYS = ["k", 'odd "key".x', LONG + "1", LONG + "2"]
HELD = [{}, *({key: one} for key in KEYS for one in VALUES)]
HELD += [{"k": one, KEYS[1]: other} for one, other in zip(VALUES, reversed(VALUES), strict=True)]
ORDER = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
OPPOSITE = {"$ne": "$eq", "$nin": "$in", "$not_contains": "$contains"}
ORDERED = [one for one in SCALARS if type(one) in (int, float, str)]


def typed(value):
    if isinstance(value, list):
        return [typed(one) for one in value]
    if isinstance(value, dict):
        return {key: typed(one) for key, one in value.items()}
    return isinstance(value, bool), value


def meets(held, key, name, operand):
    if name in OPPOSITE:
        return not meets(held, key, OPPOSITE[name], operand)
    if name == "$exists" or key not in held:
        return name == "$exists" and (key in held) == operand
    value = held[key]
    items = typed(value) if isinstance(value, list) else []
    if name in ORDER:
        kinds = (str,) if isinstance(operand, str) else (int, float)
        return type(value) in kinds and ORDER[name](value, operand)
    if name == "$in":
        return any(one in typed(operand) for one in (typed(value), *items))
    return typed(operand) in (items if name == "$contains" else [typed(value)])


def passes(held, wanted):
    return all(
        {"$and": all, "$or": any}[key](passes(held, branch) for branch in value)
        if key in ("$and", "$or")
        else all(meets(held, key, *test) for test in value.items())
        for key, value in wanted.items()
    )


def store(db, metadata, memory=1):
    event = db.execute(
        """INSERT INTO events (memory, key, at, submitted, generation, metadata, context, pairs)
           VALUES (?, hex(randomblob(8)), 0, 0, 0, ?, '[]', x'')""",
        (memory, orjson.dumps(metadata).decode()),
    ).lastrowid
    db.execute(
        """INSERT INTO messages (id, memory, event, position, key, role, concepts, periods, terms, content)
           VALUES (?1, ?2, ?1, 0, 'm', 'user', x'', '[]', '', 'text')""",
        (event, memory),
    )


def filled():
    with closing(Journal(None)) as journal, journal.write() as db:
        for memory in (1, 2):
            for metadata in HELD:
                store(db, metadata, memory)
        yield db


db = pytest.fixture(scope="module")(filled)
changed = pytest.fixture(filled)


def check(db, wanted):
    filters = Filters(metadata=read_filter(checked_filter(wanted)))
    expected = {row for row, held in enumerate(HELD, 1) if passes(held, wanted)}
    assert episodes_search.passing(db, range(len(HELD) + 1), filters) == expected, wanted
    assert sorted(episodes_search.latest_passing(db, 1, filters, 10_000)) == sorted(expected), wanted


@pytest.mark.parametrize("name", ["$eq", "$ne", "$contains", "$not_contains", *ORDER])
def test_each_operator_on_each_pair_of_values(db, name):
    for operand in ORDERED if name in ORDER else VALUES:
        check(db, {KEYS[2]: {name: operand}})


values = st.sampled_from(VALUES)
tests = st.one_of(
    st.tuples(st.sampled_from(["$eq", "$ne", "$contains", "$not_contains"]), values),
    st.tuples(st.sampled_from(["$in", "$nin"]), st.lists(values, max_size=4)),
    st.tuples(st.sampled_from(list(ORDER)), st.sampled_from(ORDERED)),
    st.tuples(st.just("$exists"), st.booleans()),
)
on_keys = st.dictionaries(
    st.sampled_from(KEYS), st.lists(tests, min_size=1, max_size=2).map(dict), min_size=1, max_size=2
)
filters = st.recursive(
    on_keys,
    lambda inner: st.dictionaries(
        st.sampled_from(["$and", "$or"]), st.lists(inner, min_size=1, max_size=3), min_size=1
    ),
    max_leaves=4,
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(wanted=filters)
def test_any_combination(db, wanted):
    check(db, wanted)


def test_the_deepest_and_the_widest_filters_are_within_what_sqlite_parses(db):
    wanted = {"k": {"$nin": [1, []]}}
    for depth in range(6):
        wanted = {KEYS[1]: {"$ne": depth}, "$or": [{KEYS[2]: {"$eq": depth}}, {"k": {"$ne": 5}, **wanted}]}
    check(db, wanted)
    assert episodes_search.latest_events(db, 1, Filters(metadata=read_filter(wanted)), 1)
    check(db, {"$or": [{"k": {"$in": [number, [number]]}} for number in range(MAX_CONDITIONS)]})
    check(db, {"k": {"$in": list(range(10_000))}})


@pytest.mark.parametrize(
    "wanted",
    [
        {"k": "paper"},
        {"k": {"app": "mail"}},
        {"k": {"$in": ["paper", "b"]}},
        {"k": {"$contains": "a"}},
        {"k": {"$gt": 0, "$lt": 1}},
        {"k": {"$exists": True}, KEYS[1]: "paper"},
        {"$or": [{"k": "paper"}, {KEYS[1]: "paper"}]},
    ],
)
def test_the_index_narrows_a_rare_filter(db, wanted):
    assert episodes_search.few_passing(db, 1, Filters(metadata=read_filter(wanted)), events=12, limit=99)


def test_the_index_follows_events_that_move_change_or_go(changed):
    def held(memory):
        return changed.execute(
            "SELECT key, value FROM metadata_values WHERE memory = ?", (memory,)
        ).fetchall()

    before = held(1)
    changed.execute("UPDATE events SET memory = 3 WHERE memory = 1")
    assert (held(1), held(3)) == ([], before)
    changed.execute("""UPDATE events SET metadata = '{"new":1}' WHERE memory = 3""")
    assert held(3) == [("new", 1)] * len(HELD)
    changed.execute("DELETE FROM events WHERE memory = 2")
    assert (held(2), len(held(3))) == ([], len(HELD))


def test_deleting_an_event_takes_as_many_steps_however_many_share_its_values(changed):
    def steps():
        counted = []
        changed.set_progress_handler(lambda: counted.append(1), 1)
        changed.execute("DELETE FROM events WHERE id = (SELECT max(id) FROM events)")
        changed.set_progress_handler(None, 0)
        return len(counted)

    found = []
    for events in (2, 2, 500):
        for _ in range(events):
            store(changed, {"team": "ops", "tags": ["a", "b"]}, 3)
        found.append(steps())
    assert found[1] == found[2]


@pytest.mark.parametrize(
    ("wanted", "reason"),
    [
        ({"k": {"$regex": "a"}}, r"\$regex is not an operator"),
        ({"k": {"$IN": [1]}}, r"\$IN is not an operator"),
        ({"k": {"$or": [1]}}, r"\$or is not an operator on a key"),
        ({"k": {"$my secret": 1}}, "a name that starts with"),
        ({"$not": {"k": 1}}, r"\$not stands where"),
        ({"$not": {"$eq": 1}}, r"\$not stands where"),
        ({"$in": [1]}, r"\$in stands where"),
        ({"$or": [{"k": {"$nope": 1}}]}, r"\$nope"),
        ({"$or": []}, "list of filters"),
        ({"$and": {"k": 1}}, "list of filters"),
        ({"$or": [{}]}, "list of filters"),
        ({"k": {"$in": "a"}}, r"\$in takes a list"),
        ({"k": {"$exists": 1}}, "true or false"),
        ({"k": {"$gt": 1, "other": 2}}, "mixes operators"),
        ({"k": {"app": {"$in": ["mail"]}}}, "inside a value"),
        ({"k": [{"$gt": 1}]}, "inside a value"),
        ({"k": {"$contains": {"$in": [1]}}}, "inside a value"),
        *(({"k": {"$gt": bad}}, "finite number") for bad in (None, True, [1], {}, float("nan"))),
    ],
)
def test_a_mistake_is_refused_by_name(wanted, reason):
    with pytest.raises(InvalidInputError, match=reason):
        checked_filter(wanted)


def test_too_many_conditions_are_refused():
    with pytest.raises(LimitError, match=str(MAX_CONDITIONS)):
        checked_filter({"$or": [{"k": number} for number in range(MAX_CONDITIONS + 1)]})


def test_a_dollar_sign_in_data_is_reached_with_eq(changed):
    store(changed, {"$browser": {"$ref": "x"}}, 3)
    filters = Filters(metadata=read_filter({"$browser": {"$eq": {"$ref": "x"}}}))
    assert len(episodes_search.latest_passing(changed, 3, filters, 9)) == 1
