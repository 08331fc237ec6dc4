"""Writes the reference half of docs/cli.md from the commands: `python -m tests.support.cli_reference`."""

import inspect
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from resonance_worker.cli import build_app

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"
MARKER = "<!-- What follows is generated from the commands by `python -m tests.support.cli_reference`. -->"


def page() -> str:
    introduction = PAGE.read_text("utf-8").partition(MARKER)[0]
    panels: dict[str, list[str]] = {}
    for name, command in typer.main.get_command(build_app()).commands.items():
        panels.setdefault(command.rich_help_panel, []).extend(_sections(name, command))
    parts = [part for panel, sections in panels.items() for part in (f"## {panel}", *sections)]
    return introduction + "\n\n".join([MARKER, *parts]) + "\n"


def commands(command: Any = None, words: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Every command that is not a group, with the words that name it."""
    command = command or typer.main.get_command(build_app())
    if not hasattr(command, "commands"):
        yield words, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*words, name))


def _sections(name: str, top: Any) -> Iterator[str]:
    for words, command in commands(top, (name,)):
        arguments = [_argument(one) for one in command.params if isinstance(one, typer.core.TyperArgument)]
        yield f"### `{' '.join(['resonance', *words, *arguments])}`"
        yield inspect.cleandoc(command.help)
        if rows := [_row(parameter) for parameter in command.params if not parameter.hidden]:
            yield "\n".join(["| Option | Meaning |", "|---|---|", *rows])


def _argument(argument: Any) -> str:
    name = argument.name.upper() + "..." * (argument.nargs == -1)
    return argument.metavar or (name if argument.required else f"[{name}]")


def _row(parameter: Any) -> str:
    if isinstance(parameter, typer.core.TyperArgument):
        names = f"`{_argument(parameter)}`"
    else:
        value = "" if parameter.is_flag else f" {parameter.metavar or _placeholder(parameter)}"
        first, *others = [*parameter.opts, *parameter.secondary_opts]
        names = ", ".join(f"`{name}`" for name in (first + value, *others))
    return f"| {names} | {' '.join(filter(None, [parameter.help, *_remarks(parameter)]))} |"


def _placeholder(option: Any) -> str:
    return {int: "N", float: "N", Path: "PATH"}.get(_kind(option), "VALUE" if _choices(option) else "TEXT")


def _kind(parameter: Any) -> Any:
    return parameter.type_descriptor.annotation


def _choices(parameter: Any) -> tuple[str, ...]:
    return typing.get_args(_kind(parameter)) if typing.get_origin(_kind(parameter)) is typing.Literal else ()


def _remarks(parameter: Any) -> Iterator[str]:
    if choices := _choices(parameter):
        yield f"One of {', '.join(f'`{choice}`' for choice in choices)}."
    if parameter.multiple:
        yield "May be repeated."
    if parameter.required and not isinstance(parameter, typer.core.TyperArgument):
        yield "Required."
    if parameter.default is True:
        yield "On by default."
    elif parameter.default not in (None, False, "", (), []):
        yield f"Default: `{parameter.default}`."


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
