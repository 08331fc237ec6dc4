"""Personal data does not leave a producer that is asked to mask it."""

import json
import subprocess
import sys

import pytest

from producer import InvalidInputError
from producer.contract.events import accept
from producer.contract.exchange_ids import is_from_history
from producer.contract.masker import masker

CARD, OTHER_CARD, EMAIL = "4111 1111 1111 1111", "5555 5555 5555 4444", "ana@example.com"


def history(card):
    return [{"role": "user", "content": f"Charge {card}"}, {"role": "assistant", "content": "Done"}]


def test_every_kind_of_text_is_masked_before_it_is_sent(store, make_producer):
    memory = make_producer(mask_personal_data=True)
    memory.remember_interaction(f"Charge {CARD}", f"Sent to {EMAIL}", metadata={"from": [EMAIL]})
    memory.remember([{"role": "user", "name": EMAIL, "content": f"Use {CARD}"}])
    memory.add_document(f"# Ask {EMAIL}\n\n{f'Pay {CARD} now ' * 300}", id="d", title=f"For {EMAIL}")
    memory.add_note(f"Pays by {CARD}", tags=[EMAIL], details={"to": EMAIL}, context=EMAIL, category=EMAIL)
    memory.update_note("n1", content=f"Pays by {CARD}")
    assert memory.flush(30) and memory.counters()["sent"] == 3
    sent = json.dumps([request.body for request in store.requests])
    assert "1111 1111" not in sent and "4111 " not in sent and "example.com" not in sent
    assert "Pays by [masked]" in sent


def test_the_spool_holds_masked_text_by_the_variables(store, make_producer, tmp_path, monkeypatch):
    monkeypatch.setenv("RESONANCE_MASK_PERSONAL_DATA", "card")
    monkeypatch.setenv("RESONANCE_MASK_PATTERNS", r"[A-Z]{3}-\d{6}")
    monkeypatch.setenv("RESONANCE_MASK_FUNCTION", "string:capwords")
    store.answer = lambda request: (503, {})
    memory = make_producer(spool_dir=tmp_path / "spool")
    memory.remember_interaction(f"charge {CARD} for EMP-204817", EMAIL)
    memory.close(0)
    spooled = "".join(path.read_text() for path in (tmp_path / "spool").rglob("*") if path.is_file())
    assert "Charge [masked] For [masked]" in spooled and "@example.com" in spooled


def test_a_historys_ids_tell_nothing_of_what_was_masked(store, make_producer):
    thanks = [{"role": "user", "content": "Thanks"}, {"role": "assistant", "content": "Welcome"}]

    def sent(card):
        store.requests.clear()
        memory = make_producer(mask_personal_data=["card"])
        receipt = memory.remember([*thanks, *history(card), *thanks], at="2026-01-01")
        assert memory.flush(30)
        events = [event for body in store.bodies("/v1/events") for event in body["events"]]
        assert receipt == events[-1]["id"] and all(map(is_from_history, events))
        return [event | {"submitted": None} for event in events]

    assert sent(CARD) == sent(OTHER_CARD)


def test_an_id_that_must_be_kept_is_still_known_as_a_historys(make_producer, store):
    memory = make_producer()
    receipt = memory.remember(history(CARD))
    assert memory.flush(30)
    event = accept(store.bodies("/v1/events")[0]["events"][0], mask=masker(function=str.upper), keep_id=True)
    assert event["id"] == receipt and is_from_history(event)


def test_an_exports_pairs_lose_the_concepts_that_were_masked():
    raw = {
        "user_input": "Ask Silva about tea",
        "agent_response": "",
        "pairs": [["silva", "tea"], ["ask", "tea"]],
    }
    assert accept(raw, mask=masker(patterns="Silva"))["pairs"] == [["ask", "tea"]]


@pytest.mark.parametrize("function", [float, lambda text: text * 2**20])
def test_a_function_that_fails_or_overgrows_lets_nothing_through(function, store, make_producer, caplog):
    memory = make_producer(mask_function=function)
    assert memory.remember_interaction("Ana Silva", "Hello") is None
    assert memory.flush(30) and sum(memory.counters()["lost"].values()) == 1
    assert store.requests == [] and "Silva" not in caplog.text


def test_a_note_is_not_sent_when_the_function_fails(store, make_producer):
    with pytest.raises(InvalidInputError, match="mask_function raised ValueError"):
        make_producer(mask_function=float).add_note("Ana Silva")
    assert store.requests == []


def test_the_default_imports_none_of_it(store):
    program = f"""
import sys
from producer import Producer
memory = Producer(url={store.url!r})
memory.remember_interaction("{CARD}", "{EMAIL}")
extra = {{"stdnum", "phonenumbers", "email_validator", "producer.contract.personal"}}
print(memory.flush(60), extra & set(sys.modules))
"""
    assert (
        subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
        == "True set()\n"
    )
    assert CARD in str(store.requests)
