"""The command that scores a user's own questions against their own memory."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from resonance_worker.cli.options import DEFAULT, AgentOption, JsonOption, PathOption, open_memory
from resonance_worker.cli.output import (
    FAILED,
    complain,
    console,
    count,
    print_json,
    remark,
    say,
    say_indented,
    show,
    table,
)
from resonance_worker.evaluation import Question, evidence_recall, missing_needs, needs_carried

if TYPE_CHECKING:
    from resonance_worker.importers.reading import ReadOptions

Call = Callable[..., dict[str, Any]]
Record = dict[str, Any]

_BUDGET = 1000


def evaluate(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="Questions as JSON Lines, JSON, CSV or TSV. - is standard input."
        ),
    ],
    agent: AgentOption = DEFAULT,
    user: Annotated[
        str | None, typer.Option("--user", "-u", help="The user of questions that name none.")
    ] = None,
    path: PathOption = None,
    k: Annotated[
        int,
        typer.Option("--episodes", "-k", min=1, max=1000, help="How many messages may hold the evidence."),
    ] = 10,
    max_tokens: Annotated[
        list[int] | None,
        typer.Option(
            min=0, max=10**9, help=f"The block's budget, {_BUDGET} if not given. Repeat to compare."
        ),
    ] = None,
    failures: Annotated[
        bool, typer.Option("--failures", help="List the questions that miss something, and what they miss.")
    ] = False,
    dates: Annotated[
        Literal["day-first", "month-first", "year-first"] | None,
        typer.Option(help="How to read 01/02/2024 or 24-03-14."),
    ] = None,
    timezone: Annotated[
        str, typer.Option(help="The zone of times that name none, such as Europe/Oslo.")
    ] = "UTC",
    encoding: Annotated[str | None, typer.Option(help="The file's encoding, if it is not detected.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Score your own questions against a memory, without changing it.

    A question has `query`, and `evidence` (ids of messages or events that `recall` should find) or `needs`
    (words that the `context` block should hold), or both. `kind`, `user` and `at` are optional. In a table,
    put ; between several ids or needs. A question that cannot be scored, or whose recall was degraded, is
    reported with its place, and the exit status is 1.
    """
    from resonance_worker.cli.memory import refuse_both, require_memory_at
    from resonance_worker.cli.transfer import checked_options

    refuse_both(agent, path)
    require_memory_at(path)
    evaluation = _Evaluation(k, sorted(set(max_tokens or [_BUDGET])))
    questions = evaluation.read(file, checked_options(None, user, False, encoding, dates, timezone, {}))
    with open_memory(agent, path=path) as memory:
        evaluation.run(memory.call, questions)
    report = evaluation.report()
    if as_json:
        print_json(report)
    else:
        _show(report, failures=failures)
    raise typer.Exit(FAILED if report["left_out"] or report["degraded"] else 0)


class _Block(NamedTuple):
    carried: float | None
    missing: list[str]
    characters: int


class _Score(NamedTuple):
    """A measure is None if the question gives nothing to look for. `blocks` is by budget."""

    question: Question
    recall: float | None
    missing_evidence: list[str]
    blocks: dict[int, _Block]


class _Ids(NamedTuple):
    """Those of a user's ids that the questions give as evidence. A message's need not be unique."""

    messages: Counter[str]
    events: set[str]


class _Evaluation:
    def __init__(self, k: int, budgets: Sequence[int]) -> None:
        self._k = k
        self._budgets = budgets
        self._scores: list[_Score] = []
        self._left_out: list[Record] = []
        self._degraded: list[Record] = []

    def read(self, file: Path, options: "ReadOptions") -> list[Question]:
        from producer.contract.errors import InvalidInputError
        from resonance_worker.cli.questions import read_questions
        from resonance_worker.importers.reading import Notice, Problem

        items = list(read_questions(file, options))
        for notice in dict.fromkeys(item for item in items if isinstance(item, Notice)):
            remark(f"{file}: {notice.text}")
        self._left_out += [item._asdict() for item in items if isinstance(item, Problem)]
        questions = [item for item in items if isinstance(item, Question)]
        if not questions and not self._left_out:
            raise InvalidInputError(f"{file} holds no questions.")
        return questions

    def run(self, call: Call, questions: Sequence[Question]) -> None:
        from rich.progress import track

        from producer.contract.errors import InvalidInputError

        ids = _ids_by_user(call, questions)
        terminal = console(stderr=True)
        for question in track(
            questions, "Asking", console=terminal, transient=True, disable=not terminal.is_terminal
        ):
            try:
                if fault := _fault(question, ids.get(question.user)):
                    raise InvalidInputError(fault)
                self._scores.append(self._score(call, question, ids[question.user]))
            except InvalidInputError as error:
                self._left_out.append({"place": question.place, "reason": str(error)})

    def report(self) -> Record:
        kinds = defaultdict(list)
        for score in self._scores:
            kinds[score.question.kind].append(score)
        return {
            "k": self._k,
            "overall": self._summary(self._scores),
            "kinds": [
                {"kind": kind, **self._summary(kinds[kind])}
                for kind in sorted(kinds, key=lambda kind: (kind is None, kind))
                if any(kinds)
            ],
            "failures": list(filter(None, map(_failure, self._scores))),
            "left_out": self._left_out,
            "degraded": self._degraded,
        }

    def _score(self, call: Call, question: Question, ids: _Ids) -> _Score:
        reasons = []

        def ask(operation: str, **arguments: Any) -> Record:
            # Without `explain`, what is recalled would earn points against retention.
            asked = {"user": question.user, "query": question.query, "at": question.at, "explain": True}
            result = call(operation, **asked, **arguments)
            reasons.append(result["degraded"])
            return result

        recall, found = None, []
        if question.evidence:
            found = _found(ask("recall", semantic_results=self._k)["episodes"], ids)
            recall = evidence_recall(question.evidence, found, len(found))
        blocks = {budget: _block(question, ask("context", max_tokens=budget)) for budget in self._budgets}
        self._degraded += [{"place": question.place, "reason": why} for why in dict.fromkeys(reasons) if why]
        return _Score(question, recall, [one for one in question.evidence if one not in found], blocks)

    def _summary(self, scores: Sequence[_Score]) -> Record:
        return {
            "questions": len(scores),
            "with_evidence": sum(bool(score.question.evidence) for score in scores),
            "with_needs": sum(bool(score.question.needs) for score in scores),
            "evidence_recall": _mean(score.recall for score in scores),
            "budgets": [
                {
                    "max_tokens": budget,
                    "needs_carried": _mean(score.blocks[budget].carried for score in scores),
                    "empty_blocks": _mean(not score.blocks[budget].characters for score in scores),
                    "characters": _mean(score.blocks[budget].characters for score in scores),
                }
                for budget in self._budgets
            ],
        }


def _ids_by_user(call: Call, questions: Iterable[Question]) -> dict[str, _Ids]:
    """A user who has no memory is left out."""
    wanted: defaultdict[str, set[str]] = defaultdict(set)
    for question in questions:
        wanted[question.user].update(question.evidence)
    known = (user for user in wanted if any(call("stats", user=user).values()))
    return {user: _ids(call, user, wanted[user]) for user in known}


def _ids(call: Call, user: str, wanted: set[str]) -> _Ids:
    from resonance_worker.importers.export import events_of

    ids = _Ids(Counter(), set())
    for event in events_of(call, user) if wanted else ():
        ids.messages.update(wanted.intersection(message["id"] for message in event["messages"]))
        ids.events.update(wanted & {event["id"]})
    return ids


def _fault(question: Question, ids: _Ids | None) -> str | None:
    """Why a score would say more about the question than about recall."""
    if ids is None:
        return f'The user "{question.user}" has no memory. `resonance memories` lists those who have one.'
    if lacking := [one for one in question.evidence if one not in ids.messages and one not in ids.events]:
        return f"The memory has no message or event {_listed(lacking)}. `resonance recall --json` shows ids."
    if shared := [one for one in question.evidence if ids.messages[one] > 1]:
        return f"Several events have a message {_listed(shared)}. Give the event's id instead."
    return None


def _found(episodes: Sequence[Mapping[str, Any]], ids: _Ids) -> list[str]:
    """An event is found by any of its messages, unless its id is also a message's."""
    events = (episode["event_id"] for episode in episodes)
    return [episode["id"] for episode in episodes] + [one for one in events if one not in ids.messages]


def _block(question: Question, result: Record) -> _Block:
    text = result["context"]
    carried = needs_carried(question.needs, text) if question.needs else None
    return _Block(carried, missing_needs(question.needs, text), len(text))


def _failure(score: _Score) -> Record | None:
    question = score.question
    needs = [
        {"max_tokens": budget, "needs": one.missing} for budget, one in score.blocks.items() if one.missing
    ]
    if not needs and not score.missing_evidence:
        return None
    named = {"place": question.place, "query": question.query, "user": question.user, "kind": question.kind}
    return named | {"missing_evidence": score.missing_evidence, "missing_needs": needs}


def _mean(values: Iterable[float | None]) -> float | None:
    given = [value for value in values if value is not None]
    return round(fmean(given), 4) if given else None


def _listed(texts: Iterable[str]) -> str:
    return ", ".join(f'"{text}"' for text in texts)


def _show(report: Record, *, failures: bool) -> None:
    for failure in report["failures"] if failures else ():
        _show_failure(failure)
    if scored := report["overall"]["questions"]:
        headers = ["Kind", "Questions", f"Evidence recall@{report['k']}", "Budget", "Needs carried"]
        show(table([*headers, "Empty blocks", "Mean characters"], _rows(report)))
    if report["failures"] and not failures:
        say(f"\nSomething is missing for {len(report['failures']):,} of {scored:,}. --failures lists them.")
    _complain(report["left_out"], "Left out of the scores")
    _complain(report["degraded"], "Recall was degraded, so the scores may be too low")


def _show_failure(failure: Record) -> None:
    say(f"{failure['place']}: {failure['query']}")
    if failure["missing_evidence"]:
        say_indented(f"evidence not found: {_listed(failure['missing_evidence'])}")
    for block in failure["missing_needs"]:
        say_indented(f"not carried in {block['max_tokens']:,} tokens: {_listed(block['needs'])}")
    say()


def _rows(report: Record) -> Iterator[list[str]]:
    for summary in [*report["kinds"], {"kind": "(all)", **report["overall"]}]:
        lead = [summary["kind"] or "(none)", f"{summary['questions']:,}", _share(summary["evidence_recall"])]
        for block in summary["budgets"]:
            scores = [_share(block["needs_carried"]), f"{block['empty_blocks']:.0%}"]
            yield [*lead, f"{block['max_tokens']:,}", *scores, f"{block['characters']:,.0f}"]
            lead = [""] * len(lead)


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _complain(problems: Sequence[Record], heading: str) -> None:
    """A reason is given once, however many questions share it."""
    places = defaultdict(list)
    for problem in problems:
        places[problem["reason"]].append(problem["place"])
    if problems:
        complain(f"{heading}:")
    for reason, (first, *others) in places.items():
        complain(f"  {first}{' and ' + count(len(others), 'other') if others else ''}: {reason}")
