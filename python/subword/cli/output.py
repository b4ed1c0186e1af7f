"""Printing, so that users' text stays text."""

import json
import unicodedata
from collections.abc import Sequence

import click

from subword import _core


def say(text: str, *, err: bool = False) -> None:
    # File names can hold bytes that are not UTF-8, as well as control characters.
    click.echo(_core.printable(text.encode(errors="replace").decode()), err=err)


def print_json(value: object) -> None:
    say(json.dumps(value, ensure_ascii=False, indent=2))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Prints the first column to the left and the others to the right."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        figures = (gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))
        say("  ".join([row[0] + gaps[0], *figures]))


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)
