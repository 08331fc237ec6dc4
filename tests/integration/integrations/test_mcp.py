"""`resonance mcp`, as real processes, through the SDK's own client."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import httpx
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from starlette.testclient import TestClient

from producer import InvalidInputError
from resonance_worker.api.access import Keyring
from resonance_worker.cli.llm import mcp
from resonance_worker.cli.options import open_memory
from resonance_worker.integrations.mcp_http import http_app
from resonance_worker.integrations.mcp_server import build_server
from resonance_worker.service.ports import free_ports
from resonance_worker.settings import load_settings
from tests.support.redis_server import listens
from tests.support.service import wait_until

RESONANCE = str(Path(sys.executable).with_name("resonance"))
KEY = "a-key-for-the-tests"


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


@pytest.fixture
def server(tmp_path):
    with open_memory(path=tmp_path / "memory", hold=False) as memory:
        yield build_server(memory, user="ana")


def test_clients_over_stdio_and_http_share_a_folder_with_no_service(tmp_path):
    [port] = free_ports(1)
    arguments, url = ["mcp", "--path", str(tmp_path / "memory")], f"http://127.0.0.1:{port}/mcp"
    environment = {**os.environ, "RESONANCE_API_KEY": KEY, "RESONANCE_DATA_DIR": str(tmp_path / "data")}

    async def share():
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {KEY}"}, timeout=120, trust_env=False)
        stdio = StdioServerParameters(command=RESONANCE, args=arguments, env=environment)
        async with http, Client(stdio) as one, Client(streamable_http_client(url, http_client=http)) as other:
            await asyncio.gather(
                call(one, "remember", user_input="My cat is called Biscuit."),
                call(other, "remember", user_input="My dog is called Waffle."),
            )
            found = await asyncio.gather(call(one, "recall", query="dog"), call(other, "recall", query="cat"))
            return [answer["messages"][0]["text"] for answer in found]

    with subprocess.Popen([RESONANCE, *arguments, "--http", "--port", str(port)], env=environment) as process:
        try:
            wait_until(lambda: process.poll() is not None or listens(port))
            assert httpx.post(url, json={}, trust_env=False, timeout=120).status_code == 401
            assert asyncio.run(share()) == ["My dog is called Waffle.", "My cat is called Biscuit."]
        finally:
            process.terminate()


def test_what_is_remembered_and_noted_can_be_forgotten_down_to_the_bytes(server, tmp_path):
    async def use():
        async with Client(server) as client:
            await call(client, "remember", user_input="Zorvane has asthma.")
            kept = await call(client, "remember", user_input='["The kettle is broken"]')
            note = await call(client, "add_note", content="Is allergic to nuts", tags=["health"])
            assert (await call(client, "search_notes", query="allergies"))["notes"] == [note]
            assert (await call(client, "forget", by="note_id", value=note["id"]))["notes"] == 1
            assert (await call(client, "forget", by="concept", value="Zorvane"))["messages"] == 1
            found = await call(client, "recall", query="Zorvane")
            assert [message["event_id"] for message in found["messages"]] == [kept["event_id"]]

    asyncio.run(use())
    assert not any(b"zorvane" in path.read_bytes().lower() for path in tmp_path.rglob("*") if path.is_file())


def test_notes_are_filtered_by_tag_corrected_and_pinned(server):
    async def use():
        async with Client(server) as client:
            note = await call(client, "add_note", content="Deploys on Friday", tags=["release"])
            await call(client, "add_note", content="Indents with tabs", tags=["style"])
            assert (await call(client, "search_notes", tags=["release"]))["notes"] == [note]
            assert (await call(client, "context", query="thanks")) == {"context": ""}
            note = await call(client, "update_note", id=note["id"], content="Never deploys", pinned=True)
            assert (await call(client, "search_notes", tags=["release"], pinned=True))["notes"] == [note]
            assert "Never deploys" in (await call(client, "context", query="thanks"))["context"]
            return await client.call_tool("search_notes", {"tag": "release"})

    misspelt = asyncio.run(use())
    assert misspelt.is_error and "no argument 'tag'" in misspelt.content[0].text


def test_projects_stay_apart_and_share_the_persons_memory(tmp_path):
    async def use(shop, blog):
        async with Client(shop) as one, Client(blog) as other:
            await call(one, "remember", user_input="The database is Postgres.")
            await call(one, "remember", user_input="My editor is Helix.", shared=["ana"])
            note = await call(one, "add_note", content="Indents with tabs", memory="ana", pinned=True)
            found = (await call(other, "recall", query="database and editor"))["messages"]
            assert [(each["text"], each["memory"]) for each in found] == [("My editor is Helix.", "ana")]
            assert (await call(other, "search_notes", pinned=True))["notes"] == [note]
            assert "Indents with tabs" in (await call(other, "context", query="Write a parser"))["context"]
            assert (await call(other, "forget", by="note_id", value=note["id"], memory="ana"))["notes"] == 1
            strays = {
                "remember": {"user_input": "Hi", "shared": ["shop"]},
                "add_note": {"content": "Hi", "memory": "shop"},
                "update_note": {"id": "n", "memory": "shop"},
                "forget": {"by": "concept", "value": "Postgres", "memory": "shop"},
            }
            return [await other.call_tool(*stray) for stray in strays.items()]

    with open_memory(path=tmp_path / "memory") as memory:
        refusals = asyncio.run(
            use(*(build_server(memory, user=one, shared=["ana"]) for one in ("shop", "blog")))
        )
    assert all(one.is_error and "memories are blog, ana" in one.content[0].text for one in refusals)


@pytest.mark.parametrize(
    ("listed", "allowed"),
    [
        ({}, None),
        ({"shared_read_only": ["ana"]}, [True, False, False]),
        ({"shared": ["ana"]}, [True, True, False]),
        ({"users": ["shop", "ana"]}, [True, True, True]),
    ],
)
def test_over_http_the_callers_key_decides_what_a_shared_memory_takes(tmp_path, listed, allowed):
    calls = {
        "search_notes": {},
        "remember": {"user_input": "Hi", "shared": ["ana"]},
        "add_note": {"content": "Hi", "memory": "ana"},
    }
    keyring = Keyring(load_settings(api_keys=[{"key": KEY, "users": ["shop"], **listed}]))
    headers = {"Authorization": f"Bearer {KEY}", "Accept": "application/json, text/event-stream"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    with open_memory(path=tmp_path / "memory") as memory:
        scope = {"user": "shop", "shared": ["ana"]}
        app = http_app(build_server(memory, **scope), keyring, "default", **scope)
        with TestClient(app, "http://127.0.0.1", headers=headers) as client:
            answers = [
                client.post("/mcp", json=request | {"params": {"name": name, "arguments": arguments}})
                for name, arguments in calls.items()
            ]
    if allowed is None:
        assert {answer.status_code for answer in answers} == {403}
    else:
        assert [not answer.json()["result"]["isError"] for answer in answers] == allowed


def test_model_that_repeats_what_it_recalled_does_not_strengthen_it(server):
    async def echo():
        async with Client(server) as client:
            for _ in range(3):
                await call(
                    client,
                    "remember",
                    user_input="Tell me about Shollublip",
                    agent_response="Shollublip is an elephant",
                )
                found = await call(client, "recall", query="elephant")
            return found["associations"]

    assert asyncio.run(echo()) == {"elephant": {"shollublip": 0.1}}


def test_tools_are_described_and_none_reaches_another_user_or_a_whole_memory(server):
    async def inspect():
        async with Client(server) as client:
            mistakes = [{}, {"by": "user", "value": "ben"}, {"by": "concept", "value": ""}]
            return (await client.list_tools()).tools, [
                await client.call_tool("forget", one) for one in mistakes
            ]

    tools, refusals = asyncio.run(inspect())
    assert [tool.name for tool in tools if tool.description] == [
        "context",
        "recall",
        "remember",
        "add_note",
        "update_note",
        "search_notes",
        "forget",
    ]
    assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["update_note", "forget"]
    assert not any(
        {"user", "agent", "memory", "shared"} & tool.input_schema["properties"].keys() for tool in tools
    )
    assert all(refusal.is_error for refusal in refusals)
    assert "concept must not be empty" in refusals[-1].content[0].text


@pytest.mark.parametrize(
    ("keys", "headers", "status"),
    [
        ([], {}, 200),
        ([], {"Host": "rebound.example"}, 403),
        ([], {"Origin": "http://page.example"}, 403),
        ([], {"Content-Type": "text/plain"}, 400),
        ([{"key": KEY, "agents": ["support"]}], {"Host": "memory.example"}, 200),
        ([{"key": KEY, "agents": ["billing"]}], {}, 403),
        ([{"key": KEY, "access": ["read"]}], {}, 403),
        ([{"key": KEY, "users": ["ana"]}], {}, 200),
        ([{"key": KEY, "users": ["ben"]}], {}, 403),
        ([{"key": KEY, "users": ["ben"], "shared": ["ana"]}], {}, 403),
        ([{"key": KEY + "-other"}], {}, 401),
        ([{"key": KEY}], {"Origin": "http://page.example"}, 403),
        ([{"key": KEY}], {"Origin": "http://rebound.example", "Host": "rebound.example"}, 403),
        ([{"key": KEY}], {"Origin": "null"}, 403),
        ([{"key": KEY}], {"Origin": "http://127.0.0.1"}, 200),
        ([{"key": KEY}], {"Origin": "https://app.example"}, 200),
    ],
)
def test_http_keeps_the_stores_rules_of_access(server, keys, headers, status):
    app = http_app(
        server, Keyring(load_settings(api_keys=keys)), "support", ["https://App.example/"], user="ana"
    )
    usual = {"Authorization": f"Bearer {KEY}", "Accept": "application/json, text/event-stream"}
    with TestClient(app, base_url="http://127.0.0.1") as client:
        answer = client.post(
            "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers=usual | headers
        )
    assert answer.status_code == status
    assert answer.headers.get("WWW-Authenticate") == ("Bearer" if status == 401 else None)


@pytest.mark.parametrize(
    ("origin", "allowed"), [("https://app.example", True), ("https://page.example", False)]
)
def test_a_browser_gets_leave_only_for_a_named_origin(server, origin, allowed):
    app = http_app(
        server, Keyring(load_settings(api_keys=[{"key": KEY}])), "support", ["https://app.example"]
    )
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    with TestClient(app, "http://127.0.0.1") as client:
        answer = client.options("/mcp", headers={"Origin": origin, **asking})
    granted = answer.headers.get("Access-Control-Allow-Origin")
    assert (answer.is_success, granted) == (allowed, origin if allowed else None)


def test_a_body_of_too_many_values_is_refused_by_its_limit(server):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"padding": [0] * 100_000}}
    with TestClient(http_app(server, Keyring(load_settings()), "support"), "http://127.0.0.1") as client:
        answer = client.post("/mcp", json=ping)
    assert answer.status_code == 413 and "100000 JSON values" in answer.json()["detail"]


@pytest.mark.parametrize("opening", [{"host": "0.0.0.0"}, {"allow_origin": ["https://app.example"]}])
def test_listening_beyond_loopback_needs_a_key(tmp_path, monkeypatch, opening):
    monkeypatch.setattr("resonance_worker.service.ports.listen", lambda *_, **__: pytest.fail("It listened."))
    with pytest.raises(InvalidInputError, match="RESONANCE_API_KEY"):
        mcp(path=tmp_path, http=True, **opening)
