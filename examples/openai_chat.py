"""Memory around the plain OpenAI client. Needs `pip install openai` and OPENAI_API_KEY.

For the service, use `Producer(agent="assistant")` in place of `ResonanceMemory`.
"""

import os

from openai import OpenAI

from resonance import ResonanceMemory

MODEL = os.environ.get("MODEL", "gpt-4.1-mini")


def answer(client, memory, history, question, *, user):
    context = memory.context(question, user=user)
    history.append({"role": "user", "content": question})
    system = {"role": "system", "content": f"You are a helpful assistant.\n\n{context}"}
    reply = client.chat.completions.create(model=MODEL, messages=[system, *history]).choices[0].message
    history.append(reply)
    # The whole history can be passed each time: earlier exchanges are recognised, and not counted again.
    memory.remember(history, user=user, context=context)
    return reply.content


with OpenAI() as client, ResonanceMemory("./assistant_memory") as memory:
    # Each question starts with an empty history, so only memory can answer the second.
    for question in ("My cat is called Biscuit.", "What is my cat called?"):
        print(answer(client, memory, [], question, user="ana"))
