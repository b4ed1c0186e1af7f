"""Printing, so that users' text stays text."""

import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from subword import _core
from subword.display import text_table
from subword.reports import Report


def say(text: str, *, err: bool = False) -> None:
    # File names can hold bytes that are not UTF-8, as well as control characters.
    click.echo(_core.printable(text.encode(errors="replace").decode()), err=err)


def print_json(value: object) -> None:
    say(json.dumps(value, ensure_ascii=False, indent=2))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Prints the first column to the left and the others to the right."""
    say(text_table(rows, "<".ljust(len(rows[0]), ">")))


@contextmanager
def told_warnings() -> Iterator[None]:
    """Prints any warnings afterwards, as plain lines."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    for warning in caught:
        say(f"Warning: {warning.message}", err=True)


def show_report(result: Report, output: Path | None, as_json: bool) -> None:
    if output:
        result.save(output)
    say(result._json().rstrip() if as_json else str(result))
    if output:
        say(f"Saved {output}", err=True)
