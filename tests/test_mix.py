"""Weighing sources, and sampling them."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import naive
import subword
from support import CODE, PATTERNS, SAMPLE, learned, run, small_blocks, train, unicode_text

TEXT = unicode_text().map(lambda text: text.replace("<|endoftext|>", "") + "a")


@settings(max_examples=150)
@given(st.lists(TEXT, min_size=2, max_size=3), st.sampled_from([0, 0.3, 0.7, None]))
def test_a_mix_equals_naive_training_on_scaled_counts(texts, power):
    sizes = [len(text.encode()) for text in texts]
    wanted = [size**power if power is not None else at + 1 for at, size in enumerate(sizes)]
    mix = {str(at): share for at, share in enumerate(wanted)} if power is None else power
    with small_blocks(16):
        tok = train(texts={str(at): [text] for at, text in enumerate(texts)}, mix=mix, merges=30)

    shares = [share / sum(wanted) for share in wanted]
    assert [one["share"] for one in tok.shares] == pytest.approx(shares, rel=1e-3)
    assert [one["raw_share"] for one in tok.shares] == [size / sum(sizes) for size in sizes]
    words = Counter()
    for text, one in zip(texts, tok.shares, strict=True):
        for word in naive.split(PATTERNS["default"], text):
            words[word] += round(1024 * one["weight"])
    expected = naive.train(words, 30, min_count=2 * 1024)
    assert learned(tok) == [(pair, count // 1024) for pair, count in expected]


@pytest.mark.parametrize("model", subword.settings.MODELS)
def test_each_model_gives_a_small_source_more_room(model):
    texts = {"ja": [SAMPLE], "code": [CODE]}
    plain, same, mixed = (
        train(texts=texts, model=model, vocab_size=1500, mix=mix) for mix in (None, 1, 0)
    )
    assert same.to_json() == plain.to_json()
    assert mixed.count(SAMPLE) < 0.9 * plain.count(SAMPLE)
    assert mixed.count(CODE) > plain.count(CODE)


def test_shares_are_of_text_however_it_is_stored(tmp_path):
    (tmp_path / "ja.jsonl").write_text(json.dumps({"text": "猫" * 100, "other": "x" * 900}))
    (tmp_path / "en.txt").write_bytes(b"\xef\xbb\xbf" + b"cat\r\n" * 25)
    tok = train({"ja": tmp_path / "ja.jsonl", "en": tmp_path / "en.txt"}, mix=0.5)
    assert [one["bytes"] for one in tok.shares] == [300, 100]


def test_a_bad_mix_is_refused():
    texts = {"a": ["aa"], "b": ["bb"]}
    for mix, message in [
        (3, "1 / T"),
        (float("nan"), "power"),
        ({"a": 1}, "sources are a, b"),
        ({"a": 1, "b": 0}, "above 0"),
        ({"a": 1, "b": 1e-300}, "too far apart"),
    ]:
        with pytest.raises(subword.OptionError, match=message):
            train(texts=texts, mix=mix)
    with pytest.raises(subword.OptionError, match="only one"):
        train(texts=["a"], mix=0.3)
    with pytest.raises(subword.OptionError, match="words"):
        train(words={"a": 1}, sample=9)
    with pytest.raises(subword.InputError, match="no text in b"):
        train(texts={"a": ["a"], "b": []}, mix=0.3)
    with pytest.raises(subword.InputError, match="sample is in bytes"):
        train(texts=["word"], sample=1)


REGIONS = "".join(f" {letter * 2}" * 20_000 for letter in "abcdefgh")


def region_counts(tok):
    return {right: count for left, right, count in tok.history if left == " " and len(right) <= 2}


def test_a_sample_is_even_seeded_and_within_its_size():
    first, again, other = (train(texts=[REGIONS], sample=48_000, seed=seed) for seed in (1, 1, 2))
    assert first._contents() == again._contents()
    assert first.history != other.history
    for tok in (first, other):
        assert 47_000 < tok._notes["corpus"]["bytes"] <= 48_000
        assert len(region_counts(tok)) == 8
        assert all(1000 < count < 3000 for count in region_counts(tok).values())


@given(st.lists(TEXT, min_size=1, max_size=4), st.sampled_from([None, "lines", "paragraphs"]))
def test_a_sample_with_room_for_everything_changes_nothing(texts, documents):
    size = len("".join(texts).encode())
    whole, sampled = (train(texts=texts, documents=documents, sample=n) for n in (None, size))
    assert learned(sampled) == learned(whole)


@pytest.mark.parametrize("options", [{}, {"mecab": "training"}, {"pattern": r"\w+"}])
def test_a_sample_does_not_depend_on_blocks_or_threads(options, tmp_path):
    (tmp_path / "corpus.txt").write_text(SAMPLE * 3 + CODE[:30_000], encoding="utf-8")
    expected = train(texts=[SAMPLE * 3 + CODE[:30_000]], sample=9000, threads=1, **options)
    with small_blocks(100):
        assert train(tmp_path, sample=9000, **options)._contents() == expected._contents()


def test_a_sample_is_shared_as_the_mix_asks_as_far_as_sources_can_fill_it():
    texts = {"big": [REGIONS], "code": [CODE], "tiny": ["猫 " * 100]}
    tok = train(texts=texts, mix={"big": 3, "code": 1, "tiny": 4}, sample=40_400)
    assert [one["used_bytes"] for one in tok.shares] == pytest.approx(
        [30_000, 10_000, 400], rel=0.02
    )
    assert [one["share"] for one in tok.shares] == pytest.approx([3 / 8, 1 / 8, 1 / 2], rel=1e-3)


def test_the_command_shows_raw_and_effective_shares(in_tmp):
    (in_tmp / "en.txt").write_text("cat " * 300)
    (in_tmp / "ja.txt").write_text("猫" * 100, encoding="utf-8")
    start = ["train", "en=en.txt", "ja=ja.txt", "--merges", 3, "--force"]
    lines = run(*start, "--mix", "ja=0.6,en=0.4").stdout.splitlines()
    assert lines[2].split() == ["ja", "300", "20.0%", "6.00", "60.0%"]
    summary = json.loads(run(*start, "--mix", 0, "--sample", "1kB", "--json").stdout)
    assert summary["bytes"] <= 1000 < summary["sampled_from"]
    assert summary["shares"] == subword.load("tokenizer").shares
    assert [run(*start, *bad).returncode for bad in (["--mix", "ja"], ["--sample", "x"])] == [2, 2]


def test_text_with_no_breaks_is_sampled_too():
    tok = train(texts=["猫" * 100_000], pattern="猫猫", sample=30_000)
    assert 25_000 < tok._notes["corpus"]["bytes"] <= 30_000
