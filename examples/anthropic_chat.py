"""Memory around the plain Anthropic client. Needs `pip install anthropic` and ANTHROPIC_API_KEY.

For the service, use `Producer(agent="assistant")` in place of `ResonanceMemory`.
"""

import os

from anthropic import Anthropic

from resonance import ResonanceMemory

MODEL = os.environ.get("MODEL", "claude-haiku-4-5")


def answer(client, memory, history, question, *, user):
    context = memory.context(question, user=user)
    history.append({"role": "user", "content": question})
    system = f"You are a helpful assistant.\n\n{context}"
    reply = client.messages.create(model=MODEL, max_tokens=1000, system=system, messages=history)
    history.append({"role": "assistant", "content": reply.content})
    # The whole history can be passed each time: earlier exchanges are recognised, and not counted again.
    memory.remember(history, user=user, context=context)
    return "".join(block.text for block in reply.content if block.type == "text")


with Anthropic() as client, ResonanceMemory("./assistant_memory") as memory:
    # Each question starts with an empty history, so only memory can answer the second.
    for question in ("My cat is called Biscuit.", "What is my cat called?"):
        print(answer(client, memory, [], question, user="ana"))
