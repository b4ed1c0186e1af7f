"""tiktoken's ranks and BERT's vocab.txt."""

import base64
import json
import random
import shlex

import pytest
import tiktoken
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import subword
from models import TEXTS, pair
from support import PATTERNS, SAMPLE, run, train


def ranks_in(path):
    return {
        base64.b64decode(token): int(rank)
        for token, rank in map(bytes.split, path.read_bytes().splitlines())
    }


def in_tiktoken(ranks, pattern):
    return tiktoken.Encoding("test", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})


@pytest.mark.parametrize(
    ("name", "split"), [("gpt2", "gpt2"), ("llama-3", "gpt4"), (None, "default")]
)
def test_ranks_give_the_same_ids_in_tiktoken_and_when_loaded_again(tok, name, split, tmp_path):
    tok = pair(name)[0] if name else tok
    path = tmp_path / "ranks.TIKTOKEN"
    tok.save(path, format="tiktoken")
    expected = tok.encode_batch(TEXTS).tolist()
    assert in_tiktoken(ranks_in(path), PATTERNS[split]).encode_ordinary_batch(TEXTS) == expected

    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    loaded = subword.load(path, split=split, special_tokens=tok.special_tokens)
    assert loaded.encode_batch(TEXTS).tolist() == expected
    assert loaded.vocab == tok.vocab
    reference = tokenizers.Tokenizer.from_str(loaded.to_json())
    assert reference.encode(SAMPLE).ids == tok.encode(SAMPLE)


@given(st.lists(st.text("abc", min_size=2, max_size=5), max_size=25, unique=True))
def test_any_ranks_load_with_tiktokens_ids(tmp_path_factory, tokens):
    ranks = {
        token: rank
        for rank, token in enumerate(
            [bytes([b]) for b in range(256)] + [t.encode() for t in tokens]
        )
    }
    path = tmp_path_factory.getbasetemp() / "any.tiktoken"
    path.write_bytes(
        b"".join(base64.b64encode(token) + b" %d\n" % rank for token, rank in ranks.items())
    )
    rng = random.Random(1)
    texts = tokens + ["".join(rng.choices("abc", k=rng.randrange(30))) for _ in range(50)]
    expected = list(map(in_tiktoken(ranks, PATTERNS["gpt2"]).encode_ordinary, texts))
    assert subword.load(path, split="gpt2").encode_batch(texts).tolist() == expected


def test_special_tokens_may_leave_gaps(tok, tmp_path):
    tok.save(tmp_path / "a.tiktoken", format="tiktoken")
    special = [{"<|endoftext|>": 900}, {"bos": "<go>"}]
    subword.load(tmp_path / "a.tiktoken", split="default", special_tokens=special).save(tmp_path)
    loaded = subword.load(tmp_path)
    assert (loaded.eos_id, loaded.bos_id, loaded.vocab_size) == (900, 901, 902)
    assert tokenizers.Tokenizer.from_str(loaded.to_json()).encode("<go>").ids == [901]
    with pytest.raises(subword.InputError, match="id 899"):
        loaded.decode([899])


@pytest.mark.parametrize(
    ("name", "lowercase"), [("mbert", False), ("google-bert/bert-base-uncased", True)]
)
def test_vocab_txt_gives_the_same_ids(name, lowercase, tmp_path):
    tok, path = pair(name)[0], tmp_path / "vocab.txt"
    tok.save(path, format="vocab.txt")
    assert (
        tokenizers.BertWordPieceTokenizer(str(path), lowercase=lowercase).get_vocab() == tok.vocab
    )
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n") + b" \r\n")
    loaded, options = subword.load(path, lowercase=lowercase), {"parse_special": True}
    for key, rows in tok(TEXTS, TEXTS, **options).items():
        assert (loaded(TEXTS, TEXTS, **options)[key] == rows).all()


def unframed():
    spec = {**json.loads(pair("mbert")[0].to_json()), "post_processor": None}
    return subword.load(tokenizers.Tokenizer.from_str(json.dumps(spec)))


def swapped_merges():
    spec = json.loads(train(texts=[SAMPLE]).to_json())
    spec["model"]["merges"].reverse()
    return subword.load(tokenizers.Tokenizer.from_str(json.dumps(spec)))


@pytest.mark.parametrize(
    ("make", "format", "reason"),
    [
        (lambda: pair("llama-2")[0], "tiktoken", "character BPE"),
        (lambda: pair("qwen")[0], "tiktoken", "normalises"),
        (lambda: pair("deepseek")[0], "tiktoken", "not one pattern"),
        (lambda: train(texts=["a"], pattern=r"\w+"), "tiktoken", "unmatched"),
        (unframed, "vocab.txt", "around texts"),
        (swapped_merges, "tiktoken", "order of its merges"),
        (lambda: pair("llm-jp")[0], "vocab.txt", "Unigram"),
        (lambda: pair("added-tokens")[0], "vocab.txt", "added tokens"),
    ],
)
def test_a_conversion_that_would_change_ids_is_refused(make, format, reason, tmp_path):
    with pytest.raises(subword.OptionError, match=f"other ids: .*{reason}"):
        make().save(tmp_path / "out", format=format)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.tiktoken", b"YQ== 0", {}, "split= or pattern="),
        ("a.tiktoken", b"YQ== 0", {"pattern": r"\p{N}{1,3}+"}, "its own way"),
        ("a.tiktoken", b"YQ== 0", {"split": "gpt2"}, "256 bytes"),
        ("a.tiktoken", b"YQ== 0\nYg== 0", {"split": "gpt2"}, "a.tiktoken: line 2"),
        ("a.tiktoken", b"YQ== 99999999999", {"split": "gpt2"}, "line 1"),
        ("vocab.txt", b"[UNK]", {}, "lowercase=True"),
        ("vocab.txt", b"[UNK]", {"lowercase": True}, r"no line \[CLS\]"),
        ("vocab.txt", b"a\n\nb\n\nc", {"lowercase": True}, "line 2 and others are blank"),
        ("vocab.txt", b"a\n\xff", {"lowercase": True}, "line 2 is not UTF-8"),
    ],
)
def test_a_bare_vocabulary_says_what_it_needs(tmp_path, name, content, options, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(subword.Error, match=message):
        subword.load(tmp_path / name, **options)


@pytest.mark.parametrize(("name", "file"), [("llama-3", "out.tiktoken"), ("mbert", "vocab.txt")])
def test_the_command_prints_the_way_back(in_tmp, name, file):
    tok = pair(name)[0]
    tok.save("saved")
    way_back = shlex.split(run("convert", "saved", "-o", file).stdout.splitlines()[-1])
    assert run(*way_back[1:]).returncode == 0
    back = subword.load("FOLDER")
    assert (back.encode(SAMPLE), back.special_tokens) == (tok.encode(SAMPLE), tok.special_tokens)
    assert "--force" in run("convert", "saved", "-o", file).stderr
