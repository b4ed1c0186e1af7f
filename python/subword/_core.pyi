"""The Rust core. It is private: the rest of the package checks arguments for it."""

from collections.abc import Callable, Iterable
from typing import Final, Self, SupportsIndex, final

import numpy as np
from numpy.typing import NDArray

from subword.corpus import Input
from subword.settings import Settings

__all__ = ["CHUNK_BYTES", "VERSION", "IdReader", "Spans", "Tokenizer", "Trainer", "printable"]

VERSION: Final[str]
CHUNK_BYTES: Final[int]

def printable(text: str) -> str:
    """Spells out whatever could act on a terminal, apart from newlines and tabs."""

@final
class Trainer:
    def __new__(cls, settings: Settings, threads: int | None, shard_bytes: int) -> Self: ...
    def count(self, input: Input, progress: Callable[[int], object]) -> int:
        """Counts the words of `input`, and returns its size in bytes."""

    def add_words(self, words: Iterable[tuple[str, int]]) -> int:
        """Takes ready counts, and returns how many bytes of text they stand for."""

    @property
    def has_words(self) -> bool: ...
    def train(self, progress: Callable[[int], object]) -> tuple[Tokenizer, list[int], int]:
        """Returns the tokenizer, each merge's count, and the number of distinct words."""

@final
class Tokenizer:
    def __new__(cls, json: bytes) -> Self: ...
    def to_json(self) -> bytes: ...
    @property
    def vocab_size(self) -> int: ...
    @property
    def merge_total(self) -> int: ...
    def vocab(self) -> dict[str, int]: ...
    def merges(self) -> list[tuple[bytes, bytes]]: ...
    def special_tokens(self) -> list[tuple[str, int]]: ...
    def encode(self, text: str, add_special_tokens: bool, parse_special: bool) -> list[int]: ...
    def count(self, text: str, add_special_tokens: bool, parse_special: bool) -> int: ...
    def tokenize(self, text: str, add_special_tokens: bool, parse_special: bool) -> Spans: ...
    def encode_all(
        self, input: Input, add_special_tokens: bool, parse_special: bool, threads: int | None
    ) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """Returns all ids, and the bounds of the documents among them."""

    def count_all(
        self,
        input: Input,
        add_special_tokens: bool,
        parse_special: bool,
        threads: int | None,
        progress: Callable[[int], object],
    ) -> tuple[int, int, int]:
        """Returns the numbers of tokens, bytes and documents."""

    def write_all(
        self,
        write: Callable[[bytes], object],
        input: Input,
        add_special_tokens: bool,
        parse_special: bool,
        threads: int | None,
        pieces: bool,
    ) -> None:
        """Writes one line for each document."""

    def decode(self, ids: Iterable[SupportsIndex], skip_special: bool) -> bytes: ...

@final
class Spans:
    def ids(self) -> list[int]: ...
    def pieces(self) -> list[str]: ...
    def offsets(self) -> list[tuple[int, int]]: ...
    def word_ids(self) -> list[int | None]: ...

@final
class IdReader:
    """Decodes lines of ids, which arrive in blocks that may end anywhere."""

    def __new__(cls, tokenizer: Tokenizer, name: str, skip_special: bool) -> Self: ...
    def push(self, block: bytes) -> bytes: ...
    def finish(self) -> bytes: ...
