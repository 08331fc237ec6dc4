from typing import get_type_hints

import pytest

from producer.contract.errors import InvalidInputError
from producer.contract.events import accept
from resonance_worker.api.access import Keyring, check_exposure
from resonance_worker.operations.dispatcher import OPERATIONS
from resonance_worker.settings import load_settings
from tests.support.api import bury, running_store

ADMIN, SHOP, READER, WRITER = (f"{name}-0123456789abcdef" for name in ("admin", "shop", "reader", "writer"))
KEYS = [
    {"key": SHOP, "agents": ["shop"]},
    {"key": READER, "access": ["read"]},
    {"key": WRITER, "access": ["write"]},
]
HELLO = {"user_input": "Hello", "agent_response": "Hi"}
OPEN = {"/healthz", "/readyz"}


@pytest.fixture(scope="module")
def keyed(tmp_path_factory, redis):
    with running_store(tmp_path_factory.mktemp("keyed"), redis, api_key=ADMIN, api_keys=KEYS) as store:
        store.land("tea ginger", agent="shop")
        store.land("asthma inhaler", agent="clinic")
        yield store


def routes(store):
    paths = store.get("/openapi.json").json()["paths"]
    return [(method, path) for path, methods in paths.items() for method in methods]


@pytest.mark.parametrize(
    "header", [None, "Bearer", "Bearer wrong", f"Basic {ADMIN}", f"Bearer {ADMIN}x", ADMIN]
)
def test_every_route_but_the_probes_needs_a_key(keyed, header):
    headers = {"authorization": header} if header else {}
    for method, path in routes(keyed):
        response = keyed.http.request(method, path, headers=headers)
        assert (response.status_code == 401) == (path not in OPEN), path
        assert path in OPEN or response.headers["www-authenticate"] == "Bearer"


def test_key_that_is_not_ascii_is_just_wrong(keyed):
    assert keyed.http.get("/v1/agents", headers={b"authorization": "Bearer ключ".encode()}).status_code == 401


def test_scheme_is_read_in_any_case(keyed):
    assert keyed.http.get("/v1/agents", headers={"authorization": f"bearer {ADMIN}"}).status_code == 200


def test_scoped_key_cannot_tell_another_agent_from_none(keyed):
    assert keyed.get("/v1/stats", SHOP, agent="shop").json()["events"] == 1
    real, unreal = (keyed.get("/v1/stats", SHOP, agent=agent) for agent in ("clinic", "nobody"))
    assert (real.status_code, real.content) == (403, unreal.content)
    assert keyed.get("/v1/stats", SHOP).status_code == 403


@pytest.mark.parametrize("agent", ["clinic", "Shop", "shop ", ["shop"], None])
def test_no_operation_serves_an_agent_outside_the_key(keyed, agent):
    assert {keyed.post(name, SHOP, agent=agent).status_code for name in OPERATIONS} == {403}


def test_scoped_key_lists_only_its_agents(keyed):
    assert keyed.get("/v1/agents", SHOP).json()["agents"] == ["shop"]
    assert keyed.get("/v1/agents", ADMIN).json()["agents"] == ["clinic", "shop"]


def test_one_event_for_another_agent_stops_the_batch(keyed, queued):
    response = keyed.post("events", SHOP, events=[{**HELLO, "agent": "shop"}, {**HELLO, "agent": "clinic"}])
    assert response.status_code == 403
    assert response.json()["detail"].startswith("events[1]: ")
    assert queued() == []


def test_scoped_key_is_told_nothing_of_the_whole_service(keyed):
    assert keyed.get("/v1/status", SHOP).status_code == keyed.get("/metrics", SHOP).status_code == 403
    assert keyed.get("/readyz", SHOP).json() == keyed.get("/readyz").json() == {"ready": False}
    assert keyed.get("/readyz", READER).json()["backlog"] == 0


def test_scoped_key_neither_sees_nor_touches_other_dead_letters(keyed, redis):
    own, other = (bury(redis, accept(HELLO, agent=agent)) for agent in ("shop", "clinic"))
    listed = keyed.get("/v1/dead-letters", SHOP).json()
    assert ([letter["id"] for letter in listed["dead_letters"]], listed["total"]) == ([own], 1)
    assert keyed.get("/v1/dead-letters", SHOP, agent="clinic").status_code == 403
    assert keyed.post("dead-letters/retry", SHOP, ids=[other]).json() == {"retried": 0}
    assert keyed.post("dead-letters/drop", SHOP, all=True).json() == {"dropped": 1}
    assert [letter["id"] for letter in keyed.get("/v1/dead-letters", ADMIN).json()["dead_letters"]] == [other]


def test_read_key_changes_nothing(keyed):
    writes = [name for name, operation in OPERATIONS.items() if operation.writes]
    for name in [*writes, "events", "dead-letters/retry", "dead-letters/drop"]:
        assert keyed.post(name, READER).status_code == 403, name
    assert keyed.post("interests", READER, agent="shop").status_code == 200


def test_write_key_is_never_answered_with_what_is_remembered(keyed):
    allowed = {path for method, path in routes(keyed) if status(keyed, method, path, WRITER) != 403}
    assert {path.removeprefix("/v1/") for path in allowed - OPEN} <= {
        *("events", "pending", "forget", "dead-letters/retry", "dead-letters/drop"),
        *(name for name, operation in OPERATIONS.items() if is_write_that_answers_in_counts(operation)),
    }
    assert keyed.post("events", WRITER, events=[HELLO]).status_code == 202
    assert keyed.post("pending", WRITER, ids=["e1"]).json()["pending"] == ["e1"]
    assert set(map(type, keyed.post("forget", WRITER, user="ana").json().values())) == {int}
    assert keyed.post("forget", WRITER, user="ana", dry_run=True).status_code == 403


def is_write_that_answers_in_counts(operation):
    return operation.writes and set(get_type_hints(operation.result).values()) <= {int, bool}


def status(store, method, path, key):
    return store.http.request(method, path, headers={"authorization": f"Bearer {key}"}).status_code


def test_with_keys_the_store_answers_under_any_name(keyed):
    headers = {"host": "memory.example", "authorization": f"Bearer {ADMIN}"}
    assert keyed.http.get("/v1/agents", headers=headers).status_code == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.7", "memory.example", "localhost.example"])
def test_listening_beyond_loopback_needs_a_key(host):
    with pytest.raises(InvalidInputError, match="RESONANCE_API_KEY"):
        check_exposure(load_settings(host=host))
    check_exposure(load_settings(host=host, api_keys=KEYS))


@pytest.mark.parametrize("host", ["127.0.0.1", "127.8.0.2", "::1", "localhost"])
def test_loopback_needs_no_key(host):
    assert check_exposure(load_settings(host=host)) is None


@pytest.mark.parametrize(
    "settings", [{"api_key": SHOP, "api_keys": KEYS}, {"api_key": " "}, {"api_key": "ключ"}]
)
def test_keys_that_cannot_work_are_refused_without_being_quoted(settings):
    with pytest.raises(InvalidInputError, match="RESONANCE_API_KEY") as refused:
        Keyring(load_settings(**settings))
    assert SHOP not in str(refused.value)


def test_newline_after_a_key_is_not_part_of_it():
    assert Keyring(load_settings(api_key=f"{ADMIN}\n")).grant_for(f"Bearer {ADMIN}").agents is None


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "rebound.example:7380"},
        {"host": "localhost.example"},
        {"host": "rebound.example@localhost"},
        {"host": "[::1"},
        {"origin": "https://site.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"},
    ],
    ids=str,
)
def test_without_keys_other_sites_are_kept_out(store, headers):
    assert store.http.get("/v1/agents", headers=headers).status_code == 403
    assert store.send("advance", b"{}", **headers).status_code == 403


@pytest.mark.parametrize("host", ["localhost:7380", "LOCALHOST", "[::1]:7380", "127.0.0.1:9"])
def test_without_keys_the_stores_own_pages_get_in(store, host):
    assert store.send("generation", b"{}", host=host, origin=f"http://{host}").status_code == 200


@pytest.mark.parametrize(
    "kind", ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data", ""]
)
def test_what_a_form_can_send_is_refused(store, kind):
    assert store.send("advance", b"{}", **{"content-type": kind}).status_code == 415


def test_no_other_site_is_given_leave(store):
    asking = {"origin": "https://site.example", "access-control-request-method": "POST"}
    response = store.http.options("/v1/stats", headers=asking)
    assert response.status_code == 405
    assert "access-control-allow-origin" not in response.headers


@pytest.mark.parametrize("model", ["/srv/model", "../model", "model", "os", "blank:en"])
def test_caller_cannot_choose_a_folder_or_module_as_the_spacy_model(store, model):
    assert store.post("configure", parameters={"spacy_model": model}).status_code == 403
    assert store.post("parameters").json()["overrides"] == {}


def test_caller_can_choose_the_model_that_the_operator_set(start):
    store = start(spacy_model="/srv/model")
    for model in ("en_core_web_sm", "/srv/model", "en_core_web_sm"):
        assert (
            store.post("configure", parameters={"spacy_model": model}).json()["parameters"]["spacy_model"]
            == model
        )
    assert store.post("configure", parameters={"spacy_model": None}).json()["overrides"] == {}
