"""`history`, `explain` and `subword explain`."""

import json
import math
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import naive
import subword
from models import pair
from subword.settings import MODELS
from support import SAMPLE, japanese_text, run, train, unicode_text

TEXTBOOK = {"たのしい": 6, "たのしさ": 2, "うつくしい": 4, "うつくしさ": 1}


@pytest.fixture(scope="module")
def textbook():
    return train(words=TEXTBOOK, model="char-bpe", min_count=1, byte_fallback=False)


@pytest.fixture(scope="module")
def trained():
    return [
        train(texts=[SAMPLE], model=model, mecab=mecab, min_count=1)
        for model, mecab in product(MODELS, [None, "always"])
    ]


def test_the_textbooks_steps(textbook):
    assert str(textbook.explain("うつくしさ")).split("\n") == [
        "word        pieces          step",
        "うつくしさ  う つ く し さ  characters",
        "            うつ く し さ   merge 4: う + つ, count 5",
        "            うつく し さ    merge 5: うつ + く, count 5",
        "            うつく しさ     merge 7: し + さ, count 3",
        "            うつくしさ      merge 9: うつく + しさ, count 1",
    ]


@settings(max_examples=40)
@given(st.one_of(japanese_text("<|endoftext|>"), unicode_text().map(lambda text: text[:200])))
def test_the_steps_end_in_the_tokens(trained, text):
    for tok in [*trained, *(pair(name)[0] for name in ("mbert", "t5", "gpt2"))]:
        explanation = tok.explain(text)
        assert explanation.pieces == tok.tokenize(text).pieces
        assert [id_ for word in explanation.words for id_ in word.ids] == tok.encode(text)


def test_bpe_shows_each_merge_from_the_bytes_on(tok):
    [word] = tok.explain("日本語の文章").words
    counts = [
        len(naive.encode(word.text, tok.merges[:rank])) for rank in range(len(tok.merges) + 1)
    ]
    assert [len(step.pieces) for step in word.steps] == list(range(18, counts[-1] - 1, -1))
    for step in word.steps[1:]:
        rank = int(step.reason.split()[1].rstrip(":"))
        assert counts[rank] <= len(step.pieces) < counts[rank - 1]


def test_wordpiece_shows_each_longest_match_or_why_there_is_none():
    tok = train(words={"un": 5, "yable": 5, "xable": 5}, model="wordpiece")
    known, unknown = tok.explain("unable unsure").words
    assert [step.pieces for step in known.steps] == [["un"], ["un", "##able"]]
    assert unknown.steps == [(["[UNK]"], "unknown: no tokens spell it, or it is too long")]


def test_unigram_shows_the_second_best_cut_before_the_best():
    tok = train(texts=[SAMPLE], model="unigram", min_count=1)
    scores = dict(json.loads(tok.to_json())["model"]["vocab"])

    def cuts(text):
        heads = [text[:end] for end in range(1, len(text) + 1) if text[:end] in scores]
        return (
            [[head, *rest] for head in heads for rest in cuts(text[len(head) :])] if text else [[]]
        )

    ranked = sorted(cuts("日本語の文章を"), key=lambda cut: math.fsum(map(scores.get, cut)))
    steps = tok.explain("日本語の文章を").words[0].steps
    assert [step.pieces for step in steps[-2:]] == ranked[-2:]
    assert steps[-1].reason == f"log probability {sum(map(scores.get, ranked[-1])):.2f}, the best"


def test_history_has_the_merges_and_says_when_there_are_none(tok):
    assert [merge.count for merge in tok.history] == tok._notes["merge_counts"]
    assert tok.history[0] == ("<0xE3>", "<0x81>", SAMPLE.encode().count(b"\xe3\x81"))
    assert str(tok.history).endswith("and 580 more")
    for other in (pair("gpt2")[0], train(texts=["aa aa"], model="unigram")):
        assert other.history == []
        assert "No merges are on record" in str(other.history)


def test_text_stays_text():
    text = "<b>\x1b[31m"
    tok = train(words={text: 2}, split="whitespace")
    for shown in (tok.history, tok.explain(text)):
        assert "\x1b" not in str(shown) + shown._repr_html_()
        assert "<b>" not in shown._repr_html_()
        assert "&lt;b&gt;" in shown._repr_html_()


def test_a_long_text_or_a_wrong_type_is_refused(tok):
    with pytest.raises(subword.InputError, match="up to 1,000 characters"):
        tok.explain("a" * 1001)
    with pytest.raises(TypeError, match="must be a str"):
        tok.explain(["a"])


def test_the_command(textbook, in_tmp):
    textbook.save("t")
    assert run("explain", "t", "うつくしさ").stdout == f"{textbook.explain('うつくしさ')}\n"
    assert run("explain", "t", "--limit", 2).stdout.split("\n") == [
        "merge  left  right  count",
        "    1  し    い        10",
        "    2  た    の         8",
        "and 7 more",
        "",
    ]
    assert json.loads(run("explain", "t", "--json").stdout)[8] == {
        "left": "うつく",
        "right": "しさ",
        "count": 1,
    }
    [word] = json.loads(run("explain", "t", "たのしい", "--json").stdout)
    assert (word["steps"][-1]["pieces"], word["ids"]) == (["たのしい"], textbook.encode("たのしい"))
