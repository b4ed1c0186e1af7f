"""Training a tokenizer."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from subword import _core
from subword.checks import one_of, thread_count, whole_number
from subword.corpus import Corpus, Files, Input
from subword.errors import InputError, OptionError, ShortfallWarning
from subword.folder import config_of_roles
from subword.progress import Callback, Progress, reporter
from subword.settings import (
    MODELS,
    NORMAL_FORMS,
    Settings,
    SpecialTokens,
    merges_wanted,
    special_texts_and_roles,
    split_name,
)
from subword.tokenizer import Tokenizer

SHARD_BYTES = 1 << 20
"""The merge phase uses one thread for about this many bytes of distinct words."""


def train(
    corpus: Corpus | None = None,
    *,
    merges: int | None = None,
    vocab_size: int | None = None,
    texts: Iterable[str] | None = None,
    words: Mapping[str, int] | None = None,
    model: str = "bpe",
    split: str | None = None,
    pattern: str | None = None,
    whole_chars: bool = True,
    normalize: str | None = None,
    lowercase: bool = False,
    special_tokens: SpecialTokens | None = None,
    min_count: int = 2,
    max_token_bytes: int | None = 256,
    field: str | None = None,
    encoding: str = "utf-8",
    documents: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Tokenizer:
    """Trains a byte-level BPE tokenizer on one of `corpus`, `texts` and `words`.

    Args:
        corpus: A file, a folder or a glob; a list of those; or `{name: those}`.
            Files are text or JSON Lines, and may be compressed.
        merges: How many merges to learn. Give this or `vocab_size`.
        vocab_size: The most ids, counting the 256 bytes and the special tokens.
        texts: Strings, each one document. They are read once.
        words: `{word: count}`. Words are normalised, but not split further.
        model: `"bpe"`.
        split: `"default"`, `"gpt2"`, `"gpt4"` or `"whitespace"`.
        pattern: A regular expression, in place of `split`. Unmatched text is kept.
        whole_chars: Whether a token must be whole characters, or the first bytes of one.
        normalize: `None`, `"nfc"` or `"nfkc"`.
        lowercase: Whether to lowercase, after normalising.
        special_tokens: A list, or `{role: text}`. The default is `<|endoftext|>`.
        min_count: Rarer pairs are never merged.
        max_token_bytes: Longer tokens are never made. `None` sets no limit.
        field: Where JSON Lines hold their text. The default is `"text"`.
        encoding: The encoding of the files.
        documents: `"lines"` or `"paragraphs"` cuts the text and drops the separators.
        threads: How many to use. The default is one for each core.
        progress: `True`, `False`, or a function of `(phase, done, total)`.
            By default, a bar is shown in a terminal or a notebook.

    >>> subword.train(words={"hug": 10, "pug": 5}, merges=2).merges
    [(b'u', b'g'), (b'h', b'ug')]
    """
    if sum(source is not None for source in (corpus, texts, words)) != 1:
        raise OptionError("give exactly one of corpus (paths), texts (strings) and words (counts)")
    if corpus is None and (field is not None or encoding != "utf-8"):
        raise OptionError("field and encoding are for the files of a corpus")
    if words is not None and documents is not None:
        raise OptionError("documents is for corpus and texts: words are already cut")
    one_of("model", model, MODELS)
    one_of("normalize", normalize, (None, *NORMAL_FORMS))
    special, roles = special_texts_and_roles(special_tokens)
    settings = Settings(
        model=model,
        merges=merges_wanted(merges, vocab_size, len(special)),
        split=split_name(split, pattern),
        pattern=pattern,
        whole_chars=bool(whole_chars),
        normalize=normalize,
        lowercase=bool(lowercase),
        special_tokens=special,
        min_count=whole_number("min_count", min_count, 1),
        max_token_bytes=(
            None if max_token_bytes is None else whole_number("max_token_bytes", max_token_bytes, 1)
        ),
    )
    trainer = _core.Trainer(settings, thread_count(threads), SHARD_BYTES)

    with reporter(progress) as report:
        if corpus is not None:
            files = Files(corpus, field=field, encoding=encoding, documents=documents)
            text_bytes = _count(trainer, files, report)
        elif texts is not None:
            text_bytes = _count(trainer, Input(texts, documents), report)
        else:
            text_bytes = trainer.add_words(_checked_words(words))
            if not trainer.has_words:
                raise InputError("words is empty: there is no word with a count above zero")

        def report_merges(done: int) -> None:
            report("merging", done, settings.merges)

        report_merges(0)
        core, merge_counts, distinct_words = trainer.train(report_merges)
        report_merges(len(merge_counts))

    if len(merge_counts) < settings.merges:
        warnings.warn(_shortfall(settings, core), ShortfallWarning, stacklevel=2)
    notes = {
        "settings": settings._asdict(),
        "corpus": {"bytes": text_bytes, "distinct_words": distinct_words},
        "merge_counts": merge_counts,
    }
    return Tokenizer(core, config_of_roles(roles, special), notes)


def _count(trainer: _core.Trainer, source: Input, report: Callback) -> int:
    source.report(report, 0)
    text_bytes = trainer.count(source, partial(source.report, report))
    if not trainer.has_words:
        raise source.empty_error()
    source.report(report, text_bytes)
    return text_bytes


def _checked_words(words: object) -> Iterator[tuple[str, int]]:
    if not isinstance(words, Mapping):
        raise TypeError(f"words must be a {{word: count}} dict, not {type(words).__name__}")
    for word, count in words.items():
        if not isinstance(word, str):
            raise TypeError(f"each key of words must be a str, not {word!r}")
        if type(count) is not int or not 0 <= count < 1 << 64:
            count = whole_number(f"the count of {word!r}", count, 0, (1 << 64) - 1)
        yield word, count


def _shortfall(settings: Settings, core: _core.Tokenizer) -> str:
    if settings.min_count > 1:
        reason = f"no pair that may be merged still occurs {settings.min_count} times (min_count)"
        remedy = "Add more text, lower min_count, or ask for fewer"
    else:
        reason = "each word is one token, or as few as max_token_bytes allows"
        remedy = "Add more text, or ask for fewer"
    return (
        f"learned only {core.merge_total:,} of {settings.merges:,} merges, for"
        f" {core.vocab_size:,} ids in all: {reason}. {remedy}"
    )
