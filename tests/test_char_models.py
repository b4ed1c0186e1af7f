"""Training WordPiece, character BPE and Unigram."""

import json
import math
import pickle
import random
import re
from collections import Counter

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

import naive
import subword
from models import ids_in_1_x, without_new
from subword.settings import MODELS, SCORES, SPLITS
from support import CODE, HARD_TEXTS, SAMPLE, japanese_text, run, small_blocks, train, unicode_text

TEXTBOOK = {"たのしい": 6, "たのしさ": 2, "うつくしい": 4, "うつくしさ": 1}
KANJI = [chr(0x4E00 + index) for index in range(2000)]
CORPUS = [SAMPLE, CODE[:20_000]]

counted_words = st.dictionaries(
    st.text("ああいのし猫ab#𠮷", min_size=1, max_size=9),
    st.sampled_from([1, 1, 2, 3, 7, 50, 1000]),
    min_size=1,
    max_size=25,
)


def test_the_textbook_example():
    tok = train(words=TEXTBOOK, model="char-bpe", min_count=1, byte_fallback=False)
    assert tok.history == [
        ("し", "い", 10),
        ("た", "の", 8),
        ("たの", "しい", 6),
        ("う", "つ", 5),
        ("うつ", "く", 5),
        ("うつく", "しい", 4),
        ("し", "さ", 3),
        ("たの", "しさ", 2),
        ("うつく", "しさ", 1),
    ]
    assert tok.vocab_size - len(tok.special_tokens) == 17
    assert tok.tokenize("うつくしさ猫").pieces == ["うつくしさ", "<unk>"]


@pytest.mark.parametrize("score", SCORES)
@settings(max_examples=150)
@given(counted_words, st.integers(1, 3), st.sampled_from([4, 9, 256]), st.sampled_from([1, 3]))
def test_wordpiece_equals_the_naive_version(score, words, min_count, max_bytes, threads):
    options = {"score": score, "min_count": min_count}
    with small_blocks(16):
        tok = train(
            words=words, model="wordpiece", max_token_bytes=max_bytes, threads=threads, **options
        )
    expected = naive.train_on_chars(words, 5000, prefix="##", max_bytes=max_bytes, **options)
    assert tok.history == expected
    assert len(tok.vocab) == tok.vocab_size


@pytest.mark.parametrize("score", SCORES[1:])
def test_a_ratio_score_equals_the_naive_version_with_more_pairs_than_its_queue_holds(score):
    rng = random.Random(1)
    weights = [1 / (rank + 20) for rank in range(150)]
    words = Counter("".join(rng.choices(KANJI[:150], weights, k=4)) for _ in range(2500))
    tok = train(words=words, model="wordpiece", score=score, merges=40, min_count=1)
    assert tok.history == naive.train_on_chars(words, 40, prefix="##", score=score, min_count=1)


@given(counted_words, st.integers(1, 3))
def test_character_bpe_equals_the_naive_version(words, min_count):
    tok = train(words=words, model="char-bpe", min_count=min_count)
    assert tok.history == naive.train_on_chars(words, 5000, min_count=min_count)


@pytest.mark.parametrize("model", MODELS[1:])
@settings(max_examples=20)
@given(japanese_text(), st.integers(4, 40))
def test_results_do_not_depend_on_threads_or_blocks(model, text, block):
    split = "sentence" if model == "char-bpe" else None
    expected = train(texts=["a" + text], model=model, split=split, threads=1, min_count=1)
    with small_blocks(block):
        tok = train(texts=["a" + text], model=model, split=split, threads=3, min_count=1)
    assert tok.to_json() == expected.to_json()


@pytest.fixture(scope="module")
def every_shape():
    shapes = [{"model": model, "split": split} for model in MODELS for split in SPLITS]
    shapes.remove({"model": "wordpiece", "split": "sentence"})
    for model in MODELS:
        shapes.append({"model": model, "pattern": r"\w+ ?", "normalize": "nfc"})
        shapes.append({"model": model, "normalize": "nfkc", "lowercase": True})
        shapes.append({"model": model, "mecab": "training"})
    shapes += [{"model": model, "byte_fallback": False} for model in ("char-bpe", "unigram")]
    return [(shape, train(texts=CORPUS, vocab_size=1300, **shape)) for shape in shapes]


def test_tokenizers_gives_the_same_ids_and_text_for_every_shape(every_shape, tmp_path):
    texts = [*HARD_TEXTS, *CORPUS, "<0x41> <unk> [UNK]"]
    for shape, tok in every_shape:
        tok.save(tmp_path)
        rows = tok.encode_batch(texts, add_special_tokens=True, parse_special=True).tolist()
        assert rows == ids_in_1_x(tmp_path / "tokenizer.json", texts), shape
        reference = tokenizers.Tokenizer.from_str(tok.to_json())
        for text in map(without_new, texts):
            ids = tok.encode(text, add_special_tokens=True, parse_special=True)
            assert reference.encode(text).ids == ids, (shape, text)
            assert reference.decode(ids, skip_special_tokens=False) == tok.decode(ids)


@settings(max_examples=30)
@given(st.one_of(unicode_text(), japanese_text("<0x41>", "<unk>", "▅", "\0")))
def test_with_bytes_the_round_trip_is_exact(every_shape, text):
    for shape, tok in every_shape:
        if shape["model"] != "wordpiece" and not {"normalize", "byte_fallback"} & set(shape):
            assert tok.decode(tok.encode(text)) == text, shape


@pytest.mark.parametrize("model", MODELS[1:])
def test_a_saved_folder_runs_in_auto_tokenizer_and_keeps_its_history(model, tmp_path):
    tok = train(texts=CORPUS, model=model, vocab_size=1300)
    tok.save(tmp_path)
    expected = {key: rows.tolist() for key, rows in tok([SAMPLE, "a"], ["b", "c"]).items()}
    live = AutoTokenizer.from_pretrained(tmp_path)
    assert dict(live([SAMPLE, "a"], ["b", "c"], padding=True)) == expected
    for copy in (subword.load(tmp_path), pickle.loads(pickle.dumps(tok))):
        assert (copy.to_json(), copy.history) == (tok.to_json(), tok.history)


def test_wordpiece_is_berts_by_default(tmp_path):
    tok = train(texts=["Unable, unusable 猫猫"] * 2, model="wordpiece")
    assert tok.special_tokens == {"[PAD]": 0, "[UNK]": 1, "[CLS]": 2, "[SEP]": 3, "[MASK]": 4}
    pieces = tok.tokenize("Unable,猫猫 ?", add_special_tokens=True).pieces
    assert pieces == ["[CLS]", "Unable", ",", "猫", "猫", "[UNK]", "[SEP]"]
    tok.save(tmp_path / "vocab.txt", format="vocab.txt")
    assert subword.load(tmp_path / "vocab.txt", lowercase=False).encode(SAMPLE) == tok.encode(
        SAMPLE
    )


def test_lowercase_wordpiece_keeps_marks():
    tok = train(texts=["ガ CAFÉ"] * 2, model="wordpiece", lowercase=True)
    assert tok.tokenize("ガ CAFÉ").pieces == ["ガ", "café"]


@pytest.mark.parametrize("model", ["wordpiece", "char-bpe", "unigram"])
def test_a_model_that_can_lose_text_always_has_an_unknown_token(model):
    tok = train(texts=["aa"], model=model, byte_fallback=False, special_tokens=[])
    assert tok.encode("猫") == [tok.unk_id]
    named = train(texts=["aa"], model=model, byte_fallback=False, special_tokens={"unk": "a?"})
    assert named.tokenize("猫").pieces == list(named.special_tokens) == ["a?"]


@pytest.mark.parametrize("model", MODELS[1:])
def test_text_never_spells_a_special_token(model):
    texts = ["＜s＞ ＜s＞ ａ ａ <0x41> <0x41>"]
    options = {"split": "whitespace", "normalize": "nfkc", "special_tokens": ["<s>", "a"]}
    tok = train(texts=texts * 9, model=model, **options)
    assert len(tok.vocab) == tok.vocab_size
    assert not {tok.vocab["<s>"], tok.vocab["a"]} & set(tok.encode(texts[0]))


def test_by_sentence_merges_cross_spaces_but_not_lines():
    tok = train(texts=["of the\nof the\n\nof the\n"], model="char-bpe", split="sentence")
    assert tok.tokenize("of the\nof the").pieces == ["of the", "\n", "of the"]


def test_there_is_no_hidden_cap_on_the_alphabet():
    tok = train(texts=["".join(KANJI)], model="wordpiece", vocab_size=8000)
    assert set(tok.vocab) >= {*KANJI, *("##" + char for char in KANJI)}
    assert tok.unk_id not in tok.encode("".join(KANJI))


def test_each_kept_character_has_both_forms():
    assert train(texts=["xa"], model="wordpiece").tokenize("ax").pieces == ["a", "##x"]


@pytest.mark.parametrize(
    ("model", "kept", "fate"),
    [("wordpiece", 247, "[UNK]"), ("char-bpe", 122, "bytes"), ("unigram", 121, "bytes")],
)
def test_an_alphabet_that_does_not_fit_keeps_the_commonest_and_reports_coverage(model, kept, fate):
    words = {char: 2 if index >= 2000 - kept else 1 for index, char in enumerate(KANJI)}
    coverage = f"{2 * kept / (2000 + kept):.3%}"
    message = f"2,000 characters. The commonest {kept} .* {coverage}.* {re.escape(fate)}"
    with pytest.warns(subword.ShortfallWarning, match=message):
        tok = subword.train(words=words, model=model, vocab_size=500)
    assert tok.vocab_size <= 500
    assert [char for char in KANJI if char in tok.vocab] == KANJI[-kept:]


@pytest.mark.parametrize("model", MODELS[1:])
def test_vocab_size_is_met_or_the_shortfall_is_explained(model):
    assert subword.train(texts=[CODE], model=model, vocab_size=900).vocab_size == 900
    with pytest.warns(subword.ShortfallWarning, match="learned only .* min_count"):
        subword.train(texts=["cat"] * 2, model=model, vocab_size=500)


@pytest.mark.parametrize("model", MODELS[1:])
def test_huge_counts_and_huge_words(model):
    tok = train(words={"ab": 3_000_000_000, "cd": 5}, model=model)
    assert tok.tokenize("ab").pieces == ["ab"]
    tok = train(words={"a" * 100_000: 1}, model=model, max_token_bytes=20)
    assert max(len(token.removeprefix("##")) for token in tok.vocab) in range(16, 21)


@pytest.mark.parametrize("model", MODELS[1:])
def test_the_same_command_twice_gives_identical_files(model, in_tmp):
    (in_tmp / "a.txt").write_bytes((SAMPLE + CODE).encode())
    for threads in "12":
        flags = ["--model", model, "--vocab-size", 2000, "--threads", threads, "-o", threads]
        assert "a coverage of 100.000%" in run("train", "a.txt", *flags).stdout
    x, y = ({file.name: file.read_bytes() for file in (in_tmp / o).iterdir()} for o in "12")
    assert x == y


def test_unigram_has_probabilities_and_the_commonest_words(monkeypatch):
    tok = train(texts=[CODE], model="unigram", vocab_size=1500)
    pieces = json.loads(tok.to_json())["model"]["vocab"][256:-2]
    assert 0.5 < sum(math.exp(score) for _, score in pieces) < 1.01
    commonest = Counter(re.findall(r"(?<=\w) [a-z]+\b", CODE)).most_common(30)
    assert all(word in tok.vocab for word, _ in commonest)
    monkeypatch.setattr("subword.unigram.PROCESS_BYTES", 0)
    assert train(texts=[CODE], model="unigram", vocab_size=1500).to_json() == tok.to_json()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "unigram"}, "Give vocab_size"),
        ({"score": "sum"}, "score is for the model wordpiece"),
        ({"model": "wordpiece", "score": "best"}, "'likelihood'"),
        ({"model": "wordpiece", "split": "sentence"}, "no spaces"),
        ({"model": "wordpiece", "merges": None, "vocab_size": 6}, "at least 7"),
        ({"model": "char-bpe", "whole_chars": False}, "Leave whole_chars out"),
        ({"model": "char-bpe", "special_tokens": ["<0x41>"]}, "byte token"),
        ({"byte_fallback": False}, "use char-bpe"),
    ],
)
def test_what_a_model_cannot_do_is_refused(options, message):
    with pytest.raises(subword.OptionError, match=message):
        subword.train(**{"texts": ["aa aa"], "merges": 1, **options})


@pytest.mark.parametrize("count", [10**8, 2**61])
def test_unigram_keeps_a_character_however_rare(count):
    words = {"the": count, "he": count, "猫犬": 1}
    tok = train(words=words, model="unigram", vocab_size=8, byte_fallback=False)
    assert (tok.tokenize("猫犬").pieces, tok.vocab_size) == (["猫", "犬"], 8)
