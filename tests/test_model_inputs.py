"""The model-ready call, against transformers."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from transformers import PreTrainedTokenizerFast

import subword
from models import hub_file, pair

FIRSTS = [
    "The cat sat on the warm mat all day long.",
    "",
    "Hi [MASK] <mask>",
    "one two three four five",
]
SECONDS = ["Where?", "A b c d e f g h i j k l m n o p.", "猫 が いる", "six seven eight nine ten"]

EVERYTHING = {
    "return_token_type_ids": True,
    "return_attention_mask": True,
    "return_offsets_mapping": True,
    "return_special_tokens_mask": True,
}


@cache
def reference_for(name, side):
    tok = pair(name)[0]
    pad = next(text for text, id_ in tok.special_tokens.items() if id_ == tok.pad_id)
    file = str(hub_file(name))
    return PreTrainedTokenizerFast(
        tokenizer_file=file, pad_token=pad, padding_side=side, truncation_side=side
    )


def assert_same(name, texts, pairs, side="right", **options):
    tok, options = pair(name)[0], {**EVERYTHING, **options}
    ours = {
        "padding_side": side,
        "truncation_side": side,
        "parse_special": True,
        "return_word_ids": True,
    }
    try:
        expected = reference_for(name, side)(texts, pairs, **options)
    except BaseException as error:  # tokenizers panics on a stride that does not fit.
        assert "stride" in str(error) or "too short" in str(error)
        with pytest.raises(subword.InputError, match=r"stride|no room"):
            tok(texts, pairs, **options, **ours)
        return
    found = {
        key: [row.tolist() for row in rows]
        for key, rows in tok(texts, pairs, **options, **ours).items()
    }
    word_ids = [[-1 if w is None else w for w in one.word_ids] for one in expected.encodings]
    expected = {**expected, "word_ids": word_ids}
    # 0.23 gives a ▁ that stands for no text the span of the next character.
    for spans, own in zip(expected["offset_mapping"], found["offset_mapping"], strict=True):
        spans[:] = [
            b if b[0] == b[1] == a[0] == a[1] - 1 else list(a)
            for a, b in zip(spans, own, strict=True)
        ]
    # It also gives type 1 to a second text's later windows, even in a model that has only type 0.
    if name not in ("mbert", "gpt2") and options.get("return_overflowing_tokens"):
        expected["token_type_ids"] = [[0] * len(row) for row in expected["input_ids"]]
    assert found == expected, options


@pytest.mark.parametrize("name", ["mbert", "xlm-r", "t5", "gpt2", "FacebookAI/roberta-base"])
@pytest.mark.parametrize("pairs", [None, SECONDS], ids=["single", "pairs"])
@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.filterwarnings("ignore:`max_length` is ignored")
def test_a_grid_of_options(name, pairs, side):
    truncations = [False, True, "only_first"] + (["only_second"] if pairs else [])
    grid = itertools.product(
        [False, True, "max_length"], truncations, [9, 16, 24], [True, False], [None, 0, 2]
    )
    for padding, truncation, max_length, add_special_tokens, stride in grid:
        overflow = {} if stride is None else {"stride": stride, "return_overflowing_tokens": True}
        options = {"padding": padding, "truncation": truncation, "max_length": max_length}
        assert_same(
            name, FIRSTS, pairs, side, add_special_tokens=add_special_tokens, **options, **overflow
        )


@pytest.mark.parametrize("name", ["mbert", "xlm-r", "FacebookAI/roberta-base"])
def test_input_that_is_split_into_words(name):
    firsts, seconds = ([text.split(" ") for text in texts] for texts in (FIRSTS, SECONDS))
    options = {"is_split_into_words": True, "padding": True}
    assert_same(name, firsts, None, **options, pad_to_multiple_of=8)
    assert_same(name, firsts, seconds, **options, truncation=True, max_length=12)


def test_the_defaults_suit_the_model():
    bert, xlm_r = pair("mbert")[0], pair("xlm-r")[0]
    arrays = bert(FIRSTS, SECONDS)
    assert list(arrays) == ["input_ids", "token_type_ids", "attention_mask"]
    assert all((a.dtype, a.ndim, len(a)) == (np.int64, 2, 4) for a in arrays.values())
    assert list(xlm_r(FIRSTS)) == ["input_ids", "attention_mask"]
    assert bert("a")["input_ids"].tolist() == [[101, 169, 102]]
    assert bert(["a", "b"], is_split_into_words=True)["input_ids"].shape == (1, 4)
    assert bert("a " * 600, truncation=True)["input_ids"].shape == (1, 512)
    assert bert("a " * 600, max_length=8)["input_ids"].shape == (1, 8)
    assert bert("a " * 9, max_length=8, padding=True)["input_ids"].shape == (1, 11)
    assert bert([])["input_ids"].shape == (0, 0)


def test_stored_truncation_and_padding_are_not_applied():
    hub_file("sentence-transformers/all-MiniLM-L6-v2")
    tok = subword.load("sentence-transformers/all-MiniLM-L6-v2")
    assert (len(tok.encode("a")), len(tok.encode("a " * 300))) == (1, 300)
    assert tok("a " * 300)["input_ids"].shape == (1, 302)


def test_threads_keep_their_own_options(tok):
    def width(max_length):
        return tok(["word " * 2000], truncation=True, max_length=max_length)["input_ids"].shape[1]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(width, range(1, 300))) == list(range(1, 300))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([["a", "a b c"]], {}, "no padding token"),
        ([["a"], ["b", "c"]], {}, "one pair for each"),
        ([["a", "b"], ["c", "\ud800"]], {}, "item 1 of pairs"),
        (
            [[["a"], [], ["b", "\ud800"]]],
            {"is_split_into_words": True},
            "word 1 of item 2 of texts",
        ),
        (["a"], {"truncation": True}, "needs max_length"),
        (["a"], {"padding": "sideways"}, "'longest'"),
        (["a", "b"], {"max_length": 1}, "at least 2"),
        (["a b c d"], {"truncation": "only_second", "max_length": 2}, "no room"),
        (["a b c d"], {"max_length": 3, "stride": 2, "return_overflowing_tokens": True}, "stride"),
        ([["a"] * 9], {"padding": "max_length", "max_length": 2**30, "pad_id": 0}, "cells"),
    ],
)
def test_what_cannot_be_done_is_explained(arguments, options, message):
    with pytest.raises(subword.Error, match=message):
        pair("llama-2")[0](*arguments, **options)
