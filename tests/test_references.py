"""A saved folder gives the same ids in transformers, tokenizers 0.23 and tokenizers 1.x."""

import json

import pytest
import tokenizers
from hypothesis import given
from transformers import AutoTokenizer

import subword
from models import ids_in_1_x
from support import CLASSIC, CODE, HARD_TEXTS, SAMPLE, train, unicode_text

SETTINGS = {
    "default": {},
    "classic": CLASSIC,
    "gpt4": {"split": "gpt4", "normalize": "nfc", "special_tokens": []},
    "whitespace": {"split": "whitespace", "normalize": "nfkc", "lowercase": True},
    "pattern": {
        "pattern": r"\w+|[^\w\s]+",
        "special_tokens": {"bos": "<s>", "eos": "<｜終 わり｜>", "unk": "Zürich"},
    },
}
TEXTS = [*HARD_TEXTS, SAMPLE, CODE, "a<|endoftext|> <s>Zürich<｜終 わり｜>\n"]

# tokenizers 0.23 normalises by an older Unicode, which lacks these two characters.
TEXTS_FOR_0_23 = [text.replace("㋿", "").replace("\U0001ccd6", "") for text in TEXTS]


@pytest.fixture(scope="module", params=SETTINGS)
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    tok = train(texts=TEXTS, merges=3000, min_count=1, **SETTINGS[request.param])
    tok.save(folder)
    return tok, folder


def ids_of(tok, texts):
    return tok.encode_batch(texts, parse_special=True).tolist()


def test_tokenizers_0_23(saved):
    tok, folder = saved
    reference = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert [e.ids for e in reference.encode_batch(TEXTS_FOR_0_23)] == ids_of(tok, TEXTS_FOR_0_23)
    assert reference.get_vocab() == tok.vocab


def test_auto_tokenizer(saved):
    tok, folder = saved
    reference = AutoTokenizer.from_pretrained(folder)
    assert reference(TEXTS_FOR_0_23)["input_ids"] == ids_of(tok, TEXTS_FOR_0_23)
    assert reference.decode(tok.encode(CODE)) == tok.decode(tok.encode(CODE))
    assert len(reference) == reference.vocab_size == tok.vocab_size
    for role in ("eos", "bos", "pad", "unk"):
        assert getattr(reference, f"{role}_token_id") == getattr(tok, f"{role}_id")


def test_a_folder_that_transformers_saved_again_loads(saved, tmp_path):
    tok, folder = saved
    AutoTokenizer.from_pretrained(folder).save_pretrained(tmp_path)
    loaded = subword.load(tmp_path)
    assert (ids_of(loaded, TEXTS), loaded.eos_id) == (ids_of(tok, TEXTS), tok.eos_id)


def test_tokenizers_1_x(saved):
    tok, folder = saved
    assert ids_in_1_x(folder / "tokenizer.json", TEXTS) == ids_of(tok, TEXTS)


@pytest.fixture(scope="module", params=["default", "classic"])
def pair(request):
    tok = train(texts=TEXTS, merges=3000, min_count=1, **SETTINGS[request.param])
    return tok, tokenizers.Tokenizer.from_str(tok.to_json())


def assert_same_tokens(tok, reference, text):
    ours = tok.tokenize(text, parse_special=True, add_special_tokens=True)
    theirs = reference.encode(text)
    assert (ours.ids, ours.offsets, ours.word_ids) == (theirs.ids, theirs.offsets, theirs.word_ids)


@given(unicode_text())
def test_ids_offsets_and_words_on_any_text(pair, text):
    assert_same_tokens(*pair, text)


def test_ids_offsets_and_words_on_a_text_that_is_cut_among_threads(pair):
    assert_same_tokens(*pair, CODE + SAMPLE * 100 + "".join(HARD_TEXTS))


def test_a_frame_goes_around_each_document_only_when_asked(tmp_path):
    plain = train(texts=[SAMPLE], special_tokens=["<s>", "</s>"])
    reference = tokenizers.Tokenizer.from_str(plain.to_json())
    reference.post_processor = tokenizers.processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=list(plain.special_tokens.items())
    )
    reference.enable_truncation(4)
    reference.save(str(tmp_path / "framed.json"))
    reference.no_truncation()

    subword.load(tmp_path / "framed.json").save(tmp_path / "again")
    tok = subword.load(tmp_path / "again")
    texts = ["", "猫", SAMPLE * 200]
    for text in texts:
        assert_same_tokens(tok, reference, text)
        assert tok.encode(text) == plain.encode(text)
    expected = [encoding.ids for encoding in reference.encode_batch(texts)]
    assert tok.encode_batch(texts, add_special_tokens=True).tolist() == expected


def test_merges_out_of_order_apply_as_in_tokenizers(pair, tmp_path):
    spec = json.loads(pair[0].to_json())
    spec["model"]["merges"].reverse()
    (tmp_path / "reversed.json").write_text(json.dumps(spec))
    reference = tokenizers.Tokenizer.from_str(json.dumps(spec))
    assert_same_tokens(subword.load(tmp_path / "reversed.json"), reference, SAMPLE + CODE[:9000])
