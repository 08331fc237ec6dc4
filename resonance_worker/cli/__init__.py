"""The `resonance` command. Commands parse, call and format.

A module that defines commands imports only Typer, Rich and its like-minded neighbours at the top, and
everything else inside the command, so that `--help` answers at once.
"""

import io
import sys


def main() -> None:
    from resonance_worker.cli.app import build_app
    from resonance_worker.cli.failures import reporting_failures
    from resonance_worker.cli.output import remarking_logs

    # JSON is UTF-8 whatever the locale, and no remembered character may end a command.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    with reporting_failures(), remarking_logs():
        build_app()(sys.argv[1:], prog_name="resonance")
