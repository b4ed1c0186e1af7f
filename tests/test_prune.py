"""Cutting a vocabulary down by use."""

import json
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import subword
from models import ALL, TEXTS, assert_others_agree, pair
from support import CLASSIC, CODE, SAMPLE, japanese_text, run, train, unicode_text

LOSSLESS = [{}, CLASSIC, {"model": "char-bpe"}, {"model": "unigram"}, {"mecab": "always"}]
LOSSY = [
    {"model": "wordpiece"},
    *({"model": m, "byte_fallback": False} for m in ("char-bpe", "unigram")),
]
TEXT = unicode_text() | japanese_text()


def least_size(base, texts):
    with pytest.raises(subword.OptionError, match="at least") as refusal:
        subword.prune(base, texts=texts, vocab_size=1)
    return int(re.search(r"at least (\d+)", str(refusal.value))[1])


def assert_cut_as_before(base, result, texts):
    """Returns how many of the texts used only kept tokens."""
    sources, checked = result.sources, 0
    for text in texts:
        ids = base.encode(text)
        if set(ids) <= set(sources.values()) - {base.unk_id}:
            assert [sources[id_] for id_ in result.tokenizer.encode(text)] == ids
            checked += 1
    return checked


@settings(max_examples=250)
@given(TEXT, TEXT, st.sampled_from(LOSSLESS + LOSSY), st.floats(0, 1))
def test_nothing_is_lost_and_kept_tokens_cut_as_before(old, used, options, share):
    base = train(texts=[old, used, "the cat"] * 2, **options)
    corpus = [used, "cat"]
    least = least_size(base, corpus)
    size = least + round(share * (base.vocab_size - least))
    result = subword.prune(base, texts=corpus, vocab_size=size)
    tok = result.tokenizer

    assert tok.vocab_size == size
    assert {
        token: result.sources[id_] for token, id_ in tok.vocab.items()
    }.items() <= base.vocab.items()
    assert list(tok.special_tokens) == list(base.special_tokens)
    assert not subword.lint(tok).errors
    assert_cut_as_before(base, result, [old, used, *re.split("(?=[ 。])", old + used)])
    if options in LOSSLESS:
        for text in (old, used, "<0x41> 鬱"):
            assert tok.decode(tok.encode(text)) == text
    else:
        assert tok.encode(used).count(tok.unk_id) == base.encode(used).count(base.unk_id)


def test_the_most_used_tokens_are_kept():
    base = train(texts=["ab", "cd", "ef"] * 2, model="char-bpe", byte_fallback=False)
    result = subword.prune(base, texts=["ef"] * 3 + ["ab"] * 2 + ["cd"], vocab_size=10)
    assert result.tokenizer.merges == [(b"a", b"b"), (b"e", b"f")]


def test_a_token_that_leads_to_used_ones_outranks_them():
    base = train(words={"abc": 3, "abd": 3, "xy": 2})
    texts = ["abc", "abd"] * 2 + ["xy"] * 3
    sizes = [subword.prune(base, texts=texts, vocab_size=size).tokenizer for size in (258, 259)]
    assert [tok.merges for tok in sizes] == [[(b"a", b"b")], [(b"a", b"b"), (b"x", b"y")]]


@pytest.mark.parametrize("name", ALL)
def test_a_published_tokenizer(name, tmp_path):
    base, corpus = pair(name)[0], [SAMPLE[:1500], CODE[:3000]]
    size = least_size(base, corpus) + 300
    result = subword.prune(base, texts=corpus, vocab_size=size)
    tok = result.tokenizer
    assert tok.vocab_size == size
    assert assert_cut_as_before(base, result, (SAMPLE + CODE[:5000]).split()) > 20
    framed = [one.tokenize("", add_special_tokens=True).pieces for one in (tok, base)]
    assert framed[0] == framed[1]
    for text in corpus:
        # Some of these decode with a space between tokens.
        before, after = ("".join(one.decode(one.encode(text)).split()) for one in (base, tok))
        assert after == before
    assert_others_agree(tok, tmp_path, TEXTS[-3:])


def test_spare_room_goes_to_the_scripts_of_the_corpus():
    result = subword.prune(
        pair("xlm-r")[0], texts=["吾輩は猫である。名前はまだ無い。"], vocab_size=9000
    )
    tok = result.tokenizer
    assert tok.unk_id not in tok.encode("ヴァイオリンと薔薇 Z~")
    kept = Counter(map(len, tok.vocab))
    assert kept[1] > 7000
    assert "Now unknown" in str(result)


def test_what_cannot_be_done_is_refused(tok, model_file):
    for base, size, message in [(tok, 858, "only 857"), (tok, 9, "257"), (model_file, 9, ".json")]:
        with pytest.raises(subword.OptionError, match=message):
            subword.prune(base, texts=["a"], vocab_size=size)
    with pytest.raises(subword.OptionError, match="corpus"):
        subword.prune(tok, vocab_size=300)
    with pytest.raises(subword.InputError, match="no text"):
        subword.prune(tok, texts=[""], vocab_size=300)


def test_the_command(tok, in_tmp):
    tok.save("base")
    result = run("prune", "base", "-", "--vocab-size", 400, "--json", stdin=SAMPLE.encode())
    assert json.loads(result.stdout)["tokens"] == tok.count(SAMPLE)
    expected = subword.prune(tok, texts=[SAMPLE], vocab_size=400)
    assert subword.load("pruned").sources == expected.sources


def test_wordpiece_keeps_both_forms_of_a_character_where_both_can_occur():
    tok = subword.prune(pair("mbert")[0], texts=["Привет мир 猫"], vocab_size=300).tokenizer
    assert tok.unk_id not in tok.encode("рим веП")
    assert "##猫" not in tok.vocab
