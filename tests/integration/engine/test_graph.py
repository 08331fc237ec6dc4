"""The contract of a graph engine. test_ladybug.py runs it again on the other one."""

from contextlib import closing
from unittest.mock import Mock

import pytest

from producer import UnavailableError
from resonance_worker.engine.apply import apply
from resonance_worker.engine.generations import advance, prune
from resonance_worker.indexes import graph, graph_file, overlay
from resonance_worker.journal import concepts, edges, memories
from resonance_worker.settings import load_model_settings
from tests.support.extractions import extracted, neighbours, open_stores
from tests.support.reference import query_graph, read_graph


@pytest.fixture
def engine():
    return load_model_settings().graph_engine


def age(stores, generations):
    for _ in range(generations):
        advance(stores, "default", now=0)


def test_the_file_holds_edges_with_their_properties(opened, folder, engine):
    stores = opened(engine)
    apply(stores, [extracted("tea milk")])
    age(stores, 3)
    apply(stores, [extracted("tea milk")])
    stores.graph.flush()
    query = "MATCH ()-[e]->() RETURN e.base_strength, e.last_accessed_generation, e.total_activations"
    assert query_graph(folder, query, engine) == [[pytest.approx(0.1693147), 3, 2]]


def test_changes_since_the_flush_replace_what_the_file_says(opened, engine):
    stores = opened(engine)
    apply(stores, [extracted("tea milk"), extracted("tea lemon")])
    stores.graph.flush()
    assert neighbours(stores, "tea") == {"lemon": 0.1, "milk": 0.1}
    apply(stores, [extracted("tea milk"), extracted("tea honey")])
    expected = pytest.approx({"milk": 0.1693147, "honey": 0.1, "lemon": 0.1})
    assert neighbours(stores, "tea") == expected
    assert neighbours(opened(engine), "tea") == expected


def test_a_write_during_a_flush_is_kept(opened, engine, monkeypatch):
    stores, write = opened(engine), graph.write_graph
    apply(stores, [extracted("tea milk")])

    def interrupted(*arguments):
        apply(stores, [extracted("tea lemon")])
        assert neighbours(stores, "milk") == {"tea": 0.1}
        return write(*arguments)

    monkeypatch.setattr(graph, "write_graph", interrupted)
    stores.graph.flush()
    assert neighbours(stores, "tea") == {"lemon": 0.1, "milk": 0.1}
    assert neighbours(opened(engine), "tea") == {"lemon": 0.1, "milk": 0.1}


@pytest.mark.parametrize("few", [10, 1000])
def test_a_hub_gives_its_strongest_neighbours(opened, engine, monkeypatch, few):
    monkeypatch.setattr(graph_file, "_FEW_EDGES", few)
    stores = opened(engine)
    apply(stores, [extracted("hub old") for _ in range(2)])
    age(stores, 20)
    apply(
        stores, [extracted(f"hub n{number:03}") for number in range(overlay.POOL)] + [extracted("hub n050")]
    )
    stores.graph.flush()
    found = list(neighbours(stores, "hub"))
    assert (len(found), found[:2], "old" in found) == (overlay.POOL, ["n050", "n000"], False)
    assert list(neighbours(stores, "hub", depth=1000)) == [*found, "old"]


@pytest.mark.parametrize("growth", ["compounding", "diminishing"])
def test_the_file_ranks_edges_as_the_rules_do(opened, engine, growth, monkeypatch):
    monkeypatch.setattr(graph_file, "_FEW_EDGES", 7)
    stores = opened(engine, growth=growth, max_strength=0.3, min_strength=0.15, decay_rate=0.02)
    for times in (12, 9, 1, 7, 5, 4, 2, 3):
        apply(stores, [extracted(f"hub n{times}") for _ in range(times)])
        age(stores, 1)
    stores.graph.flush()
    with stores.journal.read() as db, closing(graph_file.GraphFile(stores.graph.path, engine)) as file:
        memory = memories.find(db, "default")
        hub = concepts.ids(db, memory.id, ["hub"])["hub"]
        seen = overlay.EdgeFilter(memory.generation, stores.graph.curve, 0.15)
        expected = [link[2] for link in seen.strongest(edges.around(db, memory, hub), 100)]
        assert (list(file.strongest(hub, seen, 100)), len(expected)) == (expected, 7)


def test_names_and_paths_stay_text(tmp_path, engine):
    folder = tmp_path / "it's [a] *?\\ ü"
    names = ['a"b', "c,d", "'})DETACH", "back\\", "豆腐", "NULL"]
    with closing(open_stores(folder, engine)) as stores:
        apply(stores, [extracted(" ".join(["hub", *names]))])
        stores.graph.flush()
        assert set(neighbours(stores, "hub")) == set(names)
        assert not stores.degraded


def test_pruning_often_and_pruning_once_give_the_same_graph(tmp_path, engine):
    graphs = []
    for folder, each in ((tmp_path / "often", True), (tmp_path / "once", False)):
        with closing(open_stores(folder, engine, decay_rate=0.05)) as stores:
            apply(stores, [extracted("tea lemon"), *(extracted("tea milk") for _ in range(3))])
            for _ in range(10):
                age(stores, 1)
                if each:
                    prune(stores)
                    stores.graph.flush()
            prune(stores)
            stores.graph.flush()
        graphs.append(
            (read_graph(folder, engine), sorted(query_graph(folder, "MATCH (c) RETURN c.name", engine)))
        )
    assert graphs[0] == graphs[1] == ({"default": {("milk", "tea"): (3, 0)}}, [["milk"], ["tea"]])


def test_a_pruned_pair_resumes_at_its_next_strength(opened, engine):
    stores = opened(engine)
    apply(stores, [extracted("tea lemon")])
    age(stores, 23)
    assert prune(stores) == (0, 0)
    age(stores, 1)
    assert neighbours(stores, "tea") == {}
    assert prune(stores) == (1, 2)
    stores.graph.flush()
    apply(stores, [extracted("tea lemon")])
    assert neighbours(stores, "tea") == pytest.approx({"lemon": 0.1693147})


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"\xff" * 9000)])
def test_a_damaged_file_is_answered_from_the_journal_and_rebuilt(opened, folder, engine, harm):
    stores = opened(engine)
    apply(stores, [extracted("tea milk")])
    stores.graph.flush()
    stores = opened(engine, meanwhile=lambda: harm(folder / f"graph.{engine}"))
    apply(stores, [extracted("tea lemon")])
    assert "graph" in stores.degraded
    assert neighbours(stores, "tea") == {"lemon": 0.1, "milk": 0.1}
    assert stores.graph.is_due()
    stores.graph.flush()
    assert (stores.degraded, stores.graph.differences()) == (None, 0)
    assert neighbours(stores, "tea") == {"lemon": 0.1, "milk": 0.1}


def test_a_failed_flush_loses_nothing(opened, engine, monkeypatch):
    stores = opened(engine)
    apply(stores, [extracted("tea milk")])
    with monkeypatch.context() as patched, pytest.raises(UnavailableError, match="No space"):
        patched.setattr(graph, "move_into_place", Mock(side_effect=OSError("No space left on device")))
        stores.graph.flush()
    assert neighbours(stores, "tea") == {"milk": 0.1}
    assert stores.graph.is_due()
    assert stores.graph.differences() == 0


def test_flushes_that_keep_failing_pile_nothing_up():
    changes = overlay.Overlay()
    for count in range(1, 50):
        changes.add({(1, 2): (count, 0), (1, 2 + count): (1, 0)})
        changes.begin_flush()
    around = changes.laid_over(1, {})
    assert (around[2], len(around), len(changes._layers)) == ((49, 0), 50, 2)
