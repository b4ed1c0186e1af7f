"""What the view says in words, the same in a terminal and on a page."""

from subword.display import percent, standalone
from subword.view.grid import Grid

_LISTED = 12


def lost_share(grid: Grid, row: int) -> str:
    """Empty for a row that lost nothing."""
    return percent(len(grid.lost[row]) / grid.solid_chars, 0) if grid.lost[row] else ""


def losses(grid: Grid) -> list[tuple[str, str, list[str]]]:
    """For each row that lost text: its name, how much, and the first characters."""
    found = []
    for row, lost in zip(grid.rows, grid.lost, strict=True):
        if distinct := list(dict.fromkeys(lost)):
            listed = [*map(standalone, distinct[:_LISTED]), *["…"] * (len(distinct) > _LISTED)]
            amount = f"lost {len(lost):,} of {grid.solid_chars:,} characters"
            found.append((row.name, amount, listed))
    return found
