"""The trainer against a naive one and against tokenizers."""

import json
import random
from collections import Counter

import pytest
import tokenizers
from hypothesis import example, given, settings
from hypothesis import strategies as st

import naive
from support import CLASSIC, CODE, PATTERNS, SAMPLE, learned, small_blocks, train, unicode_text

# Small alphabets give ties and runs. The wide characters share their first bytes.
word = st.one_of(
    st.text("ab", min_size=1, max_size=16),
    st.text("abcde", min_size=1, max_size=8),
    st.text("aあいむ猫é😀😁", min_size=1, max_size=8),
    st.text(st.characters(codec="utf-8"), min_size=1, max_size=4),
)
count = st.one_of(st.integers(1, 3), st.integers(1, 1000), st.integers(1, 2**45))
weighted_words = st.dictionaries(word, count, min_size=1, max_size=25)


@pytest.mark.parametrize("whole_chars", [True, False])
@settings(max_examples=300)
@given(
    words=weighted_words,
    merges=st.integers(0, 120),
    min_count=st.sampled_from([1, 2, 5]),
    max_token_bytes=st.sampled_from([None, 2, 3, 7]),
    threads=st.integers(1, 4),
)
@example(words={"aaaa": 1, "aaa": 1}, merges=9, min_count=1, max_token_bytes=None, threads=1)
@example(words={"ababab": 2, "cd": 6}, merges=9, min_count=1, max_token_bytes=None, threads=2)
def test_equals_a_naive_trainer_on_weighted_words(whole_chars, words, threads, **options):
    with small_blocks(64):
        tok = train(words=words, whole_chars=whole_chars, threads=threads, **options)
    assert learned(tok) == naive.train(words, whole_chars=whole_chars, **options)


@pytest.mark.parametrize("whole_chars", [True, False])
@given(texts=st.lists(unicode_text(), max_size=4), split=st.sampled_from(list(PATTERNS)))
def test_equals_a_naive_trainer_on_text(whole_chars, texts, split):
    texts = [*texts, "some text"]
    parts = [part for text in texts for part in text.split("<|endoftext|>")]
    words = Counter(word for part in parts for word in naive.split(PATTERNS[split], part))
    tok = train(texts=texts, merges=40, split=split, whole_chars=whole_chars)
    assert learned(tok) == naive.train(words, 40, whole_chars=whole_chars)


@settings(max_examples=200)
@given(
    words=st.dictionaries(st.text("abcd", min_size=1, max_size=8), st.integers(1, 9), min_size=1),
    special=st.lists(st.text("abcd", min_size=2, max_size=3), max_size=4, unique=True),
)
def test_never_learns_a_token_spelled_like_a_special_one(words, special):
    # Only lowercasing turns these words into the special tokens' spelling.
    upper = {word.upper(): count for word, count in words.items()}
    tok = train(words=upper, lowercase=True, special_tokens=special, min_count=1)
    banned = [text.encode() for text in special]
    assert learned(tok) == naive.train(words, 5000, min_count=1, banned=banned)


@settings(max_examples=150)
@given(
    texts=st.lists(unicode_text(), max_size=5),
    options=st.fixed_dictionaries(
        {
            "split": st.sampled_from(list(PATTERNS)),
            "whole_chars": st.booleans(),
            "normalize": st.sampled_from([None, "nfc", "nfkc"]),
            "lowercase": st.booleans(),
            "documents": st.sampled_from([None, "lines", "paragraphs"]),
        }
    ),
    block=st.integers(1, 100),
    threads=st.integers(2, 5),
)
def test_threads_and_block_size_change_nothing(texts, options, block, threads):
    texts = [*texts, "some text"]
    expected = train(texts=texts, min_count=1, threads=1, **options)
    with small_blocks(block):
        tok = train(texts=texts, min_count=1, threads=threads, **options)
    assert learned(tok) == learned(expected)
    assert tok._notes == expected._notes


def reference_merges(documents, merges):
    byte_level = tokenizers.pre_tokenizers.ByteLevel
    reference = tokenizers.Tokenizer(tokenizers.models.BPE())
    reference.pre_tokenizer = byte_level(add_prefix_space=False)
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=256 + merges, initial_alphabet=byte_level.alphabet(), show_progress=False
    )
    reference.train_from_iterator(documents, trainer)
    return json.loads(reference.to_str())["model"]


@pytest.mark.parametrize("text", [SAMPLE, CODE], ids=["japanese and english", "code"])
def test_classic_settings_give_the_merges_of_tokenizers(text):
    documents = text.split("\n\n")
    tok = train(texts=documents, merges=4000, min_count=1, special_tokens=[], **CLASSIC)
    model, expected = json.loads(tok.to_json())["model"], reference_merges(documents, 4000)
    assert len(expected["merges"]) > 1000
    assert model["merges"] == expected["merges"]
    assert model["vocab"] == expected["vocab"]


def test_more_ids_than_sixteen_bits_hold():
    rng = random.Random(1)
    documents = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=12)) for _ in range(20_000)]
    tok = train(texts=documents, merges=70_000, min_count=1, **CLASSIC)
    assert tok.vocab_size == 70_257
    merges = json.loads(tok.to_json())["model"]["merges"]
    assert merges == reference_merges(documents, 70_000)["merges"]
