"""From the corpus arguments to named sources, each of which is measured apart."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from subword.corpus import Corpus, Files, Input
from subword.corpus.paths import STDIN, Source, find_files, name_of
from subword.errors import OptionError
from subword.lineup import distinct_names

MAX_SOURCES = 1000

_SAMPLE = Path(__file__).with_name("sample.json")


def find(
    corpus: Corpus | None,
    texts: Iterable[str] | Mapping[str, Iterable[str]] | None,
    parallel: bool,
    field: str | None,
    encoding: str,
    documents: str | None,
) -> dict[str, Input]:
    inputs: list[tuple[str, Input]]
    if corpus is None:
        texts = json.loads(_SAMPLE.read_bytes()) if texts is None else texts
        named = texts.items() if isinstance(texts, Mapping) else [("texts", texts)]
        inputs = [(name, Input(own, documents)) for name, own in named]
    elif texts is not None:
        raise OptionError("give corpus or texts, not both")
    else:
        inputs = [
            (
                name,
                Files(
                    own, field=field, encoding=encoding, documents=documents, text_documents="lines"
                ),
            )
            for name, own in _named_files(corpus, parallel)
        ]
    if not 0 < len(inputs) <= MAX_SOURCES:
        raise OptionError(f"give 1 to {MAX_SOURCES:,} sources, not {len(inputs):,}")
    names = distinct_names(name for name, _ in inputs)
    return {name: source for name, (_, source) in zip(names, inputs, strict=True)}


def _named_files(corpus: Corpus, parallel: bool) -> list[tuple[str, Source]]:
    if isinstance(corpus, Mapping):
        named = [(name, _listed(source)) for name, source in corpus.items()]
    else:
        paths = _listed(corpus)
        named = [(str(paths[0]) if len(paths) == 1 else "corpus", paths)]
    if not (parallel and len(named) == 1 and len(files := find_files(named[0][1])) > 1):
        return list(named)
    if len(named[0][1]) == 1:
        # A folder has no order of its own, and parity is usually stated against English.
        files.sort(key=lambda file: _stem(file).lower() not in ("en", "eng"))
    stems_differ = len(set(map(_stem, files))) == len(files)
    return [
        (_stem(file) if stems_differ else name_of(file), "-" if file is STDIN else file)
        for file in files
    ]


def _listed(source: Source) -> list[str | os.PathLike[str]]:
    return [source] if isinstance(source, str | bytes | os.PathLike) else list(source)


def _stem(file: Path) -> str:
    return file.name.partition(".")[0]
