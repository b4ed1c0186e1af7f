"""Measuring one run at several sizes."""

import csv
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import subword
from models import pair
from subword import scaling
from support import CLASSIC, CODE, SAMPLE, japanese_text, run, tags_and_text, train, unicode_text

pytestmark = pytest.mark.filterwarnings("ignore::subword.ShortfallWarning")

OPTIONS = [{}, CLASSIC, {"model": "char-bpe"}, {"model": "wordpiece"}]
OPTIONS += [{"mecab": "always"}, {"model": "wordpiece", "mecab": "always"}]
TEXT = unicode_text() | japanese_text()


def assert_equals_encoding_at_each_size(tok, sources, result):
    for row in result.rows:
        short = tok.truncate(vocab_size=row["vocab_size"])
        ids = {name: short.encode_batch(texts).ids.tolist() for name, texts in sources.items()}
        tokens, text = len(ids[row["source"]]), "".join(sources[row["source"]])
        assert (row["vocab_size"], row["tokens"]) == (short.vocab_size, tokens)
        assert row["bytes_per_token"] == len(text.encode()) / tokens
        used = set().union(*ids.values())
        assert row["rare_share"] == pytest.approx(1 - len(used) / short.vocab_size)


@settings(max_examples=120)
@given(TEXT, TEXT, st.sampled_from(OPTIONS))
def test_it_equals_encoding_with_each_truncation(seen, held_out, options):
    tok = train(texts=[seen, "the cat"] * 2, **options)
    sources = {"seen": [seen, "a"], "new": [held_out, "cat"]}
    assert_equals_encoding_at_each_size(tok, sources, subword.sweep(tok, texts=sources))


@pytest.mark.parametrize("name", ["gpt2", "llama-2", "llama-3"])
def test_a_published_tokenizer(name):
    tok, sources = pair(name)[0], {"mixed": [SAMPLE], "code": [CODE[:9000]]}
    result = subword.sweep(tok, texts=sources)
    assert Counter(row["source"] for row in result.rows) == {"mixed": 6, "code": 6}
    assert result.rows[-1]["vocab_size"] == tok.vocab_size
    assert_equals_encoding_at_each_size(tok, sources, result)


def test_an_entry_is_rare_below_one_use_in_a_million():
    tok = train(texts=["a"], merges=0)
    rows = [subword.sweep(tok, texts=["a" * length + "b"]).rows for length in (999_999, 10**6)]
    assert [round(257 * (1 - row["rare_share"])) for [row] in rows] == [2, 1]


@pytest.mark.parametrize(
    ("size", "width", "thousands"), [(3, 3200, 43), (7, 4096, 67), (70, 8192, 231)]
)
def test_the_scaling_law_gives_the_published_sizes(size, width, thousands):
    assert round(scaling.vocabulary_size(size * 10**9, width), -3) == thousands * 1000


def test_the_suggested_size_is_measured_and_marked(tok):
    result = subword.sweep(tok, texts=[SAMPLE], sizes=[300], model_size=1e6, width=256)
    assert result.suggested_size == 662
    assert [row["embedding_parameters"] for row in result.rows] == [300 * 256, 662 * 256]
    assert "662 *" in str(result)
    beyond = subword.sweep(tok, texts=[SAMPLE], sizes=[300], model_size=7 * 10**9, width=4096)
    assert len(beyond.rows) == 1
    assert f"{beyond.suggested_size:,}" in str(beyond)


@pytest.mark.filterwarnings("error")
def test_it_warns_when_a_corpus_is_too_small():
    tok = train(texts=["ab"] * 10 + ["cd"] * 9)
    plenty = ["ab cd"] * 2000
    assert subword.sweep(tok, texts=plenty, sizes=[258]).warnings == []
    with pytest.warns(subword.ShortfallWarning, match="training.* 259 ids.* only 9 times"):
        subword.sweep(tok, texts=plenty, sizes=[258, 259])
    with pytest.warns(subword.ShortfallWarning, match="held-out.* 258 ids"):
        subword.sweep(tok, texts=["ab"], sizes=[258])
    with pytest.warns(subword.ShortfallWarning) as caught:
        subword.sweep(tok, texts=plenty, sizes=[4000])
    assert "ran out at 259" in str(caught[0].message)


def test_what_cannot_be_done_is_refused(tok):
    for options, message in [
        ({"sizes": [9000]}, "has 857 ids"),
        ({"sizes": [10]}, "at least"),
        ({"sizes": range(300, 1 << 60)}, "1 to 64"),
        ({"model_size": 7e9}, "both"),
        ({"model_size": 7, "width": 4096}, "in parameters"),
    ]:
        with pytest.raises(subword.OptionError, match=message):
            subword.sweep(tok, texts=["a"], **options)
    with pytest.raises(subword.OptionError, match="Unigram"):
        subword.sweep(pair("albert")[0], texts=["a"])


def test_it_draws_and_saves_and_names_stay_text(tok, tmp_path):
    names = ["<script>alert(1)</script>", "=1+1", "\x1b[31m"]
    result = subword.sweep(tok, texts=dict.fromkeys(names, (SAMPLE,)))
    for suffix in ("html", "csv", "json"):
        result.save(tmp_path / f"sizes.{suffix}")
    for html in (result._repr_html_(), (tmp_path / "sizes.html").read_text(encoding="utf-8")):
        tags, text = tags_and_text(html)
        assert ("svg" in tags, "script" in tags, names[0] in text) == (True, False, True)
    assert "\x1b" not in str(result)
    with (tmp_path / "sizes.csv").open(encoding="utf-8") as file:
        assert list(csv.DictReader(file))[1]["source"] == "'=1+1"
    assert json.loads((tmp_path / "sizes.json").read_bytes())["rows"] == result.rows


def test_the_command(tok, in_tmp):
    tok.save("full")
    flags = ["--sizes", "300,0.5k", "--model-size", "1M", "--width", 256, "--json"]
    result = run("sweep", "full", "ja=-", *flags, stdin=SAMPLE.encode())
    assert [row["vocab_size"] for row in json.loads(result.stdout)["rows"]] == [300, 500, 662]
    assert "Warning: The training corpus is too small" in result.stderr
    assert run("sweep", "full", "-", "--sizes", "many").returncode == 2


def test_an_extension_is_swept_from_its_base():
    base, sources = train(texts=[CODE[:5000]], model="char-bpe"), {"new": [SAMPLE]}
    result = subword.extend(base, texts=[SAMPLE], merges=100)
    sizes = subword.sweep(result, texts=sources)
    assert (len(sizes.rows), sizes.rows[0]["tokens"]) == (6, base.count(SAMPLE))
    assert_equals_encoding_at_each_size(result.tokenizer, sources, sizes)
