import pytest

from resonance_worker.language.concepts.prose import MAX_LINE, prose_lines


def prose(text):
    return "\n".join(prose_lines(text, is_term="k8s".__eq__))


@pytest.mark.parametrize(
    "code",
    [
        "```python\nbanana split\n```",
        "~~~\nbanana split\n~~~",
        "````md\n```\nbanana\n```\n````",
        "1. ```sh\n   banana split\n   ```",
        "import banana\ndef split(fruit):\n    Peel the banana first\n\n    # and slice it\n    return fruit",
        "const banana = peel(fruit);\nif (ripe) {\n}",
        "SELECT banana\nFROM fruit\n  and more fruit",
        '{\n"banana": "ripe"\n}',
        "$ peel banana",
        "────────────",
        "|---|:--:|",
    ],
)
def test_code_is_left_out_with_or_without_a_fence(code):
    assert prose(f"Before\n{code}\nAfter").split() == ["Before", "After"]


def test_a_fence_may_open_after_text_and_never_close():
    assert prose("Fix this: ```js\nbanana split") == "Fix this:"


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("## 2. **Bold** and _slanted_ text", "Bold and slanted text"),
        ("> - [x] buy milk", "buy milk"),
        ("| tea | ginger |", "tea , ginger"),
        ("see [the guide](https://a.example/b) or www.a.example/c.", "see the guide or X ."),
        ("mail jo@a.example the key [masked]", "mail X the key X"),
        ("edit /etc/hosts and src/app/main.py with --force", "edit X and X with X"),
        ("call `peel(x)` from `pandas` on `k8s`", "call X from pandas on k8s"),
        ("the area $\\pi r^2$ costs $5 or $6", "the area X costs $5 or $6"),
        ("a <b>bold</b> move", "a X bold X move"),
    ],
)
def test_markup_goes_and_its_words_stay(written, plain):
    assert prose(written) == plain


@pytest.mark.parametrize(
    "line",
    [
        "use pandas",
        "let me know about the class trip",
        "import duties on cheese are high",
        "for dinner we had:",
        "I like tea; she likes coffee;",
        "my error_handling and data_science notes",
        "bring the ticket(s) and/or a passport",
    ],
)
def test_prose_that_resembles_code_stays(line):
    assert prose(line) == line


@pytest.mark.parametrize("unit", ["word ", "x", "a-", "a.", "[a", "`", "$a", "<a", "if a<", "a/", " "])
def test_an_endless_line_is_read_in_parts(unit):
    assert all(len(line) <= 2 * MAX_LINE for line in prose_lines(unit * 10_000, is_term="".__eq__))
