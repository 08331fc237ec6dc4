"""Memory around the OpenAI client. Needs `pip install openai` and OPENAI_API_KEY.

For the service, use `Producer(agent="assistant")` in place of `ResonanceMemory`.
"""

import os

from openai import OpenAI

from resonance import ResonanceMemory, with_memory

MODEL = os.environ.get("MODEL", "gpt-4.1-mini")

with ResonanceMemory("./assistant_memory") as memory, with_memory(OpenAI(), memory) as client:
    # Each question is sent alone, so only memory can answer the second.
    for question in ("My cat is called Biscuit.", "What is my cat called?"):
        messages = [{"role": "user", "content": question}]
        completion = client.chat.completions.create(model=MODEL, messages=messages, user="ana")
        print(completion.choices[0].message.content)
