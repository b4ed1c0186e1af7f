"""The tokenizer that training and loading return."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import SupportsIndex

from subword import _core, folder
from subword.checks import thread_count
from subword.corpus import Input
from subword.errors import LoadError
from subword.results import Batch, DecodeStream, Tokens
from subword.settings import default_roles


class Tokenizer:
    """Turns text into ids and back. Get one from `subword.train` or `subword.load`.

    It is immutable, picklable, and safe to share between threads and across a fork.

    The encoding methods share two options. `add_special_tokens` puts the model's
    frame around each text, if it has one. `parse_special` turns text that spells
    a special token into that token; without it, text is only ever text.
    """

    __slots__ = ("_config", "_core", "_notes")

    def __init__(self, core: _core.Tokenizer, config: folder.Json, notes: folder.Json) -> None:
        self._core = core
        self._config = config
        self._notes = notes

    def encode(
        self, text: str, *, add_special_tokens: bool = False, parse_special: bool = False
    ) -> list[int]:
        """The ids of `text`.

        >>> tok.encode("low lows")
        [257, 258, 82]
        """
        return self._core.encode(text, add_special_tokens, parse_special)

    def encode_batch(
        self,
        texts: Iterable[str],
        *,
        add_special_tokens: bool = False,
        parse_special: bool = False,
        threads: int | None = None,
    ) -> Batch:
        """The ids of each text, encoded on all cores or on so many `threads`.

        >>> batch = tok.encode_batch(["low", "low lows"])
        >>> batch.tolist(), batch.lengths.tolist()
        ([[257], [257, 258, 82]], [1, 3])
        """
        ids, bounds = self._core.encode_all(
            Input(texts), add_special_tokens, parse_special, thread_count(threads)
        )
        return Batch(ids.view("int32"), bounds)

    def count(
        self, text: str, *, add_special_tokens: bool = False, parse_special: bool = False
    ) -> int:
        """How many tokens `text` has.

        >>> tok.count("low lows")
        3
        """
        return self._core.count(text, add_special_tokens, parse_special)

    def tokenize(
        self, text: str, *, add_special_tokens: bool = False, parse_special: bool = False
    ) -> Tokens:
        """The tokens of `text`, with their pieces, offsets and words.

        >>> tok.tokenize("low lows").offsets
        [(0, 3), (3, 7), (7, 8)]
        """
        return Tokens(self._core.tokenize(text, add_special_tokens, parse_special))

    def decode(self, ids: Iterable[SupportsIndex], *, skip_special_tokens: bool = False) -> str:
        """The text of `ids`. Bytes that make no whole character become U+FFFD.

        >>> tok.decode([257, 258, 82])
        'low lows'
        """
        return self._core.decode(ids, skip_special_tokens).decode("utf-8", "replace")

    def decode_bytes(
        self, ids: Iterable[SupportsIndex], *, skip_special_tokens: bool = False
    ) -> bytes:
        r"""The exact bytes of `ids`.

        >>> tok.decode_bytes(tok.encode("猫")[:2])
        b'\xe7\x8c'
        """
        return self._core.decode(ids, skip_special_tokens)

    def decode_batch(
        self, rows: Iterable[Iterable[SupportsIndex]], *, skip_special_tokens: bool = False
    ) -> list[str]:
        """The text of each row of ids.

        >>> tok.decode_batch([[257], [258, 82]])
        ['low', ' lows']
        """
        return [self.decode(row, skip_special_tokens=skip_special_tokens) for row in rows]

    def decode_stream(self, *, skip_special_tokens: bool = False) -> DecodeStream:
        """A decoder for ids that arrive one at a time.

        >>> stream = tok.decode_stream()
        >>> [stream.step(id) for id in tok.encode("猫")], stream.finish()
        (['', '', '猫'], '')
        """
        return DecodeStream(self._core, skip_special_tokens)

    @property
    def vocab_size(self) -> int:
        """The number of ids, special tokens included."""
        return self._core.vocab_size

    @property
    def vocab(self) -> dict[str, int]:
        """A new dict from each token, spelled as in tokenizer.json, to its id."""
        return self._core.vocab()

    @property
    def merges(self) -> list[tuple[bytes, bytes]]:
        """A new list of the merges, in order."""
        return self._core.merges()

    @property
    def special_tokens(self) -> dict[str, int]:
        """A new dict from each special token's text to its id."""
        return dict(self._core.special_tokens())

    @property
    def eos_id(self) -> int | None:
        """The id that ends a document, if there is one."""
        return self._id_of_role("eos")

    @property
    def bos_id(self) -> int | None:
        """The id that begins a document, if there is one."""
        return self._id_of_role("bos")

    @property
    def pad_id(self) -> int | None:
        """The id for padding, if there is one."""
        return self._id_of_role("pad")

    @property
    def unk_id(self) -> int | None:
        """The id of the unknown token, if there is one. Byte-level BPE never gives it."""
        return self._id_of_role("unk")

    def _id_of_role(self, role: str) -> int | None:
        return self.special_tokens.get(folder.roles_in(self._config).get(role, ""))

    def to_json(self) -> str:
        """The tokenizer.json, which `tokenizers.Tokenizer.from_str` reads."""
        return self._core.to_json().decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes tokenizer.json, tokenizer_config.json and subword.json into a folder.

        The folder is made if need be. Those three files are replaced, and others stay.
        """
        folder.write(Path(path).expanduser(), self._contents())

    def _contents(self) -> folder.Contents:
        return folder.Contents(self._core.to_json(), self._config, self._notes)

    def __reduce__(self) -> tuple[object, ...]:
        return _from_contents, tuple(self._contents())

    def __repr__(self) -> str:
        return (
            f"<subword.Tokenizer: byte-level BPE, {self.vocab_size:,} ids,"
            f" {self._core.merge_total:,} merges>"
        )


def _from_contents(tokenizer: bytes, config: folder.Json, notes: folder.Json) -> Tokenizer:
    return assemble(_core.Tokenizer(tokenizer), config=config, notes=notes)


def assemble(
    core: _core.Tokenizer,
    *,
    notes: folder.Json,
    config: folder.Json | None = None,
    roles: dict[str, str] | None = None,
) -> Tokenizer:
    """A tokenizer around `core`. Without a `config`, it gets one for its `roles`."""
    special = dict(core.special_tokens())
    roles = default_roles(special) | (roles or {})
    return Tokenizer(core, config or folder.new_config(special, roles), notes)


def load(source: str | os.PathLike[str] | Tokenizer) -> Tokenizer:
    """Loads a byte-level BPE tokenizer from a folder or a tokenizer.json.

    >>> tok.save("my-tokenizer")
    >>> subword.load("my-tokenizer").encode("low lows")
    [257, 258, 82]
    """
    if isinstance(source, Tokenizer):
        return source
    file = folder.find_tokenizer(Path(source).expanduser())
    contents = folder.read(file)
    try:
        return _from_contents(*contents)
    except LoadError as error:
        raise LoadError(f"{file}: {error}") from None
