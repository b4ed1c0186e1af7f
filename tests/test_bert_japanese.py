"""To and from transformers' BertJapaneseTokenizer."""

import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from transformers import AutoTokenizer, BertJapaneseTokenizer

import subword
from support import (
    CODE,
    GRAPHEMES,
    HARD_TEXTS,
    SAMPLE,
    build_user_dict,
    japanese_text,
    run,
    train,
    words_of,
)

CORPUS = [SAMPLE, CODE[:5000], *HARD_TEXTS, "οδος οδοσ i̇"]
# transformers drops all that follows a NUL, and normalises by this Python's Unicode.
TEXTS = [
    "".join(char for char in text if char != "\0" and unicodedata.category(char) != "Cn")
    for text in [*CORPUS, SAMPLE * 30, "a[MASK]は"]
]
SHAPES = [{}, {"normalize": "nfkc"}, {"normalize": "nfkc", "lowercase": True}]


def recipe(**options):
    return train(texts=CORPUS, model="wordpiece", mecab="always", **options)


@pytest.fixture(scope="module", params=SHAPES, ids=str)
def exported(request, tmp_path_factory):
    tok, folder = recipe(**request.param), tmp_path_factory.mktemp("exported")
    tok.save(folder, format="bert-japanese")
    return tok, AutoTokenizer.from_pretrained(folder), subword.load(folder)


@settings(max_examples=200)
@given(japanese_text("[MASK]").filter(lambda text: "\x1c" not in text))
def test_an_export_gives_the_same_ids_in_transformers(exported, text):
    tok, live, _ = exported
    assert type(live) is BertJapaneseTokenizer
    assert live.encode(text) == tok.encode(text, add_special_tokens=True, parse_special=True)


@settings(max_examples=200)
@given(japanese_text("[MASK]", *GRAPHEMES))
def test_a_loaded_folder_gives_the_ids_of_transformers_even_inside_graphemes(exported, text):
    _, live, loaded = exported
    ids = loaded.encode(text, add_special_tokens=True, parse_special=True)
    assert (ids, loaded.decode(ids)) == (live.encode(text), live.decode(ids))


def test_hard_and_long_texts_pairs_and_other_routes(exported, tmp_path):
    tok, live, loaded = exported
    loaded.save(tmp_path / "own")
    loaded.save(tmp_path / "again", format="bert-japanese")
    expected = dict(live(TEXTS, TEXTS[::-1], padding=True, return_token_type_ids=True))
    for copy in (loaded, *map(subword.load, [live, tmp_path / "own", tmp_path / "again"])):
        arrays = copy(TEXTS, TEXTS[::-1], parse_special=True, return_token_type_ids=True)
        assert {key: rows.tolist() for key, rows in arrays.items()} == expected
    assert (len(live), loaded.history) == (tok.vocab_size, tok.history)


def tohoku_folder(path, vocab, **config):
    """Laid out as cl-tohoku's models are: a vocab.txt and a short config."""
    path.mkdir(exist_ok=True)
    lines = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *vocab]
    (path / "vocab.txt").write_bytes("".join(f"{line}\n" for line in lines).encode())
    config = {
        "do_lower_case": False,
        "word_tokenizer_type": "mecab",
        "subword_tokenizer_type": "wordpiece",
        "mecab_kwargs": {"mecab_dic": "unidic_lite"},
        **config,
    }
    (path / "tokenizer_config.json").write_text(json.dumps(config))
    return path


@pytest.mark.parametrize(
    "config",
    [
        {"tokenizer_class": "BertJapaneseTokenizer", "model_max_length": 512},
        {"mecab_kwargs": None, "do_lower_case": True},
        {"mecab_kwargs": {"mecab_dic": "ipadic"}},
        {"subword_tokenizer_type": "character"},
    ],
    ids=str,
)
def test_a_folder_as_cl_tohoku_lays_it_out(config, tmp_path):
    folder = tohoku_folder(tmp_path, list(recipe(normalize="nfkc").vocab)[5:], **config)
    tok, live = subword.load(folder), BertJapaneseTokenizer.from_pretrained(folder)
    rows = tok.encode_batch(TEXTS, add_special_tokens=True, parse_special=True)
    assert rows.tolist() == live(TEXTS)["input_ids"]
    assert words_of("ｶﾞｲﾄﾞを 使う", tok.tokenize("ｶﾞｲﾄﾞを 使う")) == ["ｶﾞｲﾄﾞ", "を", "使う"]
    assert (tok.pad_id, tok.unk_id) == (0, 1)


def test_added_tokens_and_a_stray_tokenizer_json(tok, tmp_path):
    live = BertJapaneseTokenizer.from_pretrained(tohoku_folder(tmp_path, ["猫", "の", "は"]))
    live.add_tokens(["ねこ缶", "ＡＩ"])
    live.add_special_tokens({"extra_special_tokens": ["<ent>"]})
    live.save_pretrained(tmp_path)
    (tmp_path / "tokenizer.json").write_text(tok.to_json(), encoding="utf-8")
    text, loaded = "猫のねこ缶<ent>はAIＡＩ", subword.load(tmp_path)
    assert loaded.encode(text, True, True) == live.encode(text)
    assert loaded.vocab["<ent>"] not in loaded.encode(text)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"word_tokenizer_type": "sudachi"}, "sudachi"),
        ({"subword_tokenizer_type": "sentencepiece"}, "sentencepiece"),
        ({"mecab_kwargs": {"mecab_option": "-M 5"}}, "mecab_option"),
        ({"mecab_kwargs": {"mecab_dic": None}}, "no dictionary"),
        ({"added_tokens_decoder": {"9": {"content": "x"}}}, "'x' has the id 9"),
        ({"added_tokens_decoder": [1]}, "damaged"),
    ],
)
def test_a_setting_that_is_not_implemented_is_refused_by_name(config, message, tmp_path):
    with pytest.raises(subword.LoadError, match=message):
        subword.load(tohoku_folder(tmp_path, [], **config))


def test_dictionaries_and_special_tokens_go_with_an_export(in_tmp):
    text = "自然言語処理を使う"
    special = [{"unk": "<unk>", "cls": "<s>", "sep": "</s>"}, "<ent>"]
    tok = recipe(user_dict=build_user_dict(in_tmp / "a b", "言語処理"), special_tokens=special)
    tok.save("own")
    assert run("convert", "own", "--format", "bert-japanese", "-o", "own").returncode == 1
    assert (
        run("convert", "own", "--format", "bert-japanese", "-o", "own", "--force").returncode == 0
    )
    assert not Path("own/tokenizer.json").exists()
    live, expected = AutoTokenizer.from_pretrained("own"), tok.encode(f"{text}<ent>", True, True)
    assert live.encode(f"{text}<ent>") == subword.load("own").encode(f"{text}<ent>", True, True)
    assert (live.encode(f"{text}<ent>"), len(live)) == (expected, tok.vocab_size)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "bpe"}, "not WordPiece"),
        ({"mecab": None}, "not trained with"),
        ({"normalize": "nfc"}, "NFKC or not at all"),
        ({"split": "bert"}, "split besides"),
        ({"special_tokens": []}, "CLS"),
    ],
)
def test_an_export_that_would_change_ids_is_refused(options, message, tmp_path):
    tok = train(texts=["猫"], **{"model": "wordpiece", "mecab": "always", **options})
    with pytest.raises(subword.OptionError, match=message):
        tok.save(tmp_path, format="bert-japanese")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("file", ["special_tokens_map.json", "tokenizer_config.json"])
def test_special_tokens_as_older_and_newer_transformers_list_them(file, tmp_path):
    named = {"extra_special_tokens": {"a_token": "[unused0]", "b_token": "<e1>", "c_token": "<c>"}}
    tohoku_folder(tmp_path, ["[unused0]", "猫"], **named if "config" in file else {})
    (tmp_path / "added_tokens.json").write_text('{"<e1>": 7}')
    if "map" in file:
        (tmp_path / file).write_text('{"additional_special_tokens": ["[unused0]", "<e1>", "<c>"]}')
    text, tok = "猫[unused0]<e1><c>", subword.load(tmp_path)
    assert tok.encode(text, True, True) == BertJapaneseTokenizer.from_pretrained(tmp_path).encode(
        text
    )
    assert {5, 7, 8}.isdisjoint(tok.encode(text))


def test_an_ordinary_save_over_an_export_leaves_no_vocabulary_to_load_without_mecab(tmp_path):
    for format in ("bert-japanese", "folder"):
        recipe().save(tmp_path, format=format)
    assert not (tmp_path / "vocab.txt").exists()


def test_an_edited_vocabulary_has_no_history(tmp_path):
    recipe().save(tmp_path, format="bert-japanese")
    file = tmp_path / "vocab.txt"
    file.write_bytes(file.read_bytes().replace(b"[MASK]\n", b"[MASK]\n[unused0]\n"))
    assert subword.load(tmp_path).history == []
