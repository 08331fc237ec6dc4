"""Runs the Python blocks of the README and the docs: each page in order, in one process and an empty folder.

A block that cannot run here has `<!-- not run -->` on the line before it, and only has to compile. The
tutorial has a test of its own.
"""

import ast
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"(?P<skip><!-- not run -->\s*\n)?^(?P<indent> *)```(?:python|py)\b.*\n(?P<code>(?s:.*?))^(?P=indent)```",
    re.MULTILINE,
)
RUNNER = "import sys; exec(compile(sys.stdin.read(), sys.argv[1], 'exec'), {'__name__': '__main__'})"


def program(text):
    """A page's blocks at their own line numbers, so that a traceback points into the page."""
    source = ""
    for block in BLOCK.finditer(text):
        if not block["skip"]:
            line = text.count("\n", 0, block.start("code"))
            source += "\n" * (line - source.count("\n")) + textwrap.dedent(block["code"])
    return source


def read(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if program(read(page)) and page.stem != "tutorial"], ids=lambda p: p.name
)
def test_examples_of_the_page_run(page, service, tmp_path):
    environment = service.env | {"OPENAI_AGENTS_DISABLE_TRACING": "1"}
    command = [sys.executable, "-c", RUNNER, str(page)]
    run = subprocess.run(
        command, input=program(read(page)), cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    # A producer does not raise: a mistake in an example would show only in its warnings.
    assert not re.search("not remembered|Recall is degraded|kept for a retry", run.stderr), run.stderr


def test_every_block_compiles():
    blocks = [(page, block["code"]) for page in PAGES for block in BLOCK.finditer(read(page))]
    assert blocks
    for page, code in blocks:
        compile(textwrap.dedent(code), str(page), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "benchmarks/README.md"], ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / (path or page.name)
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)
    paths = re.findall(r"`((?:producer|resonance_worker|tests|benchmarks)/[\w/.-]*)`", read(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_blocks_keep_their_lines_and_marked_ones_are_left_out():
    marked = "<!-- not run -->\n```python\nb = 2\n```\n"
    page = f"Text\n```python\na = 1\n```\n{marked}- Item\n  ```python\n  c = 3\n  ```\n"
    assert {number: line for number, line in enumerate(program(page).split("\n"), 1) if line} == {
        3: "a = 1",
        11: "c = 3",
    }
