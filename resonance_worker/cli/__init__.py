"""The `resonance` command. Commands parse, call and format.

A module that defines commands imports only Typer, Rich and its like-minded neighbours at the top, and
everything else inside the command, so that `--help` answers at once.
"""

import sys


def main() -> None:
    from resonance_worker.cli.app import build_app
    from resonance_worker.cli.failures import reporting_failures

    with reporting_failures():
        build_app()(sys.argv[1:], prog_name="resonance")
