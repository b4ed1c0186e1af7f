"""Printing, so that users' text stays text."""

import json
from collections.abc import Sequence

import click

from subword import _core
from subword.display import text_table


def say(text: str, *, err: bool = False) -> None:
    # File names can hold bytes that are not UTF-8, as well as control characters.
    click.echo(_core.printable(text.encode(errors="replace").decode()), err=err)


def print_json(value: object) -> None:
    say(json.dumps(value, ensure_ascii=False, indent=2))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Prints the first column to the left and the others to the right."""
    say(text_table(rows, "<".ljust(len(rows[0]), ">")))
