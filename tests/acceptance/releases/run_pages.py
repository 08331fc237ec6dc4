"""Runs every Python example of the manual in the folder given, each page in its own namespace and folder.

They share one process, so that the models load once. OPENAI_BASE_URL names the stand-in for every LLM.
"""

import ast
import asyncio
import os
import runpy
import sys
import tempfile
import textwrap
from pathlib import Path

import httpx
from agents import Agent, Runner, set_default_openai_api

from tests.acceptance.test_docs import BLOCK

# The examples name the default addresses, where a developer's own store or Ollama may be listening.
MOVED = {7380: os.environ["RESONANCE_URL"], 11434: os.environ["OPENAI_BASE_URL"]}
send = httpx.HTTPTransport.handle_request


def send_to_the_tests_servers(transport, request):
    if request.url.port in MOVED:
        request.url = request.url.copy_with(port=httpx.URL(MOVED[request.url.port]).port)
    return send(transport, request)


async def run_page(page):
    """The blocks on the Agents SDK take `agent` and `Runner` from the reader's own program."""
    names = {"__name__": "__main__", "agent": Agent(name="Concierge", model="any"), "Runner": Runner}
    text = page.read_text("utf-8")
    for block in BLOCK.finditer(text):
        source = "\n" * text.count("\n", 0, block.start("code")) + textwrap.dedent(block["code"])
        if waiting := eval(compile(source, str(page), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
            await waiting
        print("ran a block of", page.name)


httpx.HTTPTransport.handle_request = send_to_the_tests_servers
set_default_openai_api("chat_completions")
manual, scratch = Path(sys.argv[1]), Path.cwd()
for page in sorted(manual.rglob("*.md")):
    os.chdir(tempfile.mkdtemp(dir=scratch))
    asyncio.run(run_page(page))
for example in sorted(manual.glob("examples/*.py")):
    os.chdir(tempfile.mkdtemp(dir=scratch))
    runpy.run_path(str(example), run_name="__main__")
