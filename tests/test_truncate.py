"""Truncating gives what a shorter run would."""

import json
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import subword
from models import assert_others_agree, pair
from support import CLASSIC, SAMPLE, japanese_text, run, train, unicode_text

OPTIONS = [
    {},
    CLASSIC,
    {"special_tokens": ["<s>", "ab"], "normalize": "nfkc", "min_count": 1},
    {"model": "char-bpe", "split": "sentence"},
    {"model": "char-bpe", "byte_fallback": False, "min_count": 1},
    {"model": "wordpiece"},
    {"model": "wordpiece", "score": "likelihood", "min_count": 1},
    {"mecab": "always"},
    {"model": "wordpiece", "mecab": "training"},
]


@settings(max_examples=300)
@given(
    unicode_text() | japanese_text(), st.sampled_from(OPTIONS), st.integers(0, 40), st.booleans()
)
def test_truncating_equals_retraining(text, options, merges, by_size):
    texts = [text, "the cat", text]
    full = train(texts=texts, merges=40, **options)
    size = {"merges": merges}
    if by_size:
        size = {"vocab_size": full.vocab_size - min(merges, len(full.history))}
    short, fresh = full.truncate(**size), train(texts=texts, **size, **options)
    assert short._contents() == fresh._contents()
    assert short.encode(text) == fresh.encode(text)


@pytest.mark.parametrize("name", ["gpt2", "FacebookAI/roberta-base", "llama-2", "llama-3"])
def test_a_published_tokenizer_keeps_its_first_merges(name, tmp_path):
    base = pair(name)[0]
    short = base.truncate(merges=500)
    assert short.merges == base.merges[:500]
    assert short.vocab_size == base.vocab_size - (len(base.merges) - 500)
    assert list(short.special_tokens) == list(base.special_tokens)
    assert {
        token: short.sources[id_] for token, id_ in short.vocab.items()
    }.items() <= base.vocab.items()
    frame = [tok.tokenize("", add_special_tokens=True).pieces for tok in (short, base)]
    assert frame[0] == frame[1]
    assert_others_agree(short, tmp_path)


@settings(max_examples=150)
@given(japanese_text(), st.sampled_from(["bpe", "char-bpe"]), st.integers(0, 40), st.booleans())
def test_an_extension_truncates_to_a_shorter_one(text, model, more, by_size):
    base, texts = train(texts=["the cat sat"] * 2, model=model), [text, text, text[::2], "a"]
    unit, start = ("vocab_size", base.vocab_size) if by_size else ("merges", len(base.merges))
    with warnings.catch_warnings(action="ignore"):
        long, short = (
            subword.extend(base, texts=texts, **{unit: start * by_size + n}).tokenizer
            for n in (40, more)
        )
    assert long.truncate(**{unit: start + more})._contents() == short._contents()


def test_an_extension_keeps_its_gaps(tok, tmp_path):
    tok.save(tmp_path / "ranks.tiktoken", format="tiktoken")
    base = subword.load(tmp_path / "ranks.tiktoken", split="default", special_tokens={"<e>": 900})
    extended = subword.extend(base, texts=["鬱鬱"] * 2, merges=3).tokenizer
    for short in (extended.truncate(vocab_size=902), base.truncate(vocab_size=901)):
        assert short.special_tokens == {"<e>": 900}


def test_what_cannot_be_truncated_is_refused(tok, model_file):
    for other, size, message in [
        (tok, {"merges": 601}, "has 600 merges"),
        (tok, {"vocab_size": 256}, "257 ids"),
        (tok, {}, "either merges"),
        (train(texts=[SAMPLE], model="unigram"), {"vocab_size": 900}, "use prune"),
        (pair("added-tokens")[0], {"merges": 1}, "use prune"),
        (train(texts=[SAMPLE], model="char-bpe", vocab_size=300), {"merges": 1}, "characters"),
        (subword.load(model_file), {"merges": 1}, "tokenizer.json"),
    ]:
        with pytest.raises(subword.OptionError, match=message):
            other.truncate(**size)


def test_the_command(tok, in_tmp):
    tok.save("full")
    result = run("truncate", "full", "--vocab-size", 300, "--json")
    assert json.loads(result.stdout)["merges"] == 43
    assert subword.load("truncated").history == tok.history[:43]
    assert "--force" in run("truncate", "full", "--merges", 1).stderr
