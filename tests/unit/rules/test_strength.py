import math
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from resonance_worker.rules.strength import Neighbour, base_strength, choose, decayed, lifespan


def test_repeats_compound_up_to_the_cap():
    strengths = [round(base_strength(count), 3) for count in range(1, 10)]
    assert strengths == [0.1, 0.169, 0.279, 0.418, 0.579, 0.758, 0.953, 1.0, 1.0]


def test_diminishing_growth_keeps_the_base_fixed():
    assert base_strength(1, growth="diminishing") == 0.1
    assert base_strength(5, growth="diminishing") == pytest.approx(0.1 + 0.1 * math.log(5))


def test_an_edge_heard_once_goes_after_24_generations_and_the_strongest_after_461():
    assert lifespan(0.1, rate=0.01, floor=0.01) + 1 == 24
    assert lifespan(1.0, rate=0.01, floor=0.01) + 1 == 461


@given(st.floats(0.1, 1), st.floats(0.001, 1), st.floats(0.001, 0.09))
def test_lifespan_ends_where_the_strength_crosses_the_floor(base, rate, floor):
    last = lifespan(base, rate=rate, floor=floor)
    assert decayed(base, elapsed=last, rate=rate) >= floor * (1 - 1e-12)
    assert decayed(base, elapsed=last + 1, rate=rate) < floor


RANKED = [
    Neighbour(name, strength, strength, 1, 0) for name, strength in [("a", 0.6), ("b", 0.3), ("c", 0.1)]
]


def picks(limit, rate, seed=1):
    source = random.Random(seed)
    rounds = (choose(RANKED, limit, exploration_rate=rate, source=source) for _ in range(4000))
    return ["".join(one.concept for one in chosen) for chosen in rounds]


def test_without_exploration_the_strongest_are_chosen():
    assert set(picks(2, 0)) == {"ab"}


def test_exploration_samples_in_proportion_to_strength():
    shares = {name: count / 4000 for name, count in Counter(picks(1, 1)).items()}
    assert shares == pytest.approx({"a": 0.6, "b": 0.3, "c": 0.1}, abs=0.03)


def test_exploration_happens_at_its_rate():
    assert picks(1, 0.2).count("a") / 4000 == pytest.approx(0.8 + 0.2 * 0.6, abs=0.02)


def test_exploration_never_repeats_a_neighbour_and_can_be_seeded():
    assert set(picks(2, 1)) == {"ab", "ac", "bc"}
    assert picks(2, 1) == picks(2, 1) != picks(2, 1, seed=2)
