"""Training a tokenizer."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterator, Mapping
from functools import partial

from subword import _core, counting, unigram
from subword.checks import thread_count, whole_number
from subword.corpus import Corpus
from subword.corpus.sources import Sources, Texts
from subword.errors import InputError, OptionError, ShortfallWarning
from subword.folder import Json, config_of_roles
from subword.mecab import Analyzer
from subword.mecab.dictionaries import Dictionaries, Name
from subword.mixing import Mix
from subword.progress import Callback, Progress, reporter
from subword.settings import (
    Settings,
    SpecialTokens,
    default_special_tokens,
    special_texts_and_roles,
)
from subword.tokenizer import Tokenizer

SHARD_BYTES = 1 << 20
"""The merge phase uses one thread for about this many bytes of distinct words."""


def train(
    corpus: Corpus | None = None,
    *,
    merges: int | None = None,
    vocab_size: int | None = None,
    texts: Texts | None = None,
    words: Mapping[str, int] | None = None,
    model: str = "bpe",
    split: str | None = None,
    pattern: str | None = None,
    whole_chars: bool = True,
    normalize: str | None = None,
    lowercase: bool = False,
    mecab: str | None = None,
    mecab_dict: Name | None = None,
    user_dict: Name | None = None,
    special_tokens: SpecialTokens | None = None,
    min_count: int = 2,
    max_token_bytes: int | None = 256,
    byte_fallback: bool = True,
    score: str = "frequency",
    mix: Mix | None = None,
    sample: int | None = None,
    seed: int = 0,
    field: str | None = None,
    encoding: str = "utf-8",
    documents: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Tokenizer:
    """Trains a tokenizer on one of `corpus`, `texts` and `words`.

    Args:
        corpus: A file, a folder or a glob; a list of those; or `{name: those}`.
            Files are text or JSON Lines, and may be compressed.
        merges: How many merges to learn. Give this or `vocab_size`.
        vocab_size: The most ids, counting bytes, characters and special tokens.
        texts: Strings, each one document, or `{name: those}`. They are read once.
        words: `{word: count}`. Words are normalised, but not split further.
        model: `"bpe"` (on bytes), `"char-bpe"`, `"wordpiece"` or `"unigram"`.
        split: `"default"`, `"gpt2"`, `"gpt4"`, `"bert"`, `"whitespace"` or `"sentence"`.
        pattern: A regular expression, in place of `split`. Unmatched text is kept.
        whole_chars: Whether a token must be whole characters, or the first bytes of one.
        normalize: `None`, `"nfc"` or `"nfkc"`.
        lowercase: Whether to lowercase, after normalising.
        mecab: `"always"` cuts Japanese into words in training and in encoding.
            `"training"` does so only in training, and gives an ordinary tokenizer.
        mecab_dict: `"unidic-lite"` (the default), `"ipadic"`, `"unidic"` or a dictionary's folder.
        user_dict: A compiled user dictionary.
        special_tokens: A list, or `{role: text}`. The default is `<|endoftext|>`,
            or BERT's five for WordPiece.
        min_count: Rarer pairs are never merged.
        max_token_bytes: Longer tokens are never made. `None` sets no limit.
        byte_fallback: Whether char-bpe and unigram spell unseen characters as bytes.
        score: WordPiece's: `"frequency"`, `"likelihood"` or `"sum"`.
        mix: For named sources: a power of their sizes, such as 0.3, or `{name: share}`.
        sample: Train on at most so many bytes, drawn evenly from all of the text.
        seed: Decides which those are.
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
    if words is not None and (field is not None or encoding != "utf-8"):
        raise OptionError("field and encoding are for the files of a corpus")
    if words is not None and documents is not None:
        raise OptionError("documents is for corpus and texts: words are already cut")
    if words is not None and (mix is not None or sample is not None):
        raise OptionError("mix and sample are for corpus and texts. Scale the counts of words")
    if words is not None and mecab == "training":
        raise OptionError('mecab="training" is for corpus and texts: words are already cut')
    special, roles = special_texts_and_roles(
        default_special_tokens(model) if special_tokens is None else special_tokens
    )
    settings = Settings(
        model=model,
        merges=merges,
        vocab_size=vocab_size,
        split=split,
        pattern=pattern,
        whole_chars=bool(whole_chars),
        normalize=normalize,
        lowercase=bool(lowercase),
        mecab=mecab,
        special_tokens=special,
        roles=roles,
        min_count=min_count,
        max_token_bytes=max_token_bytes,
        byte_fallback=bool(byte_fallback),
        score=score,
    ).checked()
    analyzer, provenance = find_mecab(mecab, mecab_dict, user_dict)
    trainer = _core.Trainer(json.dumps(settings._asdict() | provenance), SHARD_BYTES)
    counts = trainer.new_counts(analyzer, thread_count(threads))

    with reporter(progress) as report:
        if words is None:
            sources = Sources(corpus, texts, field, encoding, documents)
            record = counting.count(counts, sources, mix, sample, seed, report)
        else:
            record = {"bytes": counts.add_words(_checked_words(words))}
            if not record["bytes"]:
                raise InputError("words is empty, or has only special tokens and counts of zero")
        if model == "unigram":
            choose = partial(unigram.choose_pieces, report, trainer.work)
            core, account = trainer.train_unigram(counts, choose)
            outcome = json.loads(account)
        else:
            core, outcome = merge(trainer, counts, report)

    if shortfall := _shortfall(settings, outcome, core.vocab_size):
        warnings.warn(shortfall, ShortfallWarning, stacklevel=2)
    notes = {
        "settings": settings._asdict(),
        **provenance,
        "corpus": record | {"distinct_words": outcome["distinct_words"]},
        "merge_counts": outcome["merge_counts"],
        **{key: outcome[key] for key in ("merge_pairs", "characters") if outcome[key]},
    }
    return Tokenizer(core, config_of_roles(settings.roles), notes)


def find_mecab(
    mecab: str | None, mecab_dict: Name | None, user_dict: Name | None
) -> tuple[Analyzer | None, Json]:
    """What runs MeCab for counting, and what is recorded of it."""
    if mecab is not None:
        dictionaries = Dictionaries.find(mecab_dict, user_dict)
        return Analyzer(dictionaries), {"dictionary": dictionaries.record}
    if mecab_dict is not None or user_dict is not None:
        raise OptionError("a dictionary needs mecab (--mecab)")
    return None, {}


def merge(
    trainer: _core.Trainer | _core.Extender, counts: _core.Counts, report: Callback
) -> tuple[_core.Tokenizer, Json]:
    """The tokenizer, and the core's account of how it went."""
    total = trainer.work
    report("merging", 0, total)
    core, account = trainer.train(counts, lambda done: report("merging", done, total))
    outcome = json.loads(account)
    report("merging", total - outcome["wanted"] + outcome["learned"], total)
    return core, outcome


def _checked_words(words: object) -> Iterator[tuple[str, int]]:
    if not isinstance(words, Mapping):
        raise TypeError(f"words must be a {{word: count}} dict, not {type(words).__name__}")
    for word, count in words.items():
        if not isinstance(word, str):
            raise TypeError(f"each key of words must be a str, not {word!r}")
        if type(count) is not int or not 0 <= count < 1 << 64:
            count = whole_number(f"the count of {word!r}", count, 0, (1 << 64) - 1)
        yield word, count


def _shortfall(settings: Settings, outcome: Json, vocab_size: int) -> str | None:
    chars = outcome["characters"]
    if chars and chars["kept"] < chars["seen"]:
        has_bytes = settings.byte_fallback and settings.model != "wordpiece"
        return (
            f"vocab_size has no room for all {chars['seen']:,} characters. The commonest"
            f" {chars['kept']:,} are kept, a coverage of {chars['coverage']:.3%}, and the others"
            f" become {'bytes' if has_bytes else settings.roles['unk']}. Raise vocab_size"
        )
    is_unigram = settings.model == "unigram"
    return ran_out(
        outcome["learned"], outcome["wanted"], vocab_size, settings.min_count, is_unigram
    )


def ran_out(
    learned: int, wanted: int, vocab_size: int, min_count: int, is_unigram: bool = False
) -> str | None:
    """Why less was learned than was asked for, if it was."""
    if learned >= wanted:
        return None
    if is_unigram:
        reason = "no others occur min_count times and are worth keeping"
        remedy = "Add more text, lower min_count, or ask for fewer"
    elif min_count > 1:
        reason = f"no pair that may be merged still occurs {min_count} times (min_count)"
        remedy = "Add more text, lower min_count, or ask for fewer"
    else:
        reason = "each word is one token, or as few as max_token_bytes and the other rules allow"
        remedy = "Add more text, or ask for fewer"
    unit = "pieces of several characters" if is_unigram else "merges"
    return (
        f"learned only {learned:,} of {wanted:,} {unit}, for {vocab_size:,} ids in all:"
        f" {reason}. {remedy}"
    )
