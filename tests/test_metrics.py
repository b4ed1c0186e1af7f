"""The figures of `compare`, against their definitions."""

import math
from functools import cache
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import naive_metrics
import subword
from models import pair
from support import CLASSIC, SAMPLE, small_blocks, train

SPACED = ["the", "token", "izer", "a", " ", " ", "  ", "\t", "!", "(", "“", "é", "мир", "😀", "42"]
JAPANESE = ["は", "日本語", "の文章を", "トークン", "使う", "𠮷野家", "。", " ", "AI", "㍿", "3"]


def line_of(parts, always):
    some = st.lists(st.sampled_from(parts), max_size=8).map("".join)
    return st.tuples(some, st.just(always), some).map("".join)


LINES = st.lists(line_of(SPACED, "a") | line_of(JAPANESE, "に"), min_size=1, max_size=5)

TRAINED = {
    "bytes": {},
    "classic": CLASSIC,
    "sentences": {"model": "char-bpe", "split": "sentence"},
    "mecab": {"model": "wordpiece", "mecab": "always", "normalize": "nfkc"},
}


@cache
def tokenizer(name):
    if name in TRAINED:
        return train(texts=[SAMPLE], merges=500, min_count=1, **TRAINED[name])
    return pair(name)[0]


def figures(row):
    return {key: row[key] for key in row if key not in ("tokenizer", "source", "parity")}


@pytest.mark.parametrize(
    "name",
    [*TRAINED, "mbert", "xlm-r", "t5", "gpt2", "no-unknown", "llama-2", "roberta-with-prefix"],
)
@settings(max_examples=60)
@given(lines=LINES)
def test_each_metric_equals_its_definition(name, lines):
    [row] = subword.compare(tokenizer(name), texts=lines).rows
    assert figures(row) == pytest.approx(naive_metrics.metrics(tokenizer(name), lines))


def test_a_sentencepiece_model_is_measured_too(model_file):
    tok, lines = subword.load(model_file), ["the 😀 token (мир)", "日本語の文章を 𠮷野家に"]
    [row] = subword.compare([model_file], texts=[lines[0], "", lines[1]]).rows
    assert figures(row) == pytest.approx(naive_metrics.metrics(tok, lines))


def test_a_case_worked_out(in_tmp):
    (in_tmp / "vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]\nthe\ncat\n##s\nsat\nun\n##do\nx\n")
    tok = subword.load("vocab.txt", lowercase=False)
    # the|cat|##s|sat and un|##do|[UNK]: 7 tokens, each once, for 5 words of 16 letters.
    texts = {"one": ["the cats sat", "undo né"], "two": ["x", "x x"]}
    one, two = subword.compare({"tok": tok}, texts=texts, parallel=True).rows
    assert one == pytest.approx(
        {
            "tokenizer": "tok",
            "source": "one",
            "tokens": 7,
            "bytes_per_token": 20 / 7,
            "chars_per_token": 19 / 7,
            "lost_chars": 2 / 16,
            "round_trip": 1 / 2,
            "fertility": 7 / 5,
            "continued_words": 2 / 5,
            "boundary_f1": 2 * 3 / (5 + 3),
            "crossing": 0,
            "partial_tokens": 0,
            "renyi_efficiency": math.log(7) / math.log(10),
            "vocab_used": 7 / 10,
            "parity": 1,
        }
    )
    assert two["parity"] == 3 / 7


def test_bytes_and_crossing_worked_out():
    tok = train(words={"私は": 9})
    # 私は, then the three bytes of 猫, for the words 私|は|猫. Of 3 cuts, the first is right.
    [row] = subword.compare(tok, texts=["私は猫"]).rows
    assert (row["tokens"], row["partial_tokens"], row["crossing"]) == (4, 3 / 4, 1 / 4)
    assert (row["boundary_f1"], row["continued_words"]) == (2 * 1 / (3 + 2), 1 / 3)


def test_words_are_found_by_script(tok):
    texts = {
        "ja": ["私は日本で生まれました", "東京都"],
        "en": ["It isn't 3.14"],
        "zh": ["我在日本出生"],
        "th": ["ฉันเกิดที่ญี่ปุ่น"],
    }
    result = subword.compare(tok, texts=texts)
    assert [source["words"] for source in result.sources] == ["MeCab", "Unicode", None, None]
    words = [row["fertility"] and round(row["tokens"] / row["fertility"]) for row in result.rows]
    assert words == [7 + 2, 3, None, None]
    assert "No words can be found in zh, th" in " ".join(str(result).split())


def test_threads_blocks_and_company_change_nothing():
    lineup, lines = {name: tokenizer(name) for name in TRAINED}, SAMPLE.split("\n") * 3
    whole = subword.compare(lineup, texts=lines, threads=1)
    with small_blocks(64):
        assert subword.compare(lineup, texts=lines, threads=3)._json() == whole._json()
    assert [subword.compare({n: t}, texts=lines).rows[0] for n, t in lineup.items()] == whole.rows


def test_mecab_reads_each_text_once():
    lineup = [tokenizer("mecab"), train(texts=[SAMPLE], mecab="always"), tokenizer("bytes")]
    with mock.patch("subword.mecab._reply", wraps=subword.mecab._reply) as reply:
        subword.compare(lineup, texts=["私は猫", "only English here", "犬と歩く"])
    sent = b"".join(call.args[1] for call in reply.call_args_list).decode()
    assert (sent.count("私は猫"), sent.count("犬と歩く")) == (1, 1)
