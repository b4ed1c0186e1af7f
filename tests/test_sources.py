"""Loading from the Hub, from live objects, and from SentencePiece."""

import json
import os
import pickle
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import sentencepiece
from transformers import AutoTokenizer

import subword
from models import TEXTS, hub_file, pair
from support import SAMPLE, run


@pytest.fixture
def mock_hub(tok, in_tmp):
    """A Hub on this machine with a few models. Gives an environment for it, and its requests."""
    requests = []
    files = {
        "lab/good": {"tokenizer.json": tok.to_json()},
        "lab/pieces": {"spiece.model": "pieces"},
        "lab/japanese": {
            "tokenizer_config.json": '{"word_tokenizer_type": "mecab"}',
            "vocab.txt": "[PAD]\n[UNK]\n[CLS]\n[SEP]\n猫\nの\n",
        },
    }

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            repo, _, file = self.path[1:].partition("/resolve/")
            body = files.get(repo, {}).get(file.partition("/")[2], "").encode()
            status, code = (200, "") if body else (404, "EntryNotFound")
            if repo not in files:
                status, code = (403, "GatedRepo") if repo == "lab/gated" else (404, "RepoNotFound")
            self.send_response(status)
            headers = {"X-Error-Code": code, "X-Repo-Commit": "a" * 40, "ETag": f'"{hash(body)}"'}
            for key, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(key, value)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        env = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        env |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(in_tmp / "hf"),
        }
        yield {**env, "HF_HUB_DISABLE_TELEMETRY": "1"}, requests
        server.shutdown()


def test_the_hub_is_asked_for_tokenizer_files_only_and_only_once(mock_hub, tok):
    env, requests = mock_hub
    expected = f"{tok.encode('cat')[0]}"
    assert run("encode", "lab/good", stdin=b"cat", env=env).stdout.startswith(expected)
    files = {path.rpartition("/")[2] for path in requests if "/resolve/" in path}
    assert files == {"tokenizer.json", *subword.folder.COMPANIONS}
    requests.clear()
    for offline in "01":
        result = run("encode", "lab/good", stdin=b"cat", env={**env, "HF_HUB_OFFLINE": offline})
        assert result.stdout.startswith(expected)
    assert requests == []


def test_a_japanese_bert_comes_from_the_hub_and_then_from_the_cache(mock_hub):
    for offline in "01":
        env = {**mock_hub[0], "HF_HUB_OFFLINE": offline}
        result = run("encode", "lab/japanese", stdin="猫の猫".encode(), env=env)
        assert result.stdout == "4 5 4\n", result.stderr


@pytest.mark.parametrize(
    ("name", "offline", "message"),
    [
        ("mbrt", "0", "Did you mean 'mbert'?"),
        ("lab/typo", "0", "Check the spelling"),
        ("lab/gated", "0", "is gated"),
        ("lab/pieces", "0", "only spiece.model"),
        ("lab/good", "1", "out of reach"),
    ],
)
def test_each_failure_of_the_hub_has_its_own_message(mock_hub, name, offline, message):
    result = run("count", name, env={**mock_hub[0], "HF_HUB_OFFLINE": offline})
    assert result.returncode == 1
    assert message in result.stderr


def test_a_local_path_never_touches_the_network_and_wins_over_an_alias(mock_hub, tok):
    env, requests = mock_hub
    tok.save("gpt2")
    assert run("encode", "gpt2", stdin=b"a", env=env).stdout == "64\n"
    for path in ["./missing", "gpt2/missing", "missing.json", "a/b/c"]:
        assert "there is no file or folder" in run("count", path, env=env).stderr
    assert requests == []


def test_roles_come_from_the_config_or_from_usual_names():
    def ids(name):
        tok = pair(name)[0]
        return tok.bos_id, tok.eos_id, tok.pad_id, tok.unk_id

    assert ids("mbert") == (None, None, 0, 100)
    assert ids("xlm-r") == (0, 2, 1, 3)
    assert ids("answerdotai/ModernBERT-base") == (None, None, 50283, 50280)
    assert ids("t5") == (None, 1, 0, 2)
    assert ids("HuggingFaceTB/SmolLM2-135M-Instruct") == (1, 2, 2, 0)


@pytest.mark.parametrize("name", ["mbert", "t5", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_a_saved_copy_runs_in_auto_tokenizer_and_comes_back_from_it(name, tmp_path):
    tok = pair(name)[0]
    tok.save(tmp_path)
    live = AutoTokenizer.from_pretrained(tmp_path)
    expected = {key: rows.tolist() for key, rows in tok([SAMPLE, "a"], ["b", "c"]).items()}
    assert dict(live([SAMPLE, "a"], ["b", "c"], padding=True)) == expected
    config = json.loads(hub_file(name).with_name("tokenizer_config.json").read_bytes())
    assert live.chat_template == config.get("chat_template")

    back = subword.load(live)
    assert (back.encode(SAMPLE), back.pad_id) == (tok.encode(SAMPLE), tok.pad_id)
    live.save_pretrained(tmp_path / "again")
    for copy in (back, subword.load(tmp_path / "again")):
        assert copy._config.get("chat_template") == live.chat_template


def test_saving_over_a_folder_of_transformers_keeps_the_new_template_and_roles(tok, tmp_path):
    tok.save(tmp_path)
    live = AutoTokenizer.from_pretrained(tmp_path)
    live.chat_template = "old"
    live.save_pretrained(tmp_path)
    live.chat_template, live.pad_token = "new", "!"
    subword.load(live).save(tmp_path)
    assert AutoTokenizer.from_pretrained(tmp_path).chat_template == "new"
    assert subword.load(tmp_path).pad_id == 0


def test_other_objects_and_needless_options_are_refused(tok, tmp_path):
    with pytest.raises(TypeError, match="cannot load from int"):
        subword.load(5)
    tok.save(tmp_path)
    with pytest.raises(subword.OptionError, match="lowercase does not apply"):
        subword.load(tmp_path, lowercase=True)


def test_a_sentencepiece_model_gives_its_librarys_results(model_file):
    tok, library = subword.load(model_file), sentencepiece.SentencePieceProcessor(str(model_file))
    expected = library.encode(TEXTS)
    assert [tok.encode(text) for text in TEXTS] == expected
    assert tok.encode_batch(TEXTS).tolist() == expected
    assert pickle.loads(pickle.dumps(tok)).tokenize(SAMPLE).ids == library.encode(SAMPLE)
    ids = library.encode("The 猫 cat")
    stream = tok.decode_stream()
    assert "".join(map(stream.step, ids)) == tok.decode(ids) == library.decode(ids)


def test_a_sentencepiece_model_has_the_same_interface(model_file):
    tok = subword.load(model_file)
    assert (tok.unk_id, tok.bos_id, tok.eos_id, tok.pad_id, tok.vocab_size) == (0, 1, 2, None, 900)
    assert 2 not in tok.encode("a</s>")
    text = "猫の text</s>"
    tokens = tok.tokenize(text, parse_special=True, add_special_tokens=True)
    assert "".join(text[start:end] for start, end in tokens.offsets) == text
    assert tok.decode(tokens.ids[1:]) == text + "</s>"
    arrays = tok(["a", text], pad_id=0, parse_special=True, return_offsets_mapping=True)
    assert arrays["input_ids"][1].tolist() == tokens.ids
    assert list(map(tuple, arrays["offset_mapping"][1].tolist())) == tokens.offsets
    with pytest.raises(subword.InputError, match="id 900"):
        tok.decode([900])

    ids = run("encode", model_file, stdin="the cat\n\n猫\n".encode()).stdout
    assert run("decode", model_file, stdin=ids.encode()).stdout == "the cat\n\n猫\n"
    [row] = json.loads(run("count", model_file, "--json", stdin=SAMPLE.encode()).stdout)
    assert row["tokens"] == tok.count(SAMPLE)


def test_a_model_file_is_used_only_when_it_is_named(model_file, tmp_path):
    shutil.copy(model_file, tmp_path)
    with pytest.raises(FileNotFoundError, match=r"only pieces\.model"):
        subword.load(tmp_path)
    for content in [b"", b"not a model"]:
        (tmp_path / "bad.model").write_bytes(content)
        with pytest.raises(subword.LoadError, match=r"bad\.model: this is not a SentencePiece"):
            subword.load(tmp_path / "bad.model")


def test_every_piece_of_a_character_covers_it(model_file):
    """The library gives the whole span to the last, which would hide cuts and unknown tokens."""
    tok = subword.load(model_file)
    tokens = tok.tokenize("鬱½")
    spans = [
        span for piece, span in zip(tokens.pieces, tokens.offsets, strict=True) if piece != "▁"
    ]
    assert len(spans) > 2
    assert set(spans) == {(0, 1), (1, 2)}
    [row] = subword.compare(tok, texts=["a½"]).rows
    assert row["lost_chars"] == (0.5 if tok.unk_id in tokens.ids else 0)
    if "<0xE9>" in tokens.pieces:
        assert subword.compare(tok, texts=["鬱が薔薇"]).rows[0]["continued_words"] > 0.6
