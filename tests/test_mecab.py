"""MeCab's cuts in training and encoding, judged by fugashi itself."""

import json
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

import naive
import subword
from models import without_new
from subword.settings import MODELS, PATTERN_SPLITS
from support import (
    CODE,
    GRAPHEMES,
    HARD_TEXTS,
    PATTERNS,
    SAMPLE,
    japanese_text,
    learned,
    run,
    small_blocks,
    train,
    unicode_text,
    words_of,
)

SENTENCE = "自然言語処理にディープラーニングを使う"
WORDS = ["自然", "言語", "処理", "に", "ディープ", "ラーニング", "を", "使う"]

awkward = japanese_text(*GRAPHEMES, "\0", "<|endoftext|>")


@pytest.fixture(scope="module")
def always():
    return {
        model: train(texts=[SAMPLE, SENTENCE], model=model, mecab="always", min_count=1)
        for model in MODELS
    }


@pytest.fixture(scope="module")
def bpe(always):
    return always["bpe"]


@pytest.fixture
def requests(monkeypatch):
    """The passages that MeCab is given in this process."""
    seen, reply = [], subword.mecab._reply

    def spy(key, request):
        seen.extend(request.decode().split("\0"))
        return reply(key, request)

    monkeypatch.setattr("subword.mecab._reply", spy)
    monkeypatch.setattr("subword.mecab.PROCESS_BYTES", 1 << 40)
    return seen


@pytest.mark.parametrize("model", MODELS)
def test_the_textbooks_words(always, model):
    assert words_of(SENTENCE, always[model].tokenize(SENTENCE)) == WORDS


@settings(max_examples=300)
@given(st.one_of(awkward, unicode_text()))
def test_the_round_trip_is_exact(always, text):
    for model in ("bpe", "char-bpe", "unigram"):
        assert always[model].decode(always[model].encode(text)) == text


def test_hard_texts(bpe):
    for text in HARD_TEXTS:
        assert bpe.decode(bpe.encode(text)) == text
        # The regex module has a newer Unicode, with more ideographs.
        old = without_new(text)
        assert words_of(old, bpe.tokenize(old)) == naive.mecab_words(PATTERNS["default"], old)


@pytest.mark.parametrize("split", PATTERN_SPLITS)
@given(awkward)
def test_words_are_the_splits_with_mecabs_cuts_and_no_token_crosses_one(split, text):
    words = naive.mecab_words(PATTERNS[split], text)
    options = {"split": split, "min_count": 1, "special_tokens": []}
    tok = train(texts=[text, "a"], mecab="always", **options)
    assert learned(tok) == learned(train(words=Counter([*words, "a"]), **options))
    # Every word was seen, so it is one token.
    tokens = tok.tokenize(text)
    assert tokens.pieces == words
    assert tokens.offsets == list(pairwise(accumulate(map(len, words), initial=0)))


@given(awkward)
def test_no_token_of_any_model_crosses_a_cut(always, text):
    cuts = naive.japanese_cuts(text)
    for model in ("bpe", "char-bpe", "unigram"):
        for start, end in always[model].tokenize(text).offsets:
            assert cuts.isdisjoint(range(start + 1, end))


@given(awkward)
def test_training_mode_learns_the_same_and_gives_an_ordinary_tokenizer(text):
    always, training = (train(texts=[text, "a"], mecab=use) for use in ("always", "training"))
    assert learned(training) == learned(always)
    assert json.loads(training.to_json()) == json.loads(always.to_json())["tokenizer"]


def test_wordpiece_in_training_mode_learns_the_forms_that_encoding_needs():
    tok = train(texts=[SENTENCE] * 2, model="wordpiece", mecab="training")
    words = {WORDS[0]: 2} | {(word,): 2 for word in WORDS[1:]}
    assert tok.history == naive.train_on_chars(words, 5000, prefix="##")
    assert tok.tokenize(SENTENCE).pieces == [WORDS[0], *(f"##{word}" for word in WORDS[1:])]
    assert tok.unk_id not in tok.encode(SENTENCE * 10)


def test_text_with_no_japanese_never_reaches_mecab(bpe, requests, in_tmp):
    text = CODE + "Ünïcödé “quotes” किताब 한국어 😀。、"
    plain = subword.tokenizer.from_contents(
        json.dumps(json.loads(bpe.to_json())["tokenizer"]).encode(), {}, {}
    )
    assert bpe.encode(text) == plain.encode(text)
    assert (
        bpe.encode_batch(text.split("\n")).tolist() == plain.encode_batch(text.split("\n")).tolist()
    )
    assert learned(train(texts=[text], mecab="always")) == learned(train(texts=[text]))
    assert requests == []
    bpe.encode(f"{CODE}\nの猫 cat\r\n{CODE}")
    assert requests == ["の猫 cat"]


def test_json_lines_may_spell_japanese_with_escapes(in_tmp):
    texts = [SENTENCE, "𠮷𠮷𠮷𠮷", "㍿㍿"]
    for text in texts:
        (in_tmp / "a.jsonl").write_text(json.dumps({"text": text}))
        options = {"mecab": "always", "normalize": "nfkc", "min_count": 1}
        assert learned(train("a.jsonl", **options)) == learned(train(texts=[text], **options))


@pytest.mark.parametrize("model", ["bpe", "wordpiece"])
def test_offsets_and_word_ids_go_back_through_normalisation(model):
    text = "ＡＩのｶﾞｲﾄﾞは㍿で İΣ"
    options = {"normalize": "nfkc", "lowercase": True, "min_count": 1}
    tok = train(texts=[text], model=model, mecab="always", **options)
    tokens = tok.tokenize(text)
    assert tokens.pieces[:7] == ["ai", "の", "ガイド", "は", "株式", "会社", "で"]
    assert words_of(text, tokens)[:7] == ["ＡＩ", "の", "ｶﾞｲﾄﾞ", "は", "㍿", "㍿", "で"]
    assert tokens.offsets[-1][1] == len(text)
    arrays = tok(
        [text], add_special_tokens=False, return_offsets_mapping=True, return_word_ids=True
    )
    assert list(map(tuple, arrays["offset_mapping"][0].tolist())) == tokens.offsets
    assert arrays["word_ids"][0].tolist() == tokens.word_ids


@pytest.mark.parametrize("model", ["bpe", "wordpiece"])
@settings(max_examples=60)
@given(st.lists(awkward, max_size=5), st.integers(4, 60), st.booleans())
def test_results_do_not_depend_on_blocks(always, model, texts, block, parse_special):
    tok, options = always[model], {"model": model, "mecab": "always", "min_count": 1}
    expected = train(texts=[*texts, "a"], **options).to_json()
    with small_blocks(block):
        rows = tok.encode_batch(texts, parse_special=parse_special).tolist()
        assert train(texts=[*texts, "a"], **options).to_json() == expected
    assert rows == [tok.encode(text, parse_special=parse_special) for text in texts]


def covers_all(tok, text):
    """Whether the tokens cover all but whitespace, and every route gives the same ids."""
    arrays = tok([text], add_special_tokens=False, return_offsets_mapping=True)
    spans = arrays["offset_mapping"][0].tolist()
    gaps = (text[end:start] for (_, end), (start, _) in pairwise([(0, 0), *spans, (len(text), 0)]))
    return not "".join(gaps).strip() and arrays["input_ids"][0].tolist() == tok.encode(text)


@pytest.mark.parametrize("model", ["bpe", "wordpiece"])
@pytest.mark.parametrize(
    "text",
    [
        pytest.param((SENTENCE + "。") * 46_000, id="2.7 MB"),
        pytest.param("猫" + "a " * 400_000, id="one-letter words"),
        pytest.param("猫\0" + SENTENCE, id="NUL"),
        pytest.param("猫" + " " * 65_600 + SENTENCE, id="65,600 spaces"),
        pytest.param(f"  {SENTENCE} \t {SENTENCE}\u3000\u3000 \n", id="gaps"),
    ],
)
def test_what_crashes_fugashi_or_makes_it_drop_text(always, model, text):
    tok = always[model]
    assert covers_all(tok, text)
    if model == "bpe":
        assert tok.decode(tok.encode(text)) == text
    if SENTENCE in text:
        end = text[text.rindex(SENTENCE) :]
        assert tok.encode(text)[-len(tok.encode(end)) :] == tok.encode(end)


@pytest.mark.parametrize("letter", "aあア1！")
def test_a_long_run_of_one_kind_goes_in_short_passages(bpe, requests, letter):
    text = f"猫{letter * 20_000}猫"
    assert bpe.decode(bpe.encode(text)) == text
    assert 0 < max(map(len, requests)) < 1000


def test_a_long_line_has_the_words_that_mecab_finds_in_the_whole(bpe, requests):
    text = SAMPLE.replace("\n", "") * 40
    assert words_of(text, bpe.tokenize(text)) == naive.mecab_words(PATTERNS["default"], text)
    assert len(requests) > 2
    assert max(len(passage.encode()) for passage in requests) < 65_535


def test_50_mb_with_no_newline(bpe):
    sentence = SENTENCE + "。"
    times = 50_000_000 // len(sentence.encode())
    [ids] = bpe.encode_batch([sentence * times])
    assert (ids.reshape(times, -1) == bpe.encode(sentence)).all()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("grapheme", GRAPHEMES)
def test_no_cut_falls_inside_a_grapheme(always, model, grapheme):
    text = f"猫{grapheme}の{grapheme}{grapheme}"
    edges = {0, *accumulate(map(len, words_of(text, always[model].tokenize(text))))}
    of_split = accumulate(map(len, naive.split(PATTERNS["default"], text)))
    allowed = {match.start() for match in regex.finditer(r"\X|$", text)}
    assert edges <= allowed | (set() if model == "wordpiece" else set(of_split))


def test_results_outlive_later_calls_threads_and_pickling(bpe):
    first = bpe.tokenize(SENTENCE)
    lines = SAMPLE.split("\n") * 5
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(bpe.encode, lines)) == bpe.encode_batch(lines).tolist()
    assert first.pieces == pickle.loads(pickle.dumps(bpe)).tokenize(SENTENCE).pieces == WORDS


def test_the_flag_alone_means_always(in_tmp):
    (in_tmp / "a.txt").write_bytes(f"{SENTENCE}\n".encode() * 2)
    for output, flag in [("x", ["--mecab"]), ("y", ["--mecab", "training"])]:
        assert run("train", *flag, "a.txt", "--merges", 60, "-o", output).returncode == 0
        assert json.loads(run("encode", output, "a.txt", "--pieces").stdout.split("\n")[0]) == WORDS
    assert ["MeCab" in repr(subword.load(output)) for output in "xy"] == [True, False]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"mecab": True}, subword.OptionError, "'always', 'training'"),
        ({"mecab": None, "mecab_dict": "ipadic"}, subword.OptionError, "needs mecab"),
        ({"mecab": "training", "texts": None, "words": {"a": 1}}, subword.OptionError, "already"),
        ({"mecab_dict": "nowhere"}, FileNotFoundError, "nowhere/sys.dic"),
        ({"mecab_dict": "unidic"}, subword.OptionError, "pip install unidic"),
        ({"user_dict": "none.dic"}, FileNotFoundError, "none.dic"),
        ({"user_dict": __file__}, subword.OptionError, "MeCab cannot start"),
    ],
)
def test_a_bad_argument_is_named(options, error, message):
    with pytest.raises(error, match=message):
        subword.train(**{"texts": ["aa aa"], "merges": 1, "mecab": "always", **options})
