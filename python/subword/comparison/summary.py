"""A comparison in words and table cells, and those as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from subword.comparison.metrics import MAX_LOSS, METRICS, Metric, Row, is_flagged
from subword.display import (
    isolated,
    many,
    one_line,
    percent,
    standalone,
    text_table,
    width,
    wrapped,
)

if TYPE_CHECKING:
    from subword.comparison.result import Comparison


class Standing(NamedTuple):
    rank: int | None
    name: str
    tokens: str
    remark: str


class Cell(NamedTuple):
    text: str
    is_best: bool


class Line(NamedTuple):
    row: Row
    is_flagged: bool
    cells: list[Cell]


def standings(result: Comparison) -> list[Standing]:
    totals, found = result._totals, []
    for name in result.ranking:
        fewest = totals[result.ranking[0]]
        rank = 1 + sum(totals[other] < totals[name] for other in result.ranking)
        more = f"{percent(totals[name] / fewest - 1, 0)} more" if 0 < fewest < totals[name] else ""
        found.append(Standing(rank, name, many(totals[name], "token"), more))
    for name in result.flagged:
        rows = [row for row in result.rows if row["tokenizer"] == name and is_flagged(row)]
        worst = max(rows, key=lambda row: row["lost_chars"])
        remark = f"loses {percent(worst['lost_chars'])} of {worst['source']}"
        if others := len(rows) - 1:
            remark += f", and over {MAX_LOSS:.0%} of {many(others, 'other source')}"
        found.append(Standing(None, name, many(totals[name], "token"), remark))
    return found


def shown_metrics(result: Comparison) -> list[Metric]:
    return [metric for metric in METRICS if metric.key != "parity" or result._parallel]


def lines_by_source(result: Comparison) -> dict[str, list[Line]]:
    """In the order of the ranking. A flagged row is never the best at anything."""
    places = {name: at for at, name in enumerate([*result.ranking, *result.flagged])}
    groups: dict[str, list[Row]] = {}
    for row in sorted(result.rows, key=lambda row: places[row["tokenizer"]]):
        groups.setdefault(row["source"], []).append(row)

    lost_first = {row["tokenizer"] for row in next(iter(groups.values())) if is_flagged(row)}

    def cell(metric: Metric, row: Row, rivals: list[Row]) -> Cell:
        value = row[metric.key]
        # Parity against a source that was lost means nothing.
        if value is None or (metric.key == "parity" and row["tokenizer"] in lost_first):
            return Cell("-", False)
        fair = [one[metric.key] for one in rivals if not is_flagged(one)]
        fair = [one for one in fair if one is not None]
        is_best = metric.best and len(set(fair)) > 1 and value == metric.best(fair)
        return Cell(metric.format(value), bool(is_best) and not is_flagged(row))

    metrics = shown_metrics(result)
    return {
        source: [
            Line(row, is_flagged(row), [cell(metric, row, rows) for metric in metrics])
            for row in rows
        ]
        for source, rows in groups.items()
    }


def notes(result: Comparison) -> list[str]:
    found = []
    if result._is_sample:
        found.append(
            "No corpus was given, so this is the built-in sample: a few model-written sentences"
            " in each language. Compare on your own text before you choose."
        )
    if result.flagged:
        found.append(
            f"! marks a loss of over {MAX_LOSS:.0%} of the characters. That flatters the other"
            " figures, so such a tokenizer is not ranked."
        )
    finders: dict[str | None, list[str]] = {}
    for source in result.sources:
        finders.setdefault(source["words"], []).append(source["source"])
    ways = {
        "MeCab": "Words in {} are MeCab's.",
        "Unicode": "Words in {} follow Unicode's word boundaries.",
        None: "No words can be found in {}, so the figures on words are left out.",
    }
    found.append(
        " ".join(way.format(", ".join(finders[by])) for by, way in ways.items() if by in finders)
    )
    if result._parallel:
        found.append(f"Parity is against {result.sources[0]['source']}.")
    return found


def as_text(result: Comparison, screen_width: int) -> str:
    ranks = [
        (str(one.rank or "!"), _plain(one.name), one.tokens, _plain(one.remark))
        for one in standings(result)
    ]
    losses = [
        f"{_plain(name)} most often loses {' '.join(isolated(standalone(char)) for char in lost)}"
        for name, lost in result.lost_characters.items()
        if lost
    ]
    words = "\n".join(wrapped(one_line(line), screen_width) for line in [*losses, *notes(result)])
    return "\n\n".join([text_table(ranks, "><><"), *_tables(result, screen_width), words])


def _plain(name: str) -> str:
    return isolated(one_line(name))


def _tables(result: Comparison, screen_width: int) -> Iterator[str]:
    """As many as it takes for each to fit the screen."""
    rows: list[Sequence[str]] = [
        ["source", "tokenizer", *(metric.label for metric in shown_metrics(result))]
    ]
    for source, lines in lines_by_source(result).items():
        for at, line in enumerate(lines):
            name = _plain(line.row["tokenizer"]) + " !" * line.is_flagged
            rows.append(["" if at else _plain(source), name, *(c.text for c in line.cells)])
    widths = [max(map(width, column)) + 2 for column in zip(*rows, strict=True)]
    room, parts = screen_width + 2 - sum(widths[:2]), list[list[int]]()
    for column in range(2, len(widths)):
        if not parts or sum(widths[at] for at in [*parts[-1], column]) > room:
            parts.append([])
        parts[-1].append(column)
    for part in parts:
        yield text_table(
            [[row[at] for at in (0, 1, *part)] for row in rows], "<<" + ">" * len(part)
        )
