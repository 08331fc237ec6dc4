"""Memory around the Anthropic client. Needs `pip install anthropic` and ANTHROPIC_API_KEY.

For the service, use `Producer(agent="assistant")` in place of `ResonanceMemory`.
"""

import os

from anthropic import Anthropic

from resonance import ResonanceMemory, with_memory

MODEL = os.environ.get("MODEL", "claude-haiku-4-5")

with ResonanceMemory("./assistant_memory") as memory, with_memory(Anthropic(), memory) as client:
    # Each question is sent alone, so only memory can answer the second.
    for question in ("My cat is called Biscuit.", "What is my cat called?"):
        messages = [{"role": "user", "content": question}]
        reply = client.messages.create(
            model=MODEL, max_tokens=1000, messages=messages, metadata={"user_id": "ana"}
        )
        print(reply.content[0].text)
