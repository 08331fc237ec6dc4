"""`resonance demo`: a short story told to the real service. Every claim that it makes is checked."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import pairwise
from pathlib import Path

from rich.text import Text

from producer import Producer
from producer.contract.errors import ResonanceError
from producer.store_client import StoreClient
from resonance_worker.cli.output import console, count, say, say_indented, text
from resonance_worker.cli.views import strength_bar
from resonance_worker.service.ports import free_ports
from resonance_worker.service.supervisor import running_service
from resonance_worker.settings import Settings, load_model_settings

TICK_SECONDS = 0.5
DECAY_RATE = 0.05
PATIENCE_SECONDS = 120

SUBJECT, HABIT, ONE_OFF = "bee", "lavender", "wasp"
SUMMER = (
    ("My bees spend all day on the lavender.", "It is one of their favourites."),
    ("I planted more lavender for the bees.", "They will be delighted."),
    ("A wasp chased my bees this morning.", "That sounds alarming."),
    ("The bees are back on the lavender.", "All is well, then."),
    ("The honey from my bees tastes of lavender.", "How lovely."),
    ("The spare key is under the watering can.", "I will remember."),
)
QUESTION, ANSWER = "How do I get in if I am locked out without my key?", "watering can"
AUTUMN = (
    "The apples are ripe.",
    "I raked the leaves.",
    "We had the first frost.",
    "I am baking bread.",
    "The geese flew south.",
    "It snowed in the night.",
)


class Demo:
    def __init__(self, memory: Producer, store: StoreClient) -> None:
        self._memory = memory
        self._store = store

    def learn(self) -> None:
        _heading("1. What is said together grows together")
        self._memory.configure(generations="manual")
        _columns()
        habits = []
        for said, answer in SUMMER:
            self._tell(said, answer)
            strengths = self._show_row(text(said))
            habits += [strengths.get(HABIT, 0)] if HABIT in said else []
        _expect(all(a < b for a, b in pairwise([0, *habits])), "each mention strengthens an association")
        _expect(ONE_OFF in strengths, "one mention makes an association")

    def answer(self) -> None:
        _heading("2. Recall answers at once, in time for the agent's reply")
        started = time.perf_counter()
        episodes = self._memory.recall(QUESTION, semantic_results=1)["episodes"]
        took = time.perf_counter() - started
        _expect(bool(episodes) and ANSWER in episodes[0]["text"], "recall finds the answer to a question")
        _line(Text.assemble(f'recall("{QUESTION}")', (f"  {took * 1000:.0f} ms", "dim")))
        _line(text(f"→ {episodes[0]['text']}", "green"))
        block = self._memory.context("What should I plant for my bees?", max_tokens=200)
        _expect(HABIT in block, "the context holds what the memory has learnt")
        say()
        _line('context("What should I plant for my bees?")')
        say_indented(text(block, "green"), 5)

    def fade(self) -> None:
        _heading("3. Time passes. The habit holds, and the one-off fades")
        _line(
            text(
                f"The scheduler ticks every {TICK_SECONDS} s here, not every hour, and decay is sped up.",
                "dim",
            )
        )
        self._memory.configure(generations="interval")
        _columns()
        for said in AUTUMN:
            self._pass_a_generation(said)
            strengths = self._show_row(
                Text.assemble(said, (f"  generation {self._memory.get_generation()}", "dim"))
            )
            if ONE_OFF not in strengths:
                break
        _expect(HABIT in strengths and ONE_OFF not in strengths, "only the one-off association fades away")
        self._show_pruning()

    def _show_pruning(self) -> None:
        _wait(lambda: self._pruned() > 0, "the scheduler prunes what has faded")
        episodes = self._memory.recall(ONE_OFF, semantic_results=1)["episodes"]
        _expect(bool(episodes) and ONE_OFF in episodes[0]["text"], "a message outlasts its associations")
        say()
        _line(f"The scheduler pruned {count(self._pruned(), 'faded association')}. The words remain:")
        _line(Text.assemble(f'recall("{ONE_OFF}") ', (f"→ {episodes[0]['text']}", "green")))

    def _pruned(self) -> int:
        return int(self._store.get("v1/status")["counters"].get("edges_pruned", 0))

    def _pass_a_generation(self, said: str) -> None:
        before = self._memory.get_generation()
        self._tell(said, "I see.")
        _wait(lambda: self._memory.get_generation() > before, "the scheduler advances a generation")

    def _tell(self, said: str, answer: str) -> None:
        receipt = self._memory.remember_interaction(said, answer)
        _expect(receipt is not None, "the producer accepts an exchange")
        self._memory.recall(SUBJECT, after=receipt, timeout=PATIENCE_SECONDS)

    def _show_row(self, label: Text) -> dict[str, float]:
        strengths = dict(self._memory.recall(SUBJECT)["associations"].get(SUBJECT, ()))
        _row(
            label,
            *(
                strength_bar(strengths[one], 10, full=0.5) if one in strengths else text("·", "dim")
                for one in (HABIT, ONE_OFF)
            ),
        )
        return strengths


def run_demo() -> None:
    with _temporary_service() as (memory, store):
        demo = Demo(memory, store)
        demo.learn()
        demo.answer()
        demo.fade()
    _heading("The demo's service is stopped and its folder is gone. Next:")
    _line("resonance up                  run the service")
    _line("resonance ingest export.zip   bring your ChatGPT or Claude history")
    _line('resonance recall "..."        ask it something')


@contextmanager
def _temporary_service() -> Iterator[tuple[Producer, StoreClient]]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="resonance-demo-")))
        settings = _settings(folder / "data")
        say("Starting Redis, a worker, a store and the scheduler in a temporary folder.", "bold")
        with console(stderr=True).status("The first run also downloads the models."):
            stack.enter_context(running_service(settings))
        url = settings.store_address
        # With a spool of its own, it cannot drain the user's into a service that is about to vanish.
        memory = Producer(
            url=url,
            redis_url=settings.redis_address,
            spool_dir=folder / "spool",
            require_user=False,
            strict=True,
            timeout=PATIENCE_SECONDS,
        )
        yield stack.enter_context(memory), stack.enter_context(closing(StoreClient(url)))


def _settings(folder: Path) -> Settings:
    """Of the user's settings it takes only the cache folder, so as never to touch their Redis or data."""
    port, redis_port = free_ports(2)
    return Settings.model_construct(
        cache_dir=load_model_settings().cache_dir,
        data_dir=folder,
        port=port,
        redis_port=redis_port,
        workers=1,
        generation_interval=TICK_SECONDS,
        decay_rate=DECAY_RATE,
    )


def _expect(holds: bool, claim: str) -> None:
    if not holds:
        raise ResonanceError(
            f"The demo expected that {claim}, and it did not happen. Run `resonance doctor`."
        )


def _wait(condition: Callable[[], bool], claim: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        _expect(time.monotonic() < deadline, claim)
        time.sleep(0.03)


def _heading(title: str) -> None:
    say(f"\n{title}", "bold")


def _line(line: Text | str) -> None:
    say_indented(line, 3)


def _columns() -> None:
    _row(
        *(
            text(title, "dim")
            for title in ("The gardener says", f"{SUBJECT} – {HABIT}", f"{SUBJECT} – {ONE_OFF}")
        )
    )


def _row(label: Text, habit: Text, one_off: Text) -> None:
    label.truncate(43, pad=True, overflow="ellipsis")
    habit.truncate(17, pad=True)
    say(Text.assemble("   ", label, habit, one_off))
