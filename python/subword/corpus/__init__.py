"""Text from files and strings, made ready for the core."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike

from subword import _core
from subword.checks import one_of
from subword.corpus.paths import Corpus, find_files, name_of, size_of
from subword.corpus.reading import FileBlocks, check_encoding, json_field
from subword.errors import InputError
from subword.progress import Callback

__all__ = ["DOCUMENTS", "Corpus", "Files", "Input"]

DOCUMENTS = ("whole", "lines", "paragraphs")

CHUNK_BYTES = _core.CHUNK_BYTES


def _is_iterable(value: object) -> bool:
    return hasattr(value, "__iter__") or hasattr(value, "__getitem__")


class Input:
    """Text that the core draws on once: `files`, then `texts`."""

    def __init__(
        self, texts: Iterable[str] = (), documents: str | None = None, name: str = "texts"
    ) -> None:
        if isinstance(texts, str | bytes | PathLike) or not _is_iterable(texts):
            raise TypeError("texts must be an iterable of str. Put a single text in a list")
        if documents is not None:
            one_of("documents", documents, DOCUMENTS)
        self.texts, self._name = texts, name
        self.documents = documents or "whole"
        self.chunk_bytes = CHUNK_BYTES
        self.files: Iterable[tuple[str, str | None, str, Iterator[bytes]]] = ()
        self.size: int | None = None
        """The total for progress, if it is known."""

    def report(self, progress: Callback, text_bytes: int) -> None:
        """Reports on the reading, given how much text the core has finished."""
        progress("reading", text_bytes, None)

    def empty_error(self) -> InputError:
        return InputError(
            f"there is no text in {self._name}. If it is a generator, was it used before?"
        )


class Files(Input):
    """A corpus. All its files are found at once, so that a mistyped name fails before the work.

    `documents` applies to every file. Without it, text files are cut as
    `text_documents` says, and each JSON line is one document.
    """

    def __init__(
        self,
        corpus: Corpus,
        *,
        field: str | None = None,
        encoding: str = "utf-8",
        documents: str | None = None,
        text_documents: str = "whole",
    ) -> None:
        super().__init__((), documents)
        check_encoding(encoding)
        sources = corpus.values() if isinstance(corpus, Mapping) else [corpus]
        self._paths = [path for source in sources for path in find_files(source)]
        sizes = [size_of(path) for path in self._paths]
        self.size = None if None in sizes else sum(filter(None, sizes))
        self._read = 0
        self.files = self._open(field, encoding, documents, text_documents)

    def _open(
        self, field: str | None, encoding: str, documents: str | None, text_documents: str
    ) -> Iterator[tuple[str, str | None, str, Iterator[bytes]]]:
        for path in self._paths:
            blocks = FileBlocks(path, encoding, self.chunk_bytes)
            own_field = json_field(path, field, blocks.head)
            cut = documents or (text_documents if own_field is None else "whole")
            yield name_of(path), own_field, cut, self._tally(blocks)

    def _tally(self, blocks: FileBlocks) -> Iterator[bytes]:
        before = self._read
        for block in blocks:
            self._read = before + blocks.position
            yield block

    def report(self, progress: Callback, text_bytes: int) -> None:
        # A compressed file's size is known only as it is on disk.
        progress("reading", text_bytes if self.size is None else self._read, self.size)

    def empty_error(self) -> InputError:
        if len(self._paths) == 1:
            return InputError(f"{name_of(self._paths[0])} is empty, or has only special tokens")
        return InputError(
            f"all {len(self._paths)} files from {name_of(self._paths[0])} on are empty,"
            " or have only special tokens"
        )
