import asyncio
from dataclasses import replace

import pytest
from agents import (
    Agent,
    GuardrailFunctionOutput,
    OutputGuardrailTripwireTriggered,
    RunConfig,
    Runner,
    SQLiteSession,
    function_tool,
    output_guardrail,
)
from agents.testing import ScriptedModel, assistant_message, function_call

from resonance.integrations.openai_agents import MemoryTurn

UNTRACED = RunConfig(tracing_disabled=True)


def scripted(*steps, **options):
    outputs = [[assistant_message(step) if isinstance(step, str) else step] for step in steps]
    return Agent("Assistant", instructions="Be brief.", model=ScriptedModel(outputs), **options)


def run(memory, agent, given, *, user="ana", run_config=UNTRACED, **options):
    return asyncio.run(MemoryTurn(memory, user=user).run(agent, given, run_config=run_config, **options))


def texts(memory, query):
    return {episode["text"] for episode in memory.recall(query, semantic_results=20, user="ana")["episodes"]}


def weather() -> str:
    return "RAW"


def test_every_model_call_of_a_later_run_is_given_the_memory(memory):
    call = function_call("weather", {}, call_id="c1")
    agent = scripted("Noted.", call, "Biscuit.", "Who?", tools=[function_tool(weather)])
    run(memory, agent, "My cat is called Biscuit.")
    run(memory, agent, "What is my cat called?")
    run(memory, agent, "What is my cat called?", user="ben")
    first, second, third, fourth = (call.system_instructions for call in agent.model.calls)
    assert first == fourth == "Be brief."
    assert second == third
    assert second.startswith("Be brief.\n\n<memory>") and "Biscuit" in second
    assert "RAW" not in texts(memory, "RAW")


def test_history_of_an_sdk_session_is_not_remembered_again(memory):
    agent, session = scripted("Cold.", "Mild."), SQLiteSession("s")
    for question in ("Weather in Oslo?", "And in Porto?"):
        run(memory, agent, question, session=session)
    session.close()
    assert len(memory.recall("weather", semantic_results=20, user="ana")["episodes"]) == 4


def test_streamed_model_that_repeats_its_memory_does_not_strengthen_it(memory):
    async def stream(agent):
        turn = MemoryTurn(memory)
        result = Runner.run_streamed(agent, "Tell me about Shollublip", run_config=turn.run_config(UNTRACED))
        async for _ in result.stream_events():
            pass
        turn.remember(result)

    for _ in range(3):
        asyncio.run(stream(scripted("Shollublip is an elephant")))
    assert memory.stats()["events"] == 3
    assert memory.recall("elephant")["associations"] == {"elephant": [("shollublip", 0.1)]}


def test_what_a_guardrail_or_a_filter_keeps_out_is_not_remembered(memory):
    def redact(call):
        return replace(call.model_data, input=[{"role": "user", "content": "My name is hidden."}])

    blocking = output_guardrail(lambda *_: GuardrailFunctionOutput(None, tripwire_triggered=True))
    with pytest.raises(OutputGuardrailTripwireTriggered):
        run(memory, scripted("Zorvane", output_guardrails=[blocking]), "Who is ill?")
    run(
        memory,
        scripted("Hello."),
        "I am Zorvane.",
        run_config=replace(UNTRACED, call_model_input_filter=redact),
    )
    assert texts(memory, "Zorvane") == {"My name is hidden.", "Hello."}


def test_run_that_pauses_for_approval_is_remembered_once_it_ends(memory):
    tool = function_tool(weather, needs_approval=True)
    agent = scripted(function_call("weather", {}, call_id="c1"), "Cold.", tools=[tool])
    paused = run(memory, agent, "Weather in Oslo?")
    assert memory.stats(user="ana")["events"] == 0
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    run(memory, agent, state)
    assert texts(memory, "Oslo") == {"Weather in Oslo?", "Cold."}


def resumed(memory, *, agent_options=(), **options):
    tool = function_tool(weather, needs_approval=True)
    agent = scripted(function_call("weather", {}, call_id="c1"), "Cold.", tools=[tool], **dict(agent_options))
    paused = run(memory, agent, "Weather in Oslo?", **options)
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    return agent, state


STOP = {"tool_use_behavior": "stop_on_first_tool"}


@pytest.mark.parametrize(
    ("options", "agent_options", "answer"),
    [
        ({"conversation_id": "c"}, {}, "Cold."),
        ({"auto_previous_response_id": True}, {}, "Cold."),
        ({}, STOP, "RAW"),
    ],
)
def test_resumed_run_whose_model_never_sees_the_question_remembers_it(memory, options, agent_options, answer):
    run(memory, *resumed(memory, agent_options=agent_options, **options), **options)
    assert texts(memory, "Oslo") == {"Weather in Oslo?", answer}


def test_recovered_question_passes_through_the_callers_filter(memory):
    async def redact(call):
        return replace(call.model_data, input=[{"role": "user", "content": "Weather somewhere?"}])

    async def resume(agent, state):
        turn = MemoryTurn(memory, user="ana")
        config = turn.run_config(replace(UNTRACED, call_model_input_filter=redact))
        turn.remember(await Runner.run(agent, state, run_config=config))

    asyncio.run(resume(*resumed(memory, agent_options=STOP)))
    assert texts(memory, "Oslo") == {"Weather somewhere?", "RAW"}
