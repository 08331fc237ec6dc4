import pytest

from resonance import CompositeAgent, InvalidInputError, MemoryManager, MemoryStore, Producer
from resonance_worker.service.ports import free_ports
from tests.support.llm import chat_server


@pytest.fixture
def producer(service, request):
    with Producer(request.node.name, url=service.url, redis_url=service.redis_url, timeout=60) as opened:
        yield opened


def test_workers_extract_notes_and_the_classes_work_over_http(producer):
    receipt = producer.remember_interaction("I love pizza but I hate olives", "Noted.", user="ana")
    recalled = producer.recall("What food do I like?", user="ana", after=receipt)
    assert {note["content"] for note in recalled["notes"]} == {"Loves pizza", "Hates olives"}
    assert MemoryManager(producer).get_context_for_conversation("ana", "food")["preferences"]["hates"] == [
        "olives"
    ]

    store = MemoryStore(producer, user="ana")
    assert [store.store("pattern", "Orders late")["reinforced"] for _ in range(2)] == [False, True]
    assert store.decay() == {"decayed": 0, "deleted": 0}
    with pytest.raises(InvalidInputError, match="real time"):
        store.advance_time(35)


def test_a_chat_over_the_service_sees_its_own_last_turn(producer):
    with chat_server(expert="Noted.", tagger="family") as server:
        agent = CompositeAgent(producer, expert_model="expert", tagger_model="tagger", server_ip=server.url)
        agent.chat("Ingrid called.")
        agent.chat("She is well.")
    assert [message["content"] for message in server.messages("expert")[1:]] == [
        "Ingrid called.",
        "Noted.",
        "She is well.",
    ]
    assert "Ingrid called." in [entry["text"] for entry in agent.get_related_content_by_tags(["family"])]


def test_a_chat_goes_on_while_the_service_is_away():
    away = Producer(url=f"http://127.0.0.1:{free_ports(1)[0]}", redis_url=None, timeout=1)
    with chat_server(expert="Noted.") as server:
        agent = CompositeAgent(away, expert_model="expert", server_ip=server.url)
        assert [agent.chat("Hello"), agent.chat("Again")] == ["Noted.", "Noted."]
    away.close(timeout=0)
