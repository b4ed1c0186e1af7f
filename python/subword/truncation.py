"""The smaller tokenizers that a run of merges passed through."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING

from subword import _core
from subword.errors import OptionError
from subword.explanation import History
from subword.folder import Json

if TYPE_CHECKING:
    from subword.tokenizer import Engine


def own_core(engine: Engine, verb: str) -> _core.Tokenizer:
    if not isinstance(engine, _core.Tokenizer):
        raise OptionError(
            f"a SentencePiece .model file is run by that library, so subword cannot {verb} it."
            " Give the model's tokenizer.json, or its folder"
        )
    return engine


class Ladder:
    """A tokenizer's merges in order, and its size after each."""

    def __init__(self, engine: Engine, notes: Json, verb: str) -> None:
        self.core, self._notes = own_core(engine, verb), notes
        size, model = self.core.vocab_size, self.core.model_name
        self._left, self._right, self._made = self.core.merge_ids()
        self._gaps, added = self.core.gaps_and_added()
        self._added = set(added)
        self._counts: list[int] = notes.get("merge_counts", [])
        self._first: int = notes.get("first_merge", 0)
        if model == "WordPiece" and History.of(engine, notes):
            self._made = list(range(size - len(self._counts), size))
        elif model == "Unigram" or (model == "WordPiece" and notes.get("merge_counts") != []):
            kind = model if model == "Unigram" else "WordPiece without its history"
            raise OptionError(
                f"{kind} has no order of merges, so subword cannot {verb} it."
                " To make it smaller, use prune"
            )
        if self._first + len(self._counts) != len(self._made):
            self._counts = []
        if (chars := notes.get("characters")) and chars["kept"] < chars["seen"]:
            raise OptionError(
                "this run had no room for all characters, so a shorter one would keep others."
                " Train again with the size that you want"
            )

        seen, sizes = set(self._added), [0]
        for made in self._made:
            sizes.append(sizes[-1] + (made not in seen))
            seen.add(made)
        self.sizes = [size - len(self._gaps) - sizes[-1] + more for more in sizes]
        """The number of ids with each number of merges."""

    @property
    def top(self) -> int:
        return len(self._made)

    @property
    def ran_out(self) -> bool:
        """Whether the run that made it would have learned no more if it had been asked to."""
        asked = self._notes.get("settings", {})
        merges, size = asked.get("merges") or 0, asked.get("vocab_size") or 0
        return merges > self.top - self._first or size > self.core.vocab_size

    def rung(self, merges: int | None, vocab_size: int | None) -> int:
        """How many merges a run that was asked for one of these would have."""
        wanted, most = (vocab_size, self.core.vocab_size) if merges is None else (merges, self.top)
        assert wanted is not None
        if wanted > most and not self.ran_out:
            unit = "ids" if merges is None else "merges"
            raise OptionError(
                f"this tokenizer has {most:,} {unit}, which is less than {wanted:,}."
                " Train a larger one, or use extend"
            )
        if merges is not None:
            return min(merges, self.top)
        if wanted < self.sizes[0]:
            raise OptionError(
                f"with no merges this tokenizer has {self.sizes[0]:,} ids, so a size must be at"
                f" least that, not {wanted:,}"
            )
        return bisect_right(self.sizes, wanted) - 1

    def kept(self, merges: int) -> list[int]:
        """The ids that are left with so many merges."""
        dropped = set(self._made[merges:]).difference(self._made[:merges], self._added)
        dropped.update(self._gaps)
        return [id_ for id_ in range(self.core.vocab_size) if id_ not in dropped]

    def count_at(self, merges: int) -> int | None:
        """How often the last of so many merges occurred in training."""
        return (
            self._counts[merges - self._first - 1]
            if self._counts and merges > self._first
            else None
        )

    def notes_at(self, merges: int, kept: Sequence[int], asked: Json) -> Json:
        """What a run that was `asked` for that size would have recorded."""
        own = merges - self._first
        if own < 0:
            return {}
        notes = dict(self._notes)
        if "settings" in notes:
            notes["settings"] = notes["settings"] | asked
            if asked["merges"] is not None:
                notes["settings"]["merges"] -= self._first
        notes |= {key: notes[key][:own] for key in ("merge_counts", "merge_pairs") if key in notes}
        if not notes.get("merge_pairs"):
            notes.pop("merge_pairs", None)
        if sources := notes.get("sources"):
            pairs = ((str(new), str(old)) for new, old in enumerate(kept))
            notes["sources"] = {new: sources[old] for new, old in pairs if old in sources}
        return notes

    def can_undo(self) -> bool:
        """Whether `undo` gives what encoding with fewer merges would."""
        if self.core.ignores_merges or len(self._left) != self.top:
            return False
        later = set(self._made)
        if len(later) != self.top or not later.isdisjoint(self._added):
            return False
        for left, right, made in zip(self._left, self._right, self._made, strict=True):
            if left in later or right in later:
                return False
            later.remove(made)
        return True

    def undo(self, uses: list[int], start: int, end: int) -> None:
        """Turns each id's `uses` under `end` merges into those under only `start`."""
        left, right, made = self._left, self._right, self._made
        for rank in reversed(range(start, end)):
            if count := uses[made[rank]]:
                uses[left[rank]] += count
                uses[right[rank]] += count
                uses[made[rank]] = 0
