"""Commands for the first five minutes."""

import typer
from rich.text import Text

from resonance_worker.cli.options import JsonOption
from resonance_worker.cli.output import print_json, say, text

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red"}


def demo() -> None:
    """Watch a memory form, answer and fade, on a temporary service."""
    from resonance_worker.cli.demo import run_demo

    run_demo()


def setup() -> None:
    """Fetch the models and a Redis server now, for a machine that will be offline."""
    from resonance_worker.cli.provisions import provisions
    from resonance_worker.settings import load_settings

    settings = load_settings()
    for provision in provisions(settings):
        had = provision.at_hand()
        if not had:
            say(f"Fetching {provision.name}…", "dim")
        provision.fetch()
        say(f"{'Already here' if had else 'Fetched'}: {provision.name}")
    say(
        "Nothing more needs the network."
        if not settings.embedder_url
        else "Only the embedder needs the network."
    )


def doctor(as_json: JsonOption = False) -> None:
    """Check versions, settings, folders, models, Redis and the service, and name each fix.

    It changes and downloads nothing. The exit status is 1 if a check fails.
    """
    from resonance_worker.cli.checkup import check_everything

    checks = list(check_everything())
    healthy = all(check.state != "failed" for check in checks)
    if as_json:
        print_json({"ok": healthy, "checks": [check._asdict() for check in checks]})
    else:
        for state, subject, detail in ((one.state, one.subject, one.detail) for one in checks):
            say(Text.assemble((state.ljust(9), _STYLES[state]), subject.ljust(13), text(detail)))
    raise typer.Exit(0 if healthy else 1)
