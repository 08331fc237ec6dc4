"""How results look in a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.padding import Padding
from rich.text import Text

from resonance_worker.cli.output import complain, count, counted, remark, say, say_indented, show, table, text

BAR_CELLS = 12
SHOWN_FEATURES = 6
SHOWN_DOCUMENTS = 20
_EIGHTHS = " ▏▎▍▌▋▊▉"


def strength_bar(strength: float, cells: int = BAR_CELLS, *, full: float = 1.0) -> Text:
    whole, part = divmod(max(1, round(min(1.0, strength / full) * cells * 8)), 8)
    bar = ("█" * whole + _EIGHTHS[part].strip()).ljust(cells)
    return Text.assemble((bar, "cyan"), f" {strength:.3f}")


def show_recall(result: Mapping[str, Any], *, with_memories: bool = False) -> None:
    if result["associations"]:
        say("Associations", "bold")
        _show_associations(result["associations"], result.get("explanation", {}).get("associations", {}))
    if result["episodes"]:
        say("Episodes", "bold")
    for episode in result["episodes"]:
        _show_episode(episode, _whose(episode) if with_memories else "")
    if result["notes"]:
        say("Notes", "bold")
    for note in result["notes"]:
        label = f"{kind_of(note)}{_whose(note) if with_memories else ''}  "
        say_indented(Text.assemble(text(label, "dim"), text(note["content"])))
    if not (result["associations"] or result["episodes"] or result["notes"]):
        say("Nothing comes to mind.")
    show_degraded(result["degraded"])


def show_degraded(reason: str | None) -> None:
    if reason:
        remark(f"The answer may be incomplete: {reason}")


def _show_associations(associations: Mapping[str, Any], explained: Mapping[str, Any]) -> None:
    for concept, pairs in associations.items():
        say_indented(concept)
        reasons = {link["concept"]: _reason(link) for link in explained.get(concept, ())}
        for neighbour, strength in pairs:
            reason = text(f"  {reasons[neighbour]}" if reasons else "", "dim")
            say_indented(Text.assemble(strength_bar(strength), "  ", text(neighbour), reason), 4)


def _reason(link: Mapping[str, Any]) -> str:
    via = f"via {link['via']}, " if link["via"] else ""
    heard = f"base {link['base_strength']:.3f}, {count(link['activations'], 'activation')}"
    return f"{via}{heard}, events {' '.join(link['events'])}"


def kind_of(note: Mapping[str, Any]) -> str:
    marks = {" (pinned)": note.get("pinned"), " (superseded)": note.get("current") is False}
    return str(note["kind"]) + "".join(mark for mark, applies in marks.items() if applies)


def _whose(found: Mapping[str, Any]) -> str:
    return f"  in {found['memory']}" + (f", from {found['author']}" if found.get("author") else "")


def _show_episode(episode: Mapping[str, Any], whose: str) -> None:
    from producer.contract.documents import citation

    when, who = episode["at"][:16].replace("T", " "), episode["name"] or episode["role"]
    if place := citation(episode.get("title") or "", episode.get("heading")):
        who = f"{who} {place}"
    say_indented(
        text(f"{when}  {who}{whose}  score {episode['score']:.2f}  event {episode['event_id']}", "dim")
    )
    say_indented(episode["text"].strip(), 4)
    if explanation := episode.get("explanation"):
        weightiest = sorted(explanation["features"].items(), key=lambda item: -abs(item[1]))[:SHOWN_FEATURES]
        say_indented(text("  ".join(f"{name} {value:+.2f}" for name, value in weightiest), "cyan"), 4)


def show_erasable(preview: Mapping[str, Any]) -> None:
    say(f"Would erase {counted(preview)}.")
    if preview["sample"]:
        say("Among the messages", "bold")
    for message in preview["sample"]:
        say_indented(text(f"{message['at'][:10]}  {message['role']}  message {message['id']}", "dim"))
        say_indented(message["text"].strip(), 4)
    if preview["restored"]:
        say("Notes that would be current again", "bold")
    for note in preview["restored"]:
        say_indented(note["content"])


def show_status(report: Mapping[str, Any]) -> None:
    where = f" at {report['address']}" if report["address"] else ""
    say(
        f"Ready{where}" if report["ready"] else f"Not ready{where}",
        "bold green" if report["ready"] else "bold red",
    )
    oldest = (
        f", the oldest for {report['oldest_age']:.0f} s" if report["backlog"] and report["oldest_age"] else ""
    )
    rows = [
        ["backlog", f"{count(report['backlog'], 'event')} waiting{oldest}"],
        ["stored", count(report["counters"].get("stored", 0), "event")],
        ["dead letters", report["dead_letters"]],
        ["workers", report["workers"]],
        ["stores", f"{report['stores']} of {report['shards']}"],
        ["schedulers", report["schedulers"]],
        ["Redis persists", {True: "yes", False: "no", None: "unknown"}[report["persistent"]]],
    ]
    if report.get("live_wait"):
        rows.insert(1, ["live events", f"the oldest has waited {report['live_wait']:.1f} s"])
    if report.get("unfinished"):
        rows.append(["long events", f"{count(report['unfinished'], 'message')} still being read"])
    if "copy_lag" in report:
        rows.append(["copy", f"{report['copy_lag']:.1f} s behind" if report["copy_lag"] else "up to date"])
    if report["address"] or report["counters"]:
        show(Padding.indent(table(["", ""], rows), 2))
    for problem in report["problems"]:
        say(problem, "yellow")


def show_import(report: Mapping[str, Any], verb: str) -> None:
    events = f"{count(report['events'], 'event')} ({count(report['messages'], 'message')})"
    taken = [events] * bool(report["events"]) + [count(report["notes"], "note")] * bool(report["notes"])
    documents = report["documents"]
    taken += [count(len(documents), "document")] * bool(documents)
    formats = f", read as {', '.join(report['formats'])}" if report["formats"] else ""
    say(f"{verb} {' and '.join(taken) or '0 events'}{formats}.", "bold")
    for memory in report["memories"]:
        say(f"  {memory['records']:>7,}  for agent {memory['agent']}, user {memory['user']}")
    records = report["events"] + report["notes"] + len(documents)
    if elsewhere := records - sum(one["records"] for one in report["memories"]):
        say(f"  {elsewhere:>7,}  for other users")
    if documents:
        _show_documents(documents)
    if report["generations"]:
        say(f"Its dates span {count(report['generations'], 'generation')}, over which it ages as if lived.")
    if report["skipped"]:
        say("Skipped", "bold")
    for what, number in report["skipped"].items():
        say(f"  {number:>7,}  {what}")
    for notice in report["notices"]:
        remark(notice)
    _show_problems(report)


def _show_documents(documents: Sequence[Mapping[str, Any]]) -> None:
    shown = sorted(documents, key=lambda one: one["id"])[:SHOWN_DOCUMENTS]
    rows = ([one["id"], one["title"], "replaces the earlier" if one["replaced"] else "new"] for one in shown)
    show(Padding.indent(table(["id", "title", "version"], rows), 2))
    if more := len(documents) - len(shown):
        say(f"  and {more:,} more, which --json lists")


def _show_problems(report: Mapping[str, Any]) -> None:
    said: dict[str, int] = {}
    for problem in report["problems"]:
        said[problem["reason"]] = times = said.get(problem["reason"], 0) + 1
        if times <= 10:
            complain(f"{', '.join(filter(None, (problem['file'], problem['place'])))}: {problem['reason']}")
    if report["failures"]:
        unlisted = report["failures"] - sum(min(times, 10) for times in said.values())
        more = f", {unlisted:,} of them not listed" if unlisted else ""
        complain(
            f"{count(report['failures'], 'problem')}{more}. Mend and import again: nothing is added twice."
        )
