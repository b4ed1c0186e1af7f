"""Showing pieces and tables in a terminal or a notebook, so that users' text stays text."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import cycle, repeat

from subword import _core

_WHITESPACE = str.maketrans({" ": "␣", "\n": "↵", "\t": "⇥"})

# Tints and borders are translucent, so they suit light and dark themes alike.
_BOX = "display:inline-block;border:1px solid #8886;border-radius:3px;margin:1px;padding:0 2px"
_TINTS = ("#4a90d933", "#e8a33d33")


def visible(text: str) -> str:
    """`text` with its whitespace and control characters spelled out."""
    return _core.printable(text).translate(_WHITESPACE)


def width(text: str) -> int:
    """How many columns of a terminal `text` takes."""
    seen = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in seen)


def text_table(rows: Sequence[Sequence[str]], sides: str) -> str:
    """`sides` has `<` or `>` for each column."""
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]

    def pad(cell: str, room: int, side: str) -> str:
        gap = " " * (room - width(cell))
        return cell + gap if side == "<" else gap + cell

    return "\n".join("  ".join(map(pad, row, widths, sides)).rstrip() for row in rows)


def html_pieces(pieces: Iterable[str], titles: Iterable[str] = repeat("")) -> str:
    from html import escape

    boxes = "".join(
        f'<bdi title="{escape(title)}" style="{_BOX};background:{tint}">'
        f"{escape(visible(piece))}</bdi>"
        for piece, title, tint in zip(pieces, titles, cycle(_TINTS), strict=False)
    )
    return f'<span dir="ltr" style="font-family:monospace">{boxes}</span>'


def html_table(head: Sequence[str], rows: Iterable[Sequence[str]], sides: str) -> str:
    """The cells are HTML already."""

    def line(tag: str, cells: Sequence[str]) -> str:
        aligned = zip(cells, ("left" if side == "<" else "right" for side in sides), strict=True)
        return "".join(f'<{tag} style="text-align:{to}">{cell}</{tag}>' for cell, to in aligned)

    body = "".join(f"<tr>{line('td', row)}</tr>" for row in rows)
    return f"<table><thead><tr>{line('th', head)}</tr></thead><tbody>{body}</tbody></table>"
