"""Trains each model with each use of MeCab, and prints compression, boundaries and speed."""

import argparse
import time
from collections.abc import Iterable
from itertools import accumulate, groupby, pairwise, product
from pathlib import Path
from typing import NamedTuple

from xopen import xopen

import harness
import subword
from subword.settings import MECAB_USES, MODELS

HELD_OUT_SHARE = 0.1


class Sentence(NamedTuple):
    text: str
    cuts: set[int]


def read_treebank(path: Path) -> list[Sentence]:
    """The sentences of a CoNLL-U file, with the edges of their words."""
    sentences = []
    with xopen(path, encoding="utf-8") as file:
        blocks = file.read().strip().split("\n\n")
    for block in blocks:
        rows = [line.split("\t") for line in block.split("\n")]
        parts = [
            part
            for row in rows
            if row[0].isdecimal()
            for part in (row[1], "" if "SpaceAfter=No" in row[9] else " ")
        ]
        text = "".join(parts).rstrip()
        sentences.append(Sentence(text, set(accumulate(map(len, parts))) & inside(text)))
    return sentences


def inside(text: str) -> set[int]:
    return set(range(1, len(text)))


def score(sentences: list[Sentence], spans: Iterable[list[tuple[int, int]]]) -> tuple[float, float]:
    """The F1 of the cuts, and the share of spans that cross the edge of a word."""
    agreed = made = wanted = crossing = total = 0
    for (text, gold), own in zip(sentences, spans, strict=True):
        inside_chars = sum(end > start for (_, end), (start, _) in pairwise(own))
        edges = {end for (_, end), (start, _) in pairwise(own) if end <= start}
        edges |= {start for (_, end), (start, _) in pairwise(own) if end <= start}
        agreed += len(edges & gold)
        made += len(edges) + inside_chars
        wanted += len(gold)
        for start, end in own:
            crossing += not gold.isdisjoint(range(start + 1 + (text[start] == " "), end))
        total += len(own)
    return 2 * agreed / (made + wanted), crossing / total


def word_spans(tokens: subword.Tokens) -> list[tuple[int, int]]:
    words = groupby(zip(tokens.word_ids, tokens.offsets, strict=True), key=lambda pair: pair[0])
    spans = ([span for _, span in word] for _, word in words)
    return [(own[0][0], own[-1][1]) for own in spans]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=harness.existing_file, help="Japanese text in UTF-8")
    parser.add_argument("treebank", type=harness.existing_file, help="a CoNLL-U file")
    parser.add_argument("--model", action="append", choices=MODELS)
    parser.add_argument("--vocab-size", type=int, default=32000)
    options = parser.parse_args()
    sentences = read_treebank(options.treebank)
    text = options.corpus.read_text(encoding="utf-8")
    cut = text.rindex("\n", 0, int(len(text) * (1 - HELD_OUT_SHARE)))
    held_out = [line for line in text[cut:].split("\n") if line]
    size = sum(len(line.encode()) for line in held_out)

    figures = "Bytes per token | Boundary F1 | Crossing | Word F1 | Training, s | Encoding, MB/s"
    print(f"| `model` | `mecab` | {figures} |\n|---|---|{'--:|' * 6}")
    for model, mecab in product(options.model or MODELS, [None, *reversed(MECAB_USES)]):
        started = time.perf_counter()
        tok = subword.train(
            texts=[text[:cut]], model=model, mecab=mecab, vocab_size=options.vocab_size
        )
        trained = time.perf_counter()
        count = len(tok.encode_batch(held_out).ids)
        speed = size / 1e6 / (time.perf_counter() - trained)
        tokens = [tok.tokenize(sentence.text) for sentence in sentences]
        f1, crossing = score(sentences, (one.offsets for one in tokens))
        word_f1 = f"{score(sentences, map(word_spans, tokens))[0]:.4f}" if mecab == "always" else ""
        quality = f"{size / count:.2f} | {f1:.3f} | {crossing:.1%} | {word_f1}"
        print(
            f"| {model} | {mecab} | {quality} | {trained - started:.1f} | {speed:.0f} |", flush=True
        )


if __name__ == "__main__":
    main()
