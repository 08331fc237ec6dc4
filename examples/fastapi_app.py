"""A chat API on `AsyncProducer`. Needs `pip install fastapi uvicorn openai` and OPENAI_API_KEY.

Run `resonance up`, then `uvicorn fastapi_app:app`. A real one takes the user from its login, not the path.
"""

import os
from contextlib import asynccontextmanager

from fastapi import FastAPI, HTTPException
from openai import AsyncOpenAI
from pydantic import BaseModel

from producer import AsyncProducer, UnavailableError

MODEL = os.environ.get("MODEL", "gpt-4.1-mini")

memory = AsyncProducer(agent="web-chat", require_user=True)
client = AsyncOpenAI()


class Question(BaseModel):
    text: str
    after: str | None = None
    """The last answer's receipt, to be sure that this one knows of it."""


@asynccontextmanager
async def lifespan(app):
    async with memory, client:
        yield


app = FastAPI(lifespan=lifespan)


@app.post("/users/{user}/chat")
async def chat(user: str, question: Question):
    block = await memory.context_block(question.text, user=user, after=question.after)
    prompt = [{"role": "user", "content": f"{question.text}\n\n{block['context']}"}]
    completion = await client.chat.completions.create(model=MODEL, messages=prompt)
    answer = completion.choices[0].message.content
    receipt = await memory.remember_interaction(question.text, answer, user=user, context=block["context"])
    # An empty block means that nothing is relevant, unless `degraded` gives another reason.
    return {"answer": answer, "receipt": receipt, "memory_is_down": block["degraded"] is not None}


@app.delete("/users/{user}")
async def erase(user: str):
    try:
        return await memory.forget(user, purge=True)
    except UnavailableError as error:
        raise HTTPException(503, "Nothing is sure to be erased yet. Try again.") from error
