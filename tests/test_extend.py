"""Going on with a tokenizer's merges."""

import json
import pickle
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import naive
import subword
from models import assert_others_agree, ids_in_1_x, pair
from support import (
    CLASSIC,
    CODE,
    PATTERNS,
    SAMPLE,
    japanese_text,
    run,
    small_blocks,
    train,
    unicode_text,
)

pytestmark = pytest.mark.filterwarnings("ignore::subword.ShortfallWarning")

NEW = "鬱蒼たる薔薇園の麒麟は、檸檬と葡萄を齧る。薔薇園 Straße Привет мир 😀\n\n" * 3 + SAMPLE
BPE = [
    *["gpt2", "FacebookAI/roberta-base", "HuggingFaceTB/SmolLM2-135M-Instruct"],
    *["answerdotai/ModernBERT-base", "llama-2", "mistral", "gemma", "llama-3", "deepseek"],
    *["fused-unknowns", "no-unknown", "roberta-with-prefix"],
]
TEXT = (unicode_text() | japanese_text()).filter(lambda text: "<|endoftext|>" not in text)


def added(base, result):
    new = result.tokenizer
    counts = [merge.count for merge in new.history]
    return list(zip(new.merges[len(base.merges) :], counts, strict=True))


def is_ragged(token):
    is_fine = len(token) == 1 or naive.is_text(token)
    return not is_fine and not (token[0] >= 0xC0 and token.decode(errors="replace") == "\ufffd")


def assert_extends(base, result):
    new = result.tokenizer
    assert base.vocab.items() <= new.vocab.items()
    assert new.special_tokens == base.special_tokens
    assert list(result.sources) == list(range(base.vocab_size, new.vocab_size))
    unreachable = (one.ids for one in subword.lint(new) if one.check == "unreachable")
    assert all(id_ < base.vocab_size for ids in unreachable for id_ in ids)


@settings(max_examples=250)
@given(TEXT, TEXT, st.booleans(), st.booleans(), st.booleans(), st.integers(1, 3))
def test_on_bytes_it_equals_a_naive_continuation(old, new, classic, keep_ascii, whole, min_count):
    base = train(texts=[old, "a b"] * 2, merges=25, **CLASSIC if classic else {})
    assert base.decode(base.encode(old)) == old
    texts = [new, old, new, "a"]
    options = {"keep_ascii": keep_ascii, "whole_chars": whole, "min_count": min_count}
    with small_blocks(16):
        result = subword.extend(base, texts=texts, merges=30, **options)

    def allowed(left, right):
        is_ragged_anew = is_ragged(left + right) and not (is_ragged(left) or is_ragged(right))
        is_kept = keep_ascii and (left + right).isascii()
        return not (is_kept or (whole and is_ragged_anew) or len(left + right) > 256)

    pattern = PATTERNS["gpt2" if classic else "default"]
    words = Counter(word for text in texts for word in naive.split(pattern, text))
    spelled = [(naive.encode(word, base.merges), count) for word, count in words.items()]
    ids = {base.decode_bytes([id_]): id_ for id_ in range(base.vocab_size)}
    assert added(base, result) == naive.continue_merges(spelled, ids, 30, allowed, min_count)

    tok = result.tokenizer
    assert_extends(base, result)
    assert tok.decode(tok.encode(new)) == new
    for id_, sources in result.sources.items():
        assert max(sources) < base.vocab_size
        assert base.decode_bytes(sources) == tok.decode_bytes([id_])
    if keep_ascii:
        plain = (new + old).encode("ascii", "ignore").decode()
        assert tok.encode(plain) == base.encode(plain)


@settings(max_examples=200)
@given(TEXT, TEXT, st.integers(0, 25), st.booleans())
def test_on_characters_it_equals_a_naive_continuation(old, new, size, by_size):
    base = train(texts=[old, "a b"] * 2, merges=10, model="char-bpe")
    texts, known = [new, old, new, "a"], {token.encode(): id_ for token, id_ in base.vocab.items()}
    goal = {"vocab_size": base.vocab_size + size} if by_size else {"merges": size}
    result = subword.extend(base, texts=texts, **goal)

    counts = Counter(char for char in "".join(texts) if not char.isascii() and char != "▁")
    chars = sorted(c for c, count in counts.items() if count > 1 and c.encode() not in known)
    ids = known | {char.encode(): id_ for id_, char in enumerate(chars, base.vocab_size)}
    spelled = []
    for word in (word for text in texts for word in naive.split(PATTERNS["default"], text)):
        tokens = [char.encode() for char in word]
        for merge in base.merges:
            tokens = naive.replace(tokens, merge)
        spelled.append((tokens, 1))
    apart = not any("▁" in token.lstrip("▁") for token in base.vocab)

    def allowed(left, right):
        text = (left + right).decode()
        joins_words = apart and "▁" in text.lstrip("▁")
        is_plain = text.replace("▁", "").isascii()
        is_spelled = all(char.encode() in ids for char in text)
        return is_spelled and not (is_plain or joins_words or len(left + right) > 256)

    merges = added(base, result)
    assert merges == naive.continue_merges(spelled, ids, size, allowed)[: len(merges)]
    tok = result.tokenizer
    if by_size:
        everything = len(chars) + len(naive.continue_merges(spelled, ids, size, allowed))
        assert tok.vocab_size == base.vocab_size + min(size, everything)
    else:
        assert len(merges) == len(naive.continue_merges(spelled, ids, size, allowed))
    if merges:
        assert all(char in tok.vocab for char in chars if counts[char] >= merges[-1][1])
    assert_extends(base, result)
    assert tok.decode(tok.encode(new)) == new
    assert all(base.decode(old) == tok.decode([id_]) for id_, old in result.sources.items())


@pytest.mark.parametrize("mecab", [None, "training"])
@pytest.mark.parametrize("name", BPE)
def test_a_published_tokenizer_gains_japanese_and_keeps_ascii(name, mecab, tmp_path):
    base = pair(name)[0]
    result = subword.extend(base, texts=NEW.splitlines(True), merges=200, mecab=mecab)
    tok = result.tokenizer
    assert_extends(base, result)
    plain = CODE[:9000].encode("ascii", "ignore").decode()
    assert tok.encode(plain, add_special_tokens=True) == base.encode(plain, add_special_tokens=True)
    assert any("薔薇" in piece for piece in tok.tokenize("たる薔薇園の").pieces)
    assert tok._config == base._config
    if not mecab:
        texts, ids = assert_others_agree(tok, tmp_path)
        if name in ("gpt2", "llama-2", "llama-3"):
            assert ids_in_1_x(tmp_path / "tokenizer.json", texts) == ids


def test_under_mecab_new_tokens_stay_within_words():
    base, texts = train(texts=["the cat"] * 2), ["私は日本で生まれました"] * 3
    free, cut = (
        subword.extend(base, texts=texts, merges=99, mecab=use) for use in (None, "training")
    )
    assert free.tokenizer.tokenize(texts[0]).pieces == texts[:1]
    assert cut.tokenizer.tokenize(texts[0]).pieces == [
        "私",
        "は",
        "日本",
        "で",
        "生まれ",
        "まし",
        "た",
    ]
    assert "mecab" not in cut.tokenizer.to_json()
    always = subword.extend(train(texts=["the cat"] * 2, mecab="always"), texts=texts, merges=99)
    assert always.tokenizer.merges == cut.tokenizer.merges
    assert "MeCab" in repr(always.tokenizer)


def test_only_the_first_of_mecabs_words_is_learned_with_a_marker():
    spec = json.loads(pair("mistral")[0].to_json())
    spec["pre_tokenizer"] |= {"prepend_scheme": "always", "split": True}
    base = subword.tokenizer.from_contents(json.dumps(spec).encode(), {}, {})
    tok = subword.extend(base, texts=["薔薇と檸檬"] * 2, merges=9, mecab="training").tokenizer
    assert tok.tokenize("薔薇と檸檬").pieces == ["▁薔薇", "と", "檸檬"]


def test_without_a_split_files_are_read_by_line_and_words_stay_apart(tmp_path):
    (tmp_path / "new.txt").write_text("薔薇 檸檬\n\n" * 50, encoding="utf-8")
    base, results = pair("llama-2")[0].truncate(merges=0), []
    for size in (5, 1 << 18):
        with small_blocks(size):
            results.append(subword.extend(base, tmp_path / "new.txt", merges=9))
    assert results[0].tokenizer._contents() == results[1].tokenizer._contents()
    assert results[0].tokenizer.tokenize("薔薇 檸檬").pieces == ["▁薔薇", "▁檸檬"]
    assert results[0].tokenizer._notes["corpus"]["bytes"] == (tmp_path / "new.txt").stat().st_size


def test_the_history_goes_on_from_the_old_merges(tok):
    new = subword.extend(tok, texts=["鬱鬱"] * 2, merges=9).tokenizer
    assert str(new.history).splitlines()[1].split()[0] == "601"
    assert f"merge {len(new.merges)}: 鬱 + 鬱, count 2" in str(new.explain("鬱鬱 the"))
    assert pickle.loads(pickle.dumps(new)).sources == new.sources


def test_what_cannot_be_done_is_refused(tok, model_file):
    for base, options, message in [
        (pair("added-tokens")[0], {"merges": 1}, "only BPE.*WordPiece"),
        (pair("albert")[0], {"merges": 1}, "only BPE.*Unigram"),
        (model_file, {"merges": 1}, "tokenizer.json"),
        (tok, {"vocab_size": 500}, "857 old ids"),
        (tok, {"merges": 1 << 24}, "at most"),
        (tok, {"merges": 1, "mecab": "always"}, '"training"'),
    ]:
        with pytest.raises(subword.OptionError, match=message):
            subword.extend(base, texts=["猫"], **options)
    with pytest.warns(subword.ShortfallWarning, match="0 of 5.*keep_ascii"):
        subword.extend(tok, texts=["xyzzy xyzzy"], merges=5)


def test_the_command(tok, in_tmp):
    tok.save("base")
    (in_tmp / "new.txt").write_text(NEW, encoding="utf-8")
    result = run("extend", "base", "--mecab", "new.txt", "--merges", 20)
    assert "Extended base from 857 ids to 877." in result.stdout
    expected = subword.extend(tok, texts=[NEW], merges=20, mecab="training")
    saved = json.loads((in_tmp / "extended" / "subword.json").read_bytes())["sources"]
    assert {int(id_): old for id_, old in saved.items()} == expected.sources
    assert run("extend", "base", "new.txt", "-o", "other").returncode == 2
