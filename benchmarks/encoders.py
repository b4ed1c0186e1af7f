"""Times one cell of the encoding table in this process, and prints JSON. `encode.py` runs it."""

import hashlib
import json
import sys
import time
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

MEGABYTES = {"documents": 40, "lines": 40, "calls": 10, "offsets": 4}
"""How much of the start of the corpus each kind of cell uses."""

DOCUMENT_BYTES = 4096


class Calls(NamedTuple):
    """A tool's fastest calls, none of which adds a frame, and how to get plain ids from them."""

    batch: Callable[[list[str]], Any]
    flatten: Callable[[Any], Any]
    one: Callable[[str], Any]
    offsets: Callable[[str], Any] | None = None
    comparable: Callable[[list[str], Any], Any] = lambda texts, ids: ids
    """The ids to compare with the reference's, given the texts and the ids that were timed."""


def joined(rows: Iterable[Any]) -> Any:
    return np.concatenate([np.asarray(row, np.int64) for row in rows])


def subword(file: Path) -> Calls:
    tok = import_module("subword").load(file)

    def comparable(texts: list[str], ids: Any) -> Any:
        # The peers always parse special tokens. subword does so only when asked.
        is_spelled = any(token in text for token in tok.special_tokens for text in texts)
        return tok.encode_batch(texts, parse_special=True).ids if is_spelled else ids

    return Calls(
        tok.encode_batch,
        lambda batch: batch.ids,
        tok.encode,
        lambda text: tok.tokenize(text).offsets,
        comparable,
    )


def tokenizers(file: Path) -> Calls:
    editable = import_module("tokenizers").Tokenizer.from_file(str(file))
    editable.post_processor = None
    tok = editable.compile()
    return Calls(
        tok.encode_batch,
        lambda rows: joined(row.ids for row in rows),
        lambda text: tok.encode(text).ids,
    )


def nanotoken(file: Path) -> Calls:
    tok = import_module("nanotoken").Tokenizer.from_json(file.read_bytes())
    return Calls(
        lambda texts: tok.encode_batch(texts, add_special_tokens=False),
        joined,
        lambda text: tok.encode(text, add_special_tokens=False),
    )


def gigatoken(file: Path) -> Calls:
    tok = import_module("gigatoken").Tokenizer.from_json(file.read_bytes())
    return Calls(tok.encode_batch, lambda rows: import_module("awkward").flatten(rows), tok.encode)


def tokie(file: Path) -> Calls:
    tok = import_module("tokie").Tokenizer.from_json(str(file))
    return Calls(
        lambda texts: tok.encode_batch_flat(texts, False),
        lambda result: result[0],
        lambda text: tok.encode(text, False).ids,
        lambda text: tok.encode_with_offsets(text, False).offsets,
    )


def fastokens(file: Path) -> Calls:
    tok = import_module("fastokens").Tokenizer.from_file(str(file))
    return Calls(
        tok.encode_batch_flat,
        lambda result: np.frombuffer(result[0], np.uint32),
        lambda text: tok.encode(text).ids,
    )


def sentencepiece(file: Path) -> Calls:
    [model] = file.parent.glob("*.model")
    tok = import_module("sentencepiece").SentencePieceProcessor(model_file=str(model))
    return Calls(
        tok.encode_as_numpy,
        joined,
        tok.encode,
        lambda text: tok.encode(text, return_type="offset_mapping"),
    )


TOOLS = {
    tool.__name__: tool
    for tool in (subword, tokenizers, nanotoken, gigatoken, tokie, fastokens, sentencepiece)
}


def texts_for(cell: str, corpus: Path) -> list[str]:
    with corpus.open("rb") as file:
        data = file.read(MEGABYTES[cell] * 1_000_000)
    if cell != "documents":
        return [line for line in data.decode(errors="ignore").split("\n") if line]
    starts = range(0, len(data), DOCUMENT_BYTES)
    return [data[start : start + DOCUMENT_BYTES].decode(errors="ignore") for start in starts]


def main(tool: str, file: str, corpus: str, cell: str) -> None:
    import_module(tool)
    started = time.perf_counter()
    calls = TOOLS[tool](Path(file))
    calls.one("a few words")
    load_seconds = time.perf_counter() - started
    calls.batch(["a few words", "to warm up"])

    texts = texts_for(cell, Path(corpus))
    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    call = calls.offsets if cell == "offsets" else calls.one
    if call is None:
        sys.exit(f"{tool} has no offsets")
    started = time.perf_counter()
    if cell in ("documents", "lines"):
        result = calls.batch(texts)
        seconds = time.perf_counter() - started
        ids = calls.flatten(result)
    else:
        for text in texts:
            call(text)
        seconds = time.perf_counter() - started
        ids = joined(map(calls.one, texts))
    digest = hashlib.sha256(
        np.asarray(calls.comparable(texts, ids), np.int64).tobytes()
    ).hexdigest()
    print(
        json.dumps({"speed": megabytes / seconds, "load_seconds": load_seconds, "digest": digest})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
