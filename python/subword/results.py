"""What encoding and decoding return."""

from __future__ import annotations

import codecs
import operator
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, SupportsIndex, overload

from subword import _core
from subword.display import html_pieces

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from subword.tokenizer import Engine

_SHOWN = 2000
"""The most tokens that are printed or drawn."""


class Spans(NamedTuple):
    """What `_core.Spans` gives, already built."""

    ids: list[int]
    pieces: list[str]
    offsets: list[tuple[int, int]]
    word_ids: list[int | None]


class Tokens:
    """The tokens of one text. Each list is built when it is first used."""

    __slots__ = ("_spans",)

    def __init__(self, spans: _core.Spans | Spans) -> None:
        self._spans = spans

    @property
    def ids(self) -> list[int]:
        return self._spans.ids

    @property
    def pieces(self) -> list[str]:
        """Each token's text, with `<0xE5>` for a byte that is only part of a character."""
        return self._spans.pieces

    @property
    def offsets(self) -> list[tuple[int, int]]:
        """Each token's `(start, end)` in the original string. The frame's are `(0, 0)`."""
        return self._spans.offsets

    @property
    def word_ids(self) -> list[int | None]:
        """The index of the word that each token is in. The frame's are `None`."""
        return self._spans.word_ids

    def __len__(self) -> int:
        return len(self.ids)

    def __reduce__(self) -> tuple[object, ...]:
        return Tokens, (Spans(self.ids, self.pieces, self.offsets, self.word_ids),)

    def __repr__(self) -> str:
        return f"Tokens({self.pieces[:_SHOWN]!r}{self._more()})"

    def _more(self) -> str:
        return f" and {len(self) - _SHOWN:,} more" if len(self) > _SHOWN else ""

    def _repr_html_(self) -> str:
        shown = zip(range(_SHOWN), self.ids, self.offsets, strict=False)
        titles = (f"id {id_}, characters {start} to {end}" for _, id_, (start, end) in shown)
        return f"<div>{html_pieces(self.pieces, titles)}{self._more()}</div>"


class Batch(Sequence["NDArray[np.int32]"]):
    """The ids of many texts: a sequence of NumPy rows, which are views of one flat array."""

    def __init__(self, ids: NDArray[np.int32], bounds: NDArray[np.int64]) -> None:
        self.ids = ids
        """All rows end to end."""
        self._bounds = bounds

    @property
    def lengths(self) -> NDArray[np.int64]:
        """The number of ids in each row."""
        return self._bounds[1:] - self._bounds[:-1]

    def tolist(self) -> list[list[int]]:
        """The rows as lists of `int`."""
        return _core.rows_as_lists(self.ids, self._bounds)

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __iter__(self) -> Iterator[NDArray[np.int32]]:
        return (self.ids[start:end] for start, end in pairwise(self._bounds.tolist()))

    @overload
    def __getitem__(self, index: SupportsIndex) -> NDArray[np.int32]: ...
    @overload
    def __getitem__(self, index: slice) -> list[NDArray[np.int32]]: ...
    def __getitem__(
        self, index: SupportsIndex | slice
    ) -> NDArray[np.int32] | list[NDArray[np.int32]]:
        rows = range(len(self))[index]
        if isinstance(rows, range):
            return [self[row] for row in rows]
        return self.ids[self._bounds[rows] : self._bounds[rows + 1]]

    def __repr__(self) -> str:
        return f"Batch({len(self):,} rows, {len(self.ids):,} ids)"


class DecodeStream:
    """Decodes one id at a time, and gives out only whole characters."""

    def __init__(self, core: Engine, skip_special_tokens: bool) -> None:
        self._core = core
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        # A token's text can depend on whether it is the first, so each is decoded after the last.
        self._last: list[SupportsIndex] = []
        self._last_length = 0
        self._skipped = {id_ for _, id_ in core.special_tokens() if skip_special_tokens}

    def step(self, id: SupportsIndex) -> str:
        """The text that `id` completes, which may be empty."""
        if operator.index(id) in self._skipped:
            return ""
        new = self._core.decode([*self._last, id], False, True)[self._last_length :]
        self._last, self._last_length = [id], len(self._core.decode([id], False, True))
        return self._decoder.decode(new)

    def finish(self) -> str:
        """The rest: U+FFFD if the ids ended inside a character. The stream can then be reused."""
        self._last, self._last_length = [], 0
        return self._decoder.decode(b"", final=True)
